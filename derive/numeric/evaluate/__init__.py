"""The value of an expression at a point: exact where it can be, and else a rigorous ball."""

from derive.numeric.evaluate.errors import Imprecise, NoValue, Undefined, Unsupported
from derive.numeric.evaluate.point import Key, Model, Point, StandIn, Value

__all__ = [
    "Imprecise",
    "Key",
    "Model",
    "NoValue",
    "Point",
    "StandIn",
    "Undefined",
    "Unsupported",
    "Value",
]
