"""Scalar operations on arrays, entry by entry.

Each becomes an ARRAY of its general entry, under a DEFINED node that prints as it was typed.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from derive.latex.names import ENTRYWISE_POWER, ENTRYWISE_QUOTIENT
from derive.read.shapes import algebra
from derive.read.shapes.reader import Reader
from derive.read.shapes.sizing import is_unknown
from derive.read.shapes.trees import bare, meaning
from derive.tree import ONE, SCALAR, Expr, Op, Shape, build, free_names, walk
from derive.tree.walk import fresh

_ONE = build.number(1)


def new_indices(p: Reader, letters: str, parts: Sequence[Expr]) -> list[Expr]:
    """New indices, which hide none that is in use around the parts or inside them."""
    taken = {*p.bound, *(node.name for node in walk(build.group(*parts, *p.opaque.values())))}
    return [fresh(build.symbol(letter), taken) for letter in letters]


def _sized(p: Reader, array: Expr) -> Expr:
    if is_unknown((array := p.sizing.current(array)).shape):
        raise p.error_in(array, "State the size of this argument, as in `I_n`.")
    return array


def _entry(array: Expr, i: Expr, j: Expr) -> Expr:
    places = (_ONE if side == ONE else k for side, k in zip(array.shape, (i, j), strict=True))
    return array if array.shape.is_scalar else Expr(Op.ENTRY, (array, *places))


def mapped(
    p: Reader, name: str, rule: Callable[..., Expr], args: Sequence[Expr], *indices: Expr
) -> Expr:
    """A rule for scalars at each entry of the arrays. A scalar is the same for all entries."""
    arrays = [arg for arg in args if not arg.shape.is_scalar]
    if not arrays:
        return rule(*args)
    fitted = iter(algebra.alike(p, "What is combined entry by entry needs one shape", arrays))
    args = [arg if arg.shape.is_scalar else _sized(p, next(fitted)) for arg in args]
    shape = next(arg.shape for arg in args if not arg.shape.is_scalar)
    i, j = new_indices(p, "ij", args)
    array = build.array(bare(rule(*(_entry(arg, i, j) for arg in args))), i, j, shape)
    return p.check_size(Expr(Op.DEFINED, (array, *indices, *args), shape, name))


def power(p: Reader, base: Expr, exponent: Expr) -> Expr:
    exponent = algebra.scalar(p, exponent, "An exponent")
    return mapped(p, ENTRYWISE_POWER, lambda a, k: algebra.power(p, a, k), (base, exponent))


def root(p: Reader, radicand: Expr, exponent: Expr) -> Expr:
    """Only a square matrix has a root of its own."""
    is_whole = radicand.shape.is_square or is_unknown(radicand.shape)
    return (algebra.power if is_whole else power)(p, radicand, exponent)


def product(p: Reader, a: Expr, b: Expr) -> Expr:
    return algebra.hadamard(p, _slopes(a, b.shape), _slopes(b, a.shape))


def _slopes(expr: Expr, shape: Shape) -> Expr:
    """`f'(x)` is a Jacobian if `f` takes a column. Against a column it is the entries' slopes."""
    slope = expr.args[0] if expr.op is Op.AT else expr
    if slope.op is not Op.DERIVATIVE or shape.is_scalar or not slope.args[0].name.endswith("()"):
        return expr
    call, variable = slope.args
    if call.shape == variable.shape == shape and _keeps_places(meaning(call), variable):
        return Expr(Op.DIAGONAL, (expr,), shape, span=expr.span)
    return expr


def _keeps_places(node: Expr, variable: Expr) -> bool:
    """Whether each entry of a column depends on the same entry of the variable alone."""
    if node == variable or variable.name not in free_names(node):
        return True
    is_in_place = node.op in (Op.FUNCTION, Op.ADD, Op.NEG, Op.MUL, Op.DIV, Op.HADAMARD)
    is_in_place &= all(arg.shape in (SCALAR, variable.shape) for arg in node.args)
    is_column = node.shape == variable.shape
    return is_in_place and is_column and all(_keeps_places(arg, variable) for arg in node.args)


def quotient(p: Reader, a: Expr, b: Expr) -> Expr:
    return mapped(p, ENTRYWISE_QUOTIENT, build.div, (a, b)).with_span(algebra.covering(a, b))


def fraction(p: Reader, a: Expr, b: Expr) -> Expr:
    r"""`\frac{1}{1 + e^{-z}}` goes by entries too, where the divisor cannot have an inverse."""
    return (quotient if is_function(b) and not b.shape.is_square else algebra.divide)(p, a, b)


def row_softmax(p: Reader, scores: Expr) -> Expr:
    """Written by rows, so that it keeps its meaning where the number of columns happens to be 1."""
    scores = _sized(p, scores)
    i, j, k, unused = new_indices(p, "ijkl", [scores])
    line = Shape(scores.shape.columns, ONE)
    row = build.array(_entry(bare(scores), i, k), k, unused, line)
    weight = Expr(Op.ENTRY, (Expr(Op.SOFTMAX, (row,), line), j, _ONE))
    array = build.array(weight, i, j, scores.shape)
    return Expr(Op.DEFINED, (array, scores), scores.shape, r"\mathrm{softmax}()")


def is_function(expr: Expr) -> bool:
    """Whether an array is a scalar function of others at each entry, or a product of such."""
    expr = meaning(expr)
    if expr.op in (Op.NEG, Op.ADD, Op.DIV, Op.MUL, Op.HADAMARD):
        arrays = [arg for arg in expr.args if not arg.shape.is_scalar and arg.op is not Op.ONES]
        is_product = expr.op is Op.MUL and not any(arg.shape.is_scalar for arg in expr.args)
        return bool(arrays) and not is_product and all(map(is_function, arrays))
    if expr.op is Op.ARRAY:
        body, indices = expr.args
        return body.op is not Op.ENTRY and _is_in_place(body, *indices.args)
    return expr.op is Op.FUNCTION and not expr.shape.is_scalar


def _is_in_place(node: Expr, i: Expr, j: Expr) -> bool:
    """Whether the indices only pick the entry (i, j) of whole arrays."""
    if free_names(node).isdisjoint((i.name, j.name)):
        return True
    if node.op is Op.ENTRY:
        owner = node.args[0]
        return node == _entry(owner, i, j) and free_names(owner).isdisjoint((i.name, j.name))
    return node.op is not Op.SYMBOL and all(_is_in_place(arg, i, j) for arg in node.args)


def with_ones(terms: list[Expr]) -> list[Expr]:
    r"""Beside a function of each entry, as in `1 - \tanh^2 z`, a 1 stands at each entry too."""
    shape = next((term.shape for term in terms if is_function(term)), None)

    def filled(term: Expr, shape: Shape) -> Expr:
        if term.op is Op.NEG and term.args[0] == _ONE:
            return build.neg(filled(term.args[0], shape)).with_span(term.span)
        return build.ones(shape).with_span(term.span) if term == _ONE else term

    return terms if shape is None else [filled(term, shape) for term in terms]
