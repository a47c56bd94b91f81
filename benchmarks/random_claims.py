"""Pit the prover against the numeric search on random claims, true and false.

    python benchmarks/random_claims.py 50000

Most seeds give an expression and up to four claims: that it equals its normal form, that it equals
a form that a textbook identity gives, and both of those with one planted slip. The others fill in a
template of random_claims.toml: a limit, a series, an integral, the use of a lemma, an inequality,
or a claim about random variables or large sizes. One seed in six claims that an expression in
entries, over ranges that are shifted, reversed or perhaps empty, equals its normal form. The prover
sees all of them, though its slow last resorts see only some that are plainly false.

A false claim that is proved, or a true one that is refuted, is a disagreement. The exit status is 1
if there is one, or an exception or a crash. A seed that runs out of time counts as one claim.
"""

import argparse
import random
import re
import sys
import time
import tomllib
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from derive import numeric, symbolic
from derive.claim import Question
from derive.evidence import Counterexample, Support
from derive.judge import judge
from derive.latex import latex
from derive.read import ReadError, needed, read_problem
from derive.repair import edits
from derive.repair.parts import replace_at, sites
from derive.repair.stock import Stock
from derive.run.outcome import Lost
from derive.run.pool import run_tasks, send_ahead
from derive.tree import build, expand
from derive.verdict.claim import read_lemmas

SECONDS = 5
FAULTS = ("DISAGREEMENT", "EXCEPTION", "CRASH")
GIVEN = (
    r"a, b \in \mathbb{R}",
    r"c \in (0, \infty)",
    r"k \in \mathbb{N}",
    r"x, y \in \mathbb{R}^n",
    r"u \in \mathbb{R}^m",
    r"A, B \in \mathbb{R}^{n \times n}",
    r"S \in \mathbb{R}^{n \times n} \text{ positive definite}",
    r"Y \in \mathbb{R}^{n \times n} \text{ symmetric}",
    r"D \in \mathbb{R}^{n \times n} \text{ diagonal}",
    r"Q \in \mathbb{R}^{n \times n} \text{ orthogonal}",
    r"W, V \in \mathbb{R}^{n \times m}",
    r"C \in \mathbb{R}^{m \times m}",
    r"v_t \in \mathbb{R}^n \text{ for } t = 0, \dots, T",
    r"w_t \in \mathbb{R} \text{ for } t = 0, \dots, T",
    r"z \sim \mathcal{N}(y, S)",
    r"g \sim \mathcal{N}(a, c)",
)

