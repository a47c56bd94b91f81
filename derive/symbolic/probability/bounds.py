"""True inequalities that the terms of a statement suggest, each with the theorem that gives it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, islice, permutations, product
from typing import NamedTuple

from derive.symbolic.order import domain, evident
from derive.symbolic.probability.lines import has_density
from derive.symbolic.probability.network import is_random, random_names
from derive.tree import Context, Expr, Op, Property, build, free_names, walk
from derive.tree.build import div, mul, number, power, sub
from derive.tree.walk import SCOPES, bound_variables

_ZERO = number(0)
_CURVATURES = {"exp": 1, "abs": 1, "cosh": 1, "max": 1, "log": -1, "min": -1}


class Bound(NamedTuple):
    small: Expr
    large: Expr
    rule: str
    theorem: str = ""
    needs: tuple[Expr, ...] = ()  # equations that must be shown first


def outer_nodes(statement: Expr) -> list[Expr]:
    """The nodes that have a value, and mention no variable that is bound around them."""
    bound = {v.name for node in walk(statement) for v in bound_variables(node)}
    doubtful = set(_doubtful(statement))
    return [n for n in walk(statement) if bound.isdisjoint(free_names(n)) and n not in doubtful]


def _doubtful(statement: Expr) -> Iterator[Expr]:
    """What has a domain, in a case or a sum that may never be evaluated."""
    for guard in (node for node in walk(statement) if node.op in (Op.CASES, *SCOPES)):
        for part in (part for arg in guard.args for part in walk(arg)):
            yield from [part] if any(map(domain.needs, walk(part))) else []


def bounds(statement: Expr, context: Context) -> Iterator[Bound]:
    nodes = outer_nodes(statement)
    for find in (_jensen, _markov, _squares, _cauchy_schwarz, _divergences, _log_sum, _masses):
        yield from find(nodes, context)


def _mean(body: Expr, *conditions: Expr) -> Expr:
    return Expr(Op.EXPECTATION, (body, *conditions), body.shape)


class Average(NamedTuple):
    node: Expr
    body: Expr

    def of(self, body: Expr) -> Expr:
        return Expr(self.node.op, (body, *self.node.args[1:]), body.shape)

    @property
    def needs(self) -> tuple[Expr, ...]:
        """What makes its weights positive, and their sum 1."""
        args = self.node.args
        return is_density(args[2], args[1]) if self.node.op is Op.EXPECTATION_UNDER else ()


def _averages(nodes: Iterable[Expr]) -> Iterator[Average]:
    return (Average(n, n.args[0]) for n in nodes if n.op in (Op.EXPECTATION, Op.EXPECTATION_UNDER))


def is_density(density: Expr, over: Expr) -> tuple[Expr, ...]:
    mass = build.relation("=", Expr(Op.TOTAL, (density, over)), number(1))
    return mass, build.relation("=", build.function("abs", density), density)


def _curvature(node: Expr, context: Context) -> tuple[int, tuple[int, ...]] | None:
    """1 if the node is convex in some of its arguments and -1 if concave, and which those are."""
    op, args = node.op, node.args
    if not node.shape.is_scalar:
        return None
    if op is Op.APPLY and len(args) == 2:
        known = context.functions[node.name].properties
        side = (Property.CONVEX in known) or -(Property.CONCAVE in known)
        return (side, (1,)) if side else None
    if op is Op.NORM or (op is Op.FUNCTION and node.name in _CURVATURES):
        return _CURVATURES.get(node.name, 1), tuple(range(len(args)))
    if op is Op.DIV and args[0].op is Op.NUMBER and args[0].value > 0:
        return (1, (1,)) if _is(">", args[1], context) else None
    if op is Op.POWER and args[1].op is Op.NUMBER:
        exponent = args[1].value
        if 0 < exponent < 1:
            return -1, (0,)
        is_even = exponent > 0 and exponent % 2 == 0
        return (
            (1, (0,)) if is_even or _is(">" if exponent < 0 else ">=", args[0], context) else None
        )
    return None


def _is(relation: str, expr: Expr, context: Context) -> bool:
    return evident(build.relation(relation, expr, _ZERO), context)


def _curved(nodes: list[Expr], context: Context) -> Iterator[Average]:
    """Functions whose mean may be compared with their value at the mean."""
    for average in _averages(nodes):
        body = average.body.args[0] if average.body.op is Op.NEG else average.body
        yield average._replace(body=body)
        if body.op is Op.FUNCTION and body.name == "log" and body.args[0].op is Op.DIV:
            yield average._replace(body=body.with_args([div(*body.args[0].args[::-1])]))
    for node in nodes:
        if node.op in (Op.APPLY, Op.NORM, Op.FUNCTION, Op.DIV, Op.POWER):
            for average in islice(_averages(node.args), 1):
                inner = [a.args[0] if a.op is average.node.op else a for a in node.args]
                is_root = node.op is Op.POWER and node.args[1].value.denominator > 1
                relation = ">" if node.name == "log" else ">=" if is_root else None
                if relation is None or _is(relation, inner[0], context):
                    yield average._replace(body=node.with_args(inner))


def _jensen(nodes: list[Expr], context: Context) -> Iterator[Bound]:
    for average in _curved(nodes, context):
        body = average.body
        if found := _curvature(body, context):
            side, places = found
            inside = [average.of(a) if k in places else a for k, a in enumerate(body.args)]
            if not any(free_names(a) for k, a in enumerate(body.args) if k not in places):
                small, large = (body.with_args(inside), average.of(body))[::side]
                yield Bound(small, large, "Jensen's inequality", "jensen", average.needs)


def _markov(nodes: list[Expr], context: Context) -> Iterator[Bound]:
    """Markov's inequality for an event or its complement, in a power or an exponential."""
    for node in nodes:
        event = node.args[0] if node.op is Op.PROBABILITY else None
        if event and event.op is Op.RELATION and event.name[0] in "<>":
            sides = event.args if event.name[0] == ">" else event.args[::-1]
            for chance, (large, small) in ((node, sides), (sub(number(1), node), sides[::-1])):
                for top, bottom in _majorants(large, small, nodes, context):
                    bound = div(_mean(top, *node.args[1:]), bottom)
                    yield Bound(chance, bound, "Markov's inequality", "markov")


