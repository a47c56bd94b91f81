"""The density lines at concrete sizes, and which of them a marginal or conditional comes from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from derive.numeric.evaluate import Key, Scope, Unsupported, Value
from derive.numeric.models.keys import Instance, label, members
from derive.tree import Expr, IndexRange, Op, free_names

Split = tuple[frozenset[Key], frozenset[Key], frozenset[Key]]  # a is independent of b given c


@dataclass(eq=False)
class Factor:
    """One member of a density line."""

    name: str
    variables: tuple[Key, ...]
    conditions: tuple[Key, ...]
    parameters: tuple[Key, ...]
    definition: Instance | None
    splits: list[Split] = field(default_factory=list)

    @property
    def keys(self) -> tuple[Key, ...]:
        return self.conditions + self.variables

    @property
    def title(self) -> str:
        parts = [", ".join(map(label, keys)) for keys in (self.variables, self.conditions) if keys]
        return f"{self.name}({' | '.join(parts)})"

    def is_exactly(self, variables: frozenset[Key], conditions: frozenset[Key]) -> bool:
        return variables == set(self.variables) and conditions == set(self.conditions)

    def gives(self, variables: frozenset[Key], conditions: frozenset[Key]) -> bool:
        return variables <= set(self.variables) and (
            set(self.conditions) <= conditions <= set(self.keys)
        )


def arguments(node: Expr, scope: Scope) -> tuple[frozenset[Key], frozenset[Key]]:
    return frozenset(scope.keys(node.args[0])), frozenset(scope.keys(node.args[1]))


class Factors:
    def __init__(self, names: frozenset[str], scope: Scope) -> None:
        self.all: list[Factor] = []
        self._sources: dict[tuple[str, frozenset[Key], frozenset[Key]], Factor] = {}
        for line in scope.point.context.densities:
            if line.head.name in names:
                for indices in members(line.ranges, scope):
                    inner = scope.binding(indices)
                    variables, conditions, parameters = (
                        tuple(inner.keys(part)) for part in line.head.args
                    )
                    meaning = Instance(line.definition, indices) if line.definition else None
                    self.all.append(
                        Factor(line.head.name, variables, conditions, parameters, meaning)
                    )

    def source(self, name: str, variables: frozenset[Key], conditions: frozenset[Key]) -> Factor:
        """The line that is this very density, or else the first that implies it."""
        if (name, variables, conditions) not in self._sources:
            found = [f for f in self.all if f.name == name and f.gives(variables, conditions)]
            if not found:
                raise Unsupported(f"no line gives this marginal or conditional of {name}")
            if any(factor.definition is None for factor in found[1:]) or (
                found[0].definition is None
                and not found[0].is_exactly(variables, conditions)
                and any(factor.is_exactly(variables, conditions) for factor in found)
            ):
                raise Unsupported(f"two unrelated lines give this density {name}")
            exact = (factor for factor in found if factor.is_exactly(variables, conditions))
            self._sources[name, variables, conditions] = next(exact, found[0])
        return self._sources[name, variables, conditions]

    def assume(self, instance: Instance, scope: Scope) -> None:
        """Build an equation in, if it factorises a density or says what one is."""
        statement, scope = instance.statement, scope.binding(instance.indices)
        if statement.op is not Op.RELATION or statement.name != "=":
            return
        sides = [(a, b) for a, b in (statement.args, statement.args[::-1]) if a.op is Op.DENSITY]
        for own, other in sides:
            variables, conditions = arguments(own, scope)
            factor = self.source(own.name, variables, conditions)
            if factor.definition is not None:
                continue
            if (splits := _splits(own, other, scope)) is not None:
                factor.splits += splits
                return
            if factor.is_exactly(variables, conditions) and own.name not in free_names(other):
                factor.definition = Instance(other, instance.indices)
                return


def _splits(whole: Expr, product: Expr, scope: Scope) -> list[Split] | None:
    """What p(a | c) = p(a_1 | c_1) p(a_2 | c_2) ... says: each ignores the rest of its past."""
    waiting = []
    for node, inner in _multiplied(product, scope):
        if node.op is not Op.DENSITY or (node.name, node.args[2]) != (whole.name, whole.args[2]):
            return None
        waiting.append(arguments(node, inner))
    variables, past = arguments(whole, scope)
    everything, splits = variables | past, []
    while waiting:
        ready = next((p for p in waiting if p[1] <= past and not p[0] & past), None)
        if ready is None:
            return None
        waiting.remove(ready)
        if ready[0] and past - ready[1]:
            splits.append((ready[0], past - ready[1], ready[1]))
        past |= ready[0]
    return splits if past == everything else None


def _multiplied(expr: Expr, scope: Scope) -> Iterator[tuple[Expr, Scope]]:
    parts: Sequence[tuple[Expr, dict[Key, Value]]]
    if expr.op is Op.MUL:
        parts = [(arg, {}) for arg in expr.args]
    elif expr.op is Op.PRODUCT:
        parts = [(expr.args[0], at) for at in members([IndexRange(*expr.args[1:])], scope)]
    else:
        parts = []
        yield expr, scope
    for part, indices in parts:
        yield from _multiplied(part, scope.binding(indices))
