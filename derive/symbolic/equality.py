"""Proofs of equalities: exact, up to a constant, and up to a factor."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from derive.evidence import Move, Proof
from derive.symbolic.constancy import constant_ratio, varying_part
from derive.symbolic.form.cases import Case, Split
from derive.symbolic.form.facts import Facts
from derive.symbolic.form.matrices import finer, positions
from derive.symbolic.form.poly import Unsupported
from derive.symbolic.form.rings import sum_is_zero
from derive.symbolic.form.scope import scope
from derive.symbolic.narration import narrated
from derive.symbolic.rewrite.goals import Blocks, Zero, zeros
from derive.symbolic.rewrite.induction import by_induction
from derive.symbolic.rewrite.solver import Solver
from derive.symbolic.translate.premises import RULES, Setting, setting
from derive.symbolic.translate.render import Renderer
from derive.symbolic.translate.translator import Rule
from derive.tree import Context, Expr, Op, build, walk

_MOST_CASES = 4  # nested splits


def prove_equality(
    statement: Expr, context: Context, rules: Mapping[Op, Rule] = RULES
) -> Proof | None:
    """For =, = up to a constant, and proportionality."""
    moves = _Attempt(statement, context, rules, narrated).moves()
    return None if moves is None else Proof(tuple(moves))


def is_equal(a: Expr, b: Expr, context: Context) -> bool:
    attempt = _Attempt(build.relation("=", a, b), context, RULES, lambda *_: [])
    return a == b or attempt.moves() is not None


@dataclass(frozen=True)
class _Attempt:
    statement: Expr  # it may be several equalities, which then share one set of rules
    context: Context
    rules: Mapping[Op, Rule]
    narrate: Callable[[Expr, Sequence[Blocks], Sequence[str], Setting], list[Move]]

    def moves(self) -> list[Move] | None:
        with scope(Facts()), suppress(RecursionError):
            for explicit in (False, True)[: 1 + _has_fixed_sizes(self.statement)]:
                with suppress(Unsupported):
                    if (moves := self._by_cases((), explicit)) is not None:
                        return moves
        return None

    def _by_cases(self, cases: tuple[Case, ...], explicit: bool) -> list[Move] | None:
        try:
            with setting(
                self.statement, self.context, cases, explicit=explicit, rules=self.rules
            ) as known:
                if cases and cases[-1].zero and solver_for(known).is_absurd():
                    return [Move("this contradicts the assumptions", self.statement)]
                return self._derivation(known)
        except Split as split:
            if len(cases) == _MOST_CASES:
                return None
            moves = []
            for number, case in enumerate(split.cases, 1):
                if (found := self._by_cases((*cases, case), explicit)) is None:
                    return None
                label = f"case {number} of {len(split.cases)}"
                moves += [Move(f"{label}: {move.rule}", move.result) for move in found]
            return moves

    def _derivation(self, known: Setting) -> list[Move] | None:
        statement = self.statement
        parts = statement.args if statement.op is Op.AND else [statement]
        sides = [_sides(part, known) for part in parts]
        pairs = [
            (a, b)
            for left, right in sides
            for a, b in zip(left.entries, right.entries, strict=True)
            if not sum_is_zero([a.entry, -b.entry])
        ]
        if statement.op is Op.PROPORTIONAL and len(sides[0][0].entries) > 1 and pairs:
            return None
        reasons = _reasons(statement, pairs, known) if pairs else []
        return None if reasons is None else self.narrate(statement, sides[0], reasons, known)


def _has_fixed_sizes(statement: Expr) -> bool:
    return any(
        any((side.fixed or 0) > 1 for side in node.shape)
        or (node.op is Op.SUM and node.args[3].op is Op.NUMBER)
        for node in walk(statement)
    )


def solver_for(known: Setting) -> Solver:
    assumed: list[Zero] = []
    for equation in known.equations():
        with suppress(Unsupported, Split):
            assumed += zeros(equation.zero, equation.patterns)
    return Solver(assumed, known.diagonalized)


def _sides(statement: Expr, known: Setting) -> list[Blocks]:
    """Both sides, on the same indices."""
    left, right = map(known.to, statement.args)
    rows, columns = finer(left.rows, right.rows), finer(left.columns, right.columns)
    places = [(r, c) for r in positions(rows) for c in positions(columns)]
    return [
        Blocks(rows, columns, tuple(Zero(m.entry(r, c), r.indices, c.indices) for r, c in places))
        for m in (left, right)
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


def simplify(expr: Expr, context: Context) -> Expr | None:
    """The normal form in matrix notation, with inverses cancelled and assumptions applied."""
    with suppress(Unsupported, Split, RecursionError), setting(expr, context) as known:
        matrix, solver = known.to(expr), solver_for(known)
        entries = tuple(replace(z, entry=solver.simplified(z)) for z in zeros(matrix))
        return Renderer(context, known.diagonalized).matrix(
            Blocks(matrix.rows, matrix.columns, entries)
        )
    return None
