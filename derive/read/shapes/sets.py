"""Sets, properties and ranges of indices."""

from __future__ import annotations

from contextlib import ExitStack
from typing import NamedTuple

from derive.read.names.entries import Entry
from derive.read.names.lines import SIMPLICES
from derive.read.shapes import algebra, indexing, integers, lookup, members
from derive.read.shapes.reader import Reader
from derive.read.syntax.ranges import Clause, clauses, index_key
from derive.read.syntax.written import Key, read_written
from derive.read.tokens.cursor import BRACKETS, Cursor
from derive.read.tokens.spelling import is_letter
from derive.read.tokens.vocabulary import NUMBER_SETS
from derive.tree import ONE, SCALAR, Expr, IndexRange, Op, Property, Shape, build

_SIGNS = {"+": ">=", r"\ge0": ">=", "0": ">=", "++": ">", ">0": ">", "-": "<=", r"\le0": "<="}
_SIGNS |= {"<0": "<", "--": "<", r"\ne0": "!=", "*": "!="}

OF_FUNCTIONS = frozenset({Property.CONVEX, Property.CONCAVE, Property.INCREASING})
_OF_ANY_MATRIX = {Property.FULL_COLUMN_RANK, Property.FULL_ROW_RANK}


class Domain(NamedTuple):
    shape: Shape = SCALAR
    integer: bool = False
    bounds: tuple[tuple[str, Expr], ...] = ()  # relations that each entry has to a value
    choices: tuple[Expr, ...] = ()
    properties: tuple[str, ...] = ()
    sums_to_one: bool = False
    finite: Entry | None = None  # the named set that it is

    @property
    def low(self) -> Expr | None:
        return next((value for name, value in self.bounds if name[0] == ">"), None)

    @property
    def high(self) -> Expr | None:
        return next((value for name, value in self.bounds if name[0] == "<"), None)


def has_property(name: str, expr: Expr) -> Expr:
    return Expr(Op.HAS_PROPERTY, (expr,), name=name)


def is_set(p: Reader, part: range) -> bool:
    return p.texts[part.start] in (*NUMBER_SETS, "(", "[", r"\{")


def read_set(p: Reader, part: range) -> Domain:
    cursor = Cursor(p.source, part)
    domain = take_set(p, cursor)
    if cursor.peek():
        raise cursor.unexpected()
    return domain


def take_set(p: Reader, cursor: Cursor) -> Domain:
    start, opener = cursor.pos, cursor.peek()
    if is_letter(opener) and p.scope.has_sets:
        part = read_written(Cursor(p.source, cursor.rest)).part
        if finite := members.named_set(p, part):
            cursor.pos = part.stop
            return _integers(*members.ends(finite))._replace(finite=finite)
        if members.named_set(p, cursor.rest[:1]):
            raise p.error("Declare a family of members, with `for`.", part)
    if opener in SIMPLICES:
        return _simplex(p, cursor)
    if opener in (r"\mathbb{C}", r"\mathbf{C}"):
        raise cursor.error(lookup.NOT_COMPLEX)
    if opener in NUMBER_SETS:
        cursor.pos += 1
        domain = Domain(integer=NUMBER_SETS[opener] in "NZ")
    elif opener in BRACKETS:
        cursor.pos = p.source.partner[start] + 1
        inside = range(start + 1, cursor.pos - 1)
        domain = _listed(p, inside) if opener == r"\{" else _interval(p, inside)
    elif opener:
        message = f"`{p.source.quote(cursor.rest[:1])}` is not a known set. Use one such as"
        raise cursor.error(
            rf"{message} `\mathbb{{R}}^n`, `\mathbb{{N}}`, `(0, 1)` or `\{{0, 1\}}`."
        )
    else:
        raise cursor.unexpected()
    below, above = cursor.scripts()
    sign = "".join(p.source.at(below)) if below else ""
    if above and "".join(p.source.at(above)) in ("+", "++", ">0", "*"):
        sign, above = "".join(p.source.at(above)), None
        sign = ">0" if domain.integer else sign
    if sign and sign not in _SIGNS:
        raise p.error(
            "This set is not known. Write its bounds as assumptions.", cursor.since(start)
        )
    sizes = (
        [indexing.size(p, part) for part in p.source.split(above, r"\times")] if above else [ONE]
    )
    if above and len(sizes) > 2:
        raise p.error("More than two dimensions are for a plain array, used by its entries.", above)

    kind = NUMBER_SETS.get(opener)
    if kind == "S":
        name = {">": "positive definite", ">=": "positive semidefinite"}.get(_SIGNS.get(sign, ""))
        return Domain(Shape(sizes[0], sizes[-1]), properties=(name or "symmetric",))
    if kind == "N" or (domain.integer and sign in ("+", "++", ">0")):
        domain = domain._replace(bounds=((">=", build.number(sign not in ("0", r"\ge0"))),))
    elif sign:
        domain = domain._replace(bounds=((_SIGNS[sign], build.number(0)),))
    if cursor.peek() == r"\setminus" and cursor.peek(1) == r"\{":
        cursor.pos += 1
        left_out = [("!=", p.read(part)) for part in p.source.split(cursor.group(), ",")]
        domain = domain._replace(bounds=(*domain.bounds, *left_out))
    return domain._replace(shape=Shape(sizes[0], sizes[1] if len(sizes) == 2 else ONE))


