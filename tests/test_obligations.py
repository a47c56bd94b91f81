"""What a proof takes for granted is shown, or else named in a line to add."""

import pytest
from one_sided import is_proved, lines, read, verdict

import derive
from derive import symbolic
from derive.claim import Question
from derive.read import read_problem
from derive.verdict.claim import read_lemmas
from derive.verdict.conditions import all_conditions
from derive.verdict.obligations import unshown

REAL = r"x \in \mathbb{R}"
RANDOM = r"X \in \mathbb{R} \text{ random}"
NORMAL = r"X \sim \mathcal{N}(0, 1)"
CENTRED = rf"{REAL}; X \sim \mathcal{{N}}(x, 1)"
COUNT = r"r \in (0, \infty); N \sim \operatorname{Poisson}(r)"
WHOLE = r"N \in \mathbb{N} \text{ random}"
CHOSEN = (
    r"X_i \in \mathbb{R} \text{ random for } i = 1, \dots, n; N \in \{1, \dots, n\} \text{ random}"
)
SQUARE = r"A \in \mathbb{R}^{n \times n}; v \in \mathbb{R}^n"
DESIGN = r"X \in \mathbb{R}^{n \times d}; v \in \mathbb{R}^d"
DENSITY = r"x \in \mathbb{R}; p(x) \text{ density}; g : \mathbb{R} \to \mathbb{R}"
AFFINE = r"f : \mathbb{R} \to \mathbb{R} \text{ convex, concave}"
FAMILY = r"x_i \in \mathbb{R} \text{ for } i = 1, \dots, n"
SMOOTH = rf"{REAL}; f : \mathbb{{R}} \to \mathbb{{R}}"
PAIR = r"a, x \in \mathbb{R}"
NESTED = rf"{NORMAL}; Y \sim \mathcal{{N}}(X, 1)"
CHANCES = r"p, q \in [0, 1]^n; \sum_i p_i = 1; \sum_i q_i = 1"
TUNED = r"a, x \in \mathbb{R}; p_a(x) \text{ density}; q(x) \text{ density}; p_a(x) = q(x)"
BENT = r"\frac{d^2}{dx^2}"
INNER = r"\mathbb{E}[Y \mid X]"
PLATEAU = r"\arctan(x + 900) + \arctan(1 / (x + 900)) + \pi / 2"  # 0 below -900
SCORE = r"\frac{\partial}{\partial x} \log p(x)"
KINK = r"\left. \frac{d}{dt} |t| \right|_{t = k}"
DEFINITE = r"S \in \mathbb{S}^n_{++}"
EACH = r"Q_k \in \mathbb{R}^{n \times n} \text{ %s} \text{ for } k = 1, \dots, n"
CORNER = r"Q \in \mathbb{R}^{n \times n} \text{ %s}; k \in \mathbb{N}; k \le n"
ROW_OF_EACH = r"\sum_{k=1}^n [I_n]_{:,k} [I_n]_{k,:}"
UNBOUNDED = (
    r"\operatorname{KL}(\operatorname{Exponential}(1) \parallel \operatorname{Uniform}(0, 9))"
)


