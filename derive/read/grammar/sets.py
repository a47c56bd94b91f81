"""Sets, properties and ranges of indices."""

from __future__ import annotations

import re
from contextlib import ExitStack
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from derive.read.grammar import algebra, integers
from derive.read.names import Key, read_written
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.source import Source, cut
from derive.read.tokens.spelling import word_of
from derive.read.tokens.vocabulary import RELATIONS, synonyms
from derive.tree import ONE, SCALAR, Expr, IndexRange, Op, Property, Shape, build

if TYPE_CHECKING:
    from derive.read.grammar.parser import Parser

NUMBER_SETS = synonyms(
    {
        "R": r"\mathbb{R} \mathbf{R} \mathrm{R} \mathcal{R} R \Re",
        "N": r"\mathbb{N} \mathbf{N} N",
        "Z": r"\mathbb{Z} \mathbf{Z} Z",
        "S": r"\mathbb{S} \mathbf{S} \mathcal{S} S",
    }
)
_SIGNS = {"+": ">=", r"\ge0": ">=", "0": ">=", "++": ">", ">0": ">", "-": "<=", r"\le0": "<="}
_SIGNS |= {"<0": "<", "--": "<", r"\ne0": "!=", "*": "!="}

_PROPERTY_WORDS = {re.sub("[ -]", "", str(name)): str(name) for name in Property} | synonyms(
    {
        "positive definite": "pd spd",
        "positive semidefinite": "psd",
        "skew-symmetric": "antisymmetric",
        "invertible": "nonsingular",
        "orthogonal": "orthonormal",
        "random": "random",
        "iid": "iid",
        "density": "density",
        "positive": "positive",
        "nonnegative": "nonnegative",
        "integer": "integer",
        "": "is are a an and matrix matrices variable variables function smooth",
    }
)
_PROPERTY = re.compile("|".join(sorted(_PROPERTY_WORDS, key=lambda word: (-len(word), word))))
OF_FUNCTIONS = frozenset({Property.CONVEX, Property.CONCAVE, Property.INCREASING})
_OF_ANY_MATRIX = {Property.FULL_COLUMN_RANK, Property.FULL_ROW_RANK}


class Domain(NamedTuple):
    shape: Shape = SCALAR
    integer: bool = False
    bounds: tuple[tuple[str, Expr], ...] = ()  # relations that each entry has to a value
    choices: tuple[Expr, ...] = ()
    properties: tuple[str, ...] = ()

    @property
    def low(self) -> Expr | None:
        return next((value for name, value in self.bounds if name[0] == ">"), None)

    @property
    def high(self) -> Expr | None:
        return next((value for name, value in self.bounds if name[0] == "<"), None)


def has_property(name: str, expr: Expr) -> Expr:
    return Expr(Op.HAS_PROPERTY, (expr,), name=name)


def is_set(p: Parser, part: range) -> bool:
    return p.texts[part.start] in (*NUMBER_SETS, "(", "[", r"\{")


def read_set(p: Parser, part: range) -> Domain:
    return p.within(part, lambda: take_set(p))


