"""A paper's steps as claims, each under the reading that a review gives it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from derive.claim import Claim, Question
from derive.files import FileError, load_papers
from derive.infer.declarations import missing_lines
from derive.infer.spelling import key_of, printed
from derive.read import ReadError, ShapeError, read_problem
from derive.read.tokens.source import scan
from derive.results import Basis, Origin, Result, Role, Verdict
from derive.review.statements import Statement, statements
from derive.review.step import Step
from derive.run import Options
from derive.run.jobs import Job, judge_all
from derive.run.reviewing import StepJob

_NOT_FOLLOWED = "it does not follow from these lines; add what else it rests on"


@dataclass(frozen=True)
class Draft:
    title: str
    macros: str
    shared: tuple[str, ...]
    origins: dict[str, str]  # of each proposed line
    claims: list[Claim]


def draft(path: Path, options: Options) -> Draft:
    [paper] = load_papers([path])
    if isinstance(paper, FileError):
        raise paper
    steps = [each for each in statements(paper) if each.role is Role.STEP or each.step]
    reviewed = judge_all([StepJob(each.step) for each in steps if each.step], options)
    macros = dict.fromkeys(line for each in steps for line in each.equation.macros.splitlines())
    drafter = _Drafter("\n".join(macros))
    results = [reviewed[StepJob(each.step)] if each.step else None for each in steps]
    claims = list(map(drafter.claim, steps, results))
    audited = judge_all([Job(claim.question) for claim in claims if not claim.reason], options)
    drafted = []
    for statement, claim, result in zip(steps, claims, results, strict=True):
        if result and not claim.reason and not _agree(claim, audited[Job(claim.question)], result):
            claim = replace(claim, reason=_NOT_FOLLOWED)
        if statement.role is Role.STEP or not claim.reason:
            drafted.append(claim)
    if not drafted:
        raise FileError("found no display equation to check, only definitions or none", path)
    return Draft(paper.title, drafter.macros, _shared(drafted), drafter.origins, drafted)


def _agree(claim: Claim, audited: Result, reviewed: Result) -> bool:
    """An audit refutes whatever lacks an assumption, so a failure needs the review's evidence."""
    if not audited.verdict.fails or reviewed.verdict.fails:
        return True
    laws = [line for line in claim.given if r"\sim" in line]
    named = {text for line in laws for text in scan(line, claim.macros).texts}
    declared = (line.partition(" ")[0] for line in claim.given if line not in laws)
    return bool(laws) and named.issuperset(declared)


class _Drafter:
    def __init__(self, macros: str) -> None:
        self.macros = macros
        self.origins: dict[str, str] = {}

    def claim(self, statement: Statement, result: Result | None) -> Claim:
        equation, step = statement.equation, statement.step
        check = " ".join(statement.text.split())
        claim = Claim(statement.id, statement.line, check, equation.given, equation.wrt)
        claim = replace(claim, macros=self.macros, file=equation.file)
        if step is None or result is None:
            return replace(claim, reason=statement.reason)
        try:
            claim = replace(claim, check=self._check(check, step))
            stated = dict(self._stated(statement, step, result))
            question = replace(claim.question, given=(*claim.given, *stated))
            for text, origin in missing_lines(question, step.usage):
                place = Path(statement.places.get((origin.basis, origin.about), "")).name
                stated[text] = str(replace(origin, place=place))
            stated |= dict.fromkeys(result.missing, "needed, and not seen stated")
            self.origins = stated | self.origins
            claim = replace(claim, given=(*claim.given, *stated))
            read_problem(claim.question)
        except ReadError as error:
            if not (isinstance(error, ShapeError) and result.verdict is Verdict.ILL_SHAPED):
                return replace(claim, reason=f"not read yet: {error.message}")
        return claim

    def _check(self, typed: str, step: Step) -> str:
        """With its macros written out, if the paper gives them other meanings elsewhere."""
        own = scan(typed, step.macros).texts
        text = typed if own == scan(typed, self.macros).texts else printed(own)
        return f"{printed(token.text for token in step.continues)} {text}".strip()

    def _stated(
        self, statement: Statement, step: Step, result: Result
    ) -> Iterator[tuple[str, str]]:
        """The earlier equations that the review used, and the laws of its names."""
        used = [int(origin.about) for origin in result.origins if origin.basis is Basis.EQUATION]
        words, defined = set(key_of(scan(statement.text, step.macros).texts)), set()
        for number, premise in enumerate(step.premises):
            left, right = (printed(t.text for t in side) for side in (premise.left, premise.right))
            is_law = premise.sign == r"\sim" and premise.left[0].text in words
            if number in used or (is_law and left not in defined):
                is_new = premise.names and left not in defined and not is_law
                defined.add(left)
                place = Path(statement.places[Basis.EQUATION, str(number)]).name
                text = f"{left} {':=' if is_new else premise.sign} {right}"
                yield text, str(Origin(Basis.EQUATION, place=place))
        if step.defines:
            left, right = (printed(side.tokens) for side in step.relation.children[:2])
            yield f"{left} := {right}", "its first link"


def _shared(claims: Sequence[Claim]) -> tuple[str, ...]:
    """The declarations on which all the claims agree, if each can be read beside them all."""
    by_name = defaultdict[str, dict[str, None]](dict)
    for line in (line for claim in claims for line in claim.given):
        by_name[scan(line, claims[0].macros).texts[0]][line] = None
    single = (line for lines in by_name.values() if len(lines) == 1 for line in lines)
    shared = tuple(line for line in single if r" \in " in line or " : " in line)
    for claim in (claim for claim in claims if not claim.reason):
        given = tuple(dict.fromkeys((*shared, *claim.given)))
        try:
            read_problem(Question(claim.check, given, claim.wrt, claim.macros))
        except ReadError:
            return ()
    return shared
