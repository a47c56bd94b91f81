"""Where to look: the sizes and manners of the points, in order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count, cycle, islice
from random import Random

from derive.numeric.sampling import Manner, Recipe, Space
from derive.numeric.sampling.numbers import EXTREMAL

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
# For each, the manner, the largest size and whether to use Newton's method.
_SPARE = (
    (_M.SPARSE, 1, False),
    (_M.POSITIVE, 2, False),
    (_M.LOW_RANK, 3, False),
    (_M.SIMILAR, 2, False),
    (_M.SPARSE, 2, False),
    (_M.GENERIC, 1, True),
    (_M.SMALL, 2, False),
    (_M.UNEVEN, 2, True),
    (_M.SIMILAR, 3, False),
    (_M.SCALED, 2, False),
    (_M.GENERIC, 3, True),
    (_M.TIED, 2, False),
)
_WIDE = (
    _M.SIMILAR,
    *Manner,
    _M.SMALL,
    _M.SPARSE,
    _M.SCALED,
    _M.CONSTANTS,
    _M.MIXED,
    _M.SCALED,
    _M.GENERIC,
    _M.UNEVEN,
)
_LARGE = (4, 5, 6, 7, 8, 10, 13, 17, 24, 33, 50, *(k * 10**e for e in range(2, 10) for k in (1, 3)))
_DOUBLING = (4, 8, 16, 32, 64, 250, 1000)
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


def extras(space: Space) -> list[Recipe]:
    manners = (_M.CONSTANTS, _M.POSITIVE, _M.GENERIC, _M.SPARSE, _M.SCALED, _M.GENERIC, _M.SMALL)
    return _recipes(space, [(manner, (3, 2, 2)) for manner in manners], 600)


def spares(space: Space, first_seed: int) -> Iterator[Recipe]:
    """More small points without end, for when the usual ones miss the assumptions."""
    for seed in count(first_seed):
        manner, largest, persistent = _SPARE[(seed - first_seed) % len(_SPARE)]
        yield Recipe(seed, manner, _wishes(space, Random(seed), largest), persistent=persistent)


def wide(space: Space) -> Iterator[Recipe]:
    """Points of every manner without end, the smallest first."""
    for turn in count():
        random = Random(seed := 1000 + turn)
        sizes = (1, 2, 2) if turn < 16 else (2, 3, 3) if space.needs_model else (2, 2, 3, 3, 4, 5)
        largest = random.choice(sizes)
        wishes = _wishes(space, random, largest)
        reach = 9 if space.has_values or turn % 2 else random.choice((30, 100))
        wishes |= {name: random.randint(1, reach) for name in wishes if name not in space.sizes}
        persistent = largest == 1 or turn % (3 if largest == 2 else 5) == 0
        manner = _WIDE[turn % len(_WIDE)]
        if space.needs_model and manner in (_M.SCALED, _M.EXTREME):
            manner = _M.UNEVEN
        yield Recipe(seed, manner, wishes, persistent=persistent)


def hunts(space: Space) -> Iterator[Recipe]:
    """For solving the statement's opposite."""
    return (
        replace(recipe, persistent=True)
        for recipe in islice(wide(space), 80 if space.has_values else 400)
    )


def stubborn(space: Space) -> Iterator[Recipe]:
    """Many tries of Newton's method at tiny sizes, since most end at a trivial solution."""
    for seed in range(4000, 4060):
        wishes = _wishes(space, Random(seed), 1 + (seed % 5 == 4 or seed > 4030))
        wishes |= {name: 2 + seed % 2 for name in wishes if name not in space.dimensions}
        yield Recipe(
            seed, _M.UNEVEN if seed % 3 else _M.GENERIC, wishes, persistent=True, nonlinear=True
        )


def _wishes(space: Space, random: Random, largest: int) -> dict[str, int]:
    order = _dealing_order(space)
    if random.random() < 0.3:
        return dict.fromkeys(order, largest)
    return {name: random.randint(1, largest) for name in order}


def growths(space: Space) -> Iterator[list[Recipe]]:
    """Series of ever larger points: all integers together, each alone, and special values."""
    order = _dealing_order(space)
    usual = (_M.GENERIC, _M.POSITIVE, _M.TIED) if space.has_values else (_M.GENERIC,)
    near = (int(number.floor()) + shift for shift in (0, 1, -1, 2) for number in space.constants)
    own = [k for k in dict.fromkeys(near) if k > 4]
    if len(order) > 1:
        yield _series(space, order, [k for k in _LARGE if k <= 8], usual)
    for name in order:
        yield _series(space, [name], _LARGE, usual)
        signs = (1,) if name in space.sizes else (1, -1)
        yield _series(space, [name], [k * sign for k in own for sign in signs], usual)
        if not space.has_values:
            yield _series(space, [name], range(5, 130), usual)
        elif name in space.sizes and space.subject.name != "=":
            yield _series(space, [name], _DOUBLING, EXTREMAL)


def _series(
    space: Space, group: list[str], values: Iterable[int], manners: Sequence[Manner]
) -> list[Recipe]:
    """The integers of the group at each of the values, and the others small."""
    wishes = dict.fromkeys(_dealing_order(space), 2)
    largest = min(_largest(space, name) for name in group)
    return [
        Recipe(2000 + 3 * k + turn, manner, wishes, dict.fromkeys(group, k), manner in EXTREMAL)
        for k in values
        if abs(k) <= largest
        for turn, manner in enumerate(manners)
    ]


def _largest(space: Space, name: str) -> int:
    if space.needs_model:
        return 4
    if name in space.matrix_sizes:
        return _LARGEST_MATRIX
    return 300 if name in space.dimensions else 3000 if name in space.sizes else _LARGE[-1]
