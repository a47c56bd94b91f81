import json
import re
import shutil
from pathlib import Path

import pytest
from command_line import FALSE, TRUE, claims, derive, write

from derive.claim import Question
from derive.read import describe

pytestmark = pytest.mark.usefixtures("folder")

MATRICES = [r"A \in \mathbb{R}^{n \times n}", r"v_t \in \mathbb{R}^n \text{ for } t = 1, \dots, T"]


def cite(*arguments):
    run = derive("cite", *arguments)
    assert run.exit_code == 0, run.stderr
    return run.stdout


def stamp(name="demo:a"):
    return re.search(r" ([0-9a-f]{8})\]", cite(name))[1]


def states(*arguments):
    run = derive("audit", *arguments, "--json")
    found = [citation["state"] for citation in json.loads(run.stdout)["citations"]]
    assert run.exit_code == (set(found) != {"ok"})
    return found


def notebook(text):
    cell = {"cell_type": "markdown", "metadata": {}, "source": text.splitlines(keepends=True)}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4}, indent=1)


def test_a_citation_is_an_equation_and_a_link():
    claims(a=TRUE)
    form = r"\$\$\n.+\n\$\$\n\n\[proved: demo:a [0-9a-f]{8}\]\(reports/demo.md#a\)\n"
    assert re.fullmatch(form, cite("demo:a"))
    assert "(../../reports/demo.md#a)" in cite("demo:a", "--from", "notes/2020/note.md")
    assert cite("demo:a", "--tex").endswith(f"equation}}\n% derive: proved demo:a {stamp()}\n")


@pytest.mark.parametrize(
    "check",
    [
        r"\operatorname{tr}(A^\top A) = \|A\|_F^2",
        r"\sum_{t=1}^{T} \|A v_t\|^2 = \sum_{t=1}^{T} v_t^\top A^\top A v_t",
        r"\begin{bmatrix} x & 0 \\ 0 & x \end{bmatrix} = x I_2",
        r"-|x| < x^2 + 1",
        r"A^{-1} A = I",
    ],
)
def test_what_cite_prints_is_ok_in_every_kind_of_note(check):
    claims(a={"check": check, "given": MATRICES})
    markdown = cite("demo:a")
    assert not re.search(r"\\operatorname|\\[|,{\\]|<", markdown)
    notes = {"n.md": markdown, "n.qmd": markdown, "n.ipynb": notebook(markdown)}
    notes["n.tex"] = cite("demo:a", "--tex")
    assert states(*(write(name, text) for name, text in notes.items())) == ["ok"] * 4


def test_the_link_is_right_when_citing_from_the_notes_folder(monkeypatch):
    derive("report", claims(a=TRUE))
    monkeypatch.chdir(write("notes/note.md", "").parent)
    assert "(../reports/demo.md#a)" in cite("demo:a", "--claims", "../claims")


def test_a_note_may_have_the_name_of_the_file_that_it_cites():
    claims(a=TRUE)
    note = write("notes/demo.md", cite("demo:a") + "\n$$a = b$$\n")
    assert states(note) == states(note, "claims") == ["ok"]


def test_side_conditions_are_cited_too():
    claims(a=r"\exp(\log x) = x")
    assert r"Side conditions: $x \gt 0$." in cite("demo:a")


def test_only_what_passes_is_cited_and_a_slip_as_corrected():
    claims(a=TRUE, wrong=FALSE, slip={"check": FALSE, "corrected": TRUE})
    refused = derive("cite", "demo:wrong")
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert cite("demo:slip").split("\n")[1] == cite("demo:a").split("\n")[1]


@pytest.mark.parametrize(
    ("changed", "state"),
    [
        ({"a": {"check": r"\left(x+1\right)^{2} = x^2+2x+1", "uses": ["demo:lemma"]}}, "ok"),
        ({"a": {"check": TRUE, "uses": ["lemma"], "given": MATRICES, "says": "New."}}, "ok"),
        ({"b": TRUE}, "missing"),
        ({"a": {"check": "x + x = 2 x", "uses": ["lemma"]}}, "stale"),
        ({"a": {"check": TRUE, "uses": ["lemma"], "given": ["x > 0"]}}, "stale"),
        ({"a": TRUE}, "stale"),
        ({"a": {"check": TRUE, "uses": ["lemma"]}, "lemma": FALSE}, "downgraded"),
    ],
)
def test_a_change_of_the_claim(changed, state):
    claims(a={"check": TRUE, "uses": ["lemma"]}, lemma="x = 1 x")
    note = write("note.md", cite("demo:a"))
    claims(**{"lemma": "x = 1 x", **changed})
    assert states(note) == [state]


@pytest.mark.parametrize(
    ("equation", "state"),
    [(r"\bigl(x+1\bigr)^2 = x^{2}+2x+1.", "ok"), (FALSE, "edited"), (r"\frac{", "edited")],
)
def test_a_change_of_the_equation(equation, state):
    claims(a=TRUE)
    link = cite("demo:a").splitlines()[-1]
    assert states(write("note.md", f"$$\n{equation}\n$$\n\n{link}\n")) == [state]


def test_a_variable_under_an_evaluation_bar_stays_out_of_the_fingerprint():
    given = (r"A \in \mathbb{S}^n_{++}", r"B \in \mathbb{S}^n")
    question = Question(r"\left. A^2 \right|_{A = B} = B^2", given)
    assert "(variable A " not in describe(question).canonical


def test_fingerprints_never_move():
    write("claims/study.py", "def run():\r\n    return {'x': 1}\r\n")
    claims(
        a=TRUE,
        b={"check": r"x^2 + 1 = x^2 + \text{const}", "wrt": ["x"], "uses": ["a"]},
        c={"uses": ["a", "b"]},
        d={"check": "x > 0", "experiment": "study.py:run"},
    )
    assert [stamp(f"demo:{id_}") for id_ in "abc"] == ["b33f9035", "84350d5c", "d0408dff"]
    assert "demo:d 51b52f88" in cite("demo:d", "--run-code")


@pytest.mark.parametrize("suffix", [".md", ".qmd", ".ipynb", ".tex"])
def test_update_restamps_what_still_passes_and_no_other_byte(suffix):
    claims(a=TRUE, broken="x + x = 2 x", other="x = 1 x")
    old, tex = stamp(), ["--tex"] if suffix == ".tex" else []
    text = "Café  \n\n".join(cite(f"demo:{id_}", *tex) + "\n" for id_ in ("a", "broken", "other"))
    quoted = "\\begin{verbatim}\n%s\\end{verbatim}\n" if tex else "```\n%s```\n"
    text += quoted % cite("demo:a", *tex)
    text = notebook(text) if suffix == ".ipynb" else text
    before = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()
    note = write(f"note{suffix}", before)

    claims(a={"check": TRUE, "given": ["x > 0"]}, broken="x + x = 3 x", other="x = x + 0")
    assert states(note, "--update") == states(note) == ["ok", "stale", "stale"]
    assert note.read_bytes() == before.replace(old.encode(), stamp().encode(), 1)


def test_citations_made_by_the_first_release_are_still_ok():
    """`released/` holds what that version printed. It is never made anew."""
    shutil.copytree(Path(__file__).with_name("released"), ".", dirs_exist_ok=True)
    assert states("cited.md", "cited.tex") == ["ok"] * 130
