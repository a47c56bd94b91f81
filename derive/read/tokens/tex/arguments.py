r"""A macro's parameters, and the arguments that they take from a stream.

The kinds are named by xparse's letters. `\def` and `\newcommand` use a few of them.
"""

from __future__ import annotations

from typing import NamedTuple

from derive.read.tokens.lexer import Stream, Token, error_at
from derive.read.tokens.vocabulary import SIZES

NO_VALUE, TRUE, FALSE = r"\NoValue", r"\BooleanTrue", r"\BooleanFalse"
MANDATORY, BETWEEN, FLAG, UNTIL, BEFORE_BRACE, SCRIPT, BODY = "mdtuleb"
PREFIX, SIZE, WORD = "prefix", "size", "word"


class Parameter(NamedTuple):
    kind: str = MANDATORY
    marks: tuple[str, ...] = ()  # the tokens that announce or delimit it
    default: list[Token] | None = None


def take_arguments(
    stream: Stream, call: Token, parameters: tuple[Parameter, ...]
) -> tuple[list[list[Token]], Token]:
    """The arguments, and the call with a span that covers them."""
    arguments = []
    scripts: dict[str, list[Token]] | None = None
    for parameter in parameters:
        kind, marks, default = parameter
        given, end = None, call.end
        if kind == SCRIPT:  # these come in any order
            if scripts is None:
                scripts, end = _scripts(stream, call, parameters)
            given = scripts.get(marks[0])
        elif kind == PREFIX:
            if not all(map(stream.accept, marks)):
                message = f"`{call.text}` is defined with `{''.join(marks)}` after it."
                raise error_at(stream.text, call, message)
            continue
        elif kind == FLAG:
            given = [call.spelled(TRUE if stream.accept(marks[0]) else FALSE)]
        elif found := _argument(stream, call, parameter):
            given, end = found
        call = call._replace(end=max(call.end, end))
        if given is None:
            absent = [call.spelled(NO_VALUE)] if default is None else default
            given = [Token(token.text, call.start, call.end, token.gap) for token in absent]
        arguments.append(given)
    return arguments, call


def name_of(tokens: list[Token]) -> str:
    return "".join(token.text for token in tokens)


def _argument(stream: Stream, call: Token, parameter: Parameter) -> tuple[list[Token], int] | None:
    kind, marks, _ = parameter
    if kind == MANDATORY or (kind == WORD and stream.peek() in ("{", "}", "")):
        return stream.argument(call)
    if kind == BETWEEN:
        return _between(stream, *marks) if stream.peek() == marks[0] else None
    if kind == SIZE:
        size = None if stream.accept("*") else stream.optional()
        if size and size[0].text not in SIZES:
            raise error_at(stream.text, call, f"`{call.text}` takes its argument in braces.")
        return None
    if kind == BODY:
        return _body(stream, call, marks[0])
    if kind == UNTIL:
        return _delimited(stream, call, list(marks))
    tokens = list[Token]()
    while stream.peek() not in ("{", "}", ""):
        if kind == WORD and tokens and stream.rest[-1].gap:
            break
        tokens.append(stream.rest.pop())
    return tokens, tokens[-1].end if tokens else call.end


def _between(stream: Stream, opener: str, closer: str) -> tuple[list[Token], int]:
    """Round brackets nest. Square ones end at the first `]`, as in LaTeX."""
    first = stream.rest.pop()
    tokens, end = stream.until(closer, first)
    unclosed = sum(token.text == opener for token in tokens) if opener == "(" else 0
    while unclosed:
        more, last = stream.until(closer, first)
        tokens += [Token(closer, end - 1, end), *more]
        unclosed += sum(token.text == opener for token in more) - 1
        end = last
    return tokens, end


def _delimited(stream: Stream, call: Token, marks: list[str]) -> tuple[list[Token], int]:
    tokens, depth = list[Token](), 0
    while depth >= 0 and (token := stream.take()):
        tokens.append(token)
        depth += (token.text == "{") - (token.text == "}")
        if not depth and [each.text for each in tokens[-len(marks) :]] == marks:
            return _unbraced(tokens[: -len(marks)]), token.end
    message = f"The argument of `{call.text}` is never closed. Add `{''.join(marks)}`."
    raise error_at(stream.text, call, message)


def _unbraced(tokens: list[Token]) -> list[Token]:
    """TeX drops the braces of an argument that is one group."""
    depth = 0
    for count, token in enumerate(tokens, 1):
        depth += (token.text == "{") - (token.text == "}")
        if not depth:
            return tokens[1:-1] if 1 < count == len(tokens) else tokens
    return tokens


def _body(stream: Stream, call: Token, name: str) -> tuple[list[Token], int]:
    r"""All up to the environment's `\end`, which stays in the stream."""
    tokens, depth = list[Token](), 1
    while token := stream.take():
        if token.text in (r"\begin", r"\end") and stream.peek() == "{":
            brace = stream.rest.pop()
            inside, end = stream.until("}", brace)
            command = [token, brace, *inside, Token("}", end - 1, end, 0)]
            depth += (name_of(inside) == name) * (1 if token.text == r"\begin" else -1)
            if not depth:
                stream.push(command)
                return tokens, call.end
            tokens += command
        else:
            tokens.append(token)
    raise error_at(stream.text, call, rf"`\begin{{{name}}}` is never closed.")


def _scripts(
    stream: Stream, call: Token, parameters: tuple[Parameter, ...]
) -> tuple[dict[str, list[Token]], int]:
    marks = {parameter.marks[0] for parameter in parameters if parameter.kind == SCRIPT}
    scripts, end = dict[str, list[Token]](), call.end
    while (mark := stream.peek()) in marks and mark not in scripts:
        scripts[mark], end = stream.argument(stream.rest.pop())
    return scripts, end
