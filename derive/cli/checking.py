"""The commands that give verdicts: check, review, audit and report."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from derive import run
from derive.claim import Question
from derive.cli import options as o
from derive.cli.output import ProgressBar, annotate, fail, print_lines, tell
from derive.report.data import audit_json
from derive.report.terminal import audit_lines, outcome_lines
from derive.report.wording import count
from derive.run.auditing import audit_or_review
from derive.run.citations import restamp
from derive.run.registry import DEFAULT_FOLDER


def check(
    statement: Annotated[str, Argument(help="LaTeX. With `= ?`, derive works out the right side.")],
    given: Annotated[
        list[str] | None,
        Option(
            "--given", metavar="LINE", help=r"A declaration or assumption: 'x \in \mathbb{R}^n'."
        ),
    ] = None,
    wrt: Annotated[
        list[str] | None,
        Option("--wrt", metavar="NAME", help=r"What \text{const} and \propto must be free of."),
    ] = None,
    macros: Annotated[str, Option("--macros", metavar="TEXT", help=r"\newcommand lines.")] = "",
    as_json: o.Json = False,
    unneeded: o.Unneeded = False,
    no_cache: o.NoCache = False,
    jobs: o.Jobs = None,
    timeout: o.Timeout = None,
) -> None:
    """Check one statement."""
    question = Question(statement, tuple(given or ()), tuple(wrt or ()), macros)
    outcome = run.check(question, run.Options(jobs, timeout, not no_cache, unneeded=unneeded))
    result = run.Audit((outcome.document,), (outcome,))
    if as_json:
        print(audit_json(result))
    else:
        print_lines(outcome_lines(outcome))
    raise Exit(result.status)


def review(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="PATH",
            help="Papers and notes (.tex, .md, .qmd, .Rmd, .ipynb), folders of them, and source "
            "bundles (.tar.gz, .zip).",
        ),
    ],
    as_json: o.Json = False,
    verbose: Annotated[
        bool, Option("--verbose", "-v", help="Show every step with its reading.")
    ] = False,
    least: Annotated[
        float,
        Option(
            "--min-proved",
            metavar="PERCENT",
            min=0,
            max=100,
            help="Exit with 1 if a smaller share of the steps is proved.",
        ),
    ] = 0,
    no_cache: o.NoCache = False,
    jobs: o.Jobs = None,
    timeout: o.Timeout = None,
) -> None:
    """Find the slips in a paper as it is, with nothing declared.

    The exit status is 0 with no finding, 1 with findings, and 2 if a file cannot be read.
    """
    from derive.report.review import review_lines
    from derive.run import reviewing

    with closing(ProgressBar()) as progress:
        options = run.Options(jobs, timeout, not no_cache, progress=progress)
        result = reviewing.review(paths, options)
    if as_json:
        print(audit_json(result), flush=True)
    else:
        print_lines(review_lines(result, verbose=verbose))
    annotate(result)
    steps = [outcome.result.passes for outcome in result.outcomes if outcome.is_step]
    if is_short := (share := 100 * sum(steps) / max(len(steps), 1)) < least:
        tell(f"Only {share:.0f}% of the steps were proved, and --min-proved asks for {least:g}%.")
    raise Exit(max(result.status, is_short))


def audit(
    paths: o.Paths = None,
    claims: o.Claims = None,
    update: Annotated[
        bool, Option("--update", help="Restamp the citations whose claims still pass.")
    ] = False,
    watch: Annotated[bool, Option("--watch", help="Check again whenever a file changes.")] = False,
    run_code: o.RunCode = False,
    unneeded: o.Unneeded = False,
    as_json: o.Json = False,
    verbose: o.Verbose = False,
    quiet: o.Quiet = False,
    no_cache: o.NoCache = False,
    jobs: o.Jobs = None,
    timeout: o.Timeout = None,
) -> None:
    """Check claim files, notes and their citations.

    The exit status is 0 if all is as expected, 1 if not, and 2 on any error.
    """
    options = run.Options(jobs, timeout, not no_cache, run_code, unneeded, claims)
    audited = paths or [registry_path(claims)]

    def once() -> run.Audit:
        result = _audit(audited, options)
        if update:
            result = _updated(result)
        _print(result, as_json, verbose, quiet)
        return result

    if watch:
        from derive.cli.watch import keep_checking

        keep_checking(once, [*audited, claims or DEFAULT_FOLDER])
    raise Exit(once().status)


def report(
    paths: o.Paths = None,
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder for the reports.")
    ] = Path("reports"),
    only_compare: Annotated[
        bool, Option("--check", help="Write nothing; fail if the Markdown in DIR is out of date.")
    ] = False,
    claims: o.Claims = None,
    run_code: o.RunCode = False,
    unneeded: o.Unneeded = False,
    as_json: o.Json = False,
    verbose: o.Verbose = False,
    no_cache: o.NoCache = False,
    jobs: o.Jobs = None,
    timeout: o.Timeout = None,
) -> None:
    """Audit, and write a Markdown report for each file, with an index."""
    from derive.report.folder import ReportError, outdated, render, write

    options = run.Options(jobs, timeout, not no_cache, run_code, unneeded, claims)
    with closing(ProgressBar()) as progress:
        audited = paths or [registry_path(claims)]
        result = audit_or_review(audited, replace(options, progress=progress))
    _print(result, as_json, verbose, quiet=not verbose)
    try:
        files = render(result, output)
        if only_compare:
            stale = outdated(files)
            for path in stale:
                tell(f"{path} is out of date; `derive report` rewrites it")
            raise Exit(max(result.status, bool(stale)))
        write(files)
    except ReportError as error:
        fail(str(error))
    pages = [str(path) for path in files if path.suffix == ".md"]
    figures = f" and {count(len(files) - len(pages), 'figure')}" if len(files) > len(pages) else ""
    tell(f"Wrote {', '.join(pages)}{figures}." if pages else "There is nothing to report.")
    raise Exit(result.status)


def registry_path(claims: Path | None) -> Path:
    if claims is None and not DEFAULT_FOLDER.exists():
        fail("there is no `claims` folder here; name a path, or start one with `derive init`")
    return claims or DEFAULT_FOLDER


def _audit(paths: list[Path], options: run.Options) -> run.Audit:
    with closing(ProgressBar()) as progress:
        return run.audit(paths, replace(options, progress=progress))


def _updated(result: run.Audit) -> run.Audit:
    changed = {id(cited) for cited in restamp(result.citations)}
    tell(f"Restamped {count(len(changed), 'citation')}.")
    citations = (
        run.Cited(cited.citation, run.State.OK, "restamped") if id(cited) in changed else cited
        for cited in result.citations
    )
    return replace(result, citations=tuple(citations))


def _print(result: run.Audit, as_json: bool, verbose: bool, quiet: bool) -> None:
    if as_json:
        print(audit_json(result), flush=True)
    else:
        print_lines(audit_lines(result, verbose=verbose, quiet=quiet))
    annotate(result)
