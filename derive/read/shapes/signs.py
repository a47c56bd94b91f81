r"""`\pm` and `\mp`, which claim both signs."""

from __future__ import annotations

from derive.read.shapes import statements
from derive.read.shapes.reader import Reader
from derive.read.syntax.nodes import Node, Syntax
from derive.read.tokens.vocabulary import RELATIONS
from derive.tree import Expr, Op

_DOUBLE = (r"\pm", r"\mp")
_LINEAR = (Syntax.SUM, Syntax.SIGNED, Syntax.PRODUCT, Syntax.FRACTION)


def both(p: Reader, node: Node) -> Expr:
    """The statement with its upper signs and with its lower ones."""
    if not _count(node):
        return statements.statement(p, node)
    _refuse_either(p, node, is_premise=False)
    parts = []
    for upper in "+-":
        p.signs = {r"\pm": upper, r"\mp": "+-".replace(upper, "")}
        parts.append(statements.statement(p, node))
    return Expr(Op.AND, parts, span=node.span)


def _count(node: Node) -> int:
    return sum(text in _DOUBLE for text in node.tokens)


def _refuse_either(p: Reader, node: Node, *, is_premise: bool) -> None:
    """Refuse the places in which a double sign means one sign or the other."""
    if not _count(node):
        return
    if node.kind is Syntax.LOGIC and node.signs == [r"\implies"] and not is_premise:
        _refuse_either(p, node.children[0], is_premise=True)
        _refuse_either(p, node.children[1], is_premise=False)
    elif node.kind is Syntax.QUALIFIED and not is_premise:
        _refuse_either(p, node.children[0], is_premise=False)
        _refuse_either(p, node.children[1], is_premise=True)
    elif node.kind is Syntax.LIST or (node.kind is Syntax.LOGIC and node.text == r"\land"):
        for child in node.children:
            _refuse_either(p, child, is_premise=is_premise)
    elif node.kind is not Syntax.UNREADABLE and not _means_both(p, node, is_premise=is_premise):
        message = r"Here `\pm` may mean one sign or the other, and not both."
        raise p.error(rf"{message} Write the two cases out, with `\lor` or `\land`.", node)


def _means_both(p: Reader, node: Node, *, is_premise: bool) -> bool:
    if node.kind is not Syntax.RELATION or "?" in node.tokens:
        return False
    for start in node.part:
        inside = range(start + 1, p.source.partner.get(start, start))
        is_set = p.texts[start] == r"\{" and node.signs == [r"\in"]
        if (is_set or p.source.find(inside, RELATIONS)) and p.source.find(inside, _DOUBLE):
            return False
    if is_premise:
        return set(node.signs) == {"="}
    # One value cannot equal both of `a \pm b`.
    is_equation = not {"=", r"\approx"}.isdisjoint(node.signs)
    has_fixed_side = not all(map(_count, node.children))
    return not (is_equation and has_fixed_side and any(map(_is_two_valued, node.children)))


def _is_two_valued(node: Node) -> bool:
    if _count(node) != 1 or not (node.kind in _LINEAR or node.is_group("(", "[", "{")):
        return False
    return node.text in _DOUBLE or any(map(_is_two_valued, node.children))
