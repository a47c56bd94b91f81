import html
import re
from pathlib import Path
from urllib.parse import unquote

import pytest
from cmarkgfm import github_flavored_markdown_to_html as to_html
from command_line import FALSE, TRUE, claims, derive, write
from hypothesis import given, settings
from hypothesis import strategies as st

from derive.report import markup

pytestmark = pytest.mark.usefixtures("folder")

MATRICES = [r"A, B \in \mathbb{R}^{n \times n}", r"u_1, u_2, s^* \in \mathbb{R}^n"]
AUDIT = {
    "norm": {"check": r"\operatorname{tr}(A^\top A) = \|A\|_F^2", "says": "As $x_1 < x_2$."},
    "Eq:2": r"\|u_1 - u_2\|^2 + \|s^*\|^2 \ge 0",
    "eq2": r"-|x| < x^2 + 1",
    "commute": {"check": "A B = B A", "expect": "refuted"},
    "findings": {"check": FALSE, "corrected": TRUE, "uses": ["norm"]},
    "shape": {"check": "A + x = A", "expect": "ill-shaped"},
    "whole": {"uses": ["norm", "findings"], "expect": "refuted"},
}


def report(*arguments, **top):
    claims(top={"given": [r"x \in \mathbb{R}", *MATRICES], **top}, **AUDIT)
    run = derive("report", "claims", *arguments)
    assert run.exit_code == 0, run.output
    return Path("reports/demo.md").read_text(encoding="utf-8")


def visible(markdown):
    return html.unescape(re.sub(r"<[^>]*>", "", to_html(markdown)))


def test_what_matters_most_comes_first():
    text = report()
    sections = re.findall(r"^## (\w+)", text, re.MULTILINE)
    assert sections == ["Headline", "Findings", "All", "What", "The"]
    assert re.findall(r"^### (.+)", text, re.MULTILINE) == list(AUDIT)
    assert "```mermaid" in text
    assert "Resting on it: [whole](#whole)." in text
    assert "**Counterexample.** $n = 2$" in text


def test_every_link_leads_to_the_heading_of_its_claim():
    text = report()
    headings = {}
    for heading in re.findall(r"<h\d>(.*?)</h\d>", to_html(text)):
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        headings[f"{anchor}-1" if anchor in headings else anchor] = heading
    index = Path("reports/README.md").read_text(encoding="utf-8")
    links = re.findall(r'href="(?:demo.md)?#(.*?)">(?:demo:)?(.*?)<', to_html(text + index))
    assert {id_ for _, id_ in links} == set(AUDIT)
    assert all(headings[unquote(anchor)] == id_ for anchor, id_ in links)


def test_every_formula_survives_githubs_markdown():
    text = report()
    formulas = re.findall(r"\$\$\n.+\n\$\$|\$[^$\n]+\$", text)
    shown = visible(text)
    assert len(formulas) > 20
    assert [formula for formula in formulas if formula not in shown] == []
    assert not any(r"\operatorname" in formula for formula in formulas)


PIECES = [*"x_*<>|&[]()~-+1:!= ", r"\|", r"\,", r"\{", "\\\\", r"\text{a b}", "amp;", "{t}"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join))
def test_any_formula_survives(latex):
    if safe := markup.formula(latex + " y"):
        assert f"$$\n{safe}\n$$" in visible(markup.display(latex + " y"))
        assert f"${safe}$" in visible(markup.table(["a"], [[markup.inline(latex + " y")]]))


MARKS = [*"\\`*_[]()<>&|~#!-+=.:1 a\n", "<b>", "&lt;", "www.a.org", "http://a.org", "---"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(MARKS), min_size=1, max_size=10).map("".join))
def test_any_text_stays_text(words):
    if plain := " ".join(words.split()):
        escaped = html.escape(plain, quote=False)
        assert to_html(markup.prose(words)) == f"<p>{escaped}</p>\n"
        assert to_html(f"### {markup.text(words)}") == f"<h3>{escaped}</h3>\n"


@pytest.mark.parametrize(
    ("says", "shown"),
    [
        (r"If $\mu_1 > 0$.", r"If $\mu _ 1 \gt 0$."),
        (r"$\|m\|$", r"$\Vert m\Vert$"),
        ("From $5 to $10", r"From \$5 to \$10"),
        (r"$\href{a}{b}$", r"\$\\href{a}{b}\$"),
        ("$x^{2$", r"\$x^{2\$"),
    ],
)
def test_only_simple_mathematics_in_prose_stays_mathematics(says, shown):
    assert markup.prose(says) == shown


def test_ids_stay_text_in_the_diagram():
    claims(**{'a"] --> b': TRUE}, whole={"uses": ['a"] --> b']})
    derive("report", "claims")
    assert 'n0["a#34;#93; --#62; b"]' in Path("reports/demo.md").read_text(encoding="utf-8")


def test_the_bytes_do_not_depend_on_the_folder_or_the_cache(folder):
    text = report()
    derive("report", folder / "claims", "-o", "other/place", "--no-cache", "--jobs", "1")
    assert Path("other/place/demo.md").read_bytes() == text.encode()


def test_check_fails_on_an_outdated_report_and_writes_nothing():
    claims(a=TRUE)
    assert derive("report", "claims", "--check").exit_code == 1
    assert not Path("reports").exists()
    derive("report", "claims")
    assert derive("report", "claims", "--check").exit_code == 0
    claims(a={"check": TRUE, "says": "New words."})
    run = derive("report", "claims", "--check")
    assert (run.exit_code, "reports/demo.md is out of date" in run.stderr) == (1, True)


def test_a_file_of_the_users_is_never_overwritten():
    claims(a=TRUE)
    mine = write("reports/README.md", "# Mine\n")
    run = derive("report", "claims")
    assert (run.exit_code, "not generated by derive" in run.stderr) == (2, True)
    assert (mine.read_text(), list(Path("reports").iterdir())) == ("# Mine\n", [mine])


@pytest.mark.parametrize("name", ["../out", "..", "README", "/out"])
def test_a_name_cannot_leave_the_folder_or_replace_the_index(name, folder):
    claims(top={"name": name}, a=TRUE)
    run = derive("report", "claims")
    pages = list(folder.parent.rglob("*.md"))
    assert (run.exit_code, len(pages)) == ((2, 0) if "/" in name else (0, 2))
    assert all(page.parent == folder / "reports" for page in pages)
