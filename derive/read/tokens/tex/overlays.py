"""Beamer's overlays. Text is read from every slide, and a formula as its last slide shows it."""

from __future__ import annotations

import re

from derive.read.tokens.lexer import Token
from derive.read.tokens.tex.expander import Command, Expander
from derive.read.tokens.vocabulary import commands

_SPECIFICATION = re.compile(r"<[-+.,|:@()\d a-z]{1,40}>")
_RANGE = re.compile(r"(\d{0,4})(-?)(\d{0,4})")
_REACH = 2000  # tokens ahead in which a later slide is looked for


def _slides(tex: Expander) -> str:
    """Take the `<2-4>`, if one comes."""
    tokens, text = list[Token](), ""
    if tex.stream.peek() == "<":
        while len(text) <= 40 and ">" not in text and (token := tex.stream.take()):
            tokens.append(token)
            text += token.text
    if _SPECIFICATION.fullmatch(text):
        return text[1:-1]
    tex.stream.push(tokens)
    return ""


def _lasts(tex: Expander, slides: str) -> bool:
    """Whether these slides include the last that the rest of the formula names."""
    ranges = [found for part in slides.split(",") if (found := _RANGE.fullmatch(part))]
    if not tex.is_math or not slides or not ranges or any(r[2] and not r[3] for r in ranges):
        return True
    ahead = list[Token]()
    while len(ahead) < _REACH and (token := tex.stream.take()):
        ahead.append(token)
        if token.text in (r"\end", r"\]", "$"):
            break
    tex.push(Token("<", 0, 0), ahead)
    later = "".join(_SPECIFICATION.findall("".join(token.text for token in ahead)))
    last = max(int(found[3] or found[1] or 0) for found in ranges)
    return all(int(number) <= last for number in re.findall(r"\d{1,4}", later))


def _only(tex: Expander, token: Token) -> None:
    slides = _slides(tex)
    shown = tex.argument(token)
    tex.push(token, shown if _lasts(tex, slides or _slides(tex)) else [])


def _alternatives(tex: Expander, token: Token) -> None:
    slides = _slides(tex)
    before = tex.argument(token) if token.text == r"\temporal" else []
    during, otherwise = tex.argument(token), tex.argument(token)
    if tex.is_math:
        tex.push(token, during if _lasts(tex, slides) else otherwise)
    else:
        tex.push(token, [*before, *during, *otherwise])


def _uncover(tex: Expander, token: Token) -> None:
    """What these cover keeps its place, so it is part of the formula on every slide."""
    _slides(tex)
    if tex.stream.peek() == "{":
        tex.push(token, tex.argument(token))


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
    r"\pause": _pause,
}
STYLES: dict[str, Command] = {
    **dict.fromkeys(commands("color textcolor"), _without_slides),
    **dict.fromkeys(commands("alert structure"), _alert),
}
