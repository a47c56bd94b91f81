"""Scan a LaTeX file and the files that it inputs.

This reads pylatexenc's tokens, not its tree: a real preamble is full of definitions, such as
`\\def\\be{\\begin{equation}}`, that no tree can hold.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pylatexenc.latexwalker import LatexWalker, LatexWalkerEndOfStream

from derive.claim import Citation
from derive.files.errors import FileError
from derive.files.notes.latex import DISPLAYS, after_options, argument, macro_at, without_comments
from derive.files.notes.marks import (
    Cited,
    Directive,
    Display,
    Heading,
    Included,
    Inline,
    Macro,
    Mark,
    Source,
    Title,
)
from derive.files.text import read_text
from derive.paper import Remark
from derive.results import Verdict

_HEADINGS = ("part", "chapter", "section", "subsection", "subsubsection", "paragraph")
_NOT_TYPESET = re.compile(r"(?:[BL]?[Vv]erbatim|lstlisting|minted|comment|alltt|filecontents)\*?")
_MOST_INPUTS = 1000
_DEEPEST_INPUT = 30
_NOTABLE = re.compile(r"[\\%$]")
_DIRECTIVE = re.compile(r"[%\s]*derive:(.*)")
_STAMP = re.compile(rf"\s*({'|'.join(Verdict)}) ([^:]+:.+) ([0-9a-f]{{8}})\s*")
_INLINE = re.compile(r"(?:[^$\\%\n]|\\.|%.*|\n(?![ \t]*\n))*+\$")
_LAYOUT = re.compile(r"\s*")
_BARE_NAME = re.compile(r"[^\s{}\\%]+")
_CONDITIONAL = re.compile(r"%.*|\\(?:if(?!f\b|thenelse)[A-Za-z@]*|(?:else|fi)(?![A-Za-z])|.)")
# A macro that opens a display, closes one, or wraps its argument in one.
_SHORTHAND = re.compile(
    rf"\{{\s*(?:\\begin\s*\{{(?P<opens>{DISPLAYS})\}})?\s*(?P<wraps>#1)?"
    rf"\s*(?:\\end\s*\{{(?P<closes>{DISPLAYS})\}})?\s*\}}$"
)


def scan_tex(source: Source, roots: Sequence[Path]) -> Iterator[Mark]:
    return _Scanner(source, _Paper(source.file, roots), ()).marks()


class _Paper:
    """What the main file shares with the files that it inputs."""

    def __init__(self, main: Path, roots: Sequence[Path]) -> None:
        self.folder = main.parent
        self.roots = [root.resolve() for root in roots or [main.parent]]
        self.shorthands: dict[str, re.Match[str]] = {}
        self.inputs = 0

    def may_read(self, file: Path) -> bool:
        return any(map(file.resolve().is_relative_to, self.roots))


class _Scanner:
    def __init__(self, source: Source, paper: _Paper, parents: tuple[Path, ...]) -> None:
        self.source = source
        self.text = source.text
        self.paper = paper
        self.open_files = (*parents, source.file.resolve())
        self.position = self.prose = self.start = 0
        self.display_end: int | None = None

    def marks(self) -> Iterator[Mark]:
        for mark in self._marks():
            if self.start >= self.prose and not isinstance(mark, Inline):
                if self.text[self.prose : self.start].strip():
                    prose = self.source.prose(self.prose, self.start)
                    yield replace(prose, text=without_comments(prose.text))
                self.prose = self.position
            yield mark

    def _marks(self) -> Iterator[Mark]:
        walker = LatexWalker(self.text)
        state = walker.make_parsing_state()
        while notable := _NOTABLE.search(self.text, self.position):
            start = self.start = notable.start()
            try:
                token = walker.get_token(start, parsing_state=state)
            except LatexWalkerEndOfStream:
                return
            self.position = start + token.len
            match token.tok, token.arg:
                case "comment", text:
                    yield from self._comment(text, start)
                case "mathmode_inline", "$":
                    if inline := _INLINE.match(self.text, self.position):
                        self.position = inline.end()
                        yield Inline(self.source, start + 1, inline.end() - 1)
                case "mathmode_inline", "\\(" if (end := self.source.find("\\)", start)) > 0:
                    yield Inline(self.source, start + 2, end)
                case "mathmode_display", "$$" | "\\[" as opener:
                    yield self._display(start, "$$" if opener == "$$" else r"\\]", "")
                case "begin_environment", name if re.fullmatch(DISPLAYS, name):
                    yield self._display(start, self._closers(name), name)
                case "begin_environment", name if _NOT_TYPESET.fullmatch(name):
                    self._skip_past(rf"\end{{{name}}}")
                case ("end_environment", "document") | ("macro", "endinput"):
                    return
                case "macro", name:
                    yield from self._command(name, start)

    def _comment(self, text: str, start: int) -> Iterator[Mark]:
        if not (directive := _DIRECTIVE.match(text)):
            return
        file, line = self.source.file, self.source.line(start)
        if stamp := _STAMP.fullmatch(directive[1]):
            end = self.display_end
            is_under = end is not None and bool(_LAYOUT.fullmatch(self.text, end, start))
            yield Cited(Citation(file, line, stamp[2], stamp[1], stamp[3]), is_under)
        else:
            yield Directive(file, line, without_comments(directive[1]))

    def _command(self, name: str, start: int) -> Iterator[Mark]:
        if found := macro_at(self.text, start):
            macro, self.position = found
            shorthand = _SHORTHAND.search(macro.definition)
            if shorthand and (shorthand["opens"] or shorthand["closes"]):
                self.paper.shorthands[macro.name] = shorthand
            else:
                yield macro
        elif (shorthand := self.paper.shorthands.get("\\" + name)) and shorthand["opens"]:
            yield from self._shorthand(shorthand, start)
        elif name in _HEADINGS:
            yield Heading(_HEADINGS.index(name) + 1)
        elif name == "title":
            yield Title(" ".join(without_comments(self._argument()).replace("\\\\", " ").split()))
        elif name in ("input", "include", "subfile"):
            yield from self._input(start)
        elif name in ("usepackage", "RequirePackage"):
            yield from self._packages(start)
        elif name in ("newenvironment", "renewenvironment"):
            for _ in ("name", "opening", "closing"):
                self._argument()
        elif name in ("verb", "lstinline", "url", "href"):
            self._skip_literal()
        elif name == "iffalse":
            self._skip_false_branch()

    def _argument(self) -> str:
        found = argument(self.text, after_options(self.text, self.position))
        text, self.position = found or ("", self.position)
        return text

    def _skip_past(self, closer: str) -> None:
        end = self.source.find(closer, self.position)
        self.position = len(self.text) if end < 0 else end + len(closer)

    def _skip_literal(self) -> None:
        start = after_options(self.text, self.position + self.text.startswith("*", self.position))
        closer = self.text[start : start + 1].replace("{", "}")
        end = self.source.find(closer, start + 1)
        if 0 <= end < self.source.find("\n", start) or self.source.find("\n", start) < 0 <= end:
            self.position = end + 1

    def _skip_false_branch(self) -> None:
        depth = 1
        for command in _CONDITIONAL.finditer(self.text, self.position):
            depth += command[0].startswith("\\if") - (command[0] == "\\fi")
            if not depth or (depth == 1 and command[0] == "\\else"):
                self.position = command.end()
                return
        self.position = len(self.text)

    def _shorthand(self, shorthand: re.Match[str], start: int) -> Iterator[Mark]:
        name = shorthand["opens"]
        if not shorthand["wraps"]:
            yield self._display(start, self._closers(name), name)
        elif found := argument(self.text, self.position):
            self.position = found[1]
            yield self._displayed(start, self.position - 1 - len(found[0]), self.position - 1, name)

    def _closers(self, environment: str) -> str:
        shorthands = self.paper.shorthands.items()
        names = [name for name, short in shorthands if short["closes"] and not short["opens"]]
        ends = [rf"{re.escape(name)}(?![A-Za-z])" for name in names]
        return "|".join([rf"\\end\s*\{{{re.escape(environment)}\}}", *ends])

    def _display(self, start: int, closer: str, environment: str) -> Display:
        tokens = re.compile(rf"({closer.replace('$', '[$]')})|\\.|%.*")
        end = next((token for token in tokens.finditer(self.text, self.position) if token[1]), None)
        if end is None:
            opener = self.text[start : self.position].strip()
            raise FileError(f"this `{opener}` is never closed", *self._place(start))
        first, self.position = self.position, end.end()
        return self._displayed(start, first, end.start(), environment)

    def _displayed(self, start: int, first: int, last: int, environment: str) -> Display:
        text = "\n" * self.text.count("\n", start, first) + self.text[first:last]
        if environment:
            text = rf"\begin{{{environment}}}{text}\end{{{environment}}}"
        self.display_end = self.position
        return Display(self.source.file, self.source.lines(start, last), text)

    def _place(self, offset: int) -> tuple[Path, int]:
        return self.source.file, self.source.line(offset)

    def _input(self, start: int) -> Iterator[Mark]:
        bare = _BARE_NAME.match(self.text, self.position)
        name = (bare[0] if bare else self._argument()).strip().strip('"')
        folders = (self.paper.folder, self.source.file.parent)
        files = [folder / file for folder in folders for file in (f"{name}.tex", name)]
        allowed = list(filter(self.paper.may_read, files)) if "\0" not in name else []
        if file := next(filter(_exists, allowed), None):
            yield from self._read(file, start)
        elif allowed != files and any(map(_exists, files)):
            problem = f"`\\input{{{name}}}` is outside the audited folders; audit one that holds it"
            raise FileError(problem, *self._place(start))
        elif name not in _OF_TEX_ITSELF:
            yield Remark(*self._place(start), f"`\\input{{{name}}}`: no such file")

    def _packages(self, start: int) -> Iterator[Mark]:
        """The macros of packages that are kept beside the paper."""
        for name in without_comments(self._argument()).split(","):
            file = self.paper.folder / f"{name.strip()}.sty"
            if (
                _exists(file)
                and self.paper.may_read(file)
                and file.resolve() not in self.open_files
            ):
                try:
                    yield from (mark for mark in self._read(file, start) if isinstance(mark, Macro))
                except FileError:
                    continue  # a journal's style is a program, and need not scan as a paper does

    def _read(self, file: Path, start: int) -> Iterator[Mark]:
        if file.resolve() in self.open_files:
            cycle = " → ".join(path.name for path in (*self.open_files, file))
            raise FileError(f"cyclic `\\input`: {cycle}", *self._place(start))
        self.paper.inputs += 1
        if self.paper.inputs > _MOST_INPUTS or len(self.open_files) > _DEEPEST_INPUT:
            problem = f"a paper may input {_MOST_INPUTS} files, {_DEEPEST_INPUT} deep at most"
            raise FileError(problem, *self._place(start))
        yield Included(file)
        yield from _Scanner(Source(file, read_text(file)), self.paper, self.open_files).marks()


_OF_TEX_ITSELF = ("glyphtounicode", "epsf", "epsf.tex", "xy", "xypic", "amssym", "amssym.def")


def _exists(file: Path) -> bool:
    return os.path.isfile(file)  # unlike `Path.is_file`, false for a name that is too long
