"""Plain numbers and integer polynomials, as in exponents, sizes and indices."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from math import prod

from derive.read import limits
from derive.read.shapes.sizing import minus
from derive.tree import Expr, Op, Size, build

_MOST_TERMS = 50
_INTEGER_FUNCTIONS = ("floor", "ceil", "sign")
_KEEP_INTEGERS = ("abs", "max", "min", "factorial", "binomial")


def constant(expr: Expr) -> Fraction | None:
    """The value of rational arithmetic on numbers. OverflowError if it is past the limit."""
    if expr.op is Op.NUMBER:
        return expr.value
    if expr.op is Op.DEFINED:
        return constant(expr.args[0])
    if expr.op not in (Op.NEG, Op.ADD, Op.MUL, Op.DIV, Op.POWER):
        return None
    values = []
    for arg in expr.args:
        if (value := constant(arg)) is None:
            return None
        values.append(value)
    first, last = values[0], values[-1]
    check_magnitude(first, last if expr.op is Op.POWER else Fraction(1))
    match expr.op:
        case Op.NEG:
            return -first
        case Op.ADD:
            return sum(values, Fraction(0))
        case Op.MUL:
            return prod(values, start=Fraction(1))
        case Op.DIV:
            return first / last if last else None
    return first ** int(last) if last.denominator == 1 and (first or last >= 0) else None


def check_magnitude(base: Fraction, exponent: Fraction) -> None:
    bits = base.numerator.bit_length() + base.denominator.bit_length() - 2
    if bits * abs(exponent) > limits.POWER_BITS:
        raise OverflowError


def polynomial(expr: Expr) -> Size | None:
    """A small polynomial with integer coefficients in plain symbols, if `expr` is one."""
    match expr.op:
        case Op.NUMBER:
            return Size.of(int(expr.value)) if expr.value.denominator == 1 else None
        case Op.SYMBOL:
            return Size.of(expr.name) if not expr.args and expr.shape.is_scalar else None
        case Op.DEFINED:
            return polynomial(expr.args[0])
        case Op.POWER if expr.args[1].op is Op.NUMBER and expr.args[1].value in range(1, 9):
            return polynomial(build.mul(*[expr.args[0]] * int(expr.args[1].value)))
        case Op.NEG | Op.ADD | Op.MUL:
            parts = [part for arg in expr.args if (part := polynomial(arg)) is not None]
            if len(parts) < len(expr.args):
                return None
            if expr.op is Op.NEG:
                return minus(Size(()), parts[0])
            total = reduce(Size.plus if expr.op is Op.ADD else Size.times, parts)
            is_small = len(total.terms) <= _MOST_TERMS and all(
                len(names) <= 8 and count.bit_length() <= 64 for names, count in total.terms
            )
            return total if is_small else None
    return None


def difference(a: Expr, b: Expr) -> Size | None:
    left, right = polynomial(a), polynomial(b)
    return None if left is None or right is None else minus(left, right)


def offset(a: Expr, b: Expr) -> int | None:
    """a - b, if that is a fixed integer."""
    gap = difference(a, b)
    return None if gap is None else gap.fixed


def expression(size: Size) -> Expr:
    """A polynomial as it would be typed."""
    terms = sorted(size.terms, key=lambda term: (term[1] < 0, not term[0]))
    parts = [(build.size(Size(((names, abs(count)),))), count) for names, count in terms]
    signed = [build.neg(part) if count < 0 else part for part, count in parts]
    return build.add(*signed) if signed else build.number(0)


def shifted(expr: Expr, by: int) -> Expr:
    if not by:
        return expr
    if (size := polynomial(expr)) is not None:
        return expression(size.plus(Size.of(by)))
    return build.add(expr, expression(Size.of(by)))


def least(size: Size, is_natural: Callable[[str], bool]) -> int | None:
    """The least value of a polynomial that grows with its letters, which start at 1."""
    grows = all(count > 0 for names, count in size.terms if names)
    if grows and all(map(is_natural, size.letters)):
        return sum(count for _, count in size.terms)
    return None


def is_integer(expr: Expr, is_integer_name: Callable[[str], bool]) -> bool:
    """Whether the form of `expr` shows it to be an integer."""
    match expr.op:
        case Op.NUMBER:
            return expr.value.denominator == 1
        case Op.SYMBOL:
            return is_integer_name(expr.name)
        case Op.DELTA | Op.RANK:
            return True
        case Op.FUNCTION if expr.name in _INTEGER_FUNCTIONS:
            return True
        case Op.FUNCTION if expr.name in _KEEP_INTEGERS:
            parts = expr.args
        case Op.ADD | Op.NEG | Op.MUL:
            parts = expr.args
        case Op.POWER if expr.args[1].op is not Op.NEG and expr.args[1].value >= 0:
            parts = expr.args
        case Op.DEFINED | Op.ENTRY | Op.SUM | Op.PRODUCT:
            parts = expr.args[:1]
        case Op.CASES:
            parts = expr.args[::2]
        case _:
            return False
    return all(is_integer(part, is_integer_name) for part in parts)
