"""Sums and products that never use their index."""

from __future__ import annotations

import re
from collections.abc import Iterator

from derive.infer.binding import bound_by, with_exponents
from derive.infer.spelling import key_of, printed, script
from derive.read.syntax import edits
from derive.read.syntax.nodes import Node, Syntax
from derive.review.step import Misfit

_INDEX = re.compile(r"[a-z]|\\ell")  # any other letter under a sum may name a set
_RUNNING = frozenset("ijkl")  # these are hardly ever anything but indices


def idle_indices(relation: Node) -> Iterator[Misfit]:
    nodes = list(relation.walk())
    for fraction in (node for node in nodes if node.kind is Syntax.FRACTION):
        yield from _idle_normaliser(*fraction.children)
    for total in nodes:
        yield from _foreign_index(total)


def _unused_index(total: Node) -> range | None:
    if total.kind is not Syntax.OPERATOR or total.text not in (r"\sum", r"\prod") or not total.sub:
        return None
    index = total.source.split(total.sub, "=", r"\in")[0]
    name, texts = key_of(total.source.at(index)), key_of(total.inside.tokens)
    is_used = any(texts[i : i + len(name)] == name for i in range(len(texts)))
    return None if is_used or len(bound_by(total)) != 1 or not _INDEX.fullmatch(name[0]) else index


def _idle_normaliser(above: Node, below: Node) -> Iterator[Misfit]:
    r"""`\frac{f_k}{\sum_j f_k}`: a sum of copies of the numerator."""
    index, source = _unused_index(below), below.source
    if not index or key_of(below.inside.tokens) != key_of(above.tokens):
        return
    scripts = (i for node in below.inside.walk() for i in node.sub or ())
    if places := [i for i in scripts if source.texts[i].isalpha()]:
        own = [i for i in places if source.texts[i] == source.texts[index.start]]
        letter, typed = source.texts[(own or places)[-1]], "".join(source.at(index))
        new = typed if len(index) == 1 else f"{{{typed}}}"
        wrong = (range(i, i + 1) for i in places if source.texts[i] == letter)
        message = f"The index of `{printed(below.tokens)}` is never used, so the ratio is constant."
        yield Misfit(tuple(splice for at in wrong for splice in edits.replacing(at, new)), message)


def _foreign_index(total: Node) -> Iterator[Misfit]:
    r"""`s = \sum_i x_j`: an index that is free in the terms, and nowhere else in the formula."""
    if not (index := _unused_index(total)) or len(index) > 1:
        return
    body, source = total.inside, total.source
    names = [node for node in with_exponents(body) if node.kind is Syntax.NAME]
    letters = {text for name in names for text in script(name, name.sub)} & _RUNNING
    letters -= {letter for node in body.walk() for letter in bound_by(node)}
    letters -= {*source.texts[: body.part.start], *source.texts[body.part.stop :]}
    if len(letters) == 1:
        message = f"`{min(letters)}` is free in `{printed(total.tokens)}`, and on that side alone."
        yield Misfit(edits.replacing(index, min(letters)), message)
