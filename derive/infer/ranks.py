"""Which atoms are scalars, vectors and matrices: the likeliest choices under which shapes fit."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from heapq import heappop, heappush
from itertools import count, pairwise

from derive.infer.atoms import Atom, Atoms
from derive.infer.shaping import Clash, Shaping
from derive.infer.spelling import CAPITAL
from derive.infer.usage import Rank, Usage, base_of
from derive.read.syntax.nodes import Syntax
from derive.tree import Expr, Op, free_names, walk

_MOST_ATTEMPTS = 40
_DEAREST = 4  # the total cost of departures from the evidence that a reading may have
_NEARLY = 2  # by which it may be dearer than the likeliest that fits
_BOLD = re.compile(r"\\mathbf|\\boldsymbol|\\vec\{")
_OF_SQUARES = {"square", "symmetric", "positive definite", "positive semidefinite", "diagonal"}
_OF_SQUARES |= {"orthogonal", "invertible"}
_ARRAY_OPERATIONS = (
    "transpose",
    "tr",
    "det",
    "logdet",
    "diag",
    "vec",
    "inner",
    "norm",
    "spectral",
    "entry",
    "row",
)

Costs = Mapping[Rank, int]


def fittings(
    statement: Expr, atoms: Atoms, usage: Usage, *, prefers_scalars: bool = False
) -> Iterator[tuple[Expr, Shaping]]:
    """The statement with shapes, in each way that fits. `Clash` if there is none."""
    names = sorted(free_names(statement) & atoms.by_name.keys())
    costs = {name: _costs(atoms.by_name[name], usage, prefers_scalars) for name in names}

    def is_matrix(node: Expr) -> bool:
        own = costs.get(node.name, {}) if node.op is Op.SYMBOL else {}
        return own.get(Rank.MATRIX) == 0

    for name in _operands_of_array_operations(statement, is_matrix) & costs.keys():
        if costs[name].get(Rank.SCALAR, 0) < 2 and usage.has_arrays:
            costs[name] = _costs(atoms.by_name[name], usage, prefers_scalars, is_array=True)
    for name in _transposed(statement) & costs.keys():
        facts = usage.of(atoms.by_name[name].stem).values()
        is_scalar = any(
            f.is_stated and f.says in ("scalar", "shape") and not f.sizes for f in facts
        )
        if len(costs[name]) > 1 and not is_scalar:
            costs[name] = {
                rank: own for rank, own in costs[name].items() if rank is not Rank.SCALAR
            }
    start = {name: min(each, key=each.__getitem__) for name, each in costs.items()}
    order = count()
    waiting, seen, first = [(0, next(order), start)], {tuple(start.values())}, None
    dearest, has_fitted = _DEAREST, False
    for _ in range(_MOST_ATTEMPTS):
        if not waiting or waiting[0][0] > dearest:
            break
        cost, _, ranks = heappop(waiting)
        try:
            typed, shaping = _fitted(statement, atoms, ranks, usage)
        except Clash as clash:
            first = first or clash
            suspects = sorted(free_names(clash.node) & costs.keys())
        else:
            dearest, has_fitted, suspects = min(dearest, cost + _NEARLY), True, names
            scalars = (name for name in names if ranks[name] is Rank.SCALAR)
            shaping.demoted += [name for name in scalars if costs[name][Rank.SCALAR] > _NEARLY]
            yield typed, shaping
        for name in suspects:
            for rank, own in costs[name].items():
                other, total = {**ranks, name: rank}, cost + own - costs[name][ranks[name]]
                if cost < total <= dearest and tuple(other.values()) not in seen:
                    seen.add(tuple(other.values()))
                    heappush(waiting, (total, next(order), other))
    if first and not has_fitted:
        raise first


def _fitted(
    statement: Expr, atoms: Atoms, ranks: Mapping[str, Rank], usage: Usage
) -> tuple[Expr, Shaping]:
    """With the stated sizes if those fit: a letter may have changed its meaning since."""
    shaping = Shaping(atoms, ranks, usage)
    try:
        return shaping.statement(statement), shaping
    except Clash:
        if not shaping.has_stated_sizes:
            raise
    shaping = Shaping(atoms, ranks, usage, takes_stated_sizes=False)
    return shaping.statement(statement), shaping


def _transposed(statement: Expr) -> set[str]:
    calls = (
        node for node in walk(statement) if node.op is Op.FUNCTION and node.name == "transpose"
    )
    return {call.args[0].name for call in calls if call.args[0].op in (Op.SYMBOL, Op.APPLY)}


def _operands_of_array_operations(statement: Expr, is_matrix: Callable[[Expr], bool]) -> set[str]:
    calls = (node for node in walk(statement) if node.op is Op.FUNCTION)
    operands = (
        arg
        for node in calls
        if node.name in _ARRAY_OPERATIONS
        for arg in (node.args if node.name == "inner" else node.args[:1])
    )
    # A scalar would stand before a matrix, and not after it.
    products = (node.args for node in walk(statement) if node.op is Op.MUL)
    pairs = [pair for factors in products for pair in pairwise(factors)]
    between = (b for a, b in pairs if a.name == "transpose" and a.op is Op.FUNCTION)
    after = (b for a, b in pairs if is_matrix(a) and b.op is Op.SYMBOL and not is_matrix(b))
    return {arg.name for arg in (*operands, *after, *between) if arg.op in (Op.SYMBOL, Op.APPLY)}


def _costs(atom: Atom, usage: Usage, prefers_scalars: bool, *, is_array: bool = False) -> Costs:
    """How far each rank departs from the evidence. Fonts and capitals are weak evidence."""
    if atom.is_count or atom.is_hidden or (atom.is_positive and not is_array):
        return {Rank.SCALAR: 0}
    known, base = usage.of(atom.stem), base_of(atom.stem)
    if atom.stem.endswith("_0") and not known.keys() - {"random", "positive"}:
        known = usage.of(base) if CAPITAL.search(base) or _BOLD.search(base) else known
    node = atom.node
    if node and not atom.stem:  # an unread part is like the names in it
        is_array |= node.kind is Syntax.GRID and node.text != "cases"
        is_array |= node.text == r"\nabla" and usage.has_arrays
    is_capital = bool(CAPITAL.search(base)) or bool(node and node.kind is Syntax.GRID)
    likely, other = (Rank.MATRIX, Rank.VECTOR) if is_capital else (Rank.VECTOR, Rank.MATRIX)
    if shape := known.get("shape"):
        rank = Rank(Rank.SCALAR + sum(size != "1" for size in shape.sizes))
        return {rank: 0} if shape.is_declared else {**dict.fromkeys(Rank, 3), rank: 0}
    if any(fact.is_stated for says, fact in known.items() if says in ("array", *_OF_SQUARES)):
        # A sentence outweighs what a use suggests, as `e^A` does.
        known = {says: fact for says, fact in known.items() if says != "scalar" or fact.is_stated}
    if known.keys() & _OF_SQUARES and "scalar" not in known:
        return {Rank.MATRIX: 0, Rank.SCALAR: 3}
    if is_array or "array" in known or _BOLD.search(base):
        is_both = ("scalar" in known or "array" not in known) and not _BOLD.search(base)
        if is_both and prefers_scalars and not is_array:
            return {Rank.SCALAR: 0, likely: 1, other: 2}
        return {likely: 0, other: 1 if is_capital else 2, Rank.SCALAR: 1 if is_both else 3}
    if not usage.has_arrays:
        return {Rank.SCALAR: 0, likely: 2, other: 3}
    if known.keys() & {"scalar", "positive"} or (atom.is_random and not _BOLD.search(base)):
        return {Rank.SCALAR: 0, likely: 3}
    is_whole = is_capital and not atom.stem.endswith(("()", "__")) and "mathcal" not in base
    if is_whole and not prefers_scalars:
        return {Rank.MATRIX: 0, Rank.SCALAR: 1, Rank.VECTOR: 1}
    return {Rank.SCALAR: 0, likely: 1, other: 2}
