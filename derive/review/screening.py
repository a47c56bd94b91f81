"""A quick numeric look at a link, under the most generous of the usual assumptions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from derive import numeric
from derive.infer.atoms import Atom
from derive.infer.model import Assuming, Model, Outline
from derive.repair.screen import unless_malformed
from derive.tree import Context, Expr, Op, build, walk
from derive.verdict.conditions import assumable, side_conditions

_ABSORBING = (Op.DERIVATIVE, Op.LIMIT, Op.INTEGRAL)
_POINTS = 4  # that are drawn
_AGREEING = 2  # at which a link must hold
_USES = 150  # of one point, which allows only so much work


@dataclass
class _Points:
    points: list[object]
    uses: int = 0


class Screen:
    """The edits of a link have nearly all their parts in common, so they share their points."""

    def __init__(self) -> None:
        self._drawn: dict[object, _Points] = {}

    def holds(
        self, model: Model, assuming: Assuming = Assuming.DEFINITE, *, is_quick: bool = False
    ) -> bool | None:
        """None if no point shows either way."""
        return self.look(model, assuming, is_quick=is_quick)[0]

    def look(
        self, model: Model, assuming: Assuming = Assuming.DEFINITE, *, is_quick: bool = False
    ) -> tuple[bool | None, Context]:
        """Also the context that showed it: a side may have no value where all is positive."""
        for context in _contexts(model, assuming, is_quick):
            if (truth := self._holds(model.statement, context)) is not None:
                break
        return truth, context

    def in_residual(self, model: Model) -> Iterator[Atom]:
        """Some of the atoms with which the difference of the two sides changes."""
        if model.hypotheses or any(node.op is Op.DERIVATIVE for node in walk(model.statement)):
            return
        residual, context = build.sub(*model.statement.args), model.context(Assuming.DEFINITE)
        for atom in model.atoms:
            if atom.node and not (atom.is_count or atom.is_hidden or atom.arity):
                moved = build.relation("=", residual, _doubled(residual, atom.name))
                yield from [atom] * (self._holds(moved, context) is False)

    def _holds(self, statement: Expr, context: Context) -> bool | None:
        agreeing = 0
        for point in self._points(context):
            truth = unless_malformed(partial(numeric.holds_at, statement, context, point))
            if truth is False:
                return False
            agreeing += truth is True
        return True if agreeing >= _AGREEING else None

    def _points(self, context: Context) -> list[object]:
        variables, functions = (
            frozenset(t.values()) for t in (context.variables, context.functions)
        )
        key = variables, functions, frozenset(context.assumptions)
        if key not in self._drawn or self._drawn[key].uses > _USES:
            self._drawn[key] = _Points(
                [*(unless_malformed(lambda: numeric.points(context, _POINTS)) or ())]
            )
        self._drawn[key].uses += 1
        return self._drawn[key].points


def _contexts(model: Model, assuming: Assuming, is_quick: bool) -> Iterator[Context]:
    yield (context := model.context(assuming))
    if assuming is Assuming.DEFINITE:
        yield context.assuming(*model.below_one)
        yield model.context(Assuming.SYMMETRIC)
        yield from () if is_quick else [defined(model, context)]  # its points are slow to find


def _doubled(node: Expr, name: str) -> Expr:
    if node.op is Op.SYMBOL and node.name == name:
        return build.mul(build.number(2), node)
    return node.with_args(_doubled(arg, name) for arg in node.args)


def defined(model: Model, context: Context) -> Context:
    """Also assuming that both sides have a value."""
    needs = assumable(side_conditions(model.statement, context))
    return context.assuming(*(need for need in needs if build.INFINITY not in walk(need)))


def lone_atoms(outline: Outline) -> list[str]:
    """The atoms that occur once, and so cannot cancel unless something wipes them out."""
    for node in walk(outline.statement):
        if node.op in _ABSORBING or (node.op is Op.MUL and build.number(0) in node.args):
            return []
    atoms = outline.lowering.atoms.by_name
    counts = Counter(name for name in _occurrences(outline.statement) if name in atoms)
    return [name for name, count in counts.items() if count == 1 and not atoms[name].is_count]


def _occurrences(node: Expr) -> Iterator[str]:
    yield node.name
    for arg in node.args:
        yield from _occurrences(arg)
