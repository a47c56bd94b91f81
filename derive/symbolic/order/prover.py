"""The search: logic first, then arithmetic, then the methods that make subgoals."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from derive.evidence import Proof
from derive.symbolic.order import core, loewner, optima, smt, work
from derive.symbolic.order.arithmetic import Budget, System
from derive.symbolic.order.domain import needs
from derive.symbolic.order.goal import Goal, Prove, every, first, joined, step
from derive.symbolic.order.methods import calculus, quadratic, series
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import (
    FALSE,
    LOEWNER,
    ONE,
    OPPOSITES,
    ZERO,
    at_least,
    contains,
    gap_of,
    has,
    implies,
    minus,
    negation,
    positive,
    squared_length,
)
from derive.tree import Expr, Op, Property, build, free_names, substitute, walk
from derive.tree.means import AVERAGES, is_unconditional
from derive.tree.walk import transform

_WORKED_OUT = {*AVERAGES, Op.PDF, Op.DERIVATIVE, Op.LIMIT}
_Method = Callable[[Goal], Proof | None]
# Each with the depth of subgoals down to which it is tried.
_EARLY: tuple[tuple[_Method, int], ...] = (
    (optima.attained, 1),
    (series.kernel, 1),
    (quadratic.without_inverse, 3),
    (series.logarithms, 1),
    (quadratic.in_one_dimension, 3),
)
_LATE: tuple[tuple[_Method, int], ...] = (
    (calculus.joined_logarithms, 2),
    (series.termwise, 3),
    (quadratic.opened, 2),
    (calculus.slope, 4),
    (series.induction, 0),
    (calculus.slope_from_flat_point, 0),
)


def by_signs(statement: Expr, signs: Signs) -> Proof | None:
    if not signs.evident(statement):
        return None
    is_gibbs = statement not in signs.statements and contains(statement, [Op.KL])
    return step("the signs of the parts", statement, theorems=["gibbs"] * is_gibbs)


class Search:
    """One bounded search. The terms of every statement that it is given must be defined."""

    def __init__(self) -> None:
        self._budget = Budget()

    def prove(self, statement: Expr, signs: Signs, depth: int = 0) -> Proof | None:
        if proof := by_signs(statement, signs):
            return proof
        if statement.op in (Op.AND, Op.CHAIN, Op.OR, Op.IMPLIES, Op.IFF, Op.FOR_ALL):
            return _by_logic(statement, signs, partial(self.prove, depth=depth))
        if self._budget.is_spent:
            return None
        self._budget.goals -= 1
        deeper = partial(self.prove, depth=depth + 1)
        if statement.op is Op.HAS_PROPERTY:
            return loewner.quality(statement, signs, deeper) if depth < 4 else None
        if statement.op is Op.UP_TO_ORDER:
            return calculus.up_to_order(statement, signs, deeper)
        if statement.op is Op.APPROXIMATELY:
            error = build.function("abs", build.sub(*statement.args))
            claim = at_least(build.number(statement.value / 2), error, strict=True)
            return (proof := deeper(claim, signs)) and step("within the last digit", claim, proof)
        if statement.op is not Op.RELATION:
            return None
        signs = signs.assuming(*needs(statement))
        if cases := next((a for a in _outer_atoms(statement) if a.op is Op.CASES), None):
            return _by_cases(statement, cases, signs, partial(self.prove, depth=depth))
        return by_signs(statement, signs) or self._relation(statement, signs, depth)

    def _relation(self, statement: Expr, signs: Signs, depth: int) -> Proof | None:
        same, deeper = partial(self.prove, depth=depth), partial(self.prove, depth=depth + 1)
        name, (a, b) = statement.name, statement.args
        if name == "=" and a.op is Op.OPTIMIZER:
            return optima.optimizer(statement, signs, same)
        if name == "=" and Op.OPTIMUM in (a.op, b.op):
            optimum, value = (a, b) if a.op is Op.OPTIMUM else (b, a)
            if not contains(value, [Op.OPTIMUM]):
                return optima.optimal_value(optimum, value, signs, same)
        if name == "=" and core.is_equal(a, b, signs):
            return step("multiply out", statement)
        if name == "=" and (proof := _by_substitution(statement, signs)):
            return proof
        if name == "=" and a.op is Op.DETERMINANT and b == ZERO:
            return loewner.singular(a.args[0], signs)
        if name in LOEWNER:
            return loewner.quadratic_form(*gap_of(statement), signs, same)
        if not a.shape.is_scalar:
            return _entrywise(statement, signs, same)
        if name == "=":
            return _by_arithmetic(
                statement, System(_denial(statement), signs, self._budget), is_thorough=False
            )
        if name == "!=":
            if a.op is Op.DETERMINANT and b == ZERO and not depth:
                return deeper(has(Property.INVERTIBLE, a.args[0]), signs)
            direct = _by_arithmetic(
                statement, System(_denial(statement), signs, self._budget), is_thorough=False
            )
            return direct or first(
                deeper(at_least(*s, True), signs) for s in ((a, b), (b, a)) if not depth
            )
        return _inequality(Goal(*gap_of(statement), signs, deeper), depth, self._budget)


def _by_substitution(equation: Expr, signs: Signs) -> Proof | None:
    """Put in what a matrix is assumed to be. The normal form may rewrite the other way."""
    for known in signs.statements:
        if known.op is Op.RELATION and known.name == "=" and not contains(equation, _WORKED_OUT):
            symbol, value = known.args
            is_solved = symbol.op is Op.SYMBOL and not symbol.args and not symbol.shape.is_scalar
            if is_solved and symbol.name in free_names(equation) - free_names(value):
                a, b = (substitute(side, {symbol.name: value}) for side in equation.args)
                if core.is_equal(a, b, signs.forgetting(symbol.name)):
                    return step("substitute, and multiply out", equation.with_args((a, b)))
    return None


def _denial(relation: Expr) -> Expr:
    return build.relation(OPPOSITES[relation.name], *relation.args)


def _outer_atoms(relation: Expr) -> list[Expr]:
    return smt.atoms_of(side for side in relation.args if side.shape.is_scalar)


def _by_arithmetic(statement: Expr, system: System, is_thorough: bool) -> Proof | None:
    def nothing() -> None: ...

    stages = (nothing, system.add_functions, system.add_normal_forms, system.add_functions)
    for stage in (system.add_theorems, system.add_functions) if is_thorough else stages:
        if system.is_hopeless or system.budget.is_spent:
            return None
        stage()
        if proof := system.refuted():
            return joined([proof, step("real arithmetic", statement)])
    return None


def _inequality(goal: Goal, depth: int, budget: Budget) -> Proof | None:
    claim = goal.about(goal.gap)
    if any(atom.args for atom in smt.atoms(goal.gap)):
        if not depth and (proof := quadratic.least_value(goal)):
            return proof
        plain = goal.about(core.normal(goal.gap, goal.signs))
        if proof := by_signs(plain, goal.signs):
            return (
                step("multiply out", plain, proof)
                if proof.theorems
                else step("multiply out", plain)
            )
        if contains(goal.gap, _WORKED_OUT) and not contains(plain, _WORKED_OUT):
            proof = _inequality(goal._replace(gap=plain.args[0]), depth, budget)
            return proof and step("work out", plain, proof)
    system = System(_denial(claim), goal.signs, budget)

    def attempts() -> Iterator[Proof | None]:
        for is_thorough, methods in ((False, _EARLY), (True, _LATE)):
            if not depth:
                budget.renew()
            yield _by_arithmetic(claim, system, is_thorough)
            if system.is_hopeless:
                return
            for method in (method for method, deepest in methods if depth <= deepest):
                if not depth:
                    budget.renew()
                if work.is_spent():
                    return
                yield method(goal)

    return first(attempts())


def _entrywise(statement: Expr, signs: Signs, prove: Prove) -> Proof | None:
    gap = minus(*statement.args)
    if statement.name in ("=", "!="):
        length = squared_length(gap)
        claim = positive(length) if statement.name == "!=" else at_least(build.neg(length))
        if statement.name == "=" and not any(map(_bounds_a_length, signs.statements)):
            return None
    else:
        places = []
        for side in gap.shape:
            signs, place = signs.declaring(build.symbol("i"), gap, integer=True)
            signs = signs.assuming(at_least(place, ONE), at_least(build.size(side), place))
            places.append(ONE if side.fixed == 1 else place)
        entries = (Expr(Op.ENTRY, (side, *places)) for side in statement.args)
        claim = statement.with_args(entries)
    return (proof := prove(claim, signs)) and step("it is enough that", claim, proof)


def _bounds_a_length(known: Expr) -> bool:
    is_scalar = known.op is Op.RELATION and known.args[0].shape.is_scalar
    return is_scalar and any(not node.shape.is_scalar for node in walk(known))


def _may_suppose(premise: Expr, statement: Expr, signs: Signs) -> bool:
    """A case that a variable may fall into says nothing of an average over that variable."""
    nodes = [n for part in (statement, *signs.statements) for n in walk(part) if n.op in AVERAGES]
    if not nodes:
        return True
    averaged = {name for name, variable in signs.context.variables.items() if variable.random}
    averaged.update(
        *(free_names(n.args[1]) for n in nodes if n.args[1:] and n.args[1].op is Op.TUPLE)
    )
    pointwise = transform(premise, lambda n: ONE if is_unconditional(n) else n)
    return averaged.isdisjoint(free_names(pointwise))


def _by_logic(statement: Expr, signs: Signs, prove: Prove) -> Proof | None:
    op, args = statement.op, statement.args
    if op in (Op.AND, Op.CHAIN):
        return every(prove(part, signs) for part in args)
    if op is Op.FOR_ALL:
        inside, body, _ = signs.entering(statement)
        return prove(body, inside)
    if op is Op.IFF:
        return every(prove(implies(*way), signs) for way in (args, args[::-1]))
    if op is Op.IMPLIES:
        return _supposing(args[0], args[1], signs, prove)
    if statement == FALSE:
        return None
    for place in reversed(range(len(args))):
        if (others := negation(Expr(Op.OR, args[:place] + args[place + 1 :]))) is not None:
            if proof := _supposing(others, args[place], signs, prove):
                return proof
            if smt.is_arithmetic(statement):
                return None
    return first(prove(part, signs) for part in args)


def _supposing(premise: Expr, conclusion: Expr, signs: Signs, prove: Prove) -> Proof | None:
    if premise == build.TRUE:
        return prove(conclusion, signs)
    if not _may_suppose(premise, conclusion, signs):
        return None
    if premise.op is Op.OR:
        return every(_supposing(case, conclusion, signs, prove) for case in premise.args)
    proof = prove(conclusion, signs.assuming(premise, *loewner.consequences(premise)))
    return proof and step("suppose", premise, proof)


def _by_cases(statement: Expr, cases: Expr, signs: Signs, prove: Prove) -> Proof | None:
    branches, earlier = [], list[Expr]()
    for value, test in zip(cases.args[::2], cases.args[1::2], strict=True):
        branch = smt.replaced(statement, cases, value)
        branches.append(implies(Expr(Op.AND, (*earlier, test)), branch))
        earlier += filter(None, [negation(test)])
    return every(prove(branch, signs) for branch in branches)
