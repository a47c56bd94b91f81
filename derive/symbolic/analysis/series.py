"""Sums and products in closed form."""

from __future__ import annotations

from fractions import Fraction

import sympy

from derive.symbolic.analysis.bridge import Bridge, Formula
from derive.symbolic.analysis.budget import bounded
from derive.symbolic.analysis.checks import holds, if_defined
from derive.symbolic.analysis.identities import is_zero
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import at_least
from derive.tree import Context, Expr, Op, build, substitute

_SMALL_CASES = 8


def series(node: Expr, context: Context) -> Expr | None:
    signs = Signs(context)
    outside, index = signs.declaring(node.args[1], node, integer=True)
    body = substitute(node.args[0], {node.args[1].name: index})
    first, last = node.args[2:]
    is_endless = last == build.INFINITY
    # SymPy gives a reversed range a value, where ours is empty.
    if not is_endless and not signs.at_least(build.add(last, build.number(1)), first):
        return None
    bridge = Bridge(outside.assuming(at_least(index, first)), index)
    operator = sympy.Sum if node.op is Op.SUM else sympy.Product

    def job() -> Expr | None:
        whole = operator(bridge.formula(body), tuple(map(bridge.formula, (index, first, last))))
        if node.op is Op.SUM and is_endless and (value := _geometric(whole)) is not None:
            return bridge.tree(value)
        value = _binomial(whole) if node.op is Op.SUM else None
        if value is None:
            value = _summed(whole, bridge)
        return None if value is None else if_defined(bridge.tree(value), signs)

    return bounded(job)


def _powers(term: Formula, k: Formula) -> tuple[list[Formula], Formula]:
    """The factors that have k in an exponent, and the product of the others."""
    parts = sympy.Mul.make_args(term)
    raised = [part for part in parts if part.as_base_exp()[1].has(k)]
    return raised, sympy.Mul(*(part for part in parts if part not in raised))


def _geometric(whole: Formula) -> Formula | None:
    """A polynomial times r^k. It converges only if |r| < 1, and then to this."""
    k, first, _ = whole.limits[0]
    raised, rest = _powers(whole.function, k)
    bases, exponents = (
        zip(*(part.as_base_exp() for part in raised), strict=True) if raised else ((), ())
    )
    is_steady = not any(b.has(k) for b in bases) and not any(e.diff(k).has(k) for e in exponents)
    if not raised or not is_steady or not rest.is_polynomial(k):
        return None
    # Start at the first term that is not zero, so that no power of r is divided out again.
    first += int(rest.subs(k, first) == 0)
    ratio = sympy.Mul(*(b ** e.diff(k) for b, e in zip(bases, exponents, strict=True)))
    total, differences = 0, rest.subs(k, k + first)
    for order in range(sympy.degree(rest, k) + 1):
        total += differences.subs(k, 0) * ratio**order / (1 - ratio) ** (order + 1)
        differences = sympy.expand(differences.subs(k, k + 1) - differences)
    return total * sympy.Mul(*raised).subs(k, first)


def _binomial(whole: Formula) -> Formula | None:
    """The binomial theorem, with a polynomial weight."""
    k, first, n = whole.limits[0]
    raised, rest = _powers(whole.function / sympy.binomial(n, k), k)
    pairs = [part.as_base_exp() for part in raised]
    if (
        first != 0
        or not rest.is_polynomial(k)
        or any(b.has(k) or e not in (k, n - k) for b, e in pairs)
    ):
        return None
    a, b = (sympy.Mul(*(base for base, e in pairs if e == exponent)) for exponent in (k, n - k))
    total = 0
    for order in range(sympy.degree(rest, k) + 1):
        choices = sympy.ff(n, order) / sympy.factorial(order)
        total += rest.subs(k, 0) * choices * a**order * (a + b) ** (n - order)
        rest = sympy.expand(rest.subs(k, k + 1) - rest)
    return total


def _summed(whole: Formula, bridge: Bridge) -> Formula | None:
    value = sympy.piecewise_fold(whole.doit())
    if isinstance(value, sympy.Piecewise):
        value, condition = value.args[0]
        if not holds(bridge.tree(condition), bridge.signs):
            return None
    if value.has(sympy.Sum, sympy.Product):
        return None
    value = sympy.expand_func(value)
    return value if _agrees_when_short(whole, value, bridge) else None


def _agrees_when_short(whole: Formula, value: Formula, bridge: Bridge) -> bool:
    """SymPy's formulas tend to miss the first few lengths, so those are added up term by term."""
    k, first, last = whole.limits[0]
    lengths = sorted((last - first).free_symbols, key=str)
    if last.is_infinite or not lengths:
        return True
    low = bridge.signs.bounds(bridge.tree(lengths[0])).low
    if len(lengths) > 1 or not isinstance(low, Fraction):
        return False
    join = sympy.Add if isinstance(whole, sympy.Sum) else sympy.Mul
    for n in range(int(low), int(low) + _SMALL_CASES):
        term, start, end = (part.subs(lengths[0], n) for part in (whole.function, first, last))
        direct = join(*(term.subs(k, start + j) for j in range(end - start + 1)))
        if not is_zero(direct - value.subs(lengths[0], n)):
            return False
    return True
