"""Which claims, definitions and citations a note holds, in each format."""

import json
from textwrap import dedent

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import derive
from derive.files import FileError, load, load_all
from derive.run.citations import restamp

GIVEN = "> **Given** $a, b \\in \\mathbb{R}$.\n\n"
REALS = r"a, b \in \mathbb{R}"
LINK = "[proved: demo:eq:one 3f9a1c2e](reports/demo.md#eqone)"


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text), encoding="utf-8")
        return path

    return write


@pytest.fixture
def md(write):
    return lambda text: load(write("note.md", text))


@pytest.fixture
def tex(write):
    return lambda text: load(write("paper.tex", text))


def checks(document):
    return [claim.check.replace("&", "") for claim in document.claims]


def verdicts(path):
    claims = derive.load(path).values()
    return [
        derive.check(c.claim.check, c.claim.given, macros=c.claim.macros).verdict for c in claims
    ]


@pytest.mark.parametrize(
    "text",
    [
        "$$a = b$$",
        "%%time, then $$a = b$$ and %%bash",
        "$$a = b \\,,$$",
        "So, $$a = b$$, as said.",
        "$$\na\n=\nb\n$$",
        "$$\n\n    a = b\n\n$$",
        "It costs $5 then:$$a = b.$$",
        "Rated $$ by most.\n\n$$a = b$$",
        "Both $x$$y$ and $$a = b$$",
        "\\$\\$ and $$a = b \\tag{1}$$",
        "```math\na = b\n```",
        "~~~math\na = b\n~~~",
        "> > $$\n> > a\n> > = b\n> > $$",
        "> [!note]- Title\n> $$\na = b\n$$",
        "- item\n\n  > $$\n  > a = b\n  > $$",
        "1. one\n   - two\n\n     ```math\n     a = b\n     ```",
        "- item\n\t$$a = b$$",
        "<details>\n$$a = b$$\n</details>",
        "!!! note\n\n    $$a = b$$",
        "| x | $$a = b$$ |\n| - | - |",
        "\\[ a = b \\]",
        "See \\[1\\].\n\\\\[a = b\\\\]",
        "\\begin{equation}\na = b\n\\end{equation}",
        "$$\\begin{equation*}\\begin{split} a = b \\end{split}\\end{equation*}$$",
        "$$a = b % why\n$$",
        "$$ a = b \\,. $$",
        "A stray ` tick.\n\n$$a = b$$ and `code`",
    ],
)
def test_markdown_spellings_of_a_display(md, text):
    assert checks(md(GIVEN + text)) == ["a = b"]


@pytest.mark.parametrize(
    "text",
    [
        "`$$a = b$$`",
        "`` ` $$a = b$$ ``",
        "```\n$$a = b$$\n```",
        "````md\n```math\na = b\n```\n````",
        "> ```python\n> $$a = b$$\n> ```",
        "text\n\n    $$a = b$$",
        "<!--\n\n$$a = b$$\n\n```math\na = b\n```\n-->",
        "text <!-- $$a = b$$ --> text",
        "%%\n$$a = b$$\n%%",
        "<pre>\n$$a = b$$\n</pre>",
        "$a = b$",
        "$\\begin{aligned} a &= b \\end{aligned}$",
        f"`{LINK}`",
    ],
)
def test_markdown_that_holds_no_equation(md, text):
    document = md(GIVEN + text)
    assert (document.claims, document.citations) == ((), ())


def test_lines_of_an_equation_are_not_markdown(md):
    document = md(f"## A\n{GIVEN}$$\na\n- b\n=\n0\n$$\n---\n$$\na\n> b\n$$")
    assert [(c.check, c.line, c.given) for c in document.claims] == [
        ("a - b = 0", 4, (REALS,)),
        ("a > b", 11, (REALS,)),
    ]


def test_a_rule_at_the_top_is_not_front_matter(md):
    assert checks(md("---\n## Part\n$$a = b$$\n\n---\n")) == ["a = b"]
    assert checks(md("---\n# c\nx: $$a = 1$$\n---\n```\n$$a = 2$$\n```\n$$a = b$$")) == ["a = b"]


