"""The state of each citation, and the restamping of those that still pass."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from derive.claim import Citation
from derive.results import Verdict
from derive.run.fingerprint import fingerprint, reads_as
from derive.run.outcome import Cited, Outcome, State
from derive.run.registry import Entry, Registry, UnknownClaim
from derive.run.writing import write_atomically


def check_citation(
    citation: Citation, registry: Registry, outcomes: Mapping[Entry, Outcome]
) -> Cited:
    try:
        entry = registry.find(citation.claim)
    except UnknownClaim as error:
        return Cited(citation, State.MISSING, str(error))
    outcome, current = outcomes[entry], fingerprint(entry)
    verdict = outcome.standing.verdict
    same = (
        not citation.equation
        or not entry.claim.check
        or reads_as(entry, citation.equation, citation.macros)
    )
    stamp = (verdict.value, current)
    outdated = stamp != (citation.verdict, citation.fingerprint)
    restamp = stamp if outdated and same and outcome.is_accepted else None
    if not outcome.is_accepted:
        mend = f"it is now {why_not_accepted(outcome)}"
    elif same:
        mend = f"it is {verdict}, and --update restamps it"
    else:
        mend = f"replace the citation with what `derive cite {citation.claim}` prints"

    if current != citation.fingerprint:
        return Cited(citation, State.STALE, f"the claim has changed; {mend}", restamp)
    if not same:
        return Cited(citation, State.EDITED, f"the equation no longer reads as the claim; {mend}")
    if citation.verdict != verdict and (citation.verdict, verdict) != ("tested", Verdict.PROVED):
        return Cited(citation, State.DOWNGRADED, f"cited as {citation.verdict}; {mend}", restamp)
    return Cited(citation, State.OK, restamp=restamp)


def why_not_accepted(outcome: Outcome) -> str:
    result = outcome.standing
    if result.verdict is Verdict.TESTED:
        return 'tested, not proved; `expect = "tested"` in the claim accepts that'
    return f"{result.verdict} ({result.message})" if result.message else result.verdict


def restamp(citations: Iterable[Cited]) -> list[Cited]:
    """Rewrite the verdict word and fingerprint where they are due, and no other byte."""
    files: dict[Path, dict[tuple[int, str, str, str], list[Cited]]] = defaultdict(dict)
    for cited in citations:
        old = cited.citation
        key = (old.line, old.verdict, old.claim, old.fingerprint)
        files[old.file].setdefault(key, []).append(cited)
    changed = []
    for file, groups in files.items():
        if not any(cited.restamp for group in groups.values() for cited in group):
            continue
        original = file.read_bytes()
        lines = original.splitlines(keepends=True)
        for (number, *_), group in groups.items():
            if number <= len(lines):
                line = _restamp_line(lines[number - 1], group)
                if line != lines[number - 1]:
                    lines[number - 1] = line
                    changed += [cited for cited in group if cited.restamp]
        if (updated := b"".join(lines)) != original:
            write_atomically(file, updated)
    return changed


def _restamp_line(line: bytes, group: list[Cited]) -> bytes:
    """`group` is all the citations on this line that have one and the same stamp."""
    old = group[0].citation
    # Markdown and JSON may escape characters of the name.
    name = "".join(
        rf"\\*{re.escape(letter)}" if letter.isascii() else rf"(?:{letter}|(?:\\u\w{{4}})+)"
        for letter in old.claim
    )
    stamp = rf"{re.escape(old.verdict)}(?P<name>:?\s+{name}\s+){re.escape(old.fingerprint)}"
    code_or_stamp = re.compile(rf"(`+).*?\1|{stamp}".encode())
    matches = [match for match in code_or_stamp.finditer(line) if match["name"]]
    if len(matches) != len(group):  # some are not citations, and we cannot tell which
        return line
    for match, cited in reversed(list(zip(matches, group, strict=True))):
        if cited.restamp:
            verdict, digits = (part.encode() for part in cited.restamp)
            line = line[: match.start()] + verdict + match["name"] + digits + line[match.end() :]
    return line
