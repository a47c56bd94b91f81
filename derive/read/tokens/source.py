"""One statement or line as tokens, with its brackets paired and its layout gone."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from derive.read import limits
from derive.read.errors import ReadError
from derive.read.tokens import vocabulary as v
from derive.read.tokens.lexer import THICK, THIN, TOUCHING, WIDE, Token, error_at, lex
from derive.read.tokens.macros import expand_macros, read_macros
from derive.read.tokens.spelling import AT, CLOSE, END, OPEN, is_digit, is_letter, respell, word_of
from derive.results import Place
from derive.tree import Span

CLOSERS = {
    "(": ")",
    "[": "]",
    "{": "}",
    r"\{": r"\}",
    r"\langle": r"\rangle",
    r"\lfloor": r"\rfloor",
    r"\lceil": r"\rceil",
    OPEN: CLOSE,
    **{rf"\begin{{{name}}}": END for name in v.GRID_ENVIRONMENTS.values()},
}
DIFFERENTIALS = ("d", r"\mathrm{d}")
_CLOSING = frozenset(CLOSERS.values())
_PUNCTUATION = (",", ".", ";")
_REMARKS = v.words("by since using from because definition def. as via see")
_QUALIFIERS = v.words("for if when whenever where with provided assuming unless only")
_HEDGES = v.words("up ignoring dropping omitting modulo mod approximately")  # these alter a claim
_SPLIT_WORDS = {
    (r"\mathbb{V}", r"\mathrm{ar}"): r"\mathrm{Var}",
    (r"\mathbb{C}", r"\mathrm{ov}"): r"\mathrm{Cov}",
}
_CAPITALS = {r"\Sigma": r"\sum", r"\Pi": r"\prod"}  # as they are, before `_{i = 1}`
_CONTROL = {"\a": "a", "\b": "b", "\f": "f", "\v": "v"}


@dataclass(frozen=True, eq=False)
class Source:
    text: str
    tokens: list[Token]
    texts: list[str]
    partner: dict[int, int]  # from an opening bracket to its closing one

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


def cut(part: range, positions: list[int]) -> list[range]:
    return [range(a + 1, b) for a, b in pairwise([part.start - 1, *positions, part.stop])]


def excerpt(text: str, span: Span) -> str:
    shown = " ".join(text[span.start : span.end].split())
    return shown if len(shown) <= 70 else f"{shown[:40]} … {shown[-25:]}"


@lru_cache(maxsize=2048)
def read_source(text: str, preamble: str = "") -> Source:
    if len(text) > limits.CHARACTERS:
        message = f"The text is past the limit of {limits.CHARACTERS:,} characters. Split it up."
        raise ReadError(message, Place(text, 0, 1))
    tokens = lex(text)
    _refuse_control_characters(text, tokens)
    _refuse_deep_braces(text, tokens)
    tokens = respell(text, expand_macros(text, tokens, read_macros(preamble)))
    source = from_tokens(
        text, _without_layout(text, _braced_cases(_joined(_without_digit_groups(tokens))))
    )
    return (
        from_tokens(text, _with_differentials_last(source)) if r"\int" in source.texts else source
    )


def from_tokens(text: str, tokens: list[Token]) -> Source:
    texts, partner = [token.text for token in tokens], _pair(text, tokens)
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
    return Source(text, tokens, texts, partner)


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


def _without_digit_groups(tokens: list[Token]) -> list[Token]:
    r"""`1{,}000` and `1\,000` are one number."""
    result: list[Token] = []
    for position, token in enumerate(tokens):
        has_comma = len(result) > 3 and result[-2].text == "," and result[-3].text == "{"
        if has_comma or (token.gap in (THIN, THICK) and result):
            digits = [is_digit(other.text) for other in tokens[position : position + 4]]
            is_group = digits in ([True] * 3, [True, True, True, False])
            before = result[-5:-3] if has_comma else result[-2:]
            if is_group and is_digit(before[-1].text) and before[0].text not in ("^", "_"):
                del result[len(result) - 3 * has_comma :]
                token = token._replace(gap=TOUCHING)
        result.append(token)
    return result


def _joined(tokens: list[Token]) -> list[Token]:
    """Mend the runs of tokens that stand for one, or for none."""
    result: list[Token] = []
    for token in tokens:
        if result and (word := _SPLIT_WORDS.get((result[-1].text, token.text))):
            token = result.pop()._replace(text=word, end=token.end)
        elif token.text == "^" and len(result) > 2 and result[-1].text + result[-2].text == "}{":
            del result[len(result) - 2 * (result[-3].text not in ("^", "_")) :]
        result.append(token)
    return result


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


def _refuse_deep_braces(text: str, tokens: list[Token]) -> None:
    depth = 0
    for token in tokens if text.count("{") > limits.NESTING else ():
        depth += (token.text == "{") - (token.text == "}")
        if depth > limits.NESTING:
            raise _too_deep(text, token)


def _too_deep(text: str, token: Token) -> ReadError:
    message = f"Brackets nest past the limit of {limits.NESTING} levels."
    return error_at(text, token, f"{message} Name inner parts with `:=`.")


def _braced_cases(tokens: list[Token]) -> list[Token]:
    r"""`\left\{ \begin{array} … \end{array} \right.` is `cases`."""
    texts = [token.text for token in tokens]
    if r"\{" not in texts or texts.count(r"\{") == texts.count(r"\}"):
        return tokens
    result: list[Token] = []
    for token in tokens:
        if token.text == r"\begin{matrix}" and result and result[-1].text == r"\{":
            token = Token(r"\begin{cases}", result.pop().start, token.end)
        result.append(token)
    return result


def _without_layout(text: str, tokens: list[Token]) -> list[Token]:
    """Join the rows. One that has a left side of its own starts another statement."""
    rows: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        if token.text == r"\\" or (token.gap == WIDE and not depth):
            rows.append([])
        if token.text != r"\\":
            rows[-1].append(token)
        depth += (token.text in CLOSERS) - (token.text in _CLOSING)
    result: list[Token] = []
    has_relation = False
    for row in rows:
        if not row or (result and _is_remark(row)):
            continue
        first, relates = row[0].text, _relates(row)
        if result:
            _refuse_unclear_start(text, result[-1], row)
        if first in v.INFIXES:
            _drop_punctuation(result)
            if result and result[-1].text == first and first in ("=", "+", r"\times", r"\cdot"):
                result.pop()  # a sign that is repeated after the break
        elif has_relation and relates and _ends_operand(result[-1].text) and _starts_operand(first):
            result.append(Token(",", row[0].start, row[0].start))
        result += row
        has_relation |= relates
    _refuse_unclear_end(text, result)
    _drop_punctuation(result)
    return result


def _refuse_unclear_start(text: str, before: Token, row: list[Token]) -> None:
    if before.text == row[0].text == "-":
        raise error_at(
            text, row[0], "A `-` stands on both sides of a break. Keep one, or write `+`."
        )
    written = "".join(token.text for token in row[:8])
    if (
        row[0].gap == WIDE
        and _ends_operand(before.text)
        and re.fullmatch(r"\(\d*[a-z]\)[,.]?", written)
    ):
        raise _label_or_factor(text, row[0], written)


def _refuse_unclear_end(text: str, row: list[Token]) -> None:
    r"""In `2 a \; (3)` the number may be the equation's."""
    start = max((place for place, token in enumerate(row) if token.text == "("), default=0)
    written = "".join(token.text for token in row[start:])
    is_apart = start and row[start].gap == THICK and _ends_operand(row[start - 1].text)
    if is_apart and re.fullmatch(r"\(\d+\)[,.]?", written):
        raise _label_or_factor(text, row[start], written)


