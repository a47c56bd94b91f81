"""Phrases that the terminal and the reports share."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from derive.claim import Document
from derive.read.tokens.lexer import lex
from derive.results import Evidence, Result, Verdict
from derive.run import Outcome

# Control characters, and those that reorder text.
INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
NOISE = 1e-6  # below this, a simulated number is rounding error that differs between machines
SHOWN_SIZES = 4
NEARBY_TOKENS = 8  # edits closer than this read better as one


def one_line(text: str) -> str:
    return INVISIBLE.sub("\ufffd", " ".join(text.split()))


def tight(latex: str) -> str:
    """Without the spaces around `_` that only Markdown needs."""
    return latex.replace(" _ ", "_")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def verdict_words(verdict: Verdict) -> str:
    return "tested, not proved" if verdict is Verdict.TESTED else verdict.value


def unless_proved(result: Result) -> str:
    """The warning that goes with a closed form."""
    return " (tested, not proved)" if result.verdict is Verdict.TESTED else ""


def tally(outcomes: Sequence[Outcome]) -> str:
    """As in '12 claims: 10 proved, 2 refuted'."""
    parts = _counts([outcome.verdict for outcome in outcomes])
    return count(len(outcomes), "claim") + (f": {', '.join(parts)}" if parts else "")


def coverage(note: Document, outcomes: Sequence[Outcome]) -> str:
    """As in '31 equations: 18 proved, 2 refuted, 6 definitions, 5 not checked'."""
    checked = [each.verdict for each in outcomes if each.verdict is not Verdict.REPORTED]
    cited = sum(bool(citation.equation) for citation in note.citations)
    unchecked = len(outcomes) - len(checked)
    parts = [
        *_counts(checked),
        *([count(note.definitions, "definition")] if note.definitions else []),
        *([f"{cited} cited"] if cited else []),
        *([f"{unchecked} not checked"] if unchecked else []),
    ]
    total = count(len(outcomes) + note.definitions + cited, "equation")
    return total + (f": {', '.join(parts)}" if parts else "")


def _counts(verdicts: Sequence[Verdict]) -> list[str]:
    numbers = Counter(verdicts)
    return [
        count(numbers[verdict], "error")
        if verdict is Verdict.ERROR
        else f"{numbers[verdict]} {verdict}"
        for verdict in reversed(Verdict)
        if numbers[verdict]
    ]


def evidence_words(evidence: Evidence) -> str:
    precision = "exactly" if evidence.digits is None else f"to {evidence.digits} digits"
    words = f"holds {precision} at {count(evidence.samples, 'point')}"
    sizes = [
        "(" + ", ".join(f"{name} = {size}" for name, size in each.items()) + ")"
        for each in evidence.sizes
        if each
    ]
    if len(sizes) > SHOWN_SIZES:
        sizes[SHOWN_SIZES - 1 : -1] = [f"{len(sizes) - SHOWN_SIZES} more"]
    return f"{words}, with sizes {', '.join(sizes)}" if sizes else words


def value_text(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {value_text(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(value_text, value))}]"
    return str(value)


def measured(name: str, value: float) -> str:
    """A simulated number, rounded so that any machine shows the same."""
    if isinstance(value, int):
        return f"{name} = {value}"
    if abs(value) < NOISE:
        return f"|{name}| < {NOISE:.6f}"
    digits = 1 if abs(value) < 1e-3 else 2
    return f"{name} ≈ {float(f'{value:.{digits}g}'):g}"


def difference(before: str, after: str) -> list[tuple[str, str]]:
    """The stretches of an edit to LaTeX, each as ('same' | 'removed' | 'added', text)."""
    from difflib import SequenceMatcher

    old, new = (latex_pieces(one_line(text)) for text in (before, after))
    edits: list[tuple[int, int, int, int]] = []
    for kind, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind != "equal":
            if edits and i - edits[-1][1] < NEARBY_TOKENS:
                i, _, k, _ = edits.pop()
            edits.append((i, j, k, m))
    stretches, end = [], 0
    for i, j, k, m in edits:
        stretches += [("same", old[end:i]), ("removed", old[i:j]), ("added", new[k:m])]
        end = j
    return [(kind, "".join(each)) for kind, each in [*stretches, ("same", old[end:])] if each]


def latex_pieces(text: str) -> list[str]:
    """The text cut into commands, numbers and single characters."""
    commands = (token for token in lex(text) if text[token.start] == "\\")
    inside = {cut for command in commands for cut in range(command.start + 1, command.end)}
    inside |= {cut for cut in range(1, len(text)) if text[cut - 1 : cut + 1].isdigit()}
    cuts = (cut for cut in range(len(text) + 1) if cut not in inside)
    return [text[start:end] for start, end in pairwise(cuts)]