def test_an_unclosed_display_is_an_error_that_spoils_no_other(md):
    first, second = md(f"{GIVEN}$$ a = 1\n\n<!-- derive: id next -->\n$$a = b$$").claims
    assert "never closed" in first.error
    assert (second.id, second.check) == ("next", "a = b")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (r"a &= b \\ c &= d", ["a = b", "c = d"]),
        (r"a &= b, \\[2pt] &= c \\", [r"a = b \\ = c"]),
        (r"a &= b \\ &\quad + c \\ &\le d", [r"a = b \\ + c \\ \le d"]),
        (r"a &= b \\ -c &= d", ["a = b", "-c = d"]),
        (r"a &= b \\ &- c = d", [r"a = b \\ - c = d"]),
        (r"a = b \label{x} \\ -c = d \label{y}", ["a = b", "-c = d"]),
        (r"a &= b \\ c \\ &= d", ["a = b", r"c \\ = d"]),
        (r"a &= b \\ & c \\ &= d", [r"a = b \\ c \\ = d"]),
        (r"\def\is{\mathrel{=}} a &= b \\ c &\is d", ["a = b", "c = d"]),
        (r"&a \\ &= b", [r"a \\ = b"]),
        (r"a &= b + \\ &c = d", [r"a = b + \\ c = d"]),
        (r"a &= b \\ &\times c = d", [r"a = b \\ \times c = d"]),
        (r"a &= b \\ & \sum_{i=1}^n c", [r"a = b \\ \sum_{i=1}^n c"]),
        (r"a &= f(b, \\ & c) = d", [r"a = f(b, \\ c) = d"]),
        (r"a &= b \\ \implies c &= d", [r"a = b \\ \implies c = d"]),
        (r"a &= b & c &= d", ["a = b", "c = d"]),
        (r"a = b, \qquad c = d", ["a = b", "c = d"]),
        (r"a = b \quad \text{and} \quad c = d", ["a = b", "c = d"]),
        (r"a = b, \quad c = 0", [r"a = b, \quad c = 0"]),
        (r"a &= b && \text{linearity} \\ &= c \quad \text{(by (2))}", [r"a = b \\ = c"]),
        (r"a &= b \quad \text{(if b is 0)}", [r"a = b \quad \text{(if b is 0)}"]),
        (r"a &= b \\ \intertext{so $x = 1$} c &= d \notag", ["a = b", "c = d"]),
        (
            r"a = \begin{cases} 1 \\ b = 2 \end{cases}",
            [r"a = \begin{cases} 1 \\ b = 2 \end{cases}"],
        ),
    ],
)
def test_rows_of_an_align(tex, rows, expected):
    assert checks(tex(rf"\begin{{align}}{rows}\end{{align}}")) == expected


@pytest.mark.parametrize("environment", ["multline", "multline*"])
def test_a_multline_is_one_claim(tex, environment):
    text = rf"\begin{{{environment}}} a = b \\ c = d \end{{{environment}}}"
    assert checks(tex(text)) == [r"a = b \\ c = d"]


def test_ids_and_lines(tex):
    document = tex(r"""
        % derive: id first
        Prose.
        \begin{align}
          a &= b \label{eq:lost} \\
          c &= d \\
            &= e \label{eq:late} \\
          % derive: id inner
          % derive: expect refuted
          f &= g
        \end{align}
        \begin{equation}\label{eq:outer}\begin{aligned} h &= i \end{aligned}\end{equation}
        """)
    assert [(c.id, c.line, c.expect) for c in document.claims] == [
        ("first", 4, "pass"),
        ("eq:late", 6, "pass"),
        ("inner", 10, "refuted"),
        ("eq:outer", 12, "pass"),
    ]


def test_default_ids_do_not_move_with_edits_elsewhere(md):
    [before] = md("$$a = b$$").claims
    other, after, twin = md("New.\n\n$$c = d$$\n\n$$\na=b\n$$\n\n$$a = b$$").claims
    assert after.id == before.id
    assert len({other.id, after.id, twin.id}) == 3


