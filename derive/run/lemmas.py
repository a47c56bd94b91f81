"""How a claim's verdict depends on the claims that it uses."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from derive.claim import Question
from derive.results import Result, Verdict
from derive.run.outcome import Outcome
from derive.run.registry import Entry
from derive.theorems import cited


def lemmas_of(entry: Entry, outcomes: Mapping[Entry, Outcome]) -> tuple[tuple[str, Question], ...]:
    """What the prover may assume: the used statements that hold, or have no verdict yet."""
    lemmas = {name: theorem.question for name in entry.claim.uses if (theorem := cited(name))}
    stack, seen = entry.uses[::-1], set()
    while stack:
        used = stack.pop()
        if used in seen or (used in outcomes and not outcomes[used].standing.verdict.holds):
            continue
        seen.add(used)
        if not used.claim.check:
            stack += used.uses[::-1]
        elif not used.claim.experiment:
            name = used.claim.id if used.document is entry.document else used.name
            lemmas[name] = used.statement
    return tuple(lemmas.items())


def resting_on(result: Result, used: Sequence[Outcome]) -> Result:
    """A statement's own result, made no stronger than its weakest lemma."""
    if not used or result.verdict.fails:
        return result
    weakest = min(used, key=lambda outcome: _strength(outcome.standing))
    theirs = weakest.standing.verdict
    verdict = Verdict.UNDECIDED if theirs.fails else theirs
    is_no_stronger = result.verdict is theirs and _strength(result) <= _strength(weakest.standing)
    if result.verdict.strength < verdict.strength or is_no_stronger:
        return result
    message = f"rests on {weakest.name}, which {_is(theirs)}"
    if not result.verdict.holds and result.message:
        message += f"; by itself: {result.message}"
    return replace(result, verdict=verdict, message=message, measured=weakest.standing.measured)


def made_of(parts: Sequence[Outcome], reason: str) -> Result:
    """The result of a claim with no statement of its own: its weakest part's, as printed."""
    verdicts = [part.verdict for part in parts] + ([Verdict.REPORTED] if reason else [])
    if not verdicts:
        return Result(Verdict.ERROR, "a theorem is no part of a claim; add a 'check'")
    verdict = min(verdicts, key=lambda each: each.strength)
    measured = verdict is Verdict.TESTED and all(part.result.passes for part in parts)
    weakest = [
        part.claim.id
        for part in parts
        if part.verdict is verdict and part.result.measured == measured
    ]
    if reason and verdict is Verdict.REPORTED:
        return Result(verdict, reason)
    if verdict is Verdict.PROVED:
        return Result(verdict, "every part is proved")
    if len(weakest) == 1:
        return Result(verdict, f"its part {weakest[0]} {_is(verdict)}", measured=measured)
    return Result(
        verdict, f"each of its parts {', '.join(weakest)} {_is(verdict)}", measured=measured
    )


def failures_under(used: Iterable[Outcome], *, as_printed: bool) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for outcome in used:
        result = outcome.result if as_printed else outcome.standing
        if result.verdict.fails and outcome.claim.check:
            names[outcome.name] = None
        names |= dict.fromkeys(outcome.rests_on)
    return tuple(names)


def _strength(result: Result) -> tuple[int, bool]:
    return result.verdict.strength, result.passes


def _is(verdict: Verdict) -> str:
    if verdict is Verdict.ERROR:
        return "has an error"
    return "is tested, not proved" if verdict is Verdict.TESTED else f"is {verdict}"
