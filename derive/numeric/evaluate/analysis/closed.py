"""Integrals of forms in one variable: powers, and the gamma, beta and error functions."""

from __future__ import annotations

from math import comb

from flint import acb, arb, fmpq, fmpq_poly

from derive.numeric.evaluate.algebra.arithmetic import (
    HALF,
    ONE,
    ZERO,
    integer_power,
    is_zero,
    level,
    multiply,
    sign,
    sure_sign,
    total,
)
from derive.numeric.evaluate.algebra.duals import Dual
from derive.numeric.evaluate.algebra.functions import (
    Function,
    erfc,
    exp,
    gamma,
    log,
    pi,
    power,
    sqrt,
)
from derive.numeric.evaluate.algebra.spectra import real_roots
from derive.numeric.evaluate.analysis.forms import (
    Exponential,
    Form,
    Logarithm,
    NotClosed,
    Space,
    Term,
    powers,
)
from derive.numeric.evaluate.analysis.simplex import multivariate_beta, with_logarithms
from derive.numeric.evaluate.errors import Undefined
from derive.numeric.evaluate.point import Value
from derive.numeric.evaluate.session import SESSION


class Split(NotClosed):
    """Something changes sign inside the line, which must be cut there."""

    def __init__(self, space: Space, at: Value) -> None:
        super().__init__(space)
        self.at = at


class _Diverges(Exception):
    pass


def _is_same(a: Value, b: Value) -> bool:
    """Whether two scalars came from one computation, which rounding would otherwise hide.

    Equal balls mostly did, but two numbers may also round alike, so that is an estimate.
    """
    if a is b or type(a) is not type(b) or level(a) != level(b):
        return a is b
    if isinstance(a, arb):
        is_alike = bool(a.mid() == b.mid() and a.rad() == b.rad())
        if is_alike and not a.is_exact() and SESSION.running:
            SESSION.running.estimate()
        return is_alike
    if isinstance(a, Dual):
        return all(map(_is_same, a.parts(), b.parts()))
    if isinstance(a, Form):
        return a.terms.keys() == b.terms.keys() and all(
            _is_same(value, b.terms[packed]) for packed, value in a.terms.items()
        )
    return not isinstance(a, acb) and is_zero(a - b)


def order_of(a: Value, b: Value) -> int:
    return 0 if _is_same(a, b) else sure_sign(a - b)


def _unmoved(a: Value) -> Value:
    while isinstance(a, Dual):
        a = a.value
    return a


def _moving_root(coefficients: list[Value], root: Value) -> Value:
    """A simple root with its derivatives, of which each of Newton's steps doubles the order."""
    for _ in range(4):
        value = slope = ZERO
        for coefficient in reversed(coefficients):
            value, slope = value * root + coefficient, slope * root + value
        root = root - value / slope
    return root


class Line(Space):
    """One variable in an interval. None is an infinite end."""

    def __init__(self, low: Value | None, high: Value | None) -> None:
        super().__init__(1)
        self.low = low
        self.high = high
        self.calls: list[tuple[Function, Form]] = []  # those that have no form

    def _side(self, point: Value) -> int:
        if self.low is not None and order_of(point, self.low) <= 0:
            return 1
        return -1 if self.high is not None and order_of(point, self.high) >= 0 else 0

    def holds(self, point: Value) -> bool:
        return self._side(point) == 0

    def side(self, variable: int, root: Value, culprit: Form) -> int:
        if side := self._side(root):
            return side
        raise Split(self, root)

    def sign(self, form: Form) -> int:
        is_rational = all(atom == 0 for packed in form.terms for atom, _ in powers(packed))
        if is_rational and (lowest := min(form.terms)) < 0:
            cleared = Form(self, {packed - lowest: a for packed, a in form.terms.items()})
            return int(self.side(0, ZERO, form) ** -lowest * sure_sign(cleared))
        exact = all(isinstance(_unmoved(value), fmpq) for value in form.terms.values())
        if exact and self.is_polynomial(form) and max(form.terms) <= 64:
            coefficients = [form.terms.get(k, ZERO) for k in range(max(form.terms) + 1)]
            moves = any(isinstance(value, Dual) for value in coefficients)
            polynomial = fmpq_poly(list(map(_unmoved, coefficients)))
            roots = real_roots(polynomial) if _unmoved(coefficients[-1]) else None
            if roots is not None and not (moves and polynomial.gcd(polynomial.derivative()) != 1):
                result = sure_sign(polynomial.leading_coefficient())
                for root, count in roots:
                    cut = _moving_root(coefficients, root) if moves else root
                    result *= self.side(0, cut, form) ** count
                return result
        signs = {self._term_sign(packed, value) for packed, value in form.terms.items()}
        if signs not in ({1}, {-1}):
            raise NotClosed(self, form)
        return signs.pop()

    def _term_sign(self, packed: int, coefficient: Value) -> int:
        """0 where it is not plain to see."""
        result = sign(coefficient) or 0
        for atom, count in powers(packed):
            if count % 2 and not isinstance(self.atoms[atom], Exponential):
                result *= self._side(ZERO) if atom == 0 else 0
        return result

    def opaque(self, function: Function, argument: Form) -> Form:
        """Evaluation goes on, so that later kinks and poles are still found."""
        self.calls.append((function, argument))
        return self.atom(None)


def closed_integral(line: Line, value: Value) -> Value:
    if is_zero(value):
        return value
    terms = list(line.split(value))
    try:
        return total(multiply(_term(line, term), term.coefficient) for term in terms)
    except _Diverges:
        lone = terms[0].coefficient
        if len(terms) > 1 or (isinstance(lone, arb) and not sign(lone)):
            raise NotClosed(line) from None  # the divergent terms may cancel
        raise Undefined("the integral diverges") from None


