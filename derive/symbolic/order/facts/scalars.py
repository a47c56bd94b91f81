"""What holds of roots, powers and the elementary functions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, permutations, product

from derive.symbolic.analysis.enclosure import enclose
from derive.symbolic.order.goal import Fact
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    HALF,
    ONE,
    ZERO,
    at_least,
    equal,
    implies,
    is_call,
    positive,
    squared_length,
)
from derive.symbolic.order.words import scalars_first
from derive.tree import Expr, Op, Property, build, free_names
from derive.tree.build import add, div, function, mul, neg, number, power, relation, sub
from derive.tree.linear import constant, linear

_MOST_PAIRED = 5  # calls of one function that are compared with each other
_INCREASING = ("exp", "log", "tanh", "erf", "arctan", "sinh", "arsinh", "artanh", "arcsin")
_CONTRACTING = ("sin", "cos", "tanh", "arctan")


def _abs(a: Expr) -> Expr:
    return function("abs", a)


def definitions(atom: Expr, signs: Signs) -> Iterator[Expr]:
    """Its range, and the polynomial relations that pin it down."""
    span = signs.bounds(atom)
    if isinstance(span.low, Fraction):
        yield at_least(atom, number(span.low), span.low_open)
    if isinstance(span.high, Fraction):
        yield at_least(number(span.high), atom, span.high_open)
    op, args = atom.op, atom.args
    if op is Op.POWER and (exponent := constant(args[1])) and 1 < exponent.denominator <= 12:
        if exponent.numerator == 1:
            yield equal(power(atom, exponent.denominator), args[0])
        else:
            root = power(args[0], Fraction(1, exponent.denominator))
            yield equal(atom, power(root, exponent.numerator))
    elif op is Op.NORM and atom.name == "2":
        yield equal(power(atom, 2), squared_length(args[0]))
    elif is_call(atom, "exp") and linear(args[0]) != {args[0]: 1} and free_names(atom):
        form = linear(args[0])
        if all(abs(weight) <= 12 and weight.denominator <= 4 for weight in form.values()):
            parts = (power(function("exp", part), weight) for part, weight in form.items())
            yield equal(atom, mul(*parts) if form else ONE)
    elif is_call(atom, "floor", "ceil"):
        excess = sub(args[0], atom) if atom.name == "floor" else sub(atom, args[0])
        yield from (at_least(excess), at_least(ONE, excess, True))
    elif (plain := scalars_first(atom)) != atom:
        yield equal(atom, plain)
    elif op is Op.DETERMINANT and Property.ORTHOGONAL in signs.properties(args[0]):
        yield equal(power(atom, 2), ONE)
    elif op is Op.DETERMINANT and signs.nonzero(atom):
        yield relation("!=", atom, ZERO)


def _above_tangent(value: Expr, tangent: Expr, a: Expr, b: Expr) -> Expr:
    """A strictly convex function meets its tangent at one point only."""
    touches = Expr(Op.IFF, (equal(value, tangent), equal(a, b)))
    return build.conjunction(at_least(value, tangent), touches)


def _exp(u: Expr, value: Expr) -> list[Expr]:
    return [
        _above_tangent(value, add(ONE, u), u, ZERO),
        at_least(ONE, mul(value, sub(ONE, u))),
    ]


def _log(u: Expr, value: Expr) -> list[Expr]:
    return [
        _above_tangent(sub(u, ONE), value, u, ONE),
        _above_tangent(mul(u, value), sub(u, ONE), u, ONE),
    ]


def _hyperbolic(u: Expr, side: int) -> Expr:
    return add(function("exp", u), div(number(side), function("exp", u)))


_BOUNDS: dict[str, Callable[[Expr, Expr], list[Expr]]] = {
    "exp": _exp,
    "log": _log,
    "sin": lambda u, value: [at_least(_abs(u), _abs(value))],
    "cos": lambda u, value: [at_least(value, sub(ONE, mul(HALF, power(u, 2))))],
    "sinh": lambda u, value: [equal(value, mul(HALF, _hyperbolic(u, -1)))],
    "cosh": lambda u, value: [equal(value, mul(HALF, _hyperbolic(u, 1)))],
    "tanh": lambda u, value: [at_least(_abs(u), _abs(value)), at_least(mul(u, value))],
    "arctan": lambda u, value: [
        at_least(_abs(u), _abs(value)),
        at_least(mul(HALF, build.PI), _abs(value), True),
    ],
}


def functions(atoms: Sequence[Expr], signs: Signs) -> Iterator[Fact]:
    """Tangent lines, and the order between two calls."""
    for atom in atoms:
        if atom.op is Op.FUNCTION and atom.name in _BOUNDS:
            yield from map(Fact, _BOUNDS[atom.name](atom.args[0], atom))
        elif atom.op is Op.POWER and constant(atom.args[1]) is None:
            yield from map(Fact, _general_power(atom, signs))
        if atom.args and not free_names(atom):
            yield from map(Fact, _enclosure(atom))

    def calls(name: str) -> list[tuple[Expr, Expr]]:
        return [(atom.args[0], atom) for atom in atoms if is_call(atom, name)][:_MOST_PAIRED]

    for name in dict.fromkeys(atom.name for atom in atoms if atom.op is Op.FUNCTION):
        for (u, a), (v, b) in combinations(calls(name), 2):
            if name in _INCREASING:
                yield Fact(_same_order(u, v, a, b))
            if name in _CONTRACTING:
                yield Fact(at_least(_abs(sub(u, v)), _abs(sub(a, b))))
    for (u, a), (v, b) in permutations(calls("exp"), 2):
        yield Fact(at_least(a, mul(b, add(ONE, sub(u, v)))))
    for (u, a), (v, b) in permutations(calls("log"), 2):
        yield Fact(at_least(sub(u, v), mul(v, sub(a, b))))
    for (u, a), (v, b) in product(calls("log"), calls("exp")):
        yield from (Fact(_same_order(a, v, u, b)), Fact(_same_order(a, neg(v), mul(u, b), ONE)))
    for (u, a), (v, b) in product(calls("sin"), calls("cos")):
        if u == v:
            yield Fact(equal(add(power(a, 2), power(b, 2)), ONE))


def _same_order(u: Expr, v: Expr, a: Expr, b: Expr) -> Expr:
    return Expr(Op.AND, (Expr(Op.IFF, (relation(r, u, v), relation(r, a, b))) for r in "<>"))


def _general_power(atom: Expr, signs: Signs) -> Iterator[Expr]:
    base, exponent = atom.args
    if signs.positive(base):
        yield equal(atom, function("exp", mul(exponent, function("log", base))))
    # The tangent at 1, which is Bernoulli's inequality.
    excess = sub(atom, add(ONE, mul(exponent, sub(base, ONE))))
    yield implies(at_least(base), at_least(mul(excess, exponent, sub(exponent, ONE))))
    yield implies(build.conjunction(positive(base), equal(exponent, ONE)), equal(atom, base))


def _enclosure(atom: Expr) -> Iterator[Expr]:
    if ends := enclose(atom):
        yield from (at_least(atom, number(ends[0])), at_least(number(ends[1]), atom))
