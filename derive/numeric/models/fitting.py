"""Drawing a joint table of the arbitrary random variables that meets the assumptions."""

from __future__ import annotations

from dataclasses import replace
from random import Random

from flint import fmpq, fmpq_mat

from derive.numeric.evaluate import Scope, Value, add, entries, is_exact, subtract
from derive.numeric.models import joint
from derive.numeric.models.keys import Instance, keys_of, name_of, range_of
from derive.numeric.models.marginals import Moments, asked_moments, draw_marginal, extreme_marginal
from derive.numeric.models.outcomes import Outcomes, Row
from derive.numeric.models.style import Style
from derive.tree import Expr, Op, build, free_names, walk
from derive.tree.means import ABOUT_LAWS


class Fitting:
    """Marginals come first. Dependence is then added in directions that break no assumption."""

    def __init__(
        self,
        statement: Expr,
        names: frozenset[str],
        assumptions: list[Instance],
        scope: Scope,
        seed: int,
        style: Style,
    ) -> None:
        self.terms = [
            node
            for node in walk(statement)
            if node.op in (Op.SYMBOL, Op.APPLY, Op.MUL, Op.POWER, Op.FUNCTION)
            if free_names(node) & names and not any("#" in name for name in free_names(node))
        ]
        self.scope, self.context, self.assumptions = scope, scope.point.context, assumptions
        self.names, self.seed, self.rng = names, seed, Random(f"outcomes {seed}")
        self.scale, self.extreme = style
        self.keys = [key for name in sorted(names) for key in keys_of(name, scope)]
        self.rules = list(self._identically_drawn())
        self.masses: list[list[fmpq]] = []
        self.values: list[list[Value]] = []

    def _identically_drawn(self) -> list[joint.Independence]:
        rules = []
        for place, key in enumerate(self.keys):
            earlier = frozenset(i for i in range(place) if name_of(self.keys[i]) == name_of(key))
            if earlier and self.context.variables[name_of(key)].iid:
                rules.append(joint.Independence(frozenset({place}), earlier))
        return rules

    def outcomes(self) -> Outcomes | None:
        """A table that is likely to meet the assumptions. It surely meets those of i.i.d."""
        self._draw_marginals()
        start, equations = self._outcomes({(0,) * len(self.keys): fmpq(1)}), []
        # A lone variable has no dependence to adjust, but its masses can meet any moments.
        reweighs = len(self.keys) == 1 and len(self.masses[0]) > 4
        for instance in self.assumptions:
            statement, inner = instance.statement, self.scope.binding(instance.indices)
            if statement.op is Op.INDEPENDENT:
                places = (set(start.mentioned(part, inner)) for part in statement.args)
                groups = (frozenset(map(self.keys.index, keys)) for keys in places)
                self.rules.append(joint.Independence(*groups))
            elif _is_equation(statement) and (
                reweighs or len(set(start.mentioned(statement, inner))) > 1
            ):
                equations.append(instance)
        if self.extreme and not self.rules and not equations:
            return self._almost_surely(self._coupled())
        table = joint.independent(self.masses)
        if not self.rules and not equations and self.seed % 4 != 3:
            coupled = self._coupled()
            return self._almost_surely(self._tied(coupled) if self.seed % 4 == 2 else coupled)
        if not equations and all(rule.given for rule in self.rules) and self.seed % 4 == 2:
            table = joint.nearly_equal([len(masses) for masses in self.masses], self.rng)
            return self._outcomes(joint.conditionally_independent(table, self.rules))
        each = min((max(map(len, self.masses)) - 1) ** 2, 16) if equations else 1
        changes = [
            {cell: table[cell] * step for cell, step in change.items()}
            for change in joint.interactions(self.masses, self.rules, self.rng, each)
        ]
        if reweighs:
            first, *rest = table
            changes = [{c: fmpq((c == cell) - (c == first), 100) for c in table} for cell in rest]
        unmet = []
        for equation in equations:
            if solved := self._solved(equation, table, changes):
                table, changes = solved
            else:
                unmet.append(equation)
        weights = [self.rng.choice([-2, -1, 1, 2]) for _ in changes]
        step = {
            cell: sum(w * change[cell] for w, change in zip(weights, changes, strict=True))
            for cell in table
        }
        table = joint.perturbed(table, step, self.rng)
        outcomes = self._outcomes(joint.conditionally_independent(table, self.rules))
        for equation in unmet:
            outcomes = self._shifted(equation, outcomes)
        return self._almost_surely(outcomes)

    def _count(self, size: int) -> int:
        """How many values a variable takes. With few, its higher moments follow from the lower."""
        if self.seed % 5 == 0 or len(self.keys) > 5:
            return 2
        if len(self.keys) > 3:
            return 3
        return 5 if self.seed % 5 == 3 and len(self.keys) < 3 else min(size + 2, 4)

    def _draw_marginals(self) -> None:
        asked = asked_moments(self.assumptions, self.scope, self.names)
        for key in self.keys:
            variable = self.context.variables[name_of(key)]
            rows, columns = map(self.scope.size, variable.shape)
            twins = [k for k in self.keys if name_of(k) == variable.name] if variable.iid else [key]
            moments = next((asked[twin] for twin in twins if twin in asked), Moments())
            extent = range_of(twins[0], self.scope, self.names)
            rng = Random(f"{self.seed} {twins[0]}")
            count = (
                1 if self.seed % 13 == 12 and rng.random() < 0.6 else self._count(rows * columns)
            )
            if self.extreme:  # the members of a family share their draws
                rng = Random(f"{self.seed} {variable.name}")
                law = extreme_marginal(rows * columns, extent, moments, rng, self.scale)
            else:
                law = draw_marginal(rows * columns, count, extent, moments, rng, self.scale)
            self.masses.append([mass for mass, _ in law])
            self.values.append(
                [x[0] if variable.shape.is_scalar else fmpq_mat(rows, columns, x) for _, x in law]
            )

    def _outcomes(self, table: joint.Table) -> Outcomes:
        rows = [
            (
                mass,
                {k: values[i] for k, values, i in zip(self.keys, self.values, cell, strict=True)},
            )
            for cell, mass in table.items()
        ]
        return Outcomes(rows, self.context)

    def _coupled(self) -> Outcomes:
        """Few outcomes and strong dependence: one uniform draw decides every variable."""
        orders = [self.rng.sample(range(len(masses)), len(masses)) for masses in self.masses]
        if self.extreme and self.seed % 4:  # all move together
            orders = [sorted(order) for order in orders]
        left = [list(masses) for masses in self.masses]
        table: joint.Table = {}
        while all(orders):
            cell = tuple(order[0] for order in orders)
            table[cell] = mass = min(masses[i] for masses, i in zip(left, cell, strict=True))
            for masses, order in zip(left, orders, strict=True):
                masses[order[0]] -= mass
                if not masses[order[0]]:
                    order.pop(0)
        return self._outcomes(table)

    def _tied(self, outcomes: Outcomes) -> Outcomes:
        """Make one variable equal to a term of the statement, since bounds are tight there."""
        pairs = [
            (own, other)
            for own in self.terms
            for other in self.terms
            if own.op is Op.SYMBOL and own.name not in free_names(other)
            if own.shape == other.shape
        ]
        if not pairs:
            return outcomes
        return self._shifted(Instance(build.relation("=", *self.rng.choice(pairs)), {}), outcomes)

    def _scope(self, outcomes: Outcomes, instance: Instance) -> Scope:
        return Scope(replace(self.scope.point, model=outcomes)).binding(instance.indices)

    def _residual(self, equation: Instance, table: joint.Table) -> list[Value]:
        outcomes = self._outcomes(table)
        left, right = equation.statement.args
        return [
            entry
            for inner in outcomes.scopes(equation.statement, self._scope(outcomes, equation))
            for entry in entries(subtract(inner.value(left), inner.value(right)))
        ]

    def _solved(
        self, equation: Instance, table: joint.Table, changes: list[joint.Table]
    ) -> tuple[joint.Table, list[joint.Table]] | None:
        """Eliminate: with the marginals fixed, a mixed moment is affine in the table."""
        residual = self._residual(equation, table)
        if not all(map(is_exact, residual)):
            return None
        small = fmpq(1, 2)
        free = []
        for change in changes:
            moved = self._residual(equation, _plus(table, small, change))
            free.append((change, [(a - b) / small for a, b in zip(moved, residual, strict=True)]))
        for row in range(len(residual)):
            best = max(range(len(free)), key=lambda i: abs(free[i][1][row]), default=None)
            if best is None or not free[best][1][row]:
                continue
            pivot, slopes = free.pop(best)
            reduced = []
            for vector, effect in [(table, residual), *free]:
                ratio = -effect[row] / slopes[row]
                effect = [a + ratio * b for a, b in zip(effect, slopes, strict=True)]
                reduced.append((_plus(vector, ratio, pivot), effect))
            (table, residual), *free = reduced
        if any(residual) or min(table.values()) <= 0:
            return None
        return table, [change for change, _ in free]

    def _shifted(self, equation: Instance, outcomes: Outcomes) -> Outcomes:
        """Meet E[Y | X] = g(X), or Y = g(X), by moving the values of Y."""
        scope = self._scope(outcomes, equation)
        for own, other in (equation.statement.args, equation.statement.args[::-1]):
            moved = own.args[0] if own.op is Op.EXPECTATION else own
            if moved.op is Op.SYMBOL and moved.name in self.names:
                if self.context.variables[moved.name].iid:
                    continue
                key, rows = scope.key(moved), list[Row]()
                for mass, values in outcomes.rows:
                    inner = scope.binding(values)
                    shift = subtract(inner.value(other), inner.value(own))
                    rows.append((mass, values | {key: add(values[key], shift)}))
                if all(is_exact(values[key]) for _, values in rows):
                    return Outcomes(rows, self.context)
        return outcomes

    def _almost_surely(self, outcomes: Outcomes) -> Outcomes | None:
        """Drop the outcomes that break a relation such as X ≤ Y, if no independence is at stake."""
        rows = outcomes.rows
        for instance in self.assumptions if not self.rules else ():
            if not any(node.op in ABOUT_LAWS for node in walk(instance.statement)):
                scope = self.scope.binding(instance.indices)
                rows = [row for row in rows if scope.binding(row[1]).truth(instance.statement)]
        if not rows:
            return None
        masses = joint.normalised([mass for mass, _ in rows])
        return Outcomes([(m, row[1]) for m, row in zip(masses, rows, strict=True)], self.context)


def _is_equation(statement: Expr) -> bool:
    return statement.op is Op.RELATION and statement.name == "="


def _plus(table: joint.Table, scale: fmpq, change: joint.Table) -> joint.Table:
    return {cell: mass + scale * change[cell] for cell, mass in table.items()}
