"""Derivatives, limits, integrals as they are, and the ends of an antiderivative."""

from __future__ import annotations

from derive.infer.atoms import Binder, Transparent
from derive.infer.binding import with_exponents
from derive.infer.lowering import Lowering
from derive.infer.randomness import moves_a_law
from derive.infer.spelling import Key, key_of, script
from derive.read import limits
from derive.read.names.application import resolved
from derive.read.syntax import edits
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.tokens.spelling import is_letter
from derive.tree import Expr, Op, build, free_names, walk

_TWO = build.number(2)


def note_derivatives(low: Lowering) -> None:
    """A name that is differentiated by a variable is a function of it throughout."""
    for node in low.statement.walk():
        for variable, _ in _steps(node):
            name = _unsquared(variable)
            key = key_of(name.tokens)
            low.slopes.setdefault(key, name)
            if node.inside.kind is Syntax.NAME and not node.inside.sup:
                low.dependents.add((key_of(node.inside.tokens), key))
    for key in [key for key in low.slopes if any(key == name != by for name, by in low.dependents)]:
        del low.slopes[key]  # the middle of a chain rule is no free variable


def _steps(node: Node) -> list[tuple[Node, int]]:
    """Each variable of a derivative, with the number of times that it is taken by it."""
    is_operator = node.kind is Syntax.OPERATOR and node.text in (r"\nabla", r"\partial")
    if not (node.kind is Syntax.DERIVATIVE or (is_operator and node.sub)):
        return []
    order = "".join(script(node, node.sup)) or "1"
    variables = [parse(node.source, node.sub)] if is_operator else list(node.children[1:])
    variables = [variable.unbraced for variable in variables]
    is_known = order in map(str, range(1, limits.DERIVATIVE_ORDER + 1))
    if not is_known or any(variable.kind is not Syntax.NAME for variable in variables):
        return []
    if len(variables) == int(order):
        is_plain = all(script(v, v.sup) in ((), ("2",)) for v in variables)
        return [(variable, 1) for variable in variables] if is_plain else []
    first = variables[0]
    is_repeated = (
        len(variables) == 1 and script(first, first.sup) == ((), (order,))[not is_operator]
    )
    return [(_unsquared(first), int(order))] if is_repeated else []


def _unsquared(variable: Node) -> Node:
    if not variable.sup:
        return variable
    stop = variable.source.texts.index("^", variable.part.start)
    below = variable.sub if variable.sub and variable.sub.stop <= stop else None
    return Node(
        Syntax.NAME, variable.source, range(variable.part.start, stop), variable.text, sub=below
    )


def derivative(low: Lowering, node: Node) -> Expr | None:
    steps = _steps(node)
    if not steps or not node.inside.part:
        return None
    value = low.value(node.inside)
    for variable, order in reversed(steps):
        name = _unsquared(variable)
        symbol = low.value(name)
        is_entry = symbol.op is Op.FUNCTION and symbol.name == "entry"
        whole = symbol.args[0] if is_entry else symbol
        is_free = whole.op is Op.SYMBOL and not whole.args and key_of(name.tokens) in low.slopes
        if not is_free or whole.name not in free_names(value):
            return None
        if not is_entry and _has_kin(name, node.inside):
            return None
        laws = (part.name for part in walk(value) if part.op is Op.EXPECTATION)
        is_in_law = low.wary and any(moves_a_law(low, law, name) for law in laws)
        if is_in_law and low.doubts(rf"\text{{the law does not vary with }} {name.text}"):
            return None
        for _ in range(order):
            value = Expr(Op.DERIVATIVE, (value, symbol))
        if variable.sup:  # by the chain rule, as for a variance written as a square
            value = Expr(Op.DIV, (value, Expr(Op.MUL, (_TWO, symbol))))
    return value


def _has_kin(variable: Node, body: Node) -> bool:
    """Whether the body may hold the variable under another name, as `x_i` is in `x` or `x_j`."""
    own = script(variable, variable.sub)
    return any(
        node.kind is Syntax.NAME
        and node.text == variable.text
        and (other := script(node, node.sub)) != own
        and not (own and other and "".join(own + other).isdigit())
        and not (not own and other in (("0",), ("n",)))
        for node in with_exponents(body)
    )


