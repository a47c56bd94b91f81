import pytest

import derive

GIVEN = [
    r"a, b \in \mathbb{R}",
    r"s \in (0, \infty)",
    r"x, y \in \mathbb{R}^n",
    r"u \in \mathbb{R}^m",
    r"A, B \in \mathbb{R}^{n \times n}",
    r"S \in \mathbb{R}^{n \times n} \text{ positive definite}",
    r"W \in \mathbb{R}^{m \times n}",
    r"c_t \in \mathbb{R} \text{ for } t = 0, \dots, T",
    r"z \sim \mathcal{N}(y, S)",
]
TR = r"\operatorname{tr}"

# The statement, what is wrong in it, and what the first repair puts there.
SLIPS = {
    "sign": (r"(a - b)^2 = a^2 + 2 a b + b^2", "+ 2", "- 2"),
    "coefficient": (r"(a + b)^3 = a^3 + 2 a^2 b + 3 a b^2 + b^3", "2 a^2", "3 a^2"),
    "missing factor": (r"\nabla_x \|x - y\|^2 = x - y", "= x - y", "= 2 (x - y)"),
    "dimension factor": (rf"{TR}(A + s I) = {TR}(A) + s", ") + s", ") + n s"),
    "exponent": (r"\det(s A) = s \det(A)", "= s", "= s^n"),
    "root": (r"\|s x\| = s x^\top x", r"s x^\top x", r"s \sqrt{x^\top x}"),
    "decimal": (r"0.5 \cdot 0.25 = 0.15", "0.15", "0.125"),
    "digits": (r"\frac{1}{32} \approx 0.31", "0.31", "0.031"),
    "index": (r"\sum_{t=1}^{T} (c_t - c_{t-1}) = c_T - c_1", "- c_1", "- c_0"),
    "order": (r"(A B)^\top = A^\top B^\top", r"= A^\top B^\top", r"= B^\top A^\top"),
    "dropped matrix": (r"\nabla_x (x^\top S x) = 2 x", "2 x", "2 S x"),
    "transpose": (rf"\nabla_A {TR}(A B) = B", "= B", r"= B^\top"),
    "inverse": (r"\nabla_S \log \det S = S", "= S", "= S^{-1}"),
    "bracket": (r"A x - A y = A x - y", "= A x - y", "= A (x - y)"),
    "operator": (r"\exp(a + b) = \exp(a) + \exp(b)", r") + \exp", r") \exp"),
    "missing term": (r"(a + 1)^2 = a^2 + 2 a", "2 a", "2 a + 1"),
    "two at once": (
        r"(2 a + 3 b)^2 = 4 a + 12 a b + 9 b",
        "4 a + 12 a b + 9 b",
        "4 a^2 + 12 a b + 9 b^2",
    ),
    "direction": (r"\exp(a) \le 1 + a", r"\le", r"\ge"),
    "square": (r"\frac{d}{da} (a - b)^3 = 3 (a - b)", "= 3 (a - b)", "= 3 (a - b)^2"),
    "misfit transpose": (r"\nabla_x (u^\top W x) = W u", "= W", r"= W^\top"),
    "misfit order": (r"\nabla_W (u^\top W x) = x u^\top", r"x u^\top", r"u x^\top"),
    "misfit bracket": (r"W x - W y = W x - y", "= W x - y", "= W (x - y)"),
    "misfit scalar": (r"A x + s x = (A + s) x", "+ s) x", "+ s I) x"),
    "up to a constant": (r"(a - b)^2 = a^2 + 2 a b + \text{const}", "+ 2", "- 2"),
}


@pytest.mark.parametrize("kind", SLIPS)
def test_the_first_repair_undoes_the_slip(kind):
    statement, wrong, right = SLIPS[kind]
    result = derive.check(statement, GIVEN, wrt=["a"] if "const" in statement else [])
    assert result.verdict.fails
    assert result.repairs[0].check == right.join(statement.rsplit(wrong, 1))
    assert result.repairs[0].given == ()


def test_a_repair_keeps_the_spelling_and_the_layout():
    statement = (
        "\\begin{aligned}\n\\lVert x-y \\rVert^2 &= x^\\mathsf{T}x \\\\\n"
        "  &\\quad + 2\\,x^\\mathsf{T}y + y^\\mathsf{T}y\n\\end{aligned}"
    )
    assert derive.check(statement, GIVEN).repairs[0].check == statement.replace("+ 2", "- 2")


def test_a_repair_says_what_it_changes():
    result = derive.check(r"\det(s A) = s \det(A)", GIVEN)
    assert result.repairs[0].says == "Write `s^n` for `s`"


@pytest.mark.parametrize(
    ("statement", "line"),
    [
        (r"\nabla_x (x^\top A x) = 2 A x", r"A \text{ symmetric}"),
        (r"x^\top S x > 0", r"x \ne 0"),
        (r"x^\top A x \ge 0", r"A \text{ positive semidefinite}"),
    ],
)
def test_a_missing_assumption_is_a_repair(statement, line):
    repair = derive.check(statement, GIVEN).repairs[0]
    assert (repair.check, repair.given) == (statement, (line,))


