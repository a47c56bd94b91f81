"""From a place in one of a claim's texts to a line and column of the user's file."""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from dataclasses import replace
from pathlib import Path

from derive.files import FileError
from derive.files.text import read_text
from derive.results import Place
from derive.run.outcome import Location, Outcome
from derive.run.registry import WHOLE_FILE, is_claim_file

SPELLINGS = (str, lambda text: json.dumps(text, ensure_ascii=False)[1:-1])  # bare, or escaped
NEXT_CLAIM = re.compile(r"\n[ \t]*\[\[")
NOTE_REACH = 200  # lines after an equation's first in which its text may stand


class Locator:
    """Reads each file once, and only if it has an error to show."""

    def __init__(self) -> None:
        self._files: dict[Path, tuple[str, list[int]]] = {}

    def locate(self, outcome: Outcome) -> Outcome:
        claim = outcome.claim
        place = outcome.result.place or outcome.standing.place
        if claim.id == WHOLE_FILE:
            column = re.search(r"at column (\d+)", claim.error)
            if not column:
                return outcome
            text, starts = self._file(outcome.file)
            offset = starts[min(claim.line, len(starts)) - 1] + int(column[1]) - 1
            return replace(outcome, location=_location(text, starts, offset, offset + 1))
        if claim.culprit:
            place = Place(claim.culprit, 0, len(claim.culprit))
        if place is None:
            return outcome
        location = self._in_file(outcome, place) if claim.line else None
        if location is None:
            alone = _location(place.text, _line_starts(place.text), place.start, place.end)
            location = replace(alone, line=0)
        return replace(outcome, location=location)

    def _in_file(self, outcome: Outcome, place: Place) -> Location | None:
        """A note knows where its displays stand. TOML and directives must be searched."""
        text, starts = self._file(outcome.file)
        if offsets := outcome.claim.offsets.get(place.text):
            first, last = (
                offsets[min(at, len(offsets) - 1)] for at in (place.start, max(place.end - 1, 0))
            )
            return _location(text, starts, first, last + 1)
        line = min(outcome.claim.line, len(starts))
        begin = starts[line - 1]
        if is_claim_file(outcome.document):
            end = following.start() if (following := NEXT_CLAIM.search(text, begin)) else len(text)
            quotes = ["'", '"', ""]  # a whole value before a mention in prose
        else:
            end = starts[line + NOTE_REACH] if line + NOTE_REACH < len(starts) else len(text)
            quotes = [""]
        for own in (True, False):  # the claim's own lines, then the shared ones above it
            for quote in quotes:
                for spell in SPELLINGS:
                    needle = quote + spell(place.text) + quote
                    found = text.find(needle, begin, end) if own else text.rfind(needle, 0, begin)
                    if found >= 0 and needle:
                        first, last = (
                            found + len(quote) + len(spell(place.text[:offset]))
                            for offset in (place.start, place.end)
                        )
                        return _location(text, starts, first, last)
        return None

    def _file(self, path: Path) -> tuple[str, list[int]]:
        if path not in self._files:
            try:
                text = read_text(path)
            except FileError:
                text = ""
            self._files[path] = text, _line_starts(text)
        return self._files[path]


def _line_starts(text: str) -> list[int]:
    return [0, *(match.end() for match in re.finditer("\n", text))]


def _location(text: str, starts: list[int], first: int, last: int) -> Location:
    line = max(1, bisect_right(starts, first))
    begin = starts[line - 1]
    end = starts[line] - 1 if line < len(starts) else len(text)
    return Location(line, first - begin + 1, text[begin:end], max(1, min(last, end) - first))