def integral(low: Lowering, node: Node) -> Expr | None:
    variable = key_of(node.children[1].tokens)
    if not (node.sub and node.sup and variable and node.inside.part):
        return None
    if variable[0] in ("W", "B") and low.doubts(rf"{variable[0]} \text{{ is no Brownian motion}}"):
        return None
    symbol, ends = low.index(), [_end(low, node, part) for part in (node.sub, node.sup)]
    with low.binding(Binder(variable, None, symbol)):
        body = low.value(node.inside)
    return Expr(Op.INTEGRAL, (body, symbol, *ends)) if symbol.name in free_names(body) else None


def limit(low: Lowering, node: Node) -> Expr | None:
    below = parse(node.source, node.sub) if node.sub else None
    if below is None or below.signs != [r"\to"] or below.inside.kind is not Syntax.NAME:
        return None
    symbol, target = low.index(), _end(low, node, below.children[1].part)
    with low.binding(Binder(key_of(below.inside.tokens), None, symbol)):
        body = low.value(node.inside)
    if symbol.name not in free_names(body):
        raise Transparent
    has_unknowns = any(part.op is Op.APPLY for part in walk(body))
    if has_unknowns and low.doubts(r"\text{its functions are smooth at the limit}"):
        return None
    return Expr(Op.LIMIT, (body, symbol, build.TRUE, target))


def _end(low: Lowering, node: Node, part: range) -> Expr:
    key = script(node, part)
    if key[-1:] == (r"\infty",) and len(key) < 3:
        return build.neg(build.INFINITY) if key[0] == "-" else build.INFINITY
    return low.value(low.script(node, node.source.split(part, "=")[-1]))


def evaluated(low: Lowering, node: Node) -> Expr | None:
    r"""`[F]_a^b` and `F|_{x = a}`, with the ends written in."""
    body = node.inside.inside if node.kind is Syntax.SCRIPTS else node.inside
    if not node.sub or any(_steps(part) or part.kind is Syntax.DERIVATIVE for part in body.walk()):
        return None
    *name, lower = node.source.split(node.sub, "=")
    variable = script(node, name[0]) if name else _running_letter(low, body)
    ends = [node.source.split(node.sup, "=")[-1], lower] if node.sup else [lower]
    if not variable or any(r"\infty" in node.source.at(end) for end in ends):
        return None
    names = (part for part in with_exponents(body) if part.kind is Syntax.NAME)
    if low.wary and any(low.varies(name.tokens, variable) for name in names):
        return None
    values = [low.value(_written_in(low, body, variable, end)) for end in ends]
    return build.sub(*values) if node.sup else values[0]


def _running_letter(low: Lowering, body: Node) -> Key:
    """The variable of the statement's integrals, or else the one letter that stays inside."""
    inside = {text for text in key_of(body.tokens) if is_letter(text)}
    nodes = list(low.statement.walk())
    variables = {key_of(n.children[1].tokens) for n in nodes if n.kind is Syntax.INTEGRAL}
    if len(found := [v for v in variables if v and v[0] in inside]) == 1:
        return found[0]
    brackets = [
        n.inside for n in nodes if n.kind in (Syntax.SCRIPTS, Syntax.AT) and n.sub and n.sup
    ]
    source = low.statement.source
    outside = {
        source.texts[i] for i in low.statement.part if not any(i in b.part for b in brackets)
    }
    left = inside - outside - {"e"}
    if len(left) != 1:
        left = inside & {*"xtzu"}
        if len(left) == 1 < len(inside - {"e"}) and low.doubts(
            rf"\text{{the ends are those of }} {min(left)}"
        ):
            return ()
    return tuple(left) if len(left) == 1 else ()


def _written_in(low: Lowering, body: Node, variable: Key, end: range) -> Node:
    source = body.source
    places = [
        range(position, position + len(variable))
        for position in body.part
        if key_of(source.texts[position : position + len(variable)]) == variable
        and source.texts[position] != "{"
        and source.texts[position - 1] != "_"
    ]
    edit = tuple(s for place in places for s in edits.replacing(place, "{(", end, ")}"))
    if len(end) == 1 and is_letter(source.texts[end.start]):
        edit = tuple(s for place in places for s in edits.replacing(place, end))
    return resolved(
        parse(edits.from_pieces(edits.edited_tokens(source, edit, body.part))), low.usage
    )
