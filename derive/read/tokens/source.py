"""One statement or line as tokens, with its brackets paired and its layout gone."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from derive.read import limits
from derive.read.errors import ReadError, combined
from derive.read.tokens import vocabulary as v
from derive.read.tokens.brackets import excerpt as excerpt
from derive.read.tokens.brackets import pair, refuse_deep_braces
from derive.read.tokens.layout import without_layout
from derive.read.tokens.lexer import THIN, Token, error_at, lex
from derive.read.tokens.macros import expand_macros, read_macros
from derive.read.tokens.mending import mended
from derive.read.tokens.spelling import AT, is_letter, respell, word_of
from derive.results import Place
from derive.tree import Span

DIFFERENTIALS = ("d", r"\mathrm{d}")
_CAPITALS = {r"\Sigma": r"\sum", r"\Pi": r"\prod"}  # as they are, before `_{i = 1}`
_CONTROL = {"\a": "a", "\b": "b", "\f": "f", "\v": "v"}


@dataclass(frozen=True, eq=False)
class Source:
    text: str
    tokens: list[Token]
    texts: list[str]
    partner: dict[int, int]  # from an opening bracket to its closing one
    faults: tuple[ReadError, ...] = ()

    @property
    def whole(self) -> range:
        return range(len(self.tokens))

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(self.texts)

    def outer(self, part: range) -> Iterator[int]:
        """The positions outside brackets. An opening bracket stands for its group."""
        position = part.start
        while position < part.stop:
            yield position
            position = self.partner.get(position, position) + 1

    def words(self, part: range) -> list[int]:
        """The upright words outside brackets, apart from one that starts the stretch."""
        return [i for i in self.outer(part) if i > part.start and word_of(self.texts[i])]

    def find(self, part: range, texts: Container[str]) -> list[int]:
        return [position for position in self.outer(part) if self.texts[position] in texts]

    def split(self, part: range, *texts: str) -> list[range]:
        return cut(part, self.find(part, texts))

    def at(self, part: range) -> list[str]:
        return self.texts[part.start : part.stop]

    def span(self, part: range) -> Span:
        if not self.tokens:
            return Span(0, len(self.text))
        last = len(self.tokens) - 1
        a, b = self.tokens[min(part.start, last)], self.tokens[min(max(part.stop - 1, 0), last)]
        return Span(min(a.start, b.start), max(a.end, b.end))

    def place(self, part: range) -> Place:
        return Place(self.text, *self.span(part))

    def quote(self, part: range) -> str:
        return excerpt(self.text, self.span(part)) if part else ""

    def error(self, part: range, message: str) -> ReadError:
        """The message quotes the text at fault, since it may be shown without its place."""
        text = self.quote(part) if part.start < len(self.tokens) else ""
        is_quoted = text in message or message.startswith("`")
        return ReadError(message if is_quoted else f"At `{text}`: {message}", self.place(part))

    def two_readings(self, part: range, one: str, other: str) -> ReadError:
        message = f"`{self.quote(part)}` has two readings: `{one}` and `{other}`."
        return self.error(part, f"{message} Write the one you mean.")


def cut(part: range, positions: list[int]) -> list[range]:
    return [range(a + 1, b) for a, b in pairwise([part.start - 1, *positions, part.stop])]


def read_source(text: str, preamble: str = "") -> Source:
    """The tokens of a text that has no fault."""
    source = scan(text, preamble)
    if source.faults:
        raise combined(source.faults)
    return source


@lru_cache(maxsize=2048)
def scan(text: str, preamble: str = "") -> Source:
    """The tokens of a text, whatever is amiss with its brackets and layout."""
    if len(text) > limits.CHARACTERS:
        message = f"The text is past the limit of {limits.CHARACTERS:,} characters. Split it up."
        raise ReadError(message, Place(text, 0, 1))
    tokens, faults = lex(text), list[ReadError]()
    _refuse_control_characters(text, tokens)
    refuse_deep_braces(text, tokens)
    tokens = respell(text, expand_macros(text, tokens, read_macros(preamble)))
    tokens = without_layout(text, mended(tokens), faults)
    source = from_tokens(text, tokens, faults)
    if r"\int" in source.texts:
        return from_tokens(text, _with_differentials_last(source), source.faults)
    return source


def from_tokens(text: str, tokens: list[Token], faults: Sequence[ReadError] = ()) -> Source:
    faults = list(faults)
    partner = pair(text, tokens, faults)
    texts = [token.text for token in tokens]
    for position in range(len(texts) - 3) if "_" in texts else ():
        if texts[position] in ("|", r"\rvert") and sets_a_point(texts, partner, position + 1):
            texts[position] = AT
        if texts[position] in _CAPITALS and sets_a_point(texts, partner, position + 1):
            texts[position] = _CAPITALS[texts[position]]
    for position in range(len(texts) - 3) if "x" in texts else ():
        if texts[position : position + 3] == [r"\mathbb{R}", "^", "{"]:
            _mark_times(texts, range(position + 3, partner[position + 2]))
    if r"\int" in texts and "|" in texts:
        _mark_ends(texts)
    return Source(text, tokens, texts, partner, tuple(faults))


def _mark_times(texts: list[str], shape: range) -> None:
    r"""In `\mathbb{R}^{m x n}`, the x is a cross."""
    for position in shape[1:-1]:
        before, text, after = texts[position - 1 : position + 2]
        is_between = (before.isalnum() or before in ("}", ")")) and (
            after.isalnum() or after == "("
        )
        if text == "x" and is_between and texts[position - 2 : position] != ["_", "{"]:
            texts[position] = r"\times"


def _mark_ends(texts: list[str]) -> None:
    r"""In `F(x) \Big|_a^b`, the bar has a script and no partner."""
    is_open = False
    for position, text in enumerate(texts[:-1]):
        if text == "|" and not is_open and texts[position + 1] in ("_", "^"):
            texts[position] = AT
        elif text == "|" or text in v.RELATIONS:
            is_open = text == "|" and not is_open


def sets_a_point(texts: list[str], partner: dict[int, int], position: int) -> bool:
    """Whether a subscript such as `_{x = a}` stands here."""
    is_script = texts[position : position + 2] == ["_", "{"]
    return is_script and "=" in texts[position + 2 : partner[position + 1]]


def _with_differentials_last(source: Source) -> list[Token]:
    r"""`\int \frac{dx}{x}` is `\int \frac{1}{x} dx`, if the integral has no other differential."""
    tokens, texts, moved = list(source.tokens), source.texts, dict[int, list[Token]]()
    stops = [i for i, text in enumerate(texts) if text == r"\int" or text in v.RELATIONS]
    for start, stop in pairwise([*stops, len(texts)]):
        stretch = range(start, stop - 1) if texts[start] == r"\int" else ()
        signs = [i for i in stretch if texts[i] in DIFFERENTIALS and is_letter(texts[i + 1])]
        for position in stretch if len(signs) == 1 else ():
            middle = source.partner.get(position + 1) if texts[position] == r"\frac" else None
            if middle == signs[0] + 2 and (end := source.partner.get(signs[0] + 3)):
                sign, variable = tokens[signs[0] : middle]
                one = sign.spelled("1" if signs[0] == position + 2 else "")
                tokens[signs[0] : middle] = one, variable.spelled("")
                moved[end] = [sign._replace(gap=THIN), variable]
    parts = (part for i, token in enumerate(tokens) for part in (token, *moved.get(i, ())))
    return [part for part in parts if part.text]


def _refuse_control_characters(text: str, tokens: list[Token]) -> None:
    for token in () if text.isprintable() else tokens:
        if token.text in _CONTROL:
            raise error_at(
                text,
                token,
                f"This is the control character that `\\{_CONTROL[token.text]}` becomes inside"
                " double quotes. Use single quotes in TOML, and a raw string in Python.",
            )


def letter_run(source: Source, start: int, stop: int) -> str:
    """The plain letters that touch one another from `start` on."""
    end = start
    while end < stop and len(source.texts[end]) == 1 and is_letter(source.texts[end]):
        if (end > start and source.tokens[end].gap) or end - start > 20:
            break
        end += 1
    return "".join(source.texts[start:end])
