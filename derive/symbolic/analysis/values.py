"""Stationary points that SymPy guesses for the prover of inequalities."""

from __future__ import annotations

from collections.abc import Sequence

import sympy

from derive.symbolic.analysis.bridge import Bridge
from derive.symbolic.analysis.budget import bounded
from derive.symbolic.order.signs import Signs
from derive.tree import Context, Expr


def flat_points(body: Expr, variables: Sequence[Expr], context: Context) -> list[tuple[Expr, ...]]:
    bridge = Bridge(Signs(context), *variables)

    def job() -> list[tuple[Expr, ...]]:
        f, unknowns = bridge.formula(body), [bridge.formula(v) for v in variables]
        slopes = [sympy.factor(f.diff(x)) for x in unknowns]
        roots = sympy.solve(slopes, unknowns, dict=True, check=False, simplify=False)
        points = [[root.get(x, sympy.S.Zero) for x in unknowns] for root in roots]
        real = (p for p in points if not any(v.has(sympy.I, *unknowns) for v in p))
        return [tuple(map(bridge.tree, point)) for point in real]

    return bounded(job) or []
