"""Fractions under a sum: terms over the same range are brought to one denominator."""

from __future__ import annotations

from fractions import Fraction

from derive.symbolic.form.poly import Atom, Kind, Monomial, Poly, Rational, as_poly, term, total
from derive.symbolic.form.rings import cancelled
from derive.symbolic.form.scope import index
from derive.symbolic.form.substitute import opened, renaming, substitute
from derive.symbolic.form.sums import summed


def _in_denominators(atom: Atom) -> set[str]:
    body = next(iter(atom.args[0].terms))
    return {name for a, e in body if e < 0 and a.kind in (Kind.BASE, Kind.SUM) for name in a.names}


def recombined(poly: Poly) -> Poly:
    groups: dict[object, tuple[list[Poly], list[Poly]]] = {}
    rest = []
    for monomial, c in poly.terms.items():
        sums = [
            atom
            for atom, e in monomial
            if atom.kind is Kind.SUM
            and e == 1
            and any(i.name in _in_denominators(atom) for i in atom.args[1:])
        ]
        if not sums:
            rest.append(as_poly(monomial) * c)
            continue
        body, bound = opened(sums[0])
        pairs = list(zip(sums[0].args[1:], bound, strict=True))
        outer = [new for old, new in pairs if old.name in _in_denominators(sums[0])]
        outer.sort(key=lambda i: hash(i.args))
        shared, terms = groups.setdefault(
            tuple(i.args for i in outer), ([index(i.args[1], i.args[0]) for i in outer], [])
        )
        inner = summed(
            substitute(body, renaming(outer, shared)), [i for i in bound if i not in outer]
        )
        terms.append(inner * as_poly(tuple(f for f in monomial if f[0] is not sums[0])) * c)
    return total(
        [*rest, *(summed(_lowest_terms(total(t)), shared) for shared, t in groups.values())]
    )


def _lowest_terms(poly: Poly) -> Poly:
    return partial_fractions(cancelled(poly))


def partial_fractions(poly: Poly) -> Poly:
    """Take out of each fraction the multiples of its denominator."""
    for _ in range(200):
        for monomial, c in poly.terms.items():
            powers = dict(monomial)
            for atom, e in monomial:
                if atom.kind is Kind.BASE and e <= -1:
                    lead, d = max(atom.args[0].terms.items(), key=lambda t: _degree_order(t[0]))
                    if all(powers.get(a, 0) >= k for a, k in lead):
                        break
            else:
                continue
            cofactor = [*monomial, *((a, -k) for a, k in lead)]
            whole = term([*cofactor, (atom, 1)]) - term(cofactor) * atom.args[0]
            poly += whole * Fraction(c, d)
            break
        else:
            break
    return poly


def _degree_order(monomial: Monomial) -> tuple[Rational, list[tuple[int, Rational]]]:
    return sum(e for _, e in monomial), sorted(((a.rank, e) for a, e in monomial), reverse=True)
