"""Reduces normal forms by all that is known, in rounds of growing effort."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from derive.symbolic.form.cases import Case, split_on
from derive.symbolic.form.facts import ABOVE, NULL
from derive.symbolic.form.matrices import disclosed, scalar, trace
from derive.symbolic.form.poly import ONE, Atom, Kind, Poly
from derive.symbolic.form.rings import cancelled
from derive.symbolic.form.scalars import reciprocal
from derive.symbolic.form.scope import facts
from derive.symbolic.form.substitute import map_atoms, replace_atoms, substitute
from derive.symbolic.form.sums import length
from derive.symbolic.form.zero import is_zero, numerator
from derive.symbolic.rewrite import determinants
from derive.symbolic.rewrite.combination import is_combination
from derive.symbolic.rewrite.goals import Zero, zeros
from derive.symbolic.rewrite.permutations import with_permutations_outside
from derive.symbolic.rewrite.reading import probed
from derive.symbolic.rewrite.scalars import ScalarRules, index_slots, matches
from derive.symbolic.rewrite.spectra import invariants
from derive.symbolic.rewrite.summands import recombined
from derive.symbolic.rewrite.words import Rewriter

ASSUMED = "the assumptions"
_ROUNDS = (0, 6, 20, 60, 150, 400)
_MOST_TURNS = 6


class Solver:
    def __init__(self, assumed: Sequence[Zero], diagonalized: frozenset[str]) -> None:
        self.assumed, self.diagonalized = list(assumed), diagonalized
        self.words = Rewriter(diagonalized)
        self.scalars = ScalarRules()
        self.reasons: dict[str, None] = {}
        self.remainder = ONE  # of the last goal that did not vanish
        self._tried: set[Poly] = set()
        self._general: list[Zero] = []
        self._instances: set[Poly] = set()
        self._scalar_zeros: list[Poly] = []
        for zero in assumed:
            self._assume(zero)

    def _assume(self, zero: Zero) -> None:
        entry = self.scalars.apply(zero.entry)
        if not zero.patterns and not zero.places:
            entry = numerator(entry)
            self._scalar_zeros.append(entry)
        if not entry:
            return
        indices = (*zero.patterns, *zero.places)
        if not zero.places:
            self.scalars.solve(entry, indices)
            if not zero.patterns:
                self.words.axioms.assume_scalar(entry, ASSUMED)
        elif self.scalars.solve(entry, indices, entries=not zero.patterns or not _is_mean(entry)):
            return
        elif zero.patterns:
            self._general.append(Zero(entry, zero.rows, zero.columns, zero.patterns))
        else:
            self._assume_words(entry, zero)

    def _assume_words(self, entry: Poly, zero: Zero) -> None:
        if len(zero.rows) <= 1 >= len(zero.columns):
            row, column = (side[0] if side else None for side in (zero.rows, zero.columns))
            if self.words.axioms.assume(entry, row, column, ASSUMED):
                return
        self.scalars.solve(entry, zero.places)

    def _instantiate(self) -> None:
        """Assume the equations of families for the members that the goal mentions."""
        if not self._general:
            return
        members = [a for s in self.words.alphabet.letters if (a := self.words.alphabet.source(s))]
        targets = list(dict.fromkeys(arg for a in members for arg in a.args[: -len(a.head.axes)]))
        targets = [target for target in targets if not target.level and _takes_a_value(target)]
        for zero in self._general:
            slots = [slot for atom in zero.entry.atoms() for slot in index_slots(atom)]
            for values in matches(slots, zero.patterns, targets):
                if (entry := substitute(zero.entry, values)) not in self._instances:
                    self._instances.add(entry)
                    self._assume_words(entry, zero)

    def rounds(self, polys: list[Poly]) -> Iterator[list[Poly]]:
        """Ever more reduced forms of these polynomials."""
        polys = [self.scalars.apply(poly) for poly in polys]
        yield polys
        system, version, solved = self.words.system, -1, -1
        for poly in polys:
            self.words.axioms.prepare(poly)
        self._instantiate()
        for steps in _ROUNDS:
            if steps == _ROUNDS[2 if self.assumed else 4] or (steps and system.finished):
                self.words.axioms.name_inverses()
            if steps in _ROUNDS[2:4]:
                self.words.axioms.intertwine()
            self.words.axioms.describe()
            system.advance(steps)
            if system.version != version:
                version = system.version
                polys = [self.scalars.apply(self.words.reduce(poly)) for poly in polys]
                yield polys
            if (steps == _ROUNDS[2] or system.finished) and solved != version:
                solved = version
                if system.rules and self.words.cycles:
                    self.words.traces.solve(list(self.words.cycles))
                    polys = [self.scalars.apply(self.words.reduce(poly)) for poly in polys]
                    yield polys

    def simplified(self, zero: Zero) -> Poly:
        """The shortest of the first few reduced forms."""
        forms = [form for _, (form,) in zip(range(3), self.rounds([zero.entry]), strict=False)]
        return min(reversed(forms), key=lambda form: len(form.terms))

    def vanishes(self, goal: Zero, part: Callable[[Poly], Poly] = lambda poly: poly) -> bool:
        """Whether the entry is zero; or, given `part`, whether that part of it is."""
        poly = goal.entry
        if is_zero(part(poly)):
            return True
        if goal.places and is_zero(part(self.scalars.apply(poly))):
            return True
        if len(self.assumed) > 1 and is_combination(goal, self.assumed):
            self.reasons["a linear combination of the assumptions"] = None
            return True
        poly = probed(poly, list(goal.places))
        for _ in range(_MOST_TURNS):
            simpler = None
            for count, forms in enumerate(self.rounds([part(poly)])):
                poly = part(forms[0])
                if self._is_zero(poly) or (count > 1 and self.words.annuls(goal)):
                    return True
                # Early on, so that rewriting does not use up its steps in vain.
                if count in (1, 2) and (simpler := self._other_ways(poly)) is not None:
                    break
            if simpler is None and (simpler := self._other_ways(poly)) is None:
                simpler = self.words.reduce_arguments(poly)
            if simpler == poly:
                break
            poly = simpler
        self.remainder = poly
        return is_zero(part(poly))

    def _is_zero(self, poly: Poly) -> bool:
        return is_zero(poly) or (
            bool(self.scalars.monomials) and is_zero(self.scalars.apply(numerator(poly)))
        )

    def _other_ways(self, poly: Poly) -> Poly | None:
        """A change that rewriting alone would not find."""
        if (simpler := recombined(poly)) != poly:
            return simpler
        if (simpler := with_permutations_outside(poly)) != poly:
            self.reasons["a permutation passing through a function of each entry"] = None
            return simpler
        if (simpler := map_atoms(poly, self._rank_as_trace)) != poly:
            self.reasons["the rank of a projection being its trace"] = None
            return simpler
        if (simpler := invariants(poly)) != poly:
            self.reasons["the spectral forms of trace, determinant and rank"] = None
            return simpler
        if poly not in self._tried and (found := determinants.relation(poly, self.rounds)):
            self.reasons["log-determinants with equal gradients"] = None
            atom, value = found
            return replace_atoms(poly, lambda a: value if a is atom else None, atom.names)
        self._tried.add(poly)
        return None

    def _rank_as_trace(self, atom: Atom) -> Poly:
        if atom.kind is not Kind.RANK or not (matrix := disclosed(atom.args[0])).is_square:
            return atom.poly
        scales = [ONE]
        if trace(matrix):
            scales.append(cancelled(trace(matrix @ matrix) * reciprocal(trace(matrix))))
        for scale in filter(facts().nonzero, scales):
            if all(map(self.vanishes, zeros(matrix @ matrix - scalar(scale) @ matrix))):
                return trace(matrix) * reciprocal(scale)
        return atom.poly

    def is_absurd(self) -> bool:
        """Whether the assumptions of this case contradict each other."""
        self.words.axioms.describe()
        self.words.system.advance(_ROUNDS[1])
        return any(self.words.reduce(zero).value for zero in self._scalar_zeros)

    def certified(self) -> list[str] | None:
        """What the proof used, once SymPy has replayed it."""
        if (reasons := self.words.system.reasons()) is None:
            return None
        return list(dict.fromkeys([*([ASSUMED] * self.scalars.used), *reasons, *self.reasons]))


def _takes_a_value(member: Poly) -> bool:
    """An equation for the members of an empty sum would tell of the other letters too."""
    for count in (length(a.poly) for a in member.deep_atoms() if a.kind is Kind.INDEX):
        if not facts().positive(count):
            if count.names <= facts().parameters and facts().sign(count) != NULL:
                split_on(Case(count, ABOVE), Case(count, NULL, scalar(count)))
            return False
    return True


def _is_mean(entry: Poly) -> bool:
    return any(atom.kind is Kind.MEAN for atom in entry.atoms())
