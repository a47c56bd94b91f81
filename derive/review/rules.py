"""A premise as a pattern, whose indices and arguments may stand for others."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from derive.infer.binding import bound_in
from derive.infer.spelling import INDICES, Key, is_label, key_of
from derive.infer.usage import Usage
from derive.read.names.application import resolved
from derive.read.syntax import edits
from derive.read.syntax.edits import NOWHERE
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.tokens.lexer import Token
from derive.read.tokens.spelling import is_letter
from derive.review.step import Premise, Tokens

Binding = dict[str, list[Token]]
Operators = Mapping[str, Node]  # the sums and integrals around a part, by the letters they bind


class Use(NamedTuple):
    """A premise that applies to one part of a draft."""

    premise: Premise
    part: range  # what it replaces
    kept: range  # a power or a transpose among those tokens, which stays
    body: list[Token]
    old: list[str]  # the tokens that give way

    @property
    def key(self) -> Key:
        return key_of(self.old)


@lru_cache(maxsize=512)
def tree_of_side(tokens: Tokens, usage: Usage) -> Node:
    return resolved(parse(edits.from_pieces(tokens)), usage)


class Rule:
    def __init__(self, premise: Premise, usage: Usage) -> None:
        self.premise = premise
        self.usage, self.pattern = usage, tree_of_side(premise.left, usage)
        self.is_density = self.pattern.head.text in ("p", "q", "P") and not self.pattern.head.sub

    @cached_property
    def variables(self) -> set[str]:
        head, argument = self.pattern.head, self.pattern.argument
        scripts = (head.sub, head.sup if is_label(head) else None)
        letters = {t for part in scripts if part for t in head.source.at(part)} & INDICES
        if head.kind is not Syntax.NAME:
            return set()
        items = (
            argument.unbraced.inside.split(",", ";", r"\mid")
            if argument and argument.is_bracket
            else []
        )
        is_function = not head.text.startswith((r"\mathbb", r"\mathrm{E", r"\mathrm{Var", "E"))
        names = {i.text for i in items if i.kind is Syntax.NAME and not i.has_scripts}
        texts = [token.text for token in self.premise.right]
        body = {*texts} - {text for text, mark in pairwise(texts) if mark == "_"}
        return (letters | (names if is_function else set())) & body

    def use(self, node: Node, operators: Operators) -> Use | None:
        pattern, binding = self.pattern, Binding()
        if (
            self.premise.sign != "="
            or node.kind is not pattern.kind
            or node.head.text != pattern.head.text
        ):
            return None
        kept = range(0)
        if node.kind is Syntax.NAME and not pattern.sup and not is_label(node):
            kept = node.superscript or kept
        if not self._matches(pattern, node, binding, bool(kept)):
            return None
        new = {t.text for old, tokens in binding.items() for t in tokens if t.text != old}
        if new and new & (bound_in(tree_of_side(self.premise.right, self.usage)) - binding.keys()):
            return None  # an operator of the premise would capture it
        condition = self.premise.condition or ", ".join(self._unmet(binding, operators))
        premise = self.premise._replace(is_instance=bool(new), condition=condition)
        body = [token for old in self.premise.right for token in binding.get(old.text, [old])]
        old = [node.source.texts[i] for i in node.part if i not in kept]
        return Use(premise, node.part, kept, body, old)

    def _unmet(self, binding: Binding, operators: Operators) -> Iterator[str]:
        for bound in self.premise.bounds:
            value = "".join(token.text for token in binding.get(bound.letter, ())) or bound.letter
            if value in operators:
                is_met = bound.is_met_under(operators[value], value)
            else:
                is_met = value == bound.letter or bound.is_range
            yield from () if is_met else [bound.text]

    def _matches(
        self, pattern: Node, node: Node, binding: Binding, is_raised: bool = False
    ) -> bool:
        if key_of(pattern.tokens) == key_of(node.tokens):
            return True
        if (
            pattern.kind is Syntax.NAME
            and pattern.text in self.variables
            and not pattern.has_scripts
        ):
            # The letters of a density's arguments say which density it is.
            is_other = self.is_density and pattern.text not in node.tokens
            if is_other or node.kind is Syntax.LIST:
                return False
            return _bind(binding, pattern.text, node, node.part)
        is_bracket = pattern.is_bracket and node.is_bracket
        if pattern.kind is not node.kind or (pattern.text != node.text and not is_bracket):
            return False
        if (len(pattern.children), pattern.primes) != (len(node.children), node.primes):
            return False
        scripts = [(pattern.sub, node.sub), (pattern.sup, None if is_raised else node.sup)]
        return pattern.signs == node.signs and (
            all(self._script_matches(pattern, a, node, b, binding) for a, b in scripts)
            and all(map(lambda a, b: self._matches(a, b, binding), pattern.children, node.children))
        )

    def _script_matches(
        self, pattern: Node, own: range | None, node: Node, other: range | None, binding: Binding
    ) -> bool:
        if not own or not other:
            return not own and not other
        texts = pattern.source.at(own)
        if len(texts) == 1 and texts[0] in self.variables:
            letters = [text for text in node.source.at(other) if is_letter(text)]
            is_index = len(letters) == 1 and letters[0] in INDICES
            return is_index and _bind(binding, texts[0], node, other)
        return len(own) == len(other) and all(
            _bind(binding, text, node, range(position, position + 1))
            if text in self.variables and node.source.texts[position] in INDICES
            else key_of([text]) == key_of([node.source.texts[position]])
            for text, position in zip(texts, other, strict=True)
        )


def _bind(binding: Binding, letter: str, node: Node, part: range) -> bool:
    tokens = [
        t._replace(start=NOWHERE, end=NOWHERE) for t in node.source.tokens[part.start : part.stop]
    ]
    if len(tokens) > 1:
        is_script = part != node.part
        marks = ("{", "}") if is_script or node.kind is Syntax.NAME else ("{(", ")}")
        opening, closing = ([Token(text, NOWHERE, NOWHERE) for text in mark] for mark in marks)
        tokens = [*opening, *tokens, *closing]
    return [t.text for t in binding.setdefault(letter, tokens)] == [t.text for t in tokens]
