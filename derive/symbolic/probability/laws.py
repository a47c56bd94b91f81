"""Conclusions `a | c ~ D`. Each method reduces one to equations that are enough for it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from derive.symbolic.moments.families import FAMILIES
from derive.symbolic.order import evident, prove_order
from derive.symbolic.order.terms import contains
from derive.symbolic.probability.network import (
    degree,
    is_jointly_gaussian,
    parents,
    random_names,
    whole_names,
    with_ancestors,
)
from derive.symbolic.ties import with_ties
from derive.tree import Context, Expr, Law, Op, Shape, Variable, build, free_names, substitute, walk
from derive.tree.build import add, div, mul, neg, number, sub
from derive.tree.laws import DISCRETE, LAWS, support, within
from derive.tree.means import AVERAGES, MOMENTS


class Reduction(NamedTuple):
    rule: str
    goals: tuple[Expr, ...]
    context: Context


def reductions(statement: Expr, context: Context) -> Iterator[Reduction]:
    subject, law, *conditions = statement.args
    if found := _as_gaussian(subject, law, conditions, context):
        yield found
    if not random_names(context, law) <= whole_names(conditions, context):
        return
    for method in (_by_bayes, _by_cumulants, _as_quadratic_form):
        if found := method(subject, law, conditions, context):
            yield found
    yield from _by_change_of_variable(subject, law, conditions, context)
    if not conditions:
        yield from _as_mixture(subject, law, context)


def _equal(a: Expr, b: Expr) -> Expr:
    return build.relation("=", a, b)


def _log(a: Expr) -> Expr:
    return build.function("log", a)


def covariance(a: Expr, b: Expr, conditions: Sequence[Expr] = ()) -> Expr:
    return Expr(Op.COVARIANCE, (a, b, *conditions), Shape(a.shape.rows, b.shape.rows))


def _as_gaussian(a: Expr, law: Expr, given: Sequence[Expr], context: Context) -> Reduction | None:
    if law.name != "normal" or not is_jointly_gaussian([a], given, context):
        return None
    mean = Expr(Op.EXPECTATION, (a, *given), a.shape)
    goals = _equal(mean, law.args[0]), _equal(covariance(a, a, given), law.args[1])
    return Reduction("affine maps and conditionals of Gaussians are Gaussian", goals, context)


def _over_members(variable: Variable, of: Callable[[Expr, Expr], Expr]) -> Expr:
    """The sum, over a variable's members, of a scalar function of the member and its law."""

    def of_line(law: Law) -> Expr:
        result = of(build.symbol(variable.name, variable.shape, *law.indices), law.distribution)
        for span in reversed(law.ranges):
            result = Expr(Op.SUM, (result, span.index, span.first, span.last))
        return result

    return add(*map(of_line, variable.laws))


def _outcomes(law: Expr) -> tuple[object, ...]:
    """Laws for which this is equal have one support."""
    return law.name in DISCRETE, LAWS[law.name].region, support(law)


def _by_bayes(a: Expr, law: Expr, given: Sequence[Expr], context: Context) -> Reduction | None:
    known = whole_names(given, context)
    if a.op is not Op.SYMBOL or a.args or a.name in random_names(context, *given):
        return None
    if not with_ancestors(random_names(context, a, *given), context) <= known | {a.name}:
        return None
    priors = [line.distribution for line in context.variables[a.name].laws]
    if not priors or _outcomes(law) != _outcomes(priors[0]):
        return None
    children = [context.variables[n] for n in sorted(known) if a.name in parents(n, context)]
    for line in (line.distribution for child in children for line in child.laws):
        if any(end and a.name in free_names(end) for end in support(line)):
            return None
    joint = add(
        *(
            _over_members(variable, lambda x, own: _log(Expr(Op.PDF, (x, own))))
            for variable in (context.variables[a.name], *children)
        )
    )
    goal = Expr(Op.UP_TO_CONSTANT, (joint, _log(Expr(Op.PDF, (a, law)))))
    rule = "Bayes' rule: the posterior is proportional to the joint density"
    return Reduction(rule, (goal,), with_ties(replace(context, wrt=(a,))))


def _roots(a: Expr, given: Sequence[Expr], context: Context) -> list[Variable] | None:
    """The random variables of `a`, if their laws are named and they are independent."""
    fixed = whole_names(given, context)
    names = random_names(context, a) - fixed
    if random_names(context, *given) != fixed or names & with_ancestors(fixed, context):
        return None
    variables = [context.variables[name] for name in sorted(names)]
    is_plain = all(v.laws and parents(v.name, context) <= fixed for v in variables)
    return variables if variables and is_plain else None


def _slope(a: Expr, x: Expr) -> Expr:
    return Expr(Op.DERIVATIVE, (a, x), x.shape)


