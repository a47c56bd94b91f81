"""Whether the assumptions can be met, and where a statement might fail."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from derive.symbolic.order import core, loewner, smt
from derive.symbolic.order.arithmetic import Budget, System, is_usable
from derive.symbolic.order.domain import needs
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    FALSE,
    LOEWNER,
    ONE,
    at_least,
    equal,
    gap_of,
    implies,
)
from derive.tree import Expr, Op, Property, build, substitute, walk


def contradictory(signs: Signs) -> bool:
    if any(_is_impossible(known, signs) for known in signs.statements):
        return True
    scalar = [*(s for s in _specialised(signs) if is_usable(s)), *_of_properties(signs)]
    if FALSE in scalar:
        return True
    system = System(Expr(Op.AND, scalar), signs, Budget())
    if scalar and system.refuted():
        return True
    system.add_functions()
    system.add_normal_forms()
    return bool(scalar) and system.refuted() is not None


def _specialised(signs: Signs) -> Iterator[Expr]:
    """The assumptions, a line with `for` at its first index, and what equal matrices share."""
    for known in signs.statements:
        while known.op is Op.FOR_ALL and signs.at_least(known.args[3], known.args[2]):
            known = substitute(known.args[0], {known.args[1].name: known.args[2]})
        yield from (known, *loewner.consequences(known))
        if known.op is Op.RELATION and not known.args[0].shape.is_scalar:
            a, b = known.args
            if known.name == "=" and a.shape.is_square:
                yield equal(build.trace(a), build.trace(b))


def _of_properties(signs: Signs) -> Iterator[Expr]:
    for name, variable in signs.context.variables.items():
        if variable.ranges and not all(signs.at_least(r.last, r.first) for r in variable.ranges):
            continue
        qualities = variable.properties | signs.properties(build.symbol(name, variable.shape))
        rows, columns = map(build.size, variable.shape)
        if Property.FULL_COLUMN_RANK in qualities:
            yield at_least(rows, columns)
        if Property.FULL_ROW_RANK in qualities:
            yield at_least(columns, rows)
        if {Property.SKEW_SYMMETRIC, Property.INVERTIBLE} <= qualities:
            is_zero = not qualities.isdisjoint(_ZERO_IF_SKEW)
            yield (
                FALSE
                if is_zero or (variable.shape.rows.fixed or 0) % 2
                else at_least(rows, ONE, True)
            )


_ZERO_IF_SKEW = (
    Property.SYMMETRIC,
    Property.LOWER_TRIANGULAR,
    Property.UPPER_TRIANGULAR,
    Property.PERMUTATION,
)


def _is_impossible(known: Expr, signs: Signs) -> bool:
    if known.op is not Op.RELATION or known.args[0].shape.is_scalar:
        return False
    gap, strict = gap_of(known)
    if known.name in LOEWNER:
        return (signs.semidefinite if strict else signs.definite)(build.neg(gap))
    if known.name == "!=":
        return core.is_equal(known.args[0], known.args[1], signs)
    return known.name == "=" and signs.invertible(gap)


def counterexamples(statement: Expr, signs: Signs) -> list[dict[str, Fraction]]:
    if not smt.is_arithmetic(statement):
        return []
    relations = [node for node in walk(statement) if node.op is Op.RELATION]
    defined = [
        need for relation in relations for need in needs(relation) if smt.is_arithmetic(need)
    ]
    system = System(Expr(Op.AND, (implies(statement, FALSE), *defined)), signs, Budget())
    variables = [atom for atom in system.atoms if atom.op is Op.SYMBOL and not atom.args]
    values = smt.model(list(system.facts), system.integers) if variables else None
    return [{v.name: values[v] for v in variables if v in values}] if values else []
