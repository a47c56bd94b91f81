"""Running SymPy for a bounded number of steps, which does not depend on what it did before."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from threading import RLock
from types import FrameType
from typing import Any, TypeVar

from sympy.core import cache, random

_T = TypeVar("_T")
_CALLS = 1_500_000  # about a second
_ONCE_A_PROCESS = frozenset({"_find_and_load", "_create_lookup_table"})  # these are not counted
_SYMPY = RLock()  # its cache belongs to the whole process


class _Spent(BaseException):
    """Not an `Exception`, which SymPy would catch and carry on."""


def bounded(job: Callable[[], _T]) -> _T | None:
    """The job's result, or None if SymPy fails or makes too many function calls.

    Unlike a time limit, a count does not depend on the machine or its load.
    """
    left, paused = _CALLS, False

    def count(frame: FrameType, event: str, _: object) -> Any:
        nonlocal left, paused
        if paused:
            return None
        if (code := frame.f_code).co_name in _ONCE_A_PROCESS:
            paused = True
            return resume
        left -= 1
        # An exception in a generator that is being closed would be printed and lost.
        if left < 0 and not code.co_flags & inspect.CO_GENERATOR:
            raise _Spent
        return None

    def resume(frame: FrameType, event: str, _: object) -> Any:
        nonlocal paused
        paused = event != "return"
        return resume

    with _SYMPY:
        cache.clear_cache()
        random._assumptions_rng.seed(0)  # it tries its rules of sign in a random order
        before = sys.gettrace()
        sys.settrace(count)
        try:
            return job()
        except (_Spent, Exception):  # SymPy gives up with errors of many kinds
            return None
        finally:
            sys.settrace(before)
