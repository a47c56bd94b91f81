"""The syntax tree.

It leaves open what only names can settle. A product is a flat row, so `a(b + c)` may yet be a call,
and a script is a stretch of tokens, which may be a label, some indices, a power or a transpose.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from derive.read.errors import ReadError
from derive.read.tokens.cursor import BRACKETS
from derive.read.tokens.source import Source
from derive.read.tokens.spelling import word_of
from derive.read.tokens.vocabulary import TRANSPOSES
from derive.tree import Span


class Syntax(Enum):
    """Each comment gives the node's `text`, if it has one, and its `children`."""

    EMPTY = auto()
    UNREADABLE = auto()  # its `error` says why
    NUMBER = auto()  # the digits
    NAME = auto()  # a letter, an upright word or an unknown command; it holds its own scripts
    SIGN = auto()  # any other token
    WORDS = auto()  # such as `\text{ is symmetric}`

    GROUP = auto()  # the opening bracket, `|` or `\|`; (inside)
    FRACTION = auto()  # (above, below)
    BINOMIAL = auto()  # (n, k)
    ROOT = auto()  # (radicand), or (radicand, degree)
    GRID = auto()  # matrix, vmatrix or cases; (*rows), each a LIST of cells
    SCRIPTS = auto()  # (base)
    FACTORIAL = auto()  # (base)
    AT = auto()  # (body), with the scripts of the bar in `f|_{x = a}`
    CALL = auto()  # (function, argument); only `names.application` makes these

    # \sum \prod \nabla \partial lim max min sup inf argmax argmin, with scripts; (body)
    OPERATOR = auto()
    INTEGRAL = auto()  # with scripts; (body, variable)
    DERIVATIVE = auto()  # a quotient of differentials, its order in `sup`; (body, *variables)

    PRODUCT = auto()  # (*factors), and the SIGNs `/`, `*`, `\cdot` and `\times` among them
    SIGNED = auto()  # + - \pm \mp; (operand)
    SUM = auto()  # (*terms); all but the first are SIGNED
    # These have a sign between each two children, at the positions in `marks`.
    TENSOR = auto()  # \odot, \oslash and \otimes
    RELATION = auto()
    LIST = auto()  # the separator: , ; : \mid or \|
    LOGIC = auto()  # \land \lor \implies or \iff
    DESCRIBED = auto()  # (subject, WORDS)
    QUALIFIED = auto()  # (statement, what follows its `for`, `if` or `where`)


@dataclass(slots=True, eq=False)
class Node:
    kind: Syntax
    source: Source
    part: range  # its tokens
    text: str = ""
    children: tuple[Node, ...] = ()
    sub: range | None = None
    sup: range | None = None
    primes: int = 0
    marks: tuple[int, ...] = ()
    error: ReadError | None = None

    def __repr__(self) -> str:
        scripts = [
            mark + "".join(self.source.at(part))
            for mark, part in (("_", self.sub), ("^", self.sup))
            if part is not None
        ]
        words = [self.text, *scripts, "'" * self.primes, *map(repr, self.children)]
        return f"{self.kind.name}({' '.join(filter(None, words))})"

    @property
    def span(self) -> Span:
        return self.source.span(self.part)

    @property
    def quote(self) -> str:
        return self.source.quote(self.part)

    @property
    def tokens(self) -> list[str]:
        return self.source.at(self.part)

    @property
    def gap(self) -> int:
        """The space before it."""
        return self.source.tokens[self.part.start].gap

    @property
    def signs(self) -> list[str]:
        return [self.source.texts[mark] for mark in self.marks]

    @property
    def has_scripts(self) -> bool:
        return self.sub is not None or self.sup is not None or bool(self.primes)

    @property
    def superscript(self) -> range | None:
        """The tokens of a name's or a bracket's superscript, with its caret and its braces."""
        if self.sup is None or self.kind not in (Syntax.NAME, Syntax.SCRIPTS):
            return None
        start = self.sup.start
        while self.source.texts[start - 1] == "{":
            start -= 1
        return range(start - 1, self.sup.stop + self.sup.start - start)

    @property
    def is_transposed(self) -> bool:
        """Whether its superscript is the mark of a transpose, and nothing else."""
        mark = self.source.at(self.sup) if self.sup and self.superscript else []
        return len(mark) == 1 and mark[0] in TRANSPOSES

    @property
    def inside(self) -> Node:
        return self.children[0]

    @property
    def head(self) -> Node:
        """The function of a call. Any other node is its own head."""
        return self.children[0] if self.kind is Syntax.CALL else self

    @property
    def argument(self) -> Node | None:
        return self.children[1] if self.kind is Syntax.CALL else None

    @property
    def word(self) -> str:
        """Its name, or that of its function, in upright type or not."""
        return word_of(self.head.text) or self.head.text

    @property
    def content(self) -> Node:
        """The argument of a call, without its bracket."""
        return self.children[1].unbracketed

    @property
    def unbracketed(self) -> Node:
        return self.unbraced.inside if self.is_bracket else self

    @property
    def unscripted(self) -> Node:
        node = self
        while node.kind in (Syntax.SCRIPTS, Syntax.FACTORIAL):
            node = node.inside
        return node

    @property
    def unbraced(self) -> Node:
        node = self
        while node.is_group("{"):
            node = node.inside
        return node

    @property
    def is_bracket(self) -> bool:
        """Whether it is a visible bracket, perhaps inside braces of its own."""
        return self.unbraced.is_group(*BRACKETS)

    def is_group(self, *openers: str) -> bool:
        return self.kind is Syntax.GROUP and self.text in openers

    def is_sign(self, *texts: str) -> bool:
        return self.kind is Syntax.SIGN and self.text in texts

    def split(self, *separators: str) -> list[Node]:
        """The items of a list with these separators. Any other node is one item."""
        if self.kind is Syntax.LIST and self.text in separators:
            return [item for child in self.children for item in child.split(*separators)]
        return [self]

    def parts(self, kind: Syntax) -> tuple[Node, ...]:
        """The terms of a SUM or the factors of a PRODUCT, which may be the node alone."""
        return self.children if self.kind is kind else (self,)

    def with_children(self, *children: Node) -> Node:
        if children == self.children:
            return self
        return replace(self, children=children)

    def walk(self) -> Iterator[Node]:
        """Parents first, and not into scripts."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)


def spanning(kind: Syntax, children: list[Node], text: str = "") -> Node:
    first, last = children[0], children[-1]
    return Node(kind, first.source, range(first.part.start, last.part.stop), text, tuple(children))


def product(factors: list[Node]) -> Node:
    return factors[0] if len(factors) == 1 else spanning(Syntax.PRODUCT, factors)


def unreadable(source: Source, part: range, error: ReadError) -> Node:
    return Node(Syntax.UNREADABLE, source, part, error=error)
