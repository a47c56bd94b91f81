"""The slips that people make, as edits of the syntax tree. These need no shapes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from derive.read.syntax import edits
from derive.read.syntax.edits import Edit
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.terms import JOINTS

_ROWS = {Syntax.SUM, Syntax.SIGNED, Syntax.TENSOR, Syntax.RELATION, Syntax.LIST, Syntax.LOGIC}
_ROWS |= {Syntax.QUALIFIED, Syntax.DESCRIBED}
_NO_FACTORS = _ROWS | {Syntax.EMPTY, Syntax.SIGN, Syntax.WORDS, Syntax.UNREADABLE}

Run = list[Node]  # the factors of one product


def runs(node: Node) -> Iterator[Run]:
    """Every product, at any depth, of a tree whose calls are made."""
    if node.kind in _ROWS:
        for child in node.children:
            yield from runs(child)
        return
    factors = [f for f in node.parts(Syntax.PRODUCT) if not f.is_sign(*JOINTS)]
    if run := [factor for factor in factors if factor.kind not in _NO_FACTORS]:
        yield run
    for factor in factors:
        for inner in _operands(factor.unscripted):
            yield from runs(inner)


def _operands(factor: Node) -> Sequence[Node]:
    if factor.kind is Syntax.CALL:
        argument = factor.children[1]
        return argument.unbraced.children if argument.is_bracket else [argument]
    return (
        factor.children[:1]
        if factor.kind in (Syntax.DERIVATIVE, Syntax.INTEGRAL)
        else factor.children
    )


def raised(factor: Node, script: str) -> Edit:
    is_open = factor.kind not in (
        Syntax.NAME,
        Syntax.GROUP,
        Syntax.SCRIPTS,
        Syntax.GRID,
        Syntax.NUMBER,
    )
    is_open &= not (factor.argument and factor.argument.is_bracket)
    if is_open or factor.sup is not None or factor.primes:
        return edits.wrapping(factor.part, "(", f"){script}")
    return edits.after(factor.part, script)


def toggled(factor: Node, mark: str) -> Edit:
    """With a transpose added or taken away."""
    script = factor.superscript
    return edits.replacing(script) if script and factor.is_transposed else raised(factor, mark)


def transposes(products: Sequence[Run], mark: str) -> Iterator[Edit]:
    return (toggled(factor, mark) for run in products for factor in run)


def moved_transposes(products: Sequence[Run], mark: str) -> Iterator[Edit]:
    pairs = (pair for run in products for pair in combinations(run, 2))
    return (toggled(a, mark) + toggled(b, mark) for a, b in pairs)


def _base(factor: Node) -> range:
    script = factor.superscript
    is_last = script and factor.is_transposed and script.stop == factor.part.stop
    return range(factor.part.start, script.start) if script and is_last else factor.part


def _exchanged(a: range, b: range) -> Edit:
    return edits.replacing(a, b) + edits.replacing(b, a)


def swaps(products: Sequence[Run]) -> Iterator[Edit]:
    for run in products:
        for a, b in combinations(run, 2):
            yield _exchanged(_base(a), _base(b))
            if a.is_transposed or b.is_transposed:
                yield _exchanged(a.part, b.part)
    ordered = sorted((factor for run in products for factor in run), key=lambda f: f.part.start)
    for a, b in pairwise(ordered):
        if a.source.at(range(a.part.stop, b.part.start)) == [r"\otimes"]:
            yield _exchanged(a.part, b.part)


def wrapped(products: Sequence[Run], mark: str) -> Iterator[Edit]:
    """A whole term that lacks its transpose, its trace, its determinant or its identity."""
    for run in products:
        part = range(run[0].part.start, run[-1].part.stop)
        if run[0].source.at(part) == ["1"]:
            yield edits.replacing(part, "I")
            continue
        yield edits.wrapping(part, "(", f"){mark}")
        yield edits.after(part, " I")
        yield from (edits.wrapping(part, f"{name}(") for name in (r"\operatorname{tr}", r"\det"))


def bracketed(products: Sequence[Run]) -> Iterator[Edit]:
    """A sum that has lost its brackets."""
    starts = {run[0].part.start: run for run in products}
    for run in products:
        last, texts = run, run[0].source.texts
        while texts[(stop := last[-1].part.stop) : stop + 1] in (["+"], ["-"]):
            if not (last := starts.get(stop + 1, [])):
                break
            yield from (edits.wrapping(range(a.part.start, b.part.stop)) for a in run for b in last)


def names_in(products: Sequence[Run]) -> list[str]:
    names = (f for run in products for f in run if f.kind is Syntax.NAME)
    return list(dict.fromkeys(name.source.quote(_base(name)) for name in names))


def renamings(products: Sequence[Run], names: Sequence[str]) -> Iterator[Edit]:
    for factor in (f for run in products for f in run if f.kind in (Syntax.NAME, Syntax.NUMBER)):
        yield from (edits.replacing(_base(factor), name) for name in names)
        if factor.text == "I" and factor.sub:
            yield edits.replacing(_base(factor), "I")


def drops(products: Sequence[Run]) -> Iterator[Edit]:
    return (edits.replacing(factor.part) for run in products if len(run) > 1 for factor in run)


def insertions(products: Sequence[Run], names: Sequence[str], mark: str) -> Iterator[Edit]:
    forms = [*names, *(name + mark for name in names if "^" not in name)]
    for run in products:
        yield from (edits.before(factor.part, f"{form} ") for factor in run for form in forms)
        yield from (edits.after(run[-1].part, f" {form}") for form in forms)
