"""A position in a stretch of tokens."""

from __future__ import annotations

from derive.read.errors import ReadError, UnknownNameError
from derive.read.tokens import vocabulary as v
from derive.read.tokens.brackets import UNPAIRED
from derive.read.tokens.layout import CLOSERS
from derive.read.tokens.lexer import TOUCHING
from derive.read.tokens.source import Source
from derive.read.tokens.spelling import AT, CELL, ROW, is_digit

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
    r"\equalsinlaw": r"This is not plain equality. Write `+ \text{const}`, or a law with `\sim`.",
    "%": r"Write a percentage as a decimal.",
    r"\%": r"Write a percentage as a decimal.",
}


class Cursor:
    def __init__(self, source: Source, part: range | None = None) -> None:
        self.source = source
        self.texts = source.texts
        part = source.whole if part is None else part
        self.pos, self.end = part.start, part.stop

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
        if self.peek() in ("=", r"\le", r"\ge", ",", "^", "_"):
            raise self.error(f"`{mark}` needs a script after it.", self.since(start - 1))
        if self.peek() == "-" and is_digit(self.peek(1)) and self.touches(1) and mark == "^":
            self.pos += 1
        for _ in range({r"\frac": 3, r"\sqrt": 2}.get(self.peek(), 1)):
            self.argument()
        if is_digit(self.texts[self.pos - 1]) and is_digit(self.peek()) and self.touches():
            one, other = self.source.quote(self.since(start)), self.peek()
            readings = f"{mark}{{{one}{other}}}", rf"{mark}{{{one}}} \cdot {other}"
            raise self.source.two_readings(range(start - 1, self.pos + 1), *readings)
        return self.since(start)

    def scripts(self) -> tuple[range | None, range | None]:
        """The subscript and the superscript that stand here, in either order."""
        found: dict[str, range] = {}
        while (mark := self.peek()) in ("_", "^") and mark not in found:
            found[mark] = self.script()
        return found.get("_"), found.get("^")

    def decorations(self) -> tuple[range | None, range | None, int]:
        """The subscript, the superscript and the number of primes that stand here."""
        sub = sup = None
        primes = 0
        while True:
            mark = self.peek()
            if mark == "_" and sub is None:
                sub = self.script()
            elif mark == "^" and sup is None:
                sup = self.script()
            elif mark == "'" and sup is None:
                self.pos += 1
                primes += 1
            else:
                return sub, sup, primes

    def error(self, message: str, part: range | None = None) -> ReadError:
        return self.source.error(range(self.pos, self.pos + 1) if part is None else part, message)

    def unexpected(self) -> ReadError:
        if not self.texts:
            return self.error("The text is empty. Write a formula.")
        if self.pos >= self.end:
            last = range(max(self.pos - 1, 0), max(self.pos, 1))
            before = self.source.quote(range(max(self.pos - _CONTEXT, 0), last.stop))
            return self.error(f"Something is missing after `{before}`.", last)
        text, written = self.peek(), self.source.quote(range(self.pos, self.pos + 1))
        if is_unknown_command(text):
            message = f"`{text}` is not a known command. Define it in `macros`."
            return UnknownNameError(message, self.source.place(self.rest[:1]))
        near = self.source.quote(self.source.whole[max(self.pos - 3, 0) : self.pos + _CONTEXT])
        message = f"`{written or text}` is not expected in `{near}`. {_MENDS.get(text, '')}"
        return self.error(message.strip())


_KNOWN = {
    *(*v.ALIASES.values(), *v.UNICODE.values(), *v.INFIXES, *v.GREEK, *CLOSERS.values()),
    *(*v.OTHER_RELATIONS, *v.OTHER_SIGNS, *v.BARS, *v.BIG_OPERATORS, AT, CELL, ROW, UNPAIRED),
}


def is_unknown_command(text: str) -> bool:
    return text[:1] == "\\" and text[1:].isalpha() and text not in _KNOWN
