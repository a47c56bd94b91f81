import pytest

import derive
from derive import numeric, symbolic
from derive.claim import Question
from derive.evidence import Move, Proof
from derive.judge import judge

REALS = [r"x, y \in \mathbb{R}"]
SQUARE = [r"A, B \in \mathbb{R}^{n \times n}"]
FAMILY = [r"a_t \in \mathbb{R} \text{ for } t = 1, \dots, T"]


@pytest.fixture(autouse=True)
def faults_are_reported(monkeypatch):
    monkeypatch.delenv("DERIVE_DEBUG", raising=False)


def accept_anything(statement, *_):
    return Proof((Move("trust me", statement),))


def crash(*_, **__):
    raise KeyError("planted")


def test_a_proof_comes_with_steps_and_evidence():
    result = derive.check(r"(A B)^\top = B^\top A^\top", SQUARE)
    assert result.verdict == "proved"
    assert result.steps
    assert result.evidence.samples > 1


def test_sizes_that_are_assumed_equal_are_equal_in_a_proof():
    given = [r"U \in \mathbb{R}^{m \times n}", r"V \in \mathbb{R}^{n \times m}"]
    statement = r"\det(U V) = \det(V U)"
    assert derive.check(statement, given, repairs=False).verdict == "refuted"
    assert derive.check(statement, [*given, "m = n"]).verdict == "proved"


def test_without_a_proof_a_true_claim_is_only_tested(monkeypatch):
    monkeypatch.setattr(symbolic, "prove", lambda *_: None)
    result = derive.check("x + y = y + x", REALS)
    assert result.verdict == "tested"
    assert not result.steps


def test_a_proof_without_steps_is_none(monkeypatch):
    monkeypatch.setattr(symbolic, "prove", lambda *_: Proof(()))
    assert derive.check("x + y = y + x", REALS).verdict == "tested"


def test_a_false_proof_is_called_our_bug(monkeypatch):
    monkeypatch.setattr(symbolic, "prove", accept_anything)
    result = derive.check(r"x^2 > 0", REALS)
    assert result.verdict == "undecided"
    assert "bug in derive" in result.message


def test_a_crash_of_the_prover_proves_nothing(monkeypatch):
    monkeypatch.setattr(symbolic, "prove", crash)
    assert derive.check("x + y = y + x", REALS).verdict == "tested"


def test_a_crash_of_the_numeric_side_passes_nothing(monkeypatch):
    monkeypatch.setattr(numeric, "search", crash)
    result = derive.check("x + y = y + x", REALS)
    assert result.verdict == "undecided"
    assert "planted" in result.message


def test_a_crash_while_repairing_keeps_the_verdict(monkeypatch):
    monkeypatch.setattr(numeric, "value_at", lambda *_: (_ for _ in ()).throw(RuntimeError()))
    result = derive.check("x + y = y - x", REALS)
    assert (result.verdict, result.repairs) == ("refuted", ())


def test_developers_can_have_the_exception(monkeypatch):
    monkeypatch.setenv("DERIVE_DEBUG", "1")
    monkeypatch.setattr(symbolic, "prove", crash)
    with pytest.raises(KeyError):
        derive.check("x + y = y + x", REALS)


def test_each_link_has_its_verdict():
    result = derive.check("(x + y)^2 = (x + y) (y + x) = x^2 + y^2 = y^2 + x^2", REALS)
    assert [link.verdict for link in result.links] == ["proved", "refuted", "proved"]
    assert result.failed_step == 2


@pytest.mark.parametrize(
    ("chain", "step"),
    [
        (r"W v = W v + 0 = v W", 2),
        (r"W v = 2 W v = 2 W v + 0 = v W", 1),
        (r"v W = W v = W v + 0", 1),
        (r"\begin{aligned} W v &= W v + 0 \\ &= 0 + W v \\ &= v \end{aligned}", 3),
    ],
)
def test_an_ill_shaped_chain_names_its_first_failure(chain, step):
    result = derive.check(chain, [r"W \in \mathbb{R}^{m \times n}", r"v \in \mathbb{R}^n"])
    assert (result.verdict, result.failed_step) == ("ill-shaped", step)


