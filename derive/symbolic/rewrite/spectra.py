"""Ranks, and sums and products over all eigenvalues, as traces and determinants."""

from __future__ import annotations

from functools import reduce
from operator import matmul

from derive.symbolic.form.linalg import determinant, matrix_power, pseudoinverse
from derive.symbolic.form.matrices import Matrix, disclosed, identity, scalar, size, trace
from derive.symbolic.form.poly import ONE, Atom, Kind, Poly, constant, linear_in
from derive.symbolic.form.scalars import log
from derive.symbolic.form.scope import facts
from derive.symbolic.form.substitute import opened, replace_atoms


def invariants(poly: Poly) -> Poly:
    names = [a.names for a in poly.deep_atoms() if a.kind in (Kind.EIGENVALUE, Kind.RANK)]
    return replace_atoms(poly, _invariant, frozenset().union(*names)) if names else poly


def spectral_sums(poly: Poly) -> Poly:
    has_eigenvalues = any(atom.kind is Kind.EIGENVALUE for atom in poly.deep_atoms())
    return invariants(poly) if has_eigenvalues else poly


def product_over_spectrum(factor: Poly, i: Poly) -> Poly | None:
    matrix = _as_matrix(factor, i)
    return None if matrix is None else determinant(matrix)


def _invariant(atom: Atom) -> Poly | None:
    if atom.kind is Kind.RANK:
        matrix = disclosed(atom.args[0])
        return trace(matrix @ pseudoinverse(matrix))
    if atom.kind is not Kind.SUM or len(atom.args) != 2:
        return None
    body, (i,) = opened(atom)
    if body.is_a(Kind.LOG):
        found = product_over_spectrum(body.args[0], i)
        return found and log(found)
    if (
        len(body.terms) != 1
        or len({a.args[0] for a in body.deep_atoms() if a.kind is Kind.EIGENVALUE}) != 1
    ):
        return None
    ((monomial, c),) = body.terms.items()
    powers = []
    for factor, e in monomial:
        base, exponent = factor.poly, constant(e)
        if factor.kind is Kind.BASE:
            base = factor.args[0]
        elif factor.head.name == "pow" and i.name not in factor.args[1].names:
            base, exponent = factor.args[0], factor.args[1] * e
        if not facts().is_whole(exponent) or not (whole := _as_matrix(base, i)):
            return None
        powers.append(matrix_power(whole, exponent))
    return trace(reduce(matmul, powers)) * c


def _as_matrix(poly: Poly, i: Poly) -> Matrix | None:
    """a S + b I, for a times the i-th eigenvalue of S plus b, where i runs through them all."""
    values = [atom for atom in poly.atoms() if atom.kind is Kind.EIGENVALUE and atom.args[1] is i]
    if len(values) != 1 or not (line := linear_in(poly, values[0])):
        return None
    matrix = disclosed(values[0].args[0])
    if i.args != (ONE, size(matrix.rows)) or any(
        i.name in p.names for p in (*line, values[0].args[0])
    ):
        return None
    return scalar(line[0]) @ matrix + scalar(line[1]) @ identity(matrix.rows)
