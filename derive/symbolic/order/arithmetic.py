"""Proof by contradiction in z3, from the assumptions and from facts about the atoms."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from derive.evidence import Move, Proof
from derive.symbolic.order import core, smt, work
from derive.symbolic.order.domain import needs
from derive.symbolic.order.facts import convexity, gram, matrices, scalars, sums
from derive.symbolic.order.goal import Fact
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import contains, equal, is_call
from derive.theorems import THEOREMS
from derive.tree import Expr, Op, free_names, walk
from derive.tree.linear import constant
from derive.tree.means import AVERAGES

Source = Callable[[Sequence[Expr], Signs], Iterator[Fact]]
_THEOREM_SOURCES: tuple[Source, ...] = (
    gram.inner_products,
    convexity.declared,
    matrices.determinants,
    matrices.eigenvalues,
    matrices.ranks,
    matrices.norms,
    sums.series,
)
_MOST_ATOMS = 120
_STALL = 700  # the work of a question that z3 gives up on
_ATOMS_A_GOAL = 16  # a wide system costs as much as several goals
_LONGEST_RECURSION = 2  # how often a line with `for` is applied to the atoms that it brought in


def is_usable(statement: Expr) -> bool:
    """A part of a disjunction may be undefined, and then no fact about its atoms can be trusted."""
    if not smt.is_arithmetic(statement):
        return False
    parts = (node for node in walk(statement) if node.op is Op.RELATION)
    return statement.op is Op.RELATION or not any(map(needs, parts))


@dataclass
class Budget:
    """What one search has left."""

    goals: int = 60  # that go beyond the sign rules
    stalls: int = 4  # questions that z3 gives up on
    renewals: int = 2

    @property
    def is_spent(self) -> bool:
        return min(self.goals, self.stalls) <= 0 or work.is_spent()

    def renew(self) -> None:
        """Leave something for the next method, however much the last one spent."""
        if self.renewals and (self.goals < 20 or self.stalls < 2):
            self.goals, self.stalls = max(self.goals, 20), max(self.stalls, 2)
            self.renewals -= 1


class System:
    """Statements that cannot all hold, if the claim that the first one denies is true."""

    def __init__(self, denial: Expr, signs: Signs, budget: Budget) -> None:
        self.signs, self.budget = signs, budget
        self.facts: dict[Expr, str] = {}
        self.atoms: dict[Expr, None] = {}
        self.is_hopeless = False
        self._linked: set[Expr] = set()
        self._tangents: list[Expr] = []
        self._tried: set[frozenset[Expr]] = set()
        self._add(Fact(denial), _LONGEST_RECURSION)

    def _add(self, fact: Fact, reach: int) -> None:
        if fact.statement in self.facts or len(self.atoms) > _MOST_ATOMS:
            return
        self.facts[fact.statement] = fact.theorem
        for atom in smt.atoms(fact.statement):
            if atom not in self.atoms:
                self.atoms[atom] = None
                for definition in scalars.definitions(atom, self.signs):
                    self._add(Fact(definition), reach)
                self._assume(atom, reach)

    def _assume(self, atom: Expr, reach: int) -> None:
        names = free_names(atom)
        for known in self.signs.about(atom):
            is_plain = known in self.signs.statements
            if (is_plain or reach) and is_usable(known) and _bears_on(known, atom, names):
                self._add(Fact(known), reach - (not is_plain))

    def add(self, facts: Iterable[Fact]) -> None:
        for fact in list(facts):
            self._add(fact, 1)

    def add_functions(self) -> None:
        before = len(self.facts)
        for _ in range(2):  # a power or a cosh is first written with exp
            self.add(scalars.functions(list(self.atoms), self.signs))
        self._tangents += list(self.facts)[before:]

    def _drop_functions(self) -> None:
        """They are many and not linear, so theorems are first tried without them."""
        for statement in self._tangents:
            self.facts.pop(statement, None)
        self._tangents, self.atoms = [], dict.fromkeys(smt.atoms_of(self.facts))

    def add_normal_forms(self) -> None:
        """Tie each atom to its normal form, so that two spellings of one thing meet."""
        for atom in [atom for atom in self.atoms if atom.args and atom not in self._linked]:
            value = core.normal(atom, self.signs)
            self._linked.update((atom, *smt.atoms(value)))
            if atom not in walk(value):
                self._add(Fact(equal(atom, value)), 1)

    def add_theorems(self) -> None:
        self._drop_functions()
        inside = (a for atom in self.atoms if _is_elementary(atom) for a in smt.atoms(atom.args[0]))
        atoms = list(dict.fromkeys((*self.atoms, *inside)))
        self.add(fact for source in _THEOREM_SOURCES for fact in source(atoms, self.signs))
        self.add_normal_forms()

    def refuted(self) -> Proof | None:
        """A proof, if what has been added since the last call completes one."""
        if (current := frozenset(self.facts)) in self._tried:
            return None
        self._tried.add(current)
        self.budget.goals -= len(self.atoms) // _ATOMS_A_GOAL
        answer = self._satisfiable(self.facts)
        if answer is not False:
            self.is_hopeless = bool(answer) and self._is_exact()
            return None
        plain = [statement for statement, theorem in self.facts.items() if not theorem]
        cases = [statement for statement, theorem in self.facts.items() if theorem]
        needed = {case: self.facts[case] for case in self._needed(plain, cases)}
        moves = (Move(THEOREMS[theorem].title, case) for case, theorem in needed.items())
        return Proof(tuple(moves), tuple(dict.fromkeys(needed.values())))

    def _needed(self, kept: list[Expr], cases: list[Expr]) -> list[Expr]:
        """Few of the cases that are still contradictory beside `kept`, found by halving."""
        if not cases or self._satisfiable(kept) is False:
            return []
        if len(cases) == 1:
            return cases
        early, late = cases[: len(cases) // 2], cases[len(cases) // 2 :]
        late = self._needed(kept + early, late)
        return self._needed(kept + late, early) + late

    def _satisfiable(self, facts: Iterable[Expr]) -> bool | None:
        if self.budget.stalls <= 0 or work.is_spent():
            return None
        answer = smt.satisfiable(statements := list(facts), self.integers)
        self.budget.stalls -= answer is None
        work.charge(_STALL if answer is None else 10 + len(statements))
        return answer

    @property
    def integers(self) -> list[Expr]:
        return [atom for atom in self.atoms if self.signs.is_integer(atom)]

    def _is_exact(self) -> bool:
        """Whether z3 was told all there is to know, so that its model is a counterexample."""
        names = {name for atom in self.atoms for name in free_names(atom)}
        told = (s in self.facts for s in self.signs.statements if names & free_names(s))
        return all(map(_is_algebraic, self.atoms)) and all(told)


def _bears_on(statement: Expr, atom: Expr, names: frozenset[str]) -> bool:
    """Sizes are in almost everything, so they tie an assumption in only as atoms."""
    if atom in smt.atoms(statement) or contains(statement, AVERAGES):
        return True
    shared = names & free_names(statement)
    return bool(shared) and not shared <= {n for node in walk(atom) for n in node.shape.letters}


def _is_elementary(atom: Expr) -> bool:
    return atom.op is Op.POWER or is_call(atom, "log", "exp")


def _is_algebraic(atom: Expr) -> bool:
    if atom.op is Op.POWER and (exponent := constant(atom.args[1])) is not None:
        return 1 < exponent.denominator <= 12
    return atom.op is Op.SYMBOL and not atom.args
