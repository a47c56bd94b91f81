"""The links of a step, each followed in turn, and which of their failures are findings."""

from __future__ import annotations

from dataclasses import dataclass

from derive.infer.model import RELATIONS
from derive.infer.spelling import key_of
from derive.read.errors import ReadError
from derive.read.syntax.edits import edited_text
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.tokens.lexer import Token
from derive.read.tokens.source import scan
from derive.review.drafts import Draft, numbered
from derive.review.links import Holds, Link, Slip
from derive.review.screening import Screen
from derive.review.step import Step

# Where these stand, a step may drop a term or a factor on purpose.
_LOOSE = {"const", "const.", "constant", "argmax", "argmin", "arg", "O", r"\mathcal{O}", r"\propto"}
_STIPULATED = ("!", r"\equiv", "set", r"\circ", "≡")


@dataclass
class Followed:
    """One link, and what came of it."""

    left: Node | None  # None if it stands in the display above
    sign: int  # its position
    right: Node
    link: Link | None = None
    found: Holds | Slip | None = None
    reason: str = ""  # why it was not followed
    is_definition: bool = False

    @property
    def is_finding(self) -> bool:
        return isinstance(self.found, Slip)

    @property
    def texts(self) -> tuple[str, str]:
        left, right = (n.source.text[slice(*n.span)] if n else "" for n in (self.left, self.right))
        return left, right

    def debug(self) -> str:
        from derive.repair.tokens import in_words

        assert isinstance(self.found, Slip)
        source = self.right.source
        new = edited_text(source, self.found.edit) or source.text + "?"
        a, b = (" ".join(t.split())[:260] for t in self.texts)
        return f"{a} == {b}  >>> side {self.found.side} {in_words(source.text, new)[:150]} {self.found.mended.draft.premises}"


def findings(step: Step) -> list[Followed]:
    relation = parse(scan(step.text, step.macros), step.part)
    members = [numbered(member) for member in relation.children]
    members[0] = members[0] or list(step.continues)
    screen, chain = Screen(), list[Followed]()
    for number, mark in enumerate(relation.marks):
        left, right = relation.children[number : number + 2]
        followed = Followed(left if left.part else None, mark, right)
        chain.append(followed)
        if number == 0 and step.defines:
            followed.is_definition = True
        elif not (reason := _obstacle(followed, members[number])):
            try:
                _follow(followed, members[number : number + 2], step, screen, chain[:-1])
            except (ReadError, RecursionError, OverflowError):
                followed.reason = "It is too large or too deeply nested."
        else:
            followed.reason = reason
    return chain


def _obstacle(followed: Followed, left: list[Token]) -> str:
    source, right = followed.right.source, followed.right
    if source.texts[followed.sign] not in RELATIONS:
        return f"`{source.quote(range(followed.sign, followed.sign + 1))}` is not followed."
    if not left or not right.part:
        return "A side is missing."
    start, end = (followed.left or right).span.start, right.span.end
    faults = (f for f in source.faults if f.place is None or start <= f.place.start <= end)
    return next((fault.message for fault in faults), "")


def _follow(
    followed: Followed,
    sides: list[list[Token]],
    step: Step,
    screen: Screen,
    earlier: list[Followed],
) -> None:
    source = followed.right.source
    draft = Draft.of(sides[0], source.texts[followed.sign], sides[1], step.usage)
    if not draft.is_link:
        followed.reason = "It could not be read as one relation."
        return
    followed.link = link = Link(draft, step.premises, screen)
    followed.found = link.holding()
    typed = source.text[slice(*source.span(range(followed.sign, followed.sign + 1)))]
    is_exact = draft.tree.signs == ["="] and not any(mark in typed for mark in _STIPULATED)
    if followed.found or not is_exact or _LOOSE & {*key_of(draft.source.texts)}:
        return
    left = draft.tree.inside
    if not earlier and left.head.kind is Syntax.NAME:
        return  # a name may be given another meaning
    # A member that follows from the one before it is not where a slip starts.
    is_sound = bool(earlier) and isinstance(earlier[-1].found, Holds)
    followed.found = link.slip((1,) if is_sound else (1, 0))
