"""Canonical names for the indices of a sum, so that equal sums are the same atom."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from derive.symbolic.form.poly import ZERO, Atom, Kind, Monomial, Poly, as_poly
from derive.symbolic.form.scope import index
from derive.symbolic.form.substitute import substitute

_MOST_LABELLINGS = 48
# For each factor: a hash without the bound indices, and the role of each of them in it.
Graph = list[tuple[int, list[tuple[int, int]]]]


def canonical(monomial: Monomial, bound: Sequence[Poly]) -> tuple[Poly, list[Poly]]:
    """The monomial on canonical indices. It is zero if a symmetry changes its sign."""
    body = as_poly(monomial)
    level = max([body.level, *[i.level for i in bound]]) + 1
    orders = [[0]] if len(bound) == 1 else _labellings(monomial, bound)
    found: dict[Poly, list[Poly]] = {}
    for order in orders:
        new = [
            index(bound[old].args[1], bound[old].args[0], f"${level}.{place}")
            for place, old in enumerate(order)
        ]
        named = substitute(body, {bound[old].name: i for old, i in zip(order, new, strict=True)})
        if len(orders) == 1:
            return named, new
        if -named in found:
            return ZERO, new
        found[named] = new
    best = min(found, key=lambda p: hash(as_poly(next(iter(p.terms), ()))))
    return best, found[best]


def _labellings(monomial: Monomial, bound: Sequence[Poly]) -> list[list[int]]:
    places = {i.name: place for place, i in enumerate(bound)}
    graph = [_describe(atom, hash(2 * e), places) for atom, e in monomial]
    colours = [hash(i.args) for i in bound]
    return list(islice(_orders(graph, colours), _MOST_LABELLINGS))


def _describe(
    atom: Atom, exponent: int, places: dict[str, int]
) -> tuple[int, list[tuple[int, int]]]:
    head, parts, roles = atom.head, [exponent, atom.head.rank], []
    first_axis = len(atom.args) - len(head.roles)
    for slot, arg in enumerate(atom.args):
        role = head.roles[slot - first_axis] - 8 if slot >= first_axis else slot
        if arg.atom and arg.atom.kind is Kind.INDEX and arg.name in places:
            roles.append((places[arg.name], role))
        elif mentioned := [name for name in places if name in arg.names]:
            parts.append(hash((role, _shade(arg, places, ""))))
            roles += [(places[name], hash((role, _shade(arg, places, name)))) for name in mentioned]
        else:
            parts.append(hash((role, arg)))
    return hash(sum(parts)), roles


def _shade(poly: Poly, places: dict[str, int], marked: str) -> int:
    """A hash that tells one bound index from the others, but not those from each other."""

    def of_atom(atom: Atom) -> int:
        if places.keys().isdisjoint(atom.names):
            return atom.rank
        if atom.kind is Kind.INDEX:
            return int(atom.head.name == marked)
        shades = [_shade(arg, places, marked) for arg in atom.args]
        return hash((atom.head.rank, *(sorted(shades) if atom.head.roles else shades)))

    return sum(
        hash((abs(c), sum(hash((of_atom(atom), 2 * e)) for atom, e in monomial)))
        for monomial, c in poly.terms.items()
    )


def _orders(graph: Graph, colours: list[int]) -> Iterator[list[int]]:
    """Colour refinement; where it leaves a tie, each way of breaking it is tried."""
    count = len(set(colours))
    while count < len(colours):
        seen = [0] * len(colours)
        for shade, roles in graph:
            whole = shade + sum([hash((role, colours[place])) for place, role in roles])
            for place, role in roles:
                seen[place] += hash((whole, role))
        colours = [hash(pair) for pair in zip(colours, seen, strict=True)]
        if len(set(colours)) == count:
            tied = min(colour for colour in colours if colours.count(colour) > 1)
            for place, colour in enumerate(colours):
                if colour == tied:
                    yield from _orders(graph, [*colours[:place], colour + 1, *colours[place + 1 :]])
            return
        count = len(set(colours))
    yield sorted(range(len(colours)), key=colours.__getitem__)
