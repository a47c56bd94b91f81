"""A count of the work that one proof may take, so that giving up is quick on any machine."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from derive.tree import Expr, Op, walk

_ALLOWANCE = 7000  # units of about a quarter of a millisecond
_left: ContextVar[int | None] = ContextVar("work left", default=None)


@contextmanager
def allowance() -> Iterator[None]:
    token = _left.set(_ALLOWANCE)
    try:
        yield
    finally:
        _left.reset(token)


def charge(units: int) -> None:
    if (left := _left.get()) is not None:
        _left.set(left - units)


def is_spent() -> bool:
    return (left := _left.get()) is not None and left <= 0


def needs_rewriting(expr: Expr) -> bool:
    """Whether it has an inverse of more than a letter, which makes its normal form dear."""
    return any(node.op is Op.INVERSE and node.args[0].args for node in walk(expr))


def size(*exprs: Expr) -> int:
    return sum(sum(1 for _ in walk(expr)) * (1 + 2 * needs_rewriting(expr)) for expr in exprs) // 2
