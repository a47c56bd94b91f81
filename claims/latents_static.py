"""Experiments for pPCA, FA and pCCA."""

import numpy as np
from latents_em import fit_fa, fit_pcca, fit_ppca, ppca_closed_form
from latents_equations import named, right_side
from latents_figures import compare, panels
from latents_scores import canonical_correlations, degrees_between
from scipy.linalg import block_diag


def simulate(rng, C, variances, samples):
    y = rng.normal(size=(samples, C.shape[1])) @ C.T
    y += rng.normal(size=y.shape) * np.sqrt(variances)
    return y - y.mean(axis=0)


def ppca(seed=0):
    rng = np.random.default_rng(seed)
    planted = np.linalg.qr(rng.normal(size=(10, 2))).Q * [2.5, 2]
    y = simulate(rng, planted, 0.5, 500)

    C, noise = ppca_closed_form(y, 2)
    truth, closed, iterated = (
        named("ppca-marginal", "Y", C=loadings, sigma=np.sqrt(variance))
        for loadings, variance in [
            (planted, 0.5),
            (C, noise),
            fit_ppca(y, rng.normal(size=C.shape), 160),
        ]
    )

    def spectrum(covariance):
        return np.linalg.eigvalsh(covariance)[::-1]

    figure, axes = panels()
    fits = {"pPCA": spectrum(closed), "sample": spectrum(np.cov(y.T))}
    compare(axes, range(1, 11), spectrum(truth), fits, xlabel="direction", ylabel="variance")
    return {
        "angle": degrees_between(planted, C),
        "noise": noise,
        "gap": np.abs(closed - iterated).max(),
        "two_directions_above_a_flat_noise_floor": figure,
    }


def fa(seed=0):
    rng = np.random.default_rng(seed)
    planted, variances = np.linalg.qr(rng.normal(size=(10, 2))).Q * 3, np.geomspace(0.5, 20, 10)
    y = simulate(rng, planted, variances, 2000)

    C, Psi = fit_fa(y, rng.normal(size=planted.shape), 80)
    isotropic, noise = ppca_closed_form(y, 2)

    figure, axes = panels()
    fits = {"FA": np.diag(Psi), "pPCA": np.full(10, noise)}
    compare(axes, range(1, 11), variances, fits, xlabel="series", ylabel="noise variance")
    return {
        "angle": degrees_between(planted, C),
        "error": np.abs(np.diag(Psi) / variances - 1).max(),
        "ppca": degrees_between(planted, isotropic),
        "a_noise_variance_for_each_series": figure,
    }


def pcca(seed=0):
    rng = np.random.default_rng(seed)
    planted = np.array([0.8, 0.5, 0, 0])
    # Series j of both groups shares latent j. Then each group is mixed, which correlates its noise.
    loadings = np.tile(np.diag(np.sqrt(planted))[:, :2], (2, 1))
    y = simulate(rng, loadings, np.tile(1 - planted, 2), 2000)
    y = y @ block_diag(*(np.linalg.qr(rng.normal(size=(2, 4, 4))).Q * [1, 1, 4, 4])).T

    start, sample = rng.normal(size=(8, 2)), np.cov(y.T, bias=True)
    full = fit_pcca(y, 4, start, 100)
    C, Psi = fit_fa(y, start, 60)
    diagonal = named("fa-marginal", r"\Sigma", C=C, Psi=Psi)

    def log_likelihood(R):
        """Per sample: with no latents, the residual covariance is that of the data."""
        return right_side("em-objective", R=R, E=sample, N=1)

    gain = log_likelihood(full) - log_likelihood(block_diag(sample[:4, :4], sample[4:, 4:]))
    best = -np.log(1 - canonical_correlations(sample, 4)[:2] ** 2).sum() / 2
    fits = {
        "pCCA": canonical_correlations(full, 4),
        "diagonal noise": canonical_correlations(diagonal, 4),
    }

    figure, axes = panels()
    compare(axes, range(1, 5), planted, fits, xlabel="pair", ylabel="canonical correlation")
    return {
        "r_1": fits["pCCA"][0],
        "r_2": fits["pCCA"][1],
        "gap": abs(gain - best),
        "diagonal": fits["diagonal noise"][0],
        "canonical_correlations_need_full_noise": figure,
    }