# A kind is a shape: s scalar, v n-vector, u m-vector, M n×n, R n×m, P m×m, K nm×nm.
NAMES = {
    "s": ["a", "b", "c", "2", r"\frac{1}{2}", "n"],
    "v": ["x", "y", "x", r"\mathbf{1}_n"],
    "u": ["u"],
    "M": ["A", "B", "A", "S", "Y", "D", "Q", "I_n"],
    "R": ["W", "V"],
    "P": ["C", "I_m"],
    "K": [r"(A \otimes C)"],
}
# In a form, <M> is a new expression of that kind. <M1> is the same one each time in an identity.
# A form that starts with `name@` lets its holes use the name that it binds.
FORMS = {
    "s": r"""<s> + <s> ; <s> - <s> ; <s> \cdot <s> ; \frac{<s>}{<s>} ; <s>^2 ; <s>^k ; <v>^\top <v>
        ; <v>^\top <M> <v> ; \operatorname{tr}(<M>) ; \operatorname{tr}(<K>) ; \det(<M>) ; \det(<P>)
        ; \|<v>\|^2 ; \|<v>\| ; \|<R>\|_F^2 ; [<M>]_{11} ; \exp(<s>) ; \log(<s>) ; \sqrt{<s>}
        ; \sin(<s>) ; \cos(<s>) ; \tanh(<s>) ; \lvert <s> \rvert ; \log \det(<M>)
        ; \frac{\partial}{\partial a} <s> ; t@\sum_{t=1}^{T} <s> ; t@\prod_{t=1}^{T} <s>
        ; z@\mathbb{E}[<s>] ; z@\operatorname{Var}[<s>]""",
    "v": r"""<v> + <v> ; <v> - <v> ; <s> <v> ; <M> <v> ; <R> <u> ; <v> \odot <v> ; \nabla_x <s>
        ; \operatorname{diag}(<M>) ; t@\sum_{t=1}^{T} <v> ; z@\mathbb{E}[<v>]""",
    "u": r"<u> + <u> ; <R>^\top <v> ; <P> <u> ; \nabla_u <s>",
    "M": r"""<M> + <M> ; <M> - <M> ; <s> <M> ; <M> <M> ; <M>^\top ; <M>^{-1} ; <M>^2 ; <M>^k
        ; <v> <v>^\top ; <R> <R>^\top ; <M> \odot <M> ; \operatorname{diag}(<v>) ; \nabla_A <s>
        ; \nabla_S <s> ; \nabla_D <s> ; \frac{\partial <v>}{\partial x} ; t@\sum_{t=1}^{T} <M>
        ; z@\mathbb{E}[<M>] ; z@\operatorname{Cov}[<v>]""",
    "R": r"<R> + <R> ; <M> <R> ; <R> <P> ; <v> <u>^\top ; \nabla_W <s>",
    "P": r"<P> + <P> ; <R>^\top <R> ; <R>^\top <M> <R> ; <P>^{-1} ; <P>^\top",
    "K": r"<M> \otimes <P> ; <K> <K> ; <K>^\top ; <K>^{-1} ; <K> + <K>",
}
BOUND = {
    "t": {"s": ["w_t", "w_{t-1}", "t"], "v": ["v_t", "v_{t-1}"]},
    "z": {"s": ["g"], "v": ["z"]},
}
IDENTITIES = r"""(<M1> <M2>)^\top = <M2>^\top <M1>^\top ; (<M1> <M2>)^{-1} = <M2>^{-1} <M1>^{-1}
    ; \operatorname{tr}(<R1> <R2>^\top) = \operatorname{tr}(<R2>^\top <R1>)
    ; \det(<M1> <M2>) = \det(<M1>) \det(<M2>) ; \det(<s1> <M1>) = <s1>^n \det(<M1>)
    ; \det(I + <R1> <R2>^\top) = \det(I + <R2>^\top <R1>)
    ; (I + <R1> <R2>^\top)^{-1} = I - <R1> (I + <R2>^\top <R1>)^{-1} <R2>^\top
    ; <M1>^{-1} - <M2>^{-1} = <M1>^{-1} (<M2> - <M1>) <M2>^{-1}
    ; \det(<M1> \otimes <P1>) = \det(<M1>)^m \det(<P1>)^n
    ; \operatorname{vec}(<M1> <R1> <P1>) = (<P1>^\top \otimes <M1>) \operatorname{vec}(<R1>)
    ; \|<v1> - <v2>\|^2 = \|<v1>\|^2 - 2 <v1>^\top <v2> + \|<v2>\|^2
    ; \operatorname{tr}(<M1> \odot <M2>) = \operatorname{diag}(<M1>)^\top \operatorname{diag}(<M2>)
    ; \exp(<s1> + <s2>) = \exp(<s1>) \exp(<s2>) ; \log(<s1>) + \log(<s2>) = \log(<s1> \cdot <s2>)
    ; \sqrt{<s1>^2} = \lvert <s1> \rvert ; \sin(2 \cdot <s1>) = 2 \sin(<s1>) \cos(<s1>)
    ; \frac{<s1>}{<s2>} + <s3> = \frac{<s1> + <s2> \cdot <s3>}{<s2>}
    ; \nabla_x (<s1> \cdot <s2>) = <s1> (\nabla_x <s2>) + <s2> (\nabla_x <s1>)
    ; \sum_{s=1}^{T} <M1> (v_s - v_{s-1}) = <M1> (v_T - v_0)
    ; \mathbb{E}[z^\top <M1> z] = y^\top <M1> y + \operatorname{tr}(<M1> S)
    ; <s1>^2 + <s2>^2 \ge 2 \cdot <s1> \cdot <s2> ; \exp(<s1>) \ge 1 + <s1>
    ; (<v1>^\top <v2>)^2 \le \|<v1>\|^2 \|<v2>\|^2 ; <M1>^\top S <M1> \succeq 0"""
