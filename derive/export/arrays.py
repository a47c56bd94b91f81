"""The value of an expression in NumPy floats.

Every value is a stack of matrices, with a scalar as 1 by 1. Each open sum adds an axis at the
front, so that a sum over a thousand samples is a few array operations and no loop.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import scipy  # which loads each of its packages on first use
from numpy.typing import ArrayLike, NDArray

from derive.tree import Context, Expr, Op

Array = NDArray[Any]


class Missing(LookupError):
    """The name that has no value."""


class Evaluation:
    def __init__(self, context: Context, values: Mapping[str, Any], depth: int = 0) -> None:
        self.context = context
        self.values = values
        self.depth = depth  # the number of open sums
        self._known: dict[Expr, Array] = {}

    def __call__(self, node: Expr) -> Array:
        if (value := self._known.get(node)) is None:
            if plain := _PLAIN.get(node.op):
                value = plain(*map(self, node.args))
            else:
                value = _SPECIAL[node.op](self, node)
            self._known[node] = value
        return value

    def named(self, name: str) -> Any:
        if name not in self.values:
            raise Missing(name)
        return self.values[name]

    def extent(self, node: Expr) -> tuple[int, int]:
        sizes = {letter: int(self.named(letter).item()) for letter in node.shape.letters}
        return node.shape.rows.at(sizes), node.shape.columns.at(sizes)

    def running(self, name: str, index: Array) -> Evaluation:
        """One sum deeper, where `name` takes each value of `index`."""
        return Evaluation(self.context, {**self.values, name: index}, self.depth + 1)

    def along_new_axis(self, values: Array) -> Array:
        return values.reshape(-1, *[1] * (self.depth + 2))


def can_evaluate(node: Expr) -> bool:
    if node.op is Op.PDF:
        return node.args[1].name == "normal"
    return node.op in _PLAIN or node.op in _SPECIAL or node.op in (Op.TUPLE, Op.DISTRIBUTION)


def scalar(value: ArrayLike) -> Array:
    return np.asarray(value, dtype=float)[..., None, None]


def _transposed(a: Array) -> Array:
    return a.swapaxes(-1, -2)


def _symbol(value: Evaluation, node: Expr) -> Array:
    stack: Array = value.named(node.name)
    if not node.args:
        return stack
    ranges = value.context.variables[node.name].ranges
    places = [value(i) - value(run.first) for i, run in zip(node.args, ranges, strict=True)]
    return _picked(stack, [place[..., 0, 0] for place in places], (Ellipsis,))


def _picked(stack: Array, places: list[Array], rest: tuple[Any, ...]) -> Array:
    """Not a number outside the range, which only a branch that is not taken may reach."""
    inside = [np.clip(p, 0, size - 1) for p, size in zip(places, stack.shape, strict=False)]
    picked: Array = stack[(*(place.astype(int) for place in inside), *rest)]
    valid = reduce(operator.and_, map(operator.eq, places, inside))
    return picked if valid.all() else np.where(scalar(valid), picked, np.nan)


def _entry(matrix: Array, row: Array, column: Array) -> Array:
    stacks = [np.arange(size).reshape(-1, *[1] * k) for k, size in enumerate(matrix.shape[-3::-1])]
    places = [*reversed(stacks), row[..., 0, 0] - 1, column[..., 0, 0] - 1]
    return _picked(matrix, places, (None, None))


def _defined(value: Evaluation, node: Expr) -> Array:
    if len(node.args) == 1 and node.name in value.values:
        return np.asarray(value.values[node.name])
    return value(node.args[0])


def _times(value: Evaluation, node: Expr) -> Array:
    a, b = node.args
    return value(a) * value(b) if a.shape.is_scalar or b.shape.is_scalar else value(a) @ value(b)


def _series(value: Evaluation, node: Expr) -> Array:
    body, index, first, last = *node.args[:2], value(node.args[2]), value(node.args[3])
    if not np.isfinite([first.min(), last.max()]).all():
        raise ValueError("an infinite sum or product has no NumPy form")
    steps = value.along_new_axis(np.arange(first.min(), last.max() + 1))
    combine, neutral = (np.sum, 0.0) if node.op is Op.SUM else (np.prod, 1.0)
    if not steps.size:
        return np.full(value.extent(node), neutral)
    inner = value.running(index.name, steps)
    counted = (first <= steps) & (steps <= last)
    if body.op is Op.MUL and not any(a.shape.is_scalar for a in body.args) and counted.ndim == 3:
        a, b = map(inner, body.args)
        if node.op is Op.SUM and a.ndim == b.ndim == 3:  # without one matrix for each term
            return np.tensordot(a, b, ((0, 2), (0, 1)))
    return np.asarray(combine(np.where(counted, inner(body), neutral), axis=0))


def _array(value: Evaluation, node: Expr) -> Array:
    inner, (rows, columns) = value, value.extent(node)
    for index, size in zip(node.args[1].args, (rows, columns), strict=True):
        inner = inner.running(index.name, inner.along_new_axis(np.arange(1.0, size + 1)))
    grid = np.ones((columns, rows, *[1] * value.depth))
    return np.moveaxis(inner(node.args[0])[..., 0, 0] * grid, (1, 0), (-2, -1))


def _at(value: Evaluation, node: Expr) -> Array:
    body, variable, point = node.args
    values = {**value.values, variable.name: value(point)}
    return Evaluation(value.context, values, value.depth)(body)


def _cases(value: Evaluation, node: Expr) -> Array:
    with np.errstate(all="ignore"):
        parts = list(map(value, node.args))
    return np.select([holds.astype(bool) for holds in parts[1::2]], parts[::2], np.nan)


def _blocks(value: Evaluation, node: Expr) -> Array:
    rows = [list(map(value, row.args)) for row in node.args]
    stack = np.broadcast_shapes(*(block.shape[:-2] for row in rows for block in row))
    return np.block([[np.broadcast_to(b, stack + b.shape[-2:]) for b in row] for row in rows])


def _each(function: Callable[..., Any], is_column: bool, *stacks: Array) -> Array:
    """Apply a function of single matrices along their stacks."""

    def single(*matrices: Array) -> Array:
        value = function(*matrices)
        return np.reshape(value, (-1, 1)) if is_column else np.atleast_2d(value)

    signature = ",".join(f"(r{k},c{k})" for k in range(len(stacks))) + "->(r,c)"
    return np.asarray(np.vectorize(single, [float], signature=signature)(*stacks))


def natural(matrix: Array, node: Expr) -> Any:
    """As NumPy users hold it: a float for a scalar, and one axis for a column."""
    if node.shape.is_scalar:
        return matrix[..., 0, 0][()]
    return matrix[..., 0] if node.shape.columns.fixed == 1 else matrix


def _apply(value: Evaluation, node: Expr) -> Array:
    indices, arguments = node.args[0].args, node.args[1:]

    def call(*matrices: Array) -> Any:
        members = [int(index.item()) for index in matrices[: len(indices)]]
        return value.named(node.name)(*members, *map(natural, matrices[len(indices) :], arguments))

    return _each(call, node.shape.columns.fixed == 1, *map(value, (*indices, *arguments)))


def _log_density(value: Evaluation, node: Expr) -> Array:
    point, mean, covariance = map(value, (node.args[0], *node.args[1].args))
    gap = point - mean
    distance = _transposed(gap) @ np.linalg.inv(covariance) @ gap
    return np.asarray(-(distance + _log_determinant(2 * np.pi * covariance)) / 2)


def _log_determinant(a: Array) -> Array:
    sign, logarithm = np.linalg.slogdet(a)
    return scalar(np.log(sign) + logarithm)


def _function(value: Evaluation, node: Expr) -> Array:
    inner = node.args[0]
    if node.name == "log" and inner.op is Op.PDF:  # these would underflow on the way
        return _log_density(value, inner)
    if node.name == "log" and inner.op is Op.DETERMINANT:
        return _log_determinant(value(inner.args[0]))
    arguments = list(map(value, node.args))
    if node.name in ("max", "min"):
        return reduce(np.maximum if node.name == "max" else np.minimum, arguments)
    if node.name == "log" and inner.op is Op.FUNCTION and inner.name == "gamma":
        return np.asarray(_special("gammaln")(value(inner.args[0])))
    if node.name in _IN_SCIPY:
        return np.asarray(_special(_IN_SCIPY[node.name])(*arguments))
    return np.asarray(getattr(np, _IN_NUMPY.get(node.name, node.name))(*arguments))


def _special(name: str) -> Any:
    return getattr(scipy.special, name)


def _norm(value: Evaluation, node: Expr) -> Array:
    a = value(node.args[0])
    if node.name == "spectral":
        return scalar(np.linalg.matrix_norm(a, ord=2))
    return np.asarray(np.linalg.vector_norm(a, axis=(-2, -1), ord=float(node.name), keepdims=True))


def _matrix_power(a: Array, exponent: Array) -> Array:
    return _each(lambda m, k: np.linalg.matrix_power(m, int(k.item())), False, a, exponent)


def _root(a: Array) -> Array:
    values, vectors = np.linalg.eigh(a)
    values = np.where(np.abs(values) < 1e-13 * np.abs(values).max(), 0, values)
    return np.asarray(vectors * np.sqrt(values)[..., None, :] @ _transposed(vectors))


def _softmax(a: Array) -> Array:
    weights = np.exp(a - a.max(axis=(-2, -1), keepdims=True))
    return np.asarray(weights / weights.sum(axis=(-2, -1), keepdims=True))


def _kronecker(a: Array, b: Array) -> Array:
    product = a[..., :, None, :, None] * b[..., None, :, None, :]
    return np.reshape(product, (*product.shape[:-4], a.shape[-2] * b.shape[-2], -1))


_IN_NUMPY = {"arsinh": "arcsinh", "arcosh": "arccosh", "artanh": "arctanh"}
_IN_SCIPY = {
    **{name: name for name in ("gamma", "digamma", "erf", "factorial", "polygamma")},
    "binomial": "binom",
}
_RELATIONS = {
    "=": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
# Functions of the values of a node's arguments.
_PLAIN: dict[Op, Callable[..., Array]] = {
    Op.ADD: lambda *terms: reduce(np.add, terms),
    Op.NEG: np.negative,
    Op.DIV: np.divide,
    Op.POWER: np.power,
    Op.DELTA: lambda i, j: (i == j).astype(float),
    Op.TRANSPOSE: _transposed,
    Op.INVERSE: np.linalg.inv,
    Op.PSEUDOINVERSE: lambda a: np.linalg.pinv(a, rtol=1e-12),
    Op.MATRIX_POWER: _matrix_power,
    Op.MATRIX_ROOT: _root,
    Op.MATRIX_EXP: lambda a: scipy.linalg.expm(a),
    Op.TRACE: lambda a: scalar(np.linalg.trace(a)),
    Op.DETERMINANT: lambda a: scalar(np.linalg.det(a)),
    Op.RANK: lambda a: scalar(np.linalg.matrix_rank(a)),
    Op.EIGENVALUE: lambda a, i: _entry(np.linalg.eigvalsh(a)[..., None], i, scalar(1)),
    Op.DIAGONAL_MATRIX: lambda a: a * np.eye(max(a.shape[-2:])),
    Op.DIAGONAL: lambda a: np.linalg.diagonal(a)[..., None],
    Op.VEC: lambda a: _transposed(a).reshape(*a.shape[:-2], -1, 1),
    Op.SOFTMAX: _softmax,
    Op.HADAMARD: np.multiply,
    Op.KRONECKER: _kronecker,
    Op.ENTRY: _entry,
    Op.AND: lambda *parts: reduce(np.logical_and, parts, scalar(True)),
    Op.CHAIN: lambda *parts: reduce(np.logical_and, parts),
    Op.OR: lambda *parts: reduce(np.logical_or, parts),
}
_SPECIAL: dict[Op, Callable[[Evaluation, Expr], Any]] = {
    Op.NUMBER: lambda _, node: scalar(float(node.value)),
    Op.CONSTANT: lambda _, node: scalar(math.pi if node.name == "pi" else math.inf),
    Op.SYMBOL: _symbol,
    Op.DEFINED: _defined,
    Op.MUL: _times,
    Op.FUNCTION: _function,
    Op.CASES: _cases,
    Op.APPLY: _apply,
    Op.IDENTITY: lambda value, node: np.eye(*value.extent(node)),
    Op.ZEROS: lambda value, node: np.zeros(value.extent(node)),
    Op.ONES: lambda value, node: np.ones(value.extent(node)),
    Op.NORM: _norm,
    Op.BLOCKS: _blocks,
    Op.SUM: _series,
    Op.PRODUCT: _series,
    Op.AT: _at,
    Op.ARRAY: _array,
    Op.PDF: lambda value, node: np.exp(_log_density(value, node)),
    Op.RELATION: lambda value, node: _RELATIONS[node.name](*map(value, node.args)).all(
        axis=(-2, -1), keepdims=True
    ),
}
