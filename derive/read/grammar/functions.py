"""Built-in functions and constants. Those without a node of their own are written out."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from derive.read.grammar import algebra, references, scripts, statements
from derive.read.grammar.integers import expression
from derive.read.names import items, read_written
from derive.read.tokens.lexer import THIN
from derive.read.tokens.spelling import is_letter, word_of
from derive.read.tokens.vocabulary import RELATIONS, synonyms
from derive.tree import ONE, Expr, Op, Shape, build, free_names
from derive.tree.build import add, div, function, mul, neg, sub

if TYPE_CHECKING:
    from derive.read.grammar.parser import Parser

_ONE = build.number(1)
_REACHING = (r"\sum", r"\prod", r"\int", r"\nabla", r"\partial")
_INVERSES = {"sin": "arcsin", "cos": "arccos", "tan": "arctan"}
_INVERSES |= {"sinh": "arsinh", "cosh": "arcosh", "tanh": "artanh"}

# These have nodes, and work entry by entry on a vector.
_ENTRYWISE = synonyms(
    {
        **{name: name for name in (*_INVERSES, "exp", "erf", "abs", "floor", "ceil")},
        "log": "log ln",
        "sign": "sign sgn",
        "arcsin": "arcsin asin",
        "arccos": "arccos acos",
        "arctan": "arctan atan",
        "arsinh": "arsinh arcsinh asinh",
        "arcosh": "arcosh arccosh acosh",
        "artanh": "artanh arctanh atanh",
        "gamma": r"\Gamma",
        "digamma": r"\psi digamma",
    }
)
_WRITTEN_OUT: dict[str, Callable[[Expr], Expr]] = {
    "cot": lambda x: div(function("cos", x), function("sin", x)),
    "sec": lambda x: div(_ONE, function("cos", x)),
    "csc": lambda x: div(_ONE, function("sin", x)),
    "coth": lambda x: div(function("cosh", x), function("sinh", x)),
    "sech": lambda x: div(_ONE, function("cosh", x)),
    "erfc": lambda x: sub(_ONE, function("erf", x)),
    "sigmoid": lambda x: div(_ONE, add(_ONE, function("exp", neg(x)))),
    "logit": lambda x: function("log", div(x, sub(_ONE, x))),
    "softplus": lambda x: function("log", add(_ONE, function("exp", x))),
    "relu": lambda x: function("max", x, build.number(0)),
}


def _diag(p: Parser, a: Expr) -> Expr:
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


def _vec(p: Parser, a: Expr) -> Expr:
    shape = Shape(a.shape.rows.times(a.shape.columns), ONE)
    return a if a.shape.is_scalar else Expr(Op.VEC, (a,), shape)


def _softmax(p: Parser, a: Expr) -> Expr:
    a = algebra.column(p, a, "`softmax`")
    return _ONE if a.shape.is_scalar else Expr(Op.SOFTMAX, (a,), a.shape)


def _log_sum_exp(p: Parser, a: Expr) -> Expr:
    a, index = algebra.column(p, a, "`logsumexp`"), p.fresh("i")
    if a.shape.is_scalar:
        return a
    term = function("exp", Expr(Op.ENTRY, (a, index, _ONE)))
    return function("log", Expr(Op.SUM, (term, index, _ONE, expression(a.shape.rows))))


_OF_MATRICES: dict[str, Callable[[Parser, Expr], Expr]] = {
    "tr": lambda p, a: build.trace(algebra.square(p, a, "`tr`")),
    "det": lambda p, a: build.determinant(algebra.square(p, a, "`det`")),
    "logdet": lambda p, a: function("log", _OF_MATRICES["det"](p, a)),
    "rank": lambda p, a: Expr(Op.RANK, (a,)),
    "sqrt": lambda p, a: algebra.power(p, a, build.number(algebra.HALF)),
    "diag": _diag,
    "vec": _vec,
    "softmax": _softmax,
    "logsumexp": _log_sum_exp,
}
_SPELLINGS = {
    **{name: name for name in (*_WRITTEN_OUT, *_OF_MATRICES)},
    **{name.title(): name for name in (*_WRITTEN_OUT, *_OF_MATRICES)},
    **_ENTRYWISE,
    **synonyms({"tr": "trace Trace", "rank": "rk", "relu": "ReLU", "logsumexp": "LSE lse"}),
}


def _function(p: Parser) -> Expr:
    start = p.pos
    name = _SPELLINGS[references.take_built_in(p)]
    primes = 0
    is_slope = name == "gamma" and p.accept("'")
    while name == "digamma" and p.accept("'"):
        primes += 1
    below, above = p.scripts()
    order = build.number(primes) if primes else None
    if above and p.source.at(above) == ["-", "1"] and name not in ("det", "tr"):
        if name not in _INVERSES:
            raise p.error("Write the inverse function by its own name.", p.since(start))
        name, above = _INVERSES[name], None
    if name == "digamma" and above and p.texts[above.start] == "(":
        order, above = p.indices.read(above, "An order"), None
    elif name == "digamma" and below:
        order, below = p.indices.read(below, "An order"), None
    if below and name not in ("log", "softmax"):
        raise p.error(f"`{name}` takes no subscript.", below)
    if name in ("gamma", "digamma") and not p.at_bracket():
        p.pos = start
        return references.undeclared(p)

    if name == "diag" and p.at_bracket() and (diagonal := _listed_diagonal(p, start)):
        return diagonal
    inner = operand(p, start, is_loose=name == "log")
    if name in _OF_MATRICES:
        result = _OF_MATRICES[name](p, inner)
    elif name in _WRITTEN_OUT:
        if not inner.shape.is_scalar:
            raise p.error_in(inner, f"`{name}` is read only for scalars. Apply it to an entry.")
        result = _WRITTEN_OUT[name](inner)
    elif not inner.shape.is_scalar and not inner.shape.is_vector:
        message = f"`{name}` of a matrix may be taken entry by entry or as a matrix function."
        raise p.error_in(inner, f"{message} Neither is supported; apply it to an entry.")
    elif is_slope:
        inner = algebra.scalar(p, inner, r"The argument of `\Gamma'`")
        result = mul(function("gamma", inner), function("digamma", inner))
    else:
        result = function("polygamma", order, inner) if order else function(name, inner)
    if below and name == "softmax":
        result = scripts.entry(p, result, [below])
    elif below and p.source.at(below) != ["e"]:
        result = div(result, function("log", algebra.scalar(p, p.read(below), "A base")))
    return scripts.raised(p, result, above, start) if above else result


def _listed_diagonal(p: Parser, start: int) -> Expr | None:
    position, parts = p.pos, p.source.split(p.bracket(start), ",")
    if len(parts) == 1:
        p.pos = position
        return None
    cells, zero = [algebra.square(p, p.read(part), "`diag`") for part in parts], build.number(0)
    if len(cells) > 100:
        raise p.error("A listed diagonal is limited to 100 entries.", p.since(start))
    rows = [[a if i == j else zero for j in range(len(cells))] for i, a in enumerate(cells)]
    return algebra.blocks(p, rows)


def operand(p: Parser, start: int, *, is_loose: bool = False) -> Expr:
    """A function's argument: a bracket, or the factors up to the next function.

    After a loose operator, a power of the bracket may well belong to the argument.
    """
    name = p.source.quote(p.since(start))
    if p.peek() == "{" and not p.at_bracket():
        inner = p.read(p.group())
        if p.peek() == "^":
            return scripts.postfix(p, inner, start)
        return inner
    if not p.at_bracket():
        return _bare_operand(p, start, name)
    inner = p.read(p.bracket(start))
    if is_loose and p.peek() == "^" and inner.op in (Op.ADD, Op.MUL, Op.DIV):
        text, power = p.quote(inner), p.source.quote(p.script())
        readings = f"{name}[({text})^{{{power}}}]", f"[{name}({text})]^{{{power}}}"
        raise p.two_readings(p.since(start), *readings)
    return inner


def _bare_operand(p: Parser, start: int, name: str) -> Expr:
    first = p.pos
    factors = [p.signed(p.factor)]
    while p.at_factor() and not _at_operator(p):
        middle, previous = p.pos, factors[-1]
        is_apart = p.source.tokens[middle].gap >= THIN or p.peek() in ("(", "[")
        is_closed = p.texts[middle - 1] in (")", "]") or previous.op is Op.DIV
        factors.append(p.factor())
        is_scaled = all(f.shape.is_scalar for f in factors[:-1]) and factors[-1].shape.is_square
        is_scaled &= not factors[-1].shape.is_scalar and name[1:] not in ("det", "tr")
        if is_apart or is_closed or (is_scaled and "{" not in name):
            a, b = p.source.quote(range(first, middle)), p.source.quote(p.since(middle))
            raise p.two_readings(p.since(start), f"{name}({a} {b})", f"{name}({a}) {b}")
    inner = algebra.multiply(p, *factors)
    if p.accept("/"):
        is_quotient = _at_operator(p)
        p.pos -= 1
        if not is_quotient:
            a = p.source.quote(p.since(first))
            readings = f"{name}({a} / …)", f"{name}({a}) / …"
            raise p.two_readings(range(start, p.pos + 2), *readings)
    return inner


def _at_operator(p: Parser) -> bool:
    if p.peek() in _REACHING:
        return True
    if not is_letter(p.peek()):
        return False
    name = references.built_in_name(p)[0]
    is_word = len(name) > 1 and name.isalpha()
    is_operator = is_word or name in (r"\mathbb{E}", "E", r"\Gamma", r"\psi")
    return is_operator and p.built_in() is not None and p.peek() not in p.scope.bases


def _e(p: Parser) -> Expr:
    p.pos += 1
    if p.peek() != "^":
        if p.peek() == "_":
            raise references.not_declared(p, read_written(p, "e", p.pos - 1))
        return function("exp", _ONE)
    exponent = p.read(p.script())
    if not exponent.shape.is_scalar and not exponent.shape.is_vector:
        raise p.error_in(exponent, "The exponential of a matrix is not supported.")
    return function("exp", exponent)


def _pi(p: Parser) -> Expr:
    if p.peek(1) == "_":
        return references.undeclared(p)
    p.pos += 1
    return build.PI


def _filled(op: Op, p: Parser) -> Expr:
    """The identity, zeros or ones, of the stated size or of one that their place will give."""
    start = p.pos
    p.pos += 1
    if op is not Op.ZEROS and (indicator := _indicator(p, start)):
        return indicator
    below, above = p.scripts()
    if below:
        sizes = [p.indices.size(part) for part in p.source.split(below, r"\times", ",")]
        if len(sizes) > 2 or (op is Op.IDENTITY and sizes[0] != sizes[-1]):
            raise p.error("This is not a size that it can have.", below)
        if op is Op.IDENTITY and "," in p.source.at(below):
            raise p.error(r"Write an entry of the identity as `\delta_{ij}`.", below)
    else:
        sizes = [p.sizing.unknown()]
    shape = Shape(sizes[0], sizes[-1] if op is Op.IDENTITY or len(sizes) == 2 else ONE)
    expr = build.number(op is not Op.ZEROS) if shape.is_scalar else Expr(op, shape=shape)
    return scripts.raised(p, expr, above, start) if above else expr


def _indicator(p: Parser, start: int) -> Expr | None:
    position = p.pos
    if p.peek() == "_" or p.at_bracket():
        inside = p.script() if p.peek() == "_" else p.bracket(start)
        if inside and p.texts[inside.start] == r"\{":
            inside = inside[1:-1]
        if p.source.find(inside, RELATIONS):
            event = statements.condition(p, inside)
            return Expr(Op.CASES, (_ONE, event, build.number(0), build.TRUE))
    p.pos = position
    return None


def _delta(p: Parser) -> Expr:
    start = p.pos
    p.pos += 1
    parts = items(p.source, below, (2,)) if p.peek() == "_" and (below := p.script()) else []
    if len(parts) != 2:
        p.pos = start
        return references.undeclared(p)
    indices = [p.indices.read(part) for part in parts]
    for index in indices:
        p.indices.mark(index)
    return Expr(Op.DELTA, indices)


def _eigenvalue(p: Parser) -> Expr:
    start = p.pos
    p.pos += 1
    if p.peek() != "_" or not (below := p.script()) or not p.at_bracket():
        p.pos = start
        return references.undeclared(p)
    matrix = algebra.square(p, p.read(p.bracket(start)), "An eigenvalue")
    size = expression(matrix.shape.rows)
    label = "".join(word_of(text) or text for text in p.source.at(below))
    index = {"min": _ONE, "max": size}.get(label) or p.indices.read(below)
    p.indices.use(index, _ONE, size, r"\lambda")
    return matrix if matrix.shape.is_scalar else Expr(Op.EIGENVALUE, (matrix, index))


def _beta(p: Parser) -> Expr:
    start = p.pos
    p.pos += 1
    parts = p.source.split(p.group(), ",") if p.peek() == "(" else []
    if len(parts) != 2:
        p.pos = start
        return references.undeclared(p)
    a, b = (algebra.scalar(p, p.read(part), "An argument of `B`") for part in parts)
    return div(mul(function("gamma", a), function("gamma", b)), function("gamma", add(a, b)))


_IDENTITIES = ("I", r"\mathbf{I}", r"\mathbb{I}", "Id")
_ONES = (r"\mathbf{1}", r"\mathbb{1}")

NAMES: dict[str, Callable[[Parser], Expr]] = {
    **dict.fromkeys(_SPELLINGS, _function),
    **dict.fromkeys(_IDENTITIES, partial(_filled, Op.IDENTITY)),
    **dict.fromkeys(_ONES, partial(_filled, Op.ONES)),
    r"\mathbf{0}": partial(_filled, Op.ZEROS),
    "e": _e,
    r"\pi": _pi,
    r"\delta": _delta,
    r"\lambda": _eigenvalue,
    "B": _beta,
}
