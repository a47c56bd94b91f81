"""Reading a named law, and what it implies of its parameters."""

from __future__ import annotations

from collections.abc import Sequence

from derive.read.errors import ShapeError
from derive.read.shapes import algebra, calls, densities, indexing, lookup, references, sets
from derive.read.shapes.integers import expression
from derive.read.shapes.reader import Reader
from derive.read.shapes.sizing import describe_shape
from derive.read.syntax.nodes import Node, Syntax, spanning
from derive.read.syntax.written import Key
from derive.read.tokens.spelling import word_of
from derive.tree import ONE, SCALAR, Expr, Op, Shape, build
from derive.tree.laws import LAWS, SPELLINGS, SURE_SPELLINGS, Range, bounds

# A free index may be called `t`, and `t (t + 1)` is then a product.
DENSITY_NAMES = SPELLINGS.keys() - {"t"}


def _is_taken(p: Reader, head: Node) -> bool:
    r"""Whether a short spelling is one of the user's names here. `\operatorname{F}` is not `F`."""
    if lookup.word(head) in SURE_SPELLINGS or len(word_of(head.text)) == 1:
        return False
    return bool(lookup.find(p, head) or lookup.entry(p, Key(head.text)))


def is_law(p: Reader, node: Node) -> bool:
    """Whether it is a named distribution with no point, such as one side of a KL."""
    call = p.alone(node)
    name = lookup.word(call.head)
    if name not in SPELLINGS or p.scope.is_called(call.head.text) or _is_taken(p, call.head):
        return False
    if call.argument is None:
        return name == r"\chi" or (LAWS[SPELLINGS[name]].subscript and bool(call.head.sub))
    return _split_point(p, calls.bracket(p, call))[0] is None


def read(p: Reader, node: Node, shape: Shape | None = None) -> Expr:
    """A distribution whose draws have this shape, if one is given."""
    name, *rest = [part for f in p.factors(node) for part in f.parts(Syntax.CALL)]
    call = spanning(Syntax.CALL, [name, rest[0]]) if rest else name  # even if `N` is declared
    point, law = _take(p, call)
    if rest[1:]:
        raise p.unexpected(rest[1].part.start)
    if point is not None and shape is None:
        shape = p.read(point).shape if point.part and not point.is_sign(r"\cdot") else None
    return law if shape is None else with_draws(p, law, shape)


def with_draws(p: Reader, law: Expr, shape: Shape) -> Expr:
    if not p.sizing.same_shape(law.shape, shape):
        rule = f"The variable is {describe_shape(shape)}"
        raise ShapeError(
            f"{rule}, but a draw of `{p.quote(law)}` is {describe_shape(law.shape)}.",
            p.place(law.span),
        )
    return p.sizing.current(law)


def density(p: Reader, call: Node) -> Expr:
    r"""`\mathcal{N}(x \mid \mu, \Sigma)`."""
    name = lookup.word(call.head)
    is_letter_alone = len(name) == 1 and not (call.argument and call.argument.is_group("("))
    is_short = name not in SURE_SPELLINGS
    if is_short and not (call.argument and _split_point(p, calls.bracket(p, call))[0]):
        return references.undeclared(p, call)
    if is_letter_alone or (name == r"\chi" and not call.head.has_scripts):
        return references.undeclared(p, call)
    point, law = _take(p, call)
    if point is None:
        message = r"A distribution is not a number. For its density write `\mathcal{N}(x \mid …)`."
        raise p.error(message, call)
    value = p.read(point)
    if algebra.is_zero(value):
        value = algebra.shaped(p, value, law.shape) or value
    return Expr(Op.PDF, (value, with_draws(p, law, value.shape)))


def _split_point(p: Reader, inside: Node) -> tuple[Node | None, Node]:
    parts = inside.split(";")
    point, rest = parts if len(parts) == 2 else densities.split_condition(p, inside)
    return (None, inside) if rest is None or point is None else (point, rest)


