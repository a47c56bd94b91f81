"""Neighbouring factors whose stated sizes do not fit, and would after one transpose."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from derive.infer.binding import with_exponents
from derive.infer.spelling import Key, stem
from derive.infer.usage import Fact
from derive.read.syntax.nodes import Node, Syntax
from derive.repair.rewordings import toggled
from derive.review.step import TRANSPOSE, Misfit


def stated_sizes(facts: Iterable[Fact]) -> dict[str, Key]:
    """Of the names that are given one shape, and no other."""
    shapes = {(fact.stem, fact.sizes) for fact in facts if fact.says == "shape"}
    counts = Counter(name for name, _ in shapes)
    return {name: sizes for name, sizes in shapes if counts[name] == 1}


def against_stated_sizes(tree: Node, stated: Mapping[str, Key]) -> Iterator[Misfit]:
    """A matrix that fits its neighbour only the other way round."""
    products = (node for node in with_exponents(tree) if node.kind is Syntax.PRODUCT)
    for a, b in (pair for product in products for pair in pairwise(product.children)):
        left, right = (_sizes(factor, stated.get(stem(factor), ())) for factor in (a, b))
        if not (left and right) or left[1] == right[0]:
            continue
        turned = [a] * (left[0] == right[0]) + [b] * (left[1] == right[1])
        for matrix in (each for each in turned if "1" not in (left if each is a else right)):
            sizes = f"`{a.quote}` is {' × '.join(left)} and `{b.quote}` is {' × '.join(right)}"
            message = f"{sizes}, so they have no product."
            yield Misfit(toggled(matrix, TRANSPOSE), message, about=("sizes", stem(matrix)))


def _sizes(factor: Node, stated: Key) -> Key:
    """Its rows and columns. Matrices with subscripts seldom share a shape."""
    is_plain = factor.kind is Syntax.NAME and not factor.primes
    is_plain &= (not factor.sup or factor.is_transposed) and not (factor.sub and stated[1:])
    if not (is_plain and stated and all(map(str.isalpha, stated))):
        return ()
    sizes = (*stated, "1")[:2]
    return sizes[::-1] if factor.is_transposed else sizes
