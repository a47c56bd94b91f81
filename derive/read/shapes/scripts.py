"""What follows a factor: entries, powers, transposes, primes and factorials."""

from __future__ import annotations

from derive.latex.names import COLUMN, ROW
from derive.read.shapes import algebra, entrywise, indexing, lookup
from derive.read.shapes.integers import constant, expression
from derive.read.shapes.reader import Reader
from derive.read.shapes.trees import bare
from derive.read.syntax.nodes import Node
from derive.read.syntax.written import Key, items
from derive.read.tokens.vocabulary import TRANSPOSES
from derive.tree import ONE, Expr, Op, Shape, Size, build

_WHOLE = ([":"], [r"\cdot"], ["*"])


def factorial(p: Reader, node: Node) -> Expr:
    return build.function(
        "factorial", algebra.scalar(p, p.read(node.inside), "The argument of `!`")
    )


def apply(
    p: Reader, expr: Expr, whole: range, sub: list[range], sup: range | None, primes: int
) -> Expr:
    for _ in range(primes):
        if expr.shape.is_scalar and not _is_matrix_product(expr):
            message = "A prime follows a function, as in `f'(x)`, or a matrix, or is part of a"
            raise p.error(f"{message} declared name.", whole)
        expr = build.transpose(expr)
    if sub and sup and sup.stop < sub[0].start and _is_turned_first(p, expr, sub, sup):
        return entry(p, build.transpose(expr), sub)
    if sub:
        if sup and p.source.at(sup) in (["-", "1"], [r"\top"], ["T"]):
            _refuse_unclear_order(p, expr, whole, sub, sup)
        expr = entry(p, expr, sub)
        if sup and sub[-1].stop < sup.start:
            stop = sub[-1].stop + (p.texts[sub[-1].stop] == "}")
            expr = expr.with_span(p.source.span(range(whole.start, stop)))
    return expr if sup is None else raised(p, expr, sup, whole)


def _is_turned_first(p: Reader, expr: Expr, sub: list[range], sup: range) -> bool:
    r"""`A^\top_{ij}` is an entry of the transpose, since nobody transposes an entry."""
    is_transpose = len(sup) == 1 and p.texts[sup.start] in TRANSPOSES
    is_matrix = not expr.shape.is_vector and not expr.shape.is_scalar
    return is_transpose and is_matrix and not _is_power_of_t(p, sup) and not _is_line(p, sub)


def _is_power_of_t(p: Reader, sup: range) -> bool:
    return p.source.at(sup) == ["T"] and p.scope.exact(Key("T")) is not None


def _is_line(p: Reader, sub: list[range]) -> bool:
    return any([p.texts[position]] in _WHOLE for part in sub for position in part)


def _refuse_unclear_order(
    p: Reader, expr: Expr, whole: range, sub: list[range], sup: range
) -> None:
    """`A^{-1}_{ij}` may be an entry of the inverse, or the inverse of an entry."""
    is_turned_line = _is_line(p, sub) and len(sup) == 1 and sub[-1].stop < sup.start
    if not expr.shape.is_vector and not _is_power_of_t(p, sup) and not is_turned_line:
        a, index, power = p.quote(expr), p.source.quote(sub[0]), p.source.quote(sup)
        readings = f"[{a}^{{{power}}}]_{{{index}}}", f"({a}_{{{index}}})^{{{power}}}"
        raise p.source.two_readings(whole, *readings)


def entry(p: Reader, expr: Expr, parts: list[range]) -> Expr:
    expr = p.sizing.current(expr)
    rows, columns = expr.shape
    if len(parts) == 1 and parts[0]:
        parts = items(p.source, parts[0], (1,) if expr.shape.is_vector else (2,))
    if expr.shape.is_scalar and [p.source.at(part) for part in parts] == [["+"]]:
        return build.function("max", expr, build.number(0))
    if expr.shape.is_scalar:
        raise algebra.misfit(p, "Only a vector or a matrix has entries", expr)
    one = build.number(1)
    if len(parts) == 1 and expr.shape.is_vector:
        index = _index(p, expr, parts[0], columns if rows == ONE else rows)
        return Expr(Op.ENTRY, (expr, one, index) if rows == ONE else (expr, index, one))
    if len(parts) != 2:
        name = p.quote(expr)
        raise p.error(f"An entry of `{name}` takes two indices, as in `{name}_{{i,j}}`.", parts[0])
    if p.source.at(parts[0]) in _WHOLE:
        index = _index(p, expr, parts[1], columns)
        line = build.mul(expr, _unit_vector(p, columns, index))
        return Expr(Op.DEFINED, (bare(line), expr, index), line.shape, COLUMN)
    if p.source.at(parts[1]) in _WHOLE:
        index = _index(p, expr, parts[0], rows)
        line = build.mul(build.transpose(_unit_vector(p, rows, index)), expr)
        return Expr(Op.DEFINED, (bare(line), expr, index), line.shape, ROW)
    row, column = _index(p, expr, parts[0], rows), _index(p, expr, parts[1], columns)
    return Expr(Op.ENTRY, (expr, row, column))


