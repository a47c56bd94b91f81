"""The facts and the step budget in force while normal forms are built."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, wraps
from itertools import count
from typing import Any, TypeVar

from derive.symbolic.form.facts import Facts
from derive.symbolic.form.poly import ONE, Head, Kind, Poly, Unsupported
from derive.symbolic.session import in_session, session

STEPS = 60_000
Result = TypeVar("Result")


@dataclass
class Scope:
    facts: Facts
    explicit: bool  # write out sums of fixed length, and matrices of fixed size
    names: Iterator[int]
    memo: dict[Any, Any] = field(default_factory=dict)
    irreducible: set[Any] = field(default_factory=set)  # matrix functions that are atoms
    is_reached: bool = True  # False in a part that may never be evaluated, and so have no value


_CURRENT: ContextVar[Scope] = ContextVar("scope")
current = _CURRENT.get


@contextmanager
def scope(facts: Facts, *, explicit: bool = False) -> Iterator[Scope]:
    """No polynomial may be used after the outermost scope has ended."""
    outer = _CURRENT.get(None)
    with in_session() as state:
        if not outer:
            state.atoms, state.heads, state.steps = {}, {}, STEPS
        token = _CURRENT.set(Scope(facts, explicit, outer.names if outer else count()))
        try:
            yield current()
        finally:
            _CURRENT.reset(token)


def facts() -> Facts:
    return current().facts


@contextmanager
def supposing(*, is_reached: bool = False) -> Iterator[None]:
    """A scope whose new facts end with it. A point inside a range shows that it is not empty."""
    outer = current()
    with scope(outer.facts.copy(), explicit=outer.explicit) as inner:
        # Or else an inverse would be worked out again outside, and teach that it exists.
        inner.irreducible = outer.irreducible
        inner.is_reached = outer.is_reached and is_reached
        yield


@contextmanager
def unreached() -> Iterator[None]:
    """For a term that the statement need not have, such as one past the end of a sum."""
    here = current()
    before, here.is_reached = here.is_reached, False
    try:
        yield
    finally:
        here.is_reached = before


@contextmanager
def without_continuity() -> Iterator[None]:
    """Divide only by what is never zero."""
    known = facts()
    before, known.continuous = known.continuous, False
    try:
        yield
    finally:
        known.continuous = before


def per_scope(function: Callable[[Poly], Result]) -> Callable[[Poly], Result]:
    """Remember a function's results for as long as the facts stay in force."""

    @wraps(function)
    def remembering(poly: Poly) -> Result:
        memo = current().memo
        if (function, poly) not in memo:
            memo[function, poly] = function(poly)
        result: Result = memo[function, poly]
        return result

    return remembering


def spend(steps: int = 1) -> None:
    """Count work, so that giving up does not depend on the clock."""
    state = session()
    state.steps -= steps
    if state.steps < 0:
        raise Unsupported("the step limit was reached")


def fresh_name() -> str:
    return f"_{next(current().names)}"


def index(last: Poly, first: Poly = ONE, name: str = "") -> Poly:
    """An index over this range; a new one unless it is named."""
    name = name or fresh_name()
    return _index_head(name).atom(first, last).poly


@cache
def _index_head(name: str) -> Head:
    return Head(Kind.INDEX, name, depends=frozenset({name}))
