"""Works out an expression's normal form, by one rule for each operator."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

from derive.symbolic.form.matrices import Matrix, Position, Space, from_entries, plain, same_place
from derive.symbolic.form.poly import (
    Head,
    Kind,
    Poly,
    Unsupported,
    product,
    total,
)
from derive.symbolic.form.scalars import settle_indicator, settle_sign
from derive.symbolic.form.scope import facts, supposing
from derive.symbolic.form.tensors import tensor_head, variable_head
from derive.symbolic.order.terms import dependencies
from derive.tree import Context, Expr, Op, Property, Shape, Size, build, free_names, substitute
from derive.tree.walk import SCOPES, bound_variables, walk

Rule = Callable[["Translator", Expr], Matrix]


# A label that is 0 or 1 is its own square, and one that is -1 or 1 has the square 1.
_SQUARES = {frozenset({0, 1}): settle_indicator, frozenset({-1, 1}): settle_sign}


@dataclass
class Translator:
    context: Context
    rules: Mapping[Op, Rule]
    bound: Mapping[str, Matrix] = field(default_factory=dict)
    outer: Translator | None = None
    own: frozenset[str] = frozenset()  # the names that this one binds and `outer` does not
    shared: dict[Any, Any] = field(default_factory=dict)  # between all translators of one proof
    done: dict[Expr, Matrix] = field(default_factory=dict)

    def binding(self, values: Mapping[str, Matrix], context: Context | None = None) -> Translator:
        bound = {**self.bound, **values}
        return Translator(
            context or self.context, self.rules, bound, self, frozenset(values), self.shared
        )

    def __call__(self, node: Expr) -> Matrix:
        if self.outer and self.own.isdisjoint(free_names(node)):
            return self.outer(node)
        if (found := self.done.get(node)) is None:
            try:
                if node.op not in self.rules:
                    raise Unsupported(f"no rule for {node.op.name.lower()}")
                found = self.rules[node.op](self, node)
            except Unsupported:
                found = self._opaque(node)
            self.done[node] = found
        return found

    @contextmanager
    def supposing(self, *, is_reached: bool = False) -> Iterator[None]:
        """What is learned inside, and what is translated by it, is forgotten after."""
        before = dict(self.done)
        with (self.outer.supposing if self.outer else supposing)(is_reached=is_reached):
            try:
                yield
            finally:
                self.done = before

    def scalar(self, node: Expr) -> Poly:
        return self(node).scalar

    def size(self, value: Size) -> Poly:
        return total(
            product(self.scalar(build.symbol(name)) for name in names) * count
            for names, count in value.terms
        )

    def spaces(self, shape: Shape) -> tuple[Space, Space]:
        return plain(self.size(shape.rows)), plain(self.size(shape.columns))

    def axes(self, shape: Shape) -> tuple[Poly, ...]:
        """The sizes of the sides that have an index."""
        return tuple(self.size(side) for side in shape if side.fixed != 1)

    def head(self, name: str, shape: Shape) -> Head:
        variable = self.context.variables.get(name)
        known = variable.properties if variable and not shape.is_scalar else frozenset()
        axes = self.axes(shape)
        if settle := _SQUARES.get(facts().choices.get(name, frozenset())):
            return tensor_head(
                Head(Kind.VARIABLE, name, None, settle, axes, depends=frozenset({name}))
            )
        if not known:
            return variable_head(name, axes)
        diagonal, skew = Property.DIAGONAL in known, Property.SKEW_SYMMETRIC in known
        template = Head(
            Kind.VARIABLE,
            name,
            settle=settle_sign if diagonal and Property.ORTHOGONAL in known else None,
            axes=axes[:1] if diagonal else axes,
            roles=(0, 0) if skew or (Property.SYMMETRIC in known and not diagonal) else (),
            skew=skew,
            diagonal=diagonal,
            permutation=Property.PERMUTATION in known and not diagonal,
            depends=frozenset({name}),
        )
        return tensor_head(template)

    def tensor(self, head: Head, shape: Shape, *leading: Poly) -> Matrix:
        """The matrix of this shape whose entries are atoms with these leading arguments."""
        sides = [side.fixed != 1 for side in shape]

        def entry(row: Position, column: Position) -> Poly:
            if head.diagonal:
                same = same_place(row, column)
                return same and same * head(*leading, row.flat)
            places = (p.flat for p, has in zip((row, column), sides, strict=True) if has)
            return head(*leading, *places)

        return from_entries(*self.spaces(shape), entry)

    def depends(self, node: Expr) -> frozenset[str]:
        return dependencies(node, self.context)

    def _opaque(self, node: Expr) -> Matrix:
        """An atom that only the same node equals, on the same values of what is bound around it."""
        if node.op is Op.OPTIMIZER:
            raise Unsupported("an optimizer, which may be one of several")
        symbols = [n for n in walk(node) if n.op is Op.SYMBOL and n.name in free_names(node)]
        inner = list({n.name: n for n in symbols if n.name in self.bound}.values())
        if any(not n.shape.is_scalar or n.args for n in inner):
            raise Unsupported("a bound matrix in something that was not worked out")
        holes = {n.name: build.symbol(f"#{k}") for k, n in enumerate(inner)}
        template = _with_standard_names(substitute(node, holes), 0)
        depends = self.depends(node).difference(holes)
        name = str(crc32(repr(template).encode()))
        head = Head(
            Kind.OPAQUE, name, axes=self.axes(node.shape), depends=depends, payload=template
        )
        return self.tensor(tensor_head(head, template), node.shape, *map(self.scalar, inner))


def _with_standard_names(node: Expr, depth: int) -> Expr:
    args = list(node.args)
    if bound := [v for v in bound_variables(node) if "#" in v.name or node.op is not Op.AT]:
        new = {v.name: build.symbol(f"k#{depth}0{k}", v.shape) for k, v in enumerate(bound)}
        args = [substitute(a, new) if k in SCOPES[node.op] else a for k, a in enumerate(args)]
    return node.with_args(_with_standard_names(arg, depth + 1) for arg in args)
