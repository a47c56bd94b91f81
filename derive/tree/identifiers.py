"""Python identifiers for LaTeX names: `\\mu` is `mu`, `\\bar x` is `x_bar`, `s^*` is `s_star`."""

from __future__ import annotations

import keyword
import re
from collections.abc import Collection, Iterable

_ACCENTS = ("bar", "hat", "tilde", "dot", "ddot", "check", "breve", "vec")
_FONTS = {"mathbf": "bold", "boldsymbol": "bold", "bm": "bold", "mathcal": "cal", "mathbb": "bb"}
_SILENT = re.compile(r"text\w*|math\w+|operatorname")
_SIGNS = {"*": "star", "ast": "star", "'": "prime", "+": "plus", "-": "minus"}
_WORD = re.compile(r"(\\?)([A-Za-z]+|\d+|[*'+-])")


def plain_names(names: Iterable[str], reserved: Collection[str] = ()) -> dict[str, str]:
    """A distinct identifier for each name. A font shows only where it tells two apart."""
    plain: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(set(names), key=lambda name: (len(name), name)):
        words, fonts = _words(name)
        identifier = "_".join(words)
        if identifier in taken:
            identifier = "_".join(words + fonts)
        while identifier in taken or identifier in reserved or keyword.iskeyword(identifier):
            identifier += "_"
        plain[name] = identifier
        taken.add(identifier)
    return plain


def _words(name: str) -> tuple[list[str], list[str]]:
    words, accents, fonts = [], [], []
    for backslash, word in _WORD.findall(name.partition("#")[0]):
        if backslash and word in _ACCENTS:
            accents.append(word)
        elif backslash and word in _FONTS:
            fonts.append(_FONTS[word])
        elif not (backslash and _SILENT.fullmatch(word)):
            words += [_SIGNS.get(word, word), *reversed(accents)]
            accents = []
    return words if words and words[0].isidentifier() else ["v", *words], fonts
