"""An expression of a claim as a function of NumPy arrays."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from derive.claim import Question
from derive.export.arrays import Array, Evaluation, Missing, can_evaluate, natural, scalar
from derive.export.errors import ExportError
from derive.export.reading import read, sides
from derive.tree import Context, Expr, IndexRange, Op, Shape, build, expand, free_names, walk
from derive.tree.identifiers import plain_names
from derive.tree.walk import SCOPES

_SIDES = ("left", "right")


class Formula:
    """Call it with keyword arguments; `parameters` lists those that it needs.

    A vector has one axis, and a family is stacked along its first axes. Dimensions come from the
    arrays. A free index that is not passed runs through its range, and the results are stacked.
    A defined name may be passed too, in place of what it is made of.
    """

    def __init__(self, expression: Expr, context: Context) -> None:
        self.expression = _worked_out(expression, context)
        self.context = context
        nodes = list(walk(self.expression))
        self._shapes = {name: variable.shape for name, variable in context.variables.items()}
        self._shapes |= {n.name: n.shape for n in nodes if n.op is Op.DEFINED and len(n.args) == 1}
        self.identifiers = plain_names([*self._shapes, *context.functions])
        self._names = {identifier: name for name, identifier in self.identifiers.items()}
        self._sizes: dict[tuple[Any, ...], dict[str, Array]] = {}

        used = sorted(
            free_names(self.expression) & self.identifiers.keys(), key=self.identifiers.__getitem__
        )
        implied = {
            letter for name in used for size in self._axes(name) for letter in free_names(size)
        }
        implied |= {letter for n in nodes if n.op is Op.APPLY for letter in n.shape.letters}
        places = [place for node in nodes for place in _places(node)]
        self._indices = [
            name
            for name in dict.fromkeys(n.name for place in places for n in walk(place))
            if name in used and name not in implied and _is_bounded(name, context)
        ]
        self.dimensions = tuple(name for name in context.variables if name in implied)
        self.arguments = tuple(n for n in used if n not in implied and n not in self._indices)
        self.parameters = tuple(self.identifiers[name] for name in self.arguments)

    def __repr__(self) -> str:
        return f"Formula({', '.join(self.parameters)})"

    def _repr_latex_(self) -> str:
        from derive.latex import latex

        return f"$\\displaystyle {latex(self.expression)}$"

    def __call__(self, **arguments: Any) -> Any:
        if unknown := [name for name in arguments if name not in self._names]:
            raise TypeError(f"{self!r} knows no '{unknown[0]}', only {', '.join(self._names)}")
        values = {self._names[name]: self._stack(name, value) for name, value in arguments.items()}
        try:
            value = Evaluation(self.context, values | self._dimensions(values))
            counts: list[int] = []
            for index in reversed([name for name in self._indices if name not in values]):
                steps = self._range(index, value)
                value = value.running(index, value.along_new_axis(steps))
                counts.insert(0, len(steps))
            is_tuple = self.expression.op is Op.TUPLE
            parts = self.expression.args if is_tuple else (self.expression,)
            results = tuple(_stacked(value(part), counts, part) for part in parts)
        except Missing as missing:
            name = self.identifiers.get(missing.args[0], missing.args[0])
            raise TypeError(f"{self!r} needs the argument '{name}'") from None
        return results if is_tuple else results[0]

    def known(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `values` that this formula has a name for."""
        return {name: value for name, value in values.items() if name in self._names}

    def _ranges(self, name: str) -> tuple[IndexRange, ...]:
        variable = self.context.variables.get(name)
        return variable.ranges if variable else ()

    def _axes(self, name: str) -> list[Expr]:
        """The lengths of a name's stack of matrices."""
        if name not in self._shapes:
            return []
        one = build.number(1)
        counts = [build.add(build.sub(run.last, run.first), one) for run in self._ranges(name)]
        return [*counts, *map(build.size, self._shapes[name])]

    def _stack(self, identifier: str, value: Any) -> Any:
        name = self._names[identifier]
        if name not in self._shapes:
            return value
        array, shape = np.asarray(value, dtype=float), self._shapes[name]
        members = len(self._ranges(name))
        if array.ndim == members + 2:
            return array
        if array.ndim != members + _own_axes(shape):
            wanted = members + _own_axes(shape)
            raise ValueError(f"'{identifier}' must have {wanted} axes, not the shape {array.shape}")
        if shape.is_scalar:
            return scalar(array)
        return array[..., None] if shape.columns.fixed == 1 else array[..., None, :]

    def _dimensions(self, values: dict[str, Any]) -> dict[str, Array]:
        arrays = {name: value for name, value in values.items() if name in self._shapes}
        variables = self.context.variables
        integers = {
            name: value
            for name, value in arrays.items()
            if name in variables and variables[name].integer and len(self._axes(name)) == 2
        }
        key = (
            *((name, array.shape) for name, array in arrays.items()),
            *(value.tobytes() for value in integers.values()),
        )
        if key not in self._sizes:
            self._sizes = {key: self._solve(arrays, integers)}
        return self._sizes[key]

    def _solve(self, arrays: dict[str, Array], known: dict[str, Array]) -> dict[str, Array]:
        """Each axis whose length has one unknown letter gives it; the others must then agree."""
        waiting = [
            (name, size, length)
            for name, array in arrays.items()
            for size, length in zip(self._axes(name), array.shape, strict=True)
        ]
        while waiting:
            waiting.sort(key=lambda axis: len(free_names(axis[1]) - known.keys()))
            name, size, length = waiting.pop(0)
            unknown = free_names(size) - known.keys()
            if len(unknown) > 1:
                break
            for letter in unknown:
                trials = known | {letter: scalar(np.arange(length + 3))}
                lengths = Evaluation(self.context, trials)(size)
                known[letter] = scalar(np.argmax(lengths == length))
            if (wanted := Evaluation(self.context, known)(size).item()) != length:
                sizes = ", ".join(f"{n} = {known[n].item():g}" for n in sorted(free_names(size)))
                raise ValueError(
                    f"'{self.identifiers[name]}' has an axis of length {length} where {wanted:g} "
                    f"is declared{f' ({sizes})' if sizes else ''}"
                )
        return known

    def _range(self, index: str, value: Evaluation) -> Array:
        longest = max((max(np.shape(v), default=0) for v in value.values.values()), default=0)
        steps = np.arange(-1, longest + 3)
        trial = Evaluation(self.context, {**value.values, index: scalar(steps)})
        fits = np.ones(len(steps), dtype=bool)
        for bound in _bounds(index, self.context):
            if free_names(bound) <= trial.values.keys() - (set(self._indices) - {index}):
                fits &= trial(bound).astype(bool).ravel()
        if fits[-1]:
            raise Missing(index)
        return steps[fits].astype(float)


