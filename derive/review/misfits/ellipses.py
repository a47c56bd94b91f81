"""A sum that is written with dots, and whose sign changes across them."""

from __future__ import annotations

from collections.abc import Iterator

from derive.infer.binding import with_exponents
from derive.infer.spelling import INDICES, names_in, script
from derive.read.syntax.nodes import Node, Syntax
from derive.read.tokens.spelling import is_letter
from derive.review.small_edits import flipped
from derive.review.step import Misfit


def broken_runs(tree: Node) -> Iterator[Misfit]:
    r"""`x_1 + \dots - x_n`. A sum that alternates shows a second minus sign."""
    for terms in (node.children for node in with_exponents(tree) if node.kind is Syntax.SUM):
        for before, dots, after in zip(terms, terms[1:], terms[2:], strict=False):
            is_run = dots.tokens[1:] == [r"\dots"] and _letters(before) == _letters(after) != set()
            is_last = any(is_letter(t) for node in after.walk() for t in script(node, node.sub))
            # A term such as `- x_0` may follow a series that has no last term.
            is_broken = {dots.text, after.text} == {"+", "-"} and (dots.text == "-" or is_last)
            if is_run and is_broken and [*_signs(terms, after)].count("-") == 1:
                odd = dots if dots.text == "-" else after
                yield Misfit(flipped(odd), "The sign changes across the dots, and nowhere else.")


def _letters(term: Node) -> set[str]:
    return {name[0] for name in names_in(term.tokens)} - INDICES


def _signs(terms: tuple[Node, ...], last: Node) -> Iterator[str]:
    """Those of the terms, and that of a factor such as `(-1)^n` in the last one."""
    yield from (term.text for term in terms if term.kind is Syntax.SIGNED)
    yield from (node.text for node in last.inside.walk() if node.tokens == ["-", "1"])
