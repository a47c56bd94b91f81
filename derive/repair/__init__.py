"""What the right equation is: repairs, residuals and closed forms, each verified like any claim."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from derive.claim import Question
from derive.latex import latex
from derive.repair import conventions, misfits
from derive.repair.closed_form import answer, residual
from derive.repair.mending import Mender, reading
from derive.results import Result, Verdict
from derive.tree import Lemma, Op, Problem
from derive.verdict.claim import Trial, links

__all__ = ["answer", "explain", "explain_misfit"]


def explain(question: Question, problem: Problem, trial: Trial, lemmas: Sequence[Lemma]) -> Result:
    """A refuted claim's result, with all that can be said about the slip."""
    result, number = trial.result, trial.result.failed_step or 1
    link = links(problem.statement)[number - 1]
    mender = Mender(question, lemmas, trial.rulings)
    proved = mender.mend(question, problem, trial)
    first = proved or mender.tested
    second = first and mender.mend_right_side(problem, first)
    edited = first and not first.given and reading(replace(question, check=first.check))
    mended = links(edited.statement)[number - 1] if edited else None
    difference = residual(link, problem.context, mended)
    remarks = [*conventions.remarks(link, problem.context, lemmas)]
    if problem.statement.op is Op.CHAIN:
        remarks += _carried([ruling.verdict for ruling in trial.rulings], number)
    return replace(
        result,
        residual="" if difference is None else latex(difference),
        repairs=tuple(filter(None, (proved, second, mender.tested))),
        remarks=tuple(remarks),
    )


def explain_misfit(
    question: Question, result: Result, lemmas: Sequence[Lemma], repairs: bool
) -> Result:
    """An ill-shaped claim's result, with the first link that fails and a repair."""
    if (place := result.place) is None or place.text != question.check:
        return result
    result = replace(result, failed_step=misfits.first_failed_link(question))
    if not repairs:
        return result
    mender = Mender(question, lemmas)
    proved = mender.mend_shapes(misfits.rewordings(question, place))
    found = tuple(filter(None, (proved, mender.tested)))
    remarks = conventions.remarks_on_misfit(question, lemmas)
    return replace(result, repairs=found, remarks=tuple(remarks))


def _carried(verdicts: Sequence[Verdict], number: int) -> list[str]:
    later = verdicts[number:]
    if not later:
        return []
    if all(verdict.holds for verdict in later):
        return [f"The later steps follow from step {number}, so they carry its slip to the end."]
    failed = [str(n) for n, verdict in enumerate(later, number + 1) if verdict.fails]
    if len(failed) > 1:
        return [f"Steps {', '.join(failed)} do not follow from the ones before them either."]
    return [f"Step {n} does not follow from the one before it either." for n in failed]
