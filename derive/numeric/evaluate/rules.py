"""How each operator gets its value."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from flint import arb, fmpq

from derive.numeric.evaluate.algebra import matrices, spectra
from derive.numeric.evaluate.algebra.arithmetic import (
    HALF,
    ZERO,
    Lifted,
    arrange,
    as_matrix,
    dimensions,
    divide,
    entries,
    entry,
    identity,
    inner,
    integer_power,
    inverse,
    multiply,
    tame,
    total,
    trace,
    transpose,
    unit,
    zeros,
)
from derive.numeric.evaluate.algebra.comparison import relate
from derive.numeric.evaluate.algebra.duals import derivative, differentiate
from derive.numeric.evaluate.algebra.exponential import exponential
from derive.numeric.evaluate.algebra.functions import (
    FUNCTIONS,
    absolute,
    exp,
    maximum,
    pi,
    power,
    sqrt,
)
from derive.numeric.evaluate.analysis.envelopes import Envelope, matrix_power
from derive.numeric.evaluate.analysis.integrals import integral
from derive.numeric.evaluate.analysis.limits import derivative_by_series, limit
from derive.numeric.evaluate.analysis.sums import product_over, sum_over
from derive.numeric.evaluate.errors import NoValue, Undefined, Unsupported
from derive.numeric.evaluate.logic import cases, indicator
from derive.numeric.evaluate.memory import Rule, remembered
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.probability import densities, expectations
from derive.tree import SCALAR, Expr, Op, Property

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

_HIGHEST_BY_DUALS = 4


def _fitted(node: Expr, value: Value) -> Value:
    """What is 1 by 1 by its declared shape is a scalar."""
    return entry(value, 0, 0) if node.shape == SCALAR else value


def _on_matrices(operation: Callable[..., Value]) -> Rule:
    def rule(node: Expr, scope: Scope) -> Value:
        return _fitted(node, operation(*[as_matrix(scope.value(arg)) for arg in node.args]))

    return rule


def _filled(make: Callable[[int, int], Value]) -> Rule:
    return lambda node, scope: _fitted(node, make(*map(scope.size, node.shape)))


def _constant(node: Expr, scope: Scope) -> Value:
    if node.name != "pi":
        raise Unsupported("infinity is not a number")
    return pi()


def _multiply(node: Expr, scope: Scope) -> Value:
    a, b = node.args
    return _fitted(node, tame(multiply(scope.value(a), scope.value(b))))


def _power(node: Expr, scope: Scope) -> Value:
    base, exponent = node.args[0], scope.value(node.args[1])
    is_even = isinstance(exponent, fmpq) and exponent > 0 and (exponent * HALF).q == 1
    if is_even and (square := _square(base, scope)) is not None:
        return power(square, exponent * HALF)
    if isinstance(exponent, Lifted) and base.op is Op.DIV and base.args[1].name == "exp":
        # As in (n/e)^n: the logarithm of a ball around e would not cancel exactly.
        top, logarithm = scope.value(base.args[0]), scope.value(base.args[1].args[0])
        return multiply(power(top, exponent), exp(-multiply(logarithm, exponent)))
    return power(scope.value(base), exponent)


def _matrix_power(node: Expr, scope: Scope) -> Value:
    base, exponent = map(scope.value, node.args)
    if isinstance(exponent, Envelope):
        return matrix_power(base, exponent)
    return integer_power(base, scope.integer(node.args[1]))


def _square(node: Expr, scope: Scope) -> Value | None:
    """The square of a norm or a root, taken directly so that it stays exact and smooth."""
    if (node.op, node.name) in ((Op.NORM, "2"), (Op.FUNCTION, "abs")):
        value = scope.value(node.args[0])
        return inner(value, value)
    if node.op is Op.POWER and node.args[1].op is Op.NUMBER and node.args[1].value == 0.5:
        radicand = scope.value(node.args[0])
        if _is_quadratic_form(node.args[0], scope) or relate(">=", radicand, ZERO):
            return radicand
    return None


def _is_quadratic_form(node: Expr, scope: Scope) -> bool:
    """Whether this is x'Sx with S positive semidefinite, and so never negative."""
    if node.op is not Op.MUL:
        return False
    left, right = node.args
    if left.op is Op.MUL:
        row, middle, vector = *left.args, right
    elif right.op is Op.MUL:
        row, middle, vector = left, *right.args
    else:
        return False
    if row.op is not Op.TRANSPOSE or row.args[0] != vector:
        return False
    weight = scope.value(middle)
    return bool(relate("succeq", weight, multiply(ZERO, weight)))


