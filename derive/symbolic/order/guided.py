"""Proofs that a user leads: by lemmas, and by theorems that say what objects exist."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

from derive import symbolic
from derive.evidence import Move, Proof
from derive.symbolic.lemmas import Match, instances
from derive.symbolic.order import smt
from derive.symbolic.order.domain import existence
from derive.symbolic.order.goal import joined, quiet
from derive.symbolic.order.prover import Search
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import ONE, conjuncts, equal
from derive.theorems import PREFIX, cited
from derive.tree import Expr, Lemma, Op, Variable, build, free_names

_ROUNDS = 3  # of applying lemmas to what other lemmas brought in


def prove(statement: Expr, signs: Signs, lemmas: Sequence[Lemma]) -> Proof | None:
    guide = _Guide(statement, signs, lemmas)
    for lemma in lemmas:
        if not cited(lemma.name):
            guide.obtain_for(lemma)
    for _ in range(_ROUNDS):
        if not guide.apply_lemmas():
            break
        if proof := Search().prove(statement, guide.signs):
            return guide.tidied(joined([*guide.record, proof]))
    return None


def _witnesses(lemma: Lemma) -> tuple[str, ...]:
    theorem = cited(lemma.name)
    return theorem.exists if theorem else ()


def _by_atoms(lemma: Lemma, terms: Expr) -> Iterator[tuple[Lemma, Expr]]:
    """Where no whole side of a lemma occurs, match as many of its atoms as will go together.

    The atoms join the lemma as a trivial equation, and what they matched is offered as the goal.
    """
    patterns, nodes = (_compound_atoms(statement) for statement in (lemma.statement, terms))
    pairs: list[tuple[Expr, Expr]] = []
    for pattern, node in product(patterns, nodes):
        match = Match(lemma.context)
        is_taken = any(pattern == p or node == n for p, n in pairs)
        if not is_taken and all(match.unify(*pair, {}) for pair in (*pairs, (pattern, node))):
            pairs.append((pattern, node))
    if pairs:
        ours, theirs = (build.group(*side) for side in zip(*pairs, strict=True))
        yield replace(lemma, statement=Expr(Op.AND, (equal(ours, ours), lemma.statement))), theirs


def _compound_atoms(statement: Expr) -> list[Expr]:
    parts = filter(smt.is_arithmetic, conjuncts([statement]))
    return [atom for atom in smt.atoms_of(parts) if atom.args]


class _Guide:
    """What is known so far, and the record of how."""

    def __init__(self, goal: Expr, signs: Signs, lemmas: Sequence[Lemma]) -> None:
        self.goal, self.signs, self.record = goal, signs, list[Proof]()
        self._existence = [lemma for lemma in lemmas if _witnesses(lemma)]
        self._universal = [lemma for lemma in lemmas if not _witnesses(lemma)]
        self._learned: list[Expr] = []
        self._instances: list[Expr] = []

    def _shows(self, need: Expr, _: object = None, lemmas: Sequence[Lemma] = ()) -> bool:
        if self.signs.evident(need):
            return True
        if proof := symbolic.prove(need, self.signs.context, lemmas):
            self.record.append(proof if proof.theorems else quiet(proof))
        return proof is not None

    def _learn(self, source: str, rule: str, statements: Sequence[Expr]) -> None:
        self.signs = self.signs.assuming(*statements)
        self._learned += statements
        is_theorem = source.startswith(PREFIX)
        self.record.append(
            Proof(
                tuple(Move(rule, statement) for statement in statements),
                theorems=(source.removeprefix(PREFIX),) if is_theorem else (),
                lemmas=(source,) if source and not is_theorem else (),
            )
        )

    def apply_lemmas(self) -> bool:
        """Whether any lemma gave something new."""
        before = len(self._learned)
        theorems = [lemma for lemma in self._universal if cited(lemma.name)]
        for lemma in self._universal:
            # A step's assumptions may rest on theorems, and a theorem's on nothing cited.
            helpers = () if lemma in theorems else theorems
            terms = Expr(Op.AND, (self.goal, *self._applied_assumptions(), *self._learned))
            shows = partial(self._shows, lemmas=helpers)
            found = [
                instance
                for narrowed, anchor in ((lemma, terms), *_by_atoms(lemma, terms))
                for instance in instances(narrowed, anchor, self.signs.context, shows)
            ]
            if new := [part for part in dict.fromkeys(conjuncts(found)) if self._is_news(part)]:
                theorem = cited(lemma.name)
                self._instances += new
                self._learn(lemma.name, theorem.title if theorem else f"by {lemma.name}", new)
        return len(self._learned) > before

    def _is_news(self, statement: Expr) -> bool:
        is_anchor = statement.op is Op.RELATION and statement.args[0].op is Op.TUPLE
        return not is_anchor and statement not in self.signs.statements

    def _applied_assumptions(self) -> Iterator[Expr]:
        for atom in smt.atoms(self.goal) if smt.is_arithmetic(self.goal) else ():
            yield from (
                known for known in self.signs.about(atom) if known not in self.signs.statements
            )

    def obtain_for(self, lemma: Lemma) -> None:
        """Bring in the lemma's variables that the claim lacks, where they can be shown to exist."""
        assumptions = list(conjuncts(lemma.context.assumptions))
        while any(
            self._by_theorem(known) or self._by_definition(known)
            for known in assumptions
            if self._missing(known)
        ):
            pass

    def _missing(self, expr: Expr) -> frozenset[str]:
        context = self.signs.context
        return free_names(expr).difference(context.variables, context.functions)

    def _is_settled(self, expr: Expr) -> bool:
        """Whether a new variable, which is not random, may depend on it."""
        variables = self.signs.context.variables
        is_random = any(variables[name].random for name in free_names(expr) if name in variables)
        return not is_random and not self._missing(expr)

    def tidied(self, proof: Proof) -> Proof:
        """Without the lines that the last step plainly does not need. All sources stay listed."""
        context, idle = self.signs.context, set[Expr]()
        last = (statement for statement in self._instances if statement != self.goal)
        for statement in last if self.signs.evident(self.goal) else ():
            kept = tuple(s for s in context.assumptions if s != statement and s not in idle)
            if Signs(replace(context, assumptions=kept)).evident(self.goal):
                idle.add(statement)
        return replace(proof, moves=tuple(m for m in proof.moves if m.result not in idle))

    def _declare(self, variables: Sequence[Variable]) -> None:
        self.signs = Signs(self.signs.context.declaring(*variables))

    def _by_theorem(self, wanted: Expr) -> bool:
        for theorem in self._existence:
            match = Match(theorem.context)
            if not match.unify(theorem.statement, wanted, {}):
                continue
            new = {name: match.values.pop(name) for name in _witnesses(theorem)}
            names = {
                value.name for value in new.values() if value.op is Op.SYMBOL and not value.args
            }
            is_circular = not all(map(self._is_settled, match.values.values()))
            if is_circular or len(names) < len(new) or names != self._missing(wanted):
                continue
            match.values |= new
            if not match.complete(self.signs.context):
                continue
            duties = list(match.obligations())
            if all(self._shows(duty) for duty in duties if names.isdisjoint(free_names(duty))):
                declared = theorem.context.variables
                self._declare(
                    [replace(declared[old], name=v.name, shape=v.shape) for old, v in new.items()]
                )
                promised = [
                    d for d in duties if names & free_names(d) and d.op is not Op.HAS_PROPERTY
                ]
                title = found.title if (found := cited(theorem.name)) else theorem.name
                self._learn(theorem.name, title, promised)
                return True
        return False

    def _by_definition(self, wanted: Expr) -> bool:
        """A line that only says what a new variable, or each entry of a new vector, is equal to."""
        equation = wanted.args[0] if wanted.op is Op.FOR_ALL else wanted
        if equation.op is not Op.RELATION or equation.name != "=":
            return False
        symbol, value = equation.args
        signs = self.signs
        if wanted.op is Op.FOR_ALL:
            if symbol.op is not Op.ENTRY or symbol.args[1:] != (wanted.args[1], ONE):
                return False
            symbol, binder = symbol.args[0], wanted.with_args((value, *wanted.args[1:]))
            if wanted.args[2:] != (ONE, build.size(symbol.shape.rows)) or not self._is_settled(
                binder
            ):
                return False
            signs, value, _ = signs.entering(binder)
        elif not self._is_settled(value):
            return False
        if symbol.op is not Op.SYMBOL or symbol.args or self._missing(symbol) != {symbol.name}:
            return False
        if not Search().prove(existence(value, signs), signs):
            return False
        self._declare([Variable(symbol.name, symbol.shape)])
        self._learn("", "define", [wanted])
        return True
