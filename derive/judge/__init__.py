"""From the text of one claim to its result."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType

from derive.claim import Question
from derive.judge import backends
from derive.judge.verdict import decide, read_lemmas
from derive.read import ReadError, ShapeError, describe, read_problem
from derive.results import Result, Verdict

__all__ = ["judge"]


def judge(
    question: Question,
    lemmas: Mapping[str, Question] = MappingProxyType({}),
    *,
    repairs: bool = True,
    unneeded: bool = False,
    values: Mapping[str, float] | None = None,
) -> Result:
    """Check one statement. Bad input gives a result too, never an exception."""
    started = time.perf_counter()
    try:
        result = decide(question, read_problem(question), read_lemmas(lemmas), values).result
        reading = describe(question)
        result = replace(result, statement=reading.statement, given=tuple(reading.given))
    except ShapeError as error:
        result = Result(Verdict.ILL_SHAPED, error.message, place=error.place)
    except ReadError as error:
        result = Result(Verdict.ERROR, error.message, place=error.place)
    except Exception as error:
        result = Result(Verdict.UNDECIDED, f"Could not be checked: {backends.fault(error)}.")
    return replace(result, seconds=time.perf_counter() - started)
