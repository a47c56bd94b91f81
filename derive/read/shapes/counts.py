r"""The size of a set: `|\mathcal{S}|`, and `\#\{ i : P \}` as a sum of indicators."""

from __future__ import annotations

from dataclasses import replace

from derive.read.shapes import members, statements
from derive.read.shapes.reader import Reader, Rule
from derive.read.syntax.nodes import Node, Syntax, spanning
from derive.read.tokens.vocabulary import RELATIONS
from derive.tree import Expr, Op, build

_COUNT, _INDICATOR = r"\#", r"\mathbb{1}"
_SUCH_THAT = (":", r"\mid", "|")


def joined(factors: list[Node]) -> list[Node]:
    r"""The factors, with each `\#` made a fence around the set after it."""
    result: list[Node] = []
    for factor in factors:
        if result and result[-1].is_sign(_COUNT):
            fence = spanning(Syntax.GROUP, [result.pop(), factor], _COUNT)
            factor = fence.with_children(factor)
        result.append(factor)
    return result


def is_set(p: Reader, node: Node) -> bool:
    is_built = node.is_group(r"\{") and node.inside.kind in (Syntax.LIST, Syntax.LOGIC)
    is_built = is_built and bool(p.source.find(node.inside.part, RELATIONS))
    return is_built or members.named_set(p, node) is not None


def size(p: Reader, fence: Node) -> Expr:
    node = fence.inside
    if finite := members.named_set(p, node):
        return members.ends(finite)[1]
    inside = node.inside.part if node.is_group(r"\{") else range(0)
    marks = p.source.find(inside, _SUCH_THAT)
    head = range(inside.start, marks[0]) if marks else range(0)
    if p.source.partner.get(head.start) == head.stop - 1:
        head = head[1:-1]
    names = p.source.split(head, *RELATIONS)
    names = names[1:-1] or names[:1]
    if not head or not all(_is_letter(n) for part in names for n in p.tree(part).split(",")):
        raise p.error(r"Count indices, as in `\#\{ i : x_i > 0 \}`.", fence)
    event = p.tree(range(marks[0] + 1, inside.stop))
    term = spanning(Syntax.GROUP, [event], _INDICATOR)
    return p.read(replace(fence, kind=Syntax.OPERATOR, text=r"\sum", children=(term,), sub=head))


def _is_letter(node: Node) -> bool:
    return node.kind is Syntax.NAME and node.sub is None and node.sup is None


def _indicator(p: Reader, fence: Node) -> Expr:
    event = statements.condition(p, fence.inside)
    return Expr(Op.CASES, (build.number(1), event, build.number(0), build.TRUE))


FENCES: dict[str, Rule] = {_COUNT: size, _INDICATOR: _indicator}
