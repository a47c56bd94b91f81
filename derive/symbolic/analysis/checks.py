"""What an answer of SymPy's must pass: it takes parameters to be generic, and we may not."""

from __future__ import annotations

from derive.symbolic.order.domain import existence
from derive.symbolic.order.prover import Search
from derive.symbolic.order.signs import Signs
from derive.tree import Expr


def holds(statement: Expr, signs: Signs) -> bool:
    return Search().prove(statement, signs, depth=3) is not None


def if_defined(value: Expr | None, signs: Signs) -> Expr | None:
    return value if value is not None and holds(existence(value, signs), signs) else None
