"""A count of the work that one proof may take, so that giving up is quick on any machine."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from derive.symbolic.session import in_session, session
from derive.tree import Expr, Op, walk

_ALLOWANCE = 7000  # units of about a quarter of a millisecond


@contextmanager
def allowance() -> Iterator[None]:
    with in_session() as state:
        before, state.work = state.work, _ALLOWANCE
        try:
            yield
        finally:
            state.work = before


def charge(units: int) -> None:
    if (state := session()).work is not None:
        state.work -= units


def is_spent() -> bool:
    return (left := session().work) is not None and left <= 0


def needs_rewriting(expr: Expr) -> bool:
    """Whether it has an inverse of more than a letter, which makes its normal form dear."""
    return any(node.op is Op.INVERSE and node.args[0].args for node in walk(expr))


def size(*exprs: Expr) -> int:
    return sum(sum(1 for _ in walk(expr)) * (1 + 2 * needs_rewriting(expr)) for expr in exprs) // 2