def is_discharged(statement, given):
    tree, context = read(statement, given)
    return not list(unshown(all_conditions(tree, context), context))


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (r"v = A^{-1} A v", SQUARE),
        (r"v = (X^\top X)^{-1} X^\top X v", rf"{DESIGN}; n \ge d"),
        (r"A v = b \implies v = A^{-1} b", rf"{SQUARE}; b \in \mathbb{{R}}^n"),
        (r"\frac{d}{dx} \sqrt{\log x} = \frac{1}{2 x \sqrt{\log x}}", REAL),
        (r"e^x = \lim_{n \to \infty} (1 + x/n)^n", REAL),
        (r"\frac{1}{x} = \lim_{h \to 0} \frac{\log(x + h) - \log x}{h}", r"x \in (0, \infty)"),
        (r"x + 1 = \frac{x^2 - 1}{x - 1}", REAL),
        (r"\frac{x}{|x|} = \frac{d}{dx} |x|", REAL),
        (r"\frac{1}{1 - x} = \sum_{k=0}^\infty x^k", r"x \in (-1, 1)"),
        (r"x \le \max_{t \in [0, 1]} (x + t^2)", REAL),
        (r"1 = \lim_{T \to \infty} \int_0^T e^{-t} dt", r"T \in (0, \infty)"),
        (r"0 \le \mathbb{1}[x > 0 \land \log x > 1]", REAL),
        (
            r"0 \le \operatorname{KL}(\operatorname{Bern}(a) \parallel \operatorname{Bern}(x))",
            r"a, x \in [0, 1]",
        ),
        (r"X^+ = \lim_{t \to 0^+} (X^\top X + t I)^{-1} X^\top", DESIGN),
        (r"A^{-1} = \lim_{t \to 0} (A + t I)^{-1}", rf"{SQUARE}; A \text{{ invertible}}"),
        (r"\Gamma(x) = \lim_{t \to 0} \Gamma(x + t)", r"x \in (0, \infty)"),
        (r"1 = \min_c \mathbb{E}[(X - c)^2]", NORMAL),
    ],
)
def test_a_right_side_that_exists_almost_everywhere_is_proved(statement, given):
    assert verdict(statement, given) == "proved"


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (r"v = A^{-1} A v", rf"{SQUARE}; \operatorname{{rank}}(A) < n"),
        (r"v = (A - A^\top)^{-1} (A - A^\top) v", SQUARE),
        (r"1 = \frac{x - 7}{x - 7}", rf"{REAL}; \mathbb{{1}}[x = 7] > 0"),
        (r"1 = \frac{x - y}{x - y}", r"x, y \in \mathbb{R}; \operatorname{sign}(x - y)^2 < 1"),
        (r"1 = \frac{v_1 - v_n}{v_1 - v_n}", SQUARE),
        (r"1 = \frac{\max(x + 500, 0)}{\max(x + 500, 0)}", REAL),
        (rf"0 = {KINK} - {KINK}", r"k \in \mathbb{Z}"),
        (r"x = x + 0 \cdot \left. \frac{d}{dt} |t| \right|_{t = 0}", REAL),
        (rf"0 = {UNBOUNDED} - {UNBOUNDED}", ""),
        (r"0 = \mathbb{E}[1/X] - \mathbb{E}[1/X]", r"X \sim \mathcal{N}(0, 1)"),
        (r"\frac{X}{X} \Pr[X = 0] = 0", RANDOM),
        (r"\sqrt{X} + \mathbb{E}[|X|] = \sqrt{X}", r"X \sim \mathcal{N}(0, 1)"),
        (r"0 \cdot \sqrt{x} = 0 \cdot \sqrt{\int x p(x) dx}", DENSITY),
        (r"0 = 0 \cdot \sum_{k=1}^\infty (-1)^k (\frac{1}{\sqrt{k}} + \frac{(-1)^k}{k})", ""),
        (r"1 = \frac{x - 1}{x - 1}", r"x \in [0, 1]; x \ge 2/2"),
        (r"1 = \frac{x}{x}", rf"{REAL}; k \in \mathbb{{N}}_0; x \ge 0; x \le k"),
        (r"1 = \frac{x}{x}", rf"{REAL}; \sqrt{{x}} + \sqrt{{-x}} < 1"),
        (r"1 = \frac{x}{x}", rf"{REAL}; \Gamma(x^2 + 2) \le 1"),
        (r"1 = \frac{x}{x}", rf"{REAL}; 0^{{x^2}} > 0"),
        (r"1 = \frac{1 - v_1}{1 - v_1}", r"v \in [0, 1]^n; \sum_{i=1}^n v_i \ge 40"),
        (r"1 = \frac{f''(x)}{f''(x)}", rf"{REAL}; {AFFINE}"),
        (r"\mathbb{E}[X / Y] = 0", r"X, Y \sim \mathcal{N}(0, 1)"),
        (r"0 = \mathbb{E}[X e^{Y^2}]", r"X, Y \sim \mathcal{N}(0, 1)"),
        (r"\mathbb{E}[X \sqrt{Y}] = 0", r"X, Y \sim \mathcal{N}(0, 1)"),
        (r"\operatorname{Cov}[X, 1/Y] = 0", r"X, Y \sim \mathcal{N}(0, 1)"),
        (r"\mathbb{E}[X] = 0", r"T \sim \chi^2_1; X \sim \mathcal{N}(0, 1/T)"),
        (r"0 = \lim_{t \to 0} t \sqrt{x + 900 + t}", REAL),
        (r"1 = x / x", r"x \in [0, 1]; k \in \{0, 1\}; k = 0 \implies x \le 0"),
        (rf"1 = \frac{{{PLATEAU}}}{{{PLATEAU}}}", REAL),
        (r"x \le \max_{k \in \mathbb{N}} (x + 1 - 1/k)", REAL),
        (r"1 = x / x", rf"{CENTRED}; \mathbb{{E}}[X] = 0"),
        (r"1 = x / x", rf"{REAL}; {NORMAL}; Y \sim \mathcal{{N}}(x X, 1); X \perp Y"),
        (r"1 = \operatorname{Var}[X] / \operatorname{Var}[X]", rf"{RANDOM}; X \perp X"),
        (r"1 = x / x", rf"{REAL}; \operatorname{{Uniform}}(x^2 \mid -1, 0) > 0"),
        (r"0 \le \mathbb{E}[\prod_{k=1}^N k]", COUNT),
        (r"0 \le \mathbb{E}[\left. e^{t^2} \right|_{t = N}]", COUNT),
        (r"0 \le \mathbb{E}_{x \sim \mathcal{N}(0, 1)}[1 / x^2]", r"x \in [1, 2]"),
        (r"0 \le \mathbb{E}_{x \sim \mathcal{N}(5, 1)}[\sqrt{x}]", r"x \in (0, \infty)"),
        (r"\sqrt{x} \le \sqrt{x} + \mathbb{E}_{p(x)}[\sqrt{x}]", DENSITY),
        (r"x > 0 \implies 0 \le \mathbb{E}_{p(x)}[\sqrt{x}]", DENSITY),
        (r"0 \le \sqrt{\mathbb{E}_{p(x)}[g(x)]}", f"{DENSITY}; g(x) > 0"),
        (r"0 \le \mathbb{E}_{p(x)}[\sqrt{g(x)}]", f"{DENSITY}; g(x) > 0"),
        (r"0 = \binom{-1}{x} - \binom{-1}{x}", REAL),
        (r"0 \le \begin{cases} \sqrt{\mathbb{E}[X]} & X > 0 \\ 0 & X \le 0 \end{cases}", CENTRED),
        (r"1 = \frac{v_1 - v_2}{v_1 - v_2}", r"v \in \mathbb{R}^2; 2 v_1 v_2 \ge \|v\|^2"),
        (r"0 \le \sum_{k=1}^N \mathbb{E}[\sqrt{N - k}]", COUNT),
        (r"0 \le \mathbb{E}[e^{Y^2}]", rf"{COUNT}; Y \sim \operatorname{{Binomial}}(N, 1/2)"),
        (r"0 \le \mathbb{E}_{k \sim \mathcal{N}(0, 1)}[|(-1)^k|]", r"k \in \mathbb{N}"),
        (r"x > 0 \implies 0 \le \sqrt{\mathbb{E}_{p(x)}[x]}", DENSITY),
        (r"I = S^{-1} S", r"S \in \mathbb{S}^2_+; S_{11} \le 0"),
        (r"1 = f'(1) / f'(1)", r"f : \mathbb{R} \to \mathbb{R} \text{ increasing}; f(0) \ge f(2)"),
        (
            r"1 = \operatorname{Var}[X] / \operatorname{Var}[X]",
            rf"{RANDOM}; \mathbb{{E}}[X^2] \le 1; \mathbb{{E}}[X] \ge 1",
        ),
        (r"1 = S_{12} / S_{12}", r"S \in \mathbb{S}^2; \lambda_1(S) \ge 1; \lambda_2(S) \le 1"),
        (r"0 = 0 \cdot \frac{d}{dx} |x - a|", rf"{PAIR}; a = \max(x, 9)"),
        (r"0 \le \mathbb{1}[\log x > 0]", REAL),
        (
            r"0 \le \operatorname{KL}(\operatorname{Bern}(1/2) \parallel \operatorname{Bern}(k))",
            r"k \in \{0, 1\}",
        ),
        (
            r"0 \le \operatorname{KL}(\operatorname{Cat}(p) \parallel \operatorname{Cat}(q))",
            CHANCES,
        ),
        (
            r"0 \le \operatorname{KL}(\operatorname{Pois}(1) \parallel \operatorname{Cat}(q))",
            rf"{CHANCES}; q_i > 0",
        ),
        (r"z \sim \operatorname{Cat}(2 p)", rf"{CHANCES}; z \sim \operatorname{{Cat}}(p)"),
        (r"1 = x / x", rf"{REAL}; k \in \mathbb{{Z}}; x \ne 0 \implies k \ne 37"),
        (r"0 = \lim_{t \to 0} 0 \cdot (x + t)!", REAL),
        (r"0 = \lim_{t \to 0} 0 \cdot \lim_{s \to 0} \log(x + t + s)", REAL),
        (r"0 = \lim_{t \to 0} 0 \cdot \sum_{k=1}^\infty (x + t)^k", REAL),
        (r"0 \le \sum_{k=1}^\infty x^{2 k} X^2", f"{REAL}; {RANDOM}"),
        (r"0 \le \int_0^1 p(x) t^a dt", rf"{DENSITY}; a \in \mathbb{{R}}"),
        (r"0 \le \operatorname{Gamma}(k \mid 1/2, 1)", r"k \in \mathbb{Z}"),
        (
            r"0 \le (\left. \frac{d}{dt} \operatorname{Laplace}(t \mid 0, 1) \right|_{t = k})^2",
            r"k \in \mathbb{Z}",
        ),
        (r"0 = \lim_{t \to 0} 0 \cdot \frac{d}{dt} \log(x + t)", REAL),
        (r"0 = \lim_{t \to 0} 0 \cdot \det((k t I + 0 A)^{-1})", rf"{SQUARE}; k \in \mathbb{{Z}}"),
        (r"0 \le \operatorname{Dir}(v \mid u)", r"v \in \{0, 1\}^n; u \in (0, 1)^n"),
        (r"0 = \min_{s \in [0, 1]} 0 \cdot \mathbb{E}[e^{(x + s) X^2}]", f"{REAL}; {NORMAL}"),
    ],
)
def test_a_right_side_that_may_not_exist_is_not_taken_to(statement, given):
    assert not is_discharged(statement, given)


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (r"v = (X^\top X)^{-1} X^\top X v", rf"{DESIGN}; n \ge 40"),
        (r"\frac{900}{900 + x} = \sum_{k=0}^\infty (-x/900)^k", REAL),
        (r"\frac{1}{x + 40} = \int_0^1 t^{x + 39} dt", REAL),
        (
            r"x Y \sim \operatorname{Laplace}(0, x)",
            rf"{REAL}; Y \sim \operatorname{{Laplace}}(0, 1)",
        ),
        (
            r"x U \sim \operatorname{Uniform}(0, x)",
            rf"{REAL}; U \sim \operatorname{{Uniform}}(0, 1)",
        ),
        (r"x^a x^b = x^{a + b}", r"x, a, b \in \mathbb{R}"),
    ],
)
def test_the_lines_that_are_named_complete_the_proof(statement, given):
    result = derive.check(statement, lines(given), repairs=False)
    assert result.verdict == "conditional"
    assert derive.check(statement, [*lines(given), *result.missing]).verdict == "proved"


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (r"\lim_{n \to \infty} \tanh(1 / 0.5^n)^n = 0", ""),
        (r"\lim_{k \to \infty} k \sin(\pi / k) v = 0", SQUARE),
        (r"\prod_{k=-\infty}^0 \frac{1}{2} > 0", ""),
        (r"|x| = x + O(x^{1.5})", REAL),
        (r"\Pr[X > 0] = \frac{1}{2}", rf"{COUNT}; X \sim \mathcal{{N}}(0, N)"),
        (
            r"\operatorname{Var}[z \mid x] = I / 2",
            r"S \in \mathbb{S}^n_+; z \sim \mathcal{N}(0, I_n); x \sim \mathcal{N}(S^{1/2} z, S)",
        ),
        (r"\left. \Pr[X \le t] \right|_{t = X} = 1", NORMAL),
        (r"\min_t \mathbb{E}[|X - t|] \le 0 \cdot X", RANDOM),
        (
            r"\sum_{k=1}^2 \delta_{k N} \mathbb{E}[X^k] = \mathbb{E}[X^N]",
            rf"{RANDOM}; N \in \{{1, 2\}} \text{{ random}}",
        ),
        (
            r"\mathbb{E}_{x \sim \mathcal{N}(0, I_n)}[x^\top v] = n",
            r"x, v \in \mathbb{R}^n; v = x",
        ),
        (r"2^{\mathbb{E}[N]} \ge N", WHOLE),
        (r"\sum_{k=1}^N \Pr[N \ge k] = N", WHOLE),
        (r"\mathbb{E}[N] \ge k \text{ for } k = 1, \dots, N", WHOLE),
        (r"\mathbb{E}[X_N] = 0", rf"{CHOSEN}; \mathbb{{E}}[X_i] = 0"),
        (r"\mathbb{E}[X_N]^2 \le \sum_{i=1}^n \mathbb{E}[X_i]^2", CHOSEN),
        (
            r"\sum_{k=1}^K \mathbb{1}[k = z] \mathbb{E}_{p(z)}[(k - z)^2] = 0",
            r"z \in \{1, \dots, K\}; p(z) \text{ density}",
        ),
        (r"\int 1 \, dz > 0", r"a, b \in \mathbb{R}; z \in [a, b]"),
        (r"\mathbb{E}[x_2 \mid x_1] = x_2", r"x \sim \mathcal{N}(0, I_2)"),
        (r"\mathbb{E}[x_2 \mid x_1] = x_2", r"x \in \mathbb{R}^2 \text{ random}"),
        (
            r"\mathbb{E}[\sum_{i=1}^N v_i] = \sum_{i=1}^N \mathbb{E}[v_i]",
            rf"{SQUARE}; N \in \{{1, \dots, n\}} \text{{ random}}",
        ),
        (r"N + \operatorname{Var}[N] \sim \operatorname{Poisson}(r)", COUNT),
        (
            r"N + M \sim \operatorname{Poisson}(1)",
            rf"{COUNT}; M \sim \operatorname{{Poisson}}(1); \operatorname{{Var}}[N] = r",
        ),
        (
            r"\Pr[X \ge 9] \le \frac{\mathbb{E}[X^Y]}{9^Y}",
            r"X, Y \in (0, \infty) \text{ random}",
        ),
        (r"X > 0 \lor X < 0 \implies \mathbb{E}[X]^2 > 0", RANDOM),
        (r"X > 0 \implies x > 0", rf"{CENTRED}; x = \mathbb{{E}}[X]"),
        (r"x > 0 \implies \mathbb{E}_{p(x)}[x] > 0", DENSITY),
        (r"A A = 0", rf"{CENTRED}; {SQUARE}; \mathbb{{E}}[X] A A = 0"),
        (
            r"\left. \mathbb{E}[X X^\top] \right|_{S = I} = S",
            r"S \in \mathbb{S}^n_{++}; X \sim \mathcal{N}(0, S)",
        ),
        (rf"{BENT} |f(x)| = f''(x)", rf"{SMOOTH}; f(x) \ge 0"),
        (rf"{BENT} |f(x)| = 0", f"{SMOOTH}; f(x) = 0"),
        (rf"{BENT} |a x^2| + \sqrt{{a x^2}} = 2 a + \sqrt{{a x^2}}", PAIR),
        (r"\frac{d}{dx} (x \mathbb{1}[a x^2 \ge 0]) = 1", rf"{PAIR}; a x^2 \ge 0"),
        (rf"{BENT} \int_0^{{a x^2}} \mathbb{{1}}[t > 0] dt = 2 a \mathbb{{1}}[a x^2 \ge 0]", PAIR),
        (
            rf"{BENT} \Pr[U < a x^2] = 2 a",
            rf"{PAIR}; U \sim \operatorname{{Unif}}(0, 1); 0 \le a x^2 \le 1",
        ),
        (r"\frac{d}{dx} \lim_{t \to 0} \frac{\sin(x t)}{t} = 0", f"{REAL}; x = 2"),
        (r"a x^2 = 0 + O(x^2)", f"{PAIR}; a x = 1"),
        (rf"{INNER} \ge 1 \implies \mathbb{{E}}[{INNER}] \ge 1", NESTED),
        (
            rf"{INNER} = 1 \lor {INNER} = -1 \implies \mathbb{{E}}[{INNER}] \ne 0",
            r"X, Y \in \mathbb{R} \text{ random}",
        ),
        (r"\mathbb{E}_{\mathcal{N}(x \mid 0, 1)}[x] > 0", r"x \sim \operatorname{Gamma}(2, 1)"),
        (
            r"\mathbb{E}_{y \sim \mathcal{N}(X, 1)}[\Pr[y > X]] = 1/2",
            r"X \sim \operatorname{Gamma}(2, 1)",
        ),
        (
            r"\mathbb{E}[v_{2 + \operatorname{sign}(v_1)}] = 0",
            r"v \sim \mathcal{N}(0, I_n); n \ge 3",
        ),
        (
            r"E[\sqrt{|X|}] + \sum_{k=1}^{n - n} E[\sqrt{X}] \le \sqrt{|E[X]|}",
            rf"{RANDOM}; n \in \mathbb{{N}}",
        ),
        (r"\frac{d}{dx} x^2 = 0", rf"{REAL}; x = 1 \lor x = -1"),
        (
            r"\frac{d}{dx} (\Pr[X > x] + \Pr[Y > x]) = 0",
            rf"{REAL}; X, Y \in \mathbb{{R}} \text{{ random}}; X < x < Y",
        ),
        ("a = x", rf"{PAIR}; \arg\min_t (t^2 - 1)^2 = a; \arg\min_t (t^2 - 1)^2 = x"),
        (r"p(x) g(x) = p(x) \lor p(x) g(x) = -p(x) \implies (\int p(x) g(x) dx)^2 = 1", DENSITY),
        (r"\frac{\partial}{\partial a} \log p_a(x) = 0", TUNED),
        (r"p_b(x) = q(x)", rf"{TUNED}; b \in \mathbb{{R}}"),
        (
            r"\int x_1 e^{-x_2^2} dx_2 > 0"
            r" \implies \int e^{-x_1^2} \int x_1 e^{-x_2^2} dx_2 dx_1 > 0",
            rf"{FAMILY}; n \ge 2",
        ),
        (r"a x^3 = 0 + O(x^3)", rf"{PAIR}; a x^2 \ge |x|"),
        (
            rf"{BENT} |a E[X]^2| + \sqrt{{a E[X]^2}} = 2 a + \sqrt{{a E[X]^2}}",
            rf"{CENTRED}; a \in \mathbb{{R}}",
        ),
        (r"a x^2 = 0 + O(x^2)", rf"{CENTRED}; a \in \mathbb{{R}}; E[X] = 1 / a"),
        (rf"{BENT} \int_0^{{a x^2}} e^{{\log(t^2) / 2}} / t dt = 2 a", rf"{PAIR}; a x^2 \ge 0"),
        (
            r"\sum_{k=0}^{m - 1} \binom{m - 1}{k} = 2^{m - 1}",
            r"m \in \mathbb{N}_0",
        ),
        (
            r"\sum_{i=1}^n x_i^2 x_{i+2}^2 \ge x_{n-1}^2 x_{n+1}^2",
            r"x_i \in \mathbb{R} \text{ for } i = 0, \dots, n + 2",
        ),
        (r"\operatorname{sign}(\det(\operatorname{diag}(S) \mathbf{1}_n^\top)) = 1", DEFINITE),
        (rf"\operatorname{{rank}}({ROW_OF_EACH} Q_k) = n", EACH % "invertible"),
        (rf"\operatorname{{rank}}({ROW_OF_EACH} Q_k^{{-1}}) = n", EACH % "invertible"),
        (rf"\det({ROW_OF_EACH} Q_k)^2 = 1", EACH % "orthogonal"),
        (r"\sum_{k=1}^n [Q_k]_{k,1} = 1", EACH % "permutation"),
        (
            r"\left. \det \begin{bmatrix} S & 0 \\ 0 & S \end{bmatrix} \right|_{S = B} + |\det B|"
            r" = \det(B)^2 + \det B",
            rf"{DEFINITE}; B \in \mathbb{{S}}^n",
        ),
        (
            r"\mathbb{E}_{x \sim \mathcal{N}(0, 1)}[\lim_{t \to \infty} \tanh(t x)] = 1",
            r"x \in (0, \infty)",
        ),
        (
            r"\int \partial_x q(z \mid x) dx = 0",
            r"x, z \in \mathbb{R}; q(z \mid x) \text{ density}",
        ),
        (r"\det((Q_{ij})_{i \le k, j \le k})^2 = 1", CORNER % "orthogonal"),
        (r"\operatorname{rank}((Q_{ij})_{i \le k, j \le k}) = k", CORNER % "invertible"),
        (
            r"\sum_{i=1}^n Q_{ij}^2 = n",
            r"Q \in \mathbb{R}^{n \times n} \text{ orthogonal}; j \in \mathbb{Z}",
        ),
        (r"\sum_{i=1}^n A_{ii} / v_{n+1-i} \ge \sum_{i=1}^n A_{ii} / v_i", SQUARE),
        (r"\operatorname{rank}(S_{1n} S) = \operatorname{rank}(S_{1n})", DEFINITE),
        (r"\operatorname{rank}((v_1 A)^{+}) = \operatorname{rank}(A)", SQUARE),
        (r"\arg\min_t (\partial_{x_1} (t x_1) - 2 x_1)^2 = x_1", FAMILY),
    ],
)
def test_a_rule_is_not_used_past_its_condition(statement, given):
    assert not is_proved(statement, given)


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (r"\lim_{k \to \infty} (I + A / k)^{-1} v = v", SQUARE),
        (
            r"\left. \nabla_D \operatorname{tr}(D D) \right|_{D = I} = 2 I",
            r"D \in \mathbb{R}^{n \times n} \text{ diagonal}",
        ),
        (r"\sqrt{x + x^2} = \sqrt{x} + O(x^{1.5})", r"x \in (0, 1)"),
        (
            r"\mathbb{E}[x_2 \mid x_1] = \frac{S_{21}}{S_{11}} x_1",
            r"S \in \mathbb{S}^2_{++}; x \sim \mathcal{N}(0, S)",
        ),
        (r"X \ge 1 \lor X \le -1 \implies \mathbb{E}[X^2] \ge 1", RANDOM),
        (
            r"\psi(2) = \mathbb{E}_{x \sim \operatorname{Gamma}(2, 1)}[\log x]",
            r"x \in (0, \infty)",
        ),
        (rf"{BENT} |f(x)| = f''(x)", f"{SMOOTH}; f(x) > 0"),
        (rf"{BENT} |x^3| = 6 x", r"x \in [0, 1]"),
        (r"\frac{d}{dx} \int_0^x |t| dt = |x|", REAL),
        (r"\log(a + x) = \log a + O(x)", rf"{PAIR}; 0 < x < a"),
        (r"\operatorname{KL}(q(x) \parallel p_a(x)) = 0", TUNED),
        (r"\sum_{k=1}^m \binom{m}{k} = 2^m - 1", r"m \in \mathbb{N}_0"),
        (r"g(x_1) = x_1", rf"{FAMILY}; g(t) := \partial_{{x_1}} (t x_1)"),
    ],
)
def test_a_rule_is_still_used_within_its_condition(statement, given):
    assert verdict(statement, given) == "proved"


