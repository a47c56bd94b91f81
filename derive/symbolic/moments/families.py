"""The prover's rule for each named law. Its moments follow from its density where they can."""

from __future__ import annotations

from collections.abc import Callable

from derive.symbolic.form.derivative import by_entry
from derive.symbolic.form.facts import ABOVE
from derive.symbolic.form.functions import apply, gamma
from derive.symbolic.form.linalg import determinant, inverse
from derive.symbolic.form.matrices import (
    ONLY,
    Matrix,
    at,
    entrywise,
    kept,
    size,
    sum_of_entries,
)
from derive.symbolic.form.poles import may_meet_zero, poles
from derive.symbolic.form.poly import (
    ONE,
    ZERO,
    Kind,
    Monomial,
    Poly,
    Unsupported,
    as_poly,
    constant,
    is_natural,
    linear_in,
    total,
)
from derive.symbolic.form.scalars import (
    HALF,
    PI,
    absolute,
    delta,
    exp,
    log,
    power,
    raised,
    reciprocal,
)
from derive.symbolic.form.scope import facts, index, supposing
from derive.symbolic.form.substitute import substitute
from derive.symbolic.form.sums import summed
from derive.symbolic.moments import arrays
from derive.symbolic.moments.charts import Chart
from derive.symbolic.moments.family import Family
from derive.symbolic.moments.gaussian import entry_of, exponent_of
from derive.symbolic.moments.integrals import new_variable
from derive.tree import Expr, build
from derive.tree.build import add, div, mul, neg, sub

_UNIT, _HALF_LINE = (ZERO, ONE), (ZERO, None)
_ONE, _HALF = build.number(1), build.number(HALF)


def _log_normal(x: Matrix, mean: Matrix, covariance: Matrix) -> Poly:
    gap = kept(x - mean)
    distance = (gap.T @ inverse(covariance, definite=True) @ gap).scalar
    volume = size(gap.rows) * log(PI() * 2) + log(determinant(covariance, definite=True))
    return (distance + volume) * -HALF


def _log_gamma_law(x: Poly, shape: Poly, rate: Poly) -> Poly:
    return shape * log(rate) - log(gamma(shape)) + (shape - 1) * log(x) - rate * x


def _log_beta(x: Poly, a: Poly, b: Poly) -> Poly:
    constants = log(gamma(a + b)) - log(gamma(a)) - log(gamma(b))
    return constants + (a - 1) * log(x) + (b - 1) * log(ONE - x)


def _log_binomial(x: Poly, n: Poly, p: Poly) -> Poly:
    return log(apply("binomial", n, x)) + x * log(p) + (n - x) * log(ONE - p)


def _log_dirichlet(x: Matrix, alpha: Matrix) -> Poly:
    terms = entrywise(lambda v, a: (a - 1) * log(v) - log(gamma(a)), x, alpha)
    return log(gamma(sum_of_entries(alpha))) + sum_of_entries(terms)


def _log_student(x: Poly, degrees: Poly, centre: Poly, scale: Poly) -> Poly:
    half, spread = (degrees + 1) * HALF, degrees * scale * scale
    constants = log(gamma(half)) - log(gamma(degrees * HALF)) - log(spread * PI()) * HALF
    return constants - half * log((x - centre) ** 2 * reciprocal(spread) + 1)


def _log_f(x: Poly, m: Poly, n: Poly) -> Poly:
    a, b = m * HALF, n * HALF
    constants = log(gamma(a + b)) - log(gamma(a)) - log(gamma(b)) + a * log(m) + b * log(n)
    return constants + (a - 1) * log(x) - (a + b) * log(m * x + n)


def _log_lognormal(x: Poly, mean: Poly, variance: Poly) -> Poly:
    distance = (log(x) - mean) ** 2 * reciprocal(variance)
    return (distance + log(variance * PI() * 2)) * -HALF - log(x)


