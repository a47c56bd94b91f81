"""Parameters at which a formula degenerates: a factor vanishes, or two rates or exponents meet.

Such points have measure zero or lie in a far corner, so they have to be solved for.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, combinations

from derive.tree import Context, Expr, Op, build, free_names, walk

_BINDERS = (Op.SUM, Op.PRODUCT, Op.INTEGRAL, Op.LIMIT)
_SENSITIVE = frozenset(
    {Op.MUL, Op.DIV, Op.POWER, Op.FUNCTION, Op.NORM, Op.RANK, Op.INVERSE, Op.PSEUDOINVERSE}
)
_OPAQUE = frozenset({*_BINDERS, Op.DERIVATIVE, Op.APPLY, Op.DENSITY, Op.CONSTANT, Op.TUPLE})
_MOST_PARAMETERS = 6  # of one sum, integral or limit


def is_improper(node: Expr) -> bool:
    """Whether it is a limit, or runs over an endless range."""
    ends = (part for end in node.args[2:] for part in walk(end))
    return node.op is Op.LIMIT or (node.op in _BINDERS and any(e.name == "infinity" for e in ends))


def degenerate_cases(statement: Expr, context: Context) -> list[Expr]:
    """Relations between the variables, the likeliest to matter first."""
    fixed = frozenset(name for name, variable in context.variables.items() if not variable.random)

    def is_fixed(node: Expr) -> bool:
        is_plain = all(part.op not in _OPAQUE and part.op < Op.OPTIMUM for part in walk(node))
        return is_plain and free_names(node) <= fixed

    def parameters(node: Expr) -> Iterator[Expr]:
        if not is_fixed(node):
            yield from chain.from_iterable(map(parameters, node.args))
        elif node.shape.is_scalar:
            yield node

    nodes = list(walk(statement))
    operands = (arg for node in nodes if node.op in _SENSITIVE for arg in node.args)
    factors = [arg for arg in operands if arg.op is Op.ADD and is_fixed(arg)]
    scalars = [factor for factor in factors if factor.shape.is_scalar]
    groups = [
        list(dict.fromkeys(parameters(node.args[0])))[:_MOST_PARAMETERS]
        for node in nodes
        if node.op in _BINDERS
    ]
    pairs = [pair for group in groups for pair in combinations(group, 2)]
    zero, one = build.number(0), build.number(1)
    cases = chain(
        (("=", factor, build.zero(factor.shape)) for factor in factors),
        (("=", a, b) for group in groups for a in group for b in (zero, one, build.neg(one))),
        (("=", a, b) for a, b in pairs),
        ((name, factor, zero) for factor in scalars for name in "<>"),
        ((name, a, b) for a, b in pairs for name in "<>"),
        (("=", a, build.neg(b)) for a, b in pairs),
    )
    relations = dict.fromkeys(build.relation(*case) for case in cases)
    return [relation for relation in relations if free_names(relation)]
