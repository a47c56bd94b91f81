"""Finding the values of a pattern's variables that turn it into a given expression."""

from __future__ import annotations

from collections.abc import Collection

from derive.tree import Expr, Op, free_names
from derive.tree.walk import bound_variables

Binding = dict[str, Expr]


def match(pattern: Expr, expr: Expr, names: Collection[str], known: Binding) -> Binding | None:
    """Extend `known` for these names. A match only proposes: its user proves what it needs."""
    if pattern.op is Op.SYMBOL and not pattern.args and pattern.name in names:
        if pattern.name in known:
            return known if known[pattern.name] == expr else None
        return {**known, pattern.name: expr}
    same = pattern.op is expr.op and pattern.name == expr.name and pattern.value == expr.value
    if not same or len(pattern.args) != len(expr.args):
        return None
    ours, theirs = bound_variables(pattern), bound_variables(expr)
    local = {a.name: b for a, b in zip(ours, theirs, strict=False)}
    found: Binding | None = {**known, **local}
    for part, other in zip(pattern.args, expr.args, strict=True):
        if found is not None:
            found = match(part, other, {*names, *local} if local else names, found)
    if found is None or not local:
        return found
    new = {name: value for name, value in found.items() if name not in {*known, *local}}
    escapes = any(v.name in free_names(value) for v in theirs for value in new.values())
    return None if escapes else {**known, **new}
