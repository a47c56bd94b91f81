"""A user's file as text."""

from __future__ import annotations

import io
from pathlib import Path

from derive.files.errors import FileError


def read_text(path: Path) -> str:
    try:
        return decoded(path.read_bytes(), path)
    except OSError as error:
        raise FileError(f"cannot read the file: {error.strerror}", path) from None


def decoded(content: bytes, path: Path) -> str:
    """The text, with `\\n` line ends and no byte order mark."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FileError("this is not UTF-8 text; save the file as UTF-8", path, line) from None
