r"""Collect the tokens of a display.

Its macros stay as they were typed, but for those that lay it out: `\def\nn{\nonumber\\}` ends a
row, and `\def\ee{\end{equation}}` the display.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from derive.claim import Citation
from derive.files.notes.atoms import DISPLAYS, INNER_LAYOUTS, NUMBERING
from derive.files.notes.source import Source
from derive.read.tokens.lexer import Token
from derive.read.tokens.tex.arguments import name_of
from derive.read.tokens.tex.conditionals import CONDITIONALS, Undecided
from derive.read.tokens.tex.definitions import DEFINERS
from derive.read.tokens.tex.expander import END_OF_ENVIRONMENT, Expander
from derive.read.tokens.tex.overlays import OVERLAYS
from derive.read.tokens.tex.table import PRIMITIVE, Table
from derive.read.tokens.vocabulary import commands

CLOSERS = {r"\]", *(rf"\end{name}" for name in DISPLAYS)}
_DELIMITERS = {"$", r"\[", *CLOSERS}
_LAYOUT = {"\\\\", "&", r"\cr", r"\[", *CLOSERS, *NUMBERING, *OVERLAYS}
_CARRIED_OUT = {*DEFINERS, *CONDITIONALS, *OVERLAYS, PRIMITIVE, END_OF_ENVIRONMENT} | commands(
    "begin end expandafter csname require makeatletter makeatother"
    " ignorespaces ignorespacesafterend"
)


@dataclass(frozen=True)
class Display:
    source: Source
    start: int  # of its opening
    tokens: list[Token]  # between its opening and its closing
    environment: str = ""
    label: str = ""  # from beside it
    is_named: bool = True  # whether that label is also the id of its claim
    citation: Citation | None = None  # directly under it
    error: str = ""


def collect(
    outer: Expander, ends: Callable[[str, Token], bool] = lambda word, token: False
) -> tuple[list[Token], Token | None]:
    r"""The tokens up to one that `ends` accepts, and that one. `\end{x}` is offered as `\endx`."""
    tex = replace(outer, is_math=True, conditionals=[])
    stream, tokens = tex.stream, list[Token]()
    while token := stream.take():
        if token.text in (r"\begin", r"\end"):
            name, named = tex.environment(token)
            whole = token._replace(end=named[-1].end if named else token.end)
            if ends(token.text + name, whole):
                return tokens, whole
            stream.push(named)
        elif (
            token.text in _DELIMITERS and not tex.table.get(token.text) and ends(token.text, token)
        ):
            return tokens, token
        if token.text[0] != "\\" or not _is_carried_out(tex, token.text):
            tokens.append(token)
        elif kept := _step(tex, token):
            if kept.text != token.text and ends(kept.text, kept):
                return tokens, kept
            tokens.append(kept)
    return tokens, None


def _step(tex: Expander, token: Token) -> Token | None:
    try:
        return tex.run(token)
    except Undecided:
        return token._replace(text=r"\ifundecided")  # the reader refuses that statement alone


def _is_carried_out(tex: Expander, name: str) -> bool:
    macro = tex.table.get(name)
    if macro and name in tex.table.own:
        return macro.alias in CONDITIONALS or lays_out(name, tex.table)
    return name in _CARRIED_OUT or bool(macro and lays_out(name, tex.table))


def lays_out(name: str, table: Table) -> bool:
    """Whether a macro parts or numbers rows, or opens or closes what it does not also close."""
    key = ("lays out", name)
    if key not in table.memo:
        table.memo[key] = False  # for a recursive one
        macro = table.get(name)
        table.memo[key] = bool(macro and _holds_layout(macro.body, table))
    return bool(table.memo[key])


def _holds_layout(body: list[Token], table: Table) -> bool:
    braces = environments = 0
    for place, token in enumerate(body):
        braces += (token.text == "{") - (token.text == "}")
        if braces:
            continue
        if token.text in (r"\begin", r"\end"):
            name = name_of(body[place + 2 : place + 20]).partition("}")[0]
            environments += 1 if token.text == r"\begin" else -1
            if name in DISPLAYS or name in INNER_LAYOUTS or environments < 0:
                return True
        elif not environments and (token.text in _LAYOUT or lays_out(token.text, table)):
            return True
    return environments > 0 or name_of(body).startswith("$$")
