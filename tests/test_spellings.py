"""Each spelling on the left of `⇔` reads as the usual one on its right."""

# ruff: noqa: E501

import pytest

from derive.claim import Question
from derive.read import describe

GIVEN = (
    r"a, b, c, \alpha, \sigma, \mu, \theta \in \mathbb{R}",
    r"a', \hat{a}, s^*, w_{\text{old}}, \Delta t \in \mathbb{R}",
    r"x, y, \mathbf{v}, \boldsymbol{\beta}, \hat{\mathbf{v}} \in \mathbb{R}^n",
    r"A, C, \Sigma, \mathbf{W} \in \mathbb{R}^{n \times n}",
    r"k \in \mathbb{N}",
    r"h_t, u^{(t)} \in \mathbb{R}^n \text{ for } t = 1, \dots, m",
    r"f : \mathbb{R} \to \mathbb{R}",
    r"g : \mathbb{R}^n \to \mathbb{R}",
    r"X, Y \in \mathbb{R} \text{ random}",
    r"z, o \in \mathbb{R}^d",
    r"p(o, z) \text{ density}",
    r"q(z \mid o) \text{ density}",
)
MACROS = r"""
\usepackage{amsmath} % \newcommand{\half}{2}
\newcommand{\half}{\frac{1}{2}}
\newcommand\T{^\top}
\newcommand*{\inner}[2]{\left\langle #1, #2 \right\rangle}
\newcommand{\pow}[2][2]{#2^{#1}}
\def\vv{\mathbf{v}}
\def\sq#1{\left(#1\right)^2}
\let\oldvec\vec
\renewcommand{\vec}[1]{\boldsymbol{#1}}
\DeclareMathOperator*{\Argmin}{arg\,min}
\DeclareMathOperator{\spur}{tr}
\DeclarePairedDelimiter{\paren}{(}{)}
\newcommand{\given}{\,\vert\,}
\newcommand{\Ex}[2][]{\mathbb{E}_{#1}\left[#2\right]}
\newcommand{\loop}{\loop}
"""

