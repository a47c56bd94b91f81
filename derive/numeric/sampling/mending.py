"""Moving a random point onto its assumptions."""

from __future__ import annotations

from collections.abc import Iterator, Set
from dataclasses import replace
from itertools import islice
from random import Random

from flint import fmpq, fmpq_mat

from derive.numeric.evaluate import Key, NoValue, entries, is_exact
from derive.numeric.sampling import linear, newton
from derive.numeric.sampling.conditions import conjuncts, negation
from derive.numeric.sampling.draft import POINT_BITS, Draft, draw_value
from derive.numeric.sampling.matrices import RIGID, draw_matrix
from derive.numeric.sampling.numbers import Interval, Manner, Palette, rounded
from derive.numeric.sampling.space import Cell, cell_of, name_of
from derive.tree import Expr, Op, Property, walk

# What a value may be multiplied by; None stands for drawing it anew.
_FACTORS = (fmpq(1, 4), fmpq(1, 16), fmpq(4), fmpq(0), None, None, None)
_DEFINITE = frozenset({Property.POSITIVE_SEMIDEFINITE, Property.INVERTIBLE})


class Mender:
    """Meets one broken assumption at a time, changing only the `free` values."""

    def __init__(self, free: Set[Key], random: Random) -> None:
        self.free = free
        self.random = random

    def mend(self, draft: Draft, rounds: int = 14) -> Draft | None:
        """A draft in which every assumption and property has been checked."""
        start = dict(draft.values)
        draft = self.within_bounds(draft, draft.recipe.manner is Manner.EDGE)
        draft = self._assigned(draft)
        may_use_newton, failures = draft.recipe.persistent, 0
        for _ in range(rounds):
            truths = {c: draft.holds(c) for c in draft.layout.constraints}
            broken = [c for c, truth in truths.items() if truth is False]
            moved = [key for key, value in draft.values.items() if value is not start[key]]
            if spoilt := [key for key in moved if not draft.has_properties(key)]:
                draft = self._redrawn(draft, spoilt[0])
                start[spoilt[0]] = draft.values[spoilt[0]]
                continue
            if not broken:
                return replace(draft, approximate=True) if None in truths.values() else draft
            keys = [key for key in draft.layout.constraints[broken[0]] if key in self.free]
            if not keys or failures > 2:
                return None
            goal = self._goal(broken[0], draft)
            equalities = list(filter(is_equality, truths))
            met = [c for c in equalities if truths[c] is not False]
            # Solving an inequality for a margin finds thin sets, but it distorts the values.
            gently = not is_equality(broken[0]) and self.random.random() < 0.7
            better = self._by_chance(draft, broken[0], keys) if gently else None
            if not better and goal and not (may_use_newton and draft.recipe.nonlinear):
                better = self._solved(draft, goal, keys, met)
            if not better and goal and may_use_newton:
                may_use_newton = False
                goals = (
                    dict.fromkeys(equalities)
                    | self._slack(draft, goal)
                    | self._margins(draft, goal, keys)
                )
                better = newton.solve(draft, goals, self.free, self.random)
                if not better and draft.recipe.manner.is_ordinary and is_equality(goal):
                    return None
            if not better and not gently:
                better = self._by_chance(draft, broken[0], keys)
            failures += not better
            draft = better or next(self._shakes(draft, keys))
        return None

    def within_bounds(self, draft: Draft, at_edges: bool = False) -> Draft:
        """Redraw each cell that is outside the limits which the cells before it set."""
        changes: dict[Key, fmpq | fmpq_mat] = {}
        for cell, limits in draft.layout.bounds.items():
            if cell[0] not in self.free:
                continue
            interval = Interval()
            for relation, limit in limits:
                if limit.op is Op.NUMBER:
                    interval.restrict(
                        relation, fmpq(limit.value.numerator, limit.value.denominator)
                    )
                    continue
                draft, changes = draft.changed(changes) if changes else draft, {}
                try:
                    bound = draft.scope().value(limit)
                except NoValue:
                    continue
                interval.restrict(relation, bound if is_exact(bound) else rounded(bound, 10**40))
            value = changes.get(cell[0], draft.values[cell[0]])
            if (new := self._placed(draft, cell, value, interval, at_edges)) is not None:
                changes[cell[0]] = new
        return draft.changed(changes) if changes else draft

    def _placed(
        self, draft: Draft, cell: Cell, value: fmpq | fmpq_mat, interval: Interval, at_edges: bool
    ) -> fmpq | fmpq_mat | None:
        key, i, j = cell
        slot = draft.layout.slots[key]
        if not is_exact(value) or not (0 <= i < slot.rows and 0 <= j < slot.columns):
            return None
        inside = (value if slot.scalar else value[i, j]) in interval
        if inside and not (at_edges or (slot.integer and name_of(key) not in draft.recipe.pins)):
            return None
        palette = Palette(self.random, draft.recipe.manner, draft.space.constants)
        number = palette.integer_within(interval) if slot.integer else palette.within(interval)
        if slot.scalar:
            return number
        if not slot.properties.isdisjoint(RIGID):
            return None
        matrix = fmpq_mat(value)
        patterns = [((i, j, 1),)] if slot.integer else slot.patterns
        for pattern in patterns:
            if signs := [sign for *place, sign in pattern if place == [i, j]]:
                for row, column, sign in pattern:
                    matrix[row, column] = number * sign * signs[0]
        return matrix

    def _assigned(self, draft: Draft) -> Draft:
        """Meet each `x = ...` by setting x, in the order written, as a recursion needs."""
        taken: set[Key] = set()
        for constraint in filter(is_equality, draft.layout.constraints):
            for target, source in (constraint.args, constraint.args[::-1]):
                cell = cell_of(target, draft.scope()) if target.op is Op.SYMBOL else None
                if not cell or (key := cell[0]) in taken or key not in self.free:
                    continue
                slot = draft.layout.slots[key]
                if slot.properties or slot.integer or _depends(source, target, key, draft):
                    continue
                try:
                    value = draft.scope(POINT_BITS).value(source)
                except NoValue:
                    continue
                certain = not is_exact(value) and not draft.scope(POINT_BITS).estimated
                draft = draft.changed({key: value}, [constraint] if certain else [])
                taken.add(key)
                break
        return draft

    def _goal(self, constraint: Expr, draft: Draft) -> Expr | None:
        """A broken relation that would help to meet the constraint."""
        if constraint.op is Op.RELATION:
            return None if constraint.name == "!=" else constraint
        options = list(constraint.args) if constraint.op in (Op.OR, Op.AND, Op.CHAIN) else []
        if constraint.op is Op.IMPLIES:
            options = [*filter(None, [negation(constraint.args[0])]), constraint.args[1]]
        parts = [part for option in options for part in conjuncts(option)]
        parts = [part for part in parts if draft.holds(part) is False]
        return self._goal(self.random.choice(parts), draft) if parts else None

    def _slack(self, draft: Draft, goal: Expr) -> dict[Expr, linear.Slack]:
        """The goal as an equation: an inequality's two sides are to differ by a random margin."""
        if goal.name == "=":
            return {goal: None}
        palette = Palette(self.random, draft.recipe.manner)
        strict = goal.name in ("<", ">", "succ")
        rows, columns = (size.at(draft.sizes) for size in goal.args[0].shape)
        if goal.name.startswith("succ"):
            properties = _DEFINITE if strict else _DEFINITE - {Property.INVERTIBLE}
            margin = draw_matrix(rows, columns, properties, palette)
            numbers = entries(margin) if margin is not None else [fmpq(0)] * rows * columns
        else:
            side = Interval(fmpq(0), None, strict)
            numbers = [palette.within(side) for _ in range(rows * columns)]
        scale = fmpq(-1 if goal.name[0] == "<" else 1, self.random.choice((1, 1, 4, 32)))
        if not draft.recipe.manner.is_simple and self.random.random() < 0.2:
            scale /= 10 ** self.random.choice((3, 6, 12))
        return {goal: [number * scale for number in numbers]}

    def _margins(self, draft: Draft, goal: Expr, keys: list[Key]) -> dict[Expr, linear.Slack]:
        """The goal and the other scalar inequalities on its values, to hold by a small margin."""
        margin = fmpq(1, 10 ** self.random.choice((1, 3, 5, 10)))
        related = [c for c, used in draft.layout.constraints.items() if set(used) & set(keys)]
        return {
            c: [-margin if c.name[0] == "<" else margin]
            for c in (goal, *related)
            if c.name in ("<", "<=", ">", ">=") and c.args[0].shape.is_scalar
        }

    def _solved(self, draft: Draft, goal: Expr, keys: list[Key], met: list[Expr]) -> Draft | None:
        """Solve the goal for some values in which it, and the equalities met so far, are linear."""
        slack = self._slack(draft, goal)
        families: dict[str, list[Key]] = {}
        for key in keys:
            families.setdefault(name_of(key), []).append(key)
        blocks = list(families.values())
        self.random.shuffle(blocks)
        blocks += [[self.random.choice(block)] for block in blocks if len(block) > 1]
        constraints = draft.layout.constraints

        def goals_for(block: list[Key]) -> linear.Goals:
            return dict.fromkeys(c for c in met if set(block) & set(constraints[c])) | dict(slack)

        # One factor is far cheaper to find than a step for each of many numbers.
        is_long = goal.args[0].shape.is_scalar and len(draft.coordinates(blocks[0])) > 8
        if is_long and (scaled := linear.rescaled(draft, goals_for(blocks[0]), blocks[0])):
            return scaled
        chosen: list[Key] = []
        for block in blocks:
            wider = list(dict.fromkeys(chosen + block))
            if wider == chosen or not linear.is_affine(draft, goals_for(wider), wider, self.random):
                continue
            solution = linear.solve(draft, goals_for(wider), wider, self.random)
            if solution is None:
                chosen = wider
            elif all(map(solution.has_properties, wider)):
                return solution
            elif scaled := linear.rescaled(draft, goals_for(block), block):
                return scaled
        return None

    def _shakes(self, draft: Draft, keys: list[Key]) -> Iterator[Draft]:
        """Drafts with one of the variables among `keys` rescaled or drawn anew."""
        names = list(dict.fromkeys(map(name_of, keys)))
        options = [(name, factor) for name in names for factor in _FACTORS]
        for name, factor in self.random.sample(options, len(options)):
            if factor == 0 and draft.recipe.manner.is_ordinary:
                continue
            shaken = draft
            for key in (key for key in keys if name_of(key) == name):
                slot, value = draft.layout.slots[key], draft.values[key]
                if (
                    factor is None
                    or not slot.patterns
                    or not is_exact(value)
                    or (not factor and slot.properties)
                ):
                    shaken = self._redrawn(shaken, key)
                else:
                    shaken = shaken.changed({key: value * factor})
            yield self._assigned(self.within_bounds(shaken))

    def _by_chance(self, draft: Draft, constraint: Expr, keys: list[Key]) -> Draft | None:
        shakes = islice(self._shakes(draft, keys), 4 if is_equality(constraint) else 10)
        return next((shaken for shaken in shakes if shaken.holds(constraint)), None)

    def _redrawn(self, draft: Draft, key: Key) -> Draft:
        palette = Palette(self.random, draft.recipe.manner, draft.space.constants)
        slot = draft.layout.slots[key]
        value = draw_value(slot, palette)
        return draft.changed({key: draft.values[key] if value is None else value})


def is_equality(constraint: Expr) -> bool:
    return constraint.op is Op.RELATION and constraint.name == "="


def _depends(source: Expr, target: Expr, key: Key, draft: Draft) -> bool:
    """Whether `source` may involve the member that `target` names."""
    for node in walk(source):
        if node.name == target.name and node.op in (Op.SYMBOL, Op.SLICE):
            cell = cell_of(node, draft.scope()) if node.op is Op.SYMBOL else None
            if cell is None or cell[0] == key:
                return True
        elif node.op in (Op.SYMBOL, Op.DENSITY) and target.name in draft.space.closure([node]):
            return True
    return False
