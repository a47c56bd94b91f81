"""Expressions: sums, products and their factors. Tables in the other modules give the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from typing import TYPE_CHECKING

from derive.latex import latex
from derive.read import limits
from derive.read.errors import CycleError, ReadError, ShapeError, UnknownNameError
from derive.read.grammar import (
    algebra,
    binders,
    brackets,
    derivatives,
    functions,
    integers,
    integrals,
    optima,
    probability,
    references,
    scripts,
    sums,
)
from derive.read.grammar.indices import Indices
from derive.read.grammar.sizing import Sizing, is_unknown
from derive.read.grammar.trees import measure
from derive.read.names import Entry, Key, Kind
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.source import Source, excerpt
from derive.read.tokens.spelling import AT, is_digit, is_letter, word_of
from derive.read.tokens.vocabulary import words
from derive.results import Place
from derive.tree import SCALAR, Expr, Op, Shape, Span, build, walk

if TYPE_CHECKING:
    from derive.read.given.lines import Line
    from derive.read.given.scope import Scope

Reader = Callable[["Parser"], Expr]

_PREFIXES: dict[str, Reader] = {
    **brackets.PREFIXES,
    **binders.PREFIXES,
    **sums.PREFIXES,
    **integrals.PREFIXES,
    **derivatives.PREFIXES,
}
_BUILT_IN: dict[str, Reader] = {
    **functions.NAMES,
    **optima.NAMES,
    **derivatives.NAMES,
    **probability.NAMES,
}
_PROSE = words("for if when otherwise else where with is s.t. subject given")


class Parser(Cursor):
    def __init__(self, scope: Scope, source: Source, opaque: Mapping[Entry, Expr] | None = None):
        super().__init__(source)
        self.scope = scope
        self.opaque = dict(opaque or {})  # defined names that a derivative treats as variables
        self.local: dict[Key, Entry] = {}
        self.bound: dict[str, Entry] = {}  # by the name of its symbol
        self.sizing = Sizing()
        self.indices = Indices(self)
        self.depth = self.steps = 0
        self.varying: list[Expr] = []  # the variables of the enclosing derivative
        self.slice_at = -1  # the one position at which `x_{a:b}` may stand
        self.sizes: dict[int, tuple[int, int, Expr]] = {}
        self.uses: set[Entry] = set()
        self.called: dict[
            Line, Expr
        ] = {}  # definitions, as read for the shapes of their first call
        self.has_at = AT in source.vocabulary

    def read(self, part: range) -> Expr:
        return self.within(part, self.expression)

    def expression(self) -> Expr:
        terms = [self.signed_term()]
        while self.peek() in ("+", "-"):
            terms.append(self.signed_term())
        return algebra.add(self, terms)

    def signed_term(self) -> Expr:
        return self.signed(self.term)

    def signed(self, read: Callable[[], Expr]) -> Expr:
        minuses = []
        while (sign := self.peek()) in ("+", "-"):
            minuses += [self.pos] * (sign == "-")
            self.pos += 1
        expr = read()
        for start in reversed(minuses):
            expr = Expr(Op.NEG, (expr,), expr.shape, span=self.source.span(self.since(start)))
        return expr

    def term(self) -> Expr:
        if self.has_at and (evaluated := binders.evaluated_term(self)):
            return evaluated
        start, left, previous = self.pos, self.product(), ""
        while (sign := self.peek()) in (r"\odot", r"\otimes"):
            before = self.source.quote(self.since(start))
            self.pos += 1
            right = self.product()
            if previous and sign != previous:
                other = rf"… {previous} (… {sign} {self.quote(right)})"
                raise self.two_readings(self.since(start), f"({before}) {sign} …", other)
            combine = algebra.hadamard if sign == r"\odot" else algebra.kronecker
            left, previous = combine(self, left, right), sign
        return left

    def product(self) -> Expr:
        start, factors = self.pos, self.juxtaposed()
        while (sign := self.peek()) in ("/", r"\cdot", r"\times", "*"):
            if sign == "*" and self.peek(1) == "*":
                raise self.error("`**` is code, not LaTeX. Write a power with `^`.")
            middle, self.pos = self.pos, self.pos + 1
            is_signed = self.peek() in ("+", "-")
            right = [self.signed(self.factor)] if is_signed else []
            right += self.juxtaposed() if not is_signed or self.at_factor() else []
            if sign == "/":
                if len(right) > 1:
                    raise self._loose_divisor(start, middle, right)
                factors = [algebra.divide(self, algebra.multiply(self, *factors), right[0])]
            elif sign == r"\cdot" and (dot := self._dot_product(factors, right)):
                factors = [self.spanned(dot, start)]
            elif sign == "*" and not (factors[-1].shape.is_scalar or right[0].shape.is_scalar):
                a, b = self.quote(factors[-1]), self.quote(right[0])
                raise self.two_readings(self.since(start), f"{a} {b}", rf"{a} \odot {b}")
            else:
                factors += right
        return algebra.multiply(self, *factors)

    def _loose_divisor(self, start: int, slash: int, right: list[Expr]) -> ReadError:
        above, first = self.source.quote(range(start, slash)), self.quote(right[0])
        rest = " ".join(map(self.quote, right[1:]))
        readings = rf"\frac{{{above}}}{{{first} {rest}}}", rf"\frac{{{above}}}{{{first}}} {rest}"
        return self.two_readings(self.since(start), *readings)

    def _dot_product(self, left: list[Expr], right: list[Expr]) -> Expr | None:
        if left[-1].shape.is_vector and right[-1].shape.is_vector:
            a, b = algebra.multiply(self, *left), algebra.multiply(self, *right)
            if a.shape == b.shape and a.shape.is_vector:
                return algebra.inner_product(self, a, b)
        return None

    def juxtaposed(self) -> list[Expr]:
        factors = [self.factor()]
        while self.at_factor():
            if factors[-1].op is Op.NUMBER and is_digit(self.peek()):
                raise self.error(r"Two numbers stand side by side. Join them, or add `\cdot`.")
            factors.append(self.factor())
            if len(factors) > limits.DEPTH:
                raise self.error(f"A product is limited to {limits.DEPTH} factors.")
        if self.at_foreign():  # the product is cut short, so its shape would mislead
            raise self.unexpected()
        return factors

    def at_factor(self) -> bool:
        text = self.peek()
        if text in ("|", r"\|"):
            return brackets.opens(self)
        if text in _PREFIXES or is_digit(text):
            return True
        return is_letter(text) and word_of(text) not in _PROSE

    def factor(self) -> Expr:
        start = self.pos
        self.depth += 1
        self.steps += 1
        if self.steps > limits.NODES:
            raise self.error(f"This is past the limit of {limits.NODES:,} symbols. Split it up.")
        if self.depth > limits.NESTING:
            raise self.error(
                f"Nesting is limited to {limits.NESTING} levels. Name parts with `:=`."
            )
        expr = self.spanned(self.primary(), start)
        while self.peek() in ("^", "_", "'", "!"):
            expr = self.spanned(scripts.postfix(self, expr, start), start)
        self.depth -= 1
        # Written-out functions repeat their argument, so nesting them grows the tree quickly.
        return self.check_size(expr) if self.depth % 4 == 3 else expr

    def primary(self) -> Expr:
        text = self.peek()
        if read := _PREFIXES.get(text):
            return read(self)
        if is_digit(text) or (text == "." and is_digit(self.peek(1)) and self.touches(1)):
            return self.number()
        if not is_letter(text):
            raise self.unexpected()
        if (declared := references.declared(self)) is not None:
            return declared
        if read := self.built_in():
            return read(self)
        return references.undeclared(self)

    def built_in(self) -> Reader | None:
        """The reader of the built-in name that stands here."""
        return _BUILT_IN.get(references.built_in_name(self)[0])

    def number(self) -> Expr:
        start = self.pos
        digits = self.take()
        while self.touches() and (is_digit(self.peek()) or self._at_the_point(digits)):
            digits += self.take()
            if len(digits) > limits.DIGITS:
                raise self.error(f"A number is limited to {limits.DIGITS:,} digits.")
        if self.peek() in ("e", "E") and self.touches() and self.touches(1):
            signs = int(self.peek(1) in ("+", "-"))
            if is_digit(self.peek(1 + signs)) and self.touches(1 + signs):
                part = range(start, self.pos + 2 + signs)
                raise self.two_readings(part, rf"{digits} \times 10^{{…}}", rf"{digits} \cdot e …")
        return build.number(Fraction(digits) if "." in digits else int(digits))

    def _at_the_point(self, digits: str) -> bool:
        return self.peek() == "." and "." not in digits and is_digit(self.peek(1))

    def spanned(self, expr: Expr, start: int) -> Expr:
        span = self.source.span(range(start, self.pos))
        return expr if expr.span == span else expr.with_span(span)

    def quote(self, expr: Expr) -> str:
        return excerpt(self.source.text, expr.span) if expr.span else latex(expr)

    def place(self, span: Span | None) -> Place:
        return Place(self.source.text, *(span or self.source.span(range(self.pos - 1, self.pos))))

    def error_in(self, expr: Expr, message: str) -> ReadError:
        return ReadError(message, self.place(expr.span))

    def fresh(self, name: str, shape: Shape = SCALAR) -> Expr:
        """A symbol for a bound variable, apart from every declared or enclosing one."""
        taken = self.bound.keys() | {symbol.name for symbol in self.opaque.values()}
        number = next(n for n in range(1, len(taken) + 2) if f"{name}#{n}" not in taken)
        return build.symbol(f"{name}#{number}", shape)

    @contextmanager
    def binding(
        self, key: Key, symbol: Expr, *, integer: bool = False, value: Expr | None = None
    ) -> Iterator[None]:
        """Let a name stand for a bound symbol, or for a `value` in terms of it."""
        saved = self.local, self.bound
        entry = Entry(Kind.BOUND, key, symbol.name, is_read=True, shape=symbol.shape)
        entry.integer, entry.value = integer, value or symbol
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
            is_cause = isinstance(error, UnknownNameError | CycleError)
            raise (None if is_cause else self.indices.complaint()) or error from None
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
