"""The most general shapes that fit, given which atoms are scalars, vectors and matrices."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

from derive.infer.atoms import Atoms
from derive.infer.spelling import CAPITAL
from derive.infer.usage import Rank, Usage, base_of
from derive.read.errors import ReadError
from derive.read.shapes import algebra
from derive.read.shapes.calls import differentiate
from derive.read.shapes.shaper import Shaper
from derive.read.shapes.sizing import is_unknown
from derive.tree import ONE, SCALAR, Expr, Op, Shape, Size, build, free_names, walk

_OF_MATRICES = ("tr", "det", "logdet", "transpose")


class Clash(Exception):
    """The shapes cannot fit. One of the atoms in `node` must have another rank."""

    def __init__(self, node: Expr, message: str) -> None:
        self.node, self.message = node, message


class Shaping(Shaper):
    def __init__(
        self,
        atoms: Atoms,
        ranks: Mapping[str, Rank],
        usage: Usage,
        *,
        takes_stated_sizes: bool = True,
    ) -> None:
        super().__init__("")
        self.takes_stated_sizes, self.has_stated_sizes = takes_stated_sizes, False
        self.atoms, self.ranks, self.usage = atoms, ranks, usage
        self.shapes: dict[str, Shape] = {}
        self.arguments: dict[str, list[Expr]] = {}
        self.bounds: list[tuple[Expr, Size]] = []  # of the free indices
        self.demoted: list[str] = []  # scalars, against the evidence
        self.exponents: set[str] = set()  # of matrices, and so counts
        self.done: dict[Expr, Expr] = {}

    def is_integer(self, expr: Expr) -> bool:
        return all(node.op is not Op.DIV and node.value.denominator == 1 for node in walk(expr))

    def statement(self, node: Expr) -> Expr:
        """With every size that nothing fixes as a letter of its own."""
        typed = self.typed(node)
        if not self.sizing.count:
            return typed
        if not self.sizing.settle() or self.sizing.waiting:
            raise Clash(node, "No sizes make the shapes fit.")
        shapes = [*self.shapes.values(), *(part.shape for part in walk(typed))]
        for shape in shapes:
            for letter in sorted(self.sizing.shape(shape).letters):
                if is_unknown(Shape(Size.of(letter), ONE)):
                    self.sizing.solved[letter] = Size.of(self._dimension())
        self.shapes = {name: self.sizing.shape(shape) for name, shape in self.shapes.items()}
        return self.sizing.fill(typed)

    def _dimension(self) -> str:
        taken = {*self.atoms.by_name, *(n for s in self.sizing.solved.values() for n in s.letters)}
        taken.update(letter for shape in self.shapes.values() for letter in shape.letters)
        taken.update(letter for atom in self.atoms.by_name.values() for letter in atom.mentions)
        letters = (*"nmdpqr", *(f"n_{{{number}}}" for number in range(1, len(taken) + 2)))
        return next(letter for letter in letters if letter not in taken)

    def typed(self, node: Expr) -> Expr:
        if node.op is Op.NUMBER or node.op is Op.CONSTANT:
            return node
        if node in self.done:
            return self.done[node]
        args = [self.typed(arg) for arg in node.args]
        rule = (
            _FUNCTIONS.get(node.name, _scalar_function) if node.op is Op.FUNCTION else _OPS[node.op]
        )
        try:
            typed = rule(self, node, [self.sizing.current(arg) for arg in args])
        except ReadError as error:
            raise Clash(node, error.message) from None
        if node.op is Op.FUNCTION and node.name in _OF_MATRICES:
            self.demoted += self._idle_capitals(node.args[0])
        if (
            not any(part.op in (Op.IDENTITY, Op.ONES) for part in (node, *node.args))
            and not self.sizing.count
        ):
            self.done[node] = typed
        return typed

    def _idle_capitals(self, operand: Expr) -> list[str]:
        """Those under a trace, say, that has no array at all to work on."""
        names = sorted(free_names(operand) & self.ranks.keys())
        if any(self.ranks[name] is not Rank.SCALAR for name in names):
            return []
        atoms = (self.atoms.by_name[name] for name in names)
        return [a.name for a in atoms if CAPITAL.search(base_of(a.stem)) and not a.is_count]

    def shape(self, name: str) -> Shape:
        if name not in self.shapes:
            rank = self.ranks.get(name, Rank.SCALAR)
            self.shapes[name] = SCALAR if rank is Rank.SCALAR else self._array(name, rank)
        return self.sizing.shape(self.shapes[name])

    def _array(self, name: str, rank: Rank) -> Shape:
        atom = self.atoms.by_name[name]
        stated = self.usage.of(atom.stem).get("shape") if self.takes_stated_sizes else None
        self.has_stated_sizes |= stated is not None
        texts = stated.sizes if stated and len(stated.sizes) == rank - Rank.SCALAR else ("", "")
        rows, *columns = map(self.size, texts[: rank - Rank.SCALAR])
        return Shape(rows, columns[0] if columns else ONE)

    def size(self, text: str) -> Size:
        if text.isdigit() and 0 < int(text) < 10:
            return Size.of(int(text))
        is_letter = (
            len(text) == 1 and text.isalpha() and self.ranks.get(text, Rank.SCALAR) is Rank.SCALAR
        )
        return Size.of(text) if is_letter else self.sizing.unknown(may_be_one=False)


Rule = Callable[[Shaping, Expr, list[Expr]], Expr]


def _symbol(p: Shaping, node: Expr, args: list[Expr]) -> Expr:
    return Expr(Op.SYMBOL, args, p.shape(node.name), node.name)


def _apply(p: Shaping, node: Expr, args: list[Expr]) -> Expr:
    first = p.arguments.setdefault(node.name, args[1:])
    pairs = zip(first, args[1:], strict=True)
    fitted = [algebra.alike(p, "An argument has one shape", [a, b])[1] for a, b in pairs]
    return Expr(Op.APPLY, (args[0], *fitted), p.shape(node.name), node.name)


def _filled(p: Shaping, node: Expr, _: list[Expr]) -> Expr:
    size = p.size(node.name) if node.name.isdigit() or not node.name else Size.of(node.name)
    return Expr(node.op, shape=Shape(size, size if node.op is Op.IDENTITY else ONE))


def _like_first(p: Shaping, node: Expr, args: list[Expr]) -> Expr:
    return Expr(node.op, args, args[0].shape if args else SCALAR, node.name)


def _iterated(p: Shaping, node: Expr, args: list[Expr]) -> Expr:
    if node.op is Op.PRODUCT:
        algebra.scalar(p, args[0], r"What `\prod` multiplies")
    ends = [algebra.scalar(p, end, "A limit") for end in args[1:]]
    return Expr(node.op, (args[0], *ends), args[0].shape, node.name)


def _law(p: Shaping, node: Expr, args: list[Expr]) -> Expr:
    if node.name != "normal":
        return Expr(node.op, (algebra.scalar(p, a, "A parameter") for a in args), name=node.name)
    spread = algebra.square(p, args[1], "A covariance")
    if (mean := algebra.shaped(p, args[0], Shape(spread.shape.rows, ONE))) is None:
        raise algebra.misfit(p, "A mean needs a covariance of its size", *args)
    return Expr(node.op, (mean, spread), mean.shape, node.name)


def _density(p: Shaping, node: Expr, args: list[Expr]) -> Expr:
    point, law = args
    if law.name == "binomial" and law.args[0].op is Op.SYMBOL and not law.args[0].args:
        p.bounds.append((point, Size.of(law.args[0].name)))  # a formula is for its support
    return Expr(Op.PDF, algebra.alike(p, "A point has the shape of its law", args))


def _relation(p: Shaping, node: Expr, args: list[Expr]) -> Expr:
    if node.name in ("<", "<=", ">", ">="):
        args = [algebra.scalar(p, side, "What is compared") for side in args]
    return build.relation(node.name, *algebra.alike(p, "The sides need one shape", args))


def _scalar_function(p: Shaping, node: Expr, args: list[Expr]) -> Expr:
    return build.function(node.name, *(algebra.scalar(p, arg, "An argument") for arg in args))


def _index(p: Shaping, node: Expr, index: Expr, last: Expr, size: Size) -> Expr:
    """An index runs through all of its dimension."""
    if last.op is Op.NUMBER and not last.value:
        p.bounds.append((index, size))
    elif last.op is not Op.SYMBOL or last.args or not p.sizing.same(size, Size.of(last.name)):
        raise Clash(node, "An index does not run through its dimension.")
    return index


def _entry(p: Shaping, node: Expr, args: list[Expr]) -> Expr:
    whole, *indices = args
    rows, columns = whole.shape
    if rows == ONE or (columns == ONE) != (len(indices) == 2):
        raise Clash(node, "An entry needs one index for each dimension.")
    row = _index(p, node, indices[0], indices[1], rows)
    column = _index(p, node, indices[2], indices[3], columns) if indices[2:] else build.number(1)
    return Expr(Op.ENTRY, (whole, row, column))


def _row(p: Shaping, node: Expr, args: list[Expr]) -> Expr:
    """As a column, as data points are."""
    matrix, index, last = args
    if ONE in matrix.shape:
        raise Clash(node, "Only a matrix has rows.")
    vector = build.symbol("e#0", Shape(matrix.shape.rows, ONE))
    unit = build.unit(vector, _index(p, node, index, last, matrix.shape.rows))
    return build.mul(build.transpose(matrix), unit)


def _pseudoinverse(p: Shaping, node: Expr, args: list[Expr]) -> Expr:
    if args[0].shape.is_scalar:  # the positive part
        return build.function("max", args[0], build.number(0))
    return algebra.pseudoinverse(p, args[0])


def _power(p: Shaping, node: Expr, args: list[Expr]) -> Expr:
    p.exponents.update(() if args[0].shape.is_scalar else free_names(args[1]))
    return algebra.power(p, *args)


def _dot(p: Shaping, node: Expr, args: list[Expr]) -> Expr:
    if all(arg.shape.columns == ONE and arg.shape.is_vector for arg in args):
        return algebra.inner_product(p, *args)
    return algebra.multiply(p, *args)


def _bars(p: Shaping, node: Expr, args: list[Expr]) -> Expr:
    if args[0].shape.is_scalar or args[0].shape.is_vector:
        return _norm(p, node, args)
    return build.determinant(algebra.square(p, args[0], "A determinant"))


def _norm(p: Shaping, node: Expr, args: list[Expr]) -> Expr:
    return (
        build.function("abs", *args) if args[0].shape.is_scalar else Expr(Op.NORM, args, name="2")
    )


def _spectral(p: Shaping, node: Expr, args: list[Expr]) -> Expr:
    is_matrix = ONE not in args[0].shape
    return Expr(Op.NORM, args, name="spectral") if is_matrix else _norm(p, node, args)


def _of_square(make: Callable[[Expr], Expr]) -> Rule:
    return lambda p, node, args: make(algebra.square(p, args[0], f"`{node.name}`"))


def _diag(p: Shaping, node: Expr, args: list[Expr]) -> Expr:
    rows, columns = args[0].shape
    if args[0].shape.is_scalar:
        raise algebra.misfit(p, "`diag` takes a vector or a matrix", args[0])
    if columns == ONE:
        return Expr(Op.DIAGONAL_MATRIX, args, Shape(rows, rows))
    return Expr(Op.DIAGONAL, [algebra.square(p, args[0], "`diag`")], Shape(rows, ONE))


def _vec(p: Shaping, node: Expr, args: Sequence[Expr]) -> Expr:
    if args[0].shape.is_scalar:
        raise algebra.misfit(p, "`vec` takes a matrix", args[0])
    return Expr(Op.VEC, args, Shape(args[0].shape.rows.times(args[0].shape.columns), ONE))


_OPS: dict[Op, Rule] = {
    Op.SYMBOL: _symbol,
    Op.APPLY: _apply,
    Op.IDENTITY: _filled,
    Op.ONES: _filled,
    Op.ADD: lambda p, _, args: algebra.add(p, args),
    Op.MUL: lambda p, _, args: algebra.multiply(p, *args),
    Op.DIV: lambda p, _, args: algebra.divide(p, *args),
    Op.POWER: _power,
    Op.HADAMARD: lambda p, _, args: algebra.hadamard(p, *args),
    Op.KRONECKER: lambda p, _, args: algebra.kronecker(p, *args),
    Op.BLOCKS: lambda p, _, args: algebra.blocks(p, [list(row.args) for row in args]),
    Op.DERIVATIVE: lambda p, _, args: differentiate(p, *args),
    Op.TUPLE: lambda p, _, args: build.group(*args),
    Op.DISTRIBUTION: _law,
    Op.PDF: _density,
    Op.RELATION: _relation,
    **dict.fromkeys((Op.NEG, Op.AND, Op.IMPLIES, Op.DELTA), _like_first),
    **dict.fromkeys((Op.SUM, Op.PRODUCT, Op.INTEGRAL, Op.LIMIT, Op.AT), _iterated),
}
_FUNCTIONS: dict[str, Rule] = {
    "dot": _dot,
    "pinv": _pseudoinverse,
    "entry": _entry,
    "row": _row,
    "bars": _bars,
    "norm": _norm,
    "spectral": _spectral,
    "diag": _diag,
    "vec": _vec,
    "inner": lambda p, _, args: algebra.inner_product(p, *args),
    "transpose": lambda p, _, args: build.transpose(*args),
    "sqrt": lambda p, _, args: algebra.power(p, args[0], build.number(Fraction(1, 2))),
    "tr": _of_square(build.trace),
    "det": _of_square(build.determinant),
    "logdet": _of_square(lambda a: build.function("log", build.determinant(a))),
}
