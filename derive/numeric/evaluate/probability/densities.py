"""Named densities, and the totals, expectations, divergences and entropies built on them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from flint import fmpq

from derive.numeric.evaluate.algebra.arithmetic import (
    ZERO,
    entry,
    is_exact,
    is_zero,
    multiply,
    transpose,
)
from derive.numeric.evaluate.algebra.functions import floor, log, maximum
from derive.numeric.evaluate.algebra.matrices import reshape, shift
from derive.numeric.evaluate.analysis.gaussian import flat_integral
from derive.numeric.evaluate.analysis.integrals import integrate
from derive.numeric.evaluate.analysis.sums import sum_between
from derive.numeric.evaluate.errors import Undefined, Unsupported
from derive.numeric.evaluate.point import Key, Value
from derive.numeric.evaluate.probability.families import law_of
from derive.numeric.evaluate.probability.networks import Draw, Network, Values, declared_draw
from derive.tree import Expr, Op, Shape, Variable, free_names, walk
from derive.tree.laws import DISCRETE

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

Reading = Callable[["Scope"], Value]


def pdf(node: Expr, scope: Scope) -> Value:
    point, distribution = node.args
    return law_of(distribution, scope).density(scope.value(point))


def total_over(node: Expr, scope: Scope) -> Value:
    body, over = node.args
    return _total(lambda inner: inner.value(body), _variables(over, body, scope), scope)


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
    pairs = zip(map(scope.value, p.args), map(scope.value, q.args), strict=False)
    if p.name == q.name and all(is_exact(a) and is_exact(b) and a == b for a, b in pairs):
        return ZERO  # exactly, which balls could not show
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

    return _total(weighted, _variables(over, density, scope), scope)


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


class _Variable(NamedTuple):
    """What a total runs over. None is an infinite end."""

    key: Key
    shape: Shape
    discrete: bool
    low: Value | None
    high: Value | None


def _total(read: Reading, variables: Sequence[_Variable], scope: Scope) -> Value:
    """Bounded and discrete variables go one by one, and all the others together."""
    for place, (key, _, discrete, low, high) in enumerate(variables):
        if discrete or low is not None or high is not None:
            others = [*variables[:place], *variables[place + 1 :]]

            def rest(x: Value, key: Key = key, others: list[_Variable] = others) -> Value:
                return _total(read, others, scope.binding({key: x}))

            return (sum_between if discrete else integrate)(rest, low, high, scope)
    if not variables:
        return read(scope)
    sizes = [(scope.size(v.shape.rows), scope.size(v.shape.columns)) for v in variables]
    starts = list(accumulate((rows * columns for rows, columns in sizes), initial=0))

    def unstacked(stacked: Value) -> Value:
        values = {}
        for (key, shape, *_), (rows, columns), start in zip(variables, sizes, starts, strict=False):
            part = multiply(transpose(shift(starts[-1], rows * columns, start)), stacked)
            values[key] = entry(part, 0, 0) if shape.is_scalar else reshape(part, rows, columns)
        return read(scope.binding(values))

    return flat_integral(unstacked, starts[-1], scope)


def _variables(over: Expr, body: Expr, scope: Scope) -> list[_Variable]:
    return [_variable(item, key, body, scope) for item in over.args for key in scope.keys(item)]


def _variable(item: Expr, key: Key, body: Expr, scope: Scope) -> _Variable:
    """The range is that of its law, or else of its declaration, or else of its discrete density."""
    declared = scope.point.context.variables.get(item.name)
    if declared is None:
        laws = (node.args[1] for node in walk(body) if node.op is Op.PDF and node.args[0] == item)
        draw = next((Draw(law, {}) for law in laws if law.name in DISCRETE), None)
    else:
        draw = declared_draw(declared, key, scope)
    shape = declared.shape if declared else item.shape
    if draw is not None and draw.distribution.name != "normal":
        law = law_of(draw.distribution, scope.binding(draw.indices))
        return _Variable(key, shape, law.discrete, *law.support())
    if declared is None:
        return _Variable(key, shape, False, None, None)
    if declared.properties or (declared.integer and not shape.is_scalar):
        raise Unsupported("the range of this variable is not a box")
    return _Variable(key, shape, declared.integer, *_range(declared, key, scope))


def _range(variable: Variable, key: Key, scope: Scope) -> tuple[Value | None, Value | None]:
    """The bounds that the assumptions put on a variable."""
    lows: list[Value] = []
    highs: list[Value] = []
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