INDEXED = (
    *(line for line in GIVEN if line[0] in "xASDQ"),
    r"P \in \mathbb{R}^{n \times n} \text{ permutation}",
    r"L \in \mathbb{R}^{n \times n} \text{ lower triangular}",
    r"F_t \in \mathbb{R}^{n \times n} \text{ orthogonal} \text{ for } t = 1, \dots, n",
    r"w_t \in \mathbb{R} \text{ for } t = -1, \dots, n + 3",
    r"h \in \{1, \dots, n\}",
    r"k \in \{0, \dots, n\}",
)
# Here <p> is an index, and <r> the range of the new index `#`. A second new one is `%`.
INDEXED_LEAVES = {
    "s": r"""x_{<p>} ; y_{<p>} ; w_{<p> + 1} ; w_{<p> - 1} ; w_{<p> + 2} ; w_{<p>} ; <p>
        ; [<M>]_{<p>, <p>} ; [<M>]_{<p>, <p>} ; \delta_{<p>, <p>} ; \mathbb{1}[<p> < <p>]""",
    "v": r"x ; y ; \mathbf{1}_n",
    "M": "A ; B ; S ; D ; Q ; P ; L ; F_{<p>} ; I_n",
}
INDEXED_FORMS = {
    "s": r"""<s> + <s> ; <s> \cdot <s> ; <s> \cdot <s> ; <s>^2 ; \frac{<s>}{<s>} ; \lvert <s> \rvert
        ; \exp(<s>) ; \operatorname{sign}(<s>) ; [<M>]_{<p>, <p>} ; [<v>]_{<p>} ; <v>^\top <v>
        ; \sum_{<r>} <s> ; \sum_{<r>} <s> \cdot <s> ; \sum_{<r>} <s> \cdot <s> ; \prod_{<r>} <s>
        ; \det(<M>) ; \operatorname{tr}(<M>) ; \operatorname{rank}(<M>)
        ; \det((<s>)_{# \le h, % \le h}) ; \operatorname{rank}((<s>)_{# \le h, % \le n})
        ; \frac{\partial <s>}{\partial x_{<p>}} ; \frac{\partial <s>}{\partial w_{<p>}}
        ; \begin{cases} <s> & x_{<p>} > 0 \\ <s> & \text{otherwise} \end{cases}""",
    "v": r"<M> <v> ; <v> \odot <v> ; (<s>)_{# \le n} ; \operatorname{diag}(<M>) ; \nabla_x <s>",
    "M": r"""<M> + <M> ; <M> <M> ; <M>^\top ; <M>^{-1} ; <M>^{+} ; <M>^{<p> + 0} ; <s> <M>
        ; \operatorname{diag}(<v>) ; <v> <v>^\top ; <M> \odot <M> ; \sum_{<r>} <M>
        ; (<s>)_{# \le n, % \le n} ; (<s>)_{# \le n, % \le n} ; \nabla_A <s>""",
}
SPANS = r"""1 \le # \le n ; 1 \le # \le n ; 2 \le # \le n ; 1 \le # \le n - 1 ; 1 \le # \le k
    ; 1 \le # \le <p> ; <p> \le # \le n ; <p> + 1 \le # \le n ; 1 \le # \le <p> - 1"""
TEMPLATES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
PARAMETERS = r"""a ; b ; a b ; 1 - a ; a - <N> ; <N> - a b ; <N> a ; \frac{a}{<N>} ; a^2 ; a - b
    ; (a - <M>)^2 ; a + b ; 1 - \frac{b}{<M>} ; \frac{1}{1 + a^2} ; \lvert b \rvert ; e^{-a}"""
RANGES = r"""\mathbb{R} ; (0, \infty) ; [0, \infty) ; (0, 1) ; [0, 1] ; (0, 1] ; [-1, 1) ; (0, <N>]
    ; (0, <M>) ; (1, \infty) ; (0, 1.01) ; \mathbb{N}"""
SLIPS = (*edits.COMMON, *edits.USUAL, *edits.RARE)
HOLE = re.compile(r"<([a-zA-Z])(\d?)>")


def choices(table):
    return [form.strip() for form in table.split(";")]


def expression(rng, kind, depth, bound=()):
    if depth <= 0 or rng.random() < 0.15:
        local = [name for binder in bound for name in BOUND[binder].get(kind, [])]
        return rng.choice(local if local and rng.random() < 0.7 else NAMES[kind])
    binder, _, form = rng.choice(choices(FORMS[kind])).rpartition("@")
    if binder in bound:
        return expression(rng, kind, depth, bound)
    return f"({filled(rng, form, depth - 1, (*bound, binder) if binder else bound)})"


