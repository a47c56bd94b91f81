"""The `for` of a statement and the subscript of a sum: which indices run, and over what."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from derive.read.syntax.written import Key, read_written
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.source import Source, cut, letter_run
from derive.read.tokens.spelling import word_of
from derive.read.tokens.vocabulary import NUMBER_SETS, RELATIONS

_QUALIFIERS = ("for", "if", "when", "whenever", "where", "provided")
_MOST_COMMAS = 12  # before a range that has no `for`


def split_qualifier(source: Source, part: range) -> tuple[range, range | None]:
    """The text before a trailing `for`, and after it."""
    for position in list(source.outer(part))[1:]:
        text = source.texts[position]
        is_plain = text == "f" and source.tokens[position].gap
        is_plain = is_plain and letter_run(source, position, part.stop) == "for"
        if is_plain or text == r"\forall" or word_of(text) in _QUALIFIERS:
            stop, after, end = position, position + (3 if is_plain else 1), part.stop
            while after < end and word_of(source.texts[after]) in ("all", "each", "every", "any"):
                after += 1
            return range(part.start, stop - (source.texts[stop - 1] in (",", ";"))), range(
                after, end
            )
    relations = source.find(part, RELATIONS) if source.find(part, (r"\dots",)) else []
    commas = [i for i in source.find(part, (",",)) if i > relations[0]] if relations[1:] else []
    for comma in commas[:_MOST_COMMAS]:  # as in `x_t > 0, \quad t = 1, \dots, T`
        if is_range(source, tail := range(comma + 1, part.stop)):
            return range(part.start, comma), tail
    return part, None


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


def is_range(
    source: Source, part: range, is_finite: Callable[[range], object] | None = None
) -> bool:
    """Whether a `for` gives ranges of indices, and not a condition on real variables."""
    found = clauses(Cursor(source), part)
    for clause in found:
        relation, texts = source.texts[clause.relation], source.at(clause.rest)
        if relation == "=" and not {",", ":", r"\dots"} & set(texts):
            return False
        is_integers = texts[:1] == [r"\{"] or NUMBER_SETS.get("".join(texts[:1])) in ("N", "Z")
        is_integers |= bool(is_finite and is_finite(clause.rest))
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
