"""One statement of a document, with all that its verdict depends on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from derive.infer.spelling import Key, printed
from derive.infer.usage import Usage
from derive.read.syntax.edits import NOWHERE, Edit
from derive.read.syntax.nodes import Node
from derive.read.syntax.parser import parse
from derive.read.tokens.lexer import Token
from derive.read.tokens.source import scan
from derive.review.restrictions import Bound
from derive.tree import Span

TRANSPOSE = r"^\top"

Tokens = tuple[Token, ...]


class Premise(NamedTuple):
    """An equation that the document has stated: a name or a quantity, and what it equals."""

    left: Tokens
    right: Tokens
    sign: str = "="  # or `\\sim` before a law, or that of an inequality
    names: bool = False  # whether the left side is a name, or a function of names
    condition: str = ""  # under which alone it was stated
    bounds: tuple[Bound, ...] = ()  # on its indices and arguments, which a use may not meet
    is_instance: bool = False  # it is used at other arguments than its own
    number: int | None = None  # among the premises of its step; None for a convention

    @property
    def text(self) -> str:
        return f" {self.sign} ".join(
            printed(token.text for token in side) for side in (self.left, self.right)
        )


class Misfit(NamedTuple):
    """A fault that shows in one formula by itself."""

    edit: Edit
    message: str
    about: Key = ()  # what it takes for an oddity, which is one only if the paper has it once
    is_habit: bool = False  # only the paper's other formulas speak against it


@dataclass(frozen=True)
class Step:
    text: str  # of the equation that holds it
    macros: str
    part: range  # its tokens there
    span: Span
    usage: Usage
    premises: tuple[Premise, ...] = ()  # the latest first
    continues: Tokens = ()  # the last member of the display above, if it starts with a relation
    rows: tuple[Premise, ...] = ()  # equations just above, from which it may follow as a whole
    cases: tuple[Premise, ...] = ()  # relations under which alone it is claimed
    is_claimed: bool = True  # as exact, and for all values: or else it has no findings
    defines: bool = False  # whether its first link is a definition
    variables: tuple[Key, ...] = ()  # of which its constants are free
    strays: tuple[Key, ...] = ()  # its names that the paper has nowhere else
    may_rename: bool = False  # its sentence lets one name stand for another
    misfits: tuple[Misfit, ...] = ()
    transpose: str = TRANSPOSE  # as the author spells it

    @property
    def relation(self) -> Node:
        return parse(scan(self.text, self.macros), self.part)


def detached(tokens: list[Token]) -> Tokens:
    """Without their offsets, so that an edit elsewhere leaves a step as it was."""
    return tuple(Token(token.text, NOWHERE, NOWHERE, token.gap) for token in tokens)


def tokens_of(node: Node) -> Tokens:
    return detached(node.source.tokens[node.part.start : node.part.stop])
