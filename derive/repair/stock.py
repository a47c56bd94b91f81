"""The parts that an edit may bring in: the user's own, and little else."""

from __future__ import annotations

from collections.abc import Iterator

from derive.repair.parts import OPERATORS, Site, sites, unsigned, written
from derive.tree import Context, Expr, Op, Shape, build, free_names, walk

_LARGEST = 14  # nodes in a part that may be copied elsewhere


def is_name(node: Expr) -> bool:
    return node.op in (Op.SYMBOL, Op.DEFINED, Op.DENSITY)


class Stock:
    def __init__(self, statement: Expr, context: Context) -> None:
        self.context = context
        self._declared = {*context.variables, *context.functions}
        self._declared.update(density.head.name for density in context.densities)
        seen = [unsigned(site.node) for site in sites(statement)]
        plain = [build.symbol(v.name, v.shape) for v in context.variables.values() if not v.ranges]
        self._parts = sorted(
            (part for part in dict.fromkeys(seen + plain) if _may_be_copied(part)),
            key=lambda part: (not is_name(part), len(list(written(part)))),
        )

    def parts(self, site: Site) -> list[Expr]:
        """Those that have a meaning at the site: names first, then by size."""
        known = self._declared.union(variable.name for variable in site.bound)
        found = dict.fromkeys((*self._parts, *site.bound))
        usable = [part for part in found if free_names(part) <= known]
        return [part for part in usable if self.is_integer(part, site)] if site.is_index else usable

    def names(self, site: Site, shape: Shape) -> Iterator[Expr]:
        return (part for part in self.parts(site) if is_name(part) and part.shape == shape)

    def integers(self, site: Site) -> list[Expr]:
        return [part for part in self.parts(site) if is_name(part) and self.is_integer(part, site)]

    def is_integer(self, part: Expr, site: Site) -> bool:
        if part.op is Op.SYMBOL:
            variable = self.context.variables.get(part.name)
            return variable.integer if variable else part in site.bound
        if part.op is Op.NUMBER:
            return part.value.denominator == 1
        is_ring = part.op in (Op.ADD, Op.NEG, Op.MUL)
        return is_ring and all(self.is_integer(arg, site) for arg in part.args)


def _may_be_copied(part: Expr) -> bool:
    nodes = list(written(part))
    is_plain = not any(node.op in OPERATORS for node in nodes)
    return (
        is_plain and len(nodes) <= _LARGEST and any(is_name(n) or n == build.PI for n in walk(part))
    )
