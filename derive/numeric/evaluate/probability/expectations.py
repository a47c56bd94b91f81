"""Expectations, covariances and probabilities over the joint law of the named variables."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import product as product_of
from typing import TYPE_CHECKING

from flint import fmpq

from derive.numeric.evaluate.algebra.arithmetic import (
    arrange,
    divide,
    entries,
    entry,
    is_zero,
    multiply,
    product,
    subtract,
    total,
    transpose,
)
from derive.numeric.evaluate.algebra.comparison import relate
from derive.numeric.evaluate.algebra.matrices import blocks, vec
from derive.numeric.evaluate.analysis.limits import infinite_side
from derive.numeric.evaluate.errors import Undefined, Unsupported
from derive.numeric.evaluate.logic import indicator
from derive.numeric.evaluate.point import Key, Value
from derive.numeric.evaluate.probability.networks import Integrand, Network, Values, declared_draw
from derive.tree import Expr, Op, Shape, build, free_names, substitute, walk
from derive.tree.laws import DISCRETE

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

Reading = Callable[["Scope"], Value]
_LINEAR = (Op.ADD, Op.NEG, Op.SUM, Op.MUL, Op.DIV)
_KINKS = (Op.FUNCTION, Op.NORM, Op.CASES)


def expectation(node: Expr, scope: Scope) -> Value:
    body, *conditions = node.args
    return _linear_mean(body, conditions, scope)


def covariance(node: Expr, scope: Scope) -> Value:
    a, b, *conditions = node.args

    def outer(x: Value, y: Value) -> Value:
        result = multiply(vec(x), transpose(vec(y)))
        return entry(result, 0, 0) if node.shape.is_scalar else result

    joint = _mean(lambda s: outer(s.value(a), s.value(b)), node.shape, [a, b], conditions, scope)
    first = _linear_mean(a, conditions, scope)
    return subtract(joint, outer(first, first if a == b else _linear_mean(b, conditions, scope)))


def probability(node: Expr, scope: Scope) -> Value:
    event, *conditions = node.args
    return _mean(
        lambda inner: indicator(inner.truth(event)), node.shape, [event], conditions, scope
    )


def _network(scope: Scope, nodes: Sequence[Expr]) -> Network:
    variables = scope.point.context.variables
    names = frozenset(name for name, variable in variables.items() if variable.laws)
    network = Network(
        scope,
        names,
        lambda key: declared_draw(variables[key if isinstance(key, str) else key[0]], key, scope),
        names,
    )
    for node in nodes:
        network.include(network.mentioned(node, scope))
    if scope.point.model is None:
        laws = [draw.distribution for draw in network.draws.values()]
        used = {name for node in (*nodes, *laws) for name in free_names(node)} - names
        if any(name in variables and variables[name].random for name in used):
            raise Unsupported("a random variable has no law")
    return network


def _linear_mean(body: Expr, conditions: Sequence[Expr], scope: Scope) -> Value:
    """Part by part where that helps, since each part involves fewer variables than the whole."""
    if not conditions:
        try:
            if (found := _by_parts(body, scope)) is not None:
                return found
        except Undefined:
            pass  # the parts may diverge where the whole does not
    return _mean(lambda inner: inner.value(body), body.shape, [body], conditions, scope)


def _by_parts(body: Expr, scope: Scope) -> Value | None:
    variables = scope.point.context.variables
    random = [variables[n] for n in free_names(body) if n in variables and variables[n].random]
    if len(random) == 1 and not random[0].ranges:
        if random[0].shape.is_scalar or not any(node.op in _KINKS for node in walk(body)):
            return None
    elif not random:
        return None
    if body.op in (Op.FUNCTION, Op.ARRAY) and not body.shape.is_scalar:
        return _by_entries(body, scope)
    if (body.op, body.name) == (Op.NORM, "1"):
        return total(entries(_by_entries(build.function("abs", body.args[0]), scope)))
    if body.op in _LINEAR and not _has_density(body):
        return _by_linearity(body, {variable.name for variable in random}, scope)
    return None


def _by_entries(body: Expr, scope: Scope) -> Value:
    """Of a function that acts entry by entry."""
    rows, columns = map(scope.size, body.shape)
    means = [
        _linear_mean(_entry_at(body, place), (), scope)
        for place in product_of(*(map(build.number, range(1, n + 1)) for n in (rows, columns)))
    ]
    return arrange(rows, columns, means)


def _entry_at(array: Expr, place: tuple[Expr, ...]) -> Expr:
    if array.op is Op.ARRAY:
        entry, indices = array.args
        return substitute(entry, {i.name: k for i, k in zip(indices.args, place, strict=True)})
    *others, argument = array.args
    return build.function(array.name, *others, Expr(Op.ENTRY, (argument, *place)))


def _by_linearity(body: Expr, random: set[str], scope: Scope) -> Value | None:
    def mean(part: Expr, inner: Scope = scope) -> Value:
        return _linear_mean(part, (), inner)

    def is_fixed(part: Expr) -> bool:
        return random.isdisjoint(free_names(part))

    if body.op is Op.ADD:
        return total(map(mean, body.args))
    if body.op is Op.NEG:
        return -mean(body.args[0])
    if body.op is Op.SUM:
        term, index, *ends = body.args
        if not all(is_fixed(end) and not infinite_side(end) for end in ends):
            return None
        parts = [mean(term, scope.binding({index.name: fmpq(i)})) for i in scope.span(*ends)]
        return total(parts) if parts else None
    a, b = body.args
    if body.op is Op.DIV:
        return divide(mean(a), scope.value(b)) if is_fixed(b) else None
    if not (is_fixed(a) or is_fixed(b) or _are_independent(a, b, scope)):
        return None
    result = multiply(mean(a), mean(b))
    return entry(result, 0, 0) if body.shape.is_scalar else result


def _are_independent(a: Expr, b: Expr, scope: Scope) -> bool:
    return _network(scope, [a]).draws.keys().isdisjoint(_network(scope, [b]).draws)


def _has_density(node: Expr) -> bool:
    return any(part.op is Op.DENSITY for part in walk(node))


def _flattened(conditions: Sequence[Expr]) -> Iterator[Expr]:
    for condition in conditions:
        if condition.op in (Op.BLOCKS, Op.TUPLE):
            yield from _flattened(condition.args)
        else:
            yield condition


def _mean(
    read: Reading, shape: Shape, nodes: Sequence[Expr], conditions: Sequence[Expr], scope: Scope
) -> Value:
    """Of `read`, which depends on `nodes`, given that the conditions have their present values."""
    network = _network(scope, [*nodes, *conditions])
    observed: dict[Key, Value] = {}
    others = []
    for condition in _flattened(conditions):
        if condition.op in (Op.SYMBOL, Op.SLICE):
            keys = [key for key in scope.keys(condition) if key in network.draws]
            observed |= {key: scope.lookup(key) for key in keys}
        elif any(True for _ in network.mentioned(condition, scope)):
            others.append(condition)
    informative = [
        key for key in observed if not set().union(*network.parents[key]) <= set(observed)
    ]

    def integrand(values: Values) -> Value:
        return read(network.at({**values, **observed}))

    if not (informative or others):
        return network.mean(integrand, observed)

    def observe(inner: Scope) -> Value:
        values = [*map(inner.lookup, observed), *map(inner.value, others)]
        return blocks([[vec(value)] for value in values])

    found = network.gaussian_mean_given(
        integrand, lambda values: observe(network.at(values)), observe(scope)
    )
    if found is not None:
        return found
    if others and any(d.distribution.name not in DISCRETE for d in network.draws.values()):
        raise Unsupported("a condition on a function of continuous variables")

    def weight(values: Values) -> Value:
        """Bayes' rule: how likely the conditions are, given all the rest."""
        inner = network.at(values)
        truths = [relate("=", inner.value(other), scope.value(other)) for other in others]
        likelihoods = [network.law(key, values).density(observed[key]) for key in informative]
        return product([*map(indicator, truths), *likelihoods])

    return _weighted_mean(network, integrand, weight, observed, scope.value(build.zero(shape)))


def _weighted_mean(
    network: Network, integrand: Integrand, weight: Integrand, fixed: Values, zero: Value
) -> Value:
    """Where the weight is zero, the integrand need have no value."""
    evidence = network.mean(weight, fixed)
    if is_zero(evidence):
        raise Undefined("the condition is impossible")

    def weighted(values: Values) -> Value:
        chance = weight(values)
        try:
            value = integrand(values)
        except Undefined:
            if is_zero(chance):
                return zero
            raise
        return multiply(chance, value)

    return divide(network.mean(weighted, fixed), evidence)
