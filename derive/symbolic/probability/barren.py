"""The sum rule: a density integrates to 1 over variables on which nothing else depends."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from derive.symbolic.form.poly import Atom, Kind, Monomial, Poly, as_poly, product
from derive.symbolic.form.scope import facts, index
from derive.symbolic.form.substitute import substitute
from derive.symbolic.probability.products import part_of, product_of
from derive.symbolic.probability.runs import (
    Run,
    Runs,
    common,
    is_proper,
    is_within,
    may_meet,
    minus,
    outside,
)
from derive.symbolic.probability.variables import Variables, density_of

_MOST_ROUNDS = 8


def summed_out(monomial: Monomial, over: Runs, variables: Variables) -> tuple[Poly, Runs] | None:
    """A smaller integrand and what is left to integrate over, if some variables are barren."""
    return _from_one(monomial, over, variables) or _from_chains(monomial, over, variables)


def _others(monomial: Monomial, *atoms: Atom) -> Poly:
    return as_poly(tuple(factor for factor in monomial if factor[0] not in atoms))


def _from_one(monomial: Monomial, over: Runs, variables: Variables) -> tuple[Poly, Runs] | None:
    for atom, e in monomial:
        if e != 1 or not (density := density_of(atom)):
            continue
        own, rest = density.own(atom), _others(monomial, atom)
        loose = [run for run in own if run.name not in density.fixed(atom)]
        if not may_meet(loose, over) or not all(map(is_proper, own)):
            continue
        needed = [*variables.uses(rest, *atom.args), *density.given(atom)]
        if barren := outside(common(loose, over) or (), needed):
            kept, left = minus(own, barren), minus(over, barren)
            if kept is not None and left is not None:
                return rest * density.keeping(atom, kept), left
    return None


class _Chain(NamedTuple):
    """A product of densities, each of one member of a family."""

    atom: Atom
    member: Run  # of the factor at the product's index
    parents: list[Run]  # likewise
    siblings: Runs  # the factor's other own variables

    @property
    def step(self) -> Poly:
        return self.atom.args[1]

    @property
    def offset(self) -> Poly:
        return self.member.first - self.step

    @property
    def members(self) -> Run:
        return Run(self.member.name, *(end + self.offset for end in self.step.args))


def _chains(monomial: Monomial, over: Runs, variables: Variables) -> Iterator[_Chain]:
    for atom, e in monomial:
        factor = atom.args[0].atom if atom.kind is Kind.PRODUCT and e == 1 else None
        if factor is None or not (density := density_of(factor)):
            continue
        own, i = density.own(factor), atom.args[1]
        parents = [*variables.uses(*factor.args), *density.given(factor)]
        singles = [f for f in monomial if f[0].kind is not Kind.PRODUCT]
        for run in own:
            chain = _Chain(atom, run, parents, tuple(other for other in own if other != run))
            if run.first != run.last or i.name in chain.offset.names or density.fixed(factor):
                continue
            if may_meet([run], [*parents, *chain.siblings]) or not is_proper(chain.members):
                continue
            if may_meet([chain.members], over) and not is_within(
                [chain.members], variables.uses(as_poly(tuple(singles)))
            ):
                yield chain
                break


def _from_chains(monomial: Monomial, over: Runs, variables: Variables) -> tuple[Poly, Runs] | None:
    found = list(_chains(monomial, over, variables))
    # Two densities of one variable do not multiply to a density.
    chains = [c for c in found if not may_meet([c.members], [d.members for d in found if d != c])]
    if not chains or (growth := _growth(chains, variables)) is None:
        return None
    rest = _others(monomial, *(chain.atom for chain in chains))

    def with_ancestors(runs: list[Run]) -> list[Run]:
        wholes = (variables.domains[run.name].members for run in runs)
        return [
            {-1: run._replace(first=whole.first), 1: run._replace(last=whole.last)}.get(
                growth.get(run.name, 0), run
            )
            for run, whole in zip(runs, wholes, strict=True)
        ]

    needed = variables.uses(rest)
    for chain in chains:
        whole = variables.domains[chain.member.name].members
        needed += minus([whole], over) or ()
        if chain.siblings:  # what is left of each factor still needs these
            ends = chain.step.args
            needed += variables.swept([*chain.siblings, *chain.parents], chain.step, *ends)
    barren = [outside([chain.members], with_ancestors(needed)) for chain in chains]
    for _ in range(_MOST_ROUNDS):
        kept = [minus([chain.members], runs) for chain, runs in zip(chains, barren, strict=True)]
        if None in kept:
            return None
        parents = [
            parent
            for chain, runs in zip(chains, kept, strict=True)
            for run in runs or ()
            for parent in variables.swept(
                chain.parents, chain.step, run.first - chain.offset, run.last - chain.offset
            )
        ]
        if not may_meet([*needed, *parents], every := [run for runs in barren for run in runs]):
            break
        barren = [outside(runs, [*needed, *with_ancestors(parents)]) for runs in barren]
    else:
        return None
    if not every or not is_within(every, over) or (left := minus(over, every)) is None:
        return None
    parts = [_reduced(*each) for each in zip(chains, kept, barren, strict=True)]
    return rest * product(parts), left


def _reduced(chain: _Chain, kept: Runs | None, barren: Runs) -> Poly:
    offset = chain.offset
    parts = [part_of(chain.atom, run.first - offset, run.last - offset) for run in kept or ()]
    factor = chain.atom.args[0].atom
    density = density_of(factor) if factor else None
    assert factor and density
    for run in barren if chain.siblings else ():
        i = index(run.last - offset, run.first - offset)
        marginal = density.keeping(factor, chain.siblings)
        parts.append(product_of(substitute(marginal, {chain.step.name: i}), i))
    return product(parts)


def _growth(chains: list[_Chain], variables: Variables) -> dict[str, int] | None:
    """For each family that feeds back into itself, on which side a member's ancestors lie.

    None unless the members can be put in an order with parents first.
    """
    members = [chain.members for chain in chains]
    edges = [
        (chain.member, parent)
        for chain in chains
        for parent in chain.parents
        if may_meet(variables.swept([parent], chain.step, *chain.step.args), members)
    ]
    reach = _reach([(child.name, parent.name) for child, parent in edges])
    looped = [
        (child, parent) for child, parent in edges if child.name in reach.get(parent.name, ())
    ]
    for side in (-1, 1):
        gaps = [c.first - p.last if side < 0 else p.first - c.first for c, p in looped]
        level = [
            (child.name, parent.name)
            for (child, parent), gap in zip(looped, gaps, strict=True)
            if not facts().positive(gap)
        ]
        is_ordered = all(map(facts().nonnegative, gaps))
        if is_ordered and not any(name in seen for name, seen in _reach(level).items()):
            return {child.name: side for child, _ in looped}
    return None


def _reach(edges: list[tuple[str, str]]) -> Mapping[str, set[str]]:
    reach = {start: {b for a, b in edges if a == start} for start, _ in edges}
    for middle in reach:
        for seen in reach.values():
            if middle in seen:
                seen |= reach[middle]
    return reach
