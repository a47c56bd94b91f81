"""Bounds that declare, finite sets, dots, counts, double signs and short forms of probability."""

import pytest

import derive
from derive.claim import Question
from derive.read import ReadError, describe

BOUNDS = ("a, b > 0", "0 < p, q < 1", r"0 \le \beta < 1", r"n \ge 1", r"0 < \mu \le L")
NUMBERS = (
    r"x, y \in \mathbb{R}^n",
    r"a, b, t \in \mathbb{R}",
    r"0 < \gamma < 1",
    r"m \in \mathbb{N}_0",
    r"r \in [n]",
    r"A \in \mathbb{R}^{d \times d}",
    r"w \in \Delta^{K-1}",
    r"z_i := x_i / n",
)
PROCESS = (
    r"\mathcal{S}, \mathcal{A} \text{ finite}",
    r"s, s' \in \mathcal{S}",
    r"a, b \in \mathcal{A}",
    r"P(s' \mid s, a) \text{ density}",
    r"\pi(a \mid s) \text{ density}",
    r"r : \mathcal{S} \times \mathcal{A} \to \mathbb{R}",
    r"W : \mathcal{S} \to [0, 1]",
    r"V(s) := \sum_{a \in \mathcal{A}} \pi(a \mid s) r(s, a)",
    r"x \in \mathbb{R}^n",
)
JOINT = (r"x, y, z \in \mathbb{R}", r"p(x, y, z) \text{ density}", r"x \perp y \mid z")
SINGLE = (r"x, y \in \mathbb{R}", r"p(x) \text{ density}")
SEQUENCE = (r"x_t \in \mathbb{R} \text{ for } t \in [n]", r"p(x_1, \dots, x_n) \text{ density}")


def canonical(check, given):
    return describe(Question(check, given)).canonical


@pytest.mark.parametrize(
    ("short", "long"),
    [
        (r"x_1 + x_2 + \dots + x_n", r"\sum_{i=1}^n x_i"),
        (r"x_1 + \cdots + x_{n-1} + x_n", r"\sum_{i=1}^n x_i"),
        (r"x_n + \dots + x_r", r"\sum_{i=r}^n x_i"),
        (r"x_1 / n + \dots + x_n / n", r"\sum_{i=1}^n x_i / n"),
        (r"z_1 + \dots + z_n", r"\sum_{i=1}^n z_i"),
        (r"a + x_1 y_1 + \ldots + x_n y_n + b", r"a + (\sum_{i=1}^n x_i y_i) + b"),
        (r"(1 - x_1) \cdots (1 - x_n)", r"\prod_{i=1}^n (1 - x_i)"),
        (r"1 + 3 + \dots + (2 n - 1)", r"\sum_{i=1}^n (2 i - 1)"),
        (r"n (n - 1) \cdots (n - r + 1)", r"\prod_{i=1}^r (n - i + 1)"),
        (r"1 + \gamma + \gamma^2 + \dots", r"\sum_{i=0}^\infty \gamma^i"),
        (r"1 - \gamma + \gamma^2 - \dots", r"\sum_{i=0}^\infty (-1)^i \gamma^i"),
        (r"\#\{ i : x_i > a \}", r"\sum_{i=1}^n \mathbb{1}[x_i > a]"),
        (r"|\{ i \in [n] \mid |x_i| > a \}|", r"\sum_{i=1}^n \mathbb{1}[|x_i| > a]"),
        (r"\phi(a)", r"\mathcal{N}(a \mid 0, 1)"),
    ],
)
def test_a_short_form_reads_as_its_long_one(short, long):
    assert canonical(f"{short} = t", NUMBERS) == canonical(f"{long} = t", NUMBERS)


def test_a_bound_declares_as_a_line_would():
    stated = (r"a \in \mathbb{R}", r"n \in \mathbb{Z}")
    bounds, check = ("a > 0", r"n \ge 2"), r"\sum_{i=1}^n a > a"
    assert canonical(check, bounds) == canonical(check, stated + bounds)


