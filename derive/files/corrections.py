"""`PAPER.review.toml`: the user's corrections to a review, kept beside the paper."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from derive.claim import Remark
from derive.files.access import Folders
from derive.files.claim_file import Fault, checked_fields, file_error, read_toml
from derive.files.finding import CORRECTIONS
from derive.paper import Equation, Paper

_FILE_KEYS = {"given": list}
_EQUATION_KEYS = {"id": str, "given": list, "wrt": list, "dismiss": str}


def corrected(paper: Paper, source: Path) -> Paper:
    """As if the paper had these lines as directives. `source` is the paper's file or bundle."""
    path = source.with_name(source.name.partition(".tar")[0]).with_suffix(CORRECTIONS)
    if not Folders([path.parent]).has(path):
        return paper
    shared, entries, text = _read(path)
    parts = tuple(
        _with(part, shared, entries.get(part.id, {})) if isinstance(part, Equation) else part
        for part in paper.parts
    )
    ids = {part.id for part in paper.parts if isinstance(part, Equation)}
    stale = (
        Remark(path, text.count("\n", 0, text.find(name)) + 1, f"no equation has the id '{name}'")
        for name in entries
        if name not in ids
    )
    return replace(paper, parts=parts, remarks=(*paper.remarks, *stale))


def _read(path: Path) -> tuple[tuple[str, ...], dict[str, dict[str, Any]], str]:
    text, table = read_toml(path)
    try:
        listed = table.pop("equation", [])
        if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
            raise Fault("start each entry with [[equation]], in double brackets", "equation]")
        entries = [checked_fields(each, _EQUATION_KEYS, text) for each in listed]
        if not all(entry.get("id") for entry in entries):
            raise Fault("each [[equation]] needs the id that its finding shows", "[[equation]]")
        shared = checked_fields(table, _FILE_KEYS, text).get("given", ())
    except Fault as fault:
        raise file_error(fault, text, path) from None
    return shared, {entry["id"].partition("#")[0]: entry for entry in entries}, text


def _with(equation: Equation, shared: tuple[str, ...], entry: dict[str, Any]) -> Equation:
    return replace(
        equation,
        given=(*shared, *equation.given, *entry.get("given", ())),
        wrt=entry.get("wrt", equation.wrt),
        skipped=entry.get("dismiss", equation.skipped),
    )
