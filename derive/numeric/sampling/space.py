"""The set of points that meet the assumptions, described for the sampler."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

from flint import fmpq

from derive.numeric import models
from derive.numeric.evaluate import Key, NoValue, Point, Scope, Unsupported
from derive.numeric.sampling import conditions
from derive.numeric.sampling.matrices import ORTHONORMAL, RIGID, Pattern, patterns
from derive.tree import (
    Context,
    Expr,
    Function,
    IndexRange,
    Op,
    Property,
    Shape,
    Variable,
    build,
    free_names,
    walk,
)

MOST_MEMBERS = 20_000
MOST_ENTRIES = 250_000
_LARGEST_RIGID = 40  # exact rotations have long fractions

# One number of a point: a scalar, or a matrix's entry from (0, 0).
Cell = tuple[Key, int, int]


def name_of(key: Key) -> str:
    return key if isinstance(key, str) else str(key[0])


@dataclass(frozen=True)
class Slot:
    """The place of one value in a point."""

    rows: int
    columns: int
    scalar: bool
    properties: frozenset[str] = frozenset()
    integer: bool = False

    @cached_property
    def patterns(self) -> list[Pattern]:
        """The directions in which the value can move freely."""
        return self.loose_patterns if self.properties.isdisjoint(RIGID) else []

    @cached_property
    def loose_patterns(self) -> list[Pattern]:
        """Those in which it can move while its orthonormality is solved for as well."""
        if self.integer or self.properties & RIGID - {ORTHONORMAL}:
            return []
        return patterns(self.rows, self.columns, self.properties)


@dataclass
class Layout:
    """A space at fixed sizes and indices, with its families and `for` lines written out."""

    integers: dict[Key, fmpq]
    slots: dict[Key, Slot] = field(default_factory=dict)
    functions: list[Key] = field(default_factory=list)
    # Each assumption, with the slots that it mentions.
    constraints: dict[Expr, tuple[Key, ...]] = field(default_factory=dict)
    # For each cell, its limits in terms of the cells before it.
    bounds: dict[Cell, list[tuple[str, Expr]]] = field(default_factory=dict)

    @cached_property
    def work(self) -> int:
        """What making a point and multiplying its long fractions costs, in evaluation steps."""
        return 12 + sum(
            1 + s.rows * s.columns * min(s.rows, s.columns) // 4 for s in self.slots.values()
        )


class Space:
    """What a context and some premises allow, for the names that `subject` needs."""

    def __init__(self, context: Context, subject: Expr, premises: Sequence[Expr] = ()) -> None:
        self.context = context.assuming(*premises) if premises else context
        self.subject = subject
        self.needs_model = models.needs_model(subject, self.context)
        variables = context.variables
        parts = dict.fromkeys(
            part
            for assumption in self.context.assumptions
            if not (self.needs_model and models.is_about_laws(assumption, self.context))
            for part in conditions.conjuncts(assumption)
        )
        self.integers = [
            v.name
            for v in variables.values()
            if v.integer and v.shape.is_scalar and not v.ranges and not v.random
        ]
        counted = frozenset(self.integers)
        self.integer_constraints = [part for part in parts if free_names(part) <= counted]
        self.constraints = [part for part in parts if not free_names(part) <= counted]
        behind = models.names_behind(subject, self.context) if self.needs_model else ()
        self.own_names = self._linked(
            self.closure([subject, *premises, *map(build.symbol, behind)])
        )
        self.names = self.own_names | self.closure(self.constraints)
        self.has_values = not self.names <= counted
        # With nothing to vary, and no rivals to draw, one point is all there is.
        optima = (node.op in (Op.OPTIMUM, Op.OPTIMIZER) for node in walk(subject))
        self.is_single = not self.names and not any(optima)
        declared: list[Variable | Function] = [*variables.values(), *context.functions.values()]
        shapes = [item.shape for item in declared]
        shapes += [shape for f in context.functions.values() for shape in f.arguments]
        shapes += [node.shape for node in walk(subject) if node.op in (Op.IDENTITY, Op.ONES)]
        self.dimensions = frozenset().union(*(shape.letters for shape in shapes))
        ends = [end for item in declared for r in item.ranges for end in (r.first, r.last)]
        self.sizes = self.dimensions.union(*map(free_names, ends)) & counted
        self.own_sizes = self.sizes & self.own_names
        self._layouts: dict[tuple[int, ...], Layout | None] = {}

    def closure(self, exprs: Iterable[Expr]) -> set[str]:
        """The names in `exprs`, and those that their declarations bring in."""
        names: set[str] = set()
        waiting = [name for expr in exprs for name in free_names(expr)]
        while waiting:
            if (name := waiting.pop()) in names:
                continue
            names.add(name)
            if variable := self.context.variables.get(name):
                waiting += variable.shape.letters
                for law in variable.laws:
                    waiting += free_names(law.distribution)
                for span in variable.ranges:
                    waiting += free_names(span.first) | free_names(span.last)
            for density in self.context.densities:
                if density.head.name == name and density.definition:
                    waiting += free_names(density.definition)
        return names

    def _linked(self, names: set[str]) -> set[str]:
        """The names, and those that assumptions tie to them by more than a common size."""
        links = [(free_names(part), part) for part in self.integer_constraints]
        links += [(free_names(part).difference(self.integers), part) for part in self.constraints]
        while more := [part for link, part in links if link & names and not link <= names]:
            names = names | self.closure(more)
        return names

    @cached_property
    def matrix_sizes(self) -> frozenset[str]:
        """The dimensions that count both ways in some matrix, so that work grows quickly."""
        shapes = (node.shape for expr in (self.subject, *self.constraints) for node in walk(expr))
        return frozenset().union(*(shape.letters for shape in shapes if not shape.is_vector))

    @cached_property
    def constants(self) -> tuple[fmpq, ...]:
        """The magnitudes of the numbers in the statement and the assumptions."""
        found: dict[fmpq, None] = {}
        for expr in (self.subject, *self.constraints):
            for node in walk(expr):
                if node.op is Op.NUMBER and node.value:
                    found[abs(fmpq(node.value.numerator, node.value.denominator))] = None
                elif node.op in (Op.POWER, Op.MUL, Op.DIV) and not free_names(node):
                    found.update(dict.fromkeys(self._exact_constant(node)))
        return tuple(number for number in found if number.height_bits() < 1000)

    def _exact_constant(self, node: Expr) -> Iterator[fmpq]:
        if all(part.op in (Op.NUMBER, Op.NEG) for part in node.args):
            try:
                value = Scope(Point(self.context)).value(node)
            except NoValue:
                return
            if isinstance(value, fmpq) and value:
                yield abs(value)

    def layout(self, integers: Mapping[str, int]) -> Layout | None:
        """None where the sizes are too large, or the properties cannot be had at them."""
        signature = tuple(integers[name] for name in self.integers)
        if signature not in self._layouts:
            try:
                self._layouts[signature] = self._lay_out(integers)
            except NoValue:
                self._layouts[signature] = None
        return self._layouts[signature]

    def _lay_out(self, integers: Mapping[str, int]) -> Layout:
        layout = Layout({name: fmpq(value) for name, value in integers.items()})
        scope = Scope(Point(self.context, dict(layout.integers)))
        ground = [part for whole in self.constraints for part in _instances(whole, scope)]
        gained = self._gained_properties(ground, scope)
        members: dict[str, list[Key]] = {}
        for name, variable in self.context.variables.items():
            if name in self.names and name not in integers and not variable.random:
                plain = slot_for(variable.shape, integers, variable.properties, variable.integer)
                members[name] = keys = list(_members(name, variable.ranges, scope))
                if len(keys) * plain.rows * plain.columns > MOST_ENTRIES:
                    raise Unsupported("too large")
                for key in keys:
                    layout.slots[key] = slot = _with_properties(plain, gained.get(key))
                    if slot.properties & RIGID and max(slot.rows, slot.columns) > _LARGEST_RIGID:
                        raise Unsupported("too large")
        constrained = frozenset().union(*map(free_names, self.constraints))
        for name, function in self.context.functions.items():
            keys = list(_members(name, function.ranges, scope))
            layout.functions += keys
            if name in constrained:
                corrections = self._corrections(keys, integers)
                layout.slots.update(corrections)
                members[name] = list(corrections)
        for part in ground:
            layout.constraints[part] = self._mentioned(part, members, layout, scope)
        self._spell_out_orthogonality(layout)
        self._find_bounds(layout, scope)
        return layout

    def _spell_out_orthogonality(self, layout: Layout) -> None:
        """Where an orthogonal matrix has an equation to meet, being orthogonal is one more."""
        equated = (keys for part, keys in layout.constraints.items() if part.name == "=")
        for key in dict.fromkeys(key for keys in equated for key in keys):
            slot = layout.slots[key]
            if slot.properties & RIGID == {Property.ORTHOGONAL}:
                shape = self.context.variables[name_of(key)].shape
                indices = () if isinstance(key, str) else map(build.number, key[1:])
                symbol = build.symbol(name_of(key), shape, *indices)
                gram = build.mul(build.transpose(symbol), symbol)
                layout.constraints[build.relation("=", gram, build.identity(shape.rows))] = (key,)
                layout.slots[key] = replace(
                    slot, properties=slot.properties - RIGID | {ORTHONORMAL}
                )

    def _gained_properties(self, ground: list[Expr], scope: Scope) -> dict[Key, frozenset[str]]:
        gained: dict[Key, frozenset[str]] = {}
        for part in ground:
            if (found := conditions.structure(part)) and (key := _key(found[0], scope)):
                gained[key] = gained.get(key, frozenset()) | found[1]
        return gained

    def _corrections(self, keys: list[Key], integers: Mapping[str, int]) -> dict[Key, Slot]:
        """The coefficients of an affine term that lets a function meet assumptions on it."""
        slots: dict[Key, Slot] = {}
        for key in keys:
            function = self.context.functions[name_of(key)]
            slots[correction_key(key, 0)] = result = slot_for(function.shape, integers)
            if Property.INCREASING in function.properties:
                continue
            for place, shape in enumerate(function.arguments, 1):
                if shape.columns.fixed == 1 and result.columns == 1:
                    slope = Shape(function.shape.rows, shape.rows)
                    slots[correction_key(key, place)] = slot_for(slope, integers)
        return slots

    def _mentioned(
        self, part: Expr, members: Mapping[str, list[Key]], layout: Layout, scope: Scope
    ) -> tuple[Key, ...]:
        keys: dict[Key, None] = {}
        for node in walk(part):
            if node.op is Op.SYMBOL and node.name in members:
                key = _key(node, scope)
                keys.update(dict.fromkeys([key] if key else members[node.name]))
            elif node.op in (Op.SYMBOL, Op.SLICE, Op.APPLY, Op.DENSITY):
                for name in sorted(self.closure([node]) & members.keys()):
                    keys.update(dict.fromkeys(members[name]))
        return tuple(key for key in keys if key in layout.slots)

    def _find_bounds(self, layout: Layout, scope: Scope) -> None:
        rank = {key: place for place, key in enumerate(layout.slots)}
        found: dict[Cell, list[tuple[str, Expr]]] = {}
        for part, keys in layout.constraints.items():
            if not keys or part.name == "=":
                continue
            last = max(keys, key=rank.__getitem__)
            readings = [
                (cell, relation, limit)
                for target, relation, limit in conditions.bounds(part)
                if (cell := cell_of(target, scope)) and cell[0] == last
                if not any(node == target for node in walk(limit))
            ]
            if readings:
                latest = max(cell[1:] for cell, _, _ in readings)
                for cell, relation, limit in readings:
                    if cell[1:] == latest:
                        found.setdefault(cell, []).append((relation, limit))
        for cell in sorted(found, key=lambda cell: (rank[cell[0]], cell[1:])):
            layout.bounds[cell] = found[cell]


def correction_key(function: Key, place: int) -> Key:
    return ("#", function, place)


def slot_for(
    shape: Shape, sizes: Mapping[str, int], properties: Iterable[str] = (), integer: bool = False
) -> Slot:
    rows, columns = shape.rows.at(sizes), shape.columns.at(sizes)
    properties = frozenset(properties)
    too_wide = Property.FULL_COLUMN_RANK in properties and columns > rows
    too_tall = Property.FULL_ROW_RANK in properties and rows > columns
    if too_wide or too_tall or min(rows, columns) < 1:
        raise Unsupported("no such matrix")
    return Slot(rows, columns, shape.is_scalar, properties, integer)


def _with_properties(slot: Slot, gained: frozenset[str] | None) -> Slot:
    if gained is None:
        return slot
    integer = slot.integer or "integer" in gained
    return replace(slot, properties=slot.properties | (gained - {"integer"}), integer=integer)


def _key(symbol: Expr, scope: Scope) -> Key | None:
    try:
        return scope.key(symbol)
    except NoValue:
        return None


def cell_of(target: Expr, scope: Scope) -> Cell | None:
    """The cell that a symbol or an entry of one names, if its indices are known."""
    try:
        if target.op is Op.SYMBOL:
            return scope.key(target), 0, 0
        symbol, row, column = target.args
        return scope.key(symbol), scope.integer(row) - 1, scope.integer(column) - 1
    except NoValue:
        return None


def _span(first: Expr, last: Expr, scope: Scope) -> range:
    span = range(scope.integer(first), scope.integer(last) + 1)
    if len(span) > MOST_MEMBERS:
        raise Unsupported("too long")
    return span


def _instances(statement: Expr, scope: Scope) -> Iterator[Expr]:
    if statement.op is not Op.FOR_ALL:
        yield statement
        return
    for index in _span(statement.args[2], statement.args[3], scope):
        yield from _instances(conditions.instance(statement, index), scope)


def is_member(key: Key, ranges: Sequence[IndexRange], scope: Scope) -> bool:
    indices = () if isinstance(key, str) else key[1:]
    if len(indices) != len(ranges):
        return False
    for span, index in zip(ranges, indices, strict=True):
        first, last = scope.bound(span.first), scope.bound(span.last)
        if (first is not None and index < first) or (last is not None and index > last):
            return False
        scope = scope.binding({span.index.name: fmpq(index)})
    return True


def _members(name: str, ranges: Sequence[IndexRange], scope: Scope) -> Iterator[Key]:
    """The keys of a family. An endless one has none, and is drawn on demand."""
    if not ranges:
        yield name
    elif not any(span.last.op is Op.CONSTANT for span in ranges):
        yield from ((name, *indices) for indices in _indices(ranges, scope))


def _indices(ranges: Sequence[IndexRange], scope: Scope) -> Iterator[tuple[int, ...]]:
    head, *rest = ranges
    span = _span(head.first, head.last, scope)
    if not rest:
        yield from product(span)
        return
    for index in span:
        inner = scope.binding({head.index.name: fmpq(index)})
        yield from ((index, *others) for others in _indices(rest, inner))
