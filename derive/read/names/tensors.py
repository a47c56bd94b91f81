"""An array with three or more indices, which is declared as the family of its entries."""

from __future__ import annotations

from derive.read.syntax.properties import property_words
from derive.read.syntax.ranges import split_qualifier
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.source import Source, from_tokens
from derive.read.tokens.spelling import upright
from derive.read.tokens.vocabulary import INFIXES, NUMBER_SETS
from derive.tree import Property

_INDICES = "ijklabcpqrs"


def as_family(source: Source, part: range) -> tuple[Source, range]:
    r"""`T \in \mathbb{R}^{l \times m \times n}` as `T_{i,j,k} \in \mathbb{R} \text{ for } …`.

    Any other line comes back as it is.
    """
    marks = source.find(part, (r"\in",))
    carets = source.find(range(marks[0], part.stop), ("^",)) if marks else []
    if len(carets) != 1 or split_qualifier(source, part)[1] is not None:
        return source, part
    cursor, left = Cursor(source, range(carets[0] + 1, part.stop)), range(part.start, marks[0])
    sizes = source.split(cursor.group(), r"\times") if cursor.peek() == "{" else []
    letters = [letter for letter in _INDICES if letter not in source.vocabulary][: len(sizes)]
    heads, words = source.split(left, ","), property_words(source.at(cursor.rest))
    are_names = all((*heads, *sizes)) and not source.find(left, ("_", *INFIXES))
    # A property of matrices would be true of each entry, and so be lost.
    is_of_entries = words is not None and set(words).isdisjoint(Property)
    is_of_entries &= NUMBER_SETS.get(source.texts[marks[0] + 1]) != "S"
    if len(letters) < max(3, len(sizes)) or not (are_names and is_of_entries):
        return source, part
    tokens, line = source.tokens, []
    for head in heads:
        script = ("_", "{", *",".join(letters), "}", ",")
        line += [*tokens[head.start : head.stop], *map(tokens[head.stop - 1].spelled, script)]
    line[-1:] = [*tokens[marks[0] : carets[0]], *tokens[cursor.pos : part.stop]]
    for place, (letter, size) in enumerate(zip(letters, sizes, strict=True)):
        clause = ("," if place else upright("for"), letter, "=", "1", ",", r"\dots", ",")
        line += [*map(tokens[size.start].spelled, clause), *tokens[size.start : size.stop]]
    family = from_tokens(source.text, line)
    return family, family.whole
