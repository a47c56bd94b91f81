"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option


def _positive(seconds: float | None) -> float | None:
    if seconds is not None and not seconds > 0:
        raise BadParameter("it must be more than 0")
    return seconds


Paths = Annotated[
    list[Path] | None,
    Argument(
        metavar="PATH",
        help="Claim files (.toml), notes (.md, .qmd, .ipynb, .tex) and folders of them. "
        "By default, the registry.",
    ),
]
Name = Annotated[str, Argument(metavar="NAME:id", help="A claim, as `derive list` names it.")]
Claims = Annotated[
    Path | None,
    Option(
        "--claims",
        metavar="PATH",
        exists=True,
        help="The registry, where NAME:id is looked up.  [default: claims]",
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
NoCache = Annotated[bool, Option("--no-cache", help="Check everything afresh.")]
RunCode = Annotated[
    bool, Option("--run-code", help="Run the experiments' Python. Only for files that you trust.")
]
Unneeded = Annotated[
    bool, Option("--unneeded", help="Name the assumptions that a passing claim did not need.")
]
Jobs = Annotated[
    int | None,
    Option("--jobs", "-j", metavar="N", min=1, help="Workers.  [default: one for each core]"),
]
Timeout = Annotated[
    float | None,
    Option(
        "--timeout",
        metavar="SECONDS",
        callback=_positive,
        help="The limit for each claim.  [default: 30, and 300 for an experiment]",
    ),
]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show every claim's evidence.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show only what is not as expected.")]
