"""The proof of a link that passed the screen, and what that needs beyond the text."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from derive.evidence import Counterexample
from derive.infer.model import Assuming, Model
from derive.infer.origins import added_by
from derive.infer.shaping import Clash
from derive.infer.spelling import CAPITAL, printed
from derive.numeric import Effort
from derive.results import Cause, Result, Verdict
from derive.review.readings import Reading
from derive.review.screening import Screen
from derive.tree import walk
from derive.verdict import backends
from derive.verdict.link import rule
from derive.verdict.summary import summarize

_FINITE = "Sums, integrals and means are linear, and are taken to exist."
_LARGEST_PROOF = 400  # distinct nodes; past this the prover takes many seconds
_UNPROVED = Result(
    Verdict.TESTED, "Not proved; it holds at the points that were tried.", cause=Cause.UNPROVED
)


def proof(reading: Reading) -> Result:
    """Under what the document says, or else under the fewest of the usual assumptions."""
    model, result = reading.model, _UNPROVED
    is_small = sum(1 for _ in walk(model.statement)) <= _LARGEST_PROOF
    for assuming in _levels(model) if is_small else ():
        if found := _proved(model, assuming):
            missing = (*_narrowing(reading), *added_by(model, assuming), *found.missing)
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


def _narrowing(reading: Reading) -> Iterator[str]:
    """What the reading needs of its names, where the document shows nothing either way."""
    model, draft = reading.model, reading.draft
    yield from (premise.condition for premise in draft.premises if premise.condition)
    if reading.is_strained:
        yield printed(draft.source.texts) + r" \text{ is meant}"
    yield from (rf"{text} \text{{ constant}}" for text in model.constants)
    atoms = model.shaping.atoms.by_name
    yield from (rf"{atoms[name].text} \in \mathbb{{R}}" for name in model.shaping.demoted)
    scalars = [
        a for a in model.atoms if CAPITAL.search(a.stem) and model.shaping.shape(a.name).is_scalar
    ]
    general = replace(draft, usage=replace(draft.usage, has_arrays=True))
    outline = general.outline(reading.style.depth) if scalars else None
    with suppress(Clash):
        wider = next(outline.models()) if outline else model
        matrices = {a.text for a in wider.atoms if not wider.shaping.shape(a.name).is_scalar}
        narrowed = [atom.text for atom in scalars if atom.text in matrices]
        if narrowed and Screen().holds(wider, Assuming.NOTHING) is False:
            yield rf"{', '.join(narrowed)} \in \mathbb{{R}}"


def _levels(model: Model) -> Iterator[Assuming]:
    contexts = []
    for assuming in Assuming:
        if (context := model.context(assuming)) not in contexts:
            contexts.append(context)
            yield assuming


def _proved(model: Model, assuming: Assuming) -> Result | None:
    context = model.context(assuming)
    if isinstance(backends.search(model.statement, context, Effort.GLANCE), Counterexample):
        return None
    if backends.prove(model.statement, context) is None:
        return None
    ruling = rule(model.statement, context, (), effort=Effort.CONFIRM)
    is_proved = ruling.verdict in (Verdict.PROVED, Verdict.CONDITIONAL)
    if ruling.verdict is Verdict.CONDITIONAL and not ruling.missing:
        return None
    return summarize([ruling], "") if is_proved else None
