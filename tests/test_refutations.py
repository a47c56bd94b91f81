"""A refutation is certain, the search reaches where false claims hide, and neither has a past."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from flint import ctx
from one_sided import read

from derive.evidence import Counterexample, NoEvidence, Support
from derive.numeric import Effort, new_session, search
from derive.numeric.evaluate import work_done

X = r"x \in \mathbb{R}"
A = r"a \in \mathbb{R}"
N = r"n \in \mathbb{N}"
V = r"v \in \mathbb{R}^n"
M = r"M \in \mathbb{R}^{n \times n}"
Z = r"z \sim \mathcal{N}(0, 1)"
P = X + r"; p(x) \text{ density}"
F = r"f : \mathbb{R} \to \mathbb{R}"
RANDOM = r"Y \in \mathbb{R} \text{ random}"
BOX = r"v \in (0, 1)^n; p(v) \text{ density}"
FAR_TERM = r"\sum_{k=1}^\infty (\frac{1}{k!} + e^{-(k - 3000)^2})"
EACH = r" \text{ for } i = 1, \dots, n"

TRUE = {
    "far bump": (r"\int_0^\infty (e^{-x^3} + e^{-(\log(x) - 30)^2} / x) \, dx > 2.5", ""),
    "far bump with no vertex": (
        r"\int_{-\infty}^\infty (\frac{1}{\cosh(x)} + \frac{1}{\cosh(x - 700)}) \, dx = 2 \pi",
        "",
    ),
    "far term": (r"\sum_{k=1}^\infty (\frac{1}{k^2} + e^{-(k - 3000)^2}) > 3", ""),
    "late limit": (r"\lim_{x \to \infty} \tanh(\log(\log(x)) - 50) = 1", ""),
    "tiny coefficient": (r"\lim_{x \to \infty} \frac{1}{1 + (1 - \tanh(500)) x} = 0", ""),
    "moving root": (r"\frac{d}{da} \int_0^1 \mathbb{1}[x^3 < a] \, dx > 0", r"a \in (0, 1)"),
    "moving hidden cut": (r"\frac{d}{da} \Pr[z + \tanh(z) < a] > 0", f"{A}; {Z}"),
    "moving kink": (r"\frac{d^2}{da^2} \int_0^1 \max(e^x, a) \, dx = \frac{1}{a}", r"a \in (1, 2)"),
    "cut that nears an end": (
        r"\int_0^1 \mathbb{1}[\sin(t) < x] \, dt = x + O(x^3)",
        r"x \in (0, 1)",
    ),
    "cut that goes far": (
        r"\lim_{t \to \infty} \int_1^\infty \frac{t \mathbb{1}[\log(x) + x > t]}{x^2} \, dx = 1",
        "",
    ),
    "mass that escapes": (r"\frac{d}{da} \int_0^\infty \frac{a^3}{(1 + a^2 x)^2} \, dx = 1", A),
    "ends that round alike": (r"\int_{\tanh(300)}^{\tanh(301)} \frac{1}{1 - x} \, dx > 1", ""),
    "cuts that round alike": (
        r"\int_0^2 \mathbb{1}[\tanh(300) < x] \mathbb{1}[x < \tanh(301)] \, dx > 0",
        "",
    ),
    "rates that round alike": (
        r"\lim_{t \to \infty} \frac{\tanh(300)^t}{\tanh(300)^t + \tanh(301)^t} = 0",
        "",
    ),
    "conditions that round alike": (r"\mathbb{E}[Y \mid \tanh(Y + 500)] = Y", RANDOM),
    "conditions that print alike": (r"Y \perp Y^2 \mid 1 + 10^{-20} Y", RANDOM),
    "tail of a density": (r"\mathbb{E}_{p(x)}[\max(x - 1000, 0)] > 0", P),
    "jump at a tail": (r"\operatorname{sign}(\mathbb{E}_{p(x)}[\mathbb{1}[x > 100]]) = 1", P),
    "density cancelled in an exponent": (
        r"\mathbb{E}_{p(x)}[e^{-(x - 50)^2 - \log p(x)}] = \sqrt{\pi}",
        P,
    ),
    "density cancelled in a maximum": (
        r"\int p(x) \max(1, \frac{e^{-(x - 50)^2}}{p(x)}) \, dx \ge \sqrt{\pi}",
        P,
    ),
    "range of a density": (r"\mathbb{E}_{p(x)}[x^2] \le 1", P + r"; |x| \le 1"),
    "box of a density": (r"\mathbb{E}_{p(v)}[v_1] > 0", BOX),
    "hole in a mass function": (
        r"\mathbb{E}_{p(k)}[k^2] \ge 1",
        r"k \in \mathbb{Z}; k \ne 0; p(k) \text{ density}",
    ),
    "bound on a density at each point": (
        r"\mathbb{E}_{p(x)}[\mathbb{1}[x < 0.001]] \le 0.00001",
        P + r"; 0 < x < 1; p(x) \le 10 x",
    ),
    "estimate in a bound on an integer": ("n > 2", rf"{N}; n \ge {FAR_TERM}"),
    "estimate in a bound on a mean": (
        r"\mathbb{E}[Y] > 2",
        rf"{RANDOM}; \mathbb{{E}}[Y] \ge {FAR_TERM}",
    ),
    "side that another variable blocks": ("|x| = x + O(x^2)", f"{X}; {A}; 0 < a < x"),
    "order of a tied variable": ("a = 0 + O(x^2)", f"{X}; {A}; a = x^2"),
    "unbounded ball in a spectrum": (
        r"\frac{d}{da} \int_0^1 \lambda_2(\begin{bmatrix} x & 0 \\ 0 & a \end{bmatrix}) \, dx = a",
        r"a \in (0, 1)",
    ),
}
LONG_SUMS = {
    "polynomial": (r"\lim_{n \to \infty} \frac{1}{n^4} \sum_{k=3}^{2 n} k^3 = 4", ""),
    "Riemann": (r"\lim_{n \to \infty} \frac{1}{n^2} \sum_{k=1}^n k e^{-k/n} = 1 - 2/e", ""),
    "late start": (r"\lim_{n \to \infty} \frac{1}{n} \sum_{k=1}^n \mathbb{1}[k > 500] = 1", ""),
    "empty at first": (r"\sum_{k=0}^\infty 2^{-k} \sum_{j=5}^k 1 = 2^{-3}", ""),
    "empty in the end": (r"\sum_{k=0}^\infty 2^{-k} \sum_{j=1}^{7-k} 1 = 12 + 2^{-6}", ""),
}
BOUNDED = {
    "tail": (r"\int_0^\infty e^{-x^4} \, dx = \Gamma(5/4) + 10^{-6}", ""),
    "pole": (r"\int_0^{\pi/2} \log(\sin(x)) \, dx = -\log(2)", ""),
    "wave": (r"\int_0^\infty \frac{\sin(x)}{x} \, dx = \pi", ""),
    "irrational cut": (r"\Pr[z^2 > 2] = \operatorname{erfc}(\sqrt{2})", Z),
    "slow sum": (r"\sum_{k=1}^\infty \frac{1}{k^2} = \frac{\pi^2}{8}", ""),
    "alternating sum": (r"\sum_{k=1}^\infty \frac{(-1)^k}{k} = \log(2)", ""),
    "partial sums": (r"\lim_{n \to \infty} \sum_{k=0}^n \frac{x^k}{k!} = e^{-x}", X),
    "partial products": (r"\lim_{n \to \infty} \prod_{k=2}^n (1 - 1/k^2) = 1", ""),
    "averages": (r"\lim_{n \to \infty} \frac{1}{n^3} \sum_{k=1}^n k^2 = \frac{1}{2}", ""),
    "irrational rates": (r"\lim_{t \to \infty} \frac{3^t}{2^t + 3^t} = \frac{1}{2}", ""),
    "many trials": (r"\Pr[K > 600] < 10^{-11}", r"K \sim \operatorname{Binomial}(4000, 1/8)"),
    "moments": (r"\tanh(z) \sim \operatorname{Uniform}(-1, 1)", Z),
}
DEGENERATE = {
    "factor": (r"\int_0^\infty (a - 31)^2 e^{-(a - 31)^2 t} \, dt = 1", A),
    "ratio": (r"\sum_{k=0}^\infty (a - 3 x) (1 - a + 3 x)^k = 1", f"{A}; {X}"),
    "exponent": (r"\lim_{t \to 0^+} t^{|a - 77|} = 0", A),
}
HIDDEN = {
    "equal rates": (
        r"\lim_{t \to \infty} \frac{e^{a t}}{e^{40 t} + e^{a t}} = 0",
        r"a \in (0, 40]",
    ),
    "singular shift": (r"\operatorname{rank}(v v^\top - 9 I) = n", V),
    "square of a constant": (r"\|v\| \le 45 \|v\|_\infty", V),
    "large matrix": (r"\|M\|_F \le 6 \|M\|_2", M),
    "long nilpotency": (r"M^{12} = 0 \implies M^{11} = 0", M),
    "long run near an edge": (r"\sum_{t=0}^n a^t \le 200", N + r"; a \in (0, 1)"),
    "growing entries": (
        r"\sum_{t=1}^n \frac{g_t^2}{1 + \sum_{s=1}^t g_s^2} \le 8",
        r"g_i \in \mathbb{R}" + EACH,
    ),
    "S-shaped": (r"f(1) - f(0) \le \max(f'(0), f'(1))", F + r" \text{ increasing}"),
    "nearly kinked": (r"f''(0) \le 1000 (f'(1) - f'(-1))", F + r" \text{ convex}"),
    "skewed": (r"\Pr[Y \ge \mathbb{E}[Y]] \ge 0.01", RANDOM),
    "heavy-tailed": (r"\mathbb{E}[Y^3]^2 \le 500 \mathbb{E}[Y^2]^3", RANDOM),
    "near an open end": (
        r"\mathbb{E}[\log(Y)] \ge \log(\mathbb{E}[Y]) - 20",
        r"Y \in (0, \infty) \text{ random}",
    ),
    "atom at a constant": (r"\Pr[Y = 17] = 0", RANDOM),
    "continuous": (r"\frac{d^2}{da^2} \mathbb{E}[|Y - a|] = 0", f"{A}; {RANDOM}"),
    "many dependent": (
        r"\operatorname{Var}[\frac{1}{n} \sum_{i=1}^n Y_i] \le \frac{3}{n}",
        r"Y_i \in [0, 1] \text{ random}" + EACH,
    ),
    "density on a box": (r"\mathbb{E}_{p(v)}[v_1] > 0.4", BOX),
    "wide density": (r"\operatorname{H}[p(x)] \le 10", P),
    "many classes": (
        r"\operatorname{H}[p(k)] \le 4",
        r"k \in \{1, \dots, K\}; p(k) \text{ density}",
    ),
}


def find(case, effort):
    return search(*read(*case), effort)


@pytest.mark.parametrize("name", TRUE)
def test_an_estimate_refutes_nothing(name):
    assert not isinstance(find(TRUE[name], Effort.CONFIRM), Counterexample)


def test_an_estimate_against_a_claim_keeps_it_from_passing():
    found = find((r"\lim_{n \to \infty} \sum_{k=1}^n \frac{1}{n + k} = 1", ""), Effort.CONFIRM)
    assert isinstance(found, NoEvidence)
    assert "estimates" in found.reason


@pytest.mark.parametrize("name", LONG_SUMS)
def test_a_sum_to_a_growing_end_has_its_value(name):
    assert isinstance(find(LONG_SUMS[name], Effort.GLANCE), Support)


@pytest.mark.parametrize("name", BOUNDED)
def test_a_proved_bound_refutes(name):
    assert isinstance(find(BOUNDED[name], Effort.GLANCE), Counterexample)


@pytest.mark.parametrize("name", DEGENERATE)
def test_a_proof_about_the_infinite_is_tried_where_it_degenerates(name):
    assert isinstance(find(DEGENERATE[name], Effort.CONFIRM), Counterexample)


@pytest.mark.parametrize("name", HIDDEN)
def test_the_search_finds(name):
    assert isinstance(find(HIDDEN[name], Effort.THOROUGH), Counterexample)


def account(case):
    with new_session():
        found = find(case, Effort.CONFIRM)
        return found.values if isinstance(found, Counterexample) else found, work_done()


def test_a_check_is_the_same_after_others_under_threads_and_at_any_outer_precision(monkeypatch):
    cases = [*BOUNDED.values(), *DEGENERATE.values(), *LONG_SUMS.values()]
    alone = list(map(account, cases))
    monkeypatch.setattr(ctx, "prec", 11)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(account, cases[::-1] * 2)) == alone[::-1] * 2
    assert ctx.prec == 11
