"""The general terms that fit the terms shown around dots."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import product
from math import factorial

from derive.read.names.entries import Entry, Kind
from derive.read.shapes import calls, integers
from derive.read.shapes.reader import Reader
from derive.read.shapes.trees import bare
from derive.tree import Expr, Op, build, free_names
from derive.tree.walk import transform

Path = tuple[int, ...]
_MOST_PLACES = 6
_ONE = build.number(1)


def integer_parts(p: Reader, term: Expr, path: Path = ()) -> Iterator[tuple[Path, Expr]]:
    """The integers that were typed in a term, outermost first, each with its place."""
    is_typed = term.span is not None or term.op is not Op.NUMBER
    is_known = all(map(p.entry_of, free_names(term)))
    if is_typed and is_known and term.shape.is_scalar and p.is_integer(term):
        yield path, bare(term)
    if term.op is not Op.DEFINED or _definition(p, term):
        for place in range(term.op is Op.DEFINED, len(term.args)):
            yield from integer_parts(p, term.args[place], (*path, place))


def up_to(p: Reader, term: Expr, index: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Each general term that gives this one, with the value of the index at which it does."""
    places: dict[Expr, list[Path]] = {}
    for path, part in integer_parts(p, term):
        places.setdefault(part, []).append(path)
    for part, paths in places.items():
        for chosen in _choices(p, term, paths, 2):
            yield _replaced(p, term, dict.fromkeys(chosen, index)), part


def onward(p: Reader, term: Expr, index: Expr) -> Iterator[tuple[Expr, Expr]]:
    """As `up_to`, where the numbers in the term may each go up by one or by two."""
    numbers = {path: int(n.value) for path, n in integer_parts(p, term) if n.op is Op.NUMBER}
    for steps in _choices(p, term, list(numbers), 3):
        here = min(numbers[path] // step for path, step in steps.items())
        values = {
            path: integers.shifted(
                index if step == 1 else build.mul(build.number(step), index),
                numbers[path] - step * here,
            )
            for path, step in steps.items()
        }
        yield _replaced(p, term, values), build.number(here)


def _choices(p: Reader, term: Expr, paths: list[Path], options: int) -> Iterator[dict[Path, int]]:
    if len(paths) > _MOST_PLACES:
        raise p.error_in(term, r"This term is too long for dots. Write `\sum` or `\prod`.")
    for steps in product(range(options), repeat=len(paths)):
        if any(steps):
            yield {path: step for path, step in zip(paths, steps, strict=True) if step}


def _replaced(p: Reader, term: Expr, values: Mapping[Path, Expr]) -> Expr:
    if not values or () in values:
        return values.get((), term)
    args = [
        _replaced(p, arg, {path[1:]: value for path, value in values.items() if path[0] == place})
        for place, arg in enumerate(term.args)
    ]
    if entry := _definition(p, term):
        count = 1 + len(entry.ranges)
        return calls.call(p, entry, args[1:count], args[count:])
    return term.with_args(args)


def _definition(p: Reader, term: Expr) -> Entry | None:
    for entry in p.scope.entries if term.op is Op.DEFINED else ():
        called = (entry.pattern.template if entry.pattern else entry.name) + "()"
        if entry.kind is Kind.DEFINITION and term.name in (entry.name, called):
            return entry
    return None


def outline(p: Reader, term: Expr) -> Expr:
    """A term with its integers blanked, which the members of one run have in common."""
    if term.shape.is_scalar and integers.polynomial(term) is not None and p.is_integer(term):
        return _ONE
    return term.with_args(outline(p, arg) for arg in term.args[term.op is Op.DEFINED :])


def plain(term: Expr) -> Expr:
    """The same value without what nobody writes in a first term, such as `x^0` or `1 x`."""
    return transform(bare(term), _plain)


def _plain(node: Expr) -> Expr:
    if (value := integers.constant(node)) is not None:
        return build.neg(build.number(-value)) if value < 0 else build.number(value)
    if (polynomial := integers.polynomial(node)) is not None:
        return integers.expression(polynomial)
    match node.op, node.args:
        case Op.FUNCTION, (n,) if node.name == "factorial" and n.op is Op.NUMBER:
            return build.number(factorial(int(n.value))) if n.value in range(20) else node
        case Op.POWER | Op.MATRIX_POWER, (base, n) if n.op is Op.NUMBER and n.value in (0, 1):
            return base if n.value else build.identity(base.shape.rows)
        case Op.NEG, (a,) if a.op is Op.NEG:
            return a.args[0]
        case Op.MUL | Op.DIV, (a, b) if Op.NEG in (a.op, b.op):
            rest = (a.args[0], b) if a.op is Op.NEG else (a, b.args[0])
            return _plain(build.neg(_plain(node.with_args(rest))))
        case Op.MUL | Op.DIV, (a, b) if b == _ONE or (
            b.op is Op.IDENTITY and a.shape == node.shape
        ):
            return a
        case Op.MUL, (a, b) if a == _ONE or (a.op is Op.IDENTITY and b.shape == node.shape):
            return b
        case Op.SLICE, (first, last) if first == last:
            return build.symbol(node.name, node.shape, first)
    return node
