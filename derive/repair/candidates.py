"""Edited forms of one false link that pass the screen, the likeliest first."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import combinations

from derive.repair import edits
from derive.repair.collect import length
from derive.repair.parts import (
    STATEMENTS,
    Path,
    Site,
    replace_all,
    replace_at,
    sites,
    written,
)
from derive.repair.screen import TOLERANCE, Screen, is_equation
from derive.repair.solve import Solver
from derive.repair.stock import Stock
from derive.repair.triviality import is_trivial
from derive.tree import Expr, Op, build, free_names

_STEPS = 60_000  # of the numeric side, for one round: about a thousand plain edits
_LIKELIEST = 34  # edits that are tried in all pairs
_NEXT_RELATIONS = {
    "<": ("<=", ">"),
    ">": (">=", "<"),
    "<=": (">=",),
    ">=": ("<=",),
    "succ": ("succeq",),
}

Proposal = Callable[[Site], Iterable[Expr | None]]


@dataclass(frozen=True)
class _Attempt:
    """An edit that did not mend the equation alone, and how far it moved the gap."""

    site: Site
    new: Expr
    change: float


class Candidates:
    """Each public method is one round of the search, with its own budget."""

    def __init__(self, link: Expr, screen: Screen, may_edit_left: bool) -> None:
        self._link, self._screen = link, screen
        self._stock = Stock(link, screen.context)
        everywhere = sorted(sites(link), key=lambda site: site.path[0] == 0)
        self._sites = [
            site for site in everywhere if may_edit_left or _is_on_right(link, site.path)
        ]
        self._plain = [site for site in self._sites if not site.is_inner]
        self._repeats = Counter((site.path[0], site.node) for site in self._sites)
        self._gap = screen.gap(link) if is_equation(link) else None
        self._solver = Solver(link, screen, self._stock) if self._gap else None
        self._seen = {link}
        self._attempts: list[_Attempt] = []
        self._limit = 0

    def usual(self, side: int) -> Iterator[Expr]:
        yield from (*self._other_relations(), *self._right_digits()) if side else ()
        proposals = [
            *self._edits(edits.COMMON),
            *self._solved(Solver.decimal, Solver.constant_factor),
            *self._edits(edits.USUAL),
            *self._solved(Solver.symbolic_factor),
        ]
        yield from self._round(proposals, [s for s in self._plain if min(s.path[0], 1) == side])

    def rare(self) -> Iterator[Expr]:
        yield from self._pairs()
        yield from self._round(
            [*self._solved(Solver.term), *self._edits(edits.RARE)], self._plain, share=2
        )
        yield from self._pairs()

    def inner(self, side: int) -> Iterator[Expr]:
        """Edits under derivatives, expectations and integrals."""
        proposals = self._edits(edits.RESHAPING)
        proposals[1:1] = self._solved(Solver.constant_factor)
        yield from self._round(proposals, self._under_operators(side), 2)

    def far_fetched(self, side: int) -> Iterator[Expr]:
        """The other edits there, which can make it a claim about something else."""
        kinds = [kind for kind in edits.USUAL + edits.RARE if kind not in edits.RESHAPING]
        yield from self._round(self._edits(kinds), self._under_operators(side), 1 + 2 * side)

    def _under_operators(self, side: int) -> list[Site]:
        return [site for site in self._sites if site.is_inner and min(site.path[0], 1) == side]

    def large(self) -> Iterator[Expr]:
        yield from self._round(self._edits(edits.LARGE), self._plain)
        yield from self._close_pairs()

    def _edits(self, kinds: Iterable[edits.Edit]) -> list[Proposal]:
        def proposal(kind: edits.Edit) -> Proposal:
            return lambda site: kind(site, self._stock)

        return list(map(proposal, kinds))

    def _solved(self, *methods: Callable[[Solver, Site], Iterator[Expr]]) -> list[Proposal]:
        return [partial(method, self._solver) for method in methods if self._solver]

    def _other_relations(self) -> Iterator[Expr]:
        link = self._link
        for name in _NEXT_RELATIONS.get(link.name, ()) if link.op is Op.RELATION else ():
            if self._screen.holds(edited := Expr(link.op, link.args, name=name, span=link.span)):
                yield edited

    def _right_digits(self) -> Iterator[Expr]:
        link = self._link
        if link.op is Op.APPROXIMATELY and (value := self._screen.value(link.args[0])):
            digits = len(str(abs(round(link.args[1].value / link.value))))
            yield replace_at(link, (1,), build.number(Fraction(f"{value:.{digits}g}")))

    def _round(
        self, proposals: list[Proposal], places: list[Site], share: int = 1
    ) -> Iterator[Expr]:
        self._limit = self._screen.work + share * _STEPS
        is_cheap = self._gap and not any(site.is_inner for site in places)
        for propose in proposals:
            found = (edited for site in places for edited in self._at(site, propose))
            yield from sorted(found, key=length) if is_cheap else found

    def _at(self, site: Site, propose: Proposal) -> Iterator[Expr]:
        for new in propose(site) if self._screen.work < self._limit else ():
            if self._screen.work >= self._limit:
                return
            if new and new.shape == site.node.shape and not self._needs_quadrature(site, new):
                yield from self._tried(site, new)

    def _needs_quadrature(self, site: Site, new: Expr) -> bool:
        """Whether the edit puts a random variable under a new function, root or division."""
        if not site.is_inner:
            return False
        random = {name for name, v in self._screen.context.variables.items() if v.random}

        def curves(node: Expr) -> int:
            return sum(not random.isdisjoint(free_names(p)) for p in _curved_arguments(node))

        return curves(new) > curves(site.node)

    def _tried(self, site: Site, new: Expr) -> Iterator[Expr]:
        """The edit here alone, and then at every repeat of the node on the same side."""
        link, side = self._link, site.path[0]
        edited = replace_at(link, site.path, new)
        if (change := self._change(edited)) is not None:
            if self._closes(change) and self._passes(edited):
                yield edited
            elif change:
                self._attempts.append(_Attempt(site, new, change))
        if self._repeats[side, site.node] > 1 and site.node.op is not Op.NUMBER:
            edited = replace_at(link, (side,), replace_all(link.args[side], {site.node: new}))
            change = self._change(edited)
            if change is not None and self._closes(change) and self._passes(edited):
                yield edited

    def _change(self, edited: Expr) -> float | None:
        """How far the edit moves an equation's gap; 0 for other statements. None to skip it."""
        if edited in self._seen:
            return None
        self._seen.add(edited)
        if not self._gap:
            return 0.0
        gap = self._screen.gap(edited)
        return None if gap is None else gap - self._gap

    def _closes(self, change: float) -> bool:
        return not self._gap or math.isclose(change, -self._gap, rel_tol=TOLERANCE)

    def _passes(self, edited: Expr) -> bool:
        return self._screen.holds(edited) and not is_trivial(edited, self._link, self._screen)

    def _pairs(self) -> Iterator[Expr]:
        """Two edits in different terms: their changes add up, so the partner can be looked up."""
        gap = self._gap or 0.0
        by_change = sorted(enumerate(self._attempts), key=lambda item: item[1].change)
        changes = [attempt.change for _, attempt in by_change]
        pairs = []
        for rank, first in enumerate(self._attempts):
            place = bisect_left(changes, -gap - first.change - abs(gap) * TOLERANCE)
            for other, second in by_change[place : place + 4]:
                if rank < other and self._closes(first.change + second.change):
                    pairs.append((rank + other, first, second))
        pairs.sort(key=lambda pair: pair[0])
        yield from self._together((first, second) for _, first, second in pairs[:40])

    def _close_pairs(self) -> Iterator[Expr]:
        """Two of the likeliest edits, wherever they are."""
        yield from self._together(combinations(self._attempts[:_LIKELIEST], 2))

    def _together(self, pairs: Iterable[tuple[_Attempt, _Attempt]]) -> Iterator[Expr]:
        limit = self._screen.work + _STEPS
        for first, second in pairs:
            if self._screen.work >= limit:
                return
            a, b = first.site.path, second.site.path
            is_apart = a[: len(b)] != b and b[: len(a)] != a
            if is_apart and a[0] == b[0] and not (first.site.is_inner or second.site.is_inner):
                edited = replace_at(replace_at(self._link, a, first.new), b, second.new)
                change = self._change(edited)
                if change is not None and self._closes(change) and self._passes(edited):
                    yield edited


def _is_on_right(statement: Expr, path: Path) -> bool:
    """Whether the path leads into a right side, and not into a premise."""
    if statement.op not in (Op.AND, Op.OR, Op.CHAIN, Op.FOR_ALL) and path[0] == 0:
        return False
    inner = statement.args[path[0]]
    return inner.op not in STATEMENTS or _is_on_right(inner, path[1:])


def _curved_arguments(node: Expr) -> Iterator[Expr]:
    """The parts in which an expression is not a polynomial."""
    for part in written(node):
        if part.op in (Op.FUNCTION, Op.INVERSE, Op.MATRIX_ROOT, Op.DIV):
            yield part.args[-1]
        elif part.op is Op.POWER and (part.args[1].op is not Op.NUMBER or part.args[1].value % 1):
            yield part
