"""Where a normal form has no value. A weight of 0 cancels such a term, but not its pole."""

from __future__ import annotations

from collections.abc import Iterator

from derive.symbolic.form.poly import Kind, Poly
from derive.symbolic.form.scope import facts


def poles(poly: Poly) -> Iterator[Poly]:
    """What it divides by, or raises to a power that may be negative."""
    for atom, e in (factor for monomial in poly.terms for factor in monomial):
        yield from [atom.poly] * (e < 0)
        yield from (pole for arg in atom.args for pole in poles(arg))
        if atom.kind is Kind.EXP:
            yield from (a.args[0] for a in atom.args[0].atoms() if a.kind is Kind.LOG)


def may_meet_zero(pole: Poly, weight: Poly) -> bool:
    """Whether the two may be zero together."""
    is_apart = pole.names.isdisjoint(weight.names) and not facts().free.isdisjoint(pole.names)
    return not (is_apart or facts().nonzero(weight) or facts().nonzero(pole))
