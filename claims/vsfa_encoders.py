"""Richer encoders for one latent: polynomials of the input, and filters of its past."""

from math import factorial
from pathlib import Path

import numpy as np
from numpy.polynomial import HermiteE
from scipy.linalg import toeplitz
from scipy.optimize import brentq, minimize_scalar

import derive

CLAIMS = derive.load(Path(__file__).with_name("vsfa.toml"))
SOURCE = HermiteE([0, 1])  # a standard normal AR(1) process


def polynomial():
    """The input's lag-one correlation at the cut, for several inputs and sets of features."""
    cube = SOURCE**3
    return {
        "rho_gaussian": _cut(SOURCE, [SOURCE**power for power in range(1, 6)]),
        "rho_cubic": _cut(cube, [cube**power for power in range(1, 4)]),
        "rho_quintic": _cut(cube, [cube**power for power in range(1, 6)]),
        # Any encoder can undo the cube, and terms of other degrees do not correlate with it.
        "rho_any": _cut(cube, [SOURCE, cube]),
    }


def causal():
    """The best filter with free taps, against the recursion of causal-filter."""
    rho = 0.9
    taps, _ = _best_filter(rho)
    alpha, lags = taps[1] / taps[0], np.arange(len(taps))
    predicted = CLAIMS["causal-filter"].function(r"\beta")(alpha=alpha, rho=rho) * alpha**lags
    return {
        "distance": np.abs(taps - predicted).max(),
        "alpha": alpha,
        "explained": (taps @ rho ** (lags + 1)) ** 2 / (taps @ toeplitz(rho**lags) @ taps),
        "gain_fast": _best_filter(0.3)[1],
    }


def _cut(signal, features):
    """Normalised Hermite polynomials are uncorrelated, and degree j has lag-one correlation rʲ."""
    degrees = np.arange(1, max(each.degree() for each in features) + 1)
    norms = np.sqrt([float(factorial(degree)) for degree in degrees])

    def unit(series):
        weights = np.pad(series.coef[1:], (0, len(degrees) - series.degree())) * norms
        return weights / np.linalg.norm(weights)

    x, phi = unit(signal), np.array([unit(each) for each in features])
    kappa = CLAIMS["features-kept"].function(r"\kappa")
    r = brentq(lambda r: kappa(h=phi @ x, C_dot=phi * 2 * (1 - r**degrees) @ phi.T) - 1, 0.1, 0.9)
    return x**2 @ r**degrees


def _best_filter(rho, length=60):
    """The taps and their gain. For a fixed decoder weight v, the objective is quadratic in them."""
    lags = np.arange(length)
    h, C = rho**lags, toeplitz(rho**lags)
    C_dot = 2 * C - toeplitz(rho ** (lags + 1) + rho ** np.abs(lags - 1))
    twice_the_gain = CLAIMS["features-gain"].function("left")

    def taps(v):
        return np.linalg.solve(v**2 * C + C_dot, v * h)

    def cost(v):
        return -twice_the_gain(v=v, w=taps(v), h=h, C=C, C_dot=C_dot) / 2

    fit = minimize_scalar(cost, bounds=(0.01, 2), options={"xatol": 1e-9})
    return taps(fit.x), -fit.fun
