"""Where an equation was said to hold: for which values of its indices and its arguments."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from derive.infer.spelling import INDICES, Key, key_of, printed, script
from derive.read.syntax.nodes import Node, Syntax
from derive.read.tokens.spelling import is_letter, word_of
from derive.read.tokens.vocabulary import NUMBER_SETS

_RISING, _FALLING = {"<", r"\le"}, {">", r"\ge"}
_STARTS = (("0",), ("1",))
_RUNNING = [(letter,) for letter in "ijkt"]  # as the upper end of a sum, these are indices too
_ENDLESS = ((r"\infty",), ("+", r"\infty"), ("-", r"\infty"))
_NARROWS = re.compile(
    r"\b(?:some|odd|even|large|small|most|certain|positive|negative|choose|pick|fix"
    r"|there (?:is|are|exists?))\b(?:\s+\w+){0,2}\s*$",
    re.IGNORECASE,
)
_HEDGES = re.compile(
    r"[\s,]*(?:only|if|when|whenever|unless|provided|as long as|(?:does|need|may) not"
    r"|is (?:false|wrong|not)|with probability(?! (?:one|\$?1\b))|approximately|up to|modulo"
    r"|in (?:distribution|expectation|probability|the limit))\b"
)
_PLAIN_WORDS = {"all", "any", "each", "every", "real", "integer", "integers", "and", "where"}


class Sentence(NamedTuple):
    """What stands around a formula."""

    formulas: Sequence[tuple[str, Node]] = ()  # the others, each after the words before it
    rest: str = ""  # the words after it


class Bound(NamedTuple):
    """A condition on one index or argument."""

    letter: str
    text: str
    rest: Key = ()  # its tokens without that letter; none if it is put in words
    ends: tuple[Key, Key] | None = None  # an empty one is no end
    is_range: bool = False  # it says what the letter runs through, and so holds of any value
    is_strict: bool = False

    def is_met_under(self, operator: Node, letter: str) -> bool:
        """Whether it holds throughout a sum or an integral in which `letter` takes its place."""
        below, above = script(operator, operator.sub), script(operator, operator.sup)
        own = tuple(text for text in below if text != letter)
        if not self.rest or own in (self.rest, self.rest[1:]):
            return bool(self.rest)
        if not own and not above:  # it runs wherever its terms have a meaning
            is_whole = self.is_range and (not self.ends or self.ends[0] in _STARTS)
            return is_whole or self.letter not in INDICES
        if not self.ends or (self.is_strict and operator.kind is not Syntax.INTEGRAL):
            return False
        (first, last), lower = self.ends, own[own[:1] == ("=",) :]
        is_later = self.is_range and first in _STARTS and lower != ("0",)
        is_earlier = self.is_range and (above[: len(last) + 1] == (*last, "-") or above in _RUNNING)
        return (first in ((), lower) or is_later) and (last in ((), above) or is_earlier)


class Restriction(NamedTuple):
    bounds: tuple[Bound, ...] = ()
    is_sure: bool = True  # or else it holds in a case that is put in words


def restriction(left: Node, formula: Node, sentence: Sentence) -> Restriction:
    """That of an equation of this formula, with this left side."""
    letters = {text for text in left.tokens[1:] if is_letter(text)}
    is_sure = not _HEDGES.match(sentence.rest)
    if words := qualifying_words(formula):
        is_sure &= words[0] == "some" and letters.isdisjoint(formula.children[1].tokens)
    beside = formula.children[1:] if formula.kind is Syntax.QUALIFIED else formula.split(",")[1:]
    conditions = [*beside, *(tree for _, tree in sentence.formulas)]
    bounds = [b for each in conditions for letter in sorted(letters) for b in _bounds(each, letter)]
    narrowed = {tree.text for words, tree in sentence.formulas if _NARROWS.search(words)}
    bounds += (Bound(x, rf"\text{{it holds for every }} {x}") for x in sorted(narrowed & letters))
    return Restriction(tuple(dict.fromkeys(bounds)), is_sure)


def qualifying_words(formula: Node) -> list[str]:
    """Those after its `for` or `if` that narrow it, as in `for odd i`."""
    if formula.kind is not Syntax.QUALIFIED:
        return []
    body, tail = formula.children
    marks = map(word_of, formula.source.texts[body.part.stop : tail.part.start])
    nodes = tail.parts(Syntax.PRODUCT) if tail.kind is not Syntax.RELATION else tail.inside.walk()
    words = [word for node in nodes if len(word := word_of(node.text)) > 1]
    return [] if "where" in marks else [word for word in words if word not in _PLAIN_WORDS]


def _bounds(condition: Node, letter: str) -> Iterator[Bound]:
    items = condition.split(",")
    text, rest = printed(condition.tokens), key_of(t for t in condition.tokens if t != letter)
    if items[0].signs == ["="] and r"\dots" in rest:
        if items[0].inside.tokens == [letter]:
            yield Bound(letter, text, rest, _ends(items[0].children[1], items[-1]), is_range=True)
    elif items[1:]:
        yield from (bound for item in items for bound in _bounds(item, letter))
    elif condition.signs == [r"\in"] and condition.inside.tokens == [letter]:
        values = condition.children[1]
        listed = values.inside.split(",") if values.kind is Syntax.GROUP else []
        ends = _ends(listed[0], listed[-1]) if listed[1:] else None
        if len(listed) == 1 and values.text == "[":
            ends = ("1",), key_of(values.inside.tokens)
        if len(values.text) == 1 or values.text not in NUMBER_SETS:
            yield Bound(letter, text, rest, ends, is_range=not ends or letter in INDICES)
    elif condition.kind is Syntax.RELATION and _compares(condition, letter):
        signs, members = {*condition.signs}, list(condition.children)
        members = members[:: -1 if signs <= _FALLING else 1]
        place = next((i for i, member in enumerate(members) if member.tokens == [letter]), None)
        ends = None
        if place is not None and (signs <= _RISING or signs <= _FALLING):
            ends = _ends(members[place - 1] if place else None, [*members, None][place + 1])
        is_strict = not signs.isdisjoint("<>")
        is_range = bool(ends and ends[0] in _STARTS and letter in INDICES and not is_strict)
        yield Bound(letter, text, rest, ends, is_range, is_strict)


def _compares(relation: Node, letter: str) -> bool:
    """Whether it is an inequality on the letter itself, and not on a function of it."""
    names = (node for node in relation.walk() if node.kind is Syntax.NAME and not node.sub)
    is_order = {*relation.signs} <= {*_RISING, *_FALLING, r"\ne", r"\notin"}
    return is_order and "(" not in relation.tokens and any(n.text == letter for n in names)


def _ends(first: Node | None, last: Node | None) -> tuple[Key, Key]:
    keys = [key_of(end.tokens) if end else () for end in (first, last)]
    lower, upper = (() if key in (*_ENDLESS, (r"\dots",)) else key for key in keys)
    return lower, upper
