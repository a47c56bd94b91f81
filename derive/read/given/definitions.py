"""The `:=` lines and the densities."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from itertools import zip_longest

from derive.read.errors import CycleError, ReadError, ShapeError, UnknownNameError
from derive.read.given.variables import open_ranges, read_domain, read_function
from derive.read.names.entries import Entry, Form, Kind, Line
from derive.read.names.lines import family_of
from derive.read.names.table import twice
from derive.read.shapes import algebra, densities, distributions, members, sets, statements
from derive.read.shapes.declarations import (
    Declarations,
    Parameter,
    Template,
    defining_line,
    parameter_names,
)
from derive.read.shapes.reader import Reader
from derive.read.shapes.rules import line_reader
from derive.read.shapes.sizing import describe_shape
from derive.read.shapes.trees import bare
from derive.read.tokens.source import letter_run
from derive.read.tokens.spelling import word_of
from derive.read.tokens.vocabulary import RELATIONS
from derive.tree import SCALAR, Expr, IndexRange, Op, free_names


def read_template(
    scope: Declarations, entry: Entry, parameters: tuple[Parameter, ...], opaque: dict[Entry, Expr]
) -> Template:
    line = defining_line(entry)
    p = line_reader(scope, line)
    p.opaque, p.called = opaque, {}
    with ExitStack() as stack:
        ranges = open_ranges(p, line, stack)
        symbols = [span.index for span in ranges]
        for (key, name), parameter in zip(parameter_names(line), parameters, strict=True):
            symbols.append(p.fresh(name, parameter.shape))
            stack.enter_context(
                p.binding(
                    key, symbols[-1], integer=parameter.integer, member_of=parameter.member_of
                )
            )
        with p.complaining():
            body = p.read(line.body)
            if entry.shape and (fitted := algebra.shaped(p, body, entry.shape)):
                body = fitted
            body = p.finish(body)
    statements.check_placement(p, body)
    if p.indices.free:
        ranges = _implicit_family(scope, entry, p)
        symbols = [*(span.index for span in ranges), *symbols]
    if not opaque:
        (entry.successor or entry).ranges = tuple(ranges)
    return Template(symbols, bare(body), {**p.called, line: body})


def _implicit_family(scope: Declarations, entry: Entry, p: Reader) -> list[IndexRange]:
    """`y_t := W x_t` is a family over the range in which its right side is valid."""
    line, ranges = defining_line(entry), p.indices.free_ranges()
    keys = list(p.indices.free)
    found = family_of(line.head, keys)
    if line.tail is not None or not found or set(found[1]) != set(keys) or any(found[1].values()):
        raise next(iter(p.indices.free.values())).complaint
    line.ranges = [ranges[keys.index(key)] for key in found[1]]
    if not entry.pattern:
        scope.replace(entry, Entry(Kind.DEFINITION, entry.key, entry.name, found[0], entry.lines))
    return line.ranges


def read_definition(scope: Declarations, entry: Entry) -> None:
    line, declarations = defining_line(entry), entry.lines[:-1]
    for mark in line.source.find(line.body, RELATIONS)[:1]:
        message = "A definition has one right side. State what follows as a claim."
        raise line.source.error(range(mark, line.body.stop), message)
    if line.call is not None:
        for declaration in declarations:
            read_function(scope, entry, declaration)
        if declarations or not _became_density(scope, entry):
            _check_function(scope, entry)
        return
    domains = [read_domain(line_reader(scope, other), other, other.body) for other in declarations]
    if any(domain.finite for domain, _ in domains):
        raise twice(line, ", as a member of a set and by a formula")
    entry.shape = domains[0][0].shape if domains else None
    body = scope.template(entry, (), {}).body
    entry.shape = body.shape
    for other, (domain, words) in zip(declarations, domains, strict=True):
        if domain.shape != body.shape:
            raise twice(
                line, f", as {describe_shape(domain.shape)} and as {describe_shape(body.shape)}"
            )
        names = [word for word in (*domain.properties, *words) if word not in ("random", "iid")]
        p = line_reader(scope, other)
        with p.blaming(other.body):
            facts = [statements.having(p, name, body) for name in names]
        facts += sets.membership(p, body, domain)
        other.facts += [sets.for_all(bare(fact), line.ranges) for fact in facts]


def _check_function(scope: Declarations, entry: Entry) -> None:
    """Read a function before any call has fixed its shapes, so that a slip in it is not hidden."""
    guesses = []
    for key, _ in parameter_names(defining_line(entry)):
        declared = scope.exact(key)
        is_variable = declared and all(line.form is Form.SET for line in declared.lines)
        shape = scope.shape_of(declared) if declared and is_variable else None
        finite = declared.member_of if declared and is_variable else None
        guesses.append(Parameter(shape or SCALAR, finite is not None, finite))
    if len(entry.arguments) == len(guesses):
        pairs = zip_longest(entry.arguments, entry.sets)
        guesses = [Parameter(shape, finite is not None, finite) for shape, finite in pairs]
    elif entry.arguments:
        raise twice(defining_line(entry), ", with different arguments")
    line = defining_line(entry)
    with ExitStack() as stack:
        entry.ranges = tuple(open_ranges(line_reader(scope, line), line, stack))
    try:
        scope.template(entry, tuple(guesses), {})
    except (UnknownNameError, CycleError):
        raise
    except ReadError:
        pass  # it may well fit the arguments that it gets


def _became_density(scope: Declarations, entry: Entry) -> bool:
    """A function of declared variables is a density if its right side has the form of one."""
    line = defining_line(entry)
    p = line_reader(scope, line)
    assert line.call is not None
    parts = p.source.split(line.call, ",", ";")
    if line.tail is not None or not any(_may_name_a_density(p, place) for place in line.body):
        return False
    if not all(densities.is_variable(p, p.tree(part)) for part in parts):
        return False
    own = densities.variables(p, p.tree(line.call).split(";")[0])
    try:
        if not densities.is_density_of(bare(p.read(line.body)), [bare(item) for item in own]):
            return False
    except ShapeError:
        return False
    key = scope.density_key(line)
    name = line.head.latex if key == line.head.key else line.head._replace(sub=None).latex
    if key != entry.key and scope.exact(key):
        return False
    scope.replace(entry, Entry(Kind.DENSITY, key, name, None, entry.lines))
    return True


def _may_name_a_density(p: Reader, position: int) -> bool:
    text = p.texts[position]
    names = {word_of(text) or text, letter_run(p.source, position, len(p.texts))}
    return not names.isdisjoint(distributions.DENSITY_NAMES) or p.scope.is_called(text)


def read_head(scope: Declarations, entry: Entry, line: Line) -> Expr:
    p = line_reader(scope, line)
    assert line.call is not None
    with ExitStack() as stack:
        open_ranges(p, line, stack)
        below = line.head.sub if entry.key != line.head.key else None
        head = bare(densities.head(p, entry.name, p.tree(line.call), below))
    if p.indices.free and line.tail is None:
        found = p.indices.free_ranges()
        line.ranges = [replace(span, index=p.fresh(span.index.name)) for span in found]
        line.inferred = dict(zip(p.indices.free, line.ranges, strict=True))
        return read_head(scope, entry, line)
    if p.indices.free:
        raise next(iter(p.indices.free.values())).complaint
    for item in (*head.args[0].args, *head.args[1].args, *head.args[2].args):
        if item.op not in (Op.SYMBOL, Op.SLICE):
            raise p.error("A density's parameters are declared variables.", line.head.part)
    if line.form is Form.DENSITY and line.body:
        raise p.error("Nothing but a `for` follows `density`.", line.body)
    return head


def read_density_body(scope: Declarations, line: Line) -> Expr:
    p = line_reader(scope, line)
    with ExitStack() as stack, p.complaining():
        open_ranges(p, line, stack)
        value = algebra.scalar(p, p.read(line.body), "A density")
        line.parsed = members.with_totals(p, p.finish(value))
        if (body := bare(line.parsed)).op is Op.PDF:
            # A range that speaks of a condition would restrict that variable, and is left out.
            for fact in distributions.parameter_ranges(p, body.args[1]):
                if not any(map(scope.is_of_a_density, free_names(fact))):
                    line.implied.append(sets.for_all(fact, line.ranges))
    if p.indices.free:
        raise next(iter(p.indices.free.values())).complaint
    return bare(line.parsed)