def _function(node: Expr, scope: Scope) -> Value:
    function = FUNCTIONS[node.name]
    *others, last = map(scope.value, node.args)
    if node.shape == SCALAR:
        return function(*others, last)
    return arrange(*dimensions(last), [function(*others, item) for item in entries(last)])


def _apply(node: Expr, scope: Scope) -> Value:
    indices, *arguments = node.args
    key = (node.name, *map(scope.integer, indices.args)) if indices.args else node.name
    try:
        function = scope.point.functions[key]
    except KeyError:
        raise (Undefined if indices.args else Unsupported)("no such function") from None
    return function([scope.value(argument) for argument in arguments])


def _place(index: Expr, size: int, scope: Scope) -> int:
    if not 1 <= (place := scope.integer(index)) <= size:
        raise Undefined("an index is out of range")
    return place - 1


def _places(node: Expr, value: Value, scope: Scope) -> tuple[int, int]:
    rows, columns = dimensions(value)
    return _place(node.args[1], rows, scope), _place(node.args[2], columns, scope)


def _entry(node: Expr, scope: Scope) -> Value:
    value = scope.value(node.args[0])
    return entry(value, *_places(node, value, scope))


def _eigenvalue(node: Expr, scope: Scope) -> Value:
    value = as_matrix(scope.value(node.args[0]))
    return spectra.eigenvalue(value, _place(node.args[1], dimensions(value)[0], scope))


_NORMS: dict[str, Callable[[Value], Value]] = {
    "2": lambda a: absolute(entry(a, 0, 0)) if dimensions(a) == (1, 1) else sqrt(inner(a, a)),
    "1": lambda a: total(map(absolute, entries(a))),
    "inf": lambda a: maximum(*map(absolute, entries(a))),
    "spectral": lambda a: spectra.spectral_norm(as_matrix(a)),
}


def _blocks(node: Expr, scope: Scope) -> Value:
    rows = [[scope.value(block) for block in row.args] for row in node.args]
    return _fitted(node, matrices.blocks(rows))


def _array(node: Expr, scope: Scope) -> Value:
    body, (row, column) = node.args[0], node.args[1].args
    rows, columns = map(scope.size, node.shape)
    items = []
    for i in scope.steps(1, rows + 1):
        line = scope.binding({row.name: fmpq(i)})  # what a whole row shares is worked out once
        for j in scope.steps(1, columns + 1):
            items.append(line.binding({column.name: fmpq(j)}).value(body))
    return _fitted(node, arrange(rows, columns, items))


def _at(node: Expr, scope: Scope) -> Value:
    body, variable, value = node.args
    return scope.function(body, variable)(scope.value(value))


def _direction(properties: frozenset[Property], shape: tuple[int, int], i: int, j: int) -> Value:
    """The move that gives entry (i, j) of the gradient, or of its symmetric or diagonal part."""
    if i != j and Property.DIAGONAL in properties:
        return zeros(*shape)
    if i != j and Property.SYMMETRIC in properties:
        return (unit(*shape, i, j) + unit(*shape, j, i)) * HALF
    return unit(*shape, i, j)


def _scalar_derivative(body: Expr, variable: Expr, scope: Scope) -> Value:
    order, at = 1, scope.value(variable)
    while body.op is Op.DERIVATIVE and body.args[1] == variable:
        order, body = order + 1, body.args[0]
    function = scope.function(body, variable)
    if order > _HIGHEST_BY_DUALS and isinstance(at, fmpq | arb):
        with suppress(Unsupported):
            return derivative_by_series(function, at, order)
    try:
        return derivative(function, at, order)
    except NoValue as fault:
        is_under_integral = fault.node is not None and fault.node.op in (Op.INTEGRAL, Op.SUM)
        if is_under_integral and isinstance(at, fmpq):
            with suppress(NoValue):
                function(at)
                return derivative_by_series(function, at, order)
        raise


