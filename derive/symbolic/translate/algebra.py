"""Translation rules for arithmetic and linear algebra."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from derive.symbolic.form import linalg, matrices, spectral
from derive.symbolic.form.cases import Case, split_on
from derive.symbolic.form.facts import ABOVE, BELOW, NONZERO, NOT_ABOVE, NOT_BELOW, NULL
from derive.symbolic.form.functions import apply
from derive.symbolic.form.matrices import UNIT, Matrix, at, enclosed, entrywise, finer, kept, scalar
from derive.symbolic.form.poles import may_meet_zero, poles
from derive.symbolic.form.poly import ONE, ZERO, Kind, Poly, Unsupported, constant, product, total
from derive.symbolic.form.scalars import (
    HALF,
    PI,
    absolute,
    delta,
    exp,
    negative,
    power,
    raised,
    reciprocal,
)
from derive.symbolic.form.scope import facts
from derive.symbolic.form.tensors import function_head
from derive.symbolic.order.signs import Signs
from derive.symbolic.translate.translator import Rule, Translator
from derive.tree import Context, Expr, Op, build

SIGNS = {"=": NULL, "!=": NONZERO, "<": BELOW, "<=": NOT_ABOVE, ">": ABOVE, ">=": NOT_BELOW}


def _on_matrices(operation: Callable[..., Matrix]) -> Rule:
    return lambda to, node: operation(*map(to, node.args))


def _to_scalar(operation: Callable[..., Poly]) -> Rule:
    return lambda to, node: scalar(operation(*map(to, node.args)))


def _symbol(to: Translator, node: Expr) -> Matrix:
    if node.name in to.bound and not node.args:
        return to.bound[node.name]
    matrix = to.tensor(to.head(node.name, node.shape), node.shape, *map(to.scalar, node.args))
    variable = to.context.variables.get(node.name)
    if variable and variable.laws and not variable.ranges and len(node.shape.rows.letters) > 1:
        # A draw is stacked as its law's parameters are.
        return replace(
            matrix, rows=reduce(finer, (to(p).rows for p in variable.laws[0].distribution.args))
        )
    return matrix


def _constant(_: Translator, node: Expr) -> Matrix:
    if node.name != "pi":
        raise Unsupported("infinity")
    return scalar(PI())


def _call(to: Translator, node: Expr) -> Matrix:
    members, *arguments = node.args
    head = function_head(node.name, len(members.args), to.axes(node.shape))
    values = [to.scalar(a) if a.shape.is_scalar else enclosed(to(a)) for a in arguments]
    return to.tensor(head, node.shape, *map(to.scalar, members.args), *values)


def _sum(*terms: Matrix) -> Matrix:
    return kept(entrywise(lambda *entries: total(entries), *terms))


def _power(to: Translator, node: Expr) -> Matrix:
    base, exponent = node.args[0], to.scalar(node.args[1])
    if (exponent.value or 1) % 2 == 0:
        if base.op is Op.NORM and base.name == "2":
            return scalar(raised(_square_norm(to(base.args[0])), exponent * HALF))
        if base.op is Op.POWER and base.args[1] == build.number(HALF):
            return scalar(raised(to.scalar(base.args[0]), exponent * HALF))
    return scalar(raised(to.scalar(base), exponent))


def _square_norm(matrix: Matrix) -> Poly:
    return matrices.sum_of_entries(matrix.map(lambda entry: entry * entry))


def _norm(to: Translator, node: Expr) -> Matrix:
    matrix = to(node.args[0])
    if node.name == "1":
        return scalar(matrices.sum_of_entries(matrix.map(absolute)))
    if node.name == "inf" and not any(matrix.rows + matrix.columns):
        return scalar(apply("max", *(absolute(entry) for entry, _, _ in matrix.entries())))
    if node.name != "2":
        raise Unsupported("this norm")
    facts().learn(square := _square_norm(matrix), NOT_BELOW)
    return scalar(power(square, HALF))


def _softmax(vector: Matrix) -> Matrix:
    weights = kept(vector.map(exp))
    return scalar(reciprocal(matrices.sum_of_entries(weights))) @ weights


def _entry(to: Translator, node: Expr) -> Matrix:
    matrix, row, column = to(node.args[0]), *map(to.scalar, node.args[1:])
    return scalar(matrix.entry(at(matrix.rows, row), at(matrix.columns, column)))


def _is_definite(to: Translator, node: Expr) -> bool:
    return node.op is Op.BLOCKS and Signs(to.context).definite(node)


def _pseudoinverse(to: Translator, node: Expr) -> Matrix:
    matrix = to(node.args[0])
    if UNIT in (matrix.rows, matrix.columns):
        square = _square_norm(matrix)
        if facts().sign(square) == NULL:
            return matrices.filled(matrix.columns, matrix.rows, ZERO)
        if not facts().nonzero(square):
            split_on(Case(square, ABOVE), Case(square, NULL, matrix))
    return linalg.pseudoinverse(matrix)


def indicator(to: Translator, condition: Expr) -> Poly:
    """1 where the condition holds, and 0 elsewhere."""
    parts = map(partial(indicator, to), condition.args)
    if condition.op in (Op.AND, Op.CHAIN):
        return product(parts)
    if condition.op is Op.OR:
        return ONE - product(ONE - part for part in parts)
    if condition.op is not Op.RELATION or not condition.args[0].shape.is_scalar:
        raise Unsupported("this condition")
    gap, wanted = to.scalar(condition.args[0]) - to.scalar(condition.args[1]), SIGNS[condition.name]
    if (sign := facts().sign(gap)) & wanted in (0, sign):
        return ONE if sign & wanted else ZERO
    if gap.names <= facts().parameters:
        split_on(
            *(
                Case(gap, s, scalar(gap) if s == NULL else None)
                for s in (BELOW, NULL, ABOVE)
                if s & sign
            )
        )
    if wanted in (NULL, NONZERO):
        return delta(gap) if wanted == NULL else ONE - delta(gap)
    strict = negative(gap if wanted in (BELOW, NOT_BELOW) else -gap)
    return ONE - strict if wanted & NULL else strict


def _where(weight: Poly, value: Expr, to: Translator) -> Matrix:
    """A case's value times its indicator. The case may never apply, so it teaches nothing."""
    with to.supposing():
        if _could_cancel(weight, found := to(value), to.context):
            raise Unsupported("a case that may never apply, and then have no value")
        return scalar(weight) @ found


