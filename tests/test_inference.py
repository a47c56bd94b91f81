"""Names that nothing declares: what `check` assumes of them, and what an audit offers."""

import pytest
from command_line import audited, claims
from command_line import derive as command

import derive

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        (r"a(b + c) = a b + a c", "proved"),
        (r"A B = B A", "refuted"),
        (r"\operatorname{tr}(A B) = \operatorname{tr}(B A)", "proved"),
        (r"E[X^2] = E[X]^2", "refuted"),
        (r"E[X] E[Y Z] = E[X Y Z]", "refuted"),
        (r"\mathbb{E}[a X + b] = a \mathbb{E}[X] + b", "proved"),
        (r"\max(a, b) + \min(a, b) = a + b", "proved"),
        (r"x^\top y = \sum_{i=1}^n x_i y_i", "proved"),
        (r"\sum_{t=1}^T (x_t - x_{t-1}) = x_T - x_0", "proved"),
        (r"\sum_{i=1}^n x_i^\top A x_i = \mathrm{tr}(A \sum_{j=1}^n x_j x_j^\top)", "proved"),
        (r"\frac{d}{dx} [f(x) g(x)] = f'(x) g(x) + f(x) g'(x)", "proved"),
        (r"\frac{d}{dx} [f(x) g(x)] = f'(x) g'(x)", "refuted"),
        (r"\zeta(2) = \pi^2 / 6", "undecided"),
        (r"p(x, z) = p(x \mid z) p(z)", "proved"),
        (r"\arg\min_w \|X w - y\|^2 + \|w\|^2 = (X^\top X + I)^{-1} X^\top y", "proved"),
        (r"\frac{N (N + 1)}{2} + c = c + \sum_{i=1}^N i", "proved"),
        (r"A A^+ A = A", "proved"),
        (r"\frac{\partial}{\partial X} \mathrm{tr}(X^k) = k (X^{k-1})^\top", "proved"),
        (r"\det(c A) = c^n \det(A)", "proved"),
        (r"\det(c A) = c^{n + 1} \det(A)", "refuted"),
        (r"\mathrm{tr}(X (X^\top X)^{-1} X^\top) = p", "proved"),
        (
            r"2 \mathrm{KL}(N(m, V) \| N(0, I)) = \mathrm{tr}(V) + m^\top m - d - \log \det V",
            "proved",
        ),
        (r"\sum_x p(x) = 1", "proved"),
        (r"\mathbb{E}_{p(x)}[b f(x) + c] - c = \mathbb{E}_{p(x)}[b f(x)]", "proved"),
        (r"\mathbb{E}_q[\log q(z \mid x)] = \int q(z \mid x) \log q(z \mid x) dz", "proved"),
        (r"\mathbb{E}_{q(z)}[\log p(x, z) - \log q(z)] \le \log p(x)", "proved"),
        (r"A + A^\top + B^\top B \succeq A + A^\top", "proved"),
        (r"\foo{x} = x", "error"),
    ],
)
def test_a_statement_with_no_given_lines(statement, verdict):
    assert derive.check(statement, repairs=False).verdict == verdict


def test_check_shows_what_it_assumed():
    run = command("check", r"\nabla_w \|X w - y\|^2 = 2 X^\top (X w - y)")
    assert run.exit_code == 0
    assert r"assumed    w \in \mathbb{R}^{m}  forced by use" in run.stdout
    assert r"X \in \mathbb{R}^{n \times m}" in run.stdout


def test_an_audit_infers_nothing_and_offers_every_missing_line():
    given = [r"X \in \mathbb{R}^{n \times p}", r"L := \|X w - y\|^2 + c"]
    entry = {"check": r"\nabla_w L = 2 X^\top (X w - y)", "given": given}
    claims(top={"given": []}, gradient=entry, bare="a + a = 2 a")
    status, found = audited()
    assert (status, found["bare"]["verdict"]) == (2, "error")
    offered = found["gradient"]["missing"]
    assert offered == [r"w \in \mathbb{R}^{p}", r"y \in \mathbb{R}^{n}", r"c \in \mathbb{R}"]
    assert ", ".join(f"'{line}'" for line in offered) in found["gradient"]["message"]
    claims(top={"given": []}, gradient={**entry, "given": given + offered})
    assert audited()[0] == 0
