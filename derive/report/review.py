"""A review in the terminal: the findings first, and then how far the steps were followed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from derive.report.terminal import STYLES, Line, labelled, outcome_lines, remark_lines
from derive.report.wording import count
from derive.results import Role, Verdict
from derive.run import Audit, Outcome


def review_lines(review: Audit, *, verbose: bool = False) -> Iterator[Line]:
    steps = [each for each in review.outcomes if each.is_step]
    for outcome in review.outcomes:
        if outcome.has_error or outcome.verdict.fails:
            yield from outcome_lines(outcome, derivation=verbose)
            yield from [labelled("id", outcome.claim.id)] if outcome.role else []
            yield []
    for outcome in steps if verbose else ():
        if not outcome.verdict.fails:
            yield from outcome_lines(outcome)
            yield []
    if remarks := [remark for document in review.documents for remark in document.remarks]:
        yield from remark_lines(remarks)
    yield from _coverage(review.outcomes, steps, verbose)


def _coverage(
    outcomes: Sequence[Outcome], steps: Sequence[Outcome], verbose: bool
) -> Iterator[Line]:
    roles = Counter(each.role for each in outcomes if each.role)
    if not roles:
        yield [("Nothing was reviewed: no display equation was found.", STYLES["OPEN"])]
        return
    kinds = ", ".join(count(roles[role], role) for role in reversed(Role) if roles[role])
    yield [(f"{count(roles.total(), 'statement')}: {kinds}.", "")]
    links = [link for each in steps for link in each.result.links if link.verdict.is_judged]
    proved = sum(each.result.passes for each in steps)
    if steps:
        of_links = sum(link.verdict is Verdict.PROVED for link in links)
        words = f"{proved} of {count(len(steps), 'step')} proved"
        yield [(f"{words}, and {of_links} of their {count(len(links), 'link')}.", "")]
    causes = Counter(each.result.cause for each in steps if each.result.outcome == "OPEN")
    for cause, number in causes.most_common():
        yield [(f"{number:>6} open: {cause}", "dim")]
    if causes and not verbose:
        yield [("       --verbose gives each one's place and reason.", "dim")]
    findings = sum(each.verdict.fails for each in steps)
    if findings:
        yield [(f"{count(findings, 'finding')}.", STYLES["FAIL"])]
    else:
        yield [("No finding." + " An open step may still be wrong." * bool(causes), "bold")]
