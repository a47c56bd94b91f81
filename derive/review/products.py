"""Neighbouring factors that do not fit, and would after one transpose."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from derive.infer.binding import with_exponents
from derive.infer.spelling import CAPITAL, Key, names_in, stem, unraised
from derive.infer.usage import Fact
from derive.read.syntax.nodes import Node, Syntax
from derive.repair.rewordings import toggled
from derive.review.step import TRANSPOSE, Misfit

_USUAL = 3  # times that the inner product must stand in the paper


class Pair(NamedTuple):
    """Two small letters, side by side."""

    left: Key
    right: Key
    is_inner: bool


def pair_counts(trees: Iterable[Node]) -> Counter[Pair]:
    return Counter(pair for tree in trees for pair, _ in _pairs(tree))


def lost_transposes(relation: Node, counts: Counter[Pair]) -> Iterator[Misfit]:
    r"""`w x`, once, in a paper that otherwise writes `w^\top x`."""
    for pair, factor in _pairs(relation):
        usual = counts[pair._replace(is_inner=True)]
        if not pair.is_inner and counts[pair] == 1 and usual >= _USUAL:
            message = f"`{factor.quote}` and the next factor are both columns elsewhere."
            yield Misfit(toggled(factor, TRANSPOSE), message)


def stated_sizes(facts: Iterable[Fact]) -> dict[str, Key]:
    """Of the names that are given one shape, and no other."""
    shapes = {(fact.stem, fact.sizes) for fact in facts if fact.says == "shape"}
    counts = Counter(name for name, _ in shapes)
    return {name: sizes for name, sizes in shapes if counts[name] == 1}


def against_stated_sizes(relation: Node, stated: Mapping[str, Key]) -> Iterator[Misfit]:
    """A matrix that fits its neighbour only the other way round."""
    for _, a, b in _neighbours(relation):
        left, right = (_sizes(factor, stated.get(stem(factor), ())) for factor in (a, b))
        if not (left and right) or left[1] == right[0]:
            continue
        turned = [a] * (left[0] == right[0]) + [b] * (left[1] == right[1])
        for matrix in (each for each in turned if "1" not in (left if each is a else right)):
            sizes = f"`{a.quote}` is {' × '.join(left)} and `{b.quote}` is {' × '.join(right)}"
            yield Misfit(toggled(matrix, TRANSPOSE), f"{sizes}, so they have no product.")


def _sizes(factor: Node, stated: Key) -> Key:
    """Its rows and columns. Matrices with subscripts seldom share a shape."""
    is_plain = factor.kind is Syntax.NAME and not factor.primes
    is_plain &= (not factor.sup or factor.is_transposed) and not (factor.sub and stated[1:])
    if not (is_plain and stated and all(map(str.isalpha, stated))):
        return ()
    sizes = (*stated, "1")[:2]
    return sizes[::-1] if factor.is_transposed else sizes


def _neighbours(tree: Node) -> Iterator[tuple[Node | None, Node, Node]]:
    """Each two factors, after the one before them."""
    for factors in (n.children for n in with_exponents(tree) if n.kind is Syntax.PRODUCT):
        for before, (a, b) in zip((None, *factors), pairwise(factors), strict=False):
            yield before, a, b


def _pairs(tree: Node) -> Iterator[tuple[Pair, Node]]:
    for before, a, b in _neighbours(tree):
        is_taken = before and before.is_transposed  # in `u^T v w`, the first two make a number
        left, right = _name(a), _name(b)
        if left and right and not b.sup and (a.is_transposed or not (a.sup or is_taken)):
            yield Pair(left, right, a.is_transposed), a


def _name(factor: Node) -> Key:
    is_small = factor.kind is Syntax.NAME and not CAPITAL.search(factor.text) and not factor.primes
    name = next(iter(names_in(unraised(factor))), ()) if is_small else ()
    return (*name, "_") if name and factor.sub else name  # `w_j` is no `w`