def formula(question: Question, part: str = "right") -> Formula:
    """`part` is `left`, `right`, or any expression in the names of the question."""
    if part in _SIDES:
        problem = read(question)
        return Formula(sides(problem.statement)[_SIDES.index(part)], problem.context)
    problem = read(replace(question, check=f"{part} = {part}", wrt=()))
    return Formula(sides(problem.statement)[0], problem.context)


def _worked_out(node: Expr, context: Context) -> Expr:
    """With derivatives, expectations and the like in closed form."""
    if all(map(can_evaluate, walk(node))):
        return node
    is_whole = node.op in (*SCOPES, Op.DISTRIBUTION) and node.op is not Op.ARRAY
    if can_evaluate(node) and not is_whole:
        return node.with_args(_worked_out(arg, context) for arg in node.args)
    from derive.symbolic import simplify

    closed = simplify(expand(node), context)
    if closed is None or not all(map(can_evaluate, walk(closed))):
        raise ExportError.unsupported(node, "NumPy: no closed form was found")
    return closed


def _places(node: Expr) -> tuple[Expr, ...]:
    """The indices with which a node picks a member or an entry."""
    if node.op in (Op.SYMBOL, Op.DELTA):
        return node.args
    return node.args[1:] if node.op in (Op.ENTRY, Op.EIGENVALUE) else ()


def _bounds(name: str, context: Context) -> Iterator[Expr]:
    for assumption in context.assumptions:
        if name in free_names(assumption) and all(map(can_evaluate, walk(assumption))):
            yield assumption


def _is_bounded(name: str, context: Context) -> bool:
    variable = context.variables.get(name)
    return bool(variable and variable.integer and len(list(_bounds(name, context))) > 1)


def _own_axes(shape: Shape) -> int:
    return sum(size.fixed != 1 for size in shape)


def _stacked(matrix: Array, counts: list[int], node: Expr) -> Any:
    return natural(np.array(np.broadcast_to(matrix, (*counts, *matrix.shape[-2:]))), node)
