"""The search for a repair: rounds of edits and assumptions, and the full check of survivors."""

from __future__ import annotations

import math
from bisect import insort
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import itemgetter

from derive.claim import Question
from derive.evidence import Counterexample
from derive.latex import latex
from derive.numeric import Effort, holds_at
from derive.read import ReadError, needed, read_problem
from derive.repair import assumptions, closed_form, tokens
from derive.repair.candidates import Candidates
from derive.repair.parts import OPERATORS
from derive.repair.screen import Screen, is_equation, unless_malformed
from derive.repair.spelling import spellings
from derive.repair.triviality import is_trivial
from derive.results import Repair, Verdict
from derive.tree import Expr, Lemma, Op, Problem, expand
from derive.tree.linear import linear
from derive.verdict import backends
from derive.verdict.claim import Trial, decide, links
from derive.verdict.link import Ruling

_FULL_CHECKS = 4  # that may fail, in the whole search
_SMALL = 4  # an edit of so few tokens is taken without looking for a smaller one
_NEAR_MISSES = 2  # rewordings that fit but are false, from which the search goes on
_INEQUALITIES = frozenset({"<", "<=", ">", ">=", "succ", "succeq"})


def reading(question: Question) -> Problem | None:
    try:
        return read_problem(question)
    except ReadError:
        return None


class Mender:
    """Its methods give only proved repairs. The first that is only tested is kept in `tested`."""

    def __init__(
        self, original: Question, lemmas: Sequence[Lemma], settled: Sequence[Ruling] = ()
    ) -> None:
        self._original, self._lemmas, self._settled = original, lemmas, list(settled)
        self._counterexamples = _counterexamples(settled)
        self._checks = _FULL_CHECKS
        self.tested: Repair | None = None

    def mend(self, question: Question, problem: Problem, trial: Trial) -> Repair | None:
        """Mend the first false link, and then each later one that this leaves false."""
        place = (trial.result.failed_step or 1) - 1
        link, found = links(problem.statement)[place], trial.rulings[place].finding
        assert isinstance(found, Counterexample)
        screen = Screen(link, problem.context, found.point)
        follows_another = place > 0 and link.args[0] == links(problem.statement)[place - 1].args[-1]
        is_premise = link.op in (Op.IMPLIES, Op.IFF)  # an edit there can make it vacuous
        candidates = Candidates(link, screen, may_edit_left=not follows_another and not is_premise)

        waiting: list[tuple[int, Question]] = []

        def edits(largest: float, *sources: Iterable[Expr]) -> Iterator[Question]:
            """Small edits at once. Larger ones wait until a round allows their size."""
            for new in chain.from_iterable(map(screen.afresh, sources)):
                if edited := _spelt(question, problem, place, new, screen):
                    if (size := tokens.distance(question.check, edited.check)) <= _SMALL:
                        yield edited
                    else:
                        insort(waiting, (size, edited), key=itemgetter(0))
            while waiting and waiting[0][0] <= largest:
                yield waiting.pop(0)[1]

        def assuming(lines: Iterable[tuple[str, ...]]) -> Iterator[Question]:
            return self._promising(place, lines if question == self._original else ())

        corrections = closed_form.corrections(link, problem.context)
        rounds = [
            edits(_SMALL, candidates.usual(side=1), candidates.usual(side=0)),
            assuming(assumptions.usual(link, problem.context)),
            edits(_SMALL + 2, candidates.rare(), candidates.inner(1), candidates.far_fetched(1)),
            edits(3 * _SMALL, candidates.inner(side=0), candidates.large(), corrections),
            edits(3 * _SMALL, candidates.far_fetched(side=0)),
            assuming(assumptions.strong(link, problem.context)),
            edits(math.inf if problem.statement is link else 0),
        ]
        if link.name in _INEQUALITIES:  # almost any edit can slacken these until they hold
            rounds[:2] = rounds[1::-1]
        for attempt in chain(*rounds):
            if repair := self._checked(attempt, place, screen):
                return repair
            if self._checks <= 0:
                break
        return None

    def mend_right_side(self, problem: Problem, first: Repair) -> Repair | None:
        """Where the first repair changes what is computed, one that leaves that alone."""
        link, mended = problem.statement, reading(replace(self._original, check=first.check))
        if not is_equation(link) or link.args[0].op not in OPERATORS:
            return None
        if mended is None or mended.statement.args[0] == link.args[0]:
            return None
        screen = Screen(link, problem.context)
        for new in closed_form.corrections(link, problem.context):
            if edited := _spelt(self._original, problem, 0, new, screen):
                return self._checked(edited, 0, screen)
        return None

    def mend_shapes(self, texts: Iterable[str]) -> Repair | None:
        near_misses: list[tuple[Question, Problem]] = []
        for text in texts:
            question = replace(self._original, check=text)
            if (problem := reading(question)) is None or self._checks <= 0:
                continue
            parts = links(problem.statement)
            if any(part.args[0] == part.args[-1] for part in parts):
                continue
            if _is_false(problem, parts) or self._is_refuted_already(problem):
                near_misses.append((question, problem))
            elif repair := self._checked(question, len(parts), None):
                return repair
        for question, problem in near_misses[:_NEAR_MISSES]:
            trial = decide(question, problem, self._lemmas)
            if trial.result.verdict is Verdict.REFUTED and (
                repair := self.mend(question, problem, trial)
            ):
                return repair
        return None

    def _promising(self, place: int, additions: Iterable[tuple[str, ...]]) -> Iterator[Question]:
        for lines in additions:
            stronger = replace(self._original, given=self._original.given + lines)
            if (problem := reading(stronger)) is None:
                continue
            parts = links(problem.statement)[place:]
            is_relation = any(map(tokens.is_relation, tokens.split(lines[0])))
            if (is_relation and self._is_refuted_already(problem)) or _is_false(problem, parts):
                continue
            if not (is_relation and _vanishes(parts[0], problem)):
                yield stronger

    def _is_refuted_already(self, problem: Problem) -> bool:
        """Whether it fails where an earlier attempt did."""
        statement, context = expand(problem.statement), needed(problem)
        return any(
            unless_malformed(partial(holds_at, statement, context, each.point)) is False
            for each in self._counterexamples
        )

    def _checked(self, question: Question, place: int, screen: Screen | None) -> Repair | None:
        """The question as a repair, if it is proved, or can be after mending later links."""
        problem = read_problem(question)
        has_same_lines = question.given == self._original.given
        # The prover can take long over a nearly true inequality, so the search goes first.
        is_guess = has_same_lines and problem.statement.name in _INEQUALITIES
        settled = self._settled if has_same_lines else ()
        trial = decide(question, problem, self._lemmas, settled=settled, may_prove=not is_guess)
        if is_guess and trial.result.verdict is Verdict.TESTED:
            trial = decide(question, problem, self._lemmas)
        self._settled += trial.rulings if has_same_lines else ()
        self._counterexamples += _counterexamples(trial.rulings)
        if trial.result.verdict.passes:
            return _as_repair(self._original, question, proved=True)
        if trial.result.verdict is Verdict.TESTED:
            self.tested = self.tested or _as_repair(self._original, question, proved=False)
            self._checks -= 2
            return None
        failed = (trial.result.failed_step or 0) - 1
        if failed > place and has_same_lines and (repair := self.mend(question, problem, trial)):
            return repair
        self._checks -= 2 if failed > place or is_guess else 1
        if failed == place and screen is not None and has_same_lines:
            for found in _counterexamples(trial.rulings[place : place + 1]):
                screen.add(found.point)
        return None


