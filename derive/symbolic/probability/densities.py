"""Translation rules for densities and for what is integrated against them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from derive.symbolic.form.cases import decide_nonnegative
from derive.symbolic.form.matrices import Matrix, kept, scalar
from derive.symbolic.form.poly import (
    ONE,
    Atom,
    Kind,
    Monomial,
    Poly,
    Unsupported,
    as_poly,
    linear_in,
)
from derive.symbolic.form.rings import cancelled
from derive.symbolic.form.scalars import exp, reciprocal
from derive.symbolic.form.scope import facts, fresh_name
from derive.symbolic.form.substitute import map_atoms
from derive.symbolic.form.tensors import variable_head
from derive.symbolic.probability.domains import divides_by_no_mass, domain_of
from derive.symbolic.probability.integrals import Integrals
from derive.symbolic.probability.marginals import Marginal, Marginals
from derive.symbolic.probability.named import NamedDensities
from derive.symbolic.probability.parts import by_parts, integrability, summands
from derive.symbolic.probability.products import as_exponentials, product_of, with_logarithms_split
from derive.symbolic.probability.runs import Run, Runs, is_proper, joined, may_meet, minus
from derive.symbolic.probability.sources import Source, find_source, independence_in
from derive.symbolic.probability.variables import Variables
from derive.symbolic.translate.calculus import running, worked_out
from derive.symbolic.translate.premises import RULES
from derive.symbolic.translate.random import distribution
from derive.symbolic.translate.translator import Translator
from derive.tree import Expr, Op, build, free_names, substitute, walk


class Calculus:
    """One calculation with densities. Named ones are written out only if `explicit`."""

    def __init__(self, to: Translator, names: frozenset[str], explicit: bool) -> None:
        self.to, self.context, self.explicit = to, to.context, explicit
        # A case that holds for one value of a variable says nothing of an integral over it.
        facts().parameters -= names
        declared = (self.context.variables[name] for name in sorted(names))
        self.variables = Variables({v.name: domain_of(v, names, to) for v in declared})
        self.named = NamedDensities(self.variables, to)
        self.integrals = Integrals(self.variables, self._closed_form)
        self.marginals = Marginals(self.integrals, self._entry)
        self._open: list[int] = []
        self._constants: dict[Atom, Poly] = {}
        self._is_by_parts = False
        for clause in self.context.assumptions:
            with suppress(Unsupported):
                self.marginals.independences += independence_in(clause, self.source)

    def _closed_form(self, monomial: Monomial, over: Runs) -> Poly | None:
        if (moved := by_parts(monomial, over, self.marginals, self.to)) is not None:
            self._is_by_parts = True
            return self.integrals.of(moved, over)
        if self.explicit and (found := self.named.integrate_one(monomial, over)):
            return self.integrals.of(*found)
        if self.explicit and (lower := self.named.by_stein(monomial, over)) is not None:
            self._is_by_parts = True
            return self.integrals.of(lower, over)
        return self.named.without_densities(monomial, over)

    def _entry(self, run: Run) -> tuple[Poly, list[Poly]]:
        ((entry, row, column),) = self.named.point(run).entries()
        return entry, [*row.indices, *column.indices]

    def runs(self, to: Translator, items: Expr) -> Runs:
        found: list[Run] = []
        for item in items.args:
            if item.name not in self.variables.domains or item.name in to.bound:
                raise Unsupported("a density of a bound variable")
            ends = [to.scalar(end) for end in item.args]
            run = Run(item.name, *ends[:1], *ends[-1:])
            if not is_proper(run) or may_meet([run], found):
                raise Unsupported("variables that may overlap")
            found.append(run)
        return joined(found)

    def source(self, node: Expr, to: Translator | None = None) -> Source:
        to = to or self.to
        own, given = (self.runs(to, side) for side in node.args[:2])
        if may_meet(own, given):
            raise Unsupported("a variable on both sides of the bar")
        values = [kept(to(parameter)) for parameter in node.args[2].args]
        return find_source(node.name, own, given, values, self.to, self.runs)

    def density(self, to: Translator, node: Expr) -> Matrix:
        if not self.runs(to, node.args[0]):
            return scalar(ONE)
        source = self.source(node, to)
        joint = self._marginal(source, source.own + source.given)
        return scalar(
            joint * reciprocal(self._marginal(source, source.given)) if source.given else joint
        )

    def _marginal(self, source: Source, own: Runs) -> Poly:
        line = self.context.densities[source.line]
        if line.definition is None:
            name = line.head.name.partition("#")[0]
            return self.marginals.of(
                Marginal(
                    source.line, name, source.member, own, source.conditions, source.parameters
                )
            )
        if source.line in self._open or (rest := minus(source.variables, own)) is None:
            raise Unsupported("this marginal")
        self._open.append(source.line)
        try:
            return self.integral(source.to.scalar(line.definition), rest)
        finally:
            self._open.pop()

    def integral(self, body: Poly, over: Runs) -> Poly:
        """What is known of a variable's present value must be no more than its range."""
        names = {run.name for run in over}
        for known in (*(bound for bound, _ in facts().bounds), *facts().nonzeros) if over else ():
            if not names.isdisjoint(known.names) and not self._is_range(known):
                raise Unsupported("an integral over a variable that the statement restricts")
        if any(
            self.context.variables[n].random or self.context.variables[n].properties for n in names
        ):
            raise Unsupported("a total over this variable")
        has_fraction = over and any(atom.kind is Kind.BASE for atom in body.atoms())
        body = _cancelled(body) if has_fraction else body
        whole = self.integrals.of(body, over)
        if self._is_by_parts and self._has_cancelled(body, over, whole):
            raise Unsupported("a boundary term that may not vanish")
        return whole

    def _has_cancelled(self, body: Poly, over: Runs, whole: Poly) -> bool:
        """Whether integrals of its terms cancel, so that nothing says that they converge.

        The boundary term of p h vanishes if the integrals of p' h and of p h' each converge. That
        their sum's does is not enough: p h may be tanh.
        """
        parts = (self.integrals.of(as_poly(monomial), over) for monomial in body.terms)
        lost = (as_poly(m) for part in parts for m in part.terms if m not in whole.terms)
        return any(atom.kind is Kind.INTEGRAL for poly in lost for atom in poly.deep_atoms())

    def _is_range(self, bound: Poly) -> bool:
        for atom in bound.atoms():
            domain = self.variables.domains.get(atom.head.name)
            if domain and atom.kind is Kind.VARIABLE and (line := linear_in(bound, atom)):
                end = -line[1] * line[0]
                outward = domain.low if line[0] == ONE else domain.high if line[0] == -ONE else None
                is_looser = outward is not None and facts().nonnegative((outward - end) * line[0])
                return is_looser or (line[0].value in (1, -1) and end in (domain.low, domain.high))
        return all(atom.head.positive for atom in bound.atoms()) and len(bound.terms) == 1

    def total(self, to: Translator, node: Expr) -> Matrix:
        names = {item.name for item in node.args[1].args}
        if not names or not names <= self.variables.domains.keys() - to.bound.keys():
            return RULES[node.op](to, node)
        over = self.runs(to, node.args[1])
        if any(not names.isdisjoint(e.names) for m in to.bound.values() for e, _, _ in m.entries()):
            raise Unsupported("a bound value that the integral would capture")
        if node.op is Op.EXPECTATION_UNDER and divides_by_no_mass(node, to):
            raise Unsupported("an outcome that may be impossible and have no value")
        for term, others in summands(node):
            if integrability(node, term) in self.context.assumptions:
                return to(build.add(*(node.with_args((u, *node.args[1:])) for u in (term, others))))
        return worked_out(to(integrand(node)).map(lambda entry: self.integral(entry, over)))

    def with_limits(self, to: Translator, node: Expr) -> Matrix:
        """A sum or an integral whose limits are its variable's whole range is a total."""
        body, variable, *ends = node.args
        name = variable.name.partition("#")[0]
        domain = self.variables.domains.get(name)
        inside = (
            item for n in walk(body) if n.op is Op.DENSITY for s in n.args[:2] for item in s.args
        )
        if not domain or variable not in inside or name in free_names(body):
            return RULES[node.op](to, node)
        endless = (build.neg(build.INFINITY), build.INFINITY)
        limits = [None if a == b else to.scalar(a) for a, b in zip(ends, endless, strict=True)]
        if limits != [domain.low, domain.high] or domain.is_discrete != (node.op is Op.SUM):
            raise Unsupported("a part of a density's range")
        own = build.symbol(name)
        return to(
            Expr(Op.TOTAL, (substitute(body, {variable.name: own}), build.group(own)), node.shape)
        )

    def pdf(self, to: Translator, node: Expr) -> Matrix:
        point = node.args[0]
        if point.op is Op.SYMBOL and point.name in self.variables.domains.keys() - to.bound.keys():
            (run,) = self.runs(to, build.group(point))
            if (atom := self.named.of(run, distribution(to, node.args[1]))) is not None:
                return scalar(atom)
        return RULES[Op.PDF](to, node)

    def product(self, to: Translator, node: Expr) -> Matrix:
        body, variable, first, last = node.args
        if build.INFINITY in walk(node) or not any(
            n.op in (Op.DENSITY, Op.PDF) for n in walk(body)
        ):
            return RULES[Op.PRODUCT](to, node)
        if not decide_nonnegative(count := to.scalar(last) - to.scalar(first) + 1) or not count:
            return scalar(ONE)
        inner, i = running(to, variable, first, last)
        return scalar(product_of(inner.scalar(body), i))

    def function(self, to: Translator, node: Expr) -> Matrix:
        result = RULES[Op.FUNCTION](to, node)
        if node.name != "log":
            return result
        result = result.map(with_logarithms_split)
        if self.explicit:
            result = result.map(lambda entry: self.named.written_out(entry, only_logarithms=True))
        return worked_out(result)

    def finished(self, poly: Poly) -> Poly:
        """The form in which two sides are compared."""
        poly = as_exponentials(poly)
        if self.explicit:
            poly = self.named.written_out(poly)
        members = [v for v in self.context.wrt if v.args and v.name in self.variables.domains]
        return map_atoms(poly, lambda atom: self._constant(atom, members)) if members else poly

    def _constant(self, atom: Atom, members: Sequence[Expr]) -> Poly:
        """A new symbol for a density of other members than those that vary."""
        inner = atom.args[0].atom if atom.kind is Kind.LOG else atom
        if not inner or not inner.head.positive or inner.kind not in (Kind.DENSITY, Kind.INTEGRAL):
            return atom.poly
        others = {v.name for v in self.context.wrt if v not in members}
        varying = tuple(run for v in members for run in self.runs(self.to, build.group(v)))
        if self.variables.touches(inner, varying) or not others.isdisjoint(inner.names):
            return atom.poly
        logarithm = self._constants.setdefault(inner, variable_head(fresh_name())())
        return exp(logarithm) if atom is inner else logarithm


def _cancelled(poly: Poly) -> Poly:
    """A mixture is cancelled against itself before the integral splits it into terms."""
    simpler = cancelled(poly)
    return simpler if all(atom.kind is not Kind.BASE for atom in simpler.atoms()) else poly


def integrand(node: Expr) -> Expr:
    first = node.args[0]
    if node.op is Op.TOTAL:
        return first
    if node.op is Op.EXPECTATION_UNDER:
        return build.mul(node.args[2], first)
    logarithm = build.function("log", first)
    if node.op is Op.ENTROPY:
        return build.mul(first, build.neg(logarithm))
    return build.mul(first, build.sub(logarithm, build.function("log", node.args[2])))
