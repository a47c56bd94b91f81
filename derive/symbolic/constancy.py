"""Showing that a difference, or a ratio, does not depend on the `wrt` names."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from derive.symbolic.form.poly import Atom, Kind, Poly, as_poly, total
from derive.symbolic.form.rings import cancelled, content, factors
from derive.symbolic.form.scalars import log, reciprocal
from derive.symbolic.form.scope import facts
from derive.symbolic.order.terms import AVERAGES, conjuncts, contains
from derive.symbolic.rewrite.goals import Zero
from derive.symbolic.rewrite.solver import Solver
from derive.symbolic.translate.translator import Translator
from derive.tree import Context, Expr, Op, free_names


def _tied(names: set[str], context: Context) -> set[str]:
    """The other variables that assumed equations move when these move."""
    reals = {v.name for v in context.variables.values() if not v.integer}
    moving = set(names)
    equations = list(filter(None, map(_equation, conjuncts(context.assumptions))))
    for _ in equations:
        for equation in equations:
            if moving & free_names(equation):
                solved = [s for s in equation.args if s.op is Op.SYMBOL and s.name not in names]
                moving |= {solved[0].name} if solved else reals & free_names(equation)
    return moving - names


def _equation(statement: Expr) -> Expr | None:
    while statement.op is Op.FOR_ALL:
        statement = statement.args[0]
    is_equation = statement.op is Op.RELATION and statement.name == "="
    return statement if is_equation and not contains(statement, {*AVERAGES, Op.DENSITY}) else None


def _varies(to: Translator) -> Callable[[Atom], bool]:
    whole = {name for v in to.context.wrt if not v.args for name in (v.name, f"~{v.name}")}
    whole |= _tied(whole, to.context)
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
    scale, powers, rest = content(cancelled(a.entry * reciprocal(b.entry)))
    parts = [
        (as_poly(((atom, 1),)) if atom.kind is not Kind.BASE else atom.args[0], e)
        for atom, e in powers.items()
    ]
    parts += factors(rest)[1]
    places = {i.name for i in a.places}
    moving = [
        (p, e) for p, e in parts if any(map(varies, p.atoms())) or not places.isdisjoint(p.names)
    ]
    if not scale or not all(facts().nonzero(p) or e < 0 for p, e in parts if (p, e) not in moving):
        return False
    # What varies must keep its sign; then its logarithm decides.
    if not all(
        e % 2 == 0 or e.denominator > 1 or facts().positive(p) or facts().positive(-p)
        for p, e in moving
    ):
        return False
    logs = total(log(p) * e for p, e in moving)
    return places.isdisjoint(logs.names) and solver.vanishes(Zero(logs), varying_part(to))
