"""Lists in which one relation serves several subjects, as in `a, b > 0` and `0 < p, q < 1`."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

from derive.read.syntax.nodes import Node, Syntax
from derive.read.tokens.lexer import WIDE

_DIRECTIONS = {"<": 1, r"\le": 1, ">": -1, r"\ge": -1}


def with_subject(statement: Node, subject: Node) -> Node:
    first, *rest = statement.children
    is_described = statement.kind is Syntax.DESCRIBED and first.kind is Syntax.RELATION
    return statement.with_children(with_subject(first, subject) if is_described else subject, *rest)


def shared_bounds(items: list[Node]) -> list[Node]:
    """The items of a list, with `0 < p, q < 1` made into `0 < p < 1` and `0 < q < 1`."""
    for start, stop in double_bounds(items):
        first, last = items[start], items[stop]
        if is_shared(first, last):
            subjects = [first.children[1], *items[start + 1 : stop], last.inside]
            marks = first.marks + last.marks
            chains = [
                replace(first, children=(first.inside, subject, last.children[1]), marks=marks)
                for subject in subjects
            ]
            return [*items[:start], *chains, *shared_bounds(items[stop + 1 :])]
    return items


def double_bounds(items: list[Node]) -> list[tuple[int, int]]:
    """The places of each `a < x, y < b`, which may bound both x and y on both sides."""
    places = [place for place, item in enumerate(items) if item.kind is Syntax.RELATION]
    return [
        (start, stop)
        for start, stop in pairwise(places)
        if _direction(first := items[start]) * _direction(last := items[stop]) == 1
        and last.gap < WIDE
        and not (is_number(first.children[1]) or is_number(last.inside))
        and len({tuple(side.tokens) for side in (*first.children, *last.children)}) == 4
    ]


def is_shared(first: Node, last: Node) -> bool:
    """A number before the first name and no more: nobody means `0 < p` and `q < 1` by that."""
    ends = [_value(end) for end in (first.inside, last.children[1])]
    if ends[0] is not None and ends[1] is not None:
        return (ends[1] - ends[0]) * _direction(first) > 0
    return is_number(first.inside)


def _direction(relation: Node) -> int:
    return _DIRECTIONS.get(" ".join(relation.signs), 0)


def is_number(node: Node) -> bool:
    return not any(part.kind is Syntax.NAME and part.text != r"\pi" for part in node.walk())


def _value(node: Node) -> float | None:
    if node.kind is Syntax.SIGNED and (value := _value(node.inside)) is not None:
        return -value if node.text == "-" else value
    return float(node.text) if node.kind is Syntax.NUMBER else None
