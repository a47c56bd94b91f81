"""Laws whose draws are vectors of counts, heavy-tailed vectors, or matrices."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from flint import fmpq

from derive.numeric.evaluate.algebra.arithmetic import (
    HALF,
    ONE,
    ZERO,
    Lifted,
    Linear,
    add,
    column,
    dimensions,
    entries,
    entry,
    inner,
    integer_power,
    inverse,
    is_zero,
    multiply,
    product,
    subtract,
    sure_sign,
    total,
    unit,
)
from derive.numeric.evaluate.algebra.comparison import has_property
from derive.numeric.evaluate.algebra.duals import Dual
from derive.numeric.evaluate.algebra.functions import (
    Function,
    absolute,
    exp,
    gamma,
    log,
    pi,
    polygamma,
    power,
    sqrt,
)
from derive.numeric.evaluate.algebra.matrices import determinant, kronecker, reshape, vec
from derive.numeric.evaluate.analysis.forms import (
    Exponential,
    Form,
    NotClosed,
    Space,
    monomial,
    powers,
)
from derive.numeric.evaluate.analysis.gaussian import gaussian_mean, normal_density
from derive.numeric.evaluate.errors import Imprecise, Undefined, Unsupported
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.probability.laws import (
    Law,
    natural,
    require,
    require_moment,
    weighted_sum,
)
from derive.tree import Property

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

Place = tuple[int, int]
_NO_FORMULA = "no formula for this mean"


class TwoMoments(Law):
    """A law with formulas for the means of polynomials up to the second degree."""

    def directions(self) -> dict[Place, Value]:
        """For each entry that is free, what it multiplies in a draw."""
        raise NotImplementedError

    def first(self, a: Place) -> Value:
        raise NotImplementedError

    def second(self, a: Place, b: Place) -> Value:
        raise NotImplementedError

    def variable(self) -> Form:
        return _spanned(Space(len(directions := self.directions())), directions)

    def of_atom(self, space: Space, atom: int) -> Value:
        """The mean of an atom that is no entry."""
        raise Unsupported(_NO_FORMULA)

    def mean_of(self, function: Linear, scope: Scope) -> Value:
        places, x = list(self.directions()), self.variable()
        try:
            value = function(x)
        except NotClosed as failure:
            if failure.space is not x.space:
                raise
            raise Unsupported(_NO_FORMULA) from None

        def moment(packed: int) -> Value:
            factors = powers(packed)
            if any(count < 0 for _, count in factors) or sum(count for _, count in factors) > 2:
                raise Unsupported(_NO_FORMULA)
            atoms = [atom for atom, count in factors for _ in range(count)]
            if all(atom < len(places) for atom in atoms):
                rules = (lambda: ONE, self.first, self.second)
                return rules[len(atoms)](*(places[atom] for atom in atoms))
            if atoms[1:]:
                raise Unsupported(_NO_FORMULA)
            return self.of_atom(x.space, atoms[0])

        return total(multiply(moment(packed), a) for packed, a in x.space.terms(value).items())


def _spanned(space: Space, directions: dict[Place, Value]) -> Form:
    return Form(space, {monomial(k): a for k, a in enumerate(directions.values())})


def _axes(vector: Value) -> dict[Place, Value]:
    size = dimensions(vector)[0]
    return {(i, 0): unit(size, 1, i, 0) for i in range(size)}


@dataclass
class Multinomial(TwoMoments):
    trials: Value
    chances: Value
    discrete = True

    def __post_init__(self) -> None:
        require(self.chances, ">=")

    def _trials(self) -> int:
        if (trials := natural(self.trials)) is None:
            raise Undefined("the number of trials must be a natural number")
        return trials

    def _mass(self, counts: list[int]) -> Value:
        ways = gamma(fmpq(sum(counts) + 1)) / product(gamma(fmpq(k + 1)) for k in counts)
        return product(map(integer_power, entries(self.chances), counts)) * ways

    def density(self, x: Value) -> Value:
        counts = [count for item in entries(x) if (count := natural(item)) is not None]
        is_possible = len(counts) == dimensions(x)[0] and sum(counts) == self._trials()
        return self._mass(counts) if is_possible else ZERO

    def directions(self) -> dict[Place, Value]:
        return _axes(self.chances)

    def first(self, a: Place) -> Value:
        return self._trials() * entry(self.chances, *a)

    def second(self, a: Place, b: Place) -> Value:
        return self.first(a) * ((self.trials - 1) * entry(self.chances, *b) + int(a == b))

    def mean_of(self, function: Linear, scope: Scope) -> Value:
        with suppress(Unsupported):
            return super().mean_of(function, scope)

        def shared(left: int, classes: int) -> Iterator[list[int]]:
            if classes == 1:
                scope.spend(20)
                yield [left]
            else:
                for own in scope.steps(0, left + 1):
                    yield from ([own, *rest] for rest in shared(left - own, classes - 1))

        ways = list(shared(self._trials(), dimensions(self.chances)[0]))
        return weighted_sum(function, [(column(list(map(fmpq, w))), self._mass(w)) for w in ways])


@dataclass
class MatrixNormal(Law):
    mean: Value
    rows: Value
    columns: Value

    def __post_init__(self) -> None:
        require(self.rows, "succ")
        require(self.columns, "succ")

    def density(self, x: Value) -> Value:
        return normal_density(vec(subtract(x, self.mean)), kronecker(self.columns, self.rows))

    def mean_of(self, function: Linear, scope: Scope) -> Value:
        def of(noise: Value) -> Value:
            return function(add(self.mean, reshape(noise, *dimensions(self.mean))))

        return gaussian_mean(of, kronecker(self.rows, self.columns), scope)  # stacked by rows


@dataclass
class VectorT(TwoMoments):
    degrees: Value
    centre: Value
    spread: Value

    def __post_init__(self) -> None:
        require(self.degrees)
        require(self.spread, "succ")

    def density(self, x: Value) -> Value:
        gap, half = subtract(x, self.centre), (self.degrees + dimensions(x)[0]) * HALF
        base = 1 + inner(gap, multiply(inverse(self.spread), gap)) / self.degrees
        volume = sqrt(determinant(multiply(self.degrees * pi(), self.spread)))
        return power(base, -half) * gamma(half) / (gamma(self.degrees * HALF) * volume)

    def directions(self) -> dict[Place, Value]:
        return _axes(self.centre)

    def first(self, a: Place) -> Value:
        require_moment(1, self.degrees)
        return entry(self.centre, *a)

    def second(self, a: Place, b: Place) -> Value:
        require_moment(2, self.degrees)
        inflation = self.degrees / (self.degrees - 2)
        return self.first(a) * self.first(b) + entry(self.spread, a[0], b[0]) * inflation


class _Cone(Space):
    """The definite matrices. The logarithm of the determinant is an atom."""

    def __init__(self, directions: dict[Place, Value]) -> None:
        super().__init__(len(directions))
        self.variable = _spanned(self, directions)

    @cached_property
    def _determinant(self) -> dict[int, Value]:
        return self.terms(determinant(self.variable))

    def _multiple(self, form: Form) -> Value:
        """How many times the determinant it is."""
        if form.terms.keys() == self._determinant.keys():
            first, *rest = (form.terms[packed] / a for packed, a in self._determinant.items())
            if all(is_zero(other - first) for other in rest):
                return first
        raise NotClosed(self, form)

    def side(self, variable: int, root: Value, culprit: Form) -> int:
        return 1 if self.count == 1 and is_zero(root) else super().side(variable, root, culprit)

    def sign(self, form: Form) -> int:
        return sure_sign(self._multiple(form))

    def opaque(self, function: Function, argument: Form) -> Form:
        if function is not log:
            return super().opaque(function, argument)
        result: Form = self.atom(None) + log(absolute(self._multiple(argument)))
        return result


@dataclass
class Wishart(TwoMoments):
    scale: Value
    degrees: Value
    power = 1  # a draw's determinant is the scale's times this power of a standard draw's

    def __post_init__(self) -> None:
        self.size = dimensions(self.scale)[0]
        require(self.scale, "succ")
        require(self.degrees - self.size + 1)

    def density(self, x: Value) -> Value:
        return _wishart_density(x, inverse(self.scale), self.degrees) if _is_definite(x) else ZERO

    def directions(self) -> dict[Place, Value]:
        def mirrored(i: int, j: int) -> Value:
            return total(unit(self.size, self.size, *place) for place in {(i, j), (j, i)})

        return {(i, j): mirrored(i, j) for i in range(self.size) for j in range(i + 1)}

    def variable(self) -> Form:
        return _Cone(self.directions()).variable

    def of_atom(self, space: Space, atom: int) -> Value:
        if isinstance(space.atoms[atom], Exponential):
            raise Unsupported(_NO_FORMULA)
        halves = ((self.degrees - j) * HALF for j in range(self.size))
        standard = total(polygamma(0)(half) + log(fmpq(2)) for half in halves)
        return log(determinant(self.scale)) + standard * self.power

    def pairings(self, a: Place, b: Place) -> tuple[Value, Value]:
        """The product of the scale's two entries, and the sum of those with an index exchanged."""
        swapped = (entry(self.scale, a[0], k) * entry(self.scale, a[1], m) for k, m in (b, b[::-1]))
        return entry(self.scale, *a) * entry(self.scale, *b), total(swapped)

    def first(self, a: Place) -> Value:
        return self.degrees * entry(self.scale, *a)

    def second(self, a: Place, b: Place) -> Value:
        straight, swapped = self.pairings(a, b)
        return self.degrees * (self.degrees * straight + swapped)


