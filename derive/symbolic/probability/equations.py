"""Equations that involve densities or conditional means."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from derive.evidence import Move, Proof
from derive.symbolic.equality import prove_equality
from derive.symbolic.form.cases import Split
from derive.symbolic.form.poly import Kind, Poly, Unsupported, linear_in
from derive.symbolic.form.scope import facts
from derive.symbolic.probability.domains import OVER_A_RANGE, bound_of, ranging_names
from derive.symbolic.probability.lines import has_density
from derive.symbolic.probability.rules import Rules, side
from derive.symbolic.probability.runs import doubting
from derive.symbolic.translate.premises import setting
from derive.symbolic.translate.render import Renderer
from derive.tree import Context, Expr, Op, build, free_names, substitute, walk
from derive.tree.walk import bound_variables

_MOST_SPLITS = 2


def texts_of(statement: Expr, context: Context) -> list[Expr]:
    return [statement, *(line.definition for line in context.densities if line.definition)]


def passes(statement: Expr, context: Context) -> Iterator[tuple[Rules, Context]]:
    """The rules to try, each with the assumptions that hold under integrals too."""
    texts = texts_of(statement, context)
    names = ranging_names([*texts, *context.assumptions], context)
    if _hides_a_variable(statement, context):
        return
    general = [
        clause
        for clause in context.assumptions
        if names.isdisjoint(free_names(clause))
        or has_density(clause)
        or bound_of(clause, names, context)
    ]
    inner = replace(context, assumptions=tuple(general))
    yield Rules(names), inner
    if names and any(node.op is Op.PDF for text in texts for node in walk(text)):
        yield Rules(names, explicit=True), inner


def _hides_a_variable(statement: Expr, context: Context) -> bool:
    """Whether something varies that a definition depends on without showing it."""
    defined = [line for line in context.densities if line.definition]
    hidden = {
        n for d in defined if d.definition for n in free_names(d.definition) - free_names(d.head)
    }
    rebound = {
        variable.name.partition("#")[0]
        for node in walk(statement)
        if node.op not in (Op.SUM, Op.PRODUCT, Op.FOR_ALL) and has_density(node)
        for variable in bound_variables(node)
    }
    varied = {v.name for v in context.wrt}
    is_mixed = any(
        line.head.name in varied
        and any(
            n.op is Op.PDF or (n.op is Op.DENSITY and n.name.partition("#")[0] not in varied)
            for n in walk(line.definition)
        )
        for line in defined
        if line.definition
    )
    return is_mixed or not hidden.isdisjoint(rebound)


def provisos(statement: Expr, context: Context) -> tuple[str, ...]:
    nodes = [node for text in texts_of(statement, context) for node in walk(text)]
    ops = {node.op for node in nodes}
    over = {item.name for n in nodes if n.op in OVER_A_RANGE for item in n.args[1].args}
    by = {node.args[1].name for node in nodes if node.op is Op.DERIVATIVE}
    applies = {
        "integrals and expectations are taken to converge": True,
        "derivatives are taken to pass under integrals": ops & {Op.DERIVATIVE, Op.UP_TO_ORDER},
        "boundary terms at infinity are taken to vanish": over & by,
    }
    has_integral = ops & {*OVER_A_RANGE, Op.EXPECTATION, Op.COVARIANCE}
    return tuple(text for text, is_needed in applies.items() if has_integral and is_needed)


def prove_equation(statement: Expr, context: Context, splits: int = _MOST_SPLITS) -> Proof | None:
    marked = statement.with_args(map(side, statement.args))
    for rules, inner in passes(statement, context):
        if proof := prove_equality(marked, inner, rules.table):
            return replace(proof, moves=tuple(_worded(m, statement) for m in proof.moves))
    for cases in _splits(statement, context) if splits else ():
        proofs = []
        for label, goal, inner in cases:
            if not (proof := prove_equation(goal, inner, splits - 1)):
                return None
            proofs += [Move("in this case", label), *proof.moves]
        return Proof(tuple(proofs))
    return None


def _worded(move: Move, statement: Expr) -> Move:
    if move.result.op is statement.op:
        return Move(move.rule, statement)
    head, colon, _ = move.rule.rpartition("side: ")
    if not colon:
        return move
    if has_density(statement):
        return Move(f"{head}{colon}apply the sum and product rules", move.result)
    return Move(f"{head}{colon}apply linearity, independence and the tower rule", move.result)


def _splits(statement: Expr, context: Context) -> Iterator[list[tuple[Expr, Expr, Context]]]:
    """Two cases of an index whose place in a range could not be told."""
    for rules, inner in list(passes(statement, context))[:1]:
        found = None
        with suppress(Unsupported, Split), doubting() as doubts:
            with setting(statement, inner, rules=rules.table) as known:
                for part in statement.args:
                    known.to(side(part))
                open_doubts = [
                    gap
                    for gap in doubts
                    if gap.names <= facts().parameters and not facts().positive(-gap)
                ]
                open_doubts.sort(key=lambda gap: not facts().nonnegative(gap + 1))
                if open_doubts:
                    found = list(_cases(open_doubts[0], statement, context))
        if found:
            yield found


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
