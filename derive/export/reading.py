"""A question's tree, and the parts of it that can be exported."""

from __future__ import annotations

from derive.claim import Question
from derive.export.errors import ExportError
from derive.read import ReadError, read_problem
from derive.tree import Expr, Op, Problem

_TWO_SIDED = (Op.RELATION, Op.UP_TO_CONSTANT, Op.PROPORTIONAL, Op.APPROXIMATELY, Op.UP_TO_ORDER)


def read(question: Question) -> Problem:
    try:
        return read_problem(question)
    except ReadError as error:
        raise ExportError(error.message) from error


def sides(statement: Expr) -> tuple[Expr, Expr]:
    """The two ends of a chain; for an implication or equivalence, those of its second half."""
    if statement.op in _TWO_SIDED:
        return statement.args[0], statement.args[1]
    if statement.op is Op.CHAIN:
        return sides(statement.args[0])[0], sides(statement.args[-1])[1]
    if statement.op in (Op.IMPLIES, Op.IFF):
        return sides(statement.args[1])
    raise ExportError("this statement has no single left and right side; name an expression")
