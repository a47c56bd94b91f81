"""The little of LaTeX's own syntax that every kind of note shares: groups, comments, macros."""

from __future__ import annotations

import re
from collections.abc import Iterator

from derive.files.notes.marks import Macro

DISPLAYS = (
    r"(?:equation|displaymath|align|flalign|alignat|gather|multline|eqnarray|IEEEeqnarray|dmath)\*?"
)
BRACKETS = {"(": 1, "[": 1, r"\{": 1, ")": -1, "]": -1, r"\}": -1}
COMMAND = re.compile(r"\\(?:[A-Za-z]+|.)", re.DOTALL)
DEFINER = re.compile(
    r"\\(?:(?:(?:re)?new|provide)command|DeclareRobustCommand|DeclareMathOperator"
    r"|(?P<paired>DeclarePairedDelimiter)|(?P<plain>[gex]?def)|(?P<alias>let))(?![A-Za-z@])\*?"
)
_COMMENT = re.compile(r"(\\.)|%[^\n]*", re.DOTALL)
_BRACE = re.compile(r"\\.|%[^\n]*|[{}]", re.DOTALL)
_NAME = re.compile(r"\s*\{?\s*(\\(?:[A-Za-z@]+|.))(?:\s*\})?")
_SPACE = re.compile(r"(?:\s|%[^\n]*)*+")
_OPTIONS = re.compile(r"(?:\s*\[(?:[^\[\]{}]|\{[^{}]*\})*+\])*+")
_PARAMETERS = re.compile(r"[^{}\n]{0,80}")
_ALIASED = re.compile(r"\s*=?\s*(?:\\[A-Za-z@]+|\\?.)")
_LONGEST_GROUP = 20_000  # characters; keeps a file of unclosed braces linear


def without_comments(text: str) -> str:
    return _COMMENT.sub(r"\1", text) if "%" in text else text


def argument(text: str, start: int) -> tuple[str, int] | None:
    """The braced group or single command at `start`, and where it ends."""
    start = _after(_SPACE, text, start)
    if command := COMMAND.match(text, start):
        return command[0], command.end()
    if not text.startswith("{", start):
        return None
    depth = 0
    for brace in _BRACE.finditer(text, start, start + _LONGEST_GROUP):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if not depth:
            return text[start + 1 : brace.start()], brace.end()
    return None


def after_options(text: str, start: int) -> int:
    return _after(_OPTIONS, text, start)


def macro_at(text: str, start: int) -> tuple[Macro, int] | None:
    """The macro whose definition begins at `start`, and where that ends."""
    if not (definer := DEFINER.match(text, start)):
        return None
    if not (name := _NAME.match(text, definer.end())):
        return None
    if definer["alias"]:
        end = _after(_ALIASED, text, name.end())
    else:
        end = _after(_PARAMETERS if definer["plain"] else _OPTIONS, text, name.end())
        for _ in range(2 if definer["paired"] else 1):
            if not (body := argument(text, end)):
                return None
            end = body[1]
    return Macro(name[1], " ".join(without_comments(text[start:end]).split())), end


def take_macros(text: str) -> tuple[list[Macro], str]:
    """The macros that `text` defines, and the rest of it with its line breaks."""
    macros, rest, done = [], [], 0
    for definer in DEFINER.finditer(text):
        if definer.start() >= done and (found := macro_at(text, definer.start())):
            rest += [
                text[done : definer.start()],
                "\n" * text.count("\n", definer.start(), found[1]),
            ]
            macros.append(found[0])
            done = found[1]
    return macros, "".join(rest) + text[done:]


_STRUCTURE = re.compile(r"\\(?:begin|end)\s*\{[^{}]*\}|\\[A-Za-z]+|\\.|:=|\S", re.DOTALL)


def outermost(text: str) -> Iterator[re.Match[str]]:
    """The tokens outside all braces and environments."""
    depth = 0
    for token in _STRUCTURE.finditer(text):
        if token[0] == "{" or (token[0].startswith("\\begin") and token[0].endswith("}")):
            depth += 1
        elif token[0] == "}" or (token[0].startswith("\\end") and token[0].endswith("}")):
            depth -= 1
        elif depth <= 0:
            yield token


def unbracketed(text: str) -> Iterator[re.Match[str]]:
    """The tokens outside brackets too."""
    depth = 0
    for token in outermost(text):
        depth += BRACKETS.get(token[0], 0)
        if depth <= 0:
            yield token


def _after(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
