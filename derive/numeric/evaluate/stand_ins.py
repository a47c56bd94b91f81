"""Seeded concrete functions to put in the place of arbitrary ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

from flint import fmpq_mat

from derive.numeric.evaluate.algebra.arithmetic import (
    add,
    column,
    entries,
    entry,
    identity,
    multiply,
)
from derive.numeric.evaluate.algebra.functions import exp
from derive.numeric.evaluate.algebra.matrices import blocks, hadamard, reshape, vec
from derive.numeric.evaluate.point import Value
from derive.tree import Function, Property


@dataclass(frozen=True)
class Ridges:
    """A weighted sum of the powers and exponentials of affine maps y = `slopes` u + `offsets`.

    Here u stacks all the arguments' entries. Sums of such powers span all polynomials, and the
    weights' signs alone make one convex or increasing.
    """

    slopes: Value
    offsets: Value
    constant: Value
    weights: tuple[Value, ...]  # for y, y^2, ...; each has a row for each entry of the result
    exponentials: Value | None
    shape: tuple[int, int] | None  # None for a scalar

    def __call__(self, arguments: Sequence[Value]) -> Value:
        stacked = blocks([[vec(a)] for a in arguments]) if arguments[1:] else vec(arguments[0])
        ridges = add(multiply(self.slopes, stacked), self.offsets)
        result, powers = self.constant, None
        for weight in self.weights:
            powers = ridges if powers is None else hadamard(powers, ridges)
            result = add(result, multiply(weight, powers))
        if self.exponentials is not None:
            grown = column([exp(ridge) for ridge in entries(ridges)])
            result = add(result, multiply(self.exponentials, grown))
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
        if self.exponentials is not None:
            groups.append((self.exponentials, [f"exp({ridge})" for ridge in ridges]))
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
