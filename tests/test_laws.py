"""The named laws: their tables, their agreement with SciPy, and their heavy tails."""

from math import exp, sqrt
from pathlib import Path

import numpy as np
import pytest
from one_sided import is_proved, verdict
from scipy import stats

import derive
from derive.numeric.evaluate.probability import families as numeric
from derive.symbolic.moments import families as symbolic
from derive.tree.laws import LAWS, SPELLINGS

IN_SCIPY = {
    "normal": ("1, 4", stats.norm(1, 2)),
    "gamma": ("3, 2", stats.gamma(3, scale=1 / 2)),
    "laplace": ("1, 3", stats.laplace(1, 3)),
    "beta": ("2, 3", stats.beta(2, 3)),
    "bernoulli": ("0.3", stats.bernoulli(0.3)),
    "binomial": ("5, 0.3", stats.binom(5, 0.3)),
    "poisson": ("3", stats.poisson(3)),
    "exponential": ("3", stats.expon(scale=1 / 3)),
    "uniform": ("0.25, 3", stats.uniform(0.25, 2.75)),
    "chi2": ("4", stats.chi2(4)),
    "student_t": ("5, 1, 3", stats.t(5, 1, 3)),
    "f": ("3, 7", stats.f(3, 7)),
    "inverse_gamma": ("3.5, 2", stats.invgamma(3.5, scale=2)),
    "lognormal": ("0.5, 2", stats.lognorm(sqrt(2), scale=exp(0.5))),
    "cauchy": ("1, 3", stats.cauchy(1, 3)),
    "logistic": ("1, 3", stats.logistic(1, 3)),
    "gumbel": ("1, 3", stats.gumbel_r(1, 3)),
    "pareto": ("0.25, 3", stats.pareto(3, scale=0.25)),
    "weibull": ("1.5, 2", stats.weibull_min(1.5, scale=2)),
    "geometric": ("0.3", stats.geom(0.3)),
    "negative_binomial": ("2.5, 0.3", stats.nbinom(2.5, 0.3)),
}
V, A = np.array([[2, 1], [1, 3]]), np.array([[4, -1], [-1, 2]])
M, P = np.array([[1, 2], [0, 1]]), np.array([0.2, 0.8])
# The parameters, a point, and the density there.
OF_ARRAYS = {
    "categorical": ([P], 2, stats.multinomial(1, P).pmf([0, 1])),
    "dirichlet": ([V[0]], P, stats.dirichlet(V[0]).pdf(P)),
    "multinomial": ([3, P], V[0], stats.multinomial(3, P).pmf(V[0])),
    "vector_t": ([3, P, V], M[0], stats.multivariate_t(P, V, 3).pdf(M[0])),
    "wishart": ([V, 3.5], A, stats.wishart(3.5, V).pdf(A)),
    "inverse_wishart": ([V, 3.5], A, stats.invwishart(3.5, V).pdf(A)),
    "matrix_normal": ([M, V, A], M.T, stats.matrix_normal(M, V, A).pdf(M.T)),
}


def test_each_back_end_has_one_rule_for_each_law():
    assert LAWS.keys() == symbolic.FAMILIES.keys() == numeric.FAMILIES.keys()


def test_each_law_is_compared_with_scipy():
    assert LAWS.keys() == IN_SCIPY.keys() | OF_ARRAYS.keys()


def test_no_two_laws_share_a_spelling():
    listed = (f"{law.words} {law.spellings} {law.short}".split() for law in LAWS.values())
    assert len(SPELLINGS) == sum(map(len, listed))


def figures():
    for name, (parameters, law) in IN_SCIPY.items():
        word = rf"\mathrm{{{LAWS[name].title}}}"
        point, density = (1, law.pmf) if LAWS[name].is_discrete else (0.75, law.pdf)
        values = {
            rf"{word}({point} \mid {parameters})": density(point),
            rf"\Pr[X \le {point}]": law.cdf(point),
            r"\E[X]": law.mean(),
            r"\mathrm{Var}[X]": law.var(),
            "H[X]": law.entropy(),
        }
        for quantity, value in values.items():
            if value == value:  # a Cauchy variable's moments are NaN
                given = rf"X \sim {word}({parameters})"
                yield pytest.param(quantity, given, value, id=f"{name} {quantity}")


