"""Three-valued comparison: None means that the balls leave the answer open."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from math import log10

from flint import arb, ctx

from derive.numeric.evaluate.algebra.arithmetic import (
    Lifted,
    as_integer,
    as_matrix,
    dimensions,
    entries,
    entry,
    identity,
    is_exact,
    multiply,
    sign,
    subtract,
    transpose,
)
from derive.numeric.evaluate.algebra.matrices import determinant, rank
from derive.numeric.evaluate.algebra.spectra import has_positive_spectrum
from derive.numeric.evaluate.errors import Imprecise
from derive.numeric.evaluate.point import Value
from derive.tree import Property

Truth = bool | None

_SIGNS = {"=": (0,), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


def every(truths: Iterable[Truth]) -> Truth:
    result: Truth = True
    for truth in truths:
        if truth is False:
            return False
        result = result and truth
    return result


def opposite(truth: Truth) -> Truth:
    return None if truth is None else not truth


def some(truths: Iterable[Truth]) -> Truth:
    return opposite(every(map(opposite, truths)))


def compare(a: Value, b: Value) -> int | None:
    """The sign of a - b."""
    return sign(subtract(a, b))


def _has_sign(gap: Value, name: str) -> Truth:
    if (found := sign(gap)) is not None:
        return found in _SIGNS[name]
    if isinstance(gap, arb):  # a ball may touch zero from one side
        if gap >= 0 and name in (">=", "<"):
            return name == ">="
        if gap <= 0 and name in ("<=", ">"):
            return name == "<="
    return None


def relate(name: str, a: Value, b: Value) -> Truth:
    """The truth of a RELATION. Matrices compare entry by entry, but for the Loewner order."""
    if name == "!=":
        return opposite(relate("=", a, b))
    gap = subtract(a, b)
    if name in ("succ", "succeq"):
        return _is_positive(gap, or_zero=name == "succeq")
    if name == "=" and is_exact(gap):
        return not gap
    return every(_has_sign(item, name) for item in entries(gap))


def _is_positive(a: Value, *, or_zero: bool) -> Truth:
    """Balls that allow symmetry count as symmetric, since rounding can never show it."""
    if _is_symmetric(a) is False:
        return False
    return has_positive_spectrum(a, or_zero=or_zero)


def agreement(a: Value, b: Value) -> int | None:
    """How many digits two values surely share: None if they are exactly equal, 0 if they differ.

    Digits count from the largest entry, or from 1 if every entry may be zero.
    """
    if (equal := relate("=", a, b)) is not None:
        return None if equal else 0
    error = max(arb(x).abs_upper() for x in entries(subtract(a, b)))
    scale = max(arb(x).abs_lower() for x in entries(a) + entries(b))
    ratio = error / scale if scale > 0 else error
    if not ratio.is_finite():
        return 0
    mantissa, exponent = ratio.upper().man_exp()
    bits = min(-int(exponent) - mantissa.bit_length(), ctx.prec * 64)
    return int(max(bits, 0) * log10(2))


def _is_symmetric(a: Value) -> Truth:
    return relate("=", a, transpose(a))


def _vanishes_where(a: Value, outside: Callable[[int, int], bool]) -> Truth:
    rows, columns = dimensions(a)
    places = ((i, j) for i in range(rows) for j in range(columns) if outside(i, j))
    return every(_has_sign(entry(a, i, j), "=") for i, j in places)


def _is_orthogonal(a: Value) -> Truth:
    return relate("=", multiply(transpose(a), a), identity(dimensions(a)[1]))


def _has_rank(a: Value, wanted: int) -> Truth:
    try:
        return rank(a) == wanted
    except Imprecise:
        return None


def _is_integer(a: Value) -> Truth:
    if isinstance(a, Lifted):
        raise a.refusal()
    if as_integer(a) is not None:
        return True
    return None if isinstance(a, arb) and a.contains_integer() else False


def _is_permutation(a: Value) -> Truth:
    signs = (_has_sign(item, ">=") for item in entries(a))
    return every([_is_orthogonal(a), *signs])


_PROPERTIES: dict[str, Callable[[Value], Truth]] = {
    "integer": lambda a: every(map(_is_integer, entries(a))),
    Property.SYMMETRIC: _is_symmetric,
    Property.SKEW_SYMMETRIC: lambda a: relate("=", a, -transpose(a)),
    Property.DIAGONAL: lambda a: _vanishes_where(a, lambda i, j: i != j),
    Property.LOWER_TRIANGULAR: lambda a: _vanishes_where(a, lambda i, j: i < j),
    Property.UPPER_TRIANGULAR: lambda a: _vanishes_where(a, lambda i, j: i > j),
    Property.ORTHOGONAL: _is_orthogonal,
    Property.PERMUTATION: _is_permutation,
    Property.INVERTIBLE: lambda a: opposite(_has_sign(determinant(a), "=")),
    Property.POSITIVE_DEFINITE: lambda a: _is_positive(a, or_zero=False),
    Property.POSITIVE_SEMIDEFINITE: lambda a: _is_positive(a, or_zero=True),
    Property.FULL_COLUMN_RANK: lambda a: _has_rank(a, dimensions(a)[1]),
    Property.FULL_ROW_RANK: lambda a: _has_rank(a, dimensions(a)[0]),
}


def has_property(name: str, a: Value) -> Truth:
    return _PROPERTIES[name](as_matrix(a))
