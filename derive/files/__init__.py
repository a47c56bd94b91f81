"""Claim files and notes, loaded as `Document`s. No mathematics is read here."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from derive.claim import Document
from derive.files.errors import FileError

__all__ = ["FileError", "load"]


def load(path: Path, roots: Sequence[Path] = ()) -> Document:
    from derive.files.claim_file import read_claim_file

    return read_claim_file(path)
