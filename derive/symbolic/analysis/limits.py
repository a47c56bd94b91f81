"""Limits: by continuity, by Taylor's theorem, by leading terms, and last by SymPy."""

from __future__ import annotations

from typing import NamedTuple

from derive.symbolic.analysis.checks import holds, if_defined
from derive.symbolic.analysis.expansion import series_limit
from derive.symbolic.analysis.growth import Asymptotics, Unknown
from derive.symbolic.analysis.paths import path
from derive.symbolic.order import core
from derive.symbolic.order.domain import Grade, hides_dependence, needs, regularity
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import ONE, ZERO, conjuncts, contains, has, product
from derive.tree import Context, Expr, Op, build, free_names, substitute, walk
from derive.tree.build import add, div, mul, power, transpose
from derive.tree.linear import constant, linear
from derive.tree.means import AVERAGES
from derive.tree.walk import transform

_HIGHEST_ORDER = 4


class Approach(NamedTuple):
    """`inside` knows where the variable may be on its way, and `outside` knows nothing of it."""

    variable: Expr
    target: Expr
    side: str
    inside: Signs
    outside: Signs

    @property
    def is_endless(self) -> bool:
        return build.INFINITY in linear(self.target)

    def varies(self, expr: Expr) -> bool:
        return self.variable.name in free_names(expr)

    def is_regular(self, expr: Expr, grade: Grade) -> bool:
        conditions = regularity(expr, frozenset([self.variable.name]), grade, self.outside)
        return holds(self.arrived(conditions), self.outside)

    def sides(self) -> list[int]:
        """The sides from which the variable may come."""
        if self.is_endless:
            return [1]
        x, target = self.variable, self.target
        ways = ((1, "-", target, x), (-1, "+", x, target))
        return [
            s
            for s, ruled_out, a, b in ways
            if self.side != ruled_out and not self.inside.at_least(a, b)
        ]

    def arrived(self, expr: Expr) -> Expr:
        return substitute(expr, {self.variable.name: self.target})


def limit(node: Expr, context: Context) -> Expr | None:
    body, old, domain, target = node.args
    signs = Signs(context)
    is_a_size = any(old.name in part.shape.letters for part in walk(body))
    if is_a_size or old.args or hides_dependence(body, old, signs):
        return None
    counts = build.INFINITY in linear(target) and has("integer", old) in conjuncts([domain])
    outside, x = signs.declaring(old, node, integer=counts)
    body, domain = (substitute(part, {old.name: x}) for part in (body, domain))
    outside = outside.assuming(*(need for need in needs(body) if x.name not in free_names(need)))
    return value_of(
        body, Approach(x, target, node.name, outside.assuming(domain, *needs(body)), outside)
    )


def value_of(body: Expr, way: Approach) -> Expr | None:
    if contains(body, {*AVERAGES, Op.SUM, Op.PRODUCT, Op.INTEGRAL, Op.DERIVATIVE, Op.AT, Op.PDF}):
        body = core.normal(body, way.inside)
    if not way.varies(body):
        return body
    if way.is_endless:
        found = _of_vanishing_powers(body, way)
    elif way.is_regular(body, Grade.CONTINUOUS):
        return way.arrived(body)
    else:
        found = _of_ridge(body, way) or (
            _of_quotient(body, way) if way.variable.shape.is_scalar else None
        )
    if found is None and body.shape.is_scalar and way.variable.shape.is_scalar:
        found = if_defined(_by_growth(body, way) or _by_sympy(body, way), way.outside)
    if found is None and way.is_endless and not body.shape.is_scalar:
        return _of_reciprocal(body, way)
    return found


def _by_growth(body: Expr, way: Approach) -> Expr | None:
    signs, x = way.outside.declaring(way.variable, body, way.target)
    curves = [substitute(body, {way.variable.name: path(x, way.target, s)}) for s in way.sides()]
    try:
        values = list(map(Asymptotics(x, signs).limit, curves))
    except Unknown:
        return None
    return values[0] if values and all(core.is_equal(v, values[0], signs) for v in values) else None


def _by_sympy(body: Expr, way: Approach) -> Expr | None:
    return series_limit(body, way.variable, way.target, way.sides(), way.outside)


def _of_reciprocal(body: Expr, way: Approach) -> Expr | None:
    """A matrix at infinity: (A + t B)^-1 is s (s A + B)^-1, with s = 1/t on its way to 0."""
    outside, x = way.outside.declaring(way.variable, body)  # real, even if t is whole
    near = substitute(body, {way.variable.name: div(ONE, x)})
    way = Approach(x, ZERO, "", outside.assuming(build.relation("!=", x, ZERO)), outside)

    def turned(node: Expr) -> Expr:
        if node.op is not Op.INVERSE or not way.varies(node):
            return node
        return mul(x, build.inverse(core.normal(mul(x, node.args[0]), way.inside)))

    forms = (core.normal(form, way.inside) for form in (transform(near, turned), near))
    return next((way.arrived(f) for f in forms if way.is_regular(f, Grade.CONTINUOUS)), None)


