"""The truth of a statement at a point, with precision rising until it is clear."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from derive.numeric import models
from derive.numeric.evaluate import SESSION, Imprecise, NoValue, rigorously
from derive.numeric.sampling import Draft
from derive.numeric.sampling.draft import BITS
from derive.numeric.statements.forms import rule
from derive.numeric.statements.trial import Trial
from derive.numeric.statements.truth import Gap, Ruling, Truth
from derive.tree import Expr

__all__ = ["BITS", "Gap", "Ruling", "Trial", "Truth", "decide"]

MOST_BITS = 4096
_RIGOUR = (28, 112)  # bits


def decide(statement: Expr, draft: Draft, trial: Trial, bits: int = BITS) -> Ruling:
    """Raises Undefined where the subject has no value, Gap where a right side has none."""
    while True:
        scope, estimates = draft.scope(bits), SESSION.estimates
        try:
            ruling = rule(statement, draft, scope, trial)
        except Imprecise:
            ruling = Ruling(Truth.UNKNOWN)
        if ruling.truth is Truth.FALSE and (draft.approximate or models.is_loose(draft.point)):
            return replace(ruling, truth=Truth.UNLIKELY)
        if ruling.truth is Truth.FALSE and (draft.is_estimated or SESSION.estimates > estimates):
            return _certified(statement, draft, trial) or _repeated(statement, draft, trial, bits)
        is_open = ruling.truth in (Truth.UNKNOWN, Truth.UNLIKELY) and not ruling.final
        if not is_open or bits >= (2 * BITS if scope.estimated else MOST_BITS):
            return ruling
        bits *= 2 if scope.estimated else 4


def _certified(statement: Expr, draft: Draft, trial: Trial) -> Ruling | None:
    """An estimate refutes nothing. This is what proved bounds say in its place, if anything."""
    for bits in _RIGOUR:
        with rigorously(bits):
            try:
                if all(map(draft.holds, draft.layout.constraints)):
                    ruling = rule(statement, draft, draft.scope(), trial)
                    if ruling.truth is Truth.FALSE or ruling.truth >= Truth.LIKELY:
                        return ruling
            except Imprecise:
                continue
            except NoValue:
                break
    return None


def _repeated(statement: Expr, draft: Draft, trial: Trial, bits: int) -> Ruling:
    """A failure is suspected unless a finer estimate takes it back."""
    with suppress(NoValue):
        if rule(statement, draft, draft.scope(2 * bits), trial).truth is not Truth.FALSE:
            return Ruling(Truth.UNKNOWN, final=True)
    return Ruling(Truth.UNLIKELY, final=True, suspect=True)
