"""The indices of one text: those that are running, and those that are free."""

from __future__ import annotations

from dataclasses import dataclass, field

from derive.read.errors import ReadError
from derive.read.names.entries import Entry, Kind
from derive.read.shapes import integers
from derive.read.syntax.written import Key, Written
from derive.tree import SCALAR, Expr, IndexRange, build, free_names


@dataclass
class FreeIndex:
    """An undeclared letter, which is an error unless it is used as an index."""

    entry: Entry
    complaint: ReadError
    is_index: bool = False
    ranges: list[tuple[Expr, Expr]] = field(default_factory=list)


class Indices:
    def __init__(self) -> None:
        self.free: dict[Key, FreeIndex] = {}
        self.letters: dict[Key, Entry] = {}  # dimensions that only this text mentions
        self.running: list[IndexRange] = []
        self.uses: dict[str, list[tuple[Expr, Expr]]] = {}  # of indices that await their range
        self.numbers: set[Entry] = set()  # what has stood as a number, and so is in no finite set
        self.guarded = 0  # inside `cases`, where an index need not always be valid
        self.reading = 0

    def get(self, key: Key) -> Entry | None:
        return self.free[key].entry if key in self.free else self.letters.get(key)

    def named(self, name: str) -> Entry | None:
        entries = [*(index.entry for index in self.free.values()), *self.letters.values()]
        return next((entry for entry in entries if entry.name == name), None)

    def declare_free(self, written: Written, complaint: ReadError) -> Expr:
        name = written.latex
        entry = Entry(Kind.VARIABLE, written.key, name, is_read=True, shape=SCALAR, integer=True)
        self.free[written.key] = FreeIndex(entry, complaint)
        self.uses[name] = self.free[written.key].ranges
        return build.symbol(name)

    def mark(self, index: Expr) -> None:
        for free in self.free.values():
            free.is_index |= free.entry.name in free_names(index)

    def note(self, index: Expr, first: Expr, last: Expr) -> None:
        for name in sorted(self.uses.keys() & free_names(index)):
            shift = integers.offset(index, build.symbol(name))
            if shift is not None:
                ends = integers.shifted(first, -shift), integers.shifted(last, -shift)
                self.uses[name] += [ends] * (ends not in self.uses[name])

    def complaint(self) -> ReadError | None:
        return next((free.complaint for free in self.free.values() if not free.is_index), None)

    def free_ranges(self) -> list[IndexRange]:
        """One range for each free index, for a line that leaves out its `for`."""
        if complaint := self.complaint():
            raise complaint
        ranges = []
        for free in self.free.values():
            if (ends := narrowest(free.ranges)) is None:
                name = free.entry.name
                message = rf"The range of `{name}` is unclear. Add `\text{{ for }} {name} = …`."
                raise ReadError(message, free.complaint.place)
            ranges.append(IndexRange(build.symbol(free.entry.name), *ends))
        return ranges


def narrowest(ranges: list[tuple[Expr, Expr]]) -> tuple[Expr, Expr] | None:
    """The common part of ranges whose ends differ by fixed amounts."""
    if not ranges:
        return None
    first, last = ranges[0]
    for low, high in ranges[1:]:
        later, earlier = integers.offset(low, first), integers.offset(high, last)
        if later is None or earlier is None:
            return None
        first, last = low if later > 0 else first, high if earlier < 0 else last
    return first, last
