"""Statements about matrices, turned into statements about scalars."""

from __future__ import annotations

from collections.abc import Iterator

from derive.evidence import Proof
from derive.symbolic.order import core, words
from derive.symbolic.order.definiteness import LEVELS, Level, injective, is_diagonal
from derive.symbolic.order.goal import Prove, first, step
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    LOEWNER,
    ZERO,
    at_least,
    equal,
    gap_of,
    has,
    positive,
    product,
    squared_length,
    total,
)
from derive.tree import Expr, Op, Property, Shape, build, walk
from derive.tree.build import inverse, mul, sub, transpose
from derive.tree.linear import linear
from derive.tree.sizes import ONE


def quadratic_form(matrix: Expr, strict: bool, signs: Signs, prove: Prove) -> Proof | None:
    """That a matrix is symmetric and semidefinite, or definite."""
    if matrix.shape.is_scalar:
        return prove(at_least(matrix, strict=strict), signs)
    if proof := _by_parts(matrix, strict, signs, prove):
        return proof
    plain = core.normal(matrix, signs)
    if signs.level(plain) >= (Level.DEFINITE if strict else Level.SEMIDEFINITE):
        return step(
            "multiply out",
            _above_zero(plain, strict),
        )
    for b in dict.fromkeys(n.args[0] for n in _letters(matrix, signs) if n.op is Op.INVERSE):
        cleared = (
            core.normal(mul(b, matrix, transpose(b)), signs) if b.shape == matrix.shape else None
        )
        if cleared and signs.evident(claim := _above_zero(cleared, strict)):
            return step("by congruence, it is enough that", claim)
    # A quadratic form sees only the symmetric part.
    if not (signs.symmetric(matrix) or core.is_equal(matrix, transpose(matrix), signs)):
        return None
    if middle := _middle(matrix, strict, signs):
        claim, inside = middle
        if proof := prove(claim, inside):
            return step("it is enough that", claim, proof)
    rows = [row.args for row in matrix.args] if matrix.op is Op.BLOCKS else [(matrix,)]
    if any(len(row) != len(rows) or not row[i].shape.is_square for i, row in enumerate(rows)):
        rows = [(matrix,)]
    parts = []
    for row in rows:
        signs, z = signs.declaring(build.symbol("z", Shape(row[0].shape.rows, ONE)), matrix)
        parts.append(z)
    if strict:
        signs = signs.assuming(positive(total([squared_length(z) for z in parts])))
    form = total(
        [
            product([build.number(weight), mul(transpose(left), term, right)])
            for left, row in zip(parts, rows, strict=True)
            for right, block in zip(parts, row, strict=True)
            for term, weight in linear(block).items()
        ]
    )
    proof = prove(claim := at_least(form, strict=strict), signs)
    return proof and step("as a quadratic form", claim, proof)


def _by_parts(matrix: Expr, strict: bool, signs: Signs, prove: Prove) -> Proof | None:
    """Sums and congruences keep a matrix semidefinite, so only what they enclose needs a proof."""
    terms = linear(matrix)
    if min(terms.values(), default=0) <= 0 or (strict and not any(map(signs.definite, terms))):
        return None
    cores = [part for term in terms for part in _enclosed(term, signs)]
    if any(part == matrix or part in terms for part in cores):
        return None
    claim = build.conjunction(*(has(Property.POSITIVE_SEMIDEFINITE, part) for part in cores))
    return (proof := prove(claim, signs)) and step("it is enough that", claim, proof)


def _enclosed(matrix: Expr, signs: Signs) -> Iterator[Expr]:
    if signs.semidefinite(matrix):
        return
    terms = linear(matrix)
    scalars, word = words.split(matrix, signs.symmetric)
    is_congruence = len(word) > 2 and words.transposed(word[-1:], signs.symmetric) == word[:1]
    if len(terms) > 1 and min(terms.values()) > 0:
        yield from (part for term in terms for part in _enclosed(term, signs))
    elif is_congruence and all(map(signs.nonnegative, scalars)):
        yield from _enclosed(mul(*word[1:-1]), signs)
    else:
        yield matrix


def _letters(matrix: Expr, signs: Signs) -> Iterator[Expr]:
    return (letter for term in linear(matrix) for letter in words.split(term, signs.symmetric)[1])


def _four_blocks(matrix: Expr) -> tuple[Expr, ...] | None:
    if matrix.op is not Op.BLOCKS or [len(row.args) for row in matrix.args] != [2, 2]:
        return None
    blocks = matrix.args[0].args + matrix.args[1].args
    return blocks if blocks[0].shape.is_square else None


