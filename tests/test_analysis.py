"""Limits, integrals, series and special functions."""

import pytest
from one_sided import is_proved, verdict

TRUE = [
    (
        r"A, B \in \mathbb{R}^{n \times n}; c \in \mathbb{R}",
        r"\lim_{c \to 0} \frac{\det(I + c A) - 1}{c} = \operatorname{tr}(A)",
    ),
    (
        r"f : \mathbb{R} \to \mathbb{R}; x, h \in \mathbb{R}",
        r"\lim_{h \to 0} \frac{f(x + h) - f(x - h)}{2 h} = f'(x)",
    ),
    (r"a \in \mathbb{R}", r"\lim_{n \to \infty} (1 + \frac{a}{n})^n = e^a"),
    (r"a \in \mathbb{R}", r"\lim_{x \to 0} x \log x = 0"),
    (r"b \in (0, 1)", r"\lim_{t \to \infty} \frac{1}{1 - b^t} = 1"),
    (r"b \in (0, 1)", r"\sum_{k=1}^\infty k b^{k-1} = \frac{1}{(1 - b)^2}"),
    (r"b \in (0, 1)", r"\sum_{k=1}^\infty \frac{b^k}{k} = -\log(1 - b)"),
    (
        r"a \in \mathbb{R}; a > 0; n \in \mathbb{N}",
        r"\int_{-\infty}^\infty \frac{1}{a^2 + x^2} dx = \frac{\pi}{a}",
    ),
    (
        r"a \in \mathbb{R}; a > 0; n \in \mathbb{N}",
        r"\int_{-\infty}^\infty e^{-a |x - n|} dx = \frac{2}{a}",
    ),
    (r"a \in \mathbb{R}; a > 0; n \in \mathbb{N}", r"\int_0^1 \log x \, dx = -1"),
    (r"a \in \mathbb{R}; a > 0; n \in \mathbb{N}", r"\int_0^{2 \pi} \sin(n x)^2 dx = \pi"),
    (
        r"a \in \mathbb{R}; a > 0; n \in \mathbb{N}",
        r"\int_0^a e^{-x^2} dx = \frac{\sqrt{\pi}}{2} \operatorname{erf}(a)",
    ),
    (
        r"a \in \mathbb{R}; a > 0; n \in \mathbb{N}",
        r"\Gamma(a) \Gamma(a + \frac{1}{2}) = 2^{1 - 2 a} \sqrt{\pi} \Gamma(2 a)",
    ),
    (r"a, b \in \mathbb{R}; a > 0; b > 0", r"\int_0^a \frac{1}{x + b} dx = \log(a + b) - \log b"),
    (
        r"a, b \in \mathbb{R}; a > 0; b > 0",
        r"\int_{-\infty}^{\infty} |x| \frac{1}{\sqrt{2 \pi} a} e^{-x^2 / (2 a^2)} dx = a "
        r"\sqrt{\frac{2}{\pi}}",
    ),
    (
        r"a, b \in \mathbb{R}; a > 0; b > 0",
        r"\int_{-\infty}^a \frac{1}{\sqrt{2 \pi}} e^{-x^2/2} dx = \frac{1}{2} (1 + "
        r"\operatorname{erf}(\frac{a}{\sqrt{2}}))",
    ),
    (
        r"a, b \in \mathbb{R}; a > 0; b > 0",
        r"\int_0^\infty \max(x - a, 0) b e^{-b x} dx = \frac{e^{-a b}}{b}",
    ),
    (
        r"a, b \in \mathbb{R}; a > 0; b > 0",
        r"\sum_{k=0}^\infty k^2 \frac{a^k}{k!} e^{-a} = a^2 + a",
    ),
    (
        r"S \in \mathbb{R}^{n \times n} \text{ positive definite}; x \in \mathbb{R}^n; X "
        r"\in \mathbb{R}^{m \times n}; c \in \mathbb{R}",
        r"\lim_{t \to \infty} (S + \frac{1}{t} I)^{-1} x = S^{-1} x",
    ),
    (r"l \in (0, \infty)", r"\sum_{x=0}^\infty x (x - 1) \frac{l^x e^{-l}}{x!} = l^2"),
    (r"l \in (0, \infty)", r"\sum_{x=2}^\infty \frac{l^x}{x!} = e^l - 1 - l"),
    (
        r"p \in (0, 1); r \in \mathbb{N}",
        r"\sum_{k=0}^\infty k \binom{k + r - 1}{k} p^r (1 - p)^k = \frac{r (1 - p)}{p}",
    ),
    (
        r"p \in (0, 1); r \in \mathbb{N}",
        r"\sum_{k=0}^r k (k - 1) \binom{r}{k} p^k (1 - p)^{r - k} = r (r - 1) p^2",
    ),
    (r"p \in (0, 1); r \in \mathbb{N}", r"\sum_{k=1}^r k \binom{r}{k} p^k (1 - p)^{r - k} = r p"),
    (r"r \in (-1, 1); t \in \mathbb{N}", r"\lim_{t \to \infty} \sum_{k=0}^t r^k = \frac{1}{1 - r}"),
]
FALSE = [
    (r"a \in \mathbb{R}", r"\lim_{x \to 0} \frac{|x|}{x} = 1"),
    (r"a \in \mathbb{R}", r"\lim_{x \to \infty} \frac{(a - 1) x + 1}{(a - 1) x + 2} = 1"),
    (r"a \in \mathbb{R}", r"\lim_{x \to \infty} e^{-a^2 x} = 0"),
    (r"a \in \mathbb{R}", r"\int_{-1}^1 \frac{1}{x^2} dx = -2"),
    (r"a \in \mathbb{R}", r"\int_0^{2 \pi} \frac{1}{2 + \cos x} dx = 0"),
    (r"k \in \mathbb{N}", r"\int_0^{2 \pi} \cos((k - 5) x) dx = 0"),
    (r"k \in \mathbb{N}", r"\sum_{j=0}^{k} (-1)^j j^2 \binom{k}{j} = 0"),
    (r"k \in \mathbb{N}", r"\sum_{j=5}^{k} \frac{1}{j (j + 1)} = \frac{1}{5} - \frac{1}{k + 1}"),
]


@pytest.mark.parametrize(("given", "statement"), TRUE)
def test_true_claims_are_proved(given, statement):
    assert verdict(statement, given) == "proved"


@pytest.mark.parametrize(("given", "statement"), FALSE)
def test_the_prover_alone_passes_no_false_claim(given, statement):
    assert not is_proved(statement, given)
