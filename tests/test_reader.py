"""What the reader makes of statements and `given` lines, and what it refuses."""

import pytest

import derive
from derive.claim import Question
from derive.latex import latex
from derive.read import (
    ReadError,
    ShapeError,
    describe,
    is_definition,
    needed,
    read_problem,
    split_given,
)
from derive.tree import Op, Property, expand, walk

BASICS = (
    r"a, b, c \in \mathbb{R}; x, y \in \mathbb{R}^n; A \in \mathbb{R}^{n \times n};"
    r" W \in \mathbb{R}^{n \times d}; h_t \in \mathbb{R} \text{ for } t = 1, \dots, T;"
)


def question(check, given="", wrt=(), macros=""):
    return Question(check, tuple(split_given(given)), wrt, macros)


def read(check, given="", **more):
    return read_problem(question(check, BASICS + given, **more))


def plain(expr):
    return latex(expand(expr)).replace(" _ ", "_").replace(r"\left", "").replace(r"\right", "")


def assumptions(check, given):
    return [plain(fact) for fact in read_problem(question(check, given)).context.assumptions]


@pytest.mark.parametrize(
    ("check", "given", "meaning"),
    [
        (r"F(x) = F(a)", r"F(u) := u^\top u", r"x^\top x = a a"),
        (r"r = 1", r"r := s + 1; s := a", r"a + 1 = 1"),
        (r"F(b) = 1", r"r := a; F(a) := r + a", r"a + b = 1"),
        (r"\sum_{k=1}^n r = 1", r"k \in \mathbb{N}; r := k", r"\sum_{i=1}^{n} k = 1"),
        (r"\lim_{a \to 0} r = 1", r"r := a b", r"\lim_{a \to 0} a b = 1"),
        (r"\max_a r = 1", r"r := -a^2; a > b", r"\max_{a > b} (-a^2) = 1"),
        (r"\max_i x_i = 1", "", r"\max_{i \in \mathbb{Z} : i \ge 1 \land i \le n} x_i = 1"),
        (r"\arg\max_a a - a^2 = 1", "", r"\arg\max_a (a - a^2) = 1"),
        (r"\max_u u - u^2 = 1", "", r"\max_u (u - u^2) = 1"),
        (r"\sum_{k=1}^K p(k) = 1", r"k \in [K]; p(k) \text{ density}", r"\sum_{k} p(k) = 1"),
        (r"r_T = 1", r"r_t := \prod_{s=1}^t h_s", r"\prod_{s=1}^{T} h_s = 1"),
        (r"2 \boxed{a + b} = 1", "", r"2 (a + b) = 1"),
        (
            r"\prod_{t=2}^T a \prod_{t=1}^T h_t = 1",
            "",
            r"( \prod_{t=2}^{T} a ) \prod_{t=1}^{T} h_t = 1",
        ),
        (r"r_2 = r_T", r"r_t := 2 h_t", r"2 h_2 = 2 h_T"),
        (r"r_2 = 1", r"r_{t+1} := h_t \text{ for } t = 1, \dots, T", r"h_{2-1} = 1"),
        (r"\frac{dF}{da} = 1", r"F(a) := a^2", r"\frac{\partial}{\partial a} a^2 = 1"),
        (r"F'(a) = 1", r"F(u) := a u", r". \frac{\partial}{\partial u} a u \rvert_{u = a} = 1"),
        (r"\int_0^1 c d a \, da = 1", "", r"\int_{0}^{1} (c d a) \thinspace da = 1"),
        (r"\sum_{k \ge 2} h_k = 1", "", r"\sum_{k=2}^{T} h_k = 1"),
        (r"a^T = (x^\top y)^\top", "", r"a^T = x^\top y"),
        (r"\sin(a)^2 b = \log a \log b", "", r"\sin(a)^2 b = \log(a) \log(b)"),
        (r"\det(I + x^\top y) = 1", "", r"1 + x^\top y = 1"),
        (r"\mathrm{mcc} > lr", r"\text{mcc}, lr \in \mathbb{R}", r"\mathrm{mcc} > \mathrm{lr}"),
        (r"e = \pi", r"e, \pi \in \mathbb{R}", r"e = \pi"),
        (r"a = 1 \implies b = 1 \lor c = 1 \land a = 2", "", None),
        (r"\mathbb{E}_v[v] = 1", r"u \sim N(0, 1); v \sim N(u, 1)", r"\mathbb{E}[v \mid u] = 1"),
        (
            r"\min_a \mathbb{E}[v^2] = 1",
            r"v \sim N(a, 1)",
            r"\min_a \mathbb{E}_{v \sim \mathcal{N}(a, 1)}[v^2] = 1",
        ),
        (
            r"\sum_{t=1}^T r_{t-1} = 1",
            r"r_0 := 1; r_t := h_t \text{ for } t = 1, \dots, T",
            r"\sum_{t=1}^{T} \begin{cases} 1 & \text{if } t - 1 = 0 \cr h_{t-1} & \text{otherwise}"
            r" \end{cases} = 1",
        ),
    ],
)
def test_meaning(check, given, meaning):
    assert plain(read(check, given).statement) == (meaning or check)


