"""When a limit's target can be approached within the domain of its body."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from derive.symbolic.analysis.growth import Asymptotics, Unknown
from derive.symbolic.analysis.paths import end_sign, path
from derive.symbolic.order.domain import needs
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import ZERO, conjuncts, gap_of, positive
from derive.tree import Expr, Op, build, free_names, substitute


def approaches(limit: Expr, signs: Signs) -> Iterator[Expr]:
    """For each side, a condition under which the body is defined all along it near the target."""
    body, old, domain, target = limit.args
    varying = [s for s in conjuncts([domain, *needs(body)]) if old.name in free_names(s)]
    # A property such as being invertible fails only here and there, or else the limit has no value.
    bounds = [s for s in varying if s.op is not Op.HAS_PROPERTY]
    if not old.shape.is_scalar:
        yield substitute(build.conjunction(*bounds), {old.name: target})
        return
    signs, x = signs.declaring(old, limit)
    sides = {"+": [1], "-": [-1]}.get(limit.name, [1] if end_sign(target) else [1, -1])
    for side in sides:
        moved = (substitute(bound, {old.name: path(x, target, side)}) for bound in bounds)
        with suppress(Unknown):
            yield build.conjunction(*(_eventually(s, Asymptotics(x, signs)) for s in moved))


def _eventually(bound: Expr, far: Asymptotics) -> Expr:
    if far.signs.assuming(positive(far.x)).evident(bound):
        return build.TRUE
    if bound.op is Op.OR:
        ways = []
        for part in bound.args:
            with suppress(Unknown):
                ways.append(_eventually(part, far))
        return Expr(Op.OR, ways)
    if bound.op is not Op.RELATION or bound.name == "=" or not bound.args[0].shape.is_scalar:
        raise Unknown
    if (coefficient := far.leading(gap_of(bound)[0]).coefficient) is None:
        raise Unknown
    return build.relation("!=", coefficient, ZERO) if bound.name == "!=" else positive(coefficient)
