"""Expectations over the joint law: each variable is integrated out, children before parents."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import factorial

from derive.symbolic.form.matrices import Matrix
from derive.symbolic.form.poly import (
    ONE,
    Atom,
    Head,
    Kind,
    Monomial,
    Poly,
    Unsupported,
    as_poly,
    linearly,
    product,
    shared_head,
    split,
    total,
)
from derive.symbolic.form.scalars import HALF, delta, exp
from derive.symbolic.form.scope import facts, fresh_name, index
from derive.symbolic.form.substitute import substitute
from derive.symbolic.form.sums import summed
from derive.symbolic.form.tensors import variable_head
from derive.symbolic.moments.gaussian import (
    at_zero,
    column,
    entry_of,
    exponent_of,
    gradient,
    isserlis,
    over_all_space,
    under_sums,
)
from derive.symbolic.moments.laws import Distribution
from derive.symbolic.moments.waves import WAVES, as_exponentials, as_waves

Member = tuple[Poly, ...]
_MOST_MEMBERS = 6


@dataclass(frozen=True)
class RandomVariable:
    head: Head
    law: Callable[[Member], Distribution] | None = None  # None if arbitrary
    ranges: tuple[tuple[Poly, Poly], ...] = ()
    depends: frozenset[str] = frozenset()  # all that its law mentions, directly or not
    iid: bool = False
    chain: bool = False  # its members have laws of their own, or depend on each other

    def member(self, atom: Atom) -> Member:
        return atom.args[: len(self.ranges)]

    def any_member(self) -> list[Poly]:
        return [index(last, first) for first, last in self.ranges]


class Joint:
    def __init__(
        self,
        variables: Iterable[RandomVariable],
        independent: Sequence[tuple[frozenset[str], frozenset[str]]] = (),
    ) -> None:
        # A parent depends on less than its child does.
        ordered = sorted(variables, key=lambda v: -len(v.depends | {v.head.name}))
        self.variables = {variable.head.name: variable for variable in ordered}
        self.independent = independent

    def mean(self, poly: Poly) -> Poly:
        stuck: list[Poly] = []
        for name, variable in self.variables.items():
            if name in poly.names and variable.law:
                poly = self._eliminated(poly, variable, stuck)
        return under_sums(total([poly, *stuck]), set(self.variables), self._unevaluated)

    def given(self, poly: Poly, known: frozenset[str]) -> Poly:
        """Integrate out all but these variables, whose ancestors must be among them."""
        for name, variable in self.variables.items():
            if name in poly.names and name not in known:
                poly = integrated_out(poly, variable)
                if name in poly.names:
                    raise Unsupported("a chain of unknown length")
        return poly

    def _eliminated(self, poly: Poly, variable: RandomVariable, stuck: list[Poly]) -> Poly:
        def of_monomial(monomial: Monomial) -> Poly:
            try:
                return integrated_out(as_poly(monomial), variable)
            except Unsupported:
                return as_poly(monomial)

        poly = linearly(poly, of_monomial)
        stuck.append(poly.select(lambda m: bool(split(m, {variable.head.name})[0])))
        return poly - stuck[-1]

    def _unevaluated(self, monomial: Monomial) -> Poly:
        """An atom for a mean without a closed form, factored where independence allows."""
        names = frozenset(name for name in self.variables if name in as_poly(monomial).names)
        if not names:
            return ONE
        for left, right in self._independent_pairs(names):
            mine, others = split(monomial, left)
            if mine and others and names <= left | right and right.isdisjoint(as_poly(mine).names):
                return self.mean(as_poly(mine)) * self.mean(as_poly(others))
        depends = frozenset().union(*(self.variables[name].depends for name in names))
        depends = depends.difference(self.variables) | {f"~{name}" for name in names}
        head = shared_head(
            (self, names),
            lambda: Head(
                Kind.MEAN, "", lambda args: self.mean(args[0]), depends=depends, hides=names
            ),
        )
        variable = self.variables[min(names)]
        if len(names) == 1 and variable.iid:
            first = tuple(low for low, _ in variable.ranges)

            def moment(part: Monomial, _: Member) -> Poly:
                moved = {
                    variable.head.name: lambda args: variable.head(*first, *args[len(first) :])
                }
                return linearly(
                    substitute(as_poly(part), moved), lambda m: head.atom(as_poly(m)).poly
                )

            try:
                return _by_members(monomial, variable, moment)
            except Unsupported:
                pass
        return head.atom(as_poly(monomial)).poly

    def _independent_pairs(
        self, names: frozenset[str]
    ) -> Iterator[tuple[frozenset[str], frozenset[str]]]:
        yield from self.independent
        for name in sorted(names):
            alone = self.variables[name]
            if alone.law and alone.depends.isdisjoint(self.variables):
                others = frozenset(
                    n for n in names - {name} if name not in self.variables[n].depends
                )
                yield frozenset({name}), others


def integrated_out(poly: Poly, variable: RandomVariable) -> Poly:
    """The mean over one variable, or one family, with all the others held."""
    if (law := variable.law) is None:
        raise Unsupported("an arbitrary random variable")
    name = variable.head.name
    refuse_own_indices(poly, {name})
    if variable.chain:
        return under_sums(poly, {name}, lambda m: _down_the_chain(m, variable, _MOST_MEMBERS))

    def one_member(part: Monomial, member: Member) -> Poly:
        head = variable_head(fresh_name(), variable.head.axes)
        body = substitute(as_poly(part), {name: lambda args: head(*args[len(member) :])})
        return under_sums(body, {head.name}, lambda m: _moment(m, head, law(member)))

    def of_monomial(monomial: Monomial) -> Poly:
        if not monomial:
            return ONE
        if law(tuple(first for first, _ in variable.ranges)).name == "normal":
            try:
                return _normal_moment(monomial, variable, law)
            except Unsupported:
                pass
        return _by_members(monomial, variable, one_member)

    return under_sums(poly, {name}, of_monomial)


def refuse_own_indices(poly: Poly, names: set[str]) -> None:
    """An entry that the draw itself picks does not have the law of a fixed one."""
    draws = (a for a in poly.deep_atoms() if a.kind is Kind.VARIABLE and a.head.name in names)
    if any(not names.isdisjoint(arg.names) for atom in draws for arg in atom.args):
        raise Unsupported("an index that depends on the draw")


def _down_the_chain(monomial: Monomial, variable: RandomVariable, steps: int) -> Poly:
    """Integrate out the latest member, as long as its law is known. Earlier ones may remain."""
    poly, own = as_poly(monomial), variable.head
    members = list(dict.fromkeys(a.args[0] for a in poly.deep_atoms() if a.head is own))
    latest = [m for m in members if all(facts().positive(m - o) for o in members if o != m)]
    if not latest or not steps or any(name[0] == "$" for m in members for name in m.names):
        return poly
    head = variable_head(fresh_name(), own.axes)
    try:
        assert variable.law
        law = variable.law((latest[0],))
        parents = [a for p in law.parameters for v, _, _ in p.entries() for a in v.deep_atoms()]
        if not all(facts().positive(latest[0] - a.args[0]) for a in parents if a.head is own):
            return poly
        moved = substitute(
            poly, {own.name: lambda args: head(*args[1:]) if args[0] == latest[0] else own(*args)}
        )
        rest = integrated_out(moved, RandomVariable(head, lambda _: law))
    except Unsupported:
        return poly
    return under_sums(rest, {own.name}, lambda m: _down_the_chain(m, variable, steps - 1))


def _moment(monomial: Monomial, head: Head, law: Distribution) -> Poly:
    law.require_density()
    if law.name == "normal" and head.axes:
        return over_all_space(as_poly(monomial) * exp(law.log_density(column(head))), head)
    return law.moment(monomial, column(head)) if monomial else ONE


def _normal_moment(
    monomial: Monomial, variable: RandomVariable, law: Callable[[Member], Distribution]
) -> Poly:
    """A polynomial times exp(a linear form). The exponential only shifts the mean."""
    if any(atom.head.name in WAVES for atom, _ in monomial if atom.kind is Kind.FUNCTION):
        waves = as_exponentials(as_poly(monomial))
        return as_waves(
            under_sums(waves, {variable.head.name}, lambda m: _normal_moment(m, variable, law))
        )
    head, (exponent, rest) = variable.head, exponent_of(monomial)

    def tilt(member: Member) -> Matrix:
        slope = gradient(exponent, column(head, member))
        if any(head.name in entry.names for entry, _, _ in slope.entries()):
            raise Unsupported("not linear")
        return slope

    def mean(atom: Atom) -> Poly:
        centre, spread = law(member := variable.member(atom)).parameters
        return entry_of(centre + spread @ tilt(member) if exponent else centre, atom)

    def covariance(a: Atom, b: Atom) -> Poly:
        same = _same(variable.member(a), variable.member(b))
        return same and same * entry_of(law(variable.member(a)).parameters[1], a, b)

    result = isserlis(rest, mean, covariance)
    if not exponent:
        return result
    member = tuple(variable.any_member())
    (centre, spread), slope = law(member).parameters, tilt(member)
    each = (slope.T @ centre).scalar + (slope.T @ spread @ slope).scalar * HALF
    return result * exp(at_zero(exponent, head) + summed(each, member))


def _same(a: Member, b: Member) -> Poly:
    return product(delta(i - j) for i, j in zip(a, b, strict=True))


def _by_members(
    monomial: Monomial, variable: RandomVariable, moment: Callable[[Monomial, Member], Poly]
) -> Poly:
    """A mean over independent members. Joint cumulants vanish unless the members are the same."""
    groups: dict[Member, Monomial] = {}
    for atom, e in monomial:
        found = {variable.member(a) for a in atom.poly.deep_atoms() if a.head is variable.head}
        hidden = any(
            variable.head.name in a.head.depends
            for a in atom.poly.deep_atoms()
            if a.kind is Kind.OPAQUE
        )
        if hidden or len(found) != 1 or any(n[0] == "$" for i in min(found) for n in i.names):
            raise Unsupported("a factor that mixes members")
        member = found.pop()
        groups[member] = (*groups.get(member, ()), (atom, e))
    if len(groups) > _MOST_MEMBERS:
        raise Unsupported("too many members")

    def joint(members: list[Member], at: Member) -> Poly:
        return moment(tuple(f for member in members for f in groups[member]), at)

    def cumulant(block: list[Member]) -> Poly:
        same = product(_same(block[0], other) for other in block[1:])
        return same and same * total(
            product(joint(part, block[0]) for part in parts)
            * ((-1) ** (len(parts) - 1) * factorial(len(parts) - 1))
            for parts in _partitions(block)
        )

    return total(product(map(cumulant, parts)) for parts in _partitions(list(groups)))


def _partitions(items: list[Member]) -> Iterator[list[list[Member]]]:
    if not items:
        yield []
        return
    for parts in _partitions(items[1:]):
        yield [[items[0]], *parts]
        for k, part in enumerate(parts):
            yield [*parts[:k], [items[0], *part], *parts[k + 1 :]]
