"""Induction on a whole number that ends a sum, counts a power or indexes a recursion."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace

from derive.symbolic.form.facts import NOT_BELOW, Facts
from derive.symbolic.form.matrices import disclosed
from derive.symbolic.form.poly import Kind, Poly, Unsupported, constant
from derive.symbolic.form.scope import facts, index, scope, unreached
from derive.symbolic.form.structure import may_invert
from derive.symbolic.form.substitute import substitute
from derive.symbolic.form.tensors import variable_head
from derive.symbolic.form.zero import numerator
from derive.symbolic.rewrite.goals import Zero
from derive.symbolic.rewrite.solver import ASSUMED, Solver

_HIGHEST_START = 8


def by_induction(goals: Sequence[Zero], solver: Solver, depth: int = 3) -> list[str] | None:
    """What a proof of all the goals at once used, if one is found."""
    goals = [replace(goal, entry=numerator(goal.entry)) for goal in goals]
    for k in _counters(goals, solver):
        with suppress(Unsupported):
            if (reasons := _on(k, goals, solver, depth)) is not None:
                kept = (reason for reason in reasons if reason != ASSUMED or solver.assumed)
                return list(dict.fromkeys([f"induction on {k.name}", *kept]))
    return None


def _counters(goals: Sequence[Zero], solver: Solver) -> Iterator[Poly]:
    atoms = [atom for goal in goals for atom in goal.entry.deep_atoms()]
    slots = [i.args[1] for atom in atoms if atom.kind is Kind.SUM for i in atom.args[1:]]
    slots += [atom.args[1] for atom in atoms if atom.kind is Kind.POWER]
    if any(zero.patterns for zero in solver.assumed) or any(a.kind is Kind.MEAN for a in atoms):
        slots += [arg for atom in atoms if atom.kind is Kind.VARIABLE for arg in atom.args]
    for atom in dict.fromkeys(a for slot in slots for a in slot.atoms()):
        name = atom.head.name
        if atom.kind is Kind.VARIABLE and not atom.args and name in facts().integers:
            sized = [a for a in atoms if any(name in size.names for size in a.head.axes)]
            # A vector without structure is a sequence, whose length may grow.
            plain = all(
                a.kind is Kind.VARIABLE and not facts().properties.get(a.head.name) for a in sized
            )
            if plain and not any(name in i.names for goal in goals for i in goal.places):
                yield atom.poly


def _on(k: Poly, goals: Sequence[Zero], solver: Solver, depth: int) -> list[str] | None:
    start = next((s for s in range(_HIGHEST_START, -1, -1) if facts().nonnegative(k - s)), None)
    if start is None:
        return None
    reasons: list[str] = []
    is_defined = _is_defined_from(start, k, goals)
    for value, hypotheses in ((constant(start), ()), (k + 1, goals)):
        explicit = not hypotheses and not any(goal.places for goal in goals)
        with scope(_facts_at(k, start, value), explicit=explicit):
            assumed = [moved for zero in solver.assumed if (moved := _moved(zero, k, value))]
            step, rest = Solver([*hypotheses, *assumed], solver.diagonalized), []
            for goal in goals:
                with nullcontext() if is_defined else unreached():
                    entry = substitute(goal.entry, {k.name: value})
                if not step.vanishes(replace(goal, entry=entry)):
                    rest.append(Zero(step.remainder))
            found = step.certified()
            if rest and found is not None:
                # The step of a nested sum is itself an identity between sums.
                deeper = Solver(assumed, solver.diagonalized)
                nested = depth and hypotheses and all(_sums_up_to(k, goal) for goal in rest)
                found = by_induction(rest, deeper, depth - 1) if nested else None
            if found is None:
                return None
            reasons += found
    return reasons


def _is_defined_from(start: int, k: Poly, goals: Sequence[Zero]) -> bool:
    """Whether the inverses exist at each smaller k too, where the statement promises nothing."""
    atoms = [a for goal in goals for a in goal.entry.deep_atoms() if k.name in a.names]
    inverted = [atom.args[0] for atom in atoms if atom.kind is Kind.INVERSE]
    if not inverted or any(atom.kind is Kind.ROOT for atom in atoms):
        return False
    with scope(_facts_at(k, start, k)):
        return all(may_invert(disclosed(whole)) for whole in inverted)


def _sums_up_to(k: Poly, goal: Zero) -> bool:
    sums = (atom for atom in goal.entry.deep_atoms() if atom.kind is Kind.SUM)
    return any(k.name in i.names for atom in sums for i in atom.args[1:])


def _facts_at(k: Poly, start: int, value: Poly) -> Facts:
    """Upper bounds on k hold for all smaller values too; whatever else mentions k is dropped."""
    known = facts()
    general = replace(
        known.copy(),
        bounds=[bound for bound in known.bounds if k.name not in bound[0].names],
        nonzeros={p for p in known.nonzeros if k.name not in p.names},
        invertibles={p for p in known.invertibles if k.name not in p.names},
    )
    general.learn(k - start, NOT_BELOW)
    for bound, _ in known.bounds:
        if k.name in bound.names and k.name not in (bound + k).names:
            general.learn(bound + k - value, NOT_BELOW)
    return general


def _moved(zero: Zero, k: Poly, value: Poly) -> Zero | None:
    """An assumption for a smaller value of k, if it follows from that for the real one."""
    shrinks = all(
        k.name not in i.names or k.name not in i.args[0].names | (i.args[1] - k).names
        for i in zero.patterns
    )
    unbounded = {i.name: index(variable_head("_end")(), i.args[0]) for i in zero.patterns}
    if not shrinks or any(
        k.name in p.names for p in (substitute(zero.entry, unbounded), *zero.places)
    ):
        return None
    new = {i.name: index(substitute(i.args[1], {k.name: value}), i.args[0]) for i in zero.patterns}
    return replace(zero, entry=substitute(zero.entry, new), patterns=tuple(new.values()))
