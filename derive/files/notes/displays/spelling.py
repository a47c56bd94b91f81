"""A statement of a display as text."""

from __future__ import annotations

from collections.abc import Sequence

from derive.files.notes.displays.atoms import Formula
from derive.files.notes.displays.rows import Statement
from derive.files.notes.source import Source
from derive.read.tokens.lexer import BLANK


def check_of(source: Source, formula: Formula, statement: Statement) -> tuple[str, Sequence[int]]:
    """The text to check, and its offsets. A macro that stands for a relation is spelled out."""
    tokens = statement.tokens(formula)
    for place, token in enumerate(tokens if formula.table.own else ()):
        if relation := formula.plain_relation(token.text):
            tokens[place] = token.spelled(relation)
            if place + 1 < len(tokens):
                tokens[place + 1] = tokens[place + 1]._replace(gap=BLANK)
    return source.on_one_line(tokens)


def as_typed(source: Source, formula: Formula, statement: Statement) -> str:
    """The text that an id is made from. A macro that lays out rows is there by its name."""
    pieces, done = [], 0
    for token in statement.tokens(formula):
        if token.start == token.end:
            pieces.append(token.text)
        elif token.start >= done:
            typed = source.text[token.start : token.end]
            pieces.append(formula.plain_relation(token.text) or typed)
            done = token.end
    return "".join(pieces)
