"""A link as a row of tokens that can be rewritten, and that remembers where each was typed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain

from derive.infer.doubts import Doubts
from derive.infer.lowering import Depth
from derive.infer.model import Outline
from derive.infer.spelling import Key, has_transpose, key_of, unbold
from derive.infer.survey import with_calls
from derive.infer.usage import Usage
from derive.read.syntax import edits
from derive.read.syntax.edits import NOWHERE, Edit, Splice
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.tokens.lexer import Token
from derive.read.tokens.source import Source
from derive.review.constancy import UpTo
from derive.review.step import Premise

_PUNCTUATION = (r"\cdot", r"\times", "(", ")")
_CONSTANTS = ("e", r"\pi", "I", r"\mathbf{I}", r"\mathbf{0}", r"\mathbf{1}", r"\mathrm{e}")


@dataclass(frozen=True)
class Draft:
    """In place of offsets, its tokens hold their positions in the equation, or NOWHERE."""

    source: Source
    usage: Usage
    premises: tuple[Premise, ...] = ()  # those that have been written in
    hypothesis: Premise | None = None  # an equation that it may follow from as a whole
    up_to: UpTo | None = None

    @staticmethod
    def of(left: Iterable[Token], sign: str, right: Iterable[Token], usage: Usage) -> Draft:
        return Draft(edits.from_pieces(left, [Token(sign, NOWHERE, NOWHERE)], right), usage)

    @cached_property
    def tree(self) -> Node:
        return with_calls(parse(self.source), self.usage)

    def outline(
        self, depth: Depth = Depth.PLAIN, *, by_convention: bool = False, wary: Doubts | None = None
    ) -> Outline | None:
        link, above = self, None
        if self.up_to:
            left, right = map(self.tokens, self.tree.children)
            link = Draft(edits.from_pieces(*self.up_to.equation(left, right, wary)), self.usage)
        elif given := self.hypothesis:
            above = Draft.of(given.left, given.sign, given.right, self.usage)
        if not link.is_link or (above and not above.is_link):
            return None
        hypothesis = above.tree if above else None
        return Outline.of(
            link.tree,
            self.usage,
            depth,
            hypothesis=hypothesis,
            by_convention=by_convention,
            wary=wary,
        )

    @cached_property
    def key(self) -> Key:
        return tuple(self.source.texts)

    @cached_property
    def bare(self) -> list[str]:
        return _bare(self.key)

    @property
    def is_link(self) -> bool:
        return self.tree.kind is Syntax.RELATION and len(self.tree.children) == 2

    @cached_property
    def has_transposes(self) -> bool:
        return any(map(has_transpose, self.tree.walk()))

    @property
    def is_tautology(self) -> bool:
        left, right = (_bare(side.tokens) for side in self.tree.children)
        return left == right

    @property
    def is_permutation(self) -> bool:
        left, right = (sorted(_bare(side.tokens)) for side in self.tree.children)
        return left == right

    def repeats(self, row: Premise) -> bool:
        """Whether it is that equation again, or says no more once that is written in."""
        sides = _sides(row)
        if self.is_tautology:
            return any(_sides(premise) == sides for premise in self.premises)
        return sides == sorted(_bare(side.tokens) for side in self.tree.children)

    @cached_property
    def lone_names(self) -> list[str]:
        """Those that occur once. No small edit can make such a one cancel."""
        names = [node for node in self.tree.walk() if node.kind is Syntax.NAME and not self.up_to]
        counts = Counter(map(family, self.source.texts))
        if self.hypothesis:
            counts.update(family(t.text) for t in (*self.hypothesis.left, *self.hypothesis.right))
        return [
            name.text
            for name in names
            if counts[family(name.text)] == 1
            and name.text not in _CONSTANTS
            and not self._is_known(name)
        ]

    def _is_known(self, name: Node) -> bool:
        return self.usage.is_operator(name) or name.text in (r"\Gamma", r"\psi", "B", r"\mathrm{B}")

    def tokens(self, node: Node) -> list[Token]:
        return self.source.tokens[node.part.start : node.part.stop]

    def wrapped(self, node: Node, function: str, *, is_negated: bool = False) -> list[Token]:
        """The tokens of a part, in brackets, after a function if one is given."""
        start = "-" * is_negated + function + "("
        return edits.from_pieces(start, self.tokens(node), ")").tokens

    def edited(self, edit: Edit) -> Draft:
        tokens = edits.edited_tokens(self.source, edit, self.source.whole)
        return replace(self, source=edits.from_pieces(tokens))

    def as_typed(self, edit: Edit) -> Edit | None:
        """The same edit of the equation itself, unless it touches what was written in."""
        splices = []
        for splice in edit:
            part = splice.part
            ends = (part.start, part.stop - 1) if part else (part.start - splice.clings_left,) * 2
            first, last = (self.source.tokens[end] for end in ends)
            copies = [
                self.source.tokens[p.start : p.stop] for p in splice.new if isinstance(p, range)
            ]
            if any(token.start == NOWHERE for token in (first, last, *chain(*copies))):
                return None
            new = (
                range(self.source.tokens[p.start].start, self.source.tokens[p[-1]].end)
                if isinstance(p, range)
                else p
                for p in splice.new
            )
            position = first.end if splice.clings_left else first.start
            typed = range(first.start, last.end) if part else range(position, position)
            splices.append(Splice(typed, tuple(new), splice.clings_left))
        return tuple(splices)


def _sides(premise: Premise) -> list[list[str]]:
    return sorted(_bare(token.text for token in side) for side in (premise.left, premise.right))


def _bare(tokens: Iterable[str]) -> list[str]:
    return [text for text in key_of(tokens) if text not in _PUNCTUATION]


@cache
def family(text: str) -> str:
    """A matrix, its rows and its entries go by one letter."""
    return unbold(text).lower()


def numbered(node: Node) -> list[Token]:
    """The tokens of a part of the equation, for a draft."""
    tokens = node.source.tokens
    return [Token(tokens[i].text, i, i + 1, tokens[i].gap) for i in node.part]
