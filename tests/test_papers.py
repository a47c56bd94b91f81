"""Notes and bundles as `Paper`s: their prose and statements in order, each at its true lines."""

import gzip
import io
import stat
import tarfile
import zipfile
from pathlib import Path

import pytest
from command_line import write
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from derive.files import FileError, bundle, load_papers
from derive.paper import Equation, Prose, Section

pytestmark = pytest.mark.usefixtures("folder")
seeded = settings(
    derandomize=True,
    max_examples=150,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)

MAIN = "\\documentclass{article}\n\\begin{document}\n\\input{parts/a}\n\\end{document}\n"


def paper(name, text):
    [loaded] = load_papers([write(name, text)])
    return loaded


def equations(loaded):
    return [part for part in loaded.parts if isinstance(part, Equation)]


def texts(loaded):
    return [" ".join(each.text.replace("&", "").split()) for each in equations(loaded)]


def test_prose_and_equations_come_in_order_with_the_macros_that_they_use():
    loaded = paper(
        "a.tex",
        "\\documentclass{article}\\title{T}\\def\\R{\\mathbb{R}}\\def\\half{\\frac12}\n"
        "\\begin{document}\\section{One}\nLet \\(x \\in \\R\\). % secret\n"
        "\\[ y = \\half x \\label{y} \\tag{4} \\]\nDone.\\end{document}",
    )
    section, before, equation, after = loaded.parts
    assert (loaded.title, section, type(before), type(after)) == ("T", Section(3), Prose, Prose)
    assert r"$x \in \R$" in before.text
    assert "secret" not in before.text
    assert before.line_at(before.text.index("Let")) == 3
    assert (before.macros, equation.macros) == (r"\def\R{\mathbb{R}}", r"\def\half{\frac12}")
    assert (equation.lines, equation.labels, equation.tags) == ((4,), ("y",), ("4",))


def test_inline_mathematics_is_between_single_dollars_in_every_dialect():
    [prose] = paper("a.md", "A $a$, $$b$$ and \\(c\\), {math}`d` for $5, but `$e$`.").parts
    assert " ".join(prose.text.split()) == r"A $a$, $b$ and $c$, $d$ for \$5, but ."


@pytest.mark.parametrize(
    ("rows", "statements", "connectives"),
    [
        (r"a &= b \\ &= c \\ d &= e", [r"a = b \\ = c", "d = e"], ["", ""]),
        (r"\begin{split} a &= b \\ d &= e \end{split}", ["a = b", "d = e"], ["", ""]),
        (r"a &= b \\ \Rightarrow d &= e", ["a = b", "d = e"], ["", r"\implies"]),
        (r"a = b \iff d = e", ["a = b", "d = e"], ["", r"\iff"]),
        (r"a = b \quad \text{where} \quad b = e", ["b = e", "a = b"], ["where", ""]),
        (r"a &= b & d &= e \\ &= c & &= f", [r"a = b \\ = c", r"d = e \\ = f"], ["", ""]),
        (
            r"\scalebox{.9}{$\begin{aligned} a &= b \\ d &= e \end{aligned}$}",
            ["a = b", "d = e"],
            ["", ""],
        ),
    ],
)
def test_statements_of_a_display(rows, statements, connectives):
    loaded = paper("a.tex", rf"\begin{{align}}{rows}\end{{align}}")
    assert texts(loaded) == statements
    assert [each.connective for each in equations(loaded)] == connectives
    assert {each.display for each in equations(loaded)} == {1}


def test_reasons_and_intertext_are_set_apart():
    rows = r"a &= b && \text{by } \eqref{x} \\ \intertext{and so} c &= d"
    first, between, second = paper("a.tex", rf"\begin{{align}}{rows}\end{{align}}").parts
    assert (first.text, first.reasons) == ("a &= b", (r"\text{by } \eqref{x}",))
    assert (between.text, second.text) == ("and so", "c &= d")


def test_what_ends_an_audit_is_a_remark_on_a_paper():
    loaded = paper("a.tex", "\\input{gone}\n\\input{a}\n\\[a = b\\]\n\\[ c = d")
    assert [remark.line for remark in loaded.remarks] == [1, 2]
    assert [bool(each.error) for each in equations(loaded)] == [False, True]


def test_a_paper_reads_within_the_working_folder_only(folder):
    write("macros.tex", r"\[a = b\]")
    write(folder.parent / "outside.tex", r"\[c = d\]")
    loaded = paper("paper/a.tex", r"\input{../macros}\input{../../outside}")
    assert texts(loaded) == ["a = b"]
    assert "outside" in loaded.remarks[0].message


WRAPPINGS = [
    ("a.tex", "\\begin{align}", "\\end{align}", ""),
    ("a.tex", "\\def\\eq#1{\\begin{align}#1\\end{align}}\\eq{", "}", ""),
    ("a.md", "$$\\begin{aligned}", "\\end{aligned}$$", ""),
    ("a.md", "```{math}\n:label: x", "```", ""),
    ("a.md", "```math", "```", "> "),
    ("a.md", "$$", "$$", "> "),
]


