"""A point under construction."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random

from flint import arb, arb_mat, fmpq, fmpq_mat

from derive.numeric import models
from derive.numeric.evaluate import (
    SESSION,
    Imprecise,
    Key,
    Model,
    NoValue,
    Point,
    Scope,
    StandIn,
    Undefined,
    Unsupported,
    Value,
    add,
    entries,
    entry,
    has_property,
    is_exact,
    is_matrix,
    multiply,
    precision,
)
from derive.numeric.sampling.matrices import ORTHONORMAL, Pattern, draw_matrix
from derive.numeric.sampling.numbers import Interval, Manner, Palette
from derive.numeric.sampling.outcomes import draw_outcome
from derive.numeric.sampling.recipe import Recipe
from derive.numeric.sampling.space import (
    Layout,
    Slot,
    Space,
    correction_key,
    is_member,
    name_of,
    slot_for,
)
from derive.tree import Expr, Op, Property

BITS = 256
# The precision of the irrational values that a point may hold.
POINT_BITS = 1024
# Fine enough that an outcome never meets another value by chance.
_OUTCOME_GRID = 10**14 + 31
_KEPT_BY_PATTERNS = frozenset({Property.SYMMETRIC, Property.SKEW_SYMMETRIC})

# One free number of a point.
Coordinate = tuple[Key, Pattern]


def draw_value(slot: Slot, palette: Palette) -> Value | None:
    if slot.integer:
        numbers = [palette.integer_within(Interval()) for _ in range(slot.rows * slot.columns)]
        return numbers[0] if slot.scalar else fmpq_mat(slot.rows, slot.columns, numbers)
    if slot.scalar and not slot.properties:
        return palette.number()
    matrix = draw_matrix(slot.rows, slot.columns, slot.properties, palette)
    return matrix[0, 0] if slot.scalar and matrix is not None else matrix


@dataclass(frozen=True)
class Corrected:
    """A stand-in plus an affine term, which keeps it convex or concave."""

    base: StandIn
    offset: Value
    slopes: tuple[Value | None, ...]

    def __call__(self, arguments: Sequence[Value]) -> Value:
        value = add(self.base(arguments), self.offset)
        for slope, argument in zip(self.slopes, arguments, strict=True):
            if slope is not None:
                term = multiply(slope, argument)
                value = add(value, term if is_matrix(value) else entry(term, 0, 0))
        return value


@dataclass(frozen=True)
class Flattened:
    """A stand-in of the cube of its argument: as increasing as before, but flat at zero."""

    base: StandIn

    def __call__(self, arguments: Sequence[Value]) -> Value:
        (u,) = arguments
        return self.base([multiply(u, multiply(u, u))])


@dataclass(frozen=True)
class Draft:
    """Values for a layout. Each change makes a new draft, so a scope's memo stays right."""

    space: Space
    layout: Layout
    recipe: Recipe
    values: Mapping[Key, Value]
    functions: Mapping[Key, StandIn]
    model: Model | None = None
    # Equalities that hold by construction, though the values are balls.
    vouched: frozenset[Expr] = frozenset()
    # Whether some assumption is only met to many digits, so that nothing can be refuted here.
    approximate: bool = False
    supplied: dict[Key, Value] = field(default_factory=dict, init=False, compare=False)
    _scopes: dict[tuple[int, int], Scope] = field(default_factory=dict, init=False, compare=False)

    @cached_property
    def point(self) -> Point:
        functions = {key: self._corrected(key, base) for key, base in self.functions.items()}
        functions = models.adapted(functions, self.model)
        values = {**self.layout.integers, **self.values}
        return Point(self.space.context, values, functions, self.model, self._supply)

    @cached_property
    def sizes(self) -> dict[str, int]:
        return {str(name): int(value.p) for name, value in self.layout.integers.items()}

    def scope(self, bits: int = BITS) -> Scope:
        if (key := (bits, SESSION.rigour)) not in self._scopes:
            self._scopes[key] = scope = Scope(
                self.point, bits, self.recipe.patience + self.layout.work
            )
            scope.spend(self.layout.work)
        return self._scopes[key]

    @property
    def is_estimated(self) -> bool:
        """Whether anything found here so far, an assumption's truth too, rests on an estimate."""
        return any(scope.estimated for scope in self._scopes.values())

    def changed(self, values: Mapping[Key, Value], vouching: Iterable[Expr] = ()) -> Draft:
        constraints = self.layout.constraints
        kept = {c for c in self.vouched if values.keys().isdisjoint(constraints.get(c, values))}
        return replace(
            self, values={**self.values, **values}, vouched=frozenset({*kept, *vouching})
        )

    def lengths(self) -> list[int]:
        """The bits that each number takes to write."""
        numbers = (x for value in self.values.values() for x in entries(value))
        return [x.height_bits() if is_exact(x) else 40 for x in numbers]

    def coordinates(self, keys: Iterable[Key]) -> list[Coordinate]:
        return [(key, pattern) for key in keys for pattern in self.layout.slots[key].patterns]

    def at(self, coordinate: Coordinate) -> Value:
        key, ((i, j, _), *_) = coordinate
        return self.values[key] if self.layout.slots[key].scalar else self.values[key][i, j]

    def moved(self, coordinates: Sequence[Coordinate], steps: Iterable[Value]) -> Draft:
        values: dict[Key, Value] = {}
        for (key, pattern), step in zip(coordinates, steps, strict=True):
            value: Value = values.get(key, self.values[key])
            if isinstance(value, fmpq | arb):
                values[key] = value + step
                continue
            if isinstance(step, arb) and isinstance(value, fmpq_mat):
                value = arb_mat(value)
            elif key not in values:
                value = (fmpq_mat if is_exact(value) else arb_mat)(value)
            for i, j, sign in pattern:
                value[i, j] += sign * step
            values[key] = value
        return self.changed(values)

    def holds(self, constraint: Expr) -> bool | None:
        """None if it is met to many digits, but not for certain."""
        if constraint in self.vouched:
            return True
        for bits in (BITS, POINT_BITS):
            try:
                truth = self.scope(bits).truth(constraint)
            except Imprecise:
                truth = False if bits == POINT_BITS else None
            except NoValue:
                return False
            if truth is not None or self.scope(bits).estimated:
                break
        may_be_tight = constraint.op is not Op.RELATION or constraint.name[-1] in "=q"
        return truth if may_be_tight and constraint.name != "!=" else bool(truth)

    def has_properties(self, key: Key) -> bool:
        slot, value = self.layout.slots[key], self.values[key]
        if not slot.properties:
            return True
        # Orthonormality is checked as the assumption that it came from.
        names = slot.properties - {ORTHONORMAL}
        if not is_exact(value):
            names -= _KEPT_BY_PATTERNS
        with precision(POINT_BITS):
            return all(has_property(name, value) for name in names)

    def is_valid(self, keys: Iterable[Key]) -> bool:
        """Whether the assumptions surely still hold, after a change of `keys` alone."""
        keys = set(keys)
        touched = (c for c, used in self.layout.constraints.items() if not keys.isdisjoint(used))
        return all(map(self.has_properties, keys)) and all(map(self.holds, touched))

    def _corrected(self, key: Key, base: StandIn) -> StandIn:
        if correction_key(key, 0) not in self.values:
            return base
        count = len(self.space.context.functions[name_of(key)].arguments)
        slopes = tuple(self.values.get(correction_key(key, k + 1)) for k in range(count))
        return Corrected(base, self.values[correction_key(key, 0)], slopes)

    def _supply(self, key: Key) -> Value:
        """A value that no assumption constrains, or a draw from a named law."""
        if key not in self.supplied:
            variable = self.space.context.variables.get(name_of(key))
            if variable is None or (variable.random and not variable.laws):
                raise Unsupported(f"{name_of(key)} has no value here")
            if not is_member(key, variable.ranges, self.scope()):
                raise Undefined(f"{variable.name} has no such member")
            random = Random(f"{self.recipe.seed} {key}")
            slot = slot_for(variable.shape, self.sizes, variable.properties, variable.integer)
            if variable.laws:
                manner = Manner.SCALED if self.recipe.manner is Manner.SCALED else Manner.GENERIC
                manner = Manner.SMALL if self.recipe.plain_outcomes else manner
                palette = Palette(random, manner, grid=_OUTCOME_GRID)
                value = draw_outcome(variable, key, self.scope(POINT_BITS), palette)
            else:
                value = draw_value(slot, Palette(random, self.recipe.manner))
            if value is None:
                raise Unsupported(f"found no value for {variable.name}")
            self.supplied[key] = value
        return self.supplied[key]
