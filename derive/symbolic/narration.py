"""The lines of a derivation, for people to read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from derive.evidence import Move
from derive.symbolic.form.poly import Kind, Poly, Unsupported
from derive.symbolic.rewrite.goals import Blocks
from derive.symbolic.translate.premises import Setting
from derive.symbolic.translate.render import Renderer
from derive.tree import Expr, Op, build, walk

_LONGEST = 90
_LEAVES = (Kind.INDEX, Kind.VARIABLE, Kind.DELTA, Kind.APPLY, Kind.OPAQUE)
_MOST_DEFINITIONS = 3
_WORK = {
    Op.PDF: "write out the density",
    Op.KL: "take the mean of the log-ratio",
    Op.ENTROPY: "take the mean of the log-density",
    Op.EXPECTATION: "take the expectation",
    Op.EXPECTATION_UNDER: "take the expectation",
    Op.COVARIANCE: "take the moments",
    Op.INTEGRAL: "integrate",
    Op.TOTAL: "integrate",
    Op.LIMIT: "take the limit",
    Op.DERIVATIVE: "differentiate",
}
_CONCLUSIONS = {
    Op.RELATION: "left minus right is zero",
    Op.AND: "each difference is zero",
    Op.UP_TO_CONSTANT: "left minus right is free of the variables",
    Op.PROPORTIONAL: "left over right is free of the variables",
}


def narrated(
    statement: Expr, sides: Sequence[Blocks], reasons: Sequence[str], known: Setting
) -> list[Move]:
    using = f"by {_listed(reasons)}, " if reasons else ""
    is_exact = statement.op in (Op.RELATION, Op.AND)
    last = Move(
        f"{using}{_CONCLUSIONS[statement.op]} (SymPy)", build.number(0) if is_exact else statement
    )
    if statement.op is Op.AND:
        return [last]
    inverses = _inverses(statement) if any("inverse" in reason for reason in reasons) else ()
    return [*_expansions(statement, sides, known), *inverses, last]


def _expansions(statement: Expr, sides: Sequence[Blocks], known: Setting) -> Iterator[Move]:
    render = Renderer(known.to.context, known.diagonalized)
    same = sides[0] == sides[1]
    for name, node, side in zip(("left", "right"), statement.args, sides, strict=True):
        if not node.args or sum(_length(zero.entry) for zero in side.entries) > _LONGEST:
            continue
        operators = {inner.op for inner in walk(node)}
        work = _listed([*dict.fromkeys(_WORK[op] for op in _WORK if op in operators), "expand"])
        with suppress(Unsupported):
            try:
                form = render.matrix(side)
            except Unsupported:
                form, work = render.scalar(side.entries[0].entry), f"{work}, at a general entry"
            if form != node:
                yield Move(f"{name} side: {work}", form)
            if same:
                return


def _inverses(statement: Expr) -> list[Move]:
    nodes = [n for n in walk(statement) if n.op is Op.INVERSE and n.args[0].op is Op.ADD]
    short = [node for node in nodes if sum(1 for _ in walk(node)) < 20]
    return [
        Move(
            "by definition",
            build.relation("=", build.mul(node, node.args[0]), build.identity(node.shape.rows)),
        )
        for node in short[:_MOST_DEFINITIONS]
    ]


def _length(poly: Poly) -> int:
    """About how many symbols would be printed."""
    atoms = (atom for monomial in poly.terms for atom, _ in monomial)
    return sum(_length(a.args[0]) if a.args and a.kind not in _LEAVES else 1 for a in atoms)


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
