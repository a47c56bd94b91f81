"""What can be done with any statement, whether it was typed in Python or loaded from a file."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from derive.claim import Question

if TYPE_CHECKING:
    from derive.export import Formula


class Exportable:
    """None of these checks anything, so an experiment may use them while its claim is audited."""

    question: Question

    def function(self, part: str = "right") -> Formula:
        """The `left` or `right` side, or any expression in its names, as a NumPy function."""
        return _formula(self.question, part)

    def sympy(self) -> Any:
        """The statement as SymPy objects, unevaluated and with symbolic dimensions."""
        from derive.export.to_sympy import to_sympy

        return to_sympy(self.question)

    def sympy_script(self, sizes: Mapping[str, int] | None = None) -> str:
        """A standalone script in which SymPy alone re-derives the statement at small sizes."""
        from derive.export import sympy_script

        return sympy_script(self.question, sizes)


@lru_cache(maxsize=256)  # so that asking inside a loop costs nothing
def _formula(question: Question, part: str) -> Formula:
    from derive.export import formula

    return formula(question, part)
