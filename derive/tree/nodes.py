"""The one node type, and what each operator means."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum, auto
from fractions import Fraction
from typing import Any, NamedTuple

from derive.tree.sizes import SCALAR, Shape


class Op(IntEnum):
    """Each comment gives the node's `name`, if it has one, and its `args`."""

    NUMBER = auto()  # an exact `value`
    CONSTANT = auto()  # name: pi, infinity (e is exp(1))
    SYMBOL = auto()  # name; (*indices), which only a family member has
    SLICE = auto()  # name; (first, last): the members x_{first:last}
    DEFINED = auto()  # name; (meaning, *indices or arguments); `expand` leaves only the meaning
    TUPLE = auto()  # (*items)
    UNKNOWN = auto()  # the `?` that asks for a closed form

    ADD = auto()  # (*terms), all of one shape; a - b is ADD(a, NEG(b))
    NEG = auto()  # (a)
    MUL = auto()  # (a, b): scaling if either is a scalar, else the matrix product
    DIV = auto()  # (a, scalar)
    POWER = auto()  # (scalar, exponent); a square root has the exponent NUMBER 1/2
    # name: exp log sin cos tan arcsin arccos arctan sinh cosh tanh arsinh arcosh artanh abs sign
    # floor ceil gamma digamma erf factorial: (a), entry by entry on a vector;
    # max min: (*scalars); binomial: (n, k); polygamma: (order, a)
    FUNCTION = auto()
    CASES = auto()  # (value, condition, value, condition, ...): the first that holds
    DELTA = auto()  # (i, j)
    APPLY = auto()  # name of an arbitrary function; (TUPLE(*family indices), *arguments)

    IDENTITY = auto()  # of the node's shape
    ZEROS = auto()  # of the node's shape, which is not scalar
    ONES = auto()  # of the node's shape, which is not scalar
    TRANSPOSE = auto()  # (A)
    INVERSE = auto()  # (A); a scalar's is a POWER
    PSEUDOINVERSE = auto()  # (A)
    MATRIX_POWER = auto()  # (A, integer-valued exponent)
    MATRIX_ROOT = auto()  # (A): the positive semidefinite root
    MATRIX_EXP = auto()  # (square A): the sum of A^k / k!
    TRACE = auto()  # (A)
    DETERMINANT = auto()  # (A)
    RANK = auto()  # (A)
    EIGENVALUE = auto()  # (symmetric A, i), ascending from i = 1
    DIAGONAL_MATRIX = auto()  # (vector)
    DIAGONAL = auto()  # (square A), as a column
    VEC = auto()  # (A), columns stacked
    SOFTMAX = auto()  # (column)
    HADAMARD = auto()  # (A, B)
    KRONECKER = auto()  # (A, B)
    NORM = auto()  # name: 2 (Euclidean or Frobenius), 1 or inf (vectors), spectral; (a)
    ENTRY = auto()  # (A, row, column), from 1; x_i is ENTRY(x, i, 1)
    BLOCKS = auto()  # (*rows), each a TUPLE of blocks

    # These bind args[1] in args[0]. It is a SYMBOL whose name is not a declared one.
    SUM = auto()  # (body, index, first, last); either limit may be infinite
    PRODUCT = auto()  # (scalar body, index, first, last)
    FOR_ALL = auto()  # (statement, index, first, last)
    INTEGRAL = auto()  # (body, scalar variable, lower, upper)
    AT = auto()  # (body, variable, value); a variable with properties keeps its declared name
    ARRAY = auto()  # (scalar body, TUPLE(row, column)): of the node's shape, by its general entry
    # These also bind it in args[2], a statement that includes what `given` says of the variable.
    LIMIT = auto()  # name: + - or empty; (body, variable, domain, target)
    OPTIMUM = auto()  # name: max min; (body, TUPLE(*variables), feasible)
    OPTIMIZER = auto()  # as OPTIMUM; only as the left side of =, against a value or a TUPLE

    DERIVATIVE = auto()  # (body, variable): a SYMBOL, its ENTRY or its VEC; a Hessian nests two

    # name: a key of `laws.LAWS`; (*parameters). Its shape is that of one draw.
    DISTRIBUTION = auto()
    PDF = auto()  # (point, DISTRIBUTION)
    # name; (TUPLE(*variables), TUPLE(*conditions), TUPLE(*parameters)). Variables and conditions
    # are SYMBOLs and SLICEs: their names and indices say which marginal or conditional is meant.
    DENSITY = auto()
    # Over the joint law of all random variables. A condition is a random expression or a SLICE.
    EXPECTATION = auto()  # (body, *conditions)
    COVARIANCE = auto()  # (a, b, *conditions); a variance has a == b
    PROBABILITY = auto()  # (event, *conditions)
    # `over` is a TUPLE of the SYMBOLs and SLICEs that run through their whole range.
    TOTAL = auto()  # (body, over): an integral, or a sum in a discrete variable
    EXPECTATION_UNDER = auto()  # (body, over, density): a DENSITY, a PDF or a product of them
    KL = auto()  # (P, over, Q): two densities, or two DISTRIBUTIONs with `over` empty
    ENTROPY = auto()  # (P, over): likewise

    RELATION = auto()  # name: = != < <= > >= succ succeq (a Loewner < is turned round); (a, b)
    UP_TO_CONSTANT = auto()  # (a, b): a = b + const
    PROPORTIONAL = auto()  # (a, b)
    APPROXIMATELY = auto()  # (a, NUMBER); `value` is one unit of the last printed digit
    UP_TO_ORDER = auto()  # (a, b, small variable, order): a = b + O(variable^order)
    DISTRIBUTED = auto()  # (a, DISTRIBUTION, *conditions)
    INDEPENDENT = auto()  # (TUPLE, TUPLE, TUPLE(*conditions))
    HAS_PROPERTY = auto()  # name: a `Property`, or integer; (a)
    CHAIN = auto()  # (*links), two or more; a link's left side is the one before's right side
    AND = auto()  # (*statements); with none it is true, as in the `otherwise` of CASES
    OR = auto()  # (*statements)
    IMPLIES = auto()  # (premise, conclusion)
    IFF = auto()  # (a, b)


