"""A finding: the counterexample to a link, where its slip is, and the mend."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from derive.evidence import Counterexample, Finding, Support
from derive.infer.model import Model
from derive.infer.shaping import Clash
from derive.numeric import Effort
from derive.read.syntax.edits import edited_text
from derive.repair.tokens import in_words
from derive.results import Place, Repair, Result, Verdict
from derive.review.chain import Followed
from derive.review.findings import Slip
from derive.review.screening import Screen, defined
from derive.review.step import TRANSPOSE, Step
from derive.verdict import backends

_FINITE_POINTS = "Here each integral, mean or sum over a set runs through a few points."


def finding(link: Followed, slip: Slip, step: Step) -> Result | None:
    """The screen is quick and may err, so a full search must bear it out."""
    if slip.mended and not isinstance(_search(slip.mended.model), Support):
        return None
    if isinstance(slip.failing, Clash):
        result = Result(Verdict.ILL_SHAPED, slip.failing.message)
        result = slip.mended.describing(result) if slip.mended else result
        result = replace(result, statement=link.text)
    elif isinstance(found := _search(slip.failing.model), Counterexample):
        result = slip.failing.describing(_refutation(found, slip.failing.model, slip.why))
    else:
        return None
    source = link.right.source
    site = slip.edit[0].part if slip.edit else (link.left or link.right, link.right)[slip.side].part
    start, end = source.span(site or range(site.start, site.start + 1))
    first = step.span.start
    place = Place(source.text[slice(*step.span)], start - first, end - first)
    return replace(result, place=place, repairs=tuple(_repair(link, slip, step)))


def _search(model: Model) -> Finding:
    return backends.search(model.statement, defined(model, Screen().look(model)[1]), Effort.CONFIRM)


def _refutation(found: Counterexample, model: Model, why: str) -> Result:
    atoms = {atom.name: atom for atom in model.atoms}
    values = {
        atoms[name].text if name in atoms else name: value
        for name, value in found.values.items()
        if not (name in atoms and atoms[name].is_hidden)
    }
    is_finite = any(atom.is_hidden for atom in atoms.values())
    return Result(
        Verdict.REFUTED,
        f"There is a counterexample, and {why}.",
        counterexample=values,
        sides=None if found.left is None else (found.left, found.right),
        remarks=(_FINITE_POINTS,) * is_finite,
    )


def _repair(link: Followed, slip: Slip, step: Step) -> Iterator[Repair]:
    source = link.right.source

    def spelled(piece: str | range) -> str | range:
        return piece.replace(TRANSPOSE, step.transpose) if isinstance(piece, str) else piece

    edit = tuple(splice._replace(new=tuple(map(spelled, splice.new))) for splice in slip.edit)
    if not edit or (edited := edited_text(source, edit)) is None:
        return
    start, end = step.span
    before, after = source.text[start:end], edited[start : end + len(edited) - len(source.text)]
    if after == before:
        return
    model = slip.mended and slip.mended.model
    is_proved = model and backends.prove(model.statement, defined(model, Screen().look(model)[1]))
    yield Repair(after, says=in_words(before, after), proved=bool(is_proved))
