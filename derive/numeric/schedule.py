"""Where to look: the sizes and manners of the points, in order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count, cycle, islice
from random import Random

from flint import fmpq

from derive.numeric.sampling import Manner, Recipe, Space
from derive.numeric.sampling.numbers import EXTREMAL, USUAL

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
    *USUAL,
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
# At the sizes that a statement points to, simple values make more affordable.
_FARTHEST_MATRIX, _FARTHEST_MODEL, _FARTHEST_VECTOR = 128, 512, 20_000
_ESCALATING = tuple(2**k for k in (2, 3, 4, 5, 6, 8, 10, 12, 14, 15))
_PATTERNS = (_M.UNIT, _M.DECAYING, _M.ALTERNATING, _M.SPIKE, _M.GROWING)
_MIDDLING = (6, 12, 5, 7, 8, 10, 17)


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


def corners(space: Space) -> Iterator[Recipe]:
    """A few points for one narrow case. Integers that are no sizes get room to meet it."""
    manners = (_M.GENERIC, _M.SMALL, _M.EDGE, _M.POSITIVE, _M.EDGE, _M.UNEVEN, _M.EDGE, _M.EDGE)
    for turn, manner in enumerate(manners):
        wishes = _wishes(space, Random(turn), 1 + turn % 2)
        wishes |= {name: 1 + turn * turn for name in wishes if name not in space.sizes}
        yield Recipe(4500 + turn, manner, wishes, persistent=turn == 1)


def stubborn(space: Space) -> Iterator[Recipe]:
    """Many tries of Newton's method at tiny sizes, since most end at a trivial solution."""
    for seed in range(4000, 4060):
        wishes = _wishes(space, Random(seed), 1 + (seed % 5 == 4 or seed > 4030))
        wishes |= {name: 2 + seed % 2 for name in wishes if name not in space.dimensions}
        yield Recipe(
            seed, _M.UNEVEN if seed % 3 else _M.GENERIC, wishes, persistent=True, nonlinear=True
        )


def curves(space: Space) -> Iterator[Recipe]:
    """Points at which the arbitrary functions are no polynomials."""
    manners = (_M.GENERIC, _M.SMALL, _M.UNEVEN, _M.GENERIC, _M.SCALED)
    for turn in range(400 if space.context.functions.keys() & space.names else 0):
        wishes = _wishes(space, Random(turn), 1 + turn % 3)
        yield Recipe(5000 + turn, manners[turn % len(manners)], wishes, curve=turn)


def extreme_laws(space: Space) -> Iterator[Recipe]:
    """Models with rare events and full dependence, and with ever more variables."""
    for turn in range(200 if space.needs_model else 0):
        largest = 1 + turn % 3 if space.context.densities else (1, 2, 3, 5, 1, 2, 8)[turn % 7]
        yield Recipe(6000 + turn, _M.CORNER, dict.fromkeys(_dealing_order(space), largest))


def structures(space: Space) -> Iterator[Recipe]:
    """Matrices whose rank, nilpotency or signs tell only at sizes past the usual ones."""
    if space.matrix_sizes and not space.needs_model:
        for k in _MIDDLING:
            for turn, manner in enumerate(
                (_M.SHIFT, _M.LOW_RANK, _M.CORNER, _M.CORNER, _M.LOW_RANK)
            ):
                yield Recipe(7000 + 5 * k + turn, manner, dict.fromkeys(space.sizes, k))


def _groups(space: Space) -> list[list[str]]:
    order = _dealing_order(space)
    return [[name] for name in order] + ([order] if len(order) > 1 else [])


def _far_manners(space: Space) -> Sequence[Manner]:
    if space.needs_model:
        return (_M.CORNER,) * 8
    return _PATTERNS if space.has_values else (_M.GENERIC,)


def _far(
    space: Space, group: list[str], sizes: Iterable[int], manner: Manner, turn: int
) -> list[Recipe]:
    if space.matrix_sizes.intersection(group) or (space.needs_model and space.context.densities):
        largest = _FARTHEST_MATRIX
    elif space.needs_model:
        largest = _FARTHEST_MODEL
    else:
        largest = _FARTHEST_VECTOR if space.sizes.intersection(group) else _LARGE[-1]
    wishes = dict.fromkeys(_dealing_order(space), 2)
    return [
        Recipe(8001 + turn, manner, wishes, dict.fromkeys(group, k), True)
        for k in sizes
        if k <= largest
    ]


def from_constants(space: Space) -> list[Recipe]:
    """Sizes just past a number of the statement, its reciprocal, or their doubles and squares."""
    numbers = [max(number, 1 / number) for number in space.constants]
    marks: list[fmpq] = [mark for c in numbers for mark in (c, 2 * c, c * c)]
    sizes = sorted({int(mark.floor()) + 1 for mark in marks if mark > 4})
    return [
        recipe
        for k in sizes
        for group in _groups(space)
        for turn, manner in enumerate(_far_manners(space)[:4])
        for recipe in _far(space, group, [k], manner, turn)
    ]


def escalations(space: Space) -> Iterator[list[Recipe]]:
    """Series of like points at ever larger sizes, for as long as a bound gets tighter."""
    for turn, manner in enumerate(_far_manners(space)):
        for group in _groups(space):
            yield _far(space, group, _ESCALATING, manner, turn)


def long_runs(space: Space) -> Iterator[Recipe]:
    """Large counts with parameters of every kind, since a rate may tell only near an edge."""
    counts = [name for name in _dealing_order(space) if name not in space.sizes]
    manners = (_M.EDGE, _M.GENERIC, _M.UNEVEN, _M.SCALED, _M.UNEVEN)
    for turn in range(200 if counts and space.has_values else 0):
        random = Random(turn)
        pins = {name: random.choice((30, 100, 300, 300, 1000)) for name in counts}
        yield Recipe(9000 + turn, manners[turn % len(manners)], _wishes(space, random, 2), pins)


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
