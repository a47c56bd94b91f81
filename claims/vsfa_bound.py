"""The KL of a whole path, simulated from its definition."""

from pathlib import Path

import numpy as np

import derive

CLAIMS = derive.load(Path(__file__).with_name("vsfa.toml"))


def monte_carlo(steps=6, inputs=3, latents=2, draws=200_000):
    """How many standard errors the formula is from the simulation, with and without t = 1."""
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(steps, inputs)), rng.normal(size=(inputs, latents))

    def encoder(point):
        return np.tanh(point @ weights + 1)

    noise = rng.normal(size=(draws, steps, latents))
    jumps = np.diff(encoder(x) + noise, axis=1, prepend=0)  # the first jump is from the mean, 0
    log_ratio = (jumps**2 - noise**2).sum(axis=(1, 2)) / 2
    error = log_ratio.std() / np.sqrt(draws)

    claim = CLAIMS["kl-path-standard-start"]
    exact = claim.function()(x=x, g=encoder, d=latents)
    first = claim.function(r"\frac{1}{2} \|g(x_1)\|^2")(x=x, g=encoder, d=latents)
    return {
        "errors_exact": abs(log_ratio.mean() - exact) / error,
        "errors_without": abs(log_ratio.mean() - (exact - first)) / error,
    }