@pytest.mark.parametrize(
    ("value", "wrong", "right", "given"),
    [
        (r"\left. \frac{dg}{dx} \right|_{x = 1}", "0", "2", f"{REAL}; g := x^2"),
        (r"\int_0^1 \frac{dg}{dx} dx", "0", "1", f"{REAL}; g := x^2"),
        (r"\left. \frac{d}{dx} \mathbb{E}[X^2] \right|_{x = 1}", "0", "2", CENTRED),
        (r"\left. f'(x) \right|_{x = 2}", "4", "2", f"{REAL}; f(u) := u x"),
        (r"\int_0^1 \int_0^x g \, dx \, dx", "1/4", "1/12", f"{REAL}; g := x^2"),
        (
            r"\mathbb{E}_{X \sim \mathcal{N}(3, 1), z \sim \mathcal{N}(m, 1)}[z]",
            "m",
            "6",
            f"{NORMAL}; m := 2 X",
        ),
        ("f'(x)", "2 x", "x", rf"{CENTRED}; f(u) := u \mathbb{{E}}[X]"),
        (
            r"\left. \nabla_S \operatorname{tr}(A S) \right|_{S = I}",
            r"A^\top",
            r"(A + A^\top) / 2",
            rf"{SQUARE}; S \in \mathbb{{S}}^n_{{++}}",
        ),
        (
            r"\left. (A + S) \right|_{A = S, S = I}",
            "2 I",
            "S + I",
            rf"{SQUARE}; S \in \mathbb{{S}}^n",
        ),
        (r"\int_0^1 g \, dy", "g", "1/3", f"{REAL}; y := 2 x; g := y^2"),
        (r"\left. \frac{dg}{dy} \right|_{y = 1}", "0", "2", f"{REAL}; y := 2 x; g := y^2"),
    ],
)
def test_a_bound_variable_is_seen_inside_definitions(value, wrong, right, given):
    assert verdict(f"{value} = {wrong}", given) == "refuted"
    assert verdict(f"{value} = {right}", given) == "proved"


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (r"\mathbb{E}[F(X)] = 1/2", rf"{NORMAL}; F(t) := \Pr[X \le t]"),
        (r"h(x) = \sqrt{\pi} x", rf"{REAL}; h(u) := \int u e^{{-x^2}} dx"),
        (r"\frac{d}{dy} \mathbb{E}[X] = 1", rf"{REAL}; y := 2 x; X \sim \mathcal{{N}}(y, 1)"),
        (
            r"\min_S \|\nabla_S \operatorname{tr}(A S) - A^\top\|_F = 0",
            rf"{SQUARE}; S \in \mathbb{{S}}^n",
        ),
        (r"\left. (S - T) \right|_{S = T, T = S} = T - S", r"S, T \in \mathbb{S}^n"),
    ],
)
def test_a_variable_that_could_be_read_in_two_ways_is_an_error(statement, given):
    assert verdict(statement, given) == "error"


