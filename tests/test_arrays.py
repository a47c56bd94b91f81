"""Functions of arrays entry by entry, row softmax, and the matrix exponential."""

import runpy

import numpy as np
import pytest
import sympy as sp
from command_line import audited
from one_sided import is_proved, lines, verdict
from scipy import linalg, special

import derive
from derive.claim import Question
from derive.export import ExportError, formula, sympy_script
from derive.latex import latex
from derive.read import describe, read_problem
from derive.tree import expand

NAMES = (
    r"A, B, C \in \mathbb{R}^{n \times n}; X, Y \in \mathbb{R}^{n \times m};"
    r" W \in \mathbb{R}^{m \times d}; x, y \in \mathbb{R}^n; r \in \mathbb{R}^{1 \times m};"
    r" s, t \in \mathbb{R}; \phi : \mathbb{R} \to \mathbb{R}; "
)
PERMUTATION = r"P \in \mathbb{R}^{n \times n} \text{ permutation}"

ENTRYWISE = [
    ("f(A, 2) = A A", "f(U, k) := U^k"),
    (r"\operatorname{softmax}(X) \mathbf{1}_m = \mathbf{1}_n", ""),
    (r"\operatorname{softmax}(r) = \operatorname{softmax}(r^\top)^\top", ""),
    (r"\operatorname{softmax}(X + x \mathbf{1}_m^\top) = \operatorname{softmax}(X)", ""),
    (
        r"\nabla_X \operatorname{tr}(Y^\top P) = P \odot (Y - (Y \odot P) \mathbf{1}_m"
        r" \mathbf{1}_m^\top)",
        r"P := \operatorname{softmax}(X)",
    ),
    (r"\operatorname{softmax}(P A P^\top) = P \operatorname{softmax}(A) P^\top", PERMUTATION),
    (r"\tanh(P X) = P \tanh(X)", PERMUTATION),
    (r"\nabla_A \operatorname{tr}(B^\top \tanh A) = B \circ (1 - \tanh^2 A)", ""),
    (r"\nabla_x y^\top \tanh(A x) = A^\top (y \odot (1 - \tanh(A x)^2))", ""),
    (
        r"\nabla_x y^\top \sigma(x) = y \odot \sigma(x) \odot (1 - \sigma(x))",
        r"\sigma(u) := \frac{1}{1 + e^{-u}}",
    ),
    (r"\sigma'(A) = \sigma(A) \odot (1 - \sigma(A))", r"\sigma(u) := \frac{1}{1 + e^{-u}}"),
    (r"\sigma'(x) = a - a^2", r"\sigma(u) := \operatorname{sigmoid}(u); a := \sigma(x)"),
    (r"\nabla_x y^\top f(x) = y \odot f'(x)", r"f(u) := \tanh u"),
    (r"\nabla_x y^\top f(x) = y \odot f'(x)", r"f(u) := u^3"),
    (r"\nabla_W \|\phi(X W)\|_F^2 = 2 X^\top (\phi(X W) \odot \phi'(X W))", ""),
    (r"\frac{\partial \phi(x)}{\partial x} = \operatorname{diag}(\phi'(x))", ""),
    (r"\nabla_x \mathbf{1}^\top \operatorname{softplus}(x) = \operatorname{sigmoid}(x)", ""),
    (r"\operatorname{ReLU}(X) - \operatorname{ReLU}(-X) = X", ""),
    (r"\max(X, 0) = \operatorname{ReLU}(X)", ""),
    (r"\sin^2 A + \cos^2 A = \mathbf{1}_{n \times n}", ""),
    (r"X = X \odot Y \oslash Y", ""),
    (r"\nabla_X \mathbf{1}^\top \log(X) \mathbf{1} = 1 \oslash X", ""),
    (r"\exp_\odot(A + B) = \exp_\odot(A) \odot \exp_\odot(B)", ""),
    (r"\log_\odot(\exp_\odot(A)) = A", ""),
    (r"\log(X) + \log(Y) = \log(X \odot Y)", ""),
    (r"A^{\odot 2} = A \odot A", ""),
    (r"A^{\circ -1} = 1 \oslash A", ""),
    (r"\sqrt{x} \odot \sqrt{x} = x", ""),
    (r"(x_i y_j)_{i \le n, j \le n} = x y^\top", ""),
    (r"[\operatorname{sigmoid}(X)]_{ij} < 1", ""),
    (
        r"\tanh\left(\begin{bmatrix} X \\ Y \end{bmatrix}\right) = \begin{bmatrix} \tanh X \\"
        r" \tanh Y \end{bmatrix}",
        "",
    ),
    (r"\mathbb{E}[z^{\odot 2}] = x \odot x + \mathbf{1}", r"z \sim \mathcal{N}(x, I)"),
    (r"-\operatorname{softplus}(X) = \log (1 - \operatorname{sigmoid}(X))", ""),
    (r"X - \log(\exp(X) \mathbf{1}_m) \mathbf{1}_m^\top = \log \operatorname{softmax}(X)", ""),
    (r"\operatorname{sigmoid}(x) = \frac{1}{1 + e^{-x}}", ""),
    (r"\tanh X = 2 \operatorname{sigmoid}(2 X) - 1", ""),
    (r"\operatorname{softmax}(X)_{1,:} = \operatorname{softmax}(X_{1,:})", ""),
    (
        r"\nabla_X (-\operatorname{tr}(Y^\top \log \operatorname{softmax}(X))) ="
        r" \operatorname{softmax}(X) - Y",
        r"Y \mathbf{1} = \mathbf{1}",
    ),
    (
        r"\nabla_x L = \operatorname{sigmoid}(x) - y",
        r"p := \operatorname{sigmoid}(x); L := -y^\top \log p - (\mathbf{1} - y)^\top \log(1 - p)",
    ),
    (
        r"\nabla_A L = ((B^\top ((h_2 - y) \odot h_2 \odot (1 - h_2))) \odot h_1 \odot (1 -"
        r" h_1)) x^\top",
        r"\sigma(z) := 1 / (1 + \exp(-z)); h_1 := \sigma(A x); h_2 := \sigma(B h_1); L :="
        r" \frac12 \|h_2 - y\|^2",
    ),
    (
        r"\frac{\partial L}{\partial z} = \phi'(z) \odot (\phi(z) - y)",
        r"z := A x; L := \frac12 \|\phi(z) - y\|^2",
    ),
    (r"\phi^2(A) = \phi(A) \odot \phi(A)", ""),
    (
        r"g(A) = A \odot \operatorname{sigmoid}(A)",
        r"g(u) := u \operatorname{sigmoid}(u); g : \mathbb{R} \to \mathbb{R}",
    ),
    (r"g(A) = \operatorname{ReLU}(A)", r"g(u) := \max(0, u)"),
    (r"F(X) = \tanh(A X)", r"F(U) := \tanh(A U)"),
    (
        r"\sum_{i=1}^n \operatorname{sigmoid}(x_i x) = n \mathbf{1} - \sum_{j=1}^n"
        r" \operatorname{sigmoid}(-x_j x)",
        "",
    ),
    (r"\operatorname{logsumexp}(r) = \operatorname{logsumexp}(r^\top)", ""),
    (r"Z^\top Z = (X \odot Y)^\top (X \odot Y)", r"Z_{ij} := X_{ij} Y_{ij}"),
    (r"H = x x^\top x x^\top", r"H := K K; K_{ij} := x_i x_j"),
    (r"\nabla_K L = 2 K", r"K_{ij} := x_i y_j; L := \sum_{i=1}^n \sum_{j=1}^n K_{ij}^2"),
    (
        r"\mathbf{1}^\top Z = 0",
        r"Z_{ij} := X_{ij} - \mu_j; \mu_j := \frac{1}{n} \sum_{i=1}^n X_{ij}",
    ),
    (
        r"\sum_{i,j,k} T_{ijk} = \sum_k \sum_j \sum_i T_{ijk}",
        r"T \in \mathbb{R}^{n \times m \times d}",
    ),
    (
        r"\frac{\partial}{\partial T_{abc}} \sum_{i,j,k} T_{ijk}^2 U_{ijk} = 2 T_{abc} U_{abc}",
        r"T, U \in \mathbb{R}^{n \times m \times d}",
    ),
]
EXPONENTIAL = [
    (r"\frac{d}{dt} e^{A t} = A e^{A t}", ""),
    (r"\frac{d^2}{dt^2} e^{A t} x = e^{A t} A^2 x", ""),
    (r"e^{A + B} = e^A e^B", r"A B = B A"),
    (r"e^{A + B + C} = e^C e^A e^B", r"A B = B A; A C = C A; B C = C B"),
    (r"e^{A (s + t)} = e^{A s} e^{A t}", ""),
    (r"e^{A} e^{-A} = I", ""),
    (r"(e^{A})^{-1} = e^{-A}", ""),
    (r"e^{-A} = (e^{A})^{-1}", ""),
    (r"(e^A)^\top = e^{A^\top}", ""),
    (r"\det e^{A t} = e^{t \operatorname{tr} A}", ""),
    (r"e^{k A} = (e^A)^k", r"k \in \mathbb{N}"),
    (r"e^{A + t I} = e^t e^A", ""),
    (r"e^{B A B^{-1}} = B e^A B^{-1}", ""),
    (r"e^{A B} A = A e^{B A}", ""),
    (r"e^{S} (e^{S})^\top = I", r"S \in \mathbb{R}^{n \times n} \text{ skew-symmetric}"),
    (r"e^{A + A^\top} \succ 0", ""),
    (r"e^{\operatorname{diag}(x)} = \operatorname{diag}(e^x)", ""),
    (r"e^{A t} = I + t A", r"A^2 = 0"),
    (r"e^{A t} x = e^{s t} x", r"A x = s x"),
    (r"\nabla_A \operatorname{tr}(e^A) = (e^A)^\top", ""),
    (r"\int_0^t e^{A u} \, du = A^{-1} (e^{A t} - I)", ""),
    (r"\int_0^t A e^{A u} \, du = e^{A t} - I", ""),
    (r"\int_0^t e^{A (t - u)} X \, du = A^{-1} (e^{A t} - I) X", r"A \text{ invertible}"),
    (
        r"\int_0^t u e^{A u} \, du = t A^{-1} e^{A t} - A^{-2} (e^{A t} - I)",
        r"A \text{ invertible}",
    ),
    (
        r"\frac{d}{dt} (e^{A t} B e^{A^\top t}) = A e^{A t} B e^{A^\top t} + e^{A t} B"
        r" e^{A^\top t} A^\top",
        "",
    ),
    (r"\lim_{t \to 0} \frac{e^{A t} - I}{t} = A", ""),
    (r"\|e^{S t} x\| = \|x\|", r"S \in \mathbb{R}^{n \times n} \text{ skew-symmetric}"),
    (r"e^{A t} = B e^{C t} B^{-1}", r"A = B C B^{-1}"),
    (r"e^{I} x = e x", ""),
]
FALSE = [
    (r"\mathbf{1}_n^\top \operatorname{softmax}(X) = \mathbf{1}_m^\top", ""),
    (r"\operatorname{softmax}(A^\top) = \operatorname{softmax}(A)^\top", ""),
    (r"\operatorname{softmax}(X + \mathbf{1}_n r) = \operatorname{softmax}(X)", ""),
    (r"\operatorname{softmax}(x^\top)^\top = \mathbf{1}_n", ""),
    (r"[\operatorname{softmax}(X)]_{ij} < 1", ""),
    (r"\operatorname{softmax}(X)_{:,1} = \operatorname{softmax}(X_{:,1})", ""),
    (
        r"\nabla_X \operatorname{tr}(Y^\top P) = P \odot Y - P \odot P \odot Y",
        r"P := \operatorname{softmax}(X)",
    ),
    (r"\tanh(Q X) = Q \tanh(X)", r"Q \in \mathbb{R}^{n \times n} \text{ orthogonal}"),
    (r"\tanh(P X) = P^\top \tanh(X)", PERMUTATION),
    (r"\tanh(P X + Y) = P \tanh(X + Y)", PERMUTATION),
    (r"\tanh(P X + P^\top Y) = P \tanh(X + Y)", PERMUTATION),
    (r"\exp_\odot(P) = e P", PERMUTATION),
    (r"\tanh^2 A = \tanh(A) \tanh(A)", ""),
    (r"A^{\odot 2} = A^2", ""),
    (r"A^{\odot -1} = A^{-1}", ""),
    (r"\cos(D) \text{ is diagonal}", r"D \in \mathbb{R}^{n \times n} \text{ diagonal}"),
    (r"\exp_\odot(D) = e^D", r"D \in \mathbb{R}^{n \times n} \text{ diagonal}"),
    (r"\exp_\odot(A) \succ 0", r"A \text{ symmetric}"),
    (r"\sqrt{X^{\odot 2}} = X", ""),
    (r"(X^{\odot 2})^{\odot 1/2} = X", ""),
    (r"\operatorname{ReLU}(t X) = t \operatorname{ReLU}(X)", ""),
    (r"\mathbb{1}[x > 0] + \mathbb{1}[x < 0] = \mathbf{1}", ""),
    (r"\mathbb{1}[X \ge Y] = \mathbb{1}[X > Y]", ""),
    (r"\nabla_A \operatorname{tr}(B^\top \tanh A) = B \odot (I - \tanh^2 A)", ""),
    (r"\nabla_A \operatorname{tr}(B \phi(A)) = B \odot \phi'(A)", ""),
    (
        r"\mathbb{E}[\operatorname{ReLU}(z)] = \operatorname{ReLU}(\mathbb{E}[z])",
        r"z \in \mathbb{R}^n \text{ random}",
    ),
    (r"\mathbb{E}[e^Z] = e^{\mathbb{E}[Z]}", r"Z \in \mathbb{R}^{n \times n} \text{ random}"),
    (r"\lim_{t \to 0} \operatorname{sign}(t^2 X) = 0", ""),
    (r"\lim_{t \to 0^+} \mathbb{1}[t x > 0] = 0", ""),
    (r"((x_i)_{i \le n}^\top y \, x_i)_{i \le n} = x \odot x \odot y", ""),
    (r"K = x y^\top", r"K_{ji} := x_i y_j"),
    (r"K \succeq 0", r"K_{ij} := x_i + x_j"),
    (r"T_{ijk} = T_{kji}", r"T \in \mathbb{R}^{n \times n \times n}"),
    (r"e^{A + B} = e^A e^B", ""),
    (r"e^A e^B = e^B e^A", ""),
    (r"e^A B = B e^A", ""),
    (r"e^{A + A^\top} = e^A e^{A^\top}", ""),
    (r"e^{A + B} = e^A e^B", r"A, B \text{ symmetric}"),
    (r"e^{A + B} = e^A e^B", r"A B = -B A"),
    (r"e^{A + B} = e^A e^B", r"A B = 0"),
    (r"e^{A + B + C} = e^A e^B e^C", r"A B = B A; B C = C B"),
    (r"e^{A + B} = e^A e^B", r"A^2 = 0; B^2 = 0"),
    (r"e^A = I + A", r"A^3 = 0"),
    (r"e^A = I + A", r"A^2 = A"),
    (r"(e^A)^\top = e^A", ""),
    (r"\det e^A = e^{\det A}", ""),
    (r"[e^A]_{ii} > 0", ""),
    (r"e^{B A B^\top} = B e^A B^\top", ""),
    (r"e^{A + \operatorname{diag}(x)} = e^A \operatorname{diag}(e^x)", ""),
    (r"e^{A + t \mathbf{1} \mathbf{1}^\top} = e^t e^A", ""),
    (r"x^\top e^A = e^s x^\top", r"A x = s x"),
    (r"e^A x = e^s x", r"x^\top A x = s x^\top x"),
    (r"\frac{d}{dt} e^{A + t B} = B e^{A + t B}", ""),
    (r"\frac{d}{dt} e^{A t + B t^2} = (A + 2 t B) e^{A t + B t^2}", ""),
    (r"\nabla_A \operatorname{tr}(B e^A) = (B e^A)^\top", ""),
    (r"\nabla_A x^\top e^A y = (e^A)^\top x y^\top", ""),
    (r"\int_0^t e^{A u} \, du = A^{-1} e^{A t}", ""),
    (r"\int_0^t e^{A u^2} \, du = A^{-1} (e^{A t^2} - I)", ""),
    (r"\int_0^t e^{u} e^{A u} \, du = A^{-1} (e^t e^{A t} - I)", ""),
    (r"\int_0^t e^{A u} B e^{-A u} \, du = t B", ""),
    (r"A^2 \int_0^t e^{A u} \, du = e^{A t} - I", r"A^2 = 0"),
    (r"\int_0^t e^{A u} \, du = t I", r"A^2 = 0"),
    (r"e^A = e^B \implies A = B", ""),
]