def _majorants(
    large: Expr, small: Expr, nodes: list[Expr], context: Context
) -> Iterator[tuple[Expr, Expr]]:
    """Fractions that are never negative, and at least 1 where large ≥ small."""
    if _is_fixed_and_positive(small, context):
        yield power(large, 2), power(small, 2)
        if _is(">=", large, context):
            yield large, small
            exponents = (n.args[1] for n in nodes if n.op is Op.POWER and n.args[0] == small)
            for exponent in exponents:
                if _is_fixed_and_positive(exponent, context):
                    yield power(large, exponent), power(small, exponent)
    for rate in _rates(nodes, context):
        if _is(">=", rate, context):
            yield build.function("exp", mul(rate, sub(large, small))), number(1)


def _is_fixed_and_positive(expr: Expr, context: Context) -> bool:
    return not is_random(expr, context) and _is(">", expr, context)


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
    if any(node.op is Op.FUNCTION and node.name == "abs" for node in nodes):
        found += [build.function("abs", u) for u in found if u.shape.is_scalar]
    return list(dict.fromkeys(found))


def _operators(nodes: list[Expr]) -> list[tuple[Callable[[Expr], Expr], tuple[Expr, ...]]]:
    plain = [_mean(_ZERO, *n.args[2:]) for n in nodes if n.op is Op.COVARIANCE]
    distinct = {average.node.args[1:]: average for average in _averages(nodes + plain)}
    return [(average.of, average.needs) for average in distinct.values()]


def _to_square(nodes: list[Expr], mean: Callable[[Expr], Expr]) -> Iterator[Expr]:
    squared = _squared(nodes)
    yield from (*squared, *(sub(u, mean(u)) for u in squared))
    for a, b in combinations(squared, 2):
        yield from (sub(a, b), build.add(a, b)) if a.shape == b.shape else ()


def _squares(nodes: list[Expr], context: Context) -> Iterator[Bound]:
    for mean, needs in _operators(nodes):
        for u in _to_square(nodes, mean):
            yield Bound(_ZERO, mean(_square(u)), "the mean of a square is not negative", "", needs)


def outer_squares(gap: Expr) -> Iterator[Bound]:
    """Means of outer products that a matrix may be equal to."""
    nodes, rule = outer_nodes(gap), "the mean of an outer product is semidefinite"
    for mean, needs in _operators(nodes):
        for u in _to_square(nodes, mean):
            if (outer := mean(mul(u, build.transpose(u)))).shape == gap.shape:
                goals = (build.relation("=", gap, outer), *needs)
                yield Bound(build.zero(gap.shape), outer, rule, needs=goals)


def _cauchy_schwarz(nodes: list[Expr], context: Context) -> Iterator[Bound]:
    for mean, needs in _operators(nodes):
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


def _log_sum(nodes: list[Expr], context: Context) -> Iterator[Bound]:
    """The divergence between two mixtures is at most the mixture of the divergences."""
    for whole, mixed in product(nodes, repeat=2):
        if whole.op is not Op.KL or mixed.op is not Op.ADD or not whole.args[1].args:
            continue
        terms = [term.args for term in mixed.args if term.op is Op.MUL]
        over = free_names(whole.args[1]) - whole.args[1].args[0].shape.letters
        if len(terms) == len(mixed.args) and all(
            (part.op, part.args[1:2]) == (Op.KL, whole.args[1:2])
            and _is(">=", share, context)
            and not has_density(share)
            and over.isdisjoint(free_names(share))
            for share, part in terms
        ):
            sums = [build.add(*(mul(share, part.args[k]) for share, part in terms)) for k in (0, 2)]
            needs = [build.relation("=", *pair) for pair in zip(whole.args[::2], sums, strict=True)]
            needs += [is_density(p, whole.args[1])[1] for _, kl in terms for p in kl.args[::2]]
            yield Bound(whole, mixed, "the log-sum inequality", "log-sum", tuple(needs))


def _masses(nodes: list[Expr], context: Context) -> Iterator[Bound]:
    for node in nodes:
        own = node.args[0].args if node.op is Op.DENSITY else ()
        if own and all((v := context.variables.get(item.name)) and v.integer for item in own):
            needs = is_density(node, node.args[0])
            yield Bound(node, number(1), "a probability is at most 1", needs=needs)
