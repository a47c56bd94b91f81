"""Inequalities of probability: the gap is a sum of positive multiples of known bounds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from derive.evidence import Move, Proof
from derive.symbolic.equality import solver_for
from derive.symbolic.form.cases import Split
from derive.symbolic.form.poly import ZERO, Kind, Monomial, Poly, Unsupported, as_poly
from derive.symbolic.form.scalars import reciprocal
from derive.symbolic.form.scope import facts
from derive.symbolic.form.zero import is_zero
from derive.symbolic.order import prove_order
from derive.symbolic.probability.bounds import Bound, bounds, outer_squares
from derive.symbolic.probability.equations import passes, prove_equation
from derive.symbolic.probability.events import holds_in_every_case
from derive.symbolic.probability.gibbs import gibbs_bounds, without_logarithms
from derive.symbolic.probability.lines import has_density
from derive.symbolic.probability.pointwise import at_one_outcome, pointwise
from derive.symbolic.probability.rules import side
from derive.symbolic.rewrite.goals import Zero
from derive.symbolic.translate.premises import setting
from derive.tree import Context, Expr, Op, build, walk

_MOST_BOUNDS = 40
_MOST_STEPS = 2
_MOST_HANDED_ON = 6


def prove_inequality(small: Expr, large: Expr, context: Context) -> Proof | None:
    claim, gap = build.relation("<=", small, large), build.sub(large, small)
    known = list(islice(dict.fromkeys(bounds(claim, context)), _MOST_BOUNDS))

    def is_met(bound: Bound) -> bool:
        return all(prove_equation(need, context) for need in bound.needs)

    for bound in gibbs_bounds(gap, context) if has_density(claim) else ():
        if is_met(bound):
            return _proof([bound], [Move("as one mean of a logarithm", bound.needs[0].args[1])])
    if (used := _combination(gap, known, context, is_met)) is not None:
        return _proof(used, after=[Move("the gap is a sum of such terms, none negative", claim)])
    if (sides := without_logarithms(gap)) and (proof := prove_inequality(*sides, context)):
        first = Move("the logarithm is increasing", build.relation("<=", *sides))
        return Proof((first, *proof.moves), proof.theorems)
    for _, general in islice(passes(claim, context), 1):
        for goal, needs in pointwise(small, large, context):
            proof = prove_order(goal, at_one_outcome(goal, general))
            if proof and all(prove_equation(need, context) for need in needs):
                first = Move("it is enough that this holds at every point", goal)
                return Proof((first, *proof.moves), proof.theorems)
    # What is left is not linear in the moments, as with a root of a variance.
    roots = sum(n.op is Op.POWER and n.args[1].value.denominator > 1 for n in walk(claim))
    named = [bound for bound in known if bound.theorem in ("jensen", "cauchy-schwarz")]
    for bound in named[:_MOST_HANDED_ON] if 0 < roots <= 2 else ():
        fact = build.relation("<=", bound.small, bound.large)
        if (proof := prove_order(claim, context.assuming(fact))) and is_met(bound):
            own = _proof([bound], after=proof.moves)
            return Proof(own.moves, tuple(dict.fromkeys(own.theorems + proof.theorems)))
    return None


def _proof(used: Sequence[Bound], before: Sequence[Move] = (), after: Sequence[Move] = ()) -> Proof:
    moves = [Move(bound.rule, build.relation("<=", bound.small, bound.large)) for bound in used]
    theorems = dict.fromkeys(bound.theorem for bound in used if bound.theorem)
    return Proof((*before, *moves, *after), tuple(theorems))


def _combination(
    gap: Expr, known: list[Bound], context: Context, is_met: Callable[[Bound], bool]
) -> list[Bound] | None:
    found: list[list[Bound]] = []
    for rules, inner in passes(gap, context):
        with suppress(Unsupported, Split), setting(gap, inner, rules=rules.table) as state:
            solver = solver_for(state)

            def form(expr: Expr) -> Poly:
                return solver.simplified(Zero(state.to.scalar(side(expr))))  # noqa: B023

            goal, slacks = form(gap), dict[Poly, Bound]()
            for bound in known:
                with suppress(Unsupported, Split):
                    slacks.setdefault(form(build.sub(bound.large, bound.small)), bound)
            for depth in range(_MOST_STEPS + 1):
                found += islice(_subtracted(goal, slacks, depth), 3)
                if found:
                    break
        for used in found:
            if all(map(is_met, used)):
                return used
    return None


def _subtracted(goal: Poly, slacks: dict[Poly, Bound], depth: int) -> Iterator[list[Bound]]:
    if not depth:
        if is_zero(goal) or facts().nonnegative(goal) or holds_in_every_case(goal):
            yield []
        return
    mine = _by_unknowns(goal)
    for slack, bound in slacks.items():
        theirs = _by_unknowns(slack)
        ratios = (mine[key] * reciprocal(theirs[key]) for key in theirs if key and key in mine)
        for ratio in dict.fromkeys(r for r in ratios if _is_multiplier(r)):
            yield from (
                [bound, *rest] for rest in _subtracted(goal - slack * ratio, slacks, depth - 1)
            )


def _is_multiplier(ratio: Poly) -> bool:
    below = [atom.poly for monomial in ratio.terms for atom, e in monomial if e < 0]
    return facts().nonnegative(ratio) and all(map(facts().nonzero, below))


def _by_unknowns(poly: Poly) -> dict[Monomial, Poly]:
    """The coefficient of each product of moments and integrals."""
    groups: dict[Monomial, Poly] = {}
    kinds = (Kind.MEAN, Kind.INTEGRAL, Kind.DENSITY, Kind.OPAQUE)
    for monomial, c in poly.terms.items():
        key = tuple(f for f in monomial if any(a.kind in kinds for a in f[0].poly.deep_atoms()))
        rest = as_poly(tuple(f for f in monomial if f not in key))
        groups[key] = groups.get(key, ZERO) + rest * c
    return groups


def prove_semidefinite(gap: Expr, context: Context) -> Proof | None:
    """A gap that is the mean of an outer product."""
    for square in outer_squares(gap):
        if all(prove_equation(goal, context) for goal in square.needs):
            return Proof((Move(square.rule, build.relation("=", gap, square.large)),))
    return None