@pytest.mark.parametrize(("statement", "given"), ENTRYWISE + EXPONENTIAL)
def test_a_true_claim_is_proved(statement, given):
    assert verdict(statement, NAMES + given) == "proved"


@pytest.mark.parametrize(("statement", "given"), ENTRYWISE + EXPONENTIAL)
def test_what_is_printed_reads_back(statement, given):
    question = Question(statement, lines(NAMES + given))
    tree = read_problem(question).statement
    for printed in (latex(tree), latex(expand(tree))):
        again = describe(Question(printed, question.given))
        assert again.canonical.splitlines()[0] == describe(question).canonical.splitlines()[0]


@pytest.mark.parametrize(("statement", "given"), FALSE)
def test_each_side_alone_rejects_a_false_claim(statement, given):
    assert not is_proved(statement, NAMES + given)
    assert verdict(statement, NAMES + given) == "refuted"


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (r"\log(X \odot Y) = \log(X) + \log(Y)", ""),
        (r"x = \sqrt{x} \odot \sqrt{x}", ""),
        (r"X = X \odot Z \oslash Z", r"Z := \operatorname{ReLU}(Y)"),
        (r"0 = 0 \cdot \mathbb{E}[\operatorname{tr} e^{z^4 A}]", r"z \sim \mathcal{N}(0, 1)"),
    ],
)
def test_the_right_side_needs_a_value_at_each_entry(statement, given):
    assert verdict(statement, NAMES + given) == "conditional"


