"""The audit of variational SFA: its verdicts, and its formulas against other routes to them."""

import runpy
import shutil

import numpy as np
import pytest
from audits import CLAIMS, reported, slips, unproved
from command_line import write
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

import derive

FORMULAS = derive.load(CLAIMS / "vsfa.toml")
HEADLINES = {
    **dict.fromkeys(["c1", "c2", "c4", "optimum", "ar1-pencil", "reversibility"], "proved"),
    **dict.fromkeys(["c3", "c5"], "refuted"),
    "c6": "reported",
}
SLIPS = {
    "eq35-spurious-d",
    "kl-step",
    "eq40-first-step",
    "eq41-printed-sign",
    "eq42-not-sufficient",
    "below-the-noise",
    "raw-input-rule-per-feature",
    "c3-decorrelation",
    "c3-any-rotation-correlates",
    "slowest-closed-implies-reversible",
}


def test_the_audit_ends_as_expected(folder):
    claims = reported("vsfa")
    assert {id_: claims[id_]["verdict"] for id_ in HEADLINES} == HEADLINES
    assert slips(claims) == SLIPS
    assert unproved(claims) == set()
    assert "poincare-separation" in claims["optimum-global-bound"]["theorems"]
    assert len(list(folder.glob("reports/figures/*.png"))) == 2


@pytest.mark.parametrize(
    "id_",
    [
        "kl-path-standard-start",
        "eq41-printed-sign",
        "eq42-certificate",
        "best-scale",
    ],
)
def test_sympy_alone_rederives_the_main_results(id_, folder, capsys):
    script = write("sceptic.py", FORMULAS[id_].sympy_script())
    try:
        runpy.run_path(str(script), run_name="__main__")
    except SystemExit as stop:
        assert not stop.code
    assert "SymPy confirms" in capsys.readouterr().out


def test_the_path_kl_is_that_of_two_joint_gaussians():
    x = np.random.default_rng(0).normal(size=(5, 2))
    times = np.arange(1, 6)
    walk = np.kron(np.minimum.outer(times, times), np.eye(2))
    prior, means = multivariate_normal(cov=walk), np.tanh(x).ravel()
    cross_entropy = np.trace(np.linalg.inv(walk)) / 2 - prior.logpdf(means)
    kl = FORMULAS["kl-path-standard-start"].function()(x=x, g=np.tanh, d=2)
    assert kl == pytest.approx(cross_entropy - multivariate_normal(means).entropy())


def test_the_optimum_of_a_worked_example():
    mu = 2 * (1 - np.array([0.95, 0.8, 0.6, 0.4, 0.1]))
    scales = [FORMULAS["best-scale"].function()(mu=each) for each in mu[:3]]
    assert_allclose(scales, [1.470469, 0.762325, 0.343561], atol=1e-6)
    bound = FORMULAS["optimum-global-bound"].function()(mu=mu, k=4)
    assert (5 - bound) / 2 == pytest.approx(0.306890, abs=1e-6)
    # The fourth feature is cut, and the bound is reached all the same.
    reached = FORMULAS["optimum-decouples"].function("left")(
        C_dot=np.diag(mu), E=np.eye(5, 4), S=np.diag([*scales, 0]), R=np.eye(4)[::-1]
    )
    assert reached == pytest.approx(bound)


def test_an_experiment_runs_the_equation_of_the_claim_file(folder):
    text = (CLAIMS / "vsfa.toml").read_text(encoding="utf-8")
    right, wrong = r"\sqrt{\frac{1}{\sqrt{\mu}} - 1}", r"\sqrt{\frac{1}{\mu} - 1}"
    write("vsfa.toml", text.replace(right, wrong))
    experiment = runpy.run_path(shutil.copy(CLAIMS / "vsfa_optimum.py", folder))
    assert experiment["search"]()["distance"] > 1