@pytest.mark.parametrize(
    ("check", "given", "mention", "place"),
    [
        (r"a + Q - Q = a", "", "`Q` is not declared", "Q"),
        (r"\sum_{k=1}^n 1 + k = 2", "", "`k` is not declared", "k"),
        (
            r"\varepsilon = 1",
            r"\epsilon \in \mathbb{R}",
            r"Did you mean `\epsilon`",
            r"\varepsilon",
        ),
        (r"v = v", r"\bm v \in \mathbb{R}^n", r"Did you mean `\mathbf{v}`", "v"),
        (r"V (x + y) = x", "", "`V` is not declared", "V"),
        (r"x_y = 1", "", "not an index", "y"),
        (r"a = a", r"F(u) := u + K", "`K` is not declared", "K"),
        (r"\loss{a} = 1", "", "not a known command", r"\loss"),
        ("\frac{a}{b} = 1", "", "double quotes", "\f"),
        (r"a + 1) = a", "", "never opened", ")"),
        (r"\left( a = a", "", r"`\left(` is never closed", r"\left("),
        (r"\frac{a} = a", "", r"`\frac{a}` lacks a part", r"\frac{a}"),
        (r"\begin{bmatrix} a \end{pmatrix} = a", "", "is closed by", r"\end{pmatrix}"),
        (r"a^2^3 = 1", "", "two readings", "a^2^3"),
        (r"x_{1/2} = 1", "", "An index of `x`", "1/2"),
        (r"a = a", r"v \in \mathbb{C}", "Complex numbers are not supported", r"\mathbb{C}"),
        (r"a = b \quad \text{(up to sign)}", "", "not declared", "up"),
        (r"x + A \shift x = x", "", "not a known command", r"\shift"),
        (r"x + A @ x = x", "", "matrix product", "@"),
        (r"\begin{aligned} a &= a", "", "never closed", r"\begin{aligned}"),
        (r"\int_0^1 a = a", "", r"At `\int_0^1`: This integral has no", r"\int_0^1"),
        (r"loss = a", "", "`loss` are read as a product", "l"),
        (r"\log[a + b]^2 = 1", "", "two readings", r"\log[a + b]^2"),
        (r"\sum A_{ij} = 1", "", "Say what this runs over", r"\sum"),
        (r"\frac{dF}{db}(1) = 1", "F(a, b) := a b", "not the function's arguments", "(1)"),
        (r"1,000 a = a", "", "`1{,}000`", "1,0"),
        (r"[a \quad b] = a", "", "two readings", r"[a \quad b]"),
        (r"[a \; b] = a", "", "two readings", r"[a \; b]"),
        (r"a = a \; (3)", "", "a label or a factor", "("),
        (r"\arg\min_a a^2 = ?", "", "cannot stand for an optimizer", "?"),
        (r"a = a \quad (2a)", "", "a label or a factor", "("),
        (r"a = a - \\ - b", "", "both sides of a break", "-"),
        (r"\operatorname{diag}(x_i) x = x", "", "one entry", "x_i"),
        (r"a**2 = a", "", "code", "*"),
        (r"a == a", "", "Write `=`", "=="),
        (r"a + b", "", "needs a relation", "a + b"),
        (r"a/bc = 1", "", r"`\frac{a}{b c}` and `\frac{a}{b} c`", "a/bc"),
        (r"\max_a a - a^2 = 1", "", "two readings", "a - a^2"),
        (r"\sum_{k=2}^K p(k) = 1", r"k \in [K]; p(k) \text{ density}", "whole range", "p(k)"),
        (r"\nabla_x a^\top x = 1", "", "two readings", r"\nabla_x a^\top x"),
        (r"\nabla_a b \nabla_a c = 1", "", "two readings", r"\nabla_a b \nabla_a c"),
        (r"a \overset{d}{=} b", "", "not plain equality", r"\overset{d}{=}"),
        (r"r = 1", r"r := a = b", "one right side", "= b"),
        (r"a^23 = 1", "", "two readings", "^23"),
        (r"1e-3 = a", "", "two readings", "1e-3"),
        (r"\log a (1 - b) = 1", "", "two readings", r"\log a (1 - b)"),
        (r"\log a / b = 1", "", "two readings", r"\log a / b"),
        (r"\log (a + b)^2 = 1", "", "two readings", r"\log (a + b)^2"),
        (r"\cos a \, x = x", "", "two readings", r"\cos a \, x"),
        (r"\cos a A = A", "", "two readings", r"\cos a A"),
        (r"(x^\top y)^T = 1", "", "two readings", r"(x^\top y)^T"),
        (r"A^{-1}_{11} = 1", "", "two readings", "A^{-1}_{11}"),
        (r"\|A\| = 1", "", "two readings", r"\|A\|"),
        (r"|x| = 1", "", "two readings", "|x|"),
        (r"2 {a + b} = 1", "", "two readings", "{a + b}"),
        (r"A \odot A \otimes A = A", "", "two readings", r"A \odot A \otimes A"),
        (r"\mathbb{E}(v - a)^2 = 1", r"v \sim N(0, 1)", "two readings", r"\mathbb{E}(v - a)^2"),
        (r"\operatorname{tr}(I) = n", "", "how large `I` is", "I"),
        (r"h_{T+1} = 1", "", "out of range", "T+1"),
        (r"\sum_{t=1}^T h_{t-1} = 1", "", "out of range", "t-1"),
        (r"\prod_{t=T}^{1} h_t = 1", "", "downward", "t=T}^{1"),
        (r"\sum_i h_i x_i = 1", "", "range of `i` is unclear", r"\sum_i"),
        (r"\sum_{t=1}^T r_t = 1", r"r_t \in \mathbb{R}", "make it a family", "r_t"),
        (r"h_a = 1", "", "must be an integer", "a"),
        (r"a = b + \text{const}", "", "needs `wrt`", r"a = b + \text{const}"),
        (r"a \approx b", "", "decimal number", "b"),
        (r"\arg\min_h \sum_t h_t^2 = 0", "", "cannot be optimized", "h"),
        (r"\arg\min_v \|x - W v\| = 0", "", "does not fit as a scalar", "v"),
        (r"1 + \arg\min_a a^2 = 1", "", "stand alone", r"\arg\min_a a^2"),
        (r"\lim_{T \to \infty} h_T = 1", "", "depends on `T`", "h_T"),
        (r"r = 1", r"r := s; s := r", "`r` and `s` depend on one another", "r"),
        (r"r_1 = 1", r"r_t := r_{t-1} \text{ for } t = 1..T", "For a recursion", "r_t"),
        (r"a = a", r"a \in \mathbb{R}^n", "declared twice", "a"),
        (r"a = a", r"v \sim N(0, 1); v \sim N(1, 1)", "two laws", "v"),
        (r"a = a", r"u, v \in \mathbb{R}; u \sim N(v, 1); v \sim N(u, 1)", "one another", "u"),
        (r"a = a", r"S \in \mathbb{R}^{n \times d} \text{ symmetric}", "square", "S"),
        (
            r"a = a",
            r"S \in \mathbb{R}^{n \times n} \text{ nice}",
            "known property",
            r"\text{ nice}",
        ),
        (r"a = a", r"r := A + 1", "one shape", "A + 1"),
        (r"p(a) = 1", r"p(a \mid b) \text{ density}", "No line gives", "p(a)"),
        (r"\mathbb{E}[a] = 1", r"p(a) \text{ density}", "Name the density", r"\mathbb{E}[a]"),
        (r"\mathbb{E}_p[a] = 1", r"p(a) \text{ density}; p(b) \text{ density}", "may mean", "p"),
    ],
)
def test_error(check, given, mention, place):
    with pytest.raises(ReadError) as caught:
        read(check, given)
    error = caught.value
    assert type(error) is not ShapeError
    assert mention in error.message
    assert error.place.text[error.place.start : error.place.end] == place


