"""The translator's rules, extended to densities, probabilities and conditional means."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from derive.symbolic.form.matrices import UNIT, Matrix, kept, scalar
from derive.symbolic.form.poly import Poly, Unsupported
from derive.symbolic.moments.conditioning import Mean, covariance
from derive.symbolic.probability.conditional import Conditionals
from derive.symbolic.probability.densities import Calculus
from derive.symbolic.probability.events import tidied
from derive.symbolic.probability.independence import Independences, plain_names
from derive.symbolic.probability.network import random_names, with_ancestors
from derive.symbolic.translate.algebra import indicator
from derive.symbolic.translate.calculus import worked_out
from derive.symbolic.translate.premises import RULES
from derive.symbolic.translate.random import joint_law, mean_given
from derive.symbolic.translate.translator import Rule, Translator
from derive.tree import Expr, Op, build, walk
from derive.tree.means import MOMENTS, TOTALS, is_unconditional


def side(expr: Expr) -> Expr:
    """Marks an expression whose normal form is final, and so may be tidied for comparison."""
    return Expr(Op.DEFINED, (expr,), expr.shape)


def _root(to: Translator) -> Translator:
    return _root(to.outer) if to.outer else to


class Rules:
    """`names` are the variables that densities are of. See `Calculus` for `explicit`."""

    def __init__(self, names: frozenset[str], explicit: bool = False) -> None:
        self.names, self.explicit = names, explicit
        self.table: Mapping[Op, Rule] = {
            **RULES,
            **(self._for_densities() if names else {}),
            Op.DEFINED: self._side,
            Op.EXPECTATION: _expectation,
            Op.COVARIANCE: _covariance,
            Op.PROBABILITY: _probability,
        }

    def calculus(self, to: Translator) -> Calculus:
        if "densities" not in to.shared:
            to.shared["densities"] = None
            to.shared["densities"] = Calculus(_root(to), self.names, self.explicit)
        found: Calculus | None = to.shared["densities"]
        if found is None:
            raise Unsupported("these densities")
        return found

    def _for_densities(self) -> dict[Op, Rule]:
        def rule(method: Callable[[Calculus, Translator, Expr], Matrix]) -> Rule:
            def translate(to: Translator, node: Expr) -> Matrix:
                if not any(n.op in (Op.DENSITY, Op.PDF, *TOTALS) for n in walk(node)):
                    return RULES[node.op](to, node)
                return method(self.calculus(to), to, node)

            return translate

        return {
            **dict.fromkeys(TOTALS, rule(Calculus.total)),
            **dict.fromkeys((Op.SUM, Op.INTEGRAL), rule(Calculus.with_limits)),
            Op.DENSITY: rule(Calculus.density),
            Op.PDF: rule(Calculus.pdf),
            Op.PRODUCT: rule(Calculus.product),
            Op.FUNCTION: rule(Calculus.function),
        }

    def _side(self, to: Translator, node: Expr) -> Matrix:
        if not self.names:
            return to(node.args[0])
        finished = self.calculus(to).finished
        return worked_out(to(node.args[0]).map(finished))


def _conditionals(to: Translator) -> Conditionals:
    if "conditionals" not in to.shared:
        to = _root(to)
        to.shared["conditionals"] = found = Conditionals(joint_law(to), Independences(to.context))
        equations = [
            clause
            for clause in to.context.assumptions
            if clause.op is Op.RELATION and clause.name == "=" and _has_conditions(clause)
        ]
        # Means first, since a variance is stated in terms of them.
        for clause in sorted(equations, key=lambda c: any(n.op is Op.COVARIANCE for n in walk(c))):
            with suppress(Unsupported):
                apart = Translator(to.context, to.rules, to.bound, shared=to.shared)
                found.assume_zero(apart(build.sub(*clause.args)))
    conditionals: Conditionals = to.shared["conditionals"]
    return conditionals


def _has_conditions(expr: Expr) -> bool:
    return any(node.op in MOMENTS and not is_unconditional(node) for node in walk(expr))


def _averaging(to: Translator, node: Expr, conditions: Sequence[Expr]) -> Mean:
    context = to.context
    involved = with_ancestors(random_names(context, node), context)
    given = plain_names(build.group(*conditions), context)
    if given is None or all(context.variables[name].laws for name in involved):
        mean = mean_given(to, conditions)
        return lambda poly: mean(tidied(poly, involved))
    conditionals = _conditionals(to)

    def general(poly: Poly) -> Poly:
        return conditionals.mean(tidied(poly, involved), given)

    return general


def _expectation(to: Translator, node: Expr) -> Matrix:
    body, *conditions = node.args
    if body.op is Op.EXPECTATION and set(conditions) <= set(body.args[1:]):  # whatever they are
        return to(node.with_args((body.args[0], *conditions)))
    return worked_out(to(node.args[0]).map(_averaging(to, node, node.args[1:])))


def _covariance(to: Translator, node: Expr) -> Matrix:
    a, b = (kept(m if m.columns == UNIT else m.T) for m in map(to, node.args[:2]))
    return worked_out(covariance(_averaging(to, node, node.args[2:]), a, b))


def _probability(to: Translator, node: Expr) -> Matrix:
    return scalar(_averaging(to, node, node.args[1:])(indicator(to, node.args[0])))
