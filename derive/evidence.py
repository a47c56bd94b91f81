"""What each back end hands to the judge."""

from __future__ import annotations

from dataclasses import dataclass, field

from derive.tree import Expr

# A number as exact text ("3/4") or as certain digits, or nested lists or tables of them.
# Dimensions and other integers are ints.
Shown = int | str | list["Shown"] | dict[str, "Shown"]

# The property of a series, an integral, a limit, a derivative, a mean or an optimum that it exists.
CONVERGENT = "convergent"
# What a proof about arbitrary densities, variables or functions does not show.
TAKEN_TO_CONVERGE = "integrals and expectations are taken to converge"


@dataclass(frozen=True)
class Move:
    """One line of a derivation: the rule applied, and what it gave."""

    rule: str
    result: Expr


@dataclass(frozen=True)
class Proof:
    moves: tuple[Move, ...]
    theorems: tuple[str, ...] = ()  # the named theorems that it cites
    lemmas: tuple[str, ...] = ()  # the claims in `uses` that it applied
    provisos: tuple[str, ...] = ()  # in words, such as that derivatives pass under integrals


@dataclass(frozen=True)
class Counterexample:
    """A point that meets the assumptions, where all is defined and the statement surely fails."""

    values: dict[str, Shown]
    left: Shown | None = None
    right: Shown | None = None
    note: str = ""
    point: object = field(default=None, compare=False)  # the numeric side's own, for screening


@dataclass(frozen=True)
class Support:
    """The statement held at every point tried, and at least one had everything defined."""

    sizes: tuple[dict[str, int], ...]
    samples: int
    digits: int | None  # the fewest that agreed; None if every comparison was exact
    # Nodes of a right side that were undefined at an ordinary point where the subject was defined.
    gaps: tuple[Expr, ...] = ()
    only_at_one: tuple[str, ...] = ()  # dimensions that had to be 1 for the subject to exist


@dataclass(frozen=True)
class NoEvidence:
    """No point could be judged."""

    reason: str
    undefined: Expr | None = None  # the node at fault, if points met `given` but it had no value


Finding = Counterexample | Support | NoEvidence