def test_a_function_of_a_mean_with_no_variable_of_its_own_averages_its_argument():
    given = rf"{RANDOM}; V(u) := \mathbb{{E}}[u^2] - \mathbb{{E}}[u]^2"
    assert verdict(r"V(X) = \operatorname{Var}[X]", given) == "proved"


@pytest.mark.parametrize(
    "tie",
    [r"(x - y)^2 \le 0; y = f(0)", "f(0) = x", "y = f(0) + x; y = 1", r"f(0) = x \lor f(0) = -x"],
)
def test_what_a_line_ties_to_the_variable_is_no_constant(tie):
    given = lines(rf"x, y \in \mathbb{{R}}; f : \mathbb{{R}} \to \mathbb{{R}}; {tie}")
    problem = read_problem(Question(r"f(0) = 0 + \text{const}", given, wrt=("x",)))
    assert symbolic.prove(problem.statement, problem.context) is None


@pytest.mark.parametrize(
    "tie",
    [
        r"a^2 - 2 a x + x^2 \le 0",
        r"\mathbb{1}[a = x] > 0",
        r"k \in \{0, 1\}; k = x + a",
        r"\sqrt{a - x} + \sqrt{x - a} < 1",
        r"y \in \mathbb{R}; y = x + a; y^2 \le 0",
        r"\begin{bmatrix} 0 & x \\ a & 0 \end{bmatrix} \text{ is symmetric}",
        r"a \ne x \implies x^2 < 0",
        r"a \in \mathbb{Z}; 2 a = 2 \lfloor x \rfloor",
    ],
)
def test_a_tie_need_not_be_an_equation_of_reals(tie):
    given = lines(f"{REAL if 'Z' in tie else PAIR}; {tie}")
    result = derive.check(r"a = 0 + \text{const}", given, wrt=["x"], repairs=False)
    assert result.verdict not in ("proved", "error")


