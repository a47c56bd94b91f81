"""Small ways to take a tree apart and to put one together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from derive.tree import Context, Expr, Op, build, free_names, walk
from derive.tree.linear import UNIT, Linear, combine, constant, linear
from derive.tree.means import AVERAGES, MOMENTS, ranging, unaveraged
from derive.tree.walk import is_endless

ZERO, ONE, HALF = build.number(0), build.number(1), build.number(Fraction(1, 2))
MINUS_ONE = build.number(-1)
FALSE = Expr(Op.OR)
_JUMPS = frozenset({Op.PSEUDOINVERSE, Op.RANK, Op.CASES, Op.LIMIT, Op.PROBABILITY, Op.OPTIMUM})
OPPOSITES = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
LOEWNER = ("succ", "succeq")


def at_least(a: Expr, b: Expr | None = None, strict: bool = False) -> Expr:
    return build.relation(">" if strict else ">=", a, build.zero(a.shape) if b is None else b)


def positive(a: Expr) -> Expr:
    return at_least(a, strict=True)


def strictly(node: Expr) -> Expr:
    """The strict form of a weak inequality; anything else as it is."""
    is_weak = node.op is Op.RELATION and node.name in ("<=", ">=")
    return build.relation(node.name[0], *node.args) if is_weak else node


def equal(a: Expr, b: Expr) -> Expr:
    return build.relation("=", a, b)


def implies(premise: Expr, *conclusions: Expr) -> Expr:
    return Expr(Op.IMPLIES, (premise, build.conjunction(*conclusions)))


def has(quality: str, a: Expr) -> Expr:
    return Expr(Op.HAS_PROPERTY, (a,), name=str(quality))


def negation(statement: Expr) -> Expr | None:
    """The opposite of a statement about scalars."""
    op, args = statement.op, statement.args
    if op is Op.RELATION and statement.name in OPPOSITES:
        if args[0].shape.is_scalar or statement.name in ("=", "!="):
            return build.relation(OPPOSITES[statement.name], *args)
    elif op in (Op.AND, Op.CHAIN, Op.OR):
        parts = [part for arg in args if (part := negation(arg)) is not None]
        if len(parts) == len(args):
            return Expr(Op.AND if op is Op.OR else Op.OR, parts)
    return None


def conjuncts(statements: Iterable[Expr]) -> Iterator[Expr]:
    """The parts of conjunctions, also of those under a `for`."""
    for statement in statements:
        if statement.op in (Op.AND, Op.CHAIN):
            yield from conjuncts(statement.args)
        elif statement.op is Op.FOR_ALL:
            body, *binding = statement.args
            yield from (statement.with_args((part, *binding)) for part in conjuncts([body]))
        else:
            yield statement


def gap_of(relation: Expr) -> tuple[Expr, bool]:
    """The larger side of an inequality minus the smaller, and whether it is strict."""
    larger, smaller = relation.args[::-1] if "<" in relation.name else relation.args
    return minus(larger, smaller), relation.name in ("<", ">", "succ")


def minus(a: Expr, b: Expr) -> Expr:
    return build.sub(a, b) if linear(b) else a


def difference(a: Expr, b: Expr) -> Linear:
    return combine(linear(a), linear(b), -1)


def total(terms: Sequence[Expr]) -> Expr:
    return build.add(*terms) if terms else ZERO


def product(factors: Sequence[Expr]) -> Expr:
    kept = [factor for factor in factors if factor not in (ONE, MINUS_ONE)]
    whole = build.mul(*kept) if kept else ONE
    if factors.count(MINUS_ONE) % 2 == 0:
        return whole
    return whole.args[0] if whole.op is Op.NEG else build.neg(whole)


def from_linear(form: Linear) -> Expr:
    return total([product([build.number(weight), atom]) for atom, weight in form.items()])


def is_call(expr: Expr, *names: str) -> bool:
    return expr.op is Op.FUNCTION and expr.name in names


def contains(expr: Expr, ops: Iterable[Op]) -> bool:
    return not {node.op for node in walk(expr)}.isdisjoint(ops)


def values(node: Expr) -> Iterator[Expr]:
    """The nodes outside indices and the limits of sums."""
    yield node
    if node.op is not Op.SYMBOL:
        is_indexed = node.op in (Op.SUM, Op.PRODUCT, Op.FOR_ALL, Op.ENTRY, Op.ARRAY)
        for arg in node.args[:1] if is_indexed else node.args:
            yield from values(arg)


def ranges_of(expr: Expr, assumptions: Iterable[Expr]) -> list[Expr]:
    """The assumptions on what its totals run over, on whose names those totals depend unseen."""
    names = ranging(expr)
    return [line for line in assumptions if names & free_names(line)] if names else []


def dependencies(expr: Expr, context: Context) -> frozenset[str]:
    """The names that it depends on, through laws, densities and the ranges of its totals too."""
    names: set[str] = set()
    pending = [expr, *ranges_of(expr, context.assumptions)]
    while pending:
        for name in free_names(pending.pop()) - names:
            names.add(name)
            if variable := context.variables.get(name):
                pending += [law.distribution for law in variable.laws]
            lines = (line for line in context.densities if line.head.name == name)
            pending += [line.definition for line in lines if line.definition]
    return frozenset(names)


def captures(expr: Expr, value: Expr, context: Context) -> bool:
    """Whether a mean or a total in `expr` would run over a variable of a value put into it."""
    if not free_names(value) or not contains(expr, AVERAGES):
        return False
    names = set(ranging(expr))
    if contains(expr, MOMENTS):
        names.update(name for name, variable in context.variables.items() if variable.random)
    return not names.isdisjoint(unaveraged(value))


def is_improper(node: Expr) -> bool:
    """Whether it is an infinite sum or an integral, either of which may diverge."""
    return (node.op is Op.SUM and is_endless(node)) or node.op is Op.INTEGRAL


def has_jumps(expr: Expr) -> bool:
    """Whether it may be discontinuous at a point where it is defined."""
    return any(
        node.op in _JUMPS
        or is_call(node, "sign", "floor", "ceil")
        or (node.op is Op.POWER and node.args[0] == ZERO)
        for node in walk(expr)
    )


def is_plain_independence(statement: Expr, context: Context) -> bool:
    """Whether it is an independence that ties no parameter and no variable's own law."""
    if statement.op is not Op.INDEPENDENT:
        return False
    left, right, _ = ({item.name for item in side.args} for side in statement.args)
    items = [item for side in statement.args for item in side.args]
    if left & right or any(item.op not in (Op.SYMBOL, Op.SLICE) for item in items):
        return False
    random = {name for name, variable in context.variables.items() if variable.random}
    return all(dependencies(item, context) & random <= {item.name} for item in items)


