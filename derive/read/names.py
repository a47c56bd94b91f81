"""Names as they are written, and what they are declared to be."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from derive.latex.names import SLOT
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.source import Source
from derive.read.tokens.spelling import is_digit, is_letter, word_of
from derive.tree import SCALAR, Expr, IndexRange, Law, Property, Shape

if TYPE_CHECKING:
    from derive.read.given.lines import Line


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
    sub = sup = None
    primes = 0
    while True:
        mark = cursor.peek()
        if mark == "_" and sub is None:
            sub = cursor.script()
        elif mark == "^" and sup is None:
            sup = cursor.script()
        elif mark == "'" and sup is None:
            cursor.pos += 1
            primes += 1
        else:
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


class Pattern(NamedTuple):
    """How a family's members are written. Each item is a fixed label or a SLOT."""

    base: str
    sub: tuple[str, ...]
    sup: tuple[str, ...]
    brackets: str  # around the superscript's items
    primes: int

    @property
    def template(self) -> str:
        sup = self.brackets[:1] + ",".join(self.sup) + self.brackets[1:]
        return compose(self.base, ",".join(self.sub), sup, self.primes)

    def member(self, label: str) -> str:
        sub, sup = (
            [label if item == SLOT else item for item in part] for part in (self.sub, self.sup)
        )
        return self._replace(sub=tuple(sub), sup=tuple(sup)).template

    @property
    def stem(self) -> str:
        """The name without its indices, where those are simply its subscript."""
        if SLOT in self.sup or any(item != SLOT for item in self.sub):
            return self.template
        return self._replace(sub=()).template


class Kind(Enum):
    VARIABLE = auto()
    FUNCTION = auto()
    DEFINITION = auto()
    DENSITY = auto()
    BOUND = auto()  # stands for `value`


@dataclass(eq=False)
class Entry:
    """One declared name. The fields after `lines` are filled in when its lines are read."""

    kind: Kind
    key: Key
    name: str
    pattern: Pattern | None = None
    lines: list[Line] = field(default_factory=list)

    is_read: bool = False
    successor: Entry | None = None  # if reading its line showed it to be something else
    shape: Shape | None = None
    ranges: tuple[IndexRange, ...] = ()
    integer: bool = False
    natural: bool = False  # known to be at least 1
    random: bool = False
    iid: bool = False
    properties: frozenset[Property] = frozenset()
    laws: tuple[Law, ...] = ()
    arguments: tuple[Shape, ...] = ()
    value: Expr | None = None

    @staticmethod
    def dimension(key: Key, name: str) -> Entry:
        return Entry(
            Kind.VARIABLE, key, name, is_read=True, shape=SCALAR, integer=True, natural=True
        )

    @property
    def takes_arguments(self) -> bool:
        if self.kind is Kind.DEFINITION:
            return any(line.call is not None for line in self.lines)
        return self.kind in (Kind.FUNCTION, Kind.DENSITY)
