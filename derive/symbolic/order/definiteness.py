"""Symmetry, definiteness and rank, as far as the form of a matrix shows them."""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING

from derive.symbolic.order import words
from derive.symbolic.order.words import Word
from derive.tree import Expr, Op, Property, build
from derive.tree.linear import Linear, combine, linear
from derive.tree.walk import is_endless

if TYPE_CHECKING:
    from derive.symbolic.order.signs import Signs


class Level(IntEnum):
    """Each implies those before it."""

    UNKNOWN = 0
    SYMMETRIC = 1
    SEMIDEFINITE = 2
    DEFINITE = 3


LEVELS: dict[str, Level] = {
    Property.SYMMETRIC: Level.SYMMETRIC,
    Property.POSITIVE_SEMIDEFINITE: Level.SEMIDEFINITE,
    Property.POSITIVE_DEFINITE: Level.DEFINITE,
}


def of_matrix(matrix: Expr, signs: Signs) -> Level:
    if matrix.shape.is_scalar:
        return _of_scalar(matrix, signs)
    if not matrix.shape.is_square:
        return Level.UNKNOWN
    form = linear(matrix)
    level = _of_node(matrix, signs) if form == {matrix: 1} else _of_sum(form, signs)
    for known, floor in signs.matrix_gaps(matrix):
        shared = next((atom for atom in form if known.get(atom, 0) * form[atom] > 0), None)
        if shared is not None and level < Level.DEFINITE:
            rest = _of_sum(combine(form, known, -form[shared] / known[shared]), signs)
            level = max(level, _added([floor, rest]))
    level = max([level, *map(signs.level, signs.equals(matrix))])
    if level is Level.SEMIDEFINITE and signs.assumed_injective(matrix):
        return Level.DEFINITE
    return level


def _of_scalar(scalar: Expr, signs: Signs) -> Level:
    if signs.positive(scalar):
        return Level.DEFINITE
    return Level.SEMIDEFINITE if signs.nonnegative(scalar) else Level.SYMMETRIC


def _added(levels: list[Level]) -> Level:
    least = min(levels, default=Level.SEMIDEFINITE)
    return max(levels, default=least) if least >= Level.SEMIDEFINITE else least


def _of_sum(form: Linear, signs: Signs) -> Level:
    levels = [
        signs.level(atom) if weight > 0 else min(signs.level(atom), Level.SYMMETRIC)
        for atom, weight in form.items()
    ]
    if Level.UNKNOWN not in levels:
        return _added(levels)
    lopsided = {
        words.split(atom, signs.symmetric): weight
        for (atom, weight), level in zip(form.items(), levels, strict=True)
        if level is Level.UNKNOWN
    }
    mirrored = {(s, words.transposed(w, signs.symmetric)): c for (s, w), c in lopsided.items()}
    is_paired = lopsided == mirrored and len(lopsided) == levels.count(Level.UNKNOWN)
    return Level.SYMMETRIC if is_paired else Level.UNKNOWN


def _of_node(matrix: Expr, signs: Signs) -> Level:
    op, args = matrix.op, matrix.args
    if op is Op.SYMBOL:
        levels = {**LEVELS, Property.DIAGONAL: Level.SYMMETRIC}
        return max(
            (levels.get(p, Level.UNKNOWN) for p in signs.properties(matrix)), default=Level.UNKNOWN
        )
    if op in (Op.MUL, Op.DIV):
        scalars, word = words.split(matrix, signs.symmetric)
        scale = _of_scalar(build.mul(*scalars), signs) if scalars else Level.DEFINITE
        return min(of_word(word, signs), scale)
    if op in (Op.TRANSPOSE, Op.PSEUDOINVERSE, Op.EXPECTATION):
        return signs.level(args[0])
    if op is Op.EXPECTATION_UNDER:
        inside = signs.under(matrix)
        return min(inside.level(args[0]), _of_scalar(args[2], inside))
    if op is Op.INVERSE:
        inner = signs.level(args[0])
        return Level.DEFINITE if inner >= Level.SEMIDEFINITE else inner
    if op is Op.MATRIX_EXP:
        return Level.DEFINITE if signs.level(args[0]) >= Level.SYMMETRIC else Level.UNKNOWN
    if op is Op.MATRIX_ROOT:
        return max(signs.level(args[0]), Level.SEMIDEFINITE)
    if op is Op.MATRIX_POWER:
        inner = signs.level(args[0])
        if inner is Level.SYMMETRIC and signs.is_integer(build.div(args[1], build.number(2))):
            return Level.DEFINITE if injective(args[0], signs) else Level.SEMIDEFINITE
        return inner
    if op is Op.DIAGONAL_MATRIX:
        return _of_entries(args[0], signs)
    if op in (Op.KRONECKER, Op.HADAMARD):
        return min(map(signs.level, args))
    if op is Op.SUM:
        inside, body, _ = signs.entering(matrix)
        is_filled = not is_endless(matrix) and signs.at_least(args[3], args[2])
        return min(inside.level(body), Level.DEFINITE if is_filled else Level.SEMIDEFINITE)
    if op is Op.COVARIANCE and args[0] == args[1]:
        return Level.SEMIDEFINITE
    if op is Op.BLOCKS:
        return _of_blocks([row.args for row in args], signs)
    return Level.DEFINITE if op is Op.IDENTITY else Level.UNKNOWN


