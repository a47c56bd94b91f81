"""Random variables with named laws, each drawn given its parents."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

from flint import fmpq

from derive.numeric.evaluate.algebra.arithmetic import (
    ONE,
    ZERO,
    add,
    as_integer,
    as_matrix,
    dimensions,
    multiply,
    transpose,
)
from derive.numeric.evaluate.algebra.matrices import blocks, shift
from derive.numeric.evaluate.analysis.gaussian import conditioned, gaussian_mean
from derive.numeric.evaluate.analysis.limits import infinite_side
from derive.numeric.evaluate.errors import Undefined, Unsupported
from derive.numeric.evaluate.point import Key, Value
from derive.numeric.evaluate.probability.families import law_of
from derive.numeric.evaluate.probability.laws import Law
from derive.tree import Expr, Op, Variable, free_names
from derive.tree import Law as Line
from derive.tree.walk import bound_variables

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

Values = Mapping[Key, Value]
Integrand = Callable[[Values], Value]

_MOST_NESTED = 40
_INDEXED = (Op.SUM, Op.PRODUCT, Op.FOR_ALL)
_BODIES = {Op.EXPECTATION: 1, Op.PROBABILITY: 1, Op.COVARIANCE: 2}


class Draw(NamedTuple):
    """One variable's distribution, and the indices under which its parameters are read."""

    distribution: Expr
    indices: Values