def _log_logistic(x: Poly, centre: Poly, scale: Poly) -> Poly:
    z = (x - centre) * reciprocal(scale)
    return z - log(exp(z) + 1) * 2 - log(scale)


def _log_gumbel(x: Poly, centre: Poly, scale: Poly) -> Poly:
    z = (x - centre) * reciprocal(scale)
    return -z - exp(-z) - log(scale)


def _log_weibull(x: Poly, shape: Poly, scale: Poly) -> Poly:
    exponent = shape * (log(x) - log(scale))
    return log(shape) - log(x) + exponent - exp(exponent)


def _log_negative_binomial(x: Poly, r: Poly, p: Poly) -> Poly:
    ways = log(gamma(x + r)) - log(gamma(r)) - log(gamma(x + 1))
    return ways + r * log(p) + x * log(ONE - p)


def _odds(u: Poly) -> Poly:
    return u * reciprocal(ONE - u)


def _share(odds: Poly) -> Poly:
    return odds * reciprocal(odds + 1)


def _above_zero(x: Poly) -> Poly:
    if not facts().positive(x):
        raise Unsupported("a limit that may be at the end of the support")
    return x


def _student_charts(degrees: Poly, centre: Poly, scale: Poly) -> list[Chart]:
    """The two halves are apart, so that each must converge."""
    width = scale * power(degrees, HALF)

    def half(side: int) -> Chart:
        return Chart(
            lambda u: centre + width * power(_odds(u), HALF) * side,
            lambda x: _share((x - centre) ** 2 * power(width, -2)),
            _UNIT,
            side > 0,
            (centre, None) if side > 0 else (None, centre),
        )

    return [half(-1), half(1)]


def _f_charts(m: Poly, n: Poly) -> list[Chart]:
    ratio = n * reciprocal(m)
    return [Chart(lambda u: ratio * _odds(u), lambda x: _share(x * reciprocal(ratio)), _UNIT)]


def _logistic_charts(centre: Poly, scale: Poly) -> list[Chart]:
    def to_u(x: Poly) -> Poly:
        return _share(exp((x - centre) * reciprocal(scale)))

    return [Chart(lambda u: centre + scale * log(_odds(u)), to_u, _UNIT)]


def _gumbel_charts(centre: Poly, scale: Poly) -> list[Chart]:
    def to_u(x: Poly) -> Poly:
        return exp((centre - x) * reciprocal(scale))

    return [Chart(lambda u: centre - scale * log(u), to_u, _HALF_LINE, rises=False)]


def _pareto_charts(least: Poly, _: Poly) -> list[Chart]:
    return [Chart(lambda u: least * exp(u), lambda x: log(x) - log(least), _HALF_LINE)]


def _weibull_charts(shape: Poly, scale: Poly) -> list[Chart]:
    def to_u(x: Poly) -> Poly:
        return raised(x * reciprocal(scale), shape)

    return [Chart(lambda u: scale * exp(log(u) * reciprocal(shape)), to_u, _HALF_LINE)]


def _from_generating_function(
    monomial: Monomial,
    x: Poly,
    of: Callable[[Poly], Poly],
    converges: Callable[[Poly], bool] = lambda _: True,
) -> Poly:
    exponent, rest = exponent_of(monomial)
    assert x.atom
    line = linear_in(exponent, x.atom)
    polynomial = all(atom is x.atom and is_natural(e) for atom, e in rest)
    if not polynomial or not line or line[1] or x.name in line[0].names:
        raise Unsupported("no closed form for this moment")
    if not converges(line[0]):
        raise Unsupported("a series that may not converge")
    t = new_variable()
    result = of(t)
    for _ in range(int(sum(e for _, e in rest))):
        result = by_entry(result, next(iter(t.atoms())))
    return substitute(result, {t.name: line[0]})


def _at_outcome(monomial: Monomial, x: Poly, outcome: Poly) -> Poly:
    with supposing():  # it may be impossible
        return substitute(as_poly(monomial), {x.name: outcome})


