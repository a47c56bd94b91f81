"""What is known of a statement at one point."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum

from derive.numeric.evaluate import SESSION, Scope, Undefined, Value, agreement, precision, relate
from derive.numeric.sampling import Draft
from derive.tree import Expr

DIGITS = 50
# Quadrature and extrapolation give fewer, and the result says how many.
ESTIMATED_DIGITS = 12


class Truth(IntEnum):
    """Ordered, so that `and` is the minimum, `or` the maximum and `not` the negative."""

    FALSE = -2
    UNLIKELY = -1  # it needs two values to differ, and they agree to many digits
    UNKNOWN = 0
    LIKELY = 1  # it needs two values to be equal, and they agree to many digits
    TRUE = 2


class Gap(Undefined):
    """A right side has no value, though its subject has."""


@dataclass(frozen=True)
class Ruling:
    truth: Truth
    left: Value | None = None
    right: Value | None = None
    digits: int | None = None
    note: str = ""
    # A second point that the failure rests on, and the sides' values there.
    twin: Draft | None = None
    twin_sides: tuple[Value, Value] | None = None
    # Values of bound variables at which it fails.
    at: tuple[tuple[str, Value], ...] = ()
    final: bool = False  # more precision would not help
    suspect: bool = False  # estimates say that it fails, and no bound settles it

    def opposite(self) -> Ruling:
        return replace(self, truth=Truth(-self.truth))


def of(truth: bool | None) -> Truth:
    return Truth.UNKNOWN if truth is None else Truth.TRUE if truth else Truth.FALSE


def weakest(rulings: Iterable[Ruling]) -> Ruling:
    """The conjunction, with the fewest digits of any part."""
    rulings = list(rulings)
    worst = min(rulings, key=lambda ruling: ruling.truth, default=Ruling(Truth.TRUE))
    digits = [ruling.digits for ruling in rulings if ruling.digits is not None]
    return replace(worst, digits=min(digits)) if digits else worst


def right_side(expr: Expr, scope: Scope) -> Value:
    try:
        return scope.value(expr)
    except Undefined as error:
        raise Gap(error.reason, error.node or expr) from None


def related(name: str, a: Value, b: Value, scope: Scope) -> Ruling:
    """A relation between values. Where balls leave it open, the sides have to agree closely."""
    with precision(scope.bits):
        if (truth := relate(name, a, b)) is not None:
            return Ruling(of(truth), a, b)
        digits = _open_digits(name, a, b, scope.bits)
    if digits < (ESTIMATED_DIGITS if scope.estimated or SESSION.rigour else DIGITS):
        return Ruling(Truth.UNKNOWN, a, b)
    allows_ties = name in ("=", "<=", ">=", "succeq")
    return Ruling(Truth.LIKELY if allows_ties else Truth.UNLIKELY, a, b, digits)


def _open_digits(name: str, a: Value, b: Value, bits: int) -> int:
    if name in ("=", "!=") or not hasattr(a, "nrows"):
        return agreement(a, b) or 0
    # Only a part of the matrices ties, so count the digits to which both are known.
    known = [agreement(side, side) for side in (a, b)]
    return min(bits * 3 // 10, *(digits for digits in known if digits is not None), bits)
