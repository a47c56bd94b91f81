"""Integrals in one variable: Gamma, Beta and Gaussian kernels, and polynomials.

A limit of None is infinite. Each term's integral is shown to converge, so splitting is safe.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from derive.symbolic.form.cases import decide_nonnegative
from derive.symbolic.form.derivative import by_entry
from derive.symbolic.form.facts import ABOVE
from derive.symbolic.form.functions import apply, gamma
from derive.symbolic.form.poly import (
    ONE,
    ZERO,
    Atom,
    Kind,
    Monomial,
    Poly,
    Unsupported,
    as_poly,
    is_natural,
    linear_in,
    total,
)
from derive.symbolic.form.scalars import HALF, PI, exp, log, power, reciprocal
from derive.symbolic.form.scope import facts, fresh_name, supposing
from derive.symbolic.form.substitute import substitute
from derive.symbolic.form.tensors import variable_head
from derive.symbolic.moments.antiderivatives import antiderivative, is_smooth_and_arbitrary
from derive.symbolic.moments.flows import flow_antiderivative, has_exponential
from derive.symbolic.moments.gaussian import exponent_of, under_sums

Limit = Poly | None
Rule = Callable[[Monomial, Poly, Limit, Limit], Poly]


def new_variable(lower: Limit = None, upper: Limit = None) -> Poly:
    """A real variable that is known to lie strictly between the limits."""
    x = variable_head(fresh_name())()
    facts().free |= {x.name}
    if lower is not None:
        facts().learn(x - lower, ABOVE)
    if upper is not None:
        facts().learn(upper - x, ABOVE)
    return x


def integral(poly: Poly, x: Poly, lower: Limit, upper: Limit, rule: Rule | None = None) -> Poly:
    """For lower <= upper. A `rule` takes the place of the kernels, on terms that have no kink."""
    assert x.atom
    for atom in poly.deep_atoms():
        if atom.kind in (Kind.ABS, Kind.NEGATIVE) and x.name in atom.names:
            line = linear_in(atom.args[0], x.atom)
            if not line or x.name in line[0].names | line[1].names or not facts().nonzero(line[0]):
                raise Unsupported("a kink that cannot be placed")
            return _around(-line[1] * reciprocal(line[0]), poly, x, lower, upper, atom, rule)
    return under_sums(poly, {x.name}, lambda m: (rule or _of_monomial)(m, x, lower, upper))


def _around(
    kink: Poly, poly: Poly, x: Poly, lower: Limit, upper: Limit, atom: Atom, rule: Rule | None
) -> Poly:
    pieces: list[tuple[Limit, Limit, int]]
    if lower is not None and decide_nonnegative(lower - kink):
        pieces = [(lower, upper, 1)]
    elif upper is not None and decide_nonnegative(kink - upper):
        pieces = [(lower, upper, -1)]
    else:
        pieces = [(lower, kink, -1), (kink, upper, 1)]
    parts = []
    for low, high, side in pieces:
        with supposing(is_reached=True):
            y = new_variable(low, high)
            facts().learn((y - kink) * side, ABOVE)
            moved, turn = (substitute(part, {x.name: y}) for part in (poly, atom.args[0]))
            if any(a.kind is atom.kind and a.args[0] == turn for a in moved.deep_atoms()):
                raise Unsupported("a kink whose side is not known")
            parts.append(integral(moved, y, low, high, rule))
    return total(parts)


def _coefficients(poly: Poly, x: Poly, *shapes: Poly) -> list[Poly]:
    """The multiples of these one-term shapes that make up `poly`, and last what is free of x."""
    found = [ZERO] * (len(shapes) + 1)
    for monomial, c in poly.terms.items():
        own = as_poly(tuple(f for f in monomial if x.name in f[0].names))
        if own != ONE and own not in shapes:
            raise Unsupported("not a known kernel")
        place = shapes.index(own) if own != ONE else -1
        found[place] += as_poly(tuple(f for f in monomial if x.name not in f[0].names)) * c
    return found


def _of_monomial(monomial: Monomial, x: Poly, lower: Limit, upper: Limit) -> Poly:
    if lower is not None and upper is not None and is_smooth_and_arbitrary(monomial, x):
        whole = antiderivative(as_poly(monomial), x)
        return substitute(whole, {x.name: upper}) - substitute(whole, {x.name: lower})
    if lower is not None and upper is not None and has_exponential(monomial):
        whole = flow_antiderivative(monomial, x)
        return substitute(whole, {x.name: upper}) - substitute(whole, {x.name: lower})
    exponent, rest = exponent_of(monomial)
    if (lower, upper) == (ZERO, None) and _is_inverted(exponent, x):
        u = new_variable(ZERO)
        inverted = substitute(as_poly(monomial), {x.name: reciprocal(u)}) * power(u, -2)
        return integral(inverted, u, ZERO, None)
    if all(atom is x.atom and is_natural(e) for atom, e in rest) and not any(
        atom.kind is Kind.LOG and x.name in atom.names for atom in exponent.atoms()
    ):
        slope, curve, _ = _coefficients(exponent, x, x, x * x)
        degree = int(sum(e for _, e in rest))
        return _up_to(degree, slope, curve, upper, 1) - _up_to(degree, slope, curve, lower, -1)
    if lower != ZERO or upper not in (None, ONE):
        raise Unsupported("not a known kernel")
    return _euler(monomial, x, bounded=upper is not None)


def _is_inverted(exponent: Poly, x: Poly) -> bool:
    """Whether it has 1/x, and no other power of x."""
    return {e for monomial in exponent.terms for atom, e in monomial if atom is x.atom} == {-1}


def _up_to(degree: int, slope: Poly, curve: Poly, end: Limit, side: int) -> Poly:
    """An antiderivative of x^degree exp(slope x + curve x^2), at one end."""
    if curve and not facts().positive(-curve):
        raise Unsupported("a Gaussian that may not decay")
    if end is None and not curve and not facts().positive(slope * -side):
        raise Unsupported("an integral that may not converge")
    if not slope and not curve:
        assert end is not None
        return end ** (degree + 1) * Fraction(1, degree + 1)
    if not curve and not facts().may_divide_by(slope):
        raise Unsupported("a rate that may be zero")

    def edge(k: int) -> Poly:
        return ZERO if end is None else end**k * exp(slope * end + curve * end * end)

    values: list[Poly] = []
    for k in range(degree + 1):
        if not curve:
            values.append((edge(k) - (values[-1] * k if k else ZERO)) * reciprocal(slope))
        elif k:
            lower_terms = slope * values[-1] + (values[-2] * (k - 1) if k > 1 else ZERO)
            values.append((edge(k - 1) - lower_terms) * reciprocal(curve * 2))
        else:
            centre, width = -slope * reciprocal(curve * 2), power(-curve, HALF)
            share = ONE * side if end is None else apply("erf", (end - centre) * width)
            scale = power(PI(), HALF) * reciprocal(width) * exp(slope * centre * HALF)
            values.append(scale * share * HALF)
    return values[-1]


def _euler(monomial: Monomial, x: Poly, bounded: bool) -> Poly:
    """x^(a-1) times exp(-b x) or (1-x)^(b-1). A logarithm is a derivative by a or b."""
    second = log(ONE - x) if bounded else x
    logs = [(atom.poly, e) for atom, e in monomial if atom.kind is Kind.LOG]
    body = as_poly(tuple(f for f in monomial if f[0].kind is not Kind.LOG))
    if not all(shape in (log(x), second) and is_natural(e) for shape, e in logs):
        raise Unsupported("not a known kernel")
    sign = 1 if facts().positive(body) else -1
    first_power, second_power, offset = _coefficients(log(body), x, log(x), second)
    values = [first_power + 1, second_power + 1 if bounded else -second_power]
    if not all(map(facts().positive, [body * sign, *values])):
        raise Unsupported("an integral that may not converge")
    a, b = new_variable(ZERO), new_variable(ZERO)
    result = gamma(a) * (gamma(b) * reciprocal(gamma(a + b)) if bounded else exp(-a * log(b)))
    for shape, e in logs:
        for _ in range(int(e)):
            result = by_entry(result, next(iter((a if shape == log(x) else b).atoms())))
    return substitute(result, {a.name: values[0], b.name: values[1]}) * exp(offset) * sign
