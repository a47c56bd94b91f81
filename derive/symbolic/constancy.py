"""Showing that a difference, or a ratio, does not depend on the `wrt` names."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from derive.symbolic.form.facts import factored
from derive.symbolic.form.poly import Atom, Kind, Poly, total
from derive.symbolic.form.rings import cancelled
from derive.symbolic.form.scalars import log, reciprocal
from derive.symbolic.form.scope import facts
from derive.symbolic.rewrite.goals import Zero
from derive.symbolic.rewrite.solver import Solver
from derive.symbolic.translate.translator import Translator


def _varies(to: Translator) -> Callable[[Atom], bool]:
    whole = {name for v in to.context.wrt if not v.args for name in (v.name, f"~{v.name}")}
    members = [(v.name, [to.scalar(i) for i in v.args]) for v in to.context.wrt if v.args]

    def may_be(atom: Atom, name: str, indices: list[Poly]) -> bool:
        if atom.kind is not Kind.VARIABLE:
            return name in atom.head.depends | atom.head.hides
        same = not any(facts().nonzero(a - b) for a, b in zip(atom.args, indices, strict=False))
        return atom.head.name == name and same

    return lambda atom: (
        not whole.isdisjoint(atom.names)
        or any(may_be(inner, *member) for member in members for inner in atom.poly.deep_atoms())
    )


def varying_part(to: Translator) -> Callable[[Poly], Poly]:
    varies = _varies(to)

    def part(poly: Poly) -> Poly:
        found = poly.select(lambda monomial: any(varies(atom) for atom, _ in monomial))
        if any(atom.kind is Kind.BASE and varies(atom) for atom in found.atoms()):
            found = cancelled(found).select(lambda monomial: any(varies(a) for a, _ in monomial))
        return found

    return part


def constant_ratio(pairs: Sequence[tuple[Zero, Zero]], solver: Solver, to: Translator) -> bool:
    varies = _varies(to)
    if len(pairs) > 1 or not all(side.entry for side in pairs[0]):
        return False
    ((a, b),) = pairs
    scale, parts = factored(cancelled(a.entry * reciprocal(b.entry)))
    places = {i.name for i in a.places}
    moving = [
        (p, e) for p, e in parts if any(map(varies, p.atoms())) or not places.isdisjoint(p.names)
    ]
    # What the left side divides by is not zero; what the right side multiplies by may be.
    divisors = {p for p, e in factored(cancelled(a.entry))[1] if e < 0}
    fixed = (p for p, e in parts if (p, e) not in moving)
    if not scale or not all(facts().nonzero(p) or p in divisors for p in fixed):
        return False
    # What varies must keep its sign; then its logarithm decides.
    if not all(
        e % 2 == 0 or e.denominator > 1 or facts().positive(p) or facts().positive(-p)
        for p, e in moving
    ):
        return False
    logs = total(log(p) * e for p, e in moving)
    return places.isdisjoint(logs.names) and solver.vanishes(Zero(logs), varying_part(to))
