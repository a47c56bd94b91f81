"""An expanded sum, with its common factors taken out as a person would."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm

from derive.repair.factoring import factored
from derive.repair.parts import (
    ONE,
    negated,
    product,
    rational,
    rescaled,
    terms,
    transposed,
    unsigned,
    written_places,
)
from derive.tree import Context, Expr, Op, Property, Shape, build, substitute
from derive.tree.linear import constant
from derive.verdict.backends import simplify

_BRANCHES = 4  # common factors that are tried in one sum
_FREE = (Op.MUL, Op.ADD, Op.TUPLE)  # these take no room on the page


@dataclass(frozen=True)
class Term:
    """`weight`, times scalar factors, times a product of matrices or the trace of one."""

    weight: Fraction
    scalars: tuple[Expr, ...] = ()
    word: tuple[Expr, ...] = ()
    is_traced: bool = False


@dataclass(frozen=True)
class Common:
    """A factor that several terms may share: a scalar, or an end of their words."""

    kind: str  # scalar, left or right
    factor: Expr
    is_traced: bool = False


@lru_cache(maxsize=8192)
def length(node: Expr) -> int:
    """Roughly, the symbols that it takes to write."""
    own = len(node.args) - 1 if node.op is Op.ADD else node.op not in _FREE
    return own + sum(length(node.args[place]) for place in written_places(node))


def collect(node: Expr, context: Context, steps: int) -> Expr:
    """Past `steps` trials, the most widely shared factor is simply taken."""
    return _Collector(context, steps).tidy(node)


class _Collector:
    def __init__(self, context: Context, steps: int) -> None:
        self._context = context
        self._steps = steps
        self._done: dict[tuple[tuple[Term, ...], Shape], Expr] = {}

    def tidy(self, node: Expr) -> Expr:
        if node.op in (Op.DEFINED, Op.DENSITY) or not node.args:
            return node
        node = _with_sums_joined(node)
        node = node.with_args(map(self.tidy, node.args))
        if node.op not in (Op.ADD, Op.MUL, Op.DIV):
            return node
        options = [self._best(tuple(map(self._term, terms(node))), node.shape), node]
        if node.shape.is_scalar and self._steps > 0:
            options += [build.add(*map(_reduced, terms(options[0]))), factored(node)]
        return min(options, key=length)

    def _term(self, node: Expr) -> Term:
        """With transposes of products taken apart, so that their factors can be shared."""
        term = _as_term(node)
        word: list[Expr] = []
        for factor in term.word:
            inner = _word(factor.args[0]) if factor.op is Op.TRANSPOSE else ()
            word += map(self._transposed, inner[::-1]) if len(inner) > 1 else [factor]
        return replace(term, word=tuple(word))

    def _best(self, parts: tuple[Term, ...], shape: Shape) -> Expr:
        if (parts, shape) not in self._done:
            options = [_plain(parts, shape)]
            if len(parts) > 1:
                for common, (sharing, others) in self._commons(parts):
                    if self._steps <= 0 and len(options) > 1:
                        break
                    self._steps -= 1
                    options.append(self._factored(common, sharing, others, shape))
            self._done[parts, shape] = min(options, key=length)
        return self._done[parts, shape]

    def _commons(
        self, parts: tuple[Term, ...]
    ) -> list[tuple[Common, tuple[list[Term], list[Term]]]]:
        """The most widely shared factors, each with what it leaves of its terms, and the rest."""
        found: dict[Common, dict[int, Term]] = {}
        for place, part in enumerate(parts):
            for common, rest in self._splits(part):
                found.setdefault(common, {}).setdefault(place, rest)
        ranked = sorted(
            found.items(), key=lambda item: -(len(item[1]) - 1) * length(item[0].factor)
        )
        return [
            (common, (list(rests.values()), [p for i, p in enumerate(parts) if i not in rests]))
            for common, rests in ranked
            if len(rests) > 1
        ][:_BRANCHES]

    def _splits(self, term: Term) -> Iterator[tuple[Common, Term]]:
        for i, factor in enumerate(term.scalars):
            yield (
                Common("scalar", factor),
                replace(term, scalars=term.scalars[:i] + term.scalars[i + 1 :]),
            )
        for form in self._forms(term):
            rest = replace(form, is_traced=False)
            yield Common("left", form.word[0], form.is_traced), replace(rest, word=form.word[1:])
            yield Common("right", form.word[-1], form.is_traced), replace(rest, word=form.word[:-1])

    def _forms(self, term: Term) -> Iterator[Term]:
        """The ways to see a term as a word. A scalar's may be transposed, and a trace's rotated."""
        if term.word:
            yield term
            return
        for i, factor in enumerate(term.scalars):
            is_traced = factor.op is Op.TRACE
            inner = _as_term(factor.args[0]) if is_traced else Term(Fraction(1), (), _word(factor))
            if inner.word and not inner.scalars and inner.weight == 1:
                others = term.scalars[:i] + term.scalars[i + 1 :]
                for word in (inner.word, tuple(map(self._transposed, inner.word[::-1]))):
                    for cut in range(len(word) if is_traced else 1):
                        yield Term(term.weight, others, word[cut:] + word[:cut], is_traced)

    def _transposed(self, matrix: Expr) -> Expr:
        base = (
            matrix.args[0] if matrix.op in (Op.INVERSE, Op.MATRIX_POWER, Op.MATRIX_ROOT) else matrix
        )
        return matrix if is_symmetric(base, self._context) else transposed(matrix)

    def _factored(
        self, common: Common, sharing: list[Term], others: list[Term], shape: Shape
    ) -> Expr:
        outer = common.factor.shape
        if common.kind == "scalar":
            inner_shape = shape
        elif common.is_traced:
            inner_shape = outer.transposed
        elif common.kind == "left":
            inner_shape = Shape(outer.columns, shape.columns)
        else:
            inner_shape = Shape(shape.rows, outer.rows)
        weight = _content(sharing)
        inner = self._best(
            tuple(replace(t, weight=t.weight / weight) for t in sharing), inner_shape
        )
        rest = _as_term(inner)
        if common.kind == "scalar":
            whole = replace(rest, scalars=(common.factor, *rest.scalars))
        else:
            word = (
                (common.factor, *rest.word)
                if common.kind == "left"
                else (*rest.word, common.factor)
            )
            whole = _as_term(_as_expr(replace(rest, word=word, is_traced=common.is_traced), shape))
        # The new term may share its bracket with others, as in a b + a c + d b + d c.
        return self._best((*others, replace(whole, weight=whole.weight * weight)), shape)


def _reduced(term: Expr) -> Expr:
    return min(term, factored(term), key=length)


def is_symmetric(matrix: Expr, context: Context) -> bool:
    if matrix.op is Op.SYMBOL:
        variable = context.variables.get(matrix.name)
        return variable is not None and Property.SYMMETRIC in variable.properties
    if matrix.op is not Op.ADD or not matrix.shape.is_square:
        return False
    return simplify(build.sub(matrix, build.transpose(matrix)), context) == build.zero(matrix.shape)


def _with_sums_joined(node: Expr) -> Expr:
    """Terms that are sums over the same range become one sum."""
    if node.op is not Op.ADD:
        return node
    bodies: dict[tuple[Expr, ...], list[Expr]] = {}
    others = []
    for part in node.args:
        term = _as_term(part)
        parts = (*term.scalars, *term.word)
        if len(parts) == 1 and parts[0].op is Op.SUM and parts[0].shape == node.shape:
            body, own, *ends = parts[0].args
            index = next((key[0] for key in bodies if list(key[1:]) == ends), own)
            renamed = substitute(body, {own.name: index})
            bodies.setdefault((index, *ends), []).append(rescaled(renamed, term.weight))
        else:
            others.append(part)
    if all(len(group) == 1 for group in bodies.values()):
        return node
    sums = (Expr(Op.SUM, (build.add(*group), *ends), node.shape) for ends, group in bodies.items())
    return build.add(*sums, *others)


def _word(node: Expr) -> tuple[Expr, ...]:
    """The matrices of a product that has no scalar factor, or none."""
    if node.op is not Op.MUL:
        return () if node.shape.is_scalar else (node,)
    left, right = (() if arg.shape.is_scalar else _word(arg) for arg in node.args)
    return left + right if left and right else ()


def _as_term(node: Expr) -> Term:
    if (value := constant(node)) is not None:
        return Term(value)
    if node.op is Op.NEG:
        inner = _as_term(node.args[0])
        return replace(inner, weight=-inner.weight)
    if node.op is Op.DIV:
        top, bottom = map(_as_term, node.args)
        below = tuple(build.div(ONE, factor) for factor in bottom.scalars)
        return Term(top.weight / bottom.weight, top.scalars + below, top.word)
    if node.op is Op.MUL:
        left, right = map(_as_term, node.args)
        scalars, word = left.scalars + right.scalars, left.word + right.word
        if word and node.shape.is_scalar:
            scalars, word = (*scalars, build.mul(*word)), ()
        return Term(left.weight * right.weight, scalars, word)
    if node.op is Op.IDENTITY:
        return Term(Fraction(1))
    return Term(Fraction(1), (node,)) if node.shape.is_scalar else Term(Fraction(1), (), (node,))


def _as_expr(term: Term, shape: Shape) -> Expr:
    scalars = sorted(term.scalars, key=length)
    below = [factor.args[1] for factor in scalars if _is_reciprocal(factor)]
    above = [factor for factor in scalars if not _is_reciprocal(factor)]
    word = list(term.word)
    if word and (term.is_traced or shape.is_scalar):
        above, word = [*above, build.trace(build.mul(*word))], []
    elif not word and not shape.is_scalar:
        word = [build.identity(shape.rows)]
    weight = abs(term.weight)
    if below:
        top = [build.number(weight.numerator)] * (weight.numerator != 1)
        bottom = [build.number(weight.denominator)] * (weight.denominator != 1)
        above = [build.div(product(top + above) or ONE, build.mul(*bottom, *below))]
    elif weight != 1:
        above = [rational(weight), *above]
    if above and not word and sum(factor.op is Op.MUL for factor in above) == 1:
        above, word = above[:-1], list(_word(above[-1]) or above[-1:])
    node = build.mul(*above, *word) if above or word else ONE
    return build.neg(node) if term.weight < 0 else node


def _is_reciprocal(node: Expr) -> bool:
    return node.op is Op.DIV and node.args[0] == ONE


def _content(parts: list[Term]) -> Fraction:
    """The number to take out: it leaves whole coefficients, the first of them positive."""
    weights = [part.weight for part in parts]
    size = Fraction(gcd(*(w.numerator for w in weights)), lcm(*(w.denominator for w in weights)))
    return -size if weights[0] < 0 else size


def _plain(parts: tuple[Term, ...], shape: Shape) -> Expr:
    def added(items: list[Term]) -> Expr:
        nodes = [piece for item in items for piece in terms(_as_expr(item, shape))]
        nodes.sort(key=lambda node: (constant(node) is not None, length(unsigned(node))))
        first = next((i for i, node in enumerate(nodes) if node.op is not Op.NEG), 0)
        return build.add(nodes[first], *nodes[:first], *nodes[first + 1 :])

    weight = _content(list(parts))
    if len(parts) == 1 or abs(weight) == 1:
        return added(list(parts))
    scaled = build.mul(
        rational(abs(weight)), added([replace(p, weight=p.weight / weight) for p in parts])
    )
    return min(added(list(parts)), negated(scaled) if weight < 0 else scaled, key=length)
