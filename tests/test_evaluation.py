"""Values of expressions at a point, against textbook facts and independent numerical methods."""

from contextlib import suppress
from fractions import Fraction

import mpmath
import pytest
from flint import arb, fmpq, fmpq_mat
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from derive.claim import Question
from derive.numeric.evaluate import (
    Imprecise,
    Point,
    Scope,
    Undefined,
    Unsupported,
    agreement,
    entries,
    evaluate,
    is_exact,
    precision,
    relate,
    stand_in,
)
from derive.read import read_problem
from derive.tree import SCALAR, Context, Expr, Function, Op, Property, Shape, Size, build, expand

GIVEN = (
    r"a, b, m \in \mathbb{R}",
    r"A \in \mathbb{R}^{n \times n}",
    r"S \in \mathbb{R}^{n \times n} \text{ positive definite}",
    r"D \in \mathbb{R}^{n \times n} \text{ diagonal}",
    r"W \in \mathbb{R}^{n \times r}",
    r"v \in \mathbb{R}^n",
    r"\alpha \in \mathbb{R}^n",
    r"f : \mathbb{R}^n \to \mathbb{R}",
    r"T \in \mathbb{N}",
    r"z \sim \mathcal{N}(m, a)",
    r"w \sim \mathcal{N}(0, b)",
    r"X \sim \mathcal{N}(v, S)",
    r"Y \sim \mathcal{N}(A X, I)",
    r"g \sim \operatorname{Gamma}(a, b)",
    r"y \sim \mathcal{N}(m, 1/g)",
    r"K \sim \operatorname{Poisson}(g)",
    r"J \sim \operatorname{Poisson}(a)",
    r"p \sim \operatorname{Beta}(a, b)",
    r"c \sim \operatorname{Binomial}(6, p)",
    r"U \sim \operatorname{Uniform}(0, a)",
    r"V \sim \operatorname{Uniform}(0, a)",
    r"L \sim \operatorname{Laplace}(m, b)",
    r"Q \sim \chi^2_3",
    r"P \sim \operatorname{Dirichlet}(\alpha)",
    r"C \sim \operatorname{Categorical}(P)",
    r"s_1 \sim \mathcal{N}(0, 1)",
    r"s_t \sim \mathcal{N}(m s_{t-1}, 1) \text{ for } t = 2, \dots, T",
)
VALUES = {
    "a": fmpq(7, 3),
    "b": fmpq(4, 5),
    "m": fmpq(-2, 7),
    "n": fmpq(3),
    "r": fmpq(2),
    "T": fmpq(4),
    "A": fmpq_mat([[1, 2, 0], [-1, 3, 1], [2, 0, 5]]),
    "S": fmpq_mat([[4, 1, 0], [1, 3, -1], [0, -1, 2]]),
    "D": fmpq_mat([[2, 0, 0], [0, -3, 0], [0, 0, 5]]),
    "W": fmpq_mat([[1, 2], [0, 1], [-3, 1]]),
    "v": fmpq_mat([[1], [-2], [3]]) / 4,
    r"\alpha": fmpq_mat([[3], [1], [4]]) / 2,
    "Y": fmpq_mat([[2], [0], [-1]]),
    "y": fmpq(3, 2),
    "z": fmpq(1, 3),
    "w": fmpq(5, 4),
    "K": fmpq(3),
    "c": fmpq(2),
    **{("s", t): fmpq(t, 3) for t in range(1, 5)},
}


def read(statement, bits=128, **changed):
    """The two sides of a relation, and a scope at the standard point."""
    problem = read_problem(Question(statement, GIVEN))
    functions = {
        name: stand_in(function, {"n": 3}, 0)
        for name, function in problem.context.functions.items()
    }
    point = Point(problem.context, VALUES | changed, functions)
    return *expand(problem.statement).args, Scope(point, bits)


def digits(statement):
    left, right, scope = read(statement)
    a, b = scope.value(left), scope.value(right)
    with precision(128):
        return agreement(a, b), scope.estimated


