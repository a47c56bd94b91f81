"""Rows, wide spaces, punctuation and the remarks beside a formula, none of which is mathematics."""

from __future__ import annotations

import re
from collections.abc import Iterator

from derive.read.errors import ReadError
from derive.read.tokens import vocabulary as v
from derive.read.tokens.lexer import THICK, WIDE, Token, error_at
from derive.read.tokens.spelling import CLOSE, END, OPEN, is_digit, word_of

CLOSERS = {
    "(": ")",
    "[": "]",
    "{": "}",
    r"\{": r"\}",
    r"\langle": r"\rangle",
    r"\lfloor": r"\rfloor",
    r"\lceil": r"\rceil",
    OPEN: CLOSE,
    **{rf"\begin{{{name}}}": END for name in v.GRID_ENVIRONMENTS.values()},
}
CLOSING = frozenset(CLOSERS.values())
_PUNCTUATION = (",", ".", ";")
_REMARKS = v.words("by since using from because definition def. as via see")
_QUALIFIERS = v.words("for if when whenever where with provided assuming unless only")
_HEDGES = v.words("up ignoring dropping omitting modulo mod approximately")  # these alter a claim


def without_layout(text: str, tokens: list[Token], faults: list[ReadError]) -> list[Token]:
    """Join the rows. One that has a left side of its own starts another statement."""
    rows: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        if token.text == r"\\" or (token.gap == WIDE and not depth):
            rows.append([])
        if token.text != r"\\":
            rows[-1].append(token)
        depth += (token.text in CLOSERS) - (token.text in CLOSING)
    result: list[Token] = []
    has_relation = False
    for row in rows:
        if not row or (result and _is_remark(row)):
            continue
        first, relates = row[0].text, _relates(row)
        if result:
            faults += _unclear_start(text, result[-1], row)
        if first in v.INFIXES:
            _drop_punctuation(result)
            if result and result[-1].text == first and first in ("=", "+", r"\times", r"\cdot"):
                result.pop()  # a sign that is repeated after the break
        elif has_relation and relates and _ends_operand(result[-1].text) and _starts_operand(first):
            result.append(Token(",", row[0].start, row[0].start))
        result += row
        has_relation |= relates
    faults += _unclear_end(text, result)
    _drop_punctuation(result)
    return result


def _unclear_start(text: str, before: Token, row: list[Token]) -> Iterator[ReadError]:
    if before.text == row[0].text == "-":
        yield error_at(
            text, row[0], "A `-` stands on both sides of a break. Keep one, or write `+`."
        )
    written = "".join(token.text for token in row[:8])
    if (
        row[0].gap == WIDE
        and _ends_operand(before.text)
        and re.fullmatch(r"\(\d*[a-z]\)[,.]?", written)
    ):
        yield _label_or_factor(text, row[0], written)


def _unclear_end(text: str, row: list[Token]) -> Iterator[ReadError]:
    r"""In `2 a \; (3)` the number may be the equation's."""
    start = max((place for place, token in enumerate(row) if token.text == "("), default=0)
    written = "".join(token.text for token in row[start:])
    is_apart = start and row[start].gap == THICK and _ends_operand(row[start - 1].text)
    if is_apart and re.fullmatch(r"\(\d+\)[,.]?", written):
        yield _label_or_factor(text, row[start], written)


def _label_or_factor(text: str, token: Token, written: str) -> ReadError:
    message = rf"`{written}` may be a label or a factor. Use `\tag`, or put `\cdot` before it."
    return error_at(text, token, message)


def _relates(row: list[Token]) -> bool:
    depth = 0
    for token in row:
        depth += (token.text in CLOSERS) - (token.text in CLOSING)
        if depth <= 0 and token.text in v.RELATIONS:
            return True
    return False


def _ends_operand(text: str) -> bool:
    is_joint = text in v.INFIXES or text in _PUNCTUATION or text == r"\forall"
    return not is_joint and word_of(text) not in _QUALIFIERS | {"all"}


def _starts_operand(text: str) -> bool:
    return text != r"\forall" and text not in _PUNCTUATION and word_of(text) not in _QUALIFIERS


def _is_remark(row: list[Token]) -> bool:
    r"""An equation's number, or a reason such as `\text{(by symmetry)}`, set apart by space."""
    texts = [token.text for token in row if token.text not in _PUNCTUATION]
    if row[0].gap != WIDE or not texts:
        return False
    is_bracketed = texts[0] in ("(", "[") and texts[-1] in (")", "]") and len(texts) > 2
    inner = texts[1:-1] if is_bracketed else texts
    if is_bracketed and all(map(is_digit, inner)):
        return True
    first = word_of(inner[0])
    if first.lower() in _REMARKS:
        return is_bracketed or not any(text in v.RELATIONS for text in inner)
    is_prose = all(word_of(text) or is_digit(text) or text == "'" for text in inner)
    is_hedge = first in _QUALIFIERS or first.lower() in _HEDGES
    return is_bracketed and is_prose and len(first) > 1 and not is_hedge


def _drop_punctuation(tokens: list[Token]) -> None:
    while tokens and tokens[-1].text in _PUNCTUATION:
        tokens.pop()
