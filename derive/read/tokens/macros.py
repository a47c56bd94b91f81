"""The user's macros. What a macro's body yields has the place of the whole call."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from derive.read import limits
from derive.read.errors import ReadError
from derive.read.tokens.lexer import Stream, Token, error_at, lex
from derive.read.tokens.vocabulary import SIZES, commands


class Macro(NamedTuple):
    body: list[Token]
    arity: int = 0
    default: list[Token] | None = None  # of the first argument, if that is optional
    is_delimiter: bool = False  # it may be called with a star or a size


# Common packages define these.
_PACKAGES = r"""
\DeclarePairedDelimiter\norm\lVert\rVert \DeclarePairedDelimiter\abs\lvert\rvert
\newcommand\pdv[2]{\frac{\partial #1}{\partial #2}} \newcommand\dv[2]{\frac{\dd #1}{\dd #2}}
\newcommand\xlongequal[1]{\overset{#1}{=}}
\newcommand\iint{\int\int} \newcommand\iiint{\int\int\int}
"""
_FROZEN = "\0"  # marks a token that no macro may replace
_NEW_COMMANDS = commands("newcommand renewcommand providecommand DeclareRobustCommand")
_DEFINERS = _NEW_COMMANDS | commands("def gdef let DeclareMathOperator DeclarePairedDelimiter")


@lru_cache(maxsize=32)
def read_macros(preamble: str) -> Mapping[str, Macro]:
    """The definitions in a preamble. Everything else in it is passed over."""
    macros = {} if preamble == _PACKAGES else dict(read_macros(_PACKAGES))
    stream = Stream(preamble, lex(preamble))
    while stream.rest:
        if (definer := stream.rest.pop()).text in _DEFINERS:
            stream.accept("*")
            name = "".join(token.text for token in stream.argument(definer)[0])
            macro = _definition(stream, definer, macros)
            if macro and not (definer.text == r"\providecommand" and name in macros):
                macros[name] = macro
    return macros


def _definition(stream: Stream, definer: Token, macros: Mapping[str, Macro]) -> Macro | None:
    def argument() -> list[Token]:
        return stream.argument(definer)[0]

    if definer.text in _NEW_COMMANDS:
        count = "".join(token.text for token in stream.optional() or []) or "0"
        if count not in set("0123456789"):
            raise error_at(stream.text, definer, "A macro takes from 0 to 9 arguments.")
        default = stream.optional()
        return Macro(argument(), int(count), default)
    if definer.text == r"\DeclareMathOperator":
        return Macro([*lex(r"\mathrm{"), *argument(), *lex("}")])
    if definer.text == r"\DeclarePairedDelimiter":
        left, right = argument(), argument()
        return Macro([*lex(r"\left"), *left, *lex(r"#1\right"), *right], 1, is_delimiter=True)
    if definer.text == r"\let":
        stream.accept("=")
        body = argument()
        name = "".join(token.text for token in body)
        # The copy is of today's meaning, so a later macro of that name must not apply to it.
        return macros.get(name) or Macro([token.spelled(_FROZEN + token.text) for token in body])
    parameters = ""
    while stream.peek() not in ("{", ""):
        parameters += stream.rest.pop().text
    body, arity = argument(), parameters.count("#")
    is_plain = parameters == "".join(f"#{number + 1}" for number in range(arity))
    return Macro(body, arity) if is_plain else None


def expand_macros(text: str, tokens: list[Token], macros: Mapping[str, Macro]) -> list[Token]:
    if not any(token.text in macros for token in tokens):
        return tokens
    stream, result = Stream(text, tokens), list[Token]()
    budget = limits.TOKENS
    while stream.rest:
        token = stream.rest.pop()
        if (macro := macros.get(token.text)) is None:
            result.append(token.spelled(token.text.removeprefix(_FROZEN) or token.text))
            continue
        body = _call(stream, token, macro)
        budget -= len(body) + 1
        if budget < 0:
            raise _runaway(text, token, macros)
        stream.push(body)
    return result


def _call(stream: Stream, call: Token, macro: Macro) -> list[Token]:
    arguments, end = list[list[Token]](), call.end
    if macro.is_delimiter and not stream.accept("*"):
        size = stream.optional()
        if size and size[0].text not in SIZES:
            raise error_at(stream.text, call, f"`{call.text}` takes its argument in braces.")
    if macro.default is not None:
        if stream.peek() == "[":
            given, end = stream.until("]", stream.rest.pop())
        else:
            given = [Token(token.text, call.start, end, token.gap) for token in macro.default]
        arguments.append(given)
    while len(arguments) < macro.arity:
        given, last = stream.argument(call)
        arguments.append(given)
        end = max(end, last)

    body: list[Token] = []
    for token in macro.body:
        if body and body[-1].text == "#" and token.text in set("123456789"[: macro.arity]):
            body[-1:] = arguments[int(token.text) - 1]
            if len(body) > limits.TOKENS:
                break
        else:
            body.append(Token(token.text, call.start, end, token.gap if body else call.gap))
    return body


def _runaway(text: str, call: Token, macros: Mapping[str, Macro]) -> ReadError:
    reached, waiting = set[str](), [call.text]
    while waiting:
        used = {token.text for token in macros[waiting.pop()].body if token.text in macros}
        waiting += used - reached
        reached |= used
    if call.text in reached:
        message = f"The macro `{call.text}` is recursive. Define it without using itself."
    else:
        message = f"The macros expand past the limit of {limits.TOKENS:,} tokens. Simplify them."
    return error_at(text, call, message)
