"""True inequalities that the terms of a statement suggest, each with the theorem that gives it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations, permutations, product
from typing import NamedTuple

from derive.symbolic.order import evident
from derive.symbolic.probability.network import random_names
from derive.tree import Context, Expr, Op, Property, build, free_names, walk
from derive.tree.build import div, mul, number, power, sub
from derive.tree.walk import bound_variables

_ZERO = number(0)


class Bound(NamedTuple):
    small: Expr
    large: Expr
    rule: str
    theorem: str = ""
    needs: tuple[Expr, ...] = ()  # equations that must be shown first


def outer_nodes(statement: Expr) -> list[Expr]:
    """The nodes that mention no variable that is bound around them."""
    bound = {v.name for node in walk(statement) for v in bound_variables(node)}
    return [node for node in walk(statement) if bound.isdisjoint(free_names(node))]


def bounds(statement: Expr, context: Context) -> Iterator[Bound]:
    nodes = outer_nodes(statement)
    for find in (_jensen, _markov, _squares, _cauchy_schwarz, _divergences, _masses):
        yield from find(nodes, context)


def _mean(body: Expr, *conditions: Expr) -> Expr:
    return Expr(Op.EXPECTATION, (body, *conditions), body.shape)


def _averages(nodes: list[Expr]) -> Iterator[tuple[Expr, Callable[[Expr], Expr], tuple[Expr, ...]]]:
    """Each mean's body, the mean as an operator, and what makes that an average."""
    for node in nodes:
        if node.op in (Op.EXPECTATION, Op.EXPECTATION_UNDER):
            needs = is_density(node.args[2], node.args[1]) if node.op is not Op.EXPECTATION else ()
            yield node.args[0], lambda u, n=node: Expr(n.op, (u, *n.args[1:]), u.shape), needs  # type: ignore[misc]


def is_density(density: Expr, over: Expr) -> tuple[Expr, ...]:
    mass = build.relation("=", Expr(Op.TOTAL, (density, over)), number(1))
    return mass, build.relation("=", build.function("abs", density), density)


def _curvature(node: Expr, context: Context) -> tuple[int, int] | None:
    """1 if the node is convex in one of its arguments and -1 if concave, and which argument."""
    if node.op is Op.APPLY and len(node.args) == 2 and node.shape.is_scalar:
        known = context.functions[node.name].properties
        side = (Property.CONVEX in known) or -(Property.CONCAVE in known)
        return (side, 1) if side else None
    if node.op is Op.NORM or (node.op is Op.FUNCTION and node.name in ("exp", "abs", "cosh")):
        return (1, 0) if node.shape.is_scalar else None
    if node.op is Op.FUNCTION and node.name == "log" and node.shape.is_scalar:
        return -1, 0
    if node.op is Op.FUNCTION and node.name in ("max", "min") and len(node.args) == 2:
        fixed = [k for k, arg in enumerate(node.args) if arg.op is Op.NUMBER]
        return (1 if node.name == "max" else -1, 1 - fixed[0]) if fixed else None
    if node.op is Op.DIV and node.args[0].op is Op.NUMBER and _is(">", node.args[1], context):
        return (1, 1) if node.args[0].value > 0 else None
    if node.op is Op.POWER and node.args[1].op is Op.NUMBER:
        exponent = node.args[1].value
        if exponent > 0 and exponent % 2 == 0:
            return 1, 0
        if _is(">" if exponent < 0 else ">=", node.args[0], context) or 0 < exponent < 1:
            return -1 if 0 < exponent < 1 else 1, 0
    return None


def _is(relation: str, expr: Expr, context: Context) -> bool:
    return evident(build.relation(relation, expr, _ZERO), context)


def _jensen(nodes: list[Expr], context: Context) -> Iterator[Bound]:
    averages = list(_averages(nodes))
    for body, mean, needs in averages[:]:
        if body.op is Op.FUNCTION and body.name == "log" and body.args[0].op is Op.DIV:
            upturned = body.with_args([body.args[0].with_args(body.args[0].args[::-1])])
            averages.append((upturned, mean, needs))
    for body, mean, needs in averages:
        terms = body.args[0] if body.op is Op.NEG else body
        if found := _curvature(terms, context):
            side, place = found
            inside = [mean(arg) if k == place else arg for k, arg in enumerate(terms.args)]
            is_fixed = all(not free_names(a) for k, a in enumerate(terms.args) if k != place)
            if is_fixed:
                pair = (terms.with_args(inside), mean(terms))[::side]
                yield Bound(pair[0], pair[1], "Jensen's inequality", "jensen", needs)


def _markov(nodes: list[Expr], context: Context) -> Iterator[Bound]:
    """Markov's inequality for the variable, its square, or an exponential of it."""
    for node in nodes:
        event = node.args[0] if node.op is Op.PROBABILITY else None
        if not event or event.op is not Op.RELATION or event.name[0] not in "<>":
            continue
        large, small = event.args if event.name[0] == ">" else event.args[::-1]
        given, pairs = node.args[1:], []
        if not random_names(context, *unaveraged(small)) and _is(">", small, context):
            pairs += [(large, small)] if _is(">=", large, context) else []
            exponents = {n.args[1] for n in nodes if n.op is Op.POWER and n.args[0] == small}
            even = [k for k in exponents if _is(">", k, context) and _is(">=", large, context)]
            pairs += [
                (power(large, k), power(small, k))
                for k in dict.fromkeys([number(2), *sorted(even, key=repr)])
            ]
        for rate in _rates(nodes, context):
            if _is(">=", rate, context):
                pairs.append((build.function("exp", mul(rate, sub(large, small))), number(1)))
        for top, bottom in pairs:
            yield Bound(node, div(_mean(top, *given), bottom), "Markov's inequality", "markov")


