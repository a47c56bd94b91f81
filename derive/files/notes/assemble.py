"""From what a scanner meets to a note's claims and citations, or to its prose and equations."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import count
from pathlib import Path

from derive.claim import Citation, Claim, Document, Remark
from derive.files.errors import FileError
from derive.files.notes import rows
from derive.files.notes.atoms import Aside, Formula
from derive.files.notes.directives import names_in, read_directive
from derive.files.notes.display import Display
from derive.files.notes.prose import given_lines
from derive.files.notes.scope import Scope
from derive.files.notes.source import Source
from derive.files.notes.statements import statements_of
from derive.paper import Equation, Paper, Prose, Section
from derive.read.tokens.lexer import BLANK, Token, lex, spell
from derive.read.tokens.macros import basic_macros, definitions_for
from derive.read.tokens.tex.table import Table

NO_GIVEN = "no `given` is in scope; `derive review FILE` needs none"


@dataclass
class _Waiting:
    """The directives for the next equation."""

    settings: dict[str, str] = field(default_factory=dict)
    first: Remark | None = None  # its place and its text


class Note:
    def __init__(self, path: Path, is_paper: bool) -> None:
        self.path = path
        self.is_paper = is_paper  # an audit has no use for the prose
        self.title = ""
        self.table = Table(basic_macros())
        self.scope = Scope(self.table)
        self.included: set[Path] = set()
        self.citations: list[Citation] = []
        self._remarks: dict[Remark, None] = {}
        self._waiting = _Waiting()
        self._claims: dict[str, Claim] = {}
        self._suffixes: dict[str, Iterator[int]] = {}
        self._offsets: dict[tuple[Path, str], Sequence[int]] = {}  # of the displayed definitions
        self._definitions = self._displays = 0
        self._open_end = ""  # the last member of the last display
        self._unrelated = ""  # the id of that display, if that member is all of it
        self._parts: list[Section | Prose | Equation] = []
        self._words: list[Token] = []
        self._words_source: Source | None = None
        self._words_macros: dict[str, str] = {}

    def document(self) -> Document:
        self._finish()
        return Document(
            self.path,
            self.path.stem,
            tuple(self._claims.values()),
            self.title,
            citations=tuple(self.citations),
            definitions=self._definitions,
            remarks=tuple(self._remarks),
        )

    def paper(self) -> Paper:
        self._finish()
        taken: set[str] = set()
        for place, part in enumerate(self._parts):
            if isinstance(part, Equation):
                self._parts[place] = replace(part, id=(id_ := self._unique(part.id, taken)))
                taken.add(id_)
        return Paper(
            self.path, self.path.stem, self.title, tuple(self._parts), tuple(self._remarks)
        )

    def _finish(self) -> None:
        self._end_prose()
        if first := self._waiting.first:
            self.fault(first.file, first.line, "no equation follows this directive", first.message)

    def remark(self, file: Path, line: int, message: str) -> None:
        self._remarks[Remark(file, line, message)] = None

    def fault(self, file: Path, line: int, message: str, text: str = "") -> None:
        """An error beside an audit's claims. A paper is read regardless."""
        if self.is_paper:
            self.remark(file, line, message)
        else:
            self._add(Claim("", line, error=message), file, text or message)

    def refuse(self, error: FileError) -> None:
        """The end of an audit of this note. A paper is read regardless."""
        if not self.is_paper:
            raise error
        self.remark(error.path, error.line, error.message)

    def heading(self, level: int) -> None:
        self._end_prose()
        self.scope.enter(level)
        self._parts.append(Section(level))
        self._open_end = ""

    def say(self, source: Source, *tokens: Token) -> None:
        if self.is_paper:
            if source is not self._words_source:
                self._end_prose()
            self._words_source = source
            self._words += tokens

    def inline(self, source: Source, opener: Token, tokens: list[Token], closer: Token) -> None:
        if self.is_paper and tokens:
            self.say(source, opener.spelled("$"), *tokens, closer.spelled("$"))
            self._words_macros |= definitions_for(tokens, self.table)

    def _end_prose(self) -> None:
        if (source := self._words_source) and any(token.text.strip() for token in self._words):
            text, lines = source.typed(self._words)
            self._parts.append(Prose(text, source.file, lines, _preamble(self._words_macros)))
        self._words, self._words_macros = [], {}

    def direct(self, file: Path, line: int, text: str, waiting: _Waiting | None = None) -> None:
        waiting = waiting or self._waiting
        word, value, problem = read_directive(text)
        if problem:
            self.fault(file, line, problem, text)
        elif word == "given":
            for given in given_lines(value):
                self.scope.add(given)
        else:
            earlier = waiting.settings.get(word) if word == "wrt" else None
            waiting.settings[word] = f"{earlier}, {value}" if earlier else " ".join(value.split())
            waiting.first = waiting.first or Remark(file, line, text)

    def display(self, display: Display) -> None:
        file, line = display.source.file, display.source.line(display.start)
        if display.error:
            self._end_prose()
            self._displays += 1
            self._add(Claim("", line, error=display.error), file, display.error)
            id_, error = _digest(display.error), display.error
            self._parts.append(Equation("", file, (line,), "", id_, self._displays, error=error))
            return
        formula = Formula(display.tokens, self.table)
        statements = rows.claims_of(formula, display.environment)
        if display.citation:
            self._waiting = _Waiting()
            whole = r" \land ".join(_check(display, formula, each)[0] for each in statements)
            macros = self._macros(whole)
            self.citations.append(replace(display.citation, equation=whole, macros=macros))
            claims = [Claim("", line)] * len(statements)
        elif statements:
            claims = self._claim_all(display, formula, statements)
        if statements and self.is_paper:
            self._equations(display, formula, dict(zip(_starts(statements), claims, strict=True)))

    def _claim_all(
        self, display: Display, formula: Formula, statements: list[rows.Statement]
    ) -> list[Claim]:
        """Add the claims and definitions of a display, and give what was asked of each."""
        source, shared, self._waiting = display.source, self._waiting.settings, _Waiting()
        labels = _arguments(formula, statements, r"\label")
        starts = [source.row(formula.tokens[start].start) for start in _starts(statements)]
        first = min(starts)
        directives: list[list[str]] = [[] for _ in statements]
        for aside in formula.asides:
            if aside.command.text[0] == "%":
                row = source.row(aside.command.start)
                at = min(bisect_left(starts, row), len(statements) - 1)
                directives[at].append(aside.command.text.partition("derive:")[2])
        # The display's own name goes to its first claim, but never over a later row's label.
        named, label = shared.pop("id", ""), display.label * display.is_named
        asked = []
        for place, statement in enumerate(statements):
            is_later = starts[place] != first
            line = source.line(formula.tokens[statement.start].start if is_later else display.start)
            own = _Waiting(dict(shared))
            for text in directives[place]:
                self.direct(source.file, line, text, own)
            check, offsets = _check(display, formula, statement)
            claim = self._claim(check, offsets, source.file, line, own.settings)
            if self.scope.is_definition(check):
                self._define(display, formula, statement, line, own.settings)
                claim = replace(claim, id=own.settings.get("id", ""))
            else:
                if not place and statement.rows[0][0].kind == "relation" and self._open_end:
                    self._claims.pop(self._unrelated, None)
                    offsets = [offsets[0]] * (len(self._open_end) + 1) + list(offsets)
                    check = f"{self._open_end} {check}"
                    claim = self._claim(check, offsets, source.file, line, own.settings)
                if is_later and labels[place]:
                    named = ""
                chosen = own.settings.get("id") or named
                if chosen in self._claims:
                    error = f"the id '{chosen}' is already that of line {self._claims[chosen].line}"
                    claim = replace(claim, error=error, culprit=chosen)
                claim = replace(claim, id=chosen or next(iter(labels[place]), label))
                claim = self._add(claim, source.file, _as_typed(source, formula, statement))
                named = label = ""
            asked.append(claim)
        self._leave_open(display, formula, statements[-1], asked[-1])
        return asked

    def _leave_open(
        self, display: Display, formula: Formula, last: rows.Statement, claim: Claim
    ) -> None:
        member = rows.last_member(last)
        self._open_end = _check(display, formula, member)[0] if member and member.rows else ""
        self._unrelated = claim.id if self._open_end == claim.check else ""

    def _define(
        self,
        display: Display,
        formula: Formula,
        statement: rows.Statement,
        line: int,
        settings: dict[str, str],
    ) -> None:
        self._definitions += 1
        if "skip" in settings:
            return
        source = display.source
        definition, rest = rows.chained(formula, statement)
        text, offsets = _check(display, formula, definition)
        self.scope.add(text, is_displayed=True)
        self._offsets[source.file, text] = offsets
        if rest and rest.rows:
            claim = self._claim(*_check(display, formula, rest), source.file, line, settings)
            self._add(claim, source.file, _as_typed(source, formula, rest))

    def _claim(
        self, check: str, offsets: Sequence[int], file: Path, line: int, settings: dict[str, str]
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
            self._macros(check, *given, *wrt),
            reason=reason,
            expect=settings.get("expect", "pass"),
            offsets={**places, check: offsets},
        )

    def _macros(self, *texts: str) -> str:
        """A claim carries only those that it uses, so that a long preamble costs it nothing."""
        if not self.table.own:
            return ""
        return _preamble(definitions_for([t for text in texts for t in lex(text)], self.table))

    def _add(self, claim: Claim, file: Path, text: str) -> Claim:
        id_ = self._unique(claim.id or _digest(text), self._claims)
        self._claims[id_] = replace(claim, id=id_, file=None if file == self.path else file)
        return self._claims[id_]

    def _unique(self, stem: str, taken: set[str] | dict[str, Claim]) -> str:
        id_ = stem
        while id_ in taken:
            id_ = f"{stem}-{next(self._suffixes.setdefault(stem, count(2)))}"
        return id_

    def _equations(self, display: Display, formula: Formula, claims: dict[int, Claim]) -> None:
        """Add a display's statements, each with what was asked of the claim that holds it."""
        source, starts = display.source, sorted(claims)
        if not (statements := statements_of(formula, display.environment)):
            return
        self._displays += 1
        labels, tags = (_arguments(formula, statements, name) for name in (r"\label", r"\tag"))
        words = _owned(formula, statements, (r"\intertext", r"\shortintertext"), is_before=True)
        # A display with one label is one equation to whoever cites it.
        shared = [name for names in labels for name in names] + [display.label] * bool(
            display.label
        )
        for place, statement in enumerate(statements):
            for aside in words[place]:
                self.say(
                    source, *(t.spelled("$") if t.text in _INLINE else t for t in aside.argument)
                )
                self._words_macros |= definitions_for(aside.argument, self.table)
            self._end_prose()
            claim = claims[starts[max(bisect_right(starts, statement.start) - 1, 0)]]
            text, lines = source.typed(statement.tokens(formula))
            reasons = tuple(map(formula.text, statement.reasons))
            self._parts.append(
                Equation(
                    text,
                    source.file,
                    lines,
                    self._macros(text, *claim.given, *claim.wrt, *reasons),
                    claim.id or next(iter(labels[place]), "") or _digest(text),
                    self._displays,
                    tuple(
                        shared
                        if len(shared) == 1
                        else labels[place] or shared[-1:] * bool(display.label)
                    ),
                    claim.given,
                    claim.wrt,
                    "" if claim.reason == NO_GIVEN else claim.reason,
                    tags=tuple(tags[place]),
                    reasons=reasons,
                    connective=statement.connective,
                )
            )


