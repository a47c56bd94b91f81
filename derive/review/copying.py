"""Slips of copying: a part that a step carries along, and gets wrong by one small edit.

The rest of the step need not be understood. It would have to make up for just that difference.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from derive.read.syntax.edits import Edit, edited_tokens
from derive.read.syntax.nodes import Node, Syntax
from derive.review.alignment import Row, item_key, plain, rows
from derive.review.mends import small_edits
from derive.review.step import TRANSPOSE

_LEAST_TERM, _LEAST_FACTOR = 3, 5  # tokens; a smaller part may be alike by chance
_LEAST_LOOSE_TERM = 9
_MOST_ADDED = 7  # tokens, by one edit


class NearCopy(NamedTuple):
    part: Node
    original: Node
    edit: Edit


def near_copies(own: Node, other: Node) -> Iterator[NearCopy]:
    """The largest first. None is all that sets the two sides apart."""
    whole = item_key(other)
    for row in rows(own, other):
        originals = {item_key(item): item for item in row.other}
        for item in row.own:
            size = len(item_key(item))
            if not any(abs(len(key) - size) <= _MOST_ADDED for key in originals):
                continue
            for edit in small_edits([item], TRANSPOSE):
                key = _edited(item, edit)
                original = originals.get(key)
                is_copy = original is not None and _is_telling(row, item, original, edit)
                if original and is_copy and _edited(own, edit) != whole:
                    yield NearCopy(item, original, edit)


def _edited(node: Node, edit: Edit) -> tuple[str, ...]:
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
