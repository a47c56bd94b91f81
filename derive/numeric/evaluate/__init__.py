"""The value of an expression at a point: exact where it can be, and else a rigorous ball.

`rules` gives each operator its meaning, over the arithmetic in `algebra`. Derivatives, limits and
integrals evaluate the same rules at lifted values: duals, series and forms. Where only an estimate
is to be had, the scope says so. Under `rigorously`, a wider but proved bound takes its place.
"""

from derive.numeric.evaluate.algebra.arithmetic import (
    Lifted,
    add,
    dimensions,
    divide,
    entries,
    entry,
    inverse,
    is_exact,
    is_matrix,
    level,
    matrix,
    multiply,
    negate,
    new_level,
    plain,
    precision,
    sign,
    subtract,
    total,
    transpose,
)
from derive.numeric.evaluate.algebra.comparison import agreement, compare, has_property, relate
from derive.numeric.evaluate.algebra.duals import Dual
from derive.numeric.evaluate.algebra.functions import apply, power
from derive.numeric.evaluate.analysis.envelopes import is_positive_from
from derive.numeric.evaluate.errors import Imprecise, NoValue, Undefined, Unsupported
from derive.numeric.evaluate.point import Key, Model, Point, StandIn, Value
from derive.numeric.evaluate.probability.networks import declared_draw
from derive.numeric.evaluate.scope import Scope, evaluate
from derive.numeric.evaluate.session import SESSION, in_session, new_session, rigorously, work_done
from derive.numeric.evaluate.stand_ins import curved_stand_in, stand_in

__all__ = [
    "SESSION",
    "Dual",
    "Imprecise",
    "Key",
    "Lifted",
    "Model",
    "NoValue",
    "Point",
    "Scope",
    "StandIn",
    "Undefined",
    "Unsupported",
    "Value",
    "add",
    "agreement",
    "apply",
    "compare",
    "curved_stand_in",
    "declared_draw",
    "dimensions",
    "divide",
    "entries",
    "entry",
    "evaluate",
    "has_property",
    "in_session",
    "inverse",
    "is_exact",
    "is_matrix",
    "is_positive_from",
    "level",
    "matrix",
    "multiply",
    "negate",
    "new_level",
    "new_session",
    "plain",
    "power",
    "precision",
    "relate",
    "rigorously",
    "sign",
    "stand_in",
    "subtract",
    "total",
    "transpose",
    "work_done",
]
