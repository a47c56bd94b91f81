"""Bound variables, and evaluation at a point."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from typing import NamedTuple

from derive.read.names.entries import Entry, Kind
from derive.read.shapes import algebra, lookup, members
from derive.read.shapes.reader import Reader
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.written import Key, read_written
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.source import DIFFERENTIALS
from derive.read.tokens.spelling import is_letter
from derive.tree import SCALAR, Expr, Op, Property, Shape, build, free_names, substitute, walk
from derive.tree.means import MOMENTS
from derive.tree.walk import fresh, transform


class Bound(NamedTuple):
    """A name that an operator binds, and the variable that it is outside, if it is one."""

    key: Key
    symbol: Expr
    outer: Entry | None


def bound_name(
    p: Reader, part: range, shape: Shape | None = None, *, may_be_member: bool = False
) -> Bound:
    cursor = Cursor(p.source, part)
    written = read_written(cursor)
    if cursor.peek() or (written.sup and written.key.sup.isdigit()):
        raise p.error(f"`{p.source.quote(part)}` is not a variable. Use a single name.", part)
    outer = lookup.entry(p, written.key)
    if outer:
        p.require(outer)
        if outer.member_of and not may_be_member:
            message = f"`{written.latex}` is a member of {members.label(outer.member_of)}."
            raise p.error(f"{message} Only a sum, a product or an optimum runs over it.", part)
    elif written.sub and lookup.match(p, written):
        message = "An entry or a member of a family cannot be bound here."
        raise p.error(f"{message} Give it a name of its own.", part)
    if outer and outer.kind in (Kind.VARIABLE, Kind.BOUND) and shape in (None, outer.shape):
        shape = outer.shape
    elif outer and outer.kind is Kind.DEFINITION and shape is None:
        shape, outer = outer.shape, None
    else:
        outer = None
    return Bound(written.key, p.fresh(written.latex, shape or SCALAR), outer)


@contextmanager
def binding(
    p: Reader, bound: Bound, *, integer: bool = False, member_of: Entry | None = None
) -> Iterator[None]:
    """Bind the name. If it is a defined one, the definitions that use it get the variable too."""
    before = p.opaque
    if entry := _definition_of(p, bound):
        p.opaque = {**before, entry: bound.symbol}
    try:
        with p.binding(bound.key, bound.symbol, integer=integer, member_of=member_of):
            yield
    finally:
        p.opaque = before


def _definition_of(p: Reader, bound: Bound) -> Entry | None:
    entry = p.scope.exact(bound.key)
    if not entry or entry.kind is not Kind.DEFINITION or entry.ranges or p.scope.arity(entry):
        return None
    return entry if entry.shape == bound.symbol.shape else None


def refuse_in_laws(p: Reader, body: Expr, name: str, definition: Expr) -> None:
    """A law keeps no trace of a defined name, so a mean could not follow it as it varies."""
    means = [node for node in walk(body) if node.op in (*MOMENTS, Op.DENSITY)]
    for part in sorted(free_names(definition)) if means else ():
        is_real = (entry := p.entry_of(part)) and not entry.integer
        if is_real and (carrier := p.scope.carrier(part, build.group(*means))):
            raise p.error_in(
                body,
                f"The declaration of `{carrier}` may depend on `{name}`, so `{name}` cannot vary"
                " here. Declare it as a variable, or write that dependence out in the formula.",
            )


def seen_through(p: Reader, body: Expr, bound: Bound) -> Expr:
    """Let the bound variable take the declared one's place inside definitions."""
    outer = p.scope.exact(bound.key)  # also where another binder's variable hides it
    if entry := _definition_of(p, bound):
        refuse_in_laws(p, body, entry.name, p.scope.template(entry, (), {}).body)
    if outer and outer.kind is Kind.VARIABLE and outer.shape == bound.symbol.shape:
        if p.scope.carrier(outer.name, body):
            body = transform(body, lambda node: _with_laws_written_out(p, node, outer.name))
        if carrier := p.scope.carrier(outer.name, body):
            raise p.error_in(
                body,
                f"The declaration of `{carrier}` depends on `{outer.name}`, so `{outer.name}`"
                " cannot be bound here. Write that dependence out in the formula.",
            )
        body = substitute(body, {outer.name: bound.symbol})
        varied = (free_names(n.args[1]) for n in walk(body) if n.op is Op.DERIVATIVE)
        if Property.SYMMETRIC in outer.properties and any(bound.symbol.name in v for v in varied):
            message = f"A gradient by the symmetric `{outer.name}` cannot stand where it is bound."
            raise p.error_in(body, f"{message} Write the gradient out.")
    if not (bound.outer and bound.outer.member_of):
        refuse_in_densities(p, body, bound.symbol)
    return body