def _by_cumulants(a: Expr, law: Expr, given: Sequence[Expr], context: Context) -> Reduction | None:
    roots = _roots(a, given, context) or []
    laws = [law, *(line.distribution for root in roots for line in root.laws)]
    cumulants = {d.name: rule for d in laws if (rule := FAMILIES[d.name].cumulants)}
    if not roots or not all(d.name in cumulants and d.shape.is_scalar for d in laws):
        return None
    # The roots become plain variables below, and then no moment of them means what it did.
    names = frozenset(root.name for root in roots)
    if degree(a, names) > 1 or contains(a, MOMENTS):
        return None
    s = build.symbol("s#0")

    def share(x: Expr, own: Expr) -> Expr:
        scaled = mul(s, _slope(a, x))
        return sub(cumulants[own.name](scaled, *own.args), mul(scaled, x))

    whole = add(mul(s, a), *(_over_members(root, share) for root in roots))
    plain = (replace(root, random=False, integer=False, laws=()) for root in roots)
    kept = (line for line in context.assumptions if names.isdisjoint(free_names(line)))
    inner = replace(context, assumptions=(*kept, build.relation("<", s, number(0))))
    inner = inner.declaring(Variable(s.name), *plain)
    goal = _equal(whole, cumulants[law.name](s, *law.args))
    return Reduction("cumulant generating functions of independent terms add", (goal,), inner)


def _as_quadratic_form(
    a: Expr, law: Expr, given: Sequence[Expr], context: Context
) -> Reduction | None:
    """A quadratic q of standard normals with |∇q|² = 4 q is |P z + b|² for a projection P.

    Its gradient has mean zero just if b = 0, and it is then χ² with as many degrees as its mean.
    """
    forms: dict[str, Callable[..., tuple[Expr, Expr]]] = {
        "chi2": lambda k: (a, k),
        "gamma": lambda shape, rate: (mul(number(2), rate, a), mul(number(2), shape)),
        "exponential": lambda rate: (mul(number(2), rate, a), number(2)),
    }
    roots = _roots(a, given, context)
    if law.name not in forms or not roots or degree(a, frozenset(r.name for r in roots)) > 2:
        return None
    if any(line.distribution.name != "normal" for root in roots for line in root.laws):
        return None
    q, degrees = forms[law.name](*law.args)

    def mean(expr: Expr) -> Expr:
        return Expr(Op.EXPECTATION, (expr, *given), expr.shape)

    def energy(change: Callable[[Expr], Expr]) -> Expr:
        def of(x: Expr, own: Expr) -> Expr:
            slope = change(_slope(q, x))
            return mul(build.transpose(slope), own.args[1], slope)

        return add(*(_over_members(root, of) for root in roots))

    goals = (
        _equal(energy(lambda slope: slope), mul(number(4), q)),
        _equal(energy(mean), number(0)),
        _equal(mean(q), degrees),
    )
    return Reduction("a projection of a standard normal vector has a χ² square", goals, context)


def _by_change_of_variable(
    a: Expr, law: Expr, given: Sequence[Expr], context: Context
) -> Iterator[Reduction]:
    """A monotone map of one continuous variable. Both laws have mass 1, so it is onto."""
    roots = _roots(a, given, context) or []
    if len(roots) != 1 or roots[0].ranges or not (a.shape.is_scalar and roots[0].shape.is_scalar):
        return
    x, own = build.symbol(roots[0].name), roots[0].laws[0].distribution
    context = context.assuming(*within(x, own))
    parts = (node for node in walk(a) if x.name in free_names(node))
    if DISCRETE & {law.name, own.name} or not all(_is_smooth(part, context) for part in parts):
        return
    context = context.assuming(*(end for end in within(a, law) if prove_order(end, context)))
    size = build.function("abs", _slope(a, x))
    density = _equal(add(_log(Expr(Op.PDF, (a, law))), _log(size)), _log(Expr(Op.PDF, (x, own))))
    for slope in (_slope(a, x), neg(_slope(a, x))):
        yield Reduction("a change of variable", (_equal(size, slope), density), context)


def _as_mixture(a: Expr, law: Expr, context: Context) -> Iterator[Reduction]:
    """Given the other variables, `a` is a shifted multiple of one, and so has a known density.

    Both laws have mass 1, so it is enough that the densities agree on the support of `law`.
    """
    names, is_discrete = random_names(context, a), law.name in DISCRETE
    behind = with_ancestors(names, context)
    if len(behind) < 2 or not a.shape.is_scalar or contains(a, AVERAGES):
        return
    y = build.symbol("y#0")
    inner = context.declaring(Variable(y.name, integer=is_discrete)).assuming(*within(y, law))
    for name in sorted(names):
        variable, x = context.variables[name], build.symbol(name)
        if variable.ranges or not variable.laws or not variable.shape.is_scalar:
            continue
        own = variable.laws[0].distribution
        if name in with_ancestors(behind - {name}, context) or degree(a, frozenset({name})) != 1:
            continue
        if (own.name in DISCRETE) != is_discrete or (is_discrete and a != x):
            continue
        shift, at_one = (substitute(a, {name: number(k)}) for k in (0, 1))
        slope = sub(at_one, shift)
        density = div(Expr(Op.PDF, (div(sub(y, shift), slope), own)), build.function("abs", slope))
        if any(evident(build.relation(r, slope, number(0)), context) for r in "<>"):
            goal = _equal(Expr(Op.EXPECTATION, (density,)), Expr(Op.PDF, (y, law)))
            yield Reduction("a density is the mean of a conditional one", (goal,), inner)


def _is_smooth(node: Expr, context: Context) -> bool:
    inner = {Op.DIV: node.args[1:], Op.POWER: node.args[:1]}.get(node.op)
    if node.op is Op.FUNCTION and node.name == "log":
        inner = node.args
    if inner is None:
        return node.op in (Op.SYMBOL, Op.ADD, Op.NEG, Op.MUL) or node.name == "exp"
    is_positive = evident(build.relation(">", inner[0], number(0)), context)
    return is_positive or not random_names(context, *inner)
