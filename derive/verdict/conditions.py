"""The side conditions of a statement: where its subject and its right side are defined."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from derive.evidence import CONVERGENT
from derive.tree import (
    Context,
    Expr,
    Law,
    Op,
    Variable,
    build,
    expand,
    free_names,
    substitute,
    walk,
)
from derive.tree.laws import DISCRETE, has_heavy_tail
from derive.tree.linear import constant
from derive.tree.means import AVERAGES, MOMENTS, TOTALS, runs_over, unaveraged, without_moments
from derive.tree.walk import bound_variables, fresh, over_entries
from derive.verdict.facts import Facts
from derive.verdict.requirements import of_side, requirements

_OPPOSITES = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_LOGIC = frozenset({Op.AND, Op.OR, Op.IFF, Op.CHAIN})
_TWO_SIDED = frozenset(
    {Op.RELATION, Op.UP_TO_CONSTANT, Op.PROPORTIONAL, Op.UP_TO_ORDER, Op.DISTRIBUTED}
)


@dataclass(frozen=True)
class Condition:
    """`node` has a value only if `statement` holds. Both keep the user's defined names."""

    node: Expr
    statement: Expr
    owed: bool  # it must follow from the rest, as those of a right side must
    premises: tuple[Expr, ...] = ()  # it is needed only where these hold
    local: tuple[Variable, ...] = ()  # the variables of the integrals around it
    over: frozenset[str] = frozenset()  # the declared ones, at all of whose values it is needed

    @property
    def shown(self) -> Expr:
        if not self.premises:
            return self.statement
        return Expr(Op.IMPLIES, (build.conjunction(*self.premises), self.statement))

    @property
    def is_global(self) -> bool:
        return not self.premises and not self.local


def is_convergence(statement: Expr) -> bool:
    return any(node.op is Op.HAS_PROPERTY and node.name == CONVERGENT for node in walk(statement))


def side_conditions(statement: Expr, context: Context) -> list[Condition]:
    """The conditions that a user could state as given lines: all but convergence."""
    return [c for c in all_conditions(statement, context) if not is_convergence(c.statement)]


def assumable(conditions: Iterable[Condition]) -> list[Expr]:
    return [expand(condition.statement) for condition in conditions if condition.is_global]


def all_conditions(statement: Expr, context: Context) -> list[Condition]:
    """The conditions that are not evident, each once, those of the subject first."""
    found = list(_of_statement(statement, Facts.of(context), owed=True))
    if any(node.op in MOMENTS for node in walk(statement)):
        found = [replace(c, owed=c.owed or _is_assumed(c, statement, context)) for c in found]
    found = [replace(c, owed=c.owed or _is_heavy_mean(c, context)) for c in found]
    unique: dict[tuple[Expr, frozenset[str]], Condition] = {}
    for condition in sorted(found, key=lambda condition: condition.owed):
        unique.setdefault((expand(condition.shown), condition.over), condition)
    return list(unique.values())


def _is_heavy_mean(condition: Condition, context: Context) -> bool:
    """Under a heavy tail, that a mean exists is part of what is claimed, on either side."""
    is_mean = condition.node.op in AVERAGES and is_convergence(condition.statement)
    return is_mean and has_heavy_tail(expand(condition.node), context)


def _is_assumed(condition: Condition, statement: Expr, context: Context) -> bool:
    """Whether a proof about means relies on it, though it may fail whatever the parameters.

    A restriction of a random variable outside the means is used inside them too. And a mean of a
    ratio, or one without parameters, is worked out one variable at a time, which would give a
    Cauchy variable the mean 0.
    """
    random = {name for name, variable in context.variables.items() if variable.random}
    if _has_no_parameter(expand(condition.shown), context):
        return True
    if condition.node.op in MOMENTS:
        divisors = filter(None, map(_divisor, walk(expand(condition.node))))
        return any(random & free_names(divisor) for divisor in divisors)
    is_outside = without_moments(condition.node) in walk(without_moments(statement))
    return is_outside and bool(random & unaveraged(expand(condition.statement)))


def _has_no_parameter(statement: Expr, context: Context) -> bool:
    """Whether it is only about random variables whose laws are given in numbers."""
    names = list(free_names(statement))
    for name in names:  # grows on the way
        if name not in context.variables or not context.variables[name].laws:
            return False
        for law in context.variables[name].laws:
            names += free_names(law.distribution).difference(names)
    return bool(names)


def _divisor(node: Expr) -> Expr | None:
    if node.op is Op.POWER and (constant(node.args[1]) or 0) < 0:
        return node.args[0]
    return node.args[1] if node.op is Op.DIV else None


