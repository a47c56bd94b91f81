"""Sums and products in closed form."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

import sympy

from derive.symbolic.analysis.bridge import Bridge, Formula
from derive.symbolic.analysis.budget import bounded
from derive.symbolic.analysis.checks import holds, if_defined
from derive.symbolic.analysis.convergence import convergence
from derive.symbolic.analysis.paths import end_sign
from derive.symbolic.analysis.tables import from_tables
from derive.symbolic.order import core
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import ONE, ZERO, at_least
from derive.tree import Context, Expr, Op, build, free_names, substitute


def series(node: Expr, context: Context) -> Expr | None:
    signs = Signs(context)
    outside, index = signs.declaring(node.args[1], node, integer=True)
    body = substitute(node.args[0], {node.args[1].name: index})
    first, last = node.args[2:]
    is_endless = last == build.INFINITY
    if end_sign(first) or (is_endless and node.op is Op.PRODUCT):
        return None if free_names(node) else _without_parameters(node, body, index, outside)
    # SymPy gives a reversed range a value, where ours is empty.
    if not is_endless and not signs.at_least(build.add(last, ONE), first):
        return None
    if is_endless and not holds(convergence(node, signs).enough, signs):
        return None if free_names(node) else _without_parameters(node, body, index, outside)
    outside = outside.assuming(at_least(index, first))
    bridge = Bridge(outside, index)

    def job() -> Expr | None:
        whole = sympy.Sum(bridge.formula(body), tuple(map(bridge.formula, (index, first, last))))
        rules = (_geometric, _exponential, _negative_binomial) if is_endless else _FINITE_RULES
        value = next((value for rule in rules if (value := rule(whole)) is not None), None)
        return None if value is None else bridge.tree(value)

    value = if_defined(bounded(job), signs) if node.op is Op.SUM else None
    if value and (is_endless or _fits_no_terms(value, first, last, signs)):
        return value
    whole = node.with_args((body, index, first, last))
    if is_endless:
        return from_tables(whole, index, outside, sympy.summation)
    return _by_induction(whole, outside)


def _fits_no_terms(value: Expr, first: Expr, last: Expr, signs: Signs) -> bool:
    """Whether a formula for a sum is 0 wherever the range is empty."""
    empty = signs.assuming(build.relation("=", build.add(last, ONE), first))
    return signs.at_least(last, first) or core.is_equal(value, ZERO, empty)


def _sympy_value(node: Expr, bridge: Bridge) -> Expr | None:
    def job() -> Expr:
        operator = sympy.summation if node.op is Op.SUM else sympy.product
        body, *limits = map(bridge.formula, node.args)
        return bridge.tree(sympy.expand_func(operator(body, tuple(limits))))

    return bounded(job)


def _without_parameters(node: Expr, body: Expr, index: Expr, signs: Signs) -> Expr | None:
    """A single number has no special cases."""
    whole = node.with_args((body, index, *node.args[2:]))
    return if_defined(_sympy_value(whole, Bridge(signs, index)), signs)


def _by_induction(node: Expr, signs: Signs) -> Expr | None:
    """SymPy's formula for every length, checked at the first and from each to the next."""
    body, k, first, last = node.args
    if not signs.at_least(last, first):
        return None
    signs, m = signs.declaring(k, node, integer=True)
    signs = signs.assuming(at_least(m, first), at_least(last, m))
    if (value := _sympy_value(node.with_args((body, k, first, m)), Bridge(signs, k))) is None:
        return None
    start, following = (substitute(value, {m.name: end}) for end in (first, build.add(m, ONE)))
    join = build.add if node.op is Op.SUM else build.mul
    step = join(value, substitute(body, {k.name: build.add(m, ONE)}))
    is_right = (
        if_defined(value, signs)
        and core.is_equal(start, substitute(body, {k.name: first}), signs)
        and core.is_equal(following, step, signs.assuming(at_least(last, m, strict=True)))
    )
    return substitute(value, {m.name: last}) if is_right else None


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
    """For |r| < 1."""
    k, first, _ = whole.limits[0]
    # Start at the first term that is not zero, so that no power of r is divided out again.
    first += int(whole.function.subs(k, first) == 0)
    found = _power_series(whole.function.subs(k, k + first), k)
    if found is None or found[0] == 1:
        return None
    r, coefficients = found
    return sum(c * r**j / (1 - r) ** (j + 1) for j, c in coefficients)


def _exponential(whole: Formula) -> Formula | None:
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


def _negative_binomial(whole: Formula) -> Formula | None:
    """For |r| < 1, and by Abel's theorem wherever else it converges."""
    k, first, _ = whole.limits[0]
    term = whole.function.subs(k, k + first)
    for choices in sorted(term.atoms(sympy.binomial), key=str):
        top, bottom = choices.args
        found = _power_series(term / choices, k)
        if found and not (extra := top - k).has(k) and bottom in (k, extra):
            r, coefficients = found
            is_symmetric = bottom == k or (extra.is_integer and extra.is_nonnegative)
            if is_symmetric:
                rising = (sympy.rf(extra + 1, j) / sympy.factorial(j) for j, _ in coefficients)
                terms = zip(coefficients, rising, strict=True)
                return sum(c * w * r**j / (1 - r) ** (extra + 1 + j) for (j, c), w in terms)
    return None


def _binomial(whole: Formula) -> Formula | None:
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


def _vandermonde(whole: Formula) -> Formula | None:
    k, first, last = whole.limits[0]
    scale, term = whole.function.as_independent(k, as_Add=False)
    parts = [term.base] * 2 if term.is_Pow and term.exp == 2 else sympy.Mul.make_args(term)
    if first != 0 or len(parts) != 2 or not all(isinstance(p, sympy.binomial) for p in parts):
        return None
    for (a, i), (b, j) in permutations(part.args for part in parts):
        if i == k and (j == last - k or (j, b) == (k, last)) and not (a.has(k) or b.has(k)):
            return scale * sympy.binomial(a + b, last)
    return None


_FINITE_RULES = (_binomial, _vandermonde)
