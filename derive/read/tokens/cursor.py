"""A position in a stretch of tokens."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from derive.read.errors import ReadError, UnknownNameError
from derive.read.tokens import vocabulary as v
from derive.read.tokens.lexer import TOUCHING
from derive.read.tokens.source import CLOSERS, Source
from derive.read.tokens.spelling import is_digit

_T = TypeVar("_T")
BRACKETS = ("(", "[", r"\{")
_CONTEXT = 12  # tokens that a message shows around a fault

_MENDS = {
    "*": r"Write a product with a space or `\cdot`, and a power with `^`.",
    "@": "Write a matrix product with a space.",
    ":=": "A definition belongs among the `given` lines.",
    r"\pm": "State each sign as a claim of its own.",
    r"\mp": "State each sign as a claim of its own.",
    r"\dots": r"Write the terms with `\sum` or `\prod`.",
    r"\vdots": "Write the matrix by its entries or its blocks.",
    r"\mid": "A condition belongs inside a density or an expectation.",
    "%": r"Write a percentage as a decimal.",
    r"\%": r"Write a percentage as a decimal.",
}


class Cursor:
    def __init__(self, source: Source, part: range | None = None) -> None:
        self.source = source
        self.texts = source.texts
        part = source.whole if part is None else part
        self.pos, self.end = part.start, part.stop
        self.awaited = ""  # the bar that would close the innermost absolute value or norm

    @property
    def rest(self) -> range:
        return range(self.pos, self.end)

    def since(self, start: int) -> range:
        return range(start, self.pos)

    def peek(self, ahead: int = 0) -> str:
        position = self.pos + ahead
        return self.texts[position] if position < self.end else ""

    def touches(self, ahead: int = 0) -> bool:
        position = self.pos + ahead
        return position < self.end and self.source.tokens[position].gap == TOUCHING

    def take(self) -> str:
        if self.pos >= self.end:
            raise self.unexpected()
        self.pos += 1
        return self.texts[self.pos - 1]

    def accept(self, *texts: str) -> bool:
        if self.pos < self.end and self.texts[self.pos] in texts:
            self.pos += 1
            return True
        return False

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.error(f"Expected `{text}` here.")

    def group(self) -> range:
        """Pass over the bracket that opens here, and give its inside."""
        start, stop = self.pos, self.source.partner[self.pos]
        opener, closer = self.texts[start], self.texts[stop]
        if CLOSERS[opener] != closer:
            message = f"`{opener}` is closed by `{closer}`. Close it with `{CLOSERS[opener]}`."
            raise self.error(message, range(stop, stop + 1))
        self.pos = stop + 1
        return range(start + 1, stop)

    def at_bracket(self) -> bool:
        """Whether a visible bracket opens here, perhaps inside braces of its own."""
        position, partner = self.pos, self.source.partner
        if self.peek() == "{" and partner.get(position + 1) == partner[position] - 1:
            return self.peek(1) in BRACKETS
        return self.peek() in BRACKETS

    def bracket(self, owner: int) -> range:
        """The inside of the bracket that must follow the operator at `owner`."""
        if not self.at_bracket():
            name = self.source.quote(self.since(owner))
            raise self.error(f"`{name}` needs its argument in brackets.", self.since(owner))
        inside = self.group()
        is_braced = self.texts[inside.start - 1] == "{"
        return Cursor(self.source, inside).group() if is_braced else inside

    def argument(self) -> range:
        """A TeX argument: the inside of braces, or one token."""
        start = self.pos
        if self.peek() == "{":
            inside = self.group()
            while self.source.partner.get(inside.start) == inside.stop - 1 and (
                self.texts[inside.start] == "{"
            ):
                inside = inside[1:-1]
            return inside
        if self.peek() in CLOSERS:
            self.group()
        else:
            self.take()
        return self.since(start)

    def script(self) -> range:
        """The argument of the `^` or `_` that stands here."""
        mark, start = self.take(), self.pos
        if self.peek() == "{":
            return self.argument()
        if self.peek() == "-" and is_digit(self.peek(1)) and self.touches(1) and mark == "^":
            self.pos += 1
        for _ in range({r"\frac": 3, r"\sqrt": 2}.get(self.peek(), 1)):
            self.argument()
        if is_digit(self.texts[self.pos - 1]) and is_digit(self.peek()) and self.touches():
            one, other = self.source.quote(self.since(start)), self.peek()
            readings = f"{mark}{{{one}{other}}}", rf"{mark}{{{one}}} \cdot {other}"
            raise self.two_readings(range(start - 1, self.pos + 1), *readings)
        return self.since(start)

    def scripts(self) -> tuple[range | None, range | None]:
        """The subscript and the superscript that stand here, in either order."""
        found: dict[str, range] = {}
        while (mark := self.peek()) in ("_", "^") and mark not in found:
            found[mark] = self.script()
        return found.get("_"), found.get("^")

    def within(self, part: range, read: Callable[[], _T]) -> _T:
        """Read all of another stretch, and come back."""
        saved = self.pos, self.end, self.awaited
        self.pos, self.end, self.awaited = part.start, part.stop, ""
        result = read()
        if self.pos < self.end:
            raise self.unexpected()
        self.pos, self.end, self.awaited = saved
        return result

    def error(self, message: str, part: range | None = None) -> ReadError:
        return self.source.error(range(self.pos, self.pos + 1) if part is None else part, message)

    def two_readings(self, part: range, one: str, other: str) -> ReadError:
        written = self.source.quote(part)
        message = f"`{written}` has two readings: `{one}` and `{other}`. Write the one you mean."
        return self.error(message, part)

    def at_foreign(self) -> bool:
        """Whether a sign or command stands here that is no part of any formula."""
        text = self.peek()
        is_command = text[:1] == "\\" and text[1:].isalpha()
        return text in ("@", r"\pm", r"\mp") or (is_command and text not in _KNOWN)

    def unexpected(self) -> ReadError:
        if not self.texts:
            return self.error("The text is empty. Write a formula.")
        if self.pos >= self.end:
            last = range(max(self.pos - 1, 0), max(self.pos, 1))
            before = self.source.quote(range(max(self.pos - _CONTEXT, 0), last.stop))
            return self.error(f"Something is missing after `{before}`.", last)
        text, written = self.peek(), self.source.quote(range(self.pos, self.pos + 1))
        if text not in _MENDS and self.at_foreign():
            message = f"`{text}` is not a known command. Define it in `macros`."
            return UnknownNameError(message, self.source.place(self.rest[:1]))
        near = self.source.quote(self.source.whole[max(self.pos - 3, 0) : self.pos + _CONTEXT])
        message = f"`{written or text}` is not expected in `{near}`. {_MENDS.get(text, '')}"
        return self.error(message.strip())


_KNOWN = {*v.ALIASES.values(), *v.UNICODE.values(), *v.INFIXES, *v.GREEK, *CLOSERS.values()} | (
    v.commands("lvert rvert lVert rVert cell row at")
)
