"""One run: order the claims, run their experiments, judge them, and check the citations."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from derive.claim import Claim, Document, Question
from derive.files import FileError, load_all
from derive.results import Result, Verdict
from derive.run.citations import check_citation
from derive.run.experiments import measure_all
from derive.run.jobs import Job, judge_all
from derive.run.lemmas import failures_under, lemmas_of, made_of, resting_on
from derive.run.locate import Locator
from derive.run.outcome import Audit, Measurement, Options, Outcome
from derive.run.registry import Entry, Registry, UnknownClaim

DEFAULTS = Options()
NOT_RUN = Result(Verdict.REPORTED, "its experiment was not run; --run-code runs it")


def audit(paths: Iterable[Path], options: Options = DEFAULTS) -> Audit:
    """Check claim files, notes and folders of them. Bad input gives `error` verdicts."""
    return audit_documents(load_all(list(paths)), options)


def audit_documents(
    documents: Iterable[Document | FileError], options: Options = DEFAULTS
) -> Audit:
    registry = Registry(documents, options.claims)
    citations = [each for document in registry.documents for each in document.citations]
    cited = []
    for name in dict.fromkeys(citation.claim for citation in citations):
        with suppress(UnknownClaim):
            cited.append(registry.find(name))
    outcomes = decide(registry, [*registry.entries, *cited], options)
    standing = outcomes | _reviewed(cited, options)
    return Audit(
        registry.documents,
        tuple(outcomes[entry] for entry in registry.entries),
        tuple(check_citation(citation, registry, standing) for citation in citations),
    )


def audit_or_review(paths: Iterable[Path], options: Options) -> Audit:
    """An audit, with a review in place of each note that declares nothing."""
    audited = audit(paths, options)
    bare = [document for document in audited.documents if document.declares_nothing]
    if not bare:
        return audited
    from derive.run.reviewing import review

    reviewed = review([document.path for document in bare], options)
    return Audit(
        (*(d for d in audited.documents if d not in bare), *reviewed.documents),
        (*(o for o in audited.outcomes if o.document not in bare), *reviewed.outcomes),
        audited.citations,
    )


def outcome_of(registry: Registry, entry: Entry, options: Options) -> Outcome:
    """As a citation sees it: an equation with no declarations stands on its review."""
    return (decide(registry, [entry], options) | _reviewed([entry], options))[entry]


def _reviewed(entries: Sequence[Entry], options: Options) -> dict[Entry, Outcome]:
    if not (undeclared := [entry for entry in entries if entry.claim.is_undeclared]):
        return {}
    from derive.run.reviewing import reviewed

    return reviewed(undeclared, options)


def check(question: Question, options: Options = DEFAULTS) -> Outcome:
    """Check one statement that stands in no file."""
    claim = Claim("check", 0, **vars(question))
    if not question.check.strip():
        claim = replace(claim, error="the statement is empty")
    return audit_documents(
        [Document(Path(), "", (claim,))], replace(options, infers=True)
    ).outcomes[0]


def decide(registry: Registry, wanted: Iterable[Entry], options: Options) -> dict[Entry, Outcome]:
    """The outcomes of these claims and of all that they use.

    Every statement is judged at once, on the guess that its lemmas pass. One whose lemma then
    does not is judged again without it.
    """
    entries = registry.ordered(wanted)
    measured = measure_all(entries, options) if options.run_code else {}
    results: dict[Job, Result] = {}
    outcomes: dict[Entry, Outcome] = {}
    locator = Locator()
    while entries:
        unjudged: list[Job] = []
        for entry in entries:
            measurement = measured.get(entry, NOT_RUN if entry.claim.experiment else None)
            jobs = _jobs(entry, outcomes, measurement, options)
            missing = [job for job in jobs if job not in results]
            unjudged += missing
            if not missing and (entry.claim.error or all(each in outcomes for each in entry.uses)):
                own = [results[job] for job in jobs]
                outcomes[entry] = locator.locate(_outcome(entry, own, outcomes, measurement))
        entries = [entry for entry in entries if entry not in outcomes]
        if unjudged:
            results |= judge_all(unjudged, options)
    return outcomes


def _jobs(
    entry: Entry,
    outcomes: Mapping[Entry, Outcome],
    measurement: Measurement | Result | None,
    options: Options,
) -> list[Job]:
    """The jobs for a claim's `check` and its `corrected`."""
    claim = entry.claim
    if claim.error or claim.reason or not claim.check or isinstance(measurement, Result):
        return []
    values = tuple(measurement.values.items()) if measurement else None
    lemmas = lemmas_of(entry, outcomes)
    questions = [claim.question, entry.statement] if claim.corrected else [claim.question]
    return [
        Job(question, lemmas, values, options.unneeded, options.infers) for question in questions
    ]


def _outcome(
    entry: Entry,
    own: Sequence[Result],
    outcomes: Mapping[Entry, Outcome],
    measurement: Measurement | Result | None,
) -> Outcome:
    claim = entry.claim
    if claim.error:
        return Outcome(entry.document, claim, Result(Verdict.ERROR, claim.error))
    used = tuple(outcomes[each] for each in entry.uses)
    if isinstance(measurement, Result):
        own, measurement = [measurement], None
    if own:
        results = [resting_on(result, used) for result in own]
    elif claim.uses or claim.reason:
        results = [made_of(used, claim.reason)]
    else:
        results = [Result(Verdict.ERROR, "the statement is empty")]
    return Outcome(
        entry.document,
        claim,
        result=results[0],
        corrected=results[1] if len(results) > 1 else None,
        uses=used,
        rests_on=failures_under(used, as_printed=not own),
        measurement=measurement,
    )
