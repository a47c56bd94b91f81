"""What the methods of proof share: a goal, a fact, and how proofs are put together."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from derive.evidence import Move, Proof
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import at_least
from derive.tree import Expr

Prove = Callable[[Expr, Signs], Proof | None]


class Goal(NamedTuple):
    """That the scalar `gap`, which is defined, is above zero. `prove` takes on a subgoal."""

    gap: Expr
    strict: bool
    signs: Signs
    prove: Prove

    def about(self, gap: Expr) -> Expr:
        """The same claim of another gap."""
        return at_least(gap, strict=self.strict)


class Fact(NamedTuple):
    """A true statement in which every term is defined, and the named theorem it is a case of."""

    statement: Expr
    theorem: str = ""


def step(rule: str, result: Expr, *parts: Proof, theorems: Iterable[str] = ()) -> Proof:
    """A move, followed by the proofs of what it leaves to show."""
    return joined([Proof((Move(rule, result),), tuple(theorems)), *parts])


def joined(parts: Iterable[Proof]) -> Proof:
    parts = list(parts)
    return Proof(
        tuple(dict.fromkeys(move for part in parts for move in part.moves)),
        tuple(dict.fromkeys(name for part in parts for name in part.theorems)),
        tuple(dict.fromkeys(name for part in parts for name in part.lemmas)),
        tuple(dict.fromkeys(words for part in parts for words in part.provisos)),
    )


def quiet(proof: Proof) -> Proof:
    """A side condition's proof: what it rests on, without its moves."""
    return Proof((), proof.theorems, proof.lemmas, proof.provisos)


def every(attempts: Iterable[Proof | None]) -> Proof | None:
    """All the proofs as one; it stops at the first failure."""
    found = []
    for proof in attempts:
        if proof is None:
            return None
        found.append(proof)
    return joined(found)


def first(attempts: Iterable[Proof | None]) -> Proof | None:
    return next((proof for proof in attempts if proof is not None), None)
