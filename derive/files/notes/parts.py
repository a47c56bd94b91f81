"""A paper's headings, prose and equations, in reading order."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from derive.claim import NO_GIVEN, Claim
from derive.files.notes.displays.asides import arguments_of, asides_of
from derive.files.notes.displays.atoms import INTERTEXT, Formula
from derive.files.notes.displays.collecting import Display
from derive.files.notes.displays.statements import statements_of
from derive.files.notes.ids import Suffixes, digest
from derive.files.notes.source import Source
from derive.paper import Equation, Prose, Section
from derive.read.tokens.lexer import Token
from derive.read.tokens.macros import definitions_for, preamble_for, preamble_of
from derive.read.tokens.tex.table import Table


class Parts:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._parts: list[Section | Prose | Equation] = []
        self._displays = 0
        self._ids: set[str] = set()
        self._suffixes = Suffixes()
        # The prose since the last part.
        self._words: list[Token] = []
        self._source: Source | None = None
        self._macros: dict[str, str] = {}

    def finish(self) -> tuple[Section | Prose | Equation, ...]:
        self._end_prose()
        return tuple(self._parts)

    def heading(self, level: int) -> None:
        self._end_prose()
        self._parts.append(Section(level))

    def say(self, source: Source, words: Iterable[Token], formula: Sequence[Token] = ()) -> None:
        """`formula` is the mathematics among the words, whose macros the prose carries."""
        if source is not self._source:
            self._end_prose()
        self._source = source
        self._words += words
        if formula:
            self._macros |= definitions_for(list(formula), self._table)

    def unreadable(self, file: Path, line: int, error: str) -> None:
        self._displays += 1
        self._add(Equation("", file, (line,), "", digest(error), self._displays, error=error))

    def add_display(self, display: Display, formula: Formula, claims: dict[int, Claim]) -> None:
        """Each statement takes its directives from the claim, by first token, that holds it."""
        source, starts = display.source, sorted(claims)
        if not (statements := statements_of(formula, display.environment)):
            return
        self._displays += 1
        labels, tags = (arguments_of(formula, statements, name) for name in (r"\label", r"\tag"))
        intertext = asides_of(formula, statements, INTERTEXT, is_before=True)
        beside = [display.label] if display.label else []
        every = [name for names in labels for name in names] + beside
        for place, statement in enumerate(statements):
            for aside in intertext[place]:
                self.say(source, map(_with_dollars, aside.argument), aside.argument)
            claim = claims[starts[max(bisect_right(starts, statement.start) - 1, 0)]]
            text, lines, offsets = source.typed(statement.tokens(formula))
            reasons = tuple(map(formula.text, statement.reasons))
            equation = Equation(
                text,
                source.file,
                lines,
                preamble_for(self._table, text, *claim.given, *claim.wrt, *reasons),
                claim.id or next(iter(labels[place]), "") or digest(text),
                self._displays,
                # A display with one label is one equation to whoever cites it.
                tuple(every if len(every) == 1 else labels[place] or beside),
                claim.given,
                claim.wrt,
                "" if claim.reason == NO_GIVEN else claim.reason,
                tags=tuple(tags[place]),
                reasons=reasons,
                connective=statement.connective,
                offsets=offsets,
            )
            self._add(equation)

    def _add(self, equation: Equation) -> None:
        self._end_prose()
        id_ = self._suffixes.unique(equation.id, self._ids)
        self._ids.add(id_)
        self._parts.append(replace(equation, id=id_))

    def _end_prose(self) -> None:
        if self._source and any(token.text.strip() for token in self._words):
            text, lines, _ = self._source.typed(self._words)
            self._parts.append(Prose(text, self._source.file, lines, preamble_of(self._macros)))
        self._words, self._macros = [], {}


def _with_dollars(token: Token) -> Token:
    return token.spelled("$") if token.text in (r"\(", r"\)") else token
