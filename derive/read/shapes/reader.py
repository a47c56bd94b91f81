"""The state of reading one text. The rules that it applies are in `rules.py`."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from derive.read import limits
from derive.read.errors import (
    CycleError,
    NotIntegerError,
    ReadError,
    ShapeError,
    UnknownNameError,
    combined,
)
from derive.read.names.application import Takes
from derive.read.names.entries import Entry, Kind, Line
from derive.read.shapes import integers
from derive.read.shapes.declarations import Declarations
from derive.read.shapes.indices import Indices
from derive.read.shapes.shaper import Shaper
from derive.read.shapes.sizing import is_unknown
from derive.read.shapes.trees import measure
from derive.read.syntax.nodes import Node
from derive.read.syntax.parser import parse
from derive.read.syntax.written import Key
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.source import Source
from derive.tree import SCALAR, Expr, Shape, build, walk

_T = TypeVar("_T")
_Item = TypeVar("_Item")
Rule = Callable[["Reader", Node], Expr]


class BuiltIn(NamedTuple):
    """A name that means something unless it is declared. `rule` gets the name, or its call."""

    rule: Rule
    takes: Takes = Takes.BRACKET


class Reader(Shaper):
    def __init__(self, scope: Declarations, source: Source) -> None:
        super().__init__(source.text)
        self.source = source
        self.texts = source.texts
        self.scope = scope
        self.opaque: dict[Entry, Expr] = {}  # defined names that a derivative treats as variables
        self.local: dict[Key, Entry] = {}
        self.bound: dict[str, Entry] = {}  # by the name of its symbol
        self.indices = Indices()
        self.varying: list[Expr] = []  # the variables of the enclosing derivative
        self.sizes: dict[int, tuple[int, int, Expr]] = {}
        self.signs: dict[str, str] = {}  # what `\pm` and `\mp` stand for in this reading
        self.uses: set[Entry] = set()
        self.called: dict[Line, Expr] = {}  # definitions, as read for their first call

    @abstractmethod
    def read(self, text: Node | range) -> Expr:
        """The value of a node, or of a stretch of tokens such as a script."""

    @abstractmethod
    def argument(self, text: Node | range) -> Expr:
        """As `read`, but it may be a member of a finite set. The caller checks which."""

    @abstractmethod
    def factors(self, node: Node) -> list[Node]:
        """The factors of a product with their calls made. Any other node is one factor."""

    @abstractmethod
    def is_operator(self, name: Node) -> bool:
        """Whether it is a built-in function with a name of its own, and not just a letter."""

    def tree(self, text: Node | range) -> Node:
        return text if isinstance(text, Node) else parse(self.source, text)

    def alone(self, text: Node | range) -> Node:
        """The one name or call that a text is, or else its tree."""
        factors = self.factors(node := self.tree(text))
        return factors[0] if len(factors) == 1 else node

    def each(self, read: Callable[[_Item], _T], items: Iterable[_Item]) -> list[_T]:
        """Read them all even if some fail, so that every error comes at once."""
        results, errors = [], []
        for item in items:
            try:
                results.append(read(item))
            except ReadError as error:
                errors.append(error)
        if errors:
            raise combined(errors)
        return results

    def values(self, texts: Iterable[Node | range]) -> list[Expr]:
        return self.each(self.read, texts)

    def require(self, entry: Entry) -> None:
        self.uses.add(entry)
        self.scope.require(entry)

    def error(self, message: str, text: Node | range) -> ReadError:
        return self.source.error(text.part if isinstance(text, Node) else text, message)

    def unexpected(self, position: int) -> ReadError:
        return Cursor(self.source, range(position, position + 1)).unexpected()

    def spanned(self, expr: Expr, part: range) -> Expr:
        span = self.source.span(part)
        return expr if expr.span == span else expr.with_span(span)

    def fresh(self, name: str, shape: Shape = SCALAR) -> Expr:
        """A symbol for a bound variable, apart from every declared or enclosing one."""
        taken = self.bound.keys() | {symbol.name for symbol in self.opaque.values()}
        number = next(n for n in range(1, len(taken) + 2) if f"{name}#{n}" not in taken)
        return build.symbol(f"{name}#{number}", shape)

    @contextmanager
    def binding(
        self,
        key: Key,
        symbol: Expr,
        *,
        integer: bool = False,
        value: Expr | None = None,
        member_of: Entry | None = None,
    ) -> Iterator[None]:
        """Let a name stand for a bound symbol, or for a `value` in terms of it."""
        saved = self.local, self.bound
        entry = Entry(Kind.BOUND, key, symbol.name, is_read=True, shape=symbol.shape)
        entry.integer, entry.value, entry.member_of = integer, value or symbol, member_of
        self.local, self.bound = {**self.local, key: entry}, {**self.bound, symbol.name: entry}
        try:
            yield
        finally:
            self.local, self.bound = saved

    @contextmanager
    def complaining(self) -> Iterator[None]:
        """Report an undeclared letter that was taken for an index, not what followed from it."""
        try:
            yield
        except ReadError as error:
            if not (complaint := self.indices.complaint()):
                raise
            causes = [c for c in error.causes if isinstance(c, UnknownNameError | CycleError)]
            raise combined(causes or [complaint]) from None
        if complaint := self.indices.complaint():
            raise complaint

    @contextmanager
    def blaming(self, part: range) -> Iterator[None]:
        """A misfit within a declaration is a fault of that line, and not of the statement."""
        try:
            yield
        except ShapeError as error:
            raise self.error(error.message, part) from None

    def entry_of(self, name: str) -> Entry | None:
        """What a symbol's name refers to."""
        return self.bound.get(name) or self.indices.named(name) or self.scope.by_name.get(name)

    def is_integer(self, expr: Expr) -> bool:
        def is_integer_name(name: str) -> bool:
            entry = self.entry_of(name)
            return entry.integer if entry else "#" in name  # the index of a sum inside `expr`

        return integers.is_integer(expr, is_integer_name)

    def not_integer(self, expr: Expr, what: str) -> ReadError:
        message = f"{what} must be an integer, and `{self.quote(expr)}` need not be."
        mend = r"Declare its letters in `\mathbb{N}`."
        error = NotIntegerError(f"{message} {mend}", self.place(expr.span))
        error.names = frozenset(letters.letters if (letters := integers.polynomial(expr)) else ())
        return error

    def is_natural(self, name: str) -> bool:
        return bool((entry := self.entry_of(name)) and entry.natural)

    def check_size(self, expr: Expr) -> Expr:
        nodes, depth = measure(expr, self.sizes)
        if nodes > limits.NODES or depth > limits.DEPTH:
            raise self.error_in(
                expr,
                f"With its definitions written out, this is past the limit of {limits.NODES:,}"
                f" symbols or {limits.DEPTH} levels. Split the claim into smaller ones.",
            )
        return expr

    def finish(self, expr: Expr) -> Expr:
        """Fill in the sizes that were taken from their place."""
        self.check_size(expr)
        if not self.sizing.count:
            return expr
        if not self.sizing.settle():
            raise ShapeError("No size of `I` or `0` makes the shapes fit.", self.place(expr.span))
        expr = self.sizing.fill(expr)
        unsized = [node for node in walk(expr) if not node.args and is_unknown(node.shape)]
        if unsized or self.sizing.waiting:
            node = unsized[0] if unsized else expr
            message = f"Nothing says how large `{self.quote(node)}` is."
            raise self.error_in(node, rf"{message} State it, as in `I_n` or `\mathbf{{1}}_n`.")
        return expr
