"""The commands, in the order that `--help` lists them."""

import typer

from derive.cli import browsing, checking

app = typer.Typer(
    help="Prove or refute the equations of ML and statistics papers, from their LaTeX.\n\n"
    "Start with `derive review paper.tex`, or with `derive init`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
# A statement may start with a minus sign.
app.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})(
    checking.check
)
app.command()(checking.review)
app.command()(checking.audit)
app.command()(checking.report)
app.command()(browsing.cite)
app.command("list")(browsing.list_claims)
app.command()(browsing.show)
app.command()(browsing.init)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"derive {version('derive-audit')}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    pass
