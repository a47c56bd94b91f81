"""The state of one check: its step count, its precision and what it remembers."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from flint import ctx

if TYPE_CHECKING:
    from derive.numeric.evaluate.ledger import Ledger

_BASE_BITS = 53
_flint = threading.RLock()


class Session(threading.local):
    """Each thread has its own, and nothing in it outlives a check."""

    def __init__(self) -> None:
        self._reset(is_open=False)

    def _reset(self, *, is_open: bool) -> None:
        self.is_open = is_open
        self.steps = 0
        self.estimates = 0
        self.running: Ledger | None = None
        self.exact_bits = 12_000  # a longer fraction becomes a ball
        self.rigour = 0  # if not 0, no estimate is made, and enclosures aim at this many bits
        self.values: dict[Hashable, Any] = {}  # of costly expressions
        self.searches: deque[Any] = deque(maxlen=8)  # a greater effort resumes them


SESSION = Session()


@contextmanager
def new_session() -> Iterator[None]:
    """The calls inside are one check. It sees nothing of other checks, and leaves nothing."""
    outer = dict(vars(SESSION))
    SESSION._reset(is_open=True)
    try:
        yield
    finally:
        vars(SESSION).update(outer)


@contextmanager
def in_session() -> Iterator[None]:
    """A call of the open check, or else a check of its own.

    FLINT has one precision for the whole process, so threads take turns with it.
    """
    if not SESSION.is_open:
        with new_session(), in_session():
            yield
        return
    with _flint:
        outer, ctx.prec = ctx.prec, _BASE_BITS
        try:
            yield
        finally:
            ctx.prec = outer


@contextmanager
def rigorously(bits: int) -> Iterator[None]:
    """Every ball is a proved bound here, however wide."""
    before, SESSION.rigour = SESSION.rigour, bits
    try:
        yield
    finally:
        SESSION.rigour = before


def spend(steps: int) -> None:
    """Charge the evaluation in progress, from arithmetic that knows of no scope."""
    if (running := SESSION.running) is not None:
        running.spend(steps)


def work_done() -> int:
    """The steps that the check has spent."""
    return SESSION.steps
