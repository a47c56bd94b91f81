"""Rows of terms and of factors."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

from derive.read import limits
from derive.read.errors import ReadError
from derive.read.shapes import algebra, entrywise
from derive.read.shapes.reader import Reader
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.terms import JOINTS as PRODUCT_SIGNS
from derive.read.tokens.cursor import Cursor
from derive.tree import Expr, Op

_TENSORS: dict[str, Callable[[Reader, Expr, Expr], Expr]] = {
    r"\odot": entrywise.product,
    r"\oslash": entrywise.quotient,
    r"\otimes": algebra.kronecker,
}


def signed(p: Reader, node: Node) -> Expr:
    if (sign := p.signs.get(node.text, node.text)) not in ("+", "-"):
        raise p.unexpected(node.part.start)
    value = p.read(node.inside)
    return value if sign == "+" else Expr(Op.NEG, (value,), value.shape, span=node.span)


def tensor(p: Reader, node: Node) -> Expr:
    left, *others = p.values(node.children)
    start, signs = node.part.start, node.signs
    for place, (sign, right) in enumerate(zip(signs, others, strict=True)):
        # A last division gives the same whichever way it is grouped.
        is_last_quotient = sign == r"\oslash" and signs[0] == r"\odot" and place == len(signs) - 1
        if sign != signs[0] and not is_last_quotient:
            before = p.source.quote(range(start, node.marks[place]))
            readings = f"({before}) {sign} …", rf"… {signs[0]} (… {sign} {p.quote(right)})"
            raise p.source.two_readings(range(start, node.children[place + 1].part.stop), *readings)
        left = _TENSORS[sign](p, left, right)
    return left


def product(p: Reader, nodes: list[Node]) -> Expr:
    """The factors, with their calls made, and the signs between them."""
    refuse_stray_signs(p, nodes)
    values = iter(p.values(node for node in nodes if not node.is_sign(*PRODUCT_SIGNS)))
    runs: list[list[Expr]] = [[]]
    signs: list[Node] = []
    for node in nodes:
        if node.is_sign(*PRODUCT_SIGNS):
            runs.append([])
            signs.append(node)
        else:
            runs[-1].append(next(values))
            if len(runs[-1]) > limits.DEPTH:
                raise p.error(f"A product is limited to {limits.DEPTH} factors.", node)
    start, factors = nodes[0].part.start, runs[0]
    stops = [*(sign.part.start for sign in signs[1:]), nodes[-1].part.stop]
    for sign, right, stop in zip(signs, runs[1:], stops, strict=False):
        part = range(start, stop)
        if sign.text == "/":
            if len(right) > 1:
                raise _loose_divisor(p, part, sign, right)
            factors = [entrywise.fraction(p, algebra.multiply(p, *factors), right[0])]
        elif sign.text == r"\cdot" and (dot := _dot_product(p, factors, right)):
            factors = [p.spanned(dot, part)]
        elif sign.text == "*" and not (factors[-1].shape.is_scalar or right[0].shape.is_scalar):
            a, b = p.quote(factors[-1]), p.quote(right[0])
            raise p.source.two_readings(part, f"{a} {b}", rf"{a} \odot {b}")
        else:
            factors += right
    return algebra.multiply(p, *factors)


def refuse_stray_signs(p: Reader, nodes: list[Node]) -> None:
    if nodes[0].is_sign(*PRODUCT_SIGNS):
        raise p.unexpected(nodes[0].part.start)
    if nodes[-1].is_sign(*PRODUCT_SIGNS):
        stop = nodes[-1].part.stop
        raise Cursor(p.source, range(stop, stop)).unexpected()
    for place, (a, b) in enumerate(pairwise(nodes)):
        if a.is_sign("*") and b.is_sign("*"):
            raise p.error("`**` is code, not LaTeX. Write a power with `^`.", a)
        if a.is_sign(*PRODUCT_SIGNS) and b.is_sign(*PRODUCT_SIGNS):
            raise p.unexpected(b.part.start)
        if b.kind is Syntax.SIGNED and not a.is_sign(*PRODUCT_SIGNS):
            raise p.error(f"`{a.quote}` is also a function. Put it in brackets before a sign.", a)
        if a.kind is Syntax.NUMBER and b.unscripted.kind is Syntax.NUMBER:
            raise p.error(r"Two numbers stand side by side. Join them, or add `\cdot`.", b.part[:1])
        if b.is_sign("/") and a.kind is Syntax.CALL and _is_open(a):
            _refuse_divided_operand(p, a, nodes[place + 2])


def _is_open(call: Node) -> bool:
    """Whether a function's operand has no bracket to end it."""
    operand = call.children[1]
    return not operand.is_bracket and not operand.unscripted.is_group("{")


def _refuse_divided_operand(p: Reader, call: Node, divisor: Node) -> None:
    r"""`\log a / \log b` is a quotient of logarithms, but `\log a / b` may be either."""
    head = divisor.unscripted.head
    if head.kind not in (Syntax.OPERATOR, Syntax.INTEGRAL) and not p.is_operator(head):
        name, a = call.head.quote, call.children[1].quote
        part = range(call.part.start, divisor.part.start + 1)
        raise p.source.two_readings(part, f"{name}({a} / …)", f"{name}({a}) / …")


def _loose_divisor(p: Reader, part: range, slash: Node, right: list[Expr]) -> ReadError:
    above, first = p.source.quote(range(part.start, slash.part.start)), p.quote(right[0])
    rest = " ".join(map(p.quote, right[1:]))
    readings = rf"\frac{{{above}}}{{{first} {rest}}}", rf"\frac{{{above}}}{{{first}}} {rest}"
    return p.source.two_readings(part, *readings)


def _dot_product(p: Reader, left: list[Expr], right: list[Expr]) -> Expr | None:
    if left[-1].shape.is_vector and right[-1].shape.is_vector:
        a, b = algebra.multiply(p, *left), algebra.multiply(p, *right)
        if a.shape == b.shape and a.shape.is_vector:
            return algebra.inner_product(p, a, b)
    return None
