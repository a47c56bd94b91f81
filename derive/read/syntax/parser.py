"""Any stretch of tokens as a tree: logic, lists and relations, from the loosest to the tightest."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from derive.read.errors import ReadError
from derive.read.syntax import bars
from derive.read.syntax.atoms import Atoms, ends_operand, quotient
from derive.read.syntax.nodes import Node, Syntax, spanning, unreadable
from derive.read.syntax.properties import property_words
from derive.read.syntax.ranges import split_qualifier
from derive.read.syntax.terms import Terms
from derive.read.tokens import vocabulary as v
from derive.read.tokens.source import Source
from derive.read.tokens.spelling import word_of

_RELATIONS = v.RELATIONS | v.OTHER_RELATIONS
_CONNECTIVES = ((r"\iff",), (r"\implies", r"\impliedby"), (r"\lor",), (r"\land",))
_SEPARATORS = (";", r"\|", r"\mid", ":", ",")
_STRUCTURE = {*_RELATIONS, *v.CONNECTIVES, *_SEPARATORS, *v.BARS}
_LONGEST_DESCRIPTION = 24  # words and commas


def parse(source: Source, part: range | None = None) -> Node:
    """The tree of a text, or of a stretch of it such as a script. Each is parsed once."""
    return _parser(source).parse(source.whole if part is None else part)


@lru_cache(maxsize=2048)
def _parser(source: Source) -> _Parser:
    return _Parser(source)


class _Parser:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.trees: dict[tuple[int, int], Node] = {}

    def parse(self, part: range) -> Node:
        key = part.start, part.stop
        if key not in self.trees:
            try:
                self.trees[key] = self._qualified(part)
            except ReadError as error:
                self.trees[key] = unreadable(self.source, part, error)
        return self.trees[key]

    def _qualified(self, part: range) -> Node:
        if len(part) > 2 and len(marks := self.source.find(part, (r"\over", r"\choose"))) == 1:
            return self._stacked(part, marks[0])
        body, tail = split_qualifier(self.source, part) if len(part) > 2 else (part, None)
        if tail is not None:
            children = self.parse(body), self._row(tail)
            return Node(Syntax.QUALIFIED, self.source, part, "", children)
        return self._row(part)

    def _stacked(self, part: range, mark: int) -> Node:
        r"""`\over` and `\choose` take all of their group."""
        above, below = range(part.start, mark), range(mark + 1, part.stop)
        if self.source.texts[mark] == r"\over":
            node = quotient(self.source, part, above, below, self.parse)
        else:
            node = Node(Syntax.BINOMIAL, self.source, part, "", (*map(self.parse, (above, below)),))
        return replace(node, marks=(mark,))

    def _row(self, part: range) -> Node:
        row = Atoms(self.source, part, self.parse).all()
        if len(row) == 1 and _is_whole(row[0]):
            return row[0]
        row = self._with_words_joined(row)
        signs = {atom.unscripted.text for atom in row if atom.unscripted.kind is Syntax.SIGN}
        if signs & v.BARS:
            row = bars.paired(row, self._logic)
        return (self._logic if signs & _STRUCTURE else self._described)(row, part.start)

    def _with_words_joined(self, row: list[Node]) -> list[Node]:
        """The words that give properties become one atom, with their commas and their `and`."""
        result, place = row[:1], 1
        while place < len(row):
            stop = self._description_end(row, place) if ends_operand(result[-1]) else None
            part = range(row[place].part.start, row[(stop or place + 1) - 1].part.stop)
            result.append(Node(Syntax.WORDS, self.source, part) if stop else row[place])
            place = stop or place + 1
        return result

    def _description_end(self, row: list[Node], start: int) -> int | None:
        if row[start].kind is not Syntax.NAME or not word_of(row[start].text):
            return None
        for stop in range(min(len(row), start + _LONGEST_DESCRIPTION), start, -1):
            is_end = stop == len(row) or row[stop].is_sign(",", ";", *v.CONNECTIVES)
            if is_end and word_of(row[stop - 1].text):
                part = range(row[start].part.start, row[stop - 1].part.stop)
                if property_words(self.source.at(part)):
                    return stop
        return None

    def _logic(self, row: list[Node], position: int) -> Node:
        for signs in _CONNECTIVES:
            if places := _find(row, signs):
                pieces = [
                    (piece[:-1] if piece and piece[-1].is_sign(",") else piece, start)
                    for piece, start in _cut(row, places, position)
                ]
                children = [self._logic(*piece) for piece in pieces]
                return _joined(Syntax.LOGIC, children, row, places, signs[0])
        places = _find(row, _RELATIONS)
        if len(places) == 1 and row[places[0]].is_sign(r"\sim", r"\perp"):  # `z \mid x \sim …`
            children = [self._list(*piece) for piece in _cut(row, places, position)]
            return _joined(Syntax.RELATION, children, row, places)
        return self._list(row, position)

    def _list(self, row: list[Node], position: int) -> Node:
        present = {atom.text for atom in row if atom.kind is Syntax.SIGN}
        for separator in _SEPARATORS:
            if separator in present:
                places = _find(row, (separator,))
                children = [self._list(*piece) for piece in _cut(row, places, position)]
                return _joined(Syntax.LIST, children, row, places, separator)
        return self._described(row, position)

    def _described(self, row: list[Node], position: int) -> Node:
        if len(row) > 1 and row[-1].kind is Syntax.WORDS:
            return spanning(Syntax.DESCRIBED, [self._described(row[:-1], position), row[-1]])
        if places := _find(row, _RELATIONS):
            sides = [self._sum(*piece) for piece in _cut(row, places, position)]
            return _joined(Syntax.RELATION, sides, row, places)
        return self._sum(row, position)

    def _sum(self, row: list[Node], position: int) -> Node:
        if len(row) == 1 and _is_whole(row[0]):
            return row[0]
        return Terms(self.source, row, position, self.parse).sum()


def _is_whole(atom: Node) -> bool:
    """Whether it is surely no sign and no operator, as most lone atoms are."""
    is_letter = atom.kind is Syntax.NAME and not word_of(atom.text)
    return is_letter or atom.kind in (Syntax.NUMBER, Syntax.GROUP, Syntax.FRACTION)


def _find(row: list[Node], signs: Container[str]) -> list[int]:
    return [i for i, atom in enumerate(row) if atom.text in signs and atom.kind is Syntax.SIGN]


def _cut(row: list[Node], places: list[int], position: int) -> list[tuple[list[Node], int]]:
    """The rows between these places, each with the position at which it starts."""
    return [
        (row[a + 1 : b], row[a].part.stop if a >= 0 else position)
        for a, b in pairwise([-1, *places, len(row)])
    ]


def _joined(
    kind: Syntax, children: list[Node], row: list[Node], places: list[int], text: str = ""
) -> Node:
    node = spanning(kind, children, text)
    node.marks = tuple(row[place].part.start for place in places)
    return node
