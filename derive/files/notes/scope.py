"""The `given` lines and definitions in force at a point of a note."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from derive.read.tokens.directives import defines, unbracketed
from derive.read.tokens.lexer import Token, lex
from derive.read.tokens.macros import unfolded
from derive.read.tokens.tex.arguments import name_of
from derive.read.tokens.tex.table import Table
from derive.read.tokens.vocabulary import GREEK, words

_DECLARERS = {r"\in": "set", r"\sim": "law", ":": "function"}
_DEFINERS = (":=", "=", ":", r"\overset", r"\stackrel")
_LAYOUT = words(r"{ } & , . \quad \qquad \, \; \:") | {"\\ "}
_RANGE = re.compile(r"\\text\s*\{[\s,]*for\b.*")


@dataclass(frozen=True)
class _Line:
    text: str
    depth: int  # of its section
    is_displayed: bool
    kind: str  # definition, set, law or function; empty for an assumption
    names: tuple[str, ...]  # that it declares, as typed
    rest: str  # what follows them
    size: str  # of a set's members
    letters: frozenset[str]  # that it mentions
    own_letters: frozenset[str]  # of its names

    def declares(self, name: str) -> str:
        """Lines that declare different stretches of a family do not clash."""
        members = _RANGE.search(self.rest) if self.kind in ("law", "definition") else None
        return _bare(lex(name + (members[0] if members else "")))

    def supersedes(self, old: _Line) -> bool:
        """Whether this line replaces an older one about the same name, and does not add to it."""
        if self.kind == old.kind:
            return self.kind != "set" or self.size != old.size
        return (
            self.depth > old.depth and old.kind != "set" and (self.kind, old.kind) != ("set", "law")
        )


class Scope:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._sections: list[tuple[int, list[_Line]]] = [(0, [])]

    @property
    def _lines(self) -> list[_Line]:
        return self._sections[-1][1]

    @property
    def has_given(self) -> bool:
        return not all(line.is_displayed for line in self._lines)

    def enter(self, level: int) -> None:
        while self._sections[-1][0] >= level:
            self._sections.pop()
        self._sections.append((level, list(self._lines)))

    def is_definition(self, text: str) -> bool:
        return defines(self._unfolded(text))

    def _unfolded(self, text: str) -> list[Token]:
        return unfolded(lex(text), self._table)

    def add(self, text: str, is_displayed: bool = False) -> None:
        """A name that is declared anew loses its older line."""
        if any(line.text == text for line in self._lines):
            return
        new = self._line(text, is_displayed)
        names, kept, undefined = set(map(new.declares, new.names)), [], list[str]()
        for old in self._lines:
            others = old.names
            if old.own_letters & new.own_letters and new.supersedes(old):
                others = tuple(name for name in old.names if old.declares(name) not in names)
            # A definition made of one that is gone must not quietly take the new meaning.
            if old.kind == "definition" and (not others or _mentions(old.rest, undefined)):
                undefined += old.names
            elif others == old.names:
                kept.append(old)
            elif others:
                kept.append(replace(old, names=others, text=f"{', '.join(others)} {old.rest}"))
        self._lines[:] = [*kept, new]

    def given_for(self, *texts: str) -> tuple[str, ...]:
        """The lines in scope, less unused definitions, so a faulty one spoils only its users."""
        optional = [line for line in self._lines if line.is_displayed and line.own_letters]
        unneeded = set(map(id, optional))
        letters = set(_letters(self._unfolded(" ".join(texts))) if optional else ())
        letters.update(*(line.letters for line in self._lines if id(line) not in unneeded))
        while found := [line for line in optional if line.own_letters & letters]:
            unneeded -= set(map(id, found))
            letters.update(*(line.letters for line in found))
            optional = [line for line in optional if id(line) in unneeded]
        return tuple(line.text for line in self._lines if id(line) not in unneeded)

    def _line(self, text: str, is_displayed: bool) -> _Line:
        kind, names, start = "", [], 0
        is_defining = self.is_definition(text)
        for token in unbracketed(lex(text)):
            meaning = unfolded([token], self._table)
            word = name_of(meaning)
            ends = word in _DEFINERS or defines(meaning) if is_defining else word in _DECLARERS
            if ends or word == ",":
                names.append(text[start : token.start].strip())
                start = token.start if ends else token.end
            if ends:
                kind = "definition" if is_defining else _DECLARERS[word]
                break
        heads = " ".join(re.split(r"[(_]", name)[0] for name in names) if kind else ""
        letters = _letters(self._unfolded(text)), _letters(self._unfolded(heads))
        size = _size(self._unfolded(text[start:])) if kind == "set" else ""
        depth = len(self._sections)
        return _Line(text, depth, is_displayed, kind, tuple(names), text[start:], size, *letters)


def _bare(tokens: list[Token]) -> str:
    return "".join(token.text for token in tokens if token.text not in _LAYOUT)


def _size(tokens: list[Token]) -> str:
    power = next((place for place, token in enumerate(tokens) if token.text == "^"), len(tokens))
    return _bare(list(takewhile(lambda token: token.text[:5] != r"\text", tokens[power + 1 :])))


def _letters(tokens: list[Token]) -> frozenset[str]:
    """The Latin and Greek letters, without decoration, outside number sets and words."""
    texts, letters, skipped = [token.text for token in tokens], set(), 0
    for place, text in enumerate(texts):
        if text in (r"\mathbb", r"\text") and texts[place + 1 : place + 2] == ["{"]:
            inside = list(takewhile(lambda each: each not in "{}$", texts[place + 2 : place + 80]))
            is_word = len(inside) > 1 if text == r"\text" else "".join(inside).isupper()
            skipped = place + 2 + len(inside) * is_word
        elif place >= skipped and (text in GREEK or text.isalpha()):
            letters.add(text.lower().replace(r"\var", "\\") if text in GREEK else text)
    return frozenset(letters)


def _mentions(text: str, names: Sequence[str]) -> bool:
    def spaced(text: str) -> str:
        return f" {' '.join(token.text for token in lex(text) if token.text not in '{}')} "

    return any(spaced(name.partition("(")[0]) in spaced(text) for name in names)