class Network:
    """The variables that a mean runs over, parents first."""

    def __init__(
        self,
        scope: Scope,
        names: frozenset[str],
        find: Callable[[Key], Draw | None],
        hidden: frozenset[str] = frozenset(),
    ) -> None:
        self.scope = scope
        self.names = names
        self.find = find
        self.hidden = hidden
        self.draws: dict[Key, Draw] = {}
        self.parents: dict[Key, list[set[Key]]] = {}  # for each parameter

    def include(self, keys: Iterable[Key]) -> None:
        for key in keys:
            if key in self.parents:
                if key not in self.draws:
                    raise Unsupported("a distribution depends on its own variable")
            elif (draw := self.find(key)) is not None:
                scope = self.scope.binding(draw.indices)
                parents = [list(self.mentioned(arg, scope)) for arg in draw.distribution.args]
                self.parents[key] = list(map(set, parents))
                self.include(parent for group in parents for parent in group)
                self.draws[key] = draw

    def mentioned(self, node: Expr, scope: Scope) -> Iterator[Key]:
        """The members that a value may depend on. It is safe to name too many."""
        unknown, seen, stack = set(self.names), set(), [node]
        while stack:
            node = stack.pop()
            if node in seen or self.names.isdisjoint(free_names(node)):
                continue
            seen.add(node)
            if node.op in _BODIES:
                stack += node.args[_BODIES[node.op] :]
            elif node.op in _INDEXED and _is_known(node.args[2:], unknown):
                for index in scope.span(*node.args[2:]):
                    inner = scope.binding({node.args[1].name: fmpq(index)})
                    yield from self.mentioned(node.args[0], inner)
            else:
                if node.op in (Op.SYMBOL, Op.SLICE) and node.name in self.names:
                    known = _is_known(node.args, unknown)
                    yield from scope.keys(node) if known else self._family(node.name)
                unknown.update(variable.name for variable in bound_variables(node))
                stack += reversed(node.args)

    def _family(self, name: str) -> list[Key]:
        members: list[tuple[tuple[int, ...], Scope]] = [((), self.scope)]
        for span in self.scope.point.context.variables[name].ranges:
            members = [
                ((*indices, i), scope.binding({span.index.name: fmpq(i)}))
                for indices, scope in members
                for i in scope.span(span.first, span.last)
            ]
        return [(name, *indices) for indices, _ in members]

    def at(self, values: Values) -> Scope:
        return self.scope.binding(values, self.hidden)

    def _reading(self, key: Key, values: Values) -> Scope:
        indices = self.draws[key].indices
        return self.at(values).binding(indices) if indices else self.at(values)

    def law(self, key: Key, values: Values) -> Law:
        return law_of(self.draws[key].distribution, self._reading(key, values))

    def mean(self, integrand: Integrand, fixed: Values) -> Value:
        """Over the variables that are not `fixed`, each under its law given its parents."""
        return self._mean(integrand, self._stages(fixed), fixed)

    def _stages(self, fixed: Values) -> list[list[Key]]:
        """Jointly Gaussian variables share a stage, and each other variable has its own."""
        depth: dict[Key, int] = {}  # odd for a normal variable
        for key, draw in self.draws.items():
            if key not in fixed:
                floors = [max((depth.get(p, 0) for p in ps), default=0) for ps in self.parents[key]]
                if draw.distribution.name == "normal":
                    depth[key] = max(floors[0], floors[1] + 1) | 1
                else:
                    depth[key] = (max(floors) + 1) & ~1
        stages: list[list[Key]] = []
        for key in sorted(depth, key=depth.__getitem__):
            if depth[key] % 2 and stages and depth[stages[-1][0]] == depth[key]:
                stages[-1].append(key)
            else:
                stages.append([key])
        if len(stages) > _MOST_NESTED:
            raise Unsupported("an expectation over too many variables")
        return stages

    def _mean(self, integrand: Integrand, stages: Sequence[list[Key]], values: Values) -> Value:
        if not stages:
            return integrand(values)
        stage, rest = stages[0], stages[1:]
        if len(stage) == 1:
            return self.law(stage[0], values).mean_of(
                lambda x: self._mean(integrand, rest, {**values, stage[0]: x}), self.scope
            )
        covariance, drawn = self._gaussian(stage, values)
        return gaussian_mean(
            lambda noise: self._mean(integrand, rest, drawn(noise)), covariance, self.scope
        )

    def _gaussian(
        self, stage: list[Key], values: Values
    ) -> tuple[Value, Callable[[Value], Values]]:
        """The covariance of a stage's stacked noise, and its variables' values given that."""
        spreads = [
            as_matrix(self._reading(key, values).value(self.draws[key].distribution.args[1]))
            for key in stage
        ]
        sizes = [dimensions(spread)[0] for spread in spreads]
        self.scope.spend(sum(sizes) ** 2 * len(sizes) // 50)
        starts = accumulate(sizes, initial=0)
        places = [
            shift(sum(sizes), size, start) for size, start in zip(sizes, starts, strict=False)
        ]
        covariance = blocks(
            [[multiply(a, transpose(place))] for a, place in zip(spreads, places, strict=True)]
        )

        def drawn(noise: Value) -> Values:
            known = dict(values)
            for key, place in zip(stage, places, strict=True):
                law: Any = self.law(key, dict(known))
                known[key] = law.draw(multiply(transpose(place), noise))
            return known

        return covariance, drawn

    def gaussian_mean_given(
        self, integrand: Integrand, observe: Integrand, seen: Value
    ) -> Value | None:
        """The exact conditional mean, or None unless all is jointly Gaussian."""
        stages = self._stages({})
        if len(stages) != 1 or self.draws[stages[0][0]].distribution.name != "normal":
            return None
        covariance, drawn = self._gaussian(stages[0], {})
        posterior = conditioned(lambda noise: observe(drawn(noise)), seen, covariance)
        if posterior is None:
            return None
        mean, spread = posterior
        return gaussian_mean(lambda noise: integrand(drawn(add(mean, noise))), spread, self.scope)


def _is_known(indices: Iterable[Expr], unknown: set[str]) -> bool:
    return all(unknown.isdisjoint(free_names(index)) for index in indices)


def declared_draw(variable: Variable, key: Key, scope: Scope) -> Draw | None:
    """From the line that covers this member, if one does."""
    indices = () if isinstance(key, str) else key[1:]
    for line in variable.laws:
        if len(line.indices) == len(indices):
            found = _matching(line, indices, scope)
            if found is not None:
                return Draw(line.distribution, found)
    return None


def _matching(line: Line, indices: Sequence[int], scope: Scope) -> Values | None:
    """The values of a line's own indices that make it speak of this member."""
    own = [span.index.name for span in line.ranges]
    found: dict[Key, Value] = {}
    for written, wanted in zip(line.indices, indices, strict=True):
        for name in [name for name in own if name in free_names(written) and name not in found][:1]:
            start, next_one = (
                scope.binding({**found, name: i}).value(written) for i in (ZERO, ONE)
            )
            if start == next_one:
                raise Undefined("an index does not vary")
            found[name] = (wanted - start) / (next_one - start)
        if scope.binding(dict(found)).value(written) != wanted:
            return None
    inner = scope.binding(found)
    for span in line.ranges:
        if (index := found.get(span.index.name)) is None:
            continue
        too_low = not infinite_side(span.first) and index < inner.value(span.first)
        too_high = not infinite_side(span.last) and index > inner.value(span.last)
        if too_low or too_high or as_integer(index) is None:
            return None
    return found
