"""The equations of the Latents audit against independent implementations."""

import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from latents.data import ObsStatic
from latents.gfa import GFAFitConfig, inference
from latents.observation import ObsParamsHyperPrior
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from sklearn.decomposition import PCA, FactorAnalysis
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from statsmodels.multivariate.cancorr import CanCorr
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother

import derive

CLAIMS = Path(__file__).parents[1] / "claims"
sys.path.insert(0, str(CLAIMS))
em, equations, kalman, kernels, scores, variational = (
    import_module(f"latents_{name}")
    for name in ("em", "equations", "kalman", "kernels", "scores", "variational")
)
sys.path.remove(str(CLAIMS))
named, right_side = equations.named, equations.right_side


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def y(rng):
    """Centred data with two latents and unequal noise."""
    data = rng.normal(size=(200, 2)) @ [[1] * 8, [1, -1] * 4]
    data += rng.normal(size=data.shape) * np.linspace(0.7, 1.5, 8)
    return data - data.mean(axis=0)


def test_the_audit_ends_as_expected(folder):
    outcomes = derive.load(CLAIMS / "latents.toml", run_code=True).outcomes
    assert [name for name, outcome in outcomes.items() if not outcome.as_expected] == []
    formulas = [
        each for each in outcomes.values() if each.claim.check and not each.claim.experiment
    ]
    assert [each.name for each in formulas if each.standing.verdict != "proved"] == []


def test_ppca_agrees_with_scikit_learn(y):
    C, noise = em.ppca_closed_form(y, 2)
    # scikit-learn divides by one sample fewer.
    expected = PCA(2).fit(y).get_covariance() * (len(y) - 1) / len(y)
    assert_allclose(named("ppca-marginal", "Y", C=C, sigma=np.sqrt(noise)), expected)


def test_fa_agrees_with_scikit_learn(y, rng):
    theirs = FactorAnalysis(2, tol=1e-11, max_iter=10_000, svd_method="lapack").fit(y)
    model = {"C": theirs.components_.T, "Psi": np.diag(theirs.noise_variance_), "d": theirs.mean_}
    assert_allclose(named("fa-posterior", "m_n", y=y, **model), theirs.transform(y))
    assert_allclose(right_side("fa-log-likelihood", y=y[0], **model), theirs.score(y[:1]))

    C, Psi = em.fit_fa(y, rng.normal(size=(8, 2)), 300)
    ours = named("fa-marginal", r"\Sigma", C=C, Psi=Psi)
    assert_allclose(ours, theirs.get_covariance(), atol=1e-4)


def test_pcca_agrees_with_statsmodels(y, rng):
    covariance = em.fit_pcca(y, 3, rng.normal(size=(8, 2)), 400)
    expected = CanCorr(y[:, :3], y[:, 3:]).cancorr[:2]
    assert_allclose(scores.canonical_correlations(covariance, 3), [*expected, 0], atol=1e-8)


def test_the_kalman_smoother_agrees_with_statsmodels(rng):
    A, C, y = rng.normal(size=(2, 2)) / 2, rng.normal(size=(3, 2)), rng.normal(size=(12, 3))
    Q, R, start = (np.cov(rng.normal(size=(size, 9))) for size in (2, 3, 2))
    model = KalmanSmoother(
        3, 2, design=C, obs_cov=R, transition=A, state_cov=Q, selection=np.eye(2)
    )
    model.bind(y)
    model.initialize_known(np.zeros(2), start)
    theirs = model.smooth()

    means, covariances, lagged = kalman.smooth(y[:, None], A, Q, C, R, start)
    assert_allclose(means[:, 0], theirs.smoothed_state.T)
    assert_allclose(covariances, np.moveaxis(theirs.smoothed_state_cov, -1, 0))
    assert_allclose(lagged, np.moveaxis(theirs.smoothed_state_autocov, -1, 0)[:-1])
    predicted = {"m": theirs.predicted_state[:, 5], "P": theirs.predicted_state_cov[..., 5]}
    assert_allclose(
        named("lds-likelihood", r"\ell", y=y[5], C=C, R=R, **predicted), theirs.llf_obs[5]
    )


@pytest.mark.parametrize("delays", [[0], [0, 1.3], [0, 0], [0, 1, -0.4]])
def test_delayed_latents_agree_with_regression_on_shifted_times(delays, rng):
    """Whole delays make the kernel matrix singular."""
    processes = kernels.Processes(6, [2], len(delays))
    processes.delays[:, 0] = delays
    y, noise = rng.normal(size=(len(delays), 6, 1)), 0.3
    terms = [named("gp-observations", "G, h_n", y=each, C=[[1]], Psi=[[noise]]) for each in y]
    G, h = [G for G, _ in terms], [h[None] for _, h in terms]

    shifted = (np.arange(6) - processes.delays).reshape(-1, 1)
    theirs = GaussianProcessRegressor(RBF(2), alpha=noise, optimizer=None).fit(shifted, y.ravel())
    mean, deviation = theirs.predict(shifted, return_std=True)
    likelihood, gradient = theirs.log_marginal_likelihood(np.log([2]), eval_gradient=True)

    means, covariances = processes.posterior(G, h)
    evidence, by_scales, _ = processes.evidence(G, h)
    assert_allclose(means.ravel(), mean)
    assert_allclose(covariances.ravel(), deviation**2)
    assert_allclose(evidence + multivariate_normal(0, noise).logpdf(y.ravel()).sum(), likelihood)
    assert_allclose(by_scales, gradient)


