"""Notes: a scanner for each format finds the marks, and one assembler makes claims of them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from derive.files.notes.marks import Mark, Source
from derive.files.text import read_text


def scan(path: Path, roots: Sequence[Path] = ()) -> list[Mark]:
    source = Source(path, read_text(path))
    # Each format's library is imported only for a file that needs it.
    match path.suffix.lower():
        case ".tex":
            from derive.files.notes.tex import scan_tex

            return list(scan_tex(source, roots))
        case ".ipynb":
            from derive.files.notes.notebook import scan_notebook

            return list(scan_notebook(source))
        case _:
            from derive.files.notes.markdown import scan_markdown

            return list(scan_markdown(source))
