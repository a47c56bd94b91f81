"""The rule for each kind of node and each built-in name, and the reader that applies them."""

from __future__ import annotations

from fractions import Fraction

from derive.read import limits
from derive.read.names.application import Takes, applied
from derive.read.names.entries import Line
from derive.read.shapes import (
    binders,
    brackets,
    counts,
    derivatives,
    dots,
    functions,
    integrals,
    lookup,
    members,
    normal,
    optima,
    probability,
    products,
    references,
    scripts,
    sums,
)
from derive.read.shapes.declarations import Declarations
from derive.read.shapes.reader import BuiltIn, Reader, Rule
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.written import Key
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.spelling import word_of
from derive.read.tokens.vocabulary import RELATIONS, words
from derive.tree import Expr, build

_BUILT_IN: dict[str, BuiltIn] = {**functions.NAMES, **optima.NAMES, **probability.NAMES}
_BUILT_IN |= normal.NAMES
_OPERATORS: dict[str, Rule] = {**sums.OPERATORS, **optima.OPERATORS, **derivatives.OPERATORS}
_OPERATOR_LETTERS = (r"\mathbb{E}", "E", r"\Gamma", r"\psi")
_PROSE = words("for if when otherwise else where with is s.t. subject given")


def _name(p: Reader, node: Node) -> Expr:
    """A name, or a call."""
    if node.head.kind is Syntax.DERIVATIVE:
        return derivatives.at_arguments(p, node)
    if (declared := references.declared(p, node)) is not None:
        return declared
    if word_of(node.head.text) in _PROSE:
        raise p.unexpected(node.part.start)
    built_in = _BUILT_IN.get(lookup.word(node.head))
    return (built_in.rule if built_in else references.undeclared)(p, node)


def _number(_: Reader, node: Node) -> Expr:
    return build.number(Fraction(node.text) if "." in node.text else int(node.text))


def _sign(p: Reader, node: Node) -> Expr:
    if node.text == r"\partial":
        message = r"Write a derivative as `\frac{\partial f}{\partial x}` or `\partial_x f`."
        raise p.error(message, node)
    if node.text != r"\infty" or node.has_scripts:
        raise p.unexpected(node.part.start)
    return build.INFINITY


def _operator(p: Reader, node: Node) -> Expr:
    if node.text not in _OPERATORS:
        raise p.unexpected(node.part.start)
    return _OPERATORS[node.text](p, node)


def _no_value(p: Reader, node: Node) -> Expr:
    """What is unreadable, or missing, or a statement or a list where a value must stand."""
    if node.error:
        raise node.error
    if node.kind is Syntax.EMPTY:
        raise Cursor(p.source, node.part).unexpected()
    first = node.inside.part.stop if node.children else node.part.start
    raise p.unexpected(next(iter(node.marks), first))


_FACTORS: dict[Syntax, Rule] = {
    **brackets.RULES,
    Syntax.NAME: _name,
    Syntax.CALL: _name,
    Syntax.NUMBER: _number,
    Syntax.SIGN: _sign,
    Syntax.FACTORIAL: scripts.factorial,
    Syntax.AT: binders.evaluated,
    Syntax.OPERATOR: _operator,
    Syntax.INTEGRAL: integrals.integral,
    Syntax.DERIVATIVE: derivatives.quotient,
}
_ROWS: dict[Syntax, Rule] = {
    Syntax.SUM: lambda p, node: dots.total(p, node.children),
    Syntax.SIGNED: products.signed,
    Syntax.TENSOR: products.tensor,
}


class TextReader(Reader):
    depth = steps = 0

    def read(self, text: Node | range) -> Expr:
        value = self.argument(text)
        return members.as_number(self, value) if self.scope.has_sets else value

    def argument(self, text: Node | range) -> Expr:
        node = self.tree(text)
        if rule := _ROWS.get(node.kind):
            return rule(self, node)
        factors = counts.joined(self.factors(node))
        if len(factors) > 1 and any(map(dots.is_dots, factors)):
            return dots.product(self, factors)
        if len(factors) > 1:
            return products.product(self, factors)
        node = factors[0]
        return _ROWS[node.kind](self, node) if node.kind in _ROWS else self._factor(node)

    def _factor(self, node: Node) -> Expr:
        self.steps += 1
        if self.steps > limits.NODES:
            message = f"This is past the limit of {limits.NODES:,} symbols. Split it up."
            raise self.error(message, self.source.whole)
        self.depth += 1
        try:
            expr = self.spanned(_FACTORS.get(node.kind, _no_value)(self, node), node.part)
        finally:
            self.depth -= 1
        # Written-out functions repeat their argument, so nesting them grows the tree quickly.
        return self.check_size(expr) if self.depth % 4 == 3 else expr

    def factors(self, node: Node) -> list[Node]:
        if node.kind in (Syntax.NAME, Syntax.NUMBER, Syntax.CALL, Syntax.SIGNED):
            return [node]
        return applied(node.parts(Syntax.PRODUCT), self)

    def knows(self, base: str) -> bool:
        if len(base) == 1:
            return lookup.entry(self, Key(base)) is not None
        return base in self.scope.bases

    def takes(self, name: Node, following: Node | None) -> Takes:
        if found := lookup.find(self, name):
            return Takes.ARGUMENTS if found.entry.takes_arguments else Takes.NOTHING
        word = lookup.word(name)
        if word not in _BUILT_IN:
            return Takes.NOTHING
        if word in functions.INDICATORS:
            inside = following.unscripted.unbraced.children[:1] if following else ()
            is_event = inside and self.source.find(inside[0].part, RELATIONS)
            return Takes.BRACKET if is_event and not name.has_scripts else Takes.NOTHING
        return Takes.BRACKET if len(name.text) == 1 and word != "e" else _BUILT_IN[word].takes

    def is_operator(self, name: Node) -> bool:
        word = lookup.word(name)
        is_named = (len(word) > 1 and word.isalpha()) or word in _OPERATOR_LETTERS
        return is_named and word in _BUILT_IN and name.text not in self.scope.bases


def line_reader(scope: Declarations, line: Line) -> Reader:
    p = TextReader(scope, line.source)
    p.uses, p.called = line.uses, line.called
    return p
