"""Slips of copying: a part that a step carries along, and gets wrong by one small edit.

The rest of the step need not be understood. It would have to make up for just that difference.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from derive.infer.spelling import NOISE, names_in
from derive.read.syntax.edits import Edit, edited_tokens
from derive.read.syntax.nodes import Node, Syntax
from derive.review.alignment import Row, item_key, plain, rows
from derive.review.small_edits import flipped, small_edits
from derive.review.step import TRANSPOSE

_LEAST_TERM, _LEAST_FACTOR = 3, 5  # tokens; a smaller part may be alike by chance
_LEAST_LOOSE_TERM = 9
_LEAST_SUM = 9
_MOST_ADDED = 7  # tokens, by one edit


class NearCopy(NamedTuple):
    part: Node
    original: Node
    edit: Edit


def near_copies(own: Node, other: Node, *, is_alone: bool, is_typed: bool) -> Iterator[NearCopy]:
    """The largest first. None is all that sets the two sides apart."""
    whole = item_key(other)
    # In an equation by itself, the factors beside a part may be quite other ones.
    for row in takewhile(lambda r: r.are_terms or not (is_alone and is_typed), rows(own, other)):
        is_lopsided = (len(row.own) > 1) != (len(row.other) > 1)
        has_number = any(not names_in(item.tokens) for item in (*row.own, *row.other))
        if is_lopsided and (is_alone or has_number):
            continue  # what is left over on one side may make up the difference
        originals = {item_key(item): item for item in row.other}
        for item in row.own:
            size = len(item_key(item))
            if not any(abs(len(key) - size) <= _MOST_ADDED for key in originals):
                continue
            for edit in small_edits([item], TRANSPOSE):
                key = edited_key(item, edit)
                original = originals.get(key)
                is_copy = original is not None and _is_telling(row, item, original, edit)
                if original and is_copy and edited_key(own, edit) != whole:
                    yield NearCopy(item, original, edit)


def interruptions(own: Node, before: Node, after: Node) -> Iterator[NearCopy]:
    """A part that the members on both sides have, and that this one has only nearly."""
    earlier, here, later = ({item_key(n): n for n in side.walk()} for side in (before, own, after))
    lost = {key for key in earlier.keys() & later.keys() - here.keys() if len(key) >= _LEAST_FACTOR}
    for key, part in here.items():
        is_near = any(abs(len(other) - len(key)) <= _MOST_ADDED for other in lost)
        if is_near and key not in earlier and key not in later:
            for edit in small_edits([part], TRANSPOSE):
                if (mended := edited_key(part, edit)) in lost:
                    yield NearCopy(part, earlier[mended], edit)


def sign_changes(own: Node, other: Node) -> Iterator[NearCopy]:
    """A long sum that the other side has, wherever it stands there, but for one sign."""
    here, there = (
        {item_key(n): n for n in side.walk() if n.kind is Syntax.SUM} for side in (own, other)
    )
    for key, part in here.items():
        for term in part.children[1:] if key not in there and len(key) >= _LEAST_SUM else ():
            mended = edited_key(part, edit := flipped(term))
            # Noise may be symmetric, and a root may stand in a conjugate.
            may_turn = any(NOISE.search(text) or text == r"\sqrt" for text in term.tokens)
            if mended in there and mended not in here and part is not own and not may_turn:
                yield NearCopy(part, there[mended], edit)


def edited_key(node: Node, edit: Edit) -> tuple[str, ...]:
    return plain([token.text for token in edited_tokens(node.source, edit, node.part)])


def _is_telling(row: Row, item: Node, original: Node, edit: Edit) -> bool:
    """The factors beside a factor may take over its power or its coefficient, but no more."""
    size = min(len(item_key(item)), len(item_key(original)))
    at, texts = edit[0].part, item.source.texts
    if (
        at
        and texts[at.start].isdigit()
        and texts[at.start - 1] in "+-"
        and texts[at.stop : at.stop + 1] in ([")"], ["}"])
    ):
        return False  # an offset, as in x(t - 2)
    if row.are_terms:
        is_in_place = row.shared or len(row.own) == 1  # unlike the a of a - b and c - a
        return size >= (_LEAST_TERM if is_in_place else _LEAST_LOOSE_TERM)
    brackets = (n.part for n in item.walk() if n.kind in (Syntax.GROUP, Syntax.SUM))
    exponents = (n.sup for n in item.walk() if n.sup and len(n.sup) > 2)
    is_inside = any(
        part.start < at.start and at.stop < part.stop for part in (*brackets, *exponents)
    )
    return size >= _LEAST_FACTOR and is_inside