def _weighted(value: Poly, chance: Poly) -> Poly:
    """An outcome's share of a mean. That of an impossible outcome is 0, whatever its value."""
    if any(may_meet_zero(pole, chance) for pole in poles(value)):
        raise Unsupported("an outcome that may be impossible and have no value")
    return value * chance


def _binomial_moment(monomial: Monomial, x: Poly, n: Poly, p: Poly) -> Poly:
    for outcome, chance in ((ZERO, ONE - p), (n, p)):
        _weighted(_at_outcome(monomial, x, outcome), chance)
    return _from_generating_function(monomial, x, lambda t: raised(p * exp(t) - p + 1, n))


def _waiting_moment(monomial: Monomial, x: Poly, r: Poly, p: Poly, first: int = 0) -> Poly:
    """Of `first` plus the failures before the r-th success."""
    _weighted(_at_outcome(monomial, x, constant(first + 1)), ONE - p)

    def room(t: Poly) -> Poly:
        return ONE - (ONE - p) * exp(t)

    def generating(t: Poly) -> Poly:
        facts().learn(room(t), ABOVE)  # t is new, and stands for a slope at which it converges
        return exp(t * first + r * (log(p) - log(room(t))))

    return _from_generating_function(
        monomial, x, generating, lambda t: facts().nonnegative(-t) or facts().positive(room(t))
    )


def _bernoulli_moment(monomial: Monomial, x: Poly, p: Poly) -> Poly:
    no, yes = (_at_outcome(monomial, x, value) for value in (ZERO, ONE))
    return _weighted(no, ONE - p) + _weighted(yes, p)


def _categorical_moment(monomial: Monomial, x: Matrix, p: Matrix) -> Poly:
    k = index(size(p.rows))
    value = _at_outcome(monomial, x.scalar, k)
    return summed(_weighted(value, p.entry(at(p.rows, k), ONLY)), [k])


def _dirichlet_moment(monomial: Monomial, _: Matrix, alpha: Matrix) -> Poly:
    """As for Polya's urn: each factor adds one to its own parameter."""
    mass, result = sum_of_entries(alpha), ONE
    logs = [(atom.args[0].atom, e) for atom, e in monomial if atom.kind is Kind.LOG]
    powers = [(atom, e) for atom, e in monomial if atom.kind is not Kind.LOG]
    if sum(e for _, e in logs) > 1 or not all(
        atom and atom.kind is Kind.VARIABLE and is_natural(e) for atom, e in [*logs, *powers]
    ):
        raise Unsupported("no closed form for this moment")
    draws = [atom for atom, e in powers for _ in range(int(e))]
    for count, atom in enumerate([*draws, *(a for a, _ in logs if a)]):
        own = entry_of(alpha, atom) + total(
            delta(atom.args[-1] - a.args[-1]) for a in draws[:count]
        )
        if count < len(draws):
            result *= own * reciprocal(mass + count)
        else:
            result *= apply("digamma", own) - apply("digamma", mass + count)
    return result


def _log(a: Expr) -> Expr:
    return build.function("log", a)


def _exp(a: Expr) -> Expr:
    return build.function("exp", a)


def _gamma_cumulants(s: Expr, shape: Expr, rate: Expr) -> Expr:
    return neg(mul(shape, _log(sub(_ONE, div(s, rate)))))


def _binomial_cumulants(s: Expr, n: Expr, p: Expr) -> Expr:
    return mul(n, _log(add(sub(_ONE, p), mul(p, _exp(s)))))


def _waiting_cumulants(s: Expr, r: Expr, p: Expr) -> Expr:
    return mul(r, sub(_log(p), _log(sub(_ONE, mul(sub(_ONE, p), _exp(s))))))


