"""Indices: their ranges, and those that are free."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from derive.latex import latex
from derive.read import limits
from derive.read.errors import ReadError
from derive.read.grammar import algebra, integers
from derive.read.grammar.sizing import minus
from derive.read.grammar.trees import bare
from derive.read.names import Entry, Key, Kind, Written
from derive.tree import SCALAR, Expr, IndexRange, Op, Size, build, free_names, substitute

if TYPE_CHECKING:
    from derive.read.grammar.parser import Parser


@dataclass
class FreeIndex:
    """An undeclared letter, which is an error unless it is used as an index."""

    entry: Entry
    complaint: ReadError
    is_index: bool = False
    ranges: list[tuple[Expr, Expr]] = field(default_factory=list)


class Indices:
    def __init__(self, p: Parser) -> None:
        self.p = p
        self.free: dict[Key, FreeIndex] = {}
        self.letters: dict[Key, Entry] = {}  # dimensions that only this text mentions
        self.running: list[IndexRange] = []
        self.uses: dict[str, list[tuple[Expr, Expr]]] = {}  # of indices that await their range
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

    def read(self, part: range, what: str = "An index") -> Expr:
        self.reading += 1
        index = self.p.read(part)
        self.reading -= 1
        if not index.shape.is_scalar:
            message = f"`{self.p.quote(index)}` is not an index."
            raise self.p.error(f"{message} If it is part of a name, declare that name.", part)
        return self.integer(index, what)

    def integer(self, expr: Expr, what: str) -> Expr:
        expr = algebra.scalar(self.p, expr, what)
        if not self.p.is_integer(expr):
            message = f"{what} must be an integer, and `{self.p.quote(expr)}` need not be."
            raise self.p.error_in(expr, rf"{message} Declare its letters in `\mathbb{{N}}`.")
        return expr

    def size(self, part: range) -> Size:
        expr = self.integer(self.p.read(part), "A dimension")
        size = integers.polynomial(expr)
        if size is None or any("#" in letter for letter in size.letters):
            message = "A dimension is made of numbers and letters by sums and products"
            raise self.p.error(f"{message}, and is the same for a whole family.", part)
        if any(count > limits.FIXED_SIZE for _, count in size.terms):
            message = f"A fixed size is limited to {limits.FIXED_SIZE:,}."
            raise self.p.error(f"{message} Use a letter: the claim then covers every size.", part)
        if all(count < 0 for _, count in size.terms):
            raise self.p.error("A dimension must be at least 1.", part)
        return size

    @contextmanager
    def over(self, key: Key, span: IndexRange, value: Expr | None = None) -> Iterator[None]:
        self.running.append(IndexRange(span.index, bare(span.first), bare(span.last)))
        with self.p.binding(key, span.index, integer=True, value=value):
            yield
        self.running.pop()

    def check_upward(self, first: Expr, last: Expr, part: range) -> None:
        gap = integers.difference(first, last)
        excess = None if gap is None else integers.least(gap, self.p.is_natural)
        if gap is not None and excess is not None and excess >= (-1 if gap.letters else 2):
            a, b = self.p.quote(first), self.p.quote(last)
            message = f"The range from {a} to {b} is written downward."
            raise self.p.error(f"{message} Write it from {b} to {a}.", part)

    def mark(self, index: Expr) -> None:
        for free in self.free.values():
            free.is_index |= free.entry.name in free_names(index)

    def use(self, index: Expr, first: Expr, last: Expr, owner: str) -> None:
        """Note that `index` is valid from `first` to `last`, and refuse it if it never is."""
        self.mark(index)
        if self.guarded:
            return
        self._note(index, first, last)
        for running in self.running if self.free else ():
            # In a sum up to a free t, the last term limits t.
            shift = integers.offset(index, running.index)
            if shift is not None and any(
                f.entry.name in free_names(running.last) for f in self.free.values()
            ):
                self.mark(running.last)
                self._note(integers.shifted(running.last, shift), first, last)
        if self.exceeds(index, last) or self.exceeds(first, index):
            raise self.p.error_in(
                index,
                f"The index `{self.p.quote(index)}` runs out of range: `{owner}` has indices from"
                f" {latex(first)} to {latex(last)}. Mend the index, or widen the declaration.",
            )

    def _note(self, index: Expr, first: Expr, last: Expr) -> None:
        for name in sorted(self.uses.keys() & free_names(index)):
            shift = integers.offset(index, build.symbol(name))
            if shift is not None:
                ends = integers.shifted(first, -shift), integers.shifted(last, -shift)
                self.uses[name] += [ends] * (ends not in self.uses[name])

    def exceeds(self, a: Expr, b: Expr) -> bool:
        """Whether a > b at some step of the enclosing sums, whatever the dimensions."""
        gap = integers.difference(a, b)
        for running in reversed(self.running):
            slope = dict(gap.terms).get((running.index.name,), 0) if gap else 0
            if gap and slope:
                end = integers.polynomial(running.last if slope > 0 else running.first)
                step = None if end is None else minus(end, Size.of(running.index.name))
                gap = None if step is None else gap.plus(step.times(Size.of(slope)))
        return gap is not None and (integers.least(gap, self.p.is_natural) or 0) > 0

    def member(self, entry: Entry, indices: list[Expr]) -> None:
        values = {
            r.index.name: bare(index) for r, index in zip(entry.ranges, indices, strict=False)
        }
        for declared, index in zip(entry.ranges, indices, strict=False):
            first, last = substitute(declared.first, values), substitute(declared.last, values)
            self.use(index, first, last, entry.name)
            if entry.kind is Kind.VARIABLE and not entry.laws and not entry.lines[0].tail:
                # A sum with no limits may or may not be meant to take in an `x_0` declared apart.
                for name in self.uses.keys() & self.p.bound.keys() & free_names(index):
                    self.uses[name].append((first, first))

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

    def free_assumptions(self) -> list[Expr]:
        """That each free index is valid wherever it is used."""
        if complaint := self.complaint():
            raise complaint
        bounds = []
        for free in self.free.values():
            index = build.symbol(free.entry.name)
            for first, last in free.ranges:
                bounds += [build.relation(">=", index, first), build.relation("<=", index, last)]
        return [
            bound
            for bound in dict.fromkeys(self.p.sizing.fill(bound) for bound in bounds)
            if bound.args[1].op is not Op.CONSTANT
            and all(self.p.entry_of(name) for name in free_names(bound))
        ]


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
