"""A verdict stands only if it does not turn on a reading that the author may not have meant."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from derive.claim import Question
from derive.evidence import Counterexample, Support
from derive.numeric import Effort
from derive.read import ReadError, needed, read_problem
from derive.read.problem import syntax_of
from derive.read.syntax.edits import edited_text
from derive.read.syntax.readings import Likelihood, Rival, rivals
from derive.read.tokens.source import Source, excerpt
from derive.results import Result, Verdict
from derive.tree import Span, expand
from derive.verdict import backends
from derive.verdict.claim import links

_MOST_RIVALS = 12


def other_reading(question: Question, verdict: Verdict) -> Result | None:
    """The error for a failure that a plausible reading mends, or a pass that a usual one breaks."""
    if not verdict.fails and not verdict.holds:
        return None
    least = Likelihood.PLAUSIBLE if verdict.fails else Likelihood.USUAL
    for other, source, chosen in _rereadings(question, least):
        if _holds(other) is verdict.fails:
            return _two_readings(source, chosen, holds_as_read=verdict.holds)
    return None


def _rereadings(
    question: Question, least: Likelihood
) -> Iterator[tuple[Question, Source, list[Rival]]]:
    bounds = [line for line in question.given if "," in line and least < Likelihood.USUAL]
    for text in (question.check, *bounds):
        try:
            tree = syntax_of(question, text)
        except ReadError:
            continue
        found = [r for r in rivals(tree) if r.likelihood >= least and not r.needs_lost_primes]
        del found[_MOST_RIVALS:]
        # An author who reads one place so reads the others so too.
        alike = [[r for r in found if r.likelihood >= level] for level in reversed(Likelihood)]
        choices = [*(each for each in alike[:2] if len(each) > 1), *([rival] for rival in found)]
        for chosen in choices:
            edit = tuple(dict.fromkeys(splice for rival in chosen for splice in rival.edit))
            if new := edited_text(tree.source, edit):
                given = tuple(new if line == text else line for line in question.given)
                check = new if text == question.check else question.check
                yield replace(question, check=check, given=given), tree.source, chosen


def _holds(question: Question) -> bool | None:
    try:
        problem = read_problem(question)
    except ReadError:
        return None
    context, parts = needed(problem), [expand(link) for link in links(problem.statement)]
    for effort in (Effort.GLANCE, Effort.CONFIRM):
        findings = [backends.search(part, context, effort) for part in parts]
        if any(isinstance(finding, Counterexample) for finding in findings):
            return False
    return all(isinstance(finding, Support) for finding in findings) or None


def _two_readings(source: Source, chosen: list[Rival], *, holds_as_read: bool) -> Result:
    site = range(min(r.site.start for r in chosen), max(r.site.stop for r in chosen))
    edit = tuple(dict.fromkeys(splice for rival in chosen for splice in rival.edit))
    text, (start, end) = edited_text(source, edit) or "", source.span(site)
    other = excerpt(text, Span(start, len(text) - (len(source.text) - end)))
    own, rival = ("holds", "fails") if holds_as_read else ("fails", "holds")
    message = (
        f"`{source.quote(site)}` has two readings. By the documented rules the claim {own}, but"
        f" read as `{other}` it {rival}. Write the one you mean, with brackets."
    )
    return Result(Verdict.ERROR, message, place=source.place(site))
