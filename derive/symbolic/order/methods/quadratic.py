"""Inequalities of matrices, by minimising over a variable or over one that is brought in."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement

from derive.evidence import Proof
from derive.symbolic.order import core, smt, words, work
from derive.symbolic.order.definiteness import LEVELS
from derive.symbolic.order.facts import gram
from derive.symbolic.order.goal import Goal, joined, step
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    MINUS_ONE,
    ZERO,
    contains,
    equal,
    inner,
    is_call,
    monomials,
    product,
    total,
)
from derive.tree import Expr, Op, Property, Shape, Variable, build, free_names, substitute, walk
from derive.tree.build import add, determinant, function, inverse, mul, number, sub
from derive.tree.linear import constant

_DEFINITE = frozenset({*map(Property, LEVELS), Property.INVERTIBLE})


def without_inverse(goal: Goal) -> Proof | None:
    """-tr(B' M^-1 B) is the least value of tr(Y' M Y) - 2 tr(Y' B), for a definite M."""
    signs = goal.signs
    terms = monomials(goal.gap, [Op.INVERSE])
    for parts in terms:
        for atom in parts:
            others = [*parts[: parts.index(atom)], *parts[parts.index(atom) + 1 :]]
            for scalars, middle, b in _inverse_forms(atom, signs):
                weight = product([MINUS_ONE, *others, *scalars])
                if signs.nonnegative(weight):
                    inside, y = signs.declaring(build.symbol("y", b.shape), goal.gap)
                    least = sub(inner(y, mul(middle, y)), mul(number(2), inner(y, b)))
                    rest = [product(term) for term in terms if term is not parts]
                    claim = goal.about(add(*rest, product([weight, least])))
                    proof = goal.prove(claim, inside)
                    return proof and step("complete the square: it is enough that", claim, proof)
    return None


def _inverse_forms(atom: Expr, signs: Signs) -> Iterator[tuple[words.Word, Expr, Expr]]:
    if not (word := gram.word_of(atom, signs)):
        return
    scalars = words.split(atom if atom.op is Op.MUL else atom.args[0], signs.symmetric)[0]
    half = len(word) // 2
    for turned in words.rotations(word) if atom.op is Op.TRACE else [word]:
        left, middle, right = turned[:half], turned[half], turned[half + 1 :]
        is_form = middle.op is Op.INVERSE and words.transposed(right, signs.symmetric) == left
        if is_form and signs.definite(middle):
            yield scalars, middle.args[0], mul(*right or [build.identity(middle.shape.rows)])


def opened(goal: Goal) -> Proof | None:
    """The same method, after multiplying out."""
    gap = core.normal(goal.gap, goal.signs)
    has_inverse = any(node.op is Op.INVERSE for node in walk(gap))
    return without_inverse(goal._replace(gap=gap)) if has_inverse and gap != goal.gap else None


def in_one_dimension(goal: Goal) -> Proof | None:
    """A combination of the inner products of some vectors has the sign that it has for scalars."""
    signs = goal.signs
    gap = core.normal(goal.gap, signs)
    atoms = smt.atoms(gap)
    cheap = (p for p in gram.vectors(atoms, signs) if not work.needs_rewriting(p))
    halves = [p for p in cheap if core.normal(inner(p, p), signs) in atoms]
    halves = list({core.normal(inner(p, p), signs): p for p in reversed(halves)}.values())
    if len(halves) < 2:
        return None
    scalars = {}
    for p in halves:
        signs, scalars[p] = signs.declaring(build.symbol("t"), gap)
    values: dict[Expr, Expr] = {}
    for p, q in combinations_with_replacement(halves, 2):
        if p.shape == q.shape:
            values[core.normal(inner(p, q), goal.signs)] = mul(scalars[p], scalars[q])
    terms = monomials(gap)
    if any(sum(part in values for part in parts) > 1 for parts in terms):
        return None
    if any(p not in values and set(smt.atoms(p)) & values.keys() for parts in terms for p in parts):
        return None
    claim = goal.about(total([product([values.get(p, p) for p in parts]) for parts in terms]))
    proof = goal.prove(claim, signs)
    return proof and step("a quadratic form, in one dimension", claim, proof)


def least_value(goal: Goal) -> Proof | None:
    """Put in the value of a variable that makes the gap least, where that has a closed form."""
    if not contains(goal.gap, [Op.DETERMINANT, Op.PDF, Op.KL, Op.ENTROPY]):
        return None
    # The normal form takes a diagonal matrix apart, which hides its determinant.
    variables = goal.signs.context.variables.values()
    whole = (replace(v, properties=v.properties - {Property.DIAGONAL}) for v in variables)
    goal = goal._replace(signs=Signs(goal.signs.context.declaring(*whole)))
    gap, theorems = core.normal(goal.gap, goal.signs), list[str]()
    calls = (node.args[0] for node in walk(gap) if is_call(node, "log"))
    logs = [call.args[0] for call in calls if call.op is Op.DETERMINANT]
    if all(_is_free(a, gap) for a in logs):  # their tangents are among the facts
        return None
    vectors = [
        n
        for n in walk(gap)
        if _is_free(n, gap) and n.shape.is_vector and n.shape.columns.fixed == 1
    ]
    matrices = [a for a in dict.fromkeys(logs) if _is_free(a, gap) and goal.signs.definite(a)]
    moves = []
    for variable in (*vectors, *matrices):
        signs, x = goal.signs.declaring(variable, gap)
        if variable in matrices:
            signs = Signs(signs.context.declaring(Variable(x.name, x.shape, properties=_DEFINITE)))
        curve = substitute(gap, {variable.name: x})
        if least := (_of_spread if variable in matrices else _of_vector)(curve, x, signs):
            gap = core.normal(least, goal.signs)
            theorems += ["log-det-tangent"] * (variable in matrices)
            moves.append(step("take the least value over", variable, step("which leaves", gap)))
    if not moves:
        return None
    closes = None if goal.strict else goal.prove(equal(gap, ZERO), goal.signs)
    proof = closes or goal.prove(goal.about(gap), goal.signs)
    return proof and joined([*moves, Proof((), tuple(theorems)), proof])


def _is_free(node: Expr, gap: Expr) -> bool:
    return node.op is Op.SYMBOL and not node.args and node.name in free_names(gap)


def _gradient(expr: Expr, x: Expr, shape: Shape, signs: Signs) -> Expr:
    return core.normal(Expr(Op.DERIVATIVE, (expr, x), shape), signs)


def _of_vector(curve: Expr, x: Expr, signs: Signs) -> Expr | None:
    slope = _gradient(curve, x, x.shape, signs)
    hessian = _gradient(slope, x, Shape(x.shape.rows, x.shape.rows), signs)
    if x.name in free_names(hessian) or not signs.definite(hessian) or not _is_plain(curve, x):
        return None
    value, slope = (substitute(part, {x.name: build.zero(x.shape)}) for part in (curve, slope))
    return sub(value, build.div(inner(slope, mul(inverse(hessian), slope)), number(2)))


def _is_plain(expr: Expr, x: Expr) -> bool:
    """Whether it is a polynomial in x."""
    if expr == x or x.name not in free_names(expr):
        return True
    is_linear = expr.op in (Op.ADD, Op.NEG, Op.MUL, Op.TRANSPOSE, Op.TRACE)
    is_scaled = expr.op is Op.DIV and x.name not in free_names(expr.args[1])
    return (is_linear or is_scaled) and all(_is_plain(arg, x) for arg in expr.args)


def _of_spread(curve: Expr, x: Expr, signs: Signs) -> Expr | None:
    """tr(P S) - c log det S is least at S = c P^-1."""
    logarithm = function("log", determinant(x))
    terms = monomials(curve)
    rest = total([product(parts) for parts in terms if logarithm not in parts])
    weight = constant(total([product(factors_) for factors_ in _beside(logarithm, terms)]))
    if weight is None or weight >= 0 or not _is_plain(rest, x):
        return None
    scaled = core.normal(mul(number(-1 / weight), _gradient(rest, x, x.shape, signs)), signs)
    if x.name in free_names(scaled) or not signs.definite(scaled):
        return None
    least = add(build.size(x.shape.rows), function("log", determinant(scaled)))
    value = substitute(rest, {x.name: build.zero(x.shape)})
    return add(value, mul(number(-weight), least))


def _beside(atom: Expr, terms: list[list[Expr]]) -> Iterator[list[Expr]]:
    for parts in terms:
        if atom in parts:
            place = parts.index(atom)
            yield parts[:place] + parts[place + 1 :]
