"""What one node needs of its arguments in order to have a value."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from derive.evidence import CONVERGENT
from derive.tree import (
    Context,
    Expr,
    Op,
    Property,
    Size,
    build,
    expand,
    free_names,
    substitute,
    walk,
)
from derive.tree.kinks import has_kinks
from derive.tree.laws import DISCRETE, LAWS, Range, Region, bounds, has_heavy_tail, support
from derive.tree.linear import constant
from derive.tree.means import MOMENTS, runs_over
from derive.tree.walk import bound_variables, fresh, is_endless
from derive.verdict.facts import Facts

_ZERO, _ONE = build.number(0), build.number(1)
_MEANS = (Op.EXPECTATION, Op.COVARIANCE, Op.TOTAL, Op.EXPECTATION_UNDER)


def _positive(a: Expr) -> Expr:
    return build.relation(">", a, build.zero(a.shape))


def _at_least(a: Expr, bound: Expr = _ZERO) -> Expr:
    return build.relation(">=", a, bound)


def _nonzero(a: Expr) -> Expr:
    return build.relation("!=", a, _ZERO)


def _between(low: Expr, a: Expr, high: Expr, name: str = "<=") -> list[Expr]:
    return [build.relation(name, low, a), build.relation(name, a, high)]


def _has(quality: Property, a: Expr) -> Expr:
    return Expr(Op.HAS_PROPERTY, (a,), name=quality.value)


def _no_pole(a: Expr) -> list[Expr]:
    return [Expr(Op.OR, (_positive(a), _nonzero(build.function("sin", build.mul(build.PI, a)))))]


def _index_for(*parts: Expr) -> Expr:
    return fresh(build.symbol("i"), free_names(build.group(*parts)))


def _adds_up_to_one(p: Expr) -> Expr:
    i = _index_for(p)
    total = Expr(Op.SUM, (Expr(Op.ENTRY, (p, i, _ONE)), i, _ONE, build.size(p.shape.rows)))
    return build.relation("=", total, _ONE)


_FUNCTIONS: dict[str, Callable[[Expr], list[Expr]]] = {
    "log": lambda a: [_positive(a)],
    "tan": lambda a: [_nonzero(build.function("cos", a))],
    "arcsin": lambda a: _between(build.number(-1), a, _ONE),
    "arccos": lambda a: _between(build.number(-1), a, _ONE),
    "artanh": lambda a: _between(build.number(-1), a, _ONE, "<"),
    "arcosh": lambda a: [_at_least(a, _ONE)],
    "gamma": _no_pole,
    "digamma": _no_pole,
    "polygamma": _no_pole,
    "factorial": lambda a: [_at_least(a)],
}


def requirements(node: Expr, facts: Facts) -> Iterator[Expr]:
    yield from _domain(node, facts)
    is_limit = may_diverge(node) and not is_taken_to_converge(expand(node), facts.context)
    if is_limit or (node.op is Op.DERIVATIVE and has_kinks(expand(node))):
        yield Expr(Op.HAS_PROPERTY, (node,), name=CONVERGENT)


def is_real_power(node: Expr) -> bool:
    return node.op is Op.POWER and constant(expand(node.args[1])) is None


def may_diverge(node: Expr) -> bool:
    if node.op is Op.KL:
        laws = {part.name for part in walk(expand(node)) if part.op is Op.DISTRIBUTION}
        return len(laws) > 1 and any(LAWS[n].is_heavy or LAWS[n].is_steep for n in laws)
    if node.op in (Op.SUM, Op.PRODUCT):
        return is_endless(node)
    return node.op in (Op.INTEGRAL, Op.LIMIT, Op.OPTIMUM, *_MEANS)


def is_taken_to_converge(node: Expr, context: Context) -> bool:
    """Whether it runs over an arbitrary density, variable or function, as a proviso then says."""
    if node.op is Op.LIMIT:
        return False
    random = {name: v for name, v in context.variables.items() if v.random}
    arbitrary = {name for name, variable in random.items() if not variable.laws}
    running = runs_over(node).union(v.name for v in bound_variables(node))

    def is_arbitrary(part: Expr) -> bool:
        is_drawn = part.op in (Op.SYMBOL, *MOMENTS) and bool(arbitrary & free_names(part))
        return is_drawn or part.op is Op.DENSITY

    if node.op is Op.INTEGRAL and not is_endless(node):
        return any(part.op is Op.DENSITY and running & free_names(part) for part in walk(node))
    if node.op in MOMENTS:
        calls = (part for part in walk(node) if part.op is Op.APPLY)
        if has_heavy_tail(node, context):  # only an arbitrary function of that draw can tame it
            return any(has_heavy_tail(call, context) for call in calls)
        return any(map(is_arbitrary, walk(node))) or any(
            random.keys() & free_names(c) for c in calls
        )
    # A factor that does not vary with the rest says nothing of whether that converges.
    varying = (part for part in walk(node) if running & free_names(part))
    return any(part.op is Op.APPLY or is_arbitrary(part) for part in varying)


def _domain(node: Expr, facts: Facts) -> Iterator[Expr]:
    op, args = node.op, node.args
    if op is Op.FUNCTION and node.name in _FUNCTIONS:
        yield from _FUNCTIONS[node.name](args[-1])
    elif op is Op.FUNCTION and node.name == "binomial" and not facts.is_integer(expand(args[1])):
        yield from _no_pole(build.add(args[0], _ONE))
    elif op is Op.DIV:
        yield from map(_nonzero, _factors(args[1]))
    elif op in (Op.POWER, Op.MATRIX_POWER):
        yield from _power(args[0], expand(args[1]), facts)
    elif op is Op.INVERSE:
        yield _has(Property.INVERTIBLE, args[0])
    elif op is Op.MATRIX_ROOT:
        yield _has(Property.POSITIVE_SEMIDEFINITE, args[0])
    elif op is Op.EIGENVALUE:
        yield _has(Property.SYMMETRIC, args[0])
        yield from _position(args[1], args[0].shape.rows)
    elif op is Op.ENTRY:
        yield from _position(args[1], args[0].shape.rows)
        yield from _position(args[2], args[0].shape.columns)
    elif op in (Op.SYMBOL, Op.APPLY) and args:
        yield from _membership(node, facts)
    elif op is Op.CASES:
        yield Expr(Op.OR, args[1::2])
    elif op is Op.DISTRIBUTION:
        yield from _parameters(node)
    elif op in (Op.PDF, Op.KL, Op.ENTROPY):
        if op is Op.KL and args[0].op is Op.DISTRIBUTION:
            yield from _within(args[0], args[2])
        if op is Op.PDF:
            yield from _off_the_poles(*args)
        spreads = (a.args[1] for a in args if a.op is Op.DISTRIBUTION and a.name == "normal")
        for spread in spreads:
            yield (
                _positive(spread)
                if spread.shape.is_scalar
                else _has(Property.POSITIVE_DEFINITE, spread)
            )


def _parameters(law: Expr) -> Iterator[Expr]:
    for value, kind, limits in bounds(law):
        for name, limit in limits:
            limit = limit if value.shape.is_scalar else build.zero(value.shape)
            is_turned = kind is Range.ABOVE or (kind is Range.PROBABILITY and name == ">=")
            if is_turned:  # as one would write it: `0 \le p`
                yield build.relation(name.replace(">", "<"), limit, value)
            else:
                yield build.relation(name, value, limit)
        if kind is Range.SIMPLEX:
            yield _adds_up_to_one(value)
        elif kind is Range.DEFINITE:
            yield _has(Property.POSITIVE_DEFINITE, value)
        elif kind is Range.COVARIANCE:
            is_scalar = value.shape.is_scalar
            yield _at_least(value) if is_scalar else _has(Property.POSITIVE_SEMIDEFINITE, value)


def _off_the_poles(point: Expr, law: Expr) -> Iterator[Expr]:
    """A density is infinite at an end of its range if its shape there is small."""
    if LAWS[law.name].region is Region.SIMPLEX:
        i = _index_for(point, law)
        entry, shape = (Expr(Op.ENTRY, (vector, i, _ONE)) for vector in (point, law.args[0]))
        need = Expr(Op.OR, (_nonzero(entry), _at_least(shape, _ONE)))
        yield Expr(Op.FOR_ALL, (need, i, _ONE, build.size(point.shape.rows)))
    for (end, least), shape in zip(LAWS[law.name].poles, law.args, strict=False):
        is_away = build.relation("!=", point, build.number(end))
        yield Expr(Op.OR, (is_away, _at_least(shape, build.number(least))))


def _within(law: Expr, other: Expr) -> Iterator[Expr]:
    """That the other law's range holds this one's."""
    for relation, end, bound in zip((">=", "<="), support(law), support(other), strict=True):
        if bound is not None and end != bound:
            yield Expr(Op.OR) if end is None else build.relation(relation, end, bound)
    own, theirs = (LAWS[side.name].region for side in (law, other))
    if own is theirs is Region.COUNTS and law.args[0] != other.args[0]:
        yield build.relation("=", law.args[0], other.args[0])
    if (law.name in DISCRETE) != (other.name in DISCRETE) or own is not theirs:
        yield Expr(Op.OR)
    elif LAWS[other.name].has_chances:
        yield from _no_lost_outcome(law, other)


def _no_lost_outcome(law: Expr, other: Expr) -> Iterator[Expr]:
    """A chance of 0 or 1 rules out outcomes, which the first law must then rule out too."""
    own, chance = law.args[-1], other.args[-1]
    is_akin = law.name == other.name or (LAWS[law.name].is_finite and LAWS[other.name].is_finite)
    is_alike = is_akin and own.shape == chance.shape

    def unless_shared(need: Expr, mine: Expr, end: Expr) -> Expr:
        return Expr(Op.OR, (need, build.relation("=", mine, end))) if is_alike else need

    if not chance.shape.is_scalar:
        i = _index_for(law, other)
        mine, theirs = (Expr(Op.ENTRY, (p, i, _ONE)) for p in (own, chance))
        need = unless_shared(_positive(theirs), mine, _ZERO)
        yield Expr(Op.FOR_ALL, (need, i, _ONE, build.size(chance.shape.rows)))
    else:
        yield unless_shared(build.conjunction(*_between(_ZERO, chance, _ONE, "<")), own, chance)


def of_side(relation: Expr, side: Expr) -> Iterator[Expr]:
    """What a relation needs of one of its sides."""
    if relation.name in ("succ", "succeq") and not side.shape.is_scalar:
        yield _has(Property.SYMMETRIC, side)


def _factors(a: Expr) -> Iterator[Expr]:
    """The parts that can make `a` zero."""
    if a.op in (Op.MUL, Op.NEG) and all(arg.shape.is_scalar for arg in a.args):
        for arg in a.args:
            yield from _factors(arg)
    elif a.op is Op.DIV or (a.op is Op.POWER and constant(a.args[1])):
        yield from _factors(a.args[0])
    else:
        yield a


def _power(base: Expr, exponent: Expr, facts: Facts) -> Iterator[Expr]:
    value = constant(exponent)
    is_natural = facts.positive(exponent, strict=False)
    if base.shape.is_scalar and not facts.is_integer(exponent) and (value is None or value % 1):
        yield _at_least(base) if is_natural else _positive(base)
    elif not is_natural:
        needs = (
            map(_nonzero, _factors(base))
            if base.shape.is_scalar
            else [_has(Property.INVERTIBLE, base)]
        )
        for need in needs:
            yield need if value else Expr(Op.OR, (need, _at_least(exponent)))


def _position(index: Expr, length: Size) -> list[Expr]:
    return _between(_ONE, index, build.size(length))


def _membership(node: Expr, facts: Facts) -> Iterator[Expr]:
    family = facts.context.variables.get(node.name) or facts.context.functions.get(node.name)
    indices = node.args if node.op is Op.SYMBOL else node.args[0].args
    earlier: dict[str, Expr] = {}
    for index, span in zip(indices, family.ranges if family else (), strict=False):
        yield from _between(substitute(span.first, earlier), index, substitute(span.last, earlier))
        earlier[span.index.name] = index
