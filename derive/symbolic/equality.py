"""Proofs of equalities: exact, up to a constant, and up to a factor."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress

from derive.evidence import Move, Proof
from derive.symbolic.constancy import constant_ratio, varying_part
from derive.symbolic.form.cases import Case, Split
from derive.symbolic.form.facts import Facts
from derive.symbolic.form.matrices import Space, finer, positions
from derive.symbolic.form.poly import Unsupported
from derive.symbolic.form.rings import sum_is_zero
from derive.symbolic.form.scope import scope
from derive.symbolic.rewrite.goals import Zero, zeros
from derive.symbolic.rewrite.induction import by_induction
from derive.symbolic.rewrite.solver import Solver
from derive.symbolic.translate.premises import RULES, Setting, setting
from derive.symbolic.translate.render import Renderer
from derive.symbolic.translate.translator import Rule
from derive.tree import Context, Expr, Op, build, walk

_MOST_CASES = 4  # nested splits
_LONGEST_SHOWN = 16
_WORK = {
    Op.DERIVATIVE: "differentiate",
    Op.PDF: "write out the density",
    Op.KL: "take the mean of the log-ratio",
    Op.ENTROPY: "take the mean of the log-density",
    Op.EXPECTATION: "take the expectation",
    Op.EXPECTATION_UNDER: "take the expectation",
    Op.COVARIANCE: "take the moments",
    Op.INTEGRAL: "integrate",
    Op.TOTAL: "integrate",
    Op.LIMIT: "take the limit",
    Op.SUM: "align the sums",
}


def prove_equality(
    statement: Expr, context: Context, rules: Mapping[Op, Rule] = RULES
) -> Proof | None:
    """For =, = up to a constant, and proportionality."""
    with scope(Facts()), suppress(Unsupported, RecursionError):
        for explicit in (False, True)[: 1 + _has_fixed_sizes(statement)]:
            with suppress(Unsupported):
                if (moves := _by_cases(statement, context, (), explicit, rules)) is not None:
                    return Proof(tuple(moves))
    return None


def _has_fixed_sizes(statement: Expr) -> bool:
    return any(
        any((side.fixed or 0) > 1 for side in node.shape)
        or (node.op is Op.SUM and node.args[3].op is Op.NUMBER)
        for node in walk(statement)
    )


def _by_cases(
    statement: Expr,
    context: Context,
    cases: tuple[Case, ...],
    explicit: bool,
    rules: Mapping[Op, Rule],
) -> list[Move] | None:
    try:
        with setting(statement, context, cases, explicit=explicit, rules=rules) as known:
            if cases and cases[-1].zero and solver_for(known).is_absurd():
                return [Move("this contradicts the assumptions", statement)]
            return _derivation(statement, known)
    except Split as split:
        moves = []
        for number, case in enumerate(split.cases, 1):
            if len(cases) == _MOST_CASES:
                return None
            if (found := _by_cases(statement, context, (*cases, case), explicit, rules)) is None:
                return None
            moves += [
                Move(f"case {number} of {len(split.cases)}: {m.rule}", m.result) for m in found
            ]
        return moves


def solver_for(known: Setting) -> Solver:
    assumed: list[Zero] = []
    for equation in known.equations:
        with suppress(Unsupported, Split):
            assumed += zeros(equation.zero, equation.patterns)
    return Solver(assumed, known.diagonalized)


def _sides(statement: Expr, known: Setting) -> tuple[Space, Space, list[list[Zero]]]:
    """The blocks of both sides, on the same indices."""
    left, right = map(known.to, statement.args)
    rows, columns = finer(left.rows, right.rows), finer(left.columns, right.columns)
    places = [(r, c) for r in positions(rows) for c in positions(columns)]
    sides = [[Zero(m.entry(r, c), r.indices, c.indices) for r, c in places] for m in (left, right)]
    return rows, columns, sides


def _derivation(statement: Expr, known: Setting) -> list[Move] | None:
    if statement.op is Op.AND:  # equalities that are best proved with one set of rules
        pairs = [
            pair for part in statement.args for pair in zip(*_sides(part, known)[2], strict=True)
        ]
        reasons = _reasons(statement.args[0], pairs, known)
        using = f"by {_listed(reasons)}, " if reasons else ""
        return (
            None
            if reasons is None
            else [Move(f"{using}each difference is zero (SymPy)", build.number(0))]
        )
    rows, columns, sides = _sides(statement, known)
    pairs = [(a, b) for a, b in zip(*sides, strict=True) if not sum_is_zero([a.entry, -b.entry])]
    reasons = _reasons(statement, pairs, known) if pairs else []
    if reasons is None:
        return None

    render = Renderer(known.to.context, known.diagonalized)
    moves: list[Move] = []
    for name, node, entries in zip(("left", "right"), statement.args, sides, strict=True):
        same = name == "right" and sides[0] == sides[1] and moves
        if sum(len(z.entry.terms) for z in entries) <= _LONGEST_SHOWN and node.args and not same:
            with suppress(Unsupported):
                form = render.matrix(rows, columns, [(z.entry, z.rows, z.columns) for z in entries])
                if form != node and not (moves and moves[-1].result == form):
                    work = dict.fromkeys(_WORK[n.op] for n in walk(node) if n.op in _WORK)
                    moves.append(Move(f"{name} side: {_listed([*work, 'expand'])}", form))
    using = f"by {_listed(reasons)}, " if reasons else ""
    gap = build.sub(*statement.args)
    if statement.op is Op.RELATION:
        return [*moves, Move(f"{using}left minus right is zero (SymPy)", build.zero(gap.shape))]
    what = "difference" if statement.op is Op.UP_TO_CONSTANT else "ratio"
    return [
        *moves,
        Move(f"{using}the {what} of the sides is free of the variables (SymPy)", statement),
    ]


def _reasons(statement: Expr, pairs: list[tuple[Zero, Zero]], known: Setting) -> list[str] | None:
    solver = solver_for(known)
    if statement.op is Op.PROPORTIONAL:
        return solver.certified() if constant_ratio(pairs, solver, known.to) else None
    goals = [Zero(a.entry - b.entry, a.rows, a.columns) for a, b in pairs]
    if statement.op is Op.UP_TO_CONSTANT:
        part = varying_part(known.to)
        return solver.certified() if all(solver.vanishes(goal, part) for goal in goals) else None
    return solver.certified() if all(map(solver.vanishes, goals)) else by_induction(goals, solver)


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def simplify(expr: Expr, context: Context) -> Expr | None:
    """The normal form in matrix notation, with inverses cancelled and assumptions applied."""
    with suppress(Unsupported, Split, RecursionError), setting(expr, context) as known:
        matrix, solver = known.to(expr), solver_for(known)
        entries = [(solver.simplified(z), z.rows, z.columns) for z in zeros(matrix)]
        return Renderer(context, known.diagonalized).matrix(matrix.rows, matrix.columns, entries)
    return None