def _counterexamples(rulings: Iterable[Ruling]) -> list[Counterexample]:
    return [ruling.finding for ruling in rulings if isinstance(ruling.finding, Counterexample)]


def _spelt(
    question: Question, problem: Problem, place: int, new: Expr, screen: Screen
) -> Question | None:
    """The user's text with the edit made, if what that reads as still passes the screen."""
    old = links(problem.statement)
    reprinted = map(latex, [new] if len(old) == 1 else [])
    for text in chain(spellings(question.check, old[place], new), reprinted):
        edited = replace(question, check=text)
        parts = links(read.statement) if (read := reading(edited)) else []
        if len(parts) == len(old) and screen.holds(parts[place]):
            return None if is_trivial(parts[place], old[place], screen) else edited
    return None


def _vanishes(link: Expr, problem: Problem) -> bool:
    """Whether the assumptions make an equation between two expressions into 0 = 0."""
    if not is_equation(link) or not all(map(linear, link.args)):
        return False
    screen = Screen(link, needed(problem))
    return all(screen.value(link.args[1], at) == 0 for at in range(screen.size))


def _is_false(problem: Problem, parts: Sequence[Expr]) -> bool:
    context = needed(problem)
    findings = (backends.search(expand(part), context, Effort.GLANCE) for part in parts)
    return any(isinstance(finding, Counterexample) for finding in findings)


def _as_repair(original: Question, mended: Question, proved: bool) -> Repair:
    added = mended.given[len(original.given) :]
    says = (
        f"{'True' if proved else 'Holds'} if `{'` and `'.join(added)}`"
        if added
        else tokens.in_words(original.check, mended.check)
    )
    return Repair(mended.check, added, says if proved else f"{says} (tested, not proved)", proved)
