"""Shrinking a counterexample: first to the smallest sizes, then to the simplest numbers.

Every step is checked in full, so the result meets the assumptions and surely fails.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from flint import fmpq, fmpq_mat

from derive.numeric.cases import Case, Visit
from derive.numeric.evaluate import Key, Value, is_exact, work_done
from derive.numeric.sampling import Draft, Manner, Recipe
from derive.numeric.sampling.mending import Mender, is_equality
from derive.numeric.sampling.numbers import rounded
from derive.numeric.statements import Truth

# In evaluated nodes, for each of the two passes.
_WORK = 6000
_MOST_TRIALS = 40
_RESIZING = (Manner.SMALL, Manner.GENERIC)


def shrink(case: Case, visit: Visit, zeal: int) -> Visit:
    shrinker = Shrinker(case, visit, zeal)
    shrinker.sizes()
    shrinker.numbers()
    return shrinker.best


class Shrinker:
    def __init__(self, case: Case, visit: Visit, zeal: int) -> None:
        self.case, self.best, self.zeal = case, visit, zeal
        self.limit = self.trials = 0

    @property
    def draft(self) -> Draft:
        return self.best.draft

    def _begin_pass(self, generous: bool = False) -> None:
        generosity = 10 if generous or self.zeal == 2 else 1
        self.limit, self.trials = work_done() + _WORK * generosity, _MOST_TRIALS * generosity

    def _is_spent(self) -> bool:
        return self.trials <= 0 or work_done() > self.limit

    def _accepts(self, draft: Draft | None, simple: bool = False) -> bool:
        self.trials -= 1
        if draft is None:
            return False
        visit = self.case.visit(draft, self.zeal, simple=simple)
        if refutes := bool(visit.ruling and visit.ruling.truth is Truth.FALSE):
            self.best = visit
        return refutes

    def sizes(self) -> None:
        self._begin_pass()
        tried = {tuple(self.draft.sizes.values())}
        improved = True
        while improved and not self._is_spent():
            improved = False
            for sizes in self._smaller_sizes():
                if tuple(sizes.values()) not in tried and not self._is_spent():
                    tried.add(tuple(sizes.values()))
                    if improved := self._resized(sizes):
                        break

    def _smaller_sizes(self) -> Iterator[dict[str, int]]:
        sizes = self.draft.sizes
        for cap in (1, 2):
            yield {name: min(k, cap) for name, k in sizes.items()}
        for name, k in sizes.items():
            for smaller in (1, k // 2, k * 3 // 4, k - 1):
                if 0 < smaller < k:
                    yield sizes | {name: smaller}
                    yield {other: smaller if j == k else j for other, j in sizes.items()}

    def _resized(self, sizes: dict[str, int]) -> bool:
        sampler, recipe = self.case.sampler, self.draft.recipe
        if not sampler.integers.allows(sizes):
            return False
        manners = (
            dict.fromkeys((*_RESIZING, recipe.manner))
            if self.case.space.has_values
            else [recipe.manner]
        )
        recipes = [
            Recipe(recipe.seed + turn, manner, {}, sizes, recipe.persistent, curve=recipe.curve)
            for turn in range(1 + self.zeal)
            for manner in manners
        ]
        return any(self._accepts(sampler.sample(recipe)) for recipe in recipes)

    def numbers(self) -> None:
        self._begin_pass()
        if self.draft.functions or any(len(k) > 1 for k in self.draft.layout.constraints.values()):
            # Values that assumptions tie together can only be replaced all at once.
            self._begin_pass(generous=any(map(is_equality, self.draft.layout.constraints)))
            for draft in self._simpler_wholes():
                is_simpler = draft and (
                    draft.functions or sum(draft.lengths()) < sum(self.draft.lengths())
                )
                if self._is_spent() or (
                    is_simpler and self._accepts(draft) and _is_plain(self.draft)
                ):
                    break
            self._begin_pass()
        if len(self.draft.values) > 1:
            self._try({key: self._plainest(key) for key in self.draft.layout.slots})
        for key in self.draft.layout.slots:
            self._simplify(key)
        for key in self.draft.layout.slots:
            self._simplify_entries(key)
        ruling = self.best.ruling
        if self.draft.supplied or (ruling and (ruling.twin or ruling.at)):
            plain = replace(self.draft, recipe=replace(self.draft.recipe, plain_outcomes=True))
            if not self._accepts(plain, simple=True):
                self._accepts(self.draft, simple=True)

    def _simpler_wholes(self) -> Iterator[Draft | None]:
        """Fresh draws of small integers, in turn with rounded values moved back onto the rest."""
        draft = self.draft
        if _is_plain(draft) and not draft.functions:
            return
        is_irrational = not all(map(is_exact, draft.values.values()))
        for seed in range(self.trials // 20 + 2):
            simple = Recipe(seed, Manner.SMALL, pins=draft.sizes, persistent=is_irrational)
            yield self.case.sampler.sample(simple)
            if not draft.model and any(map(is_equality, draft.layout.constraints)):
                loose = (key for key, slot in draft.layout.slots.items() if slot.patterns)
                values = {key: _on_grid(draft.values[key], 2 ** (seed % 5)) for key in loose}
                coarse = replace(draft.changed(values), recipe=simple)
                if all(map(coarse.has_properties, values)):
                    yield Mender(draft.layout.slots.keys(), Random(seed)).mend(coarse, rounds=6)

    def _try(self, values: dict[Key, Value]) -> bool:
        if self._is_spent() or self.draft.model:
            return False
        draft = self.draft.changed(values)
        return draft.is_valid(values) and self._accepts(draft)

    def _plainest(self, key: Key, number: int = 1) -> Value:
        """A multiple of the identity, or as near to that as the shape allows."""
        slot = self.draft.layout.slots[key]
        if slot.scalar:
            return fmpq(number)
        places = [(i, j) for i in range(slot.rows) for j in range(slot.columns)]
        return fmpq_mat(slot.rows, slot.columns, [number * (i == j) for i, j in places])

    def _simplify(self, key: Key) -> None:
        value = self.draft.values[key]
        candidates = [self._plainest(key, number) for number in (1, 0, -1, 2)]
        candidates += [rounded(value, 10**digits) for digits in (0, 1, 2, 4, 8, 16, 32)]
        candidates.insert(5, rounded(value, 2))
        seen: list[Value] = []
        for candidate in candidates:
            if is_exact(value) and candidate == value:
                return
            if candidate not in seen and self._try({key: candidate}):
                return
            seen.append(candidate)

    def _simplify_entries(self, key: Key) -> None:
        if self.draft.layout.slots[key].scalar or not is_exact(self.draft.values[key]):
            return
        for coordinate in self.draft.coordinates([key]):
            for number in (0, 1):
                step = number - self.draft.at(coordinate)
                if not step or self.draft.at(coordinate) == 1 or self._is_spent():
                    break
                if self._try({key: self.draft.moved([coordinate], [step]).values[key]}):
                    break


def _on_grid(value: Value, steps: int) -> Value:
    return rounded(value * steps, 1) / steps


def _is_plain(draft: Draft) -> bool:
    return all(length <= 4 for length in draft.lengths())
