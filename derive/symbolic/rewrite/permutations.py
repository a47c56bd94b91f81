"""A permutation matrix passes through every function of the entries: f(P X) = P f(X)."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from derive.symbolic.form.poly import (
    ONE,
    Atom,
    Kind,
    Poly,
    Rational,
    Unsupported,
    bare,
    linearly,
    product,
)
from derive.symbolic.form.scalars import delta
from derive.symbolic.form.scope import facts, index, unreached
from derive.symbolic.form.substitute import rewrite, substitute
from derive.symbolic.form.sums import summed

_FUNCTIONS = (Kind.EXP, Kind.LOG, Kind.BASE, Kind.ABS, Kind.NEGATIVE, Kind.FUNCTION, Kind.APPLY)


def with_permutations_outside(poly: Poly) -> Poly:
    names = frozenset(atom.head.name for atom in poly.deep_atoms() if _is_fixed_permutation(atom))
    if not names:
        return poly
    with suppress(Unsupported), unreached():  # all places but one have the weight 0
        return rewrite(poly, _in_each_factor, lambda atom: not names.isdisjoint(atom.names))
    return poly


def _in_each_factor(poly: Poly) -> Poly:
    def image(atom: Atom, e: Rational) -> Poly:
        is_function = atom.kind in _FUNCTIONS or (atom.kind is Kind.SUM and e != 1)
        return _pulled_out(bare(atom, e)) if is_function else bare(atom, e)

    return linearly(poly, lambda monomial: product(image(*factor) for factor in monomial))


def _is_fixed_permutation(atom: Atom) -> bool:
    """Under a mean, a random one would not be the one outside."""
    return atom.head.permutation and len(atom.args) == 2 and atom.head.name in facts().parameters


def _pulled_out(poly: Poly) -> Poly:
    """Row i of P is the unit vector e_k for just the k with P_ik = 1, and so is a column."""
    for atom in filter(_is_fixed_permutation, poly.deep_atoms()):
        size = atom.head.axes[0]
        for side, i in enumerate(atom.args):
            if i.is_a(Kind.INDEX) and i.name in poly.names and i.args == (ONE, size):
                k = index(size)
                moved = substitute(poly, {atom.head.name: partial(_with_unit, atom, side, k)})
                weight = atom.head(k, i) if side else atom.head(i, k)
                return summed(weight * _pulled_out(moved), [k]) if moved != poly else poly
    return poly


def _with_unit(model: Atom, side: int, k: Poly, place: tuple[Poly, ...]) -> Poly:
    """An entry of the permutation, with e_k as the row or the column that `model` is in."""
    return delta(place[1 - side] - k) if place[side] == model.args[side] else model.head(*place)