def test_directives_stack_and_serve_one_equation(md):
    first, second = md(
        GIVEN
        + "<!-- derive: id x -->\n- <!--derive: wrt a, b-->\n\n> <!-- derive: expect fail -->\n"
        "\nProse.\n\n$$a = b$$ {#eq-lost}\n\n$$b = a$$ {#eq-kept}"
    ).claims
    assert (first.id, first.wrt, first.expect) == ("x", ("a", "b"), "fail")
    assert (second.id, second.wrt, second.expect) == ("eq-kept", (), "pass")


@pytest.mark.parametrize(
    ("directive", "message"),
    [
        ("givn a > 0", "did you mean 'given'"),
        ("expect refutd", "did you mean 'refuted'"),
        ("id", "needs a value"),
        ("id two words", "no spaces"),
        ("id last", "no equation follows"),
    ],
)
def test_a_bad_directive_is_an_error_at_its_line(md, directive, message):
    [claim] = md(f"Text.\n\n<!-- derive: {directive} -->").claims
    assert claim.line == 3
    assert message in claim.error


def test_an_id_twice_is_an_error(md):
    assert "line 2" in md("<!-- derive: id x -->\n$$a = b$$\n" * 2).claims[1].error


@pytest.mark.parametrize(
    ("sentence", "lines"),
    [
        (r"**Given** $x \in S; y > 0$.", [r"x \in S", "y > 0"]),
        (r"**Given:** $x \in S$, $y > 0$ and $z > 0$", [r"x \in S", "y > 0", "z > 0"]),
        ("**Given** $x > 0$;\n> $y > 0$. We use $z$ later.", ["x > 0", "y > 0"]),
        ("**Given**\n> - $x > 0$\n> - $y > 0$", ["x > 0", "y > 0"]),
        (r"**Given** $x$ and $y \in S$", [r"x, y \in S"]),
        (r"**Given** $A \in S$ symmetric; $y > 0$.", [r"A \in S \text{ symmetric }", "y > 0"]),
        (r"**Given** $x_t > 0$ for $t = 1, 2$.", [r"x_t > 0 \text{ for } t = 1, 2"]),
        (r"**Given** $p := N(x; m, S)$; $y \; > 0$", ["p := N(x; m, S)", r"y \; > 0"]),
    ],
)
def test_given_sentences(md, sentence, lines):
    assert md(f"> {sentence}\n> $$a = b$$").claims[0].given == tuple(lines)


def test_scope_ends_at_a_heading_of_the_same_or_a_higher_level(md):
    document = md("""
        ## One
        <!-- derive: given a > 0 -->
        ### Deeper
        <!-- derive: given b > 0 -->
        ::: {.callout-tip}

        ## A title
        $$a = b$$
        :::
        ### Beside
        $$a = b$$

        Two
        ---
        $$a = b$$
        """)
    assert [c.given for c in document.claims] == [("a > 0", "b > 0"), ("a > 0",), ()]
    assert [bool(c.reason) for c in document.claims] == [False, False, True]


def test_a_name_declared_anew_replaces_the_older_one(write):
    note = r"""
        ## Vectors
        > **Given** $x, y \in \mathbb{R}^n$.

        $$s := x^\top y$$
        ### One number
        > **Given** $x \in \mathbb{R}$.

        $$s := x y$$
        $$s = y x$$
        ### Vectors again
        $$s = y^\top x$$
        """
    assert verdicts(write("note.md", note)) == ["proved", "proved"]


def test_a_definition_keeps_the_meaning_that_it_had(write):
    note = GIVEN + "$$u := a$$\n\n$$v := u + 1$$\n\n$$u := b$$\n\n$$v = b + 1$$"
    assert verdicts(write("note.md", note)) != ["proved"]


def test_a_faulty_definition_spoils_only_its_users(write):
    note = GIVEN + "$$L := \\oint q$$\n\n$$a + b = b + a$$\n\n$$L = a$$"
    assert verdicts(write("note.md", note)) == ["proved", "error"]


def test_a_definition_hides_no_claim_beside_it(md):
    document = md(GIVEN + r"$$u := a + b = b + a$$ $$v = u, \quad \text{where } v := b$$ {#eq-v}")
    assert checks(document) == ["a + b = b + a", "v = u"]
    assert document.claims[1].id == "eq-v"
    assert document.claims[1].given == (REALS, "u := a + b", "v := b")


