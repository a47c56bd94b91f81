"""Integrals of arbitrary smooth functions over a finite range, in a normal form.

Derivatives are moved by parts until none is left to move. What remains becomes an atom for the
integral from 0, so that linearity and the fundamental theorem need no rules of their own.
"""

from __future__ import annotations

from fractions import Fraction

from derive.symbolic.form.derivative import Derivation, by_entry
from derive.symbolic.form.poly import (
    ZERO,
    Atom,
    Head,
    Kind,
    Monomial,
    Poly,
    Unsupported,
    as_poly,
    is_natural,
)
from derive.symbolic.form.scope import spend
from derive.symbolic.form.substitute import substitute
from derive.symbolic.form.tensors import function_head, variable_head
from derive.symbolic.moments.gaussian import under_sums

_HOLE = "_integrated"
_SMOOTH = (Kind.VARIABLE, Kind.INDEX, Kind.APPLY, Kind.EXP, Kind.SUM, Kind.MATRIX, Kind.PI)


def is_smooth_and_arbitrary(monomial: Monomial, x: Poly) -> bool:
    varying = [atom for atom in as_poly(monomial).deep_atoms() if x.name in atom.names]
    inner = [monomial, *(m for atom in varying for arg in atom.args for m in arg.terms)]
    return (
        any(atom.kind is Kind.APPLY for atom in varying)
        and all(atom.kind in _SMOOTH or atom.head.name in ("sin", "cos") for atom in varying)
        and all(is_natural(e) or a.kind is Kind.EXP for m in inner for a, e in m if a in varying)
    )


def antiderivative(poly: Poly, x: Poly) -> Poly:
    return under_sums(poly, {x.name}, lambda monomial: _of_monomial(monomial, x))


def _order(atom: Atom) -> tuple[int, str]:
    return atom.head.name.count("'"), atom.head.name


def _of_monomial(monomial: Monomial, x: Poly) -> Poly:
    spend(10)
    assert x.atom
    if all(atom is x.atom for atom, _ in monomial):
        return as_poly(monomial) * x * Fraction(1, int(sum(e for _, e in monomial)) + 1)
    calls = {a: e for a, e in monomial if a.kind is Kind.APPLY and a.args == (x,)}
    top = max(calls, key=_order, default=None)
    if top and calls[top] == 1 and _order(top)[0]:
        assert isinstance(top.head.payload, tuple)
        name, members, by = top.head.payload
        lower = function_head(name, members, (), by[1:]).atom(x)
        rest = as_poly(tuple(f for f in monomial if f[0] not in (top, lower)))
        others = [a for a in rest.deep_atoms() if a.kind is Kind.APPLY and x.name in a.names]
        if all(a in calls and _order(a) < _order(lower) for a in others):
            count = int(calls.get(lower, 0)) + 1
            whole = lower.poly**count * Fraction(1, count)
            return whole * rest - antiderivative(whole * by_entry(rest, x.atom), x)
    return _from_zero((substitute(as_poly(monomial), {x.name: variable_head(_HOLE)()}), x))


def _from_zero(args: tuple[Poly, ...]) -> Poly:
    body, end = args
    if any(atom.head is _INTEGRAL for atom in body.deep_atoms()):
        raise Unsupported("nested integrals of arbitrary functions")
    return end and under_sums(
        body, {_HOLE}, lambda m: _INTEGRAL.atom(as_poly(m), end).poly if m else end
    )


def _leibniz(atom: Atom, derivation: Derivation) -> Poly:
    body, end = atom.args
    x = variable_head(f"{_HOLE} again")()
    inside = antiderivative(substitute(derivation.of(body), {_HOLE: x}), x)
    moved = substitute(inside, {x.name: end}) - substitute(inside, {x.name: ZERO})
    return substitute(body, {_HOLE: end}) * derivation.of(end) + moved


_INTEGRAL = Head(
    Kind.FUNCTION, "integral", _from_zero, hides=frozenset({_HOLE}), derivative=_leibniz
)
