"""Seeded concrete functions to put in the place of arbitrary ones."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from flint import fmpq, fmpq_mat

from derive.numeric.evaluate.algebra.arithmetic import (
    add,
    column,
    entries,
    entry,
    identity,
    multiply,
)
from derive.numeric.evaluate.algebra.functions import FUNCTIONS, exp, log, sin, sqrt
from derive.numeric.evaluate.algebra.matrices import blocks, hadamard, reshape, vec
from derive.numeric.evaluate.point import Value
from derive.tree import Function, Property


class Curve(NamedTuple):
    formula: str
    function: Callable[[Value], Value]
    is_convex: bool = False
    is_increasing: bool = False


_EXPONENTIAL = Curve("exp({0})", exp, is_convex=True, is_increasing=True)
# What no polynomial is: bounded, S-shaped, or straight at both ends. A steep one is all but kinked.
_CURVES = (
    Curve("tanh({0})", FUNCTIONS["tanh"], is_increasing=True),
    Curve("softplus({0})", lambda y: log(1 + exp(y)), is_convex=True, is_increasing=True),
    Curve("sqrt(1 + ({0})^2)", lambda y: sqrt(1 + y * y), is_convex=True),
    Curve("arctan({0})", FUNCTIONS["arctan"], is_increasing=True),
    Curve("exp(-({0})^2)", lambda y: exp(-y * y)),
    _EXPONENTIAL,
    Curve("sin({0})", sin),
)


@dataclass(frozen=True)
class Ridges:
    """A weighted sum of the powers, and of one curve, of affine maps y = `slopes` u + `offsets`.

    Here u stacks all the arguments' entries. Sums of such powers span all polynomials, and the
    weights' signs alone make one convex or increasing.
    """

    slopes: Value
    offsets: Value
    constant: Value
    weights: tuple[Value, ...]  # for y, y^2, ...; each has a row for each entry of the result
    bends: Value | None  # the weights of the curve
    shape: tuple[int, int] | None  # None for a scalar
    curve: Curve = _EXPONENTIAL

    def __call__(self, arguments: Sequence[Value]) -> Value:
        stacked = blocks([[vec(a)] for a in arguments]) if arguments[1:] else vec(arguments[0])
        ridges = add(multiply(self.slopes, stacked), self.offsets)
        result, powers = self.constant, None
        for weight in self.weights:
            powers = ridges if powers is None else hadamard(powers, ridges)
            result = add(result, multiply(weight, powers))
        if self.bends is not None:
            grown = column([self.curve.function(ridge) for ridge in entries(ridges)])
            result = add(result, multiply(self.bends, grown))
        return entry(result, 0, 0) if self.shape is None else reshape(result, *self.shape)

    def describe(self) -> str:
        """The formula, in terms of the arguments' entries u, or u1, u2 and so on."""
        count = self.slopes.ncols()
        names = ["u"] if count == 1 else [f"u{place + 1}" for place in range(count)]
        ridges = [
            _sum([*zip(row, names, strict=True), (offset, "")])
            for row, offset in zip(self.slopes.tolist(), self.offsets.entries(), strict=True)
        ]
        bases = [ridge if ridge in names else f"({ridge})" for ridge in ridges]
        groups = [
            (weight, [base if degree == 1 else f"{base}^{degree}" for base in bases])
            for degree, weight in enumerate(self.weights, 1)
        ]
        if self.bends is not None:
            groups.append((self.bends, [self.curve.formula.format(ridge) for ridge in ridges]))
        outputs = [
            _sum([(start, ""), *((w[i, j], t) for w, texts in groups for j, t in enumerate(texts))])
            for i, start in enumerate(self.constant.entries())
        ]
        return outputs[0] if self.shape is None else f"[{', '.join(outputs)}]"


def _sum(terms: Sequence[tuple[Value, str]]) -> str:
    parts = [
        f"{'-' if weight < 0 else '+'} {'' if abs(weight) == 1 and text else abs(weight)} {text}"
        for weight, text in terms
        if weight
    ]
    text = " ".join(" ".join(parts).split())
    return f"-{text[2:]}" if text.startswith("-") else text[2:] or "0"


