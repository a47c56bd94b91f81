"""Uses of names: variables, members of families, defined names and calls."""

from __future__ import annotations

import re
from contextlib import suppress

from derive.latex.names import SLOT
from derive.read.errors import CycleError
from derive.read.names.entries import Entry, Kind, Pattern
from derive.read.shapes import (
    algebra,
    calls,
    densities,
    entrywise,
    indexing,
    integers,
    lookup,
    scripts,
)
from derive.read.shapes.reader import Reader
from derive.read.shapes.trees import bare
from derive.read.syntax.nodes import Node
from derive.read.syntax.written import Key, Written
from derive.read.tokens.spelling import is_letter, word_of
from derive.tree import ONE, SCALAR, Expr, Op, Shape, build

_PARTS = (Op.ENTRY, Op.VEC)
_BEFORE_PI = re.compile(r"((?<![_^])\d|\{\d+\}\{|\\sqrt\{?)$")
_AFTER_PI = re.compile(r"/\d|\}\{\d+\}")


def declared(p: Reader, node: Node) -> Expr | None:
    """The value of a declared name or of its call."""
    if not (found := lookup.find(p, node.head)):
        return None
    written, (entry, parts, sub, sup, primes) = Written.of(node.head), found
    p.require(entry)
    if entry.successor:  # reading its line showed it to be a family or a density
        return declared(p, node)
    if entry.kind is Kind.SET:
        name = written.source.quote(written.part)
        raise p.error(f"`{name}` is a set. Its size is `|{name}|`.", node)
    if entry.name.startswith(r"\pi") and _is_the_constant(p, entry, node):
        return None
    if entry.kind is Kind.DENSITY:
        expr, sub = densities.use(p, entry, node, sub), []
    else:
        indices = [indexing.read(p, part, f"An index of `{entry.name}`") for part in parts]
        if entry.takes_arguments:
            indexing.member(p, entry, indices)
            if sup and written.flat(sup).startswith("("):
                primes, sup = primes + calls.read_order(p, sup[1:-1]), None
            elif sup and written.flat(sup) == "-1":
                raise p.error(
                    r"Inverse functions are not supported. For a reciprocal use `\frac`.", sup
                )
            given = _understood_arguments(p, entry, node) or _arguments(p, entry, node)
            expr, primes = calls.primed(p, entry, indices, given, primes), 0
        else:
            expr = _member_or_start(p, entry, indices)
    if entry.takes_arguments and sup and not sub and not primes:
        return scripts.raised(p, expr, sup, node.part, on_name=True)
    if sub or sup or primes:
        expr = _own_span(p, expr, written, found) if not entry.takes_arguments else expr
        return scripts.apply(p, expr, node.part, sub, sup, primes)
    return expr


def _is_the_constant(p: Reader, entry: Entry, node: Node) -> bool:
    r"""Beside a policy named `\pi`, the constant is one that a number scales or a root holds."""
    is_policy = entry.kind is Kind.DENSITY or bool(entry.sets)
    if not is_policy or node.argument or node.sub or node.primes:
        return False
    start, stop = node.part.start, node.part.stop
    before, after = "".join(p.texts[max(start - 4, 0) : start]), "".join(p.texts[stop : stop + 4])
    return bool(_BEFORE_PI.search(before) or _AFTER_PI.match(after))


def _arguments(p: Reader, entry: Entry, node: Node) -> list[Expr]:
    """Those of a function on finite sets are indices, so an undeclared letter runs over its set."""
    parts = calls.bracket(p, node).split(",", ";")
    p.indices.reading += bool(entry.sets)
    try:
        return p.each(p.argument, parts)
    finally:
        p.indices.reading -= bool(entry.sets)


def _member_or_start(p: Reader, entry: Entry, indices: list[Expr]) -> Expr:
    """`x_{t-1}` may reach an `x_0` that has a line of its own, and is of another kind."""
    before = p.scope.member_before(entry) if len(indices) == 1 else None
    if before:
        index, first = indices[0], entry.ranges[0].first
        if _steps_back(index) or indexing.exceeds(p, first, index):
            p.require(before)
            lowest = integers.shifted(first, -1)
            indexing.use(p, index, lowest, entry.ranges[0].last, entry.name)
            values = [calls.value(p, before, []), calls.value(p, entry, indices)]
            start, member = algebra.alike(p, "The members of a family need one shape", values)
            cases = start, build.relation("=", index, lowest), member, build.TRUE
            return Expr(Op.CASES, cases, member.shape)
    indexing.member(p, entry, indices)
    return calls.value(p, entry, indices)


