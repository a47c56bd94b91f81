"""A statement, read under its `given` lines."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from derive.claim import Question
from derive.read.errors import NotIntegerError, ReadError, ShapeError, combined
from derive.read.given.scope import Scope, read_scope, variable
from derive.read.names.application import resolved
from derive.read.names.entries import Entry, Kind, Line
from derive.read.names.lines import sized_names
from derive.read.shapes import indexing, members, signs, statements
from derive.read.shapes.reader import Reader
from derive.read.shapes.rules import TextReader
from derive.read.shapes.trees import bare
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.syntax.written import Key, Written
from derive.read.tokens.source import read_source
from derive.results import Place
from derive.tree import SCALAR, Expr, Op, Problem, build, free_names


class Read(NamedTuple):
    problem: Problem
    scope: Scope
    uses: set[Entry]
    called: dict[Line, Expr]


def read_problem(question: Question) -> Problem:
    return read(question).problem


def syntax_of(question: Question, text: str) -> Node:
    """The tree of its statement or of one of its lines, with the calls that its names make."""
    source = read_source(text, question.macros)
    scope = read_scope(tuple(question.given), question.macros, frozenset())
    return resolved(parse(source), TextReader(scope, source))


@lru_cache(maxsize=256)
def read(question: Question) -> Read:
    try:
        return _read_with_integers(question)
    except (RecursionError, OverflowError):
        raise ReadError(
            "This claim is past the limits on nesting or on the size of numbers. Split it up, and"
            " put each definition after those that it uses.",
            Place(question.check, 0, len(question.check)),
        ) from None


def _read_with_integers(question: Question) -> Read:
    """A name that only a bound declares is real, until it stands as a size or an index."""
    integers = frozenset[str]()
    while True:
        try:
            return _read(question, integers)
        except ReadError as error:
            wanted = {n for c in error.causes if isinstance(c, NotIntegerError) for n in c.names}
            lines = (
                read_scope(tuple(question.given), question.macros, integers).lines if wanted else []
            )
            if not (more := wanted & {line.head.latex for line in lines if line.is_presumed}):
                raise
            integers |= more


def _read(question: Question, integers: frozenset[str]) -> Read:
    source = read_source(question.check, question.macros)
    try:
        scope = read_scope(tuple(question.given), question.macros, integers)
    except ShapeError as error:
        raise _of_a_line(error, question) from None
    errors = [_of_a_line(cause, question) for error in scope.errors for cause in error.causes]
    p = TextReader(scope, source)
    for written in scope.new_letters(sized_names(source, []), set()):
        if written.latex not in scope.by_name:
            p.indices.letters[written.key] = Entry.dimension(written.key, written.latex)
    try:
        with p.complaining():
            said = signs.both(p, p.tree(source.whole))
            statement = members.with_totals(p, p.finish(said))
    except ReadError as error:
        errors.append(error)
    if errors:
        raise combined(errors)
    statements.check_placement(p, statement)

    context = scope.context
    if p.indices.free or p.indices.letters:
        mentioned = free_names(statement)
        letters = [entry for entry in p.indices.letters.values() if entry.name in mentioned]
        bounds = [build.relation(">=", build.symbol(e.name), build.number(1)) for e in letters]
        entries = [*letters, *(free.entry for free in p.indices.free.values())]
        context = context.declaring(*map(variable, entries))
        context = context.assuming(*bounds, *indexing.free_assumptions(p))
    wrt = [name for text in question.wrt for name in _wrt(scope, text, question.macros)]
    if wrt:
        context = replace(context, wrt=tuple(dict.fromkeys(wrt)))
    else:
        _refuse_constants(p, statement)
    return Read(Problem(statement, context), scope, p.uses, p.called)


def _of_a_line(error: ReadError, question: Question) -> ReadError:
    if isinstance(error, ShapeError) and not (
        error.place and _is_behind(error.place.text, question)
    ):
        return ReadError(error.message, error.place)
    return error


def _is_behind(line: str, question: Question) -> bool:
    """Whether the statement rests on this definition. Only then is its misfit the claim's."""
    sources = {text: read_source(text, question.macros) for text in question.given}
    waiting = {text: source for text, source in sources.items() if ":=" in source.vocabulary}
    mentioned = read_source(question.check, question.macros).vocabulary
    while reached := [text for text, source in waiting.items() if source.texts[0] in mentioned]:
        if line in reached:
            return True
        mentioned = mentioned.union(*(waiting.pop(text).vocabulary for text in reached))
    return False


def _refuse_constants(p: Reader, statement: Expr) -> None:
    waiting = [statement]
    while waiting:
        node = waiting.pop()
        if node.op in (Op.UP_TO_CONSTANT, Op.PROPORTIONAL):
            what = r"`\propto`" if node.op is Op.PROPORTIONAL else r"`\text{const}`"
            raise p.error_in(node, f"{what} needs `wrt`: the names that the constant is free of.")
        if node.op in (Op.CHAIN, Op.AND, Op.OR, Op.IMPLIES, Op.IFF, Op.FOR_ALL):
            waiting += reversed(node.args)


def _wrt(scope: Scope, text: str, macros: str) -> list[Expr]:
    source = read_source(text, macros)
    names = []
    for part in source.split(source.whole, ","):
        p = TextReader(scope, source)
        if (name := p.alone(part)).kind is not Syntax.NAME:
            raise p.error("`wrt` lists declared names.", part)
        written = Written.of(name)
        whole = [
            entry
            for entry in scope.families(written.base)
            if entry.key == written.key or (entry.pattern and entry.pattern.stem == written.latex)
        ]
        entry = scope.exact(written.key) or next(iter(whole), None)
        is_member = written.sub and scope.exact(Key(written.key.sub))
        if entry and entry.kind is not Kind.DEFINITION and not (entry.pattern and is_member):
            names.append(build.symbol(entry.name, entry.shape or SCALAR))
        elif (member := bare(p.read(part))).op is Op.SYMBOL and not p.indices.free:
            names.append(member)
        else:
            message = f"`{source.quote(part)}` is not a declared variable, family or function."
            raise p.error(f"{message} List those in `wrt`.", part)
    return names
