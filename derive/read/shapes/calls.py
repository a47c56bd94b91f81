"""The value of a declared name, perhaps at indices and arguments."""

from __future__ import annotations

from derive.read import limits
from derive.read.errors import ReadError, ShapeError
from derive.read.names.entries import Entry, Kind
from derive.read.shapes import algebra, entrywise, members
from derive.read.shapes.declarations import Parameter, defining_line
from derive.read.shapes.reader import Reader
from derive.read.shapes.shaper import Shaper
from derive.read.shapes.sizing import describe_shape, is_unknown
from derive.read.shapes.trees import bare, meaning
from derive.read.syntax.nodes import Node
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.vocabulary import MATRIX_NOTATION
from derive.tree import ONE, SCALAR, Expr, Op, Shape, build, free_names, substitute, walk
from derive.tree.means import is_unconditional, runs_over, unaveraged

_OF_THE_WHOLE = (Op.INVERSE, Op.MATRIX_POWER, Op.MATRIX_ROOT, Op.MATRIX_EXP, Op.DETERMINANT)


def bracket(p: Reader, call: Node) -> Node:
    """The inside of the bracket that must follow a function."""
    if call.argument is None or not call.argument.is_bracket:
        raise p.error(f"`{call.head.quote}` needs its argument in brackets.", call.head)
    return closed(call.argument.unbraced)


def closed(group: Node) -> Node:
    """The inside of a bracket that is no half-open interval."""
    if group.text in ("(", "["):
        Cursor(group.source, group.part).group()
    return group.inside


def arguments(p: Reader, call: Node) -> list[Expr]:
    return p.values(bracket(p, call).split(",", ";"))


def value(p: Reader, entry: Entry, indices: list[Expr]) -> Expr:
    if entry.kind is Kind.BOUND and entry.value:
        return entry.value
    if entry in p.opaque:
        return Expr(Op.ENTRY, (p.opaque[entry], *indices)) if indices else p.opaque[entry]
    if entry.kind is Kind.DEFINITION:
        return call(p, entry, indices, [])
    assert entry.shape
    return build.symbol(entry.name, entry.shape, *indices)


def call(p: Reader, entry: Entry, indices: list[Expr], given: list[Expr]) -> Expr:
    """A defined name, or an arbitrary function at its arguments."""
    count = p.scope.arity(entry)
    if len(given) != count:
        raise p.error_in(given[0], f"`{entry.name}` takes {count} argument{'s' * (count != 1)}.")
    for place, shape in enumerate(entry.arguments):
        members.fit(p, given[place], entry.sets[place] if entry.sets else None)
        if (fitted := algebra.shaped(p, given[place], shape)) is None:
            wanted = describe_shape(shape)
            raise algebra.misfit(
                p, f"The argument of `{entry.name}` must be {wanted}", given[place]
            )
        given[place] = fitted
    if entry.kind is Kind.FUNCTION:
        assert entry.shape
        if entry.sets:
            return build.symbol(entry.name, entry.shape, *indices, *given)
        return Expr(Op.APPLY, (build.group(*indices), *given), entry.shape, entry.name)
    try:
        body = _meaning(p, entry, [bare(arg) for arg in (*indices, *given)])
    except ShapeError as error:
        if not given:
            raise
        message = f"`{entry.name}` does not fit this argument. {error.message}"
        raise ShapeError(message, p.place(algebra.covering(*given))) from None
    name = entry.name
    if given:  # so that a printer can tell indices from arguments
        name = (entry.pattern.template if entry.pattern else name) + "()"
    return p.check_size(Expr(Op.DEFINED, (body, *indices, *given), body.shape, name))


def _meaning(p: Reader, entry: Entry, args: list[Expr]) -> Expr:
    """A definition at these indices and then arguments."""
    given = [p.sizing.current(arg) for arg in args[len(entry.ranges) :]]
    for arg in given:
        if is_unknown(arg.shape):
            raise p.error_in(arg, "State the size of this argument, as in `I_n`.")
    parameters = tuple(
        Parameter(arg.shape, p.is_integer(arg), members.set_of(p, arg)) for arg in given
    )
    symbols, body, called = p.scope.template(entry, parameters, p.opaque)
    p.called.update({line: read for line, read in called.items() if line not in p.called})
    values = {symbol.name: arg for symbol, arg in zip(symbols, args, strict=True)}
    body = members.at_other_members(p, body, values) if given and p.scope.has_sets else body
    for node in walk(body) if given and p.scope.has_densities else ():
        for item in (*node.args[0].args, *node.args[1].args) if node.op is Op.DENSITY else ():
            new = values.get(item.name, item)
            is_same = new.name.partition("#")[0] == item.name.partition("#")[0]
            if (
                new is not item
                and not members.set_of(p, new)
                and (new.op is not Op.SYMBOL or not is_same)
            ):
                message = f"`{entry.name}` holds a density, so it takes its own variable only."
                raise p.error_in(new, message)
    for symbol, arg in zip(symbols[len(entry.ranges) :], given, strict=True):
        if name := _averaged_in(p, body, symbol, arg):
            raise p.error_in(
                arg,
                f"`{entry.name}` averages over `{name}`, which its argument holds too. So it is"
                " unclear whether the argument is averaged. Write the formula out.",
            )
    return substitute(body, values)


