"""What holds of sums and products of symbolic length."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from derive.symbolic.order import core
from derive.symbolic.order.domain import needs
from derive.symbolic.order.facts.convexity import curvature
from derive.symbolic.order.goal import Fact
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    ONE,
    at_least,
    captures,
    factors,
    gap_of,
    implies,
    is_call,
    monomials,
    positive,
    product,
)
from derive.tree import Expr, Op, build, free_names, substitute, walk
from derive.tree.build import div, function, mul, number, power, sub
from derive.tree.linear import constant
from derive.tree.walk import is_endless

_MOST_SUMS = 8  # over one range


class Run(NamedTuple):
    """A range of an index: what is known outside and inside it."""

    outside: Signs
    inside: Signs
    position: Expr
    first: Expr
    last: Expr

    @staticmethod
    def of(binder: Expr, signs: Signs, *beside: Expr) -> Run:
        inside, _, index = signs.entering(binder, *beside)
        return Run(signs, inside, index, *binder.args[2:])

    def body(self, binder: Expr) -> Expr:
        return substitute(binder.args[0], {binder.args[1].name: self.position})

    def sum(self, body: Expr) -> Expr:
        return Expr(Op.SUM, (body, self.position, self.first, self.last), body.shape)

    def varies(self, expr: Expr) -> bool:
        return self.position.name in free_names(expr)

    @property
    def count(self) -> Expr:  # type: ignore[override]
        return self.last if self.first == ONE else build.add(sub(self.last, self.first), ONE)

    @property
    def is_filled(self) -> bool:
        return self.outside.at_least(self.last, self.first)


def series(atoms: Sequence[Expr], signs: Signs) -> Iterator[Fact]:
    groups: dict[tuple[Expr, ...], list[Expr]] = {}
    for atom in atoms:
        if atom.op in (Op.SUM, Op.PRODUCT) and not is_endless(atom):
            groups.setdefault(atom.args[2:], []).append(atom)
    for binders in groups.values():
        run = Run.of(binders[0], signs, *atoms)
        bodies = [run.body(binder) for binder in binders[:_MOST_SUMS]]
        run = run._replace(inside=run.inside.assuming(*(n for b in bodies for n in needs(b))))
        summed = [b for b, binder in zip(bodies, binders, strict=False) if binder.op is Op.SUM]
        for body, binder in zip(bodies, binders, strict=False):
            if binder.op is Op.PRODUCT:
                yield from _means(binder, body, run)
            else:
                for rule in (_bounded_factor, _jensen, _triangle):
                    yield from rule(body, run)
                yield from _single_terms(body, run, atoms)
        yield from _log_sums(summed, run)
        yield from _cauchy_schwarz(summed, run)


def _weighted(body: Expr, run: Run) -> Iterator[tuple[Expr, Expr]]:
    """The ways to read a term as a weight that is not negative, times one factor that varies."""
    parts = factors(body)
    for place, part in enumerate(parts):
        weight = product(parts[:place] + parts[place + 1 :])
        if run.varies(part) and run.inside.nonnegative(weight):
            yield weight, part


def _bounded_factor(body: Expr, run: Run) -> Iterator[Fact]:
    for weight, part in _weighted(body, run):
        span = run.inside.bounds(part)
        known = [s for s in run.inside.about(part) if s.op is Op.RELATION and part in s.args]
        if isinstance(span.low, Fraction) and span.low:
            known.append(at_least(part, number(span.low), span.low_open))
        if isinstance(span.high, Fraction):
            known.append(at_least(number(span.high), part, span.high_open))
        for bound in (bound for bound in known if bound.name in ("<", "<=", ">", ">=")):
            gap, strict = gap_of(bound)
            total = run.sum(mul(weight, gap))
            yield Fact(at_least(total))
            if strict:
                yield Fact(implies(positive(run.sum(weight)), positive(total)))


def _bend(call: Expr, signs: Signs) -> tuple[int, int]:
    """1 if a call is convex in an argument, -1 if concave, else 0; and that argument's place."""
    if is_call(call, "exp", "abs", "cosh", "log") or call.op is Op.NORM:
        return (-1 if call.name == "log" else 1), 0
    if call.op is Op.POWER:
        base, exponent = call.args
        value = constant(exponent)
        if value is not None and value > 0 and value % 2 == 0:
            return 1, 0
        if signs.positive(base) or (signs.nonnegative(base) and signs.positive(exponent)):
            if signs.at_least(exponent, ONE) or signs.nonnegative(build.neg(exponent)):
                return 1, 0
            return -1 * (signs.nonnegative(exponent) and signs.at_least(ONE, exponent)), 0
    return curvature(call, signs), 1


