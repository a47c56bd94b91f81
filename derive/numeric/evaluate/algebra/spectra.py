"""Eigenvalues and roots of symmetric matrices, with certified enclosures."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cmp_to_key

from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from derive.numeric.evaluate.algebra.arithmetic import (
    HALF,
    ZERO,
    Lifted,
    add,
    dimensions,
    divide,
    entries,
    finite,
    identity,
    inverse,
    is_zero,
    multiply,
    sign,
    subtract,
    sure_sign,
    total,
    trace,
    transpose,
)
from derive.numeric.evaluate.algebra.duals import Dual
from derive.numeric.evaluate.algebra.functions import require_positive, sqrt
from derive.numeric.evaluate.algebra.matrices import invariants, kronecker, ones, reshape
from derive.numeric.evaluate.errors import Imprecise, Undefined, Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.session import spend


def real_roots(polynomial: Value) -> list[tuple[Value, int]]:
    """Of an `fmpq_poly`, ascending and with multiplicities. Rational roots are exact."""
    spend(polynomial.degree() ** 2 * (1 + polynomial.numer().height_bits() // 64 + ctx.prec // 64))
    roots = []
    for factor, count in polynomial.factor()[1]:
        if factor.degree() == 1:
            roots.append((-factor[0] / factor[1], count))
        else:
            roots += [(z.real, count) for z, _ in factor.complex_roots() if z.imag.is_zero()]
    return sorted(roots, key=cmp_to_key(lambda a, b: sure_sign(a[0] - b[0])))  # type: ignore[index]


def require_symmetric(a: Value) -> None:
    """Balls pass if they allow symmetry, since rounding can never show it."""
    if isinstance(a, Dual):
        for part in (a.value, *a.tangents):
            require_symmetric(part)
    elif isinstance(a, fmpq_mat | arb_mat):
        mirrored = a.transpose()
        if not (a == mirrored if isinstance(a, fmpq_mat) else a.overlaps(mirrored)):
            raise Undefined("the matrix is not symmetric")


def _nearest_exact(a: Value) -> tuple[Value, Value]:
    """An exact symmetric matrix, and a bound on its distance from `a` in the spectral norm."""
    if isinstance(a, Lifted):
        raise a.refusal()
    require_symmetric(a)
    if isinstance(a, fmpq_mat):
        return a, ZERO
    if not isinstance(a, arb_mat):
        raise Unsupported("the spectrum of a complex matrix")
    centres = [finite(x).mid() for x in a.entries()]
    if any(abs(x.man_exp()[1]) > 100_000 for x in centres):
        raise Unsupported("the spectrum of a matrix with extreme entries")
    centre = fmpq_mat(*dimensions(a), [x.fmpq() for x in centres])
    centre = (centre + centre.transpose()) * HALF
    return centre, total(x.abs_upper() for x in (a - centre).entries())


def _spread(radius: Value) -> Value:
    return ZERO if is_zero(radius) else arb(0, arb(radius).upper())


def eigenvalue(a: Value, place: int) -> Value:
    """Ascending from place 0. By Weyl's inequality none moves further than the matrix does."""
    if isinstance(a, Dual):
        require_symmetric(a)
        value = eigenvalue(a.value, place)
        shifted = subtract(a.value, multiply(value, identity(dimensions(a)[0])))
        adjugate = invariants(shifted)[1]
        if is_zero(weight := trace(adjugate)):
            raise Unsupported("the derivative of a repeated eigenvalue")
        projector = divide(adjugate, weight)
        return a.chain(value, lambda tangent: trace(multiply(projector, tangent)))
    centre, radius = _nearest_exact(a)
    spectrum = [root for root, count in real_roots(centre.charpoly()) for _ in range(count)]
    return spectrum[place] + _spread(radius)


def root(a: Value) -> Value:
    """The positive semidefinite root."""
    size = dimensions(a)[0]
    if isinstance(a, Dual):
        require_symmetric(a)
        value = root(a.value)
        spend(len(a.tangents) * size**4 // 16)
        sylvester = add(kronecker(value, identity(size)), kronecker(identity(size), value))
        try:
            solver = inverse(sylvester)
        except Undefined:
            raise Unsupported("the derivative of a singular matrix's root") from None
        return a.chain(
            value, lambda change: reshape(multiply(solver, reshape(change, size**2, 1)), size, size)
        )
    centre, radius = _nearest_exact(a)
    spectrum = [value for value, _ in real_roots(centre.charpoly())]
    least = spectrum[0] + _spread(radius)
    require_positive(least, "the matrix is not positive semidefinite", or_zero=True)
    result = _interpolated_root(centre, spectrum)
    if is_zero(radius):
        return result
    if sign(least) != 1:
        raise Imprecise("the matrix may be singular")
    # The root moves by at most the matrix's change over the least eigenvalue of the root.
    return add(result, multiply(_spread(radius / sqrt(least)), ones(size, size)))


def divided_differences(nodes: Sequence[Value], values: Sequence[Value]) -> list[Value]:
    """The coefficients of Newton's polynomial through the values."""
    result = list(values)
    for order in range(1, len(nodes)):
        for i in reversed(range(order, len(nodes))):
            result[i] = divide(result[i] - result[i - 1], nodes[i] - nodes[i - order])
    return result


def _interpolated_root(a: Value, spectrum: list[Value]) -> Value:
    """The polynomial through the roots of the distinct eigenvalues, at `a`."""
    unit = identity(dimensions(a)[0])
    *lower, top = divided_differences(spectrum, list(map(sqrt, spectrum)))
    result = multiply(top, unit)
    for value, coefficient in reversed(list(zip(spectrum, lower, strict=False))):
        result = add(
            multiply(result, subtract(a, multiply(value, unit))), multiply(coefficient, unit)
        )
    return result


def has_positive_spectrum(a: Value, *, or_zero: bool = False) -> bool | None:
    """For a matrix with real eigenvalues: they are all positive just if all its invariants are."""
    if isinstance(a, Dual):
        return has_positive_spectrum(a.value, or_zero=or_zero)
    if isinstance(a, fmpq_mat | arb_mat):
        coefficients = a.charpoly().coeffs()[-2::-1]
        sums = [c if order % 2 else -c for order, c in enumerate(coefficients)]
    else:
        sums = entries(a) if isinstance(a, fmpq | arb) else invariants(a)[0]
    signs = [sign(item) for item in sums]
    if -1 in signs or (0 in signs and not or_zero):
        return False
    return None if None in signs else True


def spectral_norm(a: Value) -> Value:
    return sqrt(eigenvalue(multiply(transpose(a), a), dimensions(a)[1] - 1))