@seeded
@given(
    st.sampled_from(WRAPPINGS),
    st.lists(st.sampled_from(["Text.", "", "Then $x$."]), max_size=3),
    st.lists(st.tuples(st.booleans(), st.sampled_from(["", "% why", "\\notag"])), max_size=5),
)
def test_each_row_keeps_its_line(wrapping, prose, rows):
    name, opener, closer, prefix = wrapping
    lines = [*prose, "", *opener.split("\n")]
    for number, (is_new, filler) in enumerate([(True, ""), *rows]):
        lines += [filler] * bool(filler) + [f"{'a' * is_new} &= x^{number} \\\\"]
    lines = [prefix + line for line in [*lines, closer]]
    found = equations(paper(name, "\n".join(lines)))
    assert len(found) == 1 + sum(is_new for is_new, _ in rows)
    for number in range(len(rows) + 1):
        [line] = [e.line_at(e.text.index(f"x^{number}")) for e in found if f"x^{number}" in e.text]
        assert f"x^{number}" in lines[line - 1]


def test_a_line_break_in_a_macro_moves_no_row():
    [equation] = equations(paper("a.tex", "\\def\\n{\\\n\\notag}\n\\[a \\n\n= b\\]"))
    assert equation.line_at(equation.text.index("=")) == 4


WORDS = r"""
$ $$ \[ \] \( \) \\ { } & % ``` ```{math} :::{math} ::: = a < > <2> \only \alt \def \x #1 \if \else
\fi \csname \endcsname \begin{align} \end{align} \begin{aligned} \end{aligned} \aligned \eqno [ ]
\newenvironment{x} \begin{x} \end{x} \begin{array} \text{ \label{ \intertext{ \implies \resizebox
"""


@seeded
@given(
    st.lists(st.sampled_from([*WORDS.split(), "\n", "\n\n", " "]), max_size=30),
    st.sampled_from(["a.md", "a.tex"]),
)
def test_any_text_loads_with_lines_inside_the_file(pieces, name):
    text = "".join(pieces)
    for part in paper(name, text).parts:
        if not isinstance(part, Section):
            assert len(part.lines) == part.text.count("\n") + 1
            assert all(1 <= line <= text.count("\n") + 1 for line in part.lines)


def packed(name, files, links=()):
    """Write a bundle. `links` are pairs of a name and its target."""
    if name.endswith(".zip"):
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, text in files.items():
                archive.writestr(member, text)
            for member, target in links:
                info = zipfile.ZipInfo(member)
                info.external_attr = stat.S_IFLNK << 16
                archive.writestr(info, target)
        return Path(name)
    with tarfile.open(name, "w:gz" if name.endswith("gz") else "w") as tar:
        for member, text in files.items():
            info = tarfile.TarInfo(member)
            info.size = len(text)
            tar.addfile(info, io.BytesIO(text.encode()))
        for member, target in links:
            info = tarfile.TarInfo(member)
            info.type, info.linkname = tarfile.SYMTYPE, target
            tar.addfile(info)
    return Path(name)


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz", "a.tgz", "a.tar"])
def test_a_bundle_is_its_main_file(name, folder):
    files = {"p/main.tex": MAIN, "p/parts/a.tex": "\n\\[a = b\\]", "p/old.tex": r"\[c = d\]"}
    [loaded] = load_papers([packed(name, files)])
    [equation] = equations(loaded)
    assert (equation.file, equation.lines) == (Path(name, "p/parts/a.tex"), (2,))
    assert [remark.file.name for remark in loaded.remarks] == ["old.tex"]
    assert list(folder.iterdir()) == [folder / name]


def test_a_paper_of_one_file_may_be_gzipped():
    [loaded] = load_papers([write("a.gz", gzip.compress(rb"\[a = b\]"))])
    assert texts(loaded) == ["a = b"]


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
def test_nothing_in_a_bundle_leads_outside_it(name, folder):
    outside = write("outside.tex", r"\[c = d\]").resolve()
    main = rf"\input{{../outside}}\input{{{outside}}}\input{{link}}\[a = b\]"
    files = {"main.tex": main, "../up.tex": r"\[e = f\]", f"{folder}/root.tex": r"\[e = f\]"}
    [loaded] = load_papers([packed(name, files, [("link.tex", str(outside))])])
    assert texts(loaded) == ["a = b"]
    assert len(loaded.remarks) == 6
    assert sorted(path.name for path in folder.parent.rglob("*.tex")) == ["outside.tex"]


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
@pytest.mark.parametrize(("limit", "most"), [("MOST_BYTES", 20_000), ("MOST_MEMBERS", 2)])
def test_a_bundle_past_a_limit_is_refused(name, limit, most, monkeypatch):
    monkeypatch.setattr(bundle, limit, most)
    [error] = load_papers([packed(name, {f"{number}.tex": " " * 9000 for number in range(3)})])
    assert "at most" in error.message


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
def test_a_damaged_or_empty_bundle_is_an_error(name):
    [empty] = load_papers([packed(name, {"figure.png": ""})])
    assert "holds no" in empty.message
    content = packed(name, {"main.tex": MAIN}).read_bytes()
    [damaged] = load_papers([write(name, content[: len(content) // 2])])
    assert isinstance(damaged, FileError)
