import pytest
from command_line import audited, claims, derive, write

pytestmark = pytest.mark.usefixtures("folder")

CODE = """
import os

def simulate():
    from matplotlib.figure import Figure

    with open("calls.txt", "a") as calls:
        calls.write(os.environ["OPENBLAS_NUM_THREADS"])
    print("noise")
    figure = Figure(figsize=(1, 1))
    return {"x": 0.123456789, "gap": 3.1e-14, "../the plot": figure}

def raises():
    return 1 / 0

def bare():
    return 0.5

def infinite():
    return {"x": float("nan")}

def dies():
    os._exit(1)
"""


@pytest.fixture(autouse=True)
def code(folder):
    write("claims/study.py", CODE)


def measured(check, function="simulate", **keys):
    return {"check": check, "experiment": f"study.py:{function}", **keys}


def test_nothing_runs_without_the_flag(folder):
    status, found = audited(claims(a=measured("x < 1")))
    assert (status, found["a"]["verdict"]) == (0, "reported")
    assert not (folder / "claims/calls.txt").exists()


def test_a_shared_experiment_runs_once_and_its_report_is_rounded(folder):
    claims(small=measured("0 < x < 1"), large=measured("2 > x > 1", expect="refuted"))
    run = derive("report", "claims", "--run-code", "--json")
    assert (run.exit_code, "0.123456789" in run.stdout) == (0, True)
    assert (folder / "claims/calls.txt").read_text() == "1"
    report = (folder / "reports/demo.md").read_text()
    assert "**PASS** (tested, not proved)" in report
    assert "x ≈ 0.12," in report
    assert "0.123" not in report
    assert "e-14" not in report
    (figure,) = folder.rglob("*.png")
    assert figure.parent == folder / "reports/figures"
    assert f"(figures/{figure.name.replace(' ', '%20')})" in report


def test_a_faulty_experiment_affects_only_its_claim():
    write("outside.py", CODE)
    mentions = {
        "study.py:raises": "ZeroDivisionError on line 14",
        "study.py:bare": "must return a dict",
        "study.py:infinite": "not a finite number",
        "study.py:absent": "no such function",
        "study.py:dies": "the worker died",
        "other.py:simulate": "no file other.py",
        "../outside.py:simulate": "outside the claim file's folder",
        "study.py": "'file.py:function'",
    }
    entries = {name: {"check": "x < 1", "experiment": name} for name in mentions}
    _, found = audited(claims(**entries, plain="x + x = 2 x"), "--run-code", "--jobs", "1")
    assert found["plain"]["verdict"] == "proved"
    for name, mention in mentions.items():
        assert found[name]["verdict"] == ("undecided" if "dies" in name else "error")
        assert mention in found[name]["message"]


def test_an_edit_of_the_code_makes_a_citation_stale():
    write("claims/study.py", "def simulate():\n    return {'x': 0.5}\n")
    claims(a=measured("x < 1"))
    write("note.md", derive("cite", "demo:a", "--run-code").stdout)
    assert "1 downgraded" in derive("audit", "note.md").stdout
    write("claims/study.py", "def simulate():\n    return {'x': 0.6}\n")
    assert "1 stale" in derive("audit", "note.md").stdout
