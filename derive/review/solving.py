"""Rows of equations, as in solving for an estimate: what one row may follow from."""

from __future__ import annotations

from collections.abc import Iterator

from derive.infer.spelling import key_of
from derive.read.syntax.nodes import Node, Syntax
from derive.read.tokens.lexer import Token
from derive.read.tokens.spelling import is_letter
from derive.review.step import Premise, Tokens, detached, tokens_of

_ZERO = detached([Token("0", 0, 0)])
_CONSTANTS = {"e", r"\pi", "I", "i", "j", "k", "T", "d"}


def hypothesis(above: Node, row: Node, *, is_sure: bool, is_stationary: bool) -> Premise | None:
    """The equation above, if it has all the row's names. A derivative may be set to zero."""
    if set(above.signs) != {"="} or row.signs[0] != "=" or not above.inside.part:
        return None
    left, right = tokens_of(above.inside), tokens_of(above.children[-1])
    is_slope, has_slope = _is_derivative(above.inside), any(map(_is_derivative, row.walk()))
    if has_slope and not any(map(_is_derivative, above.walk())):
        return None  # an equation at one point says nothing of a derivative
    is_update = above.inside.kind is Syntax.NAME and any(
        key_of(node.tokens) == key_of(above.inside.tokens) for node in above.children[-1].walk()
    )
    is_sure &= not is_update
    if is_slope and not has_slope:
        is_set = above.children[-1].tokens == ["0"] and len(above.children) > 2
        left, right = _ZERO, tokens_of(above.children[-1 - is_set])
        is_sure &= is_set or is_stationary
    left, right = (tuple(_as_estimates(side, above, row)) for side in (left, right))
    known = {*key_of(token.text for token in (*left, *right))} | _CONSTANTS
    names = {t for member in row.children[:2] for t in key_of(member.tokens) if is_letter(t)}
    is_other = key_of(row.inside.tokens) != key_of(token.text for token in left) or left == _ZERO
    found = Premise(left, right)
    found = found if is_sure else found._replace(condition=found.text)
    return found if is_other and len(names) > 1 and names <= known else None


def _is_derivative(node: Node) -> bool:
    return node.kind is Syntax.DERIVATIVE or node.text == r"\nabla"


def _as_estimates(tokens: Tokens, above: Node, row: Node) -> Iterator[Token]:
    r"""The solution for `\mu` is often written `\hat{\mu}`."""
    for token in tokens:
        hatted = rf"\hat{{{token.text}}}"
        is_renamed = hatted in row.tokens and hatted not in above.tokens
        yield token._replace(text=hatted) if is_renamed and token.text not in row.tokens else token