@pytest.mark.parametrize(
    ("given", "true", "false"),
    [
        (BOUNDS, "p q < 1", "p + q < 1"),
        (BOUNDS, r"\mu / L \le 1", r"\beta > 0"),
        (BOUNDS, r"1 + a + \dots + a^n > 1", r"(n - 1)(n - 2) \ge 0"),
        (
            ("t > 0", r"x \in \mathbb{R}^n"),
            r"t + \sum_{t=1}^n x_t^2 > 0",
            r"t + \sum_{t=1}^n x_t^2 \ge 1",
        ),
        ((r"a_i > 0 \text{ for } i \in [n]",), r"\forall i \in [n]: a_i > 0", r"a_1 \ge 1"),
        (NUMBERS, r"\sum_k w_k = 1", "w_1 < 1"),
        (NUMBERS, r"(I - A)(I + A + \dots + A^{m-1}) = I - A^m", r"1 + 2 + \dots + m \ge 1"),
        (NUMBERS, r"x_1^2 + x_2^2 + \dots + x_n^2 \ge 0", r"x_1 + x_2 + \dots + x_n = x_1 + x_n"),
        (NUMBERS, r"(a \pm b)(a \mp b) = a^2 - b^2", r"(a \pm b)^2 = a^2 + 2 a b + b^2"),
        (NUMBERS, r"t = \pm a \implies t^2 = a^2", r"t = \pm a \implies t = a"),
        (NUMBERS, r"\Phi(a) + \Phi(-a) = 1", r"\phi(0) = \frac{1}{2 \pi}"),
        (PROCESS, r"\sum_s W(s) \le |\mathcal{S}|", r"\sum_s W(s) \le |\mathcal{A}|"),
        (PROCESS, r"\sum_a \pi(a \mid s) (r(s, a) - V(s)) = 0", "V(s') = V(s)"),
        (PROCESS, r"\sum_{s'} P(s' \mid s, a) = 1", r"\sum_s P(s' \mid s, a) = 1"),
        (PROCESS, r"\sum_{s'} P(s' \mid s, a) W(s') - W(s) \le 1", r"W(s) = W(s')"),
        (PROCESS, r"\sqrt{2 \pi} \pi(a \mid s) > 0", r"\pi(b \mid s) = \pi(a \mid s)"),
        (JOINT, r"p(x \mid y, z) = p(x \mid z)", r"x \perp y"),
        (JOINT, r"\langle 1 \rangle_{p(z)} = 1", r"\langle z \rangle_{p(z)} = 0"),
        (SINGLE, r"\int p(x) p(y) dx = p(y)", "p(y) = p(x)"),
        (
            SEQUENCE,
            r"p(x_1, \dots, x_n) = \prod_{t=1}^n p(x_t \mid x_1, \dots, x_{t-1})",
            r"p(x_1, \dots, x_n) = p(x_1) \cdots p(x_n)",
        ),
    ],
)
def test_a_claim_and_its_false_neighbour(given, true, false):
    assert derive.check(true, given).verdict == "proved"
    assert derive.check(false, given).verdict == "refuted"


@pytest.mark.parametrize(
    ("given", "check", "mention"),
    [
        ((r"x \in \mathbb{R}^n", r"\|x\| \le R"), r"R \ge 0", "`R` is not declared"),
        ((r"\epsilon \in \mathbb{R}", r"\varepsilon > 0"), r"\epsilon > 0", "not declared"),
        ((r"x_i \in \mathbb{R} \text{ for } i \in [n]", "x > 0"), "x_1 > 0", "not declared"),
        ((r"w \in \Delta^K",), "w_1 > 0", "how many entries"),
        (NUMBERS, r"x_1 + x_3 + \dots + x_n = 0", "no pattern"),
        (NUMBERS, r"x_1 - x_2 + x_3 + \dots + x_n = 0", "no pattern"),
        (NUMBERS, r"x_1 + x_2 + x_3 + \dots = 0", "no pattern"),
        (NUMBERS, r"1 + \dots + 1 = n", "no pattern"),
        (NUMBERS, r"1 + t + t^2 / 2 + \dots = e^t", "no pattern"),
        (NUMBERS, r"1 + 2 + \dots + 2^n = 0", "several patterns"),
        (NUMBERS, r"1 + t + t^2 + \dots + O(t^3) = 0", "last term"),
        (NUMBERS, r"a / x_1 \cdots x_n = 0", r"\frac"),
        (NUMBERS, r"\#\{ x_i : x_i > 0 \} \le n", "Count indices"),
        (NUMBERS, r"t^2 = a^2 \implies t = \pm a", "one sign or the other"),
        (NUMBERS, r"t \ne \pm 1 \implies t^2 \ne 1", "one sign or the other"),
        (PROCESS, "s + 1 > 1", "no number"),
        (PROCESS, r"s \le s'", "no number"),
        (PROCESS, r"\sum_u W(u) x_u = 1", "no number"),
        (PROCESS, "s = a", "must stand here"),
        (PROCESS, r"W(1) \le 1", "must stand here"),
        (PROCESS, r"\delta_{s a} = 0", "must stand here"),
        (PROCESS, r"\sum_{s \in \mathcal{A}} P(s' \mid s, a) = 1", "must stand here"),
        (PROCESS, r"\int_0^1 W(s) ds = 1", "Only a sum"),
        (PROCESS, r"\pi r(s, a) = 3", "needs its argument"),
        ((*PROCESS, "r(s, a) > 0"), "V(s) > 0", "runs over its whole set"),
        ((*JOINT, r"q(x, y, z) \text{ density}"), r"y \perp x \mid z", "one density"),
        (JOINT, r"x \perp y \implies y \perp x", "all points at once"),
        ((r"x \in (0, 1)", r"y \in \mathbb{R}", r"p(x) \text{ density}"), "p(y) > 0", "outside"),
    ],
)
def test_what_is_unclear_is_an_error(given, check, mention):
    with pytest.raises(ReadError) as caught:
        describe(Question(check, given))
    assert mention in caught.value.message


def test_a_set_is_printed_by_its_name():
    check = r"\sum_{s \in \mathcal{S}} W(s) \le \max_{a \in \mathcal{A}} \pi(a \mid s')"
    assert describe(Question(check, PROCESS)).statement.replace(" _ ", "_") == check


@pytest.mark.parametrize("given", [(), (r"t \in \mathbb{R}",)])
def test_the_imaginary_unit_is_not_taken_for_a_real(given):
    result = derive.check(r"e^{i t} = \cos t + i \sin t", given)
    assert result.verdict == "error"
    assert "Complex numbers are not supported" in result.message
    assert not result.missing
