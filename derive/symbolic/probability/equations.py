"""Equations that involve densities or conditional means."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from derive.evidence import TAKEN_TO_CONVERGE, Move, Proof
from derive.symbolic.equality import prove_equality
from derive.symbolic.form.cases import Split
from derive.symbolic.form.poly import Kind, Poly, Unsupported, linear_in
from derive.symbolic.form.scope import facts
from derive.symbolic.probability.domains import bound_of, ranging_names
from derive.symbolic.probability.lines import has_density
from derive.symbolic.probability.rules import Rules, side
from derive.symbolic.probability.runs import doubting
from derive.symbolic.translate.premises import setting
from derive.symbolic.translate.render import Renderer
from derive.tree import Context, Expr, Op, build, free_names, substitute, walk
from derive.tree.means import TOTALS

_MOST_SPLITS = 2


def texts_of(statement: Expr, context: Context) -> list[Expr]:
    return [statement, *(line.definition for line in context.densities if line.definition)]


def passes(statement: Expr, context: Context) -> Iterator[tuple[Rules, Context]]:
    """The rules to try, each with the assumptions that hold under integrals too."""
    texts = texts_of(statement, context)
    names = ranging_names([*texts, *context.assumptions], context)
    if _hides_what_varies(context):
        return
    general = [
        clause
        for clause in context.assumptions
        if names.isdisjoint(free_names(clause))
        or has_density(clause)
        or bound_of(clause, names, context)
    ]
    if any(_is_a_range(c) for c in context.assumptions if c not in general):
        return
    inner = replace(context, assumptions=tuple(general))
    yield Rules(names), inner
    if names and any(node.op is Op.PDF for text in texts for node in walk(text)):
        yield Rules(names, explicit=True), inner


def _is_a_range(clause: Expr) -> bool:
    """Whether it confines the variables, so that to drop it would widen an integral."""
    while clause.op is Op.FOR_ALL:
        clause = clause.args[0]
    is_order = clause.op is Op.RELATION and clause.name[0] in "<>"
    return is_order and not any(node.op in (Op.APPLY, *TOTALS) for node in walk(clause))


def _hides_what_varies(context: Context) -> bool:
    """Whether `wrt` names a density whose definition would leave no trace of that name."""
    varied = {v.name for v in context.wrt}
    return any(
        node.op is Op.PDF or (node.op is Op.DENSITY and node.name.partition("#")[0] not in varied)
        for line in context.densities
        if line.definition and line.head.name in varied
        for node in walk(line.definition)
    )


def provisos(statement: Expr, context: Context) -> tuple[str, ...]:
    ops = {node.op for text in texts_of(statement, context) for node in walk(text)}
    applies = {
        TAKEN_TO_CONVERGE: True,
        "derivatives are taken to pass under integrals": ops & {Op.DERIVATIVE, Op.UP_TO_ORDER},
    }
    has_integral = ops & {*TOTALS, Op.EXPECTATION, Op.COVARIANCE}
    return tuple(text for text, is_needed in applies.items() if has_integral and is_needed)


def prove_equation(statement: Expr, context: Context, splits: int = _MOST_SPLITS) -> Proof | None:
    marked = statement.with_args(map(side, statement.args))
    for rules, inner in passes(statement, context):
        if proof := prove_equality(marked, inner, rules.table):
            return replace(proof, moves=tuple(_worded(m, statement) for m in proof.moves))
    moves: list[Move] = []
    for label, goal, inner in _split(statement, context) if splits else ():
        if not (proof := prove_equation(goal, inner, splits - 1)):
            return None
        moves += [Move("in this case", label), *proof.moves]
    return Proof(tuple(moves)) if moves else None


def _worded(move: Move, statement: Expr) -> Move:
    if move.result.op is statement.op:
        return Move(move.rule, statement)
    head, colon, _ = move.rule.rpartition("side: ")
    if not colon:
        return move
    if has_density(statement):
        return Move(f"{head}{colon}apply the sum and product rules", move.result)
    return Move(f"{head}{colon}apply linearity, independence and the tower rule", move.result)


def _split(statement: Expr, context: Context) -> list[tuple[Expr, Expr, Context]]:
    """Two cases of an index whose place in a range could not be told, if there is one."""
    for rules, inner in islice(passes(statement, context), 1):
        with (
            suppress(Unsupported, Split),
            doubting() as doubts,
            setting(statement, inner, rules=rules.table) as known,
        ):
            for part in statement.args:
                known.to(side(part))
            gaps = [g for g in doubts if g.names <= facts().parameters and not facts().positive(-g)]
            if gaps:
                gap = min(gaps, key=lambda gap: not facts().nonnegative(gap + 1))
                return list(_cases(gap, statement, context))
    return []


def _cases(gap: Poly, statement: Expr, context: Context) -> Iterator[tuple[Expr, Expr, Context]]:
    render, zero = Renderer(context).scalar, build.number(0)
    above, below = (build.relation(name, render(gap), zero) for name in (">=", "<"))
    yield above, statement, context.assuming(above)
    # Where the other case leaves a free index one value, the statement is proved at that value.
    lines = [text for line in context.densities for text in (line.head, line.definition) if text]
    for atom in gap.atoms() if facts().nonnegative(gap + 1) else ():
        line, name = linear_in(gap + 1, atom), atom.head.name
        is_size = any(name in n.shape.letters for n in walk(statement)) or any(
            name in free_names(text) for text in lines
        )
        if atom.kind is Kind.VARIABLE and line and line[0].value in (1, -1) and not is_size:
            values = {name: render(-line[1] * line[0])}
            inner = replace(
                context,
                assumptions=tuple(substitute(a, values) for a in context.assumptions),
                wrt=tuple(substitute(v, values) for v in context.wrt),
            )
            yield below, substitute(statement, values), inner
            return
    yield below, statement, context.assuming(below)
