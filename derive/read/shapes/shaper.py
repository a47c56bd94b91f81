"""What the shape rules need: sizes to unify, and a way to name the part at fault."""

from __future__ import annotations

from abc import ABC, abstractmethod

from derive.latex import latex
from derive.read.errors import ReadError
from derive.read.shapes.sizing import Sizing
from derive.read.tokens.source import excerpt
from derive.results import Place
from derive.tree import Expr, Span


class Shaper(ABC):
    def __init__(self, text: str) -> None:
        self.text = text
        self.sizing = Sizing()

    @abstractmethod
    def is_integer(self, expr: Expr) -> bool: ...

    def quote(self, expr: Expr) -> str:
        return excerpt(self.text, expr.span) if expr.span else latex(expr)

    def place(self, span: Span | None) -> Place:
        return Place(self.text, *(span or (0, len(self.text))))

    def error_in(self, expr: Expr, message: str) -> ReadError:
        return ReadError(message, self.place(expr.span))