@pytest.mark.parametrize(
    ("check", "given", "place"),
    [
        (r"a + (W x)_1 = 1", "", "W x"),
        (r"A + 1 = A", "", "A + 1"),
        (r"A + \mathbf{1}_n = A", "", r"A + \mathbf{1}_n"),
        (r"x = x^\top", "", r"x = x^\top"),
        (r"\det(W) = 1", "", "W"),
        (r"\frac{a}{A} = A", "", "A"),
        (r"W + I = W", "", "W + I"),
        (r"F(W) = 1", r"F(u) := u^\top u^\top", "W"),
        (r"r = A", r"r := A + 1", "A + 1"),
        (r"\mathrm{KL}(p(a) \| p(b)) = 0", r"p(a, b) \text{ density}", r"p(a) \| p(b)"),
    ],
)
def test_misfit(check, given, place):
    with pytest.raises(ShapeError) as caught:
        read(check, given)
    where = caught.value.place
    assert where.text[where.start : where.end] == place


@pytest.mark.parametrize(
    ("check", "given"),
    [
        ("(" * 20_000 + "a" + ")" * 20_000 + " = a", ""),
        (r"\sin " * 5_000 + "a = a", ""),
        (r"\hat{" * 5_000 + "a" + "}" * 5_000 + " = a", ""),
        ("-" * 20_000 + "a = a", ""),
        ("a/" * 20_000 + "a = a", ""),
        ("a + " * 20_000 + "a = a", ""),
        (r"\cot " * 40 + "a = a", ""),
        ("9^{9^{9^{9}}} = 1", ""),
        ("((9^{9999})^{9999})^{9999} = 1", ""),
        ("1" * 5_000 + " = 1", ""),
        (r"\det(B) = 1", r"B \in \mathbb{R}^{200000 \times 200000}"),
        (
            "r_{40} = 1",
            "r_0 := a;" + ";".join(f"r_{{{i + 1}}} := r_{{{i}}} r_{{{i}}}" for i in range(40)),
        ),
    ],
    ids=lambda text: text[:12],
)
def test_limits(check, given):
    with pytest.raises(ReadError, match="limit"):
        read(check, given)