def _simplex(p: Reader, cursor: Cursor) -> Domain:
    start = cursor.pos
    cursor.take()
    scripts = [part for part in cursor.scripts() if part]
    if len(scripts) != 1 or p.source.at(scripts[0])[-2:] != ["-", "1"]:
        message = r"Authors differ on how many entries this has. For K, write `\Delta^{K-1}`."
        raise p.error(message, cursor.since(start))
    shape = Shape(indexing.size(p, scripts[0][:-2]), ONE)
    return Domain(shape, bounds=((">=", build.number(0)),), sums_to_one=True)


def _interval(p: Reader, inside: range) -> Domain:
    opener, closer = p.texts[inside.start - 1], p.texts[inside.stop]
    ends = [algebra.scalar(p, p.read(part), "An end") for part in p.source.split(inside, ",")]
    if len(ends) == 1 and opener + closer == "[]":
        return _integers(build.number(1), indexing.integer(p, ends[0], "An end"))
    if len(ends) != 2:
        raise p.error("An interval has two ends, as in `(0, 1]`.", inside)
    names = (">" if opener == "(" else ">="), ("<" if closer == ")" else "<=")
    endless = build.neg(build.INFINITY), build.INFINITY
    pairs = zip(names, ends, endless, strict=True)
    return Domain(bounds=tuple((name, end) for name, end, far in pairs if end != far))


def _integers(first: Expr, last: Expr) -> Domain:
    bounds = ((">=", first), ("<=", last))
    return Domain(integer=True, bounds=bounds[:1] if last == build.INFINITY else bounds)


def _listed(p: Reader, inside: range) -> Domain:
    if r"\dots" in p.source.at(inside):
        return _integers(*_dotted(p, inside))
    choices = [algebra.scalar(p, p.read(part), "A choice") for part in p.source.split(inside, ",")]
    values = sorted(v for choice in choices if (v := integers.constant(choice)) is not None)
    is_integer = all(map(p.is_integer, choices))
    if is_integer and values and values == [values[0] + step for step in range(len(choices))]:
        return _integers(build.number(values[0]), build.number(values[-1]))
    return Domain(integer=is_integer, choices=tuple(choices))


def _dotted(p: Reader, part: range) -> tuple[Expr, Expr]:
    r"""The ends of `1, \dots, n`, `1, 2, \dots`, `1:n` or `1, 2, 3`."""
    pieces = [piece for piece in p.source.split(part, ",", r"\dots", ":") if piece]
    dots = p.source.find(part, (r"\dots", ":"))
    values = [limit(p, piece) for piece in pieces]
    leading = sum(piece.start < dots[0] for piece in pieces) if dots else len(pieces)
    steps = [integers.offset(value, values[0]) for value in values[:leading]]
    if not leading or steps != list(range(leading)):
        raise p.error(r"A range goes up in steps of one, as in `1, \dots, n`.", part)
    return values[0], build.INFINITY if dots and leading == len(values) else values[-1]


