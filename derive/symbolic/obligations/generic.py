"""Statements that hold for almost all values of the real variables, at every size.

Integers and dimensions are never generic: the exceptions must have measure zero for each of their
values. A value of an arbitrary function, and a mean or a variance of an arbitrary law, count as
real variables of their own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

from derive.symbolic.obligations.freedom import (
    OPEN,
    is_continuous,
    is_free,
    solved_variables,
    unconstrained_names,
)
from derive.symbolic.order import core, words
from derive.symbolic.order.domain import Grade, needs, regularity
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    ONE,
    ZERO,
    at_least,
    contains,
    has,
    is_call,
    is_inner_product,
    minus,
    squared_length,
)
from derive.tree import Context, Expr, Op, Property, Variable, build, free_names, substitute, walk
from derive.tree.linear import constant, linear
from derive.tree.means import AVERAGES
from derive.tree.walk import is_endless, transform

Prove = Callable[[Expr, Context], object]

_DEEPEST = 3
_WORKED_OUT = {*AVERAGES, Op.DERIVATIVE, Op.AT, Op.PDF, Op.INTEGRAL, Op.LIMIT}
_ANALYTIC_OPS = frozenset(
    {
        *(Op.ADD, Op.NEG, Op.MUL, Op.DIV, Op.TUPLE, Op.TRANSPOSE, Op.TRACE, Op.DETERMINANT),
        *(Op.BLOCKS, Op.DIAGONAL, Op.DIAGONAL_MATRIX, Op.VEC, Op.HADAMARD, Op.KRONECKER),
        *(Op.INVERSE, Op.MATRIX_POWER, Op.SOFTMAX, Op.ENTRY, Op.SYMBOL, Op.SUM, Op.PRODUCT),
        Op.ARRAY,
    }
)
_ANALYTIC_CALLS = ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "arctan", "arsinh", "erf")


def almost_everywhere(statement: Expr, signs: Signs, prove: Prove) -> bool:
    op, args = statement.op, statement.args
    if signs.evident(statement):
        return True
    if op in (Op.AND, Op.CHAIN):
        return all(almost_everywhere(part, signs, prove) for part in args)
    if op is Op.FOR_ALL:
        inside, body, _ = signs.entering(statement)
        return almost_everywhere(body, inside, prove)
    if op is Op.IMPLIES:
        return almost_everywhere(args[1], signs.assuming(args[0]), prove)
    if statement.name in ("!=", Property.INVERTIBLE):
        return _Generic(signs, prove).weakened(statement) == build.TRUE or bool(
            prove(statement, signs.context)
        )
    if prove(statement, signs.context):
        return True
    weaker = _Generic(signs, prove).weakened(statement)
    return weaker != statement and (signs.evident(weaker) or bool(prove(weaker, signs.context)))


class _Generic:
    """`signs` also knows what holds of almost every free matrix and vector."""

    def __init__(self, signs: Signs, prove: Prove) -> None:
        self.prove, self.solved = prove, solved_variables(signs)
        unconstrained = unconstrained_names(signs, self.solved)
        variables = signs.context.variables.values()
        self.free = unconstrained & {v.name for v in variables if is_continuous(v, signs)}
        laws = {v.name for v in variables if v.random and not (v.laws or v.properties)}
        self.arbitrary = unconstrained & {*laws, *signs.context.functions}
        matrices = (v for v in variables if v.name in self.free and not v.shape.is_scalar)
        signs = signs.assuming(*_size_bounds(signs))
        generic = [_of_full_rank(matrix, signs) for matrix in matrices]
        self.signs = Signs(signs.context.declaring(*generic))

    def weakened(self, statement: Expr) -> Expr:
        """A statement that differs from this one only on a set of measure zero."""
        op, args, name = statement.op, statement.args, statement.name
        if op in (Op.AND, Op.CHAIN, Op.OR):
            return statement.with_args(map(self.weakened, args))
        if op is Op.RELATION and name in ("!=", "<", ">") and args[0].shape.is_scalar:
            if self.is_regular(minus(*args)):
                return build.TRUE if name == "!=" else build.relation(f"{name}=", *args)
        elif name in (Property.INVERTIBLE, Property.POSITIVE_DEFINITE) and self.is_regular(args[0]):
            is_all = name == Property.INVERTIBLE
            return build.TRUE if is_all else has(Property.POSITIVE_SEMIDEFINITE, args[0])
        return statement

    def is_regular(self, expr: Expr, depth: int = _DEEPEST) -> bool:
        """Whether a scalar is not zero, or a square matrix invertible, almost everywhere."""
        if self._is_evident(expr):
            return True
        if (parts := _factors(expr)) and all(self.is_regular(part, depth) for part in parts):
            return True
        if not depth:
            return False
        expr = substitute(expr, self.solved)
        if contains(expr, _WORKED_OUT):
            expr = core.normal(expr, self.signs)
        names = self._varying(expr)
        reasons = (self._by_scaling, self._by_witness, self._by_slope, self._by_null_vector)
        return self._is_evident(expr) or any(reason(expr, names, depth - 1) for reason in reasons)

    def _is_evident(self, expr: Expr) -> bool:
        if expr.shape.is_scalar and expr.op is Op.SYMBOL and expr.name in self.free:
            return True
        if _source(expr) in self.arbitrary:
            return True
        return self.signs.nonzero(expr) if expr.shape.is_scalar else self.signs.invertible(expr)

    def _varying(self, expr: Expr) -> frozenset[str]:
        """The free variables that occur in it, and in no law or density behind it."""
        context, names = self.signs.context, free_names(expr) & self.free
        if not contains(expr, {*AVERAGES, Op.DENSITY}):
            return names
        hidden = [law.distribution for v in context.variables.values() for law in v.laws]
        hidden += [line.definition for line in context.densities if line.definition]
        return names.difference(*map(free_names, hidden))

    def _by_scaling(self, expr: Expr, names: frozenset[str], depth: int) -> bool:
        """det(t A + B) is a polynomial in t, and not zero if A is invertible."""
        terms = list(linear(expr))
        for term in terms if len(terms) > 1 else ():
            own = names.difference(*(free_names(other) for other in terms if other != term))
            if any(_is_multiple(term, name) for name in own) and self.is_regular(term, depth):
                return True
        return False

    def _by_witness(self, expr: Expr, names: frozenset[str], depth: int) -> bool:
        """A quotient of analytic functions is zero either everywhere or almost nowhere."""
        analytic = sorted(names - _not_analytic(expr))
        for point in _witnesses([self.signs.context.variables[name] for name in analytic]):
            defined = regularity(expr, frozenset(point), Grade.DEFINED, self.signs)
            if all(self._is_met(_at(need, point), depth) for need in defined.args):
                value = core.normal(_at(expr, point), self.signs)
                if linear(value) and self.is_regular(value, min(depth, 1)):
                    return True
                if linear(value) and value.shape.is_scalar and self._is_proved_nonzero(value):
                    return True
        return False

    def _is_proved_nonzero(self, value: Expr) -> bool:
        is_fixed = self.free.isdisjoint(free_names(value))
        return is_fixed and bool(self.prove(build.relation("!=", value, ZERO), self.signs.context))

    def _is_met(self, need: Expr, depth: int) -> bool:
        if need.name in ("!=", Property.INVERTIBLE):
            return self.is_regular(core.normal(need.args[0], self.signs), min(depth, 1))
        return self.signs.evident(need)

    def _by_slope(self, expr: Expr, names: frozenset[str], depth: int) -> bool:
        """At almost every zero of a function, its derivative is zero too."""
        for place in _coordinates(expr, names, self.signs) if expr.shape.is_scalar else ():
            slope = core.normal(core.derivative(expr, place), self.signs)
            if linear(slope) and not contains(slope, [Op.DERIVATIVE]):
                return self.is_regular(slope, depth)
        return False

    def _by_null_vector(self, expr: Expr, names: frozenset[str], depth: int) -> bool:
        """A tied scalar, as in A v = λ v, that is 0 only where a vector is, and is free there."""
        context = self.signs.context
        if expr.op is not Op.SYMBOL or expr.args or not expr.shape.is_scalar:
            return False
        ties = [s for s in context.assumptions if s.name == "=" and expr.name in free_names(s)]
        bare = replace(context, assumptions=tuple(s for s in context.assumptions if s not in ties))
        symbols = (n for tie in ties for n in walk(tie) if n.op is Op.SYMBOL and not n.args)
        for vector in dict.fromkeys(n for n in symbols if n.shape.is_vector):
            null = build.zero(vector.shape)
            if not all(is_free(node.name, Signs(bare)) for node in (expr, vector)):
                continue
            at_zero = bare.assuming(*(substitute(tie, {expr.name: ZERO}) for tie in ties))
            untied = (self.prove(substitute(tie, {vector.name: null}), bare) for tie in ties)
            is_alone = all(
                {expr.name, vector.name}.isdisjoint(free_names(s)) for s in bare.assumptions
            )
            if is_alone and all(untied) and self.prove(build.relation("=", vector, null), at_zero):
                return True
        return False


def _size_bounds(signs: Signs) -> Iterator[Expr]:
    """An invertible product passes through no smaller space than its own."""
    for known in signs.statements:
        if known.op is Op.HAS_PROPERTY and known.name == Property.INVERTIBLE:
            rank = build.size(known.args[0].shape.rows)
            letters = words.split(known.args[0], lambda _: False)[1]
            yield from (at_least(build.size(letter.shape.rows), rank) for letter in letters[1:])


def _of_full_rank(variable: Variable, signs: Signs) -> Variable:
    known = variable.properties
    if Property.SKEW_SYMMETRIC in known:
        return variable
    rows, columns = map(build.size, variable.shape)
    holds = {
        Property.INVERTIBLE: variable.shape.is_square,
        Property.POSITIVE_DEFINITE: Property.POSITIVE_SEMIDEFINITE in known,
        Property.FULL_COLUMN_RANK: signs.evident(at_least(rows, columns)),
        Property.FULL_ROW_RANK: signs.evident(at_least(columns, rows)),
    }
    return replace(variable, properties=known.union(p for p, is_so in holds.items() if is_so))


def _source(expr: Expr) -> str | None:
    """The function that this is a value or a derivative of, or the variable it is a moment of."""
    op, args = expr.op, expr.args
    if (op, len(args)) in ((Op.EXPECTATION, 1), (Op.COVARIANCE, 2)):
        body = args[0].args[0] if op is Op.EXPECTATION and args[0].op is Op.POWER else args[0]
        return body.name if body.op is Op.SYMBOL and args[0] == args[-1] else None
    by = set()
    while expr.op in (Op.AT, Op.DERIVATIVE):
        by |= {expr.args[1]} if expr.op is Op.DERIVATIVE else set()
        expr = expr.args[0]
    return expr.name if expr.op is Op.APPLY and by <= set(expr.args) else None


def _factors(expr: Expr) -> list[Expr]:
    """Parts that make it regular if they all are."""
    op, args = expr.op, expr.args
    if op is Op.NORM:
        return [args[0] if args[0].shape.is_square else squared_length(args[0])]
    if op in (Op.MUL, Op.KRONECKER):
        is_square = not is_inner_product(expr) and all(arg.shape.is_square for arg in args)
        return list(args) if is_square else []
    keeps_rank = (Op.NEG, Op.DIV, Op.POWER, Op.TRANSPOSE, Op.MATRIX_POWER, Op.MATRIX_ROOT)
    is_odd = expr.shape.is_scalar and is_call(expr, "abs", "sign", "tanh", "sinh", "arctan", "erf")
    return [args[0]] if op in (*keeps_rank, Op.DETERMINANT, Op.EIGENVALUE) or is_odd else []


def _is_multiple(term: Expr, name: str) -> bool:
    """Whether scaling the variable scales the term by a positive power of as much."""
    if term.op is Op.SYMBOL:
        return term.name == name
    varying = [arg for arg in term.args if name in free_names(arg)]
    is_first = varying == [*term.args[:1]] and term.op in (Op.DIV, Op.ENTRY)
    keeps = is_first or term.op in (Op.MUL, Op.NEG, Op.TRANSPOSE, Op.DIAGONAL_MATRIX)
    return keeps and bool(varying) and all(_is_multiple(arg, name) for arg in varying)


def _not_analytic(expr: Expr) -> frozenset[str]:
    """The names that stand under anything but a quotient of functions analytic on all of space."""
    op, args = expr.op, expr.args
    if op is Op.POWER and args[0].op is Op.NORM and args[0].name == "2" and constant(args[1]) == 2:
        return _not_analytic(args[0].args[0])
    if op in (Op.FUNCTION, Op.SOFTMAX):  # across a pole, arctan(1/x) is another function
        poles = (need for arg in args for need in needs(arg))
        return frozenset[str]().union(_under_kinks(expr), *map(free_names, poles))
    return _under_kinks(expr)


def _under_kinks(expr: Expr) -> frozenset[str]:
    op, args = expr.op, expr.args
    is_power = op is Op.POWER and (constant(args[1]) or Fraction(1, 2)).denominator == 1
    if (
        (op in _ANALYTIC_OPS and not is_endless(expr))
        or is_power
        or is_call(expr, *_ANALYTIC_CALLS)
    ):
        return frozenset[str]().union(*map(_not_analytic, args))
    return free_names(expr)


def _witnesses(variables: list[Variable]) -> Iterator[dict[str, Expr]]:
    """Points to try: all the variables at once, and then each by itself."""

    def value(variable: Variable, scale: Fraction, filler: Op) -> Expr:
        shape = variable.shape
        if Property.SKEW_SYMMETRIC in variable.properties:
            return build.zero(shape)
        if shape.is_square:
            return build.mul(build.number(scale), build.identity(shape.rows))
        return Expr(filler, shape=shape)

    has_oblongs = any(not v.shape.is_square for v in variables)
    for filler in (Op.ONES, Op.ZEROS)[: bool(variables) + has_oblongs]:
        scales = (Fraction(3**place, 7) for place in range(len(variables)))
        yield {v.name: value(v, s, filler) for v, s in zip(variables, scales, strict=True)}
    yield from ({v.name: build.zero(v.shape)} for v in variables)
    yield from ({v.name: value(v, Fraction(1), Op.ONES)} for v in variables if v.shape.is_square)
    # One factor of a product may be the other's transpose.
    oblongs = [v for v in variables if not (v.shape.is_square or v.ranges)]
    for a, b in combinations(oblongs, 2):
        other = build.symbol(b.name, b.shape)
        yield from ({a.name: m} for m in (other, build.transpose(other)) if m.shape == a.shape)


def _at(expr: Expr, point: dict[str, Expr]) -> Expr:
    """Every member of a family gets the family's value."""
    return transform(expr, lambda n: point.get(n.name, n) if n.op is Op.SYMBOL else n)


def _coordinates(expr: Expr, names: frozenset[str], signs: Signs) -> Iterator[Expr]:
    """Scalars that can vary by themselves: those that it mentions, and then first entries."""
    nodes = [node for node in walk(expr) if free_names(node) <= free_names(expr)]
    symbols = [node for node in nodes if node.op is Op.SYMBOL and node.name in names]
    plain = [node for node in symbols if not signs.context.variables[node.name].properties - OPEN]
    yield from (node for node in symbols if node.shape.is_scalar)
    yield from (node for node in nodes if node.op is Op.ENTRY and node.args[0] in plain)
    yield from (Expr(Op.ENTRY, (node, ONE, ONE)) for node in plain if not node.shape.is_scalar)