def test_long_chains_and_sums_are_read():
    chain = read(" = ".join(["(a + x^T y)"] * 900)).statement
    total = read(" + ".join([r"\sum_i x_i"] * 900) + " = 1").statement
    assert (len(chain.args), len(total.args[0].args)) == (899, 900)


def test_a_recursive_macro_is_named():
    with pytest.raises(ReadError, match=r"`\\m` is recursive"):
        read(r"\m = a", macros=r"\newcommand{\m}{1 + \m}")


def test_spans_point_into_the_typed_text():
    text = r"\half (a - b) \nrm{A x}^2 = h_1^2"
    statement = read(text, macros=r"\def\half{\frac12} \def\nrm#1{\|#1\|}").statement
    typed = {(node.op, text[slice(*node.span)]) for node in walk(statement)}
    assert typed >= {
        (Op.DIV, r"\half"),
        (Op.ADD, "(a - b)"),
        (Op.NEG, "- b"),
        (Op.MUL, "A x"),
        (Op.NORM, r"\nrm{A x}"),
        (Op.SYMBOL, "h_1"),
        (Op.POWER, "h_1^2"),
    }


def test_an_identity_takes_its_size_through_a_kronecker_product():
    left = read(r"(I \otimes A) \operatorname{vec}(W) = \operatorname{vec}(A W)").statement.args[0]
    assert plain(left.args[0]) == r"I_d \otimes A"


