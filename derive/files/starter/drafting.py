"""Draft a paper's claims, and `given` lines under which they can be read.

The reader leads: it stops at the first name that it lacks, the likeliest line for that name is
added, and it reads again. If the shapes then do not fit, the next likeliest is tried.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from derive.claim import Claim, Question
from derive.files import FileError, load, load_papers
from derive.files.notes.claims import NO_GIVEN
from derive.files.starter.usage import Macros, Proposal, Usage
from derive.paper import Equation, Passage, Prose
from derive.read import ReadError, read_problem

_READINGS = 150  # for one equation

Chosen = dict[str, Proposal]  # by the name that each declares


@dataclass(frozen=True)
class Draft:
    title: str
    macros: str
    proposed: dict[str, str]  # each line, and where it comes from
    claims: list[Claim]


def draft(path: Path) -> Draft:
    document = load(path)
    parts = [part for paper in load_papers([path]) for part in getattr(paper, "parts", ())]
    macros = Macros(part.macros for part in parts if isinstance(part, Passage))
    equations = [" ".join(part.text.split()) for part in parts if isinstance(part, Equation)]
    prose = (part.text for part in parts if isinstance(part, Prose))
    usage = Usage(
        equations, [m for text in prose for m in re.finditer(r"\$([^$]+)\$", text)], macros
    )

    chosen: Chosen = {}
    drafted = {claim.id: claim for claim in document.claims if claim.check}
    # Equations that show their shapes go first: scalars would fit any that do not.
    for claim in sorted(drafted.values(), key=lambda claim: -usage.telling(claim.check)):
        if claim.reason == NO_GIVEN and usage.is_update(claim.check):
            drafted[claim.id] = replace(claim, reason="taken as an update rule", given=())
        elif claim.reason == NO_GIVEN:
            search = _Search(claim, usage, macros)
            found = search.run(chosen)
            chosen = found or chosen
            reason = f"not read yet: {search.first_error}" if found is None else ""
            drafted[claim.id] = replace(claim, reason=reason, given=())
    proposed = {line: each.origin for each in _in_order(chosen) for line in each.lines}
    as_definitions = {each.equation for each in chosen.values()}
    claims = [
        claim if claim.given else replace(claim, given=tuple(proposed))
        for claim in drafted.values()
        if claim.check not in as_definitions
    ]
    if not claims:
        raise FileError("found no display equation to check, only definitions or none", path)
    texts = [text for claim in claims for text in (claim.check, *claim.given, *claim.wrt)]
    return Draft(document.title, macros.needed_by(texts), proposed, claims)


def _in_order(chosen: Chosen) -> list[Proposal]:
    return sorted(chosen.values(), key=lambda each: each.rank)


class _Search:
    def __init__(self, claim: Claim, usage: Usage, macros: Macros) -> None:
        self.claim = claim
        self.usage = usage
        self.macros = macros
        self.readings = 0
        self.first_error = ""

    def run(self, chosen: Chosen) -> Chosen | None:
        self.readings += 1
        given = tuple(line for each in _in_order(chosen) for line in each.lines)
        macros = self.macros.needed_by([self.claim.check, *given, *self.claim.wrt])
        try:
            read_problem(Question(self.claim.check, given, self.claim.wrt, macros))
        except ReadError as error:
            for more in self._extensions(error, chosen):
                if self.readings < _READINGS and (found := self.run(more)) is not None:
                    return found
            self.first_error = self.first_error or error.message
            return None
        return chosen

    def _extensions(self, error: ReadError, chosen: Chosen) -> Iterator[Chosen]:
        name = self.usage.name_at(error.place) if error.place else None
        if name and name not in chosen:
            for proposal in self.usage.proposals(name, chosen.values()):
                yield {**chosen, name: proposal}
