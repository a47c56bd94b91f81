"""One document's report: what matters most first, then every claim in full."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from urllib.parse import quote

from derive.claim import Document
from derive.report import wording
from derive.report.evidence import badge, paragraphs, repair_markdown, sentence
from derive.report.graph import dependency_list, mermaid
from derive.report.links import INDEX, Links, anchors
from derive.report.markup import (
    block,
    bullets,
    code,
    display,
    inline,
    message,
    prose,
    slug,
    table,
    text,
)
from derive.results import Result, Verdict
from derive.run import Outcome
from derive.run.registry import is_claim_file

LEGEND = (
    "**PASS** is *proved* for all dimensions and values, or *tested* by an experiment. "
    "**FAIL** is *refuted* by a counterexample, or *ill-shaped*. "
    "**OPEN** is only *tested* numerically, *conditional* on a missing assumption, *undecided*, "
    "or *reported* without a check."
)
DEFINES = re.compile(r":=|\\sim\b")  # a definition or a law
URL = re.compile(r"https?://[\w./:%#?=+~-]+")


def is_headline(outcome: Outcome) -> bool:
    claim = outcome.claim
    return claim.meta.get("headline", bool(claim.uses and not claim.check)) is True


def is_finding(outcome: Outcome) -> bool:
    return bool(outcome.claim.check) and (
        outcome.verdict.fails or bool(outcome.result.missing) or outcome.corrected is not None
    )


def summary(document: Document, outcomes: Sequence[Outcome]) -> str:
    if is_claim_file(document):
        return wording.tally(outcomes)
    return wording.coverage(document, outcomes)


def claim_table(outcomes: Sequence[Outcome], links: Links, page: Document | None) -> str:
    columns = {
        "Claim": [links.to(each.name, page) for each in outcomes],
        "Result": [badge(each.result) for each in outcomes],
        "In words": [prose(each.claim.says) for each in outcomes],
        "Where": [
            text(each.claim.ref or ("" if is_claim_file(each.document) else _line(each)))
            for each in outcomes
        ],
    }
    filled = {title: cells for title, cells in columns.items() if any(cells)}
    return table(list(filled), zip(*filled.values(), strict=True))


class Page:
    def __init__(
        self,
        document: Document,
        outcomes: Sequence[Outcome],
        links: Links,
        figures: Mapping[tuple[str, str], str],  # the file for each experiment and figure name
    ) -> None:
        self.document, self.outcomes, self.links, self.figures = document, outcomes, links, figures
        self.anchors = set(anchors(document).values())
        self.users: dict[str, list[str]] = defaultdict(list)
        self.dependants: dict[str, list[str]] = defaultdict(list)
        for outcome in outcomes:
            for used in outcome.uses:
                self.users[used.name].append(outcome.name)
            for name in outcome.rests_on:
                self.dependants[name].append(outcome.name)

    def paragraphs(self) -> Iterator[str]:
        document, outcomes = self.document, self.outcomes
        yield self._heading("#", document.title or document.name)
        if source := document.source:
            yield "Source: " + (f"<{source}>" if URL.fullmatch(source) else text(source))
        counted = summary(document, outcomes)
        yield f"{code(document.path.name)} has {counted}. [All reports]({INDEX})"
        if headlines := list(filter(is_headline, outcomes)):
            yield self._heading("##", "Headline claims")
            yield claim_table(headlines, self.links, document)
        if findings := list(filter(is_finding, outcomes)):
            yield self._heading("##", "Findings")
            for outcome in findings:
                yield from self._finding(outcome)
        yield from self._figures()
        yield self._heading("##", "All claims")
        yield from (claim_table(outcomes, self.links, document), LEGEND)
        if any(outcome.uses for outcome in outcomes):
            yield self._heading("##", "What rests on what")
            yield from mermaid(outcomes, document)
            yield dependency_list(outcomes, self.links, document)
        yield self._heading("##", "The claims in full")
        for outcome in outcomes:
            yield from self._claim(outcome)

    def _heading(self, level: str, words: str) -> str:
        while slug(words) in self.anchors:  # the anchor is the claim's: citations point at it
            words += " (overview)"
        return f"{level} {text(words)}"

    def _finding(self, outcome: Outcome) -> Iterator[str]:
        claim, result = outcome.claim, _steady(outcome, outcome.result)
        ref = f" ({text(claim.ref)})" if claim.ref else ""
        link = self.links.to(outcome.name, self.document)
        yield f"**{link}**{ref} is {result.verdict}. {prose(claim.says)}".rstrip()
        if result.failed_step and len(result.links) > 1:
            yield f"Link {result.failed_step} of {len(result.links)} fails:"
            yield display(result.links[result.failed_step - 1].statement)
        elif result.statement:
            yield display(result.statement)
        elif result.message:
            yield message(sentence(result.message))
        if definitions := list(filter(DEFINES.search, result.given)):
            yield f"Here {'; '.join(map(inline, definitions))}."
        if result.residual:
            yield f"The left side minus the right side is {inline(result.residual)}."
        if result.missing:
            yield f"It needs {'; '.join(map(inline, result.missing))}."
        if corrected := outcome.corrected:
            yield f"The correction is {wording.verdict_words(corrected.verdict)}:"
            typed = block(claim.corrected.splitlines(), "latex")
            yield display(corrected.statement) if corrected.statement else typed
        elif result.repairs:
            yield repair_markdown(result.repairs[0], claim.check, "Repair")
        if dependants := self.dependants[outcome.name]:
            yield f"Resting on it: {self._list(dependants)}."

    def _figures(self) -> Iterator[str]:
        if self.figures:
            yield self._heading("##", "Figures")
        for (experiment, name), file in self.figures.items():
            caption = text(name.replace("_", " "))
            users = [each.name for each in self.outcomes if each.claim.experiment == experiment]
            yield f"![{caption}]({quote(file)})"
            yield f"{caption[:1].upper()}{caption[1:]}, from the experiment of {self._list(users)}."

    def _claim(self, outcome: Outcome) -> Iterator[str]:
        claim = outcome.claim
        yield f"### {text(claim.id)}"
        where = claim.ref or ("" if is_claim_file(self.document) else _line(outcome))
        facts = [badge(outcome.result), *([text(where)] if where else [])]
        if not outcome.as_expected and not outcome.has_error:
            facts.append("not as expected")
        yield " · ".join(facts)
        if claim.says:
            yield prose(claim.says)
        typed = claim.check or str(claim.meta.get("equation", ""))
        yield from paragraphs(_steady(outcome, outcome.result), typed)
        if claim.experiment:
            values = outcome.measurement.values.items() if outcome.measurement else ()
            numbers = ", ".join(wording.measured(name, value) for name, value in values)
            gave = f" gave {text(numbers)}" if numbers else ""
            yield f"**Experiment.** {code(claim.experiment)}{gave}."
        if outcome.corrected is not None:
            yield f"**Corrected:** {badge(outcome.corrected)}"
            corrected = _steady(outcome, outcome.corrected)
            if corrected.given == outcome.result.given:  # listed just above
                corrected = replace(corrected, given=())
            yield from paragraphs(corrected, claim.corrected)
        if outcome.uses and not claim.check:
            yield bullets(
                f"{badge(part.result)} {self._list([part.name])}"
                + (f": {prose(part.claim.says)}" if part.claim.says else "")
                for part in outcome.uses
            )
        lemmas = [used.name for used in outcome.uses] if claim.check else []
        related = {"Uses": lemmas, "Used by": self.users[outcome.name]}
        if lists := [f"**{key}** {self._list(names)}." for key, names in related.items() if names]:
            yield " ".join(lists)

    def _list(self, names: Sequence[str]) -> str:
        return ", ".join(self.links.to(name, self.document) for name in names)


def _line(outcome: Outcome) -> str:
    return f"{outcome.file.name}, line {outcome.claim.line}"


def _steady(outcome: Outcome, result: Result) -> Result:
    """A result without an experiment's unrounded numbers, which differ between machines."""
    if outcome.measurement is None or result.verdict is Verdict.ERROR:
        return result
    messages = {
        Verdict.TESTED: "The experiment's numbers agree.",
        Verdict.REFUTED: "The experiment's numbers contradict it.",
    }
    return replace(
        result,
        message=messages.get(result.verdict, ""),
        counterexample=None,
        sides=None,
        evidence=None,
        residual="",
        repairs=(),
        links=(),
    )