def _derivative(node: Expr, scope: Scope) -> Value:
    body, variable = node.args
    if variable.op is Op.SYMBOL and variable.shape == SCALAR:
        return _scalar_derivative(body, variable, scope)
    symbol = variable.args[0] if variable.op in (Op.ENTRY, Op.VEC) else variable
    at, function = scope.value(symbol), scope.function(body, symbol)
    rows, columns = shape = dimensions(at)
    declared = scope.point.context.variables.get(symbol.name)
    properties = declared.properties if declared else frozenset()
    if variable.op is Op.ENTRY:
        direction = _direction(properties, shape, *_places(variable, at, scope))
        return differentiate(function, at, [direction])[0]
    scope.spend(rows * columns * rows * columns // 16)
    places = [(i, j) for i in range(rows) for j in range(columns)]
    if variable.op is Op.VEC:
        places.sort(key=lambda place: place[1])
    slopes = differentiate(function, at, [_direction(properties, shape, *p) for p in places])
    if body.shape == SCALAR:
        return arrange(*dimensions(scope.value(variable)), slopes)
    return matrices.blocks([[matrices.vec(slope) for slope in slopes]])


def _asking_the_model(rule: Rule) -> Rule:
    def asked(node: Expr, scope: Scope) -> Value:
        model = scope.point.model
        found = None if model is None else model.value(node, scope)
        return rule(node, scope) if found is None else found

    return asked


def _unsupported(node: Expr, scope: Scope) -> Value:
    raise Unsupported(f"cannot evaluate this {node.op.name.lower().replace('_', ' ')}")


ABOUT_LAWS: dict[Op, Rule] = {
    Op.DENSITY: _unsupported,
    Op.EXPECTATION: expectations.expectation,
    Op.COVARIANCE: expectations.covariance,
    Op.PROBABILITY: expectations.probability,
    Op.TOTAL: densities.total_over,
    Op.EXPECTATION_UNDER: densities.expectation_under,
    Op.KL: densities.divergence,
    Op.ENTROPY: densities.entropy,
}

RULES: dict[Op, Rule] = {
    **dict.fromkeys(Op, _unsupported),
    Op.NUMBER: lambda node, _: fmpq(node.value.numerator, node.value.denominator),
    Op.CONSTANT: _constant,
    Op.SYMBOL: lambda node, scope: scope.lookup(scope.key(node)),
    Op.DEFINED: lambda node, scope: scope.value(node.args[0]),
    Op.ADD: lambda node, scope: total(map(scope.value, node.args)),
    Op.NEG: lambda node, scope: -scope.value(node.args[0]),
    Op.MUL: _multiply,
    Op.DIV: lambda node, scope: tame(divide(*map(scope.value, node.args))),
    Op.POWER: _power,
    Op.FUNCTION: _function,
    Op.CASES: lambda node, scope: cases(node.args, scope),
    Op.DELTA: lambda node, scope: indicator(relate("=", *map(scope.value, node.args))),
    Op.APPLY: _apply,
    Op.IDENTITY: _filled(lambda size, _: identity(size)),
    Op.ZEROS: _filled(zeros),
    Op.ONES: _filled(matrices.ones),
    Op.TRANSPOSE: lambda node, scope: transpose(scope.value(node.args[0])),
    Op.INVERSE: lambda node, scope: inverse(scope.value(node.args[0])),
    Op.PSEUDOINVERSE: _on_matrices(matrices.pseudoinverse),
    Op.MATRIX_POWER: _matrix_power,
    Op.MATRIX_ROOT: _on_matrices(spectra.root),
    Op.MATRIX_EXP: _on_matrices(exponential),
    Op.TRACE: lambda node, scope: trace(scope.value(node.args[0])),
    Op.DETERMINANT: lambda node, scope: matrices.determinant(scope.value(node.args[0])),
    Op.RANK: _on_matrices(lambda a: fmpq(matrices.rank(a))),
    Op.EIGENVALUE: _eigenvalue,
    Op.DIAGONAL_MATRIX: _on_matrices(matrices.diagonal_matrix),
    Op.DIAGONAL: _on_matrices(matrices.diagonal),
    Op.VEC: _on_matrices(matrices.vec),
    Op.SOFTMAX: _on_matrices(matrices.softmax),
    Op.HADAMARD: _on_matrices(matrices.hadamard),
    Op.KRONECKER: _on_matrices(matrices.kronecker),
    Op.NORM: lambda node, scope: _NORMS[node.name](scope.value(node.args[0])),
    Op.ENTRY: _entry,
    Op.BLOCKS: _blocks,
    Op.SUM: sum_over,
    Op.PRODUCT: product_over,
    Op.INTEGRAL: remembered(integral),
    Op.AT: _at,
    Op.ARRAY: _array,
    Op.LIMIT: remembered(limit),
    Op.DERIVATIVE: _derivative,
    Op.PDF: densities.pdf,
    **{op: _asking_the_model(rule) for op, rule in ABOUT_LAWS.items()},
}
