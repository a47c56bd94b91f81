"""The commands about a registry's claims: cite, list, show and init."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from derive.cli import options as o
from derive.cli.checking import registry_path
from derive.cli.output import fail, print_lines, tell
from derive.files import FileError, load_all
from derive.report.terminal import outcome_lines
from derive.report.wording import one_line
from derive.run import Audit, Options
from derive.run.auditing import outcome_of
from derive.run.citations import why_not_accepted
from derive.run.registry import Entry, Registry, UnknownClaim


def cite(
    name: o.Name,
    tex: Annotated[bool, Option("--tex", help="Print LaTeX instead of Markdown.")] = False,
    note: Annotated[
        Path | None,
        Option("--from", metavar="NOTE", help="The note that will hold it, for the right link."),
    ] = None,
    reports: Annotated[
        Path | None,
        Option("--reports", metavar="DIR", help="The folder of the reports.  [default: reports]"),
    ] = None,
    claims: o.Claims = None,
    run_code: o.RunCode = False,
    no_cache: o.NoCache = False,
    jobs: o.Jobs = None,
    timeout: o.Timeout = None,
) -> None:
    """Print a citation of a claim that passes, to paste into a note."""
    from derive.report.cite import markdown_citation, tex_citation

    registry, entry = _find(name, claims)
    outcome = outcome_of(registry, entry, Options(jobs, timeout, not no_cache, run_code))
    result = outcome.standing
    if not outcome.is_accepted:
        why = why_not_accepted(outcome)
        message = f"only a statement that passes can be cited; {name} is {why}"
        fail(message, 2 if outcome.has_error else 1)
    if any(letter.isspace() for letter in entry.name):
        fail(f"'{entry.name}' cannot be cited with a space in it; change the id or the file's name")
    if tex:
        print(tex_citation(entry, result))
    else:
        folder = Path() if note is None else note if note.is_dir() else note.parent
        print(markdown_citation(entry, result, _page(entry, reports), folder))


def list_claims(paths: o.Paths = None, claims: o.Claims = None) -> None:
    """List the claims of the registry, without checking them."""
    entries = Registry(load_all(paths or [registry_path(claims)])).entries
    sound = [entry for entry in entries if not entry.claim.error]
    width = min(48, max((len(entry.name) for entry in sound), default=0))
    if sound:
        print_lines(
            [(f"{one_line(entry.name):<{width}}  ", "bold"), (one_line(_gist(entry)), "")]
            for entry in sound
        )
    for entry in entries:
        if entry.claim.error:
            file = entry.claim.file or entry.document.path
            tell(f"{file}:{entry.claim.line}: {entry.claim.error}")
    raise Exit(0 if len(sound) == len(entries) else 2)


def show(
    name: o.Name,
    sympy: Annotated[
        bool, Option("--sympy", help="Print a SymPy script that re-derives it at small sizes.")
    ] = False,
    claims: o.Claims = None,
    run_code: o.RunCode = False,
    unneeded: o.Unneeded = False,
    as_json: o.Json = False,
    no_cache: o.NoCache = False,
    jobs: o.Jobs = None,
    timeout: o.Timeout = None,
) -> None:
    """Show one claim with its derivation or its counterexample."""
    registry, entry = _find(name, claims)
    if sympy:
        print(_sympy_script(entry))
        return
    outcome = outcome_of(registry, entry, Options(jobs, timeout, not no_cache, run_code, unneeded))
    result = Audit((entry.document,), (outcome,))
    if as_json:
        from derive.report.data import audit_json

        print(audit_json(result))
    else:
        print_lines(outcome_lines(outcome))
    raise Exit(result.status)


def init(
    source: Annotated[
        Path | None, Argument(help="A paper or note whose equations become the claims.")
    ] = None,
) -> None:
    """Write a first claim file: an example, or the equations of a paper."""
    from derive import starter

    try:
        written = starter.init(source, Path())
    except FileError as error:
        fail(str(error))
    for path in written:
        print(f"Wrote {one_line(str(path))}")
    review = "Review its `given` lines. Then " if source else "Next, "
    print(f"{review}`derive audit claims` checks it, and `derive report claims` writes the report.")


def _find(name: str, claims: Path | None) -> tuple[Registry, Entry]:
    registry = Registry(load_all([registry_path(claims)]), claims)
    try:
        return registry, registry.find(name)
    except UnknownClaim as error:
        fail(str(error))


def _page(entry: Entry, reports: Path | None) -> Path:
    """The claim's report: in `reports` here, or else in `reports` beside its own folder."""
    from derive.report.links import page_name

    beside = entry.document.path.resolve().parent.parent / "reports"
    folders = [reports] if reports else [Path("reports"), beside]
    pages = [folder / page_name(entry.document) for folder in folders]
    return next((page for page in pages if page.exists()), pages[0])


def _gist(entry: Entry) -> str:
    claim = entry.claim
    return claim.says or claim.check or claim.reason or f"made of {', '.join(claim.uses)}"


def _sympy_script(entry: Entry) -> str:
    from derive.export import ExportError, sympy_script
    from derive.read import ReadError

    if entry.claim.error or not entry.claim.check or entry.claim.experiment:
        fail(entry.claim.error or f"{entry.name} has no statement that SymPy could re-derive")
    try:
        return sympy_script(entry.claim.question).rstrip("\n")
    except (ExportError, ReadError) as error:
        fail(f"{entry.name}: {error}")
