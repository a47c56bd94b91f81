"""Reading a sum in index form as words: paths along which matrices multiply.

An index that joins at most two matrices is passed through. At any other, paths end in a basis
vector, and the index stays summed.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from derive.symbolic.form.poly import (
    ONE,
    Atom,
    Factor,
    Kind,
    Monomial,
    Poly,
    Rational,
    Unsupported,
    as_poly,
    is_natural,
    split,
    term,
)
from derive.symbolic.form.scope import facts
from derive.symbolic.form.substitute import opened, substitute
from derive.symbolic.form.sums import summed
from derive.symbolic.rewrite.letters import Alphabet, Letter, column_index, row_index

PROBE = "_probe"
PROBES = frozenset({f"{PROBE}0", f"{PROBE}1"})


@dataclass
class Network:
    """The sum over `junctions` of `rest` times all the paths and cycles."""

    rest: Poly = ONE
    paths: list[str] = field(default_factory=list)  # each from a row to a column
    cycles: list[tuple[str, Poly]] = field(default_factory=list)  # traces, with their size
    junctions: list[Poly] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class _Piece:
    """A matrix or a vector, and the indices at its one or two ends."""

    symbol: str
    ends: tuple[Poly, ...]
    factor: Factor | None = None  # a vector's own, in case it must go on a diagonal


class Reader:
    def __init__(self, alphabet: Alphabet, diagonalized: frozenset[str]) -> None:
        self.alphabet = alphabet
        self.diagonalized = diagonalized  # vectors that the statement puts on a diagonal
        self._networks: dict[tuple[Atom, bool], Network] = {}
        self._symbols: dict[object, str] = {}

    def network(self, atom: Atom, gather: bool) -> Network:
        """With `gather`, a sum over a family's members is one letter, as in a scatter matrix."""
        if (atom, gather) not in self._networks:
            prefix = f"_at{atom.level}"
            body, bound = opened(atom, prefix) if atom.kind is Kind.SUM else (atom.poly, [])
            if len(body.terms) == 1:
                ((monomial, c),) = body.terms.items()
                network = self._read(monomial, bound, gather)
                network.rest *= c
            else:
                network = Network(body, junctions=bound)
            self._networks[atom, gather] = network
        return self._networks[atom, gather]

    def _read(self, monomial: Monomial, bound: list[Poly], gather: bool) -> Network:
        axial = {i for atom, _ in monomial for i in _own_ends(atom) if i in bound}
        pieces: list[_Piece] = []
        if gather:
            monomial, bound, pieces = self._gathered(monomial, bound, axial)
        others: list[Factor] = []
        for atom, e in monomial:
            if _is_letter(atom, e) and not (
                len(atom.head.axes) == 1 and atom.head.name in self.diagonalized
            ):
                ends = atom.args[-len(atom.head.axes) :]
                pieces += [_Piece(self.symbol(atom), ends, (atom, 1)) for _ in range(int(e))]
            else:
                others.append((atom, e))

        through = [i for i in bound if i in axial and self._passes(i, pieces, others, axial)]
        diagonals = {i: self._diagonal_word(i, pieces, others) for i in through}
        network = Network(term(others), junctions=[i for i in bound if i not in diagonals])
        for i in through:
            missing = 2 - sum(piece.ends.count(i) for piece in pieces)
            if missing == 2:
                network.cycles.append((diagonals[i], i.args[1]))
            elif missing:
                pieces.append(_Piece(self.alphabet.ones(i.args[1]), (i,)))
        self._trace(network, pieces, diagonals)
        return network

    def symbol(self, atom: Atom) -> str:
        head = atom.head
        fixed = atom.args[: -len(head.axes)]
        if (head, fixed) not in self._symbols:
            rows, columns = head.axes[0], head.axes[1] if len(head.axes) == 2 else None
            places = [row_index(rows), *([column_index(columns)] if columns else [])]
            entry = head(*fixed, *places)
            self._symbols[head, fixed] = self.alphabet.symbol(Letter(entry, rows, columns))
        return self._symbols[head, fixed]

    def _gathered(
        self, monomial: Monomial, bound: list[Poly], axial: set[Poly]
    ) -> tuple[Monomial, list[Poly], list[_Piece]]:
        pieces: list[_Piece] = []
        for t in [i for i in bound if i not in axial]:
            if t not in bound:
                continue
            inside, outside = split(monomial, {t.name})
            group = as_poly(inside)
            touched = [i for i in bound if i.name in group.names]
            elsewhere = as_poly(outside).names | {i.name for p in pieces for i in p.ends}
            ends = [i for i in touched if i.name in elsewhere]
            free = [i for a, _ in inside for i in _own_ends(a) if i not in bound]
            if 0 < len(ends) <= 2 and not free and axial.issuperset(ends):
                sizes = [i.args[1] for i in ends]
                places = [row_index(sizes[0]), *map(column_index, sizes[1:])]
                inner = [i for i in touched if i not in ends]
                entry = summed(
                    substitute(group, {i.name: p for i, p in zip(ends, places, strict=True)}), inner
                )
                if len(entry.terms) == 1 and entry.atom:
                    letter = Letter(entry, sizes[0], sizes[1] if len(ends) == 2 else None)
                    pieces.append(_Piece(self.alphabet.symbol(letter), tuple(ends)))
                    monomial, bound = outside, [i for i in bound if i not in inner]
        return monomial, bound, pieces

    def _passes(
        self, i: Poly, pieces: list[_Piece], others: list[Factor], axial: set[Poly]
    ) -> bool:
        rigid = 0
        for piece in pieces:
            if i.name in self.alphabet[piece.symbol].entry.names:
                return False
            sizes = (self.alphabet[piece.symbol].rows, self.alphabet[piece.symbol].columns)
            for end, size in zip(piece.ends, sizes, strict=False):
                if i.name in end.names and (end is not i or i.args != (ONE, size)):
                    return False
                rigid += end is i and not _can_lie_on_diagonal(piece)
        rivals = {j.name for j in axial if j is not i}
        shared = any(i.name in a.names and not rivals.isdisjoint(a.names) for a, _ in others)
        return rigid <= 2 and not shared

    def _diagonal_word(self, i: Poly, pieces: list[_Piece], others: list[Factor]) -> str:
        """Take from the pieces and other factors all that must lie on a diagonal at this index."""
        own = [factor for factor in others if i.name in factor[0].names]
        others[:] = [factor for factor in others if factor not in own]
        spare = sum(piece.ends.count(i) for piece in pieces) - 2
        vectors = [p for p in pieces if p.ends == (i,) and _can_lie_on_diagonal(p)]

        for piece in vectors[: max(spare, 0)]:
            assert piece.factor
            pieces.remove(piece)
            own.append(piece.factor)
        size, word = i.args[1], ""
        for atom, e in own:
            word += self.alphabet.diagonal(_moved(atom, {i.name: row_index(size)}), e, size)
        return "".join(sorted(word))

    def _trace(self, network: Network, pieces: list[_Piece], diagonals: dict[Poly, str]) -> None:
        alphabet = self.alphabet

        def follow(word: str, here: Poly, size: Poly | None, stop: Poly | None = None) -> str:
            while here in diagonals and here is not stop:
                word += diagonals[here]
                piece = next(p for p in pieces if here in p.ends)
                pieces.remove(piece)
                if len(piece.ends) == 1:
                    return word + piece.symbol
                forward = piece.ends[0] is here
                symbol = piece.symbol if forward else alphabet.transposed(piece.symbol)
                word, here, size = word + symbol, piece.ends[forward], alphabet[symbol].columns
            assert size is not None
            return word if here is stop else word + alphabet.basis(here, size)

        for piece in _starts(pieces, diagonals):
            pieces.remove(piece)
            letter = alphabet[piece.symbol]
            if len(piece.ends) == 1:
                start = alphabet.transposed(piece.symbol)
                network.paths.append(follow(start, piece.ends[0], letter.rows))
                continue
            forward = piece.ends[0] not in diagonals
            symbol = piece.symbol if forward else alphabet.transposed(piece.symbol)
            letter, first = alphabet[symbol], piece.ends[not forward]
            assert letter.rows is not None
            start = alphabet.transposed(alphabet.basis(first, letter.rows))
            network.paths.append(follow(start + symbol, piece.ends[forward], letter.columns))
        while pieces:
            piece = pieces.pop(0)
            first, second = piece.ends
            start = diagonals[first] + piece.symbol
            network.cycles.append((follow(start, second, first.args[1], first), first.args[1]))


