"""LaTeX as a row of words, and the difference between two texts."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from derive.read.tokens import vocabulary as v
from derive.read.tokens.lexer import Token, lex
from derive.tree import Span

_SIZE = r"\\(?:left|right|[bB]igg?[lr]?)(?![a-zA-Z])\s*"
_SIZED = v.SIZES | v.LEFT_SIZES | v.RIGHT_SIZES
_WORD = re.compile(r"\\(?:begin|end|operatorname|text\w*|math[a-z]+|bm|boldsymbol)")
_RELATION = re.compile(
    r"[=<>≤≥≠≈∝]|\\([lg]eq?(slant)?|[lg]t|neq?|(succ|prec)(eq)?|approx|propto|sim)"
)
_MARK = r"\\top(?![a-zA-Z])|\\intercal|\\\w+\{T\}|T"
TRANSPOSE = re.compile(rf"\^\s*(?:({_MARK})|\{{\s*({_MARK})\s*\}})|ᵀ")
_OPENERS = frozenset({"(", "[", "{", r"\{", r"\langle", r"\lVert", r"\lvert"})
_CLOSERS = frozenset({")", "]", "}", r"\}", r"\rangle", r"\rVert", r"\rvert"})
_UNCOUNTED = frozenset({"{", "}", "&", "\\\\", r"\quad", r"\qquad", r"\,", r"\;", r"\!", "\\ "})
_NEAR = 6  # changes with so few tokens between them are quoted as one


@lru_cache(maxsize=256)
def spans(text: str) -> list[Span]:
    """A number is one word, and so are a bracket with its size and a command with its letters."""
    tokens, words, place = lex(text), list[Span](), 0
    while place < len(tokens):
        stop = min(_word_end(tokens, place), len(tokens))
        if not words or tokens[place].start >= words[-1].end:  # a symbol may spell several tokens
            words.append(Span(tokens[place].start, tokens[stop - 1].end))
        place = stop
    return words


def _word_end(tokens: list[Token], start: int) -> int:
    first, stop = tokens[start].text, start + 1
    if first in _SIZED:
        return stop + 1
    if first.isdigit():
        while stop < len(tokens) and not tokens[stop].gap and tokens[stop].text in "0123456789.":
            stop += 1
        return stop - (tokens[stop - 1].text == ".")
    if _WORD.fullmatch(first):
        braces = (i for i in range(stop, len(tokens)) if tokens[i].text in ("{", "}"))
        opener, closer = next(braces, 0), next(braces, 0)
        if opener and closer and tokens[closer].text == "}":
            is_next = opener == stop or (opener == stop + 1 and tokens[stop].text == "*")
            return closer + 1 if is_next else stop
    return stop


def split(text: str) -> list[str]:
    return [text[start:end] for start, end in spans(text)]


def is_relation(token: str) -> bool:
    return _RELATION.fullmatch(token) is not None


def transpose_mark(text: str) -> str:
    """The user's own sign for a transpose. Beside a declared T, `^T` might be a power."""
    match = TRANSPOSE.search(text)
    mark = match and (match[1] or match[2])
    return mark if mark and (mark != "T" or not re.search(r"\\sum|\\prod", text)) else r"\top"


@lru_cache(maxsize=1024)
def depth_change(token: str) -> int:
    """1 for a token that opens a group, -1 for one that closes it, and else 0."""
    bare = re.sub(_SIZE, "", token)
    if re.match(r"\\(left|begin)(?![a-zA-Z])", token) or bare in _OPENERS:
        return 1
    return -1 if re.match(r"\\(right|end)(?![a-zA-Z])", token) or bare in _CLOSERS else 0


def inside(text: str, span: Span) -> Span:
    """The span without the brackets or braces that enclose all of it."""
    part = text[span.start : span.end]
    if not part.endswith((")", "]", "}")):
        return span
    words = split(part)
    depths = list(accumulate(map(depth_change, words)))
    if len(words) < 3 or words[0][-1] not in "([{" or min(depths[:-1]) <= 0:
        return span
    places = spans(part)
    return inside(text, Span(span.start + places[1].start, span.start + places[-2].end))


class _Change(NamedTuple):
    """The tokens from `i` to `j` of the old text became those from `k` to `m` of the new."""

    i: int
    j: int
    k: int
    m: int


def _changes(old: list[str], new: list[str]) -> list[_Change]:
    opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [_Change(*ends) for kind, *ends in opcodes if kind != "equal"]


def distance(before: str, after: str) -> int:
    """How many tokens an edit touches, braces and layout aside."""
    old, new = ([t for t in split(text) if t not in _UNCOUNTED] for text in (before, after))
    size = sum(max(j - i, m - k) for i, j, k, m in _changes(old, new))
    if len(old) == len(new):
        return min(size, sum(a != b for a, b in zip(old, new, strict=True)))
    return size


def in_words(before: str, after: str) -> str:
    """The edit as "Write … for …", quoting whole words and whole brackets."""
    old, new = _Quoter(before), _Quoter(after)
    waiting = _changes(old.words, new.words)
    done: list[_Change] = []
    while waiting:
        i, j, k, m = waiting.pop(0)
        while True:
            if done and i - done[-1].j <= _NEAR:
                i, _, k, _ = done.pop()
            elif waiting and waiting[0].i - j <= _NEAR:
                _, j, _, m = waiting.pop(0)
            elif min(i, k) > 0 and (old.starts_badly(i, j) or new.starts_badly(k, m)):
                i, k = i - 1, k - 1
            elif j < len(old.words) and (old.ends_badly(i, j) or new.ends_badly(k, m)):
                j, m = j + 1, m + 1
            else:
                break
        done.append(_Change(i, j, k, m))
    phrases = (f"{new.quote(k, m)} for {old.quote(i, j)}" for i, j, k, m in done)
    return "Write " + ", and ".join(dict.fromkeys(phrases))


class _Quoter:
    def __init__(self, text: str) -> None:
        self._text, self._spans, self.words = text, spans(text), split(text)

    def quote(self, start: int, end: int) -> str:
        words = self._text[self._spans[start].start : self._spans[end - 1].end]
        return f"`{' '.join(words.split())}`"

    def starts_badly(self, start: int, end: int) -> bool:
        depths = accumulate(map(depth_change, self.words[start:end]))
        cuts_a_norm = self._bars(start, end) % 2 and self._bars(0, start) % 2
        if start == len(self.words) or min(depths, default=0) < 0 or cuts_a_norm:
            return True
        return self._is_glued(start) and self.words[start - 1][-1] not in "(["

    def ends_badly(self, start: int, end: int) -> bool:
        words = self.words[start:end]
        is_open = sum(map(depth_change, words)) > 0 or self._bars(start, end) % 2
        if not words or words[-1] in "+-" or is_open:
            return True
        return self._is_glued(end) and self.words[end][-1] not in ")],"

    def _bars(self, start: int, end: int) -> int:
        return self.words[start:end].count(r"\|")

    def _is_glued(self, place: int) -> bool:
        return self._spans[place - 1].end == self._spans[place].start
