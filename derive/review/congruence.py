"""Where both sides of a link share a context that is not understood, equal insides suffice."""

from __future__ import annotations

from derive.infer.spelling import key_of
from derive.read.syntax.nodes import Node, Syntax
from derive.review.alignment import frame
from derive.review.drafts import Draft

Pair = tuple[Node, Node]


def insides(draft: Draft) -> list[Draft]:
    """Links that together imply this one, or none."""
    left, right = draft.tree.children
    found = _pairs(left, right, draft) if draft.tree.signs == ["="] else []
    pairs = [(a.unbracketed, b.unbracketed) for a, b in found]  # so that an edit stays inside
    links = [Draft.of(draft.tokens(a), "=", draft.tokens(b), draft.usage) for a, b in pairs]
    links = [Draft(link.source, link.usage, draft.premises) for link in links]
    return links if all(link.is_link for link in links) else []


def _pairs(a: Node, b: Node, draft: Draft) -> list[Pair]:
    if frame(a) != frame(b):
        return []
    pairs = zip(a.children, b.children, strict=True)
    differing = [(x, y) for x, y in pairs if key_of(x.tokens) != key_of(y.tokens)]
    if a.kind in (Syntax.DERIVATIVE, Syntax.INTEGRAL) and any(
        x is not a.inside for x, _ in differing
    ):
        return []
    if _is_opaque(a, draft):
        return [pair for x, y in differing for pair in _pairs(x, y, draft) or [(x, y)]]
    return _pairs(*differing[0], draft) if len(differing) == 1 else []


def _is_opaque(node: Node, draft: Draft) -> bool:
    if node.kind is Syntax.CALL:
        return not draft.usage.is_operator(node.head) or node.head.text.endswith(("Pr}", "KL}"))
    if node.kind is Syntax.OPERATOR:
        return node.text not in (r"\sum", r"\prod")
    if node.kind in (Syntax.SUM, Syntax.PRODUCT):
        return any(child.tokens[-1:] == [r"\dots"] for child in node.children)
    return node.kind in (
        Syntax.LIST,
        Syntax.RELATION,
        Syntax.GRID,
        Syntax.AT,
        Syntax.DERIVATIVE,
    ) or (node.kind is Syntax.SCRIPTS and node.sub is not None)