def unaveraged(expr: Expr) -> list[Expr]:
    """The symbols outside unconditional moments."""
    if (expr.op, len(expr.args)) in ((Op.EXPECTATION, 1), (Op.COVARIANCE, 2), (Op.PROBABILITY, 1)):
        return []
    own = [expr] if expr.op in (Op.SYMBOL, Op.SLICE) else []
    return own + [symbol for arg in expr.args for symbol in unaveraged(arg)]


def _rates(nodes: list[Expr], context: Context) -> Iterator[Expr]:
    """Each s of an exp(s X), with its negative."""
    for node in nodes:
        if node.op is Op.FUNCTION and node.name == "exp" and random_names(context, node):
            scalars = (n for n in walk(node) if n.op is Op.SYMBOL and n.shape.is_scalar)
            for rate in (number(1), *(n for n in scalars if not random_names(context, n))):
                yield from (rate, build.neg(rate))


def _square(u: Expr) -> Expr:
    return power(u if u.shape.is_scalar else Expr(Op.NORM, (u,), name="2"), 2)


def _squared(nodes: list[Expr]) -> list[Expr]:
    """What the statement takes the mean square of."""
    found = []
    for node in nodes:
        if node.op is Op.COVARIANCE:
            found += [sub(u, _mean(u, *node.args[2:])) for u in node.args[:2]]
        elif node.op is Op.POWER and node.args[1] == number(2):
            base = node.args[0]
            found.append(base.args[0] if base.op is Op.NORM else base)
        elif node.op is Op.MUL and node.args[1] == build.transpose(node.args[0]):
            found.append(node.args[0])
    return list(dict.fromkeys(found))


def _operators(
    nodes: list[Expr],
) -> dict[tuple[Expr, ...], tuple[Callable[[Expr], Expr], tuple[Expr, ...]]]:
    plain = [_mean(_ZERO, *n.args[2:]) for n in nodes if n.op is Op.COVARIANCE]
    return {mean(_ZERO).args[1:]: (mean, needs) for _, mean, needs in _averages(nodes + plain)}


def _to_square(nodes: list[Expr], mean: Callable[[Expr], Expr]) -> Iterator[Expr]:
    squared = _squared(nodes)
    yield from (*squared, *(sub(u, mean(u)) for u in squared))
    for a, b in combinations(squared, 2):
        yield from (sub(a, b), build.add(a, b)) if a.shape == b.shape else ()


def _squares(nodes: list[Expr], context: Context) -> Iterator[Bound]:
    for mean, needs in _operators(nodes).values():
        for u in _to_square(nodes, mean):
            yield Bound(_ZERO, mean(_square(u)), "the mean of a square is not negative", "", needs)


def outer_squares(gap: Expr) -> Iterator[Bound]:
    """Means of outer products that a matrix may be equal to."""
    nodes, rule = outer_nodes(gap), "the mean of an outer product is semidefinite"
    for mean, needs in _operators(nodes).values():
        for u in _to_square(nodes, mean):
            if (outer := mean(mul(u, build.transpose(u)))).shape == gap.shape:
                goals = (build.relation("=", gap, outer), *needs)
                yield Bound(build.zero(gap.shape), outer, rule, needs=goals)


def _cauchy_schwarz(nodes: list[Expr], context: Context) -> Iterator[Bound]:
    for mean, needs in _operators(nodes).values():
        for a, b in combinations(_squared(nodes), 2):
            if a.shape == b.shape and a.shape.columns.fixed == 1:
                inner = mul(build.transpose(a), b)
                large = mul(mean(_square(a)), mean(_square(b)))
                for body in (inner, build.function("abs", inner)):
                    rule = "the Cauchy–Schwarz inequality"
                    yield Bound(power(mean(body), 2), large, rule, "cauchy-schwarz", needs)


def weights(nodes: list[Expr]) -> list[tuple[Expr, Expr]]:
    """The densities that the statement averages under or compares, each with its variables."""
    places = {Op.EXPECTATION_UNDER: (2,), Op.KL: (0, 2), Op.ENTROPY: (0,)}
    pairs = ((n.args[k], n.args[1]) for n in nodes for k in places.get(n.op, ()) if n.args[1].args)
    return list(dict.fromkeys(pairs))


def _divergences(nodes: list[Expr], context: Context) -> Iterator[Bound]:
    own = weights(nodes)
    posteriors = [
        (Expr(Op.DENSITY, (over, build.group(*rest), line.head.args[2]), name=line.head.name), over)
        for over in dict.fromkeys(over for _, over in own)
        for line in context.densities
        if not line.ranges and set(over.args) < set(line.head.args[0].args)
        for rest in [[v for part in line.head.args[:2] for v in part.args if v not in over.args]]
    ]
    for (p, over), (q, other) in (*permutations(own, 2), *product(own, posteriors)):
        if set(over.args) == set(other.args):
            needs = is_density(p, over) + is_density(q, over)
            yield Bound(_ZERO, Expr(Op.KL, (p, over, q)), "Gibbs' inequality", "gibbs", needs)


def _masses(nodes: list[Expr], context: Context) -> Iterator[Bound]:
    for node in nodes:
        own = node.args[0].args if node.op is Op.DENSITY else ()
        if own and all((v := context.variables.get(item.name)) and v.integer for item in own):
            needs = is_density(node, node.args[0])
            yield Bound(node, number(1), "a probability is at most 1", needs=needs)
