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
    check: tuple[
        str, ...
    ]  # all of these; with `exists` they are `given` lines, and may have a `for`
    exists: tuple[str, ...] = ()

    @property
    def question(self) -> Question:
        """An existence theorem assumes its own conclusion, so that it is true read as a lemma."""
        if self.exists:
            return Question(self.check[0], self.given + self.check)
        return Question(r" \land ".join(self.check), self.given)


def cited(use: str) -> Theorem | None:
    """The theorem that an entry of `uses` names, if it names one."""
    return THEOREMS.get(use.removeprefix(PREFIX)) if use.startswith(PREFIX) else None


def _theorem(title: str, given: str, *check: str, exists: str = "") -> Theorem:
    return Theorem(title, tuple(given.split("; ")), check, tuple(exists.split()))


_SQUARE = r"\in \mathbb{R}^{n \times n}"
_SYMMETRIC = _SQUARE + r" \text{ symmetric}"
_SEMIDEFINITE = _SQUARE + r" \text{ positive semidefinite}"
_DEFINITE = _SQUARE + r" \text{ positive definite}"
_ORTHOGONAL = _SQUARE + r" \text{ orthogonal}"
_OBLONG = r"\in \mathbb{R}^{n \times k}"
_VECTORS = r"x, y \in \mathbb{R}^n"
_RANK = r"\operatorname{rank}"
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
    "markov": _theorem(
        "Markov's inequality",
        r"X \in \mathbb{R} \text{ random}; X \ge 0; a \in (0, \infty)",
        r"\Pr[X \ge a] \le \frac{\mathbb{E}[X]}{a}",
    ),
    "log-sum": _theorem(
        "The log-sum inequality",
        rf"a_t, b_t \in (0, \infty){_EACH}",
        rf"{_SUM} a_t \log \frac{{a_t}}{{b_t}}"
        rf" \ge ({_SUM} a_t) \log \frac{{{_SUM} a_t}}{{{_SUM} b_t}}",
    ),
    "am-gm": _theorem(
        "The inequality of the arithmetic and geometric means",
        rf"x_t \in [0, \infty){_EACH}; S {_SEMIDEFINITE}",
        rf"\prod_{{t=1}}^{{T}} x_t \le (\frac{{1}}{{T}} {_SUM} x_t)^T",
        r"\det(S) \le (\frac{1}{n} \operatorname{tr}(S))^n",
    ),
    "convex-tangent": _theorem(
        "A convex function lies above its tangents",
        rf"f : \mathbb{{R}}^n \to \mathbb{{R}} \text{{ convex}}; {_VECTORS}",
        r"f(y) \ge f(x) + \nabla f(x)^\top (y - x)",
    ),
    "triangle": _theorem(
        "The triangle inequality",
        rf"{_VECTORS}; A, B {_SQUARE}",
        *(rf"\|x + y\|_{p} \le \|x\|_{p} + \|y\|_{p}" for p in ("1", "2", r"\infty")),
        r"\|A + B\|_2 \le \|A\|_2 + \|B\|_2",
    ),
    "holder": _theorem("Hölder's inequality", _VECTORS, r"|x^\top y| \le \|x\|_1 \|y\|_\infty"),
    "norm-comparison": _theorem(
        "The equivalence of norms",
        rf"x \in \mathbb{{R}}^n; A {_OBLONG}",
        r"\|x\|_\infty \le \|x\| \le \|x\|_1 \le \sqrt{n} \|x\| \le n \|x\|_\infty",
        r"\|A\|_2 \le \|A\|_F \le \sqrt{k} \|A\|_2",
    ),
    "submultiplicative": _theorem(
        "Matrix norms are submultiplicative",
        rf"A {_OBLONG}; B \in \mathbb{{R}}^{{k \times m}}",
        r"\|A B\|_F \le \|A\|_2 \|B\|_F",
        r"\|A B\|_2 \le \|A\|_2 \|B\|_2",
    ),
    "rank-bounds": _theorem(
        "The rank of a sum and of a product",
        rf"A, C {_OBLONG}; B \in \mathbb{{R}}^{{k \times m}}",
        rf"{_RANK}(A + C) \le {_RANK}(A) + {_RANK}(C)",
        rf"{_RANK}(A) + {_RANK}(B) - k \le {_RANK}(A B) \le \min({_RANK}(A), {_RANK}(B))",
    ),
    "hadamard": _theorem(
        "Hadamard's inequality", f"S {_SEMIDEFINITE}", r"\det(S) \le \prod_{i=1}^{n} S_{ii}"
    ),
    "trace-bound": _theorem(
        "The trace bounds a semidefinite matrix",
        f"S {_SEMIDEFINITE}",
        r"\operatorname{tr}(S) I \succeq S",
    ),
    "log-det-tangent": _theorem(
        "The log-determinant lies below its tangents",
        f"A, B {_DEFINITE}",
        r"\log \det(A) - \log \det(B) \le \operatorname{tr}(B^{-1} A) - n",
    ),
    "rayleigh": _theorem(
        "Rayleigh's principle",
        rf"S {_SYMMETRIC}; x \in \mathbb{{R}}^n",
        r"\lambda_1(S) \|x\|^2 \le x^\top S x \le \lambda_n(S) \|x\|^2",
    ),
    "weyl": _theorem(
        "Weyl's monotonicity theorem",
        rf"A {_SYMMETRIC}; B, C {_SEMIDEFINITE}; i \in \{{1, \dots, n\}}",
        r"\lambda_i(A + B) \ge \lambda_i(A)",
        r"\det(B + C) \ge \det(C)",
    ),
    "poincare-separation": _theorem(
        "Poincaré's separation theorem",
        rf"S {_SYMMETRIC}; U {_OBLONG}; U^\top U = I; i \in \{{1, \dots, k\}}",
        r"\lambda_i(S) \le \lambda_i(U^\top S U) \le \lambda_{n-k+i}(S)",
    ),
    "spectrum": _theorem(
        "The eigenvalues of a spectral decomposition",
        rf"Q {_ORTHOGONAL}; v \in \mathbb{{R}}^n; "
        r"v_j \le v_{j+1} \text{ for } j = 1, \dots, n - 1; "
        r"i \in \{1, \dots, n\}",
        r"\lambda_i(Q \operatorname{diag}(v) Q^\top) = v_i",
    ),
    "semidefinite-kernels": _theorem(
        "Gaussian, exponential and cosine kernels, and their products, are semidefinite",
        rf"w_t, u_t \in \mathbb{{R}}{_EACH}; a, b \in [0, \infty); c \in \mathbb{{R}}",
        rf"{_SUM} \sum_{{s=1}}^{{T}} w_t w_s \exp(-a (u_t - u_s)^2) \exp(-b |u_t - u_s|)"
        r" \cos(c (u_t - u_s)) \ge 0",
    ),
    "qr": _theorem(
        "The QR decomposition",
        rf"A {_OBLONG}; k \le n; Q {_OBLONG}; "
        r"R \in \mathbb{R}^{k \times k} \text{ upper triangular}",
        r"A = Q R",
        r"Q^\top Q = I",
        exists="Q R",
    ),
    "spectral": _theorem(
        "The spectral theorem",
        rf"S {_SYMMETRIC}; Q {_ORTHOGONAL}; v \in \mathbb{{R}}^n",
        r"S = Q \operatorname{diag}(v) Q^\top",
        r"v_i = \lambda_i(S) \text{ for } i = 1, \dots, n",
        exists="Q v",
    ),
    "cholesky": _theorem(
        "The Cholesky decomposition",
        rf"S {_SEMIDEFINITE}; L {_SQUARE} \text{{ lower triangular}}",
        r"S = L L^\top",
        exists="L",
    ),
    "svd": _theorem(
        "The singular value decomposition",
        rf"A {_OBLONG}; k \le n; U {_OBLONG}; s \in \mathbb{{R}}^k; "
        r"V \in \mathbb{R}^{k \times k} \text{ orthogonal}",
        r"A = U \operatorname{diag}(s) V^\top",
        r"U^\top U = I",
        r"s_i \ge 0 \text{ for } i = 1, \dots, k",
        exists="U s V",
    ),
}
