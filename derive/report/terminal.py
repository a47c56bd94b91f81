"""Outcomes as lines of styled text. No markup is parsed, so users' text stays text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from derive.claim import Remark
from derive.report import wording
from derive.report.wording import one_line
from derive.results import Repair, Result, Verdict
from derive.run import Audit, Cited, Outcome, State
from derive.run.outcome import Location
from derive.run.registry import WHOLE_FILE, is_claim_file

Span = tuple[str, str]  # text, and a Rich style
Line = list[Span]

STYLES = {"PASS": "bold green", "FAIL": "bold red", "OPEN": "bold yellow", "ERROR": "bold magenta"}
EDIT_STYLES = {"same": "", "removed": "bold red", "added": "bold green"}
INDENT = " " * 6
CARET_CONTEXT = 70  # characters shown on each side of a place in a long line
LONGEST_TEXT = 2000


def plain(outcome: Outcome) -> str:
    """One claim in full, without colour."""
    return unstyled(outcome_lines(outcome))


def unstyled(lines: Iterable[Line]) -> str:
    return "\n".join("".join(text for text, _ in line) for line in lines)


def audit_lines(audit: Audit, *, verbose: bool = False, quiet: bool = False) -> Iterator[Line]:
    """A line for each claim, with the evidence wherever the verdict is not the expected one."""
    for document, outcomes in audit.by_document():
        if not (outcomes or document.definitions):
            continue
        yield [(one_line(str(document.path)), "bold"), *_aside(document.title)]
        for outcome in outcomes:
            surprising = outcome.has_error or not outcome.as_expected
            if verbose or surprising:
                yield from outcome_lines(outcome, derivation=verbose)
            elif not quiet:
                yield from _brief(outcome)
        if not is_claim_file(document) and all(each.claim.id != WHOLE_FILE for each in outcomes):
            yield [(wording.coverage(document, outcomes), "")]
        yield []
    if remarks := [remark for document in audit.documents for remark in document.remarks]:
        yield from remark_lines(remarks)
    shown = [each for each in audit.citations if not quiet or each.state is not State.OK]
    if shown:
        yield [("Citations", "bold")]
        yield from map(_citation_line, shown)
        yield []
    yield _summary(audit)


def remark_lines(remarks: Sequence[Remark]) -> Iterator[Line]:
    yield [(f"Not read ({len(remarks)})", "bold")]
    for remark in remarks:
        yield [(one_line(f"{remark.file}:{remark.line}"), ""), *_aside(remark.message)]
    yield []


def outcome_lines(outcome: Outcome, *, derivation: bool = True) -> Iterator[Line]:
    claim, result = outcome.claim, outcome.result
    yield _heading(outcome)
    if claim.says:
        yield labelled("says", claim.says)
    yield from _result_lines(outcome, result, derivation)
    if outcome.corrected is not None:
        yield [*labelled("corrected", ""), _verdict(outcome.corrected)]
        yield from _result_lines(outcome, outcome.corrected, derivation)
    if outcome.measurement and outcome.measurement.values:
        values = outcome.measurement.values.items()
        yield labelled("measured", ", ".join(f"{name} = {value:.6g}" for name, value in values))
    if outcome.uses:
        used = (f"{each.name} ({each.verdict})" for each in outcome.uses)
        yield labelled("uses" if claim.check else "parts", ", ".join(used))
    if outcome.rests_on and claim.check:
        yield labelled("failed", ", ".join(outcome.rests_on))


def _brief(outcome: Outcome) -> Iterator[Line]:
    result = outcome.result
    heading = _heading(outcome)
    if result.verdict is Verdict.TESTED and result.evidence:
        heading += _aside(wording.evidence_words(result.evidence))
    elif result.verdict is not Verdict.PROVED and not (
        result.verdict.fails and outcome.claim.check
    ):
        heading += _aside(result.message)
    yield heading
    if result.closed_form:
        yield labelled("answer", result.closed_form + wording.unless_proved(result))
    if result.unneeded:
        yield labelled("unneeded", "; ".join(result.unneeded))


def _heading(outcome: Outcome) -> Line:
    claim, verdict = outcome.claim, outcome.verdict
    line = [(f"{outcome.result.outcome:<6}", STYLES[outcome.result.outcome])]
    words = wording.verdict_words(verdict)
    if not claim.line:
        return [*line, (words, "")]
    if outcome.role is not None:
        return [*line, (f"{words:<11}  ", ""), (one_line(_place(outcome)), "bold")]
    line += [(f"{words:<11}  ", ""), (one_line(claim.id), "bold")]
    if outcome.has_error or not outcome.as_expected:
        expected = "" if claim.expect == "pass" else f", expected: {claim.expect}"
        return line + _aside(_place(outcome) + expected)
    if outcome.corrected is not None:
        return line + _aside(f"as expected; its correction is {outcome.corrected.verdict}")
    if not outcome.result.passes and verdict is not Verdict.REPORTED:
        line += _aside("as expected")
    return line + ([] if is_claim_file(outcome.document) else _aside(f"line {claim.line}"))


def _place(outcome: Outcome) -> str:
    if outcome.location and outcome.location.line:
        return f"{outcome.file}:{outcome.location.line}:{outcome.location.column}"
    return f"{outcome.file}:{outcome.claim.line}"


def _result_lines(outcome: Outcome, result: Result, derivation: bool) -> Iterator[Line]:
    if result.message:
        yield labelled("why" if not result.passes else "note", result.message)
    if outcome.location and (result.place or outcome.claim.error):
        yield from _caret(outcome.location)
    yield from _fields("read as", [result.statement])
    if result.origins:
        for number, (line, origin) in enumerate(zip(result.given, result.origins, strict=True)):
            yield labelled("" if number else "assumed", line) + _aside(str(origin))
    else:
        yield from _fields("given", result.given if derivation else ())
    if result.closed_form:
        yield labelled("answer", result.closed_form + wording.unless_proved(result))
    yield from _fields("where", result.conditions)
    yield from _fields("add", result.missing)
    if len(result.links) > 1 and (derivation or not (result.passes or outcome.role)):
        for number, link in enumerate(result.links, 1):
            verdict = _verdict(result.of(link))
            yield [*labelled(f"link {number}", ""), verdict, *_aside(link.statement)]
    if derivation:
        for number, step in enumerate(result.steps, 1):
            yield labelled(f"step {number}", step.expression) + _aside(f"[{step.rule}]")
    yield from _fields("theorem", result.theorems)
    yield from _fields("assuming", result.provisos)
    if result.evidence:
        yield labelled("numbers", wording.evidence_words(result.evidence))
    values = (result.counterexample or {}).items()
    yield from _fields("at", [f"{name} = {wording.value_text(each)}" for name, each in values])
    for label, side in zip(("left", "right"), result.sides or (), strict=False):
        if side is not None:
            yield labelled(label, wording.value_text(side))
    yield from _fields("off by", [result.residual])
    typed = outcome.claim.check if result is outcome.result else outcome.claim.corrected
    for repair in result.repairs:
        yield from _repair_lines(typed, repair)
    yield from _fields("remark", result.remarks)
    yield from _fields("unneeded", result.unneeded)


def _repair_lines(typed: str, repair: Repair) -> Iterator[Line]:
    yield labelled("repair", repair.says or "this passes")
    stretches = wording.difference(typed, repair.check)
    if any(kind != "same" for kind, _ in stretches):
        for sign, kind in (("-", "removed"), ("+", "added")):
            kept = [(text, EDIT_STYLES[each]) for each, text in stretches if each in ("same", kind)]
            yield [*labelled("", ""), (f"{sign} ", EDIT_STYLES[kind]), *kept]
    for line in repair.given:
        yield [*labelled("", ""), (f"+ given {one_line(line)}", EDIT_STYLES["added"])]


def _caret(location: Location) -> Iterator[Line]:
    from rich.cells import cell_len

    text = wording.INVISIBLE.sub(" ", location.text)
    start = location.column - 1
    end = start + min(location.width, 2 * CARET_CONTEXT)
    before, marked, after = text[:start], text[start:end], text[end:]
    if len(before) > CARET_CONTEXT:
        before = "…" + before[-CARET_CONTEXT:]
    if len(after) > CARET_CONTEXT:
        after = after[:CARET_CONTEXT] + "…"
    label = labelled(f"line {location.line}" if location.line else "in", "")
    yield [*label, (before, ""), (marked, "bold red"), (after, "")]
    margin = " " * (cell_len(unstyled([label])) + cell_len(before))
    yield [(margin, ""), ("^" * max(1, cell_len(marked)), "bold red")]


def _citation_line(cited: Cited) -> Line:
    citation = cited.citation
    return [
        (f"{cited.state:<11}", STYLES["PASS" if cited.state is State.OK else "FAIL"]),
        (one_line(citation.claim), "bold"),
        *_aside(f"{citation.file}:{citation.line}"),
        *_aside(cited.message),
    ]


def _summary(audit: Audit) -> Line:
    has_definitions = any(document.definitions for document in audit.documents)
    if not audit.outcomes and not audit.citations and not has_definitions:
        return [
            ("Nothing was checked: no claims, equations or citations were found.", STYLES["OPEN"])
        ]
    parts = [wording.tally(audit.outcomes)] if audit.outcomes else []
    if audit.citations:
        states = Counter(cited.state for cited in audit.citations)
        counts = ", ".join(f"{states[state]} {state}" for state in reversed(State) if states[state])
        parts.append(f"{wording.count(len(audit.citations), 'citation')}: {counts}")
    surprises = sum(each.has_error or not each.as_expected for each in audit.outcomes)
    if surprises:
        parts.append(f"{surprises} not as expected")
    elif not audit.citations and all(each.verdict is Verdict.REPORTED for each in audit.outcomes):
        parts.append("Nothing was checked; `derive review` checks a note that declares nothing")
        return [(". ".join(parts) + ".", STYLES["OPEN"])]
    elif audit.outcomes and not audit.status:
        parts.append("All as expected")
    return [(". ".join(parts) + ".", STYLES["FAIL" if audit.status else "PASS"])]


def _verdict(result: Result) -> Span:
    return wording.verdict_words(result.verdict), STYLES[result.outcome]


def _aside(text: str) -> Line:
    return [(f"  {_shortened(text)}", "dim")] if text else []


def labelled(label: str, text: str) -> Line:
    return [(f"{INDENT}{label:<10} ", "cyan"), (_shortened(text), "")]


def _fields(label: str, texts: Sequence[str]) -> Iterator[Line]:
    for number, text in enumerate(filter(None, texts)):
        yield labelled("" if number else label, text)


def _shortened(text: str) -> str:
    text = wording.tight(text)
    return one_line(text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + " …")
