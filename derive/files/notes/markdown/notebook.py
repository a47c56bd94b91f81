"""The Markdown cells of a Jupyter notebook. Lines are those of the JSON file."""

from __future__ import annotations

import json
import re
from array import array
from collections.abc import Iterator

from derive.files.errors import FileError
from derive.files.notes.source import Source

_SOURCE_KEY = re.compile(r'(?<!\\)"source"\s*:\s*')
_MAGIC = re.compile(r'[\s\[]*"%%(?:latex|markdown)\b')  # such a code cell is typeset
# Each of these stands for one character.
_ESCAPE = re.compile(r"\\r\\n|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')


def markdown_cells(file: Source) -> Iterator[Source]:
    values = _source_values(file.text)
    for cell in _cells(file):
        if not (pieces := cell.get("source")):
            continue
        start, end = next(((a, b) for value, a, b in values if value == pieces), (0, 0))
        if (kind := cell.get("cell_type")) not in ("markdown", "code", "raw"):
            problem = "this cell's `cell_type` is not markdown, code or raw"
            raise FileError(problem, file.file, file.line(start))
        if kind == "markdown" or (kind == "code" and _MAGIC.match(file.text, start)):
            yield _cell_source(file, start, end)


def _cells(file: Source) -> list[dict[str, object]]:
    try:
        notebook = json.loads(file.text)
    except json.JSONDecodeError as error:
        raise FileError(f"this is not valid JSON: {error.msg}", file.file, error.lineno) from None
    except RecursionError:
        raise FileError("this JSON is nested too deeply for a notebook", file.file) from None
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise FileError("this is not a Jupyter notebook: it has no list of `cells`", file.file)
    return cells


def _source_values(text: str) -> Iterator[tuple[object, int, int]]:
    """Each value of a `source` key with its offsets, which `json.loads` does not keep."""
    decoder = json.JSONDecoder()
    for key in _SOURCE_KEY.finditer(text):
        value, end = decoder.raw_decode(text, key.end())
        yield value, key.end(), end


def _cell_source(file: Source, start: int, end: int) -> Source:
    pieces, lines, offsets = [], [file.line(start)], array("L")
    for string in _STRING.finditer(file.text, start, end):
        piece = json.loads(string[0]).replace("\r\n", "\n").replace("\r", "\n")
        pieces.append(piece)
        lines[-1:] = [file.line(string.start())] * (piece.count("\n") + 1)
        position = string.start() + 1
        for escape in _ESCAPE.finditer(file.text, position, string.end() - 1):
            offsets.extend(range(position, escape.start() + 1))
            position = escape.end()
        offsets.extend(range(position, string.end() - 1))
    text = "".join(pieces)
    offsets.extend([end] * (len(text) + 1 - len(offsets)))
    return Source(file.file, text, lines, offsets)
