"""`derive review`, on documents that declare nothing."""

import json
import random
import tarfile
import zipfile
from pathlib import Path

import pytest
from command_line import derive, write

pytestmark = pytest.mark.usefixtures("folder")


def reviewed(text, name="paper.md"):
    write(name, text)
    return json.loads(derive("review", name, "--json", "--jobs", "1").stdout)["claims"]


def document(source):
    """Each line that starts with `>` is a display."""
    lines = (line.strip() for line in source.strip().splitlines())
    return "\n\n".join(f"$$\n{x[1:].strip()}\n$$" if x[:1] == ">" else x for x in lines)


def last(source):
    return reviewed(document(source))[-1]


# Each is true as it stands, and has a slip once the second text replaces the first.
STEPS = [
    (r"> (a + b)^2 - c = a^2 + 2 a b + b^2 - c", "+ 2 a b", "- 2 a b"),
    (r"> \|y - X w\|^2 = y^\top y - 2 w^\top X^\top y + w^\top X^\top X w", "- 2 w", "- 4 w"),
    (r"> (y - X w)^T (y - X w) = y^T y - 2 y^T X w + w^T X^T X w", "w^T X^T X", "w^T X X"),
    (
        r"> \nabla_w \|X w - y\|^2 = 2 X^\top (X w - y)",
        "2 X^\\top (X w - y)",
        "2 X^\\top (X w + y)",
    ),
    (
        r"> \sum_{i=1}^n (x_i - \mu)^2 = \sum_{i=1}^n x_i^2 - 2 \mu \sum_{i=1}^n x_i + n \mu^2",
        r"n \mu^2",
        r"n \mu",
    ),
    (r"> \sum_{i=1}^n (x_i - \bar x)^2 = \sum_{i=1}^n x_i^2 - n \bar x^2", "- n", "+ n"),
    (r"> E[(X - E[X])^2] = E[X^2] - E[X]^2", "- E[X]^2", "+ E[X]^2"),
    (r"> \mathrm{Var}(a X + b) = a^2 \mathrm{Var}(X)", "a^2", "a"),
    (
        r"> \int q(z) \log \frac{p(z)}{q(z)} dz = \int q(z) \log p(z) dz - \int q(z) \log q(z) dz",
        r"dz - \int",
        r"dz + \int",
    ),
    (
        r"> \log p(z \mid x) = \log p(x \mid z) + \log p(z) - \log p(x)",
        r"- \log p(x)",
        r"+ \log p(x)",
    ),
    (r"> \|y - b\|^2 = \sum_{i=1}^n (y_i - b_i)^2", "y_i - b_i", "y_i + b_i"),
    (r"> \log \sigma(t) - \log (1 - \sigma(t)) + t^2 = t + t^2", "= t + t^2", "= t - t^2"),
    (r"> \frac{d}{dx} (x^3 e^{2 x}) = 3 x^2 e^{2 x} + 2 x^3 e^{2 x}", "+ 2 x^3", "+ 4 x^3"),
    (
        r"""> \lambda_n = \lambda_0 + \tau n
        > \frac{\lambda_0 \mu}{\lambda_n} - \mu = - \frac{\tau n \mu}{\lambda_n}""",
        r"= - \frac",
        r"= \frac",
    ),
    (
        r"""> a x + b y = c
        > x = \frac{c - b y}{a}""",
        "c - b y",
        "c + b y",
    ),
    (
        r"""> f(t) = t^2 + 3 t
        > f(u + 1) - f(u) = 2 u + 4""",
        "2 u + 4",
        "2 u - 4",
    ),
    (
        r"> p(w \mid y) \propto e^{-(y - w)^2 / 2} e^{-w^2 / 2} \propto e^{- w^2 + y w}",
        "+ y w",
        "- y w",
    ),
    (
        r"> \ell(m) = - \sum_{i=1}^n (x_i - m)^2 = 2 m \sum_{i=1}^n x_i - n m^2 + \text{const}",
        "- n m^2",
        "+ n m^2",
    ),
    (
        r"> \arg\max_w - (y - w)^2 - c w^2 = \arg\min_w (1 + c) w^2 - 2 y w",
        "(1 + c)",
        "(1 - c)",
    ),
    (
        r"> \mathcal{N}(x \mid m, v) = \frac{1}{\sqrt{2 \pi v}} e^{-\frac{(x - m)^2}{2 v}}",
        "{2 v}",
        "{4 v}",
    ),
    (
        r"""> Y \sim \mathrm{Exp}(\lambda)
        > f_Y(y) = \lambda \exp(- \lambda y)""",
        "(- \\lambda y)",
        "(\\lambda y)",
    ),
    (r"> \sum_{i=1}^n (x_i + m) = \sum_{i=1}^n x_i + n m", "n m", "N m"),
    (r"> 2 F_X(g^{-1}(y)) = 2 \Pr(X \le g^{-1}(y))", "g^{-1}(y)", "g(y)"),
    (r"> c + \sigma^{-1}(q) = c + \log \frac{q}{1 - q}", "1 - q", "1 + q"),
    (r"> \frac{d}{dm} \frac{(x - m)^2}{2 s} = \frac{m - x}{s}", "{s}", "{2 s}"),
]


