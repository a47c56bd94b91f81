"""Quick looks at text whose macros are not expanded yet."""

from __future__ import annotations

import re

_PIECES = re.compile(r"\\[a-zA-Z]+|\\.|[(\[{}\]);]", re.DOTALL)
_DEFINES = re.compile(
    r":\s*=|[≔≜≝]|\\(?:coloneqq?|triangleq|defeq|eqdef)(?![a-zA-Z])"
    r"|\\(?:overset|stackrel)\s*\{[^=]{0,30}(?:def|\\Delta|\\triangle)[^=]{0,10}="
)


def split_given(text: str) -> list[str]:
    """The lines of a directive, which are parted by `;` outside brackets."""
    lines, start, depth = [], 0, 0
    for found in _PIECES.finditer(text):
        depth += (found[0] in ("(", "[", "{", r"\{")) - (found[0] in (")", "]", "}", r"\}"))
        if found[0] == ";" and depth <= 0:
            lines.append(text[start : found.start()])
            start = found.end()
    return [line.strip() for line in (*lines, text[start:]) if line.strip()]


def is_definition(text: str) -> bool:
    """Whether an equation uses `:=`, in any spelling."""
    return bool(_DEFINES.search(text))