@pytest.mark.parametrize(
    ("check", "given", "expected"),
    [
        ("r = r", r"r \in (0, 1]", ["r > 0", r"r \le 1"]),
        ("r = r", r"r \in \{-1, 1\}", [r"r = -1 \lor r = 1"]),
        ("x_{i+1} = x_i", r"x \in \mathbb{R}^3", [r"i \ge 0", r"i \le 2", r"i \ge 1", r"i \le 3"]),
        ("x = x", r"x \in \mathbb{R}^3; x_i > 0", [r"x_i > 0 \text{ for } i = 1, \dots, 3"]),
        ("v = v", r"s \in \mathbb{R}; v \sim N(0, s^2 I_n)", [r"n \ge 1", "s^2 > 0"]),
        ("v = v", r"v \sim N(0, s^2); s \in \mathbb{R}; s > 0", ["s > 0"]),
        ("v = v", r"S \in \mathbb{R}^{2 \times 2}; v \sim N(0, S)", [r"S \succ 0"]),
        ("v = v", r"u \sim \mathrm{Gamma}(1, 2); v \sim \mathrm{Poisson}(u)", []),
    ],
)
def test_implied_assumptions(check, given, expected):
    assert assumptions(check, given) == expected


def test_a_power_of_an_undeclared_t_is_not_taken_for_a_transpose():
    with pytest.raises(ReadError, match="`T` is not declared"):
        read_problem(question("a^T = a", r"a \in \mathbb{R}"))


@pytest.mark.parametrize(
    ("true", "false"),
    [
        (r"A_{i,:} x = (A x)_i", r"A_{:,i}^\top x = (A x)_i"),
        (
            r"\frac{\partial (A x)}{\partial \operatorname{vec}(A)^\top} = x^\top \otimes I_n",
            r"\frac{\partial (A x)}{\partial \operatorname{vec}(A)^\top} = I_n \otimes x^\top",
        ),
        (r"A x = \sum_j x_j A_{:,j}", r"A x = \sum_j x_j A_{j,:}^\top"),
        (
            r"\int_0^\infty e^{-u} du = \left[ -e^{-u} \right]_0^\infty",
            r"\int_0^\infty e^{-u} du = \left[ e^{-u} \right]_0^\infty",
        ),
    ],
)
def test_forms_that_are_written_out(true, false):
    given = [r"A \in \mathbb{R}^{n \times n}", r"x \in \mathbb{R}^n"]
    assert derive.check(true, given=given).verdict == "proved"
    assert derive.check(false, given=given).verdict == "refuted"


@pytest.mark.parametrize(
    "line", [r"v \sim N(F(a), 1)", r"v_t \in \mathbb{R} \text{ for } t = 1..T"]
)
def test_a_parameter_hides_a_declared_name(line):
    assert plain(read("F(b) = 1", f"F(v) := v^2; {line}").statement) == "b^2 = 1"


def test_a_density_line_may_leave_out_its_range():
    (density,) = read("a = a", r"q(h_t \mid h_{t-1}) := N(h_t \mid h_{t-1}, 1)").context.densities
    assert [latex(end) for end in (density.ranges[0].first, density.ranges[0].last)] == ["2", "T"]


def test_properties_are_closed():
    found = read("S = S", r"S \in \mathbb{S}^n_{++}").context.variables["S"].properties
    assert found == {
        Property.POSITIVE_DEFINITE,
        Property.POSITIVE_SEMIDEFINITE,
        Property.SYMMETRIC,
        Property.INVERTIBLE,
    }


