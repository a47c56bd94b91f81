"""The lines that declare variables and functions."""

from __future__ import annotations

from contextlib import ExitStack
from typing import NamedTuple

from derive.latex.names import SLOT
from derive.read.names.entries import Entry, Form, Kind, Line
from derive.read.names.lines import family_of, index_keys
from derive.read.names.table import twice
from derive.read.shapes import distributions, indexing, integers, members, sets
from derive.read.shapes.declarations import Declarations
from derive.read.shapes.reader import Reader
from derive.read.shapes.rules import line_reader
from derive.read.shapes.sizing import describe_shape
from derive.read.shapes.trees import bare
from derive.read.syntax.properties import property_words
from derive.read.tokens.cursor import Cursor
from derive.tree import Expr, IndexRange, Law, Property, Shape, build
from derive.tree.laws import DISCRETE, LAWS, Region

_IMPLIED = {
    Property.POSITIVE_DEFINITE: (Property.POSITIVE_SEMIDEFINITE, Property.INVERTIBLE),
    Property.POSITIVE_SEMIDEFINITE: (Property.SYMMETRIC,),
    Property.DIAGONAL: (Property.SYMMETRIC,),
    Property.PERMUTATION: (Property.ORTHOGONAL,),
    Property.ORTHOGONAL: (Property.INVERTIBLE,),
}
_RANKS = {Property.FULL_COLUMN_RANK, Property.FULL_ROW_RANK}
_SIGNS = {"positive": ">", "nonnegative": ">="}
_SCALAR_SIGNS: dict[str, str] = {
    Property.POSITIVE_DEFINITE: ">",
    Property.POSITIVE_SEMIDEFINITE: ">=",
}


class _Piece(NamedTuple):
    """The members that one line is about, and what it says of them."""

    line: Line
    member: Expr
    ranges: list[IndexRange]  # a single member is a range of one
    words: set[str]


def open_ranges(p: Reader, line: Line, stack: ExitStack) -> list[IndexRange]:
    """Bind the indices of a line's `for`. They come back in the order of the head's scripts."""
    if line.tail is None:
        for key, span in line.inferred.items():
            stack.enter_context(indexing.over(p, key, span))
        return []
    keys = index_keys(line)
    found = family_of(line.head, keys)
    shifts = found[1] if found else {}
    ranges = sets.index_ranges(p, line.tail, None, stack, shifts)
    line.ranges = [IndexRange(r.index, bare(r.first), bare(r.last)) for r in ranges]
    return [line.ranges[keys.index(key)] for key in shifts] if len(shifts) == len(keys) else []


def read_variable(scope: Declarations, entry: Entry) -> None:
    # The ranges come first, since a chain's law mentions the family itself.
    with ExitStack() as stack:
        parsers = [line_reader(scope, line) for line in entry.lines]
        spans = [
            _members(p, entry, line, stack) for p, line in zip(parsers, entry.lines, strict=True)
        ]
        entry.ranges = _union(entry, spans)
        entry.random = any(line.form is Form.LAW for line in entry.lines)
        if entry.random and entry.shape is None and (before := scope.member_before(entry)):
            is_chain = any(entry.key.base in line.source.at(line.body) for line in entry.lines)
            entry.shape = scope.shape_of(before) if is_chain else None
        pieces = []
        for p, line, ranges in zip(parsers, entry.lines, spans, strict=True):
            indices = [r.index if line.tail else r.first for r in ranges]
            read = _read_law if line.form is Form.LAW else _read_set
            member, words = read(p, entry, line, indices)
            pieces.append(_Piece(line, member, ranges, words))
    _check_laws(entry, pieces)
    whole = [piece.words for piece in pieces if _ends(piece.ranges) == _ends(entry.ranges)]
    shared = set.intersection(*(piece.words for piece in pieces)).union(*whole)
    for piece in pieces:
        for word in sorted(piece.words - shared):
            if word in ("random", "iid"):
                raise piece.line.source.error(piece.line.body, f"Say `{word}` of the whole family.")
            fact = sets.has_property(word, piece.member)
            piece.line.facts.append(sets.for_all(fact, piece.line.ranges))
    entry.integer = "integer" in shared
    entry.iid = "iid" in shared
    entry.random |= entry.iid or "random" in shared
    entry.properties = closed(shared, entry.shape)
    if entry.laws and not all(_has_law(entry, piece, pieces) for piece in pieces):
        message = f"Only some members of `{entry.name}` have a law. Give the others one too."
        raise entry.lines[0].source.error(entry.lines[0].head.part, message)


def _ends(ranges: list[IndexRange] | tuple[IndexRange, ...]) -> list[tuple[Expr, Expr]]:
    return [(span.first, span.last) for span in ranges]