def stand_in(function: Function, sizes: Mapping[str, int], seed: int, degree: int = 3) -> Ridges:
    """A function with the declared shapes and properties. Degree 0 is flat, and 1 is affine.

    An increasing one is strictly so, which is right under either reading of the word.
    """
    random = Random(f"{function.name} {seed}")
    inputs = sum(s.rows.at(sizes) * s.columns.at(sizes) for s in function.arguments)
    shape = function.shape.rows.at(sizes), function.shape.columns.at(sizes)
    outputs = shape[0] * shape[1]
    convex, concave, increasing = (
        kind in function.properties
        for kind in (Property.CONVEX, Property.CONCAVE, Property.INCREASING)
    )
    bend = convex - concave
    degree = max(min(degree, 1) if convex and concave else degree, increasing)

    def draw(rows: int, columns: int, *, positive: bool = False) -> Value:
        choices = (1, 2, 3) if positive else (-3, -2, -1, 1, 2, 3)
        return fmpq_mat(rows, columns, random.choices(choices, k=rows * columns))

    if degree <= 1 or (inputs == 1 and not function.properties):
        slopes, offsets = identity(inputs), fmpq_mat(inputs, 1)
    else:
        slopes, offsets = draw(inputs + 1, inputs, positive=increasing), draw(inputs + 1, 1)
    count = slopes.nrows()

    def weight(power: int) -> Value:
        if increasing:
            return draw(outputs, count, positive=True) * (power % 2)
        if bend and power > 1:
            return draw(outputs, count, positive=True) * (bend * (1 - power % 2))
        return draw(outputs, count)

    weights, exponentials = [weight(power) for power in range(1, degree + 1)], None
    if increasing and bend and degree > 1:  # no polynomial but a line is both
        slopes, weights = slopes * bend / 2, []
        exponentials = draw(outputs, count, positive=True) * bend
    elif bend and degree > 1 and degree % 2:
        weights.append(weight(degree + 1))
    final = None if function.shape.is_scalar else shape
    return Ridges(slopes, offsets, draw(outputs, 1), tuple(weights), exponentials, final)


def curved_stand_in(function: Function, sizes: Mapping[str, int], seed: int, turn: int) -> Ridges:
    """One or two copies of a curve with the declared properties. The first turns try each."""
    random, properties = Random(f"{function.name} {seed}"), function.properties
    line = stand_in(function, sizes, seed, 1)
    bend = (Property.CONVEX in properties) - (Property.CONCAVE in properties)
    if Property.CONVEX in properties and not bend:
        return line
    rises = Property.INCREASING in properties
    curves = [c for c in _CURVES if c.is_convex >= abs(bend) and c.is_increasing >= rises]
    is_plain = turn < len(curves)
    count = 1 if is_plain else random.choice((1, 1, 2))
    inputs, outputs = line.slopes.ncols(), line.constant.nrows()

    def draw(rows: int, columns: int, *, positive: bool) -> Value:
        choices = (1, 1, 2) if positive else (-2, -1, 1, 1, 2)
        return fmpq_mat(rows, columns, random.choices(choices, k=rows * columns))

    # A concave function is a convex one turned by half a circle, which keeps it increasing.
    way = bend or (1 if random.random() < 0.7 else -1)
    steepness = way * (1 if is_plain else random.choice((fmpq(1, 2), 1, 1, 4, 30, 10**4)))
    offsets = fmpq_mat(
        count, 1, random.choices((0,) if is_plain else (0, 0, -3, -1, 1, 2), k=count)
    )
    return Ridges(
        draw(count, inputs, positive=rises) * steepness,
        offsets * steepness,
        line.constant * random.choice((0, 0, 1)),
        (),
        draw(outputs, count, positive=rises or bool(bend)) * way,
        line.shape,
        curves[turn] if is_plain else random.choice(curves),
    )
