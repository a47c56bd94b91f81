"""Inequalities of sums and products: term by term, through logarithms, and by induction."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from derive.evidence import Proof
from derive.symbolic.order import core
from derive.symbolic.order.domain import Grade, regularity
from derive.symbolic.order.facts.sums import Run
from derive.symbolic.order.goal import Goal, every, first, quiet, step
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    ONE,
    at_least,
    captures,
    contains,
    difference,
    factors,
    from_linear,
    is_call,
    is_inner_product,
    minus,
    monomials,
    positive,
    product,
    total,
)
from derive.tree import Expr, Op, build, free_names, substitute, walk
from derive.tree.build import add, div, function, mul, sub
from derive.tree.linear import UNIT, constant, linear
from derive.tree.walk import is_endless

_ADDITIVE = (Op.SUM, Op.INTEGRAL)


def termwise(goal: Goal) -> Proof | None:
    spellings = dict.fromkeys((goal.gap, core.normal(goal.gap, goal.signs)))
    return first(_termwise(gap, goal) for gap in spellings if contains(gap, _ADDITIVE))


def _termwise(gap: Expr, goal: Goal) -> Proof | None:
    """Join the sums over one range, and share out among their terms what stands outside."""
    terms = monomials(gap, _ADDITIVE)
    model = next((part for parts in terms for part in parts if part.op in _ADDITIVE), None)
    if model is None:
        return None
    if model.op is Op.INTEGRAL and not goal.signs.evident(at_least(_ones(model))):
        return None
    run = Run.of(model, goal.signs, gap)
    inside, outside = [], []
    for parts in terms:
        found = next((p for p in parts if p.op is model.op and p.args[2:] == model.args[2:]), None)
        if found is None:
            outside.append(product(parts))
        else:
            parts.remove(found)
            inside.append(product([*parts, run.body(found)]))
    body, rest = total(inside), total(outside)
    is_filled = goal.signs.positive(_ones(model)) or (model.op is Op.SUM and run.is_filled)

    def attempts() -> Iterator[tuple[Expr, Expr | None]]:
        if is_filled or not goal.strict:
            yield goal.about(body), at_least(rest)
        if goal.strict and outside:
            yield at_least(body), positive(rest)
        if outside and is_filled:
            yield from ((goal.about(add(body, mul(rest, s))), None) for s in _shares(model, run))

    for each, remainder in attempts():
        left = goal.prove(remainder, goal.signs) if remainder else Proof(())
        if left and (proof := goal.prove(each, run.inside)):
            return step("term by term", each, proof, left if outside else quiet(left))
    return None


def _ones(binder: Expr) -> Expr:
    return binder.with_args((ONE, *binder.args[1:]))


def _shares(model: Expr, run: Run) -> Iterator[Expr]:
    """Terms that add up to 1."""
    if build.INFINITY not in walk(build.group(run.first, run.last)):
        yield div(ONE, run.count if model.op is Op.SUM else sub(run.last, run.first))
    for known in run.outside.statements:
        if known.op is Op.RELATION and known.name == "=":
            whole, value = known.args
            is_alike = whole.op is model.op and whole.args[2:] == model.args[2:]
            if is_alike and whole.shape.is_scalar and run.outside.nonzero(value):
                yield div(run.body(whole), value)


def logarithms(goal: Goal) -> Proof | None:
    """Compare two positive products by their logarithms."""
    form = linear(goal.gap)
    sides = [{a: abs(w) for a, w in form.items() if w * side > 0} for side in (1, -1)]
    if any(len(side) != 1 for side in sides):
        return None
    larger, smaller = map(from_linear, sides)
    if not any(map(_has_varying_power, factors(larger) + factors(smaller))):
        return None
    logs = [log for side in (larger, smaller) if (log := _logarithm(side, goal.signs))]
    if len(logs) < 2:
        return None
    claim = goal.about(sub(*logs))
    proof = goal.prove(claim, goal.signs)
    return proof and step("take logarithms", claim, proof)


def _has_varying_power(factor: Expr) -> bool:
    is_power = factor.op is Op.POWER and constant(factor.args[1]) is None
    return is_power or factor.op is Op.PRODUCT or is_call(factor, "exp")


def _logarithm(expr: Expr, signs: Signs) -> Expr | None:
    op, args = expr.op, expr.args
    if is_call(expr, "exp"):
        return args[0]
    if op is Op.POWER and (inner := _logarithm(args[0], signs)):
        return mul(args[1], inner)
    if op is Op.PRODUCT and not is_endless(expr):
        run = Run.of(expr, signs)
        return (each := _logarithm(run.body(expr), run.inside)) and run.sum(each)
    parts = [part for part in factors(expr) if part != ONE]
    logs = [log for part in parts if part != expr and (log := _logarithm(part, signs))]
    if len(logs) == len(parts):
        return total(logs)
    return function("log", expr) if signs.positive(expr) else None


def induction(goal: Goal) -> Proof | None:
    """On an integer that ends a range, or stands in an exponent or an index."""
    places = (place for node in walk(goal.gap) for place in _counting_places(node))
    names = dict.fromkeys(name for place in places for name in sorted(free_names(place)))
    counters = [n for n in map(build.symbol, names) if goal.signs.is_integer(n)]
    return first(_induct(counter, goal) for counter in counters[:2])


def _counting_places(node: Expr) -> tuple[Expr, ...]:
    if node.op in (Op.SUM, Op.PRODUCT, Op.POWER, Op.MATRIX_POWER):
        return node.args[-1:]
    return node.args if node.op is Op.SYMBOL or is_call(node, "factorial") else ()


def _induct(counter: Expr, goal: Goal) -> Proof | None:
    low = goal.signs.bounds(counter).low
    if not isinstance(low, Fraction) or low.denominator > 1:
        return None
    if captures(goal.gap, counter, goal.signs.context):
        return None
    signs, m = goal.signs.declaring(counter, goal.gap, integer=True)
    gap = substitute(goal.gap, {counter.name: m})
    signs = signs.assuming(at_least(m, build.number(low)), at_least(counter, m))
    before = signs.assuming(at_least(counter, m, strict=True))
    start = goal.about(substitute(gap, {m.name: build.number(low)}))
    following = goal.about(_advanced(gap, m, before))
    duties = (
        (regularity(gap, frozenset([m.name]), Grade.DEFINED, signs), signs),
        (start, goal.signs),
        (following, before.assuming(goal.about(gap))),
    )
    proof = every(goal.prove(*duty) for duty in duties)
    return proof and step("induction, from", start, step("and the step", following, quiet(proof)))


def _advanced(expr: Expr, m: Expr, signs: Signs) -> Expr:
    """The value at m + 1, written with the sums, products and powers at m where it can be."""
    moved = substitute(expr, {m.name: add(m, ONE)})
    if moved == expr or not expr.args:
        return moved
    op, args = expr.op, expr.args
    grows = expr.args[-1].shape.is_scalar and difference(moved.args[-1], args[-1]) == {UNIT: 1}
    if grows and moved.args[:-1] == args[:-1]:
        end = moved.args[-1]
        if op in (Op.SUM, Op.PRODUCT) and signs.at_least(end, args[2]):
            return (add if op is Op.SUM else mul)(expr, substitute(args[0], {args[1].name: end}))
        if op is Op.POWER and (signs.nonnegative(args[1]) or signs.nonzero(args[0])):
            return mul(args[0], expr)
        if is_call(expr, "factorial"):
            return mul(end, expr)
    if op in (Op.ADD, Op.NEG, Op.MUL, Op.DIV, Op.POWER, Op.FUNCTION):
        return expr.with_args(_advanced(arg, m, signs) for arg in args)
    return moved


def kernel(goal: Goal) -> Proof | None:
    """A double sum of a positive semidefinite kernel."""
    outer = goal.gap
    if goal.strict or outer.op is not Op.SUM or outer.args[0].op is not Op.SUM:
        return None
    if outer.args[0].args[2:] != outer.args[2:] or is_endless(outer):
        return None
    signs, row, i = goal.signs.entering(outer)
    signs, body, j = signs.entering(row)
    if _is_kernel(body, i, j, outer.args[2], signs):
        return step("a semidefinite kernel", at_least(outer), theorems=["semidefinite-kernels"])
    return None


def _is_kernel(body: Expr, i: Expr, j: Expr, origin: Expr, signs: Signs) -> bool:
    """Sums and products of these are kernels: f(i) f(j), and even functions of u(i) - u(j)."""

    def is_difference(d: Expr) -> bool:
        u = substitute(d, {j.name: origin})
        return core.is_equal(d, minus(u, substitute(u, {i.name: j})), signs)

    def is_distance(d: Expr) -> bool:
        is_square = d.op is Op.POWER and constant(d.args[1]) == 2
        d = d.args[0] if is_square else d
        is_length = is_call(d, "abs") or (d.op is Op.NORM and d.name == "2")
        return (is_square or is_length) and is_difference(d.args[0] if is_length else d)

    def is_joint(part: Expr) -> bool:
        if part.op is Op.ADD:
            return all(_is_kernel(term, i, j, origin, signs) for term in part.args)
        if is_inner_product(part):
            row, column = (substitute(part.args[0], {i.name: j}), part.args[1])
            is_split = j.name not in free_names(part.args[0]) and i.name not in free_names(column)
            return is_split and row == build.transpose(column)
        if is_call(part, "cos"):
            return is_difference(part.args[0])
        if not is_call(part, "exp"):
            return False
        varying = [f for f in factors(part.args[0]) if {i.name, j.name} & free_names(f)]
        rate = product([f for f in factors(part.args[0]) if f not in varying])
        return len(varying) == 1 and signs.nonnegative(build.neg(rate)) and is_distance(varying[0])

    groups: dict[tuple[bool, bool], list[Expr]] = {}
    for part in factors(body):
        groups.setdefault((i.name in free_names(part), j.name in free_names(part)), []).append(part)
    left, right = (product(groups.get(key, [])) for key in ((True, False), (False, True)))
    return (
        signs.nonnegative(product(groups.get((False, False), [])))
        and core.is_equal(substitute(left, {i.name: j}), right, signs)
        and all(map(is_joint, groups.get((True, True), [])))
    )
