"""A source bundle, unpacked in memory. Nothing is written, so no member can land outside it."""

from __future__ import annotations

import gzip
import io
import posixpath
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from derive.claim import Remark
from derive.files.access import Bundle
from derive.files.errors import FileError

MOST_MEMBERS = 10_000
MOST_BYTES = 200_000_000  # unpacked
_TAR_MAGIC = slice(257, 262)
_DAMAGED = (OSError, EOFError, ValueError, RuntimeError, zlib.error)


class _Member(NamedTuple):
    name: str
    size: int
    is_file: bool  # and not a link or a device
    read: Callable[[], bytes]


def unpack(path: Path) -> tuple[Bundle, list[Remark]]:
    """Its files, and a remark on each member that is left out."""
    files, remarks, size = {}, [], 0
    try:
        for count, member in enumerate(_members(path), 1):
            size += member.size
            if count > MOST_MEMBERS or size > MOST_BYTES:
                raise _too_large(path)
            name = posixpath.normpath(member.name.replace("\\", "/"))
            if name.startswith("/") or name.split("/")[0] == "..":
                remarks.append(Remark(path, 1, f"`{member.name}` lies outside the bundle"))
            elif member.is_file:
                files[name] = member.read()
            elif not member.name.endswith("/"):
                remarks.append(Remark(path, 1, f"`{name}` is a link or a device, and is not read"))
    except (*_DAMAGED, tarfile.TarError, zipfile.BadZipFile) as error:
        raise FileError(f"cannot unpack this bundle: {error}", path) from None
    return Bundle(path, files), remarks


def _too_large(path: Path) -> FileError:
    limits = f"{MOST_MEMBERS:,} files and {MOST_BYTES // 10**6} MB"
    return FileError(f"a bundle may hold {limits} at most; unpack it and name the paper", path)


def _members(path: Path) -> Iterator[_Member]:
    if path.suffix.lower() == ".zip":
        yield from _zipped(path)
        return
    with (open if path.suffix.lower() == ".tar" else gzip.open)(path, "rb") as stream:
        content = stream.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise _too_large(path)
    if path.suffix.lower() == ".gz" and content[_TAR_MAGIC] != b"ustar":
        # arXiv sends a paper of one file like this.
        yield _Member("main.tex", len(content), True, lambda: content)
        return
    with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as tar:
        for info in tar:
            name = info.name + "/" * info.isdir()
            yield _Member(name, max(info.size, 0), info.isfile(), partial(_extracted, tar, info))


def _extracted(tar: tarfile.TarFile, info: tarfile.TarInfo) -> bytes:
    stream = tar.extractfile(info)
    return stream.read() if stream else b""


def _zipped(path: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(path) as archive:
        for info in archive.infolist():
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("only the usual compression, deflate, is read")
            is_file = not info.is_dir() and not stat.S_ISLNK(info.external_attr >> 16)
            yield _Member(info.filename, info.file_size, is_file, partial(_inflated, archive, info))


def _inflated(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    with archive.open(info) as stream:
        return stream.read(info.file_size)  # no more than it declared
