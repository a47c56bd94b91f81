"""The words that give a name its properties."""

from __future__ import annotations

import re

from derive.read.tokens.spelling import word_of
from derive.read.tokens.vocabulary import synonyms
from derive.tree import Property

_PROPERTY_WORDS = {re.sub("[ -]", "", str(name)): str(name) for name in Property} | synonyms(
    {
        "positive definite": "pd spd",
        "positive semidefinite": "psd",
        "skew-symmetric": "antisymmetric",
        "invertible": "nonsingular",
        "orthogonal": "orthonormal",
        "random": "random",
        "iid": "iid",
        "density": "density",
        "positive": "positive",
        "nonnegative": "nonnegative",
        "integer": "integer",
        "": "is are a an and matrix matrices variable variables function smooth",
    }
)
_PROPERTY = re.compile("|".join(sorted(_PROPERTY_WORDS, key=lambda word: (-len(word), word))))


def property_words(texts: list[str]) -> list[str] | None:
    """The properties that these words name, or None if some word names none."""
    letters = re.sub(r"[-.,()]|\\land", "", "".join(word_of(t) or t for t in texts)).lower()
    found = _PROPERTY.findall(letters)
    if "".join(found) != letters:
        return None
    return [name for word in found if (name := _PROPERTY_WORDS[word])]
