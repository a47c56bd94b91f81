"""Operations on expressions, which check that the shapes fit."""

from __future__ import annotations

from fractions import Fraction

from derive.read import limits
from derive.read.errors import ShapeError
from derive.read.shapes.integers import check_magnitude, constant
from derive.read.shapes.shaper import Shaper
from derive.read.shapes.sizing import describe_shape, is_unknown
from derive.tree import ONE, SCALAR, Expr, Op, Shape, Span, build

HALF = Fraction(1, 2)


def covering(*exprs: Expr) -> Span | None:
    spans = [expr.span for expr in exprs if expr.span]
    return Span(min(s.start for s in spans), max(s.end for s in spans)) if spans else None


def misfit(p: Shaper, rule: str, *exprs: Expr) -> ShapeError:
    facts = [f"`{p.quote(expr)}` is {describe_shape(p.sizing.shape(expr.shape))}" for expr in exprs]
    return ShapeError(f"{rule}, but {' and '.join(facts)}.", p.place(covering(*exprs)))


def shaped(p: Shaper, expr: Expr, shape: Shape) -> Expr | None:
    """`expr` in this shape, if it has it or can take it from its place."""
    if expr.shape == shape:
        return expr
    if is_zero(expr) or (expr.op is Op.ONES and is_unknown(expr.shape) and shape.columns != ONE):
        is_free = expr.op is Op.NUMBER or p.sizing.same(expr.shape.rows, shape.rows)
        if is_free or (is_zero(expr) and p.sizing.shape(expr.shape).rows == ONE):
            op = Op.ONES if expr.op is Op.ONES else Op.ZEROS
            if expr.op is Op.NUMBER or expr.shape.columns == ONE:
                return Expr(op, shape=shape, span=expr.span)
    return p.sizing.current(expr) if p.sizing.same_shape(expr.shape, shape) else None


def is_zero(expr: Expr) -> bool:
    return expr.op is Op.ZEROS or (expr.op is Op.NUMBER and not expr.value)


def alike(p: Shaper, rule: str, exprs: list[Expr]) -> list[Expr]:
    """The expressions in one shape."""
    if all(expr.shape == exprs[0].shape for expr in exprs):
        return exprs
    model = min(
        exprs, key=lambda e: (e.op is Op.NUMBER and is_zero(e), e.op in (Op.ZEROS, Op.ONES))
    )
    result = []
    for expr in exprs:
        if (fitted := shaped(p, expr, p.sizing.shape(model.shape))) is None:
            raise misfit(p, rule, *sorted((model, expr), key=lambda e: e.span or (0, 0)))
        result.append(fitted)
    return [p.sizing.current(expr) for expr in result]


def scalar(p: Shaper, expr: Expr, what: str) -> Expr:
    if (fitted := shaped(p, expr, SCALAR)) is None:
        raise misfit(p, f"{what} must be a scalar", expr)
    return fitted


def square(p: Shaper, expr: Expr, what: str) -> Expr:
    if not p.sizing.same(*expr.shape):
        raise misfit(p, f"{what} needs a square matrix", expr)
    return p.sizing.current(expr)


def column(p: Shaper, expr: Expr, what: str) -> Expr:
    if not p.sizing.same(expr.shape.columns, ONE):
        raise misfit(p, f"{what} needs a column vector", expr)
    return p.sizing.current(expr)


def add(p: Shaper, terms: list[Expr]) -> Expr:
    if len(terms) == 1:
        return terms[0]
    terms = alike(p, "The terms of a sum need one shape", terms)
    return Expr(Op.ADD, terms, terms[0].shape, span=covering(terms[0], terms[-1]))


def times(p: Shaper, a: Expr, b: Expr) -> Expr | None:
    if a.shape.is_scalar or b.shape.is_scalar:
        shape = b.shape if a.shape.is_scalar else a.shape
    elif p.sizing.same(a.shape.columns, b.shape.rows):
        shape = p.sizing.shape(Shape(a.shape.rows, b.shape.columns))
    else:
        return None
    return Expr(Op.MUL, (a, b), shape, span=covering(a, b))


def multiply(p: Shaper, *factors: Expr) -> Expr:
    """From the left. Factors that make a scalar, as in `A x^T y`, may stand anywhere."""
    result, position = factors[0], 1
    while position < len(factors):
        factor = inner = factors[position]
        position += 1
        if (product := times(p, result, factor)) is None:
            while inner.shape.rows == ONE and position < len(factors):
                if inner.shape.is_scalar or not (longer := times(p, inner, factors[position])):
                    break
                inner, position = longer, position + 1
            if not inner.shape.is_scalar or not (product := times(p, result, inner)):
                raise misfit(p, "A product needs equal inner dimensions", result, factor)
        result = product
    return result


