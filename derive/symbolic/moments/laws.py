"""The named distributions: one entry each, with its log-density and its range."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from derive.symbolic.form.derivative import by_entry
from derive.symbolic.form.functions import apply, gamma
from derive.symbolic.form.linalg import determinant, inverse
from derive.symbolic.form.matrices import (
    ONLY,
    Matrix,
    at,
    entrywise,
    kept,
    scalar,
    size,
    sum_of_entries,
)
from derive.symbolic.form.poles import may_meet_zero, poles
from derive.symbolic.form.poly import (
    ONE,
    ZERO,
    Atom,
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
from derive.symbolic.form.scalars import HALF, PI, absolute, delta, exp, log, raised, reciprocal
from derive.symbolic.form.scope import facts, index, supposing
from derive.symbolic.form.structure import may_invert
from derive.symbolic.form.substitute import substitute
from derive.symbolic.form.sums import summed
from derive.symbolic.moments.gaussian import entry_of, exponent_of
from derive.symbolic.moments.integrals import Limit, integral, new_variable
from derive.tree import Property
from derive.tree.means import FINITE_LAWS

Support = tuple[Limit, Limit]


@dataclass(frozen=True)
class Family:
    """Functions take the parameters last; those of a scalar law as polynomials."""

    log_density: Callable[..., Poly]  # on the support
    support: Callable[..., Support] = lambda *_: (ZERO, None)
    # The mean of a monomial in the variable. Without this, it is integrated against the density.
    moment: Callable[..., Poly] | None = None
    takes_vectors: bool = False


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


def _from_generating_function(monomial: Monomial, x: Poly, of: Callable[[Poly], Poly]) -> Poly:
    exponent, rest = exponent_of(monomial)
    assert x.atom
    line = linear_in(exponent, x.atom)
    polynomial = all(atom is x.atom and is_natural(e) for atom, e in rest)
    if not polynomial or not line or line[1] or x.name in line[0].names:
        raise Unsupported("no closed form for this moment")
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


FAMILIES = {
    "normal": Family(_log_normal, lambda *_: (None, None), takes_vectors=True),
    "gamma": Family(_log_gamma_law),
    "exponential": Family(lambda x, rate: log(rate) - rate * x),
    "chi2": Family(lambda x, k: _log_gamma_law(x, k * HALF, constant(HALF))),
    "beta": Family(_log_beta, lambda *_: (ZERO, ONE)),
    "uniform": Family(lambda _, a, b: -log(b - a), lambda a, b: (a, b)),
    "laplace": Family(
        lambda x, centre, b: -log(b * 2) - absolute(x - centre) * reciprocal(b),
        lambda *_: (None, None),
    ),
    "bernoulli": Family(
        lambda x, p: x * log(p) + (ONE - x) * log(ONE - p), lambda _: (ZERO, ONE), _bernoulli_moment
    ),
    "binomial": Family(
        _log_binomial,
        lambda n, _: (ZERO, n),
        _binomial_moment,
    ),
    "poisson": Family(
        lambda x, rate: x * log(rate) - rate - log(gamma(x + 1)),
        moment=lambda m, x, rate: _from_generating_function(
            m, x, lambda t: exp(rate * (exp(t) - 1))
        ),
    ),
    "categorical": Family(
        lambda x, p: log(p.entry(at(p.rows, x.scalar), ONLY)),
        lambda p: (ONE, size(p.rows)),
        _categorical_moment,
        takes_vectors=True,
    ),
    "dirichlet": Family(_log_dirichlet, moment=_dirichlet_moment, takes_vectors=True),
}


def _may_degenerate(atom: Atom) -> bool:
    """Whether it is random, or an entry of a matrix that is only semidefinite."""
    if atom.kind is not Kind.VARIABLE:
        return atom.kind in (Kind.MEAN, Kind.OPAQUE)
    known = facts().properties.get(atom.head.name, frozenset())
    is_singular = Property.POSITIVE_SEMIDEFINITE in known and Property.INVERTIBLE not in known
    return is_singular or atom.head.name not in facts().parameters


@dataclass(frozen=True)
class Distribution:
    name: str
    parameters: tuple[Matrix, ...]

    @property
    def family(self) -> Family:
        return FAMILIES[self.name]

    def _taken(self, *values: Matrix) -> list[Matrix] | list[Poly]:
        return list(values) if self.family.takes_vectors else [value.scalar for value in values]

    @property
    def is_positive(self) -> bool:
        """Whether no outcome is impossible, or none need be by continuity."""
        if self.name not in FINITE_LAWS or facts().continuous:
            return True
        chances = [chance for chance, _, _ in self.parameters[-1].entries()]
        chances += [ONE - chance for chance in chances if self.name != "categorical"]
        return all(map(facts().nonzero, chances))

    def require_density(self) -> None:
        """A normal law may be degenerate if its covariance is random or only semidefinite."""
        if self.name != "normal" or facts().continuous:
            return
        spread = self.parameters[1]
        atoms = (atom for entry, _, _ in spread.entries() for atom in entry.deep_atoms())
        if not any(map(_may_degenerate, atoms)):
            return  # then its line says that it is definite
        if not (may_invert(spread) or facts().is_definite(spread)):
            raise Unsupported("a normal law that may have no density")

    def log_density(self, x: Matrix) -> Poly:
        if not self.is_positive:
            raise Unsupported("the logarithm of a chance that may be zero")
        return self.family.log_density(*self._taken(x, *self.parameters))

    @property
    def support(self) -> Support:
        return self.family.support(*self._taken(*self.parameters))

    def moment(self, monomial: Monomial, x: Matrix) -> Poly:
        if self.family.moment:
            return self.family.moment(monomial, *self._taken(x, *self.parameters))
        y = new_variable(*self.support)
        body = substitute(as_poly(monomial), {x.scalar.name: y}) * exp(self.log_density(scalar(y)))
        return integral(body, y, *self.support)