class Span(NamedTuple):
    """Character offsets into the text that the user typed."""

    start: int
    end: int


_NO_VALUE = Fraction(0)


class Expr:
    """An immutable expression or statement. Equality ignores `span`; statements count as scalar.

    A `name` that the user chose is in canonical LaTeX. A bound variable's may end in `#` and a
    number, which keeps it apart from others of the same letter.
    """

    __slots__ = ("_hash", "args", "free", "name", "op", "shape", "span", "value")

    def __init__(
        self,
        op: Op,
        args: Iterable[Expr] = (),
        shape: Shape = SCALAR,
        name: str = "",
        value: Fraction = _NO_VALUE,
        span: Span | None = None,
    ) -> None:
        self.op = op
        self.args = tuple(args)
        self.shape = shape
        self.name = name
        self.value = value
        self.span = span
        self.free: frozenset[str] | None = None  # filled in by `free_names`
        self._hash = hash((op, self.args, shape, name, value.numerator, value.denominator))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Expr)
            and self._hash == other._hash
            and self._fields() == other._fields()
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # Hashes of strings differ between processes, so a copy must compute its own.
        return Expr, (*self._fields(), self.span)

    def __repr__(self) -> str:
        label = str(self.value) if self.op is Op.NUMBER else self.name
        return f"{self.op.name}({', '.join(filter(None, [label, *map(repr, self.args)]))})"

    def _fields(self) -> tuple[Op, tuple[Expr, ...], Shape, str, Fraction]:
        return self.op, self.args, self.shape, self.name, self.value

    def with_args(self, args: Iterable[Expr]) -> Expr:
        args = tuple(args)
        if len(args) == len(self.args) and all(
            a is b for a, b in zip(args, self.args, strict=True)
        ):
            return self
        return Expr(self.op, args, self.shape, self.name, self.value, self.span)

    def with_span(self, span: Span | None) -> Expr:
        return Expr(*self._fields(), span)
