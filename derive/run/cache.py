"""Results by content, in the user's cache folder. A fault here only ever costs time."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
import sys
import time
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from derive.results import (
    Basis,
    Cause,
    Evidence,
    Link,
    Origin,
    Place,
    Repair,
    Result,
    Step,
    Verdict,
)

LIBRARIES = {"flint": "python_flint", "z3": "z3_solver"} | {
    name: name for name in ("mpmath", "numpy", "scipy", "sympy")
}
KEPT_VERSIONS = 8
SECONDS_BETWEEN_WRITES = 2.0
RECORDS = {
    "steps": lambda step: Step(**step),
    "links": lambda link: Link(link["statement"], Verdict(link["verdict"]), link["line"]),
    "origins": lambda origin: Origin(Basis(origin["basis"]), origin["about"], origin["place"]),
    "repairs": lambda repair: Repair(**_with_tuples(repair)),
}


class Cache:
    """One SQLite file for each version of the package and its libraries."""

    def __init__(self, *, enabled: bool) -> None:
        self._database = _open() if enabled else None
        self._unsaved: list[tuple[bytes, bytes]] = []
        self._saved_at = time.monotonic()

    def get(self, key: str) -> Result | None:
        if self._database is None:
            return None
        try:
            query = "SELECT result FROM results WHERE key = ?"
            row = self._database.execute(query, (_digest(key),)).fetchone()
            return row and _decode(json.loads(zlib.decompress(row[0])))
        except (zlib.error, TypeError, ValueError, KeyError):  # zlib's checksum finds damage
            return None
        except sqlite3.Error as error:
            self._give_up(error)
            return None

    def put(self, key: str, result: Result) -> None:
        if self._database is not None:
            stored = zlib.compress(json.dumps(result, default=vars).encode(), 1)
            self._unsaved.append((_digest(key), stored))
            if time.monotonic() > self._saved_at + SECONDS_BETWEEN_WRITES:
                self._save()

    def close(self) -> None:
        self._save()
        if self._database is not None:
            self._database.close()

    def _save(self) -> None:
        if self._database is not None and self._unsaved:
            try:
                with self._database:
                    self._database.executemany("REPLACE INTO results VALUES (?, ?)", self._unsaved)
            except sqlite3.Error as error:
                self._give_up(error)
        self._unsaved, self._saved_at = [], time.monotonic()

    def _give_up(self, error: sqlite3.Error) -> None:
        if self._database is not None:
            self._database.close()
        self._database = _open() if _discard(error) else None


def _open() -> sqlite3.Connection | None:
    for _ in range(2):
        try:
            if not _file().exists():
                _file().parent.mkdir(parents=True, exist_ok=True)
                _prune()
            database = sqlite3.connect(_file(), timeout=5)
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, result)")
            return database
        except OSError:
            break
        except sqlite3.Error as error:
            if not _discard(error):
                break
    return None


def _discard(error: sqlite3.Error) -> bool:
    """Delete a damaged or read-only file, but not one that another run is busy with."""
    if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return False
    try:
        _file().unlink()
    except OSError:
        return False
    return True


def _prune() -> None:
    with suppress(OSError):
        files = sorted(_file().parent.glob("results-*.sqlite"), key=os.path.getmtime)
        for file in files[:-KEPT_VERSIONS]:
            file.unlink()


def _file() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("derive", appauthor=False) / f"results-{_version()}.sqlite"


@cache
def _version() -> str:
    digest = hashlib.sha256(sys.version.encode())
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    for module, distribution in LIBRARIES.items():
        # `importlib.metadata` would take longer than the rest of a cached run's work.
        if (spec := find_spec(module)) and spec.origin:
            records = Path(spec.origin).parents[1].glob(f"{distribution}-*-info")
            digest.update(repr(sorted(record.name for record in records)).encode())
            digest.update(Path(spec.origin).read_bytes())
    return digest.hexdigest()[:16]


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(each) if isinstance(each, list) else each for key, each in fields.items()}


def _decode(stored: dict[str, Any]) -> Result:
    fields = _with_tuples(stored)
    fields["verdict"] = Verdict(fields["verdict"])
    fields["cause"] = fields["cause"] and Cause(fields["cause"])
    fields["place"] = fields["place"] and Place(**fields["place"])
    fields["evidence"] = fields["evidence"] and Evidence(**_with_tuples(fields["evidence"]))
    for key, record in RECORDS.items():
        fields[key] = tuple(map(record, fields[key]))
    return Result(**fields)
