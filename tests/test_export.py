"""Claims as NumPy functions, as SymPy objects, and as scripts in which SymPy re-derives them."""

import runpy

import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

import derive
from derive.claim import Question
from derive.export import ExportError, formula, sympy_script
from derive.export.to_sympy import to_sympy

GIVEN = (
    r"A \in \mathbb{R}^{n \times n}",
    r"\Sigma \in \mathbb{R}^{n \times n} \text{ positive definite}",
    r"W \in \mathbb{R}^{n \times d}",
    r"\mu, \bar y \in \mathbb{R}^n",
    r"\lambda \in (0, \infty)",
    r"x_t \in \mathbb{R}^n \text{ for } t = 1, \dots, T",
    r"a_k \in \mathbb{R} \text{ for } k = 0, \dots, K",
    r"C := \frac{1}{T} \sum_{t=1}^{T} x_t x_t^\top",
    r"g : \mathbb{R}^n \to \mathbb{R}^d",
    r"z \sim \mathcal{N}(\mu, \Sigma)",
)
rng = np.random.default_rng(0)
A, W, x = rng.normal(size=(3, 3)), rng.normal(size=(3, 2)), rng.normal(size=(5, 3))
S, mu, y, a = A @ A.T, rng.normal(size=3), rng.normal(size=3), rng.normal(size=4)
VALUES = {"A": A, "Sigma": S, "W": W, "mu": mu, "y_bar": y, "lambda_": 0.5, "x": x, "a": a}
VALUES["g"] = lambda u: np.tanh(u[:2])


def function(expression):
    return formula(Question("", GIVEN), expression)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (r"(\Sigma + \lambda I)^{-1} \bar y", np.linalg.solve(S + np.eye(3) / 2, y)),
        (r"\log \det \Sigma + \operatorname{tr} A", np.linalg.slogdet(S)[1] + np.trace(A)),
        (r"\Sigma^{1/2} \Sigma^{1/2} A^3", S @ A @ A @ A),
        (r"W^+", np.linalg.pinv(W)),
        (r"\lambda_n(\Sigma) \operatorname{rank}(W)", 2 * np.linalg.eigvalsh(S)[-1]),
        (r"(W \otimes A) \operatorname{vec}(W)", (A @ W @ W.T).ravel("F")),
        (r"\operatorname{diag}(\mu) \operatorname{diag}(A \odot A)", mu * np.diag(A) ** 2),
        (r"\operatorname{softmax}(\mu)", special.softmax(mu)),
        (r"\|\mu\|_1 + \|A\|_F", abs(mu).sum() + np.linalg.norm(A)),
        (r"\log \Gamma(\lambda) + \psi(\lambda)", special.gammaln(0.5) + special.psi(0.5)),
        (r"\begin{bmatrix} A & W \end{bmatrix}", np.hstack([A, W])),
        (r"C", x.T @ x / 5),
        (r"\sum_{t=2}^{T} x_t x_{t-1}^\top", x[1:].T @ x[:-1]),
        (r"\sum_{t=1}^{T} \sum_{s=t+1}^{T} x_s^\top x_t", np.triu(x @ x.T, 1).sum()),
        (r"\sum_{t=1}^{T} \sum_{i=1}^{n} [A x_t]_i \mu_i", (x @ A.T @ mu).sum()),
        (r"\prod_{k=0}^{K} a_k + a_0", a.prod() + a[0]),
        (r"\sum_{t=1}^{T} g(x_t)", np.tanh(x[:, :2]).sum(axis=0)),
        (r"W^\top (x_t - \mu)", (x - mu) @ W),
        (r"x_t - x_{t-1}", np.diff(x, axis=0)),
        (r"A_{ij} \mu_j", A * mu),
        (r"\sum_{k=0}^{K} \begin{cases} \log a_k & a_k > 0 \\ 0 & \text{otherwise} \end{cases}",
         np.log(a[a > 0]).sum()),
        (r"\log \mathcal{N}(x_t \mid \mu, \Sigma)", stats.multivariate_normal(mu, S).logpdf(x)),
        (r"\nabla_W \operatorname{tr}(W^\top A W)", (A + A.T) @ W),
        (r"\mathbb{E}[z^\top A z]", np.trace(A @ S) + mu @ A @ mu),
    ],
)  # fmt: skip
def test_formulas_agree_with_numpy(expression, expected):
    compiled = function(expression)
    found = compiled(**{name: VALUES[name] for name in compiled.parameters})
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected)


