"""Text that TeX does not read as commands, and so holds no equation."""

from __future__ import annotations

import re

from derive.files.notes.latex.state import OpenFile
from derive.read.tokens.lexer import Token
from derive.read.tokens.vocabulary import commands

CODE = commands("verb lstinline mintinline")  # any character may delimit these
ADDRESSES = commands("url href path")
ENVIRONMENTS = re.compile(r"(?:[BL]?[Vv]erbatim|lstlisting|minted|comment|alltt|filecontents)\*?")
_OPTIONS = re.compile(r"\*?(?:\[[^\]\n]*\])?")
_LANGUAGE = re.compile(rf"{_OPTIONS.pattern}\{{\w+\}}")


def skip_argument(file: OpenFile, command: Token) -> None:
    source = file.source
    if file.stream.rest or not source.is_typed(command):
        return
    options = _LANGUAGE if command.text == r"\mintinline" else _OPTIONS
    start = found.end() if (found := options.match(source.text, command.end)) else command.end
    closer = source.text[start : start + 1].replace("{", "}")
    if closer == "}" or (command.text in CODE and closer.strip()):
        end, line_end = source.find(closer, start + 1), source.find("\n", start)
        if 0 <= end < line_end or line_end < 0 <= end:
            file.stream.seek(end + 1)


def skip_own_environment(file: OpenFile, command: Token) -> None:
    r"""An author's environment may begin with `\verbatim` or `\comment`."""
    name = file.note.table.group
    if not file.source.is_typed(command) and name not in ("", "{", "group"):
        skip_environment(file, name, command)


def skip_environment(file: OpenFile, name: str, opener: Token) -> None:
    closer, stream = rf"\end{{{name}}}", file.stream
    if (end := file.source.find(closer, opener.end)) < 0:
        raise file.tex.error(opener, f"It has no `{closer}`.")
    if stream.position < end + len(closer):
        stream.seek(end)
    while stream.rest and stream.rest[-1].start < end:  # it is a macro's argument
        stream.rest.pop()
