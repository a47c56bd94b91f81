"""Verdicts and results. These hold only text and numbers, so that they can be stored."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Verdict(StrEnum):
    """From the weakest to the strongest."""

    ERROR = "error"
    ILL_SHAPED = "ill-shaped"
    REFUTED = "refuted"
    UNDECIDED = "undecided"
    REPORTED = "reported"
    CONDITIONAL = "conditional"
    TESTED = "tested"
    PROVED = "proved"

    @property
    def strength(self) -> int:
        return list(Verdict).index(self)

    @property
    def passes(self) -> bool:
        return self is Verdict.PROVED

    @property
    def holds(self) -> bool:
        """Nothing was found against it, with or without a proof."""
        return self in (Verdict.PROVED, Verdict.TESTED)

    @property
    def fails(self) -> bool:
        return self in (Verdict.REFUTED, Verdict.ILL_SHAPED)

    @property
    def is_judged(self) -> bool:
        return self is not Verdict.REPORTED

    @property
    def outcome(self) -> str:
        if self is Verdict.ERROR:
            return "ERROR"
        return "PASS" if self.passes else "FAIL" if self.fails else "OPEN"


class Role(StrEnum):
    """What a statement of a reviewed document does."""

    DEFINITION = "definition"
    ASSUMPTION = "assumption"
    STEP = "step"


class Cause(StrEnum):
    """Why a review left a step open."""

    NOT_FOLLOWED = "needs more than algebra and what was read"
    RELATION = "a relation that is not followed"
    UNSTATED = "holds under an assumption that was not seen stated"
    UNPROVED = "holds at the points tried, without a proof"
    AFTER_A_SLIP = "disagrees with a finding above"
    GAP = "a theorem whose proof has a step that is not proved"
    NO_RELATION = "states no relation"
    UNREAD = "could not be read"
    TOO_HARD = "too large to check"


class Basis(StrEnum):
    """What a line of an inferred reading rests on."""

    STATED = "stated"  # in the text
    EQUATION = "equation"  # an earlier one
    USE = "use"
    CONVENTION = "convention"


@dataclass(frozen=True)
class Origin:
    basis: Basis
    about: str = ""  # the name or the premise, by which its place is looked up
    place: str = ""

    def __str__(self) -> str:
        if self.basis in (Basis.STATED, Basis.EQUATION):
            return f"stated {'at' if ':' in self.place else 'in'} {self.place or 'the text'}"
        return "forced by use" if self.basis is Basis.USE else "a convention"


@dataclass(frozen=True)
class Place:
    """A stretch of one of the texts that the user typed for a claim."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Step:
    rule: str
    expression: str


@dataclass(frozen=True)
class Link:
    """One link of a chain, with its own verdict."""

    statement: str
    verdict: Verdict
    line: int = 0  # in a review


@dataclass(frozen=True)
class Evidence:
    sizes: tuple[dict[str, int], ...]
    samples: int
    digits: int | None  # None if exact


@dataclass(frozen=True)
class Repair:
    """The user's own text, edited so that it holds."""

    check: str
    given: tuple[str, ...] = ()
    says: str = ""
    proved: bool = True  # or else only tested


@dataclass(frozen=True)
class Result:
    """All that checking one statement found. Formulas are LaTeX; `message` is plain text."""

    verdict: Verdict
    message: str = ""
    statement: str = ""  # as read
    given: tuple[str, ...] = ()  # the lines that it needs, as read
    place: Place | None = None  # of an error or a misfit
    conditions: tuple[str, ...] = ()  # side conditions, of both sides
    missing: tuple[str, ...] = ()  # for `conditional`: the lines to add
    steps: tuple[Step, ...] = ()
    theorems: tuple[str, ...] = ()
    provisos: tuple[str, ...] = ()
    evidence: Evidence | None = None
    links: tuple[Link, ...] = ()
    failed_step: int | None = None
    counterexample: dict[str, Any] | None = None
    sides: tuple[Any, Any] | None = None  # both sides' values at the counterexample
    residual: str = ""  # left minus right
    repairs: tuple[Repair, ...] = ()
    remarks: tuple[str, ...] = ()  # carried slips, other conventions
    closed_form: str = ""  # the answer to a `?`
    unneeded: tuple[str, ...] = ()  # on request, the assumptions that a pass did not need
    measured: bool = False  # for `tested`: all that is unproved is an experiment's figures
    origins: tuple[Origin, ...] = ()  # of the lines of `given`, where those were inferred
    follows_from: tuple[str, ...] = ()  # the places of the earlier statements that it used
    cause: Cause | None = None
    seconds: float = field(default=0.0, compare=False)

    @property
    def passes(self) -> bool:
        return self.verdict.passes or (self.verdict.holds and self.measured)

    @property
    def outcome(self) -> str:
        return "PASS" if self.passes else self.verdict.outcome

    def of(self, link: Link) -> Result:
        return Result(link.verdict, statement=link.statement, measured=self.measured)
