"""Runs of tokens that stand for one token, or for none."""

from __future__ import annotations

from derive.read.tokens.lexer import THICK, THIN, TOUCHING, Token
from derive.read.tokens.spelling import is_digit

_SPLIT_WORDS = {
    (r"\mathbb{V}", r"\mathrm{ar}"): r"\mathrm{Var}",
    (r"\mathbb{C}", r"\mathrm{ov}"): r"\mathrm{Cov}",
}


def mended(tokens: list[Token]) -> list[Token]:
    return _braced_cases(_joined(_without_digit_groups(tokens)))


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
    r"""`\mathbb{V}\mathrm{ar}` is one word, and `{}^` is `^`."""
    result: list[Token] = []
    for token in tokens:
        if result and (word := _SPLIT_WORDS.get((result[-1].text, token.text))):
            token = result.pop()._replace(text=word, end=token.end)
        elif token.text == "^" and len(result) > 2 and result[-1].text + result[-2].text == "}{":
            del result[len(result) - 2 * (result[-3].text not in ("^", "_")) :]
        result.append(token)
    return result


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
