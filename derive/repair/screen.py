"""A quick look at edited statements, at a few points."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import TypeVar

from derive import numeric
from derive.numeric.evaluate import work_done
from derive.tree import Context, Expr, Op, build, expand, walk

_T = TypeVar("_T")
_GENERIC_POINTS = (2, 10)  # how many are drawn, and how many if too few of those show the slip
_OVERHEAD = 40  # steps that it takes to build an edited statement
TOLERANCE = 1e-9


def is_equation(statement: Expr) -> bool:
    return (
        statement.op is Op.RELATION
        and statement.name == "="
        and (statement.args[0].op is not Op.OPTIMIZER)
    )


def unless_malformed(job: Callable[[], _T]) -> _T | None:
    """Edits are guesses, and some give trees that no reader would. Those are simply not repairs."""
    try:
        return job()
    except (ArithmeticError, LookupError, TypeError, ValueError, AttributeError, AssertionError):
        return None


class Screen:
    """The points for one false link, those at which it fails first."""

    def __init__(self, link: Expr, context: Context, counterexample: object = None) -> None:
        self.context, self._link, self._counterexample = context, link, counterexample
        self._has_definitions = any(node.op is Op.DEFINED for node in walk(link))
        self._meanings: dict[Expr, Expr] = {}
        self.work = 0  # steps spent, a measure of time that is the same on every machine
        self._probes = count(10**9)
        self._points = self._drawn()

    def _drawn(self) -> list[object]:
        for number in _GENERIC_POINTS:
            generic = numeric.points(self.context, number)
            failing = [point for point in generic if self._holds_at(self._link, point) is False]
            if len(failing) > 1:
                break
        others = [point for point in generic if all(point is not other for other in failing)]
        return [*failing, *filter(None, [self._counterexample]), *others[:2]]

    def afresh(self, candidates: Iterable[Expr]) -> Iterator[Expr]:
        """A point allows only so much work. If a round has used that up, it is drawn again."""
        if self._points and self.value(build.number(next(self._probes))) is None:
            self._points = self._drawn()
        yield from candidates

    @property
    def size(self) -> int:
        return len(self._points)

    def add(self, counterexample: object) -> None:
        self._points.insert(1, counterexample)

    def holds(self, statement: Expr) -> bool:
        """True at the first point, and false at none."""
        truths = (self._holds_at(statement, point) for point in self._points)
        return next(truths, None) is True and all(truth is not False for truth in truths)

    def gap(self, equation: Expr, at: int = 0) -> float | None:
        """Left minus right, as one number."""
        return self.value(build.sub(*equation.args), at)

    def value(self, node: Expr, at: int = 0) -> float | None:
        """A scalar's value. A matrix's entries are mixed, with weights that cannot cancel."""

        def mixed() -> float | None:
            rows = numeric.value_at(self._expanded(node), self.context, self._points[at])
            if rows is None:
                return None
            entries = (entry for row in rows for entry in row)
            return sum(
                float(entry) * math.log(math.e + place) for place, entry in enumerate(entries)
            )

        value = self._metered(mixed)
        return value if value is not None and math.isfinite(value) else None

    def _expanded(self, node: Expr) -> Expr:
        """`expand`, remembered: edited statements share nearly all their parts."""
        if not self._has_definitions or not node.args:
            return node
        if (meaning := self._meanings.get(node)) is None:
            is_name = node.op is Op.DEFINED
            meaning = (
                self._expanded(node.args[0])
                if is_name
                else node.with_args(map(self._expanded, node.args))
            )
            self._meanings[node] = meaning
        return meaning

    def _metered(self, job: Callable[[], _T]) -> _T | None:
        before = work_done()
        result = unless_malformed(job)
        self.work += _OVERHEAD + work_done() - before
        return result

    def _holds_at(self, statement: Expr, point: object) -> bool | None:
        return self._metered(lambda: numeric.holds_at(expand(statement), self.context, point))
