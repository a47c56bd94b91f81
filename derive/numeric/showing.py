"""Counterexamples as users see them."""

from __future__ import annotations

from flint import arb, fmpq

from derive.evidence import Counterexample, Shown
from derive.numeric import models
from derive.numeric.cases import Case, Visit
from derive.numeric.evaluate import Key, Value, entries, is_exact, precision
from derive.numeric.sampling import Draft
from derive.numeric.sampling.draft import Corrected, Flattened
from derive.numeric.sampling.space import name_of

_DIGITS = 15
_LONGEST_FRACTION = 400  # bits


def counterexample(case: Case, visit: Visit) -> Counterexample:
    draft, ruling = visit.draft, visit.ruling
    assert ruling is not None
    values, note = _values(draft), ruling.note
    for name, value in ruling.at:
        values[name.partition("#")[0]] = shown(value)
    digits = _telling_digits(ruling.left, ruling.right)
    if ruling.twin and ruling.twin_sides:
        changed = {k: v for k, v in _values(ruling.twin).items() if values.get(k) != v}
        where = ", ".join(f"{name} = {_text(value)}" for name, value in changed.items())
        left, right = (_text(shown(side)) for side in ruling.twin_sides)
        note += f": with {where or 'another choice'} instead, the sides are {left} and {right}"
    left_side, right_side = (
        None if side is None else shown(side, digits) for side in (ruling.left, ruling.right)
    )
    return Counterexample(values, left_side, right_side, note, draft)


def _values(draft: Draft) -> dict[str, Shown]:
    space = draft.space
    names = space.own_names
    values: dict[str, Shown] = {name: k for name, k in draft.sizes.items() if name in names}
    for key, value in {**draft.values, **draft.supplied}.items():
        if (variable := space.context.variables.get(name_of(key))) and variable.name in names:
            is_count = variable.integer and isinstance(value, fmpq)
            is_column = variable.shape.is_vector and variable.shape.columns.fixed == 1
            text = [shown(x) for x in entries(value)] if is_column else shown(value)
            values[_label(key)] = int(value.p) if is_count else text
    for key, function in draft.point.functions.items():
        if name_of(key) in names:
            values[_label(key)] = _formula(function)
    return values | models.describe(draft.point)


def _formula(function: object) -> str:
    if isinstance(function, Flattened):
        return _formula(function.base).replace("u", "(u^3)")
    if not isinstance(function, Corrected):
        return str(getattr(function, "describe", lambda: "")())
    terms = [_formula(function.base), _text(shown(function.offset))]
    for place, slope in enumerate(function.slopes, 1):
        if slope is not None:
            argument = "u" if len(function.slopes) == 1 else f"(argument {place})"
            terms.append(f"{_text(shown(slope))} {argument}")
    return " + ".join(terms).replace("+ -", "- ")


def _label(key: Key) -> str:
    if isinstance(key, str):
        return key
    indices = ",".join(map(str, key[1:]))
    return f"{key[0]}_{indices if len(indices) == 1 else '{' + indices + '}'}"


def shown(value: Value, digits: int = _DIGITS) -> Shown:
    if hasattr(value, "nrows"):
        return [[shown(x, digits) for x in row] for row in value.tolist()]
    if is_exact(value) and value.height_bits() <= _LONGEST_FRACTION:
        return str(value)
    with precision(4 * digits + 64):
        ball = arb(value)
        return "0" if ball.contains(0) else str(ball.str(digits, radius=False))


def _telling_digits(a: Value | None, b: Value | None) -> int:
    """Enough digits for the two sides to look different, within reason."""
    digits = _DIGITS
    while a is not None and b is not None and digits < 500 and shown(a, digits) == shown(b, digits):
        if is_exact(a) and is_exact(b) and a == b:
            return _DIGITS
        digits *= 2
    return digits


def _text(value: Shown) -> str:
    return f"[{', '.join(map(_text, value))}]" if isinstance(value, list) else str(value)
