"""Named scalar functions: their normal forms and their derivatives."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from math import ceil, factorial

from derive.symbolic.form.poly import (
    ONE,
    ZERO,
    Atom,
    Head,
    Kind,
    Poly,
    Rational,
    Unsupported,
    as_poly,
    bare,
    constant,
    magnitude,
    product,
    shared_head,
    total,
)
from derive.symbolic.form.scalars import (
    HALF,
    PI,
    absolute,
    exp,
    flip,
    log,
    negative,
    power,
    reciprocal,
)
from derive.symbolic.form.scope import facts

_LONGEST_SHIFT = 64
# All the positive rationals at which these are rational multiples of pi, by Niven's theorem.
_ANGLES: dict[tuple[str, Rational | None], Fraction] = {
    ("arctan", 1): Fraction(1, 4),
    ("arcsin", 1): HALF,
    ("arcsin", HALF): Fraction(1, 6),
}


def apply(name: str, *args: Poly) -> Poly:
    return NORMAL_FORMS[name](*args) if name in NORMAL_FORMS else _atom(name, *args)


def _atom(name: str, *args: Poly) -> Poly:
    def make() -> Head:
        settle = _settle_sine if name == "sin" else None
        return Head(Kind.FUNCTION, name, lambda new: apply(name, *new), settle)

    return shared_head((Kind.FUNCTION, name), make).atom(*args).poly


def _settle_sine(atom: Atom, exponent: Rational) -> Poly | None:
    if exponent < 2:
        return None
    return (ONE - _atom("cos", *atom.args) ** 2) ** int(exponent // 2) * bare(atom, exponent % 2)


def _turn(angle: Poly) -> tuple[Poly, Poly]:
    """The cosine and sine, by the addition formulas."""
    cos, sin = ONE, ZERO
    for monomial, c in angle.terms.items():
        unit, count = as_poly(monomial), magnitude(c)
        if unit.is_a(Kind.PI) and (4 * c).denominator == 1:
            step, count = (power(constant(2), -HALF),) * 2, 4 * count % 8
        elif count.denominator == 1 and count <= _LONGEST_SHIFT and monomial:
            step = _unit_turn(unit)
        else:
            step, count = (_atom("cos", unit * count), _atom("sin", unit * count)), 1
        across, up = step[0], step[1] * (1 if c > 0 else -1)
        for _ in range(int(count)):
            cos, sin = cos * across - sin * up, sin * across + cos * up
    return cos, sin


def _unit_turn(unit: Poly) -> tuple[Poly, Poly]:
    from_pi = unit * reciprocal(PI())
    if facts().is_whole(from_pi):
        return flip(from_pi), ZERO
    return _atom("cos", unit), _atom("sin", unit)


def _odd(name: str) -> Callable[[Poly], Poly]:
    def of_positive(x: Poly) -> Poly:
        share = _ANGLES.get((name, x.value))
        return PI() * share if share else _atom(name, x)

    return lambda x: x and (of_positive(x) if x.leading()[1] > 0 else -of_positive(-x))


def _shift(x: Poly) -> tuple[Poly, list[Poly], int]:
    """Move x until its constant is in (0, 1]: the start, the steps and their signed count."""
    count = ceil(x.constant_term) - 1
    start = x - count
    if x.value is not None and x.value <= 0 and x.value.denominator == 1:
        raise Unsupported("a pole")
    # Stepping down must not land on a pole, unless only on a negligible set.
    safe = count <= 0 or facts().positive(start) or x.value is not None
    if abs(count) > _LONGEST_SHIFT or not (safe or _off_the_poles(start)):
        return x, [], 1
    return (
        start,
        [min(x, start, key=lambda p: p.constant_term) + k for k in range(abs(count))],
        count,
    )


def _off_the_poles(x: Poly) -> bool:
    return not facts().free.isdisjoint(x.names) and facts().may_divide_by(x - x.constant_term)


def gamma(x: Poly) -> Poly:
    start, steps, count = _shift(x)
    known = {1: ONE, HALF: power(PI(), HALF)}.get(start.value or 0) or _atom("gamma", start)
    return known * product(step if count > 0 else reciprocal(step) for step in steps)


def _polygamma(order: Poly, x: Poly) -> Poly:
    if not isinstance(k := order.value, int):
        return _atom("polygamma", order, x)
    start, steps, count = _shift(x)
    scale: int = (-1) ** k * factorial(k) * (1 if count > 0 else -1)
    known = _special_polygamma(k, start.value) or _atom("polygamma", order, start)
    return known + total(power(s, -k - 1) for s in steps) * scale


def _special_polygamma(order: int, x: Rational | None) -> Poly | None:
    if (order, x) == (0, HALF):
        return _polygamma(ZERO, ONE) - log(constant(4))
    share = {(1, 1): Fraction(1, 6), (1, HALF): HALF, (3, 1): Fraction(1, 15)}.get((order, x or 0))
    return PI() ** (order + 1) * share if share else None


def _binomial(n: Poly, k: Poly) -> Poly:
    if isinstance(count := k.value, int) and count <= _LONGEST_SHIFT:
        return product(n - j for j in range(count)) * Fraction(count >= 0, factorial(abs(count)))
    if facts().within(k, ZERO, n):
        return gamma(n + 1) * reciprocal(gamma(k + 1)) * reciprocal(gamma(n - k + 1))
    return _atom("binomial", n, k)


def _extreme(direction: int, first: Poly, *others: Poly) -> Poly:
    for other in others:
        first = (first + other + absolute(first - other) * direction) * HALF
    return first


def _sign(x: Poly) -> Poly:
    return x * reciprocal(absolute(x)) if facts().nonzero(x) else negative(-x) - negative(x)


def _rounding(name: str) -> Callable[[Poly], Poly]:
    return lambda x: x if facts().is_whole(x) else _atom(name, x)


NORMAL_FORMS: dict[str, Callable[..., Poly]] = {
    "exp": exp,
    "log": log,
    "abs": absolute,
    "sign": _sign,
    "cos": lambda x: _turn(x)[0],
    "sin": lambda x: _turn(x)[1],
    "tan": lambda x: _turn(x)[1] * reciprocal(_turn(x)[0]),
    "sinh": lambda x: (exp(x) - exp(-x)) * HALF,
    "cosh": lambda x: (exp(x) + exp(-x)) * HALF,
    "tanh": lambda x: (exp(x * 2) - 1) * reciprocal(exp(x * 2) + 1),
    "arsinh": lambda x: log(x + power(x * x + 1, HALF)),
    "arcosh": lambda x: log(x + power(x * x - 1, HALF)),
    "artanh": lambda x: (log(ONE + x) - log(ONE - x)) * HALF,
    "arcsin": _odd("arcsin"),
    "arccos": lambda x: PI() * HALF - apply("arcsin", x),
    "arctan": _odd("arctan"),
    "erf": _odd("erf"),
    "gamma": gamma,
    "factorial": lambda x: gamma(x + 1),
    "digamma": lambda x: _polygamma(ZERO, x),
    "polygamma": _polygamma,
    "binomial": _binomial,
    "max": lambda *xs: _extreme(1, *xs),
    "min": lambda *xs: _extreme(-1, *xs),
    "floor": _rounding("floor"),
    "ceil": _rounding("ceil"),
}

# By the last argument, for the functions that remain atoms.
DERIVATIVES: dict[str, Callable[..., Poly]] = {
    "sin": lambda x: apply("cos", x),
    "cos": lambda x: -apply("sin", x),
    "arcsin": lambda x: power(ONE - x * x, -HALF),
    "arctan": lambda x: reciprocal(x * x + 1),
    "erf": lambda x: exp(-x * x) * power(PI(), -HALF) * 2,
    "gamma": lambda x: gamma(x) * _polygamma(ZERO, x),
    "polygamma": lambda order, x: _polygamma(order + 1, x),
}
