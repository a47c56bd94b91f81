"""The options and columns that an environment takes before its rows."""

from __future__ import annotations

import re
from collections.abc import Sequence

_PLACEMENT = r"(?:\[[tcb]\])?"
_OPTIONS = {
    name: re.compile(pattern)
    for names, pattern in {
        "aligned alignedat gathered lgathered rgathered array": _PLACEMENT,
        "multlined": _PLACEMENT + r"(?:\[[\d.]+(?:[a-z]{2}|\\[a-z]+)\])?",
        "IEEEeqnarray IEEEeqnarraybox": r"(?:\[[^\]]*\]){0,3}",
        "matrix* pmatrix* bmatrix* Bmatrix* vmatrix*": r"(?:\[[lcr]\])?",
    }.items()
    for name in names.split()
}
_HAS_COLUMNS = re.compile(r"x*align(?:ed)?at|IEEEeqnarray(?:box)?|array")


def option_length(environment: str, texts: Sequence[str]) -> int:
    r"""How many of the tokens after `\begin{environment}` are its options and columns."""
    name, length = environment.rstrip("*"), 0
    pattern = _OPTIONS.get(environment) or _OPTIONS.get(name)
    options = pattern.match("".join(texts)) if pattern else None
    while options and len("".join(texts[:length])) < options.end():
        length += 1
    if not _HAS_COLUMNS.fullmatch(name):
        return length
    depth = 0
    for place in range(length, len(texts)):  # one token, or one group
        depth += (texts[place] == "{") - (texts[place] == "}")
        if depth <= 0:
            return place + 1
    return length