def _averaged_in(p: Reader, body: Expr, parameter: Expr, argument: Expr) -> str | None:
    """A variable of the argument that a mean would run over, beside variables of its own."""
    for mean in (node for node in walk(body) if parameter.name in free_names(node)):
        if mean.op in (Op.TOTAL, Op.EXPECTATION_UNDER):
            running = runs_over(mean) & free_names(mean.args[0])
        elif is_unconditional(mean) and p.scope.random_names(mean):
            running = frozenset(p.scope.random_names(argument))
        else:
            continue
        if names := running & unaveraged(argument):
            return min(names)
    return None


def differentiate(p: Shaper, body: Expr, variable: Expr) -> Expr:
    shape = p.sizing.shape(body.shape)
    if shape.is_scalar or variable.shape.is_scalar:
        shape = variable.shape if shape.is_scalar else shape
    elif shape.columns == variable.shape.columns == ONE:
        shape = Shape(shape.rows, variable.shape.rows)
    else:
        message = "This derivative is not a matrix. Differentiate a scalar or a column vector,"
        raise p.error_in(body, f"{message} or by one entry.")
    return Expr(Op.DERIVATIVE, (body, variable), shape)


def read_order(p: Reader, part: range | None) -> int:
    digits = "".join(p.source.at(part)) if part else "1"
    if part and digits not in map(str, range(1, limits.DERIVATIVE_ORDER + 1)):
        message = f"The order of a derivative is a number from 1 to {limits.DERIVATIVE_ORDER}."
        raise p.error(message, part)
    return int(digits)


def primed(p: Reader, entry: Entry, indices: list[Expr], given: list[Expr], order: int) -> Expr:
    """A function's derivative by its argument, at that argument. The order may be 0."""
    if not _is_entrywise(p, entry, given, order):
        return _derivative(p, entry, indices, given, order)
    name = (entry.pattern.template if entry.pattern else entry.name) + "'" * order + "()"
    return entrywise.mapped(
        p, name, lambda *at: _derivative(p, entry, indices, list(at), order), given, *indices
    )


def _is_entrywise(p: Reader, entry: Entry, given: list[Expr], order: int) -> bool:
    """Whether a function of scalars has been given arrays, and has no other meaning for them."""
    arrays = [arg for arg in given if not arg.shape.is_scalar]
    if not arrays or len(given) != p.scope.arity(entry):
        return False
    if entry.arguments or entry.kind is Kind.FUNCTION:
        is_sized = not any(is_unknown(p.sizing.shape(arg.shape)) for arg in arrays)
        return is_sized and all(shape == SCALAR for shape in (*entry.arguments, entry.shape))
    line = defining_line(entry)
    if not MATRIX_NOTATION.isdisjoint(line.source.at(line.body)):
        return False
    parameters = [Parameter(p.sizing.shape(arg.shape), p.is_integer(arg)) for arg in given]
    of_scalars = _body(p, entry, [Parameter(SCALAR, each.integer) for each in parameters])
    if of_scalars is None or not of_scalars.shape.is_scalar:
        return False
    if (whole := _body(p, entry, parameters)) is None:
        # In `u^2 - 1` of a square matrix, the 1 may well stand for the identity.
        is_rational = not any(n.op in (Op.FUNCTION, Op.CASES, Op.APPLY) for n in walk(of_scalars))
        is_unclear = is_rational and arrays[0].shape.is_square
    elif any(node.op is Op.ARRAY for node in walk(whole)):
        is_unclear = any(map(_mixes_entries, walk(whole)))
    else:  # the derivative by a column is a Jacobian, which a row does not have
        return bool(order) and entrywise.is_function(whole) and whole.shape.columns != ONE
    if is_unclear:
        raise p.error_in(
            arrays[0],
            f"`{entry.name}` may be meant for each entry of this, or for the whole. Declare what it"
            rf" maps, as in `{entry.name} : \mathbb{{R}} \to \mathbb{{R}}`.",
        )
    return True


def _body(p: Reader, entry: Entry, parameters: list[Parameter]) -> Expr | None:
    """A defined function's formula for such arguments, if it fits them."""
    try:
        return p.scope.template(entry, tuple(parameters), p.opaque).body
    except ReadError:
        return None


def _mixes_entries(node: Expr) -> bool:
    is_product = node.op is Op.MUL and not any(arg.shape.is_scalar for arg in node.args)
    return is_product or node.op in _OF_THE_WHOLE


def _derivative(
    p: Reader, entry: Entry, indices: list[Expr], given: list[Expr], order: int
) -> Expr:
    result = call(p, entry, indices, given)
    if not order:
        return result
    if len(given) != 1 or order > limits.DERIVATIVE_ORDER:
        raise p.error_in(given[0], r"Say which argument this derivative is by, as in `\nabla_x`.")
    point, variable = given[0], p.fresh("u", given[0].shape)
    with p.binding(entry.key._replace(base="#"), variable):
        general = call(p, entry, indices, [variable])
    is_plain = point.op is Op.SYMBOL and not point.args and not p.is_integer(point)
    is_direct = is_plain and point.name not in free_names(meaning(general))
    is_direct = is_direct and not p.scope.carrier(point.name, meaning(general))
    if is_direct and (declared := p.entry_of(point.name)) and not declared.random:
        general, variable = result, point
    for _ in range(order):
        general = differentiate(p, general, variable)
    return general if variable is point else Expr(Op.AT, (general, variable, point), general.shape)
