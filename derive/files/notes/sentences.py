"""Turn a sentence of declarations, `$x \\in S$; $A$ symmetric.`, into `given` lines."""

from __future__ import annotations

import re

from derive.read import split_given

_MATHEMATICS = re.compile(r"\$`?([^$]+?)`?\$")
_BULLET = re.compile(r"\n\s*(?:[-*+]|\d+[.)])\s")
_FULL_STOP = re.compile(r"\.(?:\s|$)(?<!i\.i\.d\.\s)")
_JOINING = re.compile(r"(?:^|[\s,]+)(?:and|with|where|such that)$|,$")
_STATES = re.compile(r"[=<>:≤≥≠∈∼≔]|\\(?:in|sim|perp|[lg]eq?|[lg]t|neq?|succ|prec|colon|text)")


def given_lines(text: str) -> list[str]:
    """Words among the mathematics become `\\text`, so that none is silently dropped."""
    if "$" in text:
        text = _as_latex(text)
    lines = (" ".join(line.split()) for line in split_given(text))
    return [line for line in lines if line]


def _as_latex(sentence: str) -> str:
    pieces = _MATHEMATICS.split(_BULLET.sub(";", sentence))
    parts, line = [], ""
    for mathematics, words in zip(pieces[1::2], pieces[2::2], strict=True):
        line += " " + mathematics
        words, *later = _FULL_STOP.split(words.replace("*", "").replace("\\\n", "\n"), maxsplit=1)
        words, semicolon, _ = words.partition(";")
        words, joins = _JOINING.subn("", " ".join(words.split()))
        words = words.strip(" ,()")
        if words:
            line += rf" \text{{ {words} }}"
        if semicolon or later or ((joins or not words) and _STATES.search(line)):
            parts.append(line)
            line = ""
        elif joins:
            line += ","
        if later and later[0].strip():  # another sentence begins
            break
    return ";".join([*parts, line])