def limit(p: Reader, part: range) -> Expr:
    value = p.read(part)
    if value in (build.INFINITY, build.neg(build.INFINITY)):
        return value
    return indexing.integer(p, value, "The end of a range")


def membership(p: Reader, element: Expr, domain: Domain) -> list[Expr]:
    """The bounds and choices of a set, said of each entry of an element."""
    loops, entry = [], element
    if not element.shape.is_scalar and (domain.bounds or domain.choices):
        one = build.number(1)
        row, column = (
            one if size == ONE else p.fresh(letter)
            for size, letter in zip(element.shape, "ij", strict=True)
        )
        pairs = zip((row, column), element.shape, strict=True)
        loops = [IndexRange(i, one, integers.expression(size)) for i, size in pairs if size != ONE]
        entry = Expr(Op.ENTRY, (element, row, column))
    facts = [build.relation(name, entry, value) for name, value in domain.bounds]
    if options := [build.relation("=", entry, choice) for choice in domain.choices]:
        facts.append(Expr(Op.OR, options) if len(options) > 1 else options[0])
    facts = [for_all(fact, loops) for fact in facts]
    if domain.sums_to_one:
        for span in loops:
            entry = Expr(Op.SUM, (entry, span.index, span.first, span.last))
        facts.append(build.relation("=", entry, build.number(1)))
    return facts


def for_all(statement: Expr, ranges: list[IndexRange] | tuple[IndexRange, ...]) -> Expr:
    for span in reversed(ranges):
        statement = Expr(Op.FOR_ALL, (statement, span.index, span.first, span.last))
    return statement


def check_property(p: Reader, name: str, expr: Expr) -> None:
    if name in OF_FUNCTIONS:
        raise p.error_in(expr, f"Only a function can be {name}.")
    if name in set(Property) - _OF_ANY_MATRIX:
        algebra.square(p, expr, f"Being {name}")


def index_ranges(
    p: Reader,
    part: range,
    upper: range | None,
    stack: ExitStack,
    shifts: dict[Key, int] | None = None,
) -> list[IndexRange]:
    """Bind the indices of a sum or a `for` until `stack` closes.

    An index with a shift is bound so that `index + shift` is the range's symbol.
    """
    ranges = []
    if not (found := clauses(Cursor(p.source), part)):
        raise p.error(r"Write the range as in `i = 1, \dots, n`.", part)
    for clause in found:
        first, last = _ends(p, clause, upper)
        finite = members.named_set(p, clause.rest)
        indexing.check_upward(p, first, last, range(part.start, (upper or part).stop))
        for name in clause.names:
            key, text = index_key(Cursor(p.source), name)
            shift, index = (shifts or {}).get(key, 0), p.fresh(text)
            span = IndexRange(index, integers.shifted(first, shift), integers.shifted(last, shift))
            if finite and (shift or upper):
                raise p.error("The members of a set have no order.", part)
            stack.enter_context(
                indexing.over(p, key, span, integers.shifted(index, -shift), finite)
            )
            ranges.append(span)
    return ranges


def _ends(p: Reader, clause: Clause, upper: range | None) -> tuple[Expr, Expr]:
    relation = p.texts[clause.relation]
    if clause.lower is not None:
        first = integers.shifted(limit(p, clause.lower), p.texts[clause.lower.stop] == "<")
        return first, integers.shifted(limit(p, clause.rest), -(relation == "<"))
    if relation == "=" and upper:
        return limit(p, clause.rest), limit(p, p.source.split(upper, "=")[-1])
    if relation == "=":
        if not p.source.find(clause.rest, (",", r"\dots", ":")):
            raise p.error("This range has no upper end. Add it.", clause.rest)
        return _dotted(p, clause.rest)
    domain = read_set(p, clause.rest)
    if not domain.integer or domain.choices or any(name == "!=" for name, _ in domain.bounds):
        raise p.error(r"An index runs over a range such as `\{1, \dots, n\}`.", clause.rest)
    return domain.low or build.neg(build.INFINITY), domain.high or build.INFINITY
