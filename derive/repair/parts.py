"""Expressions as people see them: sums of terms, products of factors, and places to edit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from derive.tree import Expr, Op, build
from derive.tree.linear import constant
from derive.tree.walk import SCOPES, bound_variables, transform

Path = tuple[int, ...]
Options = Iterator[Expr | None]  # new values for a place; None for an edit that does not fit
ONE = build.number(1)
POWERS = (Op.POWER, Op.MATRIX_POWER)

# What the numeric side must work out. An edit under one of these is slow to screen.
OPERATORS = frozenset(
    {Op.DERIVATIVE, Op.INTEGRAL, Op.LIMIT, Op.OPTIMUM, Op.OPTIMIZER, Op.EXPECTATION, Op.COVARIANCE}
    | {Op.PROBABILITY, Op.TOTAL, Op.EXPECTATION_UNDER, Op.KL, Op.ENTROPY}
)
STATEMENTS = frozenset(op for op in Op if op >= Op.RELATION)
_HOMOGENEOUS = frozenset({Op.TRANSPOSE, Op.INVERSE, Op.ENTRY, Op.TRACE, Op.VEC})
_NOT_VALUES = STATEMENTS | {Op.TUPLE, Op.DISTRIBUTION, Op.OPTIMIZER, Op.SLICE}
# Arguments that are a bound variable, its domain, a definition's meaning or a density's name.
_HIDDEN: dict[Op, tuple[int, ...]] = {
    **dict.fromkeys((*SCOPES, Op.DERIVATIVE, Op.TOTAL, Op.EXPECTATION_UNDER), (1,)),
    **dict.fromkeys((Op.KL, Op.ENTROPY), (1,)),
    **dict.fromkeys((Op.LIMIT, Op.OPTIMUM, Op.OPTIMIZER), (1, 2)),
    Op.DEFINED: (0,),
    Op.DENSITY: (0, 1, 2),
}
_INDICES_FROM = {
    **dict.fromkeys((Op.SYMBOL, Op.SLICE, Op.DELTA), 0),
    **dict.fromkeys((Op.ENTRY, Op.EIGENVALUE, Op.MATRIX_POWER), 1),
    **dict.fromkeys((Op.SUM, Op.PRODUCT), 2),
}


@dataclass(frozen=True)
class Site:
    """One occurrence of a value in a statement."""

    path: Path
    node: Expr
    parent: Expr
    bound: tuple[Expr, ...] = ()  # the variables of the binders around it
    is_inner: bool = False  # it stands under an operator or in a series
    is_index: bool = False  # only an integer can stand here

    @property
    def is_factor(self) -> bool:
        """Whether a number or a sign put here might as well stand before the whole product."""
        is_first = self.path[-1] == 0
        return self.parent.op is Op.MUL or (is_first and self.parent.op in _HOMOGENEOUS)

    @property
    def is_subject(self) -> bool:
        return self.path == (0,)

    @property
    def is_term(self) -> bool:
        """A whole product, without its sign."""
        return not self.is_factor and self.node.op is not Op.NEG


def _is_operator(node: Expr) -> bool:
    return node.op in OPERATORS or (node.op in (Op.SUM, Op.PRODUCT) and build.INFINITY in node.args)


def written_places(node: Expr) -> Sequence[int]:
    """The arguments that the user wrote as values."""
    hidden = (1,) if _is_variance(node) else _HIDDEN.get(node.op)
    places = range(len(node.args))
    return places if hidden is None else [place for place in places if place not in hidden]


def _is_variance(node: Expr) -> bool:
    return node.op is Op.COVARIANCE and node.args[0] == node.args[1]


def sites(statement: Expr) -> list[Site]:
    """Outer ones first. The partial products of a longer one are left out."""

    def below(site: Site) -> Iterator[Site]:
        node = site.node
        for place in written_places(node):
            child = node.args[place]
            inner = Site(
                (*site.path, place),
                child,
                node,
                site.bound + (bound_variables(node) if place == 0 else ()),
                site.is_inner or _is_operator(node),
                site.is_index or place >= _INDICES_FROM.get(node.op, len(node.args)),
            )
            if child.op not in _NOT_VALUES and not (node.op is child.op is Op.MUL and place == 0):
                yield inner
            yield from below(inner)

    return list(below(Site((), statement, statement)))


def written(node: Expr) -> Iterator[Expr]:
    """The node and all that is written inside it."""
    yield node
    for place in written_places(node):
        yield from written(node.args[place])


def with_child(node: Expr, place: int, child: Expr) -> Expr:
    args = list(node.args)
    args[place] = child
    if place == 0 and _is_variance(node):
        args[1] = child
    elif node.op is Op.DEFINED:
        # A guess at the new meaning, good enough to screen: the edited text is read afresh.
        old = node.args[place]
        args[0] = transform(args[0], lambda part: child if part == old else part)
    return node.with_args(args)


def replace_at(root: Expr, path: Path, new: Expr) -> Expr:
    if not path:
        return new
    return with_child(root, path[0], replace_at(root.args[path[0]], path[1:], new))


def replace_all(root: Expr, changes: dict[Expr, Expr]) -> Expr:
    if root in changes:
        return changes[root]
    edited = root
    for place in written_places(root):
        if (child := replace_all(root.args[place], changes)) is not root.args[place]:
            edited = with_child(edited, place, child)
    return edited


def terms(node: Expr) -> list[Expr]:
    return list(node.args) if node.op is Op.ADD else [node]


def total(parts: Sequence[Expr]) -> Expr | None:
    fits = parts and all(part.shape == parts[0].shape for part in parts)
    return build.add(*parts) if fits else None


def factors(node: Expr) -> list[Expr]:
    return [*factors(node.args[0]), node.args[1]] if node.op is Op.MUL else [node]


def product(parts: Sequence[Expr | None]) -> Expr | None:
    """The product from left to right, or None if the shapes do not fit."""
    result: Expr | None = None
    for part in parts:
        if part is None:
            return None
        if result is None:
            result = part
        elif (
            result.shape.columns == part.shape.rows
            or result.shape.is_scalar
            or part.shape.is_scalar
        ):
            result = build.mul(result, part)
        else:
            return None
    return result or ONE


def negated(node: Expr) -> Expr:
    return node.args[0] if node.op is Op.NEG else build.neg(node)


def unsigned(node: Expr) -> Expr:
    return node.args[0] if node.op is Op.NEG else node


def signed_like(model: Expr, node: Expr) -> Expr:
    return negated(node) if model.op is Op.NEG else node


def transposed(node: Expr) -> Expr:
    if node.op is Op.INVERSE and node.args[0].op is Op.TRANSPOSE:
        return build.inverse(node.args[0].args[0])
    return node.args[0] if node.op is Op.TRANSPOSE else build.transpose(node)


def inverted(node: Expr) -> Expr | None:
    if not node.shape.is_square:
        return None
    if node.op is Op.TRANSPOSE and node.args[0].op is Op.INVERSE:
        return build.transpose(node.args[0].args[0])
    if node.op is Op.DIV and node.shape.is_scalar:
        return node.args[1] if node.args[0] == ONE else build.div(node.args[1], node.args[0])
    if node.shape.is_scalar:
        return build.div(ONE, node)
    return node.args[0] if node.op is Op.INVERSE else build.inverse(node)


def scaled(node: Expr, weight: Fraction) -> Expr:
    """`weight` times a scalar, as one writes it."""
    top = abs(weight.numerator)
    result = node if top == 1 else build.mul(build.number(top), node)
    if weight.denominator != 1:
        result = build.div(result, build.number(weight.denominator))
    return build.neg(result) if weight < 0 else result


def rescaled(node: Expr, weight: Fraction) -> Expr:
    """A term times a number, which joins the coefficient that it has."""
    if node.op is Op.NEG:
        return rescaled(node.args[0], -weight)
    if weight < 0:
        return negated(rescaled(node, -weight))
    first, *rest = factors(node)
    if (old := constant(first)) is not None:
        weight *= old
        return build.mul(*([rational(weight)] if weight != 1 or not rest else []), *rest)
    if first.op is not Op.DIV or weight == 1:
        return node if weight == 1 else build.mul(rational(weight), first, *rest)
    top, bottom = first.args
    weight *= (constant(factors(top)[0]) or 1) / Fraction(constant(factors(bottom)[0]) or 1)
    top, bottom = (
        rescaled(part, count / Fraction(constant(factors(part)[0]) or 1))
        for part, count in ((top, weight.numerator), (bottom, weight.denominator))
    )
    return build.mul(top if bottom == ONE else first.with_args([top, bottom]), *rest)


def rational(value: Fraction | int) -> Expr:
    """A number as it is typed: a sign, and an integer or a fraction."""
    size = abs(Fraction(value))
    top = build.number(size.numerator)
    node = top if size.denominator == 1 else build.div(top, build.number(size.denominator))
    return build.neg(node) if value < 0 else node
