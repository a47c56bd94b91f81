"""Positive evidence that a link which does not hold has a slip, and was not merely misread."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice, product
from typing import NamedTuple

from derive.infer.lowering import Depth
from derive.infer.model import Outline
from derive.infer.shaping import Clash
from derive.infer.spelling import Key, names_in, printed
from derive.read.syntax import edits
from derive.read.syntax.edits import Edit
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.readings import Likelihood
from derive.read.tokens.source import Source
from derive.review import alone
from derive.review.alignment import carried, item_key
from derive.review.constancy import Slack
from derive.review.copying import near_copies
from derive.review.drafts import Draft
from derive.review.links import CLOSEST, Link
from derive.review.mends import rarer_edits, renamings, small_edits
from derive.review.optima import objectives
from derive.review.readings import Reading, Style, holding, outlines, rebracketed
from derive.review.screening import Screen, lone_atoms
from derive.review.step import TRANSPOSE
from derive.tree import Op, build, walk

_MOST_EDITS = 200  # of one side of one draft
_MOST_INTEGRALS = 80
_MOST_TRIED = 400  # in all the drafts of one link


class Slip(NamedTuple):
    edit: Edit  # of the equation as it was typed
    side: int
    failing: Reading | Clash
    mended: Reading | None
    why: str


class _Attempt(NamedTuple):
    draft: Draft
    style: Style
    side: int
    edit: Edit
    failing: Reading | Clash
    parts: set[str]  # that the failing draft leaves unread; an edit may bring in no others


def mendable(link: Link, sides: Sequence[int]) -> Slip | None:
    """One small edit, on one of these sides, makes it hold."""
    attempts = (each for draft in _failing_drafts(link) for each in _attempts(link, draft, sides))
    for attempt in islice(attempts, _MOST_TRIED):
        typed = attempt.draft.as_typed(attempt.edit)
        if typed and (mended := _mended(attempt, link.screen)):
            return Slip(typed, attempt.side, attempt.failing, mended, "one small edit mends it")
    return None


def miscopied(link: Link, sides: Sequence[int]) -> Slip | None:
    """A part differs from its counterpart by one small edit, and is not equal to it."""
    for draft, side in product([link.typed, *link.unfolded[:2]], sides):
        own, other = draft.tree.children[side], draft.tree.children[1 - side]
        copies = {item_key(node) for node in link.typed.tree.children[1 - side].walk()}
        for part, original, edit in islice(near_copies(own, other), CLOSEST):
            pair = Draft.of(draft.tokens(original), "=", draft.tokens(part), draft.usage)
            style, typed = Style(prefers_scalars=not draft.has_transposes), draft.as_typed(edit)
            is_new = draft is link.typed or item_key(part) not in copies
            outline = style.outline(pair) if typed and is_new and pair.is_link else None
            if not typed or outline is None or Link(pair, link.premises, link.screen).holding():
                continue
            if failing := _failing(pair, outline, style, link.screen):
                why = "this part is otherwise a copy of one on the other side"
                return Slip(typed, side, failing, None, why)
    return None


def misnamed(link: Link, strays: Collection[Key]) -> Slip | None:
    """A name that the paper has nowhere else, in the place of one that makes the link hold."""
    for draft, side in product([link.draft, *link.unfolded[:1]] if strays else (), (1, 0)):
        own, other = draft.tree.children[side], draft.tree.children[1 - side]
        here, there = names_in(own.tokens), names_in(other.tokens)
        for stray in (name for name in strays if name in here and name not in there):
            for edit in renamings(own, stray, other):
                new, typed = draft.edited(edit), draft.as_typed(edit)
                is_telling = typed and new.is_link and (new.premises or not new.is_tautology)
                if not (typed and is_telling and (mended := holding(new, link.screen))):
                    continue
                outline = mended.style.outline(draft)
                if failing := outline and _failing(draft, outline, mended.style, link.screen):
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
    failing = outline and _failing(link.draft, outline, holds.style, link.screen)
    if not isinstance(failing, Reading):
        return None
    if {atom.text for atom in holds.model.atoms} != {atom.text for atom in failing.model.atoms}:
        return None
    return Slip((), 1, failing, None, "the chain holds without this member")


def unnormalised(draft: Draft, screen: Screen) -> Slip | None:
    """A density whose mass is not 1, on the line or on half of it, but is after one small edit."""
    if not alone.is_bell_curve(*draft.tree.children):
        return None
    style = Style(Depth.LITERAL, prefers_scalars=True)
    whole, half = (alone.total_mass(draft, lower) for lower in (r"-\infty", "0"))
    found = [
        (o := style.outline(each)) and _failing(each, o, style, screen) for each in (whole, half)
    ]
    if not (isinstance(failing := found[0], Reading) and isinstance(found[1], Reading)):
        return None
    body = whole.tree.children[1].inside
    for edit in islice(small_edits([body], None), _MOST_INTEGRALS):
        typed, attempt = (
            whole.as_typed(edit),
            _Attempt(whole, style, 1, edit, failing, set()),
        )
        if typed and (mended := _mended(attempt, screen)):
            return Slip(typed, 1, failing, mended, "it integrates to 1 after one small edit")
    return None


def unsummed(draft: Draft) -> Slip | None:
    for side, member in enumerate(draft.tree.children):
        for total, edit in alone.idle_normalisers(member):
            message = (
                f"The index of `{printed(total.tokens)}` is never used, so the ratio is constant."
            )
            return Slip(draft.as_typed(edit) or (), side, Clash(build.TRUE, message), None, "")
    return None


def untransposed(source: Source, factor: range) -> Slip:
    message = f"`{source.quote(factor)}` and the next factor are both columns elsewhere."
    return Slip(edits.after(factor, TRANSPOSE), 1, Clash(build.TRUE, message), None, "")


def _failing_drafts(link: Link) -> Iterator[Draft]:
    if scaled := objectives(link.draft, Slack.SCALE):
        yield from scaled
        return
    closest = link.versions[:CLOSEST]
    rival = rebracketed(closest[0][0], Likelihood.PLAUSIBLE)[:1] if closest else []
    rows = [version for version in link.from_rows if not _is_rescaled(version[0], link.screen)]
    for version in filter(None, (*closest, *rows, rival)):
        failing = [each for each in version if len(version) == 1 or not holding(each, link.screen)]
        yield from failing if len(failing) == 1 else ()


def _is_rescaled(row: Draft, screen: Screen) -> bool:
    """Whether it is the row above over a common factor, which fails only where that is 0."""
    if not (above := row.hypothesis) or "0" in (above.left[0].text, above.right[0].text):
        return False
    left, right = (row.wrapped(side, "") for side in row.tree.children)
    crossed = (
        edits.from_pieces("(", above.left, ")", a, "= (", above.right, ")", b)
        for a, b in ((left, right), (right, left))
    )
    drafts = (Draft(source, row.usage) for source in crossed)
    return any(draft.is_link and holding(draft, screen) for draft in drafts)


def _attempts(link: Link, draft: Draft, sides: Sequence[int]) -> Iterator[_Attempt]:
    for plain, outline in outlines(draft):
        style = plain._replace(prefers_scalars=not draft.has_transposes)
        lone = [outline.lowering.atoms.by_name[name].node for name in lone_atoms(outline)]
        if len(lone) > 2 * (not draft.up_to) or any(
            n and n.kind is Syntax.NAME and not n.sub for n in lone
        ):
            continue
        failing = _failing(draft, outline, style, link.screen)
        for side in sides if failing else ():
            if failing and _may_mend(failing, draft.tree.children[side], side, link.screen, lone):
                tried = _edits(link, draft, side, outline, failing)
                # Only an edit inside a part that occurs once can make it one with another.
                near = (edit for edit in tried if not lone or _touches(edit, lone))
                for edit in islice(near, _MOST_EDITS):
                    yield _Attempt(draft, style, side, edit, failing, _parts(outline))


def _may_mend(
    failing: Reading | Clash, own: Node, side: int, screen: Screen, lone: Sequence[object]
) -> bool:
    """Not if the other side depends on a name that this one lacks."""
    if isinstance(failing, Clash):
        return True
    if failing.draft.up_to:
        return True
    if failing.style.depth is Depth.LITERAL and any(n.kind is Syntax.INTEGRAL for n in own.walk()):
        return False  # each edit would take a quadrature
    model = failing.model
    return bool(lone or model.hypotheses) or not screen.depends_on_its_own(model, 1 - side)


def _edits(
    link: Link, draft: Draft, side: int, outline: Outline, failing: Reading | Clash
) -> Iterator[Edit]:
    own, other = draft.tree.children[side], draft.tree.children[1 - side]
    # A gradient is a row to some authors and a column to others.
    has_slopes = not {r"\nabla", r"\partial"}.isdisjoint(draft.source.texts) or any(
        node.op is Op.DERIVATIVE for node in walk(outline.statement)
    )
    mark = TRANSPOSE if draft.usage.has_arrays and not has_slopes else None
    found = small_edits(own.parts(Syntax.SUM), mark)
    is_closest = not draft.hypothesis and draft in (link.draft, *link.unfolded[:1])
    # Up to a constant, an edit that takes a variable away would mend anything.
    if is_closest and isinstance(failing, Reading) and not draft.up_to:
        found = chain(found, rarer_edits(own, failing.model.scalar_names))
    same = carried(own, other)
    return (edit for edit in found if not any(_is_inside(edit, part) for part in same))


def _parts(outline: Outline) -> set[str]:
    atoms = outline.lowering.atoms.by_name.values()
    return {a.name.replace("{}", "") for a in atoms if a.node and a.node.kind is not Syntax.NAME}


def _touches(edit: Edit, parts: Sequence[Node | None]) -> bool:
    return any(node and node.part.start <= edit[0].part.start <= node.part.stop for node in parts)


def _is_inside(edit: Edit, part: range) -> bool:
    return part.start < edit[0].part.start and edit[0].part.stop < part.stop


def _failing(
    draft: Draft, outline: Outline, style: Style, screen: Screen
) -> Reading | Clash | None:
    try:
        model = next(outline.models(prefers_scalars=style.prefers_scalars))
    except Clash as clash:
        return clash
    return Reading(draft, model, style) if screen.holds(model) is False else None


def _mended(attempt: _Attempt, screen: Screen) -> Reading | None:
    draft, style = attempt.draft.edited(attempt.edit), attempt.style
    if not draft.is_link or (draft.is_tautology and not draft.premises):
        return None
    outline = style.outline(draft)
    if outline is None or not _parts(outline) <= attempt.parts:
        return None
    model = None if lone_atoms(outline) else next(style.models(outline), None)
    is_mended = model and not model.shaping.demoted and screen.holds(model, is_quick=True)
    return Reading(draft, model, style) if model and is_mended else None
