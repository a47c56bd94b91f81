"""Names as they are written: a letter, with scripts that may or may not be part of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from derive.latex.names import SLOT
from derive.read.syntax.nodes import Node
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.source import Source
from derive.read.tokens.spelling import is_digit, is_letter, word_of

_UNSPELLED = {"{": "", "}": "", r"\mid": "|"}


class Key(NamedTuple):
    """A name without its spelling."""

    base: str
    sub: str = ""
    sup: str = ""
    primes: int = 0


class Written(NamedTuple):
    """A letter with the scripts that follow it, which may or may not be part of its name."""

    source: Source
    part: range
    base: str
    sub: range | None = None
    sup: range | None = None
    primes: int = 0

    @staticmethod
    def of(name: Node) -> Written:
        return Written(name.source, name.part, name.text, name.sub, name.sup, name.primes)

    @property
    def key(self) -> Key:
        return Key(self.base, self.flat(self.sub), self.flat(self.sup), self.primes)

    def flat(self, part: range | None) -> str:
        if not part:
            return ""
        return "".join([_UNSPELLED.get(t, word_of(t) or t) for t in self.source.at(part)])

    @property
    def latex(self) -> str:
        sub, sup = (
            joined(["|" if text == r"\mid" else text for text in self.source.at(part or range(0))])
            for part in (self.sub, self.sup)
        )
        return compose(self.base, sub, sup, self.primes)


def joined(texts: Sequence[str]) -> str:
    result, previous = "", ""
    for text in texts:
        needs_space = previous[:1] == "\\" and previous[-1].isalpha() and text[0].isalpha()
        result += " " * needs_space + text
        previous = text
    return result


def compose(base: str, sub: str, sup: str, primes: int) -> str:
    def script(mark: str, text: str) -> str:
        return text and (mark + text if len(text) == 1 and text.isalnum() else f"{mark}{{{text}}}")

    return base + script("_", sub) + "'" * primes + script("^", sup)


def read_written(cursor: Cursor, base: str = "", start: int | None = None) -> Written:
    """The name that starts here. If `base` is given, it has been taken already, from `start`."""
    start = cursor.pos if start is None else start
    if not base:
        if not is_letter(cursor.peek()):
            raise cursor.error("Expected a name here.")
        base = cursor.take()
    sub, sup, primes = cursor.decorations()
    return Written(cursor.source, cursor.since(start), base, sub, sup, primes)


def items(source: Source, part: range, counts: Sequence[int]) -> list[range]:
    """The indices in a script. With no commas, `ij` is two, if two are among the `counts`."""
    pieces = source.split(part, ",")
    if len(pieces) > 1 or len(part) == 1:
        return pieces
    cursor, atoms = Cursor(source, part), []
    while text := cursor.peek():
        start = cursor.pos
        if is_letter(text):
            read_written(cursor)
        elif is_digit(text) or text in (":", "(", "{", SLOT):
            cursor.argument()
        else:
            return pieces
        atoms.append(cursor.since(start))
    is_one_number = 1 in counts and is_digit(source.texts[part.start])
    is_slice = ":" in source.at(part) and len(atoms) == 3
    return atoms if len(atoms) in counts and not is_one_number and not is_slice else pieces