EXACT = r"""
(v v^\top)^{+} = \frac{v v^\top}{\|v\|^4}
\operatorname{rank}(W W^\top) = r
\operatorname{vec}(A S W) = (W^\top \otimes A) \operatorname{vec}(S)
\det(\begin{bmatrix} A & W \\ 0 & I_r \end{bmatrix}) = \det(A)
(D^2)^{1/2} (D^2)^{1/2} = D^2
\lambda_1(D) = -3
\binom{T}{7} + \binom{-T}{3} + \binom{a}{2} = -20 + 14/9
\nabla_W \log\det(W^\top W) = 2 W (W^\top W)^{-1}
\nabla_S \operatorname{tr}(A S) = \frac{1}{2} (A + A^\top)
\nabla_D \operatorname{tr}(A D) = I \odot A
\nabla_v^2 (v^\top A v) = A + A^\top
\frac{\partial}{\partial v} (A v) = A
\left. \frac{d}{da} \det(D - a I) \right|_{a = 2} = 15
\left. \frac{d^{10}}{da^{10}} (a \sin(a)) \right|_{a = 0} = 10
\int_0^1 \nabla f(t v)^\top v \, dt = f(v) - f(0 v)
\int_0^1 \int_0^1 |x - u| \, du \, dx = 1/3
\int_a^b x \, dx = \frac{b^2 - a^2}{2}
\lim_{x \to 0} \frac{\tan(x) - \sin(x)}{x^3} = 1/2
\lim_{x \to 0} x^x = 1
\lim_{x \to \infty} (\log(1 + e^x) - x) = 0
\lim_{k \to \infty} \int_0^1 k x^k \, dx = 1
\lim_{t \to 0} (W W^\top + t I)^{-1} W = (W^\top)^{+}
\operatorname{Var}[X^\top S X] = 2 \operatorname{tr}(S^4) + 4 v^\top S^3 v
\mathbb{E}[X \mid Y] = v + S A^\top (A S A^\top + I)^{-1} (Y - A v)
\mathbb{E}[\operatorname{Var}[z \mid z + w]] + \operatorname{Var}[\mathbb{E}[z \mid z + w]] = a
\mathbb{E}[(X - v) f(X)] = S \mathbb{E}[\nabla_X f(X)]
\nabla_S \mathbb{E}[f(X)] = \frac{1}{2} \mathbb{E}[\nabla_X^2 f(X)]
\operatorname{Var}[s_T] = \sum_{t=0}^{T-1} m^{2t}
\mathbb{E}[s_T \mid s_{1:T-1}] = m s_{T-1}
\operatorname{Var}[K] = a/b + a/b^2
\operatorname{Var}[c] = \frac{6 a b (a + b + 6)}{(a + b)^2 (a + b + 1)}
\operatorname{Var}[Q] + \operatorname{Var}[L] = 6 + 2 b^2
\mathbb{E}[\max(U, V)] = 2 a / 3
\Pr[C = 1] = 3/8
"""
ENCLOSED = r"""
\nabla_S \operatorname{tr}(S^{1/2}) = \frac{1}{2} S^{-1/2}
(S^{1/2})^{1/2} (S^{1/2})^{1/2} = S^{1/2}
\sum_{i=1}^n \lambda_i(S^{1/2})^2 = \operatorname{tr}(S)
\nabla_S (\lambda_1(S) \lambda_2(S) \lambda_3(S)) = \det(S) S^{-1}
\log(\exp(a + 10^9) + \exp(b + 10^9)) - 10^9 = \log(\exp(a) + \exp(b))
\int_0^\infty x^{a-1} e^{-x} \log(x) \, dx = \Gamma(a) \psi(a)
\int_0^\infty x^{-a-1} e^{-b/x} \, dx = \frac{\Gamma(a)}{b^a}
\int_0^1 \log(x) \log(1 - x) \, dx = 2 - \frac{\pi^2}{6}
\int_{-1}^0 x |x|^{-3/2} (x + 1)^{1/2} \, dx = -\frac{\pi}{2}
\int_0^a e^{-x^2} \, dx = \frac{\sqrt{\pi}}{2} \operatorname{erf}(a)
\int_0^1 \int_0^1 e^{x + u} \, du \, dx = (e - 1)^2
\int_0^1 \frac{1}{1 + x^2} \, dx = \frac{\pi}{4}
\int_{-\infty}^\infty \mathcal{N}(x \mid 30, 0.01) \, dx = 1
\int_{\mathbb{R}^n} \exp(-\frac{1}{2} v^\top S v) \, dv = \sqrt{\det(2 \pi S^{-1})}
\sum_{k=0}^\infty k \cdot 0.9999^k = 0.9999 \cdot 10^8
\lim_{k \to \infty} \frac{k!}{\sqrt{2 \pi k} (k/e)^k} = 1
\lim_{k \to \infty} (1 + a/k)^k = e^a
\lim_{t \to 0} (\frac{a^t + b^t}{2})^{1/t} = \sqrt{a b}
\lim_{x \to 0} (\Gamma(x) - 1/x) = \psi(1)
\mathbb{E}[|w|^a] = \frac{(2 b)^{a/2} \Gamma((a + 1)/2)}{\sqrt{\pi}}
\mathbb{E}[\|X - v\|_1] = \sum_{i=1}^n \sqrt{2 S_{ii} / \pi}
\mathbb{E}[\mathcal{N}(0 v \mid X, I)] = \mathcal{N}(0 v \mid v, S + I)
\frac{\partial}{\partial m} \mathbb{E}[|z|] = \operatorname{erf}(m / \sqrt{2 a})
\Pr[z > w] = \frac{1}{2} (1 + \operatorname{erf}(m / \sqrt{2 (a + b)}))
\operatorname{Var}[y] = \frac{b}{a - 1}
\mathbb{E}[g \mid y] = \frac{a + 1/2}{b + (y - m)^2 / 2}
\mathbb{E}[g \mid K] = \frac{a + K}{b + 1}
\mathbb{E}[p \mid c] = \frac{a + c}{a + b + 6}
\Pr[K = 0] = (\frac{b}{1 + b})^a
\mathbb{E}[2^J] = e^a
\mathbb{E}[\log(1 - P_1)] = \psi(5/2) - \psi(4)
\operatorname{H}[\operatorname{Gamma}(a, b)] = a - \log(b) + \log(\Gamma(a)) + (1 - a) \psi(a)
\operatorname{H}[\operatorname{Laplace}(m, b)] = 1 + \log(2 b)
\operatorname{H}[\mathcal{N}(v, S)] = \frac{1}{2} \log\det(2 \pi e S)
\operatorname{KL}(\operatorname{Poisson}(a) \| \operatorname{Poisson}(b)) = a \log(a/b) + b - a
\operatorname{KL}(\operatorname{Uniform}(0, b) \| \operatorname{Uniform}(0, a)) = \log(a/b)
\operatorname{KL}(\operatorname{Beta}(a, 1) \| \operatorname{Beta}(1, 1)) = \log(a) - 1 + 1/a
"""
ESTIMATED = r"""
\int_0^1 \frac{\log(x)}{1 - x} \, dx = -\frac{\pi^2}{6}
\int_0^\infty \frac{e^{-a x} - e^{-b x}}{x} \, dx = \log(b/a)
\int_{-\infty}^\infty \frac{1}{(x - 1000)^2 + a^2} \, dx = \frac{\pi}{a}
\int_{-\infty}^\infty \mathcal{N}(x \mid 30, 0.01) \cos(x) \, dx = \cos(30) e^{-0.005}
\int_0^\infty \frac{\sin(a x)}{x} \, dx = \frac{\pi}{2}
\int_0^\infty \frac{\sin(x)^2}{x^2} \, dx = \frac{\pi}{2}
\int_0^{2 \pi} |\sin(x)| \, dx = 4
\int_0^\infty (S + t I)^{-2} \, dt = S^{-1}
\frac{d}{da} \int_0^a \sin(a x) \, dx = 2 \sin(a^2) - \frac{1 - \cos(a^2)}{a^2}
\sum_{k=-\infty}^\infty \frac{1}{k^2 + a^2} = \frac{\pi}{a \tanh(\pi a)}
\sum_{k=1}^\infty \frac{(-1)^{k+1}}{k} = \log(2)
\sum_{k=0}^\infty \frac{\delta_{k, 37}}{k!} = \frac{1}{37!}
\sum_{k=0}^\infty (I + S)^{-k} = I + S^{-1}
\frac{d}{dm} \sum_{k=0}^\infty \frac{m^k}{k!} = e^m
\prod_{k=1}^\infty \frac{4 k^2}{4 k^2 - 1} = \frac{\pi}{2}
\lim_{j \to \infty} (\sum_{k=1}^j \frac{1}{k} - \log(j)) = -\psi(1)
\mathbb{E}[\sin(z) \cos(w)] = \sin(m) e^{-(a + b)/2}
\mathbb{E}[\frac{1}{J + 1}] = \frac{1 - e^{-a}}{a}
"""
UNDEFINED = r"""
\det((W W^\top)^{-1})
\operatorname{tr}(D^{1/2})
\lambda_1(A)
m^{1/3}
\Gamma(3 - T)
\int_{-1}^1 \frac{1}{x} \, dx
\int_{-\infty}^\infty \frac{x}{1 + x^2} \, dx
\int_{-1}^1 \log(x) \, dx
\sum_{k=2}^\infty \frac{1}{k \log(k)}
\sum_{k=0}^\infty (-1)^k
\sum_{k=0}^\infty a^k
\lim_{x \to 0} \frac{|x|}{x}
\lim_{k \to \infty} (-1)^k
\mathbb{E}[\frac{1}{z}]
\mathbb{E}[\frac{1}{w + 1000}]
\mathbb{E}[e^{z^2}]
\mathbb{E}[g^{-3}]
\operatorname{KL}(\operatorname{Uniform}(0, a) \| \operatorname{Uniform}(0, b))
"""
# At extreme values of `a` these look settled long before they are.
LATE = r"""
\sum_{k=1}^\infty (\frac{1}{k^2} + \frac{1}{(k + a) (k + a + 1)}) = \pi^2/6 + \frac{1}{a + 1}
\sum_{k=0}^\infty (2^{-k} + \frac{1}{(k + a) (k + a + 1)}) = 2 + \frac{1}{a}
\lim_{j \to \infty} \frac{1}{j} \sum_{k=1}^j (1 + a)^{-k} = 0
\lim_{k \to \infty} (1 + a^5)^{-k} = 0
\lim_{k \to \infty} \cos(\frac{a}{1 + a})^k = 0
\lim_{k \to \infty} \operatorname{tr}((I + a S)^{-k}) = 0
\int_0^\infty (e^{-x} + \frac{1}{x^2 + a^2}) \, dx = 1 + \frac{\pi}{2 a}
\int_0^\infty \frac{\cos(a x)}{1 + x^2} \, dx = \frac{\pi}{2} e^{-a}
"""


