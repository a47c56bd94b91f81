"""A claim as it was read, for reports and fingerprints."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from derive.claim import Question
from derive.latex import latex
from derive.latex.names import safe
from derive.read.canonical import canonical
from derive.read.given.scope import Scope
from derive.read.names.entries import Entry, Form, Line
from derive.read.names.lines import dimension_places, sized_names
from derive.read.problem import read
from derive.read.relevance import connected
from derive.read.syntax.written import joined
from derive.tree import Context, Expr

_SIGNS = {Form.SET: r"\in", Form.FUNCTION: ":", Form.LAW: r"\sim", Form.DEFINITION: ":="}


@dataclass(frozen=True)
class Reading:
    statement: str
    given: tuple[str, ...]  # the lines that the statement needs
    canonical: str


@lru_cache(maxsize=256)
def describe(question: Question) -> Reading:
    problem, scope, uses, called = read(question)
    context = connected(problem, through_one_dimension=False)
    lines = _needed_lines(scope, context, uses)
    for line in lines:
        called = {**line.called, **called}
    shown = [
        _show(list(group), called)
        for _, group in groupby(lines, key=lambda line: (line.source, line.body, line.form))
    ]
    # A dimension letter may have come in through a line that is not needed itself.
    stated = {w.latex for line in lines for w in sized_names(line.source, dimension_places(line))}
    letters = [e.name for e in scope.entries if not e.lines and e.name in context.variables]
    shown += [rf"{safe(name)} \in \mathbb{{N}}" for name in letters if name not in stated]
    return Reading(
        latex(problem.statement, shows_reach=True),
        tuple(shown),
        canonical(problem.statement, context),
    )


def _needed_lines(scope: Scope, context: Context, uses: set[Entry]) -> list[Line]:
    names = {*context.variables, *context.functions, *(d.head.name for d in context.densities)}
    facts = set(context.assumptions)
    entries = [*uses, *(entry for entry in scope.entries if entry.name in names)]
    waiting = [line for entry in entries for line in entry.lines]
    waiting += [
        line
        for line in scope.lines
        if line.form is Form.ASSUMPTION
        and (facts.intersection(line.facts) or line.qualifies & names)
    ]
    found = set[Line]()
    while waiting:
        if (line := waiting.pop()) not in found:
            found.add(line)
            waiting += [other for entry in line.uses for other in entry.lines]
    return [line for line in scope.lines if line in found]


def _show(lines: list[Line], called: dict[Line, Expr]) -> str:
    """The names that one line declares together."""
    line = lines[0]
    parsed = line.parsed or called.get(line)
    if line.form is Form.ASSUMPTION and parsed:
        return latex(parsed)
    heads = ", ".join(
        safe(other.head.latex) + (f"({_tokens(other, other.call)})" if other.call else "")
        for other in lines
    )
    if line.form is Form.FINITE:
        text = heads + r" \text{ finite}"
    elif line.form is Form.DENSITY:
        text = heads + r" \text{ density}"
    else:
        text = f"{heads} {_SIGNS[line.form]} {latex(parsed) if parsed else _declaration(line)}"
    return text + (rf" \text{{ for }} {_tokens(line, line.tail)}" if line.tail else "")


def _declaration(line: Line) -> str:
    stop = line.body.stop if line.words_at is None else line.words_at
    words = ", ".join(line.words).replace("iid", "i.i.d.")
    return _tokens(line, range(line.body.start, stop)) + (rf" \text{{ {words}}}" if words else "")


def _tokens(line: Line, part: range) -> str:
    spaced = [f" {t} " if t in _SPACED else t + " " * (t == ",") for t in line.source.at(part)]
    return safe(joined(spaced))


_SPACED = (r"\times", r"\to", r"\mid", "=", r"\in", r"\le", "+", "-")
