"""The `:=` lines and the densities."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from derive.read.errors import CycleError, ReadError, ShapeError, UnknownNameError
from derive.read.given.lines import Form, Line, family_of
from derive.read.given.table import twice
from derive.read.given.variables import open_ranges, read_domain, read_function
from derive.read.grammar import algebra, densities, distributions, references, sets, statements
from derive.read.grammar.parser import Parser
from derive.read.grammar.sizing import describe_shape
from derive.read.grammar.trees import bare
from derive.read.names import Entry, Key, Kind
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.vocabulary import RELATIONS
from derive.tree import SCALAR, Expr, IndexRange, Op, Shape, free_names

if TYPE_CHECKING:
    from derive.read.given.scope import Scope


class Parameter(NamedTuple):
    shape: Shape
    integer: bool


class Template(NamedTuple):
    """A meaning, in terms of symbols for the indices and then the arguments."""

    symbols: list[Expr]
    body: Expr
    called: dict[Line, Expr]


def defining_line(entry: Entry) -> Line:
    return entry.lines[-1]


def parameter_names(line: Line) -> list[tuple[Key, str]]:
    if line.call is None:
        return []
    parts = line.source.split(line.call, ",", ";")
    names = [sets.index_key(Cursor(line.source), part) for part in parts]
    if len(set(names)) < len(names):
        raise line.source.error(line.call, "Give each argument a name of its own.")
    return names


def read_template(
    scope: Scope, entry: Entry, parameters: tuple[Parameter, ...], opaque: dict[Entry, Expr]
) -> Template:
    line = defining_line(entry)
    p = scope.parser(line)
    p.opaque, p.called = opaque, {}
    with ExitStack() as stack:
        ranges = open_ranges(p, line, stack)
        symbols = [span.index for span in ranges]
        for (key, name), parameter in zip(parameter_names(line), parameters, strict=True):
            symbols.append(p.fresh(name, parameter.shape))
            stack.enter_context(p.binding(key, symbols[-1], integer=parameter.integer))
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


def _implicit_family(scope: Scope, entry: Entry, p: Parser) -> list[IndexRange]:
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


def read_definition(scope: Scope, entry: Entry) -> None:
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
    domains = [read_domain(scope.parser(other), other, other.body) for other in declarations]
    entry.shape = domains[0][0].shape if domains else None
    body = scope.template(entry, (), {}).body
    entry.shape = body.shape
    for other, (domain, words) in zip(declarations, domains, strict=True):
        if domain.shape != body.shape:
            raise twice(
                line, f", as {describe_shape(domain.shape)} and as {describe_shape(body.shape)}"
            )
        names = [word for word in (*domain.properties, *words) if word not in ("random", "iid")]
        p = scope.parser(other)
        with p.blaming(other.body):
            facts = [statements.having(p, name, body) for name in names]
        facts += sets.membership(p, body, domain)
        other.facts += [sets.for_all(bare(fact), line.ranges) for fact in facts]


def _check_function(scope: Scope, entry: Entry) -> None:
    """Read a function before any call has fixed its shapes, so that a slip in it is not hidden."""
    guesses = []
    for key, _ in parameter_names(defining_line(entry)):
        declared = scope.exact(key)
        is_variable = declared and all(line.form is Form.SET for line in declared.lines)
        shape = scope.shape_of(declared) if declared and is_variable else None
        guesses.append(Parameter(shape or SCALAR, integer=False))
    if len(entry.arguments) == len(guesses):
        guesses = [Parameter(shape, integer=False) for shape in entry.arguments]
    elif entry.arguments:
        raise twice(defining_line(entry), ", with different arguments")
    line = defining_line(entry)
    with ExitStack() as stack:
        entry.ranges = tuple(open_ranges(scope.parser(line), line, stack))
    try:
        scope.template(entry, tuple(guesses), {})
    except (UnknownNameError, CycleError):
        raise
    except ReadError:
        pass  # it may well fit the arguments that it gets


def _became_density(scope: Scope, entry: Entry) -> bool:
    """A function of declared variables is a density if its right side has the form of one."""
    line = defining_line(entry)
    p = scope.parser(line)
    assert line.call is not None
    parts = p.source.split(line.call, ",", ";")
    if line.tail is not None or not any(_may_name_a_density(p, place) for place in line.body):
        return False
    if not all(densities.is_variable(p, part) for part in parts):
        return False
    own = densities.variables(p, p.source.split(line.call, ";")[0])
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


def _may_name_a_density(p: Parser, position: int) -> bool:
    p.pos = position
    return references.built_in_name(p)[0] in distributions.SPELLINGS or p.scope.is_called(p.peek())


def read_head(scope: Scope, entry: Entry, line: Line) -> Expr:
    p = scope.parser(line)
    assert line.call is not None
    with ExitStack() as stack:
        open_ranges(p, line, stack)
        below = line.head.sub if entry.key != line.head.key else None
        head = bare(densities.head(p, entry.name, line.call, below))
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


def read_density_body(scope: Scope, line: Line) -> Expr:
    p = scope.parser(line)
    with ExitStack() as stack, p.complaining():
        open_ranges(p, line, stack)
        line.parsed = p.finish(algebra.scalar(p, p.read(line.body), "A density"))
        if (body := bare(line.parsed)).op is Op.PDF:
            # A range that speaks of a condition would restrict that variable, and is left out.
            for fact in distributions.parameter_ranges(p, body.args[1]):
                if not any(map(scope.is_of_a_density, free_names(fact))):
                    line.implied.append(sets.for_all(fact, line.ranges))
    if p.indices.free:
        raise next(iter(p.indices.free.values())).complaint
    return bare(line.parsed)