def take_set(p: Parser) -> Domain:
    start, opener = p.pos, p.peek()
    if opener in NUMBER_SETS:
        p.pos += 1
        domain = Domain(integer=NUMBER_SETS[opener] in "NZ")
    elif opener in ("(", "[", r"\{"):
        p.pos = p.source.partner[start] + 1
        inside = range(start + 1, p.pos - 1)
        domain = _listed(p, inside) if opener == r"\{" else _interval(p, inside)
    else:
        if not opener:
            raise p.unexpected()
        message = f"`{p.source.quote(p.rest[:1])}` is not a known set. Use one such as"
        raise p.error(rf"{message} `\mathbb{{R}}^n`, `\mathbb{{N}}`, `(0, 1)` or `\{{0, 1\}}`.")
    below, above = p.scripts()
    sign = "".join(p.source.at(below)) if below else ""
    if above and "".join(p.source.at(above)) in ("+", "++", ">0", "*"):
        sign, above = "".join(p.source.at(above)), None
        sign = ">0" if domain.integer else sign
    if sign and sign not in _SIGNS:
        raise p.error("This set is not known. Write its bounds as assumptions.", p.since(start))
    sizes = [p.indices.size(part) for part in p.source.split(above, r"\times")] if above else [ONE]
    if len(sizes) > 2:
        raise p.error("A shape has at most two dimensions. Declare a family of matrices.", above)

    kind = NUMBER_SETS.get(opener)
    if kind == "S":
        name = {">": "positive definite", ">=": "positive semidefinite"}.get(_SIGNS.get(sign, ""))
        return Domain(Shape(sizes[0], sizes[-1]), properties=(name or "symmetric",))
    if kind == "N" or (domain.integer and sign in ("+", "++", ">0")):
        domain = domain._replace(bounds=((">=", build.number(sign not in ("0", r"\ge0"))),))
    elif sign:
        domain = domain._replace(bounds=((_SIGNS[sign], build.number(0)),))
    if p.peek() == r"\setminus" and p.peek(1) == r"\{":
        p.pos += 1
        left_out = [("!=", p.read(part)) for part in p.source.split(p.group(), ",")]
        domain = domain._replace(bounds=(*domain.bounds, *left_out))
    return domain._replace(shape=Shape(sizes[0], sizes[1] if len(sizes) == 2 else ONE))


def _interval(p: Parser, inside: range) -> Domain:
    opener, closer = p.texts[inside.start - 1], p.texts[inside.stop]
    ends = [algebra.scalar(p, p.read(part), "An end") for part in p.source.split(inside, ",")]
    if len(ends) == 1 and opener + closer == "[]":
        return _integers(build.number(1), p.indices.integer(ends[0], "An end"))
    if len(ends) != 2:
        raise p.error("An interval has two ends, as in `(0, 1]`.", inside)
    names = (">" if opener == "(" else ">="), ("<" if closer == ")" else "<=")
    endless = build.neg(build.INFINITY), build.INFINITY
    pairs = zip(names, ends, endless, strict=True)
    return Domain(bounds=tuple((name, end) for name, end, far in pairs if end != far))


def _integers(first: Expr, last: Expr) -> Domain:
    bounds = ((">=", first), ("<=", last))
    return Domain(integer=True, bounds=bounds[:1] if last == build.INFINITY else bounds)


def _listed(p: Parser, inside: range) -> Domain:
    if r"\dots" in p.source.at(inside):
        return _integers(*_dotted(p, inside))
    choices = [algebra.scalar(p, p.read(part), "A choice") for part in p.source.split(inside, ",")]
    values = sorted(v for choice in choices if (v := integers.constant(choice)) is not None)
    is_integer = all(map(p.is_integer, choices))
    if is_integer and values and values == [values[0] + step for step in range(len(choices))]:
        return _integers(build.number(values[0]), build.number(values[-1]))
    return Domain(integer=is_integer, choices=tuple(choices))


def _dotted(p: Parser, part: range) -> tuple[Expr, Expr]:
    r"""The ends of `1, \dots, n`, `1, 2, \dots`, `1:n` or `1, 2, 3`."""
    pieces = [piece for piece in p.source.split(part, ",", r"\dots", ":") if piece]
    dots = p.source.find(part, (r"\dots", ":"))
    values = [limit(p, piece) for piece in pieces]
    leading = sum(piece.start < dots[0] for piece in pieces) if dots else len(pieces)
    steps = [integers.offset(value, values[0]) for value in values[:leading]]
    if not leading or steps != list(range(leading)):
        raise p.error(r"A range goes up in steps of one, as in `1, \dots, n`.", part)
    return values[0], build.INFINITY if dots and leading == len(values) else values[-1]


def limit(p: Parser, part: range) -> Expr:
    value = p.read(part)
    if value in (build.INFINITY, build.neg(build.INFINITY)):
        return value
    return p.indices.integer(value, "The end of a range")


def membership(p: Parser, element: Expr, domain: Domain) -> list[Expr]:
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
    return [for_all(fact, loops) for fact in facts]


def for_all(statement: Expr, ranges: list[IndexRange] | tuple[IndexRange, ...]) -> Expr:
    for span in reversed(ranges):
        statement = Expr(Op.FOR_ALL, (statement, span.index, span.first, span.last))
    return statement


