"""One statement of a document, with all that its verdict depends on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from derive.infer.spelling import printed
from derive.infer.usage import Usage
from derive.read.syntax.edits import NOWHERE
from derive.read.tokens.lexer import Token
from derive.tree import Span

Tokens = tuple[Token, ...]


class Premise(NamedTuple):
    """An equation that the document has stated: a name or a quantity, and what it equals."""

    left: Tokens
    right: Tokens

    @property
    def text(self) -> str:
        return " = ".join(printed(token.text for token in side) for side in (self.left, self.right))


@dataclass(frozen=True)
class Step:
    text: str  # of the equation that holds it
    macros: str
    part: range  # its tokens there
    span: Span
    usage: Usage
    premises: tuple[Premise, ...] = ()  # the latest first
    continues: Tokens = ()  # the last member of the display above, if it starts with a relation
    defines: bool = False  # whether its first link is a definition
    is_restricted: bool = False  # it is claimed only under a condition, or as a consequence


def detached(tokens: list[Token]) -> Tokens:
    """Without their offsets, so that an edit elsewhere leaves a step as it was."""
    return tuple(Token(token.text, NOWHERE, NOWHERE, token.gap) for token in tokens)
