"""The shape-typed tree that the reader builds and both back ends interpret."""

from derive.tree.context import (
    Context,
    Density,
    Function,
    IndexRange,
    Law,
    Lemma,
    Problem,
    Property,
    Variable,
)
from derive.tree.nodes import Expr, Op, Span
from derive.tree.sizes import ONE, SCALAR, Shape, Size
from derive.tree.walk import expand, free_names, substitute, walk

__all__ = [
    "ONE",
    "SCALAR",
    "Context",
    "Density",
    "Expr",
    "Function",
    "IndexRange",
    "Law",
    "Lemma",
    "Op",
    "Problem",
    "Property",
    "Shape",
    "Size",
    "Span",
    "Variable",
    "expand",
    "free_names",
    "substitute",
    "walk",
]
