"""Sums, products, inverses and signs, for plain numbers and matrices and for lifted values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, reduce
from itertools import count
from typing import TYPE_CHECKING, Any

from flint import acb, acb_mat, arb, arb_mat, ctx, fmpq, fmpq_mat

from derive.numeric.evaluate.errors import Imprecise, Undefined, Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.session import SESSION, spend

if TYPE_CHECKING:
    from derive.numeric.evaluate.algebra.functions import Function

Linear = Callable[[Value], Value]
Bilinear = Callable[[Value, Value], Value]

ZERO, ONE, HALF = fmpq(0), fmpq(1), fmpq(1, 2)
MATRICES = (fmpq_mat, arb_mat, acb_mat)  # complex balls occur only inside quadrature
MOST_ENTRIES = 1_000_000

LOWEST_LEVEL = 1
new_level = count(LOWEST_LEVEL + 1).__next__


class Lifted:
    """A formal sum whose coefficients are values: a dual, a series, a form or an envelope.

    Coefficients are plain or of a lower `level`, so the kinds nest freely. Linear operations act
    on each coefficient and bilinear ones on each pair, which is all that most operators need.
    """

    __slots__ = ("level",)
    level: int

    def map(self, linear: Linear) -> Value:
        raise NotImplementedError

    def plus(self, other: Value) -> Value:
        """`other` is of this level or lower."""
        raise NotImplementedError

    def combine(self, other: Any, bilinear: Bilinear) -> Value:
        """`other` is of this level."""
        raise NotImplementedError

    def inverse(self) -> Value:
        raise NotImplementedError

    def apply(self, function: Function) -> Value:
        raise NotImplementedError

    def power(self, exponent: Value) -> Value:
        """`exponent` is of a lower level, and no integer."""
        raise NotImplementedError

    def sign(self) -> int | None:
        raise NotImplementedError

    def centre(self) -> Value:
        """The value without this level's infinitesimal part."""
        raise self.refusal()

    def alternation(self) -> Value:
        """-1 to the power of this value."""
        raise self.refusal()

    def parts(self) -> Iterable[Value]:
        """The coefficients, if a numerical sum may treat each on its own."""
        raise self.refusal()

    def specimen(self) -> Value:
        """Any coefficient, for its shape."""
        raise NotImplementedError

    def refusal(self) -> Exception:
        """What to raise when an operation has no rule for this kind."""
        return Unsupported("no rule for this operation under a derivative or limit")

    def __add__(self, other: Value) -> Value:
        return add(self, _number(other))

    def __sub__(self, other: Value) -> Value:
        return subtract(self, _number(other))

    def __rsub__(self, other: Value) -> Value:
        return subtract(_number(other), self)

    def __mul__(self, other: Value) -> Value:
        return multiply(self, _number(other))

    def __rmul__(self, other: Value) -> Value:
        return multiply(_number(other), self)

    def __truediv__(self, other: Value) -> Value:
        return divide(self, _number(other))

    def __rtruediv__(self, other: Value) -> Value:
        return divide(_number(other), self)

    def __neg__(self) -> Value:
        return self.map(negate)

    __radd__ = __add__


def _number(a: Value) -> Value:
    return fmpq(a) if isinstance(a, int) else a


def precision(bits: int) -> Any:
    """A context in which balls are worked out to this many bits."""
    return ctx.workprec(bits)


def level(a: Value) -> int:
    return a.level if isinstance(a, Lifted) else 0


def lift(operation: Bilinear, a: Value, b: Value) -> Value:
    """A bilinear operation of which at least one argument is lifted."""
    left, right = level(a), level(b)
    if left == right:
        return a.combine(b, operation)
    if left > right:
        return a.map(lambda part: operation(part, b))
    return b.map(lambda part: operation(a, part))


def linear(operation: Linear) -> Linear:
    """Extend a linear operation on plain values to lifted ones."""

    def extended(a: Value) -> Value:
        return a.map(extended) if isinstance(a, Lifted) else operation(a)

    return extended


def add(a: Value, b: Value) -> Value:
    if isinstance(a, Lifted):
        return b.plus(a) if level(b) > a.level else a.plus(b)
    return b.plus(a) if isinstance(b, Lifted) else a + b


