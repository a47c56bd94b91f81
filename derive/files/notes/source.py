"""A note's text, and the way back from its tokens to what was typed where."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from derive.read.tokens.lexer import Stream, Token, lex, lex_file, would_fuse

_WORDS = re.compile(r"[^\\%${}]+")
_LONGEST_DIRECTIVE = 2000  # characters in which a respelled line is looked for


class Typed(NamedTuple):
    text: str
    lines: tuple[int, ...]  # in the file, of each of its lines
    offsets: Sequence[int]  # in the file, of each of its characters


class Source:
    """A file, or a notebook's cell with the line and the offset that each part has in its file."""

    def __init__(
        self, file: Path, text: str, lines: Sequence[int] = (), offsets: Sequence[int] = ()
    ) -> None:
        self.file = file
        self.text = text
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._lines = lines or range(1, len(self._starts) + 1)
        self._offsets = offsets or range(len(text) + 1)
        self._found: dict[str, tuple[int, int]] = {}

    def with_text(self, text: str) -> Source:
        """The same, with some characters blanked."""
        return Source(self.file, text, self._lines, self._offsets)

    def row(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def line(self, offset: int) -> int:
        return self._lines[self.row(offset)]

    def row_start(self, row: int) -> int:
        return self._starts[row] if row < len(self._starts) else len(self.text)

    def line_start(self, offset: int) -> int:
        return self._starts[self.row(offset)]

    def find(self, closer: str, start: int) -> int:
        """`str.find`, which stays linear over a scan even if nothing is ever closed."""
        searched, found = self._found.get(closer, (len(self.text) + 1, -1))
        if start < searched or 0 <= found < start:
            found = self.text.find(closer, start)
            self._found[closer] = start, found
        return found

    def is_typed(self, token: Token) -> bool:
        return token.end - token.start == len(token.text) and self.text.startswith(
            token.text, token.start
        )

    def typed(self, tokens: list[Token]) -> Typed:
        """The tokens as text, each on its own line."""
        pieces, offsets, before = list[str](), array("L"), None
        row = first = self.row(tokens[0].start)
        for token in tokens:
            if before and (
                token.start != before.end or token.gap or would_fuse(before.text, token.text)
            ):
                breaks = max(self.row(token.start) - row, 0)
                between = (
                    self.text[before.end : token.start] if token.start - before.end < 80 else ""
                )
                if not (between.isspace() and between.count("\n") == breaks):
                    between = "\n" * breaks or " " * _is_apart(before, token)
                pieces.append(between)
                offsets.extend([self._offsets[before.end]] * len(between))
                row += breaks
            # A line break in a macro's body is not one of these lines.
            is_foreign = "\n" in token.text and not self.is_typed(token)
            pieces.append(token.text.replace("\n", " ") if is_foreign else token.text)
            offsets.extend(self._offsets_in(token))
            row += pieces[-1].count("\n")
            before = token
        return Typed("".join(pieces), tuple(self._lines[first : row + 1]), offsets)

    def on_one_line(self, tokens: list[Token]) -> tuple[str, Sequence[int]]:
        """The tokens as text, and the offset in the file of each of its characters."""
        pieces, offsets, before = list[str](), array("L"), None
        for token in tokens:
            if before and _is_apart(before, token) and not before.text[-1].isspace():
                pieces.append(" ")
                offsets.append(self._offsets[before.end])
            pieces.append(token.text)
            offsets.extend(self._offsets_in(token))
            before = token
        return "".join(pieces).replace("\n", " "), offsets

    def _offsets_in(self, token: Token) -> Sequence[int]:
        if token.end - token.start == len(token.text):
            return self._offsets[token.start : token.end]
        return [self._offsets[token.start]] * len(token.text)

    def offsets_of(self, line: str, directive: Token) -> Sequence[int]:
        """The offset in the file of each character of a line that was made from a directive."""
        if (start := self.text.find(line, directive.start, directive.end)) >= 0:
            return self._offsets[start : start + len(line)]
        from difflib import SequenceMatcher

        # Its spaces were changed, or its words put in `\text`, so its tokens are matched up.
        stop = min(directive.end, directive.start + _LONGEST_DIRECTIVE)
        typed, made = lex(self.text[directive.start : stop].replace("%", " ")), lex(line)
        matcher = SequenceMatcher(None, [t.text for t in typed], [t.text for t in made])
        offsets, offset = array("L"), directive.start
        for first, same, count in matcher.get_matching_blocks():
            for old, new in zip(typed[first:][:count], made[same:][:count], strict=True):
                offsets.extend([self._offsets[offset]] * (new.start - len(offsets)))
                offset = directive.start + old.start
                offsets.extend(self._offsets[offset : directive.start + old.end])
        return [*offsets, *[self._offsets[offset]] * (len(line) - len(offsets))]


def _is_apart(before: Token, token: Token) -> bool:
    return bool(token.gap) or token.start > before.end or would_fuse(before.text, token.text)


class FileStream(Stream):
    """Tokens are made as they are needed, since verbatim text must not be read as any."""

    def __init__(self, text: str) -> None:
        super().__init__(text, [])
        self.stop = len(text)
        self.made = 0
        self.seek(0)

    def seek(self, position: int) -> None:
        self.rest.clear()
        self.position = position
        self._tokens = lex_file(self.text, position, self.stop)

    def refill(self) -> bool:
        if token := next(self._tokens, None):
            self.position = token.end
            self.made += 1
            self.rest.append(token)
        return token is not None

    def take_text(self) -> Token | None:
        """Like `take`, but a run of plain words is one token."""
        if not self.rest and (words := _WORDS.match(self.text, self.position, self.stop)):
            self.seek(words.end())
            return Token(words[0], words.start(), words.end(), 0)
        return self.take()
