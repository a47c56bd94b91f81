"""Collects what a scanner finds in a note, and makes a `Document` or a `Paper` of it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from derive.claim import Citation, Claim, Document, Remark
from derive.files.errors import FileError
from derive.files.notes.claims import Claims
from derive.files.notes.displays import rows
from derive.files.notes.displays.atoms import Formula
from derive.files.notes.displays.collecting import Display
from derive.files.notes.displays.spelling import check_of
from derive.files.notes.parts import Parts
from derive.files.notes.source import Source
from derive.paper import Paper
from derive.read.tokens.lexer import Token
from derive.read.tokens.macros import basic_macros, preamble_for
from derive.read.tokens.tex.table import Table


class Note:
    def __init__(self, path: Path, is_paper: bool) -> None:
        self.path = path
        self.is_paper = is_paper  # an audit has no use for the prose
        self.title = ""
        self.table = Table(basic_macros(), is_latex=path.suffix.lower() == ".tex")
        self.claims = Claims(path, self.table, self.fault)
        self.included: set[Path] = set()
        self.citations: list[Citation] = []
        self._parts = Parts(self.table)
        self._remarks: dict[Remark, None] = {}

    def document(self) -> Document:
        return Document(
            self.path,
            self.path.stem,
            self.claims.finish(),
            self.title,
            citations=tuple(self.citations),
            definitions=self.claims.definitions,
            remarks=tuple(self._remarks),
        )

    def paper(self) -> Paper:
        self.claims.finish()
        parts = self._parts.finish()
        return Paper(self.path, self.path.stem, self.title, parts, tuple(self._remarks))

    def remark(self, file: Path, line: int, message: str) -> None:
        self._remarks[Remark(file, line, message)] = None

    def fault(self, file: Path, line: int, message: str, text: str = "") -> None:
        """An error among an audit's claims, named after `text`. In a paper it is a remark."""
        if self.is_paper:
            self.remark(file, line, message)
        else:
            self.claims.add(Claim("", line, error=message), file, text or message)

    def refuse(self, error: FileError) -> None:
        """End the audit of this note. In a paper the error is a remark."""
        if not self.is_paper:
            raise error
        self.remark(error.path, error.line, error.message)

    def heading(self, level: int) -> None:
        self.claims.heading(level)
        self._parts.heading(level)

    def say(self, source: Source, *tokens: Token) -> None:
        if self.is_paper:
            self._parts.say(source, tokens)

    def inline(self, source: Source, opener: Token, tokens: list[Token], closer: Token) -> None:
        if self.is_paper and tokens:
            self._parts.say(source, [opener.spelled("$"), *tokens, closer.spelled("$")], tokens)

    def display(self, display: Display) -> None:
        file, line = display.source.file, display.source.line(display.start)
        if display.error:
            self.claims.add(Claim("", line, error=display.error), file, display.error)
            self.claims.pass_over()
            self._parts.unreadable(file, line, display.error)
            return
        formula = Formula(display.tokens, self.table)
        statements = rows.claims_of(formula, display.environment)
        if display.citation:
            self.claims.pass_over()
            checks = (check_of(display.source, formula, each)[0] for each in statements)
            whole = r" \land ".join(checks)
            macros = preamble_for(self.table, whole)
            self.citations.append(replace(display.citation, equation=whole, macros=macros))
            claims = [Claim("", line)] * len(statements)
        elif statements:
            claims = self.claims.add_display(display, formula, statements)
        if statements and self.is_paper:
            starts = (statement.start for statement in statements)
            self._parts.add_display(display, formula, dict(zip(starts, claims, strict=True)))