def _steps_back(index: Expr) -> bool:
    """Whether an index is like `t - 1`, with no sum to say where t starts."""
    size = integers.polynomial(index)
    if size is None or any("#" in letter for letter in size.letters):
        return False
    return dict(size.terms).get((), 0) < 0


def _understood_arguments(p: Reader, entry: Entry, node: Node) -> list[Expr]:
    """Under a derivative, a function with no brackets is taken at its own variables."""
    if node.argument or not p.varying:
        return []
    if entry.kind is Kind.FUNCTION:
        is_of_entries = not any(shape.is_scalar for shape in entry.arguments)
        whole = [v.args[0] if is_of_entries and v.op in _PARTS else v for v in p.varying]
        return whole[:1] if len({*map(bare, whole)}) == len(entry.arguments) == 1 else []
    named = [lookup.entry(p, key) for key in p.scope.parameter_keys(entry)]
    usable = [e for e in named if e and e.kind in (Kind.VARIABLE, Kind.BOUND)]
    for other in usable:
        p.require(other)
    return [calls.value(p, other, []) for other in usable] if len(usable) == len(named) else []


def _own_span(p: Reader, expr: Expr, written: Written, found: lookup.Match) -> Expr:
    """Span the name alone, up to the first script that is not part of it."""
    left = [part.start for part in (*found.sub, found.sup) if part]
    stop = min(left, default=written.part.stop - found.primes + 1) - 1
    while left and p.texts[stop] == "{":
        stop -= 1
    if left and p.texts[stop] not in ("_", "^"):
        return expr
    return expr.with_span(p.source.span(range(written.part.start, stop)))


def _by_its_entries(p: Reader, base: str) -> Expr | None:
    """The `Y` of a line `Y_{ij} := …`, if both indices run from 1 to a dimension."""
    for entry in list(p.scope.bases.get(base, ())):
        if entry.kind is Kind.DEFINITION and len(entry.key.sub) > 1 and not entry.takes_arguments:
            with suppress(CycleError):
                p.scope.require(entry)  # only reading its line shows it to be a family
    plain = Pattern(base, (SLOT, SLOT), (), "", 0)
    family = p.scope.patterns.get(plain)
    if not family or family.kind is not Kind.DEFINITION or family.takes_arguments:
        return None
    p.require(family)
    sizes = [integers.polynomial(s.last) for s in family.ranges if s.first == build.number(1)]
    sides = [size for size in sizes if size and all(map(p.is_natural, size.letters))]
    if family.shape != SCALAR or len(sides) != 2 or ONE in sides:
        return None
    if family in p.opaque:
        return p.opaque[family]
    i, j = entrywise.new_indices(p, "ij", [])
    with p.binding(Key("#i"), i, integer=True), p.binding(Key("#j"), j, integer=True):
        array = build.array(bare(calls.value(p, family, [i, j])), i, j, Shape(*sides))
    return Expr(Op.DEFINED, (array,), array.shape, family.name)


def undeclared(p: Reader, node: Node) -> Expr:
    """A matrix that is defined by its entries, or a free index, if the letter can be one."""
    written = Written.of(node.head)
    if not (node.argument or written.sub) and (matrix := _by_its_entries(p, written.base)):
        matrix = p.spanned(matrix, written.part[:1])
        return scripts.apply(p, matrix, node.part, [], written.sup, written.primes)
    complaint, letter = lookup.not_declared(p, written), written._replace(sup=None)
    is_index = p.indices.reading or lookup.is_in_a_script(p, written.base, p.source.whole)
    is_letter_alone = is_letter(written.base) and not (written.sub or word_of(written.base))
    if node.argument or not is_letter_alone or letter.latex in p.scope.by_name or not is_index:
        raise complaint
    index = p.indices.declare_free(letter, complaint)
    return scripts.raised(p, index, written.sup, node.part) if written.sup else index
