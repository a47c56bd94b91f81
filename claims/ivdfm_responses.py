"""Impulse responses of a chain, under a diagonal and a full fit of its dynamics."""

import numpy as np
from ivdfm_estimator import cumulants, estimate, match
from ivdfm_model import CLAIMS, FACTORS, chain, laplace, panels
from matplotlib.figure import Figure

COUPLINGS = {"none": 0.0, "weak": 0.2, "strong": 0.4}
LAGS = 10
response = CLAIMS["impulse-response"].function("C A^{T-1} B v")


def responses():
    """The relative Frobenius error of the observed responses, averaged over seeds."""
    errors = {
        name: np.array(
            [_errors(chain(coupling), panel) for panel in panels(chain(coupling), laplace)]
        )
        for name, coupling in COUPLINGS.items()
    }
    return {
        **{f"diagonal_{name}": each[:, 0].mean() for name, each in errors.items()},
        **{f"full_{name}": each[:, 1].mean() for name, each in errors.items()},
        "response_error_on_a_chain": _figure(np.array(list(errors.values()))),
    }


def _errors(transition, panel):
    fit = estimate(panel.observed, FACTORS, cumulants)
    partners, correlations = match(panel.factors, fit.factors)
    # The convention that 𝒯 needs: shocks of variance 1, ordered and signed as the true ones.
    shocks = np.eye(FACTORS)[:, partners] * np.sign(correlations)
    now, then = fit.factors[:-1], fit.factors[1:]
    diagonal = np.diag((now * then).sum(axis=0) / (now * now).sum(axis=0))
    truth = _responses(panel.loadings, transition, np.eye(FACTORS))
    return [
        np.linalg.norm(_responses(fit.loadings, fitted, shocks) - truth) / np.linalg.norm(truth)
        for fitted in (diagonal, fit.transition)
    ]


def _responses(C, A, B):
    units = np.eye(FACTORS)
    return np.array([response(C=C, A=A, B=B, v=v, T=lag + 1) for v in units for lag in range(LAGS)])


def _figure(errors):
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes, couplings = figure.subplots(), list(COUPLINGS.values())
    for label, each in zip(("diagonal fit", "full fit"), errors.T, strict=True):
        axes.errorbar(couplings, each.mean(0), each.std(0), marker="o", capsize=3, label=label)
    axes.set(xticks=couplings, xlabel="coupling of the chain", ylim=(0, None))
    axes.set(ylabel="relative error (mean and sd of ten seeds)")
    axes.set_title("Only the diagonal fit suffers from coupling")
    axes.legend(loc="upper left", frameon=False)
    return figure
