"""A stretch of tokens as a row of atoms, as in TeX: numbers, names, groups and signs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from derive.read import limits
from derive.read.errors import ReadError
from derive.read.syntax.nodes import Node, Syntax, unreadable
from derive.read.tokens import vocabulary as v
from derive.read.tokens.cursor import Cursor, is_unknown_command
from derive.read.tokens.layout import CLOSERS
from derive.read.tokens.source import DIFFERENTIALS, Source, letter_run
from derive.read.tokens.spelling import AT, CELL, OPEN, ROW, is_digit, is_letter, upright

DERIVATIVE_SIGNS = (r"\partial", *DIFFERENTIALS)
_SCRIPTED_SIGNS = {AT, r"\infty", *v.BARS, *v.BIG_OPERATORS, r"\nabla", r"\partial"}
_OPERATOR_WORDS = v.words("lim max min sup inf argmax argmin")
_JOINTS = v.RELATIONS | v.OTHER_RELATIONS | v.CONNECTIVES

Parse = Callable[[range], Node]


class Atoms(Cursor):
    def __init__(self, source: Source, part: range, parse: Parse) -> None:
        super().__init__(source, part)
        self.parse = parse

    def all(self) -> list[Node]:
        row: list[Node] = []
        while self.pos < self.end:
            start = self.pos
            try:
                if self.texts[start] == "{" and (inner := self._without_braces(row)) is not None:
                    row += inner
                else:
                    row.append(self._scripted(self._nucleus()))
            except ReadError as error:
                self.pos = max(self.pos, self.source.partner.get(start, start) + 1)
                row.append(unreadable(self.source, self.since(start), error))
        return row

    def _node(self, kind: Syntax, start: int, text: str = "", *children: Node) -> Node:
        return Node(kind, self.source, range(start, self.pos), text, children)

    def _without_braces(self, row: list[Node]) -> list[Node] | None:
        """Braces print nothing, so those that cut through a sum or a relation do not group."""
        stop = self.source.partner[self.pos]
        inside = range(self.pos + 1, stop)
        is_scripted = stop + 1 < self.end and self.texts[stop + 1] in ("^", "_")
        if is_scripted or self.source.find(inside, (r"\over", r"\choose")):
            return None
        follows_operand = bool(row) and ends_operand(row[-1])
        if inside and not (
            (self.texts[inside.start] in v.INFIXES and follows_operand)
            or (self.texts[stop - 1] in v.INFIXES and self.texts[stop - 2] not in ("^", "_"))
            or self.source.find(inside, _JOINTS)
            or all(text in v.BARS or text in (",", "{", "}") for text in self.source.at(inside))
        ):
            return None
        self.pos = stop + 1
        return Atoms(self.source, inside, self.parse).all()

    def _nucleus(self) -> Node:
        start, text = self.pos, self.texts[self.pos]
        if is_letter(text):
            return self._name()
        if is_digit(text) or (text == "." and is_digit(self.peek(1)) and self.touches(1)):
            return self._number()
        if text.startswith(r"\begin{"):
            return self._grid()
        if text in CLOSERS:
            self.pos = self.source.partner[start] + 1
            inside = self.parse(range(start + 1, self.pos - 1))
            if text == OPEN and self.accept(AT):
                return self._node(Syntax.AT, start, "", inside)
            if text == "{" and {r"\over", r"\choose"} & {*inside.signs}:
                return replace(inside, part=self.since(start))
            return self._node(Syntax.GROUP, start, text, inside)
        self.pos += 1
        if text in (r"\frac", r"\binom"):
            above, below = self._part(start), self._part(start)
            if text == r"\frac":
                return quotient(self.source, self.since(start), above, below, self.parse)
            return self._node(Syntax.BINOMIAL, start, "", self.parse(above), self.parse(below))
        if text == r"\sqrt":
            return self._root(start)
        if is_unknown_command(text):
            while self.peek() == "{" and self.touches():
                self.group()
            return self._node(Syntax.NAME, start, " ".join(self.source.at(self.since(start))))
        return self._node(Syntax.SIGN, start, text)

    def _name(self) -> Node:
        start = self.pos
        word = letter_run(self.source, start, self.end) if self.touches(1) else ""
        if word in _OPERATOR_WORDS and self.peek(len(word)) == "_":
            self.pos += len(word)
            return self._node(Syntax.NAME, start, upright(word))
        return self._node(Syntax.NAME, start, self.take())

    def _number(self) -> Node:
        start, digits = self.pos, self.take()
        while self.touches() and (is_digit(self.peek()) or self._at_the_point(digits)):
            digits += self.take()
        if len(digits) > limits.DIGITS:
            raise self.error(f"A number is limited to {limits.DIGITS:,} digits.", self.since(start))
        if self.peek() in ("e", "E") and self.touches() and self.touches(1):
            signs = int(self.peek(1) in ("+", "-"))
            if is_digit(self.peek(1 + signs)) and self.touches(1 + signs):
                self.pos += 2 + signs
                readings = rf"{digits} \times 10^{{…}}", rf"{digits} \cdot e …"
                raise self.source.two_readings(self.since(start), *readings)
        return self._node(Syntax.NUMBER, start, digits)

    def _at_the_point(self, digits: str) -> bool:
        return self.peek() == "." and "." not in digits and is_digit(self.peek(1))

    def _part(self, command: int) -> range:
        if not self.peek() or self.peek() in v.INFIXES or not (part := self.argument()):
            message = f"`{self.source.quote(self.since(command))}` lacks a part."
            mend = f"Write `{self.texts[command]}{{a}}{{b}}`."
            raise self.error(f"{message} {mend}", self.since(command))
        return part

    def _root(self, start: int) -> Node:
        degree = [self.parse(self.group())] if self.peek() == "[" else []
        first, inside = self.pos, self.argument()
        goes_on = self.touches() and (is_digit(self.peek()) or self.peek() == ".")
        if is_digit(self.texts[first]) and goes_on:
            raise self.error(r"Put what is under the root in braces: `\sqrt{…}`.")
        return self._node(Syntax.ROOT, start, "", self.parse(inside), *degree)

    def _grid(self) -> Node:
        start, name = self.pos, self.peek().removeprefix(r"\begin{")[:-1]
        rows = [
            Node(Syntax.LIST, self.source, row, CELL, tuple(map(self._cell, cells)))
            for row in self.source.split(self.group(), ROW)
            if row and (cells := self.source.split(row, CELL))
        ]
        if not rows:
            raise self.error("This environment is empty.", self.since(start))
        return self._node(Syntax.GRID, start, name, *rows)

    def _cell(self, part: range) -> Node:
        is_punctuated = part and self.texts[part[-1]] in (",", ".", ";")
        return self.parse(part[:-1] if is_punctuated else part)

    def _scripted(self, node: Node) -> Node:
        if node.kind is Syntax.SIGN and node.text not in _SCRIPTED_SIGNS:
            return node
        start = node.part.start
        if node.kind in (Syntax.NAME, Syntax.SIGN, Syntax.AT):
            self._take_scripts(node)
        while self.peek() in ("^", "_", "'", "!"):
            if self.accept("!"):
                is_apart = self.source.tokens[self.pos - 1].gap
                if self.peek() == "!" or (self.peek() == "=" and self.touches() and is_apart):
                    raise self.error(r"`!!` and `!=` are not read. Write a product, or `\ne`.")
                node = self._node(Syntax.FACTORIAL, start, "", node)
            else:
                node = self._take_scripts(self._node(Syntax.SCRIPTS, start, "", node))
        return node

    def _take_scripts(self, node: Node) -> Node:
        if self.peek() in ("^", "_", "'"):
            node.sub, node.sup, node.primes = self.decorations()
            node.part = self.since(node.part.start)
        return node


def ends_operand(atom: Node) -> bool:
    if atom.kind is Syntax.SIGN:
        return atom.text in (r"\infty", r"\dots", "?", AT, "|", r"\|", r"\rvert", r"\rVert")
    return not is_function_word(atom) and not is_bare_derivative(atom)


def is_function_word(atom: Node) -> bool:
    return atom.kind is Syntax.NAME and atom.text in v.FUNCTION_TOKENS


def is_bare_derivative(atom: Node) -> bool:
    r"""`\frac{d}{dx}`, which has yet to take what follows it."""
    return atom.kind is Syntax.DERIVATIVE and atom.inside.kind is Syntax.EMPTY


def quotient(source: Source, part: range, above: range, below: range, parse: Parse) -> Node:
    """A fraction, or the derivative that it spells."""
    texts = source.texts
    is_derivative = bool(above) and len(below) > 1
    is_derivative = is_derivative and {texts[above[0]], texts[below[0]]} <= {*DERIVATIVE_SIGNS}
    if is_derivative and texts[below[0]] == "d":
        after = texts[below[1]]
        is_name = is_letter(after) or after == "{" or is_unknown_command(after)
        is_derivative = is_name and not source.find(below, ("+", "-"))
    if not is_derivative:
        return Node(Syntax.FRACTION, source, part, "", (parse(above), parse(below)))
    top, sign = Cursor(source, above[1:]), texts[below[0]]
    order = top.script() if top.peek() == "^" else None
    marks = [i for i in source.find(below, (sign,)) if texts[i - 1] not in ("_", "^", sign)]
    stops = [*marks[1:], below.stop]
    variables = [parse(range(mark + 1, stop)) for mark, stop in zip(marks, stops, strict=False)]
    return Node(Syntax.DERIVATIVE, source, part, "", (parse(top.rest), *variables), sup=order)