_INLINE = (r"\(", r"\)")


def _starts(statements: list[rows.Statement]) -> list[int]:
    return [statement.start for statement in statements]


def _owned(
    formula: Formula, statements: list[rows.Statement], names: tuple[str, ...], is_before: bool
) -> list[list[Aside]]:
    """Each statement's asides: those of its rows, or with `is_before` those that lead up to it."""
    owned: list[list[Aside]] = [[] for _ in statements]
    if not (asides := [aside for aside in formula.asides if aside.command.text in names]):
        return owned
    # A row's asides go to the first statement in it.
    breaks = [place for place, text in enumerate(formula.texts) if text in ("\\\\", r"\cr")]
    owners: dict[int, int] = {}
    for owner, statement in sorted(enumerate(statements), key=lambda pair: pair[1].start):
        is_clause = owner + 1 < len(statements) and statements[owner + 1].start < statement.start
        for row in statement.rows if not is_clause else ():
            for line in range(
                bisect_left(breaks, row[0].start), bisect_left(breaks, row[-1].stop) + 1
            ):
                owners.setdefault(line, owner)
    lines = sorted(owners)
    for aside in asides:
        line = bisect_left(breaks, aside.place)
        at = bisect_left(lines, line) if is_before else bisect_right(lines, line) - 1
        owned[owners[lines[min(max(at, 0), len(lines) - 1)]]].append(aside)
    return owned


