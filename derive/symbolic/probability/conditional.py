"""Conditional expectations of arbitrary random variables: the tower rule and independence."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations
from itertools import product as choices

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
    linear_in,
    split,
)
from derive.symbolic.form.scalars import reciprocal
from derive.symbolic.form.scope import spend
from derive.symbolic.form.substitute import substitute
from derive.symbolic.moments.expectation import Joint
from derive.symbolic.moments.gaussian import under_sums
from derive.symbolic.probability.independence import Independences, Names
from derive.tree import Expr, Op, build


def _conditions(atom: Atom) -> Names | None:
    payload = atom.head.payload
    return payload if atom.kind is Kind.MEAN and isinstance(payload, frozenset) else None


class Conditionals:
    def __init__(self, joint: Joint, independences: Independences) -> None:
        self.joint, self.independences = joint, independences
        self.random = frozenset(joint.variables)
        self._heads: dict[tuple[Names, Names], Head] = {}
        # Conditional moments that assumptions give, for all values of some entry indices.
        self._known: list[tuple[Atom, Poly, list[Poly]]] = []

    def assume_zero(self, matrix: Matrix) -> None:
        for entry, row, column in matrix.entries():
            atoms = [atom for atom in entry.atoms() if _conditions(atom)]
            for atom in sorted(atoms, key=lambda a: -sum(e for m in a.args[0].terms for _, e in m)):
                line, indices = linear_in(entry, atom), [*row.indices, *column.indices]
                if not line or not line[0].value or not {i.name for i in indices} <= atom.names:
                    continue
                if line[1].names & self.random <= (_conditions(atom) or set()):
                    self._known.append((atom, -line[1] * reciprocal(line[0]), indices))
                    break

    def mean(self, poly: Poly, given: Names) -> Poly:
        def of_monomial(monomial: Monomial) -> Poly:
            spend(5)
            if not monomial:
                return ONE
            for rule in (self._by_tower, self._by_independence, self._by_finer_conditions):
                if (result := rule(monomial, given)) is not None:
                    return result
            return self._atom(monomial, given) if given else self.joint.mean(as_poly(monomial))

        return under_sums(poly, set(self.random - given), of_monomial)

    def _by_tower(self, monomial: Monomial, given: Names) -> Poly | None:
        """Condition the rest on what an inner mean is conditioned on, or else undo that mean."""
        inner = [(atom, e, c) for atom, e in monomial if (c := _conditions(atom)) and c > given]
        if not inner:
            return None
        finest = min((c for _, _, c in inner), key=lambda c: (-len(c), sorted(c)))
        unknown, known = split(monomial, self.random - finest)
        if unknown:
            return self.mean(self.mean(as_poly(unknown), finest) * as_poly(known), given)
        (atom, e), *others = ((atom, e) for atom, e, c in inner if c == finest)
        if others or e != 1:
            return None
        return self.mean(as_poly(tuple(f for f in known if f[0] is not atom)) * atom.args[0], given)

    def _by_independence(self, monomial: Monomial, given: Names) -> Poly | None:
        body = as_poly(monomial)
        own, holds = body.names & self.random - given, self.independences.holds
        spare = sorted(given - body.names)
        for count in range(len(spare), 0, -1):
            for dropped in map(frozenset, combinations(spare, count)):
                if holds(own, dropped, given - dropped):
                    return self.mean(body, given - dropped)
        for count in range(1, len(own) // 2 + 1):
            for part in map(frozenset, combinations(sorted(own), count)):
                mine, others = map(as_poly, split(monomial, part))
                is_apart = holds(part, own - part, given) or (
                    not given and self._is_pair(body, own)
                )
                if mine.names.isdisjoint(own - part) and is_apart:
                    return self.mean(mine, given) * self.mean(others, given)
        if given and len(own) == 1 and self.joint.variables[name := min(own)].law:
            parents = self.joint.variables[name].depends & self.random
            if parents <= given and holds(own, given - parents, parents):
                with suppress(Unsupported):
                    return self.joint.given(body, given)
        return None

    def _is_pair(self, body: Poly, own: Names) -> bool:
        """Whether it mentions just the like members of two families, and those are independent."""
        if own not in self.independences.memberwise:
            return False
        found = [atom for atom in body.deep_atoms() if not own.isdisjoint(atom.head.depends)]
        members = {atom.args[0] if atom.kind is Kind.VARIABLE else None for atom in found}
        return len(members) == 1 and all(m is not None and m.names <= body.names for m in members)

    def _by_finer_conditions(self, monomial: Monomial, given: Names) -> Poly | None:
        """Go by way of conditions under which an assumption says something."""
        assumed = [c for atom, _, _ in self._known if (c := _conditions(atom))]
        for finer in dict.fromkeys([*assumed, *self.independences.conditions]):
            unknown, known = split(monomial, self.random - finer)
            if finer > given and unknown:
                inner = self.mean(as_poly(unknown), finer)
                if any(_conditions(a) and a.args[0] == as_poly(unknown) for a in inner.atoms()):
                    continue
                if known or given or inner != self.joint.mean(as_poly(unknown)):
                    return self.mean(inner * as_poly(known), given)
        return None

    def _atom(self, monomial: Monomial, given: Names) -> Poly:
        body = as_poly(monomial)
        own = body.names & self.random
        if (own, given) not in self._heads:
            laws = frozenset[str]().union(*(self.joint.variables[n].depends for n in own | given))
            self._heads[own, given] = Head(
                Kind.MEAN,
                f"given {sorted(given)}",
                build=lambda args: self.mean(args[0], given),
                depends=given | laws - self.random | {f"~{name}" for name in own},
                hides=own - given,
                payload=given,
                render=self._rendered,
            )
        atom = self._heads[own, given].atom(body)
        return next(self._assumed(atom), atom.poly)

    def _assumed(self, atom: Atom) -> Iterator[Poly]:
        inner = (a for a in atom.args[0].deep_atoms() if a.kind is Kind.VARIABLE)
        slots = list(dict.fromkeys(arg for a in inner for arg in a.args))
        for known, value, indices in self._known:
            for chosen in choices(slots, repeat=len(indices)) if known.head is atom.head else ():
                values = {i.name: slot for i, slot in zip(indices, chosen, strict=True)}
                if substitute(known.args[0], values) == atom.args[0]:
                    yield substitute(value, values)

    def _rendered(self, atom: Atom, render: Callable[[Poly], Expr]) -> Expr:
        def condition(name: str) -> Expr:
            ends = [render(end) for span in self.joint.variables[name].ranges for end in span]
            return Expr(Op.SLICE, ends, name=name) if ends else build.symbol(name)

        conditions = map(condition, sorted(_conditions(atom) or ()))
        return Expr(Op.EXPECTATION, (render(atom.args[0]), *conditions))
