"""What is planted, and how close a fit comes to it."""

import numpy as np
from scipy.linalg import subspace_angles

ON = 0.02  # a group sees a latent that carries more than this share of its shared variance


def planted_loadings(rng, pattern, series, norm):
    """For each group, a row of `pattern`, orthogonal columns for the latents that it sees."""
    directions = np.linalg.qr(rng.normal(size=(len(pattern), series, len(pattern[0])))).Q
    return norm * directions * np.array(pattern)[:, None]


def degrees_between(first, second):
    """The largest angle between two column spaces."""
    return np.degrees(subspace_angles(first, second).max())


def matches(planted, fitted):
    """For each planted latent (a column), the fitted one most like it and their correlation."""
    count = planted.shape[1]
    correlations = np.corrcoef(planted.T, fitted.T)[:count, count:]
    order = np.abs(correlations).argmax(axis=1)
    return order, correlations[np.arange(count), order]


def canonical_correlations(covariance, split):
    """Between the series before `split` and the rest, largest first."""
    first = np.linalg.cholesky(covariance[:split, :split])
    second = np.linalg.cholesky(covariance[split:, split:])
    whitened = np.linalg.solve(second, np.linalg.solve(first, covariance[:split, split:]).T)
    return np.linalg.svd(whitened, compute_uv=False)