@pytest.mark.parametrize(
    ("expression", "given"),
    [
        ("1 + X", ""),
        (r"2 - \tanh X", ""),
        ("1 - e^A", ""),
        (r"1 - \operatorname{softmax}(X)", ""),
        (r"1 - \tanh(A) B", ""),
        ("x^2", ""),
        (r"\frac{1}{\tanh A}", ""),
        (r"X \oslash W", ""),
        ("F(X)", r"F(U) := \operatorname{tr}(U)"),
        (r"y \odot f'(x)", r"f(u) := \tanh(A u)"),
    ],
)
def test_other_misfits_are_ill_shaped(expression, given):
    assert verdict(f"{expression} = 0", NAMES + given) == "ill-shaped"


@pytest.mark.parametrize(
    ("expression", "given", "mention"),
    [
        (r"\log A", "", r"\log_\odot"),
        (r"\tanh(A)^2", "", "two readings"),
        (r"A \oslash B \odot C", "", "two readings"),
        ("g(A)", r"g(u) := u \operatorname{sigmoid}(u)", "each entry"),
        ("g(A)", "g(u) := u^2 - 1", "each entry"),
        ("K", r"K_{ij} := i \text{ for } i = 0, \dots, n, j = 1, \dots, n", "not declared"),
        ("K", r"K_{ij} := i \text{ for } i = 1, \dots, n, j = 1, \dots, i", "not declared"),
        ("T_{ijk}", r"T \in \mathbb{R}^{n \times n \times n} \text{ symmetric}", "dimensions"),
    ],
)
def test_what_has_no_single_meaning_is_an_error(expression, given, mention):
    result = derive.check(f"{expression} = 0", lines(NAMES + given))
    assert result.verdict == "error"
    assert mention in result.message


