"""The law of one arbitrary random variable: a few values, with the moments that are asked for."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random

from flint import fmpq, fmpq_mat

from derive.numeric.evaluate import Key, Scope, Value, entries, is_exact
from derive.numeric.models.joint import normalised
from derive.numeric.models.keys import Instance, Range
from derive.tree import Expr, Op, build, free_names

Marginal = list[tuple[fmpq, list[fmpq]]]  # masses, each with the entries of a value
_CHANCES = tuple(fmpq(1, k) for k in (2, 2, 2, 3, 10, 100, 10**4, 10**12))
_NEAR = fmpq(1, 10**40)


@dataclass
class Moments:
    mean: list[fmpq] | None = None
    covariance: list[fmpq] | None = None
    square: list[fmpq] | None = None  # E[x xᵀ]


def asked_moments(
    assumptions: list[Instance], scope: Scope, random: frozenset[str]
) -> dict[Key, Moments]:
    asked: dict[Key, Moments] = {}
    for instance in assumptions:
        statement, inner = instance.statement, scope.binding(instance.indices)
        if statement.op is Op.RELATION and statement.name == "=":
            for moment, target in (statement.args, statement.args[::-1]):
                if (found := _moment(moment, inner)) and not free_names(target) & random:
                    value = inner.value(target)
                    if is_exact(value):
                        setattr(asked.setdefault(found[1], Moments()), found[0], entries(value))
    return asked


def _moment(node: Expr, scope: Scope) -> tuple[str, Key] | None:
    """Which field of `Moments` a node is, and of which variable."""
    if node.op is Op.COVARIANCE and node.args[0].op is node.args[1].op is Op.SYMBOL:
        first, second = map(scope.key, node.args[:2])
        return ("covariance", first) if first == second else None
    if node.op is not Op.EXPECTATION:
        return None
    body = node.args[0]
    if body.op is Op.SYMBOL:
        return "mean", scope.key(body)
    x = body.args[0] if body.args else body
    if x.op is Op.SYMBOL and body in (build.power(x, 2), build.mul(x, build.transpose(x))):
        return "square", scope.key(x)
    return None


def draw_marginal(
    size: int, count: int, extent: Range, asked: Moments, rng: Random, scale: fmpq
) -> Marginal:
    """About `count` values with `size` entries each. The caller checks what it meets."""
    mean, covariance = asked.mean, asked.covariance
    if asked.square is not None and covariance is None:
        mean = mean or [fmpq(rng.randint(-1, 1), 4) for _ in range(size)]
        outer = (a * b for a in mean for b in mean)
        covariance = [s - m for s, m in zip(asked.square, outer, strict=True)]
    if covariance is not None and not extent.values:
        mean = mean or [_value(extent, rng, scale) for _ in range(size)]
        if spread := _with_covariance(fmpq_mat(size, size, covariance), count, rng):
            return [
                (mass, [m + x for m, x in zip(mean, step, strict=True)]) for mass, step in spread
            ]
    if extent.values:
        points = [[value] for value in rng.sample(extent.values, min(count, len(extent.values)))]
    else:
        drawn = [[_value(extent, rng, scale) for _ in range(size)] for _ in range(3 * count)]
        points = [point for i, point in enumerate(drawn) if point not in drawn[:i]][:count]
    weights = rng.choice([(1, 2, 3), (1, 2, 3), (1, 2, 9), (1, 1, 200)])
    masses = normalised([fmpq(rng.choice(weights)) for _ in points])
    law = list(zip(masses, points, strict=True))
    return law if mean is None else _with_mean(law, mean, extent)


def extreme_marginal(
    size: int, extent: Range, asked: Moments, rng: Random, scale: fmpq
) -> Marginal:
    """Two values, at the ends of the range, one perhaps rare. Most bounds are tightest so."""
    chance = rng.choice(_CHANCES)
    chance = rng.choice([chance, chance, 1 - chance])
    variance = asked.covariance
    if asked.square is not None and variance is None and size == 1:
        variance = [asked.square[0] - (asked.mean or [0])[0] ** 2]
    if variance is not None and size == 1 and variance[0] > 0:
        mean = asked.mean[0] if asked.mean else fmpq(0)
        step = fmpq(rng.choice((1, -1)) * round(float(variance[0] / chance) ** 0.5 * 64) or 1, 64)
        chance = variance[0] / (step * step + variance[0])
        return [(1 - chance, [mean - variance[0] / step]), (chance, [mean + step])]
    low, high = _ends(extent, rng.choice([1, 1, 1, 2, -1, 1 / chance]) * scale)
    if not extent.values and rng.random() < 0.3:  # the range may be open
        low, high = low + (high - low) * _NEAR, high - (high - low) * _NEAR
    if asked.mean is None and rng.random() < 0.1:
        return [(fmpq(1), [high] * size)]
    law = [(1 - chance, [low] * size), (chance, [high] * size)]
    return law if asked.mean is None else _with_mean(law, asked.mean, extent)


def _ends(extent: Range, width: fmpq) -> tuple[fmpq, fmpq]:
    """Those of the range. One that it lacks is `width` away from the other, or from 0."""
    if extent.values:
        return extent.values[0], extent.values[-1]
    if extent.low is not None:
        return extent.low, extent.low + abs(width) if extent.high is None else extent.high
    return (fmpq(0), width) if extent.high is None else (extent.high, extent.high - abs(width))


def _value(extent: Range, rng: Random, scale: fmpq) -> fmpq:
    low, high = extent.low, extent.high
    if low is not None and high is not None:
        return low + (high - low) * fmpq(rng.randint(0, 8), 8)
    if low is None and high is None:
        return scale * rng.choice([-3, -2, -1, 0, 1, 2, 3, 5])
    step = scale * rng.choice([fmpq(0), fmpq(1, 4), fmpq(1, 2), fmpq(1), fmpq(2), fmpq(3), fmpq(7)])
    return low + step if low is not None else high - step


def _with_mean(law: Marginal, mean: list[fmpq], extent: Range) -> Marginal:
    now = [sum(mass * point[i] for mass, point in law) for i in range(len(mean))]
    if not extent.values and extent.low is None and extent.high is None:
        return [
            (mass, [x + m - n for x, m, n in zip(point, mean, now, strict=True)])
            for mass, point in law
        ]
    # Shifting would leave the range, so move mass to the value that lies furthest that way.
    far = (max if mean[0] > now[0] else min)(point for _, point in law)
    if far[0] == now[0] or not 0 <= (share := (mean[0] - now[0]) / (far[0] - now[0])) < 1:
        return law
    return [(mass * (1 - share) + (share if point == far else 0), point) for mass, point in law]


def _with_covariance(covariance: Value, count: int, rng: Random) -> Marginal | None:
    """Steps of mean zero along the columns of the LDLᵀ factorisation, which needs no roots."""
    size, axes = covariance.nrows(), []
    for i in range(size):
        if (pivot := covariance[i, i]) < 0:
            return None
        if pivot:
            column = fmpq_mat(size, 1, [covariance[j, i] / pivot for j in range(size)])
            axes.append((pivot, column.entries()))
            covariance = covariance - column * column.transpose() * pivot
    rest = fmpq(1, rng.choice([2, 3])) if count > 2 else fmpq(0)
    if not axes:
        return [(fmpq(1), [fmpq(0)] * size)]
    if count > 4:  # two pairs of steps on each axis
        axes = [
            (pivot * part, column) for pivot, column in axes for part in (fmpq(1, 5), fmpq(4, 5))
        ]
    share = (1 - rest) / len(axes)
    law = [(rest, [fmpq(0)] * size)] if rest else []
    for pivot, column in axes:
        variance = pivot / share
        up = fmpq(max(1, round(float(variance) ** 0.5 * 4)), 4) * rng.choice([1, 1, 2, -2, -1])
        chance = variance / (up * up + variance)
        for mass, step in ((chance, up), (1 - chance, -variance / up)):
            law.append((share * mass, [step * x for x in column]))
    return law