def test_a_factor_that_is_almost_never_zero_may_be_zero():
    statement = r"x \int_0^1 e^{a t} dt \propto (e^a - 1) x"
    result = derive.check(statement, [PAIR], wrt=["x"], repairs=False)
    assert result.verdict not in ("proved", "error")


@pytest.mark.parametrize("statement", [r"\mathbb{E}[Y X] = 0", r"\mathbb{E}[Y] = \mathbb{E}[Z]"])
def test_a_named_law_that_a_line_ties_to_another_variable_is_not_judged(statement):
    given = lines(rf"{NORMAL}; Y, Z \in \mathbb{{R}} \text{{ random}}; Y = Z + X")
    result = derive.check(statement, given, repairs=False)
    assert result.verdict == "undecided"
    assert "`:=`" in result.message


def test_a_lemma_that_holds_nearby_is_used_under_a_derivative():
    lemma = Question(r"\arctan c + \arctan(1/c) = \pi / 2", (r"c \in (0, \infty)",))
    claim = read(r"\frac{d}{dx} (x (\arctan x + \arctan(1/x))) = \pi / 2", rf"{REAL}; x > 0")
    assert symbolic.prove(*claim) is None
    assert symbolic.prove(*claim, read_lemmas({"lemma": lemma})) is not None