def filled(rng, form, depth, bound=()):
    shared = {}

    def fill(hole):
        if not hole[2] or hole[0] not in shared:
            text = expression(rng, hole[1], depth, bound)
            shared[hole[0]] = text if text[0] == "(" or text.isalpha() else f"({text})"
        return shared[hole[0]]

    return HOLE.sub(fill, form)


def indexed(rng, kind, depth, indices=""):
    if kind == "p":
        index = rng.choice([*indices * 4, "1", "n", "h"])
        return f"(n + 1 - {index})" if rng.random() < 0.12 else index
    is_leaf = depth <= 0 or len(indices) > 2 or rng.random() < 0.1
    form = rng.choice(choices((INDEXED_LEAVES if is_leaf else INDEXED_FORMS)[kind]))
    new = "ijlq"[len(indices) :][: ("#" in form or "<r>" in form) + ("%" in form)]

    def fill(hole):
        if hole[1] == "r":
            return HOLE.sub(lambda _: indexed(rng, "p", 0, indices), rng.choice(choices(SPANS)))
        return indexed(rng, hole[1], depth - 1, indices + new)

    text = HOLE.sub(fill, form).replace("#", new[:1]).replace("%", new[1:])
    return text if text.isalpha() else f"({text})"


def with_slip(rng, problem):
    """The statement as text, with one of the slips that repairs undo."""
    statement = problem.statement
    stock, places = Stock(statement, problem.context), sites(statement)
    for _ in range(20):
        site = rng.choice(places)
        options = rng.choice(SLIPS)(site, stock)
        fitting = [new for new in options if new and new.shape == site.node.shape]
        if fitting:
            return latex(replace_at(statement, site.path, rng.choice(fitting)))
    return None


@dataclass(frozen=True)
class Case:
    check: str
    truth: bool | None  # by construction; one with a slip may be true too
    family: str = "algebra"
    given: tuple[str, ...] = GIVEN
    traps: tuple[str, ...] = ()
    lemma: Question | None = None

    def __str__(self):
        lines = "" if self.given in (GIVEN, INDEXED) else f" given {'; '.join(self.given)}"
        return self.check + lines + (f" using {self.lemma.check}" if self.lemma else "")


def read(check, given=GIVEN):
    """The problem, unless the text happens to be unreadable, as an index out of range is."""
    try:
        return read_problem(Question(check, given))
    except ReadError:
        return None


def cases(seed):
    rng = random.Random(seed)
    if seed % 3 == 2:
        return [from_template(rng)]
    return from_indices(rng) if seed % 6 == 1 else from_algebra(rng)


def normal_form(text, given):
    """The claim that an expression equals its normal form, unless it is that already."""
    if problem := read(f"{text} = {text}", given):
        subject = expand(problem.statement.args[0])
        form = symbolic.simplify(subject, needed(problem))
        if form is not None and form != subject:
            yield latex(build.relation("=", subject, form))


def from_indices(rng):
    checks = normal_form(indexed(rng, "s", rng.choice((2, 3, 3))), INDEXED)
    return [Case(check, True, "indices", INDEXED) for check in checks if read(check, INDEXED)]


def from_algebra(rng):
    checks = [filled(rng, rng.choice(choices(IDENTITIES)), rng.choice((0, 1, 1, 2)))]
    checks += normal_form(expression(rng, rng.choice("sssvMMRK"), rng.choice((2, 2, 3))), GIVEN)
    for check in checks:
        if problem := read(check):
            yield Case(check, True)
            if (slip := with_slip(rng, problem)) and read(slip):
                yield Case(slip, None)


def from_template(rng):
    family, templates = rng.choice(list(TEMPLATES["families"].items()))
    template = rng.choice(templates)
    holes = {name: str(round(2 * 200 ** rng.random())) for name in "NM"}
    holes |= {name: f"({rng.choice(choices(PARAMETERS))})" for name in "pq"}

    def fill(text):
        for name in "pqNM":
            text = text.replace(f"<{name}>", holes[name])
        return re.sub(r"\^{\((\w)\)}", r"^{\1}", text)  # or it would read as a superscript

    lemma = template.get("lemma", "")
    letters = set(re.sub(r"\\(?:operatorname{\w+}|[a-zA-Z]+)|<\w>", "", template["check"] + lemma))
    letters |= {first for first, second in ("AB", "XY") if second in letters}
    lines = [line for name, line in TEMPLATES["given"].items() if name in letters]
    ranges = [rf"{name} \in {fill(rng.choice(choices(RANGES)))}" for name in "ab"]
    return Case(
        fill(template["check"]),
        template.get("truth"),
        family,
        (*ranges, *lines, *template.get("given", ())),
        tuple(map(fill, template.get("traps", ()))),
        Question(lemma, (r"a \in \mathbb{R}", *lines)) if lemma else None,
    )


