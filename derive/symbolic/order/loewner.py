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
from derive.tree import Expr, Op, Property, Shape, build
from derive.tree.build import inverse, mul, sub, transpose
from derive.tree.linear import linear
from derive.tree.sizes import ONE


def quadratic_form(matrix: Expr, strict: bool, signs: Signs, prove: Prove) -> Proof | None:
    """That a symmetric matrix is semidefinite, or definite."""
    plain = core.normal(matrix, signs)
    if signs.level(plain) >= (Level.DEFINITE if strict else Level.SEMIDEFINITE):
        return step(
            "multiply out",
            build.relation("succ" if strict else "succeq", plain, build.zero(plain.shape)),
        )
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


def _middle(matrix: Expr, strict: bool, signs: Signs) -> tuple[Expr, Signs] | None:
    """A diagonal matrix has the signs of its entries, and B'AB those of A."""
    if is_diagonal(matrix, signs):
        inside, entry = signs.any_entry(Expr(Op.DIAGONAL, (matrix,), Shape(matrix.shape.rows, ONE)))
        return at_least(core.normal(entry, inside), strict=strict), inside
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


def consequences(known: Expr) -> Iterator[Expr]:
    """The diagonal blocks of a definite matrix, and their Schur complements, are definite."""
    if known.op is Op.RELATION and known.name in LOEWNER:
        matrix, strict = gap_of(known)
    elif known.op is Op.HAS_PROPERTY and LEVELS.get(known.name, 0) >= Level.SEMIDEFINITE:
        matrix, strict = known.args[0], known.name == Property.POSITIVE_DEFINITE
    else:
        return
    if matrix.op is Op.BLOCKS and [len(row.args) for row in matrix.args] == [2, 2]:
        (a, b), (c, d) = (row.args for row in matrix.args)
        if a.shape.is_square:
            complements = [sub(d, mul(c, inverse(a), b)), sub(a, mul(b, inverse(d), c))]
            for part in (a, d, *complements) if strict else (a, d):
                if part.shape.is_scalar:
                    yield at_least(part, strict=strict)
                else:
                    yield build.relation(
                        "succ" if strict else "succeq", part, build.zero(part.shape)
                    )
