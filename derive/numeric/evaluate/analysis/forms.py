"""An integrand as a formula in the variables of integration, where it has a simple one.

A form is a polynomial in atoms: the variables, logarithms of their distances from fixed points,
and exponentials of other forms. Evaluating an integrand at a form reveals its structure.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from derive.numeric.evaluate.algebra.arithmetic import (
    ONE,
    ZERO,
    Bilinear,
    Lifted,
    Linear,
    add,
    inverse,
    is_matrix,
    is_zero,
    level,
    multiply,
    new_level,
    sign,
    sure_sign,
    total,
    zero_like,
)
from derive.numeric.evaluate.algebra.functions import Function, absolute, exp, log
from derive.numeric.evaluate.algebra.matrices import inverse_by_adjugate
from derive.numeric.evaluate.errors import Undefined
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.session import spend

# A monomial packs each atom's power into one signed digit, so that a product is a sum of ints.
_WIDTH = 32
_HIGHEST_POWER = 2000


def monomial(atom: int) -> int:
    return 1 << (_WIDTH * atom)


@lru_cache(maxsize=1 << 14)
def powers(packed: int) -> tuple[tuple[int, int], ...]:
    """Each atom of a monomial, with its power."""
    found = []
    while packed:
        atom = ((packed & -packed).bit_length() - 1) // _WIDTH
        power = ((packed >> (_WIDTH * atom)) + 2 ** (_WIDTH - 1)) % 2**_WIDTH - 2 ** (_WIDTH - 1)
        found.append((atom, power))
        packed -= power * monomial(atom)
    return tuple(found)


class Exponential(NamedTuple):
    kernel: Form


class Logarithm(NamedTuple):
    """Of side * (variable - root), which is positive."""

    variable: int
    root: Value
    side: int


class NotClosed(Exception):
    """The integrand has no form over `space`, whose owner must turn to another method."""

    def __init__(self, space: Space, culprit: Form | None = None) -> None:
        super().__init__()
        self.space = space
        self.culprit = culprit


class Term(NamedTuple):
    """coefficient * variables * logarithms * exp(kernel)"""

    coefficient: Value
    variables: int  # a monomial
    logarithms: list[tuple[Logarithm, int]]
    kernel: Value


class Space:
    """Where `count` variables live. They are the first atoms. This one knows of no bounds."""

    def __init__(self, count: int) -> None:
        self.level = new_level()
        self.count = count
        self.atoms: list[Exponential | Logarithm | None] = [None] * count

    def atom(self, meaning: Exponential | Logarithm | None) -> Form:
        self.atoms.append(meaning)
        return Form(self, {monomial(len(self.atoms) - 1): ONE})

    def side(self, variable: int, root: Value, culprit: Form) -> int:
        """The sign of variable - root, which must be the same almost everywhere."""
        raise NotClosed(self, culprit)

    def sign(self, form: Form) -> int:
        """Of a form that is neither one term nor affine in one variable."""
        raise NotClosed(self, form)

    def opaque(self, function: Function, argument: Form) -> Form:
        """Stands for a function of `argument` that has no form."""
        raise NotClosed(self, argument)

    def form(self, terms: dict[int, Value]) -> Value:
        """Without zero terms, and a bare coefficient if it is constant."""
        spend(len(terms))
        kept = {packed: value for packed, value in terms.items() if not is_zero(value)}
        if not kept:
            return zero_like(next(iter(terms.values())))
        return kept[0] if len(kept) == 1 and 0 in kept else Form(self, kept)

    def owns(self, value: Value) -> bool:
        return level(value) == self.level

    def terms(self, value: Value) -> dict[int, Value]:
        terms: dict[int, Value] = value.terms if self.owns(value) else {0: value}
        return terms

    def is_exponential(self, packed: int) -> bool:
        return all(isinstance(self.atoms[atom], Exponential) for atom, _ in powers(packed))

    def is_polynomial(self, value: Value) -> bool:
        return all(
            atom < self.count and 0 < power <= _HIGHEST_POWER
            for packed in self.terms(value)
            for atom, power in powers(packed)
        )

    def split(self, value: Value) -> Iterable[Term]:
        """Each term, with its atoms sorted by kind."""
        for packed, coefficient in self.terms(value).items():
            variables, logarithms, kernel = 0, [], ZERO
            for atom, power in powers(packed):
                meaning = self.atoms[atom]
                if atom < self.count and abs(power) <= _HIGHEST_POWER:
                    variables += power * monomial(atom)
                elif isinstance(meaning, Exponential):
                    kernel = add(kernel, meaning.kernel * power)
                elif isinstance(meaning, Logarithm) and power > 0:
                    logarithms.append((meaning, power))
                else:
                    raise NotClosed(self)
            yield Term(coefficient, variables, logarithms, kernel)


class Form(Lifted):
    __slots__ = ("space", "terms")

    def __init__(self, space: Space, terms: dict[int, Value]) -> None:
        self.level = space.level
        self.space = space
        self.terms = terms

    def map(self, linear: Linear) -> Value:
        return self.space.form({packed: linear(value) for packed, value in self.terms.items()})

    def plus(self, other: Value) -> Value:
        terms = dict(self.terms)
        for packed, value in self.space.terms(other).items():
            terms[packed] = add(terms[packed], value) if packed in terms else value
        return self.space.form(terms)

    def combine(self, other: Form, bilinear: Bilinear) -> Value:
        spend(len(self.terms) * len(other.terms) // 2)
        terms: dict[int, Value] = {}
        for left, a in self.terms.items():
            for right, b in other.terms.items():
                packed, value = left + right, bilinear(a, b)
                terms[packed] = add(terms[packed], value) if packed in terms else value
        if len(terms) == 1 and any(abs(p) > 2 ** (_WIDTH - 3) for _, p in powers(packed)):
            raise self.refusal()  # before a digit overflows
        return self.space.form(terms)

    def specimen(self) -> Value:
        return next(iter(self.terms.values()))

    def parts(self) -> Iterable[Value]:
        if not self.space.is_polynomial(self):
            raise self.refusal()
        return self.terms.values()

    def refusal(self) -> Exception:
        return NotClosed(self.space, self)

    def _line(self) -> tuple[int, Value, Value] | None:
        """The variable, slope and root, if the form is affine in one variable."""
        if len(self.terms) != 2 or 0 not in self.terms:
            return None
        packed = sum(self.terms)
        (atom, power), *others = powers(packed)
        if others or power != 1 or atom >= self.space.count:
            return None
        return atom, self.terms[packed], -self.terms[0] / self.terms[packed]

    def sign(self) -> int | None:
        space = self.space
        if line := self._line():
            variable, slope, root = line
            return space.side(variable, root, self) * sure_sign(slope)
        if len(self.terms) == 2 and all(map(space.is_exponential, self.terms)):
            a, b = (space.form({packed: value}) for packed, value in self.terms.items())
            if (first := sure_sign(a)) == sure_sign(b):
                return first
            return first * sure_sign(log(a * first) - log(b * -first))
        if len(self.terms) > 1:
            return space.sign(self)
        [(packed, coefficient)] = self.terms.items()
        result = sign(coefficient)
        for atom, power in powers(packed):
            if atom < space.count:
                result = result and result * space.side(atom, ZERO, self) ** abs(power)
            elif not isinstance(space.atoms[atom], Exponential):
                raise self.refusal()
        return result

    def _log_size(self) -> Value:
        """The logarithm of the absolute value."""
        space = self.space

        def distance(variable: int, root: Value) -> Form:
            return space.atom(Logarithm(variable, root, space.side(variable, root, self)))

        if line := self._line():
            return log(absolute(line[1])) + distance(line[0], line[2])
        if len(self.terms) > 1:
            return space.opaque(log, self)
        [(packed, coefficient)] = self.terms.items()
        parts = (
            (meaning.kernel if isinstance(meaning, Exponential) else distance(atom, ZERO)) * power
            for atom, power in powers(packed)
            for meaning in [space.atoms[atom]]
        )
        return log(absolute(coefficient)) + total(parts)

    def inverse(self) -> Value:
        if is_matrix(self):
            return inverse_by_adjugate(self)
        side = sure_sign(self)  # also puts the poles at the ends of the range
        if len(self.terms) > 1:
            return exp(-self._log_size()) * side
        [(packed, coefficient)] = self.terms.items()
        return Form(self.space, {-packed: inverse(coefficient)})

    def apply(self, function: Function) -> Value:
        if function is log:
            if sure_sign(self) < 0:
                raise Undefined("the argument must be positive")
            return self._log_size()
        if function is not exp:
            return self.space.opaque(function, self)
        kernel = Form(self.space, {packed: a for packed, a in self.terms.items() if packed})
        return multiply(exp(self.terms.get(0, ZERO)), self.space.atom(Exponential(kernel)))

    def power(self, exponent: Value) -> Value:
        if sure_sign(self) > 0:
            return exp(exponent * self._log_size())
        if isinstance(exponent, Lifted):
            raise exponent.refusal()
        raise Undefined("a fractional power of a negative number")