@pytest.mark.parametrize(("source", "right", "wrong"), STEPS)
def test_a_step_holds_and_its_slip_is_found_and_mended(source, right, wrong):
    assert last(source)["links"][-1]["verdict"] in ("proved", "conditional")
    head, _, tail = source.rpartition(right)
    slip = last(head + wrong + tail)
    assert slip["result"] == "FAIL"
    assert slip["verdict"] == "ill-shaped" or slip["counterexample"]
    mended = source.rpartition(">")[2]
    assert slip["repairs"][0]["check"].replace(" ", "") == mended.replace(" ", "")


def listed(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.replace(";;", "\n") for line in lines[1:]]


@pytest.mark.parametrize("source", listed("false_steps.txt"))
def test_a_false_step_is_no_pass(source):
    step = last(source)
    assert step["result"] != "PASS"
    assert "proved" not in [link["verdict"] for link in step["links"][-1:]]
    assert "died" not in step["message"]


@pytest.mark.parametrize("source", listed("true_steps.txt"))
def test_a_step_that_meets_the_conditions_of_its_premises_passes(source):
    assert last(source)["result"] == "PASS"


def test_a_repair_inside_an_unknown_function_stays_in_its_bracket():
    step = last("> 2 f((a + b)^2) = 2 f(a^2 + 2 a b + b^2) = 2 f(b + a)")
    assert "f(b + a)^2" not in json.dumps(step["repairs"])


@pytest.mark.parametrize("source", listed("harmless_steps.txt"))
def test_what_may_be_true_is_no_finding(source):
    assert last(source)["result"] != "FAIL"


def test_a_usual_assumption_is_named_unless_the_text_states_it():
    step = r"> \nabla_x x^\top A x = 2 A x"
    unstated = last(step)
    assert (unstated["verdict"], unstated["missing"]) == ("conditional", [r"A \text{ symmetric}"])
    stated = last(f"Let $A$ be a symmetric matrix.\n{step}")
    assert stated["result"] == "PASS"
    origins = dict(zip(stated["given"], stated["origins"], strict=True))
    assert origins[r"A \in \mathbb{R}^{n \times n} \text{ symmetric}"] == "stated at paper.md:1"
    assert origins[r"x \in \mathbb{R}^{n}"] == "forced by use"


def test_shapes_are_the_most_general_that_fit():
    assert last(r"> (A B)^\top = B^\top A^\top")["given"] == [
        r"A \in \mathbb{R}^{n \times m}",
        r"B \in \mathbb{R}^{m \times d}",
    ]


PAPER = r"""\documentclass{article}
\newcommand{\T}{^\top}
\begin{document}
Let $z \sim \mathcal{N}(0, 1)$. The loss is
\begin{equation} L = (y - X w)\T (y - X w) \end{equation}
\[ \varepsilon \sim \mathcal{N}(0, I) \]
\begin{align}
  R &= L + w\T w \\
    &= y\T y - 2 y\T X w + w\T X\T X w + w\T w \\
    &= y\T y - 2 y\T X w + w\T (X\T X + I) w
\end{align}
\[ \oint B \approx ) \]
\input{absent}
\end{document}
"""


