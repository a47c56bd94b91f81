"""What a document shows of its names, and so which of them take arguments."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from functools import cached_property
from typing import NamedTuple

from derive.infer.spelling import Key
from derive.read.names.application import Takes
from derive.read.names.built_in import MOMENTS, SPELLINGS
from derive.read.syntax.nodes import Node, Syntax
from derive.read.tokens.lexer import WIDE
from derive.read.tokens.spelling import word_of
from derive.read.tokens.vocabulary import INCREMENTS, RELATIONS, words

APART = WIDE + 1  # the gap before a bracket that was written in, and so is no argument
_NOT_OPERATORS = (r"\Gamma", r"\psi", "V", r"\mathcal{E}", r"\mathbb{C}", "rank", "sign")
_WORDS = words("max min sup inf Pr KL")
FUNCTIONS = words(r"f g h F \mathrm{H} \ell \mathcal{L} \Phi \phi \varphi \Gamma \psi")


class Rank(IntEnum):
    SCALAR = auto()
    VECTOR = auto()
    MATRIX = auto()


class Fact(NamedTuple):
    """One thing that is known of a name."""

    stem: str
    # function, value, word, scalar, array, square, rectangular, random, positive, unreal, own (not
    # in its usual sense), or a matrix's property; or `shape`, with the sizes in `sizes`
    says: str
    sizes: tuple[str, ...] = ()
    is_stated: bool = False  # and not only shown by its use
    is_declared: bool = False  # by a `given` line
    member: Key = ()  # the one name of its stem that it was said of; none for all of them


@dataclass(frozen=True)
class Usage:
    facts: tuple[Fact, ...] = ()
    has_arrays: bool = False  # whether the document deals in vectors or matrices at all
    primes_transpose: bool = False

    @cached_property
    def _by_stem(self) -> dict[str, dict[str, Fact]]:
        table: dict[str, dict[str, Fact]] = {}
        for fact in self.facts:
            table.setdefault(fact.stem, {})[fact.says] = fact
        return table

    def of(self, stem: str) -> dict[str, Fact]:
        return self._by_stem.get(stem, {})

    def said_of(self, stem: str, member: Key) -> set[str]:
        """Without what is known only of its kin: that `A_1` is symmetric says nothing of `A_2`."""
        return {f.says for f in self.facts if f.stem == stem and f.member in ((), member)}

    def about(self, tokens: Collection[str]) -> Usage:
        """The part that bears on a text with these tokens."""
        letters = {*tokens, *filter(None, map(word_of, tokens))}

        def is_mentioned(fact: Fact) -> bool:
            base = base_of(fact.stem)
            return base in letters or letters.issuperset(word_of(base) or base.split())

        return replace(self, facts=tuple(filter(is_mentioned, self.facts)))

    def toggling(self, base: str) -> Usage:
        """With a function taken for a value, or the other way round."""
        says = (
            "value" if self.of(base).keys() & {"function", "value"} == {"function"} else "function"
        )
        others = (f for f in self.facts if f.stem != base or f.says not in ("function", "value"))
        return replace(self, facts=(*others, Fact(base, says)))

    def knows(self, base: str) -> bool:
        return "word" in self.of(base)

    def takes(self, name: Node, following: Node | None) -> Takes:
        word = name.word
        if self.is_operator(name) and word not in _WORDS:
            return Takes.OPERAND
        if following is None or not following.unscripted.is_bracket or following.gap == APART:
            return Takes.NOTHING
        if word in _WORDS or word in SPELLINGS or word == "E":
            return Takes.BRACKET
        if holds_arguments(following.unscripted):
            return Takes.ARGUMENTS
        known = self.of(name.text)
        is_power = name.sup is not None and name.source.texts[name.sup.start] not in "(*[-"
        if "value" in known or is_power:
            is_named = is_plain(following) and "function" in known and not following.gap
            return Takes.ARGUMENTS if is_named else Takes.NOTHING
        is_function = "function" in known or name.text in FUNCTIONS
        return Takes.ARGUMENTS if is_function or is_plain(following) else Takes.NOTHING

    def may_take(self, name: Node, following: Node) -> bool:
        """Whether a name that is taken for a factor may be a function of the bracket after it."""
        bracket, known = following.unscripted, self.of(name.text)
        if name.kind is not Syntax.NAME or not bracket.is_bracket or following.gap == APART:
            return False
        is_plain = bracket.unbracketed.kind in (Syntax.NAME, Syntax.NUMBER)
        is_operator = len(word_of(name.text)) > 1 or name.word in ("d", *INCREMENTS)
        is_turned = "value" in known and "function" not in known
        return "shape" not in known and (is_plain or is_operator or is_turned)

    def is_named(self, node: Node) -> bool:
        """Whether it is a name of the author's, or a call of one."""
        head = node.head
        return head.kind is Syntax.NAME and not self.is_operator(head) and head.text != "E"

    def is_operator(self, name: Node) -> bool:
        word = name.word
        is_listed = word in SPELLINGS or word in MOMENTS or word in _WORDS
        is_matrix = name.text == r"\mathbf{E}" and "array" in self.of(name.text)
        return is_listed and len(name.text) > 1 and word not in _NOT_OPERATORS and not is_matrix


def base_of(stem: str) -> str:
    return stem.removesuffix("()").removesuffix("_0").rstrip("_")


def holds_arguments(bracket: Node) -> bool:
    """Whether its inside could be no factor, as in `(x \\mid y)` and `(X = 1)`."""
    inside = bracket.unbraced.inside
    if inside.kind is Syntax.LIST:
        return not (inside.text == "," and bracket.unbraced.text != "(")
    return inside.kind in (Syntax.RELATION, Syntax.LOGIC) or bool(RELATIONS & {*inside.signs})


def is_plain(bracket: Node) -> bool:
    """Whether nobody would bracket it as a factor, as in `(x)`."""
    inside = bracket.unscripted.unbraced.inside
    if bracket.unscripted.unbraced.text != "(":
        return False
    if inside.kind is Syntax.NAME:
        return bracket.kind is not Syntax.SCRIPTS or not inside.has_scripts
    return inside.kind is Syntax.NUMBER