def _arguments(formula: Formula, statements: list[rows.Statement], name: str) -> list[list[str]]:
    owned = _owned(formula, statements, (name,), is_before=False)
    return [[spell(aside.argument) for aside in asides] for asides in owned]


def _check(
    display: Display, formula: Formula, statement: rows.Statement
) -> tuple[str, Sequence[int]]:
    """A macro that stands for a relation is spelled out."""
    tokens = statement.tokens(formula)
    for place, token in enumerate(tokens if formula.table.own else ()):
        if relation := formula.plain_relation(token.text):
            tokens[place] = token.spelled(relation)
            tokens[place + 1 : place + 2] = [t._replace(gap=BLANK) for t in tokens[place + 1 :][:1]]
    return display.source.on_one_line(tokens)


def _as_typed(source: Source, formula: Formula, statement: rows.Statement) -> str:
    """The text that an id is made from: a macro that lays the rows out is there by its name."""
    pieces, done = [], 0
    for token in statement.tokens(formula):
        if token.start == token.end:
            pieces.append(token.text)
        elif token.start >= done:
            pieces.append(
                formula.plain_relation(token.text) or source.text[token.start : token.end]
            )
            done = token.end
    return "".join(pieces)


def _digest(text: str) -> str:
    """An equation without a name is named after its text, so edits elsewhere do not move it."""
    return "eq-" + sha256("".join(text.split()).encode(errors="replace")).hexdigest()[:6]


def _preamble(definitions: dict[str, str]) -> str:
    return "\n".join(definitions[name] for name in sorted(definitions))