def _could_cancel(weight: Poly, value: Matrix, context: Context) -> bool:
    """Whether a sum or a mean of the weight could be divided by itself, though it may be 0."""
    if not (running := weight.names - facts().parameters):
        return False
    found = (pole for entry, _, _ in value.entries() for pole in poles(entry))
    # The law of a random variable may depend on a pole unseen.
    is_random = not running.isdisjoint(context.variables)
    doubtful = (pole for pole in found if not facts().nonzero(pole))
    shared = (pole for pole in doubtful if is_random or may_meet_zero(pole, weight))
    return any(not running <= pole.names or _is_a_mean(pole) for pole in shared)


def _is_a_mean(poly: Poly) -> bool:
    return any(atom.kind in (Kind.MEAN, Kind.INTEGRAL) for atom in poly.deep_atoms())


def _cases(to: Translator, node: Expr) -> Matrix:
    left, terms = ONE, []
    for value, condition in zip(node.args[::2], node.args[1::2], strict=True):
        if left and (weight := left * indicator(to, condition)):
            terms.append(to(value) if weight == ONE else _where(weight, value, to))
            left -= weight
    if not terms:
        raise Unsupported("no case applies")
    return _sum(*terms)


RULES: dict[Op, Rule] = {
    Op.NUMBER: lambda _, node: scalar(constant(node.value)),
    Op.CONSTANT: _constant,
    Op.SYMBOL: _symbol,
    Op.APPLY: _call,
    Op.ADD: _on_matrices(_sum),
    Op.NEG: _on_matrices(Matrix.__neg__),
    Op.MUL: _on_matrices(Matrix.__matmul__),
    Op.DIV: _on_matrices(lambda a, b: scalar(reciprocal(b.scalar)) @ a),
    Op.POWER: _power,
    Op.FUNCTION: lambda to, node: entrywise(partial(apply, node.name), *map(to, node.args)),
    Op.CASES: _cases,
    Op.DELTA: _to_scalar(lambda i, j: delta(i.scalar - j.scalar)),
    Op.IDENTITY: lambda to, node: matrices.identity(to.spaces(node.shape)[0]),
    Op.ZEROS: lambda to, node: matrices.filled(*to.spaces(node.shape), ZERO),
    Op.ONES: lambda to, node: matrices.filled(*to.spaces(node.shape), ONE),
    Op.TRANSPOSE: _on_matrices(lambda a: a.T),
    Op.INVERSE: lambda to, node: linalg.inverse(to(node.args[0]), _is_definite(to, node.args[0])),
    Op.PSEUDOINVERSE: _pseudoinverse,
    Op.MATRIX_POWER: _on_matrices(lambda a, k: linalg.matrix_power(a, k.scalar)),
    Op.MATRIX_ROOT: _on_matrices(linalg.root),
    Op.MATRIX_EXP: _on_matrices(linalg.exponential),
    Op.TRACE: _to_scalar(matrices.trace),
    Op.DETERMINANT: lambda to, node: scalar(
        linalg.determinant(to(node.args[0]), _is_definite(to, node.args[0]))
    ),
    Op.RANK: _to_scalar(spectral.rank),
    Op.EIGENVALUE: _to_scalar(lambda a, i: spectral.eigenvalue(a, i.scalar)),
    Op.DIAGONAL_MATRIX: _on_matrices(matrices.diagonal_matrix),
    Op.DIAGONAL: _on_matrices(matrices.diagonal),
    Op.VEC: _on_matrices(matrices.vec),
    Op.SOFTMAX: _on_matrices(_softmax),
    Op.HADAMARD: _on_matrices(partial(entrywise, Poly.__mul__)),
    Op.KRONECKER: _on_matrices(matrices.kronecker),
    Op.NORM: _norm,
    Op.ENTRY: _entry,
    Op.BLOCKS: lambda to, node: matrices.blocks([list(map(to, row.args)) for row in node.args]),
}