def lines(text):
    return text.strip().splitlines()


@pytest.mark.parametrize("statement", lines(EXACT))
def test_rational_values_are_exact(statement):
    left, right, scope = read(statement)
    assert is_exact(scope.value(left))
    assert scope.value(left) == scope.value(right)


@pytest.mark.parametrize("statement", lines(ENCLOSED))
def test_other_values_are_tightly_enclosed(statement):
    agreed, estimated = digits(statement)
    assert agreed is None or agreed >= 25
    assert not estimated


@pytest.mark.parametrize("statement", lines(ESTIMATED))
def test_estimates_are_close_and_say_what_they_are(statement):
    agreed, estimated = digits(statement)
    assert agreed >= 12
    assert estimated


@pytest.mark.parametrize("expression", lines(UNDEFINED))
def test_what_has_no_value_is_undefined(expression):
    left, _, scope = read(f"{expression} = 0")
    with pytest.raises(Undefined) as caught:
        scope.value(left)
    assert caught.value.node is not None


@pytest.mark.parametrize("scale", [-40, -9, 9, 30])
@pytest.mark.parametrize("statement", lines(LATE))
def test_an_estimate_is_right_or_refused(statement, scale):
    left, right, scope = read(statement, a=fmpq(13, 10) * fmpq(10) ** scale)
    with suppress(Imprecise, Unsupported):
        assert scope.truth(build.relation("=", left, right)) is not False


