"""The densities of named laws, which only a literal reading looks into."""

from __future__ import annotations

from collections.abc import Sequence

from derive.infer.lowering import Lowering
from derive.read.syntax.nodes import Node, Syntax
from derive.tree import Expr, Op
from derive.tree.laws import LAWS, SURE_SPELLINGS, Range


def density(low: Lowering, call: Node) -> Expr | None:
    r"""As in `\mathcal{N}(x \mid m, S)`."""
    point, *parameters = call.content.split(";", r"\mid")
    if len(parameters) != 1 or point.kind is Syntax.LIST:
        return None
    return _density(low, call, point, parameters[0].split(","))


def of_draw(low: Lowering, point: Node, law: Node) -> Expr | None:
    r"""The density that `x \sim \mathcal{N}(m, S)` speaks of."""
    return _density(low, law, point, law.content.split(",")) if law.argument else None


def is_bare_normal(node: Node) -> bool:
    r"""`\mathcal{N}(m, S)`, with no point."""
    is_normal = node.argument is not None and SURE_SPELLINGS.get(node.word) == "normal"
    return is_normal and len(node.content.split(",")) == 2


def _density(low: Lowering, call: Node, point: Node, parameters: Sequence[Node]) -> Expr | None:
    name = SURE_SPELLINGS.get(call.word)
    if name is None or not LAWS[name].is_reviewed:
        return None
    law = LAWS[name]
    kinds = [Range.COUNT if law.is_discrete else Range.REAL, *law.parameters]
    if len(kinds) != 1 + len(parameters):
        return None
    low.has_literal_reading = True
    if not low.is_literal:
        return None
    values = list(map(low.value, (point, *parameters)))
    for value, kind in zip(values, kinds, strict=True):
        if kind is Range.COUNT and low.is_atom(value):
            low.atoms.by_name[value.name].is_count = True
    return Expr(Op.PDF, (values[0], Expr(Op.DISTRIBUTION, values[1:], name=name)))
