"""Claimed optima and optimizers, tried against rival points near and far."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from random import Random

from flint import arb, fmpq

from derive.numeric import descent
from derive.numeric.evaluate import (
    NoValue,
    Scope,
    Value,
    entries,
    precision,
    relate,
    subtract,
)
from derive.numeric.sampling import Draft, Manner, Recipe, Sampler, Space
from derive.numeric.sampling.chart import Chart
from derive.numeric.sampling.numbers import Palette, rounded
from derive.numeric.statements.bounding import stays_above
from derive.numeric.statements.trial import Trial
from derive.numeric.statements.truth import Ruling, Truth, related, right_side
from derive.tree import Expr, Op, Variable, build, substitute
from derive.tree.walk import fresh

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_MANNERS = (Manner.SMALL, Manner.GENERIC, Manner.EDGE, Manner.SCALED, Manner.CONSTANTS)
_RIVALS = (3, 5, 20)
_STEPS = (fmpq(1, 10**6), fmpq(1, 4), fmpq(1, 10**24))
_ATTAINED_DIGITS = 25
_MOST_COORDINATES = 16
_SETTLED = fmpq(1, 10**16)


def rule(statement: Expr, draft: Draft, scope: Scope, trial: Trial) -> Ruling:
    (optimum, claimed), relation = statement.args, statement.name
    if optimum.op not in (Op.OPTIMUM, Op.OPTIMIZER):
        optimum, claimed, relation = claimed, optimum, _MIRRORED.get(relation, relation)
    contest = Contest(optimum, draft, scope.bits, trial)
    if optimum.op is Op.OPTIMUM:
        return contest.value(relation, right_side(claimed, scope))
    items = claimed.args if claimed.op is Op.TUPLE else (claimed,)
    return contest.optimizer([right_side(item, scope) for item in items])


def _feasible_set(optimum: Expr, draft: Draft) -> Sampler:
    """A sampler whose subject is the objective, with the bound variables declared anew."""
    body, variables, feasible = optimum.args
    context = replace(draft.space.context, assumptions=())
    renamed: dict[str, Expr] = {}
    for variable in variables.args:
        new = renamed[variable.name] = fresh(variable, {*context.variables, variable.name})
        context = context.declaring(Variable(new.name, new.shape))
    subject = build.group(substitute(body, renamed), *renamed.values())
    return Sampler(Space(context, subject, [substitute(feasible, renamed)]))


class Contest:
    """One optimisation problem, at fixed parameters."""

    def __init__(self, optimum: Expr, draft: Draft, bits: int, trial: Trial) -> None:
        if optimum not in trial.feasible:
            trial.feasible[optimum] = _feasible_set(optimum, draft)
        self.sampler = trial.feasible[optimum]
        self.body, *variables = self.sampler.space.subject.args
        self.keys = [variable.name for variable in variables]
        self.draft, self.bits, self.zeal = draft, bits, 2 if trial.simple else trial.zeal
        self.beats = "<" if optimum.name == "min" else ">"

    def optimizer(self, values: list[Value]) -> Ruling:
        layout = self.sampler.space.layout(self.draft.sizes)
        rivals = self._rivals()
        if layout is None or not rivals:
            return Ruling(Truth.UNKNOWN, final=True)
        claimed = rivals[0][1].changed(dict(zip(self.keys, values, strict=True)))
        scope = claimed.scope(self.bits)
        if any(scope.truth(constraint) is False for constraint in layout.constraints):
            return Ruling(Truth.FALSE, right=values[0], note="the claimed optimizer is infeasible")
        target = right_side(self.body, scope)
        centre = claimed.changed(
            {k: rounded(v, 10**60) for k, v in zip(self.keys, values, strict=True)}
        )
        others = sorted((rival for _, rival in rivals), key=lambda rival: sum(rival.lengths()))
        ends = map(self._descent, self._starts(rivals)[: 2 if self.zeal == 2 else 0])
        for rival in chain(others, self._near(centre), chain.from_iterable(ends)):
            if refuted := self._beaten(rival, target, self.beats):
                note = "another feasible point is better; the sides are the objective at each"
                return replace(refuted, note=note)
        return Ruling(Truth.LIKELY)

    def value(self, relation: str, claimed: Value) -> Ruling:
        if relation == "!=" or not (rivals := self._rivals()):
            return Ruling(Truth.UNKNOWN, final=True)
        # Any feasible point bounds the optimum from one side.
        excess = {"=": self.beats, _MIRRORED[self.beats]: self.beats + "="}
        excess[_MIRRORED[self.beats] + "="] = self.beats
        ruling = Ruling(Truth.LIKELY if relation[0] == _MIRRORED[self.beats] else Truth.UNLIKELY)
        best = rivals[0][1]
        for turn, start in enumerate(self._starts(rivals)[: 1 + 4 * self.zeal]):
            for rival in (start, *self._descent(start)):
                if relation in excess and (lost := self._beaten(rival, claimed, excess[relation])):
                    return replace(lost, note="a feasible point does better")
                if ruling.truth < Truth.LIKELY:
                    ruling = self._reaches(rival, relation, claimed) or ruling
                best = min(best, rival, key=self._rank)
            if ruling.truth is Truth.LIKELY and turn >= 2 * (self.zeal // 2):
                break
        if ruling.truth is Truth.UNLIKELY and self.zeal == 2:
            ruling = self._out_of_reach(best, claimed) or ruling
        elif ruling.truth is Truth.UNLIKELY and not self.zeal:  # one descent says little
            ruling = Ruling(Truth.UNKNOWN)
        return replace(ruling, final=True)

    def _out_of_reach(self, best: Draft, claimed: Value) -> Ruling | None:
        is_minimum = self.beats == "<"
        objective = self.body if is_minimum else build.neg(self.body)
        if not stays_above(objective, self.keys, best, claimed if is_minimum else -claimed):
            return None
        note = "no feasible point reaches the claimed value; the left side is the best one found"
        best = self._tidied(best) or best
        at = tuple((key, best.values[key]) for key in self.keys)
        return Ruling(Truth.FALSE, best.scope().value(self.body), claimed, note=note, at=at)

    def _reaches(self, rival: Draft, relation: str, claimed: Value) -> Ruling | None:
        scope = rival.scope(self.bits)
        value = scope.value(self.body)
        if (ruling := related(relation, value, claimed, scope)).truth >= Truth.LIKELY:
            return replace(ruling, truth=Truth.LIKELY)
        with precision(self.bits):
            error = abs(arb(subtract(value, claimed))) / (abs(arb(claimed)) + fmpq(1, 10**6))
        # A supremum is approached as closely, but towards the infinite or the infeasible.
        short = rival.changed({key: rounded(rival.values[key], 10**9) for key in self.keys})
        bounded = all(abs(x) < 10**9 for key in self.keys for x in entries(rival.values[key]))
        attained = error < 10.0**-_ATTAINED_DIGITS and bounded and self._is_inside(short)
        if attained and relation.endswith("="):
            return Ruling(Truth.LIKELY, value, claimed, _ATTAINED_DIGITS)
        return None

    def _is_inside(self, rival: Draft) -> bool:
        strict = (c for c in rival.layout.constraints if c.name in ("<", ">", "!=", "succ"))
        return all(map(rival.holds, strict)) and self._score(rival) is not None

    def _beaten(self, rival: Draft, target: Value, relation: str) -> Ruling | None:
        try:
            value = rival.scope(self.bits).value(self.body)
        except NoValue:
            return None
        with precision(self.bits):
            if rival.approximate or not relate(relation, value, target):
                return None
        at = tuple((key, rival.values[key]) for key in self.keys)
        return Ruling(Truth.FALSE, value, target, at=at)

    def _score(self, rival: Draft | None, bits: int = 0) -> arb | None:
        """The objective, signed so that lower is better."""
        bits = bits or self.bits
        try:
            value = rival.scope(bits).value(self.body) if rival else None
        except NoValue:
            return None
        with precision(bits):
            return None if value is None else arb(value if self.beats == "<" else -value)

    def _rank(self, rival: Draft) -> arb:
        score = self._score(rival)
        return arb.pos_inf() if score is None else score.mid()

    def _rivals(self) -> list[tuple[arb, Draft]]:
        """Feasible points, the best first."""
        found, undefined = [], None
        for attempt in range(3 * _RIVALS[self.zeal]):
            manner = _MANNERS[attempt % len(_MANNERS)]
            recipe = Recipe(self.draft.recipe.seed * 97 + attempt, manner, persistent=attempt == 1)
            if (rival := self.sampler.extended(self.draft, recipe)) is None:
                continue
            try:
                rival.scope(self.bits).value(self.body)
            except NoValue as error:
                undefined = error
            if (score := self._score(rival)) is not None:
                found.append((score, rival))
            if len(found) == _RIVALS[self.zeal]:
                break
        if undefined and not found:
            raise undefined
        return sorted(found, key=lambda pair: pair[0].mid())

    def _near(self, centre: Draft) -> Iterator[Draft]:
        chart = Chart(centre, self.keys)
        palette = Palette(Random(self.draft.recipe.seed), Manner.GENERIC)
        for step in _STEPS[: self.zeal + 1]:
            directions = [palette.numbers(chart.size)]
            if self.zeal == 2 and 1 < chart.size <= 12:
                directions += [[int(i == j) for j in range(chart.size)] for i in range(chart.size)]
            for direction in directions:
                for way in (step, -step):
                    rival = chart.at([way * number for number in direction])
                    if rival and rival.is_valid(self.keys):
                        yield rival

    def _starts(self, rivals: list[tuple[arb, Draft]]) -> list[Draft]:
        """The best rival, and then the others in no order, as they may lie in other valleys."""
        best, *others = (rival for _, rival in rivals)
        return [best, *Random(self.draft.recipe.seed).sample(others, len(others))]

    def _descent(self, start: Draft) -> Iterator[Draft]:
        """Where descent ends: in simple numbers, and as it is."""
        chart = Chart(start, self.keys)

        def objective(x: list[fmpq]) -> arb | None:
            return self._score(chart.at(x), descent.BITS)

        last = [fmpq(0)] * chart.size
        calls = 60 * (chart.size + 1) if chart.size <= _MOST_COORDINATES else 0
        for x, _ in descent.descend(objective, last, calls):
            step, last = max(abs(a - b) for a, b in zip(x, last, strict=True)), x
            if step < _SETTLED:
                break
        if any(last) and (end := chart.at(last)):
            yield from filter(None, (self._tidied(end), end))

    def _tidied(self, rival: Draft) -> Draft | None:
        tidy = rival.changed({key: rounded(rival.values[key], 1000) for key in self.keys})
        return tidy if tidy.is_valid(self.keys) and self._score(tidy) is not None else None
