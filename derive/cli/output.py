"""Printing. Rich is loaded only for a terminal, to keep scripted runs quick."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, NoReturn

import typer

from derive.report.terminal import Line, unstyled
from derive.report.wording import one_line
from derive.run import Audit

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 0.7  # a shorter run shows no progress bar


def print_lines(lines: Iterable[Line]) -> None:
    if not (sys.stdout.isatty() or os.environ.get("FORCE_COLOR")):
        print(unstyled(lines), flush=True)
        return
    from rich.console import Console
    from rich.segment import Segment, Segments
    from rich.style import Style

    segments = [
        Segment(text, Style.parse(style)) for line in lines for text, style in [*line, ("\n", "")]
    ]
    Console().print(Segments(segments), soft_wrap=True)


def annotate(audit: Audit) -> None:
    if os.environ.get("GITHUB_ACTIONS") == "true":
        from derive.report.github import workflow_commands

        for command in workflow_commands(audit):
            print(command, file=sys.stderr)


def tell(message: str) -> None:
    """A remark that is not the command's output."""
    print(one_line(message), file=sys.stderr)


def fail(message: str, status: int = 2) -> NoReturn:
    tell(f"derive: {message}")
    raise typer.Exit(status)


class ProgressBar:
    """Drawn from the calling thread, since a second thread would rule out forking workers."""

    def __init__(self) -> None:
        self._next_drawing = time.monotonic() + QUIET_SECONDS
        self._bar: Progress | None = None

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() < self._next_drawing or not sys.stderr.isatty():
            return
        self._next_drawing = time.monotonic() + 0.1
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, MofNCompleteColumn, Progress

            columns = ("Checking", BarColumn(), MofNCompleteColumn())
            self._bar = Progress(
                *columns,
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.add_task("")
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total, refresh=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()