def test_a_lemma_on_rows_is_not_one_on_a_column(tmp_path):
    path = tmp_path / "rows.toml"
    path.write_text(
        r"""
        [[claim]]
        id = "rows"
        given = ['X \in \mathbb{R}^{n \times m}']
        check = '\operatorname{softmax}(X) \mathbf{1}_m = \mathbf{1}_n'
        [[claim]]
        id = "column"
        given = ['x \in \mathbb{R}^n']
        check = '\operatorname{softmax}(x) = \mathbf{1}_n'
        uses = ["rows"]
        """
    )
    _, found = audited(path)
    assert (found["rows"]["verdict"], found["column"]["verdict"]) == ("proved", "refuted")


rng = np.random.default_rng(0)
A, X, Y = rng.normal(size=(3, 3)), rng.normal(size=(3, 2)), rng.normal(size=(3, 2))
x, T = rng.normal(size=3), rng.normal(size=(3, 2, 4))
VALUES = {"A": A, "X": X, "Y": Y, "x": x, "r": X[:1], "t": 0.5, "phi": np.cos, "T": T}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (r"\operatorname{softmax}(1000 X)", special.softmax(1000 * X, axis=1)),
        (r"\operatorname{softmax}(r)", special.softmax(X[:1], axis=1)),
        (r"(1 - \tanh^2 X) \oslash Y", (1 - np.tanh(X) ** 2) / Y),
        (r"\operatorname{sigmoid}(A \operatorname{ReLU}(x))", special.expit(A @ np.maximum(x, 0))),
        (r"\phi(X) \odot \mathbb{1}[Y > 0]", np.cos(X) * (Y > 0)),
        (r"\sum_{i=1}^n \sin(x_i X)", sum(np.sin(k * X) for k in x)),
        (r"e^{A t} - \exp_\odot(A)", linalg.expm(A / 2) - np.exp(A)),
        (r"(\sum_k T_{ijk})_{i \le n, j \le m}", T.sum(axis=2)),
        (r"\sin(\frac{d}{dt} (t^2 X))", np.sin(X)),
        ("g'(X)", 3 * X**2),
    ],
)
def test_formulas_agree_with_numpy(expression, expected):
    given = lines(NAMES + r"T \in \mathbb{R}^{n \times m \times p}; g(u) := u^3")
    compiled = formula(Question("", given), expression)
    found = compiled(**{name: VALUES[name] for name in compiled.parameters})
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize(
    ("statement", "right", "wrong"),
    [
        (r"\operatorname{softmax}(X) \mathbf{1}_m = SLOT \mathbf{1}_n", "", "2"),
        (r"\nabla_X \operatorname{tr}(Y^\top X^{\odot 3}) = 3 Y \odot X^{\odot SLOT}", "2", "3"),
        (r"\det e^{\operatorname{diag}(x)} = e^{SLOT \sum_i x_i}", "", "2"),
    ],
)
def test_sympy_alone_rederives(statement, right, wrong, tmp_path):
    def run(filling):
        script = tmp_path / "script.py"
        script.write_text(sympy_script(Question(statement.replace("SLOT", filling), lines(NAMES))))
        runpy.run_path(str(script))

    run(right)
    with pytest.raises(SystemExit):
        run(wrong)


def test_sympy_objects_have_the_entrywise_exponential_only():
    given = r"A \in \mathbb{R}^{2 \times 2}"
    left = derive.check(r"\exp_\odot(A) = A", given, repairs=False).sympy().lhs
    assert left[0, 1] == sp.exp(sp.MatrixSymbol("A", 2, 2)[0, 1])
    with pytest.raises(ExportError, match="cannot be written in SymPy"):
        derive.check("e^A = A", given, repairs=False).sympy()
