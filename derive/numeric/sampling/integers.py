"""Sizes and indices that meet the assumptions on them alone."""

from __future__ import annotations

from random import Random

from flint import fmpq

from derive.numeric.evaluate import NoValue, Point, Scope
from derive.numeric.sampling.conditions import bounds
from derive.numeric.sampling.numbers import Interval, Manner, rounded
from derive.numeric.sampling.recipe import Recipe
from derive.numeric.sampling.space import Space
from derive.tree import Expr, Op, free_names

_ATTEMPTS = 8


class IntegerSampler:
    """Draws the sizes first, and then each index within the limits that they set."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.order = sorted(space.integers, key=lambda name: name not in space.sizes)
        self.fixed = {name: Interval() for name in self.order}
        self.limits: dict[str, list[tuple[str, Expr]]] = {name: [] for name in self.order}
        self.others: list[Expr] = []
        for constraint in space.integer_constraints:
            self._file(constraint)
        self.always_one = {name for name, ends in self.fixed.items() if ends.integers() == (1, 1)}

    def _file(self, constraint: Expr) -> None:
        names = free_names(constraint)
        last = max(names, key=self.order.index, default=None)
        readings = [
            (relation, limit)
            for target, relation, limit in bounds(constraint)
            if target.op is Op.SYMBOL and target.name == last and last not in free_names(limit)
        ]
        if last and len(readings) == 1 and readings[0][1].op is Op.NUMBER:
            relation, limit = readings[0]
            self.fixed[last].restrict(
                relation, fmpq(limit.value.numerator, limit.value.denominator)
            )
            return
        if last:
            self.limits[last] += readings
        self.others.append(constraint)

    def draw(self, recipe: Recipe, random: Random) -> dict[str, int] | None:
        for attempt in range(_ATTEMPTS):
            values: dict[str, int] = {}
            try:
                for name in self.order:
                    growth = random.randint(attempt // 2, attempt) if attempt else 0
                    values[name] = self._pick(name, values, recipe, random, growth)
                if self.allows(values):
                    return values
            except NoValue:
                continue
        return None

    def allows(self, values: dict[str, int]) -> bool:
        if not all(fmpq(value) in self.fixed[name] for name, value in values.items()):
            return False
        if not self.others:
            return True
        scope = self._scope(values)
        try:
            return all(map(scope.truth, self.others)) and not scope.estimated
        except NoValue:
            return False

    def _scope(self, values: dict[str, int]) -> Scope:
        return Scope(Point(self.space.context, {name: fmpq(k) for name, k in values.items()}))

    def _range(self, name: str, values: dict[str, int]) -> tuple[int | None, int | None]:
        interval = self.fixed[name]
        if self.limits[name]:
            interval, scope = Interval(**vars(interval)), self._scope(values)
            for relation, limit in self.limits[name]:
                bound = scope.value(limit)
                interval.restrict(relation, rounded(bound, 10**9))
        return interval.integers()

    def _pick(
        self, name: str, values: dict[str, int], recipe: Recipe, random: Random, growth: int
    ) -> int:
        low, high = self._range(name, values)
        pin = recipe.pins.get(name)
        if pin is not None and (low is None or pin >= low) and (high is None or pin <= high):
            return int(pin)
        wish = recipe.wishes.get(name, 1) + growth
        if low is None:
            sign = -1 if recipe.manner is Manner.NEGATIVE else random.choice((1, 1, -1))
            return sign * (wish - 1) if high is None else high - wish + 1
        value = max(wish, low) if 1 <= low <= 4 and name in self.space.sizes else low + wish - 1
        if high is None or high < low:
            return value
        if name in self.space.sizes or wish == 1:
            return min(value, high)
        if recipe.manner in (Manner.EDGE, Manner.TIED):
            return high if recipe.manner is Manner.TIED else random.choice((low, high))
        return random.randint(low, high)
