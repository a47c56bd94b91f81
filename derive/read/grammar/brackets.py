"""Factors that have two ends: groups, bars, fractions, matrices and cases."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from derive.read.grammar import algebra, binders, derivatives, statements
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.lexer import THICK
from derive.read.tokens.source import sets_a_point
from derive.read.tokens.spelling import CELL, ROW, is_digit, word_of
from derive.read.tokens.vocabulary import INFIXES, synonyms
from derive.tree import Expr, Op, build

if TYPE_CHECKING:
    from derive.read.grammar.parser import Parser

_NORMS = {"2": "2", "F": "2", "1": "1", r"\infty": "inf"}
_NORM_NAMES = synonyms(
    {
        "F": r"Fro fro \mathcal{F}",
        **{
            order: rf"\ell_{order} \ell^{order} L_{order} L^{order}"
            for order in ("1", "2", r"\infty")
        },
    }
)
_BARS = ("|", r"\|", r"\lvert", r"\rvert", r"\lVert", r"\rVert")


def _group(p: Parser) -> Expr:
    opener, inside = p.peek(), p.group()
    if opener == "[" and p.peek() == "_" and sets_a_point(p.texts, p.source.partner, p.pos):
        return binders.evaluated(p, inside)
    if opener == "[" and _has_two_ends(p) and binders.integration_variable(p, inside):
        start, difference = inside.start - 1, binders.evaluated(p, inside)
        if not difference.shape.is_scalar:
            raise p.two_readings(p.since(start), r"[…]_{x = a}^{b}", "([…]_a)^b")
        return difference
    if opener == "{":
        if not inside and p.at_factor():
            return p.factor()
        if len(parts := p.source.split(inside, r"\over")) == 2:
            return _quotient(p, *parts)
        if len(parts := p.source.split(inside, r"\choose")) == 2:
            return _choose(p, *map(p.read, parts))
    elif len(parts := p.source.split(inside, ",")) > 1:
        # `(a, b)` is a row, as in `(a, b)^\top`.
        return algebra.blocks(p, [[p.read(part) for part in parts]])
    elif opener == "[":
        _refuse_spaced_row(p, inside)
    expr = p.read(inside)
    if opener == "{" and expr.op is Op.ADD:
        _refuse_invisible_brackets(p, inside)
    return expr


def _refuse_spaced_row(p: Parser, inside: range) -> None:
    r"""`[a \quad b]` may be a row or a product."""
    span = p.source.span(inside)
    is_broken = r"\\" in p.source.text[span.start : span.end]
    for position in () if is_broken else p.source.outer(inside):
        is_apart = position > inside.start and p.source.tokens[position].gap >= THICK
        if is_apart and not INFIXES & set(p.texts[position - 1 : position + 1]):
            a, b = map(
                p.source.quote, (range(inside.start, position), range(position, inside.stop))
            )
            raise p.two_readings(p.since(inside.start - 1), f"[{a}, {b}]", f"({a} {b})")


def _has_two_ends(p: Parser) -> bool:
    return p.peek() in ("_", "^") and all(Cursor(p.source, p.rest).scripts())


def _refuse_invisible_brackets(p: Parser, inside: range) -> None:
    """`2 {a + b}` prints as `2 a + b`."""
    before = p.texts[inside.start - 2] if inside.start > 1 else ""
    is_labelled = p.source.text.startswith("\\", p.source.tokens[inside.start - 1].start)
    is_alone = before in ("", "+", "(", "[", "{", ",", CELL, ROW) or before in statements.JOINTS
    if not is_labelled and (not is_alone or p.at_factor() or p.peek() in ("^", "/", r"\cdot")):
        text = p.source.quote(inside)
        raise p.two_readings(range(inside.start - 1, p.pos), f"({text})", text)


def opens(p: Parser) -> bool:
    """Whether the plain bar after a factor starts another factor."""
    if p.awaited == p.peek() or (p.awaited == "||" and p.peek() == p.peek(1) == "|"):
        return False
    if p.peek() == "|" and p.awaited == r"\|" and p.peek(1) == "|":
        return False
    is_after_bars = p.pos > 1 and p.texts[p.pos - 2] == "|" and p.texts[p.pos - 1] != "|"
    if p.peek() == "|" and p.peek(1) in ("+", "-") and is_after_bars:
        raise p.error(r"These bars can pair up in two ways. Write `\lvert` and `\rvert`.")
    return True


def _bars(p: Parser) -> Expr:
    start, opener = p.pos, p.take()
    if opener == "|" and p.peek() == "|" and p.touches() and _closes_doubly(p):
        opener, p.pos = "||", p.pos + 1
    if opener == r"\lvert" == p.peek() and _closes_doubly(p, r"\rvert"):
        opener, p.pos = r"\lvert\lvert", p.pos + 1
    is_norm = opener not in ("|", r"\lvert")
    outer, p.awaited = p.awaited, "" if opener.startswith(r"\l") else opener
    inner = p.expression()
    p.awaited = outer
    closers = (r"\|", r"\rVert") if is_norm else ("|", r"\rvert")
    if is_norm and p.peek() == p.peek(1) and p.peek() in ("|", r"\rvert"):
        p.pos += 2
    elif not p.accept(*closers):
        if p.peek():
            raise p.unexpected()
        bar = range(start, start + 1)
        raise p.error(f"`{p.source.quote(bar)}` is never closed. Add its partner.", bar)
    if is_norm:
        return _norm(p, inner, start)
    if inner.shape.is_scalar:
        return build.function("abs", inner)
    if inner.shape.is_vector:
        name = p.quote(inner)
        raise p.two_readings(p.since(start), rf"\|{name}\|", rf"\operatorname{{abs}}({name})")
    return build.determinant(algebra.square(p, inner, "A determinant"))


def _closes_doubly(p: Parser, bar: str = "|") -> bool:
    """Tell `||x||` from `||a| - |b||`."""
    for position in p.source.outer(p.rest[1:]):
        if p.texts[position] in _BARS:
            return p.texts[position : position + 2] == [bar, bar]
    return False


def _norm(p: Parser, inner: Expr, start: int) -> Expr:
    end = p.pos
    sub, sup = p.scripts()
    kind = "".join(word_of(t) or t for t in p.source.at(sub or range(0)) if t not in ("{", "}"))
    if sub and p.texts[sub.start] not in p.scope.bases:
        kind = _NORM_NAMES.get(kind, kind)
    is_matrix = not inner.shape.is_vector and not inner.shape.is_scalar
    name = p.quote(inner)
    if sub and (kind not in _NORMS or (kind == "F" and not is_matrix and _is_weight(p, sub))):
        if is_matrix:
            raise p.error("A matrix has the norms `_F` and `_2`.", sub)
        weight = p.read(sub)
        if weight.shape.is_scalar and not inner.shape.is_scalar:
            norm = _p_norm(p, inner, weight)
        else:
            form = algebra.multiply(p, build.transpose(inner), weight, inner)
            form = algebra.scalar(p, form, "A weighted norm")
            # The square is kept free of a root, which would ask for a definite weight.
            if sup and p.source.at(sup) == ["2"]:
                return form
            norm = build.power(form, algebra.HALF)
    elif inner.shape.is_scalar:
        norm = build.function("abs", inner)
    elif not is_matrix:
        norm = Expr(Op.NORM, (inner,), name=_NORMS.get(kind, "2"))
    elif not kind:
        raise p.two_readings(p.since(start), rf"\|{name}\|_F", rf"\|{name}\|_2")
    elif _NORMS[kind] == "2":
        norm = Expr(Op.NORM, (inner,), name="spectral" if kind == "2" else "2")
    else:
        raise p.error("A matrix has the norms `_F` and `_2`.", sub)
    if not sup:
        return norm
    if sub and sub.stop < sup.start:
        end = sub.stop + (p.texts[sub.stop] == "}")
    return algebra.power(p, norm.with_span(p.source.span(range(start, end))), p.read(sup))


def _is_weight(p: Parser, sub: range) -> bool:
    entries = p.scope.bases.get(p.texts[sub.start], ())
    return any(entry.name == "F" and entry.shape and not entry.shape.is_scalar for entry in entries)


def _p_norm(p: Parser, vector: Expr, order: Expr) -> Expr:
    vector, index, one = algebra.column(p, vector, "This norm"), p.fresh("i"), build.number(1)
    term = build.power(build.function("abs", Expr(Op.ENTRY, (vector, index, one))), order)
    total = Expr(Op.SUM, (term, index, one, build.size(vector.shape.rows)))
    return algebra.power(p, total, build.div(one, order))


def _angles(p: Parser) -> Expr:
    start, parts = p.pos, p.source.split(p.group(), ",", r"\mid")
    if len(parts) == 1:
        parts = p.source.split(parts[0], "|")
    if len(parts) == 1 and p.peek() != "_" and p.scope.random_names(inner := p.read(parts[0])):
        return Expr(Op.EXPECTATION, (inner,), inner.shape)
    if len(parts) != 2:
        raise p.error(r"An inner product has two parts: `\langle x, y \rangle`.", p.since(start))
    a, b = map(p.read, parts)
    if p.peek() == "_" and p.source.at(sub := p.script()) not in (["F"], [r"\mathrm{F}"], ["2"]):
        b = algebra.multiply(p, p.read(sub), b)
    return algebra.inner_product(p, a, b)


def _rounding(p: Parser) -> Expr:
    name = p.peek().removeprefix(r"\l")
    return build.function(name, algebra.scalar(p, p.read(p.group()), "What is rounded"))


def _two_arguments(p: Parser) -> list[range]:
    start, command, parts = p.pos, p.take(), []
    for _ in range(2):
        if not p.peek() or p.peek() in INFIXES or not (part := p.argument()):
            message = f"`{p.source.quote(p.since(start))}` lacks a part."
            raise p.error(f"{message} Write `{command}{{a}}{{b}}`.", p.since(start))
        parts.append(part)
    return parts


def _fraction(p: Parser) -> Expr:
    return _quotient(p, *_two_arguments(p))


def _quotient(p: Parser, above: range, below: range) -> Expr:
    if (derivative := derivatives.fraction(p, above, below)) is not None:
        return derivative
    return algebra.divide(p, p.read(above), p.read(below))


def _root(p: Parser) -> Expr:
    p.pos += 1
    degree = p.read(p.group()) if p.peek() == "[" else build.number(2)
    start, inside = p.pos, p.argument()
    if is_digit(p.texts[start]) and p.touches() and (is_digit(p.peek()) or p.peek() == "."):
        raise p.error(r"Put what is under the root in braces: `\sqrt{…}`.")
    return algebra.power(p, p.read(inside), build.div(build.number(1), degree))


def _binomial(p: Parser) -> Expr:
    return _choose(p, *map(p.read, _two_arguments(p)))


def _choose(p: Parser, n: Expr, k: Expr) -> Expr:
    return build.function("binomial", *(algebra.scalar(p, a, "A binomial's part") for a in (n, k)))


def _grid(p: Parser) -> list[list[range]]:
    start = p.pos
    rows = [p.source.split(row, CELL) for row in p.source.split(p.group(), ROW) if row]
    if not rows:
        raise p.error("This environment is empty.", p.since(start))
    return rows


def _matrix(p: Parser) -> Expr:
    start, is_determinant = p.pos, p.peek() == r"\begin{vmatrix}"
    rows = _grid(p)
    if any(len(row) != len(rows[0]) for row in rows):
        raise p.error("The rows of this matrix differ in their number of cells.", p.since(start))
    matrix = p.spanned(algebra.blocks(p, [[p.read(cell) for cell in row] for row in rows]), start)
    return build.determinant(algebra.square(p, matrix, "`det`")) if is_determinant else matrix


def _cases(p: Parser) -> Expr:
    values, conditions = [], []
    p.indices.guarded += 1
    for row in _grid(p):
        cells = [_unpunctuated(p, cell) for cell in row if cell]
        if len(cells) != 2:
            raise p.error("Each case is a value, `&`, and a condition.", row[0])
        values.append(p.read(cells[0]))
        cursor = Cursor(p.source, cells[1])
        cursor.accept(",")
        if word_of(cursor.peek()).rstrip(".").lower() in ("otherwise", "else", "o.w", "elsewhere"):
            conditions.append(build.TRUE)
        else:
            cursor.accept(r"\mathrm{if}", r"\mathrm{for}", r"\mathrm{when}")
            conditions.append(statements.condition(p, cursor.rest))
    p.indices.guarded -= 1
    values = algebra.alike(p, "The cases need one shape", values)
    pairs = zip(values, conditions, strict=True)
    return Expr(Op.CASES, (part for pair in pairs for part in pair), values[0].shape)


def _unpunctuated(p: Parser, part: range) -> range:
    return part[:-1] if p.texts[part[-1]] in (",", ".", ";") else part


def _infinity(p: Parser) -> Expr:
    p.pos += 1
    return build.INFINITY


PREFIXES: dict[str, Callable[[Parser], Expr]] = {
    **dict.fromkeys(("(", "[", "{", r"\{"), _group),
    **dict.fromkeys(("|", r"\|", r"\lvert", r"\lVert"), _bars),
    **dict.fromkeys((r"\lfloor", r"\lceil"), _rounding),
    **dict.fromkeys((r"\begin{matrix}", r"\begin{vmatrix}"), _matrix),
    r"\begin{cases}": _cases,
    r"\langle": _angles,
    r"\frac": _fraction,
    r"\sqrt": _root,
    r"\binom": _binomial,
    r"\infty": _infinity,
}