def negate(a: Value) -> Value:
    return -a


def subtract(a: Value, b: Value) -> Value:
    return add(a, -b)


def total(values: Iterable[Value]) -> Value:
    """The sum, which for no values is the scalar 0."""
    values = iter(values)
    return reduce(add, values, next(values, ZERO))


def multiply(a: Value, b: Value) -> Value:
    """Scaling if either is a scalar, else the matrix product."""
    if isinstance(a, Lifted) or isinstance(b, Lifted):
        return lift(multiply, a, b)
    try:
        return a * b
    except TypeError:  # flint does not widen a matrix to the kind of a scalar
        scalar, other = (b, a) if isinstance(a, MATRICES) else (a, b)
        return (acb_mat if isinstance(scalar, acb) else arb_mat)(other) * scalar


def product(values: Iterable[Value]) -> Value:
    return reduce(lambda a, b: tame(multiply(a, b)), values, ONE)


def divide(a: Value, b: Value) -> Value:
    return multiply(a, inverse(b))


def inverse(a: Value) -> Value:
    if isinstance(a, Lifted):
        return a.inverse()
    if isinstance(a, MATRICES):
        spend(a.nrows() ** 3 // 16)
        try:
            return a.inv()
        except ZeroDivisionError:
            fault = Undefined if isinstance(a, fmpq_mat) or a.det().is_zero() else Imprecise
            raise fault("the matrix is singular") from None
    if is_zero(a := _number(a)):
        raise Undefined("division by zero")
    return finite(ONE / a)


def finite(a: Value) -> Value:
    """A NaN ball overlaps everything, so none may get out."""
    if isinstance(a, fmpq) or a.is_finite():
        return a
    raise Imprecise("a ball is unbounded")


def tame(a: Value) -> Value:
    """A ball in place of a fraction that has grown too long. Long ones count as more steps."""
    if isinstance(a, fmpq):
        if (bits := a.height_bits()) < 256:
            return a
        spend(bits // 1024)
    elif isinstance(a, fmpq_mat):
        if (bits := a[0, 0].height_bits()) < 256:
            return a
        spend(bits * a.nrows() * a.ncols() // 1024)
    elif isinstance(a, Lifted) and (part := _specimen(a)) is not tame(part):
        return a.map(tame)
    else:
        return a
    return a if bits <= SESSION.exact_bits else arb(a) if isinstance(a, fmpq) else arb_mat(a)


def sign(a: Value) -> int | None:
    """-1, 0 or 1, or None if a ball leaves it open."""
    if isinstance(a, Lifted):
        return a.sign()
    if isinstance(a, acb):  # where the real part keeps its sign, a branch continues analytically
        if not (found := sign(a.real)):
            raise Imprecise("a complex ball may hold a change of sign")
        return found
    return 1 if a > 0 else -1 if a < 0 else 0 if a == 0 else None


def sure_sign(a: Value) -> int:
    if (found := sign(a)) is None:
        raise Imprecise("a sign is not certain")
    return found


def is_zero(a: Value) -> bool:
    """Whether a value is exactly zero in every part. Lifted values drop their zero parts."""
    if isinstance(a, fmpq | fmpq_mat):
        return not a
    if isinstance(a, Lifted):
        return False
    return all(x.is_zero() for x in entries(a))


def is_exact(a: Value) -> bool:
    return isinstance(a, fmpq | fmpq_mat)


def as_integer(a: Value) -> int | None:
    """The value as an int, if it surely is one of a workable size."""
    if isinstance(a, fmpq):
        return int(a.p) if a.q == 1 else None
    if isinstance(a, arb) and a.is_integer() and abs(a) < 2**64:
        return int(a.unique_fmpz())
    return a if isinstance(a, int) else None


def leaves(a: Value) -> list[Value]:
    """All the plain numbers in a value."""
    if isinstance(a, Lifted):
        return [leaf for part in a.parts() for leaf in leaves(part)]
    return entries(a)


def plain(a: Value) -> Value:
    """The value without its infinitesimal parts."""
    while isinstance(a, Lifted):
        a = a.centre()
    return a


def _specimen(a: Value) -> Value:
    while isinstance(a, Lifted):
        a = a.specimen()
    return a


def is_matrix(a: Value) -> bool:
    return isinstance(_specimen(a), MATRICES)


def dimensions(a: Value) -> tuple[int, int]:
    a = _specimen(a)
    return (a.nrows(), a.ncols()) if isinstance(a, MATRICES) else (1, 1)


def zeros(rows: int, columns: int) -> Value:
    if rows * columns > MOST_ENTRIES:
        raise Unsupported(f"a matrix has more than {MOST_ENTRIES} entries")
    return fmpq_mat(rows, columns)


def zero_like(a: Value) -> Value:
    return zeros(*dimensions(a)) if is_matrix(a) else ZERO


@lru_cache(maxsize=64)
def identity(size: int) -> Value:
    return zeros(size, size) ** 0


@lru_cache(maxsize=1024)
def unit(rows: int, columns: int, i: int, j: int) -> Value:
    """The matrix whose only nonzero entry is a 1 at (i, j)."""
    result = zeros(rows, columns)
    result[i, j] = 1
    return result


def entry(a: Value, i: int, j: int) -> Value:
    """Counting from 0. A scalar is its own entry."""
    if isinstance(a, Lifted):
        return a.map(lambda part: entry(part, i, j))
    return a[i, j] if isinstance(a, MATRICES) else a


def entries(a: Value) -> list[Value]:
    """Row by row."""
    if isinstance(a, MATRICES):
        return list(a.entries())
    if not is_matrix(a):
        return [a]
    rows, columns = dimensions(a)
    return [entry(a, i, j) for i in range(rows) for j in range(columns)]


def arrange(rows: int, columns: int, items: Sequence[Value]) -> Value:
    """The matrix with these entries, row by row."""
    spend(len(items) // 8)
    kinds = set(map(type, items))
    if kinds <= {fmpq, int}:
        return fmpq_mat(rows, columns, items)
    if kinds <= {fmpq, int, arb, acb}:
        return (acb_mat if acb in kinds else arb_mat)(rows, columns, items)
    return total(
        multiply(item, unit(rows, columns, *divmod(place, columns)))
        for place, item in enumerate(items)
    )


def matrix(rows: Sequence[Sequence[Value]]) -> Value:
    return arrange(len(rows), len(rows[0]), [item for row in rows for item in row])


def column(items: Sequence[Value]) -> Value:
    return arrange(len(items), 1, items)


def as_matrix(a: Value) -> Value:
    return a if is_matrix(a) else multiply(a, identity(1))


transpose = linear(lambda a: a.transpose() if isinstance(a, MATRICES) else a)
trace = linear(lambda a: total(entry(a, i, i) for i in range(dimensions(a)[0])))


def inner(a: Value, b: Value) -> Value:
    """The sum of the products of matching entries."""
    return trace(multiply(transpose(a), b))


@linear
def _tame_throughout(a: Value) -> Value:
    """`tame` looks at one entry, which is enough unless lengths double again and again."""
    if isinstance(a, fmpq_mat) and any(x.height_bits() > SESSION.exact_bits for x in a.entries()):
        return arb_mat(a)
    return tame(a)


def integer_power(a: Value, exponent: int) -> Value:
    """By repeated squaring, since flint's power of a ball around 0 is NaN."""
    if exponent < 0:
        a, exponent = inverse(a), -exponent
    if exponent.bit_length() > 4096:
        raise Unsupported("an exponent is too large")
    if exponent == 0:
        return identity(dimensions(a)[0]) if is_matrix(a) else ONE
    if isinstance(a, fmpq):
        if a.height_bits() <= 1:
            return a if exponent % 2 else a * a
        if a.height_bits() * exponent <= SESSION.exact_bits:
            return a**exponent
    if exponent > 3:
        spend(exponent.bit_length() * (1 + dimensions(a)[0] ** 3 * ctx.prec // 2048))
    result, tamed = a, _tame_throughout if exponent > 64 else tame
    for bit in f"{exponent:b}"[1:]:
        result = tamed(multiply(result, result))
        if bit == "1":
            result = multiply(result, a)
    return result