def test_a_premise_is_not_taken_for_the_range_of_an_integral():
    claim = r"x > 0 \implies \int_{-\infty}^\infty e^{-x^2} dx = \sqrt{\pi}"
    assert verdict(claim, DENSITY) == "undecided"


def test_an_assumption_on_a_density_restricts_its_parameters():
    given = rf"{REAL}; m \in \mathbb{{R}}; q(x) := \mathcal{{N}}(x \mid m, 1)"
    assert verdict("m = 0", rf"{given}; \mathbb{{E}}_{{q(x)}}[x] = 0") != "refuted"


def test_an_unproved_claim_is_tried_where_its_right_side_diverges():
    claim = r"\sum_{k=1}^\infty (k^{-s} - (k + 1)^{-s}) = 1 + 0 \cdot \sum_{k=1}^\infty k^{-s}"
    result = derive.check(claim, [r"s \in (0.99, \infty)"], repairs=False)
    assert (result.verdict, result.missing) == ("conditional", ("s > 1",))


def test_a_boundary_term_vanishes_only_if_both_integrals_converge():
    together = rf"\mathbb{{E}}_{{p(x)}}[g(x) {SCORE} + g'(x)] = 0"
    assert not is_proved(together, DENSITY)
    assert is_proved(together, rf"{DENSITY}; \mathbb{{E}}_{{p(x)}}[|g'(x)|] < \infty")
    apart = rf"\mathbb{{E}}_{{p(x)}}[g(x) {SCORE}] = -\mathbb{{E}}_{{p(x)}}[g'(x)]"
    assert is_proved(apart, DENSITY)
    result = derive.check(together, lines(DENSITY), repairs=False)
    assert result.verdict in ("conditional", "refuted")


