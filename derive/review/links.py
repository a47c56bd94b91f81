"""One link of a step, in its versions: as typed, with premises written in, or from a row."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from derive.read.names.built_in import MOMENTS
from derive.read.syntax.nodes import Node, Syntax
from derive.review.congruence import insides
from derive.review.constancy import Slack
from derive.review.conventions import conventions
from derive.review.drafts import Draft
from derive.review.optima import objectives
from derive.review.readings import Reading, as_usual, holding, holding_otherwise
from derive.review.screening import Screen
from derive.review.step import Premise
from derive.review.unfolding import unfoldings

CLOSEST = 3  # versions in which other readings, and slips, are looked for

Version = list[Draft]  # links that together give the one that was typed


class Holds(NamedTuple):
    """Under these readings, which together make up the link, it passed the screen."""

    readings: Sequence[Reading]


@dataclass
class Link:
    typed: Draft
    premises: Sequence[Premise]
    screen: Screen
    rows: Sequence[Premise] = ()
    cases: Sequence[Premise] = ()

    @cached_property
    def draft(self) -> Draft:
        return as_usual(self.typed)

    @cached_property
    def unfolded(self) -> list[Draft]:
        premises = [*self.premises, *conventions(self.draft.tree, self.premises, self.draft.usage)]
        return list(map(as_usual, unfoldings(self.draft, premises)))

    @cached_property
    def versions(self) -> list[Version]:
        drafts = (self.draft, *self.unfolded)
        found = (each for draft in drafts for each in _versions(draft))
        return [each for each in found if each and not any(map(_is_hopeless, each))]

    @cached_property
    def from_rows(self) -> list[Version]:
        drafts = (replace(self.draft, hypothesis=row) for row in self.rows)
        return [[draft] for draft in drafts if not _is_hopeless(draft)]

    def holding(self) -> Holds | None:
        return self.holding_as_usual() or self._holding_otherwise()

    def holding_as_usual(self) -> Holds | None:
        if reading := not _is_hopeless(self.draft) and holding(self.draft, self.screen):
            return Holds([reading])
        others = [[self.typed]] * (self.draft is not self.typed)
        others += [each for each in self.versions if each != [self.draft]]
        letters = {*self.draft.source.texts} if not self.draft.up_to else set()
        cases = (case for case in self.cases if case.left[0].text in letters)
        in_cases = ([replace(self.draft, hypothesis=case)] for case in cases)
        for version in (*others, *self.from_rows, *in_cases):
            readings = []
            for draft in version:
                if not (found := holding(draft, self.screen)):
                    break
                readings.append(found)
            else:
                return Holds(readings)
        return None

    def _holding_otherwise(self) -> Holds | None:
        for draft, *more in self.versions[:CLOSEST]:
            if not more and (found := holding_otherwise(draft, self.screen)):
                return Holds([found])
        return None


def _versions(draft: Draft) -> Iterator[Version]:
    yield [draft]
    if not draft.up_to:
        yield insides(draft)
        yield from (objectives(draft, Slack.TERM, logs=side) for side in (None, 0, 1))
        yield objectives(draft, Slack.SCALE) + objectives(draft, Slack.ORDER)


def _is_hopeless(draft: Draft) -> bool:
    """Whether it has a name just once, and nothing that could make that one vanish."""
    lone = draft.lone_names
    return bool(lone) and not any(_may_absorb(node, lone) for node in draft.tree.walk())


def _may_absorb(node: Node, lone: Sequence[str]) -> bool:
    if node.kind in (Syntax.DERIVATIVE, Syntax.OPERATOR, Syntax.INTEGRAL, Syntax.AT):
        return node.text not in (r"\sum", r"\prod")
    if node.kind is Syntax.SCRIPTS:
        return bool(node.sub and node.sup)  # the ends of an antiderivative
    is_spread = MOMENTS.get(node.word, "E") != "E"
    return is_spread or (node.argument is not None and node.head.text in lone)  # a named law
