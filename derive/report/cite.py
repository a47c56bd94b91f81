"""Citations: a claim's equation and its stamp, to paste into a note."""

from __future__ import annotations

import os
import re
from pathlib import Path
from urllib.parse import quote

from derive.report.links import anchors
from derive.report.markup import formula, inline, text
from derive.report.wording import one_line, tight
from derive.results import Result
from derive.run.fingerprint import fingerprint, reads_as
from derive.run.registry import Entry

PLAIN_NAME = re.compile(r"[^\W_]+(?:[-_.:][^\W_]+)*")


def markdown_citation(entry: Entry, result: Result, report: Path, note_folder: Path) -> str:
    page = Path(os.path.relpath(report, note_folder)).as_posix()
    target = f"{quote(page)}#{quote(anchors(entry.document)[entry.claim.id])}"
    name = entry.name if PLAIN_NAME.fullmatch(entry.name) else text(entry.name)
    paragraphs = [f"[{result.verdict}: {name} {fingerprint(entry)}]({target})"]
    if entry.claim.check:
        typed = entry.statement.check
        equation = _faithful(entry, formula(result.statement), formula(typed), result.statement)
        paragraphs.insert(0, f"$$\n{equation}\n$$")
    if result.origins:
        paragraphs.append(f"Read with: {'; '.join(map(inline, result.given))}.")
    if result.conditions:
        paragraphs.append(f"Side conditions: {'; '.join(map(inline, result.conditions))}.")
    return "\n\n".join(paragraphs)


def tex_citation(entry: Entry, result: Result) -> str:
    lines = [f"% derive: {result.verdict} {entry.name} {fingerprint(entry)}"]
    if entry.claim.check:
        equation = _faithful(entry, tight(result.statement))
        lines[:0] = [r"\begin{equation}", f"  {equation}", r"\end{equation}"]
    if result.origins:
        lines.append(f"Read with: {'; '.join(f'${each}$' for each in result.given)}.")
    if result.conditions:
        conditions = "; ".join(f"${tight(each)}$" for each in result.conditions)
        lines.append(f"Side conditions: {conditions}.")
    return "\n".join(lines)


def _faithful(entry: Entry, *spellings: str | None) -> str:
    """The first spelling that an audit will read as the claim; failing that, the user's own."""
    faithful = (each for each in spellings if each and reads_as(entry, each))
    return next(faithful, one_line(entry.statement.check))
