"""The equations that a document has stated, for its later steps to draw on."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from derive.infer.spelling import INDICES, Key, key_of, printed
from derive.read.syntax.nodes import Node, Syntax
from derive.read.tokens.spelling import is_letter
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
    def __init__(self) -> None:
        self._by_head: dict[str, list[Entry]] = {}
        self._count = 0
        self.subjects: set[Key] = set()  # all that has stood on a left side

    def enter(self, left: Node, right: Node, place: str, sign: str = "=") -> None:
        """`left` has its calls made."""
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
        entry = Entry(
            self._count,
            Premise(own, other, sign, is_named, condition),
            place,
            key,
            frozenset(letters),
        )
        self._by_head.setdefault(key[0], []).append(entry)

    def about(self, tokens: Collection[str]) -> list[Entry]:
        """Those that may bear on a text, and on what they bring in. The latest come first."""
        found: dict[Premise, Entry] = {}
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
