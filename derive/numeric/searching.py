"""The search for a counterexample, in stages of rising effort."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice

from derive.evidence import Counterexample, Finding
from derive.numeric import schedule
from derive.numeric.cases import Case, Visit, split
from derive.numeric.climbing import climb, margin
from derive.numeric.effort import Effort
from derive.numeric.evaluate import work_done
from derive.numeric.sampling import Manner, Recipe
from derive.numeric.showing import counterexample
from derive.numeric.shrinking import shrink
from derive.numeric.statements import BITS, Truth
from derive.numeric.tally import Tally, summary
from derive.tree import Context, Expr

# Budgets, in evaluated nodes.
_CONFIRM_WORK = 20_000
_WIDE_WORK = 60_000
_GROWTH_WORK = 40_000
_HUNT_WORK = 15_000
_CLIMB_WORK = 30_000
_WIDE_POINTS = 400
_ENOUGH = (1, 3, 12)  # supporting points, by effort
_SPARES = (3, 40, 200)
# Some points are compared this closely, to see differences such as exp(-1000).
_FINE_BITS = 4096


def _within(budget: int, recipes: Iterable[Recipe]) -> Iterator[Recipe]:
    limit = work_done() + budget
    for recipe in recipes:
        yield recipe
        if work_done() > limit:
            return


class CaseSearch:
    """The stages for one case. Each yields its visits, which the caller counts as they come."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.tally = Tally()
        self.spares = schedule.spares(case.space, 8)

    def stage(self, effort: Effort) -> Iterator[Visit]:
        space = self.case.space
        if effort is Effort.GLANCE:
            yield from self._visit(_within(_CONFIRM_WORK, schedule.glance(space)), effort)
        elif effort is Effort.CONFIRM:
            yield from self._visit(_within(_CONFIRM_WORK, schedule.confirmation(space)), effort)
            if self._fails_on_thin_set():
                yield from self._hunt(schedule.glance(space)[:2], effort)
        else:
            yield from self._everywhere()
        for recipe in _within(_CONFIRM_WORK * (1 + effort), islice(self.spares, _SPARES[effort])):
            if self._is_enough(effort):
                break
            yield from self._visit(
                [replace(recipe, persistent=False) if not effort else recipe], effort
            )

    def _is_enough(self, effort: Effort) -> bool:
        tally = self.tally
        if len(tally.unsupported) > 2 + 4 * effort + len(tally.held):
            return True
        stuck = effort and tally.stuck_at_one()
        return len(tally.held) >= _ENOUGH[effort] and not stuck

    def _fails_on_thin_set(self) -> bool:
        return self.case.conclusion.name in ("!=", "<", ">")

    def _visit(self, recipes: Iterable[Recipe], zeal: int, bits: int = BITS) -> Iterator[Visit]:
        for recipe in recipes:
            for visit in self.case.visits(recipe, zeal, bits):
                yield visit
                self.tally.count(self.case, visit)

    def _hunt(self, recipes: Iterable[Recipe], zeal: int) -> Iterator[Visit]:
        """Points solved for the conclusion's failure. They can refute it, but never support it."""
        if hunter := self.case.hunter:
            for recipe in recipes:
                if draft := hunter.sample(recipe):
                    yield self.case.visit(self.case.sampler.adopted(draft), zeal)

    def _everywhere(self) -> Iterator[Visit]:
        case, space, effort = self.case, self.case.space, Effort.THOROUGH
        if len(self.tally.unsupported) > 6 and not self.tally.held:
            return
        visits: list[Visit] = []
        points = _WIDE_POINTS if space.has_values or space.names & set(space.integers) else 1
        recipes = islice(schedule.wide(space), points if space.has_values else min(points, 80))
        for visit in self._visit(_within(_WIDE_WORK, recipes), effort):
            visits.append(visit)
            yield visit
        inexact = [visit for visit in visits if visit.ruling and visit.ruling.digits]
        estimated = any(visit.draft.scope().estimated for visit in inexact)
        for visit in inexact[: 1 if estimated else 6]:
            yield case.visit(visit.draft, 0, 2 * BITS if estimated else _FINE_BITS)
        growths = [*schedule.growths(space), list(schedule.negative_integers(space))]
        for series in growths:
            yield from self._visit(_within(_GROWTH_WORK // len(growths), series), Effort.CONFIRM)
        yield from self._hunt(_within(_HUNT_WORK, islice(schedule.spares(space, 0), 60)), effort)
        yield from self._climbs(visits)

    def _climbs(self, visits: list[Visit]) -> Iterator[Visit]:
        """Descend on the margin of an inequality, from the closest generic points of each size."""
        limit = work_done() + _CLIMB_WORK
        starts = [
            (gap, visit.draft)
            for visit in visits
            if visit.ruling and visit.draft.recipe.manner.is_ordinary
            if (gap := margin(self.case.conclusion, visit.draft)) is not None
        ]
        starts.sort(key=lambda start: start[0].mid())
        firsts = {tuple(draft.sizes.values()): draft for _, draft in reversed(starts)}
        small = sorted(
            firsts.values(), key=lambda draft: abs(sum(draft.sizes.values()) - 2 * len(draft.sizes))
        )
        generic = [draft for _, draft in starts if draft.recipe.manner is Manner.GENERIC]
        for draft in chain.from_iterable(zip(generic[:8], small * 8, strict=False)):
            if work_done() > limit:
                return
            if found := climb(self.case.conclusion, draft):
                yield self.case.visit(found, Effort.THOROUGH)


class Search:
    """It keeps its place, so that a greater effort does not repeat a lesser one."""

    def __init__(self, statement: Expr, context: Context) -> None:
        self.statement, self.context = statement, context
        self.cases = [Case(context, *parts) for parts in split(statement)]
        self.searches = [CaseSearch(case) for case in self.cases]
        self.findings: list[Finding] = []

    def finding(self, effort: Effort) -> Finding:
        while len(self.findings) <= effort:
            if self.findings and isinstance(self.findings[-1], Counterexample):
                return self.findings[-1]
            self.findings.append(self._stage(Effort(len(self.findings))))
        return self.findings[effort]

    def _stage(self, effort: Effort) -> Finding:
        for search in self.searches:
            if found := _first_refutation(search.case, search.stage(effort), effort):
                return found
        tallies = [search.tally for search in self.searches]
        return summary(tallies, self.cases, strict=effort is Effort.THOROUGH)

    def following(self, hints: Sequence[Mapping[str, Fraction]]) -> Counterexample | None:
        """A counterexample at one of these values of the scalars."""
        for case in self.cases:
            recipes = [Recipe(seed, pins=hint, persistent=True) for seed, hint in enumerate(hints)]
            visits = (visit for recipe in recipes for visit in case.visits(recipe, Effort.THOROUGH))
            if found := _first_refutation(case, visits, Effort.THOROUGH):
                return found
        return None


def _first_refutation(case: Case, visits: Iterable[Visit], zeal: int) -> Counterexample | None:
    for visit in visits:
        if visit.ruling and visit.ruling.truth is Truth.FALSE:
            return counterexample(case, shrink(case, visit, zeal))
    return None