def test_large_early_values_do_not_make_a_limit_look_settled():
    left, right, scope = read(r"\lim_{k \to \infty} \det((I - 203 I_n / k)^k) = e^{-609}")
    with suppress(Imprecise, Unsupported):
        assert scope.truth(build.relation("=", left, right)) is not False


def test_more_bits_show_a_tiny_gap():
    left, right, scope = read(r"1 + 2 \sum_{k=1}^\infty \exp(-k^2/9) = 3 \sqrt{\pi}", bits=256)
    assert scope.truth(build.relation(">", left, right)) is True


def test_a_long_sum_stays_exact():
    left, _, scope = read(r"\sum_{t=1}^T \frac{1}{t (t + 1)} = 0", T=fmpq(5000))
    assert scope.value(left) == fmpq(5000, 5001)


def test_a_huge_power_of_a_matrix_becomes_a_ball():
    left, _, scope = read(
        r"D^{10^{T}} = 0", D=fmpq_mat([[1, 0, 0], [0, 3, 0], [0, 0, 0]]), T=fmpq(12)
    )
    with precision(128):
        assert scope.value(left)[1, 1].log().overlaps(10**12 * arb(3).log())


def test_what_is_too_large_is_refused():
    nine = build.number(9)
    with pytest.raises(Unsupported):
        evaluate(build.power(nine, build.power(nine, build.power(nine, nine))), Point(Context()))
    left, _, scope = read(r"\sum_{t=1}^T t = 0", T=fmpq(10**12))
    with pytest.raises(Unsupported):
        scope.value(left)


