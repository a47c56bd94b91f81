"""Calls to the two back ends. A fault in either is reported, and never counts as a pass."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import TypeVar

from derive import numeric
from derive.evidence import Finding, NoEvidence, Proof
from derive.numeric import Effort
from derive.tree import Context, Expr, Lemma, build
from derive.verdict.sizes import with_equal_sizes_merged

_T = TypeVar("_T")


def fault(error: Exception) -> str:
    """Words for an exception of ours. With DERIVE_DEBUG set, it is raised instead."""
    if os.environ.get("DERIVE_DEBUG"):
        raise error
    if isinstance(error, RecursionError | MemoryError):
        return "it is too large"
    return f"this is a bug in derive ({type(error).__name__}: {str(error)[:200]})"


def attempt(job: Callable[[], _T], otherwise: _T) -> _T:
    """Run a job whose failure can only leave a result weaker or barer."""
    try:
        return job()
    except Exception as error:
        fault(error)
        return otherwise


def search(statement: Expr, context: Context, effort: Effort) -> Finding:
    no_hints: tuple[Mapping[str, Fraction], ...] = ()
    hints = (
        attempt(lambda: _models(statement, context), no_hints) if effort is Effort.THOROUGH else ()
    )
    try:
        return numeric.search(statement, context, effort, hints=hints)
    except Exception as error:
        return NoEvidence(f"the numeric check failed: {fault(error)}")


def satisfiable(context: Context) -> bool:
    return attempt(lambda: numeric.satisfiable(context), False)


# The symbolic side is imported only once a claim needs it: most false claims never do.


def prove(statement: Expr, context: Context, lemmas: Sequence[Lemma] = ()) -> Proof | None:
    def job() -> Proof | None:
        from derive import symbolic

        proof = symbolic.prove(*with_equal_sizes_merged(statement, context), lemmas)
        return proof if proof is not None and proof.moves else None

    return attempt(job, None)


def discharge(
    obligation: Expr, context: Context, facts: Sequence[Expr], over: frozenset[str]
) -> bool:
    def job() -> bool:
        from derive import symbolic

        whole, inner = with_equal_sizes_merged(build.group(obligation, *facts), context)
        return symbolic.discharge(whole.args[0], inner, whole.args[1:], over)

    return attempt(job, False)


def criterion(node: Expr, context: Context) -> Expr | None:
    def job() -> Expr | None:
        from derive import symbolic

        return symbolic.convergence_criterion(node, context)

    return attempt(job, None)


def integrability_lines(statement: Expr) -> list[Expr]:
    def job() -> list[Expr]:
        from derive import symbolic

        return symbolic.integrability_lines(statement)

    return attempt(job, [])


def simplify(expr: Expr, context: Context) -> Expr | None:
    def job() -> Expr | None:
        from derive import symbolic

        return symbolic.simplify(expr, context)

    return attempt(job, None)


def contradictory(context: Context) -> bool:
    def job() -> bool:
        from derive.symbolic import order

        return order.contradictory(context)

    return attempt(job, False)


def _models(statement: Expr, context: Context) -> tuple[Mapping[str, Fraction], ...]:
    from derive import symbolic

    return tuple(symbolic.models(statement, context))
