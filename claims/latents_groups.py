"""Experiments for GFA."""

import numpy as np
from latents_figures import COLOURS, panels, shares
from latents_scores import ON, matches, planted_loadings
from latents_variational import Group, lower_bound, prune, start, static_latents

# Which of four latents each of three groups sees.
PATTERN = np.array([[1, 1, 0, 1], [1, 1, 1, 0], [1, 0, 1, 0]])


def simulate(rng, samples, noise):
    x = rng.normal(size=(samples, PATTERN.shape[1]))
    means = [x @ C.T + rng.normal(size=len(C)) for C in planted_loadings(rng, PATTERN, 8, 2)]
    return x, [rng.normal(mean, np.sqrt(noise)) for mean in means]


def gfa(seed=0):
    rng = np.random.default_rng(seed)
    x, data = simulate(rng, 300, noise=1)

    groups = start(data, 8)
    m, W = static_latents(groups)
    for _ in range(150):
        for group in groups:
            group.update(m, W)
        prune(groups, m)
        m, W = static_latents(groups)

    order, correlations = matches(x, m)
    found = np.array([group.shares() for group in groups])[:, order]
    figure, left, right = panels(2)
    shares(left, PATTERN / PATTERN.sum(axis=1, keepdims=True), "planted")
    shares(right, found, f"GFA: {m.shape[1]} latents kept of 8")
    return {
        "kept": m.shape[1],
        "wrong": ((found > ON) != PATTERN).sum(),
        "correlation": np.abs(correlations).min(),
        "each_latent's_share_of_a_group's_shared_variance": figure,
    }


def falling_bound(seed=3):
    """The bound falls in only some fits; this seed gives one."""
    rng, sweeps = np.random.default_rng(seed), 150
    _, data = simulate(rng, 30, noise=0.3)

    groups = [Group(y, rng.normal(size=(8, 6)), noise_prior=(10, 1)) for y in data]
    m, W = static_latents(groups)
    bounds = []
    for _ in range(sweeps):
        for group in groups:
            group.update(m, W)
        m, W = static_latents(groups)
        true = lower_bound(groups, m, W)
        bounds.append([true, true + sum(group.excess() for group in groups)])

    true, coded = np.diff(bounds, axis=0).T
    figure, axes = panels()
    axes.axhline(0, color="0.65")
    axes.plot(range(2, sweeps + 1), true, color=COLOURS[0], label="true bound")
    axes.plot(range(2, sweeps + 1), coded, color=COLOURS[1], label="with the wrong sign")
    axes.set_yscale("symlog", linthresh=0.1)
    axes.set(xlabel="sweep", ylabel="change in the bound")
    axes.legend(frameon=False)
    return {
        "true": max(0, -true.min()),
        "coded": max(0, -coded.min()),
        "the_wrong_sign_lets_the_bound_fall": figure,
    }
