"""Coordinates for the points near a draft, along which its matrices keep their properties."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from random import Random

from flint import fmpq, fmpq_mat

from derive.numeric.evaluate import Key, Value, entries, is_exact
from derive.numeric.sampling.draft import Draft
from derive.numeric.sampling.matrices import FULL_RANK, RIGID, cayley, identity
from derive.numeric.sampling.mending import Mender, is_equality
from derive.tree import Property

_PLAIN_RIGID = (RIGID | FULL_RANK) - {Property.PERMUTATION}


class Chart:
    """The draft itself is at zero, and a step of 1 changes a value by about its own size."""

    def __init__(self, draft: Draft, keys: Iterable[Key]) -> None:
        self.draft = draft
        self.parts: dict[Key, tuple[int, Callable[[Sequence[fmpq]], Value]]] = {}
        for key in keys:
            slot, value = draft.layout.slots[key], draft.values[key]
            if not is_exact(value) or slot.integer:
                continue
            if slot.patterns:
                is_full = len(slot.patterns) > slot.rows
                if is_full and Property.POSITIVE_SEMIDEFINITE in slot.properties:
                    self.parts[key] = slot.rows**2, partial(_congruent, value)
                else:
                    self.parts[key] = len(slot.patterns), partial(self._shifted, key)
            elif slot.properties <= _PLAIN_RIGID and not slot.scalar:
                size = max(slot.rows, slot.columns)
                self.parts[key] = size * (size - 1) // 2, partial(_turned, value)
        self.size = sum(count for count, _ in self.parts.values())
        equated = (used for c, used in draft.layout.constraints.items() if is_equality(c))
        self._can_be_mended = any(draft.coordinates(self.parts.keys() & used) for used in equated)

    def at(self, x: Sequence[fmpq]) -> Draft | None:
        """None outside the assumptions."""
        values, used = {}, 0
        for key, (count, move) in self.parts.items():
            if any(steps := x[used : used + count]):
                values[key] = move(steps)
            used += count
        draft = self.draft.changed(values)
        if draft.is_valid(values):
            return draft
        if self._can_be_mended and all(map(draft.has_properties, values)):
            return Mender(self.parts.keys(), Random(0)).mend(draft, rounds=3)
        return None

    def _shifted(self, key: Key, steps: Sequence[fmpq]) -> Value:
        largest = max(map(abs, entries(self.draft.values[key]))) or fmpq(1)
        scale = fmpq(2) ** (largest.p.bit_length() - largest.q.bit_length())
        coordinates = self.draft.coordinates([key])
        return self.draft.moved(coordinates, [scale * step for step in steps]).values[key]


def _congruent(value: fmpq_mat, steps: Sequence[fmpq]) -> fmpq_mat:
    size = value.nrows()
    factor = identity(size) + fmpq_mat(size, size, list(steps))
    return factor * value * factor.transpose()


def _turned(value: fmpq_mat, steps: Sequence[fmpq]) -> fmpq_mat:
    size, rest = max(value.nrows(), value.ncols()), iter(steps)
    upper = [next(rest) if i < j else 0 for i in range(size) for j in range(size)]
    turn = cayley(fmpq_mat(size, size, upper))
    return turn * value if value.nrows() == size else value * turn
