"""Running SymPy for a bounded number of steps."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from types import FrameType
from typing import TypeVar

_T = TypeVar("_T")
_CALLS = 1_500_000  # about a second


class _Spent(BaseException):
    """Not an `Exception`, which SymPy would catch and carry on."""


def bounded(job: Callable[[], _T], calls: int = _CALLS) -> _T | None:
    """The job's result, or None if it fails or makes more than this many function calls.

    Unlike a time limit, a count does not depend on the machine or its load.
    """

    def count(frame: FrameType, event: str, _: object) -> None:
        nonlocal calls
        calls -= 1
        # An exception in a generator that is being closed would be printed and lost.
        if calls < 0 and not frame.f_code.co_flags & inspect.CO_GENERATOR:
            raise _Spent

    before = sys.gettrace()
    sys.settrace(count)
    try:
        return job()
    except (_Spent, Exception):  # SymPy gives up with errors of many kinds
        return None
    finally:
        sys.settrace(before)
