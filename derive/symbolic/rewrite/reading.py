"""A matrix in index form as a combination of words, and which atoms hold words at all."""

from __future__ import annotations

from derive.symbolic.form.matrices import UNIT, Matrix, at, size
from derive.symbolic.form.poly import Atom, Kind, Poly, as_poly, split
from derive.symbolic.form.scope import index
from derive.symbolic.form.sums import summed
from derive.symbolic.form.tensors import variable_head
from derive.symbolic.rewrite.completion import Words, add_to
from derive.symbolic.rewrite.letters import row_index
from derive.symbolic.rewrite.network import PROBE, PROBES, Reader

DEFINING = (Kind.INVERSE, Kind.PSEUDOINVERSE, Kind.ROOT, Kind.POWER, Kind.EXPONENTIAL)
_SEALED = (Kind.INDEX, Kind.VARIABLE, Kind.DETERMINANT, *DEFINING)


def _probe(number: int, i: Poly) -> Poly:
    return variable_head(f"{PROBE}{number}", (i.args[1],))(i)


def probed(poly: Poly, indices: list[Poly]) -> Poly:
    """Contract free indices with arbitrary vectors. The result is zero just if all entries are."""
    for number, i in enumerate(indices):
        poly *= _probe(number, i)
    return summed(poly, indices)


def words_of(reader: Reader, entry: Poly, row: Poly | None, column: Poly | None) -> Words | None:
    """The matrix with this entry as a combination of words, if it is one."""
    turned = reader.alphabet.transposed
    ends = [i for i in (row, column) if i is not None]
    probes = [
        reader.alphabet.column(_probe(k, row_index(i.args[1])), i.args[1])
        for k, i in enumerate(ends)
    ]
    words: Words = {}
    for monomial, c in probed(entry, ends).terms.items():
        inside, outside = split(monomial, PROBES)
        networks = [reader.network(atom, gather=True) for atom, _ in inside]
        if any(n.junctions or n.cycles or len(n.paths) != 1 for n in networks):
            return None
        coefficient, parts = as_poly(outside) * c, []
        for network in networks:
            coefficient *= network.rest
            # Turn each path so that it ends at a probe, the later one if it has both.
            both = (network.paths[0], turned(network.paths[0]))
            if not (probing := [(probes.index(w[-1]), w[:-1]) for w in both if w[-1] in probes]):
                return None
            parts.append(max(probing))
        if len(parts) == 1 and len(ends) == 2 and parts[0][1][:1] != turned(probes[0]):
            return None
        first, *second = (path for _, path in sorted(parts))
        if second:
            word = turned(first) + second[0]
        else:
            word = first[1:] if len(ends) == 2 else first if row is None else turned(first)
        add_to(words, word, coefficient)
    return words


def matrix_words(reader: Reader, matrix: Matrix) -> Words | None:
    i, j = index(size(matrix.rows)), index(size(matrix.columns))
    entry = matrix.entry(at(matrix.rows, i), at(matrix.columns, j))
    row, column = (
        None if side == UNIT else k for side, k in ((matrix.rows, i), (matrix.columns, j))
    )
    return words_of(reader, entry, row, column)


def has_words(atom: Atom) -> bool:
    return atom.kind is Kind.SUM or 1 <= len(atom.head.axes) <= 2


def may_hold_words(atom: Atom) -> bool:
    """Whether to look inside. The words of a sum are read whole, and an inverse is one letter."""
    if atom.kind is Kind.SUM:
        return any(map(may_hold_words, atom.args[0].atoms()))
    if atom.kind is Kind.MATRIX or atom.kind in _SEALED:
        return atom.kind is Kind.MATRIX
    return any(has_words(inner) for arg in atom.args for inner in arg.deep_atoms())
