"""`audit --watch`. The cache makes each round check only what changed."""

from __future__ import annotations

import gc
import os
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from derive.cli.output import tell
from derive.run import Audit

SUFFIXES = (".toml", ".md", ".qmd", ".ipynb", ".tex", ".sty", ".py")
POLL_SECONDS = 0.25


def keep_checking(check: Callable[[], Audit], paths: list[Path]) -> NoReturn:
    """Run until interrupted."""
    seen = None
    while True:
        if (now := _snapshot(paths)) != seen:
            seen = now
            if sys.stdout.isatty():
                print("\x1b[2J\x1b[H", end="")
            check()
            gc.collect()
            tell("Watching for changes. Ctrl-C stops.")
        time.sleep(POLL_SECONDS)


def _snapshot(paths: Iterable[Path]) -> dict[str, tuple[int, int]]:
    """A paper's `\\input` files and a claim file's experiments lie in its folder."""
    stamps = {}
    for path in paths:
        root = path.parent if path.suffix in (".tex", ".toml") else path
        files = [str(path)]
        for folder, subfolders, names in os.walk(root):
            subfolders[:] = [name for name in subfolders if not _is_foreign(folder, name)]
            files += [os.path.join(folder, name) for name in names if name.endswith(SUFFIXES)]
        for file in files:
            with suppress(OSError):
                if not os.path.isdir(file):
                    status = os.stat(file)
                    stamps[file] = status.st_mtime_ns, status.st_size
    return stamps


def _is_foreign(folder: str, name: str) -> bool:
    is_environment = os.path.exists(os.path.join(folder, name, "pyvenv.cfg"))
    return name.startswith(".") or name == "node_modules" or is_environment
