"""A variable's range, cut into a few bins of unequal size."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from math import prod
from random import Random

from flint import fmpq

from derive.numeric.evaluate import Unsupported, Value, compare, entries, plain
from derive.numeric.models.keys import Range
from derive.numeric.models.style import Style

# All unbounded variables share one extent, so that renaming one changes no integral.
EXTENT = fmpq(10)

Box = tuple[tuple[fmpq, fmpq], ...]


@dataclass(frozen=True)
class Bins:
    """The `values` of a discrete variable, or else the `edges` along each coordinate."""

    values: tuple[fmpq, ...] = ()
    edges: tuple[tuple[fmpq, ...], ...] = ()

    @cached_property
    def boxes(self) -> list[Box]:
        return list(product(*(list(pairwise(edges)) for edges in self.edges)))

    @cached_property
    def volumes(self) -> list[fmpq]:
        if self.values:
            return [fmpq(1)] * len(self.values)
        return [prod(high - low for low, high in box) for box in self.boxes]

    def holding(self, value: Value) -> int:
        if self.values:
            if value not in self.values:
                raise Unsupported("outside the table of the density")
            return self.values.index(value)
        coordinates = entries(plain(value))
        for number, box in enumerate(self.boxes):
            if all(
                compare(low, x) in (-1, 0) and compare(x, high) == -1
                for x, (low, high) in zip(coordinates, box, strict=True)
            ):
                return number
        raise Unsupported("outside the bins of the density")

    def title(self, number: int) -> str:
        if self.values:
            return f"= {self.values[number]}"
        return "in " + "×".join(f"[{low}, {high})" for low, high in self.boxes[number])


def cut(
    extent: Range, coordinates: int, rng: Random, style: Style, *, narrow: bool, cuts: int
) -> Bins:
    """Cut along the first `cuts` coordinates. A `narrow` bin lets a density exceed 1."""
    scale = style.scale
    if extent.values and not extent.whole and scale > 1:
        way = 1 if extent.high is None else -1
        end = extent.values[-1] if way > 0 else extent.values[0]
        return Bins((*extent.values, *(end + way * 4**k for k in range(5))))
    if extent.values:
        return Bins(extent.values)
    low, high, reach = extent.low, extent.high, EXTENT * scale
    low = low if low is not None else -reach if high is None else min(-reach, high - reach)
    high = high if high is not None else max(reach, low + reach)
    edges = []
    for coordinate in range(coordinates):
        middle = low + (high - low) * fmpq(10 if style.extreme else rng.choice([8, 9, 11, 12]), 20)
        inner = [middle] if coordinate < cuts else []
        if narrow and coordinate == 0:
            inner.append(middle + (high - low) / 20**coordinates / 1000)
        edges.append((low, *inner, high))
    return Bins(edges=tuple(edges))
