"""From the marks of a note to its claims and citations."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from hashlib import sha256
from itertools import count, pairwise
from pathlib import Path

from derive.claim import Citation, Claim, Document
from derive.files.notes import rows
from derive.files.notes.latex import take_macros, unbracketed
from derive.files.notes.macros import Macros
from derive.files.notes.marks import Cited, Directive, Display, Heading, Macro, Mark, Title
from derive.files.notes.prose import given_lines
from derive.files.notes.scope import Scope
from derive.paper import Equation, Paper, Prose, Remark, Section
from derive.results import Verdict

NO_GIVEN = "no `given` is in scope; `derive init FILE` proposes some"
_DIRECTIVES = ("given", "id", "wrt", "expect", "skip")
_EXPECTATIONS = ("pass", "fail", *Verdict)
_NAME = re.compile(
    r"(?:\\(?:bar|hat|tilde|d?dot|vec|bm|boldsymbol|math[a-z]+|wide[a-z]+|overline)\s+)*"
    r"(?:[^\s{]|\{[^{}]*\}|\{)+"
)
_WORD = re.compile(r"\s*([^\s:]*):?\s*(.*)", re.DOTALL)


@dataclass
class _Waiting:
    """The directives for the next equation."""

    settings: dict[str, str] = field(default_factory=dict)
    first: Directive | None = None


def assemble(path: Path, marks: Iterable[Mark]) -> Document:
    return _note(path, marks).document()


def assemble_paper(path: Path, marks: Iterable[Mark]) -> Paper:
    note = _note(path, marks)
    return Paper(path, path.stem, note.title, tuple(note.parts), tuple(note.remarks))


def _note(path: Path, marks: Iterable[Mark]) -> _Note:
    note = _Note(path)
    for mark, following in pairwise([*marks, None]):
        match mark:
            case Title():
                note.title = note.title or mark.text
            case Heading():
                note.scope.enter(mark.level)
                note.parts.append(Section(mark.level))
            case Prose():
                note.parts.append(replace(mark, macros=note.macros.needed_by([mark.text])))
            case Remark():
                note.remarks.append(mark)
                note.fault(Directive(mark.file, mark.line, mark.message), mark.message)
            case Macro():
                note.macros.define(mark)
            case Directive():
                note.direct(mark, note.waiting)
            case Display() if isinstance(following, Cited) and following.under_display:
                note.cite(following.citation, rows.whole(mark.text))
            case Display():
                note.display(mark)
            case Cited() if not mark.under_display:
                note.citations.append(mark.citation)
    return note


class _Note:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.title = ""
        self.macros = Macros()
        self.scope = Scope(self.macros)
        self.waiting = _Waiting()
        self.claims: dict[str, Claim] = {}
        self.suffixes: dict[str, Iterator[int]] = {}
        self.citations: list[Citation] = []
        self.definitions = self.displays = 0
        self.parts: list[Section | Prose | Equation] = []
        self.remarks: list[Remark] = []

    def document(self) -> Document:
        if self.waiting.first:
            self.fault(self.waiting.first, "no equation follows this directive")
        return Document(
            self.path,
            self.path.stem,
            tuple(self.claims.values()),
            self.title,
            citations=tuple(self.citations),
            definitions=self.definitions,
        )

    def cite(self, citation: Citation, equation: str) -> None:
        self.waiting = _Waiting()
        macros = self.macros.needed_by([equation])
        self.citations.append(replace(citation, equation=equation, macros=macros))

    def direct(self, directive: Directive, waiting: _Waiting) -> None:
        parts = _WORD.match(directive.text)
        word, value = (parts[1], parts[2].strip()) if parts else ("", "")
        if problem := _problem(word, value):
            self.fault(directive, problem)
        elif word == "given":
            for line in given_lines(value):
                self.scope.add(line)
        else:
            earlier = waiting.settings.get(word) if word == "wrt" else None
            waiting.settings[word] = f"{earlier}, {value}" if earlier else " ".join(value.split())
            waiting.first = waiting.first or directive

    def display(self, display: Display) -> None:
        if display.error:
            self._add(Claim("", display.lines[0], error=display.error), display.file, display.error)
            return
        macros, text = take_macros(display.text)
        for macro in macros:
            self.macros.define(macro)
        if not (equations := rows.equations(self.macros.with_relations(text))):
            return
        shared, self.waiting = self.waiting.settings, _Waiting()
        # The display's own name goes to its first claim, but never over a later row's label.
        named, label = shared.pop("id", ""), display.label
        self.displays += 1
        for equation in equations:
            line = display.lines[min(equation.row, len(display.lines) - 1)]
            own = _Waiting(dict(shared))
            for directive in equation.directives:
                self.direct(Directive(display.file, line, directive), own)
            asked = self._claim(equation.text, line, own.settings)
            labels = (*equation.labels, *filter(None, [label]))
            self.parts.append(
                Equation(
                    equation.typed,
                    display.file,
                    display.lines[equation.first :] or display.lines,
                    asked.macros,
                    f"eq-{len(self.parts)}",
                    self.displays,
                    labels,
                    asked.given if self.scope.has_given else (),
                    asked.wrt,
                    asked.reason if "skip" in own.settings else "",
                )
            )
            if self.scope.is_definition(equation.text):
                self.definitions += 1
                if "skip" not in own.settings:
                    definition, rest = rows.chained(equation.text)
                    self.scope.add(definition, is_displayed=True)
                    if rest:
                        self._add(self._claim(rest, line, own.settings), display.file, rest)
                continue
            if equation.row and equation.labels:
                named = ""
            chosen = own.settings.get("id") or named
            claim = self._claim(equation.text, line, own.settings)
            if chosen in self.claims:
                error = f"the id '{chosen}' is already that of line {self.claims[chosen].line}"
                claim = replace(claim, error=error, culprit=chosen)
            id_ = chosen or next(iter(equation.labels), label)
            self._add(replace(claim, id=id_), display.file, equation.text)
            named = label = ""

    def _claim(self, check: str, line: int, settings: dict[str, str]) -> Claim:
        wrt = _names(settings.get("wrt", ""))
        given = self.scope.given_for(check, *wrt)
        reason = "" if self.scope.has_given else NO_GIVEN
        if "skip" in settings:
            reason = settings["skip"] or "skipped"
        macros = self.macros.needed_by([check, *given, *wrt])
        expect = settings.get("expect", "pass")
        return Claim("", line, check, given, wrt, macros, reason=reason, expect=expect)

    def fault(self, directive: Directive, problem: str) -> None:
        self._add(Claim("", directive.line, error=problem), directive.file, directive.text)

    def _add(self, claim: Claim, file: Path, text: str) -> None:
        """An equation without a name is named after its text, so edits elsewhere do not move it."""
        digest = sha256("".join(text.split()).encode(errors="replace")).hexdigest()
        id_ = stem = claim.id or f"eq-{digest[:6]}"
        while id_ in self.claims:
            id_ = f"{stem}-{next(self.suffixes.setdefault(stem, count(2)))}"
        self.claims[id_] = replace(claim, id=id_, file=None if file == self.path else file)


def _problem(word: str, value: str) -> str:
    if word not in _DIRECTIVES:
        return f"unknown directive '{word}'; {_choice(word, _DIRECTIVES)}"
    if not value and word != "skip":
        return f"the directive '{word}' needs a value"
    if word == "id" and len(value.split()) > 1:
        return f"an id has no spaces, and each directive has a comment of its own: '{value}'"
    if word == "expect" and value not in _EXPECTATIONS:
        return f"cannot expect '{value}'; {_choice(value, _EXPECTATIONS)}"
    return ""


def _choice(word: str, known: tuple[str, ...]) -> str:
    nearest = get_close_matches(word.lower(), known, n=1)
    return f"did you mean '{nearest[0]}'?" if nearest else f"use one of {', '.join(known)}"


def _names(text: str) -> tuple[str, ...]:
    """`W, b`, `$W$; $b$` or `W b`."""
    text = text.replace("$", "")
    cuts = [token.start() for token in unbracketed(text) if token[0] in (",", ";")]
    if not cuts:
        return tuple(_NAME.findall(text))
    names = (text[start + 1 : end].strip() for start, end in pairwise([-1, *cuts, len(text)]))
    return tuple(filter(None, names))
