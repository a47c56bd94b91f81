"""What one node needs of its arguments in order to have a value."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from derive.tree import Expr, Op, Property, Size, build, expand, substitute
from derive.tree.linear import constant
from derive.verdict.facts import Facts

_ZERO, _ONE = build.number(0), build.number(1)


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

# Laws that are not here need only that all their parameters are positive.
_LAWS: dict[str, Callable[..., list[Expr]]] = {
    "normal": lambda _, spread: [
        _at_least(spread)
        if spread.shape.is_scalar
        else _has(Property.POSITIVE_SEMIDEFINITE, spread)
    ],
    "laplace": lambda _, scale: [_positive(scale)],
    "bernoulli": lambda p: _between(_ZERO, p, _ONE),
    "binomial": lambda n, p: [_at_least(n), *_between(_ZERO, p, _ONE)],
    "categorical": lambda p: [_at_least(p, build.zero(p.shape))],
    "uniform": lambda low, high: [build.relation("<", low, high)],
}


def requirements(node: Expr, facts: Facts) -> Iterator[Expr]:
    op, args = node.op, node.args
    if op is Op.FUNCTION and node.name in _FUNCTIONS:
        yield from _FUNCTIONS[node.name](args[-1])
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
        yield from _LAWS[node.name](*args) if node.name in _LAWS else map(_positive, args)
    elif op in (Op.PDF, Op.KL, Op.ENTROPY):
        spreads = (a.args[1] for a in args if a.op is Op.DISTRIBUTION and a.name == "normal")
        for spread in spreads:
            yield (
                _positive(spread)
                if spread.shape.is_scalar
                else _has(Property.POSITIVE_DEFINITE, spread)
            )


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
