"""Names that nothing declares: the lines to offer for them, or a check under those lines."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import islice

from derive.claim import Question
from derive.infer.declarations import missing_lines
from derive.infer.origins import Line, with_names_as_sizes
from derive.read import ReadError, read_problem
from derive.read.errors import ComplexError, UnknownNameError
from derive.results import Result, Verdict
from derive.verdict import backends

_ARBITRARY = frozenset("fghuvFG")
_UNREFUTED = (Verdict.PROVED, Verdict.TESTED, Verdict.CONDITIONAL)
_MOST_RIVALS = 8


def unreadable(
    question: Question, error: ReadError, check: Callable[[Question], Result] | None
) -> Result:
    """With `check`, a statement that has no `given` lines is checked under inferred ones."""
    result = Result(Verdict.ERROR, error.message, place=error.place)
    lines = backends.attempt(lambda: _offer(question), list[Line]()) if _lacks_names(error) else []
    texts = tuple(line.text for line in lines)
    if not lines or _makes_complex_real(error, texts):
        return result
    if check is None or question.given:
        listed = ", ".join(f"'{text}'" for text in texts)
        message = f"{error.message} From their use, the lines to add are: {listed}"
        return replace(result, message=message, missing=texts)
    result = check(replace(question, given=texts))
    for rival in islice(with_names_as_sizes(lines), _MOST_RIVALS) if result.verdict.fails else ():
        given = tuple(line.text for line in rival)
        if (other := check(replace(question, given=given))).verdict in _UNREFUTED:
            result, lines, texts = other, rival, given
            break
    # A name such as `\zeta` or `\sigma` may well mean one function, and not any.
    functions = (text.partition(" : ")[0] for text in texts if " : " in text)
    special = [name for name in functions if name[0] not in _ARBITRARY]
    if special and result.verdict is Verdict.REFUTED:
        message = f"It is false for some functions `{special[0]}`. Define the one that is meant."
        result = Result(Verdict.UNDECIDED, message, result.statement)
    if result.verdict is Verdict.ILL_SHAPED:  # under other shapes it may fit
        message = f"No shapes were found that fit, so declare them. {result.message}"
        result = Result(Verdict.UNDECIDED, message, place=result.place)
    return replace(result, given=texts, origins=tuple(line.origin for line in lines))


def _lacks_names(error: ReadError) -> bool:
    return any(isinstance(cause, UnknownNameError) for cause in error.causes)


def _makes_complex_real(error: ReadError, texts: tuple[str, ...]) -> bool:
    """Whether a line would declare what may be the imaginary unit, other than as an integer."""
    names = {cause.name for cause in error.causes if isinstance(cause, ComplexError)}
    return any(text.split()[0] in names and r"\mathbb{R}" in text for text in texts)


def _offer(question: Question) -> list[Line]:
    """None, unless they leave no name undeclared."""
    try:
        lines = missing_lines(question)
    except ReadError:
        return []
    given = (*question.given, *(line.text for line in lines))
    try:
        read_problem(replace(question, given=given))
    except ReadError as error:
        is_ours = error.place is not None and error.place.text in given[len(question.given) :]
        return [] if is_ours or _lacks_names(error) else lines
    return lines