@pytest.mark.parametrize(("quantity", "given", "value"), list(figures()))
def test_a_law_agrees_with_scipy(quantity, given, value):
    assert verdict(rf"{quantity} \approx {value:.7f}", given) in ("proved", "tested")
    # The prover finds a value of its own, and must not put it on the wrong side.
    assert not is_proved(f"{quantity} > {value + 1e-6:.7f}", given)
    assert not is_proved(f"{quantity} < {value - 1e-6:.7f}", given)


def written(value):
    if np.ndim(value) == 0:
        return str(value)
    rows = (" & ".join(map(str, np.atleast_1d(row))) for row in value)
    return r"\begin{bmatrix}" + r" \\ ".join(rows) + r"\end{bmatrix}"


@pytest.mark.parametrize("name", OF_ARRAYS)
def test_a_density_of_arrays_agrees_with_scipy(name):
    parameters, point, value = OF_ARRAYS[name]
    inside = rf"{written(point)} \mid {', '.join(map(written, parameters))}"
    statement = rf"\mathrm{{{LAWS[name].title}}}({inside}) \approx {value:.10f}"
    assert verdict(statement, "") in ("proved", "tested")


@pytest.mark.parametrize(
    ("word", "law"), [("Wishart", stats.wishart(7.5, V)), ("InvWishart", stats.invwishart(7.5, V))]
)
def test_the_variance_of_a_random_matrix_agrees_with_scipy(word, law):
    given = rf"W \sim \mathrm{{{word}}}({written(V)}, 7.5)"
    statement = rf"\mathrm{{Var}}[W_{{12}}] \approx {law.var()[0, 1]:.7f}"
    assert verdict(statement, given) in ("proved", "tested")


def claims():
    given = ""
    text = Path(__file__).with_name("laws.txt").read_text("utf-8")
    for number, line in enumerate(text.splitlines(), 1):
        word, _, rest = line.partition(" ")
        if word == ":":
            given = rest
        elif word not in ("", "#"):
            yield pytest.param(word, rest.strip(), given, id=f"line {number}")


@pytest.mark.parametrize(("expected", "statement", "given"), list(claims()))
def test_a_claim_about_a_law_has_its_verdict(expected, statement, given):
    allowed = ("tested", "conditional", "undecided") if expected == "open" else (expected,)
    assert verdict(statement, given) in allowed
    if expected == "refuted":  # the counterexample comes first, so the prover is asked apart
        assert not is_proved(statement, given)


def test_a_missing_moment_names_the_line_to_add():
    given = [r"\nu \in (0, \infty)", r"X \sim t_\nu"]
    result = derive.check(r"\mathrm{Var}[X] = \frac{\nu}{\nu - 2}", given, repairs=False)
    assert result.verdict == "conditional"
    assert r"`\nu > 2`" in result.message


@pytest.mark.parametrize(
    ("statement", "given", "expected"),
    [
        ("F(1, 2) = 3", "F(a, b) := a + b", "proved"),
        ("F (a + 1) = F a + F", r"F, a \in \R", "proved"),
        ("x_t t (t + 1) = x_t (t^2 + t)", r"x \in \R^n", "proved"),
        (r"\E[X] = 0", r"t \in \R; X \sim t_3", "error"),
        (r"\E[X] = 2", r"F(a, b) := a + b; X \sim F(3, 4)", "error"),
        (r"\E[X] = 2", r"F \in \R; X \sim \operatorname{F}(3, 4)", "proved"),
        (r"\E[X] = 0", r"X \sim t_3(0, 4)", "error"),
        (r"\E[X] = 0", r"X \sim \mathrm{StudentT}(3, 0)", "error"),
    ],
)
def test_a_short_spelling_yields_to_the_names_of_the_user(statement, given, expected):
    assert verdict(statement, given) == expected
