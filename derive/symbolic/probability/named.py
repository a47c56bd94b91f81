"""Named densities as atoms that integrate to 1, and the closed forms of integrals against them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from derive.symbolic.form.matrices import ONLY, Matrix, at, disclosed, enclosed, scalar
from derive.symbolic.form.poly import (
    ONE,
    Atom,
    Head,
    Kind,
    Monomial,
    Poly,
    Unsupported,
    as_poly,
    is_natural,
    term,
)
from derive.symbolic.form.scalars import exp
from derive.symbolic.form.scope import facts, fresh_name, index
from derive.symbolic.form.substitute import substitute
from derive.symbolic.form.sums import summed
from derive.symbolic.form.tensors import variable_head
from derive.symbolic.moments.expectation import RandomVariable, integrated_out
from derive.symbolic.moments.gaussian import gradient, over_all_space
from derive.symbolic.moments.integrals import integral, new_variable
from derive.symbolic.moments.laws import Distribution
from derive.symbolic.probability.parts import is_smooth
from derive.symbolic.probability.products import replaced_inside
from derive.symbolic.probability.runs import Run, Runs, are_apart, is_within, may_meet, minus
from derive.symbolic.probability.variables import Density, Variables
from derive.symbolic.translate.translator import Translator
from derive.tree import Expr, Op
from derive.tree.laws import DISCRETE, LAWS

_UNKNOWN = (Kind.DENSITY, Kind.PRODUCT, Kind.INTEGRAL, Kind.OPAQUE)


@dataclass(frozen=True)
class _Named(Density):
    """The arguments are the member's index and the law's parameters."""

    law: str
    variable: str

    def own(self, atom: Atom) -> Runs:
        return (Run(self.variable, atom.args[0], atom.args[0]),)

    def given(self, atom: Atom) -> Runs:
        return ()

    def fixed(self, atom: Atom) -> frozenset[str]:
        return frozenset()

    def keeping(self, atom: Atom, runs: Runs) -> Poly:
        return atom.poly if runs else ONE

    def distribution(self, atom: Atom) -> Distribution:
        parts = (disclosed(a) if a.is_a(Kind.MATRIX) else scalar(a) for a in atom.args[1:])
        return Distribution(self.law, tuple(parts))


def _named(atom: Atom | None) -> _Named | None:
    return atom.head.payload if atom and isinstance(atom.head.payload, _Named) else None


class NamedDensities:
    def __init__(self, variables: Variables, to: Translator) -> None:
        self.variables, self.to = variables, to
        self._heads: dict[_Named, Head] = {}

    def point(self, run: Run) -> Matrix:
        """The value of a single member."""
        domain = self.variables.domains[run.name]
        head = self.to.head(run.name, domain.shape)
        return self.to.tensor(head, domain.shape, *[run.first] * domain.is_family)

    def of(self, run: Run, law: Distribution) -> Poly | None:
        """None unless the law's support is the variable's range."""
        domain = self.variables.domains[run.name]
        if not LAWS[law.name].is_box or domain.is_discrete != (law.name in DISCRETE):
            return None
        if law.support != (domain.low, domain.high) or not law.is_positive:
            return None
        named = _Named(law.name, run.name)
        if named not in self._heads:
            self._heads[named] = Head(
                Kind.DENSITY,
                f"{law.name} {run.name}",
                depends=frozenset({run.name}),
                payload=named,
                positive=True,
                derivative=lambda atom, by: atom.poly * by.of(self._logarithm(atom)),
                render=self._rendered,
            )
        parameters = (p.scalar if p.is_scalar else enclosed(p) for p in law.parameters)
        return self._heads[named](run.first, *parameters)

    def _rendered(self, atom: Atom, render: Callable[[Poly], Expr]) -> Expr:
        named = _named(atom)
        assert named
        (point,) = self.variables.rendered(named.own(atom), render).args
        law = Expr(Op.DISTRIBUTION, map(render, atom.args[1:]), point.shape, named.law)
        return Expr(Op.PDF, (point, law))

    def _logarithm(self, atom: Atom) -> Poly:
        named = _named(atom)
        assert named
        return named.distribution(atom).log_density(self.point(named.own(atom)[0]))

    def _formula(self, atom: Atom) -> Poly:
        named = _named(atom)
        assert named
        if named.law != "categorical":
            return exp(self._logarithm(atom))
        (chances,) = named.distribution(atom).parameters
        return chances.entry(at(chances.rows, self.point(named.own(atom)[0]).scalar), ONLY)

    def written_out(self, poly: Poly, *, only_logarithms: bool = False) -> Poly:
        """With each named density's formula in its place, outside integrals and products."""

        def image(atom: Atom) -> Poly:
            if atom.kind is Kind.LOG and (inner := atom.args[0].atom) and _named(inner):
                return self._logarithm(inner)
            is_wanted = _named(atom) and not only_logarithms
            return self._formula(atom) if is_wanted else atom.poly

        def has_named(atom: Atom) -> bool:
            return atom.kind not in _UNKNOWN and any(map(_named, atom.poly.deep_atoms()))

        return replaced_inside(poly, image, has_named)

    def integrate_one(self, monomial: Monomial, over: Runs) -> tuple[Poly, Runs] | None:
        """The closed form of the integral over one member, and what is left to integrate over."""
        weights = [(atom, named) for atom, e in monomial if e == 1 and (named := _named(atom))]
        parents = self.variables.uses(*(arg for atom, _ in weights for arg in atom.args))
        weights.sort(
            key=lambda pair: not all(are_apart(pair[1].own(pair[0])[0], p) for p in parents)
        )
        for atom, named in weights:
            (run,) = own = named.own(atom)
            is_own_parent = not all(are_apart(run, p) for p in self.variables.uses(*atom.args))
            if is_own_parent or not is_within(own, over) or (left := minus(over, own)) is None:
                continue
            inside = tuple(f for f in monomial if self.variables.touches(f[0], own))
            with suppress(Unsupported):
                rest = as_poly(tuple(f for f in inside if f[0] is not atom))
                head, body = self._renamed(self.written_out(rest), run)
                law = named.distribution(atom)
                if law.name in DISCRETE:
                    facts().integers |= {head.name}
                mean = integrated_out(body, RandomVariable(head, lambda _, law=law: law))  # type: ignore[misc]
                return mean * as_poly(tuple(f for f in monomial if f not in inside)), left
        return None

    def by_stein(self, monomial: Monomial, over: Runs) -> Poly | None:
        """An integrand of lower degree, by E[z h(z)] = mean E[h] + covariance E[∇h]."""
        for weight, e in monomial:
            named = _named(weight)
            if (
                not named
                or e != 1
                or named.law != "normal"
                or not is_within(named.own(weight), over)
            ):
                continue
            own, name = named.own(weight), named.variable
            inside = [
                f for f in monomial if f[0] is not weight and self.variables.touches(f[0], own)
            ]
            is_own_parent = may_meet(own, self.variables.uses(*weight.args))
            if is_own_parent or any(atom.kind is Kind.DENSITY for atom, _ in inside):
                continue
            for atom, k in inside:
                is_entry = atom.kind is Kind.VARIABLE and self.variables.uses(atom.poly) == [*own]
                if is_entry and atom.head.name == name and is_natural(k):
                    rest = term([*inside, (atom, -1)])
                    if not is_smooth(rest, name):
                        break
                    mean, spread = named.distribution(weight).parameters
                    lean = mean.map(rest.__mul__) + spread @ gradient(rest, self.point(own[0]))
                    place = at(lean.rows, atom.args[-1] if atom.head.axes else ONE)
                    others = as_poly(tuple(f for f in monomial if f not in inside))
                    return lean.entry(place, ONLY) * others
        return None

    def _renamed(self, body: Poly, run: Run) -> tuple[Head, Poly]:
        """The body in a new variable in the place of one member."""
        domain = self.variables.domains[run.name]
        head = variable_head(fresh_name(), self.to.axes(domain.shape))
        return head, self._replaced(body, run, lambda args: head(*args))

    def _replaced(self, body: Poly, run: Run, value: Callable[[tuple[Poly, ...]], Poly]) -> Poly:
        domain = self.variables.domains[run.name]
        old = self.to.head(run.name, domain.shape)

        def member(args: tuple[Poly, ...]) -> Poly:
            if not domain.is_family or args[0] == run.first:
                return value(args[domain.is_family :])
            if not facts().nonzero(args[0] - run.first):
                raise Unsupported("members that may be the same")
            return old(*args)

        return substitute(body, {run.name: member})

    def without_densities(self, monomial: Monomial, over: Runs) -> Poly | None:
        """A plain sum, or an integral of known functions."""
        body = as_poly(monomial)
        if len(over) > 1 or over[0].first != over[0].last:
            return None
        (run,), domain = over, self.variables.domains[over[0].name]
        with suppress(Unsupported):
            if domain.is_discrete and domain.low is not None and domain.high is not None:
                i = index(domain.high, domain.low)
                return summed(self._replaced(body, run, lambda _: i), [i])
            if (
                not domain.is_discrete
                and domain.shape.is_scalar
                and (domain.low, domain.high) != (None, None)
            ):
                x = new_variable(domain.low, domain.high)
                return integral(self._replaced(body, run, lambda _: x), x, domain.low, domain.high)
            if not domain.is_discrete and (domain.low, domain.high) == (None, None) and monomial:
                head, renamed = self._renamed(body, run)
                return over_all_space(renamed, head)
        return None
