"""The Python interface. Its names are also those of the `derive` package."""

from __future__ import annotations

from collections.abc import Iterable

from derive.claim import Question
from derive.results import Result

__all__ = ["check"]


def check(
    statement: str,
    given: Iterable[str] = (),
    wrt: Iterable[str] = (),
    *,
    macros: str = "",
    repairs: bool = True,
    unneeded: bool = False,
) -> Result:
    from derive.judge import judge

    question = Question(statement, tuple(given), tuple(wrt), macros)
    return judge(question, repairs=repairs, unneeded=unneeded)
