"""Questions to z3. It can corrupt its heap or hang, so it runs in another process."""

from __future__ import annotations

import atexit
import json
import os
import subprocess
import sys
from contextlib import suppress
from fractions import Fraction
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

_idle: list[subprocess.Popen[str]] = []


class Answer(NamedTuple):
    satisfiable: bool | None  # None if z3 gave up, crashed or ran out of time
    values: dict[str, Fraction]  # of a model, with irrational ones rounded


def ask(text: str, tactic: str, options: dict[str, bool], steps: int) -> Answer:
    """Whether a problem in SMT-LIB has a solution, within this many of z3's own steps."""
    question = json.dumps({"text": text, "tactic": tactic, "options": options, "steps": steps})
    server = _take()
    reply: dict[str, Any] = {"status": "cancelled"}
    assert server.stdin and server.stdout
    try:
        with suppress(OSError, ValueError):  # it died
            print(question, file=server.stdin, flush=True)
            reply = json.loads(server.stdout.readline())
    finally:
        # A search that was cut short may have left damage behind.
        if reply["status"] in ("cancelled", "error"):
            _stop(server)
        else:
            _idle.append(server)
    if reply["status"] == "error":
        raise RuntimeError(f"z3: {reply['message']}")
    values = reply.get("values", {})
    satisfiable = {"sat": True, "unsat": False}.get(reply["status"])
    return Answer(satisfiable, {name: Fraction(value) for name, value in values.items()})


def _take() -> subprocess.Popen[str]:
    with suppress(IndexError):
        while (server := _idle.pop()).poll() is not None:
            _stop(server)
        return server
    if (z3 := find_spec("z3")) is None or z3.origin is None:
        raise ModuleNotFoundError("z3 is not installed")
    script = Path(__file__).with_name("z3_server.py")
    # Isolated, so that no file of the working folder is imported.
    command = [sys.executable, "-I", "-S", str(script), str(Path(z3.origin).parents[1])]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)


def _stop(server: subprocess.Popen[str]) -> None:
    server.kill()
    with suppress(OSError), server:  # closes its pipes, and waits
        pass


@atexit.register
def _stop_all() -> None:
    while _idle:
        _stop(_idle.pop())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)
