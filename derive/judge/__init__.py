"""From the text of one claim to its result: the verdict, and what would mend it."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import MappingProxyType

from derive import numeric, repair
from derive.claim import Question
from derive.judge.readings import other_reading
from derive.read import ReadError, ShapeError, describe, read_problem
from derive.results import Result, Verdict
from derive.tree import Lemma, Op, Problem, walk
from derive.verdict import backends
from derive.verdict.claim import decide, read_lemmas
from derive.verdict.given import unneeded_lines

__all__ = ["judge"]


@numeric.new_session()
def judge(
    question: Question,
    lemmas: Mapping[str, Question] = MappingProxyType({}),
    *,
    repairs: bool = True,
    unneeded: bool = False,
    values: Mapping[str, float] | None = None,
    before_repairs: Callable[[Result], None] = lambda _: None,
    infers: bool = False,
) -> Result:
    """Check one statement. Bad input gives a result too, never an exception.

    `before_repairs` gets a failed claim's bare result, in case the repairs are cut short. With
    `infers`, a statement that has no `given` lines is checked under inferred ones.
    """
    started = time.perf_counter()
    try:
        result = _judge(
            question,
            read_lemmas(lemmas),
            repairs and values is None,
            unneeded,
            values,
            before_repairs,
        )
    except ReadError as error:
        from derive.judge.inferring import unreadable  # most claims need no inference

        again = partial(judge, repairs=repairs, unneeded=unneeded) if infers else None
        result = unreadable(question, error, again)
    except Exception as error:
        result = Result(Verdict.UNDECIDED, f"Could not be checked: {backends.fault(error)}.")
    return replace(result, seconds=time.perf_counter() - started)


def _judge(
    question: Question,
    lemmas: Sequence[Lemma],
    repairs: bool,
    unneeded: bool,
    values: Mapping[str, float] | None,
    before_repairs: Callable[[Result], None],
) -> Result:
    try:
        problem = read_problem(question)
    except ShapeError as error:
        if doubt := other_reading(question, Verdict.ILL_SHAPED):
            return doubt
        misfit = Result(Verdict.ILL_SHAPED, error.message, place=error.place)
        before_repairs(misfit)
        return backends.attempt(
            lambda: repair.explain_misfit(question, misfit, lemmas, repairs), misfit
        )
    if any(node.op is Op.UNKNOWN for node in walk(problem.statement)):
        return repair.answer(question, problem, lemmas)

    trial = decide(question, problem, lemmas, values)
    if values is None and (doubt := other_reading(question, trial.result.verdict)):
        return doubt
    reading = describe(question)
    result = replace(trial.result, statement=reading.statement, given=tuple(reading.given))
    if repairs and result.verdict is Verdict.REFUTED:
        before_repairs(result)
        trial = replace(trial, result=result)
        result = backends.attempt(lambda: repair.explain(question, problem, trial, lemmas), result)
    if unneeded and result.verdict.holds:
        strength = result.verdict.strength

        def still_passes(fewer: Question, read: Problem) -> bool:
            return decide(fewer, read, lemmas, values).result.verdict.strength >= strength

        result = replace(result, unneeded=unneeded_lines(question, still_passes))
    return result
