"""The eight hex digits by which a citation knows that its claim has not changed.

Users store these, so the recipe is fixed. It is documented with the command line.
"""

from __future__ import annotations

import hashlib
import json
from dataclasses import replace
from functools import lru_cache

from derive.claim import Question
from derive.run.experiments import ExperimentError, experiment_of
from derive.run.registry import Entry


def fingerprint(entry: Entry) -> str:
    """`entry.uses` must be linked, as it is once the claim is decided."""
    claim = entry.claim
    own = f"{entry.document.name}:"
    uses = sorted({name.removeprefix(own) for name in claim.uses})
    statements = sorted(_statement(part) for part in _parts(entry))
    recipe = json.dumps([statements, uses, _code(entry)], separators=(",", ":"))
    return hashlib.sha256(recipe.encode()).hexdigest()[:8]


@lru_cache(maxsize=1024)
def canonical(question: Question) -> str | None:
    """The statement as read, free of spelling; None if it cannot be read."""
    from derive.read import ReadError, describe

    try:
        return describe(question).canonical
    except ReadError:
        return None


def reads_as(entry: Entry, equation: str, macros: str = "") -> bool:
    """Whether an equation, read with a claim's declarations, is that claim's statement."""
    question = entry.statement
    if entry.claim.is_undeclared:
        return _words(equation, macros) == _words(question.check, question.macros) is not None
    typed = replace(question, check=equation)
    # The note's macros serve only if the claim's own do not suffice.
    read = canonical(typed) or canonical(replace(typed, macros=f"{macros}\n{question.macros}"))
    return read is not None and read == canonical(question)


def _words(text: str, macros: str) -> str | None:
    """With no declarations, a statement is known only by its tokens."""
    from derive.infer.spelling import key_of
    from derive.read import ReadError
    from derive.read.tokens.source import scan

    try:
        return " ".join(key_of(scan(text, macros).texts)).rstrip(" .,")
    except ReadError:
        return None


def _statement(entry: Entry) -> str:
    if entry.claim.is_undeclared:
        return _words(entry.claim.check, entry.claim.macros) or ""
    return canonical(entry.statement) or "".join(entry.statement.check.split())


def _parts(entry: Entry) -> list[Entry]:
    """The claims whose statements make up this one: itself, unless it has no `check`."""
    found, stack = {entry}, [entry]
    while stack:
        if not (whole := stack.pop()).claim.check:
            stack += set(whole.uses) - found
            found.update(whole.uses)
    return [each for each in found if each.claim.check]


def _code(entry: Entry) -> list[str]:
    if not entry.claim.experiment:
        return []
    try:
        experiment = experiment_of(entry)
        return [experiment.function, experiment.file.read_text("utf-8-sig", "replace")]
    except (ExperimentError, OSError):
        return [entry.claim.experiment]
