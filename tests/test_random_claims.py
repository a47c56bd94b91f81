"""Properties that hold for every claim that benchmarks/random_claims.py can make."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import derive
from derive import numeric, symbolic
from derive.evidence import Move, Proof
from derive.read import needed
from derive.tree import expand

random_claims = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "random_claims.py"))
)
seeds = st.integers(0, 10**6)
quick = settings(max_examples=12, deadline=None, derandomize=True, database=None)


@quick
@given(seeds)
def test_the_normal_form_keeps_the_value_and_no_false_claim_is_proved(seed):
    assert "DISAGREEMENT" not in map(random_claims.outcome, random_claims.cases(seed))


@quick
@given(seeds)
def test_a_claim_with_a_slip_passes_only_if_it_is_still_true(seed):
    for case in random_claims.cases(seed):
        if not case.truth and derive.check(case.check, case.given, repairs=False):
            problem = random_claims.read(case.check, case.given)
            statement, context = expand(problem.statement), needed(problem)
            points = numeric.points(context, 8)
            assert all(numeric.holds_at(statement, context, p) is not False for p in points)


def test_an_unsound_prover_would_be_caught(monkeypatch):
    monkeypatch.setattr(symbolic, "prove", lambda claim, *_: Proof((Move("trust me", claim),)))
    cases = [case for seed in range(40) for case in random_claims.cases(seed)]
    caught = [case for case in cases if random_claims.outcome(case) == "DISAGREEMENT"]
    assert len({case.family for case in caught}) > 3


@pytest.mark.parametrize(
    "text",
    [
        r"\prod_{i=1}^n \sum_{j=1}^n [F_i]_{ji}",
        r"\det((x_i \operatorname{tr}(F_i) A_{ij})_{i \le n, j \le n})",
        r"\det((P_{n+1-j, j})_{i \le n, j \le n} \odot (w_1 P))",
    ],
)
def test_an_index_with_a_second_use_is_not_lost_in_matrix_notation(text):
    lines = random_claims.INDEXED
    forms = random_claims.normal_form(text, lines)
    assert [check for check in forms if not derive.check(check, lines, repairs=False)] == []
