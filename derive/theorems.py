"""The named theorems: all that a proof may cite without deriving it.

Each is stated as a claim would be, so that the tests can check it numerically. A proof lists those
that it rests on by name, and a claim cites one as `theorem:NAME` in `uses`.
"""

from __future__ import annotations

from dataclasses import dataclass

from derive.claim import Question

PREFIX = "theorem:"


@dataclass(frozen=True)
class Theorem:
    """`check` holds for all that meets `given`; with `exists`, for some value of those names."""

    title: str
    given: tuple[str, ...]
    check: tuple[str, ...]  # joined by "and"
    exists: tuple[str, ...] = ()

    @property
    def question(self) -> Question:
        """An existence theorem assumes its own conclusion, so that it is true read as a lemma."""
        given = self.given + self.check if self.exists else self.given
        return Question(r" \land ".join(self.check), given)


def cited(use: str) -> Theorem | None:
    """The theorem that an entry of `uses` names, if it names one."""
    return THEOREMS.get(use.removeprefix(PREFIX)) if use.startswith(PREFIX) else None


def _theorem(title: str, given: str, *check: str, exists: str = "") -> Theorem:
    return Theorem(title, tuple(given.split("; ")), check, tuple(exists.split()))


_SQUARE = r"\in \mathbb{R}^{n \times n}"
_SYMMETRIC = _SQUARE + r" \text{ symmetric}"
_SEMIDEFINITE = _SQUARE + r" \text{ positive semidefinite}"
_DEFINITE = _SQUARE + r" \text{ positive definite}"
_EACH = r" \text{ for } t = 1, \dots, T"
_SUM = r"\sum_{t=1}^{T}"

THEOREMS: dict[str, Theorem] = {
    "cauchy-schwarz": _theorem(
        "The Cauchy–Schwarz inequality",
        rf"X, Y \in \mathbb{{R}}^{{n \times k}}; S {_SEMIDEFINITE}",
        r"\operatorname{tr}(X^\top S Y)^2"
        r" \le \operatorname{tr}(X^\top S X) \operatorname{tr}(Y^\top S Y)",
    ),
    "jensen": _theorem(
        "Jensen's inequality",
        rf"f : \mathbb{{R}}^n \to \mathbb{{R}} \text{{ convex}}; x_t \in \mathbb{{R}}^n{_EACH}; "
        rf"w_t \in \mathbb{{R}}{_EACH}; w_t \ge 0{_EACH}; {_SUM} w_t = 1",
        rf"f({_SUM} w_t x_t) \le {_SUM} w_t f(x_t)",
    ),
    "gibbs": _theorem(
        "Gibbs' inequality",
        r"x \in \mathbb{R}^n; p(x) \text{ density}; q(x) \text{ density}",
        r"\operatorname{KL}(p(x) \,\|\, q(x)) \ge 0",
    ),
    "qr": _theorem(
        "The QR decomposition",
        r"A \in \mathbb{R}^{n \times k}; k \le n; Q \in \mathbb{R}^{n \times k}; "
        r"R \in \mathbb{R}^{k \times k} \text{ upper triangular}",
        r"A = Q R",
        r"Q^\top Q = I",
        exists="Q R",
    ),
}
