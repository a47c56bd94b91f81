"""The links of a step, each followed in turn, and which of their failures are findings."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product

from derive.infer.model import RELATIONS
from derive.infer.spelling import ORDERS, key_of, printed
from derive.read.errors import ReadError
from derive.read.syntax.edits import Splice
from derive.read.syntax.nodes import Node
from derive.read.tokens.lexer import Token
from derive.results import Cause
from derive.review.constancy import LOOSE, Slack, UpTo, constant_terms
from derive.review.drafts import Draft, numbered
from derive.review.findings import (
    Slip,
    detour,
    incomplete,
    interrupted,
    mendable,
    miscopied,
    misfitting,
    misnamed,
    mistaken,
    unnormalised,
)
from derive.review.links import Holds, Link
from derive.review.optima import OPTIMISERS, objectives
from derive.review.screening import Screen
from derive.review.step import Step

_LEAST_RESTATED = 6  # tokens
_STIPULATED = re.compile(r"(?<!\\)!|\?|\\equiv|\bset\b|\\circ|≡")


@dataclass
class Followed:
    """One link, and what came of it."""

    left: Node | None  # None if it stands in the display above
    sign: int  # its position
    right: Node
    defines: bool = False
    link: Link | None = None
    found: Holds | Slip | None = None
    cause: Cause = Cause.NOT_FOLLOWED
    reason: str = ""

    @property
    def holds(self) -> bool:
        return isinstance(self.found, Holds)

    @property
    def agrees(self) -> bool:
        """An inequality may hold in spite of a slip."""
        return self.holds and self.right.source.texts[self.sign] in ("=", r"\propto")

    @property
    def start(self) -> int:
        return self.left.part.start if self.left else self.sign

    @property
    def text(self) -> str:
        return printed(self.right.source.at(range(self.start, self.right.part.stop)))

    @property
    def row(self) -> int:
        source = self.right.source
        return source.text.count("\n", 0, source.tokens[self.sign].start)


def follow(step: Step) -> list[Followed]:
    relation = step.relation
    members = [numbered(member) for member in relation.children]
    members[0] = members[0] or list(step.continues)
    screen, chain = Screen(), list[Followed]()
    for number, mark in enumerate(relation.marks):
        left, right = relation.children[number : number + 2]
        chain.append(Followed(left if left.part else None, mark, right))
        chain[-1].defines = number == 0 and step.defines
        with _within_limits(chain[-1]):
            _try(chain[-1], members[number : number + 2], step, screen)
    for followed, misfit in product(chain, step.misfits):
        is_inside = followed.start <= misfit.edit[0].part.start <= followed.right.part.stop
        if is_inside and not followed.found:
            followed.found = misfitting(misfit)
            break
    for number, followed in enumerate(chain):
        if followed.link and not followed.found:
            with _within_limits(followed):
                followed.found = _slip(chain, number, followed.link, step)
    return chain


@contextmanager
def _within_limits(followed: Followed) -> Iterator[None]:
    try:
        yield
    except (ReadError, RecursionError, OverflowError):
        followed.link, followed.cause = None, Cause.TOO_HARD
        followed.reason = "It is too large or too deeply nested."


def _try(followed: Followed, sides: Sequence[list[Token]], step: Step, screen: Screen) -> None:
    source = followed.right.source
    sign, is_first = source.texts[followed.sign], followed.sign == step.relation.marks[0]
    is_proportion = sign == r"\propto" and bool(step.variables)
    if sign not in RELATIONS and not is_proportion and not followed.defines:
        typed = source.quote(range(followed.sign, followed.sign + 1))
        followed.cause, followed.reason = Cause.RELATION, f"`{typed}` is not followed."
        return
    draft = Draft.of(sides[0], sign if sign in RELATIONS else "=", sides[1], step.usage)
    if reason := _fault(followed, sides[0], draft):
        followed.cause, followed.reason = Cause.UNREAD, reason
        return
    if followed.defines:
        followed.found = unnormalised(draft, screen)
        return
    draft = _up_to_a_constant(draft, step, is_proportion)
    rows = step.rows if is_first and sign == "=" and not draft.up_to else ()
    followed.link = Link(draft, step.premises, screen, rows, step.cases)
    followed.found = followed.link.holding()
    followed.reason = "It does not follow by algebra from what was read."
    if not followed.found and draft.lone_names:
        followed.reason = f"Nothing that was read accounts for `{draft.lone_names[0]}`."


def _up_to_a_constant(draft: Draft, step: Step, is_proportion: bool) -> Draft:
    terms = [term for side in draft.tree.children for term in constant_terms(side)]
    if is_proportion:
        return replace(draft, up_to=UpTo(Slack.FACTOR, step.variables))
    if not (terms and step.variables and draft.tree.signs == ["="]):
        return draft
    without = draft.edited(tuple(Splice(term.part) for term in terms))
    return replace(without, up_to=UpTo(Slack.TERM, step.variables))


def _fault(followed: Followed, left: list[Token], draft: Draft) -> str:
    right = followed.right
    if not left or not right.part:
        return "A side is missing."
    start, end = (followed.left or right).span.start, right.span.end
    for fault in right.source.faults:
        if fault.place is None or start <= fault.place.start <= end:
            return fault.message
    return "" if draft.is_link else "It could not be read as one relation."


def _slip(chain: Sequence[Followed], number: int, link: Link, step: Step) -> Slip | None:
    followed, draft = chain[number], link.typed
    before, after = chain[max(number - 1, 0) : number], chain[number + 1 : number + 2]
    if any(isinstance(each.found, Slip) and each.found.side == 1 for each in before):
        return None  # its left side is the slip that was just found
    unheld = [each.link for each in after if each.link and not each.found]
    if found := next(filter(None, (interrupted(link, each) for each in unheld)), None):
        return found
    if not _is_exact(followed, draft):
        return None
    if not step.is_claimed:
        return unnormalised(draft, link.screen)
    # A member that agrees with its other neighbour is not where a slip starts.
    is_sound = [any(each.agrees for each in neighbour) for neighbour in (before, after)]
    sides = (1,) if is_sound[0] else (0, 1) if is_sound[1] else (1, 0)
    if draft.up_to or any(node.text in OPTIMISERS for node in draft.tree.walk()):
        is_understood = draft.up_to or objectives(draft, Slack.SCALE)
        return mendable(link, sides) if is_understood else None
    if number == 0 and draft.usage.is_named(draft.tree.inside):
        # A name may be given another value, but hardly a long one that is so nearly the same.
        is_long = len(followed.right.part) >= _LEAST_RESTATED
        found = mendable(link, (1,)) if is_long else None
        if is_long and not (found or step.may_rename):
            found = misnamed(link, step.strays)
        return found or unnormalised(draft, link.screen)
    detours = (_detour(link, each) for each in after)
    is_alone = len(chain) == 1 and not step.continues  # so it may be an equation of its own
    found = mendable(link, sides, is_alone=is_alone) or miscopied(link, sides, is_alone=is_alone)
    if not (found or step.may_rename):
        found = mistaken(link, sides, is_alone=is_alone) or misnamed(link, step.strays)
    return found or next(detours, None)


def _detour(link: Link, following: Followed) -> Slip | None:
    """a = b and b = c both fail, and b is to blame."""
    if (
        following.link is None
        or following.found
        or following.link.typed.up_to
        or not _is_exact(following, following.link.typed)
    ):
        return None
    return incomplete(link, following.link) or detour(link, following.link)


def _is_exact(followed: Followed, draft: Draft) -> bool:
    source = followed.right.source
    typed = source.text[slice(*source.span(range(followed.sign, followed.sign + 1)))]
    is_equation = draft.tree.signs == ["="] and not _STIPULATED.search(typed)
    has_order = any(node.argument and node.word in ORDERS for node in draft.tree.walk())
    return is_equation and not has_order and not LOOSE & {*key_of(draft.source.texts)}
