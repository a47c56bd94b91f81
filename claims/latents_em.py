"""EM for the static methods, on centred data with one sample a row."""

import numpy as np
from latents_equations import named, right_side


def for_each(covariance, means):
    """One copy of a covariance for each mean."""
    return np.broadcast_to(covariance, (len(means), *covariance.shape))


def regress(y, x_bar, W):
    """The M-step that all methods share: the loadings, and the expected residual covariance."""
    C = right_side("em-loadings", y=y, x_bar=x_bar, W=W)
    return C, named("em-objective", "E", y=y, x_bar=x_bar, W=W, C=C)


def ppca_closed_form(y, k):
    """The loadings and the noise variance."""
    variances, vectors = np.linalg.eigh(np.cov(y.T, bias=True))
    noise = right_side("ppca-ml-noise", lambda_=variances[:-k])
    excess = np.diag(variances[-k:] - noise)
    return named("ppca-ml-loadings", r"\hat C", U=vectors[:, -k:], L=excess), noise


def fit_ppca(y, C, steps):
    noise, d = 1.0, np.zeros(len(C))
    for _ in range(steps):
        m, U = named("ppca-posterior", "m_n, U", y=y, C=C, d=d, sigma=np.sqrt(noise))
        C, E = regress(y, m, for_each(U, m))
        noise = right_side("ppca-em-noise", E=E)
    return C, noise


def fit_fa(y, C, steps):
    Psi, d = np.diag(y.var(axis=0)), np.zeros(len(C))
    for _ in range(steps):
        m, V = named("fa-posterior", "m_n, V", y=y, C=C, d=d, Psi=Psi)
        C, E = regress(y, m, for_each(V, m))
        Psi = named("fa-em-noise", r"\hat\Psi", E=E)
    return C, Psi


def fit_pcca(y, split, C, steps):
    """The covariance of the fitted model; the first group is the series before `split`."""
    u, w = y[:, :split], y[:, split:]
    model = {"C_1": C[:split], "C_2": C[split:], "R_1": np.cov(u.T), "R_2": np.cov(w.T)}
    for _ in range(steps):
        m, U = named("pcca-posterior", "m_n, U", u=u, w=w, **model)
        for group, data in enumerate((u, w), 1):
            model[f"C_{group}"], E = regress(data, m, for_each(U, m))
            model[f"R_{group}"] = right_side("em-full-noise", E=E)
    return right_side("pcca-marginal", **model)
