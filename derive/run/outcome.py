"""What a run is asked for, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from derive.claim import Citation, Claim, Document
from derive.results import Result, Role, Verdict


@dataclass(frozen=True)
class Options:
    jobs: int | None = None  # one for each core
    timeout: float | None = None  # seconds; by default a statement's and an experiment's differ
    cache: bool = True
    run_code: bool = False
    unneeded: bool = False
    claims: Path | None = None  # the registry; `claims` if there is such a folder
    progress: Callable[[int, int], None] | None = None  # told the jobs done, and their number
    infers: bool = False  # the lines of a statement that has none


@dataclass(frozen=True)
class Lost:
    """In place of the answer to a task that hung or killed its worker."""

    reason: str
    draft: object = None  # what the task had sent ahead


@dataclass(frozen=True)
class Measurement:
    """What an experiment returned."""

    values: Mapping[str, float]
    figures: Mapping[str, bytes]  # PNG


@dataclass(frozen=True)
class Location:
    """A stretch of one line, for a caret. `line` is 0 if the text is not in a file."""

    line: int
    column: int
    text: str
    width: int


@dataclass(frozen=True, eq=False)
class Outcome:
    """A claim with its verdict, once what it rests on is taken into account."""

    document: Document
    claim: Claim
    result: Result
    corrected: Result | None = None
    uses: tuple[Outcome, ...] = field(default=(), repr=False)
    rests_on: tuple[str, ...] = ()  # the failed claims beneath it, at any depth
    measurement: Measurement | None = None
    location: Location | None = None  # of an error or a misfit
    role: Role | None = None  # in a review

    @property
    def is_step(self) -> bool:
        return self.role is Role.STEP and self.verdict.is_judged

    @property
    def name(self) -> str:
        return f"{self.document.name}:{self.claim.id}"

    @property
    def file(self) -> Path:
        return self.claim.file or self.document.path

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    @property
    def standing(self) -> Result:
        """What lemmas and citations rely on: for a slip, its correction."""
        return self.corrected or self.result

    @property
    def is_accepted(self) -> bool:
        """Whether it may be cited: it passes, or the user has settled for `tested`."""
        is_waived = self.claim.expect == Verdict.TESTED and self.standing.verdict.holds
        return self.standing.passes or is_waived

    @property
    def has_error(self) -> bool:
        return Verdict.ERROR in (self.verdict, self.standing.verdict)

    @property
    def as_expected(self) -> bool:
        verdict, expect = self.verdict, self.claim.expect
        if verdict is Verdict.REPORTED:
            return True
        if self.role is not None:
            return not verdict.fails
        if self.corrected is not None:
            mended = verdict.fails and self.is_accepted
            return mended and expect in ("pass", "fail", Verdict.TESTED, verdict)
        if expect in ("pass", Verdict.TESTED):
            return self.is_accepted
        return verdict.fails if expect == "fail" else expect == verdict


class State(StrEnum):
    MISSING = "missing"
    STALE = "stale"
    EDITED = "edited"
    DOWNGRADED = "downgraded"
    OK = "ok"


@dataclass(frozen=True)
class Cited:
    citation: Citation
    state: State
    message: str = ""
    restamp: tuple[str, str] | None = None  # the verdict and fingerprint that would be right


@dataclass(frozen=True)
class Audit:
    documents: tuple[Document, ...]
    outcomes: tuple[Outcome, ...]
    citations: tuple[Cited, ...] = ()

    @property
    def status(self) -> int:
        if any(outcome.has_error for outcome in self.outcomes):
            return 2
        claims_hold = all(outcome.as_expected for outcome in self.outcomes)
        return 0 if claims_hold and all(each.state is State.OK for each in self.citations) else 1

    def by_document(self) -> list[tuple[Document, list[Outcome]]]:
        groups: dict[str, list[Outcome]] = {document.name: [] for document in self.documents}
        for outcome in self.outcomes:
            groups[outcome.document.name].append(outcome)
        return list(zip(self.documents, groups.values(), strict=True))