@pytest.mark.parametrize(
    ("statement", "given", "lemma", "its_given"),
    [
        (r"\mathbb{E}[X] = X", RANDOM, r"\mathbb{E}[x] = x", REAL),
        (r"\operatorname{Var}[X] = 0", RANDOM, r"\operatorname{Var}[x] = 0", REAL),
        (r"\Pr[X > 0] = \mathbb{1}[X > 0]", RANDOM, r"\Pr[x > 0] = \mathbb{1}[x > 0]", REAL),
        (
            r"\nabla_S \operatorname{tr}(A S) = A^\top",
            rf"{SQUARE}; S \in \mathbb{{S}}^n",
            r"\nabla_S \operatorname{tr}(A S) = A^\top",
            r"A, S \in \mathbb{R}^{n \times n}",
        ),
        (
            r"\mathbb{E}_{p(x)}[p(x)] = p(x)",
            DENSITY,
            r"\mathbb{E}_{p(x)}[c] = c",
            r"c, x \in \mathbb{R}; p(x) \text{ density}",
        ),
        (
            r"\frac{\partial}{\partial x_1} (x_1 \cdot x_1) = x_1",
            FAMILY,
            r"\frac{\partial}{\partial x_1} (c \cdot x_1) = c",
            rf"{FAMILY}; c \in \mathbb{{R}}",
        ),
        (
            r"\sum_{k=2}^n \frac{1}{n - 1} = 1",
            r"n \in \mathbb{N}",
            r"\sum_{k=2}^n c = (n - 1) c",
            r"n \in \mathbb{N}; c \in \mathbb{R}",
        ),
        (r"\frac{d}{dx} (x x) = x", REAL, r"\frac{d}{dx} (a x) = a", r"a, x \in \mathbb{R}"),
        (r"|\operatorname{sign}(x)| = 1", REAL, r"|\operatorname{sign}(x)| = \frac{x}{x}", REAL),
        (r"\frac{d}{dx} e^x = 0", f"{REAL}; x = 0", "e^c = 1", r"c \in \mathbb{R}; c = 0"),
        (rf"{BENT} |f(x)| = f''(x)", rf"{SMOOTH}; f(x) \ge 0", "|c| = c", r"c \in [0, \infty)"),
        (
            r"\mathbb{E}_{p(x)}[|g(x)|] = \mathbb{E}_{p(x)}[g(x)]",
            rf"{DENSITY}; g(x) \ge 0",
            "|c| = c",
            r"c \in [0, \infty)",
        ),
        (r"\max(X, 0) \mathbb{E}[X] \ge 0", RANDOM, r"X > 0 \implies \mathbb{E}[X] > 0", RANDOM),
    ],
)
def test_a_lemma_is_not_applied_where_it_means_something_else(statement, given, lemma, its_given):
    lemmas = read_lemmas({"lemma": Question(lemma, lines(its_given))})
    assert symbolic.prove(*read(statement, given), lemmas) is None


@pytest.mark.parametrize(
    ("statement", "expected", "words"),
    [
        (r"\mathbb{E}[x y] = \mathbb{E}[x] \mathbb{E}[y]", "undecided", "is declared random"),
        (r"\mathbb{E}[x^2] - \mathbb{E}[x]^2 = 0", "undecided", "is declared random"),
        (r"\mathbb{E}[x] = x", "proved", "is declared random"),
        (r"\frac{d}{dx} y^2 = 2 y \frac{d}{dx} y", "undecided", "does not occur"),
        (r"\frac{d}{dx} y^2 = 2 y", "refuted", "does not occur"),
    ],
)
def test_an_operator_with_nothing_to_act_on_is_named(statement, expected, words):
    result = derive.check(statement, [r"x, y \in \mathbb{R}"], repairs=False)
    assert result.verdict == expected
    assert words in result.message


def test_a_declaration_is_no_claim():
    assert verdict(r"\log x \in \mathbb{R}", REAL) == "error"


def test_a_failure_says_when_an_assumption_was_taken_at_one_point():
    given = [r"f : \mathbb{R} \to \mathbb{R}", r"x, y \in \mathbb{R}", "f(x) > 0"]
    result = derive.check("f(x) + f(y) > 0", given, repairs=False)
    assert result.verdict == "refuted"
    assert "at one point only" in result.message


