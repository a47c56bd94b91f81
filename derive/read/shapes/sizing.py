"""The sizes that `I`, `0` and a vector of ones take from their place."""

from __future__ import annotations

from collections import Counter

from derive.tree import ONE, Expr, Op, Shape, Size, build
from derive.tree.walk import transform

_UNKNOWN = "?"
_MINUS = Size.of(-1)
_SAME_ON_A_SCALAR = (
    Op.TRANSPOSE,
    Op.TRACE,
    Op.DETERMINANT,
    Op.DIAGONAL,
    Op.DIAGONAL_MATRIX,
    Op.VEC,
)


def is_unknown(shape: Shape) -> bool:
    return any(letter[0] == _UNKNOWN for letter in shape.letters)


def minus(a: Size, b: Size) -> Size:
    return a.plus(b.times(_MINUS))


class Sizing:
    """Unknown sizes are letters that no user can write, solved for as shapes meet."""

    def __init__(self) -> None:
        self.count = 0
        self.solved: dict[str, Size] = {}
        self.proper: set[str] = set()  # the sizes of what is known to be no scalar
        self.waiting: list[tuple[Size, Size]] = []

    def unknown(self, *, may_be_one: bool = True) -> Size:
        self.count += 1
        name = f"{_UNKNOWN}{self.count}"
        self.proper.update(() if may_be_one else [name])
        return Size.of(name)

    def size(self, size: Size) -> Size:
        if not any(name in self.solved for names, _ in size.terms for name in names):
            return size
        total = Size(())
        for names, count in size.terms:
            term = Size.of(count)
            for name in names:
                if name in self.solved:
                    self.solved[name] = self.size(self.solved[name])
                term = term.times(self.solved.get(name) or Size.of(name))
            total = total.plus(term)
        return total

    def shape(self, shape: Shape) -> Shape:
        return Shape(self.size(shape.rows), self.size(shape.columns)) if self.solved else shape

    def current(self, expr: Expr) -> Expr:
        """`expr` with what is known by now of its own shape."""
        shape = self.shape(expr.shape)
        if shape == expr.shape:
            return expr
        return Expr(expr.op, expr.args, shape, expr.name, expr.value, expr.span)

    def same_shape(self, a: Shape, b: Shape) -> bool:
        return a == b or (self.same(a.rows, b.rows) and self.same(a.columns, b.columns))

    def same(self, a: Size, b: Size) -> bool:
        """Make two sizes equal, if they can be."""
        if a == b or not (gap := minus(self.size(a), self.size(b))).terms:
            return True
        unknowns = sorted((name for name in gap.letters if name[0] == _UNKNOWN), reverse=True)
        for name in unknowns:
            value = _solve(gap, name)
            if value is not None and not (value == ONE and name in self.proper):
                self.proper.update(value.letters if name in self.proper else ())
                self.solved[name] = value
                return True
        if len(unknowns) > 1 or any(names.count(n) > 1 for names, _ in gap.terms for n in unknowns):
            self.waiting.append((a, b))
            return True
        return False

    def settle(self) -> bool:
        """Take up the equations that had too many unknowns. False if one cannot hold."""
        while True:
            waiting, self.waiting = self.waiting, []
            if not all(self.same(a, b) for a, b in waiting):
                return False
            if len(self.waiting) == len(waiting):
                return True

    def fill(self, expr: Expr) -> Expr:
        return transform(expr, self._filled) if self.count else expr

    def _filled(self, node: Expr) -> Expr:
        node = self.current(node)
        if not node.shape.is_scalar:
            return node
        if node.op in (Op.IDENTITY, Op.ONES, Op.ZEROS):
            return build.number(node.op is not Op.ZEROS).with_span(node.span)
        if node.op in _SAME_ON_A_SCALAR and node.args[0].shape.is_scalar:
            return node.args[0]
        if node.op is Op.INVERSE:
            return build.inverse(node.args[0]).with_span(node.span)
        if node.op is Op.MATRIX_EXP:
            return build.function("exp", *node.args).with_span(node.span)
        if node.op is Op.MATRIX_POWER:
            return build.power(*node.args).with_span(node.span)
        return node


def _solve(gap: Size, name: str) -> Size | None:
    """The positive size for `name` that makes `gap` zero, if it stands in just one term."""
    own = [(names, count) for names, count in gap.terms if name in names]
    if len(own) > 1 or own[0][0].count(name) > 1:
        return None
    divisor, scale = Counter(own[0][0]) - Counter([name]), -own[0][1]
    value = Size(())
    for names, count in gap.terms:
        if name not in names:
            if count % scale or count // scale < 0 or divisor - Counter(names):
                return None
            rest = tuple(sorted((Counter(names) - divisor).elements()))
            value = value.plus(Size(((rest, count // scale),)))
    return value if value.terms else None


def describe_shape(shape: Shape) -> str:
    """For messages: "a scalar", or as in "m×n"."""
    if shape == Shape(ONE, ONE):
        return "a scalar"
    return "×".join(map(_describe_size, shape))


def _describe_size(size: Size) -> str:
    if any(letter[0] == _UNKNOWN for letter in size.letters):
        return "?"
    terms = [
        " ".join([str(count)] * (count != 1 or not names) + list(names))
        for names, count in reversed(size.terms)
    ]
    text = " + ".join(terms).replace("+ -", "- ")
    return f"({text})" if " " in text else text
