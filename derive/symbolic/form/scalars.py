"""Powers, logarithms and exponentials in normal form.

Each constructor takes its result to be defined. Logarithms and roots are split over the absolute
values of factors, which is right whatever their signs.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from math import floor

from sympy import factorint

from derive.symbolic.form.facts import ABOVE, BELOW, NULL
from derive.symbolic.form.poly import (
    ONE,
    ZERO,
    Atom,
    Head,
    Kind,
    Monomial,
    Poly,
    Rational,
    Unsupported,
    as_poly,
    bare,
    constant,
    magnitude,
    product,
    term,
    total,
)
from derive.symbolic.form.rings import content, factors, primitive
from derive.symbolic.form.scope import facts

HALF = Fraction(1, 2)
LARGEST_EXPONENT = 10_000


def _settle_base(atom: Atom, exponent: Rational) -> Poly | None:
    if exponent < 1 and (exponent > 0 or atom.args[0].value is None):
        return None
    return bare(atom, exponent % 1) * power(atom.args[0], floor(exponent))


def _settle_abs(atom: Atom, exponent: Rational) -> Poly | None:
    even = 2 * int(exponent / 2)
    return bare(atom, exponent - even) * power(atom.args[0], even) if even else None


def settle_sign(atom: Atom, exponent: Rational) -> Poly | None:
    return None if exponent == 1 else bare(atom, exponent % 2)


def settle_indicator(atom: Atom, exponent: Rational) -> Poly | None:
    return None if exponent == 1 else atom.poly


# Substitution raises the new argument to the atom's exponent, so a base builds to its argument.
BASE = Head(Kind.BASE, build=lambda args: args[0], settle=_settle_base)
ABS = Head(Kind.ABS, build=lambda args: absolute(args[0]), settle=_settle_abs)
LOG = Head(Kind.LOG, build=lambda args: log(args[0]))
EXP = Head(Kind.EXP, build=lambda args: exp(args[0]))
FLIP = Head(Kind.FLIP, build=lambda args: flip(args[0]), settle=settle_sign)
NEGATIVE = Head(Kind.NEGATIVE, build=lambda args: negative(args[0]), settle=settle_indicator)
DELTA = Head(Kind.DELTA, build=lambda args: delta(args[0]), settle=settle_indicator)
POW = Head(Kind.FUNCTION, "pow", build=lambda args: raised(*args))
PI = Head(Kind.PI)


def reciprocal(poly: Poly) -> Poly:
    return power(poly, -1)


def power(base: Poly, exponent: Rational) -> Poly:
    if magnitude(exponent) > LARGEST_EXPONENT:
        raise Unsupported("the exponent is too large")
    if exponent.denominator != 1:
        return _root(base, exponent)
    if exponent >= 0:
        return base ** int(exponent)
    scale, powers, rest = content(base) if base else (0, {}, ONE)
    if not scale:
        raise Unsupported("division by zero")
    raised_atoms = [(atom, e * exponent) for atom, e in powers.items()]
    if rest != ONE:
        raised_atoms.append((BASE.atom(rest), exponent))
    return term(raised_atoms) * Fraction(scale) ** int(exponent)


def _magnitudes(poly: Poly) -> Iterator[tuple[Poly, Rational]]:
    """Primes, atoms and irreducible sums whose powers multiply to plus or minus `poly`."""
    scale, powers, rest = content(poly)
    if not scale:
        raise Unsupported("the logarithm of zero")
    more, sums = factors(rest)
    number = abs(Fraction(scale * more))
    for whole, sign in ((number.numerator, 1), (number.denominator, -1)):
        primes = factorint(whole, limit=1000) if whole > 1 else {}
        yield from ((constant(int(prime)), sign * int(count)) for prime, count in primes.items())
    for atom, e in powers.items():
        if atom.kind in (Kind.BASE, Kind.ABS) and atom.args[0].value is None:
            yield from ((part, e * count) for part, count in _magnitudes(atom.args[0]))
        elif atom.kind is Kind.BASE:
            yield atom.args[0], e
        elif atom.head.settle is not settle_sign:
            yield atom.poly, e
    yield from sums


def _root(base: Poly, exponent: Rational) -> Poly:
    if (value := base.value) is not None and value <= 0:
        if value < 0 or exponent < 0:
            raise Unsupported("no real root")
        return ZERO
    return _magnitude(base, exponent)


def _magnitude(poly: Poly, exponent: Rational) -> Poly:
    """|poly| to a power."""
    powers, flips = [], 0
    for part, count in _magnitudes(poly):
        e, sign = count * exponent, facts().sign(part)
        if sign & ABOVE and sign & BELOW:
            atom = ABS.atom(part)
        elif not sign & BELOW:
            atom = part.atom or BASE.atom(part)
        elif e.denominator == 1:
            atom, flips = part.atom or BASE.atom(part), flips + int(e)
        else:
            atom = BASE.atom(-part)
        powers.append((atom, e))
    return term(powers) * (-1 if flips % 2 else 1)


def absolute(poly: Poly) -> Poly:
    sign = facts().sign(poly)
    if not sign & BELOW or not sign & ABOVE:
        return -poly if sign & BELOW else poly
    return _magnitude(poly, 1)


def log(poly: Poly) -> Poly:
    if not poly:
        raise Unsupported("the logarithm of zero")
    return total(
        (part.args[0] if part.is_a(Kind.EXP) else LOG.atom(part).poly) * count
        for part, count in _magnitudes(poly)
    )


def exp(poly: Poly) -> Poly:
    return product(_exp_term(monomial, c) for monomial, c in poly.terms.items())


def _exp_term(monomial: Monomial, coefficient: Rational) -> Poly:
    argument = as_poly(monomial)
    if argument.is_a(Kind.LOG) and magnitude(coefficient) <= LARGEST_EXPONENT:
        return _magnitude(argument.args[0], coefficient)
    return bare(EXP.atom(argument), coefficient)


def flip(count: Poly) -> Poly:
    """-1 to the power of a polynomial whose every term is whole."""
    signs = []
    for monomial, c in count.terms.items():
        if c.denominator != 1:
            raise Unsupported("a sign to a fractional power")
        if c % 2:
            odd = term((atom, 1) for atom, _ in monomial)
            if odd.is_a(Kind.NEGATIVE) and facts().may_divide_by(odd.args[0]):
                signs.append(odd.args[0] * _magnitude(odd.args[0], -1))
            else:
                signs.append(FLIP.atom(odd).poly if monomial else -ONE)
    return product(signs)


def negative(poly: Poly) -> Poly:
    sign = facts().sign(poly)
    if not sign & BELOW or sign == BELOW:
        return ONE if sign == BELOW else ZERO
    if facts().is_whole(poly):
        # On whole numbers, move to one side of zero by adding the points in between.
        scale, shift = primitive(poly - poly.constant_term)[0], int(poly.constant_term)
        if scale == -1:
            return ONE - negative(-poly - 1)
        if scale == 1 and 0 < abs(shift) <= 4:
            return (
                negative(poly - 1) - delta(poly)
                if shift > 0
                else negative(poly + 1) + delta(poly + 1)
            )
    return NEGATIVE.atom(poly).poly


def delta(poly: Poly) -> Poly:
    """1 where `poly` is zero, else 0."""
    if (value := poly.value) is not None:
        return ZERO if value else ONE
    if len(poly.terms) == 2 and sum(poly.terms.values()) == 0:
        first, second = (as_poly(monomial) for monomial in poly.terms)
        if first.is_a(Kind.INDEX) and second.is_a(Kind.INDEX) and first.args == second.args:
            ordered = first - second if hash(first) > hash(second) else second - first
            return DELTA.atom(ordered).poly
    sign = facts().sign(poly)
    if not sign & NULL or sign == NULL:
        return ONE if sign == NULL else ZERO
    return DELTA.atom(primitive(poly)[1]).poly


def between(value: Poly, first: Poly, last: Poly) -> Poly:
    """1 where first <= value <= last, else 0, for a range that is at worst just empty."""
    if first == last:
        return delta(value - first)
    if facts().within(value, first, last):
        return ONE
    return negative(value - last - 1) - negative(value - first)


def sign_count(poly: Poly) -> Poly:
    """A whole number that is odd just where the nonzero `poly` is negative."""
    scale, powers, rest = content(poly)
    more, sums = factors(rest)
    counts = [ONE if scale * more < 0 else ZERO, *(negative(p) * (e % 2) for p, e in sums)]
    for atom, e in powers.items():
        if e % 2 == 1 and atom.kind is Kind.FLIP:
            counts.append(atom.args[0])
        elif e % 2 == 1:
            counts.append(
                sign_count(atom.args[0]) if atom.kind is Kind.BASE else negative(atom.poly)
            )
    return total(counts)


def raised(base: Poly, exponent: Poly) -> Poly:
    """Any power: its size is an exponential, and its sign a power of -1."""
    if (value := exponent.value) is not None:
        return power(base, value)
    known = facts()
    if not base and known.positive(exponent):
        return ZERO
    if known.may_divide_by(base):
        if known.nonnegative(base):
            return _scaled_exp(base, exponent)
        if known.is_whole(exponent):
            whole = exponent.constant_term
            rest = exponent - whole
            return power(base, whole) * exp(rest * log(base)) * flip(rest * sign_count(base))
        shift = floor(exponent.constant_term)
        return power(base, shift) * POW.atom(base, exponent - shift).poly
    if known.is_whole(exponent) and exponent.constant_term > 0 and known.nonnegative(exponent - 1):
        return base * raised(base, exponent - 1)
    return POW.atom(base, exponent).poly


def _scaled_exp(base: Poly, exponent: Poly) -> Poly:
    whole = floor(exponent.constant_term)
    return power(base, whole) * exp((exponent - whole) * log(base))
