"""The verdict on one claim, without advice on how to mend it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from derive.claim import Question
from derive.read import ReadError, needed, read_problem
from derive.results import Result, Verdict
from derive.theorems import PREFIX
from derive.tree import Context, Expr, Lemma, Op, Problem, build, expand, free_names
from derive.verdict.conditions import all_conditions
from derive.verdict.figures import bind, unfilled
from derive.verdict.given import objection
from derive.verdict.link import Ruling, rule
from derive.verdict.obligations import preconditions
from derive.verdict.summary import summarize


@dataclass(frozen=True)
class Trial:
    """A result, with what it was drawn from."""

    result: Result
    rulings: Sequence[Ruling]


def links(statement: Expr) -> list[Expr]:
    if statement.op in (Op.AND, Op.CHAIN):
        return [link for part in statement.args for link in links(part)]
    return [statement]


def decide(
    question: Question,
    problem: Problem,
    lemmas: Sequence[Lemma] = (),
    values: Mapping[str, float] | None = None,
    settled: Sequence[Ruling] = (),
    may_prove: bool = True,
) -> Trial:
    """Links that passed in `settled`, under the same lines, are not judged again."""
    passed = {ruling.statement: ruling for ruling in settled if ruling.verdict.holds}
    narrow = Problem(problem.statement, needed(problem))
    has_other_lines = _may_clash(problem.context, narrow.context)
    figures: dict[str, str] = {}
    if values is not None:
        narrow, figures = bind(narrow, values)
    if not links(narrow.statement):
        raise ReadError("This only declares a real value, and claims nothing of it.")
    rulings = [
        passed.get(link)
        or rule(link, narrow.context, lemmas, may_prove=may_prove and values is None)
        for link in links(narrow.statement)
    ]
    result = summarize(rulings, question.check)
    if figures and result.verdict is Verdict.REFUTED and (keys := unfilled(narrow)):
        raise ReadError(f"The experiment gave no number for {', '.join(keys)}.")
    if has_other_lines or result.verdict is Verdict.ERROR:
        objected = objection(question.given, question.macros)
        if objected is not None and objected.verdict.strength <= _standing(result):
            return Trial(objected, ())
    if figures and result.verdict is Verdict.TESTED:
        result = replace(result, measured=not free_names(narrow.statement))
    return Trial(_with_figures(result, figures) if figures else result, rulings)


def read_lemmas(questions: Mapping[str, Question]) -> list[Lemma]:
    """A lemma holds only where it is defined, so its side conditions join its assumptions."""
    lemmas = []
    for name, question in questions.items():
        try:
            problem = read_problem(question)
        except ReadError:
            continue
        if not name.startswith(PREFIX):  # a theorem's other lines are part of what it says
            problem = Problem(problem.statement, needed(problem))
        # Its given lines are claimed, like a subject, only where they are defined.
        lines = (
            c for line in problem.context.assumptions for c in all_conditions(line, problem.context)
        )
        conditions = [replace(condition, owed=False) for condition in lines]
        conditions += all_conditions(problem.statement, problem.context)
        context = problem.context.assuming(*preconditions(conditions, problem.context))
        lemmas.append(Lemma(name, expand(problem.statement), context))
    return lemmas


def _standing(result: Result) -> int:
    """Without a point that meets every line, even a counterexample is not one."""
    is_refuted = result.verdict is Verdict.REFUTED
    return Verdict.UNDECIDED.strength if is_refuted else result.verdict.strength


def _may_clash(whole: Context, part: Context) -> bool:
    """Whether the lines that a claim does not need ask for more than shapes."""
    others = [v for name, v in whole.variables.items() if name not in part.variables]
    plain = {build.relation(">=", build.symbol(v.name), build.number(1)) for v in others}
    return (
        any(variable.properties or variable.laws for variable in others)
        or len(whole.densities) > len(part.densities)
        or not plain.union(part.assumptions).issuperset(whole.assumptions)
    )


def _with_figures(result: Result, figures: dict[str, str]) -> Result:
    listed = ", ".join(f"{name} = {value}" for name, value in figures.items())
    if result.verdict is Verdict.REFUTED:
        return replace(
            result,
            message=f"The experiment's figures contradict it: {listed}.",
            counterexample={**figures, **(result.counterexample or {})},
        )
    if result.verdict is Verdict.TESTED:
        return replace(result, message=f"Not proved; the experiment's figures agree: {listed}.")
    return replace(result, message=f"{result.message} The experiment gave {listed}.")