def test_a_property_may_have_a_line_of_its_own():
    claim = question("A = A", BASICS + r"A \text{ is diagonal}")
    assert Property.SYMMETRIC in read_problem(claim).context.variables["A"].properties
    assert describe(claim).given[-1] == r"A \text{ diagonal}"


def test_a_chain_has_a_law_for_its_start():
    given = r"v_t \sim N(A v_{t-1}, I) \text{ for } t = 2, \dots, T; v_1 \sim N(x, I)"
    family = read("v_1 = v_T", given).context.variables["v"]
    assert [latex(end) for end in (family.ranges[0].first, family.ranges[0].last)] == ["1", "T"]
    assert [latex(law.distribution.args[0]) for law in family.laws] == ["x", "A v _ {t-1}"]


@pytest.mark.parametrize(
    ("definition", "is_density"),
    [
        (r"\mathcal{N}(a \mid 0, 1)", True),
        (r"c p(a) + (1 - c) p(a \mid b)", True),
        (r"p(b \mid a) p(a)", False),
        (r"\log p(a)", False),
    ],
)
def test_a_definition_is_a_density_by_its_form(definition, is_density):
    problem = read("m(a) = 1", rf"p(a, b) \text{{ density}}; m(a) := {definition}")
    assert (problem.statement.args[0].op is Op.DENSITY) == is_density


def test_needed_follows_assumptions_laws_and_shapes():
    context = needed(read("v = v", r"v \sim N(x, I); x = a y; b > c"))
    assert set(context.variables) == {"v", "x", "y", "a", "n"}
    assert [plain(fact) for fact in context.assumptions] == [r"n \ge 1", "x = a y"]


def test_the_canonical_form_is_pinned():
    given = (
        r"T \ge 2; m_t \in \mathbb{R}^n \text{ for } t = 1, \dots, T; \bar m := \sum_t m_t / T;"
        r" S \in \mathbb{R}^{n \times n} \text{ diagonal}; z \sim \mathcal{N}(\bar m, I)"
    )
    check = r"\mathbb{E}[\|S z\|^2] = 0.5 + \text{const}"
    assert describe(question(check, given, ("m",))).canonical.splitlines() == [
        "(claim (up-to-constant (mean (^ (norm 2 (* S z)) 2)) 1/2))",
        "(assume (is >= T 1))",
        "(assume (is >= T 2))",
        "(assume (is >= n 1))",
        "(draw (var z) (law normal (sum (/ (var m #1) T) #1 1 T) (identity (shape n n))))",
        "(variable S (shape n n) diagonal symmetric)",
        "(variable T (shape 1 1) integer)",
        "(variable m (shape n 1) (range 1 T))",
        "(variable n (shape 1 1) integer)",
        "(variable z (shape n 1) random)",
        "(wrt m)",
    ]


def test_the_canonical_form_ignores_order_and_unneeded_lines_but_no_change_of_meaning():
    def form(given):
        return describe(question(r"\sum_{i=1}^n x_i > a", given)).canonical

    usual = form(r"x \in \mathbb{R}^n; a \in \mathbb{R}; a < 0")
    assert usual == form(r"a < 0; a, b \in \mathbb{R}; b > 1; y, x \in \mathbb{R}^n; y^T y = 1")
    assert usual != form(r"x \in \mathbb{R}^n; a \in \mathbb{R}; a \le 0")


def test_the_lines_that_are_needed_are_shown():
    shown = describe(question("r = 1", BASICS + r"r := s^2; s := a; u := b; b > 0")).given
    assert shown == (r"a \in \mathbb{R}", "r := s^2", "s := a")


def test_a_function_is_shown_as_read_for_its_call():
    shown = describe(question("F(x) = 1", BASICS + r"F(u) := u^\top u")).given
    assert shown[-1] == r"F(u) := u^\top u"


def test_directives():
    assert split_given(r"p(x; a) := 1;\; y \in \{1; 2\};") == ["p(x; a) := 1", r"\; y \in \{1; 2\}"]
    assert is_definition(r"L \coloneqq 1") and not is_definition("x_{1:T} = 1")