def _middle(matrix: Expr, strict: bool, signs: Signs) -> tuple[Expr, Signs] | None:
    """A diagonal matrix has the signs of its entries, B'AB those of A, and a block matrix
    with a definite corner those of its Schur complement.
    """
    if is_diagonal(matrix, signs):
        inside, entry = signs.any_entry(Expr(Op.DIAGONAL, (matrix,), Shape(matrix.shape.rows, ONE)))
        return at_least(core.normal(entry, inside), strict=strict), inside
    if blocks := _four_blocks(matrix):
        a, b, c, d = blocks
        quality = Property.POSITIVE_DEFINITE if strict else Property.POSITIVE_SEMIDEFINITE
        complement = has(quality, sub(d, mul(c, inverse(a), b)))
        return (complement, signs) if signs.definite(a) else None
    scalars, word = words.split(matrix, signs.symmetric)
    if scalars or len(word) != 3 or words.transposed(word[2:], signs.symmetric) != word[:1]:
        return None
    if strict and not injective(word[2], signs):
        return None
    return has(
        Property.POSITIVE_DEFINITE if strict else Property.POSITIVE_SEMIDEFINITE, word[1]
    ), signs


def quality(statement: Expr, signs: Signs, prove: Prove) -> Proof | None:
    name, a = statement.name, statement.args[0]
    if name in LEVELS and (proof := _by_parts(a, LEVELS[name] is Level.DEFINITE, signs, prove)):
        return proof
    if signs.evident(plain := has(name, core.normal(a, signs))):
        return step("multiply out", plain)
    gram, unit = mul(transpose(a), a), build.identity(a.shape.columns)
    if name in LEVELS:
        if not (signs.symmetric(a) or core.is_equal(a, transpose(a), signs)):
            return None
        if LEVELS[name] is Level.SYMMETRIC:
            return step("multiply out", equal(a, transpose(a)))
        return quadratic_form(a, LEVELS[name] is Level.DEFINITE, signs, prove)
    ways: dict[str, list[Expr]] = {
        Property.SKEW_SYMMETRIC: [equal(transpose(a), build.neg(a))],
        Property.ORTHOGONAL: [equal(gram, unit)] if a.shape.is_square else [],
        Property.INVERTIBLE: [
            has(Property.POSITIVE_DEFINITE, a),
            build.relation("!=", core.normal(build.determinant(a), signs), ZERO)
            if name == Property.INVERTIBLE
            else statement,
            has(Property.POSITIVE_DEFINITE, gram),
        ],
        Property.FULL_COLUMN_RANK: [has(Property.POSITIVE_DEFINITE, gram)],
        Property.FULL_ROW_RANK: [has(Property.POSITIVE_DEFINITE, mul(a, transpose(a)))],
    }
    proofs = ((way, prove(way, signs)) for way in ways.get(name, []))
    return first(proof and step("it is enough that", way, proof) for way, proof in proofs)


def singular(matrix: Expr, signs: Signs) -> Proof | None:
    """A product passes through fewer dimensions, or through no more and misses one of them."""
    word = words.split(matrix, signs.symmetric)[1]
    nodes = (node for part in (matrix, *signs.statements) for node in walk(part))
    named = dict.fromkeys(
        n for n in nodes if n.op is Op.SYMBOL and n.name in signs.context.variables and not n.args
    )
    n = build.size(matrix.shape.rows)
    for cut in range(len(word) + 1 if word else 0):
        width = word[cut - 1].shape.columns if cut else matrix.shape.rows
        if signs.at_least(n, build.size(width), strict=True):
            return step("the rank is at most", build.size(width), theorems=["rank-bounds"])
        if not signs.at_least(n, build.size(width)):
            continue
        shape = Shape(width, ONE)
        for v in (Expr(Op.ONES, shape=shape), *(v for v in named if v.shape == shape)):
            for image in (mul(*word[:cut], v), mul(transpose(v), *word[cut:])):
                null = build.zero(image.shape)
                if width != ONE and signs.nonzero(v) and core.is_equal(image, null, signs):
                    return step("a direction is lost", equal(image, null), theorems=["rank-bounds"])
    return None


def consequences(known: Expr) -> Iterator[Expr]:
    if known.op is Op.RELATION and known.name == "=":
        yield from _least_widths(*known.args)
    else:
        yield from _definite_blocks(known)


def _least_widths(*sides: Expr) -> Iterator[Expr]:
    """A product that is the identity passes through no smaller size."""
    for side, other in (sides, sides[::-1]):
        if other.op is Op.IDENTITY:
            for letter in words.split(side, lambda _: False)[1][1:]:
                yield at_least(build.size(letter.shape.rows), build.size(side.shape.rows))


def _definite_blocks(known: Expr) -> Iterator[Expr]:
    """The diagonal blocks of a definite matrix, and their Schur complements, are definite."""
    if known.op is Op.RELATION and known.name in LOEWNER:
        matrix, strict = gap_of(known)
    elif known.op is Op.HAS_PROPERTY and LEVELS.get(known.name, 0) >= Level.SEMIDEFINITE:
        matrix, strict = known.args[0], known.name == Property.POSITIVE_DEFINITE
    else:
        return
    if blocks := _four_blocks(matrix):
        a, b, c, d = blocks
        complements = [sub(d, mul(c, inverse(a), b)), sub(a, mul(b, inverse(d), c))]
        for part in (a, d, *complements) if strict else (a, d):
            yield (
                at_least(part, strict=strict) if part.shape.is_scalar else _above_zero(part, strict)
            )


def _above_zero(matrix: Expr, strict: bool) -> Expr:
    return build.relation("succ" if strict else "succeq", matrix, build.zero(matrix.shape))
