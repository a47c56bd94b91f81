"""What a scanner finds in a note, whatever its format, in reading order."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path

from derive.claim import Citation
from derive.paper import Prose, Remark


@dataclass(frozen=True)
class Title:
    text: str


@dataclass(frozen=True)
class Heading:
    level: int  # 1 is the highest


@dataclass(frozen=True)
class Macro:
    name: str  # with its backslash
    definition: str


@dataclass(frozen=True)
class Directive:
    file: Path
    line: int
    text: str  # what follows `derive:`


@dataclass(frozen=True)
class Display:
    file: Path
    lines: tuple[int, ...]  # the file's line for each line of `text`
    text: str  # with its environment, if it has one, but without `$$` or `\[`
    label: str = ""
    error: str = ""


@dataclass(frozen=True)
class Cited:
    citation: Citation
    under_display: bool  # whether it stands directly under the mark before it, a `Display`


@dataclass(frozen=True)
class Included:
    file: Path


@dataclass(frozen=True)
class Inline:
    """Mathematics in a sentence. It is never checked, but `init` looks in it for declarations."""

    source: Source
    start: int
    end: int


Mark = Title | Heading | Macro | Directive | Display | Cited | Included | Inline | Prose | Remark


class Source:
    """A text, and the line of its file on which each of its own lines stands."""

    def __init__(self, file: Path, text: str, lines: list[int] | None = None) -> None:
        self.file = file
        self.text = text
        self.starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._lines = lines or range(1, len(self.starts) + 1)
        self._found: dict[str, int] = {}

    def row(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def line(self, offset: int) -> int:
        return self._lines[self.row(offset)]

    def lines(self, start: int, end: int) -> tuple[int, ...]:
        return tuple(self._lines[self.row(start) : self.row(end) + 1])

    def prose(self, start: int, end: int) -> Prose:
        text = re.sub(r"\$\$|\\[()]", "$", self.text[start:end])
        return Prose(text, self.file, self.lines(start, end))

    def before(self, offset: int) -> str:
        """The part of its line that precedes `offset`."""
        return self.text[self.starts[self.row(offset)] : offset]

    def find(self, closer: str, start: int) -> int:
        """`str.find` for a scan that only moves forward: linear even if nothing is ever closed."""
        found = self._found.get(closer)
        if found is None or 0 <= found < start:
            found = self._found[closer] = self.text.find(closer, start)
        return found
