"""Sums over all the eigenvalues of a symmetric matrix, as traces and determinants."""

from __future__ import annotations

from derive.symbolic.form.linalg import determinant, matrix_power
from derive.symbolic.form.matrices import Matrix, disclosed, identity, scalar, size, trace
from derive.symbolic.form.poly import ONE, Atom, Kind, Poly, constant, linear_in
from derive.symbolic.form.scalars import log
from derive.symbolic.form.substitute import opened, replace_atoms


def invariants(poly: Poly) -> Poly:
    found = [atom for atom in poly.deep_atoms() if atom.kind is Kind.EIGENVALUE]
    return (
        replace_atoms(poly, _invariant, frozenset().union(*(a.names for a in found)))
        if found
        else poly
    )


def _invariant(atom: Atom) -> Poly | None:
    if atom.kind is not Kind.SUM or len(atom.args) != 2:
        return None
    body, (i,) = opened(atom)
    values = [a for a in body.deep_atoms() if a.kind is Kind.EIGENVALUE and a.args[1] is i]
    if len(values) != 1 or i.name in values[0].args[0].names or len(body.terms) != 1:
        return None
    matrix, result = disclosed(values[0].args[0]), None
    ((monomial, c),) = body.terms.items()
    if i.args != (ONE, size(matrix.rows)):
        return None
    for factor, e in monomial:
        line = _line(factor.poly if factor is values[0] else factor.args[0], values[0], matrix, i)
        if line is None:
            return None
        if factor.kind in (Kind.LOG, Kind.NEGATIVE) and monomial == ((factor, 1),):
            # The count of negative ones only ever stands in a power of -1.
            return log(determinant(line)) * c if factor.kind is Kind.LOG else None
        if factor.kind not in (Kind.BASE, Kind.EIGENVALUE) or e.denominator != 1:
            return None
        power = matrix_power(line, constant(e))
        result = power if result is None else result @ power
    return result and trace(result) * c


def _line(poly: Poly, value: Atom, matrix: Matrix, i: Poly) -> Matrix | None:
    """a S + b I, for a polynomial a lambda + b."""
    line = linear_in(poly, value)
    if not line or i.name in line[0].names | line[1].names:
        return None
    return scalar(line[0]) @ matrix + scalar(line[1]) @ identity(matrix.rows)
