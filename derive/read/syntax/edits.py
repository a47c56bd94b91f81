"""Edits of a syntax tree's tokens, to be tried as they are or spelled in the user's own text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from derive.read.tokens.lexer import BLANK, Token, lex
from derive.read.tokens.source import Source, from_tokens
from derive.read.tokens.spelling import respell

NOWHERE = -1  # the offsets of a token that was not typed in the text at hand


class Splice(NamedTuple):
    """These tokens give way to LaTeX, and to copies of other stretches of the same source."""

    part: range
    new: tuple[str | range, ...] = ()
    clings_left: bool = False  # an insertion that belongs to the token before it


Edit = tuple[Splice, ...]


def replacing(part: range, *new: str | range) -> Edit:
    return (Splice(part, new),)


def before(part: range, *new: str | range) -> Edit:
    return (Splice(range(part.start, part.start), new),)


def after(part: range, *new: str | range) -> Edit:
    return (Splice(range(part.stop, part.stop), new, clings_left=True),)


def wrapping(part: range, opener: str = "(", closer: str = ")") -> Edit:
    return before(part, opener) + after(part, closer)


def edited_tokens(source: Source, edit: Edit, part: range) -> list[Token]:
    """The tokens of a stretch, with those splices made that lie in it."""
    tokens, position = list[Token](), part.start
    for splice in _in_order(edit):
        if part.start <= splice.part.start and splice.part.stop <= part.stop:
            tokens += source.tokens[position : splice.part.start]
            for piece in splice.new:
                if isinstance(piece, str):
                    tokens += _tokens(piece)
                else:
                    tokens += source.tokens[piece.start : piece.stop]
            position = max(position, splice.part.stop)
    return tokens + source.tokens[position : part.stop]


def from_pieces(*pieces: str | Iterable[Token]) -> Source:
    """A source that stands in no text."""
    tokens = [t for piece in pieces for t in (_tokens(piece) if isinstance(piece, str) else piece)]
    return from_tokens("", tokens)


def edited_text(source: Source, edit: Edit) -> str | None:
    """None if the edit falls inside the body of a macro."""
    pieces, position = [], 0
    for splice in _in_order(edit):
        start, end = _offsets(source, splice)
        if start < position or not _is_typed(source, splice.part):
            return None
        pieces.append(source.text[position:start])
        pieces += [
            piece if isinstance(piece, str) else source.text[slice(*source.span(piece))]
            for piece in splice.new
        ]
        position = end
    return joined_text(*pieces, source.text[position:])


def joined_text(*pieces: str) -> str:
    """Concatenate, without letting a letter run into the name of a command."""
    text = ""
    for piece in pieces:
        is_glued = piece[:1].isalpha() and re.search(r"\\[a-zA-Z]+$", text[-30:])
        text += f" {piece}" if is_glued else piece
    return text


def _in_order(edit: Edit) -> list[Splice]:
    return sorted(edit, key=lambda each: (each.part.start, each.part.stop, not each.clings_left))


def _offsets(source: Source, splice: Splice) -> tuple[int, int]:
    if splice.part:
        return source.span(splice.part)
    position = splice.part.start
    if splice.clings_left or position == len(source.tokens):
        return (source.tokens[position - 1].end,) * 2
    return (source.tokens[position].start,) * 2


def _is_typed(source: Source, part: range) -> bool:
    """Whether each end falls between typed tokens: those of one macro's body share a place."""
    ends = [end for end in (part.start, part.stop) if 0 < end < len(source.tokens)]
    return all(source.tokens[end - 1][1:3] != source.tokens[end][1:3] for end in ends)


@lru_cache(maxsize=256)
def _tokens(text: str) -> list[Token]:
    tokens = respell(text, lex(text))
    gaps = [BLANK, *(token.gap for token in tokens[1:])]
    return [Token(t.text, NOWHERE, NOWHERE, gap) for t, gap in zip(tokens, gaps, strict=False)]
