"""What holds of the functions that are declared convex, concave or increasing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import permutations

from derive.symbolic.order import core
from derive.symbolic.order.goal import Fact
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import at_least, implies, inner
from derive.tree import Expr, Op, Property, build, walk
from derive.tree.means import AVERAGES
from derive.tree.walk import SCOPES

_MOST_POINTS = 4
_CLOSED = {*SCOPES, *AVERAGES, Op.CASES} - {Op.AT}  # a call inside these may not be made at all


def curvature(call: Expr, signs: Signs) -> int:
    """1 for a call of a convex scalar function of one argument, -1 for a concave one, else 0."""
    qualities = _qualities(call, signs)
    return 1 if Property.CONVEX in qualities else -1 if Property.CONCAVE in qualities else 0


def _qualities(call: Expr, signs: Signs) -> frozenset[Property]:
    function = signs.context.functions.get(call.name) if call.op is Op.APPLY else None
    if function is None or len(call.args) != 2 or not call.shape.is_scalar:
        return frozenset()
    return function.properties


def declared(atoms: Sequence[Expr], signs: Signs) -> Iterator[Fact]:
    """Each such function lies on one side of its tangent at every point that is mentioned."""
    calls = dict.fromkeys(call for atom in atoms for call in _calls(atom, signs))
    for a, b in permutations(list(calls)[:_MOST_POINTS], 2):
        if a.name != b.name or a.args[0] != b.args[0]:
            continue
        u, v = a.args[1], b.args[1]
        if Property.INCREASING in _qualities(a, signs) and u.shape.is_scalar:
            yield Fact(implies(at_least(u, v), at_least(a, b)))
        if side := curvature(a, signs):
            _, point = signs.declaring(build.symbol("u", v.shape), a, b)
            slope = Expr(Op.DERIVATIVE, (b.with_args((b.args[0], point)), point), v.shape)
            tangent = build.add(b, inner(core.at(slope, point, v), build.sub(u, v)))
            yield Fact(at_least(a, tangent) if side > 0 else at_least(tangent, a), "convex-tangent")


def _calls(atom: Expr, signs: Signs) -> Iterator[Expr]:
    """The calls in an atom, with that of f at x for a derivative of f at x."""
    nodes = list(walk(atom))
    if any(node.op in _CLOSED for node in nodes):
        yield from [atom] if _qualities(atom, signs) else []
        return
    values = {node.args[1]: node.args[2] for node in nodes if node.op is Op.AT}
    for node in nodes:
        if _qualities(node, signs):
            yield node.with_args((node.args[0], values.get(node.args[1], node.args[1])))
