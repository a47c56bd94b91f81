"""A normal form as a tree, in matrix notation wherever it has one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import reduce

from derive.symbolic.form.matrices import size
from derive.symbolic.form.poly import (
    ONE,
    Atom,
    Kind,
    Monomial,
    Poly,
    Rational,
    Unsupported,
    as_poly,
    split,
    total,
)
from derive.symbolic.form.scope import facts, index
from derive.symbolic.form.structure import general_entry
from derive.symbolic.form.substitute import opened
from derive.symbolic.form.substitute import substitute as moved
from derive.symbolic.form.sums import within_families
from derive.symbolic.order.terms import captures
from derive.symbolic.rewrite.goals import Blocks
from derive.symbolic.rewrite.letters import COLUMN, ROW, Alphabet, row_index
from derive.symbolic.rewrite.network import PROBES, Network, Reader
from derive.symbolic.rewrite.reading import probed
from derive.symbolic.translate.notation import (
    added,
    as_size,
    chained,
    diagonal_matrix,
    function_of,
    product,
    transposed,
)
from derive.tree import ONE as UNIT_SIZE
from derive.tree import SCALAR, Context, Expr, Op, Shape, build, free_names, substitute

_MATRIX_FUNCTIONS = {
    Kind.INVERSE: Op.INVERSE,
    Kind.PSEUDOINVERSE: Op.PSEUDOINVERSE,
    Kind.ROOT: Op.MATRIX_ROOT,
    Kind.POWER: Op.MATRIX_POWER,
    Kind.EXPONENTIAL: Op.MATRIX_EXP,
}
_SCALAR_FUNCTIONS = {
    Kind.DETERMINANT: Op.DETERMINANT,
    Kind.RANK: Op.RANK,
    Kind.EIGENVALUE: Op.EIGENVALUE,
}


def _in_order(poly: Poly) -> list[tuple[Monomial, Rational]]:
    """The terms with the most names first, so that equal parts of two sides line up."""

    def key(item: tuple[Monomial, Rational]) -> tuple[int, list[str], int]:
        names = sorted(name for name in as_poly(item[0]).names if name[0] not in "_$")
        return -len(names), names, -sum(1 for _ in as_poly(item[0]).deep_atoms())

    return sorted(within_families(poly).terms.items(), key=key)


class Renderer:
    def __init__(self, context: Context, diagonalized: frozenset[str] = frozenset()) -> None:
        self.context = context
        self.alphabet = Alphabet()
        self.reader = Reader(self.alphabet, diagonalized)
        self._indices: dict[str, Expr] = {}
        self._wholes: dict[Poly, Expr] = {}

    def matrix(self, matrix: Blocks) -> Expr:
        rows, columns = matrix.rows, matrix.columns
        parts = [self.block(zero.entry, zero.rows, zero.columns) for zero in matrix.entries]
        if len(parts) == 1:
            return parts[0]
        width = len(columns)
        grid = [build.group(*parts[k : k + width]) for k in range(0, len(parts), width)]
        return Expr(Op.BLOCKS, grid, Shape(as_size(size(rows)), as_size(size(columns))))

    def block(self, entry: Poly, rows: Sequence[Poly], columns: Sequence[Poly]) -> Expr:
        if not rows and not columns:
            return self.scalar(entry)
        if len(rows) > 1 or len(columns) > 1:
            raise Unsupported("no notation for this")
        shape = Shape(
            *(as_size(side[0].args[1]) if side else UNIT_SIZE for side in (rows, columns))
        )
        terms = []
        for monomial, c in _in_order(probed(entry, [*rows, *columns])):
            inside, outside = split(monomial, PROBES)
            networks = [self.reader.network(atom, gather=False) for atom, _ in inside]
            body = self._between_probes(networks, shape if rows else shape.transposed)
            for network in networks:
                c *= next(iter(network.rest.terms.values()))
            terms.append(self._term(c, outside, body if rows else transposed(body)))
        return added(terms) if terms else build.zero(shape)

    def scalar(self, poly: Poly) -> Expr:
        terms = [self._term(c, m) for m, c in _in_order(poly)]
        return added(terms) if terms else build.number(0)

    def _term(
        self, c: Rational, monomial: Monomial, matrix: Expr | None = None
    ) -> tuple[bool, Expr]:
        above, below = self._factors(monomial)
        above = [build.number(abs(c.numerator))] * (abs(c.numerator) != 1) + above
        below = [build.number(c.denominator)] * (c.denominator != 1) + below
        # Sums, traces and the like read better after a fraction than inside it.
        late = (
            [f for f in above if f.op in (Op.SUM, Op.TRACE, Op.MUL, Op.FUNCTION)] if below else []
        )
        above = [f for f in above if f not in late]
        if below:
            above = [build.div(build.mul(*above or [build.number(1)]), build.mul(*below))]
        parts = sorted(above + late, key=lambda f: f.op is Op.SUM) + ([matrix] if matrix else [])
        return c < 0, product(*parts)

    def _factors(self, monomial: Monomial) -> tuple[list[Expr], list[Expr]]:
        above: list[Expr] = []
        below: list[Expr] = []
        exponents = []
        powers: dict[Poly, list[Poly]] = {}
        for atom, e in sorted(monomial, key=lambda f: (f[0].level, f[0].kind, f[0].head.name)):
            if atom.kind is not Kind.EXP:
                base = self._atom(atom)
                (above if e > 0 else below).append(
                    base if abs(e) == 1 else build.power(base, max(e, -e))
                )
                continue
            inner = next(iter(atom.args[0].terms))
            logs = [a for a, k in inner if a.kind is Kind.LOG and k == 1]
            if len(logs) == 1:
                rest = as_poly(tuple(f for f in inner if f[0] is not logs[0]))
                powers.setdefault(logs[0].args[0], []).append(rest * e)
            else:
                exponents.append(atom.args[0] * e)
        above += [build.power(self._magnitude(b), self.scalar(total(e))) for b, e in powers.items()]
        if exponents:
            above.append(build.function("exp", self.scalar(total(exponents))))
        return above, below

    def _magnitude(self, poly: Poly) -> Expr:
        if facts().nonnegative(poly) or facts().nonnegative(-poly):
            return self.scalar(poly if facts().nonnegative(poly) else -poly)
        return build.function("abs", self.scalar(poly))

    def _atom(self, atom: Atom) -> Expr:
        args = atom.args
        if atom.head.render:
            own: Expr = atom.head.render(atom, self._argument)
            return own
        if atom.head.axes:
            places = [self.scalar(arg) for arg in args[-len(atom.head.axes) :]]
            whole = self._tensor(atom)
            places = places * 2 if atom.head.diagonal else [*places, build.number(1)][:2]
            return Expr(
                Op.ENTRY, (whole, *(places[::-1] if whole.shape.rows == UNIT_SIZE else places))
            )
        match atom.kind:
            case Kind.INDEX:
                return self._index(atom.poly)
            case Kind.VARIABLE | Kind.APPLY | Kind.OPAQUE:
                return self._tensor(atom)
            case Kind.PI:
                return build.PI
            case Kind.SUM:
                return self._sum(atom)
            case Kind.BASE:
                return self.scalar(args[0])
            case Kind.ABS:
                return self._magnitude(args[0])
            case Kind.LOG:
                return build.function("log", self._magnitude(args[0]))
            case Kind.FLIP:
                return build.power(build.neg(build.number(1)), self.scalar(args[0]))
            case Kind.NEGATIVE:
                one, zero = build.number(1), build.number(0)
                return Expr(
                    Op.CASES,
                    (one, build.relation("<", self.scalar(args[0]), zero), zero, build.TRUE),
                )
            case Kind.DELTA:
                above = args[0].select(lambda m: args[0].terms[m] > 0)
                return Expr(Op.DELTA, (self.scalar(above), self.scalar(above - args[0])))
            case Kind.FUNCTION if atom.head.name == "pow":
                return build.power(*map(self.scalar, args))
            case Kind.FUNCTION if atom.head.name == "polygamma" and not args[0]:
                return build.function("digamma", self.scalar(args[1]))
            case Kind.FUNCTION:
                return build.function(atom.head.name, *map(self.scalar, args))
            case Kind.MEAN:
                return Expr(Op.EXPECTATION, (self.scalar(args[0]),))
        matrix, *others = map(self._argument, args)
        plain = matrix.args[0] if matrix.op is Op.TRANSPOSE else matrix
        return Expr(_SCALAR_FUNCTIONS[atom.kind], (plain, *others))

    def _argument(self, poly: Poly) -> Expr:
        if not poly.is_a(Kind.MATRIX):
            return self.scalar(poly)
        if poly not in self._wholes:
            body, *sides = general_entry(poly)
            self._wholes[poly] = self.block(body, *([i] if i.args[1] != ONE else [] for i in sides))
        return self._wholes[poly]

    def _index(self, i: Poly) -> Expr:
        if i.name in (ROW, COLUMN):
            raise Unsupported("no notation for this")
        if i.name not in self._indices:
            ranges = [r for v in self.context.variables.values() for r in v.ranges]
            usual = [r.index.name for r in ranges if r.last == self.scalar(i.args[1])]
            letter = [*usual, "i"][0].partition("#")[0]
            self._indices[i.name] = build.symbol(f"{letter}#{100 + len(self._indices)}")
        return self._indices[i.name]

    def _tensor(self, atom: Atom) -> Expr:
        """The whole variable or matrix that the atom is an entry of."""
        head = atom.head
        args = [self._argument(arg) for arg in atom.args[: len(atom.args) - len(head.axes)]]
        if atom.kind in _MATRIX_FUNCTIONS:
            return function_of(_MATRIX_FUNCTIONS[atom.kind], *args)
        if atom.kind is Kind.OPAQUE:
            assert isinstance(head.payload, Expr)
            if captures(head.payload, build.group(*args), self.context):
                raise Unsupported("a value that a mean would run over")
            return substitute(head.payload, {f"#{k}": arg for k, arg in enumerate(args)})
        if atom.kind is Kind.APPLY:
            return self._call(atom, args)
        if head.name.startswith("_"):
            raise Unsupported("no notation for this")
        variable = self.context.variables.get(head.name)
        return build.symbol(head.name, variable.shape if variable else SCALAR, *args)

    def _call(self, atom: Atom, args: list[Expr]) -> Expr:
        assert isinstance(atom.head.payload, tuple)
        name, members, by = atom.head.payload
        values = args[members:]
        holes = {k: build.symbol(f"u#{100 + k}", values[k].shape) for k, _ in by}
        arguments = [holes.get(k, value) for k, value in enumerate(values)]
        result = Expr(
            Op.APPLY,
            (build.group(*args[:members]), *arguments),
            self.context.functions[name].shape,
            name,
        )
        for k, _ in by:
            own, other = result.shape, values[k].shape
            if not (own.is_scalar or other.is_scalar or own.columns == other.columns == UNIT_SIZE):
                raise Unsupported("no notation for this")
            shape = (
                other if own.is_scalar else own if other.is_scalar else Shape(own.rows, other.rows)
            )
            result = Expr(Op.DERIVATIVE, (result, holes[k]), shape)
        for k, hole in holes.items():
            result = Expr(Op.AT, (result, hole, values[k]), result.shape)
        return result

    def _sum(self, atom: Atom) -> Expr:
        network = self.reader.network(atom, gather=False)
        if any(len(a.head.axes) == 2 or a.head.diagonal for a in atom.args[0].atoms()) or (
            network.paths
            and not any(
                self.alphabet[s].entry == ONE or self.alphabet[s].diagonal
                for p in network.paths
                for s in p
            )
        ):
            with suppress(Unsupported):
                return self._summed(self._network(network, network.paths), network.junctions)
        body, bound = opened(atom)
        return self._summed(self.scalar(body), bound)

    def _summed(self, body: Expr, bound: Iterable[Poly]) -> Expr:
        for i in bound:
            body = Expr(Op.SUM, (body, self._index(i), *map(self.scalar, i.args)), body.shape)
        return body

    def _network(self, network: Network, paths: list[str], *more: Expr) -> Expr:
        rest = as_poly(next(iter(network.rest.terms))) if more else network.rest
        parts = [self.scalar(rest)] * (rest != ONE) + [self._path(path) for path in paths]
        parts += [build.trace(self._word(word)) for word, _ in network.cycles]
        return product(*parts, *more)

    def _place(self, symbol: str) -> Poly | None:
        """The index of a basis vector."""
        letter = self.alphabet[symbol]
        if not letter.is_vector or not letter.entry.is_a(Kind.DELTA):
            return None
        gap = letter.entry.args[0]
        own = gap.select(lambda m: bool(split(m, {ROW, COLUMN})[0]))
        return (own - gap) * next(iter(own.terms.values()))

    def _path(self, word: str) -> Expr:
        if self._place(word[0]) is None:
            word = self.alphabet.transposed(word)
        row, column = self._place(word[0]), self._place(word[-1])
        if row is None:
            if word == self.alphabet.transposed(word) and len(word) == 2:
                return build.power(Expr(Op.NORM, (self._word(word[1]),), name="2"), 2)
            return self._word(self._tidiest(word))
        inner = self._word(word[1:] if column is None else word[1:-1])
        return Expr(
            Op.ENTRY, (inner, self.scalar(row), self.scalar(ONE if column is None else column))
        )

    def _tidiest(self, word: str) -> str:
        def transposes(symbols: str) -> int:
            return sum(self._letter(symbol).op is Op.TRANSPOSE for symbol in symbols)

        return min(word, self.alphabet.transposed(word), key=transposes)

    def _word(self, word: str) -> Expr:
        return chained(list(map(self._letter, word)))

    def _letter(self, symbol: str) -> Expr:
        letter = self.alphabet[symbol]
        if letter.diagonal:
            return self._diagonal(*letter.diagonal, letter.rows or ONE)
        if letter.rows is None:
            return transposed(self._letter(self.alphabet.transposed(symbol)))
        if letter.entry == ONE:
            return Expr(Op.ONES, shape=Shape(as_size(letter.rows), UNIT_SIZE))
        if (atom := self.alphabet.source(symbol)) is None:
            raise Unsupported("no notation for this")
        whole = self._tensor(atom)
        if letter.columns is None:
            return whole if whole.shape.columns == UNIT_SIZE else build.transpose(whole)
        symmetric = len(set(atom.head.roles)) == 1 and not atom.head.skew
        forward = atom.args[-2].name == ROW
        if atom.head.skew and not letter.entry.atom:
            forward = not forward
        if symmetric:
            return whole.args[0] if whole.op is Op.TRANSPOSE else whole
        return whole if forward else transposed(whole)

    def _diagonal(self, atom: Atom, unit: Rational, length: Poly) -> Expr:
        is_whole = atom.head.axes == (length,) and atom.args[-1] == row_index(length)
        if atom.kind is Kind.VARIABLE and is_whole:
            whole = self._tensor(atom)
            column = whole if whole.shape.columns == UNIT_SIZE else transposed(whole)
            base = whole if atom.head.diagonal else diagonal_matrix(column)
        elif atom.kind in (Kind.EXP, Kind.LOG, Kind.FUNCTION, Kind.BASE) and len(atom.args) == 1:
            i = index(length)
            vector = self.block(moved(atom.args[0], {ROW: i}), [i], [])
            if atom.kind is not Kind.BASE:
                vector = build.function(atom.head.name or atom.kind.name.lower(), vector)
            if atom.kind is Kind.LOG and not facts().nonnegative(atom.args[0]):
                raise Unsupported("no notation for this")
            base = diagonal_matrix(vector)
        else:
            raise Unsupported("no notation for this")
        if unit.denominator > 2:
            raise Unsupported("no notation for this")
        base = Expr(Op.MATRIX_ROOT, (base,), base.shape) if unit.denominator == 2 else base
        return build.inverse(base) if unit < 0 else base

    def _between_probes(self, networks: list[Network], shape: Shape) -> Expr:
        """The matrix M of u' M v, or the vector of u' M."""
        if len(networks) == 2:
            networks.sort(key=lambda n: self._probed_paths(n)[0][0])
            left, right = (
                self._between_probes([n], Shape(side, UNIT_SIZE))
                for n, side in zip(networks, shape, strict=True)
            )
            return product(left, transposed(right))
        (network,) = networks
        ends = self._probed_paths(network)
        others = [p for p in network.paths if not any(self._probe(s) is not None for s in p)]
        junctions, middle = list(network.junctions), None
        places = [self._place(word[-1]) for _, word in ends]
        if any(place in junctions for place in places):
            middle, others = self._entrywise(places, others, shape)
            junctions = [i for i in junctions if i not in places]
        words = [w[1:-1] if middle or self._probe(w[-1]) is not None else w[1:] for _, w in ends]
        parts = [self._word(words[0])] if words[0] else []
        parts += [middle] if middle else []
        if len(words) == 2 and words[1]:
            parts.append(self._word(self.alphabet.transposed(words[1])))
        body = build.mul(*parts) if parts else build.identity(shape.rows)
        whole = self._summed(self._network(network, others, body), junctions)
        # An index that became the matrix's own row can name nothing else, such as a member.
        rows = {self._index(i).name for i in network.junctions if i not in junctions}
        if not rows.isdisjoint(free_names(whole)):
            raise Unsupported("no notation for this")
        return whole

    def _probe(self, symbol: str) -> int | None:
        atom = self.alphabet.source(symbol)
        return int(atom.head.name[-1]) if atom and atom.head.name in PROBES else None

    def _probed_paths(self, network: Network) -> list[tuple[int, str]]:
        """The paths that start at a probe, the first probe's first."""
        found = []
        for path in network.paths:
            turns = [(self._probe(w[0]), w) for w in (path, self.alphabet.transposed(path))]
            found += sorted((k, w) for k, w in turns if k is not None)[:1]
        if not found:
            raise Unsupported("no notation for this")
        return sorted(found)

    def _spans(self, symbol: str, places: list[Poly | None]) -> bool:
        """False for a basis vector at one of these indices, if that misses some of its entries."""
        place, letter = self._place(symbol), self.alphabet[symbol]
        if place is None or place not in places:
            return True
        return place.is_a(Kind.INDEX) and place.args == (ONE, letter.rows or letter.columns)

    def _entrywise(
        self, places: list[Poly | None], paths: list[str], shape: Shape
    ) -> tuple[Expr, list[str]]:
        """The Hadamard product of the paths between the junctions that the probes reach."""
        first, last, factors, others = places[0], places[-1], [], []
        for path in paths:
            word = path if self._place(path[0]) == first else self.alphabet.transposed(path)
            start, end = self._place(word[0]), self._place(word[-1])
            if start not in places and end not in places:
                others.append(path)
            elif not (self._spans(word[0], places) and self._spans(word[-1], places)):
                raise Unsupported("no notation for a part of a matrix")
            elif start == first and end == last and end is not None:
                inner = self._word(word[1:-1])
                column = Shape(inner.shape.rows, UNIT_SIZE)
                factors.append(Expr(Op.DIAGONAL, (inner,), column) if first == last else inner)
            elif start == first == last and end is None:
                factors.append(self._word(word[1:]))
            else:
                raise Unsupported("no notation for this")
        if not factors or None in places:
            raise Unsupported("no notation for this")
        whole = reduce(lambda a, b: Expr(Op.HADAMARD, (a, b), a.shape), factors)
        return diagonal_matrix(whole) if len(places) == 2 and first == last else whole, others
