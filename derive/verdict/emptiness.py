"""Claims that say less than they seem to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from derive.evidence import Counterexample
from derive.latex import latex
from derive.numeric import Effort
from derive.tree import Context, Expr, Op, build, expand, free_names, substitute, walk
from derive.tree.means import ABOUT_LAWS, MOMENTS, TOTALS, ranging, unaveraged
from derive.tree.walk import bound_variables, premises, varied
from derive.verdict import backends
from derive.verdict.conditions import Condition, negation


def without_a_point(
    link: Expr, conditions: Sequence[Condition], context: Context
) -> tuple[str, Expr] | None:
    """Why there provably is no point at which to judge the link, and the part at fault."""
    first = link.args[0]
    if backends.contradictory(context):
        return "No values meet the assumptions, so the claim says nothing.", link
    if link.op is Op.IMPLIES and backends.contradictory(context := context.assuming(expand(first))):
        return f"The premise `{latex(first)}` never holds, so the claim says nothing.", first
    for condition in (condition for condition in conditions if condition.is_global):
        if _impossible(need := expand(condition.statement), context):
            node, needs = latex(condition.node), latex(condition.statement)
            return (
                f"`{node}` is never defined: it needs `{needs}`, which cannot hold.",
                condition.node,
            )
        context = context.assuming(need)
    return None


def _impossible(need: Expr, context: Context) -> bool:
    opposite = negation(need)
    if need.op is Op.HAS_PROPERTY and need.name == "invertible":
        opposite = build.relation("=", build.determinant(need.args[0]), build.number(0))
    if opposite is not None and backends.prove(opposite, context) is not None:
        return True
    return backends.contradictory(context.assuming(need))


def confined_variables(link: Expr) -> Iterator[str]:
    """Those that a premise restricts at one point, and that a total also runs over."""
    for claim in (node for node in walk(link) if node.op in (Op.IMPLIES, Op.IFF)):
        running = ranging(claim)
        for premise in premises(claim):
            for part in _relations(premise):
                if not any(node.op in (*TOTALS, Op.DENSITY) for node in walk(part)):
                    yield from sorted(running & free_names(part))


def tied_draws(link: Expr, context: Context) -> Iterator[tuple[Expr, str]]:
    """Relations that tie a variable with a named law to another, though a mean takes it as free."""
    nodes = list(walk(build.group(link, *context.assumptions)))
    if not any(node.op in ABOUT_LAWS for node in nodes):
        return
    supposed = (p for n in walk(link) if n.op in (Op.IMPLIES, Op.IFF) for p in premises(n))
    given = set(_relations(build.group(*context.assumptions)))
    for relation in _relations(build.group(*context.assumptions, *supposed)):
        variables = (context.variables.get(name) for name in sorted(unaveraged(relation)))
        random = [variable for variable in variables if variable and variable.random]
        drawn = [variable.name for variable in random if variable.laws]
        # A premise may well compare two draws at one outcome.
        is_event = relation.name != "=" and relation not in given
        if drawn and len(random) > (len(drawn) if is_event else 1):
            yield relation, drawn[0]


def _relations(statement: Expr) -> Iterator[Expr]:
    if statement.op in (Op.RELATION, Op.HAS_PROPERTY):
        yield statement
    else:
        yield from (part for arg in statement.args for part in _relations(arg))


def idle_operators(link: Expr, context: Context) -> tuple[str, bool]:
    """Words on the means of nothing random and the derivatives by what does not occur.

    Also whether the link is empty: it relates several operators of one kind, and all are idle.
    """
    notes, is_empty = [], False
    for kind in (MOMENTS, (Op.DERIVATIVE,)):
        operators = [node for side in link.args for node in walk(side) if node.op in kind]
        idle = [node for node in operators if _is_idle(expand(node), context)]
        is_empty |= len(idle) == len(operators) > 1
        for node in idle[:1]:
            notes.append(
                f"Nothing in `{latex(node)}` is declared random."
                if node.op in MOMENTS
                else f"`{latex(node)}` is 0, since `{latex(node.args[1])}` does not occur in it."
            )
    return " ".join(notes), is_empty


def _is_idle(node: Expr, context: Context) -> bool:
    variables = [context.variables[name] for name in free_names(node) if name in context.variables]
    if node.op in MOMENTS:
        return not any(variable.random for variable in variables)
    body = node.args[0]
    # A law, a density's definition or a total's range may depend on the variable unseen.
    is_hidden = any(v.laws for v in variables)
    is_hidden |= any(n.op in (Op.DENSITY, Op.TOTAL) for n in walk(body))
    return not is_hidden and varied(node) not in free_names(body)


def assumed_at_one_point(statement: Expr, context: Context) -> str:
    """Words for a counterexample that may only exploit how an assumption on a function is read."""
    for assumption in context.assumptions:
        for call in (node for node in walk(assumption) if node.op is Op.APPLY):
            points = [a for a in call.args[1:] if a.op is Op.SYMBOL and not a.args]
            if not points or not all(p.name in context.variables for p in points):
                continue
            elsewhere = list(_elsewhere(assumption, call, statement))
            if not elsewhere:
                continue
            note = f"`{latex(assumption)}` is assumed at one point only, not for every"
            note += f" `{latex(points[0])}`"
            if None in elsewhere:
                return f"{note}, and the claim may fail only for that reason."
            wider = context.assuming(*filter(None, elsewhere))
            if not isinstance(backends.search(statement, wider, Effort.CONFIRM), Counterexample):
                return f"{note}. With that assumed of the other points too, none is found."
    return ""


def _elsewhere(assumption: Expr, call: Expr, statement: Expr) -> Iterator[Expr | None]:
    """The assumption at each other point where the function is used; None for a whole range."""
    nodes = list(walk(statement))
    moved = {v.name for node in nodes for v in bound_variables(node)}
    moved |= {n.args[1].name for n in nodes if n.op is Op.DERIVATIVE and n not in walk(assumption)}
    for other in (node for node in nodes if node.op is Op.APPLY and node.name == call.name):
        pairs = zip(call.args[1:], other.args[1:], strict=True)
        if moved & free_names(other):
            yield None
        elif values := {a.name: b for a, b in pairs if a != b and a.op is Op.SYMBOL and not a.args}:
            yield substitute(assumption, values)
