"""SymPy's value of a series or an improper integral, once it is shown to have no special case.

SymPy takes parameters to be generic: its answer may fail on a thin set. If both the answer and the
series or integral are continuous in the parameters, it holds there too.
"""

from __future__ import annotations

from collections.abc import Callable

import sympy

from derive.symbolic.analysis.bridge import Bridge, Formula
from derive.symbolic.analysis.budget import bounded
from derive.symbolic.analysis.checks import holds
from derive.symbolic.analysis.convergence import convergence
from derive.symbolic.order.domain import Grade, regularity
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import is_call
from derive.tree import Expr, build, free_names, walk


def from_tables(
    node: Expr, x: Expr, signs: Signs, evaluate: Callable[[Formula, Formula], Formula]
) -> Expr | None:
    """`x` is the node's variable, which `signs` has declared."""
    body, _, lower, upper = node.args
    jumps = any(is_call(part, "sign", "floor", "ceil") for part in walk(body))
    if jumps or not holds(convergence(node, signs).enough, signs):
        return None
    # Among the integers no value is generic, so SymPy must solve it for all reals.
    bridge = Bridge(signs, x, real_parameters=True)

    def job() -> tuple[Expr, Expr] | None:
        limits = tuple(map(bridge.formula, (x, lower, upper)))
        answer, condition = sympy.piecewise_fold(evaluate(bridge.formula(body), limits)), build.TRUE
        if isinstance(answer, sympy.Piecewise):
            answer, condition = answer.args[0].expr, bridge.tree(answer.args[0].cond)
        return bridge.tree(sympy.expand_func(answer)), condition

    if (found := bounded(job)) is None:
        return None
    value, condition = found
    continuous = regularity(value, free_names(value), Grade.CONTINUOUS, signs)
    return value if holds(build.conjunction(condition, continuous), signs) else None
