"""The two sides of a link laid over one another, to see what a step carries along unchanged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from derive.infer.spelling import Key, key_of, script
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.terms import JOINTS

_OPEN = (Syntax.SUM, Syntax.SIGNED, Syntax.PRODUCT)  # an edit may stand at the edge of these
_SILENT = (r"\cdot", r"\times", "{", "}")
_ALIKE = 0.45  # the share of their tokens that two parts must have in common to be counterparts


class Row(NamedTuple):
    """The terms of two sums, or the factors of two products, that have no copy in the other."""

    own: list[Node]
    other: list[Node]
    are_terms: bool
    shared: int  # how many had a copy


def rows(a: Node, b: Node) -> Iterator[Row]:
    """From the outside in, through the parts that stand in the same place."""
    a, b = _bare(a), _bare(b)
    for kind in (Syntax.SUM, Syntax.PRODUCT):
        if kind in (a.kind, b.kind) or (kind is Syntax.SUM and Syntax.SIGNED in (a.kind, b.kind)):
            own, other = (_items(node, kind) for node in (a, b))
            changed = _without(own, other)
            row = Row(changed, _without(other, own), kind is Syntax.SUM, len(own) - len(changed))
            yield row
            for x, y in _counterparts(row):
                if _sign(x) == _sign(y):
                    yield from rows(_unsigned(x), _unsigned(y))
            return
    if frame(a) == frame(b):
        for x, y in zip(a.children, b.children, strict=True):
            if item_key(x) != item_key(y):
                yield from rows(x, y)


def carried(own: Node, other: Node) -> list[range]:
    """The largest parts of a side that the other has just as often. No slip starts inside one."""
    counts = [
        Counter(item_key(node) for node in side.walk() if node.children) for side in (own, other)
    ]
    parts, waiting = [], [own]
    while waiting:
        node = waiting.pop()
        if (
            node.children
            and counts[0][key := item_key(node)] == counts[1][key]
            and node.kind not in _OPEN
        ):
            parts.append(node.part)
        else:
            waiting += node.children
    return parts


def frame(node: Node) -> object:
    """All of a node but its children."""
    is_set = node.is_bracket and node.inside.text == ","
    text = "(" if node.is_group("(", "[", r"\{") else node.text
    ends = (node.tokens[0], node.tokens[-1]) if is_set else ()
    scripts = script(node, node.sub), script(node, node.sup), node.primes
    head = key_of(node.head.tokens) if node.kind is Syntax.CALL else ()
    return node.kind, text, ends, head, len(node.children), node.signs, scripts


def item_key(node: Node) -> Key:
    return plain(node.tokens)


def plain(tokens: Sequence[str]) -> Key:
    """With one sign for a transpose, and no leading plus sign, braces or signs of products."""
    key = tuple("T" if text == r"\top" else text for text in key_of(tokens) if text not in _SILENT)
    return key[1:] if key[:1] == ("+",) else key


def _bare(node: Node) -> Node:
    while node.is_group("(", "[", "{", r"\{"):
        node = node.inside
    return node


def _items(node: Node, kind: Syntax) -> list[Node]:
    """Through the brackets that change nothing, such as those around what was written in."""
    items = []
    for part in (part for part in node.parts(kind) if not part.is_sign(*JOINTS)):
        inside = _bare(part.inside if part.text == "+" and part.kind is Syntax.SIGNED else part)
        is_idle = inside.kind is not Syntax.SUM or kind is Syntax.SUM
        is_idle &= len(inside.part) < len(part.part) - 1
        items += _items(inside, kind) if is_idle and "/" not in node.tokens else [part]
    return items


def _sign(term: Node) -> str:
    return term.text if term.kind is Syntax.SIGNED else "+"


def _unsigned(term: Node) -> Node:
    return term.inside if term.kind is Syntax.SIGNED else term


def _without(items: Sequence[Node], others: Sequence[Node]) -> list[Node]:
    copies, kept = Counter(map(item_key, others)), []
    for item in items:
        copies[key := item_key(item)] -= 1
        if copies[key] < 0:
            kept.append(item)
    return kept


def _counterparts(row: Row) -> Iterator[tuple[Node, Node]]:
    if len(row.own) == len(row.other) == 1:
        yield row.own[0], row.other[0]
        return
    bags = {id(node): Counter(item_key(node)) for node in (*row.own, *row.other)}
    scored = [
        ((bags[id(x)] & bags[id(y)]).total() / max((bags[id(x)] | bags[id(y)]).total(), 1), x, y)
        for x in row.own
        for y in row.other
    ]
    taken = set[Node]()
    for score, x, y in sorted(scored, key=lambda each: -each[0]):
        if score >= _ALIKE and not taken & {x, y}:
            taken |= {x, y}
            yield x, y
