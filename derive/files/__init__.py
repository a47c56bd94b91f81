"""Claim files and notes as `Document`s, and notes as `Paper`s. No mathematics is read here."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from derive.claim import Document, Remark
from derive.files.access import Access, Folders
from derive.files.claim_file import read_claim_file
from derive.files.corrections import corrected
from derive.files.errors import FileError
from derive.files.finding import BUNDLES, GENERATED, NOTES, SUFFIXES, find, is_hidden
from derive.paper import Paper

__all__ = ["GENERATED", "SUFFIXES", "FileError", "load", "load_all", "load_papers"]

Loaded = TypeVar("Loaded", Document, Paper)
Reader = Callable[[Path, Access], tuple[Loaded, set[Path]]]  # also gives the files that it includes

_MAIN = re.compile(rb"(?m)^[^%\n]*\\document(?:class|style)")


def load(path: Path, roots: Sequence[Path] = ()) -> Document:
    """`\\input` may read only under `roots`, by default the file's own folder."""
    return _document(path, Folders(roots or [path.parent]))[0]


def load_all(paths: Sequence[Path]) -> list[Document | FileError]:
    """Files and folders of them. A file that another one inputs counts as part of that one."""
    access = Folders([_folder(path) for path in paths])
    return _each(_found(paths, access, SUFFIXES), access, _document, Document)


def load_papers(paths: Sequence[Path]) -> list[Paper | FileError]:
    """Notes, folders and bundles. A note under the working folder may read all of that."""
    bundles = [path for path in paths if path.suffix.lower() in BUNDLES and os.path.isfile(path)]
    others = [path for path in paths if path not in bundles]
    roots = [_folder(path) for path in others]
    access = Folders([*roots, Path()] if any(map(Folders([Path()]).allows, roots)) else roots)
    papers = _each(_found(others, access, NOTES), access, _paper, Paper)
    found = [(paper, paper.path) for paper in papers]
    found += [(paper, bundle) for bundle in dict.fromkeys(bundles) for paper in _bundled(bundle)]
    return [_corrected(paper, source) for paper, source in found]


def _corrected(paper: Paper | FileError, source: Path) -> Paper | FileError:
    try:
        return paper if isinstance(paper, FileError) else corrected(paper, source)
    except FileError as error:
        return error


def _folder(path: Path) -> Path:
    return path if os.path.isdir(path) else path.parent


def _found(
    paths: Sequence[Path], access: Access, suffixes: tuple[str, ...]
) -> Iterator[Path | FileError | Remark]:
    for path in paths:
        if os.path.isdir(path):
            yield from find(path, access, suffixes)
        else:
            yield path


def _each(
    found: Iterable[Path | FileError | Remark],
    access: Access,
    read: Reader[Loaded],
    kind: type[Loaded],
) -> list[Loaded | FileError]:
    loaded: dict[Path, Loaded | FileError] = {}
    included: set[Path] = set()
    for each in found:
        if isinstance(each, FileError):
            loaded[each.path] = each
        elif isinstance(each, Remark):
            loaded[each.file] = kind(each.file, each.file.name, remarks=(each,))
        elif (identity := access.identity(each)) not in loaded and identity not in included:
            try:
                loaded[identity], children = read(each, access)
                included |= children - {identity}
            except FileError as error:
                loaded[identity] = error
    return [each for identity, each in loaded.items() if identity not in included]


def _check(path: Path, access: Access, suffixes: tuple[str, ...]) -> None:
    if not access.has(path) and not os.path.exists(path):
        raise FileError("no such file or folder", path)
    if path.suffix.lower() not in suffixes:
        raise FileError(f"cannot check this kind of file, only {', '.join(suffixes)}", path)


def _document(path: Path, access: Access) -> tuple[Document, set[Path]]:
    _check(path, access, SUFFIXES)
    if path.suffix.lower() == ".toml":
        return read_claim_file(path), set()
    from derive.files.notes import read_note

    note = read_note(path, access, is_paper=False)
    return note.document(), note.included


def _paper(path: Path, access: Access) -> tuple[Paper, set[Path]]:
    _check(path, access, NOTES)
    from derive.files.notes import read_note

    note = read_note(path, access, is_paper=True)
    return note.paper(), note.included


def _bundled(path: Path) -> list[Paper | FileError]:
    r"""A bundle's notes. Beside a `\documentclass`, other LaTeX counts only as its input."""
    from derive.files.bundle import unpack

    try:
        bundle, remarks = unpack(path)
    except FileError as error:
        return [error]
    depth = len(bundle.identity(path).parts)
    notes = [
        file
        for file in sorted(bundle.files)
        if file.suffix.lower() in NOTES and not any(map(is_hidden, file.parts[depth:]))
    ]
    if not notes:
        return [FileError(f"this bundle holds no {', '.join(NOTES)} file", path)]
    tex = [file for file in notes if file.suffix.lower() == ".tex"]
    parts = {file for file in tex if not _MAIN.search(bundle.files[file])}
    unused = parts if len(parts) < len(tex) else set()

    def read(file: Path, access: Access) -> tuple[Paper, set[Path]]:
        paper, included = _paper(file, access)
        unused.difference_update(included)
        return paper, included

    papers = _each([file for file in notes if file not in unused], bundle, read, Paper)
    remarks += [Remark(file, 1, "no main file inputs this one") for file in sorted(unused)]
    for place, paper in enumerate(papers):
        if isinstance(paper, Paper):
            papers[place] = replace(paper, remarks=(*paper.remarks, *remarks))
            break
    return papers
