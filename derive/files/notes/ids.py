"""The ids of a note's equations. Users store them, so they must not change."""

from __future__ import annotations

from collections.abc import Container, Iterator
from hashlib import sha256
from itertools import count


def digest(text: str) -> str:
    """An equation without a name is named after its text, so edits elsewhere do not move it."""
    return "eq-" + sha256("".join(text.split()).encode(errors="replace")).hexdigest()[:6]


class Suffixes:
    """Numbers the repeats of an id: `a`, `a-2`, `a-3`."""

    def __init__(self) -> None:
        self._counters: dict[str, Iterator[int]] = {}

    def unique(self, stem: str, taken: Container[str]) -> str:
        id_ = stem
        while id_ in taken:
            id_ = f"{stem}-{next(self._counters.setdefault(stem, count(2)))}"
        return id_
