"""Sets of variables, as runs of members of families with symbolic ends.

Where the order of two ends cannot be shown, each operation errs on its safe side and notes the
doubt, so that a caller can split into cases.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from derive.symbolic.form.poly import ONE, Poly
from derive.symbolic.form.scope import facts

_DOUBTS: ContextVar[list[Poly] | None] = ContextVar("doubts", default=None)


class Run(NamedTuple):
    """The members `first` to `last`, of which there may be none. A plain variable is member 1."""

    name: str
    first: Poly = ONE
    last: Poly = ONE

    @property
    def length(self) -> Poly:
        return self.last - self.first + 1


Runs = tuple[Run, ...]


@contextmanager
def doubting() -> Iterator[list[Poly]]:
    """Collects the whole numbers whose being at least 0 was needed, and could not be shown."""
    token = _DOUBTS.set(doubts := list[Poly]())
    try:
        yield doubts
    finally:
        _DOUBTS.reset(token)


def doubt(*gaps: Poly) -> None:
    if (doubts := _DOUBTS.get()) is not None:
        doubts.extend(gap for gap in gaps if gap.value is None and gap not in doubts)


def at_most(a: Poly, b: Poly) -> bool:
    return facts().nonnegative(b - a)


def _needs(a: Poly, b: Poly) -> bool:
    if at_most(a, b):
        return True
    doubt(b - a)
    return False


def is_proper(run: Run) -> bool:
    """Whether it is at worst just empty."""
    return _needs(run.first - 1, run.last)


def are_apart(a: Run, b: Run) -> bool:
    return (
        a.name != b.name
        or at_most(a.last + 1, b.first)
        or at_most(b.last + 1, a.first)
        or any(at_most(run.last + 1, run.first) for run in (a, b))
    )


def may_meet(some: Iterable[Run], others: Sequence[Run]) -> bool:
    return not all(are_apart(a, b) for a in some for b in others)


def joined(runs: Iterable[Run]) -> Runs:
    """Disjoint runs in normal form: adjacent ones joined, empty ones dropped, and all in order."""
    left, done = [run for run in runs if run.length], list[Run]()
    while left:
        run = left.pop()
        for other in left:
            ends = [
                (a.first, b.last) for a, b in ((run, other), (other, run)) if a.last + 1 == b.first
            ]
            if other.name == run.name and ends:
                left[left.index(other)] = Run(run.name, *ends[0])
                break
        else:
            done.append(run)
    return tuple(sorted(done, key=lambda run: (run.name, hash(run.first), hash(run.last))))


def _remainder(a: Run, b: Run) -> tuple[list[Run], bool]:
    """Parts of `a` that are surely outside `b`, and whether they are all of it."""
    if are_apart(a, b):
        return [a], True
    if not is_proper(b):
        return [], False
    parts, exact = [], True
    if not at_most(b.first, a.first):
        if _needs(a.first, b.first) and _needs(b.first - 1, a.last):
            parts.append(Run(a.name, a.first, b.first - 1))
        else:
            exact = False
    if not at_most(a.last, b.last):
        if _needs(b.last, a.last) and _needs(a.first, b.last + 1):
            parts.append(Run(a.name, b.last + 1, a.last))
        else:
            exact = False
    return [part for part in parts if part.length], exact


def _difference(runs: Iterable[Run], others: Iterable[Run]) -> tuple[Runs, bool]:
    left, exact = list(runs), True
    for other in others:
        results = [_remainder(run, other) for run in left]
        left = [part for parts, _ in results for part in parts]
        exact = exact and all(is_exact for _, is_exact in results)
    return joined(left), exact


def outside(runs: Iterable[Run], others: Iterable[Run]) -> Runs:
    """A part of `runs` that surely avoids `others`."""
    return _difference(runs, others)[0]


def minus(runs: Iterable[Run], others: Iterable[Run]) -> Runs | None:
    left, exact = _difference(runs, others)
    return left if exact else None


def is_within(runs: Iterable[Run], others: Iterable[Run]) -> bool:
    return minus(runs, others) == ()


def common(runs: Sequence[Run], others: Iterable[Run]) -> Runs | None:
    rest = minus(runs, others)
    return None if rest is None else minus(runs, rest)


def ends_of(runs: Iterable[Run]) -> list[Poly]:
    return [end for run in runs for end in (run.first, run.last)]


def from_ends(names: Sequence[str], ends: Sequence[Poly]) -> Runs:
    return tuple(Run(name, ends[2 * k], ends[2 * k + 1]) for k, name in enumerate(names))
