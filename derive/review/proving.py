"""The proof of a link that passed the screen, and what that needs beyond the text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from derive.infer.model import Assuming, Model
from derive.infer.origins import added_by
from derive.numeric import Effort
from derive.results import Cause, Result, Verdict
from derive.review.readings import Reading
from derive.review.step import Premise
from derive.review.wariness import warily
from derive.tree import walk
from derive.verdict import backends
from derive.verdict.link import rule
from derive.verdict.summary import summarize

_FINITE = "Sums, integrals and means are linear, and are taken to exist."
_LARGEST_PROOF = 400  # distinct nodes; past this the prover takes many seconds
_UNPROVED = Result(
    Verdict.TESTED, "Not proved; it holds at the points that were tried.", cause=Cause.UNPROVED
)


def proof(reading: Reading, premises: Sequence[Premise]) -> Result:
    """Under what the document says, or else under the fewest of the usual assumptions."""
    reading, doubts = warily(reading, premises)
    model, result = reading.model, _UNPROVED
    is_small = sum(1 for _ in walk(model.statement)) <= _LARGEST_PROOF
    for assuming in _levels(model) if is_small else ():
        if found := _proved(model, assuming):
            missing = (*doubts, *added_by(model, assuming), *found.missing)
            result = _conditional(tuple(dict.fromkeys(missing))) if missing else found
            break
    if result.passes and any(atom.is_hidden for atom in model.atoms):
        # The steps would be about the finite model, and not about the text.
        result = replace(result, provisos=(*result.provisos, _FINITE), steps=())
    return reading.describing(result)


def _conditional(missing: tuple[str, ...]) -> Result:
    listed = ", ".join(f"`{line}`" for line in missing)
    message = f"It holds if {listed}, which the text was not seen to say."
    return Result(Verdict.CONDITIONAL, message, missing=missing, cause=Cause.UNSTATED)


def _levels(model: Model) -> Iterator[Assuming]:
    contexts = []
    for assuming in Assuming:
        if (context := model.context(assuming)) not in contexts:
            contexts.append(context)
            yield assuming


def _proved(model: Model, assuming: Assuming) -> Result | None:
    context = model.context(assuming)
    ruling = rule(model.statement, context, (), effort=Effort.CONFIRM)
    is_proved = ruling.verdict is Verdict.PROVED
    if ruling.verdict is Verdict.CONDITIONAL and ruling.missing:  # which may have no proof
        is_proved = backends.prove(model.statement, context) is not None
    return summarize([ruling], "") if is_proved else None
