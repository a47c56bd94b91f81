"""A position in a page of Markdown, and the prose that lies behind it."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from derive.files.notes.latex.state import OpenFile
from derive.files.notes.latex.typesetter import Typesetter
from derive.files.notes.markdown.settings import Settings
from derive.files.notes.source import Source
from derive.read.tokens.lexer import Token

BLANK_LINE = re.compile(r"\n[ \t>]*\n")
LAYOUT = re.compile(r"[\s>]*")
_CONTAINERS = re.compile(r"(?:\s*(?:>|[-*+]\s|\d+[.)]\s))*+\s*")  # quotes and list items


class Dialect(NamedTuple):
    is_kramdown: bool  # `$$` within a sentence is inline
    is_myst: bool  # a line that starts with `%` is a comment
    is_knitted: bool  # a fence with a name in braces is code
    may_be_obsidian: bool  # `%%` encloses a comment


class Book(NamedTuple):
    """Shared by a page, the files that it includes, and the cells of a notebook."""

    typesetter: Typesetter
    settings: Settings
    dialect: Dialect
    scan: Callable[[Source, Book], None]  # for an included page


class Page:
    def __init__(self, source: Source, book: Book) -> None:
        self.source, self.text, self.book = source, source.text, book
        self.note, self.dialect = book.typesetter.note, book.dialect
        self.latex = OpenFile(book.typesetter.job, source)
        self.position = 0
        self.said = 0  # the prose up to here has been passed on
        self.display_end: int | None = None

    def leave_out(self, start: int) -> None:
        """Pass on the prose before `start`. The text from there to the position is not prose."""
        if self.said < start:
            self.note.say(self.source, Token(self.text[self.said : start], self.said, start, 0))
        self.said = max(self.said, self.position)

    def remark(self, offset: int, message: str) -> None:
        self.note.remark(self.source.file, self.source.line(offset), message)

    def close(self, closer: str, within_paragraph: bool = False) -> int | None:
        """Move past `closer`, if it comes, and give the offset at which it begins."""
        end = self.source.find(closer, self.position)
        if end < 0 or (within_paragraph and BLANK_LINE.search(self.text, self.position, end)):
            return None
        self.position = end + len(closer)
        return end

    def begins_line(self, offset: int) -> bool:
        return bool(_CONTAINERS.fullmatch(self.text, self.source.line_start(offset), offset))

    def quotes(self, offset: int) -> int:
        """The number of `>` that its line begins with."""
        containers = _CONTAINERS.match(self.text, self.source.line_start(offset), offset + 200)
        return containers[0].count(">") if containers else 0

    def unquoted(self, start: int, end: int) -> str:
        """The text, less the `>` of the quotes in which it began."""
        text, depth = self.text[start:end], self.quotes(start)
        return re.sub(rf"\n(?:[ \t]*>){{1,{depth}}}", "\n", text) if depth else text
