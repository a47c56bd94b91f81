"""Small random models in the place of arbitrary densities and arbitrary random variables."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from flint import fmpq

from derive.evidence import Shown
from derive.numeric.evaluate import (
    Key,
    Model,
    NoValue,
    Point,
    Scope,
    StandIn,
    Value,
    is_exact,
    power,
    precision,
)
from derive.numeric.models.conclusions import are_independent, is_distributed
from derive.numeric.models.continuous import continuous_laws
from derive.numeric.models.densities import Densities
from derive.numeric.models.fitting import Fitting
from derive.numeric.models.keys import Instance, instances
from derive.numeric.models.outcomes import Outcomes
from derive.numeric.models.style import Style, extreme, ordinary
from derive.numeric.models.survey import (
    arbitrary_variables,
    has_density,
    is_about_laws,
    jumps_with_density,
    names_behind,
    needs_model,
    shaping_names,
    texts_behind,
)
from derive.tree import Expr, Op, build, free_names
from derive.tree.means import MOMENTS

__all__ = [
    "adapted",
    "complete",
    "continuous_laws",
    "describe",
    "extreme",
    "is_about_laws",
    "is_loose",
    "jumps_with_density",
    "lacks_tails",
    "law_truth",
    "names_behind",
    "needs_model",
    "ordinary",
    "outcomes",
    "shaping_names",
]

_ATTEMPTS = 4
_ROOT_BITS = 2048
_CHOSEN = "#outcome"  # 1 in a scope that stands for one outcome, as inside a disjunction


@dataclass
class _Model:
    densities: Densities
    outcomes: Outcomes | None = None

    def value(self, node: Expr, scope: Scope) -> Value | None:
        if node.op in MOMENTS:
            return self.outcomes.value(node, scope) if self.outcomes else None
        return self.densities.value(node, scope)


def complete(
    point: Point, statement: Expr, seed: int, style: Callable[[int], Style] = ordinary
) -> Point | None:
    """`point` with a model that meets every assumption about laws, if this seed finds one.

    A parameter that an assumption equates with a moment may get a new value. If the point has a
    model already, only the densities that `wrt` names are drawn again.
    """
    for own in range(seed, seed + 1001 * _ATTEMPTS, 1001):
        try:
            if found := _completed(point, statement, own, style(own)):
                return found
        except NoValue:
            continue
    return None


def _completed(point: Point, statement: Expr, seed: int, style: Style) -> Point | None:
    context, earlier, seeds = point.context, point.model, dict[str, int]()
    if isinstance(earlier, _Model):
        seeds, seed = {v.name: seed for v in context.wrt}, earlier.densities.seed
        style = earlier.densities.style
    point = replace(point, values=dict(point.values), model=None)
    scope = Scope(point)
    assumed = list(instances((a for a in context.assumptions if is_about_laws(a, context)), scope))
    model = _Model(Densities(texts_behind(statement, context), scope, seed, seeds, style))
    for instance in assumed:
        model.densities.factors.assume(instance, scope)
    values = point.values | model.densities.pins()
    if names := names_behind(statement, context) & arbitrary_variables(context):
        about = [instance for instance in assumed if not has_density(instance.statement)]
        if not (table := Fitting(statement, names, about, scope, seed, style).outcomes()):
            return None
        model.outcomes = table
        values |= {**Random(seed).choice(table.rows)[1], _CHOSEN: fmpq(0)}
    functions = model.densities.stepped(point.functions)
    point = replace(point, values=values, functions=functions, model=model)
    if unmet := [instance for instance in assumed if not _holds(instance, Scope(point), model)]:
        if earlier or not all(_name_the_moment(instance, point, model) for instance in unmet):
            return None
        if not all(_holds(instance, Scope(point), model) for instance in assumed):
            return None
    return point if model.densities.is_normalised(Scope(point)) else None


def _holds(instance: Instance, scope: Scope, model: _Model) -> bool:
    statement, own = instance.statement, scope.binding(instance.indices)
    if has_density(statement):
        truth = model.densities.holds(instance, scope)
    elif statement.op is Op.INDEPENDENT:
        truth = bool(law_truth(statement, own))
    else:
        truth = all(inner.truth(statement) for inner in outcomes(statement, own))
    return truth and not scope.estimated


def _name_the_moment(instance: Instance, point: Point, model: _Model) -> bool:
    """Meet an assumption such as Cov[X, Y] = c, or = c², by giving c the model's value."""
    statement, scope = instance.statement, Scope(point).binding(instance.indices)
    is_equation = statement.op is Op.RELATION and statement.name == "="
    for side, moment in (statement.args, statement.args[::-1]) if is_equation else ():
        is_square = side.op is Op.POWER and side.args[1] == build.number(2)
        own = side.args[0] if is_square else side
        variable = point.context.variables.get(own.name) if own.op is Op.SYMBOL else None
        if not variable or variable.random or variable.integer:
            continue
        if own.name not in model.densities.names | free_names(moment) and is_exact(
            value := scope.value(moment)
        ):
            with precision(_ROOT_BITS):
                point.values[scope.key(own)] = power(value, fmpq(1, 2)) if is_square else value
            return True
    return False


def adapted(functions: dict[Key, StandIn], model: Model | None) -> dict[Key, StandIn]:
    """The functions as the model needs them: some are made constant on its bins."""
    return model.densities.stepped(functions) if isinstance(model, _Model) else functions


def lacks_tails(point: Point) -> bool:
    """Whether a density is 0 far out, where the statement may look at nothing else.

    True densities are positive, so they only come arbitrarily close to this one.
    """
    return isinstance(point.model, _Model) and point.model.densities.lacks_tails


def is_loose(point: Point) -> bool:
    """Whether the densities meet some assumption at a few values only, and so refute nothing."""
    return isinstance(point.model, _Model) and point.model.densities.is_loose


def _table(point: Point) -> Outcomes | None:
    return point.model.outcomes if isinstance(point.model, _Model) else None


def outcomes(statement: Expr, scope: Scope) -> list[Scope]:
    """One scope for each outcome of the arbitrary variables that are free in `statement`."""
    table = _table(scope.point)
    if not table or scope.lookup(_CHOSEN):
        return [scope]
    return [inner.binding({_CHOSEN: fmpq(1)}) for inner in table.scopes(statement, scope)]


def law_truth(statement: Expr, scope: Scope) -> bool | None:
    """For `~` and independence. False is certain; True says that all that was compared agreed."""
    if statement.op is Op.DISTRIBUTED:
        return is_distributed(statement, scope)
    return are_independent(statement, scope, _table(scope.point))


def describe(point: Point) -> dict[str, Shown]:
    """The tables of the laws that have been used at `point`."""
    if not isinstance(point.model, _Model):
        return {}
    table = point.model.outcomes
    return point.model.densities.describe(Scope(point)) | (table.describe() if table else {})
