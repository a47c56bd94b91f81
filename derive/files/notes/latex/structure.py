"""LaTeX's headings and environments, and where a document or a file begins and ends."""

from __future__ import annotations

import re

from derive.files.notes.displays.atoms import DISPLAYS
from derive.files.notes.latex import formulas, verbatim
from derive.files.notes.latex.state import OpenFile
from derive.read.tokens.lexer import Token, spell

HEADINGS = (r"\part", r"\chapter", r"\section", r"\subsection", r"\subsubsection", r"\paragraph")
_LIKE_A_DISPLAY = re.compile(
    r"(?!sub)\w*(?:eqn|equation|align|dseries|mathpar|WithArrows)\w*\*?(?<!ed)(?<!edat)"
)


def heading(file: OpenFile, command: Token) -> None:
    if not file.is_style:
        file.note.heading(HEADINGS.index(command.text) + 1)
    file.say(command)


def title(file: OpenFile, command: Token) -> None:
    file.stream.optional()
    if file.stream.peek() == "{":
        words = spell(file.tex.argument(command)).replace("\\\\", " ").split()
        file.note.title = file.note.title or " ".join(words)


def _environment(file: OpenFile, command: Token) -> tuple[str, Token]:
    """Its name, and the command with a span that covers the name."""
    name, named = file.tex.environment(command)
    return name, command._replace(end=named[-1].end) if named else command


def begin(file: OpenFile, command: Token) -> None:
    name, whole = _environment(file, command)
    opening = file.note.table.get(f"\\{name}")
    is_own = file.tex.defines_environment(name) and not (opening and opening.is_opaque)
    if name in DISPLAYS:
        formulas.display(file, whole, name)
    elif name == "document":
        file.job.in_preamble = False
        file.tex.insert(whole, file.job.at_document)
        file.job.at_document = []
    elif name == "math":
        formulas.inline(file, whole)
    elif verbatim.ENVIRONMENTS.fullmatch(name) and not (is_own and name == "comment"):
        verbatim.skip_environment(file, name, whole)
    else:
        if _LIKE_A_DISPLAY.fullmatch(name) and not is_own:
            file.remark(command, f"the environment `{name}` is not known, and is read as text")
        file.say(whole.spelled(rf"\begin{{{name}}}"))
        file.tex.enter(name, whole)


def end(file: OpenFile, command: Token) -> None:
    name, whole = _environment(file, command)
    if name == "document" and not file.note.table.is_forked and not file.is_style:
        file.stream.seek(file.stream.stop)
    elif name in DISPLAYS:
        formulas.stray_closer(file, whole)
    elif not verbatim.ENVIRONMENTS.fullmatch(name) or file.tex.defines_environment(name):
        file.say(whole.spelled(rf"\end{{{name}}}"))
        file.tex.leave(name, whole)


def at_document(file: OpenFile, command: Token) -> None:
    code = file.tex.argument(command)
    if file.job.in_preamble:
        file.job.at_document += code
    else:
        file.tex.push(command, code)


def end_input(file: OpenFile, command: Token) -> None:
    """The rest of the line is still read."""
    if file.note.table.is_forked:
        return
    stream, line_end = file.stream, file.source.find("\n", command.end)
    stream.stop = len(file.source.text) if line_end < 0 else line_end
    rest = [token for token in stream.rest if token.start < stream.stop]
    stream.seek(min(stream.position, stream.stop))
    stream.rest += rest
