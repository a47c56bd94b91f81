"""Sums in normal form: deltas contracted, ranges aligned, one atom for each connected part.

A sum over [a, b] becomes one over [1, b] or so, plus or minus its end terms. That may name
members that a family lacks, such as x_0. They are free symbols that meet whatever is known of every
member, and they cancel wherever the statement is true.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from fractions import Fraction
from functools import partial
from math import comb

from derive.symbolic.form.naming import canonical
from derive.symbolic.form.poly import (
    ONE,
    ZERO,
    Atom,
    Factor,
    Head,
    Kind,
    Monomial,
    Poly,
    Unsupported,
    as_poly,
    constant,
    is_natural,
    linear_in,
    linearly,
    magnitude,
    product,
    split,
    term,
    total,
)
from derive.symbolic.form.scalars import between, delta, exp, flip, log, reciprocal, sign_count
from derive.symbolic.form.scope import current, facts, index, spend, unreached
from derive.symbolic.form.substitute import map_atoms, opened, substitute

SUM = Head(Kind.SUM, build=lambda args: summed(args[0], args[1:]))
_LONGEST_WRITTEN_OUT = 200
_LONGEST_PEEL = 8
_INDEXED = (Kind.VARIABLE, Kind.APPLY, Kind.OPAQUE, Kind.DENSITY)
_SELF_SHIFTING = ("gamma", "polygamma")  # their own recurrence undoes any change of index
_TENSORS = (*_INDEXED, Kind.INVERSE, Kind.PSEUDOINVERSE, Kind.ROOT, Kind.EXPONENTIAL)


def length(i: Poly) -> Poly:
    return i.args[1] if i.args[0] is ONE else i.args[1] - i.args[0] + 1


def summed(body: Poly, bound: Sequence[Poly]) -> Poly:
    """The sum over indices whose ranges are at worst just empty, and do not mention each other."""
    if not bound:
        return body
    names = {i.name for i in bound}

    done: dict[Monomial, Poly] = {}

    def of_monomial(monomial: Monomial) -> Poly:
        inside, outside = split(monomial, names)
        if inside not in done:
            flat, more = flattened(inside, names)
            done[inside] = linearly(flat, lambda m: _flat_sum(m, [*bound, *more]))
        return done[inside] * as_poly(outside) if outside else done[inside]

    return linearly(body, of_monomial)


def flattened(monomial: Monomial, names: set[str]) -> tuple[Poly, list[Poly]]:
    """Open the sums among the factors, except those whose ranges mention these names."""
    kept: list[Factor] = []
    bodies, bound = [], []
    for atom, e in monomial:
        if (
            atom.kind is Kind.SUM
            and is_natural(e)
            and all(names.isdisjoint(i.names) for i in atom.args[1:])
        ):
            for _ in range(int(e)):
                body, more = opened(atom)
                bodies.append(body)
                bound += more
        else:
            kept.append((atom, e))
    return product([as_poly(tuple(kept)), *bodies]), bound


def multiplied(body: Poly, i: Poly) -> Poly:
    """The product over an index, of factors that may be divided by."""
    for atom in body.atoms():
        place = solved(atom.args[0], i) if atom.kind is Kind.DELTA else None
        if place is not None and facts().within(place, *i.args) and (line := linear_in(body, atom)):
            # One factor is unlike the others.
            own, usual = (substitute(p, {i.name: place}) for p in (body, line[1]))
            return multiplied(line[1], i) * own * reciprocal(usual)
    if not facts().may_divide_by(body):
        raise Unsupported("a product of factors that may vanish")
    return exp(summed(log(body), [i])) * flip(summed(sign_count(body), [i]))


def _flat_sum(monomial: Monomial, bound: list[Poly]) -> Poly:
    spend(len(bound))
    if (simpler := _contracted(monomial, bound)) is not None:
        return simpler
    if (simpler := _permuted(monomial, bound)) is not None:
        return simpler
    return product([_connected_sum(*part) for part in _components(monomial, bound)])


def _contracted(monomial: Monomial, bound: list[Poly]) -> Poly | None:
    """Use up a delta that fixes one of the indices."""
    for atom, _ in monomial:
        if atom.kind is not Kind.DELTA:
            continue
        choices = [(i, value) for i in bound if (value := solved(atom.args[0], i)) is not None]
        if choices:
            sure = (choice for choice in choices if facts().within(choice[1], *choice[0].args))
            i, value = next(sure, choices[0])
            if inside := between(value, *i.args):
                rest = as_poly(tuple(f for f in monomial if f[0] is not atom))
                with nullcontext() if inside == ONE else unreached():
                    inside *= substitute(rest, {i.name: value})
            return summed(inside, [j for j in bound if j is not i])
    return None


def solved(poly: Poly, unknown: Poly) -> Poly | None:
    """The whole value of the unknown that makes `poly` zero."""
    assert unknown.atom
    if unknown.name not in poly.names or not (line := linear_in(poly, unknown.atom)):
        return None
    slope, rest = line
    if slope.value not in (1, -1) or unknown.name in rest.names or not facts().is_whole(rest):
        return None
    return -rest * slope


def _permuted(monomial: Monomial, bound: list[Poly]) -> Poly | None:
    """Each row and each column of a permutation matrix has a single 1."""
    entries = [(atom, e) for atom, e in monomial if atom.head.permutation]
    for place, (atom, e) in enumerate(entries):
        others = [f for f in monomial if f[0] is not atom]
        if e > 1:
            return summed(term([*others, (atom, 1)]), bound)
        for shared, apart in ((-1, -2), (-2, -1)):
            for twin, _ in entries[:place]:
                same = twin.head is atom.head and twin.args[:-2] == atom.args[:-2]
                if same and twin.args[shared] == atom.args[shared]:
                    return summed(term(others) * delta(twin.args[apart] - atom.args[apart]), bound)
            i, rest = atom.args[shared], term(others)
            beside = (rest, atom.args[apart], *atom.args[:-2])
            alone = i in bound and all(i.name not in part.names for part in beside)
            if alone and i.args == (ONE, atom.head.axes[0]):
                return summed(rest, [j for j in bound if j != i])
    return None


def _components(monomial: Monomial, bound: list[Poly]) -> Iterator[tuple[Monomial, list[Poly]]]:
    names = frozenset([i.name for i in bound])
    groups: list[frozenset[str]] = []
    for atom, _ in monomial:
        if joined := atom.names & names:
            apart = [group for group in groups if joined.isdisjoint(group)]
            groups = [*apart, joined.union(*[group for group in groups if group not in apart])]
    groups += [frozenset({i.name}) for i in bound if not any(i.name in group for group in groups)]
    for group in groups:
        inside, monomial = split(monomial, group)
        yield inside, [i for i in bound if i.name in group]
    if monomial:
        yield monomial, []


def _connected_sum(monomial: Monomial, bound: list[Poly]) -> Poly:
    if not bound or not monomial:
        return length(bound[0]) if bound else as_poly(monomial)
    if _is_regular(monomial, bound):
        return _named(monomial, bound)
    body = as_poly(monomial)
    for i in bound:
        if (aligned := _aligned(body, i, [j for j in bound if j is not i])) is not None:
            return aligned
    if len(bound) == 1 and (closed := _closed_form(monomial, bound[0])) is not None:
        return closed
    forms = [_named(monomial, bound)]
    for i in bound:
        if {1, -1} <= {
            slope for slope, _ in _uses(body, i, _INDEXED) or _uses(body, i, (Kind.POWER,))
        } and _uses(body, i, (Kind.POWER,)):
            mirrored = substitute(body, {i.name: i.args[0] + i.args[1] - i})
            forms.append(linearly(mirrored, lambda m: _named(m, bound)))
    return min(forms, key=hash)


def _is_regular(monomial: Monomial, bound: list[Poly]) -> bool:
    """Whether every index runs from 1 to a letter, and only ever stands alone in a tensor."""
    names = {i.name for i in bound}
    return all(i.args[0] is ONE and i.args[1].atom for i in bound) and all(
        atom.kind in _TENSORS and names.isdisjoint(atom.fixed) for atom, _ in monomial
    )


def _named(monomial: Monomial, bound: list[Poly]) -> Poly:
    body, new = canonical(monomial, bound)
    return linearly(body, lambda m: SUM.atom(as_poly(m), *new).poly)


def _slots(atom: Atom) -> list[tuple[Kind, Poly]]:
    """The arguments, at any depth, in which an index may stand."""
    memo = current().memo
    if (found := memo.get(atom)) is None:
        is_fixed = atom.kind is Kind.FUNCTION and atom.head.name in _SELF_SHIFTING
        found = [(atom.kind, arg) for arg in atom.args if arg.level == 0 and not is_fixed]
        for arg in atom.args[: 1 if atom.head.binds else None]:
            found += [s for a in arg.atoms() if a.kind is not Kind.INDEX for s in _slots(a)]
        memo[atom] = found
    return found


def _uses(body: Poly, i: Poly, kinds: Sequence[Kind]) -> list[tuple[int, Poly]]:
    """The slope and the offset of each slot of these kinds that is linear in the index."""
    assert i.atom
    uses = []
    for atom in body.atoms():
        for kind, slot in _slots(atom) if atom.kind is not Kind.INDEX else ():
            if kind not in kinds:
                continue
            if slot is i:
                uses.append((1, ZERO))
            elif i.name in slot.names and not slot.atom and (line := linear_in(slot, i.atom)):
                slope, offset = line[0].value, line[1]
                uses += [(s, offset) for s in (1, -1) if s == slope and i.name not in offset.names]
    return uses


def _aligned(body: Poly, i: Poly, others: list[Poly]) -> Poly | None:
    """One step towards the standard range for this index, if it is not there yet."""
    first, last = i.args

    def over(new_first: Poly, new_last: Poly, slope: int = 1, offset: Poly = ZERO) -> Poly:
        new = index(new_last, new_first)
        return summed(substitute(body, {i.name: (new - offset) * slope}), [new, *others])

    def at(value: Poly) -> Poly:
        return summed(substitute(body, {i.name: value}), others)

    count = length(i).value
    if count is not None and count <= (_LONGEST_WRITTEN_OUT if current().explicit else 1):
        return total(at(first + k) for k in range(int(count)))
    if powers := _uses(body, i, (Kind.POWER,)):
        # A matrix has no negative powers to extend the sum with.
        members = _uses(body, i, _INDEXED)
        if all(slope == -1 for slope, _ in members or powers):
            return over(ONE, length(i), -1, last + 1)
        if first != ONE:
            return over(ONE, length(i), 1, ONE - first)
        rising = all(slope == 1 for slope, _ in members or powers)
        if rising and last.constant_term > 0 and facts().nonnegative(last - 1):
            return over(first, last - 1) + at(last)
        return None
    if shift := _shift(body, i, {j.name for j in others}):
        slope, offset = shift
        low, high = (first * slope + offset, last * slope + offset)[::slope]
        return over(low, high, slope, offset)
    return _trimmed(body, i, over, at)


def _shift(body: Poly, i: Poly, bound: set[str]) -> tuple[int, Poly] | None:
    """The change of index that makes its earliest use plain."""
    uses = _uses(body, i, _INDEXED)
    if not uses:
        uses = _uses(body, i, (Kind.BASE, Kind.LOG, Kind.FUNCTION))
        uses = [
            (slope, offset) for slope, offset in uses if slope == 1 and offset.value is not None
        ]
        if any(atom is i.atom and not is_natural(e) for atom, e in next(iter(body.terms))):
            uses.append((1, ZERO))
    if (1, ZERO) in uses and all(use == (1, ZERO) for use in uses):
        return None
    plain = [(slope, offset) for slope, offset in uses if slope == 1 and offset.value is not None]
    uses = plain or uses
    if len({(slope, offset - offset.constant_term) for slope, offset in uses}) != 1:
        return None
    slope, offset = min(uses, key=lambda use: use[1].constant_term)
    movable = facts().is_whole(offset) and bound.isdisjoint(offset.names)
    inner = any(name[0] == "$" for name in offset.names)
    return (slope, offset) if movable and not inner and (offset or slope == -1) else None


def _trimmed(
    body: Poly, i: Poly, over: Callable[..., Poly], at: Callable[..., Poly]
) -> Poly | None:
    first, last = i.args
    known = facts()
    if first != ONE:
        if (start := first.value) is not None and magnitude(start - 1) <= _LONGEST_PEEL:
            if start < 1 and known.nonnegative(last):
                return over(ONE, last) + total(at(constant(k)) for k in range(int(start), 1))
            if start > 1 and _extends(body, i, ONE, last):
                return over(ONE, last) - total(at(constant(k)) for k in range(1, int(start)))
        elif known.positive(first) and _extends(body, i, ONE, last):
            return over(ONE, last) - over(ONE, first - 1)
    extra = int(last.constant_term)
    if last.value is None and 0 < abs(extra) <= _LONGEST_PEEL:
        end = last - extra
        if extra > 0 and known.nonnegative(end - first + 1):
            return over(first, end) + total(at(end + k) for k in range(1, extra + 1))
        if extra < 0 and _extends(body, i, first, end):
            return over(first, end) - total(at(end - k) for k in range(-extra))
    return None


def _extends(body: Poly, i: Poly, first: Poly, last: Poly) -> bool:
    """Whether the summand stays defined on a wider range."""
    wider = {i.name: index(last, first)}
    for atom in (a for top in body.atoms() for a in top.poly.deep_atoms() if i.name in a.names):
        if atom.kind is Kind.SUM:
            if not all(facts().nonnegative(substitute(length(j), wider)) for j in atom.args[1:]):
                return False
        elif atom.kind in (Kind.BASE, Kind.LOG, Kind.FUNCTION) and i.atom in atom.args[-1].atoms():
            safe = facts().positive if atom.kind is Kind.FUNCTION else facts().nonzero
            if not safe(substitute(atom.args[-1], wider)):
                return False
        elif atom.kind in (Kind.OPAQUE, Kind.POWER):
            return False
        elif atom.kind in (Kind.INVERSE, Kind.ROOT):
            try:
                with unreached():
                    substitute(atom.poly, wider)
            except Unsupported:
                return False
    return first == ONE or facts().nonzero(wider[i.name]) or i.atom not in body.atoms()


def _closed_form(monomial: Monomial, i: Poly) -> Poly | None:
    """Power sums and geometric sums."""
    first, last = i.args
    if len(monomial) == 1 and monomial[0][0] is i.atom and is_natural(e := monomial[0][1]):
        return _power_sum(last, int(e)) - _power_sum(first - 1, int(e)) if e <= 20 else None
    if any(atom.kind not in (Kind.EXP, Kind.FLIP) for atom, _ in monomial):
        return None
    assert i.atom
    lines = [linear_in(atom.args[0], i.atom) for atom, _ in monomial]
    if not all(line and not line[1] and i.name not in line[0].names for line in lines):
        return None
    body = as_poly(monomial)
    gap = substitute(body, {i.name: ONE}) - 1
    if not facts().may_divide_by(gap):
        return None
    ends = substitute(body, {i.name: last + 1}) - substitute(body, {i.name: first})
    return ends * reciprocal(gap)


def within_families(poly: Poly) -> Poly:
    """Undo the widening of sums, so that members past the last cancel."""

    def image(atom: Atom) -> Poly:
        if atom.kind is not Kind.SUM or _is_regular(
            next(iter(atom.args[0].terms)), list(atom.args[1:])
        ):
            return atom.poly
        body, bound = opened(atom)
        for i in bound:
            reach = max(
                (int(o.value or 0) for s, o in _uses(body, i, _INDEXED) if s == 1), default=0
            )
            if reach > 0 and i.args[0] is ONE and facts().nonnegative(i.args[1] - reach):
                others, last = [j for j in bound if j is not i], i.args[1]
                t = index(last, constant(1 + reach))
                kept = linearly(
                    substitute(body, {i.name: t - reach}), partial(_named, bound=[t, *others])
                )
                ends = (substitute(body, {i.name: last - k}) for k in range(reach))
                return kept + summed(total(ends), others)
        return atom.poly

    return map_atoms(poly, image)


def _power_sum(n: Poly, exponent: int) -> Poly:
    sums: list[Poly] = []
    for k in range(exponent + 1):
        lower = total(sums[j] * comb(k + 1, j) for j in range(k))
        sums.append(((n + 1) ** (k + 1) - 1 - lower) * Fraction(1, k + 1))
    return sums[-1]
