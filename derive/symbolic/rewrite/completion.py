"""Bounded noncommutative completion, with a certificate for each rule and each reduction."""

from __future__ import annotations

import heapq
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count

from derive.symbolic.form.poly import ONE, Poly, Unsupported
from derive.symbolic.form.rings import cancelled, sum_is_zero
from derive.symbolic.form.scalars import reciprocal
from derive.symbolic.form.scope import facts, spend

Words = dict[str, Poly]  # a linear combination; the empty word is the identity
LONGEST_OVERLAP = 14
MOST_WORDS = 400
MOST_WORK = 40_000
LONGEST_REDUCTION = 1500


class _Runaway(Unsupported):
    """Rules whose largest word could not be isolated need not terminate."""


@dataclass(eq=False)
class Relation:
    """A combination that is zero: by assumption, or as the sum of its `certificate`."""

    words: Words
    certificate: list[Multiple] = field(default_factory=list)
    reason: str = ""
    lead: str = ""  # as a rule, it replaces this word, whose coefficient is 1


Multiple = tuple[Poly, str, Relation, str]  # a coefficient, and the words on either side


def order(word: str) -> tuple[int, str]:
    return len(word), word


def add_to(words: Words, word: str, coefficient: Poly) -> None:
    if word in words:
        coefficient = cancelled(words[word] + coefficient)
    if coefficient:
        words[word] = coefficient
    else:
        words.pop(word, None)


def combined(multiples: Iterable[Multiple]) -> Words:
    words: Words = {}
    for scale, left, relation, right in multiples:
        for word, c in relation.words.items():
            add_to(words, left + word + right, c * scale)
    return words


class System:
    """Rewriting rules, completed a few steps at a time."""

    def __init__(self) -> None:
        self.rules: dict[str, Relation] = {}
        self.version = 0
        self.used: list[Relation] = []
        self._queue: list[tuple[int, int, list[Multiple]]] = []
        self._tickets = count()
        self._work = 0
        self._normal: dict[str, Words] = {}

    def assume(self, words: Words, reason: str) -> None:
        if words:
            self._push(-1, [(ONE, "", Relation(words, reason=reason), "")])

    def _push(self, size: int, multiples: list[Multiple]) -> None:
        heapq.heappush(self._queue, (size, next(self._tickets), multiples))

    @property
    def finished(self) -> bool:
        return not self._queue or self._work > MOST_WORK

    def advance(self, steps: int) -> None:
        """Take in all that was assumed, and resolve so many overlaps, the shortest first."""
        while not self.finished and (steps > 0 or self._queue[0][0] < 0):
            size, _, multiples = heapq.heappop(self._queue)
            if size >= 0:
                if any(self.rules.get(rule.lead) is not rule for _, _, rule, _ in multiples):
                    continue
                steps -= 1
            try:
                words, more = self._reduced(combined(multiples))
            except _Runaway:
                continue
            if words and len(words) <= MOST_WORDS:
                self._orient(words, multiples + more)

    def _orient(self, words: Words, certificate: list[Multiple]) -> None:
        longest = max(map(len, words))
        # Never divide by a coefficient that may be zero.
        leads = [w for w in words if len(w) == longest and facts().may_divide_by(words[w])]
        if not leads or not longest:
            return
        lead = max(leads)
        scale = reciprocal(words[lead])
        if scale != ONE:
            words = {word: cancelled(c * scale) for word, c in words.items()}
            certificate = [(c * scale, u, source, v) for c, u, source, v in certificate]
        rule = Relation(words, certificate, lead=lead)
        for longer in [word for word in self.rules if lead in word]:
            self._push(-1, [(ONE, "", self.rules.pop(longer), "")])
        self.rules[lead] = rule
        self.version += 1
        self._normal.clear()
        for other in self.rules.values():
            if other.lead[0] in lead:
                self._push_overlaps(rule, other)
            if other is not rule and lead[0] in other.lead:
                self._push_overlaps(other, rule)

    def _push_overlaps(self, first: Relation, second: Relation) -> None:
        a, b = first.lead, second.lead
        for shared in range(1, min(len(a), len(b))):
            if a.endswith(b[:shared]) and (size := len(a) + len(b) - shared) <= LONGEST_OVERLAP:
                self._push(size, [(ONE, "", first, b[shared:]), (-ONE, a[:-shared], second, "")])

    def match(self, word: str) -> tuple[str, Relation, str] | None:
        for lead, rule in self.rules.items():
            if lead in word:
                left, _, right = word.partition(lead)
                return left, rule, right
        return None

    def _reduced(self, words: Words) -> tuple[Words, list[Multiple]]:
        pending = dict(words)
        done: Words = {}
        applied: list[Multiple] = []
        while pending:
            word = max(pending, key=order)
            if (found := self.match(word)) is None:
                add_to(done, word, pending.pop(word))
                continue
            left, rule, right = found
            self._work += len(rule.words)
            if len(applied) > LONGEST_REDUCTION:
                raise _Runaway("rewriting does not end")
            scale = -pending.pop(word)
            applied.append((scale, left, rule, right))
            for other, c in rule.words.items():
                if other != rule.lead:
                    add_to(pending, left + other + right, c * scale)
        return done, applied

    def normal(self, word: str) -> Words:
        if (found := self._normal.get(word)) is None:
            found, applied = self._reduced({word: ONE})
            spend(len(applied))
            self._normal[word] = found
            if applied:
                change = dict(found)
                add_to(change, word, -ONE)
                self.used.append(Relation(change, applied))
        return found

    def normal_sum(self, terms: Iterable[tuple[str, Poly]]) -> Words:
        words: Words = {}
        for word, c in terms:
            for normal, d in self.normal(word).items():
                add_to(words, normal, c * d)
        return words

    def reasons(self) -> list[str] | None:
        """Have SymPy replay all that was used. The assumptions it rests on, or None if it fails."""
        seen: dict[Relation, None] = {}
        stack = list(self.used)
        while stack:
            if (relation := stack.pop()) in seen:
                continue
            seen[relation] = None
            stack += [source for _, _, source, _ in relation.certificate]
            if not relation.reason and not _replays(relation):
                return None
        return list(dict.fromkeys(relation.reason for relation in seen if relation.reason))


def _replays(relation: Relation) -> bool:
    terms = {word: [-c] for word, c in relation.words.items()}
    for scale, left, source, right in relation.certificate:
        for word, c in source.words.items():
            terms.setdefault(left + word + right, []).append(c * scale)
    return all(map(sum_is_zero, terms.values()))