def _starts(pieces: list[_Piece], through: dict[Poly, str]) -> Iterator[_Piece]:
    """Pieces at which a path begins, for as long as any remain."""
    while found := next(
        (p for p in pieces if len(p.ends) == 1 or any(end not in through for end in p.ends)), None
    ):
        yield found


def _own_ends(atom: Atom) -> Iterator[Poly]:
    """The indices that run through a whole axis of the atom, or of a diagonal inside it."""
    if not atom.head.axes and atom.kind not in (Kind.INDEX, Kind.SUM, Kind.MATRIX):
        for arg in atom.args:
            for inner in arg.atoms():
                yield from _own_ends(inner)
    for i, size in zip(reversed(atom.args), reversed(atom.head.axes), strict=False):
        if i.is_a(Kind.INDEX) and i.args == (ONE, size):
            yield i


def _is_letter(atom: Atom, exponent: Rational) -> bool:
    axes = atom.head.axes
    if not 1 <= len(axes) <= 2 or atom.head.diagonal or not is_natural(exponent):
        return False
    ends = atom.args[-len(axes) :]
    return all(facts().within(end, ONE, size) for end, size in zip(ends, axes, strict=True))


def _can_lie_on_diagonal(piece: _Piece) -> bool:
    factor = piece.factor
    return len(piece.ends) == 1 and bool(factor and not factor[0].head.name.startswith(PROBE))


def _moved(atom: Atom, renamed: dict[str, Poly]) -> Atom:
    if atom.kind is Kind.BASE:
        return atom.head.atom(substitute(atom.args[0], renamed))
    if (moved := substitute(atom.poly, renamed).atom) is None:
        raise Unsupported("an atom that changes with its index's name")
    return moved
