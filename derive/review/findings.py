"""Positive evidence that a link which does not hold has a slip, and was not merely misread."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import islice, product
from typing import NamedTuple

from derive.infer.lowering import Depth
from derive.infer.shaping import Clash
from derive.infer.spelling import Key, names_in
from derive.read.syntax.edits import Edit
from derive.read.syntax.nodes import Syntax
from derive.review import bell_curves
from derive.review.alignment import item_key
from derive.review.copying import NearCopy, interruptions, near_copies
from derive.review.drafts import Draft
from derive.review.links import CLOSEST, Link
from derive.review.mending import Attempt, failure, mended_by, mends
from derive.review.readings import Reading, Style, holding
from derive.review.screening import Screen
from derive.review.small_edits import renamings, small_edits
from derive.review.step import Misfit
from derive.tree import build

_MOST_INTEGRALS = 80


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
    style, typed = Style(prefers_scalars=not draft.has_transposes), draft.as_typed(copy.edit)
    outline = style.outline(pair) if typed and pair.is_link else None
    if not typed or outline is None or Link(pair, link.premises, link.screen).holding():
        return None
    failing = failure(pair, outline, style, link.screen)
    why = f"this part is otherwise a copy of {original}"
    return Slip(typed, side, failing, None, why) if failing else None


def misnamed(link: Link, strays: Collection[Key]) -> Slip | None:
    """A name that the paper has nowhere else, in the place of one that makes the link hold."""
    for draft, side in product([link.draft, *link.unfolded[:1]] if strays else (), (1, 0)):
        own, other = draft.tree.children[side], draft.tree.children[1 - side]
        here, there = names_in(own.tokens), names_in(other.tokens)
        for stray in (name for name in strays if name in here and name not in there):
            for edit in renamings(own, stray, other):
                new, typed = draft.edited(edit), draft.as_typed(edit)
                is_telling = typed and new.is_link and (new.premises or not new.is_tautology)
                is_circular = other.head.kind is Syntax.NAME and edit[0].new == (other.head.text,)
                if is_circular or not (
                    typed and is_telling and (mended := holding(new, link.screen))
                ):
                    continue
                outline = mended.style.outline(draft)
                if failing := outline and failure(draft, outline, mended.style, link.screen):
                    return Slip(
                        typed,
                        side,
                        failing,
                        mended,
                        "a name that is used nowhere else stands for another",
                    )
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
    """A density whose mass is not 1, on the line or on half of it, but is after one small edit."""
    if not bell_curves.is_bell_curve(*draft.tree.children):
        return None
    style = Style(Depth.LITERAL, prefers_scalars=True)
    whole, half = (bell_curves.total_mass(draft, lower) for lower in (r"-\infty", "0"))
    found = [
        (o := style.outline(each)) and failure(each, o, style, screen) for each in (whole, half)
    ]
    if not (isinstance(failing := found[0], Reading) and isinstance(found[1], Reading)):
        return None
    body = whole.tree.children[1].inside
    for edit in islice(small_edits([body], None), _MOST_INTEGRALS):
        typed, attempt = (
            whole.as_typed(edit),
            Attempt(whole, style, 1, edit, failing, set()),
        )
        if typed and (mended := mended_by(attempt, screen)):
            return Slip(typed, 1, failing, mended, "it integrates to 1 after one small edit")
    return None


def misfitting(misfit: Misfit) -> Slip:
    return Slip(misfit.edit, 1, Clash(build.TRUE, misfit.message), None, "")
