"""A density of a familiar form, which needs no second line to be checked: its mass must be 1."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from derive.infer.densities import is_density
from derive.infer.spelling import key_of, printed
from derive.read.syntax import edits
from derive.read.syntax.nodes import Node, Syntax
from derive.review.constancy import variables_of
from derive.review.drafts import Draft

_NOT_PLAIN = (r"\sum", r"\prod", r"\int", "T", r"\top", "|", r"\|", r"\dots")


def supports(left: Node, right: Node) -> list[str]:
    """The sums or integrals that may run over its variable, the likeliest first."""
    texts, variables = key_of(right.tokens), variables_of(left)
    is_named = (is_density(left) or left.word == "f") and left.word != r"\tilde{p}"
    if not is_named or len(variables) != 1 or not {*texts}.isdisjoint(_NOT_PLAIN):
        return []
    # A plain `f` is seldom a mass function.
    variable, nodes = variables[0], list(right.walk()) * is_density(left)
    x = printed(variable)
    for top, bottom in (node.children for node in nodes if node.kind is Syntax.BINOMIAL):
        if key_of(bottom.tokens) == variable and top.unbraced.kind is Syntax.NAME:
            return [rf"\sum_{{{x}={first}}}^{{{printed(top.tokens)}}}" for first in "01"]
    start = next((i for i, text in enumerate(texts) if text in ("exp", "e")), None)
    factorials = [key_of(node.inside.tokens) for node in nodes if node.kind is Syntax.FACTORIAL]
    if factorials == [variable] and start is not None:
        return [rf"\sum_{{{x}={first}}}^{{\infty}}" for first in "01"]
    if start is None or variable[0] not in texts[start:]:
        return []
    if {r"\pi", r"\sqrt"} <= {*texts} and variable[0] not in texts[:start]:
        return [r"\int_{-\infty}^{\infty}", r"\int_{0}^{\infty}"]
    return [r"\int_{0}^{\infty}"] * (r"\Gamma" in texts)


def total_masses(draft: Draft) -> Iterator[Draft]:
    """That the right side sums or integrates to 1, over each range that it may have."""
    left, right = draft.tree.children
    for total in supports(left, right):
        end = rf"\, \mathrm{{d}} {printed(variables_of(left)[0])}" * total.startswith(r"\int")
        source = edits.from_pieces(f"1 = {total}", draft.wrapped(right, ""), *[end] * bool(end))
        yield replace(draft, source=source)