def test_an_index_counts_as_in_the_claim_and_a_defined_name_may_be_passed():
    np.testing.assert_allclose(function("A x_t")(A=A, x=x, t=1), A @ x[0])
    np.testing.assert_allclose(function("C W")(C=S, W=W), S @ W)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"W": W}, TypeError, "needs the argument 'mu'"),
        ({"W": W, "mu": mu, "nu": 1}, TypeError, "knows no 'nu'"),
        ({"W": W.T, "mu": mu}, ValueError, "length 3 where 2"),
        ({"W": mu, "mu": mu}, ValueError, "must have 2 axes"),
    ],
)
def test_wrong_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        function(r"W^\top \mu")(**arguments)


PATH = (
    r"x_t \in \mathbb{R}^n \text{ for } t = 1, \dots, T",
    r"T \ge 2",
    r"W, V \in \mathbb{R}^{n \times d}",
    r"b \in \mathbb{R}^d",
    r"o \in \mathbb{R}^n",
)
ENCODED = (*PATH, r"z_t \sim \mathcal{N}(W^\top x_t + b, I) \text{ for } t = 1, \dots, T")
ANY_ENCODER = (
    *PATH[:2],
    r"g : \mathbb{R}^n \to \mathbb{R}^d",
    r"z_t \sim \mathcal{N}(g(x_t), I) \text{ for } t = 1, \dots, T",
)
PATH_KL = (
    r"\mathbb{E}[\sum_{t=1}^{T} \log \mathcal{N}(z_t \mid g(x_t), I)"
    r" - \sum_{t=2}^{T} \log \mathcal{N}(z_t \mid z_{t-1}, I) - \log \mathcal{N}(z_1 \mid 0, I)]"
    r" = \frac{1}{2} \sum_{t=2}^{T} \|g(x_t) - g(x_{t-1})\|^2 + \frac{(T - 1) d}{2}"
)
ELBO = (
    r"\mathbb{E}[\sum_{t=1}^{T} \log \mathcal{N}(x_t \mid V z_t + o, I)"
    r" + \sum_{t=2}^{T} \log \mathcal{N}(z_t \mid z_{t-1}, I)"
    r" - \sum_{t=1}^{T} \log \mathcal{N}(z_t \mid W^\top x_t + b, I)]"
)
OBJECTIVE = (
    r"-\frac{T}{2} \operatorname{tr}(V^\top V)"
    r" SIGN \frac{1}{2} \sum_{t=1}^{T} \|x_t - V W^\top x_t - V b - o\|^2"
    r" - \frac{1}{2} \sum_{t=2}^{T} \|W^\top x_{t-1} - W^\top x_t\|^2"
)
MOMENTS = (
    *PATH,
    f"L := {OBJECTIVE.replace('SIGN', '-')}",
    r"m := \frac{1}{T} \sum_{t=1}^{T} x_t",
    r"D := \frac{1}{T} \sum_{t=2}^{T} (x_t - x_{t-1}) (x_t - x_{t-1})^\top",
)
CERTIFICATE = r"W^\top (\nabla_W L) + b (\nabla_b L)^\top - (\nabla_V L)^\top V"
SCALE = (r"s \in \mathbb{R}", r"\mu \in (0, 1)")
GAIN = r"_{s \ge 0} (\frac{s^2}{1 + s^2} - \mu s^2)"
PARASESSIONS = ("W", "V", "b", "o")


