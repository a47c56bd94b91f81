"""Whether the `given` lines can all hold, which of them clash, and which a claim can spare."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from derive.claim import Question
from derive.read import ReadError, read_problem
from derive.results import Place, Result, Verdict
from derive.tree import Problem, Property
from derive.verdict import backends

NOTHING = "0 = 0"  # a statement to read when only the given lines matter
_PROPERTIES = re.compile(rf"\\text\s*\{{[^{{}}]*(?:{'|'.join(Property)})[^{{}}]*\}}")

Test = Callable[[Question, Problem], bool]


@lru_cache(maxsize=256)
def objection(given: tuple[str, ...], macros: str) -> Result | None:
    """Why no claim under these lines can stand, unless some point meets them all."""
    question = Question(NOTHING, given, macros=macros)
    context = read_problem(question).context
    if backends.satisfiable(context):
        return None
    if not backends.contradictory(context):
        return Result(Verdict.UNDECIDED, "No values were found that meet all the given lines.")
    clash = _fewest_lines(question, lambda _, rest: backends.contradictory(rest.context))
    return Result(
        Verdict.ERROR,
        f"No values meet these given lines: `{'`; `'.join(clash)}`.",
        place=Place(clash[-1], 0, len(clash[-1])),
    )


def unneeded_lines(question: Question, still_passes: Test) -> tuple[str, ...]:
    """Assumptions and lists of properties that can all be left out together."""
    spare = []
    for line in reversed(question.given):
        shorter = _replacing(question, line)
        if _constrains(question, shorter) and _suffices(shorter, still_passes):
            question = shorter
            spare.append(line)
        elif _PROPERTIES.search(line):
            plainer = _replacing(question, line, _PROPERTIES.sub("", line))
            if _suffices(plainer, still_passes):
                question = plainer
                spare.append(f"the properties in {line}")
    return tuple(reversed(spare))


def _constrains(question: Question, shorter: Question) -> bool:
    """Whether the line that `shorter` lacks is an assumption, and not a declaration."""
    whole = read_problem(question).context
    return _suffices(
        shorter,
        lambda _, rest: (
            rest.context != whole and rest.context.variables.keys() == whole.variables.keys()
        ),
    )


def _fewest_lines(question: Question, test: Test) -> tuple[str, ...]:
    for line in reversed(question.given):
        if _suffices(shorter := _replacing(question, line), test):
            question = shorter
    return question.given


def _replacing(question: Question, line: str, *others: str) -> Question:
    place = question.given.index(line)
    return replace(question, given=(*question.given[:place], *others, *question.given[place + 1 :]))


def _suffices(question: Question, test: Test) -> bool:
    try:
        return test(question, read_problem(question))
    except ReadError:
        return False
