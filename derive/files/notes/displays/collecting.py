r"""Collect the tokens of a display.

Its macros stay as they were typed, but for those that lay it out: `\def\nn{\nonumber\\}` ends a
row, and `\def\ee{\end{equation}}` the display.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from derive.claim import Citation
from derive.files.notes.displays.atoms import BREAKS, DISPLAYS, INNER_LAYOUTS, NUMBERING
from derive.files.notes.source import Source
from derive.read.tokens.lexer import Token, lex
from derive.read.tokens.tex.arguments import UNTIL, name_of
from derive.read.tokens.tex.conditionals import CONDITIONALS, Undecided
from derive.read.tokens.tex.definitions import DEFINERS
from derive.read.tokens.tex.expander import END_OF_ENVIRONMENT, Expander
from derive.read.tokens.tex.overlays import OVERLAYS
from derive.read.tokens.tex.table import PRIMITIVE, UNDECIDED, Macro, Table
from derive.read.tokens.vocabulary import commands

CLOSERS = {r"\]", *(rf"\end{name}" for name in DISPLAYS)}
_DELIMITERS = {"$", r"\[", *CLOSERS}
# What `\begin` and `\end` call. Authors call them directly in their own environments.
_HALVES = {rf"\{name}": rf"\begin{{{name}}}" for name in INNER_LAYOUTS} | {
    rf"\end{name}": rf"\end{{{name}}}" for name in INNER_LAYOUTS
}
_LAYOUT = {"&", r"\[", *BREAKS, *CLOSERS, *_HALVES, *NUMBERING, *OVERLAYS}
_PARTING = {"&", ",", ";", ".", *BREAKS}
_CARRIED_OUT = {*DEFINERS, *CONDITIONALS, *OVERLAYS, PRIMITIVE, END_OF_ENVIRONMENT} | commands(
    "begin end expandafter csname require makeatletter makeatother"
    " ignorespaces ignorespacesafterend resizebox scalebox adjustbox fbox @boxed"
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
    outer: Expander, ends: Callable[[str], bool] = lambda word: False
) -> tuple[list[Token], Token | None]:
    r"""The tokens up to one that `ends` accepts, and that one. `\end{x}` is offered as `\endx`."""
    tex = replace(outer, is_math=True, conditionals=[])
    stream, tokens, expands_all = tex.stream, list[Token](), False
    while token := stream.take():
        if token.text in (r"\begin", r"\end"):
            name, named = tex.environment(token)
            if ends(token.text + name):
                return tokens, token._replace(end=named[-1].end if named else token.end)
            stream.push(named)
        elif token.text in _DELIMITERS and not tex.table.get(token.text) and ends(token.text):
            return tokens, token
        elif token.text in _HALVES and not tex.table.get(token.text):
            tex.insert(token, lex(_HALVES[token.text]))
            continue
        if token.text in DEFINERS and tokens and not expands_all:
            # A macro may now have two meanings in this display, so none can stay as typed.
            tex.push(token, [*tokens, token])
            tokens, expands_all = [], True
            continue
        if expands_all:
            _keep_scope(tex, token)
        elif token.text[0] != "\\" or not _is_carried_out(tex, token.text):
            tokens.append(token)
            continue
        if kept := _step(tex, token):
            if kept.text != token.text and ends(kept.text):
                return tokens, kept
            tokens.append(kept)
    return tokens, None


def _keep_scope(tex: Expander, token: Token) -> None:
    """In LaTeX each cell of an alignment is a group. In MathJax every definition is global."""
    if not tex.table.is_latex:
        tex.is_global = token.text in DEFINERS
    elif token.text in ("&", *BREAKS) or token.text in DEFINERS:
        if token.text not in DEFINERS and tex.table.group == "cell":
            tex.table.end("cell")
        if tex.table.group == "display":
            tex.table.begin("cell")


def _step(tex: Expander, token: Token) -> Token | None:
    try:
        return tex.run(token)
    except Undecided:
        return token.spelled(UNDECIDED)  # the reader refuses that statement alone


def _is_carried_out(tex: Expander, name: str) -> bool:
    macro = tex.table.get(name)
    if macro and name in tex.table.own:
        return macro.alias in CONDITIONALS or lays_out(name, tex.table)
    return name in _CARRIED_OUT or bool(macro and lays_out(name, tex.table))


def lays_out(name: str, table: Table) -> bool:
    """Whether a macro parts or numbers rows, or opens or closes what it does not also close."""
    if name not in table.layouts:
        table.layouts[name] = False  # for a recursive one
        if macro := table.get(name):
            table.layouts[name] = _takes_layout(macro) or _holds_layout(macro.body, table)
    return table.layouts[name]


def _takes_layout(macro: Macro) -> bool:
    """Whether its last argument ends at a mark that would otherwise end a statement."""
    last = macro.parameters[-1] if macro.parameters else None
    return bool(last and last.kind == UNTIL and last.marks[-1] in _PARTING)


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
        elif token.text == r"\csname":
            if "\\" + name_of(body[place + 1 : place + 20]).partition("\\")[0] in CLOSERS:
                return True
        elif not environments and (token.text in _LAYOUT or lays_out(token.text, table)):
            return True
    return environments > 0 or name_of(body).startswith("$$")
