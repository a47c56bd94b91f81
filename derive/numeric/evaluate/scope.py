"""A point together with the values of bound variables, and the values found so far."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import TypeVar

from flint import fmpq

from derive.numeric.evaluate.algebra.arithmetic import (
    ZERO,
    Lifted,
    Linear,
    add,
    as_integer,
    multiply,
    precision,
)
from derive.numeric.evaluate.algebra.comparison import Truth
from derive.numeric.evaluate.algebra.duals import derivative
from derive.numeric.evaluate.analysis.limits import infinite_side, taylor, vanishes
from derive.numeric.evaluate.errors import Imprecise, NoValue, Undefined, Unsupported
from derive.numeric.evaluate.ledger import Ledger
from derive.numeric.evaluate.logic import truth
from derive.numeric.evaluate.point import Key, Point, Value
from derive.numeric.evaluate.rules import ABOUT_LAWS, RULES
from derive.numeric.evaluate.session import SESSION
from derive.tree import Expr, Op, Size, free_names

_Result = TypeVar("_Result")

DEFAULT_BITS = 128
MOST_WORK = 500_000  # steps at one point, which take about a second
_CONDITIONS_FROM = {Op.EXPECTATION: 1, Op.PROBABILITY: 1, Op.COVARIANCE: 2}


class Scope:
    """Evaluates expressions at one point and precision, each shared subtree once."""

    __slots__ = ("_hidden", "_memo", "_names", "_parent", "_values", "ledger", "point")

    def __init__(self, point: Point, bits: int = DEFAULT_BITS, limit: int = MOST_WORK) -> None:
        self.point = point
        self.ledger = Ledger(bits, limit)
        self._parent: Scope | None = None
        self._values: Mapping[Key, Value] = point.values
        self._names: frozenset[str] = frozenset()
        self._hidden: frozenset[str] = frozenset()
        self._memo: dict[Expr, Value] = {}

    @property
    def bits(self) -> int:
        return self.ledger.bits

    @property
    def estimated(self) -> bool:
        """Whether some ball so far has a radius that is an estimate and not a bound."""
        return self.ledger.estimated

    @property
    def work(self) -> int:
        """The steps spent so far, a measure of time that is the same on every machine."""
        return self.ledger.work

    def spend(self, steps: int) -> None:
        self.ledger.spend(steps)

    def binding(self, values: Mapping[Key, Value], hidden: frozenset[str] = frozenset()) -> Scope:
        """A child scope. Beyond `values`, it sees nothing of the `hidden` random variables."""
        child = object.__new__(Scope)
        child.point, child.ledger, child._parent = self.point, self.ledger, self
        child._values, child._hidden, child._memo = values, hidden, {}
        child._names = hidden.union([key if isinstance(key, str) else key[0] for key in values])
        return child

    def value(self, node: Expr) -> Value:
        if (found := self._memo.get(node)) is not None:
            return found
        ledger = self.ledger
        if SESSION.running is not ledger:
            return self.run(lambda: self.value(node))
        if self._parent is not None and self._is_unaffected(node):
            found = self._parent.value(node)
        else:
            try:
                ledger.spend(1)
                found = RULES[node.op](node, self)
            except NoValue as fault:
                fault.node = fault.node or node
                raise
        self._memo[node] = found
        return found

    def run(self, job: Callable[[], _Result]) -> _Result:
        """Do a job at this scope's precision."""
        if (outer := SESSION.running) is self.ledger:
            return job()
        SESSION.running = self.ledger
        try:
            with precision(self.bits):
                return job()
        except RecursionError:
            raise Unsupported("the expression is nested too deeply") from None
        finally:
            SESSION.running = outer

    def _is_unaffected(self, node: Expr) -> bool:
        if (names := _needs(node)) is not None:
            return self._names.isdisjoint(names)
        return bool(self._hidden) and len(node.args) == _CONDITIONS_FROM.get(node.op)

    def truth(self, statement: Expr) -> Truth:
        return self.run(lambda: truth(statement, self))

    def slope(self, expr: Expr, moves: Mapping[Key, Value]) -> Value:
        """The derivative of `expr` as each of these keys moves in its direction."""

        def moved(step: Value) -> Value:
            values = {k: add(self.lookup(k), multiply(step, move)) for k, move in moves.items()}
            return self.binding(values).value(expr)

        return self.run(lambda: derivative(moved, ZERO))

    def taylor(self, expr: Expr, symbol: Expr, order: int) -> list[Value]:
        """The coefficients from 0 to `order` of `expr` in a scalar symbol, about 0."""
        return self.run(lambda: taylor(self.function(expr, symbol), order))

    def vanishes(self, expr: Expr, symbol: Expr, order: int | Fraction) -> Truth:
        """Whether `expr` is O(symbol^order) at 0. None if that holds as far as balls can tell."""
        return self.run(lambda: vanishes(self.function(expr, symbol), Fraction(order), self))

    def function(self, expr: Expr, symbol: Expr) -> Linear:
        """`expr` as a function of one variable."""
        key = self.key(symbol)
        return lambda value: self.binding({key: value}).value(expr)

    def lookup(self, key: Key) -> Value:
        scope: Scope | None = self
        while scope is not None:
            if (found := scope._values.get(key)) is not None:
                return found
            if scope._hidden and (key if isinstance(key, str) else key[0]) in scope._hidden:
                raise Unsupported("cannot tell which random variables an expectation involves")
            scope = scope._parent
        if self.point.supply is not None:
            return self.point.supply(key)
        if isinstance(key, str):
            raise Unsupported(f"{key} has no value")
        raise Undefined(f"{key[0]} has no such member")

    def integer(self, node: Expr) -> int:
        value = self.value(node)
        if (whole := as_integer(value)) is not None:
            return whole
        if isinstance(value, Lifted):
            raise value.refusal()
        unsure = not isinstance(value, fmpq) and value.contains_integer()
        raise (Imprecise if unsure else Undefined)("an integer is needed", node)

    def bound(self, node: Expr) -> Value | None:
        """The value of a limit of summation or integration, or None if it is infinite."""
        return None if infinite_side(node) else self.value(node)

    def size(self, size: Size) -> int:
        result = 0
        for names, count in size.terms:
            for name in names:
                if (letter := as_integer(value := self.lookup(name))) is None:
                    raise value.refusal() if isinstance(value, Lifted) else Undefined("a size")
                count *= letter
            result += count
        return result

    def key(self, symbol: Expr) -> Key:
        return (symbol.name, *map(self.integer, symbol.args)) if symbol.args else symbol.name

    def keys(self, node: Expr) -> list[Key]:
        """Of a SYMBOL, a SLICE or a TUPLE of them."""
        if node.op is Op.TUPLE:
            return [key for item in node.args for key in self.keys(item)]
        if node.op is Op.SLICE:
            return [(node.name, index) for index in self.span(*node.args)]
        return [self.key(node)]

    def span(self, first: Expr, last: Expr) -> range:
        """The integers from `first` to `last`."""
        if infinite_side(first) or infinite_side(last):
            raise Unsupported("an endless range")
        return self.steps(self.integer(first), self.integer(last) + 1)

    def steps(self, start: int, stop: int) -> range:
        """A range to run through, unless there is no time for it."""
        if stop - start > self.ledger.limit - self.ledger.work:
            raise Unsupported("a range is too long")
        self.spend(max(stop - start, 0))
        return range(start, stop)


@lru_cache(maxsize=1 << 16)
def _needs(node: Expr) -> frozenset[str] | None:
    """The names that a value depends on, or None if laws and densities may hide some."""
    if node.op in ABOUT_LAWS or any(_needs(arg) is None for arg in node.args):
        return None
    return free_names(node)


def evaluate(expr: Expr, point: Point, bits: int = DEFAULT_BITS) -> Value:
    return Scope(point, bits).value(expr)
