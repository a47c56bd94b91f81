"""Run through a LaTeX file as TeX does, and tell the note what is typeset."""

from __future__ import annotations

from collections.abc import Callable

from derive.files.access import Access
from derive.files.notes.displays.atoms import DISPLAYS
from derive.files.notes.displays.collecting import CLOSERS, lays_out
from derive.files.notes.inputs import Inputs
from derive.files.notes.latex import formulas, structure, verbatim
from derive.files.notes.latex.comments import comment
from derive.files.notes.latex.includes import INCLUDERS, Includes
from derive.files.notes.latex.state import Job, OpenFile
from derive.files.notes.note import Note
from derive.files.notes.source import Source
from derive.read import ReadError, limits
from derive.read.tokens.lexer import Token, is_directive
from derive.read.tokens.macros import TOO_DEEP, is_built_in
from derive.read.tokens.tex.conditionals import close_conditionals
from derive.read.tokens.tex.packages import STANDARD
from derive.read.tokens.tex.table import Macro
from derive.read.tokens.vocabulary import commands

_HANDLERS: dict[str, Callable[[OpenFile, Token], None]] = {
    **dict.fromkeys(structure.HEADINGS, structure.heading),
    **dict.fromkeys(commands("AtBeginDocument AtEndPreamble"), structure.at_document),
    r"\begin": structure.begin,
    r"\end": structure.end,
    r"\title": structure.title,
    r"\endinput": structure.end_input,
    **dict.fromkeys(verbatim.CODE | verbatim.ADDRESSES, verbatim.skip_argument),
    **dict.fromkeys(commands("verbatim comment"), verbatim.skip_own_environment),
    **dict.fromkeys((r"\[", *(f"\\{name}" for name in DISPLAYS)), formulas.opener),
    **dict.fromkeys(CLOSERS, formulas.stray_closer),
    "$": formulas.dollar,
    r"\(": formulas.inline,
    r"\ensuremath": formulas.ensured,
}
# Styles redefine these with much that cannot be followed, and they mean the same afterwards.
_FIXED = {*structure.HEADINGS, *verbatim.CODE} | commands(
    "url href title begin end input include documentclass usepackage RequirePackage"
)


class Typesetter:
    def __init__(self, note: Note, access: Access) -> None:
        self.note = note
        self.job = Job(note)
        self.inputs = Inputs(note, access)
        self._includes = Includes(self.inputs, self.scan, self.scan_style)

    def scan(self, source: Source, is_style: bool = False) -> None:
        file = OpenFile(self.job, source, is_style)
        while token := file.stream.take_text():
            self._step(file, token)
        close_conditionals(file.tex, 0)

    def scan_style(self, source: Source) -> None:
        """Only for its macros. Those that need commands which are not known stay unexpanded."""
        table = self.note.table
        before = dict(table.own)
        self.scan(source, is_style=True)
        for name, macro in list(table.own.items()):
            if macro is before.get(name):
                continue
            self.job.styled.add(name)
            if self._is_opaque(name, macro):
                opaque = before.get(name) if name in STANDARD else macro._replace(is_opaque=True)
                table.set(name, opaque)

    def _is_opaque(self, name: str, macro: Macro) -> bool:
        table = self.note.table
        private = (each.text for each in macro.body if each.text[0] == "\\" and "@" in each.text)
        is_known = all(table.get(text) or is_built_in(text) for text in private)
        return not is_known and (name in STANDARD or not lays_out(name, table))

    def command_at(self, file: OpenFile, start: int) -> int:
        """Carry out one command with all that it yields, and give the offset at which that ends."""
        stream = file.stream
        stream.seek(start)
        file.reached = start
        while token := stream.take():
            self._step(file, token)
            if not stream.rest:
                break
            ahead = stream.rest[-1]  # a token that was only looked at
            if ahead.start >= file.reached and len(stream.rest) == 1:
                return ahead.start
        return stream.position

    def _step(self, file: OpenFile, token: Token) -> None:
        """What fails is passed over, and the text after it is read again, so that none is lost."""
        budget, made = file.tex.budget, file.stream.made
        if token.start >= file.reached:
            file.reached, file.caller = token.end, token
            budget.tokens = limits.TOKENS + len(file.source.text)
        if token.text[0] not in "\\${}%" or token.text in file.failed:
            file.say(token)
            return
        left = budget.tokens
        try:
            if kept := token if token.text in _FIXED else file.tex.run(token):
                self._carry_out(file, kept)
        except (ReadError, RecursionError) as error:
            caller = file.caller
            if budget.tokens < 0 or isinstance(error, RecursionError):
                file.failed.add(caller.text)
            file.stream.seek(file.reached)
            cause = error.message if isinstance(error, ReadError) else TOO_DEEP
            if caller.text not in self.job.styled:
                file.remark(caller, f"`{caller.text}` was passed over. {cause}")
        self.job.spend(left - budget.tokens + file.stream.made - made, file.source, token.start)

    def _carry_out(self, file: OpenFile, token: Token) -> None:
        if handler := _HANDLERS.get(token.text):
            handler(file, token)
        elif token.text in INCLUDERS:
            is_class = token.text in (r"\documentclass", r"\documentstyle")
            self.job.in_preamble |= is_class
            self._includes.carry_out(file, token)
            self.job.in_preamble |= is_class  # its main file may have been read meanwhile
        elif is_directive(token):
            comment(file, token)
        else:
            file.say(token)
