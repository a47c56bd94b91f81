"""Derivatives and gradients."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from derive.latex.names import slots
from derive.read import limits
from derive.read.names.entries import Kind
from derive.read.shapes import algebra, binders, calls, indexing, lookup, scripts
from derive.read.shapes.reader import Reader, Rule
from derive.read.syntax.nodes import Node, Syntax
from derive.read.tokens.vocabulary import TRANSPOSES
from derive.tree import ONE, SCALAR, Expr, Op, build, free_names, substitute


class _By(NamedTuple):
    variable: Expr
    is_transposed: bool = False
    power: int = 1


def quotient(p: Reader, node: Node) -> Expr:
    r"""`\frac{\partial f}{\partial x}`, in any spelling."""
    body, *variables = node.children
    order, steps = calls.read_order(p, node.sup), [_by(p, each.part) for each in variables]
    if sum(step.power for step in steps) == order:
        steps = [step._replace(power=1) for step in steps for _ in range(step.power)]
    elif len(steps) != order:
        raise p.error("The orders above and below the line differ.", node)
    if len(steps) == 2 and steps[1].is_transposed:
        steps.reverse()  # the rows of a mixed Hessian follow the variable that is not transposed
    return _taken(p, steps[::-1], lambda: p.read(body))


def at_arguments(p: Reader, node: Node) -> Expr:
    r"""The derivative of a function is called too: `\frac{df}{dx}(0)`."""
    call = derivative = p.read(node.head)
    while call.op in (Op.DERIVATIVE, Op.TRANSPOSE):
        call = call.args[0]
    given, bracket = calls.arguments(p, node), node.children[1]
    if call.op is not Op.APPLY and not call.name.endswith("()"):
        return algebra.multiply(p, derivative, p.read(bracket))
    own = call.args[1 + slots(call.name) * (call.op is Op.DEFINED) :]
    if len(given) == 1 and given[0].op is Op.ADD:
        text = bracket.quote
        raise p.source.two_readings(bracket.part, f"f'{text}", rf"\cdot {text}")
    is_plain = all(name.op is Op.SYMBOL and not name.args for name in own)
    if not is_plain or [name.shape for name in own] != [value.shape for value in given]:
        message = r"These are not the function's arguments. For a product, write `\cdot`."
        raise p.error(message, bracket.part)
    pairs = zip(own, given, strict=True)
    return substitute(derivative, {name.name: value for name, value in pairs if name != value})


def _by(p: Reader, part: range) -> _By:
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


def _taken(p: Reader, steps: list[_By], read: Callable[[], Expr]) -> Expr:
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
    try:
        body = read()
    finally:
        p.opaque, p.varying = outer, varying
    for step in steps:
        root = step.variable if step.variable.op is Op.SYMBOL else step.variable.args[0]
        if bound := p.bound.get(root.name):  # as under `|_{x = 1}`
            body = binders.seen_through(p, body, binders.Bound(bound.key, root, None))
    for name, symbol in defined.items():
        binders.refuse_in_laws(p, body, name.name, name)
        if symbol.name not in free_names(body) and free_names(name) & free_names(body):
            message = (
                f"This is not written in terms of `{name.name}`, so its derivative is unclear."
            )
            raise p.error_in(body, f"{message} Differentiate by a declared variable.")

    for place, (variable, is_transposed, power) in enumerate(steps):
        if body.shape.rows == ONE and body.shape.is_vector and variable.shape.is_vector:
            # A row by a column is the transposed Jacobian.
            body = build.transpose(calls.differentiate(p, build.transpose(body), variable))
            continue
        turns = is_transposed and body.shape.is_scalar and place == len(steps) - 1
        body = calls.differentiate(p, body, variable)
        body = build.transpose(body) if turns else body
        if power > 1:  # by the chain rule, as for a variance written as a square
            if not variable.shape.is_scalar:
                raise p.error_in(variable, "Differentiate by a variable, not by its power.")
            lower = variable if power == 2 else build.power(variable, power - 1)
            body = build.div(body, build.mul(build.number(power), lower))
    for name, symbol in defined.items():
        body = Expr(Op.AT, (body, symbol, name), body.shape)
    return body


def _partial(p: Reader, node: Node) -> Expr:
    r"""`\partial_x f`."""
    assert node.sub is not None
    steps = [_by(p, node.sub)] * calls.read_order(p, node.sup)
    return _taken(p, steps, lambda: p.read(node.inside))


def _nabla(p: Reader, node: Node) -> Expr:
    below, body, order = node.sub, node.inside, calls.read_order(p, node.sup)
    sign = range(node.part.start, body.part.start)
    if order > 2:
        raise p.error(r"`\nabla` is a gradient, and `\nabla^2` a Hessian.", sign)
    if below:
        if order == 2 and len(below) == 2 and p.texts[below.start] == p.texts[below.start + 1]:
            below = below[:1]
        steps = [_by(p, below)] * order
        if body.kind is Syntax.CALL:
            return _taken(p, steps, lambda: _called(p, body, steps[0].variable))
        return _taken(p, steps, lambda: _reached(p, node))
    found = lookup.find(p, body.head) if body.kind is Syntax.CALL else None
    if not found or found.entry.kind is Kind.DENSITY or found.sub or found.primes:
        raise p.error(r"Say which variable this is by, as in `\nabla_x`.", sign)
    p.require(found.entry)
    indices, given = [indexing.read(p, part) for part in found.indices], calls.arguments(p, body)
    indexing.member(p, found.entry, indices)
    result = calls.primed(p, found.entry, indices, given, order)
    return scripts.raised(p, result, found.sup, node.part) if found.sup else result


def _reached(p: Reader, node: Node) -> Expr:
    r"""The term after `\nabla_x`, unless its form suggests that only its start was meant."""
    body, first = p.read(node.inside), p.factors(node.inside)[0]
    start, found = node.inside.part.start, lookup.find(p, first)
    stops = [
        i for i in p.source.find(node.inside.part, (r"\nabla",)) if p.texts[start] != r"\nabla"
    ]
    if found and found.sup and not found.sub and found.entry.shape == SCALAR:
        stops[:0] = [first.part.stop] * (p.texts[found.sup[-1]] in TRANSPOSES - {"T"})
    if stops:
        sign, inner = map(p.source.quote, (range(node.part.start, start), range(start, stops[0])))
        raise p.source.two_readings(node.part, f"{sign} ({inner} …)", f"({sign} {inner}) …")
    return body


def _called(p: Reader, node: Node, variable: Expr) -> Expr:
    r"""The call after `\nabla_x`. In `\nabla_x f(x_0)`, x may only name the argument."""
    call = p.read(node)
    is_name = variable.op is Op.SYMBOL and not variable.args and call.op is not Op.DENSITY
    if (
        is_name
        and variable.name not in free_names(call)
        and not p.scope.carrier(variable.name, call)
    ):
        name, text = p.quote(variable), node.quote
        raise p.source.two_readings(node.part, rf"\nabla {text}", f"0, since it is free of {name}")
    return call


OPERATORS: dict[str, Rule] = {r"\partial": _partial, r"\nabla": _nabla}
