"""A review: every statement of every paper, with the result of each step."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from derive.claim import Claim, Document
from derive.files import FileError, load_papers
from derive.paper import Paper
from derive.results import Basis, Cause, Result, Role, Verdict
from derive.review.statements import Statement, statements
from derive.review.step import Step
from derive.run.fingerprint import reads_as
from derive.run.jobs import judge_all
from derive.run.locate import Locator
from derive.run.outcome import Audit, Options, Outcome
from derive.run.registry import Entry, Registry


@dataclass(frozen=True)
class StepJob:
    step: Step
    modules: ClassVar[tuple[str, ...]] = ("derive.review.verdicts", "derive.symbolic")

    def run(self) -> Result:
        from derive.review.verdicts import judge_step

        return judge_step(self.step)


def review(paths: Iterable[Path], options: Options) -> Audit:
    """Follow the steps of notes, folders and source bundles that declare nothing."""
    papers = load_papers(list(paths))
    read = [(each, statements(each)) for each in papers if isinstance(each, Paper)]
    jobs = [StepJob(each.step) for _, found in read for each in found if each.step]
    results = judge_all(jobs, options)
    unread = Registry(each for each in papers if isinstance(each, FileError)).entries
    outcomes = [Outcome(e.document, e.claim, Result(Verdict.ERROR, e.claim.error)) for e in unread]
    documents = [outcome.document for outcome in outcomes]
    for paper, found in read:
        claims = tuple(map(_claim, found))
        documents.append(
            Document(paper.path, paper.name, claims, paper.title, remarks=paper.remarks)
        )
        outcomes += _outcomes(documents[-1], found, results)
    return Audit(tuple(documents), tuple(outcomes))


def reviewed(entries: Iterable[Entry], options: Options) -> dict[Entry, Outcome]:
    """The outcomes that a review gives to equations of notes that declare nothing."""
    wanted = {(entry.document.path, entry.claim.id): entry for entry in entries}
    paths = dict.fromkeys(path for path, _ in wanted)
    outcomes = (each for path in paths for each in review([path], options).outcomes)
    found = ((wanted.get((each.document.path, each.claim.id)), each) for each in outcomes)
    return {
        entry: each
        for entry, each in found
        if entry and reads_as(entry, each.claim.check, each.claim.macros)
    }


def _claim(statement: Statement) -> Claim:
    return Claim(
        statement.id,
        statement.line,
        statement.text,
        macros=statement.equation.macros,
        file=statement.equation.file,
        offsets={statement.text: statement.offsets},
    )


def _outcomes(
    document: Document, found: Sequence[Statement], results: Mapping[StepJob, Result]
) -> Iterator[Outcome]:
    judged, locator = list(_judged(found, results)), Locator()
    steps: dict[str, list[Result]] = {}
    for statement, (role, result) in zip(found, judged, strict=True):
        if role is Role.STEP:
            steps.setdefault(statement.place, []).append(result)
    for statement, claim, (role, result) in zip(found, document.claims, judged, strict=True):
        if statement.is_theorem and result.verdict is Verdict.PROVED:
            result = _unless_open(result, steps)
        yield locator.locate(Outcome(document, claim, result, role=role))


def _judged(
    found: Sequence[Statement], results: Mapping[StepJob, Result]
) -> Iterator[tuple[Role, Result]]:
    slips: set[str] = set()  # the places of the findings so far
    for statement in found:
        role, result = statement.role, _without_a_step(statement)
        if statement.step:
            own = _placed(results[StepJob(statement.step)], statement)
            if own.verdict.fails:
                own = _unless_carried(own, slips)
                slips.add(statement.place)
            # What is introduced as given is a step only if it follows, or has a slip.
            if role is Role.STEP or own.verdict not in (Verdict.UNDECIDED, Verdict.REPORTED):
                role, result = Role.STEP, own
        yield role, result


def _unless_open(theorem: Result, steps: Mapping[str, Sequence[Result]]) -> Result:
    """A theorem that repeats the end of its proof is only as good as the steps that lead there."""
    places = list(theorem.follows_from)
    for place in places:  # grows on the way
        for step in steps.get(place, ()):
            if step.verdict is not Verdict.PROVED:
                message = f"It follows from the step at {place}, which is not proved."
                links = tuple(replace(link, verdict=Verdict.UNDECIDED) for link in theorem.links)
                lost = Result(Verdict.UNDECIDED, message, links=links, cause=Cause.GAP)
                return replace(lost, follows_from=theorem.follows_from)
            places += [earlier for earlier in step.follows_from if earlier not in places]
    return theorem


def _unless_carried(finding: Result, slips: Collection[str]) -> Result:
    """A step that disagrees with a slip above may well be the right one."""
    if not (earlier := [place for place in finding.follows_from if place in slips]):
        return finding
    message = f"It disagrees with the finding at {earlier[0]}."
    links = (
        replace(link, verdict=Verdict.UNDECIDED) if link.verdict.fails else link
        for link in finding.links
    )
    return Result(Verdict.UNDECIDED, message, links=tuple(links), cause=Cause.AFTER_A_SLIP)


def _without_a_step(statement: Statement) -> Result:
    if statement.role is not Role.STEP or statement.equation.skipped:
        return Result(Verdict.REPORTED, statement.equation.skipped)
    return Result(Verdict.UNDECIDED, statement.reason, cause=statement.cause)


def _placed(result: Result, statement: Statement) -> Result:
    """A step knows no places, so that an edit elsewhere leaves its cached result good."""
    lines = statement.equation.lines
    origins = tuple(
        replace(origin, place=statement.places.get((origin.basis, origin.about), ""))
        for origin in result.origins
    )
    used = (each.place for each in origins if each.basis is Basis.EQUATION and ":" in each.place)
    is_lost = result.verdict is Verdict.UNDECIDED and result.cause is None
    return replace(
        result,
        origins=origins,
        follows_from=tuple(dict.fromkeys(filter(None, used))),
        links=tuple(replace(k, line=lines[min(k.line, len(lines) - 1)]) for k in result.links),
        cause=Cause.TOO_HARD if is_lost else result.cause,
    )
