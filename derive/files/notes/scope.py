"""The `given` lines and definitions in force at a point of a note."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass, replace

from derive.files.notes.latex import unbracketed
from derive.files.notes.macros import Macros
from derive.read import is_definition

_GREEK = re.compile(
    "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|iota|kappa|lambda|mu|nu|xi|pi|rho|sigma|tau"
    "|upsilon|phi|chi|psi|omega",
    re.IGNORECASE,
)
_COMMAND_OR_LETTER = re.compile(
    r"\\mathbb\s*\{[A-Z]\}|\\text\s*\{[^{}]{2,}\}|\\(?:var)?([A-Za-z]+)|([^\W\d_])"
)
_DECLARERS = {r"\in": "set", "∈": "set", r"\sim": "law", "∼": "law", ":": "function"}
_DEFINERS = (":=", "≔", "=", r"\coloneqq", r"\triangleq")
_TOKEN = re.compile(r"\\[A-Za-z]+|[^\s{}]")
_SIZE = re.compile(r"\^(.*?)(?:\\text|$)")
_RANGE = re.compile(r"\\text\s*\{[\s,]*for\b.*")
_LAYOUT = re.compile(r"[\s{}&,.]|\\q?quad|\\[,;: ]")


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
        return _LAYOUT.sub("", name + (members[0] if members else ""))

    def supersedes(self, old: _Line) -> bool:
        """Whether, of one name, it says something else and not something more."""
        if self.kind == old.kind:
            return self.kind != "set" or self.size != old.size
        return (
            self.depth > old.depth and old.kind != "set" and (self.kind, old.kind) != ("set", "law")
        )


class Scope:
    def __init__(self, macros: Macros) -> None:
        self._macros = macros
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
        return is_definition(self._macros.unfolded(text))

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
        """Without the definitions that cannot matter: a faulty one then spoils only its users."""
        optional = [line for line in self._lines if line.is_displayed and line.own_letters]
        unneeded = set(map(id, optional))
        letters = set(self._letters(" ".join(texts)))
        letters.update(*(line.letters for line in self._lines if id(line) not in unneeded))
        while found := [line for line in optional if line.own_letters & letters]:
            unneeded -= set(map(id, found))
            letters.update(*(line.letters for line in found))
            optional = [line for line in optional if id(line) in unneeded]
        return tuple(line.text for line in self._lines if id(line) not in unneeded)

    def _line(self, text: str, is_displayed: bool) -> _Line:
        kind, names, start = "", [], 0
        is_defining = self.is_definition(text)
        for token in unbracketed(text):
            word = self._macros.unfolded(token[0]).strip()
            ends = (
                word in _DEFINERS or is_definition(f"a {word} b")
                if is_defining
                else word in _DECLARERS
            )
            if ends or word == ",":
                names.append(text[start : token.start()].strip())
                start = token.start() if ends else token.end()
            if ends:
                kind = "definition" if is_defining else _DECLARERS[word]
                break
        heads = " ".join(re.split(r"[(_]", name)[0] for name in names) if kind else ""
        letters = self._letters(text), self._letters(heads)
        power = _SIZE.search(self._macros.unfolded(text[start:])) if kind == "set" else None
        size, depth = _LAYOUT.sub("", power[1]) if power else "", len(self._sections)
        return _Line(text, depth, is_displayed, kind, tuple(names), text[start:], size, *letters)

    def _letters(self, text: str) -> frozenset[str]:
        """Latin and Greek, the same however they are spelled or decorated."""
        text = unicodedata.normalize("NFKD", self._macros.unfolded(text))
        letters = set()
        for command, letter in _COMMAND_OR_LETTER.findall(text):
            if not letter.isascii():
                command = unicodedata.name(letter, "?").split()[-1].replace("LAMDA", "lambda")
            letters.add(command.lower() if _GREEK.fullmatch(command) else letter)
        return frozenset(letters - {""})


def _mentions(text: str, names: list[str]) -> bool:
    def spaced(text: str) -> str:
        return f" {' '.join(re.findall(_TOKEN, text))} "

    return any(spaced(name.partition("(")[0]) in spaced(text) for name in names)
