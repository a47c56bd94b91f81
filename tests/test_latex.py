"""What is printed reads back as the same tree, and survives Markdown."""

import html
import re
from fractions import Fraction

import cmarkgfm
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from derive.claim import Question
from derive.latex import latex
from derive.read import describe, read_problem
from derive.read.canonical import canonical
from derive.tree import ONE, SCALAR, Context, Expr, Op, Shape, Size, build

N, M = Size.of("n"), Size.of("d")
NAMES = {
    SCALAR: ["a", r"\mu_1", "s^{*}", "b'"],
    Shape(N, ONE): ["x", r"\hat{\mathbf{y}}"],
    Shape(M, ONE): ["z"],
    Shape(N, N): ["A", r"\Sigma_{\mathrm{old}}"],
    Shape(N, M): ["W"],
    Shape(M, M): ["C"],
}
SPACES = ["1", "n", "d", r"n \times n", r"n \times d", r"d \times d"]
GIVEN = (
    *(
        rf"{', '.join(names)} \in \mathbb{{R}}^{{{space}}}"
        for names, space in zip(NAMES.values(), SPACES, strict=True)
    ),
    r"T \in \mathbb{N}",
    r"f : \mathbb{R} \to \mathbb{R}",
)
sizes = st.sampled_from([ONE, N, M])
one = build.number(1)


@st.composite
def expressions(draw, shape, depth=3, level=1):
    def sub(shape=shape, level=level):
        return draw(expressions(shape, depth - 1, level))

    def leaf():
        if shape in NAMES:
            return build.symbol(draw(st.sampled_from(NAMES[shape])), shape)
        return build.transpose(draw(expressions(shape.transposed, 0)))

    def product():
        inner = draw(sizes)
        return build.mul(sub(Shape(shape.rows, inner)), sub(Shape(inner, shape.columns)))

    def total():
        index = build.symbol(f"i#{level}")
        body = build.mul(index, sub(level=level + 1))
        return Expr(Op.SUM, (body, index, one, build.symbol("T")), shape)

    def integral():
        variable = build.symbol(f"a#{level}")
        body = build.mul(sub(level=level + 1), variable)
        return Expr(Op.INTEGRAL, (body, variable, build.number(0), sub(SCALAR)), shape)

    def exponent():
        value = sub(SCALAR)
        return build.add(value, build.symbol("a")) if value.op in (Op.NEG, Op.DIV) else value

    forms = [
        leaf,
        product,
        total,
        integral,
        lambda: build.add(sub(), sub()),
        lambda: build.sub(sub(), sub()),
        lambda: build.neg(sub()),
        lambda: build.mul(sub(SCALAR), sub()),
        lambda: build.mul(sub(), build.number(2)),
        lambda: build.div(sub(), sub(SCALAR)),
        lambda: Expr(Op.DERIVATIVE, (sub(), build.symbol("a")), shape),
        lambda: Expr(
            Op.CASES, (sub(), build.relation("<", sub(SCALAR), one), sub(), build.TRUE), shape
        ),
    ]
    square = Shape(N, N)
    if shape.is_scalar:
        forms += [
            lambda: build.symbol(draw(st.sampled_from("dT"))),
            lambda: build.power(sub(), exponent()),
            lambda: build.power(
                sub(), draw(st.sampled_from([2, -1, Fraction(1, 2), Fraction(-3, 2)]))
            ),
            lambda: build.function(
                draw(st.sampled_from(["log", "sin", "abs", "factorial"])), sub()
            ),
            lambda: build.function("log", build.determinant(sub(square))),
            lambda: build.trace(sub(square)),
            lambda: Expr(Op.APPLY, (build.group(), sub()), name="f"),
            lambda: Expr(Op.NORM, (sub(Shape(N, draw(sizes))),), name="2"),
            lambda: Expr(Op.ENTRY, (sub(Shape(N, draw(sizes))), build.symbol("n"), one)),
        ]
    else:
        forms += [
            lambda: build.transpose(sub(shape.transposed)),
            lambda: Expr(Op.HADAMARD, (sub(), sub()), shape),
            lambda: Expr(Op.PSEUDOINVERSE, (sub(shape.transposed),), shape),
        ]
    if not shape.is_scalar and shape in NAMES:
        forms.append(lambda: Expr(Op.DERIVATIVE, (sub(SCALAR), leaf()), shape))
    if not shape.is_scalar and shape.is_square:
        forms += [
            lambda: build.identity(shape.rows),
            lambda: build.inverse(sub()),
            lambda: build.power(sub(), draw(st.sampled_from([2, -2, build.symbol("T")]))),
            lambda: Expr(Op.MATRIX_ROOT, (sub(),), shape),
        ]
    return draw(st.sampled_from(forms))() if depth else leaf()


@st.composite
def equations(draw):
    shape = Shape(draw(sizes), draw(sizes))
    return build.relation("=", draw(expressions(shape)), draw(expressions(shape, 2)))


@settings(
    derandomize=True, deadline=None, max_examples=400, suppress_health_check=list(HealthCheck)
)
@given(equations())
def test_print_then_read_is_the_identity(equation):
    text = latex(equation)
    again = read_problem(Question(text, GIVEN)).statement
    assert canonical(again, Context()) == canonical(equation, Context()), text


@settings(
    derandomize=True, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
@given(equations())
def test_markdown_leaves_the_formula_alone(equation):
    text = f"${latex(equation)}$"
    rendered = cmarkgfm.github_flavored_markdown_to_html(text)
    assert html.unescape(rendered).strip() == f"<p>{text}</p>"
    assert not re.search(r"\\operatorname|\\bm|\|", text)


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        (r"((a) + (a a)) = 0.50", r"a + a a = 0.5"),
        (r"(A x)^T x = \|x\|_2^2", r"(A x)^\top x = \lVert x \rVert^2"),
        (r"(\sum_i x_i) a < 1", r"\left( \sum _ {i=1}^{n} x _ i \right) a \lt 1"),
        (r"A + I_n = \operatorname{tr}(I_d) A", r"A + I = \mathrm{tr}(I _ d) A"),
        (r"L = F(a + 1)", r"L = F(a + 1)"),
        (r"\int_0^a a \, da = 1", r"\int _ {0}^{a} u \thinspace du = 1"),
        (r"\frac{\partial L}{\partial y} = 2 y", r"\nabla _ y L = 2 y"),
        (r"f'(2 a) \approx 0.260", r"f'(2 a) \approx 0.260"),
    ],
)
def test_printed_form(typed, printed):
    lines = (*GIVEN, "y := A x", "L := y^T y", "F(u) := u^2")
    assert describe(Question(typed, lines)).statement == printed