def inner_product(p: Shaper, a: Expr, b: Expr) -> Expr:
    a, b = alike(p, "An inner product needs one shape", [a, b])
    return build.trace(build.mul(build.transpose(a), b))


def divide(p: Shaper, a: Expr, b: Expr) -> Expr:
    return Expr(Op.DIV, (a, scalar(p, b, "A divisor")), a.shape, span=covering(a, b))


def hadamard(p: Shaper, a: Expr, b: Expr) -> Expr:
    a, b = alike(p, "An entrywise product needs one shape", [a, b])
    return Expr(Op.MUL if a.shape.is_scalar else Op.HADAMARD, (a, b), a.shape, span=covering(a, b))


def kronecker(p: Shaper, a: Expr, b: Expr) -> Expr:
    if a.shape.is_scalar or b.shape.is_scalar:
        return multiply(p, a, b)
    shape = Shape(a.shape.rows.times(b.shape.rows), a.shape.columns.times(b.shape.columns))
    if max(len(size.terms) for size in shape) > limits.NESTING:
        raise p.error_in(b, "This Kronecker product has too many factors.")
    return Expr(Op.KRONECKER, (a, b), shape, span=covering(a, b))


def inverse(p: Shaper, a: Expr) -> Expr:
    return build.inverse(square(p, a, "An inverse"))


def pseudoinverse(p: Shaper, a: Expr) -> Expr:
    return Expr(Op.PSEUDOINVERSE, (a,), a.shape.transposed)


def power(p: Shaper, base: Expr, exponent: Expr) -> Expr:
    exponent = scalar(p, exponent, "An exponent")
    try:
        value = constant(exponent)
        if value is not None and abs(value) > limits.EXPONENT:
            raise p.error_in(exponent, f"This exponent is past the limit of {limits.EXPONENT:,}.")
        if value is not None and _is_literal(exponent):
            exponent = Expr(Op.NUMBER, value=value, span=exponent.span)
        if base.shape.is_scalar:
            if value is not None:
                check_magnitude(constant(base) or Fraction(1), value)
            return build.power(base, exponent)
    except OverflowError:
        message = f"This power is past the limit of {limits.POWER_BITS:,} binary digits."
        raise p.error_in(exponent, message) from None

    base = square(p, base, "A power")
    if value == -1:
        return build.inverse(base)
    if value is not None and value.denominator == 2:
        root = Expr(Op.MATRIX_ROOT, (base,), base.shape)
        return root if value == HALF else power(p, root, build.number(value.numerator))
    if not p.is_integer(exponent):
        raise p.error_in(exponent, "A matrix takes only integer powers and square roots.")
    return build.power(base, exponent)


def _is_literal(expr: Expr) -> bool:
    if expr.op in (Op.NEG, Op.DIV):
        return all(map(_is_literal, expr.args))
    return expr.op is Op.NUMBER


def blocks(p: Shaper, rows: list[list[Expr]]) -> Expr:
    if any(not cell.shape.is_scalar for row in rows for cell in row):
        rows = [[_block(p, cell) for cell in row] for row in rows]
    for row in rows:
        for cell, above in zip(row, rows[0], strict=True):
            if not p.sizing.same(row[0].shape.rows, cell.shape.rows):
                raise misfit(p, "The blocks of a row need one height", row[0], cell)
            if not p.sizing.same(above.shape.columns, cell.shape.columns):
                raise misfit(p, "The blocks of a column need one width", above, cell)
    if len(rows) == len(rows[0]) == 1:
        return rows[0][0]
    height, width = rows[0][0].shape
    for row in rows[1:]:
        height = height.plus(row[0].shape.rows)
    for cell in rows[0][1:]:
        width = width.plus(cell.shape.columns)
    shape = p.sizing.shape(Shape(height, width))
    return Expr(Op.BLOCKS, (build.group(*row) for row in rows), shape)


def _block(p: Shaper, cell: Expr) -> Expr:
    if is_zero(cell) and (cell.op is Op.NUMBER or cell.shape.columns == ONE):
        rows = p.sizing.unknown() if cell.op is Op.NUMBER else cell.shape.rows
        return Expr(Op.ZEROS, shape=Shape(rows, p.sizing.unknown()), span=cell.span)
    return cell
