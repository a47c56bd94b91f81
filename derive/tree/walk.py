"""Traversal, free names and substitution."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import count

from derive.tree.build import INFINITY, number, size
from derive.tree.nodes import Expr, Op

# For each binder, the arguments in which its variables are bound.
SCOPES: dict[Op, tuple[int, ...]] = {
    **dict.fromkeys((Op.SUM, Op.PRODUCT, Op.FOR_ALL, Op.INTEGRAL, Op.AT, Op.ARRAY), (0, 1)),
    **dict.fromkeys((Op.LIMIT, Op.OPTIMUM, Op.OPTIMIZER), (0, 1, 2)),
}
NAMED = frozenset({Op.SYMBOL, Op.SLICE, Op.APPLY, Op.DENSITY})


def walk(expr: Expr) -> Iterator[Expr]:
    """Every distinct node, parents first and left to right."""
    seen, stack = set(), [expr]
    while stack:
        if (node := stack.pop()) not in seen:
            seen.add(node)
            yield node
            stack.extend(reversed(node.args))


def bound_variables(expr: Expr) -> tuple[Expr, ...]:
    if expr.op not in SCOPES:
        return ()
    variable = expr.args[1]
    return variable.args if variable.op is Op.TUPLE else (variable,)


def over_entries(op: Op, body: Expr, array: Expr) -> Expr:
    """A SUM or a FOR_ALL of `body`, over those indices of an ARRAY that it mentions."""
    for index, side in reversed(list(zip(array.args[1].args, array.shape, strict=True))):
        if index.name in free_names(body):
            body = Expr(op, (body, index, number(1), size(side)))
    return body


def is_endless(node: Expr) -> bool:
    """Whether the range of a sum, a product or an integral has an infinite end."""
    return any(INFINITY in walk(end) for end in node.args[2:])


def premises(claim: Expr) -> tuple[Expr, ...]:
    """Those of an IMPLIES or an IFF."""
    return claim.args[: 1 + (claim.op is Op.IFF)]


def varied(derivative: Expr) -> str:
    """The name of the variable that a derivative is by."""
    by = derivative.args[1]
    return (by if by.op is Op.SYMBOL else by.args[0]).name


def free_names(expr: Expr) -> frozenset[str]:
    """The variables, functions, densities and dimension letters that `expr` mentions.

    A variable that a TOTAL or an expectation runs over counts, since its declaration matters.
    """
    if expr.free is None:
        names = set(expr.shape.letters)
        if expr.op in NAMED:
            names.add(expr.name)
        bound, scope = {v.name for v in bound_variables(expr)}, SCOPES.get(expr.op, ())
        for place, arg in enumerate(expr.args):
            names |= free_names(arg) - bound if place in scope else free_names(arg)
        expr.free = frozenset(names)
    return expr.free


def transform(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """Apply `change` to every node, children first, and once to each shared node."""
    done: dict[int, Expr] = {}

    def visit(node: Expr) -> Expr:
        if id(node) not in done:
            done[id(node)] = change(node.with_args(map(visit, node.args)))
        return done[id(node)]

    return visit(expr)


def expand(expr: Expr) -> Expr:
    """Replace each defined name by its meaning."""
    return transform(expr, lambda node: node.args[0] if node.op is Op.DEFINED else node)


def fresh(variable: Expr, taken: frozenset[str] | set[str]) -> Expr:
    """A symbol like `variable`, with a name that is neither taken nor open to users."""
    letter = variable.name.partition("#")[0]
    name = next(name for number in count(1) if (name := f"{letter}#{number}") not in taken)
    return Expr(Op.SYMBOL, shape=variable.shape, name=name)


def substitute(expr: Expr, values: Mapping[str, Expr]) -> Expr:
    """Replace free plain symbols, without capture. Shapes stay as they are.

    A derivative by a replaced symbol is taken first, and then evaluated at the new value.
    """
    names = free_names(expr)
    values = {name: value for name, value in values.items() if name in names}
    if not values:
        return expr
    if expr.op is Op.SYMBOL and not expr.args and expr.name in values:
        return values[expr.name]
    if expr.op is Op.DERIVATIVE:
        variable = expr.args[1] if expr.args[1].op is Op.SYMBOL else expr.args[1].args[0]
        if variable.args and (held := _holding(variable.name, values)):
            # No binder takes a member of a family, so the value waits outside instead.
            hole = fresh(held, names.union(*map(free_names, values.values())))
            waiting = substitute(expr, {**values, held.name: hole})
            return Expr(Op.AT, (waiting, hole, values[held.name]), expr.shape)
        if _changes_meaning(variable, values, free_names(expr.args[0])):
            return substitute(Expr(Op.AT, (expr, variable, variable), expr.shape), values)
    if not (bound := bound_variables(expr)):
        return expr.with_args(substitute(arg, values) for arg in expr.args)

    inner = {name: value for name, value in values.items() if all(name != v.name for v in bound)}
    incoming = set().union(*map(free_names, inner.values()))
    scope = SCOPES[expr.op]
    taken = incoming.union(names, *(free_names(expr.args[place]) for place in scope))
    for variable in bound:
        if variable.name in incoming:
            inner[variable.name] = fresh(variable, taken)
            taken.add(inner[variable.name].name)
    return expr.with_args(
        substitute(arg, inner if place in scope else values) for place, arg in enumerate(expr.args)
    )


def _holding(family: str, values: Mapping[str, Expr]) -> Expr | None:
    """A symbol whose value mentions the family."""
    names = (name for name, value in values.items() if family in free_names(value))
    return next((Expr(Op.SYMBOL, shape=values[name].shape, name=name) for name in names), None)


def _changes_meaning(variable: Expr, values: Mapping[str, Expr], body: frozenset[str]) -> bool:
    """Whether substituting inside a derivative would alter what varies."""
    if variable.args:
        return False
    others = (value for name, value in values.items() if name != variable.name)
    incoming = set().union(*map(free_names, others))
    if (new := values.get(variable.name)) is None:
        return variable.name in incoming
    is_renaming = new.op is Op.SYMBOL and not new.args and "#" in new.name
    return not is_renaming or new.name in incoming or new.name in body
