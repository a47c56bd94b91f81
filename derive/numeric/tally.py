"""What the points that refuted nothing add up to."""

from __future__ import annotations

from dataclasses import dataclass, field

from flint import fmpq

from derive.evidence import NoEvidence, Support
from derive.numeric.cases import Case, Visit
from derive.numeric.evaluate import NoValue, Undefined, entries
from derive.numeric.sampling import Draft, Manner
from derive.numeric.sampling.mending import is_equality
from derive.numeric.statements import Gap, Truth
from derive.tree import Expr, Op

# These fail only on thin sets, which solving an equality can land on though it need not.
_SINGULAR = (Op.INVERSE, Op.DIV, Op.MATRIX_POWER)
_GAP_CHECKS = 40
_FEWEST_POINTS = 6


@dataclass
class Tally:
    held: list[dict[str, int]] = field(default_factory=list)  # the sizes of each supporting point
    digits: int | None = None
    gaps: dict[Expr, None] = field(default_factory=dict)
    thin_gaps: dict[Expr, dict[str, int]] = field(default_factory=dict)
    undefined: list[tuple[dict[str, int], NoValue]] = field(default_factory=list)
    unsupported: list[tuple[dict[str, int], str]] = field(default_factory=list)
    doubts: int = 0
    suspected: bool = False  # by estimates, which keeps even a proved claim from passing
    misses: int = 0  # the recipes that gave no point
    gap_checks: int = 0

    def count(self, case: Case, visit: Visit) -> None:
        draft, ruling, error = visit.draft, visit.ruling, visit.error
        sizes = {name: k for name, k in draft.sizes.items() if name in case.space.own_sizes}
        if draft.approximate and not _is_moderate(draft):
            return
        if ruling and ruling.truth >= Truth.LIKELY:
            self.held.append(sizes)
            if ruling.digits is not None:
                self.digits = min(ruling.digits, self.digits or ruling.digits)
        elif ruling and ruling.suspect:
            self.suspected = True
        elif ruling and ruling.truth is Truth.UNLIKELY and _is_moderate(draft):
            self.doubts += 1
        elif isinstance(error, Undefined):
            self.undefined.append((sizes, error))
            if isinstance(error, Gap) and error.node:
                self._weigh_gap(case, draft, error.node, sizes)
        else:
            self.unsupported.append((sizes, error.reason if error else "rounding hides the answer"))

    def _weigh_gap(self, case: Case, draft: Draft, node: Expr, sizes: dict[str, int]) -> None:
        """A gap counts if it is still there after every value has been jiggled."""
        if node in self.gaps or node in self.thin_gaps or self.gap_checks >= _GAP_CHECKS:
            return
        is_thin = node.op in _SINGULAR
        if not draft.recipe.manner.is_ordinary and is_thin and draft.layout.slots:
            return
        self.gap_checks += not draft.recipe.manner.is_ordinary
        for nearby in case.sampler.jiggled(draft):
            if nearby is None or not isinstance(case.visit(nearby, 0).error, Gap):
                return
        if is_thin and any(map(is_equality, draft.layout.constraints)):
            self.thin_gaps[node] = sizes
        else:
            self.gaps[node] = None

    def stuck_at_one(self) -> list[str]:
        """The sizes that were 1 wherever the statement held."""
        names = self.held[0] if self.held else ()
        return [name for name in names if all(sizes[name] == 1 for sizes in self.held)]

    def lasting_gaps(self) -> list[Expr]:
        def mended(sizes: dict[str, int]) -> bool:
            return sizes in self.held or any(min(s.values(), default=2) > 1 for s in self.held)

        return [*self.gaps, *(node for node, sizes in self.thin_gaps.items() if not mended(sizes))]

    def only_at_one(self) -> list[str]:
        missed = [sizes for sizes, error in self.undefined if not isinstance(error, Gap)]
        return [name for name in self.stuck_at_one() if any(sizes[name] > 1 for sizes in missed)]


def _is_moderate(draft: Draft) -> bool:
    """At extreme values, two sides may well differ by less than any precision shows."""
    if draft.recipe.manner in (Manner.SCALED, Manner.EXTREME):
        return False
    sizes = (max(map(abs, entries(value))) for value in draft.values.values())
    is_small = all(abs(k) < 20 for k in draft.sizes.values())
    return is_small and all(size < 20 and not 0 < size < fmpq(1, 10**4) for size in sizes)


def summary(every: list[Tally], cases: list[Case], strict: bool) -> Support | NoEvidence:
    """`strict` is for claims with no proof, where any doubt has to keep them from passing."""
    held = [sizes for tally in every for sizes in tally.held]
    if any(tally.suspected for tally in every):
        return NoEvidence("numerical estimates say that it fails, but no bound confirms them")
    doubted = any(tally.doubts for tally in every)
    if doubted and (strict or not held):
        return NoEvidence("it seems to fail at some points, but not for certain")
    if not held:
        return _nothing(every, cases)
    for tally in every if strict else ():
        if 0 < len(tally.held) < _FEWEST_POINTS and tally.misses > 2 * _FEWEST_POINTS:
            return NoEvidence("too few points were found that meet the assumptions")
        stuck = tally.stuck_at_one()
        if set(stuck) - set(tally.only_at_one()) and tally.misses > 2 * _FEWEST_POINTS:
            return NoEvidence("the only points found that meet the assumptions have size 1")
        for sizes, reason in tally.unsupported:
            if not tally.held or any(sizes[name] > 1 for name in stuck):
                return NoEvidence(f"it could not be evaluated at enough points: {reason}")
    digits = [tally.digits for tally in every if tally.digits is not None]
    ones = [
        c.space.dimensions.intersection(t.only_at_one())
        for t, c in zip(every, cases, strict=True)
        if t.held
    ]
    return Support(
        sizes=tuple({tuple(sizes.items()): sizes for sizes in held if sizes}.values()),
        samples=len(held),
        digits=min(digits, default=None),
        gaps=tuple(dict.fromkeys(node for tally in every for node in tally.lasting_gaps())),
        only_at_one=tuple(sorted(frozenset.intersection(*ones))),
    )


def _nothing(tallies: list[Tally], cases: list[Case]) -> NoEvidence:
    for tally in tallies:
        for _, reason in tally.unsupported:
            return NoEvidence(f"it could not be evaluated: {reason}")
    errors = [error for tally in tallies for _, error in tally.undefined]
    if errors:
        error = max(errors, key=lambda error: isinstance(error, Gap))
        return NoEvidence(f"it was undefined at every point tried: {error.reason}", error.node)
    also = " and the premise" if any(case.premises for case in cases) else ""
    return NoEvidence(f"no point was found that meets the assumptions{also}")
