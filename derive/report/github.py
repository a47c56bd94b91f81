"""Findings as GitHub Actions workflow commands, which show beside the lines of a pull request."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from derive.report.terminal import plain
from derive.run import Audit, State

MESSAGE_ESCAPES = {"%": "%25", "\r": "%0D", "\n": "%0A"}
PROPERTY_ESCAPES = {**MESSAGE_ESCAPES, ":": "%3A", ",": "%2C"}


def workflow_commands(audit: Audit) -> Iterator[str]:
    for outcome in audit.outcomes:
        if outcome.claim.line and (outcome.has_error or not outcome.as_expected):
            place = {"line": outcome.claim.line}
            if outcome.location and outcome.location.line:
                place = {"line": outcome.location.line, "col": outcome.location.column}
            yield _error(outcome.file, place, f"{outcome.name}: {outcome.verdict}", plain(outcome))
    for cited in audit.citations:
        if cited.state is not State.OK:
            citation = cited.citation
            title = f"{citation.claim}: {cited.state}"
            yield _error(citation.file, {"line": citation.line}, title, cited.message)


def _error(file: Path, place: dict[str, int], title: str, message: str) -> str:
    root = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    if file.resolve().is_relative_to(root):
        file = file.resolve().relative_to(root)
    properties = ",".join(
        f"{key}={str(value).translate(str.maketrans(PROPERTY_ESCAPES))}"
        for key, value in {"file": file.as_posix(), **place, "title": title}.items()
    )
    return f"::error {properties}::{message.translate(str.maketrans(MESSAGE_ESCAPES))}"