def test_macros_in_markdown(write):
    note = r"""
        $\newcommand{\R}{\mathbb{R}}$
        \newcommand{\is}{:=}

        $$
        \def\twice#1{2 #1}
        $$
        > **Given** $σ \in \R$.

        $$\tau \is \twice{\sigma}$$
        $$τ = \sigma + \sigma$$
        """
    path = write("note.md", note)
    assert verdicts(path) == ["proved"]
    assert load(path).definitions == 1


def test_a_recursive_macro_is_an_error(write, folder):
    paper = "\\def\\a{\\b}\\def\\b{\\a}\n% derive: given x \\in \\mathbb{R}\n\\[ \\a = x \\]"
    [claim] = derive.load(write("paper.tex", paper)).values()
    assert claim.verdict == "error"
    assert "recursive" in claim.result.message


def test_latex_that_holds_no_equation(tex):
    document = tex(r"""
        \newcommand{\show}[1]{\[ #1 = 0 \]}
        \newenvironment{eq}{\begin{equation}}{\end{equation}}
        \newif\ifdraft
        \begin{document}
        \verb|\[ a = 1 \]| $x$$y$ a\\[2pt] \$\$
        \iffalse \ifdraft \[ a = 2 \] \fi \[ a \iff 3 \] \else \[ b = 1 \] \fi
        \begin{comment} \[ a = 4 \] \end{comment}
        \begin{lstlisting} $$ a = 5 $$ \end{lstlisting}
        % \[ a = 6 \]
        \url{a%20b} 5\% $$ b = 2 % $$
        $$
        \end{document}
        \[ a = 7 \]
        """)
    assert checks(document) == ["b = 1", "b = 2"]


def test_shorthands_for_displays(tex):
    document = tex(r"""
        \def\be{\begin{equation}} \newcommand{\ee}{\end{equation}}
        \newcommand{\eqs}[1]{\begin{align}#1\end{align}}
        \be \beta = \eel \ee \eqs{a &= b \\ c &= d}
        \begin{eqnarray} e &=& f \end{eqnarray} \begin{alignat}{2} g &= h \end{alignat}
        """)
    assert checks(document) == [r"\beta = \eel", "a = b", "c = d", "e = f", "g = h"]


def test_inputs_share_scope_and_are_audited_once(write, tmp_path):
    write("defs.sty", r"\newcommand{\R}{\mathbb{R}}")
    child = write("a/child.tex", "\n\\subsection{B}\n\\[ x = x \\]\n% derive: given y > 0")
    write("main.tex", "\\usepackage{defs}\n% derive: given x \\in \\R\n\\input a/child \\[y = y\\]")
    write("pyproject.toml", "[project]")
    write("reports/main.md", "<!-- Generated by derive -->\n$$x = x$$")
    write(".obsidian/hidden.md", "$$x = x$$")
    [document] = load_all([tmp_path])
    inner, outer = document.claims
    assert (inner.file, inner.line, inner.macros) == (child, 3, r"\newcommand{\R}{\mathbb{R}}")
    assert (outer.file, outer.given) == (None, (r"x \in \R", "y > 0"))


def test_a_cyclic_input_is_an_error(write):
    write("b.tex", "\n\\input{a}")
    with pytest.raises(FileError, match=r"b.tex:2: cyclic .* a.tex → b.tex → a.tex"):
        load(write("a.tex", r"\input{b}"))


@pytest.mark.parametrize("name", ["../outside", "link"])
def test_input_stays_within_the_audited_folders(write, tmp_path, name):
    outside = write("outside.tex", r"\[ a = b \]")
    paper = write("paper/main.tex", rf"\input{{{name}}}")
    (paper.parent / "link.tex").symlink_to(outside)
    with pytest.raises(FileError, match="outside the audited"):
        load(paper)
    assert checks(load(paper, [tmp_path])) == ["a = b"]


def test_a_missing_input_is_an_error_beside_the_other_claims(tex):
    missing, claim = tex("\\input{gone}\n\\[ a = b \\]").claims
    assert "no such file" in missing.error
    assert claim.check == "a = b"