def finding_on(case, *more):
    problem = read_problem(Question(case.check, case.given + more))
    return numeric.search(expand(problem.statement), needed(problem), numeric.Effort.CONFIRM)


def is_trapped(case, lemmas):
    """Whether a claim that the prover accepts fails under one of its traps."""
    for trap in case.traps:
        finding = finding_on(case, trap)
        if isinstance(finding, Counterexample):
            return True
        # A right side may be undefined on a thin set. Elsewhere, the verdict has to say so.
        has_gap = isinstance(finding, Support) and finding.gaps and "=" not in trap
        question = Question(case.check, case.given)
        if has_gap and judge(question, lemmas, repairs=False).verdict.passes:
            return True
    return False


def outcome(case):
    problem = read_problem(Question(case.check, case.given))
    statement, context = expand(problem.statement), needed(problem)
    lemmas = {"lemma": case.lemma} if case.lemma else {}
    finding = numeric.search(statement, context, numeric.Effort.CONFIRM)
    # The slow last resorts see one false claim in eight. The normal form sees them all.
    is_plain = isinstance(finding, Counterexample) and statement.name == "=" and not lemmas
    if is_plain and len(case.check) % 8:
        is_proved = symbolic.is_equal(*statement.args, context)
    else:
        is_proved = symbolic.prove(statement, context, read_lemmas(lemmas)) is not None
    if isinstance(finding, Counterexample):
        return "DISAGREEMENT" if is_proved or case.truth else "refuted"
    if is_proved and (case.truth is False or is_trapped(case, lemmas)):
        return "DISAGREEMENT"
    if not isinstance(finding, Support):
        return "no point"
    return "proved" if is_proved else "unproved"


def try_seed(seed):
    """Each claim's family, outcome and text. What is sent ahead stands if the worker is lost."""
    done, case = [], Case("(a claim in the making)", None)
    try:
        for case in cases(seed):
            send_ahead([*done, (case.family, None, str(case))])
            done.append((case.family, outcome(case), str(case)))
    except Exception as error:
        done.append((case.family, "EXCEPTION", f"{error!r} at or after {case}"))
    return done


def run(count, seed, jobs=None, seconds=SECONDS):
    """How often each family had each outcome."""
    tally = Counter()
    seeds = range(seed, seed + 2 * count)
    answers = run_tasks(try_seed, seeds, prepare=warm_up, jobs=jobs, timeout=seconds)
    with closing(answers):
        for index, answer in answers:
            if isinstance(answer, Lost):
                *done, (family, _, text) = answer.draft or [("algebra", None, "")]
                loss = "out of time" if "time limit" in answer.reason else "CRASH"
                answer = [*done, (family, loss, f"{text} ({answer.reason})")]
            for family, found, text in answer:
                tally[family, found] += 1
                if found in (*FAULTS, "out of time"):
                    print(f"seed {seeds[index]}: {found}: {text}", flush=True)
            if tally.total() >= count:
                break
    return tally


def warm_up():
    """So that a worker that takes a lost one's place starts with everything imported."""
    judge(Question(r"\lim_{t \to 0} \frac{\sin t}{t} = 1 \land a^2 \ge 2 a - 1", GIVEN))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("count", type=int, help="how many claims to try")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, help="how many workers; by default one for each core")
    parser.add_argument("--timeout", type=float, default=SECONDS, help="seconds for one seed")
    options = parser.parse_args()
    start = time.monotonic()
    tally = run(options.count, options.seed, options.jobs, options.timeout)
    for family in [*sorted({family for family, _ in tally}), "all"]:
        counts = Counter(found for own, found in tally.elements() if family in (own, "all"))
        print(f"{family}: " + ", ".join(f"{name} {n}" for name, n in sorted(counts.items())))
    print(f"{tally.total()} claims in {time.monotonic() - start:.0f} seconds")
    sys.exit(any(found in FAULTS for _, found in tally))


if __name__ == "__main__":
    main()
