"""The small edits that would mend a slip of the pen. None of them can mend just anything."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from derive.infer.densities import is_density
from derive.infer.spelling import (
    INDICES,
    Key,
    is_label,
    key_of,
    script,
)
from derive.read.syntax import edits
from derive.read.syntax.edits import Edit
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.tokens.spelling import is_letter
from derive.repair import rewordings
from derive.repair.rewordings import Run, raised

_MOST_TERMS, _MOST_NAMES = 4, 6
_STARTS = ("=", "(", "[", "{", r"\{")
_REMOVABLE = (("2",), ("-", "1"))


def small_edits(terms: Sequence[Node], mark: str | None) -> Iterator[Edit]:
    """The likeliest first. `mark` spells a transpose."""
    exponents = [exponent for term in terms for exponent in _exponents(term)]
    nodes = [node for tree in (*terms, *exponents) for node in _values(tree)]
    runs = [run for tree in (*terms, *exponents) for run in rewordings.runs(tree)]
    factors = [factor for run in runs for factor in run]
    yield from (flipped(node) for node in nodes if node.kind is Syntax.SIGNED and node.text in "+-")
    yield from (edit for node in nodes for edit in _halved(node))
    if mark:
        yield from (rewordings.toggled(f, mark) for f in factors if f.kind is not Syntax.NUMBER)
    yield from (raised(f, "^2") for f in factors if _can_be_raised(f))
    yield from (edits.before(run[0].part, "-") for run in runs if _before(run[0]) in _STARTS)
    yield from (edits.replacing(part) for f in factors if (part := _removable(f)))
    yield from (raised(f, "^{-1}") for f in factors if _can_be_raised(f))
    yield from _raised_functions(factors)
    yield from _lost_coefficients(runs)


def rarer_edits(side: Node, scalars: Sequence[str]) -> Iterator[Edit]:
    """A lost factor or logarithm, a wrong letter, index or prime, and one slip made twice."""
    trees = [side, *_exponents(side)]
    nodes = [node for tree in trees for node in _values(tree)]
    names = [node for node in nodes if node.kind is Syntax.NAME]
    twins: dict[Key, list[Edit]] = {}
    for name in (name for name in names if name.tokens[0] in scalars):
        edit = edits.replacing(part) if (part := _removable(name)) else raised(name, "^2")
        twins.setdefault(key_of(name.tokens), []).append(edit)
    yield from (sum(each, ()) for each in twins.values() if len(each) > 1)
    for above, below in (n.children for n in nodes if n.kind is Syntax.FRACTION):
        yield edits.replacing(above.part, below.part) + edits.replacing(below.part, above.part)
    for head in (node.head for node in nodes if node.argument):
        yield from [edits.after(head.part, "'")] * bool(head.primes)
        yield from [edits.replacing(part)] if (part := _removable(head)) else []
    calls = [node for node in nodes if node.argument]
    yield from (edits.before(call.part, r"\log ") for call in calls if is_density(call))
    for term in side.parts(Syntax.SUM)[:_MOST_TERMS]:
        first = term.inside if term.kind is Syntax.SIGNED else term
        yield from (edits.before(first.part, f"{name} ") for name in scalars[:_MOST_NAMES])
    indices = [i for name in names for i in name.sub or () if side.source.texts[i] in INDICES]
    letters = dict.fromkeys(side.source.texts[i] for i in indices)
    for position, letter in product(indices, letters):
        if letter != side.source.texts[position]:
            yield edits.replacing(range(position, position + 1), letter)
    for name, other in product(names, scalars[:_MOST_NAMES]):
        if name.text in scalars and not name.has_scripts and other != name.text:
            yield edits.replacing(name.part, other)


def _values(node: Node) -> Iterator[Node]:
    yield node
    is_bound = node.kind in (Syntax.DERIVATIVE, Syntax.INTEGRAL)
    for child in node.children[:1] if is_bound else node.children:
        yield from _values(child)


def _exponents(tree: Node) -> Iterator[Node]:
    for node in _values(tree):
        is_power = node.kind in (Syntax.NAME, Syntax.SCRIPTS) and not is_label(node)
        if is_power and node.sup and script(node, node.sup) != ("-", "1"):
            yield (exponent := parse(node.source, node.sup))
            yield from _exponents(exponent)


def flipped(signed: Node) -> Edit:
    sign = signed.part[:1]
    if signed.text == "-" and _before(signed) in _STARTS:
        return edits.replacing(sign)
    return edits.replacing(sign, "-" if signed.text == "+" else "+")


def _halved(node: Node) -> Iterator[Edit]:
    """A number that is off by a factor of two."""
    if node.kind is Syntax.NUMBER and node.text.isdigit() and 0 < (value := int(node.text)) < 100:
        for other in (*([value // 2] * (value % 2 == 0)), 2 * value):
            is_script = node.source.texts[node.part.start - 1] in ("^", "_")
            following = node.source.texts[node.part.stop : node.part.stop + 1] or ["="]
            if other == 1 and not is_script and (is_letter(following[0]) or following == ["("]):
                yield edits.replacing(node.part)
            elif 1 < other < 10 or not is_script:
                yield edits.replacing(node.part, str(other))


def _can_be_raised(factor: Node) -> bool:
    if factor.kind in (Syntax.OPERATOR, Syntax.INTEGRAL, Syntax.ROOT) or factor.text == "1":
        return False
    return not factor.sup or (factor.kind is Syntax.NAME and is_label(factor))


def _raised_functions(factors: Sequence[Node]) -> Iterator[Edit]:
    r"""`\sin^2 x`, and `f^{-1}(y)`."""
    for head in (factor.head for factor in factors if factor.argument and not factor.head.sup):
        is_built_in = head.text.startswith(r"\mathrm")
        yield edits.after(head.part, "^2" if is_built_in else "^{-1}")


def _removable(factor: Node) -> range | None:
    return factor.superscript if script(factor, factor.sup) in _REMOVABLE else None


def _lost_coefficients(runs: Sequence[Run]) -> Iterator[Edit]:
    for first in (run[0] for run in runs):
        if _before(first) in (*_STARTS, "+", "-") and first.kind is not Syntax.NUMBER:
            yield from (edits.before(first.part, factor) for factor in ("2 ", r"\frac{1}{2} "))


def _before(node: Node) -> str:
    return node.source.texts[node.part.start - 1] if node.part.start else "="