def _of_statement(statement: Expr, facts: Facts, owed: bool) -> Iterator[Condition]:
    op, args = statement.op, statement.args
    if op in _LOGIC:
        for part in args:
            yield from _of_statement(part, facts, owed)
    elif op is Op.IMPLIES:
        yield from _of_statement(args[0], facts, False)
        inner = _of_statement(args[1], facts.knowing(expand(args[0])), owed)
        yield from (_guarded(condition, args[0]) for condition in inner)
    elif op is Op.FOR_ALL:
        inner = _of_statement(args[0], facts.within(*map(expand, args[1:])), owed)
        yield from (_for_all(condition, statement, facts) for condition in inner)
    else:
        for place, side in enumerate(args):
            is_owed = owed and op in _TWO_SIDED and place == _right_side(statement)
            for condition in _of_expression(side, facts, is_owed):
                # A proof that something is normal also shows that the covariance is one.
                is_own = op is Op.DISTRIBUTED and condition.node is args[1]
                is_own &= condition.node.name == "normal"
                # And one that an optimum has some value shows that it is attained.
                is_own |= statement.name == "=" and condition.node is side and side.op is Op.OPTIMUM
                yield replace(condition, owed=False) if is_own else condition
            yield from _new(side, of_side(statement, side), facts, is_owed)


def _right_side(statement: Expr) -> int:
    r"""Its place among the arguments. The tree turns `A \preceq B` into `B \succeq A`."""
    first, second = (side.span for side in statement.args[:2])
    is_loewner = statement.name in ("succ", "succeq")
    return 0 if is_loewner and first and second and second.start < first.start else 1


def _of_expression(node: Expr, facts: Facts, owed: bool) -> Iterator[Condition]:
    op, args = node.op, node.args
    if not args:
        return
    outside = args[1:]
    if op in (Op.SUM, Op.PRODUCT):
        whole = _widened(node, facts) if owed else node
        inner = _of_expression(args[0], facts.within(*map(expand, whole.args[1:])), owed)
        yield from (_for_all(condition, whole, facts) for condition in inner)
    elif op is Op.ARRAY:  # it has a value just if the sum of its entries has one
        outside = ()
        yield from _of_expression(over_entries(Op.SUM, args[0], node), facts, owed)
    elif op is Op.INTEGRAL:
        yield from _of_integrand(_widened(node, facts) if owed else node, facts, owed)
    elif op is Op.AT:
        yield from _at_value(node, facts, owed)
    elif op is Op.EXPECTATION_UNDER and _has_own_range(node, facts):
        yield from _under_law(node, facts, owed)
    elif op in TOTALS:
        outside = ()
        yield from _of_total(node, facts, owed)
    elif bound_variables(node):
        yield from _unbound(node, facts, owed)
    elif op is Op.CASES:
        outside = ()
        yield from _of_cases(node, facts, owed)
    else:
        outside = args
    for arg in outside:
        yield from _of_expression(arg, facts, owed)
    yield from _new(node, requirements(node, facts), facts, owed)


def _widened(binder: Expr, facts: Facts) -> Expr:
    """Without an end that a mean in the body runs over, since it bounds only one outcome."""
    body, variable, *ends = binder.args
    if not any(node.op in MOMENTS for node in walk(body)):
        return binder
    random = {name for name, declared in facts.context.variables.items() if declared.random}
    far = (build.neg(build.INFINITY), build.INFINITY)
    pairs = zip(ends, far, strict=True)
    wide = (b if random & unaveraged(expand(a)) else a for a, b in pairs)
    return binder.with_args((body, variable, *wide))


def _new(node: Expr, needs: Iterable[Expr], facts: Facts, owed: bool) -> Iterator[Condition]:
    for need in needs:
        if not facts.evident(expand(need)):
            yield Condition(node, need, owed)


def _unbound(binder: Expr, facts: Facts, owed: bool) -> Iterator[Condition]:
    """A limit or an optimum keeps to the domain, so only the other variables are constrained."""
    bound = {variable.name for variable in bound_variables(binder)}
    inner = list(_of_expression(binder.args[0], facts, owed))
    own = [condition for condition in inner if bound & free_names(condition.shown)]
    yield from (condition for condition in inner if condition not in own)
    if owed and binder.op is Op.LIMIT:
        yield from _on_the_way(binder, own)
    elif owed:  # the prover checks the other conditions at the point that it finds
        means = (condition for condition in own if condition.node.op in AVERAGES)
        yield from (_wherever(mean, binder, binder.args[2]) for mean in means)


def _wherever(condition: Condition, binder: Expr, *guards: Expr) -> Condition:
    """At all the values of the binder's variables that meet the guards."""
    local = (*condition.local, *(Variable(v.name, v.shape) for v in bound_variables(binder)))
    return replace(_guarded(condition, *(g for g in guards if g != build.TRUE)), local=local)


def _on_the_way(limit: Expr, conditions: list[Condition]) -> Iterator[Condition]:
    """A limit exists only if its body does near the target, even a part of it that cancels."""
    body, x, domain, target = limit.args
    bounds = [c for c in conditions if c.is_global and c.statement.op in (Op.RELATION, Op.OR)]
    if bounds:
        narrow = build.conjunction(domain, *(condition.statement for condition in bounds))
        near = limit.with_args((body, x, narrow, target))
        yield Condition(limit, Expr(Op.HAS_PROPERTY, (near,), name=CONVERGENT), owed=True)
    # The others are asked of the whole side.
    sides = {"+": [(target, x)], "-": [(x, target)]}.get(limit.name, [])
    if build.INFINITY in walk(target):
        sides = [(build.number(0), x) if target == build.INFINITY else (x, build.number(0))]
    guards = [*(build.relation("<", *side) for side in sides), domain]
    yield from (_wherever(c, limit, *guards) for c in conditions if c not in bounds)


