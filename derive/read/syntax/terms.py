"""A row of atoms as an expression: sums, products, and how far each operator reaches."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from derive.read import limits
from derive.read.syntax import atoms
from derive.read.syntax.nodes import Node, Syntax, product, spanning, unreadable
from derive.read.tokens import vocabulary as v
from derive.read.tokens.lexer import THIN
from derive.read.tokens.source import DIFFERENTIALS, Source
from derive.read.tokens.spelling import AT, is_letter, upright, word_of

SIGNS = ("+", "-", r"\pm", r"\mp")
JOINTS = ("/", "*", r"\cdot", r"\times")
_TENSORS = (r"\odot", r"\oslash", r"\otimes")
_EXTREMES = ("max", "min", "sup", "inf")
_BINDERS = {r"\int", *map(upright, ("max", "min", "lim"))}


class Terms:
    def __init__(
        self, source: Source, row: list[Node], position: int, parse: atoms.Parse, depth: int = 0
    ) -> None:
        self.source, self.row, self.parse = source, row, parse
        self.start = position
        self.at, self.end = 0, len(row)
        self.depth = depth  # of the operators around it
        self.has_bar = any(atom.is_sign(AT) for atom in row) if AT in source.vocabulary else False

    def sum(self) -> Node:
        terms = [self._signed(self._term)]
        while self._sees(*SIGNS):
            terms.append(self._signed(self._term))
        return terms[0] if len(terms) == 1 else spanning(Syntax.SUM, terms)

    def _sees(self, *signs: str) -> bool:
        return self.at < self.end and self.row[self.at].is_sign(*signs)

    def _take(self) -> Node:
        self.at += 1
        return self.row[self.at - 1]

    def _empty(self) -> Node:
        position = self.row[self.at - 1].part.stop if self.at else self.start
        return Node(Syntax.EMPTY, self.source, range(position, position))

    def _until(self, end: int, read: Callable[[], Node]) -> Node:
        outer, self.end = self.end, end
        node, self.end = read(), outer
        return node

    def _signed(self, read: Callable[[], Node]) -> Node:
        signs = []
        while self._sees(*SIGNS):
            signs.append(self._take())
        node = read()
        for sign in reversed(signs):
            part = range(sign.part.start, node.part.stop)
            node = Node(Syntax.SIGNED, self.source, part, sign.text, (node,))
        return node

    def _term(self) -> Node:
        products, marks = [self._product(self._evaluated())], []
        while self._sees(*_TENSORS):
            marks.append(self._take().part.start)
            products.append(self._product([]))
        if not marks:
            return products[0]
        return replace(spanning(Syntax.TENSOR, products), marks=tuple(marks))

    def _evaluated(self) -> list[Node]:
        """The bar of `f|_{x = a}` takes all of the term before it."""
        for place in range(self.at, self.end) if self.has_bar else ():
            if (bar := self.row[place]).is_sign(*SIGNS):
                break
            if bar.is_sign(AT):
                body = self._until(place, self._term)
                self.at = place + 1
                part = range(body.part.start, bar.part.stop)
                return [replace(bar, kind=Syntax.AT, text="", part=part, children=(body,))]
        return []

    def _product(self, factors: list[Node]) -> Node:
        while self.at < self.end and not self._sees(*_TENSORS):
            if not self._sees(*SIGNS):
                factors.append(self._factor())
            elif factors and (factors[-1].is_sign(*JOINTS) or atoms.is_function_word(factors[-1])):
                factors.append(self._signed(self._factor))
            else:
                break
        return product(factors) if factors else self._empty()

    def _factor(self) -> Node:
        if self.at >= self.end:
            return self._empty()
        atom = self._slashed() or self._take()
        word = word_of(atom.text) if atom.kind is Syntax.NAME else ""
        if word == "arg" and self.at < self.end and word_of(self.row[self.at].text) in _EXTREMES:
            rest = self._take()
            word += word_of(rest.text)
            atom = replace(rest, text=upright(word), part=range(atom.part.start, rest.part.stop))
        if atom.is_sign(r"\int"):
            return self._nested(atom, lambda: self._integral(atom))
        if atoms.is_bare_derivative(atom):
            return self._nested(atom, lambda: self._reaching(atom, self._signed(self._term)))
        is_named = word == "lim" or (atom.sub is not None and word.removeprefix("arg") in _EXTREMES)
        is_partial = atom.is_sign(r"\partial") and atom.sub is not None
        if is_named or is_partial or atom.is_sign(r"\nabla", *v.BIG_OPERATORS):
            operator = replace(atom, kind=Syntax.OPERATOR, text=word or atom.text)
            return self._nested(atom, lambda: self._reaching(operator, self._body(operator)))
        return atom

    def _nested(self, operator: Node, read: Callable[[], Node]) -> Node:
        if self.depth >= limits.NESTING:
            message = f"Nesting is limited to {limits.NESTING} levels. Name parts with `:=`."
            return unreadable(self.source, operator.part, self.source.error(operator.part, message))
        self.depth += 1
        node = read()
        self.depth -= 1
        return node

    def _reaching(self, operator: Node, body: Node) -> Node:
        part = range(operator.part.start, body.part.stop)
        return replace(operator, part=part, children=(body, *operator.children[1:]))

    def _body(self, operator: Node) -> Node:
        if operator.text.startswith("arg"):
            return self.sum()
        end = self._next_product(operator) if operator.text == r"\prod" else self.end
        body = self._until(end, lambda: self._signed(self._term))
        if operator.text in _EXTREMES and self._sees(*SIGNS) and self._outlives_term(operator):
            return spanning(Syntax.SUM, [body, *self.sum().parts(Syntax.SUM)])
        return body

    def _next_product(self, operator: Node) -> int:
        r"""Where a `\prod` over the same letter starts: it stands beside this one, not inside."""
        for place in range(self.at + 1, self.end) if operator.sub else ():
            if (atom := self.row[place]).is_sign(*SIGNS):
                break
            if atom.is_sign(r"\prod") and self._start(atom.sub) == self._start(operator.sub):
                return place - self.row[place - 1].is_sign(r"\cdot", r"\times")
        return self.end

    def _start(self, script: range | None) -> list[str]:
        return self.source.at(script[:2]) if script else []

    def _outlives_term(self, optimum: Node) -> bool:
        """Whether its variable occurs in the terms after its first."""
        letters = bound_letters(self.source, optimum.sub or range(0))
        for position in range(self.row[self.at].part.start, self.row[self.end - 1].part.stop):
            if (text := self.source.texts[position]) in letters or text in _BINDERS:
                return text in letters
        return False

    def _slashed(self) -> Node | None:
        r"""`df/dx` and `\partial / \partial x`."""
        first = self.row[self.at]
        if first.text not in atoms.DERIVATIVE_SIGNS or first.sub is not None:
            return None
        near = range(self.at, min(self.end, self.at + limits.DEPTH))
        slash = next((place for place in near if self.row[place].is_sign("/", *SIGNS)), None)
        if slash is None or self.row[slash].text != "/":
            return None
        stop = slash + 1
        while stop + 1 < self.end and self.row[stop].text == first.text:
            if self.row[stop + 1].kind is not Syntax.NAME:
                break
            stop += 2
        if stop == slash + 1:
            return None
        middle, part = self.row[slash].part[0], range(first.part[0], self.row[stop - 1].part.stop)
        above, below = range(part.start, middle), range(middle + 1, part.stop)
        node = atoms.quotient(self.source, part, above, below, self.parse)
        if node.kind is not Syntax.DERIVATIVE:
            return None
        self.at = stop
        return node

    def _integral(self, sign: Node) -> Node:
        place = self._differential()
        if place is None:
            body, variable = self._signed(self._term), self._empty()
        elif place == self.at and self._leads(place + 2):
            variable, self.at = self.row[place + 1], place + 2
            body = self._term()
        else:
            body, variable = self._until(place, self.sum), self.row[place + 1]
            self.at = place + 2
        part = range(sign.part.start, self.row[self.at - 1].part.stop)
        children = body, variable.unbraced
        return replace(sign, kind=Syntax.INTEGRAL, text="", part=part, children=children)

    def _differential(self) -> int | None:
        """The place of the `d` that ends the integral which has just begun."""
        inner = 0
        for place in range(self.at, self.end):
            inner += self.row[place].is_sign(r"\int")
            if self._is_differential(place) and (inner or not self._is_factor(place)):
                if not inner:
                    return place
                inner -= 1
        return None

    def _is_differential(self, place: int) -> bool:
        sign = self.row[place]
        if sign.kind is not Syntax.NAME or sign.text not in DIFFERENTIALS or sign.has_scripts:
            return False
        following = self.row[place + 1] if place + 1 < self.end else sign
        return following is not sign and (following.kind is Syntax.NAME or following.is_group("{"))

    def _is_factor(self, place: int) -> bool:
        r"""A d that stands apart, as in `c d x \, dx`, is a factor if a differential follows."""
        sign = self.row[place]
        if sign.text != "d" or sign.gap >= THIN or not self.row[place + 1].gap:
            return False
        later = (a for a in self.row[place + 1 : self.end] if a.text in (r"\int", *DIFFERENTIALS))
        following = next(later, None)
        return following is not None and following.text != r"\int" and following.gap >= THIN

    def _leads(self, place: int) -> bool:
        r"""Whether the integrand follows the differential, as in `\int dx \, f(x)`."""
        if place >= self.end or self.row[place].text in DIFFERENTIALS:
            return False
        return not self.row[place].is_sign(*SIGNS, *JOINTS, *_TENSORS)


def bound_letters(source: Source, script: range) -> set[str]:
    """The letters that an operator's subscript binds, as far as its form shows."""
    letters = set()
    for piece in source.split(source.split(script, ":", r"\mid", upright("s.t."))[0], ","):
        sides = source.split(piece, *v.RELATIONS, r"\to")
        for side in sides[1:-1] or sides:
            if found := [text for text in source.at(side) if is_letter(text)]:
                letters.add(found[0])
                if len(sides) < 3:
                    break
    return letters
