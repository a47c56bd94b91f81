"""The optimum on whitened input, found by numerical search and compared with s*."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import minimize, minimize_scalar

import derive

CLAIMS = derive.load(Path(__file__).with_name("vsfa.toml"))
gain = CLAIMS["best-scale"].function(r"\frac{1}{2} (\frac{s^2}{1 + s^2} - \mu s^2)")
slow_scale = CLAIMS["best-scale"].function()
mean_squared_step = CLAIMS["threshold-half"].function(r"\mu")


def best_scale(rho):
    mu = mean_squared_step(rho=rho)
    return slow_scale(mu=mu) if mu < 1 else 0.0


def scale():
    """One feature: the searched scale against s*, across the cut."""

    def searched(rho):
        mu = mean_squared_step(rho=rho)
        options = {"xatol": 1e-8}
        return minimize_scalar(lambda s: -gain(s=s, mu=mu), bounds=(0, 5), options=options).x

    correlations = np.linspace(0.025, 0.975, 20)
    found = np.array([searched(rho) for rho in correlations])
    return {
        "error": np.abs(found - [best_scale(rho) for rho in correlations]).max(),
        "the_objective_against_the_scale": _objective_figure(),
        "the_cut_at_one_half": _cut_figure(correlations, found),
    }


def search(correlations=(0.95, 0.8, 0.6, 0.4, 0.1), starts=3):
    """All of W and V from random starts, for each k. WWᵀ is what the rotation R leaves alone."""
    rng, n = np.random.default_rng(0), len(correlations)
    directions = np.linalg.qr(rng.normal(size=(n, n))).Q
    steps = directions * [mean_squared_step(rho=rho) for rho in correlations] @ directions.T
    best = directions * [best_scale(rho) for rho in correlations]
    loss, *gradients = map(CLAIMS["loss-gradients"].function, ("F", "G_W", "G_V"))

    def cost(flat):
        W, V = flat.reshape(2, n, -1)
        at = {"W": W, "V": V, "C_dot": steps}
        return loss(**at), np.ravel([gradient(**gradient.known(at)) for gradient in gradients])

    distances, gains = [], {}
    for k in np.repeat(range(1, n + 1), starts):
        fit = minimize(cost, rng.normal(size=2 * n * k), jac=True, method="BFGS", tol=1e-8)
        W = fit.x.reshape(2, n, k)[0]
        distances.append(np.abs(W @ W.T - best[:, :k] @ best[:, :k].T).max())
        gains[k] = (n - fit.fun) / 2
    return {"distance": max(distances), "gain": gains[4]}


def _objective_figure():
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes, scales = figure.subplots(), np.linspace(0, 2.5, 100)
    for rho in (0.95, 0.85, 0.7, 0.5, 0.3):
        mu, best = mean_squared_step(rho=rho), best_scale(rho)
        axes.plot(scales, [gain(s=s, mu=mu) for s in scales], label=f"ρ = {rho}")
        (peak,) = axes.plot(best, gain(s=best, mu=mu), "ko", clip_on=False, zorder=3)
    peak.set_label("s*")
    axes.axhline(0, color="grey", linewidth=0.6)
    axes.set(xlim=(0, 2.5), ylim=(-0.15, 0.26), xlabel="scale s", ylabel="gain per step")
    axes.set_title("A slower feature has a larger best scale s*")
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _cut_figure(correlations, found):
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes, grid = figure.subplots(), np.linspace(0, 0.98, 197)
    axes.axvspan(0, 0.5, color="0.93")
    axes.plot(grid, [best_scale(rho) for rho in grid], label="s*, as proved")
    axes.plot(correlations, found, "k.", label="numerical search")
    axes.axhline(1, color="grey", linestyle="--", label="SFA's unit variance")
    axes.set(xlim=(0, 1), xlabel="lag-one correlation ρ", ylabel="best scale")
    axes.set_title("Features with ρ ≤ ½ get no weight")
    axes.legend(loc="upper left", frameon=False)
    return figure