def _label_or_factor(text: str, token: Token, written: str) -> ReadError:
    message = rf"`{written}` may be a label or a factor. Use `\tag`, or put `\cdot` before it."
    return error_at(text, token, message)


def _relates(row: list[Token]) -> bool:
    depth = 0
    for token in row:
        depth += (token.text in CLOSERS) - (token.text in _CLOSING)
        if depth <= 0 and token.text in v.RELATIONS:
            return True
    return False


def _ends_operand(text: str) -> bool:
    is_joint = text in v.INFIXES or text in _PUNCTUATION or text == r"\forall"
    return not is_joint and word_of(text) not in _QUALIFIERS | {"all"}


def _starts_operand(text: str) -> bool:
    return text != r"\forall" and text not in _PUNCTUATION and word_of(text) not in _QUALIFIERS


def _is_remark(row: list[Token]) -> bool:
    r"""An equation's number, or a reason such as `\text{(by symmetry)}`, set apart by space."""
    texts = [token.text for token in row if token.text not in _PUNCTUATION]
    if row[0].gap != WIDE or not texts:
        return False
    is_bracketed = texts[0] in ("(", "[") and texts[-1] in (")", "]") and len(texts) > 2
    inner = texts[1:-1] if is_bracketed else texts
    if is_bracketed and all(map(is_digit, inner)):
        return True
    first = word_of(inner[0])
    if first.lower() in _REMARKS:
        return is_bracketed or not any(text in v.RELATIONS for text in inner)
    is_prose = all(word_of(text) or is_digit(text) or text == "'" for text in inner)
    is_hedge = first in _QUALIFIERS or first.lower() in _HEDGES
    return is_bracketed and is_prose and len(first) > 1 and not is_hedge


def _drop_punctuation(tokens: list[Token]) -> None:
    while tokens and tokens[-1].text in _PUNCTUATION:
        tokens.pop()


def _pair(text: str, tokens: list[Token]) -> dict[int, int]:
    partner, waiting = {}, list[int]()
    for position, token in enumerate(tokens):
        if token.text in CLOSERS:
            waiting.append(position)
            if len(waiting) > limits.NESTING:
                raise _too_deep(text, token)
        elif token.text in _CLOSING:
            if not waiting:
                message = f"`{_typed(text, token)}` closes a bracket that never opened."
                raise error_at(text, token, f"{message} Remove it, or add the opening one.")
            opener = tokens[waiting[-1]]
            is_interval = opener.text + token.text in ("(]", "[)")
            if CLOSERS[opener.text] != token.text and not is_interval:
                message = f"`{_typed(text, opener)}` is closed by `{_typed(text, token)}`."
                mend = f"Close it with `{CLOSERS[opener.text]}` first."
                raise error_at(text, token, f"{message} {mend}")
            partner[waiting.pop()] = position
    if waiting:
        token = tokens[waiting[-1]]
        closer = r"\right" * _typed(text, token).startswith(r"\left") + CLOSERS[token.text]
        raise error_at(text, token, f"`{_typed(text, token)}` is never closed. Add `{closer}`.")
    return partner


def _typed(text: str, token: Token) -> str:
    return excerpt(text, Span(token.start, token.end))


def letter_run(source: Source, start: int, stop: int) -> str:
    """The plain letters that touch one another from `start` on."""
    end = start
    while end < stop and len(source.texts[end]) == 1 and is_letter(source.texts[end]):
        if (end > start and source.tokens[end].gap) or end - start > 20:
            break
        end += 1
    return "".join(source.texts[start:end])
