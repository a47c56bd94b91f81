"""The files that a document may read: those under some folders, or those of a bundle."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from derive.files.text import decoded, read_text


class Access(Protocol):
    def identity(self, path: Path) -> Path:
        """A path that is the same for every name of one file."""

    def allows(self, path: Path) -> bool: ...

    def has(self, path: Path) -> bool: ...

    def within(self, folder: Path) -> list[Path]: ...

    def read(self, path: Path) -> str: ...


class Folders:
    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = [self.identity(root) for root in roots]

    def identity(self, path: Path) -> Path:
        return Path(os.path.realpath(path))

    def allows(self, path: Path) -> bool:
        return "\0" not in str(path) and any(map(self.identity(path).is_relative_to, self._roots))

    def has(self, path: Path) -> bool:
        # Unlike `Path.is_file`, this is false for a name that is too long.
        return os.path.isfile(path) and self.allows(path)

    def within(self, folder: Path) -> list[Path]:
        names = next(os.walk(folder), ("", [], []))[2] if self.allows(folder) else []
        return [folder / name for name in sorted(names) if self.has(folder / name)]

    def read(self, path: Path) -> str:
        return read_text(path)


class Bundle:
    def __init__(self, path: Path, members: Mapping[str, bytes]) -> None:
        self._root = self.identity(path)
        self.files = {self._root / name: content for name, content in members.items()}

    def identity(self, path: Path) -> Path:
        return Path(os.path.normpath(path))

    def allows(self, path: Path) -> bool:
        return self.identity(path).is_relative_to(self._root)

    def has(self, path: Path) -> bool:
        return self.identity(path) in self.files

    def within(self, folder: Path) -> list[Path]:
        return sorted(file for file in self.files if file.parent == folder)

    def read(self, path: Path) -> str:
        return decoded(self.files[self.identity(path)], path)