EXPRESSIONS = r"""
A^T x ⇔ A^\top x
\sum x_i y_i ⇔ \sum_{i=1}^n x_i y_i
\int_{u=0}^{u=a} u \, du ⇔ \int_0^a u \, du
\Gamma'(a) ⇔ \Gamma(a) \psi(a)
\mathcal{N}_x(y, \Sigma) ⇔ \mathcal{N}(x \mid y, \Sigma)
\frac{df}{da}(a) ⇔ f'(a)
\frac{d^2 f}{da^2}(2 b) ⇔ f''(2 b)
\frac{\partial g}{\partial x_1} ⇔ \frac{\partial g(x)}{\partial x_1}
\frac{\partial^2 g(x)}{\partial x^2} ⇔ \nabla_x^2 g(x)
[1 - a]_+ ⇔ \max(1 - a, 0)
A^t x ⇔ A^\top x
A\transpose x + A^{-\transpose} x ⇔ A^\top x + A^{-\top} x
A^\top_{12} ⇔ [A^\top]_{12}
\langle x | y \rangle ⇔ x^\top y
\|x\|_{\ell_1} + \|A\|_{\mathcal{F}} ⇔ \|x\|_1 + \|A\|_F
\langle X Y \rangle ⇔ \mathbb{E}[X Y]
{\partial \over \partial a} a^2 ⇔ \frac{\partial}{\partial a} a^2
\underset{i=1}{\overset{n}{\sum}} x_i ⇔ \sum_{i=1}^n x_i
{\color[rgb]{1,0,0} a} + \cancelto{0}{b} + \bbox[yellow]{c} ⇔ a + b + c
\int_0^a u \, du - \left[ u^2 \right]_0^a ⇔ \int_0^a u \, du - \left[ u^2 \right]_{u=0}^a
\int_0^a u \, du - u^2 \Big|_0^a ⇔ \int_0^a u \, du - \left[ u^2 \right]_{u=0}^a
A^{\mathsf{T}} x ⇔ A^\top x
A^{\!\top}\!x ⇔ A^\top x
A^{\text{T}} x ⇔ A^\top x
A^\mathrm T x ⇔ A^\top x
{A}^{\sf T}{x} ⇔ A^\top x
A' x ⇔ A^\top x
A^{\prime} x ⇔ A^\top x
Aᵀx ⇔ A^\top x
A^⊤ x ⇔ A^\top x
A⁻¹ ⇔ A^{-1}
A⁻ᵀ ⇔ A^{-\top}
A^-1 ⇔ A^{-1}
{A^{-1}}^{T} ⇔ A^{-\top}
A^{-\intercal} ⇔ (A^{-1})^\top
A^\dagger ⇔ A^{+}
A^{\frac12} ⇔ A^{1/2}
A^{-\frac{1}{2}} ⇔ (A^{1/2})^{-1}
\sqrt{A} ⇔ A^{0.5}
a^\frac12 ⇔ \sqrt a
√(a+b) ⇔ \sqrt{a + b}
\sqrt[3]{a} ⇔ a^{1/3}
\sqrt2 a ⇔ \sqrt{2} a
½ a ⇔ \frac{1}{2} a
{a \over b} ⇔ \frac{a}{b}
\nicefrac{a}{b} ⇔ a / b
a ÷ b · c ⇔ \frac{a}{b} c
a * b ⇔ a b
a \cdot -b ⇔ a (-b)
.5 a ⇔ 0.50 a
1{,}000 ⇔ 1000
10\,000 ⇔ 10000
e^{-a} ⇔ \exp(-a)
\mathrm{e}^{a} ⇔ \exp\{a\}
e^(-a) ⇔ \exp(-a)
exp(a) + log(b) ⇔ \exp a + \ln b
\exp{\left(a + b\right)} ⇔ \exp(a + b)
\exp\!\Bigl[a\Bigr] ⇔ \exp(a)
\sin{a} \cos{b} ⇔ \sin(a) \cos(b)
\sin 2a \cos b ⇔ \sin(2 a) \cos(b)
\tan^{-1} a ⇔ \arctan(a)
\log_2 a ⇔ \log a / \log 2
\log\det A ⇔ \ln|A|
\operatorname{logdet}(A) ⇔ \log \lvert A \rvert
\operatorname{sigmoid}(a) ⇔ \frac{1}{1 + e^{-a}}
\operatorname{ReLU}(a) ⇔ \max\{a, 0\}
\mathrm{B}(a, b) ⇔ \frac{\Gamma(a) \Gamma(b)}{\Gamma(a + b)}
\psi'(a) ⇔ \psi^{(1)}(a)
{k \choose 2} ⇔ \dbinom{k}{2}
\text{tr}(A) ⇔ \operatorname{tr} A
{\rm Tr}\,A ⇔ \operatorname{trace}(A)
tr(AC) ⇔ \mathop{\mathrm{tr}}(A C)
\operatorname{Diag}(x) ⇔ \mathrm{diag}\{x\}
\begin{vmatrix} a & b \\ c & a \end{vmatrix} ⇔ \det \begin{pmatrix} a & b \cr c & a \end{pmatrix}
\left[\begin{array}{c|c} A & 0 \\ \hline 0 & C \end{array}\right] ⇔ \operatorname{diag}(A, C)
(a, b)^\top ⇔ \begin{bmatrix} a & b \\ \end{bmatrix}^T
x \cdot y ⇔ x^\top y
⟨x, y⟩ ⇔ x^\top y
\left< x, y \right> ⇔ x^\top y
\langle A, C \rangle_F ⇔ \operatorname{tr}(A^\top C)
A x^\top y ⇔ A (x^\top y)
A \circ C ⇔ A ⊙ C
\Vert x \Vert_2^2 ⇔ \|x\|^2
\left|\left| x \right|\right| ⇔ \|x\|
\big\lVert x \big\rVert_{2} ⇔ ||x||
\parallel x \parallel ⇔ ‖x‖₂
\norm{x}^2 ⇔ \lVert x \rVert^2
\|x\|_{\Sigma^{-1}}^2 ⇔ x^\top \Sigma^{-1} x
\|A\|_{\text{F}} ⇔ \|A\|_F
||a| - |b|| ⇔ \left| \abs{a} - \vert b \vert \right|
|a||b| ⇔ \lvert a \rvert \lvert b \rvert
\|x\|\|y\| ⇔ ||x|| \, ||y||
𝐖𝐯 ⇔ \mathbf{Wv}
{\bf W} {\bf v} ⇔ \bm W \boldsymbol v
\pmb{\beta} + 𝜷 ⇔ \mathbf{\beta} + \bm\beta
\mathbf{\hat{v}} + \hat\mathbf{v} ⇔ \widehat{\bm{v}} + \hat{\mathbf v}
\mathbf{v^T W} ⇔ \mathbf{v}^\top \mathbf{W}
v_1 + W_{12} ⇔ \mathbf{v}_1 + \mathbf{W}_{1,2}
â + 𝑎 + 𝛼 ⇔ \hat a + a + \alpha
a^\prime + a′ ⇔ a' + a^{\prime}
s^{\star} + s^\ast ⇔ s^* + s^{*}
{s^*}^2 ⇔ (s^*)^2
s^{*2} ⇔ (s^*)^2
w_{old} + w_\mathrm{old} ⇔ w_{\text{old}} + w_{\rm old}
Δt^2 ⇔ (\Delta t)^2
x₁² ⇔ x^2_1
A_{1 2} ⇔ [A]_{1,2}
(A x)_1 ⇔ [A x]_{1}
h_{1,2} ⇔ [h_1]_2
u^{(1)}_2 ⇔ [u^{(1)}]_2
{u^{(1)}}^\top x ⇔ u^{(1)\top} x
u^{(1)T} x ⇔ (u^{(1)})^\top x
h^\top_1 x ⇔ h_1^T x
\sum_i x_i ⇔ \sum_{j=1}^n x_j
∑ᵢ₌₁ⁿ xᵢ ⇔ \sum_{j=1}^n x_j
\sum_{1 \le i \le n} x_i ⇔ \sum_{j=1}^{j=n} x_j
\sum_{i \in [n]} x_i ⇔ \sum_{j \in \{1, 2, \ldots, n\}} x_j
\sum_{i,j} A_{ij} ⇔ \sum_{i=1}^n \sum_{j=1}^n A_{ij}
\sum_{ij} A_{ij} ⇔ \sum_{i,j=1}^n A_{i,j}
\sum_{t} h_t ⇔ \sum_{t'=1}^{m} h_{t'}
\sum_i \sum_{j \ne i} A_{ij} ⇔ \sum_{i=1}^n \sum_{\substack{j=1 \\ j \neq i}}^n A_{ij}
\sum_{1 \le i < j \le n} A_{ij} ⇔ \sum_{i=1}^n \sum_{j=i+1}^n A_{ij}
\sum_{j \ge 0} a^j ⇔ \sum_{j=0}^{+\infty} a^j
\sum_{i=1}^n \sum_{j<i} A_{ij} ⇔ \sum_{i=1}^n \sum_{l<i} A_{il}
\int_0^1 r \mathrm{~d} r ⇔ \int\limits_{0}^{1} r\,{\rm d}r
\int_0^1 dr \, r ⇔ \int_0^1 r \text{d}r
\int_1^2 \frac{dr}{r} ⇔ \int_1^2 \frac{1}{r} \, dr
\int_{\mathbb{R}} f(r) dr ⇔ \int_{-\infty}^{+\infty} f(r) \operatorname{d}\!r
\int_{[0, 1]} f(a) da ⇔ ∫₀¹ f(r) dr
\iint p(o, z) \, dz \, do ⇔ \int \left( \int p(o, z) dz \right) do
\lim\limits_{r \rightarrow 0^{+}} r ⇔ \lim_{r \downarrow 0} r
\frac{\mathrm{d} f(a)}{\mathrm{d} a} ⇔ f'(a)
\frac{d^2}{da^2} f(a) ⇔ f^{\prime\prime}(a)
f^{(3)}(a) ⇔ f'''(a)
\partial_a f(a) ⇔ ∂f(a)/∂a
\pdv{g(x)}{x} ⇔ \nabla g(x)
\frac{\partial^2 g(x)}{\partial x \partial x^\top} ⇔ \nabla^2 g(x)
\frac{\partial g(x)}{\partial x^T} ⇔ \nabla_x g(x)^\top
\frac{\partial}{\partial \sigma^2} \log \sigma ⇔ \frac{\frac{d}{d\sigma} \log \sigma}{2 \sigma}
\frac{d}{dr} f(r) \Big|_{r=2a} ⇔ f'(2 a)
\left.\frac{d f(a)}{d a}\right\vert_{a=0} ⇔ f'(0)
\left[ r^2 \right]_{r=0}^{1} ⇔ \left. r^2 \right|_{r=0}^{r=1}
∂/∂x (xᵀx) ⇔ \nabla_x \left( x^{\mathrm{\scriptscriptstyle T}} x \right)
\mathrm{d}f(a)/\mathrm{d}a ⇔ f'(a)
Σ_{i=1}^n x_i ⇔ \sum_i x_i
\lVert{x}\rVert{}^2 ⇔ \|x\|^2
\mathbb{V}\mathrm{ar}[X] ⇔ \operatorname{Var}[X]
E[X] ⇔ \mathbb{E}[X]
\mathrm{E}(X) + 𝔼[Y] ⇔ \mathbb E\left\{X\right\} + \operatorname{\mathbb{E}}[Y]
\mathbb{E}X^2 ⇔ \mathbf{E}[X^2]
\mathbb{E}^2[X] ⇔ \mathbb{E}[X]^2
\mathbb{E}[|X| | Y] ⇔ \mathbb{E}\big[\lvert X \rvert \,\big|\, Y\big]
\mathbb{E}_X[X Y] ⇔ \mathbb{E}[X Y \mid Y]
Var(X) + \mathbb{V}[Y] ⇔ \text{var}(X) + \operatorname{Cov}(Y, Y)
P(X > a) ⇔ \mathbb{P}\{X \gt a\}
\mathbb{1}[a > 0] ⇔ \begin{cases} 1, & \text{if $a > 0$}, \\ 0, & \text{otherwise.} \end{cases}
\mathbf{1}_{\{a > 0\}} ⇔ \left\{\begin{array}{ll} 1 & a>0 \\ 0 & \text { else } \end{array}\right.
N(x; y, \Sigma) ⇔ \mathcal{N}(x | y, \Sigma)
\mathscr{N}\left(x \middle| y, \Sigma\right) ⇔ 𝒩(x ∣ y, Σ)
D_{K L}\left(q(z | o) \| p(z)\right) ⇔ \operatorname{KL}(q(z \mid o) \,\|\, p(z))
KL[q(z|o)||p(z)] ⇔ D_\text{KL}(q \parallel p(z))
\mathbb{KL}(q(z|o) \mid\mid p(z)) ⇔ \mathcal{D}_{KL}(q(z|o) \Vert p(z))
\mathbb{E}_{z \sim q} \log p(o|z) ⇔ \mathbb{E}_{q(z|o)}[\log p(o \mid z)]
\mathbb{E}_{z \sim q(\cdot \mid o)}[z] ⇔ \underset{q}{\mathbb{E}}[z]
H(q) ⇔ \mathbb{H}\left[q(z|o)\right]
\color{red}{a} + \textcolor{blue}{b} + {\color{green} c} ⇔ a + b + c
\boxed{a + b} ⇔ a + b
2 \underbrace{(a + b)}_{=: c} ⇔ 2 (a + b)
\half + \inner{x}{A\T y} ⇔ \frac12 + x^\top (A^\top y)
\pow{a} + \pow[3]{b} + \sq{a+b} ⇔ a^2 + b^3 + (a + b)^2
\vv + \vec{v} ⇔ \mathbf{v} + \mathbf{v}
\spur\paren*{A} + \paren[\big]{a} ⇔ \operatorname{tr}(A) + a
\Ex{X \given Y} ⇔ \mathbb{E}[X \mid Y]
"""

