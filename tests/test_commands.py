import json
import signal

import pytest
from command_line import FALSE, REAL, TRUE, audited, claims, derive, start, write

pytestmark = pytest.mark.usefixtures("folder")


def test_the_json_of_a_proof_and_of_a_refutation():
    path = claims(good={"check": TRUE, "meta.page": 3}, bad=f"x^2 + 2 x + 1 = {FALSE}")
    status, found = audited(path)
    good, bad = found["good"], found["bad"]
    assert (status, good["file"], good["line"]) == (1, "claims/demo.toml", 3)
    assert good["meta"] == {"page": 3}
    assert good["steps"]
    assert all(step["rule"] and step["expression"] for step in good["steps"])
    assert (bad["verdict"], bad["failed_step"]) == ("refuted", 2)
    assert set(bad["counterexample"]) == {"x"}


def test_any_meta_gives_valid_json():
    text = "[[claim]]\nid = 'a'\nreason = 'r'\nmeta = {day = 2020-01-02, far = [inf]}"
    assert audited(write("a.toml", text))[1]["a"]["meta"] == {"day": "2020-01-02", "far": ["inf"]}


def test_check_shows_the_repair_as_a_difference():
    run = derive("check", FALSE, "--given", REAL)
    assert run.exit_code == 1
    assert run.stdout.startswith("FAIL  refuted")
    assert f"- {FALSE}\n" in run.stdout
    assert "+ (x " in run.stdout


def test_check_takes_a_statement_that_starts_with_a_minus():
    run = derive("check", "-h + h = 0", "--given", r"h \in \mathbb{R}", "--json")
    assert json.loads(run.stdout)["claims"][0]["verdict"] == "proved"


def test_check_works_out_a_question_mark():
    run = derive("check", r"\frac{d}{dx} x^2 = ?", "--given", REAL)
    assert run.exit_code == 0
    assert "answer" in run.stdout
    assert "2 x" in run.stdout


def test_unneeded_names_the_assumption():
    run = derive("check", TRUE, "--given", REAL, "--given", "x > 1", "--unneeded", "--json")
    assert json.loads(run.stdout)["claims"][0]["unneeded"] == ["x > 1"]


def test_an_empty_statement_is_an_error():
    assert derive("check", " ").exit_code == 2


def test_a_note_gets_a_coverage_line():
    equations = ["y := 2 x", "y = x + x", FALSE]
    note = f"$$a = b$$\n\n<!-- derive: given {REAL} -->\n\n"
    run = derive("audit", write("note.md", note + "".join(f"$${e}$$\n\n" for e in equations)))
    assert "4 equations: 1 proved, 1 refuted, 1 definition, 1 not checked" in run.stdout


def test_notes_may_share_a_name():
    for path in ("a/index.md", "b/index.md"):
        write(path, f"<!-- derive: given {REAL} -->\n\n$${TRUE}$$\n")
    run = derive("report", "a", "b")
    assert run.exit_code == 0
    assert "reports/index.md" in run.stderr
    assert "reports/b-index.md" in run.stderr


def test_list_and_show():
    claims(square={"check": TRUE, "says": "A square."}, slip=FALSE)
    assert derive("list").stdout.split("\n")[0].split() == ["demo:square", "A", "square."]
    shown = derive("show", "demo:square")
    assert (shown.exit_code, "step 1" in shown.stdout) == (0, True)
    missed = derive("show", "demo:sqare")
    assert (missed.exit_code, "did you mean 'demo:square'" in missed.stderr) == (2, True)


def test_users_text_is_neither_markup_nor_a_terminal_command(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    path = claims(a={"check": FALSE, "says": "[bold]x[/] \x1b[2J\n::error::forged"})
    output = derive("audit", path).stdout
    assert "[bold]x[/]" in output
    assert "\x1b[2J" not in output
    assert not any(line.strip().startswith("::") for line in output.splitlines())


def test_annotations_in_github_actions(monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    run = derive("audit", claims(good=TRUE, **{"a,b": {"check": FALSE, "says": "5%"}}), "--json")
    (line,) = run.stderr.splitlines()
    assert line.startswith("::error file=claims/demo.toml,line=7,title=demo%3Aa%2Cb%3A refuted::")
    assert "5%25" in line
    assert len(json.loads(run.stdout)["claims"]) == 2


def test_watch_checks_again_after_a_change():
    claims(a=TRUE)
    with start("audit", "claims", "--watch", "--json") as process:
        try:
            first = json.loads(process.stdout.readline())
            claims("draft.toml", a=FALSE).replace("claims/demo.toml")
            second = json.loads(process.stdout.readline())
        finally:
            process.send_signal(signal.SIGTERM)
    assert [run["claims"][0]["verdict"] for run in (first, second)] == ["proved", "refuted"]
