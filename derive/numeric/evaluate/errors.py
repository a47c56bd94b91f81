"""The three ways in which an expression can fail to have a value."""

from __future__ import annotations

from derive.tree import Expr


class NoValue(Exception):
    """`node` is the innermost node at fault."""

    def __init__(self, reason: str = "", node: Expr | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.node = node


class Undefined(NoValue):
    """There surely is no value here: a division by zero, a divergent sum."""


class Imprecise(NoValue):
    """The balls are too wide to tell. More precision may help."""


class Unsupported(NoValue):
    """No method applies, or the job is past a limit. More precision will not help."""
