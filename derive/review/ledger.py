"""The equations that a document has stated, for its later steps to draw on."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from derive.infer.spelling import INDICES, NOISE, Key, key_of, printed
from derive.infer.usage import Usage
from derive.read.errors import ReadError
from derive.read.names.application import resolved
from derive.read.syntax import edits
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.tokens.spelling import is_letter
from derive.review.restrictions import Bound
from derive.review.step import Premise, tokens_of

_MOST_PREMISES = 24  # for one step
_OF_ONE_NAME = 4
_LOOKED_AT = 60  # of the entries that start with one token
_NO_SUBJECTS = (Syntax.NUMBER, Syntax.PRODUCT, Syntax.SUM, Syntax.SIGNED, Syntax.EMPTY, Syntax.SIGN)
_NO_VALUES = (Syntax.LIST, Syntax.EMPTY, Syntax.SIGN, Syntax.UNREADABLE, Syntax.GRID)


class Entry(NamedTuple):
    number: int
    premise: Premise
    place: str
    key: Key
    letters: frozenset[str]  # of its left side, without its indices and arguments


class Ledger:
    def __init__(self, usage: Usage) -> None:
        self._usage = usage
        self._by_head: dict[str, list[Entry]] = {}
        self._by_place: dict[str, list[Entry]] = {}
        self._count = 0
        self._subjects: set[Key] = set()  # all that has stood on a left side

    def has_subject(self, left: Node) -> bool:
        return key_of(left.tokens) in self._subjects

    def called(self, member: Node) -> Node:
        try:
            return resolved(member, self._usage)
        except (ReadError, RecursionError):
            return member

    def supersede(self, left: Node) -> None:
        """The name is about to get another value, so its earlier ones may no longer hold."""
        key = key_of(left.tokens)
        entries = self._by_head.get(key[0], [])
        for number in range(max(len(entries) - _LOOKED_AT, 0), len(entries)):
            if (entry := entries[number]).key == key and not entry.premise.condition:
                premise = entry.premise._replace(condition=entry.premise.text)
                entries[number] = entry._replace(premise=premise)

    def enter(
        self,
        relation: Node,
        place: str,
        bounds: tuple[Bound, ...] = (),
        *,
        is_ahead: bool = False,
        is_sure: bool = True,
    ) -> None:
        """A law, or the equations at the start of a chain. `is_ahead` of the text, if so."""
        add = partial(self._add, place=place, is_sure=is_sure)
        signs, members = relation.signs, relation.children
        if signs == [r"\sim"]:
            add(self.called(members[0]), members[1], sign=signs[0])
        equal = next((i for i, sign in enumerate(signs) if sign not in ("=", ":=")), len(signs))
        if not equal or relation.source.faults:
            return
        first, last = self.called(members[0]), self.called(members[equal])
        for member in dict.fromkeys([members[1], members[equal]]):
            add(first, member, bounds=bounds)
        self._add_residual(first, members[1], place)
        if last.head.kind is Syntax.NAME or len(last.part) < len(members[equal - 1].part) // 2:
            add(last, members[equal - 1])
        if not is_ahead:
            self._subjects.add(key_of(first.tokens))

    def _add(
        self,
        left: Node,
        right: Node,
        place: str,
        sign: str = "=",
        bounds: tuple[Bound, ...] = (),
        is_sure: bool = True,
    ) -> None:
        condition = ""
        if right.kind is Syntax.GRID and right.text == "cases" and (row := _main_case(right)):
            right, condition = row.inside, printed(t for c in row.children[1:] for t in c.tokens)
        if left.kind in _NO_SUBJECTS or right.kind in _NO_VALUES or not left.part:
            return
        key, texts = key_of(left.tokens), key_of(right.tokens)
        is_recursion = any(texts[i : i + len(key)] == key for i in range(len(texts)))
        if is_recursion and left.kind is Syntax.NAME and left.has_scripts:
            return
        own, other = tokens_of(left), tokens_of(right)
        is_named = left.head.kind is Syntax.NAME
        named = (key[0], *(t for t in key_of(left.head.tokens) if t not in INDICES))
        letters = filter(is_letter, named if is_named else key)
        self._count += 1
        premise = Premise(own, other, sign, is_named, condition, bounds)
        if not is_sure or (is_recursion and left.kind is Syntax.NAME):  # that may be an update
            premise = premise._replace(condition=condition or premise.text)
        entry = Entry(self._count, premise, place, key, frozenset(letters))
        self._by_head.setdefault(key[0], []).append(entry)
        self._by_place.setdefault(place, []).append(entry)

    def _add_residual(self, left: Node, right: Node, place: str) -> None:
        r"""`y = X w + \varepsilon` also says what the noise is."""
        *others, last = right.parts(Syntax.SUM)
        if others and last.text == "+" and NOISE.search(last.inside.text):
            rest = right.source.tokens[right.part.start : last.part.start]
            value = edits.from_pieces(tokens_of(left), "-(", rest, ")")
            self._add(last.inside, parse(value), place)

    def about(self, tokens: Collection[str], cited: Collection[str] = ()) -> list[Entry]:
        """Those that may bear on a text, and on what they bring in. The latest come first.

        `cited` are the places that it refers to, however far back they lie.
        """
        found: dict[Premise, Entry] = {}
        found |= {e.premise: e for place in cited for e in self._by_place.get(place, ())}
        words = set(key_of(tokens))
        for _ in range(2):
            entries = [e for word in words for e in self._by_head.get(word, ())[-_LOOKED_AT:]]
            counts: dict[Key, int] = {}
            for entry in sorted(entries, key=lambda entry: -entry.number):
                counts[entry.key] = counts.get(entry.key, 0) + 1
                is_near = entry.letters <= words and counts[entry.key] <= _OF_ONE_NAME
                if is_near and len(found) < _MOST_PREMISES:
                    found.setdefault(entry.premise, entry)
            words.update(key_of(token.text for premise in found for token in premise.right))
        return sorted(found.values(), key=lambda entry: -entry.number)


def _main_case(cases: Node) -> Node | None:
    """The one row that is not 0, as a density has on its support."""
    rows = [row for row in cases.children if row.children and row.inside.tokens[:1] != ["0"]]
    if len(rows) != 1 or len(rows[0].children) < 2:
        return None
    return rows[0].with_children(rows[0].inside.split(",")[0], *rows[0].children[1:])