STATEMENTS = r"""
$a = b$ ⇔ a = b
$$ a = b. $$ ⇔ a = b
\[ a \leqslant b \] ⇔ a \le b
\( a >= b \); ⇔ a ≥ b
a \not= b ⇔ a ≠ b
a != b ⇔ a \ne b
\begin{equation*} a \stackrel{(i)}{=} b \label{eq:x} \end{equation*} ⇔ a = b
\begin{align} a &= b \nonumber \\[2pt] &= c, \tag{4} \end{align} ⇔ a = b = c
a &= b + \\ &\quad + c ⇔ a = b + c
a &= b && \text{(by symmetry)} \\ &= c && \text{since it is even} ⇔ a = b = c
a = b \qquad (12) ⇔ a = b
\begin{aligned} a &= b \\ c &= a \end{aligned} ⇔ a = b \land c = a
a = b, \quad c = a ⇔ a = b \text{ and } c = a
a &= \left( b \right. \\ &\left. + c \right) ⇔ a = (b + c)
a = b \Rightarrow b = a ⇔ (a = b) \implies (b = a)
b = a \Longleftarrow a = b ⇔ b = a \quad \text{if } a = b
a \ge 0 \text{ or } b \ge 0 ⇔ a ≥ 0 ∨ b ≥ 0
a, b > 0 ⇔ a > 0 \wedge b > 0
A \preceq C ⇔ C \succcurlyeq A
a \in (0, 1] ⇔ a > 0 \land a \le 1
A + C \text{ is positive semi-definite} ⇔ A + C \in \mathbb{S}^n_+
x_i = y_i \quad \forall i \in \{1, \dots, n\} ⇔ x_j = y_j \text{ for all } j = 1, \ldots, n
x_i = y_i, \quad i = 1, \cdots, n ⇔ x_i = y_i \text{ for $1 \le i \le n$}
\Argmin_{a} a^2 = 0 ⇔ \arg\min_a a^2 = 0
\underset{a \in \mathbb{R}}{\operatorname{argmin}}\, a^2 = 0 ⇔ 0 = \operatorname*{arg\,min}_{a} a^2
a = b + \mathcal{O}(c^2) ⇔ a = b + O\left(c^{2}\right)
a = b + \mathrm{const.} ⇔ a = b + \text{constant}
X \perp\!\!\!\perp Y ⇔ X ⫫ Y
X ~ N(0, 1) ⇔ X \sim \operatorname{Normal}(0, 1)
"""

