"""Finite joint laws that meet given independences, and are dependent wherever they may be."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import combinations, product
from operator import mul
from random import Random
from typing import NamedTuple

from flint import fmpq

from derive.numeric.evaluate import Unsupported, Value

Cell = tuple[int, ...]
Table = dict[Cell, Value]

MOST_CELLS = 1100


class Independence(NamedTuple):
    """Between positions of a cell."""

    left: frozenset[int]
    right: frozenset[int]
    given: frozenset[int] = frozenset()

    def forbids(self, group: frozenset[int]) -> bool:
        inside = group <= self.left | self.right | self.given
        return inside and bool(group & self.left) and bool(group & self.right)


def cells(counts: Sequence[int]) -> list[Cell]:
    if reduce(mul, counts, 1) > MOST_CELLS:
        raise Unsupported("the joint table would be too large")
    return list(product(*map(range, counts)))


def normalised(weights: Sequence[Value]) -> list[Value]:
    total = sum(weights[1:], weights[0])
    return [weight / total for weight in weights]


def marginal(table: Table, places: Sequence[int]) -> Table:
    sums: Table = {}
    for cell, mass in table.items():
        part = tuple(cell[place] for place in places)
        sums[part] = sums[part] + mass if part in sums else mass
    return sums


def independent(marginals: Sequence[Sequence[Value]]) -> Table:
    return {
        cell: reduce(mul, (masses[i] for masses, i in zip(marginals, cell, strict=True)), fmpq(1))
        for cell in cells([len(masses) for masses in marginals])
    }


def interactions(
    marginals: Sequence[Sequence[Value]], rules: Sequence[Independence], rng: Random, each: int = 1
) -> list[Table]:
    """Relative changes to the product law, each at most 1 in size, that keep the marginals.

    Each is a product of centred functions of a group of variables, so it vanishes when one of them
    is summed out. Groups of three or more are what makes independence merely pairwise.
    """
    places = [place for place, masses in enumerate(marginals) if len(masses) > 1]

    def allowed(size: int) -> list[tuple[int, ...]]:
        groups = combinations(places, size)
        return [g for g in groups if not any(rule.forbids(frozenset(g)) for rule in rules)]

    larger = [group for size in range(3, len(places) + 1) for group in allowed(size)]
    groups = allowed(2) * each + rng.sample(larger, min(len(larger), 4))
    every = cells([len(masses) for masses in marginals])
    changes = []
    for group in groups:
        scores = {place: _centred(marginals[place], rng) for place in group}
        changes.append({c: reduce(mul, (scores[i][c[i]] for i in group)) for c in every})
    return changes


def _centred(masses: Sequence[Value], rng: Random) -> list[Value]:
    scores = [fmpq(k, len(masses)) for k in rng.sample(range(len(masses) + 1), len(masses))]
    mean = sum(mass * score for mass, score in zip(masses, scores, strict=True))
    return [score - mean for score in scores]


def perturbed(table: Table, change: Table, rng: Random) -> Table:
    """`table` plus a multiple of `change` that goes well towards the edge of the positive laws."""
    room = [table[cell] / -step for cell, step in change.items() if step < 0]
    if not room:
        return table
    scale = min(room) * rng.choice([fmpq(1, 2), fmpq(9, 10)])
    return {cell: mass + scale * change[cell] for cell, mass in table.items()}


def _factorised(table: Table, rule: Independence) -> Table:
    """The law in which `left` and `right` are independent, with all else as it was."""
    groups = [
        sorted(rule.given | extra)
        for extra in (rule.left, rule.right, frozenset[int](), rule.left | rule.right)
    ]
    sums = [marginal(table, group) for group in groups]
    result = {}
    for cell, mass in table.items():
        a, b, c, d = (s[tuple(cell[i] for i in g)] for s, g in zip(sums, groups, strict=True))
        result[cell] = mass * a * b / (c * d)
    return result


def conditionally_independent(table: Table, rules: Sequence[Independence]) -> Table:
    """One step for each conditional rule. A later step may undo an earlier, so check after."""
    return reduce(_factorised, (rule for rule in rules if rule.given), table)


def nearly_equal(counts: Sequence[int], rng: Random) -> Table:
    """A positive law under which the variables mostly fall into bins of the same number."""
    every = cells(counts)
    weights = [fmpq(rng.randint(1, 3) * (300 if len(set(cell)) == 1 else 1)) for cell in every]
    return dict(zip(every, normalised(weights), strict=True))
