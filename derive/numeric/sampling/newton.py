"""Solutions of nonlinear equations: rational where possible, else boxes proved to hold one."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from random import Random

from flint import arb, arb_mat, fmpq, fmpq_mat

from derive.numeric.evaluate import (
    Dual,
    Key,
    NoValue,
    Value,
    entries,
    level,
    new_level,
    precision,
    subtract,
)
from derive.numeric.sampling.draft import POINT_BITS, Coordinate, Draft
from derive.numeric.sampling.linear import Goals, residuals
from derive.numeric.sampling.numbers import EXTREMAL, rounded
from derive.numeric.sampling.space import name_of

MOST_UNKNOWNS = 40
_ROUGH_BITS = 192
_ROUGH_ERROR = arb(2) ** -130
_SENSES = {">": 1, ">=": 1, "<": -1, "<=": -1}
_BOX = arb(2) ** (200 - POINT_BITS)


def solve(draft: Draft, goals: Goals, free: Set[Key], random: Random) -> Draft | None:
    """A draft that meets the goals. Equalities that it does not vouch for may be approximate.

    An inequality is met by any margin beyond its slack.
    """
    mentioned = [key for goal in goals for key in draft.layout.constraints.get(goal, free)]
    keys = [key for key in draft.layout.slots if key in free and key in mentioned]
    equations = _senses(draft, goals).count(0)
    names = list(dict.fromkeys(map(name_of, keys)))
    # Holding some values still keeps the method from sliding to the solution where all is zero.
    held = len(names) if draft.recipe.nonlinear else random.randrange(len(names) or 1)
    for name in random.sample(names, held):
        others = [key for key in keys if name_of(key) != name]
        if sum(len(draft.layout.slots[key].loose_patterns) for key in others) > equations > 0:
            keys = others
    coordinates = [(key, way) for key in keys for way in draft.layout.slots[key].loose_patterns]
    if not 0 < len(coordinates) <= MOST_UNKNOWNS:
        return None
    try:
        with precision(POINT_BITS):
            start = [rounded(draft.at(c), 10**12) for c in coordinates]
            return _solve(System(_without(draft, keys), goals, coordinates), start, random)
    except (NoValue, ZeroDivisionError):
        return None


def _senses(draft: Draft, goals: Goals) -> list[int]:
    """For each residual: 1 if it may be positive, -1 if negative, 0 if it has to vanish."""
    return [
        _SENSES.get(goal.name, 0)
        for goal in goals
        for _ in range(prod(size.at(draft.sizes) for size in goal.args[0].shape))
    ]


def _without(draft: Draft, keys: Sequence[Key]) -> Draft:
    """The draft with zeros for these values, so that a step from there sets them."""
    slots = {key: draft.layout.slots[key] for key in keys}
    return draft.changed(
        {
            key: fmpq(0) if slot.scalar else fmpq_mat(slot.rows, slot.columns)
            for key, slot in slots.items()
            if slot.loose_patterns
        }
    )


@dataclass(frozen=True)
class System:
    origin: Draft
    goals: Goals
    coordinates: Sequence[Coordinate]

    def at(self, x: Sequence[Value]) -> Draft:
        return self.origin.moved(self.coordinates, x)

    def values(self, x: Sequence[Value], bits: int) -> list[arb]:
        found = zip(residuals(self.at(x), self.goals, bits), self.senses, strict=True)
        return [arb(0 if sense * r > 0 else r) for r, sense in found]

    @cached_property
    def senses(self) -> list[int]:
        return _senses(self.origin, self.goals)

    def jacobian(self, x: Sequence[Value], columns: Sequence[int], bits: int) -> arb_mat:
        """Over a box, it encloses the derivatives at every point of it."""
        draft, own = self.at(x), new_level()
        directions: dict[Key, list[Value]] = {}
        for place, column in enumerate(columns):
            key = self.coordinates[column][0]
            tangents = directions.setdefault(key, [self.origin.values[key]] * len(columns))
            tangents[place] = self.origin.moved([self.coordinates[column]], [fmpq(1)]).values[key]
        duals = {key: Dual(own, draft.values[key], along) for key, along in directions.items()}
        scope = draft.changed(duals).scope(bits)
        scope.spend(len(columns) ** 2)
        rows: list[Sequence[Value]] = []
        for goal in self.goals:
            gap = subtract(*map(scope.value, goal.args))
            if level(gap) < own:
                rows += [[0] * len(columns)] * len(entries(gap))
            else:
                rows += zip(*map(entries, gap.tangents), strict=True)
        return arb_mat([list(row) for row in rows])

    def descend(
        self, x: list[Value], columns: Sequence[int], bits: int, steps: int, bold: int = 0
    ) -> tuple[list[Value], bool]:
        """Levenberg and Marquardt's method: where it ends, and whether that is a solution.

        The first `bold` steps may go uphill, which lets them leave a local minimum.
        """
        here, damping = self.values(x, bits), arb(1) / (2**20 if bold else 64)
        errors: list[arb] = []
        for _ in range(steps):
            errors.append(error := _squares(here))
            if len(errors) > max(6, bold + 2) and error > errors[-5] / 4:
                break
            if error < (_ROUGH_ERROR if bits == _ROUGH_BITS else _BOX**2 / 2**200):
                return x, True
            table = self.jacobian(x, columns, bits).mid().tolist()
            idle = (sense and r.is_zero() for sense, r in zip(self.senses, here, strict=True))
            jacobian = arb_mat(
                [[0] * len(columns) if i else row for i, row in zip(idle, table, strict=True)]
            )
            across = jacobian.transpose()
            for _ in range(8):
                normal = across * jacobian
                for i in range(len(columns)):
                    normal[i, i] += damping * error.sqrt().max(arb(2) ** -(POINT_BITS // 3))
                step = normal.solve(across * arb_mat([[r.mid()] for r in here]), algorithm="approx")
                moved = list(x)
                for column, length in zip(columns, step.entries(), strict=True):
                    moved[column] = (x[column] - length).mid()
                try:
                    there = self.values(moved, bits)
                except NoValue:
                    there = here
                if there is not here and _squares(there) < error * (
                    10**4 if len(errors) < bold else 1
                ):
                    x, here, damping = moved, there, damping / 4
                    break
                damping *= 16
            else:
                break
        return x, False

    def exactly(self, x: Sequence[Value], denominator: int) -> Draft | None:
        draft = self.at([rounded(number, denominator) for number in x])
        return draft if all(map(draft.holds, self.goals)) else None


def _squares(numbers: Sequence[arb]) -> arb:
    return sum((r.mid() * r.mid() for r in numbers), arb(0)).mid()


def _solve(system: System, start: list[Value], random: Random) -> Draft | None:
    everything, bold = range(len(start)), 12 * system.origin.recipe.nonlinear
    rough, converged = system.descend(start, everything, _ROUGH_BITS, 24, bold)
    for denominator in (4, 1000, 10**12):
        if found := system.exactly(rough, denominator):
            return found
    sides = [goal for goal in system.goals if goal.name in _SENSES]
    system = replace(
        system, goals={g: slack for g, slack in system.goals.items() if g not in sides}
    )
    if not (converged and system.goals):
        return None
    rows, columns = _pivots(system.jacobian(rough, everything, _ROUGH_BITS), arb(10) ** -9)
    coarsest = 1000 if system.origin.recipe.manner in EXTREMAL else random.choice((1, 2, 4))
    for denominator in (coarsest, 30, 10**12) if columns else ():
        # With the other coordinates at simple fractions, the pivots are often rational too.
        x = [rough[k] if k in columns else rounded(rough[k], denominator) for k in everything]
        near, converged = system.descend(x, columns, _ROUGH_BITS, 12)
        if converged and all(map(system.at(near).holds, sides)):
            fine, converged = system.descend(near, columns, POINT_BITS, 12)
            if converged:
                break
    else:
        return None
    if found := system.exactly(fine, 10**40):
        return found
    box = [arb(fine[k], _BOX) if k in columns else fine[k] for k in everything]
    draft = system.at(box)
    if _spans(system, fine, len(rows), random) and _holds_root(system, fine, box, rows, columns):
        return draft.changed({}, [goal for goal in system.goals if goal.name == "="])
    return draft


def _pivots(matrix: arb_mat, tolerance: arb) -> tuple[list[int], list[int]]:
    """The rows and columns of a largest well-conditioned square part."""
    table = dict(enumerate(matrix.mid().tolist()))
    rows: list[int] = []
    columns: list[int] = []
    while table:
        size, i, j = max((abs(a), i, j) for i, row in table.items() for j, a in enumerate(row))
        if size < tolerance:
            break
        pivot = table.pop(i)
        for k, row in table.items():
            factor = row[j] / pivot[j]
            table[k] = [(a - factor * b).mid() for a, b in zip(row, pivot, strict=True)]
        rows.append(i)
        columns.append(j)
    return rows, columns


def _spans(system: System, x: Sequence[Value], rank: int, random: Random) -> bool:
    """Whether all the equations are fixed combinations of `rank` of them, as by symmetry."""
    if rank == len(system.values(x, _ROUGH_BITS)):
        return True
    nearby = ([a + fmpq(random.getrandbits(60), 2**66) for a in x] for _ in range(rank + 3))
    samples = arb_mat([system.values(point, POINT_BITS) for point in nearby])
    return len(_pivots(samples, arb(2) ** (300 - POINT_BITS))[0]) == rank


def _holds_root(
    system: System, centre: list[Value], box: list[Value], rows: list[int], columns: list[int]
) -> bool:
    """Krawczyk's test: the box holds a root if the Newton map sends it into its own interior."""
    draft = system.at(centre)
    values = residuals(draft, system.goals, POINT_BITS)
    if draft.scope(POINT_BITS).estimated:
        return False
    table = system.jacobian(box, columns, POINT_BITS).tolist()
    slopes = arb_mat([table[i] for i in rows])
    inverse = slopes.mid().inv().mid()
    contraction = -inverse * slopes
    for i in range(len(rows)):
        contraction[i, i] += 1
    offsets = arb_mat([[arb(0, _BOX)]] * len(rows))
    image = contraction * offsets - inverse * arb_mat([[values[i]] for i in rows])
    return all(abs(shift) < _BOX / 2 for shift in image.entries())
