"""Maximum likelihood for a noise-free mixture of AR(1) latents, against SFA."""

from pathlib import Path

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import minimize

import derive

CLAIMS = derive.load(Path(__file__).with_name("vsfa.toml"))
DECAYS = np.array([0.9, 0.7, 0.3])


def bfgs(seeds=5, steps=100_000):
    """The largest 1 − cosine, in C's inner product, of a fitted row with its counterpart."""
    moments = [CLAIMS["moment-form"].function(name) for name in ("C", r"\dot C")]
    alpha, beta = (CLAIMS["ar1-log-likelihood"].function(name) for name in (r"\alpha", r"\beta"))
    A, B = (np.diag([weight(lambda_=decay) for decay in DECAYS]) for weight in (alpha, beta))
    rngs = [np.random.default_rng(seed) for seed in range(seeds)]
    latents = _latents(rngs, steps)

    to_sfa, to_truth = [], []
    for rng, z in zip(rngs, latents, strict=True):
        mixing = rng.normal(size=(3, 3))
        C, C_dot = (moment(x=z @ mixing.T) for moment in moments)
        # A start that whitens the data keeps BFGS well scaled, and is otherwise random.
        start = np.linalg.qr(rng.normal(size=(3, 3))).Q @ np.linalg.inv(np.linalg.cholesky(C))
        rows = _fit(start, A=A, B=B, C=C, C_dot=C_dot)
        to_sfa.append(_gap(rows, eigh(C_dot, C)[1].T, C))
        to_truth.append(_gap(rows, np.linalg.inv(mixing), C))
    return {"gap_sfa": max(to_sfa), "gap_truth": max(to_truth)}


def _latents(rngs, steps):
    z = np.stack([rng.normal(size=(steps, 3)) for rng in rngs], axis=1)
    z[1:] *= np.sqrt(1 - DECAYS**2)
    for t in range(1, steps):
        z[t] += DECAYS * z[t - 1]
    return z.swapaxes(0, 1)


def _fit(start, **model):
    claim = CLAIMS["ar1-stationarity"]
    likelihood, gradient_times_rows = claim.function(r"\ell"), claim.function()

    def cost(flat):
        change = flat.reshape(3, 3)
        at = {"U": change @ start, **model}
        gradient = gradient_times_rows(**at) @ np.linalg.inv(change).T
        return -likelihood(**at), -gradient.ravel()

    fit = minimize(cost, np.eye(3).ravel(), jac=True, method="BFGS", tol=1e-8)
    return fit.x.reshape(3, 3) @ start


def _gap(rows, others, C):
    def inner(left, right):
        return np.diag(left @ C @ right.T)

    cosines = inner(rows, others) / np.sqrt(inner(rows, rows) * inner(others, others))
    return (1 - np.abs(cosines)).max()