class InverseWishart(Wishart):
    power = -1

    def density(self, x: Value) -> Value:
        if not _is_definite(x):
            return ZERO
        jacobian = integer_power(determinant(x), -self.size - 1)
        return _wishart_density(inverse(x), self.scale, self.degrees) * jacobian

    def first(self, a: Place) -> Value:
        require_moment(1, (self.degrees - self.size + 1) * HALF)
        return entry(self.scale, *a) / (self.degrees - self.size - 1)

    def second(self, a: Place, b: Place) -> Value:
        require_moment(2, (self.degrees - self.size + 1) * HALF)
        (straight, swapped), m = self.pairings(a, b), self.degrees - self.size
        return ((m - 2) * straight + swapped) / (m * (m - 1) * (m - 3))


def _is_definite(x: Value) -> bool:
    while isinstance(x, Dual):
        x = x.value
    if isinstance(x, Form) and isinstance(x.space, _Cone) and x is x.space.variable:
        return True
    if isinstance(x, Lifted):
        raise x.refusal()
    if (found := has_property(Property.POSITIVE_DEFINITE, x)) is None:
        raise Imprecise("a matrix may not be definite")
    return found


def _wishart_density(x: Value, precision: Value, degrees: Value) -> Value:
    size = dimensions(x)[0]
    gammas = product(gamma((degrees - j) * HALF) for j in range(size))
    constant = power(pi(), fmpq(size * (size - 1), 4)) * gammas
    scaled = multiply(HALF, precision)
    kernel = exp(log(determinant(x)) * (degrees - size - 1) * HALF - inner(scaled, x))
    return kernel * power(determinant(scaled), degrees * HALF) / constant


FAMILIES: dict[str, Callable[..., Law]] = {
    "multinomial": Multinomial,
    "vector_t": VectorT,
    "wishart": Wishart,
    "inverse_wishart": InverseWishart,
    "matrix_normal": MatrixNormal,
}
