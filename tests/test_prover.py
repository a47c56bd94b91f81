"""The prover by itself, without the numeric side's veto."""

from pathlib import Path

import pytest

import derive
from derive import files
from derive.read import read_problem
from derive.symbolic import prove
from derive.tree import expand


def claims(name):
    found = files.load(Path(__file__).parent / "claims" / name).claims
    return pytest.mark.parametrize("claim", found, ids=[claim.id for claim in found])


def proof_of(claim):
    problem = read_problem(claim.question)
    return prove(expand(problem.statement), problem.context)


@claims("identities.toml")
def test_a_textbook_identity_is_proved(claim):
    assert proof_of(claim).moves


@claims("near_misses.toml")
def test_a_near_miss_is_not_proved(claim):
    assert proof_of(claim) is None


def test_a_derivation_is_shown_in_matrix_notation():
    given = [r"A \in \mathbb{R}^{m \times n}", r"x \in \mathbb{R}^n", r"b \in \mathbb{R}^m"]
    result = derive.check(r"\nabla_x \|A x - b\|^2 = 2 A^\top (A x - b)", given)
    first = result.steps[0]
    assert "differentiate" in first.rule
    assert first.expression == r"2 A^\top A x - 2 A^\top b"


def test_a_proof_names_the_equations_it_used():
    given = [r"W \in \mathbb{R}^{n \times d}", r"W^\top W = I", r"x \in \mathbb{R}^d"]
    assert "the assumptions" in derive.check(r"\|W x\|^2 = \|x\|^2", given).steps[-1].rule


def test_a_proof_does_not_depend_on_what_was_proved_before():
    given = [r"A, B \in \mathbb{R}^{n \times n}"]
    statement = r"A (A + B)^{-1} B = (A^{-1} + B^{-1})^{-1}"
    first = derive.check(statement, given).steps
    derive.check(r"(B A)^{-1} B = A^{-1}", given)
    assert derive.check(statement, given).steps == first
