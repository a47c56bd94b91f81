"""The truth of a statement at a point, with precision rising until it is clear."""

from __future__ import annotations

from dataclasses import replace

from derive.numeric.evaluate import Imprecise, NoValue
from derive.numeric.sampling import Draft
from derive.numeric.sampling.draft import BITS
from derive.numeric.statements.forms import rule
from derive.numeric.statements.trial import Trial
from derive.numeric.statements.truth import Gap, Ruling, Truth
from derive.tree import Expr

__all__ = ["BITS", "Gap", "Ruling", "Trial", "Truth", "decide"]

MOST_BITS = 4096


def decide(statement: Expr, draft: Draft, trial: Trial, bits: int = BITS) -> Ruling:
    """Raises Undefined where the subject has no value, Gap where a right side has none."""
    while True:
        scope = draft.scope(bits)
        try:
            ruling = rule(statement, draft, scope, trial)
        except Imprecise:
            ruling = Ruling(Truth.UNKNOWN)
        if ruling.truth is Truth.FALSE and scope.estimated:
            ruling = _repeated(statement, draft, trial, 2 * bits)
        if ruling.truth is Truth.FALSE and draft.approximate:
            return replace(ruling, truth=Truth.UNLIKELY)
        is_open = ruling.truth in (Truth.UNKNOWN, Truth.UNLIKELY) and not ruling.final
        if not is_open or bits >= (2 * BITS if scope.estimated else MOST_BITS):
            return ruling
        bits *= 2 if scope.estimated else 4


def _repeated(statement: Expr, draft: Draft, trial: Trial, bits: int) -> Ruling:
    """A failure that rests on an estimate counts only if a finer estimate shows it too."""
    try:
        ruling = rule(statement, draft, draft.scope(bits), trial)
    except NoValue:
        return Ruling(Truth.UNLIKELY, final=True)
    return ruling if ruling.truth is Truth.FALSE else Ruling(Truth.UNKNOWN, final=True)
