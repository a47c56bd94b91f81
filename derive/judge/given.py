"""Whether the `given` lines can all hold, which of them clash, and which a claim can spare."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from derive.claim import Question
from derive.judge import backends
from derive.read import ReadError, read_problem
from derive.results import Place, Result, Verdict
from derive.tree import Context

_NOTHING = "0 = 0"


@lru_cache(maxsize=256)
def objection(given: tuple[str, ...], macros: str) -> Result | None:
    """Why no claim under these lines can stand, unless some point meets them all."""
    question = Question(_NOTHING, given, macros=macros)
    context = read_problem(question).context
    if backends.satisfiable(context):
        return None
    if not backends.contradictory(context):
        return Result(Verdict.UNDECIDED, "No values were found that meet all the given lines.")
    clash = fewest_lines(question, lambda _, rest: backends.contradictory(rest))
    return Result(
        Verdict.ERROR,
        f"No values meet these given lines: {'; '.join(clash)}",
        place=Place(clash[-1], 0, len(clash[-1])),
    )


def fewest_lines(
    question: Question, suffice: Callable[[Question, Context], bool]
) -> tuple[str, ...]:
    """Drop each line in turn, last first, as long as the others can be read and `suffice`."""
    for place in reversed(range(len(question.given))):
        shorter = replace(question, given=question.given[:place] + question.given[place + 1 :])
        try:
            if suffice(shorter, read_problem(shorter).context):
                question = shorter
        except ReadError:
            continue
    return question.given
