"""The audit of iVDFM: its verdicts, and its estimator against other implementations."""

import sys
from importlib import import_module

import numpy as np
import pytest
from audits import CLAIMS, reported, slips, unproved
from numpy.testing import assert_allclose
from scipy.signal import dimpulse
from sklearn.decomposition import FastICA
from statsmodels.tsa.api import VAR

sys.path.insert(0, str(CLAIMS))
model, estimator = import_module("ivdfm_model"), import_module("ivdfm_estimator")
sys.path.remove(str(CLAIMS))

SLIPS = {
    "gaussian-variance-modulation",
    "propagation-shift",
    "propagation-unmatched-dynamics",
    "propagation-gaussian",
    "propagation-monotone",
    "impulse-fixed-size",
}


def fit(observed):
    return estimator.estimate(observed, model.FACTORS, estimator.cumulants)


def test_the_audit_ends_as_expected(folder):
    claims = reported("ivdfm")
    assert slips(claims) == SLIPS
    assert unproved(claims) == set()
    for id_ in ("recovery", "recovery-gaussian", "recovery-baseline", "chain-responses"):
        assert claims[id_]["verdict"] == "tested"
    for id_ in ("recovery-dynamic", "intervention-figures", "forecast-figures", "case-studies"):
        assert claims[id_]["verdict"] == "reported"
    assert len(list(folder.glob("reports/figures/*.png"))) == 2


def test_the_fitted_dynamics_are_those_of_statsmodels():
    found = fit(next(model.panels(model.chain(0.4), model.laplace)).observed)
    theirs = VAR(found.factors).fit(1, trend="n")
    assert_allclose(found.transition, theirs.coefs[0], atol=1e-9)
    assert_allclose(np.cov(theirs.resid.T, bias=True), np.eye(model.FACTORS), atol=1e-9)


@pytest.mark.filterwarnings("ignore:FastICA did not converge")
@pytest.mark.parametrize(("shocks", "low", "high"), [("laplace", 0.93, 1), ("gaussian", 0.6, 0.85)])
def test_fastica_comes_to_the_same_conclusion(shocks, low, high):
    scores = []
    for panel in model.panels(model.chain(0), getattr(model, shocks)):
        found = fit(panel.observed)
        ica = FastICA(whiten="unit-variance", random_state=0).fit(found.shocks)
        scores.append(np.abs(estimator.match(panel.factors, ica.transform(found.factors))[1]))
    assert low < np.mean(scores) < high


def test_rounding_does_not_move_a_fit_that_nothing_identifies():
    for panel in model.panels(model.chain(0), model.gaussian):
        nudge = np.random.default_rng(0).normal(scale=1e-13, size=panel.observed.shape)
        first, second = fit(panel.observed), fit(-panel.observed + nudge)
        assert_allclose(np.abs(first.factors), np.abs(second.factors), atol=1e-6)


def test_the_impulse_response_is_that_of_scipy():
    A, v = model.chain(0.4), np.arange(5.0)
    _, (theirs,) = dimpulse((A, v[:, None], np.eye(5), np.zeros((5, 1)), 1), n=8)
    response = model.CLAIMS["impulse-response"].function()
    assert_allclose([response(A=A, B=np.eye(5), v=v, T=T) for T in range(1, 8)], theirs[1:])


def test_the_laplace_kl_of_a_worked_example():
    kl = model.CLAIMS["laplace-kl"].function()
    assert kl(mu=0, a=1, nu=1, b=2) == pytest.approx(0.3770869, abs=1e-7)
