"""The verdict on one link of a step: a reading under which it holds, or else evidence of a slip."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, product
from typing import NamedTuple

from derive.infer.lowering import Depth
from derive.infer.model import Model, Outline
from derive.infer.shaping import Clash
from derive.infer.spelling import is_transposed
from derive.read.names.built_in import MOMENTS
from derive.read.syntax.edits import Edit
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.readings import Likelihood, rivals
from derive.read.tokens.spelling import word_of
from derive.review.alignment import carried
from derive.review.congruence import insides
from derive.review.conventions import conventions
from derive.review.copying import near_copies
from derive.review.drafts import Draft
from derive.review.screening import Screen, lone_atoms
from derive.review.slips import rarer_edits, small_edits
from derive.review.step import TRANSPOSE, Premise
from derive.review.unfolding import unfoldings
from derive.tree import Op, walk

_MOST_RIVALS = 16
_MOST_SHAPES = 3
_MOST_SEARCHES = 3  # drafts of one link in which a slip is looked for
_MOST_EDITS = 240  # of one side


class Style(NamedTuple):
    """One way to take a draft."""

    depth: Depth = Depth.PLAIN
    prefers_scalars: bool = False
    by_convention: bool = False


class Reading(NamedTuple):
    draft: Draft
    model: Model
    style: Style
    is_strained: bool = False  # its brackets go against the usual rules


class Holds(NamedTuple):
    """Under these readings, which together make up the link, it passed the screen."""

    readings: Sequence[Reading]


class Slip(NamedTuple):
    edit: Edit  # of the equation as it was typed
    side: int
    failing: Reading | Clash
    mended: Reading | None
    why: str = "one small edit mends it"


@dataclass
class Link:
    typed: Draft
    premises: Sequence[Premise]
    screen: Screen
    rows: Sequence[Premise] = ()

    @cached_property
    def draft(self) -> Draft:
        """With the brackets that its author most likely meant."""
        usual = [r for r in rivals(self.typed.tree) if r.likelihood is Likelihood.USUAL]
        edit = tuple(dict.fromkeys(splice for rival in usual for splice in rival.edit))
        bracketed = self.typed.edited(edit) if edit else self.typed
        return bracketed if bracketed.is_link and not bracketed.source.faults else self.typed

    @cached_property
    def _unfolded(self) -> list[Draft]:
        return unfoldings(self.draft, [*self.premises, *conventions([self.draft.tree])])

    @cached_property
    def _versions(self) -> list[list[Draft]]:
        """Each is a list of links that together give this one."""
        drafts = [self.draft, *self._unfolded]
        drafts += [replace(self.draft, hypothesis=row) for row in self.rows]
        versions = (
            each
            for draft in drafts
            for each in ([draft], [] if draft.hypothesis else insides(draft))
        )
        return [each for each in versions if each and not any(map(_is_hopeless, each))]

    def holding(self) -> Holds | None:
        for version in self._versions:
            readings = []
            for draft in version:
                if not (reading := self._holding(draft)):
                    break
                readings.append(reading)
            else:
                return Holds(readings)
        for draft, *others in self._versions[:_MOST_SEARCHES]:
            if not others and (reading := self._holding_otherwise(draft)):
                return Holds([reading])
        return None

    def _holding(self, draft: Draft, shapes: int = 1) -> Reading | None:
        for style, outline in _outlines(draft):
            if lone_atoms(outline):
                continue
            seen = []
            for prefers_scalars in (False, True):
                for model in _models(outline, prefers_scalars, shapes):
                    if model.statement not in seen and self.screen.holds(model):
                        return Reading(
                            draft, model, style._replace(prefers_scalars=prefers_scalars)
                        )
                    seen.append(model.statement)
                if not draft.usage.has_arrays or any(map(is_transposed, draft.tree.walk())):
                    break
        return None

    def _holding_otherwise(self, draft: Draft) -> Reading | None:
        """Under another plausible reading of its brackets, its functions or its shapes."""
        others = [self.typed] * (draft is self.draft and draft is not self.typed)
        others += _rebracketed(draft, Likelihood.PLAUSIBLE)
        others += [replace(draft, usage=draft.usage.toggling(name)) for name in _callable(draft)]
        known = {other.key for other in others}
        loose = [each for each in _rebracketed(draft, Likelihood.LOOSE) if each.key not in known]
        for other in (*others, *loose):
            if other.is_link and (reading := self._holding(other)):
                return reading._replace(is_strained=other in loose)
        return self._holding(draft, _MOST_SHAPES) if draft.usage.has_arrays else None

    def slip(self, sides: Sequence[int]) -> Slip | None:
        """One small edit, on one of these sides, that makes the link hold."""
        solving = [version for version in self._versions if version[0].hypothesis]
        others = [version for version in self._versions if not version[0].hypothesis]
        rival = _rebracketed(others[0][0], Likelihood.PLAUSIBLE)[:1] if others else []
        for version in (*others[:_MOST_SEARCHES], *filter(None, [rival]), *solving):
            failing = [draft for draft in version if len(version) == 1 or not self._holding(draft)]
            if len(failing) == 1 and (found := self._slip(failing[0], sides)):
                return found
        return None

    def miscopy(self, sides: Sequence[int]) -> Slip | None:
        """A part that differs from its counterpart by one small edit, and is not equal to it."""
        for draft, side in product([self.typed, *self._unfolded[:2]], sides):
            own, other = draft.tree.children[side], draft.tree.children[1 - side]
            for part, original, edit in islice(near_copies(own, other), _MOST_SEARCHES):
                pair = Draft.of(draft.tokens(original), "=", draft.tokens(part), draft.usage)
                outline = _outline(pair, Style()) if pair.is_link else None
                if outline is None or Link(pair, self.premises, self.screen).holding():
                    continue
                style = Style(prefers_scalars=not any(map(is_transposed, pair.tree.walk())))
                failing, typed = self._failing(pair, outline, style), draft.as_typed(edit)
                if failing and typed:
                    why = "this part is otherwise a copy of one on the other side"
                    return Slip(typed, side, failing, None, why)
        return None

    def detour(self, following: Link) -> Slip | None:
        """Its right side, if the chain holds without it and it has no name of its own."""
        first = self.typed.tree.inside
        last = following.typed.tokens(following.typed.tree.children[1])
        short = Draft.of(self.typed.tokens(first), "=", last, self.typed.usage)
        outline = _outline(self.draft, Style())
        if not short.is_link or outline is None or not (holds := self._holding(short)):
            return None
        known = {atom.text for atom in holds.model.atoms}
        failing = self._failing(self.draft, outline, holds.style)
        if not isinstance(failing, Reading) or known != {a.text for a in failing.model.atoms}:
            return None
        return Slip((), 1, failing, None, "the chain holds without this member")

    def _slip(self, draft: Draft, sides: Sequence[int]) -> Slip | None:
        is_closest = not draft.hypothesis and draft in (self.draft, *self._unfolded[:1])
        has_arrays = any(map(is_transposed, draft.tree.walk()))
        for style, outline in _outlines(draft):
            style = style._replace(prefers_scalars=not has_arrays)
            # Only an edit inside such a part can make it one with another.
            atoms = outline.lowering.atoms.by_name
            lone = [atoms[name].node for name in lone_atoms(outline)]
            if len(lone) > 2 or any(n and n.kind is Syntax.NAME and not n.sub for n in lone):
                continue
            if (failing := self._failing(draft, outline, style)) is None:
                continue
            has_slopes = any(node.op is Op.DERIVATIVE for node in walk(outline.statement))
            # A gradient is a row to some authors and a column to others.
            mark = TRANSPOSE if draft.usage.has_arrays and not has_slopes else None
            for side in sides:
                own, other = draft.tree.children[side], draft.tree.children[1 - side]
                if not lone and self._has_more(failing, 1 - side):
                    continue
                if style.depth is Depth.LITERAL and any(
                    node.kind is Syntax.INTEGRAL for node in own.walk()
                ):
                    continue  # each edit would take a quadrature
                same = carried(own, other)
                candidates = small_edits(own.parts(Syntax.SUM), mark)
                if is_closest and isinstance(failing, Reading):
                    candidates = chain(candidates, rarer_edits(own, _scalars(failing.model)))
                edits = (
                    edit
                    for edit in candidates
                    if _touches(edit, lone) and not _is_inside(edit, same)
                )
                for edit in islice(edits, _MOST_EDITS):
                    typed = draft.as_typed(edit)
                    if typed and (mended := self._mended(draft.edited(edit), style)):
                        return Slip(typed, side, failing, mended)
        return None

    def _has_more(self, failing: Reading | Clash, side: int) -> bool:
        """Whether this side depends on a name that the other lacks, which no edit there mends."""
        return (
            isinstance(failing, Reading)
            and not failing.model.hypotheses
            and self.screen.depends_on_its_own(failing.model, side)
        )

    def _failing(self, draft: Draft, outline: Outline, style: Style) -> Reading | Clash | None:
        try:
            model = next(outline.models(prefers_scalars=style.prefers_scalars))
        except Clash as clash:
            return clash
        return Reading(draft, model, style) if self.screen.holds(model) is False else None

    def _mended(self, draft: Draft, style: Style) -> Reading | None:
        if not draft.is_link or (draft.is_tautology and not draft.premises):
            return None
        outline = _outline(draft, style)
        if outline is None or lone_atoms(outline):
            return None
        model = next(_models(outline, style.prefers_scalars, 1), None)
        return Reading(draft, model, style) if model and self.screen.holds(model) else None


def _scalars(model: Model) -> list[str]:
    names = (a for a in model.atoms if a.node and a.node.kind is Syntax.NAME and not a.ranges)
    return [atom.text for atom in names if model.shaping.shape(atom.name).is_scalar]


def _rebracketed(draft: Draft, least: Likelihood) -> list[Draft]:
    """With one habit of writing read the other way throughout, or in one place."""
    found = [rival for rival in rivals(draft.tree) if rival.likelihood >= least][:_MOST_RIVALS]
    edits = []
    for kind in dict.fromkeys(rival.kind for rival in found):
        alike = {rival.site.start: rival.edit for rival in reversed(found) if rival.kind == kind}
        edits.append(tuple(splice for edit in alike.values() for splice in edit))
    edits += [rival.edit for rival in found]
    drafts = map(draft.edited, dict.fromkeys(edits))
    return [each for each in drafts if each.is_link and not each.source.faults]


def _touches(edit: Edit, parts: Sequence[Node | None]) -> bool:
    at = edit[0].part.start
    return not parts or any(node and node.part.start <= at <= node.part.stop for node in parts)


def _is_inside(edit: Edit, parts: Sequence[range]) -> bool:
    at = edit[0].part
    return any(part.start < at.start and at.stop < part.stop for part in parts)


def _is_hopeless(draft: Draft) -> bool:
    wipes = (Syntax.DERIVATIVE, Syntax.OPERATOR, Syntax.INTEGRAL, Syntax.AT)
    has_wiper = any(
        (node.kind in wipes and node.text not in (r"\sum", r"\prod"))
        or MOMENTS.get(word_of(node.text) or node.text, "E") != "E"
        or (node.sub and node.sup and node.kind is Syntax.SCRIPTS)
        for node in draft.tree.walk()
    )
    return bool(draft.lone_names) and not has_wiper and not _has_law(draft)


def _has_law(draft: Draft) -> bool:
    return any(node.argument and node.head.text in draft.lone_names for node in draft.tree.walk())


def _outline(draft: Draft, style: Style) -> Outline | None:
    return draft.outline(style.depth, by_convention=style.by_convention)


def _outlines(draft: Draft) -> Iterator[tuple[Style, Outline]]:
    if (first := _outline(draft, Style())) is None:
        return
    yield Style(), first
    styles = [Style(Depth.DETAILED)] * first.lowering.has_detailed_reading
    styles += [Style(Depth.LITERAL)] * first.lowering.has_literal_reading
    styles += [Style(by_convention=True)] * any(
        a.is_random for a in first.lowering.atoms.by_name.values()
    )
    for style in styles:
        if (outline := _outline(draft, style)) and outline.statement != first.statement:
            yield style, outline


def _models(outline: Outline, prefers_scalars: bool, count: int) -> Iterator[Model]:
    try:
        yield from islice(outline.models(prefers_scalars=prefers_scalars), count)
    except Clash:
        return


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
    return list(dict.fromkeys(names))[:3]