def _jensen(body: Expr, run: Run) -> Iterator[Fact]:
    for weight, call in _weighted(body, run):
        is_squared = (
            call.op is Op.POWER and call.args[0].op is Op.NORM and constant(call.args[1]) == 2
        )
        if is_squared and _has_mass(weight, run):
            whole = call.args[0].with_args([run.sum(mul(weight, call.args[0].args[0]))])
            yield Fact(at_least(mul(run.sum(weight), run.sum(body)), power(whole, 2)), "jensen")
        side, place = _bend(call, run.inside)
        others = (*call.args[:place], *call.args[place + 1 :])
        mass = run.sum(weight)
        if side and not any(map(run.varies, others)) and _has_mass(weight, run):
            mean = div(run.sum(mul(weight, call.args[place])), mass)
            at_mean = mul(mass, call.with_args((*call.args[:place], mean, *call.args[place + 1 :])))
            larger, smaller = (run.sum(body), at_mean)[::side]
            yield Fact(at_least(larger, smaller), "jensen")


def _has_mass(weight: Expr, run: Run) -> bool:
    """Whether weights that are not negative have a positive sum."""
    mass = run.sum(weight)
    return run.outside.positive(mass) or run.outside.positive(core.normal(mass, run.outside))


def _triangle(body: Expr, run: Run) -> Iterator[Fact]:
    for weight, call in _weighted(body, run):
        if is_call(call, "abs") or call.op is Op.NORM:
            whole = call.with_args([run.sum(mul(weight, call.args[0]))])
            yield Fact(at_least(run.sum(body), whole), "triangle")


def _single_terms(body: Expr, run: Run, atoms: Sequence[Expr]) -> Iterator[Fact]:
    """A sum of terms that are not negative is at least each of them."""
    if run.inside.nonnegative(body):
        members = (n for atom in atoms if atom.op is not Op.SUM for n in walk(atom))
        places = (
            n.args[1:] if n.op is Op.ENTRY else n.args
            for n in members
            if n.op in (Op.ENTRY, Op.SYMBOL)
        )
        for index in dict.fromkeys(place[0] for place in places if place):
            is_captured = captures(body, index, run.outside.context)
            if not is_captured and run.outside.is_within(index, run.first, run.last):
                yield Fact(at_least(run.sum(body), substitute(body, {run.position.name: index})))


def _log_sums(bodies: Sequence[Expr], run: Run) -> Iterator[Fact]:
    """Jensen's inequality for the logarithms, and the ratios of two, that share a weight."""
    logs: dict[Expr, list[Expr]] = {}
    for parts in (parts for body in bodies for parts in monomials(body, [Op.FUNCTION])):
        calls = [part for part in parts if is_call(part, "log") and run.varies(part)]
        weight = product([part for part in parts if part not in calls and run.varies(part)])
        if len(calls) == 1 and run.inside.nonnegative(weight) and _has_mass(weight, run):
            logs.setdefault(weight, []).append(calls[0].args[0])
    for weight, arguments in logs.items():
        arguments = list(dict.fromkeys(arguments))[:3]
        mass = run.sum(weight)
        for a, b in combinations([*arguments, ONE], 2):
            for ratio in (div(a, b), div(b, a)):
                # Only a mean that comes out simpler than the sum of logarithms is of use.
                mean = core.normal(div(run.sum(mul(weight, ratio)), mass), run.outside)
                if b == ONE or not _has_varying_divisor(mean):
                    logarithms = run.sum(mul(weight, function("log", ratio)))
                    yield Fact(at_least(mul(mass, function("log", mean)), logarithms), "log-sum")


def _has_varying_divisor(expr: Expr) -> bool:
    bodies = (node.args[0] for node in walk(expr) if node.op is Op.SUM and node.shape.is_scalar)
    powers = (part for body in bodies for part in factors(body) if part.op is Op.POWER)
    return any((constant(part.args[1]) or 0) < 0 for part in powers)


def _cauchy_schwarz(bodies: Sequence[Expr], run: Run) -> Iterator[Fact]:
    # The normal form writes the sum of a vector's squared entries as its length, not as a sum.
    squares = (power(body, 2) for body in bodies if body.op is Op.ENTRY)
    terms = [*dict.fromkeys((*bodies, *squares)), ONE]
    for f, g in combinations([term for term in terms if run.inside.nonnegative(term)], 2):
        for h in terms:
            if h not in (f, g) and core.is_equal(power(h, 2), mul(f, g), run.inside):
                bound = at_least(mul(run.sum(f), run.sum(g)), power(run.sum(h), 2))
                yield Fact(bound, "cauchy-schwarz")


def _means(whole: Expr, body: Expr, run: Run) -> Iterator[Fact]:
    if run.is_filled and run.inside.nonnegative(body):
        mean = div(run.sum(body), run.count)
        yield Fact(at_least(mean, power(whole, div(ONE, run.count))), "am-gm")
        yield Fact(at_least(power(mean, run.count), whole), "am-gm")