def test_roles_lines_and_what_a_step_follows_from():
    definition, assumption, step, unread = reviewed(PAPER, "paper.tex")
    assert (definition["role"], definition["verdict"]) == ("definition", "reported")
    assert (assumption["role"], assumption["verdict"]) == ("assumption", "reported")
    assert (step["role"], step["result"], step["follows_from"]) == ("step", "PASS", ["paper.tex:5"])
    assert [(link["line"], link["verdict"]) for link in step["links"]] == [
        (8, "reported"),
        (9, "proved"),
        (10, "proved"),
    ]
    assert (unread["result"], unread["line"]) == ("OPEN", 12)
    run = derive("review", "paper.tex")
    assert run.exit_code == 0
    assert "absent" in run.stdout
    assert "1 of 2 steps proved" in run.stdout


def test_a_finding_comes_first_at_its_place_with_the_fix_in_the_authors_macros():
    write("paper.tex", PAPER.replace(r"(X\T X + I)", r"(X\T X - I)"))
    run = derive("review", "paper.tex")
    assert run.exit_code == 1
    assert run.stdout.split()[:3] == ["FAIL", "refuted", "paper.tex:10:39"]
    assert r"w\T (X\T X + I) w" in run.stdout
    assert run.stdout.endswith("1 finding.\n")


def test_a_part_that_is_copied_wrongly_is_found_though_the_rest_is_not_understood():
    step = r"> \kappa + \frac{(x - m)^2}{2 s} = \oint \omega + \frac{(x - m)^2}{2 s}"
    assert last(step)["result"] == "OPEN"
    head, _, tail = step.rpartition("x - m")
    assert last(f"{head}x + m{tail}")["result"] == "FAIL"


def test_a_member_that_the_chain_is_better_without():
    slip = last(r"> (a + b)(a - b) = a^2 - 3 a b - 7 b^2 = a^2 - b^2")
    assert (slip["result"], slip["failed_step"], slip["repairs"]) == ("FAIL", 1, [])


def test_a_slip_that_is_carried_on_is_reported_once():
    source = r"""
    > S = (a - b)^2 = a^2 + 2 a b + b^2
    > 3 S = 3 a^2 + 6 a b + 3 b^2
    """
    assert [claim["result"] == "FAIL" for claim in reviewed(document(source))] == [True, False]


def test_a_theorem_is_compared_with_its_proof():
    source = r"""
    **Theorem.** The variance is
    > V = \frac{(b - a)^2}{12}
    **Proof.** By the moments,
    > V = \frac{a^2 + a b + b^2}{3} - \frac{(a + b)^2}{4}
    """
    assert reviewed(document(source))[0]["result"] == "PASS"
    assert reviewed(document(source.replace("(b - a)", "(b + a)")))[0]["result"] == "FAIL"


def test_a_theorem_does_not_pass_by_repeating_a_step_that_is_open():
    source = r"""
    **Theorem.** The mean is
    > m = a \psi(a)
    **Proof.** By definition,
    > m = \int_0^\infty x g(x) \, dx
    and thus, by a table,
    > m = a \psi(a)
    """
    theorem, _, end = reviewed(document(source))
    assert (theorem["result"], end["result"]) == ("OPEN", "OPEN")
    assert theorem["follows_from"] == [f"paper.md:{end['line']}"]


def test_a_display_that_starts_with_a_relation_continues_the_last():
    assert last("> u (v + 1) = u v + u\nand so\n> = u + v u")["result"] == "PASS"


def test_bundles_and_folders():
    write("source/main.tex", PAPER.replace("- 2 y\\T X w + w\\T (", "+ 2 y\\T X w + w\\T ("))
    with tarfile.open("paper.tar.gz", "w:gz") as bundle:
        bundle.add("source/main.tex", "main.tex")
    with zipfile.ZipFile("paper.zip", "w") as archive:
        archive.write("source/main.tex", "main.tex")
    assert [derive("review", p).exit_code for p in ("source", "paper.tar.gz", "paper.zip")] == [
        1
    ] * 3


def test_a_file_that_cannot_be_read_and_one_with_no_display():
    assert derive("review", "absent.tex").exit_code == 2
    run = derive("review", write("words.md", "Only words."))
    assert (run.exit_code, run.stdout.startswith("Nothing was reviewed")) == (0, True)


