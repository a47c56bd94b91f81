"""Kalman's filter and smoother, and EM with them. Data have the axes time, trial and series."""

import numpy as np
from latents_em import regress
from latents_equations import named, right_side


def smooth(y, A, Q, C, R, start):
    """The posterior means, covariances and lag-one covariances. The first state is N(0, start)."""
    m, P = np.zeros((y.shape[1], len(A))), start
    filtered = []
    for observed in y:
        m, P = named("lds-update", "m_n, U", x_bar=m, P=P, y=observed, C=C, R=R)
        filtered.append((m, P))
        m, P = named("lds-predict", "m_n, U", x_bar=m, P=P, A=A, Q=Q)

    means, covariances, lagged = [filtered[-1][0]], [filtered[-1][1]], []
    for m, P in filtered[-2::-1]:
        later = {"z_bar": means[-1], "F": covariances[-1]}
        m, U, X = named("lds-smooth", "m_n, U, X", x_bar=m, P=P, A=A, Q=Q, **later)
        means.append(m)
        covariances.append(U)
        lagged.append(X)
    return np.array(means[::-1]), np.array(covariances[::-1]), np.array(lagged[::-1])


def fit_lds(y, A, C, start, steps):
    """The dynamics and the loadings, in the basis in which the state noise is white."""
    trials, k = y.shape[1], len(A)
    rows = y.reshape(-1, y.shape[-1])
    R = np.diag(rows.var(axis=0))
    for _ in range(steps):
        means, covariances, lagged = smooth(y, A, np.eye(k), C, R, start)
        x_bar, W = means.reshape(-1, k), np.repeat(covariances, trials, axis=0)
        C, E = regress(rows, x_bar, W)
        R = named("fa-em-noise", r"\hat\Psi", E=E)
        pairs = {"x_bar": x_bar[:-trials], "W": W[:-trials], "z_bar": x_bar[trials:]}
        A = right_side("lds-em-transition", X=trials * lagged.sum(axis=0), **pairs)
    return A, C
