"""A bell-shaped density, which needs no second line to be checked."""

from __future__ import annotations

from dataclasses import replace

from derive.infer.densities import is_density
from derive.infer.spelling import key_of
from derive.read.syntax import edits
from derive.read.syntax.nodes import Node
from derive.review.constancy import variables_of
from derive.review.drafts import Draft


def is_bell_curve(left: Node, right: Node) -> bool:
    """Whether it gives a density of one variable by a formula such as the normal one."""
    words = {*key_of(right.tokens)}
    is_plain = words.isdisjoint((r"\sum", r"\prod", r"\int", "T", r"\top", "|", r"\|", r"\dots"))
    variables = variables_of(left)
    is_named = is_density(left) or left.word == "f"
    is_curve = r"\pi" in words and bool(words & {"exp", "e"}) and r"\sqrt" in words
    if not (is_named and is_plain and is_curve and len(variables) == 1):
        return False
    texts = key_of(right.tokens)
    start = min(texts.index(word) for word in ("exp", "e") if word in words)
    is_in_exponent = variables[0][0] in texts[start:] and variables[0][0] not in texts[:start]
    return is_in_exponent and left.word != r"\tilde{p}"


def total_mass(draft: Draft, lower: str) -> Draft:
    """That the right side integrates to 1, from this end up."""
    left, right = draft.tree.children
    name = next(n for n in left.children[1].walk() if key_of(n.tokens) == variables_of(left)[0])
    start = rf"\int_{{{lower}}}^{{\infty}}"
    pieces = ("1 = ", start, draft.wrapped(right, ""), r"\, \mathrm{d}")
    return replace(
        draft, source=edits.from_pieces(*pieces, [t.spelled(t.text) for t in draft.tokens(name)])
    )
