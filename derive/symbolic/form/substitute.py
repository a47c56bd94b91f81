"""Substitution and rewriting. Whatever changes is rebuilt, so the result is in normal form."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from derive.symbolic.form.poly import (
    Atom,
    Kind,
    Monomial,
    Poly,
    Unsupported,
    as_poly,
    linearly,
    product,
    term,
)
from derive.symbolic.form.scalars import power
from derive.symbolic.form.scope import facts, index

# A polynomial for an index or a scalar; for other variables, a function of their indices.
Value = Poly | Callable[[tuple[Poly, ...]], Poly]


def map_atoms(poly: Poly, image: Callable[[Atom], Poly]) -> Poly:
    """Replace each atom at the top level."""

    def of_monomial(monomial: Monomial) -> Poly:
        simple, others = [], []
        for atom, e in monomial:
            new = image(atom)
            if new is atom.poly or (new.atom and (e == 1 or new.atom.head is atom.head)):
                simple.append((new.atom or atom, e))
            else:
                others.append(power(new, e))
        if not others and tuple(simple) == monomial:
            return as_poly(monomial)
        return product([term(simple), *others])

    return image(poly.atom) if poly.atom else linearly(poly, of_monomial)


def _reindexed(poly: Poly, values: Mapping[str, Value]) -> Poly | None:
    """The common case: one monomial, in which only indices that are whole arguments change."""
    if len(poly.terms) != 1:
        return None
    ((monomial, c),) = poly.terms.items()
    names, factors = values.keys(), []
    for factor in monomial:
        atom = factor[0]
        if not names.isdisjoint(atom.names):
            if not names.isdisjoint(atom.fixed):
                return None
            new = atom.head(*[_new_index(arg, values) for arg in atom.args]).atom
            if new is None or new.head is not atom.head:
                return None
            factor = (new, factor[1])
        factors.append(factor)
    return term(factors) * c


def _new_index(arg: Poly, values: Mapping[str, Value]) -> Poly:
    value = values.get(arg.atom.head.name) if arg.atom and arg.atom.kind is Kind.INDEX else None
    return value if isinstance(value, Poly) else arg


def substitute(poly: Poly, values: Mapping[str, Value]) -> Poly:
    names = values.keys()
    if names.isdisjoint(poly.names):
        return poly
    if (renamed := _reindexed(poly, values)) is not None:
        return renamed
    done: dict[Atom, Poly] = {}

    def image(atom: Atom) -> Poly:
        if names.isdisjoint(atom.names):
            return atom.poly
        if (found := done.get(atom)) is None:
            found = done[atom] = replaced(atom)
        return found

    def inside(arg: Poly) -> Poly:
        return arg if names.isdisjoint(arg.names) else map_atoms(arg, image)

    def replaced(atom: Atom) -> Poly:
        head = atom.head
        if head.binds:
            new = [index(inside(old.args[1]), inside(old.args[0])) for old in atom.args[1:]]
            renamed = {old.name: value for old, value in zip(atom.args[1:], new, strict=True)}
            return head(substitute(atom.args[0], {**values, **renamed}), *new)
        if head.kind in (Kind.INDEX, Kind.VARIABLE) and head.name in values:
            value = values[head.name]
            return value if isinstance(value, Poly) else value(tuple(map(inside, atom.args)))
        if not names.isdisjoint(head.depends | head.hides):
            raise Unsupported("a substitution into something that was not worked out")
        is_average = head.kind in (Kind.MEAN, Kind.INTEGRAL)
        if is_average and any(_may_be_random(values[n]) for n in atom.names & names):
            raise Unsupported("a value that a mean would run over")
        return head(*map(inside, atom.args))

    return map_atoms(poly, image)


def _may_be_random(value: Value) -> bool:
    """Whether it has a declared variable that is no parameter."""
    atoms = value.deep_atoms() if isinstance(value, Poly) else ()
    names = {atom.head.name for atom in atoms if atom.kind is Kind.VARIABLE}
    return any(name[0] != "_" for name in names - facts().parameters)


def renaming(old: Iterable[Poly], new: Iterable[Poly]) -> dict[str, Poly]:
    return {was.name: now for was, now in zip(old, new, strict=True)}


def opened(atom: Atom, prefix: str = "") -> tuple[Poly, list[Poly]]:
    """The body of a binder, on new indices; with a prefix, on the same ones each time."""
    bound = atom.args[1:]
    new = [
        index(old.args[1], old.args[0], prefix and f"{prefix}.{place}")
        for place, old in enumerate(bound)
    ]
    return substitute(atom.args[0], renaming(bound, new)), new


def rewrite(poly: Poly, change: Callable[[Poly], Poly], wanted: Callable[[Atom], bool]) -> Poly:
    """Apply `change` to the polynomial and to all inside the `wanted` atoms, innermost first."""
    done: dict[Atom, Poly] = {}

    def image(atom: Atom) -> Poly:
        if atom not in done:
            done[atom] = rebuilt(atom) if wanted(atom) else atom.poly
        return done[atom]

    def visit(inner: Poly) -> Poly:
        changed = any([image(atom) is not atom.poly for atom in inner.atoms()])  # noqa: C419
        return change(map_atoms(inner, image) if changed else inner)

    def rebuilt(atom: Atom) -> Poly:
        if atom.head.binds:
            body, bound = opened(atom, f"_in{atom.level}")
            new = visit(body)
            return atom.poly if new == body else atom.head(new, *bound)
        args = tuple(map(visit, atom.args))
        return atom.poly if args == atom.args else atom.head(*args)

    return visit(poly)


def replace_atoms(poly: Poly, image: Callable[[Atom], Poly | None], names: frozenset[str]) -> Poly:
    """Replace atoms at any depth. Only those that mention one of `names` are looked at."""

    def at_top(inner: Poly) -> Poly:
        found = {a: new for a in inner.atoms() if wanted(a) and (new := image(a)) is not None}
        return map_atoms(inner, lambda atom: found.get(atom, atom.poly)) if found else inner

    def wanted(atom: Atom) -> bool:
        return atom.kind is not Kind.INDEX and not names.isdisjoint(atom.names)

    return rewrite(poly, at_top, wanted)