def _of_entries(vector: Expr, signs: Signs) -> Level:
    inside, entry = signs.any_entry(vector)
    return _of_scalar(entry, inside)


def _of_blocks(rows: list[tuple[Expr, ...]], signs: Signs) -> Level:
    if any(len(row) != len(rows) or not row[i].shape.is_square for i, row in enumerate(rows)):
        return Level.UNKNOWN
    level = min(signs.level(row[i]) for i, row in enumerate(rows))
    for upper, lower in ((rows[j][i], row[j]) for i, row in enumerate(rows) for j in range(i)):
        if linear(upper) or linear(lower):
            scalars, word = words.split(upper, signs.symmetric)
            mirror = scalars, words.transposed(word, signs.symmetric)
            is_mirrored = mirror == words.split(lower, signs.symmetric)
            level = min(level, Level.SYMMETRIC if is_mirrored else Level.UNKNOWN)
    return level


def of_word(word: Word, signs: Signs) -> Level:
    """By congruence: B'AB is at least semidefinite if A is, and definite if B loses nothing."""
    if len(word) <= 1:
        return signs.level(word[0]) if word else Level.DEFINITE
    if words.transposed(word[-1:], signs.symmetric) == word[:1]:
        ceiling = Level.DEFINITE if injective(word[-1], signs) else Level.SEMIDEFINITE
        return min(of_word(word[1:-1], signs), ceiling)
    if all(is_diagonal(letter, signs) for letter in word):
        return min(map(signs.level, word))
    return Level.UNKNOWN


def of_trace(matrix: Expr, signs: Signs) -> Level:
    """The level of the trace itself. That of a product of two semidefinite matrices is a square."""
    best = max(signs.level(matrix), Level.SYMMETRIC)
    scalars, word = words.split(matrix, signs.symmetric)
    scale = _of_scalar(build.mul(*scalars), signs) if scalars else Level.DEFINITE
    for turned in words.rotations(word) if len(word) > 1 else ():
        for cut in range(len(word) // 2 + 1):
            if best < scale and turned[0].shape.rows == turned[cut].shape.rows:
                halves = [of_word(half, signs) for half in (turned[:cut], turned[cut:])]
                best = max(best, min(*halves, scale))
        is_congruence = words.transposed(turned[-1:], signs.symmetric) == turned[:1]
        if is_congruence and best is Level.SEMIDEFINITE and signs.nonzero(turned[-1]):
            best = max(best, min(of_word(turned[1:-1], signs), scale))
    return best


def has_positive_spectrum(matrix: Expr, signs: Signs) -> bool:
    """A multiple of I, plus a product that `of_trace` shows to have no negative eigenvalue."""
    terms = [(words.split(term, signs.symmetric), term, w) for term, w in linear(matrix).items()]
    units = [term for (_, word), term, _ in terms if not word]
    others = [term for (_, word), term, _ in terms if word]
    return (
        (len(units), len(others)) == (1, 1)
        and all(weight > 0 for _, _, weight in terms)
        and signs.definite(units[0])
        and of_trace(others[0], signs) >= Level.SEMIDEFINITE
    )


def is_diagonal(matrix: Expr, signs: Signs) -> bool:
    op, args = matrix.op, matrix.args
    if op in (
        Op.ADD,
        Op.NEG,
        Op.MUL,
        Op.DIV,
        Op.TRANSPOSE,
        Op.INVERSE,
        Op.MATRIX_POWER,
        Op.MATRIX_ROOT,
    ):
        return all(is_diagonal(arg, signs) for arg in args)
    is_plain = matrix.shape.is_scalar or op in (Op.IDENTITY, Op.DIAGONAL_MATRIX)
    return is_plain or Property.DIAGONAL in signs.properties(matrix)


def injective(matrix: Expr, signs: Signs) -> bool:
    """Whether its columns are independent."""
    op, args, shape = matrix.op, matrix.args, matrix.shape
    if shape.is_scalar:
        return signs.nonzero(matrix)
    if op in (Op.IDENTITY, Op.INVERSE, Op.MATRIX_EXP) or signs.assumed_injective(matrix):
        return True
    ranks = {Property.INVERTIBLE, Property.FULL_COLUMN_RANK}
    if not signs.properties(matrix).isdisjoint(
        {*ranks, Property.FULL_ROW_RANK} if shape.is_square else ranks
    ):
        return True
    if op is Op.TRANSPOSE:
        return (
            injective(args[0], signs)
            if shape.is_square
            else Property.FULL_ROW_RANK in signs.properties(args[0])
        )
    if op in (Op.MUL, Op.NEG, Op.DIV, Op.KRONECKER) and all(injective(a, signs) for a in args):
        return True
    if op in (Op.MATRIX_POWER, Op.MATRIX_ROOT) and injective(args[0], signs):
        return True
    if op is Op.DIAGONAL_MATRIX:
        inside, entry = signs.any_entry(args[0])
        return inside.nonzero(entry)
    if shape.columns.fixed == 1:
        return signs.bounds(matrix).magnitude().above(0, True)
    return shape.is_square and (
        Level.DEFINITE in map(signs.level, (matrix, build.neg(matrix)))
        or has_positive_spectrum(matrix, signs)
    )
