"""Factors that have two ends: groups, bars, fractions, matrices and cases."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from derive.read.shapes import (
    algebra,
    binders,
    calls,
    counts,
    entrywise,
    indexing,
    scripts,
    statements,
)
from derive.read.shapes.reader import Reader, Rule
from derive.read.syntax.nodes import Node, Syntax, spanning
from derive.read.syntax.written import Key
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.layout import CLOSERS
from derive.read.tokens.lexer import THICK
from derive.read.tokens.source import sets_a_point
from derive.read.tokens.spelling import CELL, is_letter, word_of
from derive.read.tokens.vocabulary import INFIXES, JOINTS, commands, synonyms
from derive.tree import ONE, Expr, IndexRange, Op, Shape, build, substitute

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


def _group(p: Reader, node: Node) -> Expr:
    if rule := _FENCES.get(node.text):
        return rule(p, node)
    inside = calls.closed(node)
    if node.text != "{" and len(parts := inside.split(",")) > 1:
        return algebra.blocks(p, [p.values(parts)])  # a row, as in `(a, b)^\top`
    if node.text == "[":
        _refuse_spaced_row(p, node)
    if node.text == "{" and inside.kind is Syntax.SUM:
        _refuse_invisible_brackets(p, node)
    return p.read(inside)


def _scripted(p: Reader, node: Node) -> Expr:
    base = node.inside
    if base.is_group(r"\|") and not node.primes:
        return _norm(p, node)
    if base.is_group(r"\langle") and node.sub:
        inner = p.spanned(_angles(p, base, node.sub), base.part)
        return scripts.apply(p, inner, node.part, [], node.sup, node.primes)
    if base.is_group("(", "[") and node.sub and (array := _by_entries(p, base, node.sub)):
        return scripts.apply(p, array, node.part, [], node.sup, node.primes)
    if base.is_group("[") and node.sub:
        if sets_a_point(p.texts, p.source.partner, base.part.stop):
            return binders.evaluated(p, node)
        if node.sup and binders.integration_variable(p, base):
            if not (difference := binders.evaluated(p, node)).shape.is_scalar:
                raise p.source.two_readings(node.part, r"[…]_{x = a}^{b}", "([…]_a)^b")
            return difference
    value, sub = p.read(base), [] if node.sub is None else [node.sub]
    if node.primes and node.sub and node.sub.start < p.texts.index("'", base.part.stop):
        value, sub = scripts.entry(p, value, sub), []
    return scripts.apply(p, value, node.part, sub, node.sup, node.primes)


def _by_entries(p: Reader, group: Node, script: range) -> Expr | None:
    r"""`(a_i b_j)_{i \le m, j \le n}`: a column or a matrix, by its general entry."""
    sides = [p.source.split(part, r"\le") for part in p.source.split(script, ",")]
    sides = [s[1:] if len(s) == 3 and p.source.at(s[0]) == ["1"] else s for s in sides]
    if len(sides) > 2 or any(len(s) != 2 or len(s[0]) != 1 for s in sides):
        return None
    letters = [p.texts[letter.start] for letter, _ in sides]
    if not all(map(is_letter, letters)) or len(set(letters)) < len(letters):
        return None
    sizes, indices = [indexing.size(p, size) for _, size in sides], []
    with ExitStack() as stack:
        for letter, size in zip(letters, sizes, strict=True):
            indices.append(p.fresh(letter))
            span = IndexRange(indices[-1], build.number(1), build.size(size))
            stack.enter_context(indexing.over(p, Key(letter), span))
        entry = algebra.scalar(p, p.read(calls.closed(group)), "A general entry")
        row, column, *_ = *indices, p.fresh("j")
    shape = Shape(*[*sizes, ONE][:2])
    if shape.is_scalar:
        return substitute(entry, dict.fromkeys((row.name, column.name), build.number(1)))
    return build.array(entry, row, column, shape)


def _refuse_spaced_row(p: Reader, node: Node) -> None:
    r"""`[a \quad b]` may be a row or a product."""
    inside = node.inside.part
    span = p.source.span(inside)
    is_broken = r"\\" in p.source.text[span.start : span.end]
    for position in () if is_broken else p.source.outer(inside):
        is_apart = position > inside.start and p.source.tokens[position].gap >= THICK
        if is_apart and not INFIXES & set(p.texts[position - 1 : position + 1]):
            a, b = map(
                p.source.quote, (range(inside.start, position), range(position, inside.stop))
            )
            raise p.source.two_readings(node.part, f"[{a}, {b}]", f"({a} {b})")


def _refuse_invisible_brackets(p: Reader, node: Node) -> None:
    """`2 {a + b}` prints as `2 a + b`."""
    start, stop = node.part.start, node.part.stop
    before, after = "".join(p.texts[max(start - 1, 0) : start]), "".join(p.texts[stop : stop + 1])
    is_labelled = p.source.text.startswith(_LABELLED, p.source.tokens[start].start)
    if not is_labelled and (before not in _BEFORE_A_TERM or after not in _AFTER_A_TERM):
        text = node.inside.quote
        raise p.source.two_readings(node.part, f"({text})", text)


def _bars(p: Reader, node: Node) -> Expr:
    if counts.is_set(p, node.inside):
        return counts.size(p, node)
    inner = p.read(node.inside)
    if inner.shape.is_scalar:
        return build.function("abs", inner)
    if inner.shape.is_vector:
        name = p.quote(inner)
        raise p.source.two_readings(node.part, rf"\|{name}\|", rf"\operatorname{{abs}}({name})")
    return build.determinant(algebra.square(p, inner, "A determinant"))


def _norm(p: Reader, node: Node) -> Expr:
    bars, sub, sup = node.unscripted, node.sub, node.sup
    inner, start, end = p.read(bars.inside), node.part.start, bars.part.stop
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
        raise p.source.two_readings(node.part, rf"\|{name}\|_F", rf"\|{name}\|_2")
    elif _NORMS[kind] == "2":
        norm = Expr(Op.NORM, (inner,), name="spectral" if kind == "2" else "2")
    else:
        raise p.error("A matrix has the norms `_F` and `_2`.", sub or node)
    if not sup:
        return norm
    if sub and sub.stop < sup.start:
        end = sub.stop + (p.texts[sub.stop] == "}")
    return algebra.power(p, norm.with_span(p.source.span(range(start, end))), p.read(sup))


def _is_weight(p: Reader, sub: range) -> bool:
    entries = p.scope.bases.get(p.texts[sub.start], ())
    return any(entry.name == "F" and entry.shape and not entry.shape.is_scalar for entry in entries)


def _p_norm(p: Reader, vector: Expr, order: Expr) -> Expr:
    vector, index, one = algebra.column(p, vector, "This norm"), p.fresh("i"), build.number(1)
    term = build.power(build.function("abs", Expr(Op.ENTRY, (vector, index, one))), order)
    total = Expr(Op.SUM, (term, index, one, build.size(vector.shape.rows)))
    return algebra.power(p, total, build.div(one, order))


def _angles(p: Reader, node: Node, weight: range | None = None) -> Expr:
    parts = node.inside.split(",", r"\mid")
    if len(parts) == 1 and not weight and p.scope.random_names(inner := p.read(parts[0])):
        return Expr(Op.EXPECTATION, (inner,), inner.shape)
    if len(parts) == 1 and weight:
        mean = Node(Syntax.NAME, p.source, node.part[:1], r"\mathbb{E}", sub=weight)
        return p.read(spanning(Syntax.CALL, [mean, replace(node, text="[")]))
    if len(parts) != 2:
        raise p.error(r"An inner product has two parts: `\langle x, y \rangle`.", node)
    a, b = p.values(parts)
    if weight and p.source.at(weight) not in (["F"], [r"\mathrm{F}"], ["2"]):
        b = algebra.multiply(p, p.read(weight), b)
    return algebra.inner_product(p, a, b)


def _rounding(p: Reader, node: Node) -> Expr:
    inner = algebra.scalar(p, p.read(node.inside), "What is rounded")
    return build.function(node.text.removeprefix(r"\l"), inner)


def _fraction(p: Reader, node: Node) -> Expr:
    return entrywise.fraction(p, *p.values(node.children))


def _root(p: Reader, node: Node) -> Expr:
    radicand, degree, *_ = *p.values(node.children), build.number(2)
    return entrywise.root(p, radicand, build.div(build.number(1), degree))


def _binomial(p: Reader, node: Node) -> Expr:
    parts = (algebra.scalar(p, part, "A binomial's part") for part in p.values(node.children))
    return build.function("binomial", *parts)


def _grid(p: Reader, node: Node) -> Expr:
    if node.text == "cases":
        return _cases(p, node)
    rows = [row.children for row in node.children]
    if any(len(row) != len(rows[0]) for row in rows):
        raise p.error("The rows of this matrix differ in their number of cells.", node)
    matrix = p.spanned(algebra.blocks(p, p.each(p.values, rows)), node.part)
    is_determinant = node.text == "vmatrix"
    return build.determinant(algebra.square(p, matrix, "`det`")) if is_determinant else matrix


def _cases(p: Reader, node: Node) -> Expr:
    p.indices.guarded += 1
    try:
        values, conditions = zip(*p.each(partial(_case, p), node.children), strict=True)
    finally:
        p.indices.guarded -= 1
    fitted = algebra.alike(p, "The cases need one shape", list(values))
    pairs = zip(fitted, conditions, strict=True)
    return Expr(Op.CASES, (part for pair in pairs for part in pair), fitted[0].shape)


def _case(p: Reader, row: Node) -> tuple[Expr, Expr]:
    cells = [cell for cell in row.children if cell.part]
    if len(cells) != 2:
        raise p.error("Each case is a value, `&`, and a condition.", row.inside)
    value, cursor = p.read(cells[0]), Cursor(p.source, cells[1].part)
    cursor.accept(",")
    if word_of(cursor.peek()).rstrip(".").lower() in ("otherwise", "else", "o.w", "elsewhere"):
        return value, build.TRUE
    cursor.accept(r"\mathrm{if}", r"\mathrm{for}", r"\mathrm{when}")
    return value, statements.condition(p, p.tree(cursor.rest))


_LABELLED = tuple(commands("underbr overbr boxed cancel bcancel xcancel"))  # these visibly group
_OUTSIDE = {"", "+", ",", ";", CELL, r"\row", r"\mid", *JOINTS}
_BEFORE_A_TERM = {*_OUTSIDE, *CLOSERS, r"\lvert", r"\lVert", "|", r"\|"}
_AFTER_A_TERM = {*_OUTSIDE, *CLOSERS.values(), "-", r"\rvert", r"\rVert", "|", r"\|"}
_FENCES: dict[str, Rule] = {
    "|": _bars,
    **counts.FENCES,
    r"\|": _norm,
    r"\langle": _angles,
    r"\lfloor": _rounding,
    r"\lceil": _rounding,
}
RULES: dict[Syntax, Rule] = {
    Syntax.GROUP: _group,
    Syntax.SCRIPTS: _scripted,
    Syntax.FRACTION: _fraction,
    Syntax.ROOT: _root,
    Syntax.BINOMIAL: _binomial,
    Syntax.GRID: _grid,
}
