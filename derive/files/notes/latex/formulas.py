"""Where LaTeX's inline formulas and displays end."""

from __future__ import annotations

import re
from dataclasses import replace

from derive.files.notes.displays.atoms import DISPLAYS
from derive.files.notes.displays.collecting import Display, collect
from derive.files.notes.latex.comments import citation_at
from derive.files.notes.latex.state import OpenFile
from derive.read import ReadError
from derive.read.tokens.lexer import Token, spell

_PARAGRAPH = re.compile(r"\n[ \t]*\n")
# LaTeX makes these of one another, so any of them ends any other.
_PLAIN = ("", "equation", "equation*", "displaymath")
_PLAIN_CLOSERS = {r"\]", *(rf"\end{name}" for name in _PLAIN if name)}


def dollar(file: OpenFile, token: Token) -> None:
    if file.is_style:
        return
    if second := _second_dollar(file):
        display(file, Token("$$", token.start, second.end))
    else:
        inline(file, token)


def _second_dollar(file: OpenFile) -> Token | None:
    is_next = file.stream.peek() == "$" and not file.stream.rest[-1].gap
    return file.stream.take() if is_next else None


def inline(file: OpenFile, opener: Token) -> None:
    """One that a paragraph or a display interrupts was no formula, and is read again as text."""
    if file.is_style:
        return
    text, tokens, depth, end = file.source.text, list[Token](), 0, opener.end
    while token := file.stream.take():
        if not depth and token.text == r"\end" and text.startswith("{math}", token.end):
            file.tex.argument(token)
            token = token.spelled("$")
        if not depth and token.text in ("$", r"\)"):
            if file.is_prose:
                file.note.inline(file.source, opener, tokens, token)
            return
        tokens.append(token)
        depth += (token.text == "{") - (token.text == "}")
        if depth < 0 or _begins_display(file, token) or _PARAGRAPH.search(text, end, token.start):
            break
        end = token.end
    file.say(opener.spelled(r"\$"))
    file.tex.push(opener, tokens)


def _begins_display(file: OpenFile, token: Token) -> bool:
    if token.text != r"\begin":
        return token.text == r"\["
    name, named = file.tex.environment(token)
    file.stream.push(named)
    return name in DISPLAYS


def ensured(file: OpenFile, command: Token) -> None:
    tokens, end = file.stream.argument(command)
    if file.is_prose:
        file.note.inline(file.source, command, tokens, Token("$", end - 1, end, 0))


def opener(file: OpenFile, command: Token) -> None:
    r"""`\[`, or a command such as `\align`, which is what `\begin{align}` calls."""
    display(file, command, command.text[1:].strip("["))


def stray_closer(file: OpenFile, token: Token) -> None:
    file.remark(token, "a display ends here, but its beginning was not found")


def display(file: OpenFile, opener: Token, environment: str = "") -> None:
    if file.is_style:
        return
    found = Display(file.source, opener.start, [], environment, _label_option(file, environment))
    file.note.table.begin("display")
    try:
        tokens, end = _to_the_closer(file, opener, environment)
    except ReadError as error:
        file.stream.seek(max(file.reached, opener.end))
        file.note.display(replace(found, error=error.message))
    else:
        if (key := tuple(tokens)) not in file.shown:  # a macro may use its argument twice
            file.shown.update([key] if file.stream.rest else [])
            file.note.display(replace(found, tokens=tokens, citation=citation_at(file, end)))
    file.note.table.end("display")


def _to_the_closer(file: OpenFile, opener: Token, environment: str) -> tuple[list[Token], int]:
    """The tokens of a display, and the offset after its closer."""
    again = rf"\begin{environment}" if environment else opener.text
    is_unclosed = False

    def ends(word: str) -> bool:
        nonlocal is_unclosed
        if is_unclosed := word in (again, r"\enddocument"):
            return True
        if opener.text == "$$":
            return word == "$" and bool(_second_dollar(file))
        return word == rf"\end{environment}" or (environment in _PLAIN and word in _PLAIN_CLOSERS)

    tokens, closer = collect(file.tex, ends)
    if is_unclosed or not closer:
        typed = file.source.text[opener.start : opener.end][:40]
        raise file.tex.error(opener, f"this `{typed}` is never closed")
    return tokens, closer.end + (file.source.is_typed(closer) and closer.text == "$")


def _label_option(file: OpenFile, environment: str) -> str:
    """breqn's `[label={eq:a}]`."""
    stream = file.stream
    if not environment.startswith(("dmath", "darray")):
        return ""
    if stream.peek() != "[" or stream.rest[-1].gap:
        return ""
    label = re.search(r"label\s*=\s*\{?([^{},]+)", spell(stream.optional() or []))
    return label[1].strip() if label else ""