class _Factor:
    """distance^exponent * log(distance)^order, where distance = side * (x - root)."""

    def __init__(self, root: Value, side: int) -> None:
        self.root = root
        self.side = side
        self.exponent: Value = ZERO
        self.order = 0


def _term(line: Line, term: Term) -> Value:
    """The integral of one term without its coefficient."""
    factors: list[_Factor] = []

    def factor(logarithm: Logarithm) -> _Factor:
        for known in factors:
            if known.side == logarithm.side and order_of(known.root, logarithm.root) == 0:
                return known
        factors.append(_Factor(logarithm.root, logarithm.side))
        return factors[-1]

    for logarithm, order in term.logarithms:
        factor(logarithm).order += order
    kernel: dict[int, Value] = {}  # by the power of x
    for part in [] if is_zero(term.kernel) else line.split(term.kernel):
        orders = [order for _, order in part.logarithms]
        if not is_zero(part.kernel) or (orders and (orders != [1] or part.variables)):
            raise NotClosed(line)
        if orders:
            factor(part.logarithms[0][0]).exponent += part.coefficient
        else:
            kernel[part.variables] = part.coefficient
    degree, flip = term.variables, ONE
    if not factors and degree >= 0 and kernel.keys() <= {1, 2}:
        return _smooth(line, degree, kernel.get(1, ZERO), kernel.get(2, ZERO))
    if degree < 0 or not factors or any(is_zero(known.root) for known in factors):
        side = line.side(0, ZERO, Form(line, {}))
        factor(Logarithm(0, ZERO, side)).exponent += degree
        degree, flip = 0, integer_power(fmpq(side), degree)

    factors.sort(key=lambda known: -known.side)
    root, side = factors[0].root, factors[0].side
    integral = _one_root if len(factors) == 1 else _two_roots

    def with_power(k: int) -> Value:
        exponents = [known.exponent + 1 for known in factors]
        exponents[0] += k
        orders = [known.order for known in factors]
        return with_logarithms(lambda a: integral(line, factors, a, kernel), exponents, orders)

    steps = [degree] if is_zero(root) else range(degree + 1)  # x = root + side * distance
    return flip * total(
        integer_power(root, degree - k) * (comb(degree, k) * side**k) * with_power(k) for k in steps
    )


def _is_positive(a: Value) -> bool:
    return sure_sign(_unmoved(a)) > 0


def _one_root(
    line: Line, factors: list[_Factor], exponents: list[Value], kernel: dict[int, Value]
) -> Value:
    """Of u^(a-1) exp(kernel), with u the distance from the root."""
    root, side, (a,) = factors[0].root, factors[0].side, exponents
    near, far = (line.low, line.high)[::side]
    touches = order_of(near, root) == 0
    if not kernel:
        if (touches and not _is_positive(a)) or (far is None and not _is_positive(-a)):
            raise _Diverges
        ends = [
            None if touches else (near - root) * side,
            None if far is None else (far - root) * side,
        ]
        if is_zero(a):
            return log(ends[1]) - log(ends[0])
        if not (_is_positive(a) or _is_positive(-a)):
            raise NotClosed(line)
        start, stop = (ZERO if end is None else power(end, a) for end in ends)
        return (stop - start) / a
    (degree, weight), *others = kernel.items()
    if others or not touches or far is not None or not (degree == 1 or is_zero(root)):
        raise NotClosed(line)
    rate, shape = -weight * side ** abs(degree), a / degree
    if not (_is_positive(rate) and _is_positive(shape)):
        raise _Diverges
    shift = exp(weight * root) if degree == 1 else ONE
    return shift * gamma(shape) * power(rate, -shape) / abs(degree)


def _two_roots(
    line: Line, factors: list[_Factor], exponents: list[Value], kernel: dict[int, Value]
) -> Value:
    ends = (line.low, line.high)
    if kernel or [known.side for known in factors] != [1, -1] or any(end is None for end in ends):
        raise NotClosed(line)
    if any(order_of(known.root, end) for known, end in zip(factors, ends, strict=True)):
        raise NotClosed(line)
    if not all(map(_is_positive, exponents)):
        # A logarithm may vanish at the other end, and tame a pole there.
        raise NotClosed(line) if any(known.order for known in factors) else _Diverges
    return power(factors[1].root - factors[0].root, total(exponents) - 1) * multivariate_beta(
        exponents
    )


def _smooth(line: Line, degree: int, b: Value, c: Value) -> Value:
    """Of x^degree exp(b x + c x^2), lowering the degree by parts."""
    ends = ((line.low, -1), (line.high, 1))
    for end, side in ends:
        if end is None and not _is_positive(-b * side if is_zero(c) else -c):
            raise _Diverges

    def across(k: int) -> Value:
        return total(
            integer_power(end, k) * exp((c * end + b) * end) * side
            for end, side in ends
            if end is not None
        )

    if is_zero(c):
        if is_zero(b):
            return across(degree + 1) / (degree + 1)
        if not (_is_positive(b) or _is_positive(-b)):
            raise NotClosed(line)
        result = ZERO
        for k in range(degree + 1):
            result = (across(k) - result * k) / b
        return result
    if not _is_positive(-c):
        raise NotClosed(line)
    steepness, centre = sqrt(-c), -b / c * HALF
    # The tail that is nearer is the smaller, and so has no cancellation.
    flip = -1 if line.low is None else 1
    start, stop = (
        fmpq(1 - side * flip) if end is None else erfc((end - centre) * steepness * flip)
        for end, side in ends
    )
    before, result = (
        ZERO,
        exp(b * centre * HALF) * sqrt(pi()) / steepness * (start - stop) * HALF * flip,
    )
    for k in range(degree):
        before, result = result, (across(k) - before * k - b * result) / c * HALF
    return result
