"""A note's claims: each statement of a display, with the directives and definitions in scope."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from derive.claim import NO_GIVEN, Claim, Remark
from derive.files.notes.directives import names_in, read_directive
from derive.files.notes.displays import rows
from derive.files.notes.displays.asides import arguments_of
from derive.files.notes.displays.atoms import Formula
from derive.files.notes.displays.collecting import Display
from derive.files.notes.displays.rows import Statement
from derive.files.notes.displays.spelling import as_typed, check_of
from derive.files.notes.ids import Suffixes, digest
from derive.files.notes.scope import Scope
from derive.files.notes.sentences import given_lines
from derive.files.notes.source import Source
from derive.read.tokens.lexer import Token, is_directive
from derive.read.tokens.macros import preamble_for
from derive.read.tokens.tex.table import Table

Settings = dict[str, str]  # a directive's word, and its value
Fault = Callable[[Path, int, str, str], None]  # the place, the message and the text at fault


@dataclass
class _Waiting:
    """The directives for the next equation."""

    settings: Settings = field(default_factory=dict)
    first: Remark | None = None  # the place and the text of the first one


class Claims:
    def __init__(self, path: Path, table: Table, fault: Fault) -> None:
        self.scope = Scope(table)
        self.definitions = 0
        self._path, self._table, self._fault = path, table, fault
        self._waiting = _Waiting()
        self._claims: dict[str, Claim] = {}
        self._suffixes = Suffixes()
        self._offsets: dict[tuple[Path, str], Sequence[int]] = {}  # of the lines in scope
        self._last_member = ""  # of the last display, for one that starts with a relation
        self._lone_member = ""  # the id of that display, if it has no relation

    def finish(self) -> tuple[Claim, ...]:
        if first := self._waiting.first:
            self._fault(first.file, first.line, "no equation follows this directive", first.message)
        return tuple(self._claims.values())

    def heading(self, level: int) -> None:
        self.scope.enter(level)
        self._last_member = ""

    def add(self, claim: Claim, file: Path, text: str) -> Claim:
        """A claim without an id is named after `text`."""
        id_ = self._suffixes.unique(claim.id or digest(text), self._claims)
        self._claims[id_] = replace(claim, id=id_, file=None if file == self._path else file)
        return self._claims[id_]

    def direct(self, source: Source, directive: Token, waiting: _Waiting | None = None) -> None:
        """The token's text is what follows `derive:`, and its span is that of the comment."""
        waiting, line = waiting or self._waiting, source.line(directive.start)
        word, value, problem = read_directive(directive.text)
        if problem:
            self._fault(source.file, line, problem, directive.text)
        elif word == "given":
            for given in given_lines(value):
                self.scope.add(given)
                self._offsets[source.file, given] = source.offsets_of(given, directive)
        else:
            earlier = waiting.settings.get(word) if word == "wrt" else None
            waiting.settings[word] = f"{earlier}, {value}" if earlier else " ".join(value.split())
            waiting.first = waiting.first or Remark(source.file, line, directive.text)

    def pass_over(self) -> None:
        """A display that is cited or unreadable uses up its directives, and ends any chain."""
        self._waiting, self._last_member = _Waiting(), ""

    def add_display(
        self, display: Display, formula: Formula, statements: list[Statement]
    ) -> list[Claim]:
        """Gives a claim for each statement, even for a definition, which is not added as one."""
        source, shared, self._waiting = display.source, self._waiting.settings, _Waiting()
        labels = arguments_of(formula, statements, r"\label")
        starts = [source.row(formula.tokens[statement.start].start) for statement in statements]
        first, directives = min(starts), _directives_by_row(source, formula, starts)
        # The display's own name goes to its first claim, but never over a later row's label.
        named, label = shared.pop("id", ""), display.label * display.is_named
        claims = []
        for place, statement in enumerate(statements):
            is_later = starts[place] != first
            line = source.line(formula.tokens[statement.start].start if is_later else display.start)
            own = _Waiting(dict(shared))
            for directive in directives[place]:
                self.direct(source, directive, own)
            check, offsets = check_of(source, formula, statement)
            if self.scope.is_definition(check):
                claim = self._claim(check, offsets, source.file, line, own.settings)
                claims.append(replace(claim, id=own.settings.get("id", "")))
                self._define(source, formula, statement, line, own.settings)
                continue
            if not place and statement.rows[0][0].kind == "relation":
                check, offsets = self._continued(check, offsets)
            claim = self._claim(check, offsets, source.file, line, own.settings)
            chosen = own.settings.get("id") or ("" if is_later and labels[place] else named)
            if chosen in self._claims:
                error = f"the id '{chosen}' is already that of line {self._claims[chosen].line}"
                claim = replace(claim, error=error, culprit=chosen)
            claim = replace(claim, id=chosen or next(iter(labels[place]), label))
            claims.append(self.add(claim, source.file, as_typed(source, formula, statement)))
            named = label = ""
        member = rows.last_member(statements[-1])
        self._last_member = check_of(source, formula, member)[0] if member and member.rows else ""
        self._lone_member = claims[-1].id if self._last_member == claims[-1].check else ""
        return claims

    def _continued(self, check: str, offsets: Sequence[int]) -> tuple[str, Sequence[int]]:
        """A display that starts with a relation takes its left side from the display above."""
        if not self._last_member:
            return check, offsets
        self._claims.pop(self._lone_member, None)
        padding = [offsets[0]] * (len(self._last_member) + 1)
        return f"{self._last_member} {check}", [*padding, *offsets]

    def _define(
        self, source: Source, formula: Formula, statement: Statement, line: int, settings: Settings
    ) -> None:
        self.definitions += 1
        if "skip" in settings:
            return
        definition, rest = rows.chained(formula, statement)
        text, offsets = check_of(source, formula, definition)
        self.scope.add(text, is_displayed=True)
        self._offsets[source.file, text] = offsets
        if rest and rest.rows:
            claim = self._claim(*check_of(source, formula, rest), source.file, line, settings)
            self.add(claim, source.file, as_typed(source, formula, rest))

    def _claim(
        self, check: str, offsets: Sequence[int], file: Path, line: int, settings: Settings
    ) -> Claim:
        wrt = names_in(settings["wrt"]) if "wrt" in settings else ()
        has_given = self.scope.has_given
        given = self.scope.given_for(check, *wrt) if has_given else ()
        reason = settings["skip"] or "skipped" if "skip" in settings else NO_GIVEN * (not has_given)
        places = {
            text: self._offsets[file, text] for text in given if (file, text) in self._offsets
        }
        return Claim(
            "",
            line,
            check,
            given,
            wrt,
            preamble_for(self._table, check, *given, *wrt),
            reason=reason,
            expect=settings.get("expect", "pass"),
            offsets={**places, check: offsets},
        )


def _directives_by_row(source: Source, formula: Formula, starts: list[int]) -> list[list[Token]]:
    """A comment among the rows of a display is for the statement that starts next."""
    directives: list[list[Token]] = [[] for _ in starts]
    for comment in filter(is_directive, (aside.command for aside in formula.asides)):
        at = min(bisect_left(starts, source.row(comment.start)), len(starts) - 1)
        directives[at].append(comment.spelled(comment.text.partition("derive:")[2]))
    return directives
