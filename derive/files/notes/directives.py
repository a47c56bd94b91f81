"""What a note's `derive:` comments say."""

from __future__ import annotations

import re

from derive.files.claim_file import EXPECTATIONS, nearest
from derive.read.tokens.directives import split_at

_DIRECTIVES = ("given", "id", "wrt", "expect", "skip")
_NAME = re.compile(
    r"(?:\\(?:bar|hat|tilde|d?dot|vec|bm|boldsymbol|math[a-z]+|wide[a-z]+|overline)\s+)*"
    r"(?:[^\s{]|\{[^{}]*\}|\{)+"
)
_WORD = re.compile(r"\s*([^\s:]*):?\s*(.*)", re.DOTALL)


def read_directive(text: str) -> tuple[str, str, str]:
    """Its word, its value, and what is wrong with it."""
    parts = _WORD.match(text)
    word, value = (parts[1], parts[2].strip()) if parts else ("", "")
    return word, value, _problem(word, value)


def _problem(word: str, value: str) -> str:
    if word not in _DIRECTIVES:
        return f"unknown directive '{word}'{_choice(word, _DIRECTIVES)}"
    if not value and word != "skip":
        return f"the directive '{word}' needs a value"
    if word == "id" and len(value.split()) > 1:
        return f"an id has no spaces, and each directive has a comment of its own: '{value}'"
    if word == "expect" and value not in EXPECTATIONS:
        return f"cannot expect '{value}'{_choice(value, EXPECTATIONS)}"
    return ""


def _choice(word: str, known: tuple[str, ...]) -> str:
    return nearest(word.lower(), known) or f"; use one of {', '.join(known)}"


def names_in(text: str) -> tuple[str, ...]:
    """`W, b`, `$W$; $b$` or `W b`."""
    text = text.replace("$", "").strip()
    names = split_at(text, ",", ";")
    return tuple(_NAME.findall(text) if names == [text] else names)