def test_citations_in_markdown(md):
    document = md(f"$$\na = b\n$$\n\n{LINK}\n\n$$c = d$$\n\n{LINK} is used here, as is {LINK}.")
    assert checks(document) == ["c = d"]
    assert [(c.line, c.claim, c.equation) for c in document.citations] == [
        (5, "demo:eq:one", "a = b"),
        (9, "demo:eq:one", ""),
        (9, "demo:eq:one", ""),
    ]


def test_citations_in_latex(tex):
    stamp = "% derive: tested demo:x 3f9a1c2e\n"
    document = tex(f"\\begin{{equation}}\na = b\n\\end{{equation}}\n{stamp}Text.\n{stamp}")
    assert not document.claims
    assert [(c.line, c.verdict, c.equation) for c in document.citations] == [
        (4, "tested", "a = b"),
        (6, "tested", ""),
    ]


@pytest.mark.parametrize("name", ["note.md", "note.qmd", "note.ipynb", "note.tex"])
def test_a_stale_citation_is_restamped_in_every_kind_of_note(write, folder, name):
    write("demo.toml", f"[[claim]]\nid = 'eq:one'\ngiven = ['{REALS}']\ncheck = 'a b = b a'")
    text = f"Café\n\n$$\na \\cdot b = b a\n$$\n\n{LINK}\n"
    if name.endswith(".ipynb"):
        cell = {"cell_type": "markdown", "source": text.splitlines(keepends=True)}
        text = json.dumps({"cells": [cell]}, indent=1)
    elif name.endswith(".tex"):
        text = text.replace(LINK, "% derive: proved demo:eq:one 3f9a1c2e")
    note = write(name, text)

    def citations():
        return derive.load(note, claims=note.with_name("demo.toml")).audit.citations

    [stale] = restamp(citations())
    assert (stale.state, citations()[0].state) == ("stale", "ok")
    assert note.read_text(encoding="utf-8") == text.replace("3f9a1c2e", stale.restamp[1])


def test_a_notebook_has_the_lines_of_its_file(write):
    cells = [
        {"cell_type": "markdown", "metadata": {"source": "x"}, "source": GIVEN},
        {"cell_type": "code", "source": ["# heading\n", "$$a = 1$$"]},
        {"cell_type": "raw", "source": ["$$a = 2$$"]},
        {
            "cell_type": "markdown",
            "source": ['"source": "é"\r\n', "$$a = b$$\n", "\n", f"By {LINK}"],
        },
    ]
    text = json.dumps({"cells": cells}, indent=1)
    document = load(write("note.ipynb", text))
    [claim], [citation] = document.claims, document.citations
    assert claim.given == (REALS,)
    assert "$$a = b$$" in text.splitlines()[claim.line - 1]
    assert LINK in text.splitlines()[citation.line - 1]


@pytest.mark.parametrize("text", ["{", "[]", '{"cells": [1]}'])
def test_a_broken_notebook_is_an_error(write, text):
    with pytest.raises(FileError):
        load(write("note.ipynb", text))


def test_windows_files_read_the_same(md, tmp_path):
    text = f"---\ntitle: T\n---\n{GIVEN}$$\na = b\n$$ {{#eq-x}}\n"
    expected = md(text)
    (tmp_path / "note.md").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load(tmp_path / "note.md") == expected
    assert expected.title == "T"


WORDS = r"""
$ $$ \[ \] \\ \ { } & % ` ``` ```math <!-- --> > # = := a , ( derive: given id \def \x
\begin{align} \end{align} \label{ \input \verb \iffalse \let \newcommand **Given**
"""
PIECES = [*WORDS.split(), "\n", "\n\n", " ", "    ", "---", "% derive: ", LINK]


@settings(
    derandomize=True,
    max_examples=300,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.sampled_from(PIECES), max_size=25), st.sampled_from(["a.md", "a.tex"]))
def test_any_text_loads_or_is_refused_with_a_line(write, pieces, name):
    text = "".join(pieces)
    [loaded] = load_all([write(name, text)])
    places = [loaded] if isinstance(loaded, FileError) else [*loaded.claims, *loaded.citations]
    assert all(1 <= place.line <= text.count("\n") + 1 for place in places)
