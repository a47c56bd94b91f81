"""Reading indices and dimensions, and checking that an index stays in range."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from derive.latex import latex
from derive.read import limits
from derive.read.names.entries import Entry, Kind
from derive.read.shapes import algebra, integers, members
from derive.read.shapes.reader import Reader
from derive.read.shapes.sizing import minus
from derive.read.shapes.trees import bare
from derive.read.syntax.written import Key
from derive.tree import Expr, IndexRange, Op, Size, build, free_names, substitute


def read(p: Reader, part: range, what: str = "An index") -> Expr:
    p.indices.reading += 1
    try:
        index = p.argument(part)
    finally:
        p.indices.reading -= 1
    if not index.shape.is_scalar:
        message = f"`{p.quote(index)}` is not an index."
        raise p.error(f"{message} If it is part of a name, declare that name.", part)
    return integer(p, index, what)


def integer(p: Reader, expr: Expr, what: str) -> Expr:
    expr = algebra.scalar(p, expr, what)
    if not p.is_integer(expr):
        raise p.not_integer(expr, what)
    return expr


def size(p: Reader, part: range) -> Size:
    expr = integer(p, p.read(part), "A dimension")
    value = integers.polynomial(expr)
    if value is None or any("#" in letter for letter in value.letters):
        message = "A dimension is made of numbers and letters by sums and products"
        raise p.error(f"{message}, and is the same for a whole family.", part)
    if any(count > limits.FIXED_SIZE for _, count in value.terms):
        message = f"A fixed size is limited to {limits.FIXED_SIZE:,}."
        raise p.error(f"{message} Use a letter: the claim then covers every size.", part)
    if all(count < 0 for _, count in value.terms):
        raise p.error("A dimension must be at least 1.", part)
    return value


@contextmanager
def over(
    p: Reader, key: Key, span: IndexRange, value: Expr | None = None, member_of: Entry | None = None
) -> Iterator[None]:
    p.indices.running.append(IndexRange(span.index, bare(span.first), bare(span.last)))
    try:
        with p.binding(key, span.index, integer=True, value=value, member_of=member_of):
            yield
    finally:
        p.indices.running.pop()


def check_upward(p: Reader, first: Expr, last: Expr, part: range) -> None:
    gap = integers.difference(first, last)
    excess = None if gap is None else integers.least(gap, p.is_natural)
    if gap is not None and excess is not None and excess >= (-1 if gap.letters else 2):
        a, b = p.quote(first), p.quote(last)
        message = f"The range from {a} to {b} is written downward."
        raise p.error(f"{message} Write it from {b} to {a}.", part)


def use(p: Reader, index: Expr, first: Expr, last: Expr, owner: str) -> None:
    """Note that `index` is valid from `first` to `last`, and refuse it if it never is."""
    members.check_index(p, index, first, last)
    p.indices.mark(index)
    if p.indices.guarded:
        return
    p.indices.note(index, first, last)
    for running in p.indices.running if p.indices.free else ():
        # In a sum up to a free t, the last term limits t.
        shift = integers.offset(index, running.index)
        if shift is not None and any(
            f.entry.name in free_names(running.last) for f in p.indices.free.values()
        ):
            p.indices.mark(running.last)
            p.indices.note(integers.shifted(running.last, shift), first, last)
    if exceeds(p, index, last) or exceeds(p, first, index):
        raise p.error_in(
            index,
            f"The index `{p.quote(index)}` runs out of range: `{owner}` has indices from"
            f" {latex(first)} to {latex(last)}. Mend the index, or widen the declaration.",
        )


def exceeds(p: Reader, a: Expr, b: Expr) -> bool:
    """Whether a > b at some step of the enclosing sums, whatever the dimensions."""
    gap = integers.difference(a, b)
    for running in reversed(p.indices.running):
        slope = dict(gap.terms).get((running.index.name,), 0) if gap else 0
        if gap and slope:
            end = integers.polynomial(running.last if slope > 0 else running.first)
            step = None if end is None else minus(end, Size.of(running.index.name))
            gap = None if step is None else gap.plus(step.times(Size.of(slope)))
    return gap is not None and (integers.least(gap, p.is_natural) or 0) > 0


def member(p: Reader, entry: Entry, indices: list[Expr]) -> None:
    values = {r.index.name: bare(index) for r, index in zip(entry.ranges, indices, strict=False)}
    for declared, index in zip(entry.ranges, indices, strict=False):
        first, last = substitute(declared.first, values), substitute(declared.last, values)
        use(p, index, first, last, entry.name)
        if entry.kind is Kind.VARIABLE and not entry.laws and not entry.lines[0].tail:
            # A sum with no limits may or may not be meant to take in an `x_0` declared apart.
            for name in p.indices.uses.keys() & p.bound.keys() & free_names(index):
                p.indices.uses[name].append((first, first))


def free_assumptions(p: Reader) -> list[Expr]:
    """That each free index is valid wherever it is used."""
    if complaint := p.indices.complaint():
        raise complaint
    bounds = []
    for free in p.indices.free.values():
        index = build.symbol(free.entry.name)
        for first, last in free.ranges:
            bounds += [build.relation(">=", index, first), build.relation("<=", index, last)]
    return [
        bound
        for bound in dict.fromkeys(p.sizing.fill(bound) for bound in bounds)
        if bound.args[1].op is not Op.CONSTANT
        and all(p.entry_of(name) for name in free_names(bound))
    ]
