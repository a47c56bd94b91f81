"""Which side conditions a proof leaves to be shown, and the lines that would meet them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from derive.tree import Context, Expr, Op, expand, free_names
from derive.tree.means import ranging
from derive.verdict import backends
from derive.verdict.conditions import Condition, is_convergence
from derive.verdict.facts import is_at_one_point


def unshown(conditions: Sequence[Condition], context: Context) -> Iterator[Condition]:
    """The conditions of a right side that may fail on more than a set of measure zero."""
    for place, condition in enumerate(conditions):
        if condition.owed:
            inner, facts = _setting(condition, conditions[:place], context)
            if not backends.discharge(expand(condition.statement), inner, facts, condition.over):
                yield condition


def preconditions(conditions: Sequence[Condition], context: Context) -> Iterator[Expr]:
    """What a lemma must assume. A set of measure zero may be all that one of its instances has."""
    for place, condition in enumerate(conditions):
        inner, facts = _setting(condition, conditions[:place], context)
        plain = (f for f in facts if not is_convergence(f) and not condition.over & free_names(f))
        known = inner.assuming(*plain)
        if not condition.owed or backends.prove(expand(condition.statement), known) is None:
            yield expand(condition.shown)


def lines_for(condition: Condition, context: Context) -> list[Expr]:
    """The given lines that would meet a condition, if it can be stated as such."""
    if condition.local:
        return []
    if not is_convergence(condition.statement):
        return [condition.shown]
    is_plain = condition.statement.op is Op.HAS_PROPERTY
    line = backends.criterion(expand(condition.node), context) if is_plain else None
    return [] if line is None else list(line.args) if line.op is Op.AND else [line]


def _setting(
    condition: Condition, before: Sequence[Condition], context: Context
) -> tuple[Context, list[Expr]]:
    """Where a condition is needed, and the earlier ones that hold there."""
    premises, local = set(condition.premises), set(condition.local)
    earlier = [c for c in before if premises >= set(c.premises) and local >= set(c.local)]
    inner, facts = context.declaring(*condition.local), [expand(c.statement) for c in earlier]
    if not (over := condition.over | ranging(expand(condition.statement))):
        return inner.assuming(*map(expand, condition.premises)), facts
    # Only what is known at every point of an integral joins the context.
    general = [known for known in context.assumptions if not is_at_one_point(known, over)]
    wide = (expand(c.statement) for c in earlier if c.over >= over)
    general += [fact for fact in wide if not is_convergence(fact)]
    return replace(inner, assumptions=tuple(general)), [*map(expand, condition.premises), *facts]
