"""Sums and products in closed form."""

from __future__ import annotations

from collections.abc import Iterator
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
        rules = (_exponential, _negative_binomial) if is_endless else (_binomial,)
        values = (rule(whole, bridge) for rule in (*rules * (node.op is Op.SUM), _summed))
        value = next((value for value in values if value is not None), None)
        return None if value is None else if_defined(bridge.tree(value), signs)

    return bounded(job)


def _powers(term: Formula, k: Formula) -> tuple[list[tuple[Formula, Formula]], Formula] | None:
    """A term as powers with k in the exponent alone, times a polynomial in k."""
    parts = [part.as_base_exp() for part in sympy.Mul.make_args(term)]
    raised = [(base, exponent) for base, exponent in parts if exponent.has(k)]
    rest = sympy.Mul(*(base**exponent for base, exponent in parts if not exponent.has(k)))
    is_steady = not any(base.has(k) or exponent.diff(k).has(k) for base, exponent in raised)
    return (raised, rest) if is_steady and rest.is_polynomial(k) else None


def _newton(polynomial: Formula, k: Formula) -> Iterator[tuple[int, Formula]]:
    """Its coefficients in the basis of the binomials (k choose j), which each series below sums."""
    for j in range(sympy.degree(polynomial, k) + 1):
        yield j, polynomial.subs(k, 0)
        polynomial = sympy.expand(polynomial.subs(k, k + 1) - polynomial)


def _power_series(term: Formula, k: Formula) -> tuple[Formula, list[tuple[int, Formula]]] | None:
    """A term as r^k times a polynomial: r, and the polynomial's coefficients."""
    if (found := _powers(term, k)) is None:
        return None
    raised, rest = found
    ratio = sympy.Mul(*(base ** exponent.diff(k) for base, exponent in raised))
    start = sympy.Mul(*(base ** exponent.subs(k, 0) for base, exponent in raised))
    return ratio, [(j, start * coefficient) for j, coefficient in _newton(rest, k)]


def _geometric(whole: Formula) -> Formula | None:
    """It converges only if |r| < 1, and then to this."""
    k, first, _ = whole.limits[0]
    # Start at the first term that is not zero, so that no power of r is divided out again.
    first += int(whole.function.subs(k, first) == 0)
    found = _power_series(whole.function.subs(k, k + first), k)
    if found is None or found[0] == 1:
        return None
    r, coefficients = found
    return sum(c * r**j / (1 - r) ** (j + 1) for j, c in coefficients)


def _exponential(whole: Formula, _bridge: Bridge) -> Formula | None:
    k, first, _ = whole.limits[0]
    factorials = [f.args[0] for f in whole.function.atoms(sympy.factorial) if f.has(k)]
    if len(factorials) != 1 or not (skipped := factorials[0].subs(k, first)).is_Integer:
        return None
    term = whole.function.subs(k, k + first - skipped)
    if skipped < 0 or (found := _power_series(term * sympy.factorial(k), k)) is None:
        return None
    r, coefficients = found
    everything = sympy.exp(r) * sum(c * r**j / sympy.factorial(j) for j, c in coefficients)
    return everything - sum(term.subs(k, j) for j in range(skipped))


def _negative_binomial(whole: Formula, bridge: Bridge) -> Formula | None:
    k, first, _ = whole.limits[0]
    term = whole.function.subs(k, k + first)
    for choices in sorted(term.atoms(sympy.binomial), key=str):
        top, bottom = choices.args
        found = _power_series(term / choices, k)
        if found and not (extra := top - k).has(k) and bottom in (k, extra):
            r, coefficients = found
            is_symmetric = bottom == k or (extra.is_integer and extra.is_nonnegative)
            if is_symmetric and holds(
                bridge.tree(sympy.Lt(sympy.Abs(r), 1, evaluate=False)), bridge.signs
            ):
                rising = (sympy.rf(extra + 1, j) / sympy.factorial(j) for j, _ in coefficients)
                terms = zip(coefficients, rising, strict=True)
                return sum(c * w * r**j / (1 - r) ** (extra + 1 + j) for (j, c), w in terms)
    return None


def _binomial(whole: Formula, _bridge: Bridge) -> Formula | None:
    k, first, last = whole.limits[0]
    choices = [c.args for c in whole.function.atoms(sympy.binomial) if c.args[1].has(k)]
    if len(choices) != 1 or (shift := k - choices[0][1]).has(k):
        return None
    n, term = choices[0][0], whole.function.subs(k, k + shift)
    found = _powers(term / sympy.binomial(n, k), k)
    is_whole = first - shift in (0, 1, 2) and last - shift == n and not n.has(k)
    if not is_whole or found is None or any(e not in (k, n - k) for _, e in found[0]):
        return None
    a, b = (sympy.Mul(*(base for base, e in found[0] if e == power)) for power in (k, n - k))
    terms = ((j, c * sympy.ff(n, j) / sympy.factorial(j)) for j, c in _newton(found[1], k))
    skipped = sum(term.subs(k, j) for j in range(first - shift))
    return sum(c * a**j * (a + b) ** (n - j) for j, c in terms) - skipped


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
