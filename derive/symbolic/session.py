"""All that the prover remembers and counts while it works on one statement.

Nothing outlives a session and no two threads share one, so a proof does not depend on what else
has been or is being proved.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class Session:
    # The normal form's interned atoms and heads, and the steps left to the calculation at hand.
    atoms: dict[Any, Any] = field(default_factory=dict)
    heads: dict[Any, Any] = field(default_factory=dict)
    steps: int = 0
    work: int | None = None  # left to the search for an inequality, if one is running
    memo: dict[Any, Any] = field(default_factory=dict)  # results that are trees


_CURRENT: ContextVar[Session] = ContextVar("session")
session = _CURRENT.get


@contextmanager
def in_session() -> Iterator[Session]:
    """Join the session that is open, or else open one. It also serves as a decorator."""
    outer = _CURRENT.get(None)
    token = _CURRENT.set(outer or Session())
    try:
        yield session()
    finally:
        _CURRENT.reset(token)