def confirms(question, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(sympy_script(question), encoding="utf-8")
    try:
        runpy.run_path(str(script))
    except SystemExit:
        return False
    return True


# Each statement with SLOT filled in rightly, and wrongly.
@pytest.mark.parametrize(
    ("statement", "right", "wrong", "given", "wrt"),
    [
        pytest.param(
            PATH_KL + " SLOT", r"+ \frac{1}{2} \|g(x_1)\|^2", "", ANY_ENCODER, (), id="path KL"
        ),
        pytest.param(
            rf"{ELBO} = {OBJECTIVE.replace('SIGN', 'SLOT')} + \text{{const}}",
            "-",
            "+",
            ENCODED,
            PARASESSIONS,
            id="Eq. 41",
        ),
        pytest.param(
            CERTIFICATE + r" = SLOT (V^\top V - W^\top D W)",
            "T",
            "(T - 1)",
            MOMENTS,
            (),
            id="stationarity",
        ),
        pytest.param(
            r"\nabla_o L = 0 \iff o = m - V W^\top m SLOT V b", "-", "+", MOMENTS, (), id="offset"
        ),
        pytest.param(
            rf"\arg\max{GAIN} = \sqrt{{\frac{{1}}{{SLOT}} - 1}}",
            r"\sqrt{\mu}",
            r"\mu",
            SCALE,
            (),
            id="best scale",
        ),
        pytest.param(
            rf"\max{GAIN} = (1 - SLOT)^2", r"\sqrt{\mu}", r"\mu", SCALE, (), id="best gain"
        ),
        pytest.param(
            rf"\arg\max{GAIN} = SLOT",
            "0",
            "1",
            (r"s, \mu \in \mathbb{R}", r"\mu \ge 1"),
            (),
            id="threshold",
        ),
        pytest.param(
            r"\nabla_\Sigma \log \det \Sigma = SLOT \Sigma^{-1}",
            "",
            "2",
            GIVEN,
            (),
            id="symmetric gradient",
        ),
        pytest.param(
            r"\frac{\partial A_{ij}}{\partial A_{kl}} = SLOT",
            r"\delta_{ik} \delta_{jl}",
            r"\delta_{il} \delta_{jk}",
            GIVEN[:1],
            (),
            id="indices",
        ),
        pytest.param(
            r"\operatorname{KL}(\mathcal{N}(\mu, I) \| \mathcal{N}(0, I)) = SLOT \|\mu\|^2",
            "0.5",
            "",
            GIVEN,
            (),
            id="KL",
        ),
        pytest.param(
            r"\operatorname{Var}[u] = SLOT",
            r"\frac{a}{b^2}",
            "a b^2",
            (r"a, b \in \mathbb{R}", r"u \sim \operatorname{Gamma}(a, b)"),
            (),
            id="rate",
        ),
        pytest.param(r"\int_0^1 u^2 \, du = SLOT", "1/3", "1/2", (), (), id="integral"),
    ],
)
def test_sympy_alone_rederives(statement, right, wrong, given, wrt, tmp_path):
    assert confirms(Question(statement.replace("SLOT", right), given, wrt), tmp_path)
    assert not confirms(Question(statement.replace("SLOT", wrong), given, wrt), tmp_path)


def test_a_script_stands_alone_and_keeps_the_users_text_in_comments(tmp_path):
    question = Question("a = a % '''\r% \"\"\"\n% raise SystemExit", (r"a \in \mathbb{R}",))
    assert confirms(question, tmp_path)
    assert "derive" not in "".join(s for s in sympy_script(question).splitlines() if "import" in s)


def test_what_sympy_lacks_is_refused_by_name():
    with pytest.raises(ExportError, match="rank"):
        sympy_script(Question(r"\operatorname{rank}(A) \le n", GIVEN))
    with pytest.raises(ExportError, match="cannot be written in SymPy"):
        to_sympy(Question("x_1 = x_1", GIVEN))


n = sp.Symbol("n", integer=True)
P, Q = sp.MatrixSymbol("P", n, n), sp.MatrixSymbol("Q", n, n)
u, v, k = sp.Symbol("u", real=True), sp.Symbol("rate", positive=True), sp.Symbol("k", integer=True)


@pytest.mark.parametrize(
    ("left", "right", "wrong"),
    [
        (sp.Inverse(P * Q), Q.I * P.I, P.I * Q.I),
        (sp.Transpose(P * Q + sp.Identity(n)), Q.T * P.T + sp.Identity(n), Q.T * P.T),
        (sp.Determinant(P * Q), sp.Determinant(P) * sp.Determinant(Q), sp.Determinant(P)),
        (sp.Trace(P), sp.Sum(P[k, k], (k, 0, n - 1)), P[0, 0]),
        (sp.Derivative(sp.exp(v * u), u), v * sp.exp(v * u), sp.exp(v * u)),
        (sp.sqrt(u**2 * v**2), v * sp.Abs(u), v * u),
        (sp.log(v * sp.E), sp.log(v) + 1, sp.log(v)),
    ],
)
def test_sympy_relations_are_checked_and_come_back(left, right, wrong):
    result = derive.check(sp.Eq(left, right, evaluate=False))
    assert result.verdict.passes
    assert derive.check(result.sympy()).verdict.passes
    assert derive.check(sp.Eq(left, wrong, evaluate=False), repairs=False).verdict == "refuted"


def test_a_relation_that_sympy_has_decided_is_refused():
    with pytest.raises(ExportError, match="evaluate=False"):
        derive.check(sp.Eq(u, u))
