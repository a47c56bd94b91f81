"""The ways to take one draft, and whether it passes the numeric screen in any of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from derive.infer.doubts import Doubts
from derive.infer.lowering import Depth
from derive.infer.model import Model, Outline
from derive.infer.origins import reading_lines
from derive.infer.shaping import Clash
from derive.infer.spelling import printed
from derive.read.syntax.nodes import Syntax
from derive.read.syntax.readings import Likelihood, rivals
from derive.results import Basis, Origin, Result
from derive.review.drafts import Draft
from derive.review.screening import Screen, lone_atoms

_MOST_RIVALS = 12
_MOST_CALLS = 3  # names that are tried both as functions and as factors
MOST_SHAPES = 3


class Style(NamedTuple):
    depth: Depth = Depth.PLAIN
    prefers_scalars: bool = False
    by_convention: bool = False  # in a mean, only what is known to be random is so

    def outline(self, draft: Draft, wary: Doubts | None = None) -> Outline | None:
        return draft.outline(self.depth, by_convention=self.by_convention, wary=wary)

    def models(self, outline: Outline, count: int = 1) -> Iterator[Model]:
        try:
            yield from islice(outline.models(prefers_scalars=self.prefers_scalars), count)
        except Clash:
            return


class Reading(NamedTuple):
    draft: Draft
    model: Model
    style: Style
    is_strained: bool = False  # its brackets go against the usual rules

    def describing(self, result: Result) -> Result:
        """The result, with this reading's statement and lines."""
        draft, lines = self.draft, dict(reading_lines(self.model))
        for premise in filter(None, (*draft.premises, draft.hypothesis)):
            is_stated = premise.number is not None
            stated = Origin(Basis.EQUATION, str(premise.number))
            lines[premise.text] = stated if is_stated else Origin(Basis.CONVENTION)
        if draft.up_to:
            lines[draft.up_to.text] = Origin(Basis.CONVENTION)
        statement = printed(draft.source.texts)
        return replace(result, statement=statement, given=(*lines,), origins=(*lines.values(),))


def outlines(draft: Draft) -> Iterator[tuple[Style, Outline]]:
    """From the most general on, and only those that differ."""
    if (first := Style().outline(draft)) is None:
        return
    yield Style(), first
    low, seen = first.lowering, [first.statement]
    styles = [Style(Depth.DETAILED)] * low.has_detailed_reading
    styles += [Style(Depth.LITERAL)] * low.has_literal_reading
    styles += [Style(by_convention=True)] * any(a.is_random for a in low.atoms.by_name.values())
    for style in styles:
        if (outline := style.outline(draft)) and outline.statement not in seen:
            seen.append(outline.statement)
            yield style, outline


def holding(draft: Draft, screen: Screen, shapes: int = 1) -> Reading | None:
    may_be_scalar = draft.usage.has_arrays and not draft.has_transposes
    for plain, outline in outlines(draft):
        seen = []
        styles = [plain, *[plain._replace(prefers_scalars=True)] * may_be_scalar]
        for style in () if lone_atoms(outline) else styles:
            for model in style.models(outline, shapes):
                if model.statement not in seen and screen.holds(model):
                    return Reading(draft, model, style)
                seen.append(model.statement)
    return None


def holding_otherwise(draft: Draft, screen: Screen) -> Reading | None:
    """Under another plausible reading of its brackets, its functions or its shapes."""
    others = rebracketed(draft, Likelihood.PLAUSIBLE)
    known = {other.key for other in others}
    others += [replace(draft, usage=draft.usage.toggling(name)) for name in _callable(draft)]
    loose = [each for each in rebracketed(draft, Likelihood.LOOSE) if each.key not in known]
    for other in (*others, *loose):
        if other.is_link and (reading := holding(other, screen)):
            return reading._replace(is_strained=other in loose)
    return holding(draft, screen, MOST_SHAPES) if draft.usage.has_arrays else None


def as_usual(draft: Draft) -> Draft:
    """With the brackets that its author most likely meant."""
    usual = (rival for rival in rivals(draft.tree) if rival.likelihood is Likelihood.USUAL)
    edit = tuple(dict.fromkeys(splice for rival in usual for splice in rival.edit))
    bracketed = draft.edited(edit) if edit else draft
    return bracketed if bracketed.is_link and not bracketed.source.faults else draft


def rebracketed(draft: Draft, least: Likelihood) -> list[Draft]:
    """With one habit of writing read the other way throughout, or in one place."""
    found = [rival for rival in rivals(draft.tree) if rival.likelihood >= least][:_MOST_RIVALS]
    edits = []
    for kind in dict.fromkeys(rival.kind for rival in found):
        alike = {rival.site.start: rival.edit for rival in reversed(found) if rival.kind == kind}
        edits.append(tuple(splice for edit in alike.values() for splice in edit))
    edits += [rival.edit for rival in found]
    drafts = map(draft.edited, dict.fromkeys(edits))
    return [each for each in drafts if each.is_link and not each.source.faults]


def _callable(draft: Draft) -> list[str]:
    """The names before a round bracket that may be functions or factors."""
    texts = draft.source.texts
    names = (
        node.text
        for node in draft.tree.walk()
        if node.kind is Syntax.NAME
        and texts[node.part.stop : node.part.stop + 1] == ["("]
        and not draft.usage.is_operator(node)
    )
    return list(dict.fromkeys(names))[:_MOST_CALLS]
