"""A claim that is only tested is open, unless it is an experiment's or the user accepts it."""

import json

import pytest
from command_line import FALSE, REAL, TRUE, audited, claims, derive, write

from derive import check
from derive.verdict import backends

pytestmark = pytest.mark.usefixtures("folder")

# True, and beyond the prover.
UNPROVED = r"\Gamma(x^2 + 1) > 0.88"
MEASURED = {"check": "x > 0", "experiment": "study.py:run"}


def results(*arguments):
    status, found = audited(*arguments)
    return status, {id_: (claim["verdict"], claim["result"]) for id_, claim in found.items()}


def test_a_tested_claim_is_open():
    assert results(claims(a=UNPROVED)) == (1, {"a": ("tested", "OPEN")})
    refused = derive("cite", "demo:a")
    assert refused.exit_code == 1
    assert 'expect = "tested"' in " ".join(refused.stderr.split())
    assert not check(UNPROVED, REAL)


def test_expecting_tested_accepts_it_and_lets_it_be_cited():
    path = claims(
        a={"check": UNPROVED, "expect": "tested"},
        better={"check": TRUE, "expect": "tested"},
        slip={"check": FALSE, "corrected": UNPROVED, "expect": "tested"},
    )
    status, found = results(path)
    assert (status, found["a"]) == (0, ("tested", "OPEN"))
    assert "[tested: demo:a " in derive("cite", "demo:a").stdout
    assert "[tested: demo:slip " in derive("cite", "demo:slip").stdout
    assert results(claims(a={"check": FALSE, "expect": "tested"}))[0] == 1


def test_a_stored_citation_stays_valid_but_is_not_restamped():
    claims(a={"check": UNPROVED, "expect": "tested"})
    citation = derive("cite", "demo:a").stdout
    claims(a=UNPROVED)
    for word, state in [("tested", "ok"), ("proved", "downgraded")]:
        note = write("note.md", citation.replace("[tested", f"[{word}"))
        run = derive("audit", note, "--update", "--json")
        assert [each["state"] for each in json.loads(run.stdout)["citations"]] == [state]


def test_only_what_rests_on_figures_alone_passes():
    write("claims/study.py", "def run():\n    return {'x': 1}\n")
    path = claims(
        figures=MEASURED,
        unproved=UNPROVED,
        parts={"uses": ["figures"]},
        user={"check": TRUE, "uses": ["figures"]},
        mixed={"uses": ["figures", "unproved"]},
        leaning={**MEASURED, "uses": ["unproved"]},
        free={**MEASURED, "check": "x + y^2 > 0", "given": [r"y \in \mathbb{R}"]},
    )
    found = results(path, "--run-code")[1]
    assert {verdict for verdict, _ in found.values()} == {"tested"}
    assert [id_ for id_, (_, word) in found.items() if word == "PASS"] == [
        "figures",
        "parts",
        "user",
    ]


def test_a_repair_or_an_answer_without_a_proof_says_so(monkeypatch):
    assert check(FALSE, REAL).repairs[0].proved
    monkeypatch.setattr(backends, "prove", lambda *_, **__: None)
    (repair,) = check(FALSE, REAL).repairs
    assert not repair.proved
    assert repair.says.endswith("(tested, not proved)")
    assert "2 x (tested, not proved)" in str(check(r"\frac{d}{dx} x^2 = ?", REAL))
