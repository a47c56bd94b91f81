"""The densities and moments of laws whose draws are vectors or matrices."""

from __future__ import annotations

from collections.abc import Callable

from derive.symbolic.form.functions import apply, gamma
from derive.symbolic.form.linalg import determinant, inverse
from derive.symbolic.form.matrices import (
    Matrix,
    at,
    entrywise,
    from_entries,
    kept,
    size,
    sum_of_entries,
    trace,
)
from derive.symbolic.form.poly import (
    ONE,
    Atom,
    Kind,
    Monomial,
    Poly,
    Unsupported,
    as_poly,
    is_natural,
)
from derive.symbolic.form.scalars import HALF, PI, delta, log, reciprocal
from derive.symbolic.form.scope import facts, index
from derive.symbolic.form.sums import summed
from derive.symbolic.moments.family import Family
from derive.symbolic.moments.gaussian import entry_of, isserlis


def _log_determinant(a: Matrix) -> Poly:
    return log(determinant(a, definite=True))


def _entry(a: Matrix, i: Poly, j: Poly) -> Poly:
    return a.entry(at(a.rows, i), at(a.columns, j))


def _up_to_second(
    monomial: Monomial,
    mean: Callable[[Atom], Poly],
    covariance: Callable[[Atom, Atom], Poly],
    tail_index: Poly | None = None,
) -> Poly:
    """A product of at most two entries has the mean that it would have if they were normal."""
    order = sum(e for _, e in monomial)
    if order > 2 or not all(atom.kind is Kind.VARIABLE and is_natural(e) for atom, e in monomial):
        raise Unsupported("no closed form for this moment")
    if tail_index is not None and not facts().positive(tail_index - order):
        raise Unsupported("a moment that may be infinite")
    return isserlis(monomial, mean, covariance)


def _log_multinomial(x: Matrix, n: Matrix, p: Matrix) -> Poly:
    terms = entrywise(lambda count, chance: count * log(chance) - log(gamma(count + 1)), x, p)
    return log(gamma(n.scalar + 1)) + sum_of_entries(terms)


def _multinomial_moment(monomial: Monomial, _: Matrix, n: Matrix, p: Matrix) -> Poly:
    def covariance(a: Atom, b: Atom) -> Poly:
        return n.scalar * entry_of(p, a) * (delta(a.args[-1] - b.args[-1]) - entry_of(p, b))

    return _up_to_second(monomial, lambda a: n.scalar * entry_of(p, a), covariance)


def _log_vector_t(x: Matrix, degrees: Matrix, centre: Matrix, spread: Matrix) -> Poly:
    gap, nu, d = kept(x - centre), degrees.scalar, size(centre.rows)
    distance = (gap.T @ inverse(spread, definite=True) @ gap).scalar
    half = (nu + d) * HALF
    volume = (d * log(nu * PI()) + _log_determinant(spread)) * HALF
    constants = log(gamma(half)) - log(gamma(nu * HALF)) - volume
    return constants - half * log(distance * reciprocal(nu) + 1)


def _vector_t_moment(
    monomial: Monomial, _: Matrix, degrees: Matrix, centre: Matrix, spread: Matrix
) -> Poly:
    nu = degrees.scalar
    return _up_to_second(
        monomial,
        lambda a: entry_of(centre, a),
        lambda a, b: entry_of(spread, a, b) * nu * reciprocal(nu - 2),
        nu,
    )


def _log_wishart_constant(nu: Poly, d: Poly) -> Poly:
    j = index(d)
    gammas = summed(log(gamma((nu + 1 - j) * HALF)), [j]) + d * (d - 1) * log(PI()) * HALF**2
    return -gammas - nu * d * log(ONE * 2) * HALF


def _log_wishart(x: Matrix, scale: Matrix, degrees: Matrix) -> Poly:
    nu, d = degrees.scalar, size(scale.rows)
    powers = (nu - d - 1) * _log_determinant(x) - nu * _log_determinant(scale)
    return (powers - trace(inverse(scale, definite=True) @ x)) * HALF + _log_wishart_constant(nu, d)