def _at_value(at: Expr, facts: Facts, owed: bool) -> Iterator[Condition]:
    body, variable, value = at.args
    # What `given` says of the variable need not be true of the value that takes its place.
    for condition in _of_expression(body, facts.forgetting(variable.name), owed):
        statement = substitute(condition.shown, {variable.name: value})
        if not facts.evident(expand(statement)):
            yield replace(condition, statement=statement, premises=())


def _of_total(total: Expr, facts: Facts, owed: bool) -> Iterator[Condition]:
    names = runs_over(total)
    for arg in total.args:
        for inner in _of_expression(arg, facts.throughout(names), owed):
            if over := names & free_names(expand(inner.shown)):
                yield replace(inner, statement=inner.shown, premises=(), over=inner.over | over)
            else:
                yield inner


def _has_own_range(mean: Expr, facts: Facts) -> bool:
    """Whether it draws from a named law a variable that is confined outside the mean."""
    density = mean.args[2]
    if density.op is not Op.PDF or density.args[0].op is not Op.SYMBOL or density.args[0].args:
        return False
    point, law = density.args
    is_bounded = any(point.name in free_names(known) for known in facts.statements)
    return is_bounded or (facts.is_integer(point) and law.name not in DISCRETE)


def _under_law(mean: Expr, facts: Facts, owed: bool) -> Iterator[Condition]:
    body, (point, law) = mean.args[0], mean.args[2].args
    draw = fresh(point, {*facts.context.variables, *free_names(mean)})
    local = Variable(draw.name, draw.shape, law.name in DISCRETE, random=True, laws=(Law(law),))
    inner = replace(facts, context=facts.context.declaring(local))
    for condition in _of_expression(substitute(body, {point.name: draw}), inner, owed):
        is_local = draw.name in free_names(condition.shown)
        yield replace(condition, local=(*condition.local, local)) if is_local else condition


def _of_integrand(integral: Expr, facts: Facts, owed: bool) -> Iterator[Condition]:
    body, variable, lower, upper = integral.args
    inside = [
        build.relation("<", low, high)
        for low, high in ((lower, variable), (variable, upper))
        if build.INFINITY not in (*walk(low), *walk(high))
    ]
    if len(inside) == 2 and not facts.evident(expand(build.relation("<=", lower, upper))):
        distances = (build.sub(variable, lower), build.sub(upper, variable))
        inside = [build.relation(">", build.mul(*distances), build.number(0))]
    for condition in _of_expression(body, facts.knowing(*map(expand, inside)), owed):
        if variable.name not in free_names(condition.shown):
            yield condition
        else:
            local = (*condition.local, Variable(variable.name, variable.shape))
            yield replace(_guarded(condition, *inside), local=local)


def _of_cases(cases: Expr, facts: Facts, owed: bool) -> Iterator[Condition]:
    random = {name for name, variable in facts.context.variables.items() if variable.random}
    earlier: list[Expr] = []
    for value, test in zip(cases.args[::2], cases.args[1::2], strict=True):
        yield from _of_test(test, earlier, facts) if owed else ()
        guards = [*earlier, test] if test != build.TRUE else earlier
        if any(node.op in MOMENTS for node in walk(value)):  # which run over the other cases too
            guards = [g for g in guards if not random & unaveraged(expand(g))]
        inner = _of_expression(value, facts.knowing(*map(expand, guards)), owed)
        yield from [_guarded(condition, *guards) for condition in inner]
        if (opposite := negation(test)) is not None:
            earlier = [*earlier, opposite]


def _of_test(test: Expr, guards: list[Expr], facts: Facts) -> Iterator[Condition]:
    """A case's test needs a value wherever no earlier test, or part of it, has decided."""
    for part in test.args if test.op in (Op.AND, Op.CHAIN) else (test,):
        inner = _of_expression(part, facts.knowing(*map(expand, guards)), owed=True)
        yield from [_guarded(condition, *guards) for condition in inner]
        guards = [*guards, part]


def _guarded(condition: Condition, *premises: Expr) -> Condition:
    return replace(condition, premises=(*premises, *condition.premises))


def _for_all(condition: Condition, binder: Expr, facts: Facts) -> Condition:
    if binder.args[1].name not in free_names(condition.shown):
        is_run = build.relation("<=", *binder.args[2:])
        is_endless = build.INFINITY in walk(is_run)
        return (
            condition
            if is_endless or facts.evident(expand(is_run))
            else _guarded(condition, is_run)
        )
    statement = Expr(Op.FOR_ALL, (condition.shown, *binder.args[1:]))
    return replace(condition, statement=statement, premises=())


def negation(statement: Expr) -> Expr | None:
    if statement.op is not Op.RELATION or not statement.args[0].shape.is_scalar:
        return None
    opposite = _OPPOSITES.get(statement.name)
    return build.relation(opposite, *statement.args) if opposite else None
