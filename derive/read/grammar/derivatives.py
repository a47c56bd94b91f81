"""Derivatives, gradients and primes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from derive.latex.names import slots
from derive.read import limits
from derive.read.grammar import references, scripts
from derive.read.grammar.trees import meaning
from derive.read.names import Entry, Kind, read_written
from derive.read.tokens.cursor import BRACKETS, Cursor
from derive.read.tokens.source import DIFFERENTIALS
from derive.read.tokens.spelling import is_letter
from derive.tree import ONE, SCALAR, Expr, Op, Shape, build, free_names, substitute

if TYPE_CHECKING:
    from derive.read.grammar.parser import Parser

_SIGNS = (r"\partial", *DIFFERENTIALS)


class _By(NamedTuple):
    variable: Expr
    is_transposed: bool = False
    power: int = 1


def differentiate(p: Parser, body: Expr, variable: Expr) -> Expr:
    shape = p.sizing.shape(body.shape)
    if shape.is_scalar or variable.shape.is_scalar:
        shape = variable.shape if shape.is_scalar else shape
    elif shape.columns == variable.shape.columns == ONE:
        shape = Shape(shape.rows, variable.shape.rows)
    else:
        message = "This derivative is not a matrix. Differentiate a scalar or a column vector,"
        raise p.error_in(body, f"{message} or by one entry.")
    return Expr(Op.DERIVATIVE, (body, variable), shape)


def read_order(p: Parser, part: range | None) -> int:
    digits = "".join(p.source.at(part)) if part else "1"
    if digits not in map(str, range(1, limits.DERIVATIVE_ORDER + 1)):
        message = f"The order of a derivative is a number from 1 to {limits.DERIVATIVE_ORDER}."
        raise p.error(message, part)
    return int(digits)


def fraction(p: Parser, above: range, below: range) -> Expr | None:
    """The derivative that a fraction spells, if it does."""
    if not above or len(below) < 2 or p.texts[above.start] not in _SIGNS:
        return None
    sign, after = p.texts[below.start], p.texts[below.start + 1]
    if sign not in _SIGNS or (sign == "d" and not is_letter(after) and after != "{"):
        return None
    if sign == "d" and p.source.find(below, ("+", "-")):
        return None
    top = Cursor(p.source, above[1:])
    order = read_order(p, top.script() if top.peek() == "^" else None)
    marks = [i for i in p.source.find(below, (sign,)) if p.texts[i - 1] not in ("_", "^", sign)]
    stops = [*marks[1:], below.stop]
    steps = [_by(p, range(mark + 1, stop)) for mark, stop in zip(marks, stops, strict=False)]
    if sum(step.power for step in steps) == order:
        steps = [step._replace(power=1) for step in steps for _ in range(step.power)]
    elif len(steps) != order:
        raise p.error("The orders above and below the line differ.", range(above.start, below.stop))
    if len(steps) == 2 and steps[1].is_transposed:
        steps.reverse()  # the rows of a mixed Hessian follow the variable that is not transposed
    result = _taken(p, steps[::-1], lambda: p.read(top.rest) if top.peek() else p.signed_term())
    is_bare = top.peek() and not p.source.find(top.rest, BRACKETS)
    return _at_arguments(p, result) if is_bare and p.peek() == "(" else result


def _at_arguments(p: Parser, derivative: Expr) -> Expr:
    r"""The derivative of a function is called too: `\frac{df}{dx}(0)`."""
    call = derivative
    while call.op in (Op.DERIVATIVE, Op.TRANSPOSE):
        call = call.args[0]
    if call.op is not Op.APPLY and not call.name.endswith("()"):
        return derivative
    start = p.pos
    given = references.arguments(p, start)
    own = call.args[1 + slots(call.name) * (call.op is Op.DEFINED) :]
    if len(given) == 1 and given[0].op is Op.ADD:
        text = p.source.quote(p.since(start))
        raise p.two_readings(p.since(start), f"f'{text}", rf"\cdot {text}")
    is_plain = all(name.op is Op.SYMBOL and not name.args for name in own)
    if not is_plain or [name.shape for name in own] != [value.shape for value in given]:
        message = r"These are not the function's arguments. For a product, write `\cdot`."
        raise p.error(message, p.since(start))
    pairs = zip(own, given, strict=True)
    return substitute(derivative, {name.name: value for name, value in pairs if name != value})


def _by(p: Parser, part: range) -> _By:
    for square in (["^", "2"], ["^", "{", "2", "}"]):
        is_square = p.source.at(part)[-len(square) :] == square
        if is_square and (base := p.read(part[: -len(square)])).shape.is_vector:
            return _By(base, power=2)
    variable = p.read(part)
    step = _By(variable)
    if variable.op is Op.TRANSPOSE:
        step = _By(variable.args[0], is_transposed=True)
    elif variable.op is Op.POWER and variable.args[1].op is Op.NUMBER:
        if variable.args[1].value in range(2, limits.DERIVATIVE_ORDER + 1):
            step = _By(variable.args[0], power=int(variable.args[1].value))
    elif variable.op is Op.MATRIX_POWER and variable.args[1].value == 2:
        step = _By(variable.args[0], power=2)
    root = step.variable.args[0] if step.variable.op in (Op.ENTRY, Op.VEC) else step.variable
    if step.variable.op is Op.VEC:
        declared = p.entry_of(root.name) if root.op is Op.SYMBOL else None
        if not declared or declared.properties:
            message = f"`{p.source.quote(part)}` must stack a declared matrix with no properties."
            raise p.error(f"{message} Otherwise differentiate by an entry.", part)
    is_name = root.op is Op.SYMBOL or (root.op is Op.DEFINED and len(root.args) == 1)
    if not is_name or (root.op is Op.SYMBOL and p.is_integer(root)):
        if complaint := p.indices.complaint():
            raise complaint
        message = f"`{p.source.quote(part)}` is not a real variable or an entry of one."
        raise p.error(f"{message} Declare a variable to differentiate by.", part)
    return step


def _taken(p: Parser, steps: list[_By], read: Callable[[], Expr]) -> Expr:
    """Differentiate, the first step first. A defined name counts as a variable meanwhile."""
    outer, defined = p.opaque, dict[Expr, Expr]()
    for place, step in enumerate(steps):
        is_entry = step.variable.op is Op.ENTRY
        root = step.variable.args[0] if is_entry else step.variable
        if root.op is Op.DEFINED:
            if root not in defined:
                defined[root] = p.fresh(root.name, root.shape)
                p.opaque = {**p.opaque, p.scope.by_name[root.name]: defined[root]}
            new = defined[root]
            new = step.variable.with_args((new, *step.variable.args[1:])) if is_entry else new
            steps[place] = step._replace(variable=new)
    varying, p.varying = p.varying, [step.variable for step in steps]
    body = read()
    p.opaque, p.varying = outer, varying
    for name, symbol in defined.items():
        if symbol.name not in free_names(body) and free_names(name) & free_names(body):
            message = (
                f"This is not written in terms of `{name.name}`, so its derivative is unclear."
            )
            raise p.error_in(body, f"{message} Differentiate by a declared variable.")

    for place, (variable, is_transposed, power) in enumerate(steps):
        if body.shape.rows == ONE and body.shape.is_vector and variable.shape.is_vector:
            # A row by a column is the transposed Jacobian.
            body = build.transpose(differentiate(p, build.transpose(body), variable))
            continue
        turns = is_transposed and body.shape.is_scalar and place == len(steps) - 1
        body = differentiate(p, body, variable)
        body = build.transpose(body) if turns else body
        if power > 1:  # by the chain rule, as for a variance written as a square
            if not variable.shape.is_scalar:
                raise p.error_in(variable, "Differentiate by a variable, not by its power.")
            lower = variable if power == 2 else build.power(variable, power - 1)
            body = build.div(body, build.mul(build.number(power), lower))
    for name, symbol in defined.items():
        body = Expr(Op.AT, (body, symbol, name), body.shape)
    return body


def _partial(p: Parser) -> Expr:
    r"""`\partial_x f`, and `\partial f / \partial x`."""
    start = p.pos
    p.pos += 1
    below, above = p.scripts()
    if below:
        return _taken(p, [_by(p, below)] * read_order(p, above), p.signed_term)
    if (result := slashed(p, start)) is not None:
        return result
    message = r"Write a derivative as `\frac{\partial f}{\partial x}` or `\partial_x f`."
    raise p.error(message, p.since(start))


def slashed(p: Parser, start: int) -> Expr | None:
    r"""`df/dx` and `\partial / \partial x`, which start at `start`."""
    position, sign = p.pos, p.texts[start]
    for slash in p.source.find(range(start, min(p.end, start + limits.DEPTH)), ("/",))[:1]:
        cursor = Cursor(p.source, range(slash + 1, p.end))
        while is_letter(cursor.peek(1)) and cursor.accept(sign):
            read_written(cursor)
        above, p.pos = range(start, slash), cursor.pos
        is_one_term = not p.source.find(above, ("+", "-"))
        if is_one_term and (result := fraction(p, above, cursor.since(slash + 1))) is not None:
            return result
    p.pos = position
    return None


def _differential(p: Parser) -> Expr:
    return slashed(p, p.pos) or references.undeclared(p)


def _nabla(p: Parser) -> Expr:
    start = p.pos
    p.pos += 1
    below, above = p.scripts()
    order = read_order(p, above)
    if order > 2:
        raise p.error(r"`\nabla` is a gradient, and `\nabla^2` a Hessian.", p.since(start))
    first, stop = p.pos, _call_end(p)
    if below:
        if order == 2 and len(below) == 2 and p.texts[below.start] == p.texts[below.start + 1]:
            below = below[:1]
        steps = [_by(p, below)] * order
        if stop is None:
            return _taken(p, steps, lambda: _reached(p, start))
        p.pos = stop
        return _taken(p, steps, lambda: _called(p, range(first, stop), steps[0].variable))
    found = references.find(p) if stop else None
    if not found or found[1].entry.kind is Kind.DENSITY or found[1].sub or found[1].primes:
        raise p.error(r"Say which variable this is by, as in `\nabla_x`.", range(start, first))
    entry, parts = found[1][:2]
    p.scope.require(entry, p)
    indices, given = [p.indices.read(part) for part in parts], references.arguments(p, first)
    p.indices.member(entry, indices)
    result = primed(p, entry, indices, given, order)
    return scripts.raised(p, result, found[1].sup, start) if found[1].sup else result


def _reached(p: Parser, start: int) -> Expr:
    r"""The term after `\nabla_x`, unless its form suggests that only its start was meant."""
    first = p.pos
    found = references.find(p) if is_letter(p.peek()) else None
    middle, p.pos = p.pos, first
    body = p.signed_term()
    stops = [i for i in p.source.find(p.since(first), (r"\nabla",)) if p.texts[first] != r"\nabla"]
    if found and found[1].sup and not found[1].sub and found[1].entry.shape == SCALAR:
        stops[:0] = [middle] * (p.texts[found[1].sup[-1]] in scripts.TRANSPOSES)
    if stops:
        head, inner = (
            p.source.quote(part) for part in (range(start, first), range(first, stops[0]))
        )
        raise p.two_readings(p.since(start), f"{head} ({inner} …)", f"({head} {inner}) …")
    return body


def _called(p: Parser, part: range, variable: Expr) -> Expr:
    r"""The call after `\nabla_x`. In `\nabla_x f(x_0)`, x may only name the argument."""
    call = p.read(part)
    is_name = variable.op is Op.SYMBOL and not variable.args and call.op is not Op.DENSITY
    if (
        is_name
        and variable.name not in free_names(call)
        and not p.scope.carrier(variable.name, call)
    ):
        name, text = p.quote(variable), p.source.quote(part)
        raise p.two_readings(part, rf"\nabla {text}", f"0, since it is free of {name}")
    return call


def _call_end(p: Parser) -> int | None:
    """Where the call of a declared function that starts here ends."""
    start = p.pos
    found = references.find(p) if is_letter(p.peek()) else None
    stop = None
    if found and found[1].entry.takes_arguments and p.at_bracket():
        p.bracket(start)
        stop = p.pos
    p.pos = start
    return stop


def primed(p: Parser, entry: Entry, indices: list[Expr], given: list[Expr], order: int) -> Expr:
    """A function's derivative by its argument, at that argument."""
    result = references.call(p, entry, indices, given)
    if not order:
        return result
    if len(given) != 1 or order > limits.DERIVATIVE_ORDER:
        raise p.error_in(given[0], r"Say which argument this derivative is by, as in `\nabla_x`.")
    point, variable = given[0], p.fresh("u", given[0].shape)
    with p.binding(entry.key._replace(base="#"), variable):
        general = references.call(p, entry, indices, [variable])
    is_plain = point.op is Op.SYMBOL and not point.args and not p.is_integer(point)
    is_direct = is_plain and point.name not in free_names(meaning(general))
    if is_direct and (declared := p.entry_of(point.name)) and not declared.random:
        general, variable = result, point
    for _ in range(order):
        general = differentiate(p, general, variable)
    return general if variable is point else Expr(Op.AT, (general, variable, point), general.shape)


PREFIXES: dict[str, Callable[[Parser], Expr]] = {r"\partial": _partial, r"\nabla": _nabla}
NAMES: dict[str, Callable[[Parser], Expr]] = {"d": _differential}
