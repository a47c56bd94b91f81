"""Where to look: the sizes and manners of the points, in order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count, cycle
from random import Random

from derive.numeric.sampling import Manner, Recipe, Space

_M = Manner
# Each row is a manner and the sizes, dealt in turn to the integers.
_Rows = Sequence[tuple[Manner, tuple[int, ...]]]
_GLANCE: _Rows = ((_M.GENERIC, (1,)), (_M.GENERIC, (2, 3)), (_M.NEGATIVE, (3, 2)))
_CONFIRM: _Rows = (
    (_M.SCALED, (4, 2, 3)),
    (_M.SMALL, (2,)),
    (_M.LOW_RANK, (3, 3, 2)),
    (_M.EDGE, (2, 4, 1)),
    (_M.TIED, (2, 1, 3)),
)
_MODEL_GLANCE: _Rows = ((_M.GENERIC, (1,)), (_M.GENERIC, (2,)))
_MODEL_CONFIRM: _Rows = ((_M.GENERIC, (3, 1, 2)), (_M.SMALL, (1, 2)))
_SPARE = (
    _M.GENERIC,
    _M.POSITIVE,
    _M.SMALL,
    _M.LOW_RANK,
    _M.GENERIC,
    _M.SIMILAR,
    _M.SCALED,
    _M.SPARSE,
)
_WIDE = (*Manner, _M.SMALL, _M.SPARSE, _M.SCALED, _M.CONSTANTS, _M.MIXED, _M.SCALED, _M.GENERIC)
_LARGE = (5, 6, 7, 8, 10, 13, 17, 24, 33, 50, 100, 300, 1000, 5000)
_LARGEST_MATRIX = 17


def _recipes(space: Space, rows: _Rows, first_seed: int) -> list[Recipe]:
    return [
        Recipe(seed, manner, dict(zip(_dealing_order(space), cycle(sizes))))
        for seed, (manner, sizes) in enumerate(rows, first_seed)
    ]


def _dealing_order(space: Space) -> list[str]:
    """The integers that matter, sizes first. The others stay at their least."""
    needed = [name for name in space.integers if name in space.names]
    return sorted(needed, key=lambda name: name not in space.sizes)


def glance(space: Space) -> list[Recipe]:
    return _recipes(space, _MODEL_GLANCE if space.needs_model else _GLANCE, 0)


def generic(space: Space, how_many: int) -> list[Recipe]:
    sizes = cycle(((2,), (1, 2)) if space.needs_model else ((2, 3), (3, 2), (2,), (3,)))
    return _recipes(space, [(_M.GENERIC, next(sizes)) for _ in range(how_many)], 500)


def confirmation(space: Space) -> list[Recipe]:
    return _recipes(space, _MODEL_CONFIRM if space.needs_model else _CONFIRM, 3)


def spares(space: Space, first_seed: int) -> Iterator[Recipe]:
    """More small points without end, for when the usual ones miss the assumptions."""
    for seed in count(first_seed):
        wishes = _wishes(space, Random(seed), 2 + seed % 2)
        yield Recipe(seed, _SPARE[seed % len(_SPARE)], wishes, persistent=seed % 4 == 0)


def wide(space: Space) -> Iterator[Recipe]:
    """Points of every manner without end, mostly small."""
    for seed in count(1000):
        random = Random(seed)
        largest = random.choice((2, 3, 3) if space.needs_model else (2, 2, 3, 3, 4, 5))
        wishes = _wishes(space, random, largest)
        for name in wishes.keys() - space.sizes:
            wishes[name] = Random(f"{seed} {name}").randint(1, 9)
        yield Recipe(seed, _WIDE[seed % len(_WIDE)], wishes, persistent=seed % 3 == 0)


def _wishes(space: Space, random: Random, largest: int) -> dict[str, int]:
    order = _dealing_order(space)
    if random.random() < 0.3:
        return dict.fromkeys(order, largest)
    return {name: random.randint(1, largest) for name in order}


def growths(space: Space) -> Iterator[list[Recipe]]:
    """Series of ever larger points: all integers together, and then each alone."""
    order = _dealing_order(space)
    groups = [order, *([name] for name in order)] if len(order) > 1 else [order] * len(order)
    for group in groups:
        limit = min(_largest(space, name) for name in group)
        limit = min(limit, 8) if len(group) > 1 else limit
        sizes = [size for size in (4, *_LARGE) if size <= limit]
        if len(group) == 1:
            sizes = sorted({*sizes, *(k for k in _own_integers(space) if 4 < k <= limit)})
        manners = (_M.GENERIC, _M.POSITIVE, _M.TIED) if space.has_values else (_M.GENERIC,)
        yield [
            Recipe(
                2000 + 3 * size + turn, manner, dict.fromkeys(order, 2), dict.fromkeys(group, size)
            )
            for size in sizes
            for turn, manner in enumerate(manners)
        ]


def _own_integers(space: Space) -> Iterator[int]:
    for constant in space.constants:
        yield from range(int(constant.floor()) - 1, int(constant.floor()) + 3)
    if not space.has_values:
        yield from range(5, 130)


def _largest(space: Space, name: str) -> int:
    if space.needs_model:
        return 4
    if name in space.matrix_sizes:
        return _LARGEST_MATRIX
    return 300 if name in space.dimensions else _LARGE[-1] if name in space.sizes else 10**6


def negative_integers(space: Space) -> Iterator[Recipe]:
    """The statement's own constants, negated, for the integers that are no sizes."""
    order = _dealing_order(space)
    for name in order:
        if name not in space.sizes:
            for k in dict.fromkeys(int(c.floor()) for c in space.constants if 2 < c < 10**6):
                yield Recipe(3000 + k, _M.GENERIC, dict.fromkeys(order, 2), {name: -k})
