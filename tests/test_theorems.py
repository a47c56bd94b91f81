"""The named theorems are true, and a proof may lean on them only as far as they go."""

from pathlib import Path

import numpy as np
import pytest

import derive
from derive import numeric, symbolic
from derive.claim import Question
from derive.evidence import Support
from derive.read import read_problem
from derive.theorems import THEOREMS, cited
from derive.tree import Lemma, expand


def read(question):
    problem = read_problem(question)
    return expand(problem.statement), problem.context


@pytest.mark.parametrize("name", [name for name in THEOREMS if not THEOREMS[name].exists])
def test_a_theorem_holds_numerically(name):
    finding = numeric.search(*read(THEOREMS[name].question), numeric.Effort.CONFIRM)
    assert isinstance(finding, Support)


def _qr(a):
    return dict(zip("AQR", (a, *np.linalg.qr(a)), strict=True))


def _spectral(a):
    return dict(zip("SvQ", (a @ a.T - 1, *np.linalg.eigh(a @ a.T - 1)), strict=True))


def _cholesky(a):
    return {"S": a.T @ a, "L": np.linalg.cholesky(a.T @ a)}


def _svd(a):
    u, s, vt = np.linalg.svd(a, full_matrices=False)
    return {"A": a, "U": u, "s": s, "V": vt.T}


WITNESSES = {"qr": _qr, "spectral": _spectral, "cholesky": _cholesky, "svd": _svd}
QUALITIES = {
    "orthogonal": lambda a: np.allclose(a.T @ a, np.eye(len(a))),
    "upper triangular": lambda a: np.allclose(a, np.triu(a)),
    "lower triangular": lambda a: np.allclose(a, np.tril(a)),
    "invertible": lambda a: abs(np.linalg.det(a)) > 1e-9,
}


@pytest.mark.parametrize("name", [name for name in THEOREMS if THEOREMS[name].exists])
def test_the_objects_of_an_existence_theorem_exist(name, folder):
    theorem = THEOREMS[name]
    values = WITNESSES[name](np.random.default_rng(0).normal(size=(5, 3)))
    variables = read(theorem.question)[1].variables
    for witness in theorem.exists:
        assert all(QUALITIES[quality](values[witness]) for quality in variables[witness].properties)
    for line in theorem.check:
        statement, _, span = line.partition(r" \text{ for } i = ")
        given = [*theorem.given, *[rf"i \in \{{{span}\}}"] * bool(span)]
        quoted = ", ".join(f"'{text}'" for text in given)
        (folder / "t.toml").write_text(
            f"[[claim]]\nid = 'c'\ngiven = [{quoted}]\ncheck = '{statement}'"
        )
        claim = derive.load("t.toml")["c"]
        for i in (1, 2, 3):
            point = {**values, "i": i} if span else values
            left, right = (claim.function(side)(**point) for side in ("left", "right"))
            assert left >= right if r"\ge" in statement else np.allclose(left, right)


def test_the_manual_lists_every_theorem():
    manual = (Path(__file__).parents[1] / "docs" / "guided-proofs.md").read_text(encoding="utf-8")
    assert [name for name in THEOREMS if f"| `{name}` |" not in manual] == []


SYMMETRIC = r"S \in \mathbb{R}^{n \times n} \text{ symmetric}"
DECOMPOSED = (
    r"Q \in \mathbb{R}^{n \times n} \text{ orthogonal}",
    r"v \in \mathbb{R}^n",
    r"S = Q \operatorname{diag}(v) Q^\top",
)
OPAQUE = r"\operatorname{tr}(S^5) \ge 7"  # out of the prover's own reach


def follows(step_lines, *theorems, goal=OPAQUE):
    """Whether the goal follows from a step that is taken on trust."""
    lemmas = [Lemma("step", *read(Question(OPAQUE, (SYMMETRIC, *step_lines))))]
    lemmas += [Lemma(use, *read(cited(use).question)) for use in theorems]
    return symbolic.prove(*read(Question(goal, (SYMMETRIC,))), lemmas)


def test_a_theorem_supplies_the_variables_of_a_step():
    proof = follows(DECOMPOSED, "theorem:spectral")
    assert (proof.theorems, proof.lemmas) == (("spectral",), ("step",))


@pytest.mark.parametrize(
    ("lines", "theorems"),
    [
        (DECOMPOSED, ()),
        ((*DECOMPOSED, r"v_i > 0 \text{ for } i = 1, \dots, n"), ("theorem:spectral",)),
        (
            (DECOMPOSED[0].replace("orthogonal", "permutation"), *DECOMPOSED[1:]),
            ("theorem:spectral",),
        ),
        ((r"L \in \mathbb{R}^{n \times n}", r"S = L L^\top"), ("theorem:cholesky",)),
        ((r"c \in \mathbb{R}", r"c = \log(\operatorname{tr}(S))"), ()),
        ((r"c \in \mathbb{R}", r"c = c + \operatorname{tr}(S)"), ()),
    ],
)
def test_a_step_is_not_applied_beyond_what_is_shown(lines, theorems):
    assert follows(lines, *theorems) is None


def test_a_result_names_the_theorem_that_the_prover_chose():
    given = [r"A \in \mathbb{R}^{n \times n} \text{ positive semidefinite}"]
    assert derive.check(r"\det(A) \le \prod_{i=1}^{n} A_{ii}", given).theorems == ("hadamard",)
