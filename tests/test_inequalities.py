"""Inequalities, the Loewner order and optima."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from one_sided import is_proved, read, verdict

from derive import numeric, symbolic
from derive.evidence import Counterexample
from derive.symbolic import order

TRUE = [
    (r"x \in \mathbb{R}", r"e^x \ge 1 + x"),
    (r"x \in \mathbb{R}", r"\log(1 + e^x) > \max(x, 0)"),
    (r"x \in \mathbb{R}", r"\log(1 + e^x) \le \max(x, 0) + \log 2"),
    (r"x \in \mathbb{R}", r"\frac{1}{1 + e^{-x}} (1 - \frac{1}{1 + e^{-x}}) \le \frac{1}{4}"),
    (r"x \in \mathbb{R}; x \ge 0", r"\sin x \ge x - \frac{x^3}{6}"),
    (r"x \in \mathbb{R}; x > 0", r"x \log x \ge -\frac{1}{e}"),
    (r"p, q \in (0, 1)", r"p \log \frac{p}{q} + (1 - p) \log \frac{1 - p}{1 - q} \ge 2 (p - q)^2"),
    (r"p, q \in (0, 1)", r"\arg\max_{q} (p \log q + (1 - p) \log(1 - q)) = p"),
    (r"a, b \in \mathbb{R}", r"|a + b| \le |a| + |b|"),
    (r"a, b \in \mathbb{R}; a > 0; b > 0", r"\min_{x > 0} (a x + \frac{b}{x}) = 2 \sqrt{a b}"),
    (r"x \in \mathbb{R}; x > -1; n \in \mathbb{N}", r"(1 + x)^n \ge 1 + n x"),
    (r"n \in \mathbb{N}", r"\sum_{k=1}^n \frac{1}{\sqrt{k}} \le 2 \sqrt{n}"),
    (r"x, y \in \mathbb{R}^n", r"\|x + y\| \le \|x\| + \|y\|"),
    (r"x, y \in \mathbb{R}^n", r"|x^\top y| \le \|x\| \|y\|"),
    (
        r"x, y \in \mathbb{R}^n",
        r"(\sum_{i=1}^n x_i y_i)^2 \le (\sum_{i=1}^n x_i^2) (\sum_{i=1}^n y_i^2)",
    ),
    (r"x, y \in \mathbb{R}^n", r"\log \sum_{i=1}^n e^{x_i} \ge x_1"),
    (r"x, y, z \in \mathbb{R}^n", r"\|x + y + z\|^2 \le 3 (\|x\|^2 + \|y\|^2 + \|z\|^2)"),
    (
        r"x, y \in \mathbb{R}^n; S \in \mathbb{R}^{n \times n} \text{ positive definite}",
        r"(x^\top y)^2 \le (x^\top S x) (y^\top S^{-1} y)",
    ),
    (
        r"x, y \in \mathbb{R}^n; S \in \mathbb{R}^{n \times n} \text{ positive definite}",
        r"\lambda_1(S) \|x\|^2 \le x^\top S x",
    ),
    (
        r"x, y \in \mathbb{R}^n; S \in \mathbb{R}^{n \times n} \text{ positive definite}",
        r"\min_{x} (\frac{1}{2} x^\top S x - y^\top x) = -\frac{1}{2} y^\top S^{-1} y",
    ),
    (
        r"x, y \in \mathbb{R}^n; S \in \mathbb{R}^{n \times n} \text{ positive definite}",
        r"\log \det S \le \operatorname{tr}(S) - n",
    ),
    (
        r"x, y \in \mathbb{R}^n; S \in \mathbb{R}^{n \times n} \text{ positive definite}",
        r"S + S^{-1} \succeq 2 I",
    ),
    (
        r"S \in \mathbb{R}^{n \times n} \text{ symmetric}; x \in \mathbb{R}^n",
        r"\max_{\|x\| = 1} x^\top S x = \lambda_n(S)",
    ),
    (
        r"A, B \in \mathbb{R}^{n \times n} \text{ positive definite}; A \succeq B",
        r"B^{-1} \succeq A^{-1}",
    ),
    (
        r"A, B \in \mathbb{R}^{n \times n} \text{ positive definite}; A \succeq B",
        r"\det A \ge \det B",
    ),
    (
        r"A, B \in \mathbb{R}^{n \times n} \text{ positive definite}",
        r"\operatorname{tr}(B^{-1} A) - n + \log \det B - \log \det A \ge 0",
    ),
    (
        r"A, B \in \mathbb{R}^{n \times n} \text{ positive definite}",
        r"\arg\min_{A} (\log \det A + \operatorname{tr}(A^{-1} B)) = B",
    ),
    (r"A, B \in \mathbb{R}^{m \times n}; x \in \mathbb{R}^n", r"\|A x\| \le \|A\|_F \|x\|"),
    (
        r"A, B \in \mathbb{R}^{m \times n}; x \in \mathbb{R}^n",
        r"\operatorname{rank}(A^\top B) \le \operatorname{rank}(A)",
    ),
    (
        r"W \in \mathbb{R}^{n \times k}; W^\top W = I; x \in \mathbb{R}^n; S \in "
        r"\mathbb{R}^{n \times n} \text{ positive semidefinite}",
        r"\|W^\top x\| \le \|x\|",
    ),
    (
        r"X \in \mathbb{R}^{n \times p}; y \in \mathbb{R}^n; w \in \mathbb{R}^p; c \in "
        r"\mathbb{R}; c > 0",
        r"\arg\min_w (\|y - X w\|^2 + c \|w\|^2) = (X^\top X + c I)^{-1} X^\top y",
    ),
    (
        r"x_t \in \mathbb{R} \text{ for } t = 1, \dots, N; m, s \in \mathbb{R}; \bar x := "
        r"\frac{1}{N} \sum_{t=1}^N x_t",
        r"\sum_{t=1}^N (x_t - m)^2 \ge \sum_{t=1}^N (x_t - \bar x)^2",
    ),
    (
        r"p_t, q_t \in (0, \infty) \text{ for } t = 1, \dots, N; \sum_{t=1}^N p_t = 1; "
        r"\sum_{t=1}^N q_t = 1",
        r"-\sum_{t=1}^N p_t \log p_t \le \log N",
    ),
    (
        r"p_t, q_t \in (0, \infty) \text{ for } t = 1, \dots, N; \sum_{t=1}^N p_t = 1; "
        r"\sum_{t=1}^N q_t = 1",
        r"\sum_{t=1}^N p_t \log q_t \le \sum_{t=1}^N p_t \log p_t",
    ),
    (
        r"x_t \in (0, \infty) \text{ for } t = 1, \dots, N",
        r"(\prod_{t=1}^N x_t)^{1/N} \le \frac{1}{N} \sum_{t=1}^N x_t",
    ),
    (
        r"f : \mathbb{R}^n \to \mathbb{R} \text{ convex}; x, y \in \mathbb{R}^n; a \in (0, " r"1)",
        r"f(a x + (1 - a) y) \le a f(x) + (1 - a) f(y)",
    ),
    (
        r"f : \mathbb{R}^n \to \mathbb{R} \text{ convex}; x, y \in \mathbb{R}^n; a \in (0, " r"1)",
        r"\nabla f(x) = 0 \implies f(x) \le f(y)",
    ),
    (r"f : \mathbb{R} \to \mathbb{R} \text{ convex}; x \in \mathbb{R}", r"f''(x) \ge 0"),
    (r"a, b \in \mathbb{R}", r"\arg\min_{x, y} ((x - a)^2 + (x + y - b)^2) = (a, b - a)"),
    (r"a, b \in \mathbb{R}", r"\max_x (a x - x^2) = \frac{a^2}{4}"),
    (r"", r"\log 2 \approx 0.693"),
    (r"x \in \mathbb{R}", r"\log(1 + x) = x - \frac{x^2}{2} + O(x^3)"),
    (
        r"A, B \in \mathbb{R}^{n \times n}; c \in \mathbb{R}",
        r"(A + c B)^{-1} = A^{-1} - c A^{-1} B A^{-1} + O(c^2)",
    ),
    (
        r"S \in \mathbb{R}^{n \times n} \text{ positive definite}; A \in \mathbb{R}^{n "
        r"\times n} \text{ positive semidefinite}",
        r"\det(I + S A) > 0",
    ),
    (
        r"S \in \mathbb{R}^{n \times n} \text{ positive definite}; A \in \mathbb{R}^{n "
        r"\times n} \text{ positive semidefinite}",
        r"\operatorname{tr}(S A) \le \lambda_n(S) \operatorname{tr}(A)",
    ),
    (
        r"L \in \mathbb{R}^{n \times n} \text{ lower triangular, invertible}",
        r"\prod_{i=1}^n |L_{ii}| > 0",
    ),
    (r"L \in \mathbb{R}^{n \times n} \text{ lower triangular, invertible}", r"L L^\top \succ 0"),
    (
        r"A \in \mathbb{R}^{m \times m} \text{ positive definite}; B \in \mathbb{R}^{m "
        r"\times n}; D \in \mathbb{R}^{n \times n} \text{ symmetric}; D \succ B^\top "
        r"A^{-1} B",
        r"\begin{bmatrix} A & B \\ B^\top & D \end{bmatrix} \succ 0",
    ),
    (
        r"A \in \mathbb{R}^{m \times m} \text{ symmetric}; B \in \mathbb{R}^{m \times n}; "
        r"D \in \mathbb{R}^{n \times n} \text{ symmetric}; \begin{bmatrix} A & B \\ B^\top "
        r"& D \end{bmatrix} \succ 0",
        r"D - B^\top A^{-1} B \succ 0",
    ),
    (
        r"S \in \mathbb{R}^{n \times n} \text{ positive definite}; w, a \in \mathbb{R}^n; "
        r"a \ne 0",
        r"\arg\min_{w : a^\top w = 1} w^\top S w = \frac{S^{-1} a}{a^\top S^{-1} a}",
    ),
    (
        r"S \in \mathbb{R}^{n \times n} \text{ positive definite}; w, a \in \mathbb{R}^n; "
        r"a \ne 0",
        r"\max_{\|w\| \le 1} a^\top w = \|a\|",
    ),
    (
        r"S \in \mathbb{R}^{n \times n} \text{ positive definite}; w, a \in \mathbb{R}^n; "
        r"a \ne 0",
        r"\min_{w \ne 0} \frac{w^\top S w}{w^\top w} = \lambda_1(S)",
    ),
    (
        r"c, p \in \mathbb{R}^K; c_k > 0 \text{ for } k = 1, \dots, K; p_k > 0 \text{ for "
        r"} k = 1, \dots, K; \sum_{k=1}^K p_k = 1",
        r"\arg\max_p \sum_{k=1}^K c_k \log p_k = \frac{c}{\sum_{k=1}^K c_k}",
    ),
    (
        r"x_t \in \mathbb{R}^n \text{ for } t = 1, \dots, N; m \in \mathbb{R}^n; S \in "
        r"\mathbb{R}^{n \times n} \text{ positive definite}",
        r"\|\sum_{t=1}^N x_t\|^2 \le N \sum_{t=1}^N \|x_t\|^2",
    ),
    (
        r"m, s \in \mathbb{R}; s > 0",
        r"\operatorname{H}[\mathcal{N}(m, s^2 + 1)] > \operatorname{H}[\mathcal{N}(m, " r"s^2)]",
    ),
    (r"m, s \in \mathbb{R}; s > 0", r"\log(1 + e^{-m}) \le e^{-m}"),
    (
        r"g, x, y \in \mathbb{R}^n; L, h \in \mathbb{R}; L > 0; h > 0; h \le \frac{1}{L}",
        r"\|x - y\|^2 = 0 \iff x = y",
    ),
    (
        r"S \in \mathbb{R}^{n \times n} \text{ symmetric}; a, b \in \mathbb{R}; S \succeq "
        r"a I; b I \succeq S; x \in \mathbb{R}^n",
        r"\lambda_n(S) \le b",
    ),
    (
        r"g \in (0, 1); r_t \in (-1, 1) \text{ for } t = 0, \dots, T",
        r"|\sum_{t=0}^{T} g^t r_t| \le \frac{1}{1 - g}",
    ),
    (
        r"b_t \in (0, 1) \text{ for } t = 1, \dots, T",
        r"\prod_{t=1}^{T} (1 - b_t) \le \exp(-\sum_{t=1}^{T} b_t)",
    ),
    (
        r"f : \mathbb{R} \to \mathbb{R} \text{ increasing}; x, y \in \mathbb{R}",
        r"(f(x) - f(y)) (x - y) \ge 0",
    ),
    (
        r"f : \mathbb{R} \to \mathbb{R} \text{ concave}; x_t \in \mathbb{R} \text{ for } t "
        r"= 1, \dots, N",
        r"f(\frac{1}{N} \sum_{t=1}^N x_t) \ge \frac{1}{N} \sum_{t=1}^N f(x_t)",
    ),
    (r"A \in \mathbb{R}^{m \times n}; n < m", r"\det(A A^\top) = 0"),
    (
        r"K \in \mathbb{R}^{n \times n} \text{ positive definite}; G \in \mathbb{R}^{n "
        r"\times n} \text{ positive semidefinite}",
        r"(I + K G)^{-1} K \succeq 0",
    ),
]
FALSE = [
    (r"A, B \in \mathbb{R}^{n \times n} \text{ positive definite}; A \succeq B", r"A \succ B"),
    (r"x \in \mathbb{R}", r"e^x > 1 + x"),
    (r"x \in \mathbb{R}", r"e^x \ge 1 + x + \frac{x^2}{2}"),
    (r"x \in \mathbb{R}", r"\arg\min_x (x^4 - 2 x^2) = 0"),
    (r"x \in \mathbb{R}", r"\arg\max_{x > 0} (-x) = 0"),
    (r"x \in \mathbb{R}", r"\min_x e^x = 0"),
    (
        r"x \in \mathbb{R}",
        r"\frac{d}{dx} \begin{cases} 0 & x = 0 \\ x & \text{otherwise} \end{cases} \le "
        r"\begin{cases} 0 & x = 0 \\ 1 & \text{otherwise} \end{cases}",
    ),
    (r"x \in \mathbb{R}; x \ne 0", r"\arctan x + \arctan \frac{1}{x} \ge 0"),
    (
        r"x \in \mathbb{R}^n; S \in \mathbb{R}^{n \times n} \text{ positive definite}",
        r"x^\top S x > 0",
    ),
    (r"A \in \mathbb{R}^{n \times n}", r"A^\top A \succ 0"),
    (r"A, B \in \mathbb{R}^{n \times n} \text{ positive definite}", r"A B + B A \succeq 0"),
    (
        r"A, B, C \in \mathbb{R}^{n \times n} \text{ positive definite}",
        r"\operatorname{tr}(A B C) \ge 0",
    ),
    (
        r"x_t \in \mathbb{R} \text{ for } t = 1, \dots, N; x_t > 0 \text{ for } t = 2, "
        r"\dots, N",
        r"\sum_{t=1}^N x_t > 0",
    ),
    (r"x_t \in (0, 1) \text{ for } t = 1, \dots, N", r"\sum_{t=2}^N x_t > 0"),
    (r"x_t \in (0, 1) \text{ for } t = 1, \dots, N", r"\prod_{t=2}^N x_t < 1"),
    (r"f : \mathbb{R} \to \mathbb{R} \text{ convex}; x \in \mathbb{R}", r"f''(x) > 0"),
    (r"n \in \mathbb{N}", r"\min_{n} (n - \frac{3}{2})^2 = 0"),
    (r"z \sim \mathcal{N}(-1, 1)", r"z \le 0 \lor \mathbb{E}[z] > 0"),
    (r"", r"\pi \approx 3.15"),
    (r"x \in \mathbb{R}", r"\log(1 + x) = x - \frac{x^2}{2} + O(x^4)"),
    (r"x \in \mathbb{R}", r"|x| = 0 + O(x^2)"),
]


@pytest.mark.parametrize(("given", "statement"), TRUE)
def test_true_claims_are_proved(given, statement):
    assert verdict(statement, given) == "proved"


@pytest.mark.parametrize(("given", "statement"), FALSE)
def test_the_prover_alone_passes_no_false_claim(given, statement):
    assert not is_proved(statement, given)


@pytest.mark.parametrize(
    ("lines", "is_contradictory"),
    [
        (r"x \in \mathbb{R}; x^2 < 0", True),
        (r"k \in \mathbb{N}; 2 k = 3", True),
        (r"x \in \mathbb{R}; e^x < x", True),
        (r"x \in \mathbb{R}^{n \times n} \text{ positive definite, skew-symmetric}", True),
        (r"x \in \mathbb{R}^{2 \times 3}; x^\top x = I", True),
        (r"x \in \mathbb{R}^{3 \times 2}; x^\top x = I", False),
        (r"x \in \mathbb{R}; x^2 \le 0", False),
        (
            r"x_t \in \mathbb{R} \text{ for } t = 2, \dots, T; "
            r"x_t^2 < 0 \text{ for } t = 2, \dots, T",
            False,
        ),
    ],
)
def test_contradictory_assumptions(lines, is_contradictory):
    subject = "T" if "x_t" in lines else lines[0]
    assert order.contradictory(read(f"{subject} = {subject}", lines)[1]) is is_contradictory


def test_z3_suggests_a_point_in_a_narrow_dip():
    (point,) = symbolic.models(*read(r"(x - 700)^2 \ge 10^{-12}", r"x \in \mathbb{R}"))
    assert abs(point["x"] - 700) < Fraction(1, 10**6)


FORMS = [
    *("(@ + @)", "(@ - @)", r"(@ \cdot @)", r"\frac{@}{@}", r"\max(@, @)", r"\lvert @ \rvert"),
    *("(@)^2", "(@)^{-1}", "(@)^n", r"\sqrt{@}", r"\exp(@)", r"\log(@)", r"\sin(@)", r"\tanh(@)"),
]
RANGES = [r"\mathbb{R}", "(0, 1)", "[0, 1]", "(-1, 1)", r"[1, \infty)", r"(-\infty, 0]"]


def filled(form, a, b):
    return form.replace("@", a, 1).replace("@", b, 1)


SCALARS = st.recursive(
    st.sampled_from(["x", "y", "n", "1", "2"]),
    lambda parts: st.builds(filled, st.sampled_from(FORMS), parts, parts),
    max_leaves=5,
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    SCALARS,
    st.sampled_from([">", r"\ge", "<", r"\le"]),
    st.sampled_from("01x"),
    *[st.sampled_from(RANGES)] * 2,
)
def test_an_evident_sign_has_no_counterexample(left, relation, right, x, y):
    problem = read(f"{left} {relation} {right}", rf"x \in {x}; y \in {y}; n \in \mathbb{{N}}")
    if order.evident(*problem):
        assert not isinstance(numeric.search(*problem, numeric.Effort.CONFIRM), Counterexample)