def test_a_cached_review_follows_its_steps_to_their_new_lines():
    first = reviewed(PAPER, "paper.tex")[2]
    moved = reviewed("% a new line\n" + PAPER, "paper.tex")[2]
    assert moved["seconds"] == first["seconds"] > 0
    assert (moved["follows_from"], moved["links"][0]["line"]) == (["paper.tex:6"], 9)


def test_no_text_is_an_error_and_no_random_equation_is_proved_unless_it_is_true():
    chance = random.Random(0)
    pieces = [
        r"a",
        r"b",
        r"2",
        r"+",
        r"-",
        r"(",
        r")",
        r"^2",
        r"_i",
        r"\frac{a}{b}",
        r"\sum_i",
        r"\int",
        r"dx",
        r"E[",
        r"]",
        r"|",
        r"\log",
        r"^\top",
        r"A",
        r"\nabla_a",
        r",",
        r"=",
        r"\{",
    ]
    noise = ["> a = " + " ".join(chance.choices(pieces, k=9)) for _ in range(60)]
    assert "ERROR" not in {claim["result"] for claim in reviewed(document("\n".join(noise)))}
    for _ in range(12):
        p, q, r, s = (chance.randint(1, 9) for _ in range(4))
        middle = p * s + q * r + chance.choice([0, 0, 1, -1])
        step = last(f"> ({p} x + {q})({r} x + {s}) = {p * r} x^2 + {middle} x + {q * s}")
        assert (step["result"] == "PASS") == (middle == p * s + q * r)


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        (r"> p(x) = \frac{1}{\sqrt{2 \pi} s} \exp(-\frac{(x - m)^2}{2 s^2})", "2 s^2", "s^2"),
        (r"> a_k = \frac{\exp(z_k)}{\sum_{j=1}^K \exp(z_j)}", "z_j", "z_k"),
    ],
)
def test_a_definition_may_be_wrong_by_itself(source, right, wrong):
    assert last(source)["role"] == "definition"
    assert last(source.replace(right, wrong))["result"] == "FAIL"


def test_a_density_on_half_the_line_is_no_finding():
    assert last(r"> p(x) = \frac{2}{\sqrt{2 \pi}} \exp(-\frac{x^2}{2})")["role"] == "definition"


def test_a_share_of_proved_steps_can_be_required():
    write("paper.tex", PAPER)
    runs = [derive("review", "paper.tex", "--min-proved", share) for share in (50, 51)]
    assert [run.exit_code for run in runs] == [0, 1]


def test_a_file_beside_the_paper_corrects_a_reading_and_dismisses_a_finding():
    text = document(r"""
    > \nabla_x x^\top A x = 2 A x
    > (a - b)^2 + c = a^2 + 2 a b + b^2 + c
    """)
    gradient, slip = reviewed(text)
    assert (gradient["verdict"], slip["result"]) == ("conditional", "FAIL")
    assert slip["id"] in derive("review", "paper.md").stdout
    corrections = rf"""
    given = ['A \in \mathbb{{R}}^{{k \times k}} \text{{ symmetric}}']
    [[equation]]
    id = "{slip["id"]}"
    dismiss = "b is an imaginary unit here"
    [[equation]]
    id = "gone"
    dismiss = "it was"
    """
    write("paper.review.toml", corrections)
    gradient, slip = reviewed("A new opening.\n\n" + text)
    assert (gradient["result"], gradient["origins"][-1]) == ("PASS", "stated in a directive")
    assert (slip["verdict"], slip["message"]) == ("reported", "b is an imaginary unit here")
    assert "no equation has the id 'gone'" in derive("review", ".").stdout
    assert derive("audit", ".").exit_code == 0
    write("paper.review.toml", "[[equation]]\nid = 'a'\ndismis = 'typo'")
    run = derive("review", "paper.md")
    assert (run.exit_code, "paper.review.toml:3" in run.stdout) == (2, True)


def test_a_name_may_change_its_meaning_between_sections():
    step = r"> \nabla_x x^\top A x = 2 A x"
    source = f"# One\nLet $A$ be a symmetric matrix.\n{step}\n# Two\nNow $A$ is any matrix.\n{step}"
    assert [claim["verdict"] for claim in reviewed(document(source))] == ["proved", "conditional"]


