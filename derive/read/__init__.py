"""LaTeX and `given` lines to the shape-typed tree."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from derive.read.errors import ReadError, ShapeError
from derive.read.tokens.directives import is_definition, split_given

if TYPE_CHECKING:
    from derive.read.description import Reading, describe
    from derive.read.problem import read_problem
    from derive.read.relevance import needed

__all__ = [
    "ReadError",
    "Reading",
    "ShapeError",
    "describe",
    "is_definition",
    "needed",
    "read_problem",
    "split_given",
]

# A cached run needs no parser, so it is loaded on first use.
_MODULES = {
    "Reading": "description",
    "describe": "description",
    "read_problem": "problem",
    "needed": "relevance",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
