"""A user's file as text."""

from __future__ import annotations

from pathlib import Path

from derive.files.errors import FileError


def read_text(path: Path) -> str:
    """The file with `\\n` line ends and no byte order mark."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FileError("this is not UTF-8 text; save the file as UTF-8", path, line) from None
    except OSError as error:
        raise FileError(f"cannot read the file: {error.strerror}", path) from None
