"""The search for a counterexample, in stages of rising effort."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice, product, takewhile
from random import Random
from typing import TypeVar

from flint import arb

from derive.evidence import Counterexample, Finding
from derive.numeric import models, schedule
from derive.numeric.cases import Case, Visit, split
from derive.numeric.climbing import climb, margin, starts
from derive.numeric.degeneracy import is_improper
from derive.numeric.effort import Effort
from derive.numeric.evaluate import work_done
from derive.numeric.sampling import Draft, Manner, Recipe, Sampler
from derive.numeric.sampling.chart import Chart
from derive.numeric.sampling.mending import is_equality
from derive.numeric.sampling.numbers import Palette
from derive.numeric.showing import counterexample
from derive.numeric.shrinking import shrink
from derive.numeric.statements import BITS, Gap, Truth
from derive.numeric.tally import Tally, summary
from derive.tree import Context, Expr, walk

# Budgets, in the evaluator's steps, each of which takes some microseconds.
_STAGE_WORK = 4000
_LEAST_WORK = 300  # a confirmation that is cheaper than this tries more points
_SPARE_WORK = (2000, 50_000, 50_000)  # by effort
_WIDE_WORK = 120_000
_GROWTH_WORK = 120_000
_NARROW_WORK = 20_000
_SPECIAL_WORK = 40_000
_ESCALATION_WORK = 300_000
_PATIENCE = 150_000  # for one point, once others have shown that the statement can be evaluated

_ENOUGH = (1, 2, 12)  # supporting points, by effort
_SPARES = (2, 40, 200)
_WIDE_POINTS = 1000
# Some points are compared this closely, to see differences such as exp(-1000).
_FINE_BITS = 4096
_FINEST_BITS = 32_768  # for a statement about plain numbers
_SLOW_FUNCTIONS = ("gamma", "digamma", "polygamma", "factorial", "binomial")

_Item = TypeVar("_Item")


def _within(budget: int, items: Iterable[_Item], growth: int = 0) -> Iterator[_Item]:
    """The items until the budget is spent, or would be if the next cost `growth` times the last."""
    limit = work_done() + budget
    for item in items:
        before = work_done()
        yield item
        if work_done() + growth * (work_done() - before) > limit:
            return


class CaseSearch:
    """The stages for one case. Each yields its visits, and counts those that it is resumed from."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.tally = Tally()
        # If so, solvers that evaluate the conclusion hundreds of times would take too long.
        self.needs_quadrature = False
        self.unusual: list[Draft] = []  # with curves or extreme laws, for descent to start from
        self.spares = schedule.spares(case.space, 8)

    def stage(self, effort: Effort) -> Iterator[Visit]:
        space = self.case.space
        if effort is Effort.THOROUGH:
            yield from self._everywhere()
        elif effort is Effort.GLANCE:
            yield from self._visit(_within(_STAGE_WORK, schedule.glance(space), 2), effort)
        elif not space.is_single:
            start = work_done()
            yield from self._visit(_within(_STAGE_WORK, schedule.confirmation(space), 1), effort)
            if (spare := _LEAST_WORK + start - work_done()) > 0:
                yield from self._visit(_within(spare, schedule.extras(space)), effort)
            if self.case.conclusion.name in ("!=", "<", ">"):  # these fail on thin sets
                yield from self._hunt(schedule.glance(space)[:2], effort)
            if any(map(is_improper, walk(self.case.conclusion))):  # and so do proofs of these
                yield from self._degenerate(_STAGE_WORK, 2)
        spares = takewhile(lambda _: not self._is_enough(effort), range(_SPARES[effort]))
        for _ in _within(_SPARE_WORK[effort], spares):
            recipe = next(self.spares)
            yield from self._visit(
                [recipe if effort else replace(recipe, persistent=False)], effort
            )

    def _is_enough(self, effort: Effort) -> bool:
        tally = self.tally
        if self.case.space.is_single or tally.suspected:
            return True
        if len(tally.unsupported) > 2 + 4 * effort + len(tally.held):
            return True
        stuck = effort and set(tally.stuck_at_one()) - self.case.sampler.integers.always_one
        return len(tally.held) >= _ENOUGH[effort] and not stuck

    def _visit(self, recipes: Iterable[Recipe], zeal: int) -> Iterator[Visit]:
        for recipe in recipes:
            if len(self.tally.held) > 1 and not self.tally.stuck_at_one():
                recipe = replace(recipe, patience=_PATIENCE)
            visits = list(self.case.visits(recipe, zeal))
            self.tally.misses += not visits
            for visit in visits:
                yield from self._counted(visit)

    def _counted(self, visit: Visit) -> Iterator[Visit]:
        yield visit
        self.tally.count(self.case, visit)
        if visit.ruling and visit.draft.scope().estimated:
            self.needs_quadrature = True

    def _hunt(
        self, recipes: Iterable[Recipe], zeal: int, near: Iterable[Draft] = ()
    ) -> Iterator[Visit]:
        """Points solved for the conclusion's failure. They can refute it, but never support it."""
        if self.needs_quadrature or not (hunter := self.case.hunter):
            return
        moved = (hunter.mended(draft, seed) for seed, draft in enumerate(near))
        for draft in filter(None, chain(map(hunter.sample, recipes), moved)):
            if draft.supplied:  # solved against one outcome, which has probability zero
                return
            visit = self.case.visit(self.case.sampler.adopted(draft), zeal)
            is_sure = not (draft.approximate or draft.is_estimated or visit.draft.is_estimated)
            if visit.ruling and visit.ruling.truth is Truth.UNLIKELY and is_sure:
                # The sides are equal by construction, though balls cannot show it.
                visit = replace(visit, ruling=replace(visit.ruling, truth=Truth.FALSE))
            yield visit

    def _everywhere(self) -> Iterator[Visit]:
        case, space, effort = self.case, self.case.space, Effort.THOROUGH
        yield from self._special()
        if len(self.tally.unsupported) > 6 and not self.tally.held:
            return
        visits: list[Visit] = []
        points = 1 if space.is_single else _WIDE_POINTS
        for visit in self._visit(_within(_WIDE_WORK, islice(schedule.wide(space), points)), effort):
            visits.append(visit)
            yield visit
        held = [visit for visit in visits if visit.ruling and visit.ruling.truth >= Truth.LIKELY]
        inexact = [visit.draft for visit in held if visit.ruling and visit.ruling.digits]
        estimated = any(draft.scope().estimated for draft in inexact)
        for draft in _within(_STAGE_WORK, inexact[: 1 if estimated else 12]):
            yield case.visit(draft, Effort.GLANCE, 2 * BITS if estimated else _FINE_BITS)
        is_quick = not any(node.name in _SLOW_FUNCTIONS for node in walk(case.conclusion))
        if space.is_single and inexact and is_quick and inexact[0].scope().work < _LEAST_WORK:
            yield case.visit(inexact[0], Effort.GLANCE, _FINEST_BITS)
        growths = [series for series in schedule.growths(space) if series]
        for series in growths:
            yield from self._visit(_within(_GROWTH_WORK // len(growths), series, 3), Effort.CONFIRM)
        yield from self._far()
        drafts = [visit.draft for visit in held]
        if any(map(is_equality, space.constraints)) or len(drafts) < 50:
            yield from self._wander(drafts)
        if any(map(is_equality, space.constraints)):
            budget = _NARROW_WORK * (2 if len(drafts) > 30 else 25)
            yield from self._visit(_within(budget, schedule.stubborn(space)), effort)
        yield from self._hunt(
            _within(_NARROW_WORK, schedule.hunts(space)),
            effort,
            _within(_NARROW_WORK // 2, drafts[:10] * 2),
        )
        for sampler in _within(_NARROW_WORK, case.outside_domains()):
            yield from self.probe(_within(_STAGE_WORK, schedule.hunts(space)), sampler)
        cheap = [
            d
            for d in (*drafts, *self.unusual)
            if d.scope().work < _STAGE_WORK and not d.scope().estimated
        ]
        # A relative margin suits homogeneous claims, and a plain one those with a deep valley.
        climbs = product(starts(case.conclusion, cheap), (True, False))
        for draft, relative in _within(5 * _NARROW_WORK, climbs):
            found, touches = climb(case.conclusion, draft, relative)
            if found:
                yield case.visit(found, effort)
            self.tally.doubts += touches

    def probe(self, recipes: Iterable[Recipe], sampler: Sampler | None = None) -> Iterator[Visit]:
        """Points too odd to support the conclusion. They can refute it, or show a gap."""
        case = self.case
        for recipe in recipes:
            if draft := (sampler or case.sampler).sample(replace(recipe, patience=_PATIENCE)):
                yield self._noting_gap(case.visit(case.sampler.adopted(draft), Effort.GLANCE))

    def at(self, hints: Sequence[Mapping[str, Fraction]]) -> Iterator[Visit]:
        for seed, hint in enumerate(hints):
            recipe = Recipe(seed, pins=hint, persistent=True)
            yield from map(self._noting_gap, self.case.visits(recipe, Effort.THOROUGH))

    def _noting_gap(self, visit: Visit) -> Visit:
        if isinstance(visit.error, Gap):
            self.tally.count(self.case, visit)
        return visit

    def _degenerate(self, budget: int, points: int | None) -> Iterator[Visit]:
        for sampler in _within(budget, self.case.degenerate()):
            recipes = islice(schedule.corners(self.case.space), points)
            yield from self.probe(_within(_STAGE_WORK, recipes), sampler)

    def _special(self) -> Iterator[Visit]:
        """Degenerate parameters, and functions and laws unlike the usual ones."""
        space = self.case.space
        yield from self._degenerate(_SPECIAL_WORK, None)
        for recipes in (schedule.curves(space), schedule.extreme_laws(space)):
            for visit in self.probe(_within(2 * _SPECIAL_WORK, recipes)):
                yield visit
                self.unusual += [visit.draft] if visit.ruling else []

    def _far(self) -> Iterator[Visit]:
        """Sizes that the usual growth cannot afford, where there is a reason to try them."""
        space = self.case.space
        yield from self.probe(_within(_SPECIAL_WORK, schedule.structures(space), 1))
        yield from self.probe(_within(_GROWTH_WORK, schedule.from_constants(space), 1))
        yield from self.probe(_within(_ESCALATION_WORK, schedule.long_runs(space)))
        yield from self._escalate()

    def _escalate(self) -> Iterator[Visit]:
        """Each series in turn takes its next size, for as long as its margin shrinks."""
        limit = work_done() + _ESCALATION_WORK
        queue = deque((series, arb.pos_inf()) for series in schedule.escalations(self.case.space))
        while queue and (start := work_done()) < limit:
            series, before = queue.popleft()
            for visit in self.probe(series[:1]):
                yield visit
                slack = margin(self.case.conclusion, visit.draft, BITS)
                is_affordable = 2 * (work_done() - start) < limit - work_done()
                if slack is not None and slack < before and is_affordable:
                    queue.append((series[1:], slack))

    def _wander(self, drafts: list[Draft]) -> Iterator[Visit]:
        """Where points are hard to find, those that were found are special: look around them."""
        largest_first = sorted(drafts, key=lambda draft: -min(sum(draft.sizes.values()), 6))
        for draft in _within(_NARROW_WORK // 2, largest_first[:20]):
            if draft.layout.constraints and not draft.model:
                chart = Chart(draft, draft.layout.slots)
                steps = Palette(Random(draft.recipe.seed), Manner.GENERIC).numbers(chart.size)
                if nearby := chart.at([step / 64 for step in steps]):
                    yield from self._counted(self.case.visit(nearby, Effort.CONFIRM))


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
        if effort is Effort.THOROUGH and (found := self._under_continuous_laws()):
            return found
        tallies = [search.tally for search in self.searches]
        return summary(tallies, self.cases, strict=effort is Effort.THOROUGH)

    def _under_continuous_laws(self) -> Counterexample | None:
        for case in self.cases:
            for context, laws in models.continuous_laws(case.conclusion, case.space.context):
                named = Case(context, (), case.conclusion)
                recipes = _within(_NARROW_WORK, islice(schedule.wide(named.space), 24))
                if found := _first_refutation(named, CaseSearch(named).probe(recipes), 0):
                    words = {f"law of {name}": law for name, law in laws.items()}
                    return replace(found, values={**found.values, **words})
        return None

    def following(self, hints: Sequence[Mapping[str, Fraction]]) -> Counterexample | None:
        """A counterexample at one of these values of the scalars."""
        for search in self.searches:
            if found := _first_refutation(search.case, search.at(hints), Effort.THOROUGH):
                return found
        return None


def _first_refutation(case: Case, visits: Iterable[Visit], zeal: int) -> Counterexample | None:
    for visit in visits:
        if visit.ruling and visit.ruling.truth is Truth.FALSE:
            return counterexample(case, shrink(case, visit, zeal))
    return None
