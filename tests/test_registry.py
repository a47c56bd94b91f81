import pytest
from command_line import FALSE, TRUE, audited, claims, derive, verdicts

pytestmark = pytest.mark.usefixtures("folder")

OTHER = "x + x = 2 x"
CONDITIONAL = r"\log(x^2) = 2 \log x"


@pytest.mark.parametrize(
    ("lemma", "verdict"),
    [
        (TRUE, "proved"),
        (FALSE, "undecided"),
        (CONDITIONAL, "conditional"),
        ({"reason": "A citation."}, "reported"),
        ("x = y", "error"),
        ({"check": FALSE, "corrected": TRUE}, "proved"),
        ({"check": FALSE, "corrected": FALSE}, "undecided"),
    ],
)
def test_a_claim_is_never_stronger_than_its_lemmas(lemma, verdict):
    path = claims(top_claim={"check": OTHER, "uses": ["lemma"]}, lemma=lemma)
    assert verdicts(path)["top_claim"] == verdict


def test_a_false_lemma_does_not_shield_a_claim_that_fails_itself():
    _, found = audited(claims(lemma=FALSE, same={"check": FALSE, "uses": ["lemma"]}))
    assert found["same"]["verdict"] == "refuted"
    assert found["same"]["counterexample"]


def test_a_failure_is_traced_through_every_level():
    path = claims(a=FALSE, b={"check": OTHER, "uses": ["a"]}, c={"check": TRUE, "uses": ["b"]})
    _, found = audited(path)
    assert (found["c"]["verdict"], found["c"]["rests_on"]) == ("undecided", ["demo:a"])


def test_a_claim_of_parts_takes_the_weakest_with_slips_as_printed():
    path = claims(
        true=TRUE,
        slip={"check": FALSE, "corrected": TRUE},
        figure={"reason": "Needs the data."},
        sound={"uses": ["true"]},
        partly={"uses": ["true", "figure"]},
        wrong={"uses": ["true", "slip", "figure"], "expect": "refuted"},
    )
    status, found = audited(path)
    wholes = [found[id_]["verdict"] for id_ in ("sound", "partly", "wrong")]
    assert (status, wholes) == (0, ["proved", "reported", "refuted"])


def test_lemmas_come_from_the_registry_and_are_not_listed():
    claims("claims/base.toml", lemma=TRUE, unused=FALSE)
    claims("elsewhere/base.toml", lemma=FALSE)
    path = claims("paper.toml", a={"check": OTHER, "uses": ["base:lemma"]})
    assert verdicts(path) == {"a": "proved"}
    assert verdicts(path, "--claims", "elsewhere") == {"a": "undecided"}


def test_a_theorem_in_uses_is_no_claim():
    assert verdicts(claims(a={"check": TRUE, "uses": ["theorem:jensen"]})) == {"a": "proved"}


def test_only_the_claims_in_a_cycle_and_above_it_are_errors():
    path = claims(a={"uses": ["b"]}, b={"uses": ["a"]}, c={"uses": ["a"]}, d=TRUE)
    assert verdicts(path) == {"a": "error", "b": "error", "c": "error", "d": "proved"}


def test_a_long_chain_of_parts():
    chain = {f"c{number}": {"uses": [f"c{number + 1}"]} for number in range(3000)}
    assert set(verdicts(claims(**chain, c3000=TRUE)).values()) == {"proved"}


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ({"check": TRUE}, 0),
        ({"check": FALSE}, 1),
        ({"check": FALSE, "expect": "fail"}, 0),
        ({"check": FALSE, "expect": "ill-shaped"}, 1),
        ({"check": TRUE, "expect": "refuted"}, 1),
        ({"check": CONDITIONAL}, 1),
        ({"check": CONDITIONAL, "expect": "conditional"}, 0),
        ({"reason": "A figure."}, 0),
        ({"check": FALSE, "corrected": TRUE}, 0),
        ({"check": TRUE, "corrected": TRUE}, 1),
        ({"check": FALSE, "corrected": FALSE, "expect": "refuted"}, 1),
        ({"check": FALSE, "corrected": "x = y"}, 2),
        ({"check": "x = y", "expect": "error"}, 2),
    ],
)
def test_exit_status(keys, status):
    assert derive("audit", claims(a=keys)).exit_code == status
