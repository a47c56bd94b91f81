"""The interval that holds every entry of a node, from those of its arguments."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from math import inf
from typing import TYPE_CHECKING

from derive.symbolic.order import words
from derive.symbolic.order.definiteness import Level, has_positive_spectrum, of_trace, of_word
from derive.symbolic.order.intervals import (
    FRACTIONS,
    NONNEGATIVE,
    POSITIVE,
    REALS,
    UNIT,
    ZERO,
    Interval,
)
from derive.symbolic.order.terms import contains, factors, is_inner_product
from derive.tree import Expr, Op, Property, build, free_names
from derive.tree.laws import DISCRETE, LAWS, Region, Signature
from derive.tree.linear import constant
from derive.tree.means import AVERAGES
from derive.tree.walk import is_endless

if TYPE_CHECKING:
    from derive.symbolic.order.signs import Signs

_PI = Interval.open(Fraction(314159265358979, 10**14), Fraction(314159265358980, 10**14))
_SIGNED_UNIT = Interval.closed(-1, 1)
_SQUASHED = Interval.open(-1, 1)
_FUNCTIONS: dict[str, Callable[[Interval], Interval]] = {
    "exp": lambda a: a.sign().plus(UNIT).meet(POSITIVE),
    "log": lambda a: a.plus(UNIT.scaled(-1)).sign(),
    "abs": Interval.magnitude,
    "sin": lambda a: _SIGNED_UNIT.meet(a.sign() if a.magnitude().high <= _PI.low else REALS),
    "cos": lambda a: _SIGNED_UNIT.meet(POSITIVE if a.magnitude().high <= _PI.low / 2 else REALS),
    "sign": lambda a: a.sign().meet(_SIGNED_UNIT),
    "cosh": lambda _: Interval.closed(1, inf),
    "gamma": lambda a: POSITIVE if a.above(0, False) else REALS,
    "factorial": lambda a: POSITIVE if a.above(0, False) else REALS,
    "floor": lambda a: a.plus(Interval(Fraction(-1), Fraction(0), True, False)),
    "ceil": lambda a: a.plus(Interval(Fraction(0), Fraction(1), False, True)),
    **dict.fromkeys(("tanh", "erf"), lambda a: a.sign().meet(_SQUASHED)),
    **dict.fromkeys(("sinh", "arsinh", "artanh", "arctan", "arcsin"), Interval.sign),
    **dict.fromkeys(("arccos", "arcosh"), lambda _: NONNEGATIVE),
}


def of_node(node: Expr, signs: Signs) -> Interval:
    rule = _RULES.get(node.op)
    return rule(node, signs) if rule else REALS


def _of_level(level: Level) -> Interval:
    return {Level.DEFINITE: POSITIVE, Level.SEMIDEFINITE: NONNEGATIVE}.get(level, REALS)


def _support(law: Signature) -> Interval:
    """As far as it does not depend on the parameters."""
    low, high = law.ends
    span = POSITIVE if law.has_positive_draws else REALS
    if isinstance(low, int):
        between = Interval.closed if law.is_discrete else Interval.open
        span = between(low, high if isinstance(high, int) else inf)
    return span.meet(FRACTIONS) if law.region is Region.SIMPLEX else span


def _symbol(node: Expr, signs: Signs) -> Interval:
    variable = signs.context.variables.get(node.name)
    if variable is None:
        return REALS
    if Property.ORTHOGONAL in variable.properties:
        return FRACTIONS if Property.PERMUTATION in variable.properties else _SIGNED_UNIT
    supports = [_support(LAWS[law.distribution.name]) for law in variable.laws]
    return reduce(Interval.join, supports) if supports else REALS


def _product(node: Expr, signs: Signs) -> Interval:
    if node.op is Op.MUL and not any(arg.shape.is_scalar for arg in node.args):
        entrywise = signs.bounds(node.args[0]).times(signs.bounds(node.args[1])).sign()
        if not is_inner_product(node):
            return entrywise
        scalars, word = words.split(node, signs.symmetric)
        form = _of_level(of_word(word, signs))
        return entrywise.meet(reduce(Interval.times, map(signs.bounds, scalars), form))
    if not node.shape.is_scalar:
        a, b = map(signs.bounds, node.args)
        return a.times(b.reciprocal() if node.op is Op.DIV else b)
    counts = Counter(factors(node))
    result = reduce(Interval.times, (_power_of(f, count, signs) for f, count in counts.items()))
    if node.op is Op.DIV and signs.positive(node.args[1]):
        excess = signs.bounds(build.sub(*node.args))
        return result.meet(excess.sign().plus(UNIT))
    return result


def _power_of(base: Expr, exponent: int, signs: Signs) -> Interval:
    result = signs.bounds(base).power(exponent)
    if exponent % 2 == 0 and result.low == 0 and (exponent < 0 or signs.nonzero(base)):
        return result.meet(POSITIVE)
    return result


def _power(node: Expr, signs: Signs) -> Interval:
    base, exponent = node.args
    value = constant(exponent)
    if value is not None and value.denominator == 1:
        return _power_of(base, int(value), signs)
    inner = signs.bounds(base)
    if value is None and not inner.above(0, False):
        if signs.is_integer(build.div(exponent, build.number(2))):
            return NONNEGATIVE
        is_shrinking = inner.magnitude().below(1, True) and signs.positive(exponent)
        return _SQUASHED if is_shrinking else REALS
    outer = signs.bounds(exponent)
    if outer.below(0, True):
        return inner.magnified(outer.scaled(-1)).reciprocal()
    return inner.magnified(outer)


def _function(node: Expr, signs: Signs) -> Interval:
    parts = [signs.bounds(arg) for arg in node.args]
    if node.name in ("max", "min"):
        side = 1 if node.name == "max" else -1
        parts = [part.scaled(side) for part in parts]
        floors = (part.plus(NONNEGATIVE) for part in parts)
        return reduce(Interval.meet, floors, reduce(Interval.join, parts)).scaled(side)
    if node.name == "polygamma" and parts[1].above(0, True):
        order = constant(node.args[0])
        return POSITIVE.scaled(1 if order % 2 else -1) if order else REALS
    if (
        node.name == "binomial"
        and parts[1].above(0, False)
        and signs.at_least(node.args[0], node.args[1])
    ):
        return POSITIVE
    if node.name == "abs" and node.shape.is_scalar and signs.nonzero(node.args[0]):
        return parts[0].magnitude().meet(POSITIVE)
    return _FUNCTIONS[node.name](parts[0]) if node.name in _FUNCTIONS else REALS


def _series(node: Expr, signs: Signs) -> Interval:
    inner, body, _ = signs.entering(node)
    each = inner.bounds(body)
    is_filled = not is_endless(node) and signs.at_least(node.args[3], node.args[2])
    if node.op is Op.SUM:
        return each.sign() if is_filled else each.sign().join(ZERO)
    if not each.above(0, False):
        return REALS
    result = each.magnified(POSITIVE if is_filled else NONNEGATIVE)
    return result.join(ZERO) if is_endless(node) else result


def _integral(node: Expr, signs: Signs) -> Interval:
    lower, upper = node.args[2:]
    is_open = upper == build.INFINITY or lower == build.neg(build.INFINITY)
    if not is_open and not signs.at_least(upper, lower):
        return REALS
    inner, body, _ = signs.entering(node)
    each = inner.bounds(body).sign()
    is_wide = lower != upper and (is_open or signs.at_least(upper, lower, strict=True))
    return each if is_wide else each.join(ZERO)


def _total(node: Expr, signs: Signs) -> Interval:
    each = _of_first(node, signs.under(node)).sign()
    return each if all(_has_mass(item, signs) for item in node.args[1].args) else each.join(ZERO)


def _has_mass(item: Expr, signs: Signs) -> bool:
    """Whether a variable is summed over, or else has a range that is more than one point."""
    if (variable := signs.context.variables.get(item.name)) is None or variable.integer:
        return True
    lows, highs = list[Expr](), list[Expr]()
    for known in signs.statements:
        while known.op is Op.FOR_ALL:
            known = known.args[0]
        is_range = item.name in free_names(known) and not contains(known, {*AVERAGES, Op.DENSITY})
        if is_range and known.name in ("<=", ">=", "="):
            small, large = known.args if known.name == "<=" else known.args[::-1]
            is_low = item.name in free_names(large)
            if known.name == "=" or (large if is_low else small).op not in (Op.SYMBOL, Op.ENTRY):
                return False
            (lows if is_low else highs).append(small if is_low else large)
    return all(signs.at_least(high, low, strict=True) for low in lows for high in highs)


def _entry(node: Expr, signs: Signs) -> Interval:
    matrix, row, column = node.args
    result = signs.bounds(matrix)
    if matrix.op is Op.DIAGONAL:
        matrix, column = matrix.args[0], row
    if row == column and matrix.shape.is_square:
        return result.meet(_of_level(signs.level(matrix)))
    return result


def _determinant(node: Expr, signs: Signs) -> Interval:
    matrix = node.args[0]
    if has_positive_spectrum(matrix, signs):
        return POSITIVE
    scalars, word = words.split(matrix, signs.symmetric)
    result = _of_level(signs.level(matrix))
    if len(word) > 1 and all(w.shape.is_square for w in word) and all(map(signs.positive, scalars)):
        parts = (signs.bounds(build.determinant(letter)) for letter in word)
        return result.meet(reduce(Interval.times, parts).sign())
    return result


def _norm(node: Expr, signs: Signs) -> Interval:
    return POSITIVE if signs.nonzero(node.args[0]) else NONNEGATIVE


def _density(_: Expr, signs: Signs) -> Interval:
    """An arbitrary density is positive, and a defined one has the sign of its definition."""
    arbitrary = type(signs)(replace(signs.context, densities=()))
    defined = [d.definition for d in signs.context.densities if d.definition is not None]
    if all(map(arbitrary.positive, defined)):
        return POSITIVE
    return NONNEGATIVE if all(map(arbitrary.nonnegative, defined)) else REALS


def _slope(node: Expr, signs: Signs) -> Interval:
    """The derivatives of an increasing, convex or concave function of a scalar."""
    while node.op is Op.AT:
        node = node.args[0]
    variables = []
    while node.op is Op.DERIVATIVE:
        node, variable = node.args
        variables.append(variable)
    function = signs.context.functions.get(node.name) if node.op is Op.APPLY else None
    if function is None or len(node.args) != 2 or set(variables) != {node.args[1]}:
        return REALS
    if not (node.shape.is_scalar and variables[0].shape.is_scalar):
        return REALS
    rules = ((1, Property.INCREASING, 1), (2, Property.CONVEX, 1), (2, Property.CONCAVE, -1))
    for order, quality, side in rules:
        if len(variables) == order and quality in function.properties:
            return NONNEGATIVE.scaled(side)
    return REALS


def _array(node: Expr, signs: Signs) -> Interval:
    entry = node.args[0]
    for index, side in zip(node.args[1].args, node.shape, strict=True):
        binder = Expr(Op.SUM, (entry, index, build.number(1), build.size(side)))
        signs, entry, _ = signs.entering(binder)
    return signs.bounds(entry)


def _of_first(node: Expr, signs: Signs) -> Interval:
    return signs.bounds(node.args[0])


_RULES: dict[Op, Callable[[Expr, Signs], Interval]] = {
    Op.NUMBER: lambda node, _: Interval.closed(node.value, node.value),
    Op.CONSTANT: lambda node, _: _PI if node == build.PI else POSITIVE,
    Op.SYMBOL: _symbol,
    Op.MUL: _product,
    Op.DIV: _product,
    Op.POWER: _power,
    Op.FUNCTION: _function,
    Op.CASES: lambda node, signs: reduce(Interval.join, map(signs.bounds, node.args[::2])),
    Op.DELTA: lambda *_: FRACTIONS,
    Op.IDENTITY: lambda *_: FRACTIONS,
    Op.ONES: lambda *_: UNIT,
    Op.TRANSPOSE: _of_first,
    Op.VEC: _of_first,
    Op.TRACE: lambda node, signs: _of_level(of_trace(node.args[0], signs)),
    Op.DETERMINANT: _determinant,
    Op.RANK: lambda *_: NONNEGATIVE,
    Op.EIGENVALUE: lambda node, signs: _of_level(signs.level(node.args[0])),
    Op.DIAGONAL: lambda node, signs: _of_level(signs.level(node.args[0])),
    Op.SOFTMAX: lambda *_: POSITIVE.meet(FRACTIONS),
    Op.HADAMARD: lambda node, signs: (
        signs.bounds(node.args[0]).power(2)
        if node.args[0] == node.args[1]
        else signs.bounds(node.args[0]).times(signs.bounds(node.args[1]))
    ),
    Op.NORM: _norm,
    Op.ENTRY: _entry,
    Op.ARRAY: _array,
    Op.SUM: _series,
    Op.PRODUCT: _series,
    Op.INTEGRAL: _integral,
    Op.AT: _slope,
    Op.DERIVATIVE: _slope,
    Op.PDF: lambda node, _: POSITIVE if LAWS[node.args[1].name].is_on_line else NONNEGATIVE,
    Op.DENSITY: _density,
    Op.EXPECTATION: _of_first,
    Op.EXPECTATION_UNDER: lambda node, signs: (
        _of_first(node, signs.under(node)).times(signs.bounds(node.args[2])).sign()
    ),
    Op.TOTAL: _total,
    Op.COVARIANCE: lambda node, _: (
        NONNEGATIVE if node.shape.is_scalar and node.args[0] == node.args[1] else REALS
    ),
    Op.PROBABILITY: lambda *_: FRACTIONS,
    Op.ENTROPY: lambda node, _: NONNEGATIVE if node.args[0].name in DISCRETE else REALS,
    Op.KL: lambda node, _: NONNEGATIVE if node.args[0].op is Op.DISTRIBUTION else REALS,
}