def _members(p: Reader, entry: Entry, line: Line, stack: ExitStack) -> list[IndexRange]:
    if line.tail is not None or entry.pattern is None:
        return open_ranges(p, line, stack)
    number = build.number(
        int((line.head.key.sub if entry.pattern.sub else line.head.key.sup).strip("()"))
    )
    return [IndexRange(number, number, number)]


def _union(entry: Entry, spans: list[list[IndexRange]]) -> tuple[IndexRange, ...]:
    if entry.pattern is None:
        return ()
    order = sorted(range(len(spans)), key=lambda place: entry.lines[place].tail is None)
    whole = list(spans[order[0]])
    for place in order[1:]:
        for axis, (old, new) in enumerate(zip(whole, spans[place], strict=False)):
            lower = integers.offset(new.first, old.first)
            gap = integers.difference(new.last, old.last)
            is_member = entry.lines[place].tail is None
            if (lower is None or gap is None or gap.fixed is None) and not is_member:
                raise twice(entry.lines[place], ", with ranges that cannot be compared")
            first = new.first if lower is not None and lower < 0 else old.first
            last = new.last if gap is not None and (gap.fixed or 0) > 0 else old.last
            is_apart = (integers.offset(new.first, old.last) or 0) > 1
            is_apart |= (integers.offset(old.first, new.last) or 0) > 1
            if is_apart or (len(whole) > 1 and (first, last) != (old.first, old.last)):
                raise twice(entry.lines[place], ", with a gap between the ranges")
            whole[axis] = IndexRange(old.index, first, last)
    return tuple(whole)


def _set_shape(entry: Entry, line: Line, shape: Shape) -> None:
    if entry.shape not in (None, shape):
        assert entry.shape
        raise twice(line, f", as {describe_shape(entry.shape)} and as {describe_shape(shape)}")
    entry.shape = shape


def read_domain(p: Reader, line: Line, part: range) -> tuple[sets.Domain, list[str]]:
    """A set, and the words after it."""
    cursor = Cursor(p.source, part)
    domain = sets.take_set(p, cursor)
    if (words := property_words(p.source.at(cursor.rest))) is None:
        known = ", ".join(name for name in Property)
        message = (
            f"`{p.source.quote(cursor.rest)}` is not a known property. These are: {known}, random."
        )
        raise p.error(message, cursor.rest)
    line.words, line.words_at = words, cursor.pos
    for size in domain.shape:
        line.implied.append(build.relation(">=", integers.expression(size), build.number(1)))
    return domain, words


def _read_set(
    p: Reader, entry: Entry, line: Line, indices: list[Expr], part: range | None = None
) -> tuple[Expr, set[str]]:
    domain, words = read_domain(p, line, part or line.body)
    _set_shape(entry, line, domain.shape)
    if domain.finite and any(o.source.at(o.body) != p.source.at(line.body) for o in entry.lines):
        raise twice(entry.lines[-1], ", as a member of a set and as something else")
    entry.member_of = domain.finite
    member = build.symbol(entry.name, domain.shape, *indices)
    signs = [(_SIGNS[word], build.number(0)) for word in words if word in _SIGNS]
    domain = domain._replace(bounds=(*domain.bounds, *signs))
    words = [*domain.properties, *(w for w in words if w not in _SIGNS)] + [
        "integer"
    ] * domain.integer
    facts = sets.membership(p, member, domain)
    for word in words:
        with p.blaming(line.head.part):
            sets.check_property(p, word, member)
        if word in _RANKS and not domain.shape.is_square:
            rows, columns = map(integers.expression, domain.shape)
            sign = "<=" if word == Property.FULL_ROW_RANK else ">="
            line.facts.append(build.relation(sign, rows, columns))
        if word in _SCALAR_SIGNS and domain.shape.is_scalar:
            facts.append(build.relation(_SCALAR_SIGNS[word], member, build.number(0)))
    if complaint := p.indices.complaint():
        raise complaint
    line.facts += [sets.for_all(bare(p.finish(fact)), line.ranges) for fact in facts]
    if not indices and domain.integer and domain.low:
        entry.natural |= (integers.constant(domain.low) or 0) >= 1
    return member, set(words)


