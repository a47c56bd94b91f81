"""Gaussian moments by Isserlis's theorem, and integrals of exponentials of quadratics."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from derive.symbolic.form.derivative import by_entry
from derive.symbolic.form.linalg import determinant, inverse
from derive.symbolic.form.matrices import (
    ONLY,
    UNIT,
    Matrix,
    Position,
    at,
    from_entries,
    kept,
    plain,
    size,
)
from derive.symbolic.form.poly import (
    ONE,
    ZERO,
    Atom,
    Head,
    Kind,
    Monomial,
    Poly,
    Unsupported,
    as_poly,
    is_natural,
    linearly,
    split,
    total,
)
from derive.symbolic.form.scalars import HALF, PI, exp, log
from derive.symbolic.form.scope import facts
from derive.symbolic.form.substitute import substitute
from derive.symbolic.form.sums import flattened, summed

HIGHEST_MOMENT = 12


def under_sums(poly: Poly, names: set[str], of_monomial: Callable[[Monomial], Poly]) -> Poly:
    """Apply a linear operator in these variables, taking it inside sums and past other factors."""

    def image(monomial: Monomial) -> Poly:
        inside, outside = split(monomial, names)
        flat, bound = flattened(inside, names)
        inner = summed(linearly(flat, image), bound) if bound else of_monomial(inside)
        return inner * as_poly(outside)

    return linearly(poly, image)


def isserlis(
    monomial: Monomial, mean: Callable[[Atom], Poly], covariance: Callable[[Atom, Atom], Poly]
) -> Poly:
    """The mean of a product of jointly normal entries."""
    if not all(atom.kind is Kind.VARIABLE and is_natural(e) for atom, e in monomial):
        raise Unsupported("not a polynomial in a normal variable")
    if sum(e for _, e in monomial) > HIGHEST_MOMENT:
        raise Unsupported("the moment is too high")
    means = {atom: mean(atom) for atom, _ in monomial}
    known: dict[tuple[Atom, ...], Poly] = {(): ONE}

    def moment(atoms: tuple[Atom, ...]) -> Poly:
        if atoms not in known:
            first, rest = atoms[0], atoms[1:]
            pairs = (
                covariance(first, other) * moment(rest[:k] + rest[k + 1 :])
                for k, other in enumerate(rest)
            )
            known[atoms] = total([means[first] and means[first] * moment(rest), *pairs])
        return known[atoms]

    return moment(tuple(atom for atom, e in monomial for _ in range(int(e))))


def entry_of(matrix: Matrix, *atoms: Atom) -> Poly:
    """A mean's entry, or a covariance's, that goes with these entries of variables."""
    places = [
        Position((a.head.axes,), 0, a.args[len(a.args) - len(a.head.axes) :]).flat for a in atoms
    ]
    return matrix.entry(at(matrix.rows, places[0]), at(matrix.columns, [*places, ONE][1]))


def column(head: Head, member: Sequence[Poly] = ()) -> Matrix:
    """A variable's entries, stacked."""
    if len(head.axes) == 2:
        return from_entries((head.axes,), UNIT, lambda r, _: head(*member, *_both(r)))
    rows = plain(head.axes[0]) if head.axes else UNIT
    return from_entries(rows, UNIT, lambda r, _: head(*member, *[r.flat][: len(head.axes)]))


def _both(position: Position) -> tuple[Poly, ...]:
    if len(position.indices) != 2:
        raise Unsupported("a matrix variable whose entries are mixed")
    return position.indices


def gradient(poly: Poly, variable: Matrix) -> Matrix:
    return kept(variable.map(lambda entry: by_entry(poly, next(iter(entry.atoms())))))


def exponent_of(monomial: Monomial) -> tuple[Poly, Monomial]:
    """The exponent of a monomial's exponential part, and its other factors."""
    exponent = total(atom.args[0] * e for atom, e in monomial if atom.kind is Kind.EXP)
    return exponent, tuple(f for f in monomial if f[0].kind is not Kind.EXP)


def at_zero(poly: Poly, head: Head) -> Poly:
    return substitute(poly, {head.name: lambda _: ZERO})


@dataclass(frozen=True)
class Kernel:
    """exp(a quadratic), as a multiple of a normal density."""

    mass: Poly
    mean: Matrix
    covariance: Matrix
    precision: Matrix

    def moment(self, monomial: Monomial) -> Poly:
        return isserlis(
            monomial, lambda a: entry_of(self.mean, a), lambda a, b: entry_of(self.covariance, a, b)
        )


def kernel(exponent: Poly, head: Head) -> Kernel:
    """Complete the square. The integral converges only if the precision is definite."""
    x = column(head)
    slope = gradient(exponent, x)

    def curvature(row: Poly, other: Poly) -> Poly:
        found = -by_entry(row, next(iter(other.atoms())))
        if head.name in found.names:
            raise Unsupported("not a quadratic")
        return found

    precision = kept(
        from_entries(x.rows, x.rows, lambda r, c: curvature(slope.entry(r, ONLY), x.entry(c, ONLY)))
    )
    covariance = kept(inverse(precision, definite=True))
    linear = kept(slope.map(lambda entry: at_zero(entry, head)))
    mean = kept(covariance @ linear)
    logs = size(x.rows) * log(PI() * 2) - log(determinant(precision, definite=True))
    mass = exp(at_zero(exponent, head) + ((linear.T @ mean).scalar + logs) * HALF)
    return Kernel(mass, mean, covariance, precision)


def over_all_space(poly: Poly, head: Head) -> Poly:
    """The integral of polynomials times one Gaussian kernel."""
    kernels: dict[Poly, Kernel] = {}

    def of_monomial(monomial: Monomial) -> Poly:
        exponent, rest = exponent_of(monomial)
        if exponent not in kernels:
            found = kernel(exponent, head)
            if not facts().is_definite(found.precision):
                raise Unsupported("an integral that may not converge")
            kernels[exponent] = found
        return kernels[exponent].mass * kernels[exponent].moment(rest)

    return under_sums(poly, {head.name}, of_monomial)
