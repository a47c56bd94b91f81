"""Sines and cosines as exponentials of an imaginary unit, for the length of one calculation."""

from __future__ import annotations

from derive.symbolic.form.functions import apply
from derive.symbolic.form.poly import (
    Atom,
    Head,
    Kind,
    Poly,
    Rational,
    Unsupported,
    bare,
    linearly,
    product,
    term,
)
from derive.symbolic.form.scalars import HALF, exp
from derive.symbolic.form.substitute import map_atoms

WAVES = ("sin", "cos")
_NAME = "_imaginary"


def _settle(atom: Atom, exponent: Rational) -> Poly | None:
    return None if exponent == 1 else bare(atom, exponent % 2) * (-1) ** int(exponent // 2 % 2)


_UNIT = Head(Kind.OPAQUE, _NAME, settle=_settle, depends=frozenset({_NAME}))


def as_exponentials(poly: Poly) -> Poly:
    def image(atom: Atom) -> Poly:
        if atom.kind is not Kind.FUNCTION or atom.head.name not in WAVES:
            return atom.poly
        up, down = exp(_UNIT() * atom.args[0]), exp(-_UNIT() * atom.args[0])
        return (up + down if atom.head.name == "cos" else (down - up) * _UNIT()) * HALF

    return map_atoms(poly, image)


def as_waves(poly: Poly) -> Poly:
    def of_factor(atom: Atom, exponent: Rational) -> Poly:
        if atom.kind is not Kind.EXP or _NAME not in atom.names:
            return term([(atom, exponent)])
        angle = -atom.args[0] * _UNIT() * exponent
        return apply("cos", angle) + _UNIT() * apply("sin", angle)

    real = linearly(poly, lambda monomial: product(of_factor(*factor) for factor in monomial))
    if _NAME in real.names:
        raise Unsupported("a wave whose mean has no closed form")
    return real
