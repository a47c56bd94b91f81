"""Arbitrary densities and random variables, on both sides."""

import tomllib
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import derive
from derive.claim import Question
from derive.read import read_problem
from derive.symbolic.probability import prove_probability
from derive.tree import expand

SETTINGS = tomllib.loads(Path(__file__).with_name("probability.toml").read_text("utf-8"))["setting"]
DENSITY = r" \text{ density}"


def cases(kind):
    return [
        pytest.param(statement, setting["given"], setting.get("wrt", []), id=f"{number}.{place}")
        for number, setting in enumerate(SETTINGS)
        for place, statement in enumerate(setting.get(kind, []))
    ]


def check(statement, lines, wrt=()):
    return derive.check(statement, given=lines, wrt=wrt, repairs=False)


@pytest.mark.parametrize(("statement", "lines", "wrt"), cases("true"))
def test_a_fact_is_proved(statement, lines, wrt):
    assert check(statement, lines, wrt).verdict == "proved"


@pytest.mark.parametrize(("statement", "lines", "wrt"), cases("unrefuted"))
def test_a_harder_fact_passes(statement, lines, wrt):
    assert check(statement, lines, wrt).verdict in ("proved", "tested")


@pytest.mark.parametrize(("statement", "lines", "wrt"), cases("false"))
def test_a_near_miss_is_refuted_and_has_no_proof(statement, lines, wrt):
    assert check(statement, lines, wrt).verdict == "refuted"
    # The counterexample comes first, so the prover has to be asked apart.
    problem = read_problem(Question(statement, tuple(lines), tuple(wrt)))
    assert prove_probability(expand(problem.statement), problem.context, ()) is None


def are_separated(edges, a, b, known):
    """d-separation: no path avoids `known` in the moral graph of the ancestors."""
    kept = {a, b, *known}
    for _ in edges:
        kept |= {parent for parent, child in edges if child in kept}
    families = [{node, *(parent for parent, child in edges if child == node)} for node in kept]
    reached = {a}
    for _ in kept:
        reached |= {node for family in families if family & reached for node in family} - known
    return b not in reached


def conditional(variable, conditions):
    return (
        rf"p({variable} \mid {', '.join(sorted(conditions))})" if conditions else f"p({variable})"
    )


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.sets(st.sampled_from(list(combinations("wxyz", 2)))),
    st.permutations("wxyz"),
    st.integers(0, 2),
)
def test_independence_in_a_network_is_d_separation(edges, order, count):
    a, b, known = order[0], order[1], set(order[2 : 2 + count])
    factors = [conditional(node, [p for p, child in edges if child == node]) for node in "wxyz"]
    lines = [
        r"w, x, y, z \in \mathbb{R}",
        *(factor + DENSITY for factor in factors),
        f"p(w, x, y, z) := {' '.join(factors)}",
    ]
    result = check(f"{conditional(a, {b, *known})} = {conditional(a, known)}", lines)
    assert result.verdict == ("proved" if are_separated(edges, a, b, known) else "refuted")


def test_a_counterexample_is_a_table_that_can_be_checked_by_hand():
    result = check(r"\mathbb{E}[X^2] = (\mathbb{E}[X])^2", [r"X \in \mathbb{R} \text{ random}"])
    table = result.counterexample["joint law"]
    law = {Fraction(event[len("Pr[X = ") : -1]): Fraction(mass) for event, mass in table.items()}
    assert sum(law.values()) == 1
    assert sum(x * x * mass for x, mass in law.items()) != sum(x * m for x, m in law.items()) ** 2


def test_a_proof_names_its_theorem_and_its_provisos():
    lines = [r"x, \theta \in \mathbb{R}", r"p_\theta(x)" + DENSITY, "q(x)" + DENSITY]
    bound = check(r"\operatorname{KL}(q(x) \,\|\, p_\theta(x)) \ge 0", lines)
    score = check(r"\mathbb{E}_{p_\theta(x)}[\nabla_\theta \log p_\theta(x)] = 0", lines)
    assert any("gibbs" in theorem.lower() for theorem in bound.theorems)
    assert any("derivatives" in proviso for proviso in score.provisos)
