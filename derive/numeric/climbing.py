"""Local search for a point where an inequality fails."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from flint import arb, arb_mat, fmpq

from derive.numeric import descent, models
from derive.numeric.evaluate import NoValue, Value, entries, precision, subtract
from derive.numeric.sampling import Draft, Manner
from derive.numeric.sampling.chart import Chart
from derive.numeric.sampling.draft import BITS
from derive.numeric.sampling.matrices import FULL_RANK
from derive.numeric.sampling.numbers import rounded
from derive.tree import Expr, Op, build

_MOST_COORDINATES = 30
_SETTLED = fmpq(1, 10**12)
_STRICT = ("<", ">", "succ")
_ORDERS = ("<", "<=", ">", ">=", "succ", "succeq")


def margin(statement: Expr, draft: Draft, bits: int, relative: bool = True) -> arb | None:
    """By how much the inequalities hold, which is negative where one fails."""
    if statement.op in (Op.AND, Op.CHAIN, Op.OR):
        parts = [
            m for part in statement.args if (m := margin(part, draft, bits, relative)) is not None
        ]
        return (max if statement.op is Op.OR else min)(parts, key=arb.mid, default=None)
    if (
        statement.op is not Op.RELATION
        or statement.name not in _ORDERS
        or not _is_free_to_move(draft)
    ):
        return None
    try:
        a, b = map(draft.scope(bits).value, statement.args)
    except NoValue:
        return None
    with precision(bits):
        gap = subtract(b, a) if statement.name[0] == "<" else subtract(a, b)
        if statement.name.startswith("succ") and hasattr(gap, "nrows"):
            least = _least_eigenvalue(gap)
        else:
            least = min(map(arb, entries(gap)), key=arb.mid)
        squares = [sum((arb(x) * arb(x) for x in entries(side)), arb(0)) for side in (a, b)]
        # Against a zero side the ratio would be constant.
        scale = squares[0] + squares[1] + int(not all(square > 0 for square in squares))
        result = least / scale.sqrt() if relative else least
    return result if result.is_finite() else None


def _is_free_to_move(draft: Draft) -> bool:
    """Whether its model, if it has one, stays valid at other values."""
    if draft.model is None:
        return True
    context = draft.space.context
    shaping = [context.variables.get(name) for name in models.shaping_names(context)]
    return all(variable and (variable.random or variable.integer) for variable in shaping)


def _least_eigenvalue(matrix: Value) -> arb:
    values = arb_mat(matrix).mid().eig(algorithm="approx")
    return min((value.real for value in values), key=arb.mid)


def starts(statement: Expr, drafts: Sequence[Draft]) -> Iterator[Draft]:
    """In turn: the closest generic points, the closest of each small size, and of all."""
    ordinary = (draft for draft in drafts if draft.recipe.manner.is_ordinary)
    margins = [
        (gap, d) for d in ordinary if (gap := margin(_as_order(statement, d), d, BITS)) is not None
    ]
    closest = [draft for _, draft in sorted(margins, key=lambda pair: pair[0].mid())]
    generic = [draft for draft in closest if draft.recipe.manner is Manner.GENERIC]
    by_size = {tuple(draft.sizes.values()): draft for draft in reversed(closest)}
    small = [by_size[sizes] for sizes in sorted(by_size, key=lambda s: sum(abs(k - 2) for k in s))]
    yield from filter(None, chain.from_iterable(zip_longest(generic[:8], small, closest[:8])))


def climb(statement: Expr, draft: Draft, relative: bool) -> tuple[Draft | None, bool]:
    """A point with a negative margin, if descent from the draft reaches one.

    Also whether the sides of a strict relation seem to touch, at a point that is not rational.
    """
    chart = Chart(draft, draft.layout.slots)
    if chart.size > _MOST_COORDINATES:
        return None, False
    is_unequal = statement.name == "!="
    statement = _as_order(statement, draft)

    def objective(x: list[fmpq]) -> arb | None:
        moved = chart.at(x)
        return moved and margin(statement, moved, descent.BITS, relative)

    previous = [fmpq(0)] * chart.size
    for x, value in descent.descend(objective, previous, 200 + 30 * chart.size):
        if value < 0:
            return None if is_unequal else chart.at(x), False
        if max(map(abs, x)) > 10**9:
            break
        has_settled = max(abs(a - b) for a, b in zip(x, previous, strict=True)) < _SETTLED
        if has_settled and value < _SETTLED**2 and statement.name in _STRICT:
            return None, _is_interior(chart, x, objective)
        previous = x
    return None, False


def _is_interior(chart: Chart, x: list[fmpq], objective: descent.Objective) -> bool:
    """A margin may also vanish towards an edge or a hole of the domain, which is no failure."""
    slots, constraints = chart.draft.layout.slots.values(), chart.draft.layout.constraints
    if chart.draft.supplied:  # the outcome of a random variable, which it hits with probability 0
        return False
    if any(c.name == "!=" for c in constraints) or any(s.properties & FULL_RANK for s in slots):
        return False
    steps = (fmpq(1, 10**6), fmpq(-1, 10**6))
    around = ([*x[:k], x[k] + step, *x[k + 1 :]] for k in range(chart.size) for step in steps)
    rounded_off = chart.at([rounded(number, 10**6) for number in x])
    margins = list(map(objective, around))
    # Where the sides only level off towards each other, the margin is tiny all around.
    rises = any(gap is not None and gap > _SETTLED**2 for gap in margins)
    return rises and rounded_off is not None and all(gap is not None for gap in margins)


def _as_order(statement: Expr, draft: Draft) -> Expr:
    """For `!=` of scalars, the strict inequality that holds at the draft."""
    if statement.name != "!=" or not statement.args[0].shape.is_scalar:
        return statement
    below = build.relation("<", *statement.args)
    return below if draft.holds(below) else build.relation(">", *statement.args)