def test_the_order_of_a_remainder():
    left, right, scope = read(r"\det(I + a A) = 1 + a \operatorname{tr}(A)")
    remainder, small = build.sub(left, right), build.symbol("a")
    assert [scope.vanishes(remainder, small, order) for order in (1, 2, 3)] == [True, True, False]


def test_comparison_has_three_values():
    around_one = arb(1, 1e-10)
    assert relate("<", around_one, fmpq(2)) is True
    assert relate("=", around_one, fmpq(2)) is False
    assert relate("<=", around_one, fmpq(1)) is None
    singular = fmpq_mat([[1, 1], [1, 1]])
    assert relate("succeq", singular, singular * 0) is True
    assert relate("succ", singular, singular * 0) is False


X = build.symbol("x#1")
leaves = st.just(X) | st.fractions(-2, 2, max_denominator=3).map(build.number)
SMOOTH = ["exp", "sin", "cos", "tanh", "arctan", "erf", "sinh", "arsinh"]


def grown(parts):
    return (
        st.builds(build.add, parts, parts)
        | st.builds(build.mul, parts, parts)
        | st.builds(build.function, st.sampled_from(SMOOTH), parts)
        | st.builds(
            lambda a, p: build.power(build.add(build.number(1), build.mul(a, a)), p),
            parts,
            st.sampled_from([-1, Fraction(1, 2), Fraction(-3, 2)]),
        )
    )


formulas = st.recursive(leaves, grown, max_leaves=4)
quick = settings(max_examples=40, derandomize=True, deadline=None)


def by_mpmath(expr, x):
    parts = [by_mpmath(arg, x) for arg in expr.args]
    if expr.op is Op.FUNCTION:
        assume(abs(parts[0]) < 20)
        return getattr(mpmath, {"arctan": "atan", "arsinh": "asinh"}.get(expr.name, expr.name))(
            *parts
        )
    if not parts:
        return x if expr == X else mpmath.mpf(expr.value.numerator) / expr.value.denominator
    return {Op.ADD: mpmath.fadd, Op.MUL: mpmath.fmul, Op.POWER: mpmath.power}[expr.op](*parts)


def value_of(expr):
    return float(arb(evaluate(expr, Point(Context()))))


@quick
@given(formulas, st.sampled_from([1, 2, 5]))
def test_derivatives_match_differences(formula, order):
    expected = mpmath.diff(lambda x: by_mpmath(formula, x), 0.75, order)
    for _ in range(order):
        formula = Expr(Op.DERIVATIVE, (formula, X))
    found = value_of(Expr(Op.AT, (formula, X, build.number(Fraction(3, 4)))))
    assert found == pytest.approx(float(expected), rel=1e-9, abs=1e-9)


@quick
@given(formulas)
def test_integrals_match_another_quadrature(formula):
    expected = mpmath.quad(lambda x: by_mpmath(formula, x), [-1, 0, 1])
    found = value_of(Expr(Op.INTEGRAL, (formula, X, build.number(-1), build.number(1))))
    assert found == pytest.approx(float(expected), rel=1e-9, abs=1e-9)


columns = st.lists(st.integers(-3, 3), min_size=2, max_size=2).map(lambda x: fmpq_mat(2, 1, x))
KINDS = [
    {Property.CONVEX},
    {Property.CONCAVE},
    {Property.INCREASING},
    {Property.CONVEX, Property.INCREASING},
    {Property.CONCAVE, Property.INCREASING},
]


@quick
@given(st.sampled_from(KINDS), st.integers(0, 9), st.integers(0, 5), columns, columns)
def test_stand_ins_have_their_properties(kinds, seed, degree, x, y):
    declared = Function("f", (Shape(Size.of(2), Size.of(1)),), SCALAR, frozenset(kinds))
    function = stand_in(declared, {}, seed, degree)
    with precision(256):
        middle, chord = function([(x + y) / 2]), (function([x]) + function([y])) / 2
        if Property.CONVEX in kinds:
            assert not middle > chord
        if Property.CONCAVE in kinds:
            assert not middle < chord
        if Property.INCREASING in kinds:
            step = fmpq_mat(2, 1, [abs(item) + 1 for item in entries(y)])
            assert function([x + step]) > function([x])
