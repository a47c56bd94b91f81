"""The `given` lines, and what they declare each name to be."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from derive.latex.names import SLOT
from derive.read.errors import ReadError
from derive.read.syntax.written import Key, Written, compose
from derive.read.tokens.source import Source
from derive.tree import SCALAR, Expr, IndexRange, Law, Property, Shape


class Form(IntEnum):
    """In the order in which the lines of one name are read."""

    FINITE = auto()
    SET = auto()
    FUNCTION = auto()
    LAW = auto()
    DENSITY = auto()
    DEFINITION = auto()
    ASSUMPTION = auto()


@dataclass(eq=False)
class Line:
    """A line about one name, or an assumption. The fields after `tail` come from reading it."""

    source: Source
    form: Form
    head: Written
    body: range
    call: range | None = None  # the arguments of a function or density
    tail: range | None = None  # after `for`
    is_presumed: bool = False  # only a bound declares the name, which may yet be an integer

    is_read: bool = False
    inferred: dict[Key, IndexRange] = field(default_factory=dict)  # in place of a `for`
    facts: list[Expr] = field(default_factory=list)
    implied: list[Expr] = field(default_factory=list)  # facts that are dropped where evident
    ranges: list[IndexRange] = field(default_factory=list)
    parsed: Expr | None = None
    words: list[str] = field(default_factory=list)  # the properties, which start at `words_at`
    words_at: int | None = None
    qualifies: set[str] = field(default_factory=set)  # variables that it gives a property
    uses: set[Entry] = field(default_factory=set)
    called: dict[Line, Expr] = field(default_factory=dict)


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
    SET = auto()  # a finite one; its `name` is that of its size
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
    sets: tuple[Entry, ...] = ()  # of a function on finite sets, which is a family
    member_of: Entry | None = None  # the finite set that its values lie in
    value: Expr | None = None
    error: ReadError | None = None  # why its lines cannot be read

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