def _log_inverse_wishart(x: Matrix, scale: Matrix, degrees: Matrix) -> Poly:
    nu, d = degrees.scalar, size(scale.rows)
    powers = nu * _log_determinant(scale) - (nu + d + 1) * _log_determinant(x)
    return (powers - trace(scale @ inverse(x, definite=True))) * HALF + _log_wishart_constant(nu, d)


def _crossed(scale: Matrix, a: Atom, b: Atom) -> Poly:
    (i, j), (k, m) = a.args[-2:], b.args[-2:]
    return _entry(scale, i, k) * _entry(scale, j, m) + _entry(scale, i, m) * _entry(scale, j, k)


def _is_log_determinant(monomial: Monomial, x: Matrix, like: Matrix) -> bool:
    """Whether it is that of the draw, whose entries `x` stacks."""
    if [atom.kind for atom, _ in monomial] != [Kind.LOG]:
        return False
    head = next(next(iter(entry.atoms())) for entry, _, _ in x.entries()).head
    draw = from_entries(like.rows, like.columns, lambda r, c: head(r.flat, c.flat))
    return as_poly(monomial) in (_log_determinant(draw), _log_determinant(draw.T))


def _standard_log_determinant(nu: Poly, d: Poly) -> Poly:
    """Its mean under a Wishart law whose scale is the identity."""
    j = index(d)
    return summed(apply("digamma", (nu + 1 - j) * HALF), [j]) + d * log(ONE * 2)


def _wishart_moment(monomial: Monomial, x: Matrix, scale: Matrix, degrees: Matrix) -> Poly:
    if _is_log_determinant(monomial, x, scale):
        return _log_determinant(scale) + _standard_log_determinant(degrees.scalar, size(scale.rows))
    return _up_to_second(
        monomial,
        lambda a: degrees.scalar * _entry(scale, *a.args[-2:]),
        lambda a, b: degrees.scalar * _crossed(scale, a, b),
    )


def _inverse_wishart_moment(monomial: Monomial, x: Matrix, scale: Matrix, degrees: Matrix) -> Poly:
    if _is_log_determinant(monomial, x, scale):
        return _log_determinant(scale) - _standard_log_determinant(degrees.scalar, size(scale.rows))
    room = degrees.scalar - size(scale.rows)

    def mean(a: Atom) -> Poly:
        return _entry(scale, *a.args[-2:]) * reciprocal(room - 1)

    def covariance(a: Atom, b: Atom) -> Poly:
        above = mean(a) * mean(b) * 2 + _crossed(scale, a, b) * reciprocal(room - 1)
        return above * reciprocal(room) * reciprocal(room - 3)

    return _up_to_second(monomial, mean, covariance, (room + 1) * HALF)


def _log_matrix_normal(x: Matrix, mean: Matrix, rows: Matrix, columns: Matrix) -> Poly:
    gap, n, m = kept(x - mean), size(rows.rows), size(columns.rows)
    distance = trace(inverse(columns, definite=True) @ gap.T @ inverse(rows, definite=True) @ gap)
    volume = n * m * log(PI() * 2) + m * _log_determinant(rows) + n * _log_determinant(columns)
    return (distance + volume) * -HALF


def _matrix_normal_moment(
    monomial: Monomial, _: Matrix, mean: Matrix, rows: Matrix, columns: Matrix
) -> Poly:
    def covariance(a: Atom, b: Atom) -> Poly:
        return _entry(rows, a.args[-2], b.args[-2]) * _entry(columns, a.args[-1], b.args[-1])

    return isserlis(monomial, lambda a: _entry(mean, *a.args[-2:]), covariance)


FAMILIES = {
    "multinomial": Family(_log_multinomial, _multinomial_moment, takes_vectors=True),
    "vector_t": Family(_log_vector_t, _vector_t_moment, takes_vectors=True),
    "wishart": Family(_log_wishart, _wishart_moment, takes_vectors=True),
    "inverse_wishart": Family(_log_inverse_wishart, _inverse_wishart_moment, takes_vectors=True),
    "matrix_normal": Family(_log_matrix_normal, _matrix_normal_moment, takes_vectors=True),
}
