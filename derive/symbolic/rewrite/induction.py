"""Induction on a whole number that ends a sum, counts a power or indexes a recursion."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from derive.symbolic.form.facts import NOT_BELOW
from derive.symbolic.form.poly import Kind, Poly, Unsupported, constant
from derive.symbolic.form.scope import facts, index, scope
from derive.symbolic.form.substitute import substitute
from derive.symbolic.form.tensors import variable_head
from derive.symbolic.form.zero import numerator
from derive.symbolic.rewrite.solver import Solver, Zero

_HIGHEST_START = 8


def by_induction(goal: Zero, solver: Solver, depth: int = 3) -> list[str] | None:
    """What a proof by induction used, if one is found."""
    goal = replace(goal, entry=numerator(goal.entry))
    for k in _counters(goal, solver):
        try:
            if (reasons := _on(k, goal, solver, depth)) is not None:
                return list(dict.fromkeys([f"induction on {k.name}", *reasons]))
        except Unsupported:
            continue
    return None


def _counters(goal: Zero, solver: Solver) -> Iterator[Poly]:
    atoms, recursive = list(goal.entry.deep_atoms()), any(z.patterns for z in solver.assumed)
    slots = [i.args[1] for atom in atoms if atom.kind is Kind.SUM for i in atom.args[1:]]
    slots += [atom.args[1] for atom in atoms if atom.kind is Kind.POWER]
    slots += [
        arg for atom in atoms if atom.kind is Kind.VARIABLE and recursive for arg in atom.args
    ]
    for atom in dict.fromkeys(a for slot in slots for a in slot.atoms()):
        name = atom.head.name
        if atom.kind is Kind.VARIABLE and not atom.args and name in facts().integers:
            sized = [a for a in atoms if any(name in size.names for size in a.head.axes)]
            # A vector without structure is a sequence, whose length may grow.
            plain = all(
                a.kind is Kind.VARIABLE and not facts().properties.get(a.head.name) for a in sized
            )
            if plain and not any(name in i.names for i in goal.places):
                yield atom.poly


def _on(k: Poly, goal: Zero, solver: Solver, depth: int) -> list[str] | None:
    known = facts()
    start = next((s for s in range(_HIGHEST_START, -1, -1) if known.nonnegative(k - s)), None)
    if start is None:
        return None
    # Upper bounds on k hold for all smaller values too; whatever else mentions k is dropped.
    upper = [b for b, _ in known.bounds if k.name in b.names and k.name not in (b + k).names]
    general = replace(
        known.copy(),
        bounds=[bound for bound in known.bounds if k.name not in bound[0].names],
        nonzeros={p for p in known.nonzeros if k.name not in p.names},
        invertibles={p for p in known.invertibles if k.name not in p.names},
    )
    reasons: list[str] = []
    for value in (constant(start), k + 1):
        inner = general.copy()
        inner.learn(k - start, NOT_BELOW)
        for bound in upper:
            inner.learn(bound + k - value, NOT_BELOW)
        with scope(inner, explicit=value.value is not None and not goal.places):
            assumed = [z for zero in solver.assumed if (z := _moved(zero, k, value))]
            case = replace(goal, entry=substitute(goal.entry, {k.name: value}))
            if value.value is None:
                assumed.append(goal)
            step = Solver(assumed, solver.diagonalized)
            found = step.certified() if step.vanishes(case) else None
            if found is None and depth and value.value is None:
                plain = Solver(assumed[:-1], solver.diagonalized)
                if not any(a.kind is Kind.SUM for a in step.remainder.deep_atoms()):
                    return None
                found = by_induction(Zero(step.remainder), plain, depth - 1)
                found = found if step.certified() is not None else None
            if found is None:
                return None
            reasons += [reason for reason in found if reason != "the assumptions" or solver.assumed]
    return reasons


def _moved(zero: Zero, k: Poly, value: Poly) -> Zero | None:
    """An assumption for a smaller value of k, if it follows from that for the real one."""
    ends = {i.name: index(substitute(i.args[1], {k.name: value}), i.args[0]) for i in zero.patterns}
    growing = all(
        k.name not in i.args[0].names
        and (k.name not in i.names or k.name not in (i.args[1] - k).names)
        for i in zero.patterns
    )
    entry = substitute(
        zero.entry, {i.name: index(variable_head("_end")(), i.args[0]) for i in zero.patterns}
    )
    if not growing or k.name in entry.names or any(k.name in i.names for i in zero.places):
        return None
    return replace(zero, entry=substitute(zero.entry, ends), patterns=tuple(ends.values()))
