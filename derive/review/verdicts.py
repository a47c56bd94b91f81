"""The result of a step, from those of its links."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from derive.infer.spelling import printed
from derive.numeric import new_session
from derive.results import Basis, Cause, Link, Result, Verdict
from derive.review.chain import Followed, follow
from derive.review.findings import Slip
from derive.review.links import Holds
from derive.review.proving import proof
from derive.review.refuting import finding
from derive.review.step import Step
from derive.verdict import backends
from derive.verdict.summary import once

_UNCHECKED = Result(Verdict.UNDECIDED, "It could not be checked.", cause=Cause.TOO_HARD)


@new_session()
def judge_step(step: Step) -> Result:
    """No step is an error: what cannot be read is left open, with the reason."""
    started, chain = time.perf_counter(), follow(step)
    results = [backends.attempt(partial(_judged, link, step), _UNCHECKED) for link in chain]
    links = (
        Link(link.text, result.verdict, link.row)
        for link, result in zip(chain, results, strict=True)
    )
    return replace(
        _summary(chain, results),
        links=tuple(links),
        repairs=tuple(repair for result in results for repair in result.repairs),
        seconds=time.perf_counter() - started,
    )


def _judged(link: Followed, step: Step) -> Result:
    if isinstance(link.found, Slip) and (found := finding(link, link.found, step)):
        return found
    if link.defines:
        return Result(Verdict.REPORTED)
    if isinstance(link.found, Holds):
        return _joined([proof(reading, step.premises) for reading in link.found.readings])
    return Result(Verdict.UNDECIDED, link.reason, link.text, cause=link.cause)


def _summary(chain: Sequence[Followed], results: Sequence[Result]) -> Result:
    """The first slip decides, or else the weakest link."""
    if not (checked := [result for result in results if result.verdict.is_judged]):
        return Result(Verdict.REPORTED)
    deciding = next((result for result in checked if result.verdict.fails), _weakest(checked))
    number = results.index(deciding) + 1
    message = f"Step {number}: {deciding.message}" if chain[1:] else deciding.message
    if deciding.verdict.fails:
        return replace(deciding, message=message, failed_step=number)
    if not deciding.passes:
        return replace(_joined(checked), message=message)
    first, last = chain[0], chain[-1].right
    whole = printed(last.source.at(range(first.start, last.part.stop)))
    is_whole = chain[1:] or any(origin.basis is Basis.EQUATION for origin in deciding.origins)
    return replace(_joined(checked), statement=whole if is_whole else deciding.statement)


def _weakest(results: Sequence[Result]) -> Result:
    return min(results, key=lambda result: result.verdict.strength)


def _joined(results: Sequence[Result]) -> Result:
    """The weakest, with the readings of all, and with their proofs if all have one."""
    lines = {line: why for r in results for line, why in zip(r.given, r.origins, strict=True)}
    weakest = replace(_weakest(results), given=tuple(lines), origins=tuple(lines.values()))
    if not weakest.passes:
        return weakest
    return replace(
        weakest,
        conditions=once(line for result in results for line in result.conditions),
        steps=tuple(step for result in results for step in result.steps),
        theorems=once(name for result in results for name in result.theorems),
        provisos=once(words for result in results for words in result.provisos),
    )
