"""Running `derive` as a user would."""

import json
import subprocess
import sys
from pathlib import Path

from typer.testing import CliRunner

from derive.cli.app import app

TRUE = r"(x + 1)^2 = x^2 + 2 x + 1"
FALSE = r"(x + 1)^2 = x^2 - 2 x + 1"
REAL = r"x \in \mathbb{R}"


def derive(*arguments):
    return CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)


def start(*arguments, before=""):
    """The command in a process of its own, after the Python in `before`."""
    program = f"{before}\nfrom derive.cli import main\nmain()"
    return subprocess.Popen(
        [sys.executable, "-c", program, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def claims(path="claims/demo.toml", /, top=None, **entries):
    """Write a claim file. Each entry is a statement, or the keys of a claim."""
    lines = _keys({"given": [REAL], **(top or {})})
    for id_, keys in entries.items():
        keys = {"check": keys} if isinstance(keys, str) else keys
        lines += ["", "[[claim]]", *_keys({"id": id_, **keys})]
    return write(path, "\n".join(lines) + "\n")


def audited(*arguments):
    """The exit status, and each claim's JSON by its id."""
    run = derive("audit", *arguments, "--json")
    return run.exit_code, {claim["id"]: claim for claim in json.loads(run.stdout)["claims"]}


def verdicts(*arguments):
    return {id_: claim["verdict"] for id_, claim in audited(*arguments)[1].items()}


def _keys(table):
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items()]
