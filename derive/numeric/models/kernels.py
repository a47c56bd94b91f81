"""Concrete densities in the place of one arbitrary factor: a table on bins, or a smooth one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import mul
from random import Random

from flint import fmpq, fmpq_mat

from derive.evidence import Shown
from derive.numeric.evaluate import (
    Key,
    Scope,
    Unsupported,
    Value,
    entries,
    is_exact,
    matrix,
    multiply,
)
from derive.numeric.models import joint
from derive.numeric.models.bins import Bins
from derive.numeric.models.factors import Factor
from derive.numeric.models.keys import label, shown, symbol_of
from derive.tree import Expr, Op, Shape, build


def _affine(inputs: Sequence[Value], rng: Random) -> Value:
    start = fmpq(rng.randint(-2, 2), 2)
    return sum((x * fmpq(rng.choice([-2, -1, 1, 2, 3]), 2) for x in inputs), start)


def _masses(count: int, inputs: Sequence[Value], rng: Random, extreme: bool = False) -> list[Value]:
    """A positive law on `count` cells that is smooth in the `inputs`. Some are lopsided."""
    choices: Sequence[int] = rng.choice([(1, 2, 3, 4), (1, 2, 3, 5), (1, 1, 2, 30), (1, 9, 1000)])
    if extreme:
        choices = (1, 10 ** rng.choice((0, 3, 6, 60, 600)))
    weights = [fmpq(rng.choice(choices)) for _ in range(count)]
    if count > 1 and len(set(weights)) == 1:
        weights[0] += 1
    if inputs:
        lines = [_affine(inputs, rng) for _ in weights]
        weights = [weight + line * line for weight, line in zip(weights, lines, strict=True)]
    return joint.normalised(weights)


class Tabled:
    """Constant on each cell of the bins of its variables and conditions."""

    def __init__(self, factor: Factor, bins: Mapping[Key, Bins], seed: str, extreme: bool) -> None:
        self.factor, self.bins, self.seed, self.extreme = factor, bins, seed, extreme
        self.counts = [len(bins[key].volumes) for key in factor.keys]
        place = {key: number for number, key in enumerate(factor.keys)}
        self.rules = [
            joint.Independence(*(frozenset(place[key] for key in part) for part in split))
            for split in factor.splits
        ]
        # The inputs are kept, so that the ids by which inexact ones are told apart stay theirs.
        self._tables: dict[object, tuple[object, dict[tuple[int, ...], joint.Table]]] = {}

    def marginal(self, keys: frozenset[Key], scope: Scope, where: Callable[[Key], int]) -> Value:
        """The density of those of its variables that are among `keys`."""
        chosen = [(i, key) for i, key in enumerate(self.factor.keys) if key in keys]
        cell = tuple(where(key) for _, key in chosen)
        volume = fmpq(1)
        for (place, key), number in zip(chosen, cell, strict=True):
            if place >= len(self.factor.conditions):
                volume *= self.bins[key].volumes[number]
        return self._table(tuple(place for place, _ in chosen), scope)[cell] / volume

    def _table(self, places: tuple[int, ...], scope: Scope) -> joint.Table:
        values = [scope.lookup(key) for key in self.factor.parameters]
        tag = tuple(str(value) if is_exact(value) else id(value) for value in values)
        whole = tuple(range(len(self.counts)))
        if tag not in self._tables:
            inputs = [entry for value in values for entry in entries(value)]
            self._tables[tag] = values, {whole: self._drawn(inputs)}
        tables = self._tables[tag][1]
        if places not in tables:
            tables[places] = joint.marginal(tables[whole], places)
        return tables[places]

    def _drawn(self, inputs: Sequence[Value]) -> joint.Table:
        rng, given = Random(self.seed), len(self.factor.conditions)
        every = joint.cells(self.counts)
        is_strong = not inputs and len(self.counts) > 1 and rng.random() < 0.25
        if is_strong and all(rule.given for rule in self.rules):
            return self._conditioned(joint.nearly_equal(self.counts, rng))
        if not self.rules:
            count = reduce(mul, self.counts[given:], 1)
            rows = [_masses(count, inputs, rng, self.extreme) for _ in range(len(every) // count)]
            return dict(zip(every, (mass for row in rows for mass in row), strict=True))
        marginals = [_masses(count, inputs, rng) for count in self.counts]
        table = joint.independent(marginals)
        if changes := joint.interactions(marginals, self.rules, rng):
            step = {c: table[c] * sum(change[c] for change in changes) for c in every}
            if self.factor.parameters:  # one scale that is safe at every parameter
                table = {c: table[c] + step[c] / (len(changes) + 1) for c in every}
            else:
                table = joint.perturbed(table, step, rng)
        return self._conditioned(table)

    def _conditioned(self, table: joint.Table) -> joint.Table:
        given = len(self.factor.conditions)
        table = joint.conditionally_independent(table, self.rules)
        sums = joint.marginal(table, range(given))
        return {cell: mass / sums[cell[:given]] for cell, mass in table.items()}

    def describe(self, scope: Scope) -> Shown:
        factor, rows = self.factor, {}
        for cell, mass in self._table(tuple(range(len(self.counts))), scope).items():
            parts = [
                f"{label(key)} {self.bins[key].title(number)}"
                for key, number in zip(factor.keys, cell, strict=True)
            ]
            given, own = parts[: len(factor.conditions)], parts[len(factor.conditions) :]
            rows[f"Pr[{' | '.join(', '.join(part) for part in (own, given) if part)}]"] = str(mass)
        described: dict[str, Shown] = {**rows}
        if factor.parameters:
            described["note"] = f"a rational function of {', '.join(map(label, factor.parameters))}"
        return described


class Smooth:
    """A chain of normal laws whose means are affine in what came before.

    If `skewed`, each is also tilted by a polynomial, since much holds for normal laws alone.
    """

    def __init__(self, factor: Factor, bins: Mapping[Key, Bins], seed: str, skewed: bool) -> None:
        self.factor, self.bins, self.seed, self.skewed = factor, bins, seed, skewed
        middle = {key for split in factor.splits for key in split[2]}
        order = sorted(factor.variables, key=lambda key: (key not in middle, key not in bins))
        self.parents = {
            key: [
                other
                for other in (*factor.conditions, *order[:place])
                if not any({key, other} & a and {key, other} & b for a, b, _ in factor.splits)
            ]
            for place, key in enumerate(order)
        }

    def value(self, scope: Scope) -> Value:
        return reduce(multiply, (self._kernel(key, scope) for key in self.parents), fmpq(1))

    def _draw(self, key: Key, scope: Scope) -> tuple[Random, list[Value], list[Value]]:
        parents = self.parents[key]
        cell = [self.bins[p].holding(scope.lookup(p)) for p in parents if p in self.bins]
        inputs = [x for p in parents if p not in self.bins for x in entries(scope.lookup(p))]
        parameters = [x for p in self.factor.parameters for x in entries(scope.lookup(p))]
        return Random(f"{self.seed} {key} {cell}"), inputs, parameters

    def _normal(self, key: Key, scope: Scope) -> tuple[list[Value], list[list[Value]]]:
        rng, inputs, parameters = self._draw(key, scope)
        size = len(entries(scope.lookup(key)))
        mean = [_affine(inputs + parameters, rng) for _ in range(size)]
        root = fmpq_mat(size, size, [rng.randint(-1, 1) for _ in range(size * size)])
        spread = _affine(parameters, rng)
        diagonal = fmpq(1, rng.choice([1, 2, 40])) + spread * spread
        rows = (root * root.transpose() / 2).tolist()
        return mean, [
            [x + diagonal if i == j else x for j, x in enumerate(row)] for i, row in enumerate(rows)
        ]

    def _kernel(self, key: Key, scope: Scope) -> Value:
        if key in self.bins:
            rng, inputs, parameters = self._draw(key, scope)
            masses = _masses(len(self.bins[key].values), inputs + parameters, rng)
            return masses[self.bins[key].holding(scope.lookup(key))]
        variable = symbol_of(key, scope.point.context)
        shape = variable.shape
        if shape.columns.fixed != 1:
            raise Unsupported("a smooth arbitrary density of a matrix")
        mean, covariance = self._normal(key, scope)
        values: dict[Key, Value] = (
            {"#mean": mean[0], "#covariance": covariance[0][0]}
            if shape.is_scalar
            else {"#mean": matrix([[x] for x in mean]), "#covariance": matrix(covariance)}
        )
        moments = (
            build.symbol("#mean", shape),
            build.symbol("#covariance", Shape(shape.rows, shape.rows)),
        )
        law = Expr(Op.DISTRIBUTION, moments, shape, "normal")
        density = scope.binding(values).value(Expr(Op.PDF, (variable, law)))
        if not self.skewed:
            return density
        shifted = entries(scope.lookup(key))[0] - mean[0] + 1
        return multiply(density, (shifted * shifted + 1) / (covariance[0][0] + 2))

    def describe(self, scope: Scope) -> Shown:
        rows: dict[str, Shown] = {}
        for key in self.parents:
            if key in self.bins:
                rng, inputs, parameters = self._draw(key, scope)
                masses = _masses(len(self.bins[key].values), inputs + parameters, rng)
                rows[label(key)] = f"masses {', '.join(map(str, masses))}"
            else:
                mean, covariance = self._normal(key, scope)
                law = f"normal, mean {shown(matrix([mean]))}, variance {shown(matrix(covariance))}"
                tilt = ", reweighted by 1 + (1 + first coordinate − its mean)²"
                rows[label(key)] = law + (tilt if self.skewed else "")
            if parents := [*self.parents[key], *self.factor.parameters]:
                rows[label(key)] = f"{rows[label(key)]}, at this {', '.join(map(label, parents))}"
        return rows
