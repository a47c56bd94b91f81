"""Translation rules for distributions, expectations and divergences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from derive.symbolic.form.matrices import UNIT, Matrix, kept, scalar, sum_of_entries
from derive.symbolic.form.poly import ONE, Poly, Unsupported
from derive.symbolic.form.scalars import exp, negative
from derive.symbolic.form.scope import facts, fresh_name
from derive.symbolic.form.sums import solved
from derive.symbolic.form.tensors import variable_head
from derive.symbolic.moments.conditioning import Mean, Posterior, covariance
from derive.symbolic.moments.expectation import Joint, Member, RandomVariable, integrated_out
from derive.symbolic.moments.families import FAMILIES
from derive.symbolic.moments.laws import Distribution
from derive.symbolic.translate import calculus
from derive.symbolic.translate.calculus import at_value, running, worked_out
from derive.symbolic.translate.translator import Rule, Translator
from derive.tree import Expr, Op, Variable, build, free_names, substitute, walk
from derive.tree.laws import DISCRETE, LAWS, Region
from derive.tree.means import AVERAGES, MOMENTS


def distribution(to: Translator, node: Expr) -> Distribution:
    if node.op is not Op.DISTRIBUTION:
        raise Unsupported("an arbitrary density")
    return Distribution(node.name, tuple(kept(to(arg)) for arg in node.args))


def _random_variable(to: Translator, variable: Variable) -> RandomVariable:
    ranges = tuple((to.scalar(r.first), to.scalar(r.last)) for r in variable.ranges)
    indices = {r.index.name for law in variable.laws for r in law.ranges}
    depends = frozenset().union(*(to.depends(law.distribution) for law in variable.laws)) - indices
    head = to.head(variable.name, variable.shape)
    if not variable.laws:
        return RandomVariable(head, None, ranges, iid=variable.iid)
    first = variable.laws[0]
    # One law for all members, none of which depends on another.
    uniform = len(variable.laws) == 1 and variable.name not in depends
    uniform &= first.indices == tuple(r.index for r in first.ranges)
    uniform &= [(r.first, r.last) for r in first.ranges] == [
        (r.first, r.last) for r in variable.ranges
    ]

    @cache
    def law(member: Member) -> Distribution:
        if not uniform:
            return _link_of_chain(to, variable, member)
        values = {i.name: scalar(value) for i, value in zip(first.indices, member, strict=True)}
        return distribution(to.binding(values), first.distribution)

    return RandomVariable(head, law, ranges, depends, chain=not uniform)


def _link_of_chain(to: Translator, variable: Variable, member: Member) -> Distribution:
    """The law of one member given the earlier ones. The last line is taken to go on for ever."""
    for law in variable.laws if len(member) == 1 else ():
        if not law.ranges and to.scalar(law.indices[0]) == member[0]:
            return distribution(to, law.distribution)
        if len(law.ranges) == 1:
            inner, t = running(to, law.ranges[0].index, law.ranges[0].first, law.ranges[0].last)
            value = solved(inner.scalar(law.indices[0]) - member[0], t)
            is_last = inner.scalar(
                substitute(law.indices[0], {law.ranges[0].index.name: law.ranges[0].last})
            ) == to.scalar(variable.ranges[0].last)
            if value is not None and facts().within(
                value, t.args[0], value if is_last else t.args[1]
            ):
                return distribution(
                    to.binding({law.ranges[0].index.name: scalar(value)}), law.distribution
                )
    raise Unsupported("a member whose line is not known")


def joint_law(to: Translator) -> Joint:
    while to.outer:
        to = to.outer
    if "joint" not in to.shared:
        variables = [_random_variable(to, v) for v in to.context.variables.values() if v.random]
        pairs = [
            tuple(frozenset(v.name for v in side.args) for side in statement.args[:2])
            for statement in to.context.assumptions
            if statement.op is Op.INDEPENDENT
            and not statement.args[2].args
            and all(v.op is Op.SYMBOL and not v.args for side in statement.args for v in side.args)
        ]
        to.shared["joint"] = Joint(variables, [(a, b) for a, b in pairs])
    joint: Joint = to.shared["joint"]
    return joint


def _stacked(node: Expr) -> Iterator[Expr]:
    if node.op is Op.TUPLE or (node.op is Op.BLOCKS and node.shape.columns.fixed == 1):
        for arg in node.args:
            yield from _stacked(arg)
    else:
        yield node


def mean_given(to: Translator, conditions: Sequence[Expr]) -> Mean:
    joint = joint_law(to)
    if not conditions:
        return joint.mean
    parts = list(dict.fromkeys(_stacked(build.group(*conditions))))
    if any(part.op is Op.RELATION for part in parts):
        raise Unsupported("a condition that is an event")

    def is_whole(part: Expr) -> bool:
        if part.op is Op.SLICE and part.name in joint.variables:
            return joint.variables[part.name].ranges == (tuple(map(to.scalar, part.args)),)
        return part.op is Op.SYMBOL and not part.args and part.name in joint.variables

    whole = all(map(is_whole, parts))
    if not whole and any(part.op is Op.SLICE for part in parts):
        raise Unsupported("a condition on part of a family")
    mentioned = free_names(build.group(*parts)).intersection(joint.variables)
    key = (tuple(parts), id(to))
    if key not in to.shared:
        values = [to(part) for part in parts if part.op is not Op.SLICE]
        to.shared[key] = to, Posterior(joint, mentioned, values, whole)
    mean: Mean = to.shared[key][1].mean
    return mean


def _expectation(to: Translator, node: Expr) -> Matrix:
    return worked_out(to(node.args[0]).map(mean_given(to, node.args[1:])))


def _covariance(to: Translator, node: Expr) -> Matrix:
    a, b = (kept(m if m.columns == UNIT else m.T) for m in map(to, node.args[:2]))
    return worked_out(covariance(mean_given(to, node.args[2:]), a, b))


def _density(to: Translator, node: Expr) -> Matrix:
    point, law = to(node.args[0]), distribution(to, node.args[1])
    if not _is_outcome(to, point, law):
        raise Unsupported("a point that may be outside the support")
    return scalar(exp(law.log_density(point)))


def _is_outcome(to: Translator, point: Matrix, law: Distribution) -> bool:
    region, known = LAWS[law.name].region, facts()
    if region is Region.DEFINITE:
        return known.is_definite(point)
    if region is Region.COUNTS:
        is_count = (known.is_whole(k) and known.nonnegative(k) for k, _, _ in point.entries())
        return all(is_count) and _is_assumed(to, sum_of_entries(point) - law.parameters[0].scalar)
    if region is not Region.BOX or (law.name in DISCRETE and not known.is_whole(point.scalar)):
        return False
    lower, upper = law.support
    inside = known.nonnegative if law.name in DISCRETE else known.positive
    is_above = lower is None or inside(point.scalar - lower)
    return is_above and (upper is None or inside(upper - point.scalar))


def _is_assumed(to: Translator, zero: Poly) -> bool:
    """Whether one equation says just that it vanishes."""
    while to.outer:
        to = to.outer
    equations = (a.args for a in to.context.assumptions if (a.op, a.name) == (Op.RELATION, "="))
    sums = (sides for sides in equations if any(side.op is Op.SUM for side in sides))
    gaps = (to.scalar(a) - to.scalar(b) for a, b in sums if a.shape.is_scalar)
    return not zero or any(gap in (zero, -zero) for gap in gaps)


def _draw(to: Translator, node: Expr) -> tuple[Matrix, Mean]:
    """A new variable with this distribution, and the mean over it."""
    law, head = distribution(to, node), variable_head(fresh_name(), to.axes(node.shape))
    if law.name in DISCRETE:
        facts().integers |= {head.name}
    variable = RandomVariable(head, lambda _: law)
    return to.tensor(head, node.shape), lambda poly: integrated_out(poly, variable)


def _law_of(side: Expr, over: Expr) -> Expr:
    """A named density of the variable that a total runs over stands for its law."""
    if side.op is not Op.PDF or over.args != side.args[:1] or side.args[0].args:
        return side
    return side if side.args[0].name in free_names(side.args[1]) else side.args[1]


def _divergence(to: Translator, node: Expr) -> Matrix:
    first, second = (_law_of(side, node.args[1]) for side in node.args[::2])
    x, mean = _draw(to, first)
    p, q = distribution(to, first), distribution(to, second)
    if (p.name in DISCRETE) != (q.name in DISCRETE):
        raise Unsupported("a discrete law against a continuous one")
    if node.args[1].args and (
        p.support != q.support
        or LAWS[q.name].has_chances
        or LAWS[p.name].region != LAWS[q.name].region
    ):
        raise Unsupported("a density that may be 0 where the other is not")
    return scalar(mean(p.log_density(x) - q.log_density(x)))


def _entropy(to: Translator, node: Expr) -> Matrix:
    law = _law_of(*node.args)
    x, mean = _draw(to, law)
    return scalar(-mean(distribution(to, law).log_density(x)))


def _expectation_under(to: Translator, node: Expr) -> Matrix:
    body, over, density = node.args
    if density.op is not Op.PDF or over.args != density.args[:1] or over.args[0].args:
        raise Unsupported("an arbitrary density")
    if any(n.op in (Op.DENSITY, *MOMENTS) for n in walk(body)):
        raise Unsupported("a mean within a mean under a density")
    x, mean = _draw(to, density.args[1])
    return worked_out(at_value(to, over.args[0], x)(body).map(mean))


def _factors(node: Expr) -> list[Expr]:
    is_product = node.op is Op.MUL and node.shape.is_scalar and node.args[0].shape.is_scalar
    return [factor for arg in node.args for factor in _factors(arg)] if is_product else [node]


def _integral(to: Translator, node: Expr) -> Matrix:
    """Against a density that is no known kernel, it is a mean under that law."""
    body, variable, lower, upper = node.args
    factors = _factors(body)
    for place, factor in enumerate(factors):
        if factor.op is not Op.PDF or factor.args[0] != variable:
            continue
        law = factor.args[1]
        rest = build.mul(build.number(1), *factors[:place], *factors[place + 1 :])
        is_plain = not any(n.op in (Op.DENSITY, *AVERAGES) for n in walk(node))
        if FAMILIES[law.name].charts and is_plain and variable.name not in free_names(law):
            with suppress(Unsupported):
                x, mean = _draw(to, law)
                inside = _between(to, x.scalar, lower, upper)
                return worked_out(
                    scalar(mean(to.binding({variable.name: x}).scalar(rest) * inside))
                )
    return calculus.RULES[Op.INTEGRAL](to, node)


def _between(to: Translator, x: Poly, lower: Expr, upper: Expr) -> Poly:
    low = None if lower == build.neg(build.INFINITY) else to.scalar(lower)
    high = None if upper == build.INFINITY else to.scalar(upper)
    if low is not None and high is not None and not facts().nonnegative(high - low):
        raise Unsupported("limits that may be in either order")
    return (ONE if low is None else negative(low - x)) * (
        ONE if high is None else negative(x - high)
    )


RULES: dict[Op, Rule] = {
    Op.PDF: _density,
    Op.INTEGRAL: _integral,
    Op.EXPECTATION: _expectation,
    Op.COVARIANCE: _covariance,
    Op.KL: _divergence,
    Op.ENTROPY: _entropy,
    Op.EXPECTATION_UNDER: _expectation_under,
}