def refuse_in_densities(p: Reader, body: Expr, symbol: Expr) -> None:
    for node in walk(body) if p.scope.has_densities else ():
        if node.op is Op.DENSITY and symbol in (*node.args[0].args, *node.args[1].args):
            message = "A density's own variable can only run over its whole range."
            raise p.error_in(node, rf"{message} Write `\int … \, dz` or `\sum_z`.")


def _with_laws_written_out(p: Reader, node: Expr, parameter: str) -> Expr:
    """A mean over the variables whose laws depend on a parameter, with those laws in it."""
    if node.op is not Op.EXPECTATION or len(node.args) > 1:
        return node
    body = node.args[0]
    symbols = p.scope.random_symbols(body)
    for symbol in symbols:
        laws = p.scope.laws_of(symbol)
        is_alone = not any(symbol.name in p.scope.ancestors(other.name) for other in symbols)
        is_plain = is_alone and not symbol.args and len(laws) == 1
        if is_plain and parameter in free_names(laws[0]) and not _is_averaged(body):
            new = fresh(symbol, free_names(body) | p.bound.keys())
            parts = (
                substitute(body, {symbol.name: new}),
                build.group(new),
                Expr(Op.PDF, (new, laws[0])),
            )
            body = Expr(Op.EXPECTATION_UNDER, parts, body.shape)
    return node.with_args((body,)) if p.scope.random_names(body) else body.with_span(node.span)


def _is_averaged(body: Expr) -> bool:
    return any(node.op in MOMENTS for node in walk(body))


def evaluated(p: Reader, node: Node) -> Expr:
    r"""`f|_{x = a}` and `[f]_{x = a}^b`."""
    inside = node.inside.inside if node.kind is Syntax.SCRIPTS else node.inside
    below, above = node.sub, node.sup
    settings = [p.source.split(part, "=") for part in p.source.split(below or range(0), ",")]
    if below and above and settings == [[below]] and (name := integration_variable(p, inside)):
        settings = [[name, below]]
    if any(len(setting) != 2 for setting in settings) or (above and len(settings) > 1):
        raise p.error(
            "Say where this is evaluated, as in `|_{x = a}`.",
            range(node.inside.part.stop, node.part.stop),
        )
    result = _at(p, inside, settings)
    if not above:
        return result
    upper = _at(p, inside, [[settings[0][0], p.source.split(above, "=")[-1]]])
    return build.sub(upper, result)


def integration_variable(p: Reader, inside: Node) -> range | None:
    """In an antiderivative between bare ends, the one variable of the statement's integrals."""
    if r"\int" not in p.source.vocabulary:
        return None
    letters = {
        letter: range(position, position + 1)
        for position, (sign, letter) in enumerate(pairwise(p.texts), 1)
        if sign in DIFFERENTIALS and is_letter(letter) and Key(letter) not in p.local
    }
    found = [letters[letter] for letter in letters.keys() & inside.tokens]
    return found[0] if len(found) == 1 else None


def _at(p: Reader, inside: Node, settings: list[list[range]]) -> Expr:
    pairs = []
    for name, part in settings:
        value, bound = p.read(part), bound_name(p, name)
        if not bound.outer:
            bound = bound_name(p, name, value.shape)
        if (fitted := algebra.shaped(p, value, bound.symbol.shape)) is None:
            raise algebra.misfit(p, "The value must have the variable's shape", bound.symbol, value)
        pairs.append((bound, fitted))
    # A derivative needs to know the properties, so such a variable keeps its declared name.
    renamed = [bound for bound, _ in pairs if not (bound.outer and bound.outer.properties)]
    with ExitStack() as stack:
        for bound in renamed:
            integer = bool(bound.outer and bound.outer.integer)
            stack.enter_context(binding(p, bound, integer=integer))
        body = p.read(inside)
    for bound in renamed:
        body = seen_through(p, body, bound)
    # The values are put in all at once, so none may stand inside the binder of a name it holds.
    pairs.sort(key=lambda pair: pair[0] in renamed)
    for place, (bound, value) in enumerate(pairs, 1):
        later = {b.outer.name for b, _ in pairs[place:] if b.outer and b not in renamed}
        if clash := later & free_names(value):
            raise p.error_in(value, f"`{min(clash)}` is set here too. Write one bar for each.")
        kept = bound.outer and bound not in renamed
        symbol = (
            build.symbol(bound.outer.name, value.shape) if bound.outer and kept else bound.symbol
        )
        if value in (build.INFINITY, build.neg(build.INFINITY)):
            body = Expr(Op.LIMIT, (body, symbol, build.TRUE, value), body.shape)
        else:
            body = Expr(Op.AT, (body, symbol, value), body.shape)
    return body
