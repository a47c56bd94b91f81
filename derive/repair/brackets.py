"""Edits that move a bracket."""

from __future__ import annotations

from itertools import combinations
from itertools import product as product_of

from derive.repair.parts import (
    POWERS,
    Options,
    Site,
    factors,
    negated,
    product,
    signed_like,
    terms,
    total,
    unsigned,
    with_child,
)
from derive.repair.stock import Stock
from derive.tree import Expr, Op, build

_WRAPPERS = (Op.FUNCTION, Op.TRACE, Op.DETERMINANT, Op.NORM, Op.SUM, Op.EXPECTATION, *POWERS)


def bracket(site: Site, _: Stock) -> Options:
    """A bracket that opens or closes in the wrong place."""
    node = site.node
    if node.op is not Op.NEG:
        yield from _narrowed(node)
    if node.op is Op.ADD:
        args = node.args
        for i, j in combinations(range(len(args)), 2):
            for widened in _widened(args[i], args[i + 1 : j + 1]):
                yield widened and total([*args[:i], widened, *args[j + 1 :]])
            yield total([*args[:i], *map(negated, args[i : j + 1]), *args[j + 1 :]])
    elif node.op is Op.MUL:
        yield from _moved_factors(factors(node))


def _narrowed(node: Expr) -> Options:
    """Terms leave the bracket at either end of a product."""
    *before, last = factors(node)
    is_wrapper = last.op in (*_WRAPPERS, Op.INVERSE, Op.TRANSPOSE, Op.DIV)
    inner = terms(last.args[0] if is_wrapper else last)
    for i in range(1, len(inner)):
        head, tail = build.add(*inner[:i]), build.add(*inner[i:])
        if is_wrapper or before:
            kept = product([*before, with_child(last, 0, head) if is_wrapper else head])
            yield kept and total([kept, *inner[i:]])
        if is_wrapper and not before:
            moved = signed_like(tail, with_child(last, 0, unsigned(tail)))
            yield total([*inner[:i], moved])
    first, *after = factors(node)
    if after and first.op is Op.ADD:
        kept = product([unsigned(first.args[-1]), *after])
        yield kept and total([*first.args[:-1], signed_like(first.args[-1], kept)])


def _widened(term: Expr, following: tuple[Expr, ...]) -> Options:
    """The following terms join the last factor of `term`, or `term` joins their first."""
    parts = factors(unsigned(term))
    last = parts[-1]
    if last.op in (*_WRAPPERS, Op.INVERSE, Op.DIV):
        inside = total([*terms(last.args[0]), *following])
        whole = product([*parts[:-1], inside and with_child(last, 0, inside)])
        yield whole and signed_like(term, whole)
    for cut in range(1, len(parts)):
        tail = product(parts[cut:])
        whole = product([*parts[:cut], tail and total([*terms(tail), *following])])
        yield whole and signed_like(term, whole)
    if len(following) == 1:
        other = following[0]
        first, *rest = factors(unsigned(other))
        others = [first, *rest]
        for start, end in product_of(range(len(parts)), range(1, len(others) + 1)):
            tail, head = product(parts[start:]), product(others[:end])
            if tail and head and end < len(others):
                both = total([tail if start else signed_like(term, tail), signed_like(other, head)])
                whole = product([*parts[:start], both, *others[end:]])
                yield whole and (signed_like(term, whole) if start else whole)
        if first.op in (*POWERS, Op.INVERSE, Op.TRANSPOSE, Op.DIV):
            inside = total([term, signed_like(other, first.args[0])])
            yield product([inside and with_child(first, 0, inside), *rest])


def _moved_factors(parts: list[Expr]) -> Options:
    """The factors before a function, a power or an inverse go inside it."""
    for j, part in enumerate(parts):
        if part.op in (*_WRAPPERS, Op.INVERSE, Op.TRANSPOSE):
            for i in range(j):
                inside = product([*parts[i:j], *factors(part.args[0])])
                if inside and inside.shape == part.args[0].shape:
                    yield product([*parts[:i], with_child(part, 0, inside), *parts[j + 1 :]])
