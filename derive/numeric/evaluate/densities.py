"""Named densities, and the totals, expectations, divergences and entropies built on them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from flint import fmpq

from derive.numeric.evaluate.arithmetic import entry, is_zero, multiply, transpose
from derive.numeric.evaluate.errors import Undefined, Unsupported
from derive.numeric.evaluate.functions import floor, log, maximum
from derive.numeric.evaluate.gaussian import flat_integral
from derive.numeric.evaluate.integrals import integrate
from derive.numeric.evaluate.laws import law_of
from derive.numeric.evaluate.matrices import reshape, shift
from derive.numeric.evaluate.networks import Draw, Network, Values
from derive.numeric.evaluate.point import Key, Value
from derive.numeric.evaluate.sums import sum_between
from derive.tree import Expr, Op, Variable, free_names, walk

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

Reading = Callable[["Scope"], Value]


def pdf(node: Expr, scope: Scope) -> Value:
    point, distribution = node.args
    return law_of(distribution, scope).density(scope.value(point))


def total_over(node: Expr, scope: Scope) -> Value:
    body, over = node.args
    return _total(lambda inner: inner.value(body), scope.keys(over), scope)


def expectation_under(node: Expr, scope: Scope) -> Value:
    body, over, density = node.args
    return _under(density, over, lambda inner: inner.value(body), scope)


def divergence(node: Expr, scope: Scope) -> Value:
    p, over, q = node.args
    if p.op is not Op.DISTRIBUTION:
        return _under(p, over, lambda inner: log(inner.value(p)) - log(inner.value(q)), scope)
    first, second = law_of(p, scope), law_of(q, scope)
    if first.discrete != second.discrete:
        raise Undefined("the divergence between a discrete and a continuous law is infinite")
    return first.mean_of(lambda x: first.log_ratio(second, x), scope)


def entropy(node: Expr, scope: Scope) -> Value:
    p, over = node.args
    if p.op is not Op.DISTRIBUTION:
        return -_under(p, over, lambda inner: log(inner.value(p)), scope)
    law = law_of(p, scope)
    return -law.mean_of(lambda x: log(law.density(x)), scope)


def _under(density: Expr, over: Expr, read: Reading, scope: Scope) -> Value:
    keys = scope.keys(over)
    factors = list(_factors(density, {}, scope))
    draws = dict(factor for factor in factors if factor is not None)
    if len(factors) == len(draws) and draws.keys() == set(keys):
        names = frozenset(item.name for item in over.args)
        network = Network(scope, names, draws.get)
        network.include(keys)
        return network.mean(lambda values: read(network.at(values)), {})

    def weighted(inner: Scope) -> Value:
        weight = inner.value(density)
        try:
            return multiply(weight, read(inner))
        except Undefined:
            if is_zero(weight):
                raise Unsupported("an integrand without a value where its density is 0") from None
            raise

    return _total(weighted, keys, scope)


def _factors(density: Expr, indices: Values, scope: Scope) -> Iterator[tuple[Key, Draw] | None]:
    """Each factor that is one variable's named density, and None for any other."""
    if density.op is Op.MUL:
        for factor in density.args:
            yield from _factors(factor, indices, scope)
    elif density.op is Op.PRODUCT:
        body, index, first, last = density.args
        for i in scope.binding(indices).span(first, last):
            yield from _factors(body, {**indices, index.name: fmpq(i)}, scope)
    elif density.op is Op.PDF and density.args[0].op is Op.SYMBOL:
        yield scope.binding(indices).key(density.args[0]), Draw(density.args[1], indices)
    else:
        yield None


def _total(read: Reading, keys: Sequence[Key], scope: Scope) -> Value:
    """Bounded and discrete variables go one by one, and all the others together."""
    for key in keys:
        variable = _declared(key, scope)
        low, high = _range(variable, key, scope)
        if not variable.integer and low is None and high is None:
            continue

        def rest(x: Value, key: Key = key) -> Value:
            return _total(read, [other for other in keys if other != key], scope.binding({key: x}))

        return (sum_between if variable.integer else integrate)(rest, low, high, scope)
    if not keys:
        return read(scope)
    shapes = [_declared(key, scope).shape for key in keys]
    sizes = [(scope.size(shape.rows), scope.size(shape.columns)) for shape in shapes]
    starts = list(accumulate((rows * columns for rows, columns in sizes), initial=0))

    def unstacked(stacked: Value) -> Value:
        values = {}
        for key, shape, (rows, columns), start in zip(keys, shapes, sizes, starts, strict=False):
            part = multiply(transpose(shift(starts[-1], rows * columns, start)), stacked)
            values[key] = entry(part, 0, 0) if shape.is_scalar else reshape(part, rows, columns)
        return read(scope.binding(values))

    return flat_integral(unstacked, starts[-1], scope)


def _declared(key: Key, scope: Scope) -> Variable:
    name = key if isinstance(key, str) else key[0]
    variables = scope.point.context.variables
    variable = variables.get(name) or variables.get(name.partition("#")[0])
    if variable is None or variable.properties:
        raise Unsupported("the range of this variable is not a box")
    if any(law.distribution.name != "normal" for law in variable.laws):
        raise Unsupported("a total over a variable that has a law of its own")
    return variable


def _range(variable: Variable, key: Key, scope: Scope) -> tuple[Value | None, Value | None]:
    """The bounds that the assumptions put on a variable."""
    lows, highs = [], []
    for relation, inner in _relations(scope.point.context.assumptions, variable.name, scope):
        if any(node.op in (Op.DENSITY, Op.EXPECTATION) for node in walk(relation)):
            continue
        own = [s.op is Op.SYMBOL and s.name == variable.name for s in relation.args]
        if own.count(True) != 1 or relation.name[:1] not in ("<", ">"):
            raise Unsupported("the range of this variable is not a box")
        symbol, other = relation.args if own[0] else reversed(relation.args)
        if variable.name in free_names(other) or not variable.shape.is_scalar:
            raise Unsupported("the range of this variable is not a box")
        if symbol.args and inner.key(symbol)[1:] != key[1:]:
            continue
        if (bound := inner.bound(other)) is None:
            continue
        is_upper = relation.name.startswith("<") == own[0]
        outward = bound if is_upper else -bound
        if variable.integer:
            outward = floor(outward) if "=" in relation.name else -floor(-outward) - 1
        (highs if is_upper else lows).append(-outward)
    return (maximum(*lows) if lows else None), (-maximum(*highs) if highs else None)


def _relations(statements: Sequence[Expr], name: str, scope: Scope) -> Iterator[tuple[Expr, Scope]]:
    for statement in statements:
        if name not in free_names(statement):
            continue
        if statement.op in (Op.AND, Op.CHAIN):
            yield from _relations(statement.args, name, scope)
        elif statement.op is Op.FOR_ALL:
            body, index, first, last = statement.args
            for i in scope.span(first, last):
                yield from _relations([body], name, scope.binding({index.name: fmpq(i)}))
        elif statement.op not in (Op.INDEPENDENT, Op.HAS_PROPERTY):
            yield statement, scope
