"""Members of families at concrete sizes: their keys, their names and their ranges."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil, floor

from flint import fmpq

from derive.numeric.evaluate import Key, NoValue, Scope, Unsupported, Value, entries
from derive.tree import Context, Expr, IndexRange, Op, build, free_names

MOST_VALUES = 130  # of one discrete variable


def name_of(key: Key) -> str:
    return key if isinstance(key, str) else str(key[0])


def label(key: Key) -> str:
    return key if isinstance(key, str) else f"{key[0]}_{{{','.join(map(str, key[1:]))}}}"


def symbol_of(key: Key, context: Context) -> Expr:
    indices = () if isinstance(key, str) else key[1:]
    name = name_of(key)
    return build.symbol(name, context.variables[name].shape, *map(build.number, indices))


def shown(value: Value) -> str:
    parts = [str(part) for part in entries(value)]
    return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"


def members(ranges: Sequence[IndexRange], scope: Scope) -> Iterator[dict[Key, Value]]:
    """Every choice of the indices."""
    if not ranges:
        yield {}
        return
    first = ranges[0]
    for index in range(scope.integer(first.first), scope.integer(first.last) + 1):
        chosen: dict[Key, Value] = {first.index.name: fmpq(index)}
        for rest in members(ranges[1:], scope.binding(chosen)):
            yield chosen | rest


def keys_of(name: str, scope: Scope) -> list[Key]:
    ranges = scope.point.context.variables[name].ranges
    if not ranges:
        return [name]
    return [(name, *map(int, indices.values())) for indices in members(ranges, scope)]


@dataclass(frozen=True)
class Instance:
    """One assumption, with the indices of its `for` chosen."""

    statement: Expr
    indices: dict[Key, Value]


def instances(statements: Iterable[Expr], scope: Scope) -> Iterator[Instance]:
    for statement in statements:
        if statement.op in (Op.AND, Op.CHAIN):
            yield from instances(statement.args, scope)
        elif statement.op is Op.FOR_ALL:
            for indices in members([IndexRange(*statement.args[1:])], scope):
                for inner in instances(statement.args[:1], scope.binding(indices)):
                    yield Instance(inner.statement, indices | inner.indices)
        elif statement.op is Op.IMPLIES and _is_about_indices(statement.args[0], scope):
            if scope.truth(statement.args[0]):
                yield from instances(statement.args[1:], scope)
        else:
            yield Instance(statement, {})


def _is_about_indices(statement: Expr, scope: Scope) -> bool:
    context = scope.point.context
    declared = [context.variables[n] for n in free_names(statement) if n in context.variables]
    return all(v.integer and not v.random for v in declared) and not any(
        line.head.name in free_names(statement) for line in context.densities
    )


@dataclass(frozen=True)
class Range:
    """Where a variable lives. A discrete one has `values`: a few of them, if it is not `whole`."""

    low: fmpq | None = None
    high: fmpq | None = None
    values: tuple[fmpq, ...] = ()
    whole: bool = True


def range_of(key: Key, scope: Scope, varying: frozenset[str]) -> Range:
    """The range that the assumptions give to `key`, by bounds that are free of `varying` names."""
    context, name = scope.point.context, name_of(key)
    integer = context.variables[name].integer
    lows, highs = [], []
    about = [_as_whole(a) for a in context.assumptions if free_names(a) & varying == {name}]
    for instance in instances(about, scope):
        bounds = _bounds(instance, key, scope)
        if len(bounds) > 1:
            return Range(values=tuple(value for _, value in bounds))
        for relation, value in bounds:
            if relation in (">", ">="):
                strict = fmpq(floor(value) + 1 if relation == ">" else ceil(value))
                lows.append(strict if integer else value)
            else:
                strict = fmpq(ceil(value) - 1 if relation == "<" else floor(value))
                highs.append(strict if integer else value)
    low, high = max(lows, default=None), min(highs, default=None)
    if not integer:
        return Range(low, high)
    if not context.variables[name].shape.is_scalar:
        raise Unsupported("a discrete vector with an arbitrary law")
    first = int(low) if low is not None else -1 if high is None else int(high) - 2
    last = first + 2 if high is None else int(high)
    if not 0 <= last - first < MOST_VALUES:
        raise Unsupported(f"{label(key)} takes too many values")
    return Range(low, high, tuple(map(fmpq, range(first, last + 1))), None not in (low, high))


def is_range(assumption: Expr, scope: Scope, varying: frozenset[str]) -> bool:
    """Whether `range_of` takes in all that the assumption says of the `varying` names."""
    name, *others = free_names(assumption) & varying
    return not others and all(
        any(_bounds(instance, key, scope) for key in keys_of(name, scope))
        for instance in instances([_as_whole(assumption)], scope)
    )


def _as_whole(line: Expr) -> Expr:
    """A relation that holds for each entry of a column, with the column in the entry's place."""
    if line.op is not Op.FOR_ALL:
        return line
    body, index, first, last = line.args
    if body.op is Op.RELATION and (entry := body.args[0]).op is Op.ENTRY:
        column, one = entry.args[0], build.number(1)
        is_each = (*entry.args[1:], first, last) == (index, one, one, build.size(column.shape.rows))
        whole = body.with_args((column, body.args[1]))
        if is_each and column.shape.columns.fixed == 1 and index.name not in free_names(whole):
            return whole
    return line.with_args((_as_whole(body), index, first, last))


def _bounds(instance: Instance, key: Key, scope: Scope) -> list[tuple[str, fmpq]]:
    """One inequality on `key`, or several values that it may equal, or else nothing."""
    statement, scope = instance.statement, scope.binding(instance.indices)
    is_choice = statement.op is Op.OR
    found = [_bound(part, key, scope) for part in (statement.args if is_choice else (statement,))]
    bounds = [bound for bound in found if bound and (bound[0] == "=") == is_choice]
    return bounds if bounds == found else []


_TURNED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "="}


def _bound(statement: Expr, key: Key, scope: Scope) -> tuple[str, fmpq] | None:
    if statement.op is not Op.RELATION or statement.name not in _TURNED:
        return None
    left, right = statement.args
    for own, other, relation in (
        (left, right, statement.name),
        (right, left, _TURNED[statement.name]),
    ):
        if own.op is Op.SYMBOL and scope.key(own) == key and own.name not in free_names(other):
            try:
                value = scope.value(other)
            except NoValue:
                return None
            if not isinstance(value, fmpq):
                raise Unsupported(f"the range of {label(key)} has no rational end")
            return relation, value
    return None