LINES = r"""
r \in \mathbb{R}^{m x n} ⇔ r \in \mathbb{R}^{m \times n}
r ∈ ℝᵐˣⁿ ⇔ r \in \mathbb{R}^{m \times n}
r ∈ ℝⁿ ⇔ r \in \mathbb{R}^{n \times 1}
r \in \R^{n\times m} ⇔ r ∈ ℝ^{n×m}
$r \in \mathbb R$. ⇔ r \in \mathbf{R}
r \in \mathbb{R}_{>0} ⇔ r \in (0, \infty)
r \in \mathbb{R}_+ ⇔ r \in [0, +\infty)
r \in \mathbb{R}, r > 0 ⇔ r \in \mathbb{R} \text{ positive}
r \in \{0, 1\} ⇔ r \in \{0, \dots, 1\}
r \in \mathbb{N}_0 ⇔ r \in \mathbb{Z}_{\ge 0}
r \in [0, 1]^n ⇔ r \in \left[ 0, 1 \right]^{n}
r \in \mathbb{S}^n_{++} ⇔ r \in \mathbb{R}^{n \times n}, \text{ symmetric and positive-definite}
r \in \mathbb{R}^{n \times n} \text{ (PSD)} ⇔ r \in \mathbb{R}^{n \times n}\ \mathrm{positive\ semidefinite}
r \in \mathbb{R}^{n \times n} orthogonal ⇔ r \in \mathbb{R}^{n \times n} \text{ is an orthogonal matrix}
r \coloneqq 2 ⇔ r \overset{\text{def}}{=} 2
r ≜ 2 \label{def} ⇔ r \mathrel{:=} 2,
r \sim N(0, I_n) ⇔ r \sim \mathcal{N}_n(\mathbf{0}, \mathbf{I})
r \sim \text{Bern}(0.5) ⇔ r \sim \operatorname{Bernoulli}(0.5)
r \sim \Gamma(2, 3) ⇔ r \sim \mathrm{Gam}(2, 3)
r \sim \mathcal{U}[0, 1] ⇔ r \sim \operatorname{Uniform}(0, 1)
r \sim \chi^2(3) ⇔ r \sim \chi_{3}^{2}
"""

