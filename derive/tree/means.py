"""The operators that average over a declared variable, and the names that they leave outside.

Such a variable is not bound by name, so neither `free_names` nor `substitute` sees it as bound.
"""

from __future__ import annotations

from derive.tree import build
from derive.tree.nodes import Expr, Op
from derive.tree.walk import NAMED, free_names, transform, walk

MOMENTS = frozenset({Op.EXPECTATION, Op.COVARIANCE, Op.PROBABILITY})  # over all that is random
TOTALS = frozenset({Op.TOTAL, Op.EXPECTATION_UNDER, Op.KL, Op.ENTROPY})  # over listed variables
AVERAGES = MOMENTS | TOTALS
ABOUT_LAWS = MOMENTS | {Op.DISTRIBUTED, Op.INDEPENDENT}  # they speak of all outcomes at once
_UNCONDITIONAL = {Op.EXPECTATION: 1, Op.PROBABILITY: 1, Op.COVARIANCE: 2}  # numbers of arguments


def is_unconditional(node: Expr) -> bool:
    """Whether it is a moment with no condition, and so not random itself."""
    return len(node.args) == _UNCONDITIONAL.get(node.op)


def runs_over(node: Expr) -> frozenset[str]:
    """The variables of this one node, if it is a total."""
    return frozenset(item.name for item in node.args[1].args) if node.op in TOTALS else frozenset()


def ranging(expr: Expr) -> frozenset[str]:
    """The variables of all the totals in it."""
    return frozenset[str]().union(*map(runs_over, walk(expr)))


def at_a_point(expr: Expr) -> frozenset[str]:
    """The names whose present value matters: not those that only a total runs over."""
    if not ranging(expr):
        return free_names(expr)
    own = frozenset([expr.name] if expr.op in NAMED else [])
    return own.union(*map(at_a_point, expr.args)) - _exhausted(expr)


def _exhausted(node: Expr) -> frozenset[str]:
    """A total over single members of a family leaves the others that it mentions."""
    items = node.args[1].args if node.op in TOTALS else ()
    single = runs_over(node).difference(item.name for item in items if item.op is Op.SLICE)
    uses = (n for n in walk(node) if n.op in (Op.SYMBOL, Op.SLICE) and n.name in single)
    return runs_over(node).difference(use.name for use in uses if use not in items)


def unaveraged(expr: Expr) -> frozenset[str]:
    """As `at_a_point`, and without the names that only unconditional moments mention."""
    return at_a_point(transform(expr, lambda n: build.zero(n.shape) if is_unconditional(n) else n))


def without_moments(expr: Expr) -> Expr:
    """With 0 for each moment, conditional or not."""
    return transform(expr, lambda n: build.zero(n.shape) if n.op in MOMENTS else n)
