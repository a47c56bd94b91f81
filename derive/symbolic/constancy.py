"""Showing that a difference, or a ratio, does not depend on the `wrt` names."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from derive.symbolic.form.facts import factored
from derive.symbolic.form.poly import Atom, Kind, Poly, total
from derive.symbolic.form.rings import cancelled
from derive.symbolic.form.scalars import log, reciprocal
from derive.symbolic.form.scope import facts
from derive.symbolic.order.domain import needs
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import conjuncts, dependencies
from derive.symbolic.rewrite.goals import Zero
from derive.symbolic.rewrite.solver import Solver
from derive.symbolic.translate.openness import is_open
from derive.symbolic.translate.translator import Translator
from derive.tree import Context, Expr, Op, free_names


def _tied(to: Translator) -> set[str]:
    """The other variables, functions and laws that assumed equations move along with `wrt`."""
    context, names = to.context, {v.name for v in to.context.wrt}
    movable = {name for name, v in context.variables.items() if not v.laws} - _extents(context)
    movable.update(context.functions)
    moving, waiting, reached = set(names), list(_equations(context)), set[str]()
    while equation := next((e for e in waiting if moving & to.depends(e)), None):
        waiting.remove(equation)
        reached |= movable & to.depends(equation)
        solved = [s.name for s in equation.args if s.op is Op.SYMBOL and s.name not in moving]
        moving.update(solved[:1] or reached)
        if solved and not _takes_up(solved[0], equation, context):
            moving |= reached
    # One member of a family takes the others with it.
    return (moving - names) | (reached & {v.name for v in context.wrt if v.args})


def _extents(context: Context) -> set[str]:
    """The sizes and ranges of the variables of `wrt`, which stay as they are."""
    own = [context.variables[v.name] for v in context.wrt if v.name in context.variables]
    ends = (end for v in own for span in v.ranges for end in (span.first, span.last))
    return set[str]().union(*(v.shape.letters for v in own), *map(free_names, ends))


def _takes_up(name: str, equation: Expr, context: Context) -> bool:
    """Whether the variable on one side can follow any change of the other side."""
    variable = context.variables.get(name)
    is_plain = variable is not None and not (variable.integer or variable.properties)
    return is_plain and sum(name in free_names(side) for side in equation.args) == 1


def _equations(context: Context) -> Iterator[Expr]:
    """Those that are assumed, also as one case of several or as a bound that leaves no room."""
    from derive.symbolic.obligations.freedom import unconstrained_names

    reals = {name for name, variable in context.variables.items() if not variable.integer}
    reals.update(context.functions)
    roomy = cache(lambda: unconstrained_names(Signs(context), {}))
    for known in conjuncts(context.assumptions):
        while known.op is Op.FOR_ALL:
            known = known.args[0]
        for part in known.args if known.op is Op.OR else (known,):
            own = reals & dependencies(part, context)
            is_loose = all(is_open(clause, context) for clause in (part, *needs(part)))
            is_tight = bool(own) and not is_loose and not own <= roomy()
            if part.name == "=" or (is_tight and part.op is not Op.INDEPENDENT):
                yield part


def _varies(to: Translator) -> Callable[[Atom], bool]:
    whole = {name for v in to.context.wrt if not v.args for name in (v.name, f"~{v.name}")}
    whole |= {name for tied in _tied(to) for name in (tied, f"~{tied}")}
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