def test_a_proved_step_is_reported_and_cited_under_its_reading():
    paper = PAPER.replace(r"R &= L", r"\label{sum} R &= L")
    write("claims/paper.tex", paper)
    assert derive("report").exit_code == 0
    page = Path("reports/paper.md").read_text(encoding="utf-8")
    assert "### sum\n\n**PASS** (proved)" in page
    cited = derive("cite", "paper:sum")
    assert (cited.exit_code, r"X \in \mathbb{R}^{n \times m}" in cited.stdout) == (0, True)
    assert "paper:sum 3fafdb11]" in cited.stdout  # notes store this
    write("note.md", cited.stdout)

    def state():
        return json.loads(derive("audit", "note.md", "--json").stdout)["citations"][0]["state"]

    assert state() == "ok"
    write("claims/paper.tex", paper.replace(r"L = (y - X w)\T", r"L = (y + X w)\T"))
    assert state() == "downgraded"
    assert derive("cite", "paper:sum").exit_code == 1
    write("claims/paper.tex", paper.replace("R &=", "S &="))
    assert state() == "stale"


def test_a_positive_part_is_no_pseudoinverse():
    assert last(r"> c (a - b)^+ (a - b) = c")["result"] == "OPEN"
    assert last(r"> (a - b)^+ - (b - a)^+ = a - b")["result"] == "PASS"


def test_a_transpose_that_the_paper_has_everywhere_else():
    usual = r"With $w^\top x$, $\sigma(w^\top x_i)$ and $e^{w^\top x_j}$, $f(w^\top x_i)$, we have"
    step = r"> g = \Phi(w^\top x_i) + c"
    assert last(f"{usual}\n{step}")["role"] == "definition"
    usual = usual.replace(r"$w^\top x$", r"$w^\top x_k$")
    slip = last(usual + "\n" + step.replace(r"^\top", ""))
    assert (slip["verdict"], slip["repairs"][0]["check"]) == ("ill-shaped", step[2:])


def test_what_a_wary_reading_doubts_is_a_condition():
    step = last("> u = x^2\n" r"> \frac{d}{dx} (u x) = u")
    assert (step["verdict"], step["missing"]) == (
        "conditional",
        [r"u \text{ does not vary with } x"],
    )
    assert last(r"> \frac{d}{dx} (u x) = u")["result"] == "PASS"


@pytest.mark.parametrize(
    "source", ["If $b = 0$,\n> (a + b)^2 = (a - b)^2", r"> |x| + y = y - x \quad \text{for } x < 0"]
)
def test_a_step_is_proved_in_the_case_that_it_is_claimed_for(source):
    assert last(source)["result"] == "PASS"


def test_a_part_that_a_chain_of_bounds_drops_and_takes_up_again():
    step = r"> r \log (1 + t^2) \le s \log (1 + t^2) \le u \log (1 + t^2)"
    assert last(step)["result"] == "OPEN"
    slip = last(step.replace(r"s \log (1 +", r"s \log (1 -"))
    assert (slip["result"], slip["repairs"][0]["check"]) == ("FAIL", step[2:])


COLUMNS = r"We use $\mathbf{w}^\top \mathbf{x}$."
NORMALS = r"Let $a \sim N(0, \sigma_t^2)$ and $b \sim N(a, \sigma_s^2)$."


