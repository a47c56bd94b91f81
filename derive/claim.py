"""A claim as the user typed it, before any of its mathematics is read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

NO_GIVEN = "no `given` is in scope; `derive review FILE` needs none"  # a claim's `reason`


@dataclass(frozen=True)
class Remark:
    """Something that was not read, such as a missing `\\input`."""

    file: Path
    line: int
    message: str


@dataclass(frozen=True)
class Question:
    """The texts that decide one verdict."""

    check: str
    given: tuple[str, ...] = ()
    wrt: tuple[str, ...] = ()
    macros: str = ""


@dataclass(frozen=True)
class Claim:
    id: str
    line: int = 1
    check: str = ""
    given: tuple[str, ...] = ()  # the shared lines, then its own
    wrt: tuple[str, ...] = ()
    macros: str = ""
    corrected: str = ""
    uses: tuple[str, ...] = ()
    experiment: str = ""
    reason: str = ""
    expect: str = "pass"
    says: str = ""
    ref: str = ""
    meta: Mapping[str, Any] = field(default_factory=dict)
    file: Path | None = None  # where it stands, if a document includes it from another file
    error: str = ""  # why it could not be loaded
    culprit: str = ""  # the text of the file that the error is about
    # For each of its texts that is a display of its file: the offset there of every character.
    offsets: Mapping[str, Sequence[int]] = field(default_factory=dict, compare=False, repr=False)

    @property
    def is_undeclared(self) -> bool:
        return self.reason == NO_GIVEN

    @property
    def question(self) -> Question:
        return Question(self.check, self.given, self.wrt, self.macros)


@dataclass(frozen=True)
class Citation:
    file: Path
    line: int
    claim: str  # NAME:id
    verdict: str
    fingerprint: str
    equation: str = ""  # the display equation above it, if there is one
    macros: str = ""


@dataclass(frozen=True)
class Document:
    """A claim file or a note."""

    path: Path
    name: str
    claims: tuple[Claim, ...] = ()
    title: str = ""
    source: str = ""
    citations: tuple[Citation, ...] = ()
    definitions: int = 0  # how many of a note's equations are definitions
    remarks: tuple[Remark, ...] = ()

    @property
    def declares_nothing(self) -> bool:
        has_given = any(claim.given for claim in self.claims)
        return not has_given and any(claim.is_undeclared for claim in self.claims)