def test_an_eigenvalue_is_almost_never_zero_only_if_its_matrix_is_invertible():
    given = SQUARE + r"; \lambda \in \mathbb{R}; A v = \lambda v"
    statement = r"v = \frac{1}{\lambda} A v"
    assert is_discharged(statement, given + r"; A \text{ invertible}")
    assert not is_discharged(statement, given + "; A^2 = A")


@pytest.mark.parametrize(
    ("statement", "given", "wrt"),
    [
        ("k + x", r"x \in \mathbb{R}; k \in \mathbb{N}; \sum_{i=1}^k 1 = x", "x"),
        ("k + x", r"x \in \mathbb{R}; v \in \mathbb{R}^k; \operatorname{tr}(I_k) = x", "x"),
        ("x_2", r"x_i \in \mathbb{R} \text{ for } i = 1, \dots, 3; x_1 + x_2 = 0", "x_1"),
    ],
)
def test_a_count_or_a_member_that_a_line_ties_is_no_constant(statement, given, wrt):
    rest = "x" if wrt == "x" else "0"
    question = Question(rf"{statement} = {rest} + \text{{const}}", lines(given), wrt=(wrt,))
    problem = read_problem(question)
    assert symbolic.prove(problem.statement, problem.context) is None


def test_two_draws_that_a_given_inequality_ties_are_not_judged():
    given = r"z \sim \mathcal{N}(0, 1); w \sim \mathcal{N}(0, 1); z > w"
    assert verdict(r"\mathbb{E}[z - w] = 0", given) == "undecided"


def test_a_condition_that_a_line_ties_to_the_variable_gives_no_constant_factor():
    given = lines(r"x, y \in \mathbb{R}; p(x, y) \text{ density}")
    statement = r"p(x \mid y) \propto p(x, y)"
    assert derive.check(statement, given, wrt=["x"], repairs=False).verdict == "proved"
    tied = derive.check(statement, [*given, "y = 2 x"], wrt=["x"], repairs=False)
    assert tied.verdict not in ("proved", "error")


def test_a_density_that_a_line_ties_to_the_variable_is_no_constant():
    given = r"x, t \in \mathbb{R}; p_t(x) \text{ density}; q(x) \text{ density}"
    given += r"; \operatorname{KL}(q(x) \| p_t(x)) = 0"
    statement = r"\operatorname{H}[q(x)] + t = t + \text{const}"
    result = derive.check(statement, lines(given), wrt=["t"], repairs=False)
    assert result.verdict not in ("proved", "error")


def test_the_subject_of_a_loewner_relation_is_the_side_that_is_written_first():
    given = r"X \in \mathbb{R}^{n \times d}; n \ge 40"
    assert verdict(r"(X^\top X)^{-1} \succeq 0", given) == "proved"
    assert verdict(r"0 \preceq (X^\top X)^{-1}", given) == "conditional"
    assert verdict(r"0 \preceq (X^\top X)^{-1}", given + r"; n \ge d") == "proved"


def test_an_independence_may_tie_a_moment_to_the_variable():
    given = lines(r"t \in \mathbb{R}; X, Y \in \mathbb{R} \text{ random}; X - t Y \perp Y")
    statement = r"\operatorname{Cov}[X, Y] + t^2 = t^2 + \text{const}"
    result = derive.check(statement, given, wrt=["t"], repairs=False)
    assert result.verdict not in ("proved", "error")


SPARSE = r"B \in \mathbb{R}^{n \times n}; x \in \mathbb{R}^n; m \in \mathbb{N}"
SOME = r"k \in \mathbb{N}_0; k \le m"
MEMBERS = r"A_i \in \mathbb{R}^{n \times n} %s \text{ for } i = 1, \dots, m"
WHERE = r"\sum_{i=1}^n \begin{cases} %s & x_i > 0 \\ 0 & \text{otherwise} \end{cases}"


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (
            r"\sum_{i=1}^k A_i B + B = 0",
            rf"{SOME}; A_i B = 0 \text{{ for }} i = 1, \dots, k; "
            + MEMBERS % r"\text{ invertible}",
        ),
        (r"\sum_{i=1}^k (A_i B)^{-1} A_i B x + x = 0", f"{SOME}; B x = 0; {MEMBERS % ''}"),
        (WHERE % r"B^{-1} B x - x" + r" + B^{+} B x = x", ""),
        (WHERE % r"(B^{1/2})^2 - B" + r" + B = B^\top", ""),
        (r"\sum_{i=2}^m (B - i I)^{-1} (B - i I) x = 0", r"B x = x; m \ge 2"),
        (r"\sum_{i=1}^{m-1} A_i^{-1} A_i + A_m^{+} A_m = m I", rf"m \ge 2; {MEMBERS % ''}"),
        (
            r"\sum_{i=1}^m \delta_{ij} (B - i I)^{-1} (B - i I) x + x = 0",
            r"j \in \mathbb{Z}; B x = j x",
        ),
        (r"B^m (B - m I)^{-1} (B - m I) x = 0", "B x = x"),
        (r"((x^\top x B)^{1/2})^2 + B = x^\top x B + B^\top", ""),
    ],
)
def test_a_term_that_may_be_absent_tells_nothing_of_the_others(statement, given):
    assert not is_proved(statement, f"{SPARSE}; {given}")


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (r"\sum_{i=1}^k (A_i + B)^{-1} (A_i + B) = k I", f"{SOME}; {MEMBERS % ''}"),
        (r"\sum_{i=2}^m A_i^{-1} A_i = (m - 1) I", MEMBERS % ""),
        (
            r"\sum_{i=1}^k A_i B x = 0",
            rf"{SOME}; A_i B = 0 \text{{ for }} i = 1, \dots, k; {MEMBERS % ''}",
        ),
    ],
)
def test_the_terms_of_a_sum_that_may_be_empty_are_still_reduced(statement, given):
    assert is_proved(statement, f"{SPARSE}; {given}")