def test_the_gradient_in_the_delays_agrees_with_differences(rng):
    processes = kernels.Processes(5, [1.5, 3], 3)
    G, h = [np.cov(rng.normal(size=(2, 6))) for _ in range(3)], rng.normal(size=(3, 4, 5, 2))

    def evidence(delays):
        processes.delays = delays.reshape(3, 2)
        return processes.evidence(G, h)

    delays = rng.normal(size=6)
    expected = approx_fprime(delays, lambda point: evidence(point)[0])
    assert_allclose(evidence(delays)[2].ravel(), expected, atol=1e-5)


class PackageFit:
    """A few sweeps of the package's GFA on two groups, and the same state in our terms."""

    def __init__(self, y, b_phi):
        self.data = ObsStatic(y.T + 1, np.array([3, 5]))
        self.prior = ObsParamsHyperPrior(a_alpha=2, b_alpha=0.5, a_phi=3, b_phi=b_phi, beta_d=0.7)
        config = GFAFitConfig(x_dim_init=3, max_iter=3, save_x=True, save_c_cov=True, random_seed=0)
        self.parameters, self.latents, tracker, _ = inference.fit(
            self.data, *inference.init_posteriors(self.data, config, self.prior), config, self.prior
        )
        self.reported = tracker.lb[-1]

    def moments(self):
        means = self.latents.mean.T.copy()
        return means, em.for_each(self.latents.cov.copy(), means)

    def groups(self):
        theirs, prior, groups = self.parameters, self.prior, []
        for number, rows in enumerate(np.split(np.arange(8), [3])):
            group = variational.Group(
                self.data.data[rows].T,
                theirs.C.mean[rows],
                (prior.a_phi, prior.b_phi),
                (prior.a_alpha, prior.b_alpha),
                prior.beta_d,
            )
            group.q |= {
                "S": theirs.C.cov[rows],
                "d_bar": theirs.d.mean[rows],
                "v": theirs.d.cov[rows],
            }
            group.q |= {"a_hat": theirs.phi.a, "b_hat": theirs.phi.b[rows]}
            group.shape, group.rates = theirs.alpha.a[number], theirs.alpha.b[number].copy()
            groups.append(group)
        return groups


def test_the_five_gfa_updates_agree_with_the_package(y):
    fit = PackageFit(y, b_phi=1)
    ours = fit.groups()
    for group in ours:
        group.update(*fit.moments())

    state = fit.data, fit.parameters, fit.latents
    inference.infer_obs_mean(*state, fit.prior)
    inference.infer_loadings(*state)
    inference.infer_ard(fit.parameters, fit.prior)
    inference.infer_obs_prec(*state, fit.prior)
    inference.infer_latents(*state)

    for group, theirs in zip(ours, fit.groups(), strict=True):
        assert_allclose([group.shape, *group.rates], [theirs.shape, *theirs.rates])
        for name, value in theirs.q.items():
            assert_allclose(group.q[name], value, err_msg=name)
    for moment, theirs in zip(variational.static_latents(ours), fit.moments(), strict=True):
        assert_allclose(moment, theirs)


@pytest.mark.parametrize(("b_phi", "low", "high"), [(1, 5, 50), (1e-12, 0, 1e-10)])
def test_the_package_reports_the_true_bound_plus_the_proved_excess(y, b_phi, low, high):
    fit = PackageFit(y, b_phi)
    groups = fit.groups()
    excess = sum(group.excess() for group in groups)
    assert low < excess < high
    true = variational.lower_bound(groups, *fit.moments())
    assert_allclose(fit.reported, true + excess, rtol=1e-11)


def test_the_standalone_bound_of_the_package_uses_an_old_residual(y):
    fit = PackageFit(y, b_phi=1)
    x_bar, W = fit.moments()
    offset = 0
    for group in fit.groups():
        residuals = named("gfa-noise", r"\rho_i", x_bar=x_bar, W=W, **group.q)
        for rho, rate in zip(residuals, group.q["b_hat"], strict=True):
            old = {"rho_prime": 2 * (rate - 1), "b": 1, "a_hat": group.q["a_hat"]}
            offset += right_side("gfa-bound-standalone", rho=rho, **old)
    standalone = inference.compute_lower_bound(fit.data, fit.parameters, fit.latents, fit.prior)
    assert abs(offset) > 1
    assert_allclose(standalone, fit.reported + offset)
