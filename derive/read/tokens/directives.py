"""Quick looks at a text, before it is parsed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from derive.read.tokens.lexer import Token, lex
from derive.read.tokens.vocabulary import commands, words

_NESTING = dict.fromkeys(words(r"( [ { \{"), 1) | dict.fromkeys(words(r") ] } \}"), -1)
_DEFINING = commands("coloneq coloneqq triangleq defeq eqdef") | {":="}
_STACKED = commands("overset stackrel")
_DEFINING_LABEL = re.compile(r"\{[^=]{0,30}(?:def|\\Delta|\\triangle)[^=]{0,10}=")


def unbracketed(tokens: list[Token]) -> Iterator[Token]:
    depth = 0
    for token in tokens:
        depth += _NESTING.get(token.text, 0)
        if depth <= 0:
            yield token


def split_at(text: str, *marks: str) -> list[str]:
    """The parts between those marks that stand outside brackets."""
    cuts = [token.start for token in unbracketed(lex(text)) if token.text in marks]
    parts = (text[start + 1 : end].strip() for start, end in pairwise([-1, *cuts, len(text)]))
    return list(filter(None, parts))


def split_given(text: str) -> list[str]:
    """The lines of a directive, which are parted by `;`."""
    return split_at(text, ";")


def is_definition(text: str) -> bool:
    return defines(lex(text))


def defines(tokens: list[Token]) -> bool:
    r"""Whether an equation uses `:=` in any spelling, and not just under an `\underbrace`."""
    texts, depth = [token.text for token in tokens], 0
    for place, text in enumerate(texts):
        if depth or (text == "{" and place and texts[place - 1] in ("_", "^")):
            depth += (text == "{") - (text == "}")
        elif (
            text in _DEFINING
            or texts[place : place + 2] == [":", "="]
            or _is_labelled(texts, place)
        ):
            return True
    return False


def _is_labelled(texts: list[str], place: int) -> bool:
    is_stacked = texts[place] in _STACKED
    return is_stacked and bool(_DEFINING_LABEL.match("".join(texts[place + 1 : place + 50])))
