"""Where an expression is defined, continuous or smooth."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from enum import IntEnum

from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    ONE,
    ZERO,
    at_least,
    contains,
    has,
    positive,
    ranges_of,
)
from derive.tree import Expr, Op, Property, build, free_names, substitute
from derive.tree.linear import constant
from derive.tree.means import AVERAGES, at_a_point, ranging
from derive.tree.walk import is_endless, over_entries, varied


class Grade(IntEnum):
    DEFINED = 0
    CONTINUOUS = 1
    SMOOTH = 2


_NEVER = Expr(Op.OR)
_Rule = Callable[[Expr, bool], list[Expr]]  # from the argument, and whether it is to be smooth
_POLYNOMIAL = frozenset(
    {
        *(Op.ADD, Op.NEG, Op.MUL, Op.TUPLE, Op.TRANSPOSE, Op.TRACE, Op.DETERMINANT, Op.BLOCKS),
        *(Op.DIAGONAL, Op.DIAGONAL_MATRIX, Op.VEC, Op.HADAMARD, Op.KRONECKER),
    }
)
_ENTIRE = frozenset({"exp", "sin", "cos", "sinh", "cosh", "tanh", "arctan", "arsinh", "erf"})


def _nonzero(a: Expr) -> Expr:
    return build.relation("!=", a, ZERO)


def _inside_unit(a: Expr, strict: bool) -> list[Expr]:
    return [at_least(ONE, a, strict), at_least(a, build.number(-1), strict)]


# These conditions are needed as well as enough.
_DOMAINS: dict[str, _Rule] = {
    "log": lambda a, _: [positive(a)],
    "tan": lambda a, _: [_nonzero(build.function("cos", a))],
    "arcsin": _inside_unit,
    "arccos": _inside_unit,
    "artanh": lambda a, _: _inside_unit(a, True),
    "arcosh": lambda a, smooth: [at_least(a, ONE, smooth)],
    "abs": lambda a, smooth: [_nonzero(a)] if smooth else [],
}


def needs(expr: Expr) -> list[Expr]:
    """Some of what must hold if `expr` is defined, but nothing that could pass for a range."""
    found = _needs(expr)
    averaged = ranging(expr) if found else frozenset()
    return [n for n in found if not averaged or averaged.isdisjoint(at_a_point(n))]


def _needs(expr: Expr) -> list[Expr]:
    found = []
    if expr.op in (Op.SUM, Op.PRODUCT):
        found = [Expr(Op.FOR_ALL, (need, *expr.args[1:])) for need in _needs(expr.args[0])]
    elif expr.op is Op.ARRAY:
        found = _needs(over_entries(Op.SUM, expr.args[0], expr))
    elif expr.op in _POLYNOMIAL or expr.op in _TRANSPARENT:
        found = [need for arg in expr.args for need in _needs(arg)]
        found += _exact(expr, False) or []
    return found


_TRANSPARENT = frozenset(
    {
        *(Op.RELATION, Op.FUNCTION, Op.DIV, Op.POWER, Op.INVERSE, Op.MATRIX_ROOT, Op.NORM),
        *(Op.ENTRY, Op.MATRIX_EXP),
    }
)


def _exact(node: Expr, smooth: bool) -> list[Expr] | None:
    op, args = node.op, node.args
    if op is Op.FUNCTION and node.name in _DOMAINS:
        is_entrywise = not node.shape.is_scalar
        return None if is_entrywise and node.name != "log" else _DOMAINS[node.name](args[0], smooth)
    if op is Op.DIV:
        return [] if constant(args[1]) else [_nonzero(args[1])]
    if op is Op.POWER and (exponent := constant(args[1])) is not None:
        if exponent.denominator == 1:
            return [_nonzero(args[0])] if exponent < 0 else []
        return [at_least(args[0], strict=smooth or exponent < 0)]
    if op is Op.INVERSE:
        return [has(Property.INVERTIBLE, args[0])]
    if op is Op.MATRIX_ROOT:
        quality = Property.POSITIVE_DEFINITE if smooth else Property.POSITIVE_SEMIDEFINITE
        return [has(quality, args[0])]
    return None


def regularity(expr: Expr, names: frozenset[str], grade: Grade, signs: Signs) -> Expr:
    """A statement under which a defined expression stays this regular as `names` vary."""
    return Expr(Op.AND, dict.fromkeys(_conditions(expr, names, grade, signs)))


def existence(expr: Expr, signs: Signs) -> Expr:
    """A statement under which an expression, whose symbols are in range, is defined."""
    return regularity(expr, free_names(expr), Grade.DEFINED, signs)


def hides_dependence(expr: Expr, variable: Expr, signs: Signs) -> bool:
    """Whether an average in `expr` may depend on a variable through a law or a range."""
    variables = signs.context.variables.values()
    laws = [law.distribution for v in variables for law in v.laws]
    laws += [d.definition for d in signs.context.densities if d.definition is not None]
    laws += ranges_of(expr, signs.context.assumptions)
    letter = variable.name.partition("#")[0]
    return any(letter in free_names(law) for law in laws) and contains(
        expr, {*AVERAGES, Op.DENSITY}
    )


def _conditions(node: Expr, names: frozenset[str], grade: Grade, signs: Signs) -> Iterator[Expr]:
    op, args = node.op, node.args
    is_fixed = names.isdisjoint(free_names(node))
    if not args or (is_fixed and (grade > Grade.DEFINED or free_names(node))):
        return
    if op in (Op.SUM, Op.PRODUCT) and not is_endless(node):
        body, index, *ends = args
        is_moving = any(names & free_names(end) for end in ends)
        inner = _conditions(body, names | {index.name} if is_moving else names, grade, signs)
        yield from (Expr(Op.FOR_ALL, (condition, *args[1:])) for condition in inner)
        yield from [_NEVER] if is_moving and grade > Grade.DEFINED else []
        return
    if op is Op.ARRAY:
        yield from _conditions(over_entries(Op.SUM, args[0], node), names, grade, signs)
        return
    if op is Op.DERIVATIVE:
        yield from _conditions(args[0], names | {varied(node)}, Grade.SMOOTH, signs)
        return
    if op is Op.AT:
        body, variable, value = args
        yield from _conditions(value, names, grade, signs)
        inner = _conditions(body, names | {variable.name}, grade, signs)
        yield from (substitute(condition, {variable.name: value}) for condition in inner)
        return
    if op is Op.POWER and args[0].op is Op.NORM and args[0].name == "2" and constant(args[1]) == 2:
        args = args[0].args
    for arg in args:
        yield from _conditions(arg, names, grade, signs)
    exact = _exact(node, grade is Grade.SMOOTH)
    yield from _enough(node, names, grade, signs) if exact is None else exact


def _enough(node: Expr, names: frozenset[str], grade: Grade, signs: Signs) -> list[Expr]:
    op, args, name = node.op, node.args, node.name
    is_entire = op in (Op.SOFTMAX, Op.MATRIX_EXP) or (op is Op.FUNCTION and name in _ENTIRE)
    if op in _POLYNOMIAL or is_entire:
        return []
    if op in (Op.POWER, Op.MATRIX_POWER):
        is_natural = Expr(Op.AND, (has("integer", args[1]), at_least(args[1])))
        is_fixed = grade is Grade.DEFINED or names.isdisjoint(free_names(args[1]))
        ways = [is_natural] if is_fixed else []
        if op is Op.POWER and grade < Grade.SMOOTH:
            ways.append(Expr(Op.AND, (at_least(args[0]), positive(args[1]))))
        return [Expr(Op.OR, [*ways, positive(args[0])] if op is Op.POWER else ways)]
    if op is Op.FUNCTION and name in ("gamma", "digamma", "polygamma", "factorial"):
        return [at_least(args[-1], strict=name != "factorial")]
    if op is Op.FUNCTION and name == "binomial" and grade is Grade.DEFINED:
        return [has("integer", args[1])]
    if op is Op.NORM or (op is Op.FUNCTION and name in ("max", "min", "abs")):
        is_smooth = op is Op.NORM and name == "2"
        return [] if grade < Grade.SMOOTH else [positive(node) if is_smooth else _NEVER]
    if op is Op.DISTRIBUTION and name == "normal":
        spread = args[1]
        return [
            positive(spread) if spread.shape.is_scalar else has(Property.POSITIVE_DEFINITE, spread)
        ]
    if op is Op.PDF and args[1].name == "normal":
        return []
    if op in (Op.EXPECTATION, Op.KL, Op.ENTROPY) and grade is Grade.DEFINED:
        return []
    if op in (Op.SYMBOL, Op.APPLY, Op.ENTRY):
        return _positions(node, names, grade, signs)
    return [_NEVER]


def _positions(node: Expr, names: frozenset[str], grade: Grade, signs: Signs) -> list[Expr]:
    """That the indices which vary stay in range."""
    if node.op is Op.ENTRY:
        indices = node.args[1:]
        spans = [(ONE, build.size(size)) for size in node.args[0].shape]
    else:
        indices = node.args if node.op is Op.SYMBOL else node.args[0].args
        family = signs.context.variables.get(node.name) or signs.context.functions.get(node.name)
        declared = family.ranges if family else ()
        values = {span.index.name: index for span, index in zip(declared, indices, strict=False)}
        spans = [(substitute(s.first, values), substitute(s.last, values)) for s in declared]
    if not any(names & free_names(index) for index in indices):
        return []
    if grade > Grade.DEFINED or len(spans) != len(indices):
        return [_NEVER]
    ends = zip(indices, spans, strict=True)
    return [s for i, (first, last) in ends for s in (at_least(i, first), at_least(last, i))]
