"""Built-in functions and constants. Those without a node of their own are written out."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from derive.latex.algebra import function_name
from derive.latex.names import SLOT
from derive.read.names.application import Takes
from derive.read.names.built_in import INVERSES, SPELLINGS, WRITTEN_OUT, beta
from derive.read.shapes import (
    algebra,
    calls,
    entrywise,
    indexing,
    lookup,
    members,
    references,
    scripts,
    statements,
)
from derive.read.shapes.integers import expression
from derive.read.shapes.reader import BuiltIn, Reader
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.written import Written, items
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.lexer import THIN
from derive.read.tokens.spelling import word_of
from derive.read.tokens.vocabulary import RELATIONS
from derive.tree import ONE, Expr, Op, Shape, build, free_names
from derive.tree.build import div, function, mul

_ONE = build.number(1)
_ORDERS = {"<": "<", r"\le": "<=", ">": ">", r"\ge": ">="}


def _diag(p: Reader, a: Expr) -> Expr:
    if a.shape.is_scalar and any(f.entry.name in free_names(a) for f in p.indices.free.values()):
        raise p.error_in(
            a, f"`diag` takes a vector, and `{p.quote(a)}` is one entry. Name the vector."
        )
    if a.shape.is_scalar:
        return a
    if a.shape.is_vector:
        a = build.transpose(a) if a.shape.rows == ONE else a
        return Expr(Op.DIAGONAL_MATRIX, (a,), Shape(a.shape.rows, a.shape.rows))
    a = algebra.square(p, a, "`diag`")
    return Expr(Op.DIAGONAL, (a,), Shape(a.shape.rows, ONE))


def _vec(p: Reader, a: Expr) -> Expr:
    shape = Shape(a.shape.rows.times(a.shape.columns), ONE)
    return a if a.shape.is_scalar else Expr(Op.VEC, (a,), shape)


def _softmax(p: Reader, a: Expr) -> Expr:
    if not p.sizing.same(a.shape.columns, ONE):
        return entrywise.row_softmax(p, a)
    a = p.sizing.current(a)
    return _ONE if a.shape.is_scalar else Expr(Op.SOFTMAX, (a,), a.shape)


def _log_sum_exp(p: Reader, a: Expr) -> Expr:
    a = build.transpose(a) if a.shape.rows == ONE else a
    if not p.sizing.same(a.shape.columns, ONE):
        raise p.error_in(a, "`logsumexp` takes a vector. Apply it to a row, as in `A_{i,:}`.")
    a, index = p.sizing.current(a), p.fresh("i")
    if a.shape.is_scalar:
        return a
    term = function("exp", Expr(Op.ENTRY, (a, index, _ONE)))
    return function("log", Expr(Op.SUM, (term, index, _ONE, expression(a.shape.rows))))


_OF_MATRICES: dict[str, Callable[[Reader, Expr], Expr]] = {
    "tr": lambda p, a: build.trace(algebra.square(p, a, "`tr`")),
    "det": lambda p, a: build.determinant(algebra.square(p, a, "`det`")),
    "logdet": lambda p, a: function("log", _OF_MATRICES["det"](p, a)),
    "rank": lambda p, a: Expr(Op.RANK, (a,)),
    "sqrt": lambda p, a: entrywise.root(p, a, build.number(algebra.HALF)),
    "diag": _diag,
    "vec": _vec,
    "softmax": _softmax,
    "logsumexp": _log_sum_exp,
}


def _function(p: Reader, call: Node) -> Expr:
    head = call.head
    name, below, above = SPELLINGS[lookup.word(head)], head.sub, head.sup
    is_slope = name == "gamma" and head.primes == 1
    if head.primes and name != "digamma" and not is_slope:
        raise p.unexpected(p.texts.index("'", head.part.start))
    order = build.number(head.primes) if head.primes and not is_slope else None
    if above and p.source.at(above) == ["-", "1"] and name not in ("det", "tr"):
        if name not in INVERSES:
            raise p.error("Write the inverse function by its own name.", head)
        name, above = INVERSES[name], None
    if name == "digamma" and above and p.texts[above.start] == "(":
        order, above = indexing.read(p, above, "An order"), None
    elif name == "digamma" and below:
        order, below = indexing.read(p, below, "An order"), None
    is_marked = bool(below and p.source.at(below) == [r"\odot"] and name not in _OF_MATRICES)
    below = None if is_marked else below
    if below and name not in ("log", "softmax"):
        raise p.error(f"`{name}` takes no subscript.", below)
    if name in ("gamma", "digamma") and not call.argument:
        return references.undeclared(p, call)

    if name == "diag" and (diagonal := _listed_diagonal(p, call)):
        return diagonal
    inner = operand(p, call, is_loose=name == "log")
    if name in _OF_MATRICES:
        result = _OF_MATRICES[name](p, inner)
    elif is_slope:
        inner = algebra.scalar(p, inner, r"The argument of `\Gamma'`")
        result = mul(function("gamma", inner), function("digamma", inner))
    elif order and (inner.shape.is_scalar or inner.shape.is_vector):
        result = function("polygamma", order, inner)
    elif order:
        raise p.error_in(inner, r"A derivative of `\psi` takes no matrix. Apply it to an entry.")
    else:
        result = _scalar_function(p, name, inner, is_marked=is_marked)
    if below and name == "softmax":
        result = scripts.entry(p, result, [below])
    elif below and p.source.at(below) != ["e"]:
        result = div(result, function("log", algebra.scalar(p, p.read(below), "A base")))
    return scripts.raised(p, result, above, call.part, on_name=True) if above else result


def _scalar_function(p: Reader, name: str, a: Expr, *, is_marked: bool = False) -> Expr:
    r"""Entry by entry, but for `\exp` and `\log` of a square matrix with no `_\odot` on them."""
    a, has_own = p.sizing.current(a), name in ("exp", "log")
    if name not in WRITTEN_OUT and (a.shape.is_scalar or a.shape.is_vector):
        return function(name, a)
    if has_own and a.shape.is_square and not is_marked:
        if name == "exp":
            return Expr(Op.MATRIX_EXP, (a,), a.shape)
        message = "`log` of a square matrix may be taken entry by entry or as a matrix function."
        raise p.error_in(a, rf"{message} Only the first is supported: write `\log_\odot`.")
    label = function_name(name) + r"_\odot" * (has_own and a.shape.is_square) + "()"
    return entrywise.mapped(p, label, WRITTEN_OUT.get(name, partial(function, name)), [a])


def _listed_diagonal(p: Reader, call: Node) -> Expr | None:
    is_bracket = call.argument and call.argument.is_bracket
    if not is_bracket or len(parts := calls.bracket(p, call).split(",")) == 1:
        return None
    cells, zero = [algebra.square(p, p.read(part), "`diag`") for part in parts], build.number(0)
    if len(cells) > 100:
        raise p.error("A listed diagonal is limited to 100 entries.", call)
    rows = [[a if i == j else zero for j in range(len(cells))] for i, a in enumerate(cells)]
    return algebra.blocks(p, rows)


def operand(p: Reader, call: Node, *, is_loose: bool = False) -> Expr:
    """A function's argument: a bracket, or the factors up to the next function.

    After a loose operator, a power of the bracket may well belong to the argument.
    """
    argument, name, stop = call.argument, call.head.quote, call.part.stop
    if argument is None:
        raise Cursor(p.source, range(stop, stop)).unexpected()
    if not argument.is_bracket:
        return _braced(p, argument) or _bare_operand(p, call, argument)
    inner = p.read(calls.bracket(p, call))
    after = Cursor(p.source, range(stop, len(p.texts)))
    if is_loose and after.peek() == "^" and inner.op in (Op.ADD, Op.MUL, Op.DIV):
        text, power = p.quote(inner), p.source.quote(after.script())
        readings = f"{name}[({text})^{{{power}}}]", f"[{name}({text})]^{{{power}}}"
        raise p.source.two_readings(after.since(call.part.start), *readings)
    return inner


def _braced(p: Reader, argument: Node) -> Expr | None:
    if not argument.unscripted.is_group("{"):
        return None
    return p.read(argument.inside if argument.is_group("{") else argument)


def _bare_operand(p: Reader, call: Node, argument: Node) -> Expr:
    name, nodes, start = call.head.quote, argument.parts(Syntax.PRODUCT), argument.part.start
    factors = p.values(nodes)
    for place, node in enumerate(nodes[1:], 1):
        middle, shape = node.part.start, factors[place].shape
        is_apart = node.gap >= THIN or p.texts[middle] in ("(", "[")
        is_closed = p.texts[middle - 1] in (")", "]") or factors[place - 1].op is Op.DIV
        is_scaled = all(f.shape.is_scalar for f in factors[:place]) and shape.is_square
        is_scaled &= not shape.is_scalar and name[1:] not in ("det", "tr")
        if is_apart or is_closed or (is_scaled and "{" not in name):
            a, b = p.source.quote(range(start, middle)), node.quote
            part = range(call.part.start, node.part.stop)
            raise p.source.two_readings(part, f"{name}({a} {b})", f"{name}({a}) {b}")
    return algebra.multiply(p, *factors)


def _e(p: Reader, name: Node) -> Expr:
    if name.sub is not None or name.primes:
        raise lookup.not_declared(p, Written.of(name))
    return _scalar_function(p, "exp", _ONE if name.sup is None else p.read(name.sup))


def _pi(p: Reader, name: Node) -> Expr:
    if name.sub is not None:
        return references.undeclared(p, name)
    pi = p.spanned(build.PI, name.part[:1])
    return scripts.apply(p, pi, name.part, [], name.sup, name.primes)


def _filled(op: Op, p: Reader, node: Node) -> Expr:
    """The identity, zeros or ones, of the stated size or of one that their place will give."""
    below, above = node.head.sub, node.head.sup
    if op is not Op.ZEROS and (event := _event(p, node)):
        indicator = _of_entries(p, event) or _indicator(statements.condition(p, event))
        return scripts.raised(p, indicator, above, node.part) if above else indicator
    if below:
        sizes = [indexing.size(p, part) for part in p.source.split(below, r"\times", ",")]
        if len(sizes) > 2 or (op is Op.IDENTITY and sizes[0] != sizes[-1]):
            raise p.error("This is not a size that it can have.", below)
        if op is Op.IDENTITY and "," in p.source.at(below):
            raise p.error(r"Write an entry of the identity as `\delta_{ij}`.", below)
    else:
        sizes = [p.sizing.unknown()]
    shape = Shape(sizes[0], sizes[-1] if op is Op.IDENTITY or len(sizes) == 2 else ONE)
    expr = build.number(op is not Op.ZEROS) if shape.is_scalar else Expr(op, shape=shape)
    return scripts.apply(p, p.spanned(expr, node.part), node.part, [], above, node.primes)


def _indicator(condition: Expr) -> Expr:
    return Expr(Op.CASES, (_ONE, condition, build.number(0), build.TRUE))


def _of_entries(p: Reader, event: Node) -> Expr | None:
    r"""`\mathbb{1}[z > 0]` of an array compares each entry."""
    if event.kind is not Syntax.RELATION or len(event.signs) > 1 or event.signs[0] not in _ORDERS:
        return None
    sides, sign = p.values(event.children), event.signs[0]
    if all(side.shape.is_scalar for side in sides):
        return None
    name = rf"\mathbb{{1}}[{SLOT} {sign} {SLOT}]"
    return entrywise.mapped(
        p, name, lambda a, b: _indicator(build.relation(_ORDERS[sign], a, b)), sides
    )


def _event(p: Reader, node: Node) -> Node | None:
    """What an indicator indicates."""
    inside = calls.bracket(p, node) if node.argument else node.sub and p.tree(node.sub)
    if not inside:
        return None
    inside = inside.inside if inside.is_group(r"\{") else inside
    return inside if p.source.find(inside.part, RELATIONS) else None


def _delta(p: Reader, name: Node) -> Expr:
    parts = items(p.source, name.sub, (2,)) if name.sub else []
    if len(parts) != 2:
        return references.undeclared(p, name)
    indices = [indexing.read(p, part) for part in parts]
    members.compare(p, indices)
    for index in indices:
        p.indices.mark(index)
    return scripts.apply(p, Expr(Op.DELTA, indices), name.part, [], name.sup, name.primes)


def _eigenvalue(p: Reader, call: Node) -> Expr:
    if not (below := call.head.sub) or not call.argument or call.head.sup:
        return references.undeclared(p, call)
    matrix = algebra.square(p, p.read(calls.bracket(p, call)), "An eigenvalue")
    size = expression(matrix.shape.rows)
    label = "".join(word_of(text) or text for text in p.source.at(below))
    index = {"min": _ONE, "max": size}.get(label) or indexing.read(p, below)
    indexing.use(p, index, _ONE, size, r"\lambda")
    return matrix if matrix.shape.is_scalar else Expr(Op.EIGENVALUE, (matrix, index))


def _beta(p: Reader, call: Node) -> Expr:
    is_called = call.argument and call.argument.is_group("(") and not call.head.has_scripts
    if not is_called or len(parts := calls.bracket(p, call).split(",")) != 2:
        return references.undeclared(p, call)
    a, b = (algebra.scalar(p, p.read(part), "An argument of `B`") for part in parts)
    return beta(a, b)


_IDENTITIES = ("I", r"\mathbf{I}", r"\mathbb{I}", "Id")
_ONES = (r"\mathbf{1}", r"\mathbb{1}")

INDICATORS = (*_IDENTITIES, *_ONES)  # these take a bracket only if it holds an event

NAMES: dict[str, BuiltIn] = {
    **dict.fromkeys(SPELLINGS, BuiltIn(_function, Takes.OPERAND)),
    **dict.fromkeys((r"\Gamma", r"\psi", "digamma"), BuiltIn(_function)),
    **dict.fromkeys(_IDENTITIES, BuiltIn(partial(_filled, Op.IDENTITY))),
    **dict.fromkeys(_ONES, BuiltIn(partial(_filled, Op.ONES))),
    r"\mathbf{0}": BuiltIn(partial(_filled, Op.ZEROS), Takes.NOTHING),
    "e": BuiltIn(_e, Takes.NOTHING),
    r"\pi": BuiltIn(_pi, Takes.NOTHING),
    r"\delta": BuiltIn(_delta, Takes.NOTHING),
    r"\lambda": BuiltIn(_eigenvalue),
    "B": BuiltIn(_beta),
}
