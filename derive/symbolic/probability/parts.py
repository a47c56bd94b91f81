"""Integration by parts over all of space, which moves a derivative off a density."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from derive.symbolic.form.derivative import by_entry
from derive.symbolic.form.poly import Atom, Kind, Monomial, Poly, as_poly, is_natural
from derive.symbolic.form.scope import facts
from derive.symbolic.probability.marginals import Marginals, marginal_of
from derive.symbolic.probability.runs import Run, Runs
from derive.symbolic.translate.translator import Translator
from derive.tree import Expr, Op, build

_SMOOTH = (Kind.VARIABLE, Kind.APPLY, Kind.DENSITY, Kind.EXP, Kind.SUM, Kind.MATRIX)


def by_parts(monomial: Monomial, over: Runs, marginals: Marginals, to: Translator) -> Poly | None:
    """An integrand with the same integral: -p h' for p' h, where h holds only ratios of others."""
    for atom, e in monomial:
        if e != 1 or not (marginal := marginal_of(atom)):
            continue
        rest = tuple(factor for factor in monomial if factor[0] is not atom)
        for place, (name, entry) in enumerate(marginal.slopes):
            domain = marginals.variables.domains.get(name)
            if not domain or Run(name) not in over or domain.is_family or domain.is_discrete:
                continue
            if Run(name) not in marginal.own:  # a density need not fall off in its condition
                continue
            others = [(m.line, k) for a, k in rest if name in a.names and (m := marginal_of(a))]
            is_balanced = all(
                line != marginal.line and not sum(k for other, k in others if other == line)
                for line, _ in others
            )
            is_endless = (domain.low, domain.high) == (None, None)
            if is_endless and is_balanced and is_smooth(as_poly(rest), name):
                slopes = marginal.slopes[:place] + marginal.slopes[place + 1 :]
                slope = by_entry(as_poly(rest), to.head(name, domain.shape).atom(*entry))
                return -marginals.of(replace(marginal, slopes=slopes)) * slope
    return None


def summands(integral: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Each term of a mean's or a total's body, with the sum of the others."""
    body = integral.args[0]
    if integral.op in (Op.TOTAL, Op.EXPECTATION_UNDER) and body.op is Op.ADD:
        for place, term in enumerate(body.args):
            yield term, build.add(*body.args[:place], *body.args[place + 1 :])


def integrability(integral: Expr, term: Expr) -> Expr:
    """The given line that lets a term be integrated apart from the others."""
    term = term.args[0] if term.op is Op.NEG else term
    size = build.function("abs", term) if term.shape.is_scalar else Expr(Op.NORM, (term,), name="2")
    mass = Expr(integral.op, (size, *integral.args[1:]), name=integral.name)
    return build.relation("<", mass, build.INFINITY)


def is_smooth(poly: Poly, name: str) -> bool:
    def is_fine(atom: Atom) -> bool:
        if atom.kind in (Kind.LOG, Kind.BASE):
            is_regular = facts().positive(atom.args[0])
        else:
            is_regular = atom.kind in _SMOOTH or atom.head.name in ("sin", "cos")
        return is_regular and all(is_smooth(arg, name) for arg in atom.args)

    return all(
        is_fine(atom) and (is_natural(e) or facts().positive(atom.poly))
        for monomial in poly.terms
        for atom, e in monomial
        if name in atom.names
    )
