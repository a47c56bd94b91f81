"""Checks of a statement that need no second line."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from derive.infer.densities import is_density
from derive.infer.spelling import key_of
from derive.read.syntax import edits
from derive.read.syntax.edits import Edit
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.terms import bound_letters
from derive.review.constancy import variables_of
from derive.review.drafts import Draft


def is_bell_curve(left: Node, right: Node) -> bool:
    """Whether it gives a density of one variable by a formula such as the normal one."""
    words = {*key_of(right.tokens)}
    is_plain = words.isdisjoint((r"\sum", r"\prod", r"\int", "T", r"\top", "|", r"\|", r"\dots"))
    variables = variables_of(left)
    is_named = is_density(left) or left.word == "f"
    is_curve = r"\pi" in words and bool(words & {"exp", "e"}) and r"\sqrt" in words
    return is_named and is_plain and is_curve and len(variables) == 1 and variables[0][0] in words


def total_mass(draft: Draft, lower: str) -> Draft:
    """That the right side integrates to 1, from this end up."""
    left, right = draft.tree.children
    name = next(n for n in left.children[1].walk() if key_of(n.tokens) == variables_of(left)[0])
    start = rf"\int_{{{lower}}}^{{\infty}}"
    pieces = ("1 = ", start, draft.wrapped(right, ""), r"\, \mathrm{d}")
    return replace(
        draft, source=edits.from_pieces(*pieces, [t.spelled(t.text) for t in draft.tokens(name)])
    )


def idle_normalisers(side: Node) -> Iterator[tuple[Node, Edit]]:
    r"""`\frac{f_k}{\sum_j f_k}`: a sum of copies of the numerator, which never uses its index."""
    for above, below in (n.children for n in side.walk() if n.kind is Syntax.FRACTION):
        if below.kind is not Syntax.OPERATOR or below.text != r"\sum" or not below.sub:
            continue
        body, source = below.inside, below.source
        index = source.split(below.sub, "=", r"\in")[0]
        name = key_of(source.at(index))
        texts = key_of(body.tokens)
        is_used = any(texts[i : i + len(name)] == name for i in range(len(texts)))
        if is_used or texts != key_of(above.tokens) or len(bound_letters(source, below.sub)) != 1:
            continue
        indices = [i for node in body.walk() for i in node.sub or () if source.texts[i].isalpha()]
        own = [i for i in indices if source.texts[i] == name[0]]
        if indices:
            letter = source.texts[(own or indices)[-1]]
            places = (range(i, i + 1) for i in indices if source.texts[i] == letter)
            typed = "".join(source.at(index))
            new = typed if len(index) == 1 else f"{{{typed}}}"
            yield below, tuple(splice for at in places for splice in edits.replacing(at, new))
