"""Faults that show in one formula by itself, or against the habits of its paper."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from derive.infer.spelling import Key
from derive.infer.usage import Fact
from derive.read.syntax.nodes import Node
from derive.review.misfits import laws
from derive.review.misfits.columns import Columns
from derive.review.misfits.ellipses import broken_runs
from derive.review.misfits.indices import idle_indices
from derive.review.misfits.sizes import against_stated_sizes, stated_sizes
from derive.review.step import Misfit


class Misfits:
    """The trees have their calls made."""

    def __init__(self, trees: Sequence[Node], said: Iterable[Fact]) -> None:
        self._columns, self._laws = Columns(trees), laws.Habits(trees)
        self._sizes = stated_sizes(said)
        self._counts = Counter(m.about for t in trees for m in self._oddities(t, self._sizes))

    def of(self, relation: Node, declared: Iterable[Fact]) -> Iterator[Misfit]:
        yield from idle_indices(relation)
        yield from broken_runs(relation)
        yield from laws.misplaced(relation)
        # What a paper does twice is more likely its notation than a slip.
        oddities = self._oddities(relation, self._sizes | stated_sizes(declared))
        yield from (misfit for misfit in oddities if self._counts[misfit.about] <= 1)

    def _oddities(self, tree: Node, sizes: Mapping[str, Key]) -> Iterator[Misfit]:
        yield from against_stated_sizes(tree, sizes)
        yield from self._columns.lost_transposes(tree)
        yield from self._laws.broken(tree)
