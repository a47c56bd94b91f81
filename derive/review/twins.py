"""Parts of a link that nothing accounts for, and that are nearly parts that something does."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from derive.infer.spelling import Key, names_in, printed, subscript_end
from derive.read.names.built_in import SPELLINGS
from derive.read.syntax import edits
from derive.read.syntax.edits import Edit
from derive.read.syntax.nodes import Node, Syntax
from derive.read.tokens.source import letter_run
from derive.read.tokens.spelling import is_letter, word_of
from derive.repair.rewordings import runs
from derive.review.alignment import item_key, plain
from derive.review.copying import edited_key
from derive.review.drafts import family
from derive.review.small_edits import small_edits
from derive.review.step import TRANSPOSE, Premise

_MOST_NAMES = 6
_MOST_LACKING = 3  # parts; one edit can hardly supply more
_LONGEST_NAME = 7  # tokens


def nearly_defined(own: Node, premises: Sequence[Premise]) -> Iterator[tuple[Node, Edit]]:
    """One small edit makes it the left side of an earlier equation, as `s` for `s^2`."""
    defined = {plain([token.text for token in premise.left]) for premise in premises}
    heads = {key[0] for key in defined if key}
    for part in _parts(own):
        if part.head.text in heads and item_key(part) not in defined:
            found = small_edits([part], TRANSPOSE)
            yield from ((part, edit) for edit in found if edited_key(part, edit) in defined)


def nearly_shared(own: Node, other: Node) -> Iterator[tuple[Node, Edit]]:
    """One letter or digit makes it a part that the other side has, and this side lacks."""
    here, there = ({item_key(part) for part in _parts(side)} for side in (own, other))
    lacking = [part for part in _parts(other) if item_key(part) not in here]
    parts = [part for part in _parts(own) if part.argument or part.sub]
    for part in reversed(parts):  # of two copies, the second is more often the slip
        for twin in lacking if len({*map(item_key, lacking)}) <= _MOST_LACKING else ():
            if (at := _only_difference(part.tokens, twin.tokens)) is not None:
                position = part.part.start + at
                is_spare = item_key(part) not in there or _count(own, part) > _count(other, part)
                if is_spare:
                    yield part, edits.replacing(range(position, position + 1), twin.tokens[at])


def lost_parts(own: Node, following: Node) -> Iterator[Edit]:
    """The one part that the next member has and this one lacks, as a factor or a term of it."""
    here = {item_key(part) for part in _parts(own)}
    lacking = [part for part in _parts(following) if item_key(part) not in here]
    if lacking and {*map(item_key, lacking)} <= {*map(item_key, _parts(lacking[0]))}:
        text = printed(lacking[0].tokens)
        yield from (edits.before(run[0].part, f"{text} ") for run in runs(own))
        sums = (node for node in own.walk() if node.kind is Syntax.SUM)
        yield from (edits.after(n.part, f" {sign} {text}") for n in sums for sign in "+-")


def wrong_names(own: Node, other: Node, strays: Collection[Key]) -> Iterator[Edit]:
    """Every mention of a name that the other side lacks, as one that it has.

    Either the paper has it nowhere else, or the sides agree in all names but these two.
    """
    here, there = (names_in(side.tokens).keys() for side in (own, other))
    counts = [Counter(printed(n.source.at(part)) for part in _names(n)) for n in (own, other)]
    spelled = {printed(tokens := other.source.at(p)): {*names_in(tokens)} for p in _names(other)}
    rivals = sorted(counts[1], key=lambda name: counts[0][name] - counts[1][name])[:_MOST_NAMES]
    is_swap = len(here - there) == len(there - here) == 1 and len(here) > 2
    for name in (name for name in here if name not in there and (is_swap or name in strays)):
        parts = [part for part in _names(own) if name in names_in(own.source.at(part))]
        for rival in (each for each in rivals if parts and each != printed(other.head.tokens)):
            is_estimate = name[0] == rf"\hat{{{rival}}}" or rival == rf"\hat{{{name[0]}}}"
            if name in strays or (spelled[rival] == there - here and not is_estimate):
                yield tuple(splice for part in parts for splice in edits.replacing(part, rival))


def _names(side: Node) -> Iterator[range]:
    """Its letters with their short subscripts, but not words, nor the letters of one."""
    source, texts = side.source, side.source.texts
    in_words = set[int]()
    for at in side.part:
        if len(run := letter_run(source, at, side.part.stop)) > 2:
            in_words.update(range(at, at + len(run)))
        part = range(at, subscript_end(texts, at))
        is_plain = len(part) <= _LONGEST_NAME and not word_of(texts[at]) and at not in in_words
        if is_plain and texts[at - 1] != "_" and names_in(texts[at : at + 1]):
            yield part


def _parts(side: Node) -> Iterator[Node]:
    """Its names, and its calls of functions that are not built in."""
    heads = {node.head for node in side.walk() if node.argument}
    named = (node for node in side.walk() if node.head.kind is Syntax.NAME)
    return (node for node in named if node not in heads and node.word not in SPELLINGS)


def _count(side: Node, part: Node) -> int:
    return sum(item_key(each) == item_key(part) for each in _parts(side))


def _only_difference(a: Sequence[str], b: Sequence[str]) -> int | None:
    if len(a) != len(b):
        return None
    places = [at for at, (x, y) in enumerate(zip(a, b, strict=True)) if x != y]
    pair = [texts[at] for at in places for texts in (a, b)]
    is_alike = all(map(is_letter, pair)) or all(map(str.isalnum, pair))
    is_other = len({*map(family, pair)}) > 1  # and no mere change of type or case
    return places[0] if len(places) == 1 and is_alike and is_other else None
