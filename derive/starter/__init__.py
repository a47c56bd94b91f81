"""`derive init`: a first claim file."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path

from derive.files import SUFFIXES
from derive.files.errors import FileError
from derive.run import Options
from derive.starter.drafting import Draft, draft

_REVIEW = """\
# Lines marked REVIEW are proposals. A verdict means nothing until they say what the source does:
# check each shape, and add what it assumes, such as '\\text{ symmetric}' or 'W^\\top W = I'.
"""


def init(source: Path | None, folder: Path) -> list[Path]:
    """Write `claims/NAME.toml` under `folder`: an example, or the equations of a paper or note."""
    if source and source.suffix.lower() not in SUFFIXES[1:]:
        raise FileError(f"init reads a paper or a note: {', '.join(SUFFIXES[1:])}", source)
    name = re.sub(r"[^\w.-]+", "-", source.stem).lstrip(".") if source else "example"
    target = folder / "claims" / f"{name}.toml"
    if source:
        text = _REVIEW + "\n".join(_lines(draft(source, Options()), source)) + "\n"
    else:
        text = files(__name__).joinpath("example.toml").read_text(encoding="utf-8")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("x", encoding="utf-8", errors="replace", newline="\n") as stream:
            stream.write(text)
    except FileExistsError as error:
        raise FileError("this exists, and init never overwrites", Path(error.filename)) from None
    except OSError as error:
        raise FileError(f"cannot write the file: {error.strerror}", target) from None
    return [target]


def _lines(paper: Draft, source: Path) -> Iterator[str]:
    yield f"title = {_quoted(paper.title or source.stem)}"
    yield f"source = {_quoted(source.name)}"
    yield from _array("macros", paper.macros.splitlines(), {})
    yield from _array("given", paper.shared, paper.origins)
    for claim in paper.claims:
        yield "\n[[claim]]"
        yield f"id = {_quoted(claim.id)}"
        yield f"ref = {_quoted(f'{(claim.file or source).name}, line {claim.line}')}"
        own = (line for line in claim.given if line not in paper.shared)
        yield from _array("given", own, paper.origins)
        yield f"check = {_quoted(claim.check)}"
        yield from _array("wrt", claim.wrt, {})
        if claim.reason:
            yield f"reason = {_quoted(claim.reason)}  # REVIEW: remove this line to check it"


def _array(key: str, items: Iterable[str], remarks: dict[str, str]) -> list[str]:
    lines = [
        f"  {_quoted(item)}," + (f"  # REVIEW: {remarks[item]}" if item in remarks else "")
        for item in items
    ]
    return [f"{key} = [", *lines, "]"] if lines else []


def _quoted(text: str) -> str:
    """A TOML string; a literal one where it can be, so that LaTeX keeps its single backslashes."""
    if not text.isprintable() or "'''" in text:
        return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
    return f"'''{text}'''" if "'" in text else f"'{text}'"
