"""Positive evidence that a link which does not hold has a slip, and was not merely misread."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, product
from typing import NamedTuple

from derive.infer.lowering import Depth
from derive.infer.shaping import Clash
from derive.infer.spelling import Key
from derive.read.syntax.edits import Edit, edited_tokens
from derive.read.syntax.nodes import Node
from derive.review.alignment import item_key
from derive.review.copying import NearCopy, interruptions, near_copies, sign_changes
from derive.review.drafts import Draft
from derive.review.links import CLOSEST, Link
from derive.review.mending import Attempt, failure, mended_by, mends
from derive.review.readings import Reading, Style, holding
from derive.review.screening import Screen
from derive.review.small_edits import small_edits
from derive.review.step import Misfit
from derive.review.supports import total_masses
from derive.review.twins import lost_parts, nearly_defined, nearly_shared, wrong_names
from derive.tree import build

_MOST_INTEGRALS = 80
_MOST_TWINS = 4
_MOST_PLACES = 8  # for a lost part


class Slip(NamedTuple):
    edit: Edit  # of the equation as it was typed
    side: int
    failing: Reading | Clash
    mended: Reading | None
    why: str


def mendable(link: Link, sides: Sequence[int], *, is_alone: bool = False) -> Slip | None:
    """One small edit, on one of these sides, makes it hold."""
    for attempt, typed, mended in islice(mends(link, sides), 1):
        draft = mended.draft
        is_symmetry = (link.typed.is_permutation or draft.is_permutation) and not draft.premises
        if not (is_alone and (is_symmetry or any(map(draft.repeats, link.rows)))):  # or it is news
            return Slip(typed, attempt.side, attempt.failing, mended, "one small edit mends it")
    return None


def miscopied(link: Link, sides: Sequence[int], *, is_alone: bool) -> Slip | None:
    """A part differs from its counterpart by one small edit, and is not equal to it."""
    for draft, side in product([link.typed, *link.unfolded], sides):
        own, other = draft.tree.children[side], draft.tree.children[1 - side]
        copies = {item_key(node) for node in link.typed.tree.children[1 - side].walk()}
        found = near_copies(own, other, is_alone=is_alone, is_typed=draft is link.typed)
        if draft is link.typed and not is_alone:
            found = chain(found, sign_changes(own, other))
        for copy in islice(found, CLOSEST):
            is_new = draft is link.typed or item_key(copy.part) not in copies
            if is_new and (slip := _unequal(copy, link, draft, side, "one on the other side")):
                return slip
    return None


def interrupted(link: Link, following: Link) -> Slip | None:
    """Its right side nearly has a part that stands in the members before and after it."""
    before, own = link.typed.tree.children
    copies = islice(interruptions(own, before, following.typed.tree.children[1]), CLOSEST)
    slips = (_unequal(copy, link, link.typed, 1, "one before and after it") for copy in copies)
    return next(filter(None, slips), None)


def _unequal(copy: NearCopy, link: Link, draft: Draft, side: int, original: str) -> Slip | None:
    pair = Draft.of(draft.tokens(copy.original), "=", draft.tokens(copy.part), draft.usage)
    typed, why = draft.as_typed(copy.edit), f"this part is otherwise a copy of {original}"
    failing = typed and _failure_of(pair, link, has_transposes=draft.has_transposes)
    return Slip(typed, side, failing, None, why) if typed and failing else None


def _failure_of(pair: Draft, link: Link, *, has_transposes: bool = False) -> Reading | Clash | None:
    """That two parts differ, whatever the premises say."""
    style = Style(prefers_scalars=not has_transposes)
    outline = style.outline(pair) if pair.is_link else None
    if outline is None or Link(pair, link.premises, link.screen).holding():
        return None
    return failure(pair, outline, style, link.screen)


def mistaken(link: Link, sides: Sequence[int], *, is_alone: bool) -> Slip | None:
    """A part is nearly one that the text accounts for, and with that one the link holds."""
    for side, part, edit in islice(_near_misses(link, sides), _MOST_TWINS):
        draft, typed = link.draft.edited(edit), link.draft.as_typed(edit)
        if not (typed and draft.is_link) or draft.is_tautology:
            continue
        holds = replace(link, typed=draft).holding_as_usual()
        if not holds or (is_alone and holds.readings[0].draft.is_tautology):  # or it is news
            continue
        twin = edited_tokens(part.source, edit, part.part)
        pair = Draft.of(link.draft.tokens(part), "=", twin, draft.usage)
        if failing := _failure_of(pair, link):
            why = "the step holds with a part that is nearly this one"
            return Slip(typed, side, failing, holds.readings[0], why)
    return None


def _near_misses(link: Link, sides: Sequence[int]) -> Iterator[tuple[int, Node, Edit]]:
    for side in sides:
        own = link.draft.tree.children[side]
        others = (draft.tree.children[1 - side] for draft in (link.draft, *link.unfolded))
        shared = (found for other in others for found in nearly_shared(own, other))
        for part, edit in dict.fromkeys(chain(nearly_defined(own, link.premises), shared)):
            yield side, part, edit


def misnamed(link: Link, strays: Collection[Key]) -> Slip | None:
    """A name that only one side has, in the place of one that makes the link hold."""
    for draft, side in product([link.draft, *link.unfolded[:1]], (1, 0)):
        own, other = draft.tree.children[side], draft.tree.children[1 - side]
        for edit in wrong_names(own, other, strays):
            new, typed = draft.edited(edit), draft.as_typed(edit)
            is_telling = new.is_link and (new.premises or not new.is_tautology)
            if typed and is_telling and (mended := holding(new, link.screen)):
                outline = mended.style.outline(draft)
                if failing := outline and failure(draft, outline, mended.style, link.screen):
                    return Slip(typed, side, failing, mended, "one name stands for another")
    return None


def incomplete(link: Link, following: Link) -> Slip | None:
    """Its right side lacks a part of the next member, with which both links hold."""
    own, last = link.typed.tree.children[1], following.typed.tree.children[1]
    for edit in islice(lost_parts(own, last), _MOST_PLACES):
        draft, typed = link.typed.edited(edit), link.typed.as_typed(edit)
        if not (typed and draft.is_link):
            continue
        member = draft.tokens(draft.tree.children[1])
        onward = Draft.of(member, "=", following.typed.tokens(last), draft.usage)
        holds = replace(following, typed=onward).holding_as_usual()
        if holds and replace(link, typed=draft).holding_as_usual():
            pair = Draft.of(link.typed.tokens(own), "=", member, draft.usage)
            if failing := _failure_of(pair, link, has_transposes=draft.has_transposes):
                return Slip(typed, 1, failing, None, "the chain holds with a part that it lacks")
    return None


def detour(link: Link, following: Link) -> Slip | None:
    """The chain holds without its right side, which has no name of its own."""
    typed, last = link.typed, following.typed.tokens(following.typed.tree.children[1])
    short = Draft.of(typed.tokens(typed.tree.inside), "=", last, typed.usage)
    if not short.is_link or not (holds := holding(short, link.screen)):
        return None
    outline = holds.style.outline(link.draft)
    failing = outline and failure(link.draft, outline, holds.style, link.screen)
    if not isinstance(failing, Reading):
        return None
    if {atom.text for atom in holds.model.atoms} != {atom.text for atom in failing.model.atoms}:
        return None
    return Slip((), 1, failing, None, "the chain holds without this member")


def unnormalised(draft: Draft, screen: Screen) -> Slip | None:
    """A density whose mass is 1 on no range that it may have, but is after one small edit."""
    style, found = Style(Depth.LITERAL, prefers_scalars=True), list[Reading]()
    for mass in total_masses(draft):
        outline = style.outline(mass)
        if not isinstance(each := outline and failure(mass, outline, style, screen), Reading):
            return None
        found.append(each)
    if not found:
        return None
    failing, whole = found[0], found[0].draft
    body = whole.tree.children[1].inside
    for edit in islice(small_edits([body], None), _MOST_INTEGRALS):
        typed, attempt = whole.as_typed(edit), Attempt(whole, style, 1, edit, failing, set())
        if typed and (mended := mended_by(attempt, screen)):
            return Slip(typed, 1, failing, mended, "its mass is 1 after one small edit")
    return None


def misfitting(misfit: Misfit) -> Slip:
    return Slip(misfit.edit, 1, Clash(build.TRUE, misfit.message), None, "")