@pytest.mark.parametrize(
    ("words", "right", "wrong"),
    [
        ("", r"s = \sum_{j=1}^n x_j", r"s = \sum_{i=1}^n x_j"),
        (r"Let $C \in \mathbb{R}^{d \times k}$, $x \in \mathbb{R}^d$.", r"z = C^\top x", "z = C x"),
        (
            COLUMNS,
            r"s = \mathbf{x}^\top \mathbf{A} \mathbf{w}",
            r"s = \mathbf{x} \mathbf{A} \mathbf{w}",
        ),
        (
            COLUMNS + r" Also $\mathbf{x} \mathbf{x}^\top$.",
            r"S = c \mathbf{x} \mathbf{x}^\top",
            r"S = c \mathbf{x} \mathbf{x}",
        ),
        (
            COLUMNS,
            r"s = (\mathbf{x} - \mathbf{m})^\top \mathbf{w}",
            r"s = (\mathbf{x} - \mathbf{m}) \mathbf{w}",
        ),
        (NORMALS, r"u := N(x; m, \sigma_t^2)", r"u := N(x; m, \sigma_t)"),
        ("", r"p(x \mid z) = N(x; m(z), v)", r"p(x \mid z) = N(z; m(z), v)"),
        ("", r"p(x \mid z) = N(x; m(z), v(z))", r"p(x \mid z) = N(x; m(z), v(x))"),
        ("", r"p(u) = \mathcal{N}(u; 0, I)", r"p(u) = \mathcal{N}(z; 0, I)"),
        ("", r"s = w_1 x_1 + \dots + w_n x_n", r"s = w_1 x_1 + \dots - w_n x_n"),
    ],
)
def test_a_definition_that_cannot_be_right(words, right, wrong):
    assert last(f"{words}\n> {right}")["verdict"] == "reported"
    slip = last(f"{words}\n> {wrong}")
    assert (slip["verdict"], slip["repairs"][0]["check"]) == ("ill-shaped", right)


def test_an_oddity_that_a_paper_repeats_is_its_notation():
    step = r"> s = \mathbf{x} \mathbf{A}"
    assert last(f"{COLUMNS}\n{step}")["result"] == "FAIL"
    assert last(f"{COLUMNS}\n{step} + c\n{step.replace('s', 't', 1)}")["result"] != "FAIL"


def test_a_law_that_lacks_a_parameter():
    slip = last(NORMALS + "\n" + r"> u := \mathcal{N}(x; v)")
    assert (slip["verdict"], slip["repairs"]) == ("ill-shaped", [])


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (r"e^{-\lambda} \frac{\lambda^x}{x!}", r"e^{\lambda} \frac{\lambda^x}{x!}"),
        (r"\binom{n}{x} t^x (1 - t)^{n - x}", r"\binom{n}{x} t^x (1 + t)^{n - x}"),
        (r"\frac{b^a}{\Gamma(a)} x^{a - 1} e^{-b x}", r"\frac{b^a}{\Gamma(a)} x^{a + 1} e^{-b x}"),
    ],
)
def test_a_density_whose_mass_is_not_one(right, wrong):
    assert last(f"> p(x) = {right}")["result"] != "FAIL"
    assert last(f"> p(x) = {wrong}")["repairs"][0]["check"] == f"p(x) = {right}"


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        (r"We use $m$. ;; > S = \sum_{i=1}^n (x_i + b) = \sum_{i=1}^n x_i + n b", "n b", "n c"),
        (r"> s^2 = a + b ;; > T = \frac{c}{a + b} + d = \frac{c}{s^2} + d", "s^2", "s"),
        (r"> T = a (f(x_1) + f(x_2)) = a f(x_1) + a f(x_2)", "f(x_2)", "f(x_1)"),
        (r"> T = F(a x + b y + c z^2) = \int G(u, a x + b y + c z^2) du", "+ c", "- c"),
        (
            r"> 0 = f'(x) - e f''(x) + c ;; Dividing, ;; > e - f'(x) / f''(x) = c / f''(x)",
            "f''(x)",
            "f'(x)",
        ),
    ],
)
def test_a_part_that_is_nearly_another(source, right, wrong):
    source = source.replace(";;", "\n")
    head, _, tail = source.rpartition(right)
    assert last(source)["result"] != "FAIL"
    assert last(head + wrong + tail)["repairs"][0]["check"] == source.rpartition("> ")[2]


def test_words_between_rows_end_a_row():
    rows = r"a &= b + c \intertext{and so} 2 a &= 2 b + 2 c"
    claims = reviewed(rf"\begin{{align}} {rows} \end{{align}}", "paper.tex")
    assert [claim["verdict"] for claim in claims] == ["reported", "proved"]


def test_a_member_that_has_lost_a_factor():
    step = r"> T = \int f(x) g(x) dx = \int f(x) \frac{g(x)}{h(x)} h(x) dx = \int g(x) f(x) dx"
    assert last(step)["result"] != "FAIL"
    slip = last(step.replace(r"f(x) \frac", r"\frac"))
    assert slip["repairs"][0]["check"] == step[2:]
