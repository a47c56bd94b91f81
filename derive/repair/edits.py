"""The slips that people make, as ways to edit one place. An edit that does not fit gives None."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import combinations, permutations

from derive.repair.brackets import bracket
from derive.repair.parts import (
    ONE,
    POWERS,
    Options,
    Site,
    factors,
    inverted,
    negated,
    product,
    rational,
    replace_all,
    rescaled,
    scaled,
    signed_like,
    terms,
    total,
    transposed,
    unsigned,
    written,
)
from derive.repair.stock import Stock, is_name
from derive.tree import SCALAR, Expr, Op, build
from derive.tree.linear import constant

Edit = Callable[[Site, Stock], Options]

_HALF, _TWO = Fraction(1, 2), build.number(2)
_CONSTANTS = (build.power(_TWO, _HALF), build.PI, build.mul(_TWO, build.PI))
_ORDERED_PAIRS = (Op.KRONECKER, Op.POWER, Op.DIV, Op.DISTRIBUTION, Op.COVARIANCE, Op.FUNCTION)
_CONFUSED_FUNCTIONS = (
    ("exp", "log"),
    ("sin", "cos", "tan"),
    ("sinh", "cosh", "tanh"),
    ("arcsin", "arccos", "arctan"),
    ("max", "min"),
    ("gamma", "digamma", "factorial"),
    ("floor", "ceil"),
)
_CONFUSED_OPS = (
    (Op.TRACE, Op.DETERMINANT),
    (Op.SUM, Op.PRODUCT),
    (Op.INVERSE, Op.TRANSPOSE, Op.PSEUDOINVERSE),
)


def sign(site: Site, _: Stock) -> Options:
    if not site.is_factor and site.parent.op is not Op.NEG:
        yield negated(site.node)


def transpose(site: Site, _: Stock) -> Options:
    node = site.node
    if not node.shape.is_scalar and node.op is not Op.NEG and site.parent.op is not Op.TRANSPOSE:
        yield transposed(node)
    if node.op is Op.VEC:
        yield node.with_args([transposed(node.args[0])])


def inverse(site: Site, _: Stock) -> Options:
    node = site.node
    is_wrapped = site.parent.op in (Op.INVERSE, Op.TRANSPOSE)
    if not (site.is_index or site.is_subject or is_wrapped or node.op in (Op.NEG, Op.IDENTITY)):
        yield inverted(node)


def exponent(site: Site, stock: Stock) -> Options:
    node = site.node
    if site.is_index or not node.shape.is_square or node.op in (Op.NEG, Op.NUMBER, Op.IDENTITY):
        return
    base, old = node.args if node.op in POWERS else (node, ONE)
    value = constant(old)
    if value is None:
        yield base
        return
    if site.parent.op in POWERS and site.path[-1] == 0:
        return
    values = (value + 1, value - 1, 2 * value, value / 2, -value, Fraction(1))
    for new in dict.fromkeys((Fraction(2), _HALF) if value == 1 else values):
        if new == 1:
            yield base
        elif new == _HALF and not base.shape.is_scalar:
            yield Expr(Op.MATRIX_ROOT, (base,), base.shape)
        elif new and (base.shape.is_scalar or new % 1 == 0):
            yield build.power(base, new if new == _HALF else rational(new))
    if base.shape.is_scalar:
        for count in stock.integers(site):
            yield build.power(base, scaled(count, value))


def part_of_product(site: Site, _: Stock) -> Options:
    """A root, a square or an inverse that some neighbouring factors lack together."""
    parts = factors(site.node)
    for start, end in combinations(range(len(parts) + 1), 2):
        inner = product(parts[start:end]) if 1 < end - start < len(parts) else None
        if inner is not None and inner.shape.is_square:
            roots = [build.power(inner, _HALF)] if inner.shape.is_scalar else []
            for new in (*roots, build.power(inner, 2), inverted(inner)):
                yield product([*parts[:start], new, *parts[end:]])


def coefficient(site: Site, _: Stock) -> Options:
    """For places where the factor cannot be solved for, and as one half of a pair of edits."""
    if site.is_term and not site.is_index and site.parent.op is not Op.RELATION:
        yield from (rescaled(site.node, weight) for weight in (_HALF, Fraction(2)))


def shift(site: Site, stock: Stock) -> Options:
    """An index, a limit, an exponent or a scalar argument that is off by one."""
    node, parent = site.node, site.parent
    is_slot = parent.op not in (Op.ADD, Op.NEG, Op.MUL, Op.RELATION)
    if node.op is Op.NUMBER and node.value.denominator == 1:
        yield from (rational(node.value + step) for step in (1, -1) if is_slot or node.value + step)
    elif is_slot and node.shape.is_scalar and (is_name(node) or stock.is_integer(node, site)):
        variable = [term for term in terms(node) if constant(term) is None]
        offset = sum(constant(term) or 0 for term in terms(node))
        for new in (offset + 1, offset - 1):
            yield total([*variable, rational(new)] if new else variable)


def rename(site: Site, stock: Stock) -> Options:
    node = site.node
    if node.op is Op.NUMBER:
        yield from stock.integers(site)
    elif is_name(node) or node.op is Op.IDENTITY or (site.is_index and node.op is Op.ADD):
        is_integer = stock.is_integer(node, site)
        others = stock.names(site, node.shape)
        yield from (name for name in others if stock.is_integer(name, site) == is_integer)
        if is_integer:
            yield ONE


def drop(site: Site, _: Stock) -> Options:
    node = site.node
    if node.op is Op.ADD:
        yield from (total(node.args[:i] + node.args[i + 1 :]) for i in range(len(node.args)))
    elif node.op is Op.MUL:
        parts = factors(node)
        yield from (product(parts[:i] + parts[i + 1 :]) for i in range(len(parts)))
    elif node.op in (Op.DIV, Op.FUNCTION, Op.MATRIX_ROOT, Op.HADAMARD, Op.PSEUDOINVERSE):
        yield node.args[0]


def swap(site: Site, _: Stock) -> Options:
    node, args = site.node, site.node.args
    if node.op is Op.MUL:
        yield from map(product, _reorderings(factors(node)))
    elif node.op is Op.ADD and len(args) == 2 and args[1].op is Op.NEG:
        yield total([negated(args[1]), negated(args[0])])
    elif node.op in _ORDERED_PAIRS and len(args) == 2:
        if node.op is Op.KRONECKER or args[0].shape == args[1].shape:
            yield node.with_args(args[::-1])
    elif node.op is Op.KL:
        yield node.with_args(args[::-1])
    elif node.op in (Op.ENTRY, Op.INTEGRAL, Op.SYMBOL) and len(args) > 1:
        yield node.with_args((*args[:-2], args[-1], args[-2]))


def _reorderings(parts: list[Expr]) -> Iterator[list[Expr]]:
    matrices = [i for i, part in enumerate(parts) if not part.shape.is_scalar]
    for i, j in sorted(combinations(matrices, 2), key=lambda pair: pair[1] - pair[0]):
        before, between, after = parts[:i], parts[i + 1 : j], parts[j + 1 :]
        yield [*before, parts[j], *between, parts[i], *after]
        if between:
            yield [*before, *between, parts[j], parts[i], *after]
            yield [*before, parts[j], parts[i], *between, *after]
        if len(between) < 2:
            yield [*before, *map(transposed, parts[i : j + 1][::-1]), *after]


def exchange(site: Site, _: Stock) -> Options:
    """Two names that have changed places throughout a part."""
    if site.node.op is not Op.NEG:
        names = dict.fromkeys(filter(is_name, written(site.node)))
        for a, b in combinations(names, 2):
            if a.shape == b.shape:
                yield replace_all(site.node, {a: b, b: a})


def operator(site: Site, _: Stock) -> Options:
    node, args = site.node, site.node.args
    for names in _CONFUSED_FUNCTIONS:
        if node.op is Op.FUNCTION and node.name in names:
            yield from (build.function(name, *args) for name in names)
    for ops in _CONFUSED_OPS:
        if node.op in ops and (
            node.shape.is_scalar or (node.shape.is_square and Op.SUM not in ops)
        ):
            yield from (Expr(op, args, node.shape) for op in ops)
    if node.op is Op.ADD:
        for i in range(len(args) - 1):
            joined = product([*factors(unsigned(args[i])), *factors(unsigned(args[i + 1]))])
            yield joined and total([*args[:i], signed_like(args[i], joined), *args[i + 2 :]])
    elif node.op is Op.MUL:
        parts = factors(node)
        for i in range(1, len(parts)):
            if (head := product(parts[:i])) and (tail := product(parts[i:])):
                yield from (total([head, tail]), total([head, negated(tail)]))
                if tail.shape.is_scalar:
                    yield build.div(head, tail)
                elif head.shape == tail.shape:
                    yield Expr(Op.HADAMARD, (head, tail), head.shape)
    elif node.op in (Op.DIV, Op.HADAMARD):
        yield product(args)


def move(site: Site, _: Stock) -> Options:
    """A transpose or an inverse that sits on the wrong factor, or that two factors lack."""
    if site.node.op in (Op.MUL, Op.KRONECKER):
        is_product = site.node.op is Op.MUL
        parts = factors(site.node) if is_product else list(site.node.args)
        matrices = [i for i, part in enumerate(parts) if not part.shape.is_scalar]
        for toggle in (transposed, inverted):
            for pair in combinations(matrices, 2):
                new = [toggle(part) if i in pair else part for i, part in enumerate(parts)]
                if is_product:
                    yield product(new)
                elif all(a and a.shape == b.shape for a, b in zip(new, parts, strict=True)):
                    yield site.node.with_args(filter(None, new))


def insert_factor(site: Site, stock: Stock) -> Options:
    if site.parent.op is Op.MUL or site.node.op is Op.NEG or site.is_index:
        return
    parts = factors(site.node)
    matrices = [i for i, part in enumerate(parts) if not part.shape.is_scalar]
    names = [part for part in stock.parts(site) if is_name(part) and not part.shape.is_scalar]
    for name in names if matrices else ():
        forms = (name, transposed(name), inverted(name))
        for i in (*matrices, matrices[-1] + 1):
            yield from (product([*parts[:i], form, *parts[i:]]) for form in forms)


def insert_scalar(site: Site, stock: Stock) -> Options:
    """For places where the factor cannot be solved for, such as inside a function."""
    if site.is_term and not site.is_index and site.parent.op is not Op.RELATION:
        parts = factors(site.node)
        for name in (n for n in (*stock.names(site, SCALAR), *_CONSTANTS) if n not in parts):
            yield from (product([form, *parts]) for form in (name, inverted(name)))


def insert_term(site: Site, stock: Stock) -> Options:
    node = site.node
    if (is_name(node) and site.parent.op not in (Op.ADD, Op.NEG)) or node.op is Op.ADD:
        unit = [build.identity(node.shape.rows)] if node.shape.is_square else []
        for extra in (*stock.names(site, node.shape), *unit):
            if extra != node:
                yield from (total([*terms(node), term]) for term in (negated(extra), extra))


def wrap(site: Site, _: Stock) -> Options:
    node = site.node
    if node.shape.is_scalar and not site.is_index and node.op not in (Op.NEG, Op.NUMBER):
        yield from (build.function(name, node) for name in ("log", "abs", "exp"))


def symmetrize(site: Site, _: Stock) -> Options:
    """`2 A` for `A + A^T`, or `2 A B` for `A B + B A`: right only for special matrices."""
    parts = factors(site.node)
    if len(parts) < 2 or parts[0] != _TWO:
        return
    for inner in written(product(parts[1:]) or ONE):
        if not inner.shape.is_scalar and inner.shape.is_square:
            mirrors = [transposed(inner), product(factors(inner)[::-1])]
            for both in (total([inner, mirror]) for mirror in mirrors if mirror):
                yield both and replace_all(product(parts[1:]) or ONE, {inner: both})


def copy(site: Site, stock: Stock) -> Options:
    """A part that should be another of the statement's own, or a whole sum for one term."""
    node, parts = site.node, factors(site.node)
    if node.op is not Op.NEG and site.path[0] > 0:
        yield from (part for part in stock.parts(site) if part.shape == node.shape)
    for whole in (part for part in stock.parts(site) if part.op is Op.ADD):
        for start, end in combinations(range(len(parts) + 1), 2):
            if end > start + 1 and product(parts[start:end]) in whole.args:
                yield product([*parts[:start], whole, *parts[end:]])


def reorder(site: Site, _: Stock) -> Options:
    if 3 <= len(parts := factors(site.node)) <= 4:
        yield from map(product, permutations(parts))


# From the likeliest to the rarest.
COMMON: tuple[Edit, ...] = (sign, transpose, inverse)
USUAL: tuple[Edit, ...] = (
    swap,
    exponent,
    drop,
    shift,
    rename,
    exchange,
    operator,
    move,
    coefficient,
    part_of_product,
)
RARE: tuple[Edit, ...] = (bracket, insert_factor, insert_term, insert_scalar, wrap, copy)
RESHAPING: tuple[Edit, ...] = (sign, swap, transpose, shift, exponent, inverse, exchange)
LARGE: tuple[Edit, ...] = (symmetrize, reorder)
