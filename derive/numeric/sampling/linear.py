"""Exact solutions of equations, for the values that enter them linearly."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from random import Random

from flint import fmpq, fmpq_mat

from derive.numeric.evaluate import Key, NoValue, Value, entries, precision
from derive.numeric.sampling.draft import Coordinate, Draft
from derive.numeric.sampling.numbers import EXTREMAL, Manner, Palette
from derive.tree import Expr

MOST_UNKNOWNS = 120

# Relations whose left side minus right side is to equal the given entries, or else zero.
Slack = Sequence[fmpq] | None
Goals = Mapping[Expr, Slack]


def residuals(draft: Draft, goals: Goals, bits: int = 256) -> list[Value]:
    """What is left of each goal, entry by entry. Raises NoValue."""
    scope = draft.scope(bits)
    result: list[Value] = []
    with precision(bits):
        for relation, slack in goals.items():
            left, right = (entries(scope.value(side)) for side in relation.args)
            gaps = [a - b for a, b in zip(left, right, strict=True)]
            result += gaps if slack is None else [a - b for a, b in zip(gaps, slack, strict=True)]
    return result


def _exact_residuals(draft: Draft, goals: Goals) -> list[fmpq] | None:
    try:
        found = residuals(draft, goals)
    except NoValue:
        return None
    return found if all(isinstance(number, fmpq) for number in found) else None


def is_affine(draft: Draft, goals: Goals, keys: Sequence[Key], random: Random) -> bool:
    """Whether the goals are exactly linear along a random line in these values."""
    coordinates = draft.coordinates(keys)
    if not 0 < len(coordinates) <= MOST_UNKNOWNS:
        return False
    direction = Palette(random, Manner.GENERIC).numbers(len(coordinates))
    here = _exact_residuals(draft, goals)
    ahead = here and _exact_residuals(draft.moved(coordinates, direction), goals)
    far = ahead and _exact_residuals(draft.moved(coordinates, [2 * d for d in direction]), goals)
    if not (here and ahead and far):
        return False
    return all(a + c == 2 * b for a, b, c in zip(here, ahead, far, strict=True))


def solve(draft: Draft, goals: Goals, keys: Sequence[Key], random: Random) -> Draft | None:
    """A solution near the draft, for goals that are affine in `keys`."""
    coordinates = draft.coordinates(keys)
    random.shuffle(coordinates)
    if (here := _exact_residuals(draft, goals)) is None:
        return None
    columns = []
    for coordinate in coordinates:
        if (there := _exact_residuals(draft.moved([coordinate], [fmpq(1)]), goals)) is None:
            return None
        columns.append([b - a for a, b in zip(here, there, strict=True)])
    reduced, rank = fmpq_mat([*columns, [-r for r in here]]).transpose().rref()
    rows = reduced.tolist()[:rank]
    pivots = [next(place for place, number in enumerate(row) if number) for row in rows]
    if not rows or pivots[-1] == len(coordinates):
        return None if rows else draft
    manner = draft.recipe.manner
    if manner.is_simple and manner not in EXTREMAL and random.random() < 0.7:
        return draft.moved([coordinates[place] for place in pivots], [row[-1] for row in rows])
    return draft.moved(coordinates, _least_step(draft, coordinates, rows))


def rescaled(draft: Draft, goals: Goals, keys: Sequence[Key]) -> Draft | None:
    """A solution that only multiplies the values by one positive number, and so keeps signs."""
    here = _exact_residuals(draft, goals)
    doubled = _exact_residuals(draft.changed({key: 2 * draft.values[key] for key in keys}), goals)
    for a, b in zip(here or (), doubled or (), strict=False):
        if a != b and (factor := 1 + a / (a - b)) > 0:
            scaled = draft.changed({key: factor * draft.values[key] for key in keys})
            left = _exact_residuals(scaled, goals)
            return scaled if left and not any(left) else None
    return None


def _least_step(draft: Draft, coordinates: list[Coordinate], rows: list[list[fmpq]]) -> list[fmpq]:
    """The shortest step that solves `rows`, which is the likeliest to keep signs and bounds."""
    bounded = {cell[0] for cell in draft.layout.bounds}
    weights = [
        (abs(draft.at((key, pattern))) or fmpq(1, 1000))
        if key in bounded
        else fmpq(1, len(pattern))
        for key, pattern in coordinates
    ]
    system = fmpq_mat([row[:-1] for row in rows])
    weighted = fmpq_mat([[a * w for a, w in zip(row, weights, strict=False)] for row in rows])
    multipliers = (system * weighted.transpose()).solve(fmpq_mat([row[-1:] for row in rows]))
    return list((weighted.transpose() * multipliers).entries())
