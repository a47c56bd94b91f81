r"""A link between two optimisers: the objectives need only rank their points alike."""

from __future__ import annotations

from dataclasses import replace

from derive.infer.spelling import script
from derive.read.syntax.parser import parse
from derive.review.constancy import Slack, UpTo, names_of
from derive.review.drafts import Draft

OPTIMISERS = ("argmax", "argmin")


def objectives(draft: Draft, slack: Slack, *, logs: int | None = None) -> list[Draft]:
    """The objectives as a link, if it has optimisers. `logs` is the side to take the log of."""
    left, right = draft.tree.children
    if not (left.text in OPTIMISERS and right.text in OPTIMISERS and left.sub):
        return []
    if script(left, left.sub) != script(right, right.sub):
        return []
    variables = names_of(parse(left.source, left.sub).split(","))
    sides = [
        draft.wrapped(
            node.inside, (r"\log" if side == logs else ""), is_negated=node.text != left.text
        )
        for side, node in enumerate((left, right))
    ]
    link = replace(Draft.of(sides[0], "=", sides[1], draft.usage), up_to=UpTo(slack, variables))
    return [replace(link, premises=draft.premises)] if variables and link.is_link else []
