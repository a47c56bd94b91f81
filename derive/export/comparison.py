"""Compare a function with a formula, on inputs that meet the formula's assumptions."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import product
from typing import Any

import numpy as np

from derive.export.arrays import natural
from derive.export.errors import ExportError
from derive.export.functions import Formula
from derive.latex import latex
from derive.numeric import points, value_at
from derive.tree import Context, Expr, Op, Variable, build, walk

Inputs = dict[str, Any]
_NUDGE = 1e-13


def smallest_mismatch(
    function: Callable[..., Any], formula: Formula, samples: int, tolerance: float
) -> str:
    """In words; empty if there is none."""
    wanted = _parameters(function, formula)
    cases = list(_cases(formula, wanted, samples, tolerance))
    if not cases:
        raise ExportError("no input was found that meets `given` and gives the formula a value")
    for inputs, expected in sorted(cases, key=lambda case: _complexity(case[0])):
        try:
            found = function(**deepcopy(inputs))
            fault = "" if _agree(found, expected, tolerance) else f"it gives {_shown(found)}"
        except Exception as error:
            fault = f"it raises {type(error).__name__}: {error}"
        if fault:
            name = getattr(function, "__name__", "the function")
            lines = [f"{key} = {_shown(value)}" for key, value in inputs.items()]
            lines += [fault, f"the formula gives {_shown(expected)}"]
            heading = f"{name} does not implement {latex(formula.expression)}. Smallest mismatch:"
            return "\n  ".join([heading, *lines])
    return ""


def _parameters(function: Callable[..., Any], formula: Formula) -> list[str]:
    known, wanted = list(formula.identifiers.values()), list[str]()
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            wanted += formula.parameters
        elif name in known:
            wanted.append(name)
        elif parameter.default is parameter.empty:
            raise TypeError(f"the parameter '{name}' is none of the claim's: {', '.join(known)}")
    return list(dict.fromkeys(wanted))


def _cases(
    formula: Formula, wanted: list[str], samples: int, tolerance: float
) -> Iterator[tuple[Inputs, Any]]:
    context, identifiers = formula.context, formula.identifiers
    if arbitrary := [name for name in formula.arguments if name in context.functions]:
        raise ExportError(f"the formula depends on the arbitrary function {arbitrary[0]}")
    defined = {
        identifiers[node.name]: Formula(node, context)
        for node in walk(formula.expression)
        if node.op is Op.DEFINED and len(node.args) == 1 and identifiers[node.name] in wanted
    }
    needed = [
        variable
        for name, variable in context.variables.items()
        if name in formula.arguments or name in formula.dimensions or identifiers[name] in wanted
    ]
    for point in _points(context, samples):
        values = {
            identifiers[variable.name]: _array(variable, context, point) for variable in needed
        }
        if (expected := _stable_value(formula, values, tolerance)) is not None:
            values |= {name: part(**part.known(values)) for name, part in defined.items()}
            yield {name: values[name] for name in wanted}, expected


def _stable_value(formula: Formula, values: Inputs, tolerance: float) -> Any:
    """None where the formula has no value, or rounding alone could explain a mismatch."""
    generator = np.random.default_rng(0)
    nudged = {
        name: value * (1 + _NUDGE * generator.normal(size=np.shape(value)))
        for name, value in values.items()
        if value.dtype.kind == "f"
    }
    try:
        with np.errstate(all="ignore"):
            value, nearby = formula(**values), formula(**(values | nudged))
    except np.linalg.LinAlgError:
        return None
    return value if _agree(nearby, value, tolerance) else None


def _points(context: Context, count: int) -> Iterator[object]:
    """The smallest sizes too, where a mismatch is easiest to read."""
    letters = sorted({name for each in context.variables.values() for name in each.shape.letters})
    for most in (1, 2):
        small = [build.relation("<=", build.symbol(name), build.number(most)) for name in letters]
        yield from points(context.assuming(*small), count // 4)
    yield from points(context, count - 2 * (count // 4))


def _array(variable: Variable, context: Context, point: object) -> Any:
    def value(node: Expr) -> Any:
        if (rows := value_at(node, context, point)) is None:
            raise ExportError(f"no value could be drawn for {variable.name}")
        return np.array(rows, dtype=float)

    runs = [
        range(int(value(r.first).item()), int(value(r.last).item()) + 1) for r in variable.ranges
    ]
    node = build.symbol(variable.name, variable.shape)
    members = [value(node.with_args(map(build.number, indices))) for indices in product(*runs)]
    extent = [int(value(build.size(size)).item()) for size in variable.shape]
    array = natural(np.reshape(members, (*map(len, runs), *extent)), node)
    return array.astype(int) if variable.integer else array


def _agree(found: Any, expected: Any, tolerance: float) -> bool:
    if isinstance(expected, tuple):
        pairs = zip(found, expected, strict=True)
        return all(_agree(a, b, tolerance) for a, b in pairs)
    found, expected = np.squeeze(np.asarray(found, dtype=float)), np.squeeze(expected)
    if found.shape != expected.shape or not np.isfinite(expected).all():
        return False
    return bool((np.abs(found - expected) <= tolerance * np.abs(expected).max(initial=1)).all())


def _complexity(inputs: Inputs) -> tuple[int, int]:
    return sum(map(np.size, inputs.values())), len("".join(map(_shown, inputs.values())))


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_shown, value))})"
    return repr(np.asarray(value).tolist())