def is_inner_product(expr: Expr) -> bool:
    return expr.op is Op.MUL and expr.shape.is_scalar and not expr.args[0].shape.is_scalar


def factors(expr: Expr) -> list[Expr]:
    """A scalar as a product; a divisor is a factor with the exponent -1."""
    if expr.op is Op.MUL and not is_inner_product(expr):
        return factors(expr.args[0]) + factors(expr.args[1])
    if expr.op is Op.NEG:
        return [build.number(-1), *factors(expr.args[0])]
    if expr.op is Op.DIV:
        return factors(expr.args[0]) + [_reciprocal(part) for part in factors(expr.args[1])]
    return [expr]


def _reciprocal(expr: Expr) -> Expr:
    return build.number(1 / value) if (value := constant(expr)) else build.power(expr, -1)


def monomials(expr: Expr, wanted: Iterable[Op] = ()) -> list[list[Expr]]:
    """The terms of a scalar, each as its factors, with brackets around `wanted` nodes opened."""
    found: list[list[Expr]] = []
    for atom, weight in linear(expr).items():
        parts = [*([build.number(weight)] if weight != 1 else []), *factors(atom)]
        parts = [part for part in parts if part != UNIT]
        opened = next((p for p in parts if p.op is Op.ADD and contains(p, wanted)), None)
        if opened is None:
            found.append(parts)
        else:
            parts.remove(opened)
            for inner in monomials(opened, wanted):
                found += monomials(product(parts + inner), wanted)
    return found


def with_abs(node: Expr) -> Expr:
    """The larger or the smaller of two, by their distance; anything else as it is."""
    if is_call(node, "max", "min") and len(node.args) == 2:
        distance = build.function("abs", build.sub(*node.args))
        signed = distance if node.name == "max" else build.neg(distance)
        return build.mul(HALF, build.add(*node.args, signed))
    return node


def inner(a: Expr, b: Expr) -> Expr:
    """The inner product of two matrices of one shape."""
    return build.trace(build.mul(build.transpose(a), b))


def squared_length(a: Expr) -> Expr:
    return inner(a, a)
