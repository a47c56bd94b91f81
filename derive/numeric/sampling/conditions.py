"""Assumptions in the forms that the sampler can work with."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from derive.numeric.sampling.matrices import ORTHONORMAL
from derive.tree import Expr, Op, Property, build, free_names, substitute, walk
from derive.tree.walk import over_entries

ZERO, _ONE = build.number(0), build.number(1)
_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "="}
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}
_SEMIDEFINITE = frozenset({Property.SYMMETRIC, Property.POSITIVE_SEMIDEFINITE})
_DEFINITE = _SEMIDEFINITE | {Property.POSITIVE_DEFINITE, Property.INVERTIBLE}
_IMPLIED: dict[str, frozenset[str]] = {
    Property.POSITIVE_DEFINITE: _DEFINITE,
    Property.POSITIVE_SEMIDEFINITE: _SEMIDEFINITE,
    Property.DIAGONAL: frozenset({Property.DIAGONAL, Property.SYMMETRIC}),
}


def conjuncts(statement: Expr) -> Iterator[Expr]:
    """The parts that must all hold, each in an equivalent form that is easier to solve."""
    if statement.op in (Op.AND, Op.CHAIN):
        for part in statement.args:
            yield from conjuncts(part)
    elif statement.op is Op.FOR_ALL:
        for part in conjuncts(statement.args[0]):
            yield statement.with_args((part, *statement.args[1:]))
    elif statement.op is Op.RELATION and statement.name in ("succ", "succeq"):
        sides = statement.args
        if sides[0].shape.is_scalar:
            yield build.relation(">" if statement.name == "succ" else ">=", *sides)
        else:
            yield from (_equal(a, build.transpose(a)) for a in sides if _may_be_asymmetric(a))
            yield statement
    elif (
        statement.op is Op.RELATION
        and statement.name in ("=", "<=")
        and _is_zero(statement.args[1])
    ):
        roots = _roots(statement.args[0])
        if roots is None:
            yield statement
        else:
            yield from (_equal(root, build.zero(root.shape)) for root in roots)
    elif statement.op is Op.HAS_PROPERTY and (same := _as_relation(statement)):
        yield from conjuncts(same)
    else:
        yield statement


def _may_be_asymmetric(side: Expr) -> bool:
    """Sides that come out as balls are left out, since their symmetry could never be certain."""
    operators = {node.op for node in walk(side)}
    inexact = operators & {Op.MATRIX_ROOT, Op.MATRIX_EXP, Op.FUNCTION, Op.CONSTANT}
    return Op.SYMBOL in operators and not inexact


def _equal(a: Expr, b: Expr) -> Expr:
    return build.relation("=", a, b)


def _is_zero(expr: Expr) -> bool:
    return expr == ZERO or expr.op is Op.ZEROS


def _roots(expr: Expr) -> list[Expr] | None:
    """For a sum of norms and squares, what must vanish for it to be at most zero."""
    if expr.op is Op.ADD:
        parts = [_roots(term) for term in expr.args]
        return None if None in parts else [root for part in parts for root in part or ()]
    is_square = expr.op is Op.POWER and expr.args[1].value > 0 and expr.args[1].value % 2 == 0
    if is_square or expr.op is Op.NORM or (expr.op is Op.FUNCTION and expr.name == "abs"):
        return _roots(expr.args[0]) or [expr.args[0]]
    return None


def _as_relation(statement: Expr) -> Expr | None:
    (a,) = statement.args
    match statement.name:
        case Property.SYMMETRIC:
            return _equal(a, build.transpose(a))
        case Property.POSITIVE_DEFINITE:
            return build.relation("succ", a, build.zero(a.shape))
        case Property.POSITIVE_SEMIDEFINITE:
            return build.relation("succeq", a, build.zero(a.shape))
    return None


def negation(statement: Expr) -> Expr | None:
    """The opposite statement, where the tree can say it."""
    if statement.op is Op.RELATION and statement.name in _OPPOSITE:
        if statement.args[0].shape.is_scalar or statement.name in ("=", "!="):
            return build.relation(_OPPOSITE[statement.name], *statement.args)
    elif statement.op in (Op.AND, Op.CHAIN, Op.OR):
        parts = [part for part in map(negation, statement.args) if part]
        if len(parts) == len(statement.args):
            return Expr(Op.AND if statement.op is Op.OR else Op.OR, parts)
    return None


@lru_cache(maxsize=4096)
def instance(statement: Expr, index: int) -> Expr:
    """The body of a FOR_ALL at one value of its index."""
    return substitute(statement.args[0], {statement.args[1].name: build.number(index)})


def structure(statement: Expr) -> tuple[Expr, frozenset[str]] | None:
    """The symbol and its properties, if the statement only says that it has some."""
    if statement.op is Op.HAS_PROPERTY and statement.args[0].op is Op.SYMBOL:
        return statement.args[0], _IMPLIED.get(statement.name, frozenset({statement.name}))
    if statement.op is not Op.RELATION:
        return None
    a, b = statement.args
    if statement.name in ("succ", "succeq") and a.op is Op.SYMBOL and _is_zero(b):
        return a, _DEFINITE if statement.name == "succ" else _SEMIDEFINITE
    if statement.name == "=":
        for left, right in ((a, b), (b, a)):
            if left.op is Op.SYMBOL and right.op is Op.TRANSPOSE and right.args[0] == left:
                return left, frozenset({Property.SYMMETRIC})
            if (right.op is Op.IDENTITY or right == _ONE) and (symbol := _gram_factor(left)):
                return symbol, frozenset({ORTHONORMAL})
    return None


def _gram_factor(expr: Expr) -> Expr | None:
    """The X of X'X or XX', or the vector under a Euclidean norm."""
    if expr.op is Op.POWER and expr.args[0].op is Op.NORM:
        expr = expr.args[0]
    if expr.op is Op.NORM and expr.name == "2" and expr.args[0].shape.is_vector:
        return expr.args[0] if expr.args[0].op is Op.SYMBOL else None
    if expr.op is Op.MUL:
        for symbol, other in (expr.args, expr.args[::-1]):
            if symbol.op is Op.SYMBOL and other.op is Op.TRANSPOSE and other.args[0] == symbol:
                return symbol
    return None


@lru_cache(maxsize=4096)
def bounds(statement: Expr) -> tuple[tuple[Expr, str, Expr], ...]:
    """Each way to read a scalar relation as `cell relation limit`.

    A cell is a symbol or an entry of one. It may also occur in the limit.
    """
    if statement.op is not Op.RELATION or statement.name not in _REVERSED:
        return ()
    a, b = statement.args
    if not a.shape.is_scalar:
        return ()
    return (*_isolated(a, statement.name, b), *_isolated(b, _REVERSED[statement.name], a))


def _isolated(side: Expr, relation: str, limit: Expr) -> Iterator[tuple[Expr, str, Expr]]:
    if side.op is Op.SYMBOL or (side.op is Op.ENTRY and side.args[0].op is Op.SYMBOL):
        yield side, relation, limit
    elif side.op is Op.NEG:
        yield from _isolated(side.args[0], _REVERSED[relation], build.neg(limit))
    elif side.op is Op.ADD:
        for place, term in enumerate(side.args):
            rest = side.args[:place] + side.args[place + 1 :]
            yield from _isolated(term, relation, build.sub(limit, build.add(*rest)))
    elif side.op is Op.MUL and side.args[0].op is Op.NUMBER and side.args[0].value > 0:
        yield from _isolated(side.args[1], relation, build.div(limit, side.args[0]))
    elif side.op is Op.DIV and side.args[1].op is Op.NUMBER and side.args[1].value > 0:
        yield from _isolated(side.args[0], relation, build.mul(limit, side.args[1]))
    elif side.op is Op.FUNCTION and side.name == "abs" and relation in ("<", "<="):
        yield from _isolated(side.args[0], relation, limit)
        yield from _isolated(side.args[0], _REVERSED[relation], build.neg(limit))


def domain(node: Expr, within: Expr) -> Expr | None:
    """What makes `node` defined, for the operations whose domain can be a thin one."""
    condition = _own_domain(node)
    return condition and _lifted(condition, node, within)


def _own_domain(node: Expr) -> Expr | None:
    if not node.args:
        return None
    a = node.args[0]
    if node.op is Op.FUNCTION and a.shape.is_scalar:
        minus_one = build.number(-1)
        limits = {
            "log": ((">", ZERO),),
            "arcsin": ((">=", minus_one), ("<=", _ONE)),
            "arccos": ((">=", minus_one), ("<=", _ONE)),
            "artanh": ((">", minus_one), ("<", _ONE)),
            "arcosh": ((">=", _ONE),),
        }.get(node.name)
        return (limits and build.conjunction(*(build.relation(r, a, b) for r, b in limits))) or None
    if node.op is Op.POWER and (node.args[1].op is not Op.NUMBER or node.args[1].value % 1):
        return build.relation(">=", a, ZERO)
    if node.op is Op.MATRIX_ROOT:
        return build.relation("succeq", a, build.zero(a.shape))
    if node.op is Op.EIGENVALUE:
        return _equal(a, build.transpose(a))
    if node.op is Op.DISTRIBUTION and node.name == "normal":
        return build.relation("succ", node.args[1], build.zero(node.args[1].shape))
    if node.op is Op.PDF:
        return _own_domain(node.args[1])
    return None


def _lifted(condition: Expr, node: Expr, within: Expr) -> Expr | None:
    """The condition for every term of the sums and products that lie round `node`."""
    if within == node:
        return condition
    if not free_names(within) or not within.args:
        return None
    for arg in within.args:
        if inner := _lifted(condition, node, arg):
            if within.op in (Op.SUM, Op.PRODUCT, Op.FOR_ALL) and arg is within.args[0]:
                return Expr(Op.FOR_ALL, (inner, *within.args[1:]))
            return over_entries(Op.FOR_ALL, inner, within) if within.op is Op.ARRAY else inner
    return None