FAMILIES = {
    "normal": Family(
        _log_normal,
        takes_vectors=True,
        cumulants=lambda s, mean, variance: mul(s, add(mean, mul(_HALF, s, variance))),
    ),
    "gamma": Family(_log_gamma_law, cumulants=_gamma_cumulants),
    "exponential": Family(
        lambda x, rate: log(rate) - rate * x,
        cumulants=lambda s, rate: _gamma_cumulants(s, _ONE, rate),
    ),
    "chi2": Family(
        lambda x, k: _log_gamma_law(x, k * HALF, constant(HALF)),
        cumulants=lambda s, k: _gamma_cumulants(s, mul(_HALF, k), _HALF),
    ),
    "beta": Family(_log_beta),
    "uniform": Family(
        lambda _, a, b: -log(b - a),
        cumulants=lambda s, a, b: _log(
            div(sub(_exp(mul(s, b)), _exp(mul(s, a))), mul(s, sub(b, a)))
        ),
    ),
    "laplace": Family(
        lambda x, centre, b: -log(b * 2) - absolute(x - centre) * reciprocal(b),
        cumulants=lambda s, m, b: sub(mul(s, m), _log(sub(_ONE, build.power(mul(b, s), 2)))),
    ),
    "bernoulli": Family(
        lambda x, p: x * log(p) + (ONE - x) * log(ONE - p),
        _bernoulli_moment,
        cumulants=lambda s, p: _binomial_cumulants(s, _ONE, p),
    ),
    "binomial": Family(_log_binomial, _binomial_moment, cumulants=_binomial_cumulants),
    "poisson": Family(
        lambda x, rate: x * log(rate) - rate - log(gamma(x + 1)),
        lambda m, x, rate: _from_generating_function(m, x, lambda t: exp(rate * (exp(t) - 1))),
        cumulants=lambda s, rate: mul(rate, sub(_exp(s), _ONE)),
    ),
    "categorical": Family(
        lambda x, p: log(p.entry(at(p.rows, x.scalar), ONLY)),
        _categorical_moment,
        takes_vectors=True,
    ),
    "dirichlet": Family(_log_dirichlet, _dirichlet_moment, takes_vectors=True),
    "student_t": Family(_log_student, charts=_student_charts),
    "f": Family(_log_f, charts=_f_charts),
    "inverse_gamma": Family(
        lambda x, a, b: a * log(b) - log(gamma(a)) - (a + 1) * log(x) - b * reciprocal(x),
        charts=lambda *_: [
            Chart(reciprocal, lambda x: reciprocal(_above_zero(x)), _HALF_LINE, rises=False)
        ],
    ),
    "lognormal": Family(
        _log_lognormal,
        charts=lambda *_: [Chart(exp, lambda x: log(_above_zero(x)), (None, None))],
    ),
    "cauchy": Family(
        lambda x, centre, scale: _log_student(x, ONE, centre, scale),
        charts=lambda centre, scale: _student_charts(ONE, centre, scale),
        cumulative=lambda x, centre, scale: (
            apply("arctan", (x - centre) * reciprocal(scale)) * reciprocal(PI()) + HALF
        ),
    ),
    "logistic": Family(_log_logistic, charts=_logistic_charts),
    "gumbel": Family(_log_gumbel, charts=_gumbel_charts),
    "pareto": Family(
        lambda x, least, a: log(a) + a * log(least) - (a + 1) * log(x), charts=_pareto_charts
    ),
    "weibull": Family(_log_weibull, charts=_weibull_charts),
    "geometric": Family(
        lambda x, p: log(p) + (x - 1) * log(ONE - p),
        lambda m, x, p: _waiting_moment(m, x, ONE, p, first=1),
        cumulants=lambda s, p: add(s, _waiting_cumulants(s, _ONE, p)),
        hazard=lambda p: p,
    ),
    "negative_binomial": Family(
        _log_negative_binomial, _waiting_moment, cumulants=_waiting_cumulants
    ),
    **arrays.FAMILIES,
}
