"""A document as a reader meets it: headings, prose and equations in order, none of them parsed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from derive.claim import Remark

__all__ = ["Equation", "Paper", "Passage", "Prose", "Remark", "Section"]


@dataclass(frozen=True)
class Section:
    level: int  # 1 is the highest


@dataclass(frozen=True)
class Passage:
    """A stretch of a file, with its line breaks."""

    text: str
    file: Path
    lines: tuple[int, ...]  # the file's line for each line of `text`
    macros: str = ""  # the definitions in force that `text` needs

    def line_at(self, offset: int) -> int:
        return self.lines[min(self.text.count("\n", 0, offset), len(self.lines) - 1)]


@dataclass(frozen=True)
class Prose(Passage):
    """The text between two displays. Its inline mathematics stands between single dollars."""


@dataclass(frozen=True)
class Equation(Passage):
    """One statement of a display as it was typed, with labels, tags and comments blanked out."""

    id: str = ""  # unique in the paper
    display: int = 0  # the statements of one display share this number
    labels: tuple[str, ...] = ()
    given: tuple[str, ...] = ()  # the lines of the `given` directives in scope
    wrt: tuple[str, ...] = ()
    skipped: str = ""  # the reason of a `skip` directive
    error: str = ""  # why the display could not be delimited
    tags: tuple[str, ...] = ()  # the numbers that `\tag` gave it
    reasons: tuple[str, ...] = ()  # the words beside its rows, such as `\text{by } \eqref{a}`
    connective: str = ""  # what tied it to its neighbour: `\implies`, `\iff` or `where`
    offsets: Sequence[int] = field(default=(), compare=False)  # in the file, of each character


@dataclass(frozen=True)
class Paper:
    path: Path
    name: str
    title: str = ""
    parts: tuple[Section | Prose | Equation, ...] = ()
    remarks: tuple[Remark, ...] = ()