def _read_law(p: Reader, entry: Entry, line: Line, indices: list[Expr]) -> tuple[Expr, set[str]]:
    words = p.source.words(line.body)
    stop = line.body.stop
    if words and property_words(p.texts[words[0] : stop]) == ["iid"]:
        stop = words[0] - (p.texts[words[0] - 1] == ",")
    with p.blaming(line.body):
        line.parsed = p.finish(
            distributions.read(p, p.tree(range(line.body.start, stop)), entry.shape)
        )
    if p.indices.free:
        raise p.indices.complaint() or p.error(
            r"This law has a free index. Add its range: `\text{ for } t = 1, \dots, T`.", line.body
        )
    law = bare(line.parsed)
    _set_shape(entry, line, law.shape)
    entry.laws += (Law(law, tuple(indices), tuple(line.ranges)),)
    for fact in distributions.parameter_ranges(p, law):
        line.implied.append(sets.for_all(fact, line.ranges))
    words_of_draw = {"integer"} if law.name in DISCRETE else set()
    if LAWS[law.name].region is Region.DEFINITE:
        words_of_draw = {Property.POSITIVE_DEFINITE.value}
    return build.symbol(entry.name, law.shape, *indices), words_of_draw


def _check_laws(entry: Entry, pieces: list[_Piece]) -> None:
    laws = [piece for piece in pieces if piece.line.form is Form.LAW]
    for place, piece in enumerate(laws):
        for other in laws[:place]:
            is_apart = any(
                (integers.offset(a.first, b.last) or 0) > 0
                or (integers.offset(b.first, a.last) or 0) > 0
                for a, b in zip(piece.ranges, other.ranges, strict=True)
            )
            if not is_apart:
                raise twice(piece.line, ", with two laws")


def _has_law(entry: Entry, piece: _Piece, pieces: list[_Piece]) -> bool:
    """Whether the laws reach both ends of a line's range."""
    laws = [other.ranges for other in pieces if other.line.form is Form.LAW]
    return piece.line.tail is None or all(
        any(ranges[axis].first == span.first for ranges in laws)
        and any(ranges[axis].last == span.last for ranges in laws)
        for axis, span in enumerate(entry.ranges)
    )


def closed(words: set[str], shape: Shape | None) -> frozenset[Property]:
    found = [name for name in Property if name in words]
    if shape and shape.is_square and _RANKS & set(found):
        found.append(Property.INVERTIBLE)
    for name in found:
        found += _IMPLIED.get(name, ())
    return frozenset(found)


def _read_table(
    p: Reader, entry: Entry, line: Line, domains: list[sets.Domain], values: range
) -> None:
    """A function on finite sets is a family, with one more index for each argument."""
    entry.sets = tuple(domain.finite for domain in domains if domain.finite)
    if len(entry.sets) < len(domains):
        raise p.error(
            "A function takes members of finite sets, or numbers, but not both.", line.body
        )
    entry.arguments = tuple(domain.shape for domain in domains)
    if entry.kind is Kind.DEFINITION:
        result, words = read_domain(p, line, values)
        if words or result != sets.Domain(result.shape):
            raise p.error(r"A defined function is declared with values in `\mathbb{R}^n`.", values)
        entry.shape = result.shape
        return
    slots = ", ".join([SLOT] * len(domains))
    p.scope.rename(
        entry, f"{entry.pattern.template if entry.pattern else line.head.latex}({slots})"
    )
    own = [
        IndexRange(build.symbol(f"s#{place}"), *members.ends(finite))
        for place, finite in enumerate(entry.sets, len(entry.ranges) + 1)
    ]
    entry.ranges = (*entry.ranges, *own)
    line.ranges = list(entry.ranges)
    said = _read_set(p, entry, line, [span.index for span in entry.ranges], values)[1]
    if said & {"random", "iid"}:
        raise p.error("A function is not random. Declare a family, with `for`.", values)
    entry.integer, entry.properties = "integer" in said, closed(said, entry.shape)


def read_function(scope: Declarations, entry: Entry, line: Line) -> None:
    p = line_reader(scope, line)
    sides = p.source.split(line.body, r"\to", r"\mapsto")
    if len(sides) != 2:
        message = r"Declare a function as in `f : \mathbb{R}^n \to \mathbb{R}`."
        raise p.error(message, range(line.head.part.start, line.body.stop))
    with ExitStack() as stack:
        entry.ranges = tuple(open_ranges(p, line, stack))
        domains = [read_domain(p, line, part)[0] for part in p.source.split(sides[0], r"\times")]
        if any(domain.finite for domain in domains):
            _read_table(p, entry, line, domains, sides[1])
            return
        result, words = read_domain(p, line, sides[1])
    if any(domain != sets.Domain(domain.shape) for domain in (*domains, result)):
        message = r"An arbitrary function goes from all of `\mathbb{R}^n` to all of `\mathbb{R}^m`."
        raise p.error(message, line.body)
    if set(words) - sets.OF_FUNCTIONS or (words and not result.shape.is_scalar):
        message = "The properties of a scalar function are convex, concave and increasing."
        raise p.error(message, sides[1])
    entry.arguments = tuple(domain.shape for domain in domains)
    entry.shape, entry.properties = result.shape, closed(set(words), None)
