"""What an expression is evaluated at."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from derive.tree import Context, Expr

if TYPE_CHECKING:
    from derive.numeric.evaluate.scope import Scope

# A scalar is an `fmpq` or an `arb`. Any other shape is an `fmpq_mat` or an `arb_mat`, even where
# its sizes come to 1 by 1. Under a derivative, limit or expectation it may also be `Lifted`.
Value: TypeAlias = Any

# A variable's name, or a family's name and a member's indices: "x", ("x", 3), ("A", 1, 2).
Key: TypeAlias = str | tuple[Any, ...]


class StandIn(Protocol):
    """One concrete function in the place of an arbitrary one."""

    def __call__(self, arguments: Sequence[Value]) -> Value: ...


class Model(Protocol):
    """Concrete laws in the place of arbitrary densities and arbitrary random variables."""

    def value(self, node: Expr, scope: Scope) -> Value | None:
        """The value of a node about probability, or None to leave it to the named laws.

        It is asked first about every DENSITY, TOTAL, EXPECTATION_UNDER, KL, ENTROPY,
        EXPECTATION, COVARIANCE and PROBABILITY.
        """


@dataclass
class Point:
    """Values for the free names. Dimensions and other integers are `fmpq`s too.

    `supply` is asked for a key that `values` lacks, so that long or endless families can be drawn
    on demand; it must always give the same answer. A random variable needs a value only where it
    stands outside every expectation, or is conditioned on.
    """

    context: Context
    values: dict[Key, Value] = field(default_factory=dict)
    functions: dict[Key, StandIn] = field(default_factory=dict)
    model: Model | None = None
    supply: Callable[[Key], Value] | None = None
