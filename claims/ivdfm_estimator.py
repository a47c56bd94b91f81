"""A classical estimator: principal components, a VAR(1), white residuals, and then a rotation.

All but the rotation is blind to GL(r). The rotation makes a set of matrices as diagonal as it can,
and each source of identification gives its own set.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment


class Fit(NamedTuple):
    factors: np.ndarray
    shocks: np.ndarray
    transition: np.ndarray
    loadings: np.ndarray


def estimate(observed, count, evidence):
    centred = observed - observed.mean(axis=0)
    factors = centred @ np.linalg.svd(centred, full_matrices=False).Vh[:count].T
    variances, axes = np.linalg.eigh(np.cov(_regress(factors, centred).shocks.T, bias=True))
    white = _regress(factors @ axes / np.sqrt(variances), centred)
    return _regress(white.factors @ _diagonaliser(evidence(white)), centred)


def cumulants(fit):
    """Fourth cumulants, as in the ICA method JADE. They vanish for Gaussian shocks."""
    e, eye = fit.shocks, np.eye(fit.shocks.shape[1])
    moments = np.einsum("ti,tj,tk,tl->ijkl", e, e, e, e) / len(e)
    gaussian = sum(np.einsum(f"{pairs}->ijkl", eye, eye) for pairs in ("ij,kl", "ik,jl", "il,jk"))
    return (moments - gaussian).reshape(-1, *eye.shape)


def contexts(fit):
    """The shocks' covariance in each stretch of time."""
    stretches = np.array_split(fit.shocks[::-1], fit.shocks.shape[1])
    return np.array([np.cov(stretch.T) for stretch in stretches])


def dynamics(fit):
    return np.array([fit.transition + fit.transition.T])


def match(truth, found):
    """For each true factor, the index of its partner and their correlation."""
    count = truth.shape[1]
    correlations = np.corrcoef(truth.T, found.T)[:count, count:]
    rows, partners = linear_sum_assignment(np.abs(correlations), maximize=True)
    return partners, correlations[rows, partners]


def _regress(factors, centred):
    transition = np.linalg.lstsq(factors[:-1], factors[1:])[0].T
    shocks = factors[1:] - factors[:-1] @ transition.T
    return Fit(factors, shocks, transition, np.linalg.lstsq(factors, centred)[0].T)


def _diagonaliser(matrices, sweeps=12):
    """Jacobi's rotations. Each improves the fit, so rounding cannot send them astray."""
    count = matrices.shape[1]
    rotation = np.eye(count)
    for i, j in sweeps * list(combinations(range(count), 2)):
        gap, cross = matrices[:, i, i] - matrices[:, j, j], 2 * matrices[:, i, j]
        angle = np.arctan2(2 * gap @ cross, gap @ gap - cross @ cross) / 4
        turn = np.eye(count)
        turn[i, i] = turn[j, j] = np.cos(angle)
        turn[j, i], turn[i, j] = np.sin(angle), -np.sin(angle)
        matrices, rotation = turn.T @ matrices @ turn, rotation @ turn
    return rotation
