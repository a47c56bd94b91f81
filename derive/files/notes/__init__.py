"""Notes: a scanner for each format tells one `Note` what it meets, in reading order."""

from __future__ import annotations

from pathlib import Path

from derive.files.access import Access
from derive.files.notes.latex.typesetter import Typesetter
from derive.files.notes.note import Note
from derive.files.notes.source import Source


def read_note(path: Path, access: Access, is_paper: bool) -> Note:
    source, note = Source(path, access.read(path)), Note(path, is_paper)
    typesetter = Typesetter(note, access)
    if path.suffix.lower() == ".tex":
        typesetter.scan(source)
    else:  # only these need markdown-it
        from derive.files.notes.markdown.dialects import scan_page

        scan_page(source, typesetter)
    return note
