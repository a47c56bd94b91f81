"""Local search for a point where an inequality fails."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from flint import arb, arb_mat, fmpq

from derive.numeric import descent
from derive.numeric.evaluate import NoValue, Value, entries, precision, subtract
from derive.numeric.sampling import Draft, Manner
from derive.numeric.sampling.chart import Chart
from derive.numeric.sampling.draft import BITS
from derive.tree import Expr, Op

_MOST_COORDINATES = 30
_ORDERS = ("<", "<=", ">", ">=", "succ", "succeq")


def margin(statement: Expr, draft: Draft, bits: int = descent.BITS) -> arb | None:
    """By how much the inequalities hold, relative to their sides; negative where one fails."""
    if statement.op in (Op.AND, Op.CHAIN, Op.OR):
        parts = [m for part in statement.args if (m := margin(part, draft, bits)) is not None]
        return (max if statement.op is Op.OR else min)(parts, key=arb.mid, default=None)
    if statement.op is not Op.RELATION or statement.name not in _ORDERS or draft.model:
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
        result = least / scale.sqrt()
    return result if result.is_finite() else None


def _least_eigenvalue(matrix: Value) -> arb:
    values = arb_mat(matrix).mid().eig(algorithm="approx")
    return min((value.real for value in values), key=arb.mid)


def starts(statement: Expr, drafts: Sequence[Draft]) -> Iterator[Draft]:
    """In turn: the closest of the generic points, and the closest point of each small size."""
    ordinary = (draft for draft in drafts if draft.recipe.manner.is_ordinary)
    margins = [(gap, d) for d in ordinary if (gap := margin(statement, d, BITS)) is not None]
    closest = [draft for _, draft in sorted(margins, key=lambda pair: pair[0].mid())]
    generic = [draft for draft in closest if draft.recipe.manner is Manner.GENERIC]
    by_size = {tuple(draft.sizes.values()): draft for draft in reversed(closest)}
    small = [by_size[sizes] for sizes in sorted(by_size, key=lambda s: sum(abs(k - 2) for k in s))]
    yield from filter(None, chain.from_iterable(zip_longest(generic[:8], small)))


def climb(statement: Expr, draft: Draft) -> Draft | None:
    """A point with a negative margin, if descent from the draft reaches one."""
    chart = Chart(draft, draft.layout.slots)
    if chart.size > _MOST_COORDINATES:
        return None

    def objective(x: list[fmpq]) -> arb | None:
        moved = chart.at(x)
        return moved and margin(statement, moved)

    for x, value in descent.descend(objective, [fmpq(0)] * chart.size, 40 * (chart.size + 2)):
        if value < 0:
            return chart.at(x)
        if max(map(abs, x)) > 10**9:
            break
    return None
