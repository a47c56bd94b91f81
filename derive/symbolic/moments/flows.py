"""Integrals of a matrix exponential over a finite range, by its antiderivative."""

from __future__ import annotations

from derive.symbolic.form.derivative import by_entry
from derive.symbolic.form.linalg import commute, exponential, inverse
from derive.symbolic.form.matrices import at, disclosed, identity, kept, scalar
from derive.symbolic.form.poly import ZERO, Kind, Monomial, Poly, Unsupported, is_natural
from derive.symbolic.form.scalars import exp
from derive.symbolic.form.structure import may_invert
from derive.symbolic.moments.gaussian import exponent_of


def has_exponential(monomial: Monomial) -> bool:
    return any(atom.kind is Kind.EXPONENTIAL for atom, _ in monomial)


def flow_antiderivative(monomial: Monomial, x: Poly) -> Poly:
    """Of x^k exp(c x) times an entry of exp(S x + C), where S commutes with C."""
    variable = x.atom
    assert variable
    exponent, rest = exponent_of(monomial)
    degree = dict(rest).get(variable, 0)
    (atom, count), *others = (factor for factor in rest if factor[0] is not variable)
    if others or count != 1 or (degree and not is_natural(degree)):
        raise Unsupported("not a known kernel")
    argument, rate = disclosed(atom.args[0]), by_entry(exponent, variable)
    slope = kept(argument.map(lambda entry: by_entry(entry, variable)))
    if x.name in rate.names or any(x.name in entry.names for entry, _, _ in slope.entries()):
        raise Unsupported("an exponent that is not linear")
    slope += scalar(rate) @ identity(slope.rows)
    if not commute(slope, argument) or not may_invert(slope):
        raise Unsupported("a rate that may be singular")
    result, value, weight = ZERO, exponential(argument), exp(exponent) * x ** int(degree)
    while weight:  # by parts, until the power of x is gone
        value = kept(inverse(slope) @ value)
        result += weight * value.entry(at(value.rows, atom.args[1]), at(value.rows, atom.args[2]))
        weight = rate * weight - by_entry(weight, variable)
    return result
