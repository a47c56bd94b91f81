"""Assumptions between densities, recast as definitions where that says the same."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

from derive.symbolic.translate.premises import clauses
from derive.tree import Context, Density, Expr, IndexRange, Op, build, free_names, walk
from derive.tree.walk import varied


def has_density(expr: Expr) -> bool:
    return any(node.op is Op.DENSITY for node in walk(expr))


def with_definitions(context: Context, statement: Expr) -> Context:
    """The context, with assumptions that say what a whole line is made into its definition."""
    kept = []
    for clause in (c for line in context.assumptions for c in clauses(line)):
        is_general = has_density(clause) and not _is_at_one_parameter(clause, statement, context)
        lines = next(_redefinitions(clause, context), None) if is_general else None
        if lines is None:
            kept.append(clause)
        else:
            context = replace(context, densities=lines)
    return replace(context, assumptions=tuple(kept))


def _is_at_one_parameter(clause: Expr, statement: Expr, context: Context) -> bool:
    """Whether it singles out a parameter's value, as p_θ = q does, and the claim leaves that."""
    while clause.op is Op.FOR_ALL:
        clause = clause.args[0]
    nodes = list(walk(build.group(statement, *context.assumptions)))
    moved = {varied(node) for node in nodes if node.op is Op.DERIVATIVE}
    moved.update(variable.name for variable in context.wrt)
    for own, other in permutations(clause.args, 2):
        if own.op is Op.DENSITY and (lone := free_names(own.args[2]) - free_names(other)):
            uses = {n.args[2] for n in nodes if n.op is Op.DENSITY and n.name == own.name}
            if len(uses) > 1 or lone & moved:
                return True
    return False


def _redefinitions(clause: Expr, context: Context) -> Iterator[tuple[Density, ...]]:
    ranges = []
    while clause.op is Op.FOR_ALL:
        ranges.append(IndexRange(*clause.args[1:]))
        clause = clause.args[0]
    if clause.op is not Op.RELATION or clause.name != "=":
        return
    for own, other in (clause.args, clause.args[::-1]):
        for place, line in enumerate(context.densities):
            if own.op is not Op.DENSITY or line.definition or line.head.name != own.name:
                continue
            new: list[Density] | None = None
            if not any(n.name == own.name for n in walk(other) if n.op is Op.DENSITY):
                is_whole = _is_same(own, line.head) and tuple(ranges) == line.ranges
                new = [replace(line, definition=other)] if is_whole else None
            elif not ranges and not line.ranges:
                new = _conditionally_factorised(line, own, other)
            elif len(ranges) == 1 and not line.ranges:
                new = _markov(line, own, other, ranges[0])
            if new:
                yield (*context.densities[:place], *new, *context.densities[place + 1 :])


def _is_same(a: Expr, b: Expr) -> bool:
    return all(set(x.args) == set(y.args) for x, y in zip(a.args, b.args, strict=True))


def _factorised(line: Density, product: Expr) -> list[Density] | None:
    """Each factor is a density, so it may as well be an arbitrary one with a line of its own."""
    lines: list[Density] = []

    def renamed(node: Expr, ranges: tuple[IndexRange, ...]) -> Expr | None:
        if node.op is Op.DENSITY and node.name == line.head.name:
            if node.args[2] != line.head.args[2]:
                return None
            head = Expr(Op.DENSITY, node.args, name=f"{node.name}#{len(lines) + 1}")
            lines.append(Density(head, None, ranges))
            return head
        if node.op is Op.PRODUCT and not ranges:
            body = renamed(node.args[0], (IndexRange(*node.args[1:]),))
            return body and node.with_args((body, *node.args[1:]))
        parts = [renamed(arg, ranges) for arg in node.args] if node.op is Op.MUL else [None]
        return None if None in parts else node.with_args(filter(None, parts))

    definition = renamed(product, ())
    return [*lines, replace(line, definition=definition)] if definition else None


def _conditionally_factorised(line: Density, own: Expr, other: Expr) -> list[Density] | None:
    """For p(a | b) = a product of symbolic length, where a and b are all the line's variables."""
    whole, given, parameters = line.head.args
    first = [item for item in whole.args if item not in own.args[0].args]
    rest = (
        build.group(*(v for v in whole.args if v not in first)),
        build.group(*first, *given.args),
    )
    if not _is_same(own, own.with_args((*rest, parameters))):
        return None
    if first:
        other = build.mul(own.with_args((build.group(*first), given, parameters)), other)
    return _factorised(line, other) if any(n.op is Op.PRODUCT for n in walk(other)) else None


def _markov(line: Density, own: Expr, other: Expr, span: IndexRange) -> list[Density] | None:
    """By the chain rule, p(x_t | x_{a:t-1}) = p(x_t | some of them) factorises p(x_{a:T})."""
    whole, given, parameters = line.head.args
    if len(whole.args) != 1 or (family := whole.args[0]).op is not Op.SLICE:
        return None
    if other.op is not Op.DENSITY or other.args[0] != own.args[0] or family.args[1] != span.last:
        return None

    def past(index: Expr) -> Expr:
        return family.with_args((family.args[0], build.sub(index, build.number(1))))

    member = build.symbol(family.name, family.shape, span.index)
    groups = build.group(member), build.group(past(span.index), *given.args), parameters
    if not _is_same(own, line.head.with_args(groups)) or span.index.name in free_names(span.last):
        return None
    start = line.head.with_args((build.group(past(span.first)), given, parameters))
    steps = Expr(Op.PRODUCT, (other, span.index, span.first, span.last))
    return _factorised(line, build.mul(start, steps))