def property_words(texts: list[str]) -> list[str] | None:
    """The properties that these words name, or None if some word names none."""
    letters = re.sub(r"[-.,()]|\\land", "", "".join(word_of(t) or t for t in texts)).lower()
    found = _PROPERTY.findall(letters)
    if "".join(found) != letters:
        return None
    return [name for word in found if (name := _PROPERTY_WORDS[word])]


def check_property(p: Parser, name: str, expr: Expr) -> None:
    if name in OF_FUNCTIONS:
        raise p.error_in(expr, f"Only a function can be {name}.")
    if name in set(Property) - _OF_ANY_MATRIX:
        algebra.square(p, expr, f"Being {name}")


class Clause(NamedTuple):
    """Indices that share a range, which is not read yet."""

    names: list[range]
    relation: int
    rest: range
    lower: range | None = None  # of `1 \le i \le n`


def clauses(cursor: Cursor, part: range) -> list[Clause]:
    r"""Split `i, j = 1, \dots, n, k \in \{1, 2\}` by index."""
    source, found = cursor.source, list[Clause]()
    pieces = source.split(part, ",", ";", r"\land", r"\mathrm{for}", r"\forall")
    waiting: list[range] = []
    for piece in filter(None, pieces):
        marks = source.find(piece, RELATIONS)
        if found and not marks and not _is_complete(cursor, found[-1]):
            found[-1] = found[-1]._replace(rest=range(found[-1].rest.start, piece.stop))
        elif not marks:
            waiting.append(piece)
        elif source.texts[marks[0]] in ("=", r"\in") and len(marks) == 1:
            name, rest = cut(piece, marks)
            found.append(Clause([*waiting, name], marks[0], rest))
            waiting = []
        else:
            # `1 \le i < j \le n` gives each index the one before as its lower end.
            sides = cut(piece, marks)
            if len(sides) < 3 or any(source.texts[mark] not in ("<", r"\le") for mark in marks):
                return []
            for lower, name in pairwise(sides[:-1]):
                found.append(Clause([name], marks[-1], sides[-1], lower))
    return [] if waiting else found


def is_range(source: Source, part: range) -> bool:
    """Whether a `for` gives ranges of indices, and not a condition on real variables."""
    found = clauses(Cursor(source), part)
    for clause in found:
        relation, texts = source.texts[clause.relation], source.at(clause.rest)
        if relation == "=" and not {",", ":", r"\dots"} & set(texts):
            return False
        is_integers = texts[:1] == [r"\{"] or NUMBER_SETS.get("".join(texts[:1])) in ("N", "Z")
        if relation == r"\in" and not is_integers and (texts[:1] != ["["] or "," in texts):
            return False
    return bool(found)


def _is_complete(cursor: Cursor, clause: Clause) -> bool:
    texts = cursor.source.at(clause.rest)
    if cursor.texts[clause.relation] != "=":
        return True
    return r"\dots" in texts and texts[-1] != r"\dots"


def index_key(cursor: Cursor, name: range) -> tuple[Key, str]:
    inner = Cursor(cursor.source, name)
    written = read_written(inner)
    if inner.peek():
        raise cursor.error("An index is a single name.", name)
    return written.key, written.latex


def index_ranges(
    p: Parser,
    part: range,
    upper: range | None,
    stack: ExitStack,
    shifts: dict[Key, int] | None = None,
) -> list[IndexRange]:
    """Bind the indices of a sum or a `for` until `stack` closes.

    An index with a shift is bound so that `index + shift` is the range's symbol.
    """
    ranges = []
    if not (found := clauses(p, part)):
        raise p.error(r"Write the range as in `i = 1, \dots, n`.", part)
    for clause in found:
        first, last = _ends(p, clause, upper)
        p.indices.check_upward(first, last, range(part.start, (upper or part).stop))
        for name in clause.names:
            key, text = index_key(p, name)
            shift, index = (shifts or {}).get(key, 0), p.fresh(text)
            span = IndexRange(index, integers.shifted(first, shift), integers.shifted(last, shift))
            stack.enter_context(p.indices.over(key, span, integers.shifted(index, -shift)))
            ranges.append(span)
    return ranges


def _ends(p: Parser, clause: Clause, upper: range | None) -> tuple[Expr, Expr]:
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