FAMILIES = r"""
r_i \in \mathbb{R} \quad \text{for } i=1,2,\ldots,n ⇔ r_j \in \mathbb{R} \text{ for } j = 1, \dots, n
r_i \in \mathbb{R} for i = 1..n ⇔ r_j \in \mathbb{R}, \; j = 1, \dots, n
r_i \in \mathbb{R} \ \forall i \in [n] ⇔ r_j \in \mathbb{R} \text{ for } 1 \le j \le n
r_i \overset{iid}{\sim} N(0, 1) \text{ for } i = 1:n ⇔ r_i \sim N(0, 1) \text{ i.i.d. for } i = 1, \dots, n
r_1, \dots, r_n \in \mathbb{R} ⇔ r_i \in \mathbb{R} \text{ for } i = 1, \dots, n
r_1, r_2, \ldots, r_n \sim N(0, 1) ⇔ r_i \sim N(0, 1) \text{ for } i = 1, \dots, n
"""


def pairs(table):
    return [tuple(line.split(" ⇔ ")) for line in table.strip().splitlines()]


def reading(check, given=GIVEN):
    return describe(Question(check, given, ("a",) if "const" in check else (), MACROS)).canonical


@pytest.mark.parametrize(("spelling", "usual"), pairs(EXPRESSIONS))
def test_expression(spelling, usual):
    assert reading(f"{spelling} = ?") == reading(f"{usual} = ?")


@pytest.mark.parametrize(("spelling", "usual"), pairs(STATEMENTS))
def test_statement(spelling, usual):
    assert reading(spelling) == reading(usual)


@pytest.mark.parametrize(("spelling", "usual"), pairs(LINES))
def test_given_line(spelling, usual):
    assert reading("r = r", (spelling,)) == reading("r = r", (usual,))


@pytest.mark.parametrize(("spelling", "usual"), pairs(FAMILIES))
def test_family(spelling, usual):
    assert reading("r_1 = r_n", (spelling,)) == reading("r_1 = r_n", (usual,))


@pytest.mark.parametrize(("_", "usual"), pairs(EXPRESSIONS))
def test_what_is_printed_reads_back(_, usual):
    shown = describe(Question(f"{usual} = ?", GIVEN, (), MACROS))
    assert describe(Question(shown.statement, shown.given)).canonical == shown.canonical