@pytest.mark.parametrize("statement", [r"A^{+} = A", r"\sin(a) = \exp(b)", rf"\det(A) = {TR}(B)"])
def test_no_repair_is_trivial(statement):
    for repair in derive.check(statement, GIVEN).repairs:
        left, right = repair.check.split("=")
        assert left.strip() != right.strip()
        assert "n = 1" not in repair.given


def test_a_missing_term_is_the_residual():
    result = derive.check(r"\mathbb{E}[z^\top A z] = y^\top A y", GIVEN)
    assert derive.check(rf"{result.residual} = {TR}(A S)", GIVEN).verdict == "proved"
    assert any(
        repair.check.startswith(r"\mathbb{E}[z^\top A z] = y^\top A y +")
        for repair in result.repairs
    )


def test_a_carried_slip_is_mended_in_every_line():
    chain = r"(a + b)^2 - a^2 = a^2 + 3 a b + b^2 - a^2 = 3 a b + b^2 = b (3 a + b)"
    result = derive.check(chain, GIVEN)
    assert result.failed_step == 1
    assert result.repairs[0].check == chain.replace("3", "2")
    assert "follow from step 1" in result.remarks[0]


def test_a_slip_that_is_not_carried_is_mended_once():
    chain = r"(a + b)^2 = a^2 + 3 a b + b^2 = (b + a)^2"
    result = derive.check(chain, GIVEN)
    assert result.repairs[0].check == chain.replace("3", "2")
    assert "Step 2 does not follow" in result.remarks[0]


@pytest.mark.parametrize(
    ("statement", "given", "words"),
    [
        (r"\frac{\partial (A x)}{\partial x} = A^\top", [], "transposed"),
        (r"\frac{\partial (W x)}{\partial x} = W^\top", [], "transposed"),
        (rf"\nabla_S {TR}(A S) = A + A^\top - I \odot A", [], "off-diagonal"),
        (r"\mathbb{E}[g] = 3 s", [r"g \sim \operatorname{Gamma}(3, s)"], "scale"),
        (r"\mathbb{E}[g^2] = s^2", [r"g \sim \mathcal{N}(0, s)"], "standard deviation"),
        (r"\operatorname{Cov}[z] = S^{-1}", [], "precision"),
    ],
)
def test_another_convention_is_pointed_out(statement, given, words):
    result = derive.check(statement, GIVEN + given)
    assert result.verdict.fails
    assert [words in remark for remark in result.remarks] == [True]


def test_repairs_can_be_turned_off():
    assert derive.check(SLIPS["sign"][0], GIVEN, repairs=False).repairs == ()


@pytest.mark.parametrize(
    ("subject", "printed"),
    [
        (r"\nabla_x \|u - W x\|^2", r"-2 W^\top (u - W x)"),
        (r"\nabla_x (x^\top A x)", r"(A + A^\top) x"),
        (r"\nabla_W \log \det(W W^\top + s I)", r"2 (W W^\top + s I)^{-1} W"),
        (r"\nabla_x \mathcal{N}(x \mid y, S)", r"-\mathcal{N}(x \mid y, S) S^{-1} (x - y)"),
        (r"\mathbb{E}[\|u - W z\|^2]", rf"\lVert u - W y \rVert^2 + {TR}(W S W^\top)"),
        (
            r"\operatorname{KL}(\mathcal{N}(x, S) \| \mathcal{N}(y, S))",
            r"\frac{1}{2} (x - y)^\top S^{-1} (x - y)",
        ),
        (r"\sum_{t=1}^{T} t^2", r"\frac{T (T + 1) (2 T + 1)}{6}"),
    ],
)
def test_a_closed_form_is_proved_and_as_short_as_a_printed_one(subject, printed):
    result = derive.check(f"{subject} = ?", GIVEN)
    assert result.verdict == "proved"
    assert derive.check(f"{result.closed_form} = {printed}", GIVEN).verdict == "proved"
    assert len(result.closed_form) <= 1.2 * len(printed)


def test_a_closed_form_uses_defined_names():
    result = derive.check(r"\nabla_W \log \det C = ?", [*GIVEN, r"C := W W^\top + s I"])
    assert result.closed_form == "2 C^{-1} W"


def test_a_posterior_is_derived():
    given = [r"a \in \mathbb{R}", r"g \sim \mathcal{N}(a, 1)", r"h \sim \mathcal{N}(g, 1)"]
    result = derive.check(r"g \mid h \sim ?", given)
    assert result.verdict == "proved"
    assert result.closed_form.startswith(r"\mathcal{N}")


def test_a_law_that_is_not_normal_is_not_guessed():
    result = derive.check(r"g^2 \sim ?", [r"g \sim \mathcal{N}(0, 1)"])
    assert (result.verdict, result.closed_form) == ("undecided", "")
