"""Find and open the files that a document includes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from derive.files.access import Access
from derive.files.errors import FileError
from derive.files.notes.note import Note
from derive.files.notes.source import Source

MOST_INPUTS = 1000
DEEPEST_INPUT = 30

Where = tuple[Path, int]  # the file and the line that ask for another


class Inputs:
    def __init__(self, note: Note, access: Access) -> None:
        self.note = note
        self.access = access
        self._open = [access.identity(note.path)]
        self._count = 0

    def first(self, candidates: Iterable[Path]) -> Path | None:
        found = next(filter(self.access.has, candidates), None)
        # `..` after a link is not the folder that it seems to be.
        plain = found and Path(os.path.normpath(found))
        is_same = plain and found and self.access.identity(plain) == self.access.identity(found)
        return plain if is_same else found

    def ancestors(self, folder: Path) -> Iterator[Path]:
        """The folder and those above it, as far as they may be read."""
        while self.access.allows(folder):
            yield folder
            parent = Path(os.path.normpath(folder / ".."))
            if self.access.identity(parent) == self.access.identity(folder):
                return
            folder = parent

    def require(self, candidates: list[Path], command: str, where: Where) -> Path | None:
        if file := self.first(candidates):
            return file
        if all(map(self.access.allows, candidates)):
            self.note.fault(*where, f"`{command}`: no such file")
        else:
            folders = (
                "the folders that may be read" if self.note.is_paper else "the audited folders"
            )
            mend = "run from one that holds it" if self.note.is_paper else "audit one that holds it"
            self.note.refuse(FileError(f"`{command}` is outside {folders}; {mend}", *where))
        return None

    def is_open(self, file: Path) -> bool:
        return self.access.identity(file) in self._open

    @contextmanager
    def opened(self, file: Path, where: Where, is_needed: bool = True) -> Iterator[Source | None]:
        """Gives nothing if the file cannot be read, and says why."""
        self.note.included.add(self.access.identity(file))
        try:
            source = self._read(file, where)
        except FileError as error:
            source = None
            if is_needed:
                self.note.refuse(error)
            else:
                self.note.remark(error.path, error.line, error.message)
        self._open.append(self.access.identity(file))
        yield source
        self._open.pop()

    def _read(self, file: Path, where: Where) -> Source:
        if self.is_open(file):
            cycle = " → ".join(path.name for path in (*self._open, file))
            raise FileError(f"cyclic `\\input`: {cycle}", *where)
        self._count += 1
        if self._count > MOST_INPUTS or len(self._open) > DEEPEST_INPUT:
            problem = f"a paper may input {MOST_INPUTS} files, {DEEPEST_INPUT} deep at most"
            raise FileError(problem, *where)
        return Source(file, self.access.read(file))
