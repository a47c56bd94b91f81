"""The numeric search on its own: what it refutes, what it supports, and what it shows."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derive.claim import Question
from derive.evidence import Counterexample, NoEvidence, Support
from derive.latex import latex
from derive.numeric import Effort, holds_at, points, satisfiable, search, value_at
from derive.read import read_problem
from derive.tree import expand

X = r"x \in \mathbb{R}"
XY = r"x, y \in \mathbb{R}"
N = r"n \in \mathbb{N}"
V = r"v \in \mathbb{R}^n"
A = r"A \in \mathbb{R}^{n \times n}"
AB = r"A, B \in \mathbb{R}^{n \times n}"
W = r"W \in \mathbb{R}^{n \times d}"
F = r"f : \mathbb{R} \to \mathbb{R}"
DEFINITE = r" \text{ positive definite}"
EACH = r" \text{ for } t = 1, \dots, T"
SIMPLEX = [r"p_t \in (0, 2)" + EACH, r"\sum_{t=1}^{T} p_t = 1"]
ENTROPY = r"-\sum_{t=1}^{T} p_t \log(p_t)"


def read(check, lines, wrt=()):
    problem = read_problem(Question(check, tuple(lines), tuple(wrt)))
    return expand(problem.statement), problem.context


def find(check, *lines, effort=Effort.THOROUGH, wrt=(), hints=()):
    return search(*read(check, lines, wrt), effort, hints)


def numbers(shown):
    return np.vectorize(Fraction)(np.array(shown, dtype=object))


FALSE = {
    "past the degree": (r"\operatorname{rank}(A^4) = \operatorname{rank}(A^3)", A),
    "long vector": (r"\|v\|_1 \le 7 \|v\|", V),
    "large identity": (r"\|A\|_F \le 3", A, r"I \succeq A^\top A"),
    "alternating signs": (
        r"\sum_{t=2}^{T} (x_t - x_{t-1})^2 \le 3.9 \sum_{t=1}^{T} x_t^2",
        r"x_t \in \mathbb{R}" + EACH,
    ),
    "long sum": (r"\sum_{k=1}^{n} \frac{1}{k^2} \le 1.64", N),
    "own constant": (r"(j + 41)^2 > 0", r"j \in \mathbb{Z}"),
    "integer equation": (r"7 m \ne 11 n + 100", r"m, n \in \mathbb{N}"),
    "far kink": (r"\max(x, -500) = x", X),
    "huge scale": (r"\log(\log(x)) \le 4", X, "x > 1"),
    "tiny difference": (r"\tanh(x) = 1", X, "x > 1000"),
    "narrow dip": (r"x^x \ge 0.6923", X, "x > 0"),
    "curved valley": (r"100 (y - x^2)^2 + (1.7 - x)^2 > 10^{-12}", XY),
    "one point": (r"(37 x - 11)^2 > 0", X),
    "irrational root": (r"x^3 - 7 x + 3 \ne 0", X),
    "transcendental premise": (r"\cos(x) = x \implies x > 0.74", X),
    "circle": (r"x + y \le 2.44", XY, "x^2 + y^2 = 3"),
    "small far disc": ("x + y < -19.987", XY, "(x - 50)^2 + (y + 70)^2 < 10^{-4}"),
    "second direction": (r"x = y \iff x^2 = y^2", XY),
    "nilpotent": ("A^2 = 0", A, "A^3 = 0"),
    "anticommuting": ("A B = 0", AB, "A B = -B A"),
    "low rank": ("A A^{+} = A^{+} A", A),
    "orthonormal columns": (r"W W^\top = I", W, r"W^\top W = I"),
    "orthogonal with an equation": (
        r"\det(Q) = 1",
        r"Q \in \mathbb{R}^{3 \times 3} \text{ orthogonal}",
        r"\operatorname{tr}(Q) = 0.5",
    ),
    "Loewner": (r"A^3 \succeq B^3", AB + DEFINITE, r"A \succeq B"),
    "long simplex": (ENTROPY + r" \le 3", *SIMPLEX),
    "function with an assumption": ("f(x) = x f'(0)", F, X, "f(0) = 0"),
    "tail of a law": (r"z^2 \le 100", r"z \sim \mathcal{N}(0, 1)"),
    "optimizer slightly off": (r"\arg\min_{x} (x - 1)^2 = 1.0000000001", X),
    "optimizer only local": (r"\arg\min_{x} (x^2 - \exp(x - 50)) = 0", X),
    "optimizer infeasible": (r"\arg\max_{x > 0} (-x) = 0", X),
    "infimum not attained": (r"\min_{x} \exp(x) = 0", X),
    "supremum at an open end": (r"\max_{x > 0} (-x) = 0", X),
    "increasing but flat": ("f'(x) > 0", F + r" \text{ increasing}", X),
    "spike": (
        r"x_1^2 \le 0.8",
        r"x_t \in \mathbb{R}" + EACH,
        r"\sum_{t=1}^{T} x_t = 0",
        r"\sum_{t=1}^{T} x_t^2 = 1",
    ),
    "strict divergence": (r"\operatorname{KL}(\mathcal{N}(x, 1) \| \mathcal{N}(0, 1)) > 0", X),
    "maximum too low": (r"\max_{x} (2 x - x^2) = 0.999", X),
    "maximum too high": (r"\max_{x > 0} x \exp(-x) = \frac{1}{2}", X),
    "quadratic minimum too low": (r"\min_{v} (v^\top A v + 1) = 0", V, A + DEFINITE),
    "last digit": (r"\pi \approx 3.143",),
    "order": (r"|x| = x + O(x^2)", X),
}

TRUE = {
    "involution": ("(I + A)^2 = 2 (I + A)", A, "A^2 = I"),
    "even sizes only": ("A^{-1} = -A", A, "A^2 = -I"),
    "irrational point": ("x^4 = 4", X, "x^2 = 2"),
    "transcendental assumption": (r"\log(y) = x", XY, r"y = \exp(x)"),
    "sliver": ("x y < 0.25", XY, "x + y < 1", "x > 0.4999", "y > 0.4999"),
    "defined on a sliver": (r"\arcsin(1000 x - 5000) + \arccos(1000 x - 5000) = \frac{\pi}{2}", X),
    "tight": (ENTROPY + r" \le \log(T)", *SIMPLEX),
    "strict but ever closer": (r"\tanh(x) < 1", X),
    "strict off a hole": (r"\log(x) < x - 1", X, "x > 0", r"x \ne 1"),
    "Loewner": (r"B^{-1} \succeq A^{-1}", AB + DEFINITE, r"A \succeq B"),
    "stationary": (r"f(y) \ge f(x)", F + r" \text{ convex}", XY, "f'(x) = 0"),
    "almost surely": (r"z \ne x", X, r"z \sim \mathcal{N}(x, 1)"),
    "removable gap": (r"x + 1 = \frac{x^2 - 1}{x - 1}", X),
    "one-sided order": (r"|x| = x + O(x^2)", X, "x > 0"),
    "minimum": (r"\min_{x > 0} (x + \frac{y}{x}) = 2 \sqrt{y}", XY, "y > 0"),
    "maximum close to the bounds": (r"\max_{x > 0} x \exp(-x) = \exp(-1)", X),
    "integer optimizer": (r"\arg\min_{k} (k - 0.6)^2 = 1", r"k \in \mathbb{Z}"),
    "last digit": (r"\pi \approx 3.142",),
}


@pytest.mark.parametrize("name", FALSE)
def test_refutes(name):
    assert isinstance(find(*FALSE[name]), Counterexample)


@pytest.mark.parametrize("name", TRUE)
def test_supports(name):
    found = find(*TRUE[name])
    assert isinstance(found, Support)
    assert not found.gaps
    assert not found.only_at_one


@pytest.mark.parametrize(
    ("check", "lines"),
    [
        ("x = 1", [X, "x^2 < 0"]),
        (r"x^2 + 1 = 0 \implies x = 5", [X]),
        ("A = 0", [A + r" \text{ positive definite, skew-symmetric}"]),
        (r"\sin(x) < 1", [X]),  # it fails only at irrational points, where balls cannot tell
    ],
)
def test_never_supports_what_is_vacuous_or_doubtful(check, lines):
    assert isinstance(find(check, *lines), NoEvidence)


def test_names_what_is_never_defined():
    assert latex(find(r"\log(-1 - x^2) = 0", X).undefined).startswith(r"\log")


@pytest.mark.parametrize(
    ("check", "lines"),
    [
        (r"x = \exp(\log(x))", [X, "x > -0.001"]),
        (r"n + 1 = \frac{n^2 - 1}{n - 1}", [N]),
        (r"W^{+} = (W^\top W)^{-1} W^\top", [W]),
    ],
)
def test_reports_a_right_side_that_is_undefined_on_more_than_a_thin_set(check, lines):
    assert find(check, *lines).gaps


def test_reports_a_subject_that_exists_only_at_size_one():
    assert find(r"(v v^\top)^{-1} = \frac{v v^\top}{\|v\|^4}", V).only_at_one == ("n",)


@pytest.mark.parametrize(
    ("check", "kind"),
    [
        (r"(x - y)^2 = x^2 - 2 x y + \text{const}", Support),
        (r"(x - y)^2 = x^2 + \text{const}", Counterexample),
        (r"|x - 500| = -x + \text{const}", Counterexample),
        (r"\exp(x + y) \propto \exp(x)", Support),
        (r"|x| \propto x", Counterexample),
        (r"y x \propto x", Counterexample),  # the factor may be zero
    ],
)
def test_varies_only_wrt(check, kind):
    assert isinstance(find(check, XY, wrt=["x"]), kind)


def test_a_counterexample_is_small_and_its_sides_are_right():
    found = find("A B = B A", AB, effort=Effort.GLANCE)
    a, b = numbers(found.values["A"]), numbers(found.values["B"])
    assert found.values["n"] == 2
    assert all(x.denominator == 1 and abs(x) <= 2 for x in (*a.flat, *b.flat))
    assert (numbers(found.left) == a @ b).all()
    assert (numbers(found.right) == b @ a).all()


def test_assumptions_survive_shrinking():
    found = find(r"A = A^\top", A, "A^2 = A")
    a = numbers(found.values["A"])
    assert (a @ a == a).all()
    assert (a != a.T).any()


def test_inexact_equalities_agree_to_fifty_digits():
    assert find(r"\exp(x) \exp(y) = \exp(x + y)", XY, effort=Effort.CONFIRM).digits >= 50


def test_a_confirmation_tries_size_one_and_both_orders():
    check = r"\operatorname{tr}(W^\top W) = \|W\|_F^2"
    sizes = find(check, W, effort=Effort.CONFIRM).sizes
    assert {"n": 1, "d": 1} in sizes
    assert {(s["n"] > s["d"]) - (s["n"] < s["d"]) for s in sizes} == {-1, 0, 1}


def test_follows_hints_but_checks_them():
    check = r"|x - 123 \cdot 457 - 89| \ge 10^{-9}"
    hinted = find(check, X, effort=Effort.GLANCE, hints=[{"x": Fraction(56300)}])
    assert hinted.values == {"x": "56300"}
    assert isinstance(find("x > 0", X, "x > 1", hints=[{"x": Fraction(-1)}]), Support)


def test_screens_other_statements_at_a_counterexample():
    point = find(r"(A B)^\top = A^\top B^\top", AB).point
    assert holds_at(*read(r"(A B)^\top = B^\top A^\top", [AB]), point) is True
    assert holds_at(*read(r"(A B)^\top = A^\top B^\top", [AB]), point) is False
    assert holds_at(*read(r"(A - A)^{-1} = B", [AB]), point) is None


def test_satisfiable_needs_a_point():
    assert satisfiable(read("x = y", [XY, "x y = 7", "x > 100"])[1])
    assert not satisfiable(read("x = y", [XY, "x y = 7", "x = 0"])[1])


PROPERTIES = {
    "symmetric": lambda a: np.allclose(a, a.T),
    "skew-symmetric": lambda a: np.allclose(a, -a.T),
    "diagonal": lambda a: np.allclose(a, np.diag(np.diag(a))),
    "orthogonal": lambda a: np.allclose(a.T @ a, np.eye(len(a))),
    "invertible": lambda a: np.linalg.matrix_rank(a) == len(a),
    "positive definite": lambda a: np.allclose(a, a.T) and np.linalg.eigvalsh(a)[0] > 0,
    "positive semidefinite": lambda a: np.allclose(a, a.T) and np.linalg.eigvalsh(a)[0] > -1e-9,
    "lower triangular": lambda a: np.allclose(a, np.tril(a)),
    "upper triangular": lambda a: np.allclose(a, np.triu(a)),
    "permutation": lambda a: np.allclose(a.T @ a, np.eye(len(a))) and (a >= 0).all(),
}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sets(st.sampled_from(sorted(PROPERTIES)), min_size=1, max_size=3))
def test_points_have_any_combination_of_properties(names):
    statement, context = read("A = A", [A + r" \text{ " + ", ".join(sorted(names)) + "}"])
    found = points(context, 3)
    assert found or "skew-symmetric" in names  # the identity has all the others
    for point in found:
        matrix = np.array(value_at(statement.args[0], context, point), dtype=float)
        assert all(PROPERTIES[name](matrix) for name in names)
