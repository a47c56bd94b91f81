"""The error for a file that cannot be loaded."""

from __future__ import annotations

from pathlib import Path


class FileError(Exception):
    def __init__(self, message: str, path: Path, line: int = 1) -> None:
        super().__init__(message, path, line)
        self.message = message
        self.path = path
        self.line = line

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"
