"""Beamer's overlays. Text is read from every slide, and a formula as its last slide shows it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count

from derive.read.tokens.lexer import Token
from derive.read.tokens.tex.arguments import name_of
from derive.read.tokens.tex.conditionals import undecided
from derive.read.tokens.tex.expander import Command, Expander
from derive.read.tokens.vocabulary import commands

_SPECIFICATION = re.compile(r"<[-+.,|:@()\d a-z]{1,40}>")
_RANGE = re.compile(r"(\d{0,4})(-?)(\d{0,4})")
_RELATIVE = re.compile(r"([+.])(?:\((-?\d{1,4})\))?")
_FOR_SLIDES = re.compile(r"(?:(?:beamer|presentation|all):)?(?:[a-z]+@)?([^:@]*)")
_REACH = 2000  # tokens ahead in which later slides are looked for
_SHOWN, _HIDDEN = "<shown>", "<hidden>"  # what a formula's specifications are replaced by


def _length(texts: list[str]) -> int:
    """Of the `<2-4>` that these tokens begin with, or else 0."""
    found = _SPECIFICATION.match("".join(texts))
    return next(n for n in count() if len("".join(texts[:n])) >= found.end()) if found else 0


def _slides(tex: Expander) -> str:
    """Take the specification, if one comes."""
    if tex.stream.peek() in (_SHOWN, _HIDDEN):
        return tex.stream.rest.pop().text
    ahead = _ahead(tex, 42) if tex.stream.peek() == "<" else []
    length = _length([token.text for token in ahead])
    tex.stream.push(ahead[length:])
    return name_of(ahead[:length])


def _ahead(tex: Expander, most: int) -> list[Token]:
    """Take tokens up to the end of the formula."""
    tokens = list[Token]()
    while len(tokens) < most and (token := tex.stream.take()):
        tokens.append(token)
        if token.text in (r"\end", r"\]", "$"):
            break
    return tokens


def _ranges(specifications: list[str]) -> Iterator[list[tuple[int, int | None]]]:
    """The first and last slides of each. A `+` is the next slide, and a `.` the one before."""
    pauses = 1
    for text in specifications:
        parts = (_FOR_SLIDES.fullmatch(part) for part in text[1:-1].split("|"))
        slides = next((part[1] for part in parts if part), "1-")
        for relative in _RELATIVE.finditer(slides):
            number = pauses - (relative[1] == ".") + int(relative[2] or 0)
            slides = slides.replace(relative[0], str(max(number, 0)), 1)
        pauses += "+" in text
        found = filter(None, map(_RANGE.fullmatch, slides.split(",")))
        ends = ((each[1] or "1", each[3] if each[2] else each[1]) for each in found)
        yield [(int(first), int(last) if last else None) for first, last in ends]


def _settle(tex: Expander, command: Token) -> None:
    """Replace each specification in the rest of the formula by its effect on the last slide."""
    tokens = [command, *_ahead(tex, _REACH)]
    texts = [token.text for token in tokens]
    starts = [
        place
        for place, (text, *ahead) in enumerate(zip(texts, texts[1:], texts[2:], strict=False), 1)
        if ahead[0] == "<" and (text in _TAKERS or (text == "}" and not ahead[1].isalpha()))
    ]
    spans = [(at, at + length) for at in starts if (length := _length(texts[at : at + 42]))]
    ranges = list(_ranges(["".join(texts[start:stop]) for start, stop in spans]))
    last = max((slide or 0 for each in ranges for pair in each for slide in pair), default=1)
    for (start, stop), each in reversed(list(zip(spans, ranges, strict=True))):
        is_shown = any(first <= last <= (last if end is None else end) for first, end in each)
        # Other calls of the macro that gave this one may name later slides.
        is_typed = tokens[start].end - tokens[start].start == 1
        if is_typed or any(end is None for _, end in each):
            tokens[start:stop] = [tokens[start].spelled(_SHOWN if is_shown else _HIDDEN)]
    tex.push(command, tokens[1:])


def _is_shown(tex: Expander, command: Token) -> bool:
    """Take the specification, and say whether it includes a formula's last slide."""
    if tex.is_math and tex.stream.peek() == "<":
        _settle(tex, command)
    slides = _slides(tex)
    if tex.is_math and slides not in ("", _SHOWN, _HIDDEN):
        raise undecided(tex, command)
    return slides != _HIDDEN


def _only(tex: Expander, token: Token) -> None:
    is_first = tex.stream.peek() != "{"  # the specification may also follow the argument
    is_shown, shown = _is_shown(tex, token), tex.argument(token)
    tex.push(token, shown if (is_shown if is_first else _is_shown(tex, token)) else [])


def _alternatives(tex: Expander, token: Token) -> None:
    is_shown = _is_shown(tex, token)
    before = tex.argument(token) if token.text == r"\temporal" else []
    during, otherwise = tex.argument(token), tex.argument(token)
    if tex.is_math:
        tex.push(token, during if is_shown else otherwise)
    else:
        tex.push(token, [*before, *during, *otherwise])


def _uncover(tex: Expander, token: Token) -> None:
    """What these cover keeps its place, so it is part of the formula on every slide."""
    if tex.is_math and tex.stream.peek() == "<":
        _settle(tex, token)
    _slides(tex)
    if tex.stream.peek() == "{":
        tex.push(token, tex.argument(token))


def _invisible(tex: Expander, token: Token) -> None:
    is_hidden, argument = _is_shown(tex, token), tex.argument(token)
    tex.push(token, [] if is_hidden and tex.is_math else argument)


def _without_slides(tex: Expander, token: Token) -> Token:
    _slides(tex)
    return token


def _alert(tex: Expander, token: Token) -> None:
    _slides(tex)
    tex.push(token, [token.spelled(text) for text in (r"\textcolor", "{", "a", "}")])


def _pause(tex: Expander, token: Token) -> None:
    if tex.stream.peek() == "[" and not tex.stream.rest[-1].gap:
        tex.stream.optional()


OVERLAYS: dict[str, Command] = {
    **dict.fromkeys(commands("uncover visible onslide action"), _uncover),
    **dict.fromkeys(commands("alt temporal"), _alternatives),
    r"\only": _only,
    r"\invisible": _invisible,
    r"\pause": _pause,
}
STYLES: dict[str, Command] = {
    **dict.fromkeys(commands("color textcolor"), _without_slides),
    **dict.fromkeys(commands("alert structure"), _alert),
}
_TAKERS = OVERLAYS.keys() - {r"\pause"}