def _unit_vector(p: Reader, size: Size, index: Expr) -> Expr:
    return build.number(1) if size == ONE else build.unit(p.fresh("e", Shape(size, ONE)), index)


def _index(p: Reader, owner: Expr, part: range, size: Size) -> Expr:
    index = indexing.read(p, part, f"An index of `{p.quote(owner)}`")
    indexing.use(p, index, build.number(1), expression(size), p.quote(owner))
    return index


def raised(p: Reader, base: Expr, part: range, whole: range, *, on_name: bool = False) -> Expr:
    r"""`on_name` is for a script on a function's name, as in `\tanh^2 A`."""
    texts = p.source.at(part)
    if not texts:
        return base
    if _is_transpose(p, base, texts[-1], whole):
        if len(texts) == 1:
            return build.transpose(base)
        if texts[:-1] in (["-"], ["-", "1"]):
            return build.transpose(algebra.inverse(p, base))
        if texts[-1] != "T" and texts[-1] != "t":
            return build.transpose(raised(p, base, part[:-1], whole, on_name=on_name))
    if texts[0] == r"\odot" and len(texts) > 1:
        return entrywise.power(p, base, p.read(part[1:]))
    if texts in (["+"], [r"\dagger"]):
        if base.shape.is_scalar and texts == ["+"] and not _is_matrix_product(base):
            name = p.quote(base)
            raise p.source.two_readings(whole, rf"\max({name}, 0)", rf"{name}^\dagger")
        return algebra.pseudoinverse(p, base)
    if texts == ["*"]:
        name = f"{p.quote(base)}^*"
        raise p.error(f"`{name}` is not declared. Declare or define it in `given`.", whole)
    if len(texts) == 3 and texts[0] == "(" and base.op in (Op.SYMBOL, Op.DEFINED):
        message = f"`{p.source.quote(whole)}` is not declared."
        raise p.error(f"{message} For a power, leave out the round brackets.", whole)
    if p.texts[whole.stop : whole.stop + 1] == ["^"] and base.shape.is_scalar:
        a, b = p.quote(base), p.source.quote(part)
        raise p.source.two_readings(
            range(whole.start, whole.stop + 2), f"({a}^{{{b}}})^…", f"{a}^{{{b}^…}}"
        )
    exponent = p.read(part)
    if not entrywise.is_function(base):
        return algebra.power(p, base, exponent)
    if on_name or not base.shape.is_square:
        return entrywise.power(p, base, exponent)
    if base.name.endswith("()") and constant(exponent) not in (-1, 0, 1):
        a, b = p.quote(base), p.source.quote(part)
        raise p.source.two_readings(whole, rf"{a}^{{\odot {b}}}", f"M^{{{b}}}, M := {a}")
    return algebra.power(p, base, exponent)


def _is_transpose(p: Reader, base: Expr, mark: str, whole: range) -> bool:
    if mark not in ("T", "t"):
        return mark in TRANSPOSES
    is_declared = Key(mark) in p.local or p.scope.exact(Key(mark)) or p.indices.get(Key(mark))
    if not base.shape.is_scalar:
        is_number = is_declared or lookup.is_in_a_script(p, mark, p.source.whole)
        return mark == "T" or not base.shape.is_square or not is_number
    if is_declared and mark == "T" and _is_matrix_product(base):
        name = p.quote(base)
        raise p.source.two_readings(whole, rf"{name}^\top", rf"{name}^{{1 \cdot T}}")
    is_plain = base.op is Op.SYMBOL and "#" not in base.name
    return mark == "T" and not is_declared and not (is_plain or base.value)


def _is_matrix_product(expr: Expr) -> bool:
    """Whether a scalar is a 1 by 1 product of vectors and matrices."""
    if not expr.shape.is_scalar:
        return True
    return expr.op in (Op.MUL, Op.ADD, Op.NEG) and any(map(_is_matrix_product, expr.args))
