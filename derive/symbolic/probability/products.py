"""Products of densities over a range of symbolic length, kept whole so that they can be cut."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import permutations

from derive.symbolic.form.derivative import Derivation
from derive.symbolic.form.poly import (
    ONE,
    Atom,
    Factor,
    Head,
    Kind,
    Monomial,
    Poly,
    Unsupported,
    as_poly,
    product,
    term,
)
from derive.symbolic.form.scalars import exp, log, power, reciprocal
from derive.symbolic.form.scope import facts, index, spend
from derive.symbolic.form.substitute import map_atoms, rewrite, substitute
from derive.symbolic.form.sums import length, multiplied, summed
from derive.tree import Expr, Op

_BOUND = "$product"
_LONGEST_WRITTEN_OUT = 6


def product_of(body: Poly, i: Poly) -> Poly:
    """The product over an index; each positive density or integral in it gets an atom."""
    if not facts().nonnegative(length(i)):
        raise Unsupported("a product whose range may run downward")
    if isinstance(count := length(i).value, int) and count <= _LONGEST_WRITTEN_OUT:
        return product(substitute(body, {i.name: i.args[0] + k}) for k in range(count))
    if len(body.terms) != 1:
        return multiplied(body, i)
    ((monomial, scale),) = body.terms.items()
    own = [(atom, e) for atom, e in monomial if atom.head.positive and i.name in atom.names]
    own = [f for f in own if all(a.kind is not Kind.PRODUCT for a in f[0].poly.deep_atoms())]
    rest = as_poly(tuple(f for f in monomial if f not in own)) * scale
    bound = index(i.args[1], i.args[0], _BOUND)
    parts = [ONE if rest == ONE else multiplied(rest, i)]
    for atom, e in own:
        renamed = substitute(atom.poly, {i.name: bound})
        whole = PRODUCT.atom(renamed, bound).poly if renamed.atom else product_of(renamed, bound)
        parts.append(power(whole, e))
    return product(parts)


def _rebuilt(args: tuple[Poly, ...]) -> Poly:
    # A sum may be widened past its ends, to terms that cancel and so may be anything.
    return product_of(*args) if facts().nonnegative(length(args[1])) else PRODUCT.atom(*args).poly


def _over(atom: Atom, first: Poly, last: Poly) -> tuple[Poly, Poly]:
    i = index(last, first)
    return substitute(atom.args[0], {_BOUND: i}), i


def _derivative(atom: Atom, derivation: Derivation) -> Poly:
    body, i = _over(atom, *atom.args[1].args)
    return atom.poly * summed(derivation.of(body) * reciprocal(body), [i])


def _rendered(atom: Atom, render: Callable[[Poly], Expr]) -> Expr:
    body, i = _over(atom, *atom.args[1].args)
    return Expr(Op.PRODUCT, map(render, (body, i, *i.args)))


# (body, index), as a sum has them.
PRODUCT = Head(
    Kind.PRODUCT,
    build=_rebuilt,
    hides=frozenset({_BOUND}),
    positive=True,
    derivative=_derivative,
    render=_rendered,
)


def part_of(atom: Atom, first: Poly, last: Poly) -> Poly:
    """The same product over another range."""
    if (first, last) == atom.args[1].args:
        return atom.poly
    return product_of(*_over(atom, first, last))


def _logarithm(atom: Atom) -> Poly:
    body, i = _over(atom, *atom.args[1].args)
    if not facts().nonnegative(length(i)):
        raise Unsupported("a product whose range may run downward")
    return summed(log(body), [i])


def replaced_inside(
    poly: Poly, image: Callable[[Atom], Poly], is_entered: Callable[[Atom], bool]
) -> Poly:
    """Replace the atoms at the top level, and inside those that are entered."""

    def at_top(inner: Poly) -> Poly:
        images = {atom: image(atom) for atom in inner.atoms()}
        changed = any(new is not atom.poly for atom, new in images.items())
        return map_atoms(inner, images.__getitem__) if changed else inner

    return rewrite(poly, at_top, is_entered)


def _replaced(poly: Poly, whole: bool) -> Poly:
    def image(atom: Atom) -> Poly:
        if atom.kind is Kind.LOG and (inner := atom.args[0].atom) and inner.kind is Kind.PRODUCT:
            return _logarithm(inner)
        return exp(_logarithm(atom)) if whole and atom.kind is Kind.PRODUCT else atom.poly

    def has_product(atom: Atom) -> bool:
        is_open = atom.kind not in (Kind.INTEGRAL, Kind.PRODUCT, Kind.INDEX)
        return is_open and any(a.kind is Kind.PRODUCT for a in atom.poly.deep_atoms())

    return replaced_inside(poly, image, has_product)


def with_logarithms_split(poly: Poly) -> Poly:
    """The logarithm of a product is a sum."""
    return _replaced(poly, whole=False)


def as_exponentials(poly: Poly) -> Poly:
    """Products as exponentials of sums, in which form equal ones look the same."""
    return _replaced(poly, whole=True)


def merged(monomial: Monomial) -> Poly:
    """Join products with each other, and with the single factors at their ends."""
    for (atom, e), other in permutations(monomial, 2):
        if atom.kind is Kind.PRODUCT:
            for first, last in _joins(atom, e, other):
                spend(len(monomial))
                rest = term([*monomial, (atom, -e), (other[0], -other[1])])
                result = rest * power(part_of(atom, first, last), e)
                return (
                    merged(next(iter(result.terms))) if [*result.terms.values()] == [1] else result
                )
    return as_poly(monomial)


def _joins(atom: Atom, e: object, factor: Factor) -> Iterator[tuple[Poly, Poly]]:
    """The range that the product has once it takes in this factor, if it can."""
    (body, i), (other, f) = atom.args, factor
    first, last = i.args
    if not facts().nonnegative(length(i)) or e not in (f, -f):
        return
    if other.kind is Kind.PRODUCT:
        start, stop = other.args[1].args
        if not facts().nonnegative(length(other.args[1])):
            return
        if substitute(body, {_BOUND: other.args[1]}) != other.args[0]:
            return
    elif body.atom and other.head is body.atom.head:
        ends = (first - 1, last + 1) if e == f else (first, last)
        found = [end for end in ends if substitute(body, {_BOUND: end}) == other.poly]
        if not found:
            return
        start = stop = found[0]
    else:
        return
    if e == f and start == last + 1:
        yield first, stop
    elif e == f and stop == first - 1:
        yield start, last
    elif e != f and start == first and facts().nonnegative(last - stop):
        yield stop + 1, last
    elif e != f and stop == last and facts().nonnegative(start - first):
        yield first, start - 1