@pytest.mark.parametrize(
    ("statement", "given", "conditions"),
    [
        (r"A^{-1} A = I", SQUARE, (r"A \text{ invertible}",)),
        (r"\exp(\log x) = x", REALS, ("x > 0",)),
        (r"\frac{x}{2 y} \cdot y = \frac{x}{2}", REALS, (r"y \ne 0",)),
        (r"\sqrt{x} \sqrt{x} = x", REALS, (r"x \ge 0",)),
        (r"\log(2 e^x) = x + \log 2", REALS, ()),
        (r"\exp(\log x) = x", [*REALS, "x > 1"], ()),
        (r"\sum_{t=2}^{T} (a_t - a_{t-1}) = a_T - a_1", FAMILY, ()),
        (r"S^{-1} S = I", [r"S \in \mathbb{R}^{n \times n} \text{ positive definite}"], ()),
    ],
)
def test_side_conditions_are_listed_unless_evident(statement, given, conditions):
    result = derive.check(statement, given)
    assert (result.verdict, result.conditions) == ("proved", conditions)


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (r"\log(x^4) = 4 \log x", REALS),
        (r"\sqrt{x y} = \sqrt{x} \sqrt{y}", REALS),
        (r"x = (\sqrt{x})^2", REALS),
        (r"x = \sin(\arcsin x)", REALS),
        (r"\sum_{t=1}^{T} a_t = \sum_{t=1}^{T} \exp(\log a_t)", FAMILY),
        (r"1 = \frac{k - 1}{k - 1}", [r"k \in \mathbb{N}"]),
        (r"v v^\top (v v^\top)^{-1} = I", [r"v \in \mathbb{R}^n"]),
    ],
)
def test_a_conditional_claim_passes_with_the_lines_it_names(statement, given):
    result = derive.check(statement, given)
    assert result.verdict == "conditional"
    assert derive.check(statement, [*given, *result.missing]).verdict.passes


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (r"x + 1 = \frac{x^2 - 1}{x - 1}", REALS),
        (r"B = A^{-1} A B", SQUARE),
        (r"\log x + \log y = \log(x y)", REALS),
        (r"x > 0 \implies \log(x^2) = 2 \log x", REALS),
    ],
)
def test_a_right_side_may_be_undefined_only_where_it_does_not_matter(statement, given):
    assert derive.check(statement, given).verdict == "proved"


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (r"x = \exp(\log(x + 10^{30})) - 10^{30}", REALS),
        (r"1 = \frac{k - 123456}{k - 123456}", [r"k \in \mathbb{N}"]),
        (r"1 = \frac{|x - 10^{30}| - x + 10^{30}}{|x - 10^{30}| - x + 10^{30}}", REALS),
    ],
)
def test_a_gap_far_from_the_samples_is_not_proved_away(statement, given):
    assert derive.check(statement, given).verdict in ("tested", "conditional")


@pytest.mark.parametrize(
    ("statement", "given", "culprit"),
    [
        ("x = 1", [*REALS, "y > 0", "x > 2", "x < 1"], "`x > 2`; `x < 1`"),
        ("x + x = 2 x", [*REALS, "y > 2", "y < 1"], "`y > 2`; `y < 1`"),
        ("x + x = 3 x", [*REALS, "y > 2", "y < 1"], "`y > 2`; `y < 1`"),
        (r"\sqrt{-1 - x^2} = 0", REALS, r"\sqrt"),
        (r"\log x + \log(-x) = 0", REALS, r"\log(-x)"),
        (r"\ln(-|x|) = 0", REALS, r"`\ln(-|x|)`"),
        (r"x^2 < 0 \implies x = 1", REALS, "premise"),
        (r"(A - A)^{-1} = A", SQUARE, "invertible"),
        (r"\sum_{k=1}^{\infty} \frac{1}{k} = 1", [], r"\sum"),
    ],
)
def test_nothing_passes_or_fails_without_a_point(statement, given, culprit):
    result = derive.check(statement, given)
    assert result.verdict == "error"
    assert culprit in result.message
    assert result.place is not None


@pytest.mark.parametrize(
    ("statement", "values", "verdict"),
    [
        ("x + y = 0.3", {"x": 0.1, "y": 0.2}, "tested"),
        ("x < y", {"x": 0.5, "y": 0.25}, "refuted"),
        (r"x \approx 0.26", {"x": 0.2612, "other": 1.0}, "tested"),
        (r"x \le x + y^2", {"x": 2}, "tested"),
        ("x < 1", {"x": float("nan")}, "error"),
        ("x < 1", {"z": 0.5}, "error"),
        (r"x < 1 \land y > 0.001", {"x": 0.5, "why": 0.01}, "error"),
        (r"\rho_{\text{any}} > 0.5", {"rho_any": 0.75}, "tested"),
    ],
)
def test_an_experiment_never_proves(statement, values, verdict):
    assert (
        judge(
            Question(statement, (*REALS, r"\rho_{\text{any}} \in \mathbb{R}")), values=values
        ).verdict
        == verdict
    )


def test_unneeded_assumptions_are_named_on_request():
    given = [*REALS, "x > 0", "y > 0", r"S \in \mathbb{R}^{n \times n} \text{ symmetric}"]
    statement = r"\sqrt{x^2} y \operatorname{tr}(S^\top) = x y \operatorname{tr}(S)"
    assert derive.check(statement, given).unneeded == ()
    spare = derive.check(statement, given, unneeded=True).unneeded
    assert spare == ("y > 0", f"the properties in {given[-1]}")
