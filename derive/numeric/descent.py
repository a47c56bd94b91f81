"""Local minimisation at high precision, by the method of Broyden, Fletcher, Goldfarb and Shanno."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from flint import arb, arb_mat, fmpq

from derive.numeric.evaluate import precision

BITS = 512
_FAR = 10**30
_NUDGE = fmpq(1, 2**200)

# None outside the domain. It is called with exact numbers and should give about `BITS` bits.
Objective = Callable[[list[fmpq]], arb | None]


def descend(
    objective: Objective, start: Sequence[fmpq], calls: int
) -> Iterator[tuple[list[fmpq], arb]]:
    """Ever lower points and their values, until none is found or the calls are spent."""
    x = list(start)
    if not x or (value := objective(x)) is None:
        return
    curvature: arb_mat | None = None  # the inverse Hessian, as learnt so far
    last: tuple[arb_mat, arb_mat] | None = None
    while calls > 0:
        with precision(BITS):
            calls -= len(x)
            gradient = _gradient(objective, x, value)
            if last is not None:
                curvature = _updated(curvature, last[0], (gradient - last[1]).mid())
            steepness = max(abs(slope) for slope in gradient.entries())
            if not steepness > 2**-190 or max(map(abs, x)) > _FAR:
                return
            reach = max(arb(max(map(abs, x))), arb(1)) / 4
            direction = -(
                gradient * (reach / steepness) if curvature is None else curvature * gradient
            )
            longest = max(abs(length) for length in direction.entries())
            direction *= min(arb(1), (reach * 4096 / longest).mid())
            for shortening in range(24):
                calls -= 1
                moved = [a + _short(d) for a, d in zip(x, direction.entries(), strict=True)]
                if (lower := objective(moved)) is not None and lower < value:
                    break
                direction /= 2 if shortening < 4 else 16
            else:
                if curvature is None:
                    return
                curvature = last = None
                continue
            x, value, last = moved, lower, (direction.mid(), gradient)
        yield x, value


def _short(number: arb) -> fmpq:
    """The leading bits, which keeps exact arithmetic quick."""
    with precision(48):
        return (number.mid() * 1).mid().fmpq() if abs(number) > _NUDGE**2 else fmpq(0)


def _gradient(objective: Objective, x: list[fmpq], value: arb) -> arb_mat:
    slopes = []
    for place in range(len(x)):
        nudged = objective([a + _NUDGE if k == place else a for k, a in enumerate(x)])
        slopes.append([0 if nudged is None else ((nudged.mid() - value.mid()) / _NUDGE).mid()])
    return arb_mat(slopes)


def _updated(curvature: arb_mat | None, step: arb_mat, change: arb_mat) -> arb_mat | None:
    product = (step.transpose() * change)[0, 0]
    if not product > 0:
        return None
    size = step.nrows()
    unit = arb_mat(size, size, [int(i == j) for i in range(size) for j in range(size)])
    if curvature is None:
        curvature = unit * (product / (change.transpose() * change)[0, 0])
    left = unit - step * change.transpose() / product
    return (left * curvature * left.transpose() + step * step.transpose() / product).mid()
