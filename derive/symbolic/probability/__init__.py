"""Probability in general: arbitrary densities and variables, laws, and their inequalities."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

from derive.evidence import Move, Proof
from derive.symbolic.order.methods.calculus import vanishes_alone
from derive.symbolic.order.signs import Signs
from derive.symbolic.probability.bounds import outer_nodes
from derive.symbolic.probability.equations import prove_equation, provisos
from derive.symbolic.probability.independence import Independences, plain_names
from derive.symbolic.probability.laws import covariance, reductions
from derive.symbolic.probability.lines import has_density, with_definitions
from derive.symbolic.probability.network import degree, is_jointly_gaussian, random_names
from derive.tree import Context, Expr, Lemma, Op, build, substitute, walk
from derive.tree.means import TOTALS
from derive.tree.walk import fresh, transform

__all__ = ["prove_probability"]

_HIGHEST_ORDER = 5


def prove_probability(statement: Expr, context: Context, lemmas: Sequence[Lemma]) -> Proof | None:
    context = with_definitions(context, statement)
    proof = _prove(statement, context)
    return proof and replace(proof, provisos=provisos(statement, context))


def _prove(statement: Expr, context: Context) -> Proof | None:
    op, name = statement.op, statement.name
    if op is Op.DISTRIBUTED:
        proofs = (_all(r.rule, r.goals, r.context) for r in reductions(statement, context))
        return next(filter(None, proofs), None)
    if op is Op.INDEPENDENT:
        return _independent(statement, context)
    if op is Op.UP_TO_ORDER:
        return _taylor(statement, context)
    if op in (Op.UP_TO_CONSTANT, Op.PROPORTIONAL) or (op is Op.RELATION and name == "="):
        return prove_equation(statement, context) or _reparameterised(statement, context)
    if op is Op.RELATION and name in ("<=", ">=", "succeq"):
        from derive.symbolic.probability.inequalities import prove_inequality, prove_semidefinite

        small, large = statement.args if name == "<=" else statement.args[::-1]
        if small.shape.is_scalar:
            return prove_inequality(small, large, context)
        return prove_semidefinite(build.sub(large, small), context) if name == "succeq" else None
    return None


def _all(rule: str, goals: Iterable[Expr], context: Context) -> Proof | None:
    moves: list[Move] = []
    for goal in goals:
        if not (proof := prove_equation(goal, context)):
            return None
        moves += [Move(f"{rule}, so show" if not moves else "and show", goal), *proof.moves]
    return Proof(tuple(moves))


def _reparameterised(statement: Expr, context: Context) -> Proof | None:
    """A mean under a named density is one over any term of the statement that has that law."""
    nodes = outer_nodes(statement)
    laws = {d.head: d.definition for d in context.densities if d.definition and not d.ranges}
    terms = [a for n in nodes if n.op is Op.APPLY for a in n.args[1:] if random_names(context, a)]
    for node, term in product((n for n in nodes if n.op is Op.EXPECTATION_UNDER), terms):
        body, over, density = node.args
        density = laws.get(density, density)
        if density.op is not Op.PDF or has_density(body) or random_names(context, body, density):
            continue
        if over.args != density.args[:1] or over.args[0].args or term.shape != over.args[0].shape:
            continue
        has_law = Expr(Op.DISTRIBUTED, (term, density.args[1]))
        mean = Expr(Op.EXPECTATION, (substitute(body, {over.args[0].name: term}),), node.shape)
        goal = transform(statement, lambda n: mean if n == node else n)  # noqa: B023
        is_closed = not any(n.op in TOTALS for n in walk(body))
        if is_closed and _prove(has_law, context) and (proof := _prove(goal, context)):
            return Proof((Move("reparameterise, since", has_law), *proof.moves))
    return None


def _independent(statement: Expr, context: Context) -> Proof | None:
    left, right, conditions = statement.args
    given = plain_names(conditions, context)
    names = random_names(context, left), random_names(context, right)
    if given is not None and Independences(context).holds(*names, given):
        return Proof((Move("functions of independent variables are independent", statement),))
    items = (*left.args, *right.args)
    if any(item.op is Op.SLICE or item.shape.columns.fixed != 1 for item in items):
        return None
    if not is_jointly_gaussian(items, conditions.args, context):
        return None
    pairs = (covariance(a, b, conditions.args) for a, b in product(left.args, right.args))
    goals = (build.relation("=", pair, build.zero(pair.shape)) for pair in pairs)
    return _all("jointly Gaussian variables are independent if uncorrelated", goals, context)


def _taylor(statement: Expr, context: Context) -> Proof | None:
    """For a small variable that moves densities' parameters, and is otherwise a polynomial."""
    left, right, small, order = statement.args
    gap, names = build.sub(left, right), frozenset({small.name})
    if (
        not has_density(gap)
        or order.op is not Op.NUMBER
        or order.value not in range(_HIGHEST_ORDER)
    ):
        return None
    if not vanishes_alone(small, Signs(context)):
        return None
    parameters: list[Expr] = []

    def as_constant(node: Expr) -> Expr:
        parameters.extend(node.args[2].args if node.op is Op.DENSITY else ())
        return build.number(1) if node.op is Op.DENSITY else node

    if not all(_is_polynomial(e, names) for e in (transform(gap, as_constant), *parameters)):
        return None
    if any(line.definition for line in context.densities):
        return None
    own = fresh(small, set(context.variables))
    term, goals = substitute(gap, {small.name: own}), []
    for _ in range(int(order.value)):
        at_zero = Expr(Op.AT, (term, own, build.number(0)), gap.shape)
        goals.append(build.relation("=", at_zero, build.zero(gap.shape)))
        term = Expr(Op.DERIVATIVE, (term, own), gap.shape)
    return _all("by Taylor's theorem the first derivatives must vanish", goals, context)


def _is_polynomial(expr: Expr, names: frozenset[str]) -> bool:
    return degree(expr, names) < float("inf")
