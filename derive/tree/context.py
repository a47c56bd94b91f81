"""What the `given` lines say, and a statement together with them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from derive.tree.nodes import Expr
from derive.tree.sizes import SCALAR, Shape


class Property(StrEnum):
    SYMMETRIC = "symmetric"
    SKEW_SYMMETRIC = "skew-symmetric"
    DIAGONAL = "diagonal"
    ORTHOGONAL = "orthogonal"
    INVERTIBLE = "invertible"
    POSITIVE_DEFINITE = "positive definite"
    POSITIVE_SEMIDEFINITE = "positive semidefinite"
    LOWER_TRIANGULAR = "lower triangular"
    UPPER_TRIANGULAR = "upper triangular"
    PERMUTATION = "permutation"
    FULL_COLUMN_RANK = "full column rank"
    FULL_ROW_RANK = "full row rank"
    CONVEX = "convex"
    CONCAVE = "concave"
    INCREASING = "increasing"


@dataclass(frozen=True)
class IndexRange:
    """The `for t = first, ..., last` of a line. `index` is a SYMBOL."""

    index: Expr
    first: Expr
    last: Expr


@dataclass(frozen=True)
class Law:
    """One `~` line: the member with these `indices` has this DISTRIBUTION, over `ranges`."""

    distribution: Expr
    indices: tuple[Expr, ...] = ()
    ranges: tuple[IndexRange, ...] = ()


@dataclass(frozen=True)
class Variable:
    """A scalar, vector or matrix, or a family of them. Its bounds are among the assumptions.

    `properties` include the implied ones: positive definite brings positive semidefinite,
    symmetric and invertible; diagonal brings symmetric; permutation brings orthogonal, and that
    invertible. A random variable without `laws` has an arbitrary one.
    """

    name: str
    shape: Shape = SCALAR
    integer: bool = False
    properties: frozenset[Property] = frozenset()
    ranges: tuple[IndexRange, ...] = ()
    random: bool = False
    iid: bool = False
    laws: tuple[Law, ...] = ()  # several where a chain's first member has a line of its own


@dataclass(frozen=True)
class Function:
    """An arbitrary smooth function, or a family of them."""

    name: str
    arguments: tuple[Shape, ...]
    shape: Shape
    properties: frozenset[Property] = frozenset()
    ranges: tuple[IndexRange, ...] = ()


@dataclass(frozen=True)
class Density:
    """One density line: `head` is a DENSITY node, arbitrary unless it has a `definition`."""

    head: Expr
    definition: Expr | None = None
    ranges: tuple[IndexRange, ...] = ()


@dataclass(frozen=True)
class Context:
    """The meaning of the `given` lines, in their order, with definitions expanded.

    Dimension letters and free indices are integer variables. `assumptions` include what is only
    implied: n >= 1, the ends of an interval, a free index's range, a law's parameter ranges.
    A line with `for` is a FOR_ALL.
    """

    variables: Mapping[str, Variable] = field(default_factory=dict)
    functions: Mapping[str, Function] = field(default_factory=dict)
    densities: tuple[Density, ...] = ()
    assumptions: tuple[Expr, ...] = ()
    wrt: tuple[Expr, ...] = ()  # SYMBOLs; one without indices stands for a whole family or function

    def assuming(self, *statements: Expr) -> Context:
        return replace(self, assumptions=self.assumptions + statements)

    def declaring(self, *variables: Variable) -> Context:
        return replace(self, variables={**self.variables, **{v.name: v for v in variables}})


@dataclass(frozen=True)
class Problem:
    """A statement as it was read, defined names and spans included, with its context."""

    statement: Expr
    context: Context


@dataclass(frozen=True)
class Lemma:
    """A checked claim that another may use. Its statement is expanded."""

    name: str
    statement: Expr
    context: Context
