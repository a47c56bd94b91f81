"""The search for one small edit that makes a failing link hold."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from derive.infer.lowering import Depth
from derive.infer.model import Outline
from derive.infer.shaping import Clash
from derive.infer.spelling import INDICES, names_in
from derive.read.syntax import edits
from derive.read.syntax.edits import Edit
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.readings import Likelihood
from derive.review.alignment import carried
from derive.review.constancy import Slack
from derive.review.drafts import Draft, family
from derive.review.links import CLOSEST, Link
from derive.review.optima import objectives
from derive.review.readings import Reading, Style, holding, outlines, rebracketed
from derive.review.screening import Screen, lone_atoms
from derive.review.small_edits import rarer_edits, small_edits
from derive.review.step import TRANSPOSE
from derive.tree import Op, walk

_MOST_EDITS = 200  # of one side of one draft
_MOST_TRIED = 400  # in all the drafts of one link


class Attempt(NamedTuple):
    draft: Draft
    style: Style
    side: int
    edit: Edit
    failing: Reading | Clash
    parts: set[str]  # that the failing draft leaves unread; an edit may bring in no others


def mends(link: Link, sides: Sequence[int]) -> Iterator[tuple[Attempt, Edit, Reading]]:
    """Each with its edit of the equation as it was typed, and the reading that then holds."""
    attempts = (each for draft in _failing_drafts(link) for each in _attempts(link, draft, sides))
    for attempt in islice(attempts, _MOST_TRIED):
        typed = attempt.draft.as_typed(attempt.edit)
        if typed and (found := mended_by(attempt, link.screen)):
            yield attempt, typed, found


def _failing_drafts(link: Link) -> Iterator[Draft]:
    if scaled := objectives(link.draft, Slack.SCALE):
        is_monotone = any(holding(d, link.screen) for d in objectives(link.draft, Slack.ORDER))
        yield from () if is_monotone else scaled
        return
    closest = link.versions[:CLOSEST]
    rivals = [rebracketed(each[0], Likelihood.PLAUSIBLE)[:1] for each in closest[:2]]
    typed = [link.typed] * (link.typed is not link.draft)
    rows = [version for version in link.from_rows if not _is_rescaled(version[0], link.screen)]
    for version in filter(None, (*closest, *rows, *rivals, typed)):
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


def _attempts(link: Link, draft: Draft, sides: Sequence[int]) -> Iterator[Attempt]:
    for plain, outline in outlines(draft):
        style = plain._replace(prefers_scalars=not draft.has_transposes)
        lone = [outline.lowering.atoms.by_name[name].node for name in lone_atoms(outline)]
        if len(lone) > 2 * (not draft.up_to) or any(
            n and n.kind is Syntax.NAME and not n.sub for n in lone
        ):
            continue
        if not (failing := failure(draft, outline, style, link.screen)):
            continue
        needed = _needed(failing, link.screen)
        for side in sides:
            tried = _edits(link, draft, side, outline, failing, needed)
            # Only an edit inside a part that occurs once can make it one with another.
            near = (edit for edit in tried if not lone or _touches(edit, lone))
            for edit in islice(near, _MOST_EDITS):
                yield Attempt(draft, style, side, edit, failing, _parts(outline))


def _needed(failing: Reading | Clash, screen: Screen) -> set[str]:
    """Letters on which the residual depends, so that an edit of a term without them is in vain."""
    if isinstance(failing, Clash) or failing.draft.up_to:
        return set()
    atoms = screen.in_residual(failing.model)
    is_plain = failing.style.depth is Depth.PLAIN
    nodes = (a.node for a in atoms if a.node and (is_plain or a.node.kind is Syntax.NAME))
    return {letter for node in nodes for letter in _letters(node.head if node.argument else node)}


def _letters(node: Node) -> set[str]:
    return {family(name[0]) for name in names_in(node.tokens)} - INDICES


def _edits(
    link: Link,
    draft: Draft,
    side: int,
    outline: Outline,
    failing: Reading | Clash,
    needed: set[str],
) -> Iterator[Edit]:
    own, other = draft.tree.children[side], draft.tree.children[1 - side]
    is_literal = isinstance(failing, Reading) and failing.style.depth is Depth.LITERAL
    if is_literal and not draft.up_to and any(n.kind is Syntax.INTEGRAL for n in own.walk()):
        return iter(())  # each edit would take a quadrature
    # A gradient is a row to some authors and a column to others.
    has_slopes = not {r"\nabla", r"\partial"}.isdisjoint(draft.source.texts) or any(
        node.op is Op.DERIVATIVE for node in walk(outline.statement)
    )
    mark = TRANSPOSE if draft.usage.has_arrays and not has_slopes else None
    terms = {term: needed - _letters(term) for term in own.parts(Syntax.SUM)}
    found = small_edits([term for term, lacking in terms.items() if not lacking], mark)
    is_closest = bool(draft.hypothesis) or draft in (link.typed, link.draft, *link.unfolded[:1])
    # Up to a constant, an edit that takes a variable away would mend anything.
    if is_closest and isinstance(failing, Reading) and not draft.up_to:
        rarer = rarer_edits(own, failing.model.scalar_names)
        near = [term for term, lacking in terms.items() if len(lacking) < 2]  # it brings in one
        is_whole = len(needed - _letters(own)) < 2
        found = chain(found, (e for e in rarer if _touches(e, near) or (e[1:] and is_whole)))
    same = [] if draft.hypothesis else carried(own, other)
    return (edit for edit in found if not any(_is_inside(edit, part) for part in same))


def _parts(outline: Outline) -> set[str]:
    atoms = outline.lowering.atoms.by_name.values()
    return {a.name.replace("{}", "") for a in atoms if a.node and a.node.kind is not Syntax.NAME}


def _touches(edit: Edit, parts: Sequence[Node | None]) -> bool:
    return any(node and node.part.start <= edit[0].part.start <= node.part.stop for node in parts)


def _is_inside(edit: Edit, part: range) -> bool:
    return part.start < edit[0].part.start and edit[0].part.stop < part.stop


def failure(draft: Draft, outline: Outline, style: Style, screen: Screen) -> Reading | Clash | None:
    try:
        model = next(outline.models(prefers_scalars=style.prefers_scalars))
    except Clash as clash:
        return clash
    return Reading(draft, model, style) if screen.holds(model) is False else None


def mended_by(attempt: Attempt, screen: Screen) -> Reading | None:
    draft, style = attempt.draft.edited(attempt.edit), attempt.style
    if not draft.is_link or (draft.is_tautology and not draft.premises):
        return None
    outline = style.outline(draft)
    if outline is None or not _parts(outline) <= attempt.parts:
        return None
    model = None if lone_atoms(outline) else next(style.models(outline), None)
    failing = attempt.failing
    demoted = failing.model.shaping.demoted if isinstance(failing, Reading) else []
    is_mended = (
        model and {*model.shaping.demoted} <= {*demoted} and screen.holds(model, is_quick=True)
    )
    return Reading(draft, model, style) if model and is_mended else None
