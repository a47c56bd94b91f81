r"""A lost transpose: `w x`, once, in a paper that otherwise writes `w^\top x`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from derive.infer.spelling import CAPITAL, TRANSPOSES, Key, names_in, script, unraised
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse

_USUAL = 3  # times that the inner product must stand in the paper


class Pair(NamedTuple):
    """Two small letters, side by side."""

    left: Key
    right: Key
    is_inner: bool


def pair_counts(trees: Iterable[Node]) -> Counter[Pair]:
    return Counter(pair for tree in trees for pair, _ in _pairs(tree))


def lost_transposes(relation: Node, counts: Counter[Pair]) -> Iterator[range]:
    """The tokens of each left factor that lacks one."""
    for pair, factor in _pairs(relation):
        usual = counts[pair._replace(is_inner=True)]
        if not pair.is_inner and counts[pair] == 1 and usual >= _USUAL:
            yield factor.part


def _pairs(tree: Node) -> Iterator[tuple[Pair, Node]]:
    for node in tree.walk():
        if node.sup and len(node.sup) > 1:
            yield from _pairs(parse(node.source, node.sup))
        factors = node.children if node.kind is Syntax.PRODUCT else ()
        for place, (a, b) in enumerate(pairwise(factors)):
            # In `u^\top v w`, the first two make a number.
            is_taken = place and script(factors[place - 1], factors[place - 1].sup) in TRANSPOSES
            is_inner = script(a, a.sup) in TRANSPOSES
            left, right = _name(a), _name(b)
            if left and right and not b.sup and (is_inner or not (a.sup or is_taken)):
                yield Pair(left, right, is_inner), a


def _name(factor: Node) -> Key:
    is_small = factor.kind is Syntax.NAME and not CAPITAL.search(factor.text) and not factor.primes
    return next(iter(names_in(unraised(factor))), ()) if is_small else ()