def _take(p: Reader, call: Node) -> tuple[Node | None, Expr]:
    spelling, below, above = lookup.word(call.head), call.head.sub, call.head.sup
    name = "gamma" if spelling == r"\Gamma" else SPELLINGS.get(spelling)
    if name is None:
        known = ", ".join(law.title for law in LAWS.values())
        message = f"`{call.head.quote}` is not a known distribution."
        raise p.error(f"{message} These are: {known}.", call.head)
    signature = LAWS[name]
    if _is_taken(p, call.head):
        message = f"`{call.head.text}` is one of your own names. For the law, write"
        raise p.error(rf"{message} `\operatorname{{{signature.title}}}(…)`.", call.head)
    if (spelling == r"\chi") != bool(above) or (above and p.source.at(above) != ["2"]):
        raise p.error(r"This is not a known distribution. Did you mean `\chi^2_k`?", call.head)
    if signature.subscript and below:
        point, parts = calls.bracket(p, call) if call.argument else None, p.tree(below).split(",")
        if point and (point.split(",")[1:] or _split_point(p, point)[0]):
            message = "Write all the parameters in the subscript, or all in the bracket."
            raise p.error(message, call)
    else:
        point, inside = _split_point(p, calls.bracket(p, call))
        parts = inside.split(",")
    kinds = signature.parameters
    least, words = len(kinds) - len(signature.defaults), name.replace("_", " ")
    if len(parts) not in (least, len(kinds)):
        count = f"{len(kinds)} parameter{'s' * (len(kinds) > 1)}"
        count = f"{least} or {count}" if signature.defaults else count
        message = f"The {words} distribution takes {count}, unlike"
        raise p.error(f"{message} `{call.quote}`.", call)
    omitted = signature.defaults if len(parts) == least else ()
    values = [*p.values(parts), *map(build.number, omitted)]
    if signature.for_vectors and not all(value.shape.is_scalar for value in values):
        name = signature.for_vectors
        signature = LAWS[name]
    values = _fitted(p, values, signature.parameters, f"The {words} distribution")
    if below and Range.COVARIANCE in kinds:
        if point is None and not p.is_integer(p.read(below)):
            point = p.tree(below)  # as in `\mathcal{N}_x(m, S)`
        elif not p.sizing.same(values[0].shape.rows, indexing.size(p, below)):
            raise algebra.misfit(p, "The mean must have the stated dimension", values[0])
    shape = SCALAR if signature.shaped_like is None else values[signature.shaped_like].shape
    return point, p.spanned(Expr(Op.DISTRIBUTION, values, p.sizing.shape(shape), name), call.part)


def _fitted(p: Reader, values: list[Expr], kinds: Sequence[Range], law: str) -> list[Expr]:
    """The parameters, each with the shape that its range asks for."""
    if Range.COVARIANCE in kinds and algebra.is_zero(values[1]) and not algebra.is_zero(values[0]):
        size = values[0].shape.rows
        values = [values[0], algebra.shaped(p, values[1], Shape(size, size)) or values[1]]
    values = [_parameter(p, value, kind, law) for value, kind in zip(values, kinds, strict=True)]
    if Range.MEAN not in kinds:
        return values
    place = kinds.index(Range.MEAN)
    mean, *spreads = values[place:]
    rows, columns, *_ = *(spread.shape.rows for spread in spreads), ONE
    if (fitted := algebra.shaped(p, mean, Shape(rows, columns))) is None:
        raise algebra.misfit(p, "A mean needs a covariance of its size", mean, *spreads)
    return [*values[:place], fitted, *map(p.sizing.current, spreads)]


def _parameter(p: Reader, value: Expr, kind: Range, law: str) -> Expr:
    if kind is Range.MEAN:
        return value
    if kind is Range.COVARIANCE:
        return algebra.square(p, value, "A covariance")
    if kind in (Range.SIMPLEX, Range.POSITIVES, Range.DEFINITE):
        is_matrix = kind is Range.DEFINITE
        if value.shape.is_scalar:
            raise algebra.misfit(p, f"{law} takes a {'matrix' if is_matrix else 'vector'}", value)
        return (algebra.square if is_matrix else algebra.column)(p, value, law)
    value = algebra.scalar(p, value, "This parameter")
    if kind is Range.COUNT:
        indexing.integer(p, value, "The number of trials")
    return value


def parameter_ranges(p: Reader, law: Expr) -> list[Expr]:
    """What a law implies of its parameters."""
    one, facts = build.number(1), []
    for value, kind, limits in bounds(law):
        if kind in (Range.COVARIANCE, Range.DEFINITE):
            facts.append(_definite(value))
        facts += sets.membership(p, value, sets.Domain(bounds=limits))
        if kind is Range.SIMPLEX:
            index, size = p.fresh("k"), expression(value.shape.rows)
            total = Expr(Op.SUM, (Expr(Op.ENTRY, (value, index, one)), index, one, size))
            facts.append(build.relation("=", total, one))
    return facts


def _definite(covariance: Expr) -> Expr:
    if covariance.op is Op.MUL and covariance.args[1].op is Op.IDENTITY:
        covariance = covariance.args[0]
    name = ">" if covariance.shape.is_scalar else "succ"
    return build.relation(name, covariance, build.zero(covariance.shape))
