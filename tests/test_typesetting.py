"""A note's equations are those that TeX, Pandoc, MyST, Jekyll or Hugo would typeset.

Each case in `typeset/` starts with `==== FILE EQUATIONS`. The file's text follows, and then any
other file of its folder after `---- FILE`. An equation is written as the reader's tokens without
spaces, or as `error`.
"""

from pathlib import Path

import pytest
from command_line import write

from derive.files import load_all
from derive.read import ReadError
from derive.read.tokens.source import read_source

pytestmark = pytest.mark.usefixtures("folder")


def cases():
    for path in sorted(Path(__file__).with_name("typeset").glob("*.txt")):
        for number, case in enumerate(path.read_text(encoding="utf-8").split("==== ")[1:], 1):
            heading, _, text = case.partition("\n")
            name, *equations = heading.split()
            files = [each.partition("\n")[::2] for each in f"{name}\n{text}".split("\n---- ")]
            yield pytest.param(files, equations, id=f"{path.stem}-{number}")


def as_read(claim):
    try:
        return "error" if claim.error else "".join(read_source(claim.check, claim.macros).texts)
    except ReadError:
        return "error"


@pytest.mark.parametrize(("files", "equations"), list(cases()))
def test_equations(files, equations):
    for name, text in files:
        write(name, text + "\n")
    claims = [claim for document in load_all([Path()]) for claim in document.claims]
    assert list(map(as_read, claims)) == equations


@pytest.mark.parametrize(
    ("name", "text", "mention"),
    [
        ("p.tex", r"\begin{mathpar} a = 1 \end{mathpar}", "`mathpar` is not known"),
        ("p.tex", r"a = 1 \end{equation}", "beginning was not found"),
        ("p.tex", r"\includeonly{a}\include{b}", "left out by"),
        ("p.tex", r"\def\a{\a x}\a", "recursive"),
        ("p.tex", r"\usepackage{styles/gone}", "no such file"),
        ("p.md", "Text.\n\n    $$a = 1$$", "indented"),
        ("p.md", "Text $$a = 1\n\nMore.", "never closed"),
        ("p.md", "```{note} As $$a = 1$$\n```", "title"),
        ("p.md", ":::{math}\na = 1", "never closed"),
        ("p.md", "---\nmacros: [\n---\n", "not valid YAML"),
        ("p.md", "---\nlayout: a\n---\n<!-- derive: given a > 0 -->\nSo $$a = 1$$.", "inline"),
    ],
)
def test_what_is_not_read_gets_a_remark(name, text, mention):
    [document] = load_all([write(name, text)])
    [remark] = document.remarks
    assert mention in remark.message


def test_both_branches_of_an_unknown_conditional_are_read():
    [document] = load_all([write("p.tex", r"\ifjournal \[a = 1\] \else \[b = 1\] \fi")])
    assert list(map(as_read, document.claims)) == ["a=1", "b=1"]


def test_a_macro_of_two_undecided_meanings_spoils_only_its_users():
    text = r"\ifjournal \def\k{1} \else \def\k{2} \fi \[a = \k\] \[b = 1\]"
    [document] = load_all([write("p.tex", text)])
    assert list(map(as_read, document.claims)) == ["error", "b=1"]


@pytest.mark.parametrize(
    ("between", "equations"),
    [
        ("so", ["a=b", "b=c"]),
        ("# Next", ["a=b", "=c"]),
        ("$$\\def\\x$$", ["a=b", "error", "=c"]),
    ],
)
def test_a_display_that_starts_with_a_relation_continues_only_the_one_above(between, equations):
    [document] = load_all([write("p.md", f"$$a = b$$\n\n{between}\n\n$$= c$$")])
    assert list(map(as_read, document.claims)) == equations
