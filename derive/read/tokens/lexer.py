"""Characters to raw tokens. Unicode mathematics becomes its LaTeX."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from derive.read.errors import ReadError
from derive.read.tokens.vocabulary import COMBINING_ACCENTS, GREEK, UNICODE
from derive.results import Place

TOUCHING, BLANK, THIN, THICK, WIDE = range(5)


def _pattern(comment: str, letters: str) -> re.Pattern[str]:
    return re.compile(
        rf"((?:[ \t\r\n\u00a0\u2000-\u200d\u202f\u2060-\u2064\ufeff]|{comment}[^\n]*)*+)"
        rf"(\\[{letters}]+|\\.|:=|(?<=\s)!=|<=|>=|->|\.\.\.?|%[% \t]*derive:[^\n]*|.|\Z)",
        re.DOTALL,
    )


_STATEMENT = _pattern(r"(?<!\d)%", "a-zA-Z")  # `5%` is a percentage
_PREAMBLE = _pattern(r"(?<!\d)%", "a-zA-Z@")
_FILE = _pattern(r"%(?![% \t]*derive:)", "a-zA-Z@")  # a directive is one token
_FONTS = {"DOUBLE-STRUCK": r"\mathbb", "SCRIPT": r"\mathcal", "BOLD": r"\mathbf"}
_LONGEST_LETTER = 12  # tokens, with its font and accents
_SCRIPTS = {"<super>": "^", "<sub>": "_"}


class Token(NamedTuple):
    text: str
    start: int
    end: int
    gap: int = BLANK  # the space before it

    def spelled(self, text: str) -> Token:
        return Token(text, self.start, self.end, self.gap)


def lex(text: str, is_preamble: bool = False) -> list[Token]:
    r"""In a preamble, `@` is a letter of commands, as after `\makeatletter`."""
    tokens = [
        Token(found[2], found.end(1), found.end(), BLANK if found[1] else TOUCHING)
        for found in (_PREAMBLE if is_preamble else _STATEMENT).finditer(text)
        if found[2]
    ]
    return tokens if text.isascii() else _without_unicode(tokens)


def lex_file(text: str, start: int, stop: int) -> Iterator[Token]:
    """A stretch of a file as TeX takes it: on demand, and with every character as it was typed."""
    for found in _FILE.finditer(text, start, stop):
        space, word = found.groups()
        if word:
            yield Token(
                word, found.end(1), found.end(), BLANK if space[:1] not in "%" else TOUCHING
            )


def spell(tokens: Iterable[Token]) -> str:
    """Text that gives these tokens again."""
    pieces, before = list[str](), ""
    for token in tokens:
        if not is_directive(token):
            is_apart = before and (token.gap or would_fuse(before, token.text))
            pieces.append(f" {token.text}" if is_apart else token.text)
            before = token.text
    return "".join(pieces).replace("\n", " ")


def would_fuse(first: str, second: str) -> bool:
    return first[0] == "\\" and first[-1].isalpha() and (second[0].isalpha() or second[0] == "@")


def is_directive(token: Token) -> bool:
    return token.text[0] == "%" and len(token.text) > 1


def error_at(text: str, token: Token, message: str) -> ReadError:
    return ReadError(message, Place(text, token.start, token.end))


class Stream:
    """Raw tokens that are taken from the front, and may be put back."""

    def __init__(self, text: str, tokens: list[Token]) -> None:
        self.text = text
        self.rest = tokens[::-1]

    def refill(self) -> bool:
        """Add to an empty `rest`, if more is to come."""
        return False

    def take(self) -> Token | None:
        return self.rest.pop() if self.rest or self.refill() else None

    def peek(self) -> str:
        return self.rest[-1].text if self.rest or self.refill() else ""

    def accept(self, text: str) -> bool:
        found = self.peek() == text
        if found:
            self.rest.pop()
        return found

    def push(self, tokens: list[Token]) -> None:
        self.rest.extend(reversed(tokens))

    def argument(self, owner: Token) -> tuple[list[Token], int]:
        """One token or the inside of one group, and the offset at which it ends."""
        if self.peek() in ("", "}"):
            raise error_at(self.text, owner, f"`{owner.text}` needs an argument in braces.")
        first = self.rest.pop()
        return self.until("}", first) if first.text == "{" else ([first], first.end)

    def until(self, closer: str, opener: Token) -> tuple[list[Token], int]:
        inside, depth = list[Token](), 0
        while self.rest or self.refill():
            token = self.rest.pop()
            if token.text == closer and not depth:
                return inside, token.end
            depth += (token.text == "{") - (token.text == "}")
            inside.append(token)
        raise error_at(self.text, opener, f"`{opener.text}` is never closed. Add `{closer}`.")

    def optional(self) -> list[Token] | None:
        return self.until("]", self.rest.pop())[0] if self.peek() == "[" else None


def _without_unicode(tokens: list[Token]) -> list[Token]:
    result: list[Token] = []
    script, letter_at = "", 0
    for token in tokens:
        if token.text.isascii() or len(token.text) > 1:
            script, letter_at = "", len(result)
            result.append(token)
            continue
        mark = _SCRIPTS.get(unicodedata.decomposition(token.text).partition(" ")[0], "")
        if mark:
            inner = _spell(unicodedata.normalize("NFKC", token.text))
            is_whole = inner == ["T"] and result[-2:-1] != [] and result[-2].text != "-"
            if mark == script and token.gap == TOUCHING and not is_whole:
                result.pop()
                pieces = [*inner, "}"]
            else:
                pieces = [mark, "{", *inner, "}"]
            mark = "" if inner == ["T"] else mark
        elif token.text in COMBINING_ACCENTS and 0 < len(result) - letter_at < _LONGEST_LETTER:
            letter = result[letter_at:]
            del result[letter_at:]
            pieces = [COMBINING_ACCENTS[token.text], "{", *(part.text for part in letter), "}"]
            token = letter[0]._replace(end=token.end)
        else:
            letter_at, pieces = len(result), _spell(token.text)
        script = mark
        result += [token.spelled(piece) for piece in pieces]
    return result


def _spell(character: str) -> list[str]:
    if character in UNICODE:
        return UNICODE[character].split()
    name = unicodedata.name(character[0], "")
    plain = unicodedata.normalize("NFKD", character)
    if len(plain) == 2 and plain[1] in COMBINING_ACCENTS:
        return [COMBINING_ACCENTS[plain[1]], "{", *_spell(plain[0]), "}"]
    if name.startswith("VULGAR FRACTION"):
        above, below = plain.split("⁄")
        return [r"\frac", "{", *above, "}", "{", *below, "}"]
    if len(plain) == 1 and plain != character:
        font = next((font for word, font in _FONTS.items() if word in name.split()), None)
        return [font, "{", *_spell(plain), "}"] if font else _spell(plain)
    letter = name.rpartition(" ")[2]
    command = "\\" + (letter.title() if "CAPITAL" in name else letter.lower())
    return [command if name.startswith("GREEK") and command in GREEK else character]
