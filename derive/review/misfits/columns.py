"""A column vector before another column or a matrix, where it has lost its transpose."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import reduce
from itertools import pairwise

from derive.infer.binding import with_exponents
from derive.infer.spelling import CAPITAL, has_transpose, is_label, script, stem, unbold
from derive.read.syntax.nodes import Node, Syntax
from derive.read.tokens.lexer import THICK
from derive.repair.rewordings import toggled
from derive.review.step import TRANSPOSE, Misfit

_USUAL = 3  # times that a paper must transpose a name that is not bold, to show it a column


class Kind(Enum):
    NUMBER = auto()
    COLUMN = auto()
    ROW = auto()
    MATRIX = auto()
    UNKNOWN = auto()


_TURNED = {Kind.COLUMN: Kind.ROW, Kind.ROW: Kind.COLUMN, Kind.MATRIX: Kind.MATRIX}
_PRODUCTS = {
    (Kind.ROW, Kind.COLUMN): Kind.NUMBER,
    (Kind.ROW, Kind.MATRIX): Kind.ROW,
    (Kind.COLUMN, Kind.ROW): Kind.MATRIX,
    (Kind.MATRIX, Kind.COLUMN): Kind.COLUMN,
    (Kind.MATRIX, Kind.MATRIX): Kind.MATRIX,
}


class Columns:
    """Which names a paper treats as columns and as matrices, by where it has its transposes."""

    def __init__(self, trees: Iterable[Node]) -> None:
        self._shown = Counter[str]()  # how often a name is transposed, or follows a transpose
        self._inner, self._outer = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        for a, b in (pair for t in trees for each in _products(t) for pair in pairwise(each)):
            if has_transpose(a) != has_transpose(b):
                self._shown.update({*_names(a), *_names(b)} if has_transpose(a) else _names(b))
                (self._inner if has_transpose(a) else self._outer)[_pair(a, b)] += 1

    def lost_transposes(self, tree: Node) -> Iterator[Misfit]:
        for factors in _products(tree):
            so_far, first = Kind.NUMBER, None
            for factor in factors:
                kind = self._kind(factor)
                if first and so_far is Kind.COLUMN and kind in (Kind.COLUMN, Kind.MATRIX):
                    yield from self._misfit(first, factor, kind)
                if kind is not Kind.NUMBER:
                    first = factor if so_far is Kind.NUMBER else None
                so_far = _times(so_far, kind)

    def _misfit(self, column: Node, following: Node, kind: Kind) -> Iterator[Misfit]:
        pair = _pair(column, following)
        inner, outer = self._inner[pair], self._outer[pair]
        # Two plain letters may be numbers here, and a wide gap may set columns side by side.
        is_plain = column.kind is following.kind is Syntax.NAME and not any(map(_is_bold, pair))
        if following.gap >= THICK or (is_plain and max(inner, outer) < _USUAL):
            return
        other = "another" if kind is Kind.COLUMN else "a matrix"
        message = f"`{column.quote}` is a column elsewhere, and `{following.quote}` is {other}."
        edit = toggled(following if kind is Kind.COLUMN and outer > inner else column, TRANSPOSE)
        yield Misfit(edit, message, ("column", pair[0]), is_habit=True)

    def _kind(self, node: Node) -> Kind:
        node = node.unbraced
        if node.kind is Syntax.SCRIPTS or node.head.kind is Syntax.NAME:
            return self._scripted(node)
        if node.is_group("(", "[") or node.kind is Syntax.SIGNED:
            return self._kind(node.inside)
        if node.kind is Syntax.SUM:
            kinds = {*map(self._kind, terms := node.children)}
            arrays = kinds - {Kind.NUMBER, Kind.UNKNOWN}
            has_number = any(term.tokens[-1:] == ["1"] and len(term.part) < 3 for term in terms)
            kinds = arrays if arrays and not has_number else kinds
            return kinds.pop() if len(kinds) == 1 else Kind.UNKNOWN
        if node.kind is Syntax.PRODUCT:
            return reduce(_times, map(self._kind, node.children))
        top = node.inside.unbraced if node.kind is Syntax.FRACTION else node
        return Kind.NUMBER if top.kind is Syntax.NUMBER else Kind.UNKNOWN

    def _scripted(self, node: Node) -> Kind:
        is_bracket = node.kind is Syntax.SCRIPTS
        plain = self._kind(node.inside) if is_bracket else self._named(node)
        if has_transpose(node):
            return _TURNED.get(plain, Kind.UNKNOWN)
        is_named = not node.sup or (is_label(node) and script(node, node.sup) != ("*",))
        is_kept = plain is not Kind.COLUMN or is_named
        return plain if is_kept and not (node.primes or (is_bracket and node.sub)) else Kind.UNKNOWN

    def _named(self, node: Node) -> Kind:
        name, text = stem(node), node.head.text
        shown, is_bold = self._shown[name], _is_bold(text)
        if CAPITAL.search(text):
            is_matrix = (shown or (is_bold and not node.argument)) and "__" not in name
            return Kind.MATRIX if is_matrix else Kind.UNKNOWN
        if shown >= (1 if is_bold else _USUAL):
            return Kind.COLUMN
        is_unsure = is_bold or shown or node.argument or node.word == "d" or "{" in text
        return Kind.UNKNOWN if is_unsure else Kind.NUMBER


def _products(tree: Node) -> Iterator[Sequence[Node]]:
    return (node.children for node in with_exponents(tree) if node.kind is Syntax.PRODUCT)


def _times(left: Kind, right: Kind) -> Kind:
    if Kind.NUMBER in (left, right):
        return right if left is Kind.NUMBER else left
    return _PRODUCTS.get((left, right), Kind.UNKNOWN)


def _is_bold(name: str) -> bool:
    return unbold(name) != name


def _names(factor: Node) -> Iterator[str]:
    """Its own, or those that are terms of it."""
    for term in factor.unscripted.unbracketed.parts(Syntax.SUM):
        term = term.inside if term.kind is Syntax.SIGNED else term
        yield from [stem(term)] * (term.head.kind is Syntax.NAME)


def _pair(a: Node, b: Node) -> tuple[str, str]:
    return next(_names(a), ""), next(_names(b), "")
