"""An audit names every file that it cannot read, and says where in a file an error is."""

import json
import os

import pytest
from command_line import REAL, TRUE, audited, claims, derive, write

pytestmark = pytest.mark.usefixtures("folder")

NOTE = f"<!-- derive: given {REAL} -->\n$${TRUE}$$\n"


def messages(*arguments):
    run = derive("audit", *arguments, "--json")
    return run.exit_code, [claim["message"] for claim in json.loads(run.stdout)["claims"]]


@pytest.mark.parametrize(
    ("name", "content", "mention"),
    [
        ("a.toml", "[[Claim]]\nid = 'a'\ncheck = '1 = 2'", "did you mean 'claim'"),
        ("a.toml", "[[claims]]\nid = 'a'", "did you mean 'claim'"),
        ("a.toml", "id = 'a'\ncheck = '1 = 2'", "[[claim]]"),
        ("a.toml", "[[claim]]\nid = 'a'".encode("utf-16"), "UTF-8"),
        ("a.md", "Café".encode("latin-1"), "UTF-8"),
        ("a.ipynb", '{"cells": [{"cell_type": "Text", "source": "$$1 = 2$$"}]}', "cell_type"),
    ],
)
def test_a_file_that_cannot_be_read_is_an_error(name, content, mention):
    write(f"work/deeper/{name}", content)
    status, [message] = messages("work")
    assert status == 2
    assert mention in message


def test_a_subfolder_that_cannot_be_listed_is_an_error(monkeypatch):
    write("work/locked/a.md", NOTE)
    scandir = os.scandir

    def refusing(path):  # permissions would not stop root
        if os.path.basename(path) == "locked":
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert messages("work") == (2, ["cannot read the folder: Permission denied"])


def test_links_do_not_lead_out_of_the_folder(folder):
    outside = write("elsewhere/a.md", NOTE).resolve()
    write("work/b.md", "")
    (folder / "work/file.md").symlink_to(outside)
    (folder / "work/folder").symlink_to(outside.parent)
    found = json.loads(derive("audit", "work", "--json").stdout)
    assert [claim["verdict"] for claim in found["claims"]] == ["error"]
    assert "leads outside" in found["claims"][0]["message"]
    assert "leads outside" in found["remarks"][0]["message"]


def test_a_broken_link_is_an_error(folder):
    write("work/b.md", "")
    (folder / "work/a.md").symlink_to("gone.md")
    assert messages("work") == (2, ["no such file or folder"])


@pytest.mark.parametrize("text", ["No mathematics.", "$$a = b$$", "$$a := b$$"])
def test_an_audit_that_checked_nothing_says_so(text):
    output = derive("audit", write("note.md", text)).stdout
    assert "Nothing was checked" in output
    assert "All as expected" not in output


def test_remarks_are_counted_and_named():
    output = derive("audit", write("note.md", NOTE + "\nText.\n\n    $$a = b$$")).stdout
    assert "Not read (1)" in output
    assert "note.md:6" in output


def test_a_note_of_another_kind_is_named_if_it_has_equations():
    write("work/a.rst", ".. math::\n\n   a = b")
    write("work/b.rst", "Text.")
    [remark] = json.loads(derive("audit", "work", "--json").stdout)["remarks"]
    assert remark["file"].endswith("a.rst")


def test_a_settings_file_may_also_be_a_claim_file():
    claims("work/config.toml", a=TRUE)
    write("work/note.md", "Text.")
    assert list(audited("work")[1]) == ["a"]


def notebook(text):
    return json.dumps({"cells": [{"cell_type": "markdown", "source": text}]})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", f"<!-- derive: given {REAL} -->\n> $$\n> x\\*1 = x\n> + \\oops\n> $$"),
        (
            "a.md",
            "> **Given** $y \\in \\mathbb{R}$;\n> $x \\in \\oops$  positive.\n\n$$x = x$$",
        ),
        ("a.md", "<!-- derive: given x   \\in\n  \\oops -->\n$$x = x$$"),
        ("a.tex", f"% derive: given {REAL}\n\\[ x % why\n \\label{{a}} = \\oops \\]"),
        ("a.tex", f"\\def\\eq#1{{\\[#1\\]}}\n% derive: given {REAL}\n\\eq{{x =\n \\oops}}"),
        ("a.tex", f"% derive: given {REAL}\n\\[ y := \\oops \\]\n\\[ x = y \\]"),
        ("a.ipynb", notebook(f"é\n<!-- derive: given {REAL} -->\n$$x = \\oops$$")),
    ],
)
def test_an_error_is_located_at_its_token(name, text):
    write(name, text)
    before = text[: text.index("\\oops") - name.endswith(".ipynb")].split("\n")
    assert f"{name}:{len(before)}:{len(before[-1]) + 1}" in derive("audit", name).stdout
