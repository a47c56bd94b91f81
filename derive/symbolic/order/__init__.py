"""Inequalities, the Loewner order, properties of matrices, and global optima.

Signs that show in an expression's form are settled at once. The rest of the package, and z3, are
imported only when those fail.
"""

from __future__ import annotations

from collections.abc import Sequence

from derive.evidence import Proof
from derive.symbolic.order.signs import Signs
from derive.symbolic.session import in_session
from derive.tree import Context, Expr, Lemma


def evident(statement: Expr, context: Context) -> bool:
    return Signs(context).evident(statement)


def prove_order(statement: Expr, context: Context, lemmas: Sequence[Lemma] = ()) -> Proof | None:
    from derive.symbolic.order import guided, loewner, prover, work

    signs = Signs(context)
    if proof := prover.by_signs(statement, signs):
        return proof
    signs = signs.assuming(*(c for known in signs.statements for c in loewner.consequences(known)))
    with work.allowance():
        led = guided.prove(statement, signs, lemmas) if lemmas else None
    with work.allowance():
        return led or prover.Search().prove(statement, signs)


@in_session()
def contradictory(context: Context) -> bool:
    """True only if it is proved that nothing meets the assumptions."""
    from derive.symbolic.order import solutions

    return solutions.contradictory(Signs(context))
