"""Which bracket closes which."""

from __future__ import annotations

from derive.read import limits
from derive.read.errors import ReadError
from derive.read.tokens.layout import CLOSERS, CLOSING
from derive.read.tokens.lexer import Token, error_at
from derive.read.tokens.spelling import END
from derive.tree import Span

UNPAIRED = r"\unpaired"


def pair(text: str, tokens: list[Token], faults: list[ReadError]) -> dict[int, int]:
    """A bracket that has no partner is a fault, and its token becomes UNPAIRED."""
    partner, waiting = {}, list[int]()

    def unpaired(position: int, place: Token, message: str) -> None:
        faults.append(error_at(text, place, message))
        tokens[position] = tokens[position].spelled(UNPAIRED)

    for position, token in enumerate(tokens):
        if token.text in CLOSERS:
            waiting.append(position)
            if len(waiting) > limits.NESTING:
                raise _too_deep(text, token)
        elif token.text in CLOSING:
            # Braces and environments always match, so it is a bracket inside that is at fault.
            while waiting and token.text in ("}", END) and not _fit(tokens[waiting[-1]], token):
                unpaired(waiting[-1], token, _mismatch(text, tokens[waiting.pop()], token))
            if not waiting:
                message = f"`{_typed(text, token)}` closes a bracket that never opened."
                unpaired(position, token, f"{message} Remove it, or add the opening one.")
            elif _fit(opener := tokens[waiting[-1]], token):
                partner[waiting.pop()] = position
            else:
                unpaired(position, token, _mismatch(text, opener, token))
                if CLOSERS[opener.text] not in ("}", END):
                    tokens[waiting.pop()] = opener.spelled(UNPAIRED)
    for position in reversed(waiting):
        token = tokens[position]
        closer = r"\right" * _typed(text, token).startswith(r"\left") + CLOSERS[token.text]
        unpaired(position, token, f"`{_typed(text, token)}` is never closed. Add `{closer}`.")
    return partner


def refuse_deep_braces(text: str, tokens: list[Token]) -> None:
    depth = 0
    for token in tokens if text.count("{") > limits.NESTING else ():
        depth += (token.text == "{") - (token.text == "}")
        if depth > limits.NESTING:
            raise _too_deep(text, token)


def _too_deep(text: str, token: Token) -> ReadError:
    message = f"Brackets nest past the limit of {limits.NESTING} levels."
    return error_at(text, token, f"{message} Name inner parts with `:=`.")


def _fit(opener: Token, closer: Token) -> bool:
    return CLOSERS[opener.text] == closer.text or opener.text + closer.text in ("(]", "[)")


def _mismatch(text: str, opener: Token, closer: Token) -> str:
    message = f"`{_typed(text, opener)}` is closed by `{_typed(text, closer)}`."
    return f"{message} Close it with `{CLOSERS[opener.text]}` first."


def _typed(text: str, token: Token) -> str:
    return excerpt(text, Span(token.start, token.end))


def excerpt(text: str, span: Span) -> str:
    shown = " ".join(text[span.start : span.end].split())
    return shown if len(shown) <= 70 else f"{shown[:40]} … {shown[-25:]}"
