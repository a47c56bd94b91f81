"""The result of a step: its links' proofs, or the counterexample and the mend of its first slip."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from derive.evidence import Counterexample, Finding, Support
from derive.infer.model import Assuming, Model
from derive.infer.origins import Line, added_by, reading_lines
from derive.infer.shaping import Clash
from derive.infer.spelling import CAPITAL, printed
from derive.numeric import Effort
from derive.read.syntax.edits import edited_text
from derive.repair.tokens import in_words
from derive.results import Basis, Cause, Link, Origin, Place, Repair, Result, Verdict
from derive.review.chain import Followed, follow
from derive.review.findings import Slip
from derive.review.links import Holds
from derive.review.readings import Reading
from derive.review.screening import Screen, defined
from derive.review.step import TRANSPOSE, Step
from derive.tree import walk
from derive.verdict import backends
from derive.verdict.link import rule
from derive.verdict.summary import summarize

_FINITE = "Sums, integrals and means are linear, and are taken to exist."
_FINITE_POINTS = "Here each integral, mean or sum over a set runs through a few points."
_LARGEST_PROOF = 400  # distinct nodes; past this the prover takes many seconds
_CONVENTION = Origin(Basis.CONVENTION)


class _Judged(NamedTuple):
    result: Result
    lines: Sequence[Line] = ()


def judge_step(step: Step) -> Result:
    """No step is an error: what cannot be read is left open, with the reason."""
    started = time.perf_counter()
    return replace(_result(step), seconds=time.perf_counter() - started)


def _result(step: Step) -> Result:
    chain = follow(step)
    judged = [backends.attempt(lambda f=f: _judged(f, step), _BUG) for f in chain]  # type: ignore[misc]
    checked = [
        (n, each.result) for n, each in enumerate(judged, 1) if each.result.verdict.is_judged
    ]
    if not checked:
        return Result(Verdict.REPORTED)
    number, weakest = min(checked, key=lambda pair: pair[1].verdict.strength)
    if weakest.verdict.fails:  # the first slip, whatever its kind
        number, weakest = next(pair for pair in checked if pair[1].verdict.fails)
    relevant = judged[number - 1 : number] if weakest.verdict.fails else judged
    lines = {line.text: line.origin for each in relevant for line in each.lines}
    results = [each.result for each in judged]
    is_unfolded = any(" = " in line for line in lines)
    return replace(
        _joined(results) if weakest.passes else weakest,
        message=f"Step {number}: {weakest.message}"
        if chain[1:] and weakest.message
        else weakest.message,
        statement=_whole(chain)
        if weakest.passes and (chain[1:] or is_unfolded)
        else weakest.statement,
        given=tuple(lines),
        origins=tuple(lines.values()),
        failed_step=number if weakest.verdict.fails else None,
        links=tuple(
            Link(_typed(link), result.verdict, link.row)
            for link, result in zip(chain, results, strict=True)
        ),
        repairs=tuple(repair for result in results for repair in result.repairs),
    )


_BUG = _Judged(Result(Verdict.UNDECIDED, "It could not be checked.", cause=Cause.TOO_HARD))


def _typed(link: Followed) -> str:
    source, start = link.right.source, link.left.part.start if link.left else link.sign
    return printed(source.at(range(start, link.right.part.stop)))


def _whole(chain: Sequence[Followed]) -> str:
    first, last = chain[0], chain[-1].right
    start = first.left.part.start if first.left else first.sign
    return printed(last.source.at(range(start, last.part.stop)))


def _joined(results: Sequence[Result]) -> Result:
    """Of proofs that together make one."""
    proved = [result for result in results if result.passes]
    return replace(
        proved[-1],
        conditions=_once(line for result in proved for line in result.conditions),
        steps=tuple(step for result in proved for step in result.steps),
        theorems=_once(name for result in proved for name in result.theorems),
        provisos=_once(words for result in proved for words in result.provisos),
    )


def _once(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))


def _judged(link: Followed, step: Step) -> _Judged:
    if isinstance(link.found, Slip) and (finding := _finding(link, link.found, step)):
        return finding
    if link.defines:
        return _Judged(Result(Verdict.REPORTED))
    if isinstance(link.found, Holds):
        parts = [_proof(reading) for reading in link.found.readings]
        results = [part.result for part in parts]
        weakest = min(results, key=lambda result: result.verdict.strength)
        result = _joined(results) if weakest.passes else weakest
        return _Judged(result, [line for part in parts for line in part.lines])
    return _Judged(Result(Verdict.UNDECIDED, link.reason, _typed(link), cause=link.cause))


def _lines(reading: Reading) -> list[Line]:
    draft, lines = reading.draft, reading_lines(reading.model)
    for premise in filter(None, (*draft.premises, draft.hypothesis)):
        is_stated = premise.number is not None
        origin = Origin(Basis.EQUATION, str(premise.number)) if is_stated else _CONVENTION
        lines.append(Line(premise.text, origin))
    return lines + ([Line(draft.up_to.text, _CONVENTION)] if draft.up_to else [])


def _proof(reading: Reading) -> _Judged:
    """Under what the document says, or else under the fewest of the usual assumptions."""
    model, statement = reading.model, printed(reading.draft.source.texts)
    result = Result(
        Verdict.TESTED,
        "Not proved; it holds at the points that were tried.",
        cause=Cause.UNPROVED,
    )
    is_small = sum(1 for _ in walk(model.statement)) <= _LARGEST_PROOF
    for assuming in _levels(model) if is_small else ():
        if (found := _proved(model, assuming)) is not None:
            conditions = (each.condition for each in reading.draft.premises if each.condition)
            missing = (
                *conditions,
                *_narrowing(reading),
                *_once(added_by(model, assuming)),
                *found.missing,
            )
            result = found
            if missing and found.verdict in (Verdict.PROVED, Verdict.CONDITIONAL):
                listed = ", ".join(f"`{line}`" for line in missing)
                message = f"It holds if {listed}, which the text was not seen to say."
                result = Result(Verdict.CONDITIONAL, message, missing=missing, cause=Cause.UNSTATED)
            break
    if result.passes and any(atom.is_hidden for atom in model.atoms):
        result = replace(result, provisos=(*result.provisos, _FINITE), steps=())
    return _Judged(replace(result, statement=statement), _lines(reading))


def _narrowing(reading: Reading) -> Iterator[str]:
    """What the reading needs of its names, where the document shows nothing either way."""
    model, draft = reading.model, reading.draft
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
    ruling = rule(model.statement, context, ())
    is_proved = ruling.verdict in (Verdict.PROVED, Verdict.CONDITIONAL)
    if ruling.verdict is Verdict.CONDITIONAL and not ruling.missing:
        return None
    return summarize([ruling], "") if is_proved else None


def _finding(link: Followed, slip: Slip, step: Step) -> _Judged | None:
    """The screen is quick and may err, so a full search must bear it out."""
    if slip.mended and not isinstance(_search(slip.mended.model), Support):
        return None
    if isinstance(slip.failing, Clash):
        result = Result(Verdict.ILL_SHAPED, slip.failing.message, _typed(link))
        lines = _lines(slip.mended) if slip.mended else []
    else:
        if not isinstance(found := _search(model := slip.failing.model), Counterexample):
            return None
        result = _refutation(found, model, slip.why, printed(slip.failing.draft.source.texts))
        lines = _lines(slip.failing)
    source = link.right.source
    site = slip.edit[0].part if slip.edit else (link.left or link.right, link.right)[slip.side].part
    start, end = source.span(site or range(site.start, site.start + 1))
    first = step.span.start
    place = Place(source.text[slice(*step.span)], start - first, end - first)
    return _Judged(replace(result, place=place, repairs=tuple(_repair(link, slip, step))), lines)


def _search(model: Model) -> Finding:
    return backends.search(model.statement, defined(model, Screen().look(model)[1]), Effort.CONFIRM)


def _refutation(found: Counterexample, model: Model, why: str, statement: str) -> Result:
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
        statement,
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
    model = slip.mended and slip.mended.model
    is_proved = model and backends.prove(model.statement, defined(model, Screen().look(model)[1]))
    yield Repair(after, says=in_words(before, after), proved=bool(is_proved))
