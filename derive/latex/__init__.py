"""Trees to LaTeX that reads back the same, and renders in KaTeX and in GitHub's Markdown."""

from derive.latex import algebra, operators, statements
from derive.latex.printer import Printer
from derive.tree import Expr

__all__ = ["latex"]

_FORMS = {**algebra.FORMS, **operators.FORMS, **statements.FORMS}


def latex(expr: Expr, *, shows_reach: bool = False) -> str:
    return Printer(_FORMS, expr, shows_reach=shows_reach).text(expr)