def _of_vanishing_powers(body: Expr, way: Approach) -> Expr | None:
    """The variable only in exponents that grow, over bases that are smaller than 1."""
    if way.target != build.INFINITY:
        return None
    signs, small = way.outside.declaring(way.variable, body)
    stand_ins = {small}

    def settled(node: Expr) -> Expr:
        nonlocal signs
        if node.op is not Op.POWER or not way.varies(node) or way.varies(node.args[0]):
            return node
        if not stand_ins.isdisjoint(walk(node.args[0])):  # such a base may tend to 1
            return node
        if constant(node.args[0]) == -1:  # it stays bounded, so the limit must not depend on it
            signs, bounded = signs.declaring(way.variable, body)
            stand_ins.add(bounded)
            return bounded
        form = {atom: weight for atom, weight in linear(node.args[1]).items() if way.varies(atom)}
        is_growing = form.keys() == {way.variable} and form[way.variable] > 0
        return (
            small if is_growing and signs.bounds(node.args[0]).magnitude().below(1, True) else node
        )

    # Continuity at 0 in each power by itself has the same conditions as in all of them at once.
    simpler, names = transform(body, settled), frozenset(s.name for s in stand_ins)
    continuous = regularity(simpler, names, Grade.CONTINUOUS, signs)
    if way.varies(simpler) or not holds(substitute(continuous, {small.name: ZERO}), signs):
        return None
    value = core.normal(substitute(simpler, {small.name: ZERO}), signs)
    return value if names.isdisjoint(free_names(value)) else None


def _of_ridge(body: Expr, way: Approach) -> Expr | None:
    """(A'A + sI)^-1 A' and A' (AA' + sI)^-1 tend to the pseudoinverse, whatever the rank."""
    if constant(way.target) != 0:
        return None

    def settled(node: Expr) -> Expr:
        if node.op is Op.MUL and way.varies(node) and not node.shape.is_scalar:
            for inverse, turned in (node.args, node.args[::-1]):
                if (
                    inverse.op is Op.INVERSE
                    and turned.op is Op.TRANSPOSE
                    and not way.varies(turned)
                ):
                    a = turned.args[0]
                    gram = mul(turned, a) if inverse is node.args[0] else mul(a, transpose(a))
                    ridge = add(gram, mul(way.variable, build.identity(gram.shape.rows)))
                    if core.is_equal(inverse.args[0], ridge, way.outside):
                        return Expr(Op.PSEUDOINVERSE, (a,), turned.shape)
        return node

    simpler = transform(body, settled)
    is_linear = all(
        node.op in (Op.MUL, Op.ADD, Op.NEG) for node in walk(body) if _is_above_inverse(node, way)
    )
    return simpler if is_linear and not way.varies(simpler) else None


def _is_above_inverse(node: Expr, way: Approach) -> bool:
    return any(n.op is Op.INVERSE and way.varies(n) for arg in node.args for n in walk(arg))


def _of_quotient(body: Expr, way: Approach) -> Expr | None:
    """L'Hôpital's rule, for a numerator and a denominator that are smooth at the target."""
    top, bottom = _fraction(body, way)
    if bottom == ONE or not all(way.is_regular(part, Grade.SMOOTH) for part in (top, bottom)):
        return None
    x, signs = way.variable, way.outside
    for order in range(_HIGHEST_ORDER + 1):
        above, below = (core.at(core.derivative(p, x, order), x, way.target) for p in (top, bottom))
        below = core.normal(below, signs)
        if signs.nonzero(below):
            return div(core.normal(above, signs), below)
        if constant(below) != 0 or not core.is_equal(above, build.zero(above.shape), signs):
            return None
    return None


def _fraction(expr: Expr, way: Approach) -> tuple[Expr, Expr]:
    op, args = expr.op, expr.args
    if not way.varies(expr):
        return expr, ONE
    if op is Op.POWER and (exponent := constant(args[1]) or 0) < 0 and exponent % 1 == 0:
        return ONE, power(args[0], -exponent)
    if op not in (Op.NEG, Op.MUL, Op.DIV, Op.ADD):
        return expr, ONE
    tops, bottoms = zip(*(_fraction(arg, way) for arg in args), strict=True)
    if op is Op.DIV:
        return product([bottoms[1], tops[0]]), product([bottoms[0], tops[1]])
    if op is not Op.ADD:
        return expr.with_args(tops), product(bottoms)
    distinct = list(dict.fromkeys(bottoms))
    terms = (
        product([*(d for d in distinct if d != b), t]) for t, b in zip(tops, bottoms, strict=True)
    )
    return add(*terms), product(distinct)
