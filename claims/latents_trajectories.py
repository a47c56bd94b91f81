"""Experiments for GPFA, DLAG and mDLAG."""

import numpy as np
from latents_em import regress
from latents_equations import named
from latents_figures import compare, panels, shares, trajectories
from latents_kernels import Processes
from latents_scores import ON, matches, planted_loadings
from latents_variational import prune, start

KERNEL_EVERY = 5  # sweeps; a step on the kernels costs far more than the other updates


def simulate(rng, pattern, scales, delays, trials, times):
    """Each group's latents and data, one row a trial and time.

    A latent is smoothed white noise, so the simulation shares no formula with the fit.
    """
    step, scales = 0.5, np.array(scales)
    grid = np.arange(-4 * scales.max(), times + 4 * scales.max(), step)
    seen = np.arange(times)[:, None] - np.array(delays)[:, None]
    bumps = np.exp(-(((seen[..., None] - grid) / scales[:, None]) ** 2))
    bumps /= np.linalg.norm(bumps, axis=-1, keepdims=True)
    white = rng.normal(size=(trials, len(scales), len(grid)))
    x = np.einsum("gtjs,njs->gntj", bumps, white).reshape(len(pattern), -1, len(scales))
    return x, rng.normal(x @ planted_loadings(rng, pattern, 6, 2).swapaxes(1, 2))


def by_trial(pulls, processes):
    return [h.reshape(-1, processes.times, h.shape[-1]) for h in pulls]


def fit_by_em(data, loadings, processes, sweeps):
    """The posterior means. A group does not see a latent whose loadings start at zero."""
    noises = [np.diag(y.var(axis=0)) for y in data]
    for sweep in range(1, sweeps + 1):
        terms = zip(data, loadings, noises, strict=True)
        G, h = zip(
            *(named("gp-observations", "G, h_n", y=y, C=C, Psi=Psi) for y, C, Psi in terms),
            strict=True,
        )
        if sweep % KERNEL_EVERY == 0:
            processes.learn(G, by_trial(h, processes))
        means, covariances = processes.posterior(G, by_trial(h, processes))
        for group, (y, C, m, W) in enumerate(zip(data, loadings, means, covariances, strict=True)):
            seen = C.any(axis=0)
            C[:, seen], E = regress(y, m[:, seen], W[:, seen][:, :, seen])
            noises[group] = named("fa-em-noise", r"\hat\Psi", E=E)
    return means


def gpfa(seed=0):
    rng, times = np.random.default_rng(seed), 20
    (x,), data = simulate(rng, [[1, 1]], [1.5, 5], [[0, 0]], 80, times)

    processes = Processes(times, [2, 3], 1)
    (m,) = fit_by_em(data, rng.normal(size=(1, 6, 2)), processes, 60)

    order, correlations = matches(x, m)
    fast, slow = processes.scales[order]
    figure, axes = panels()
    fitted = m[:times, order] * np.sign(correlations)
    trajectories(axes, x[:times], fitted, ["fast latent", "slow latent"], "GPFA, first trial")
    return {
        "fast": fast,
        "slow": slow,
        "correlation": np.abs(correlations).min(),
        "two_time_scales_pulled_apart": figure,
    }


def dlag(seed=0):
    rng, times = np.random.default_rng(seed), 12
    pattern = np.array([[1, 1, 0], [1, 0, 1]])
    x, data = simulate(rng, pattern, [2, 3, 1.5], [[0, 0, 0], [1.3, 0, 0]], 100, times)

    # The shared latent starts along the directions in which the groups covary most.
    loadings = rng.normal(size=(2, 6, 3)) * pattern[:, None]
    left, _, right = np.linalg.svd(data[0].T @ data[1])
    loadings[:, :, 0] = left[:, 0], right[0]
    processes = Processes(times, [3, 3, 3], 2)
    m = fit_by_em(data, loadings, processes, 40)

    _, (correlation,) = matches(x[0, :, :1], m[0, :, :1])
    figure, axes = panels()
    fitted = m[:, :times, 0].T * np.sign(correlation)
    trajectories(axes, x[:, :times, 0].T, fitted, ["group 1", "group 2"], "DLAG, first trial")
    return {
        "delay": processes.delays[1, 0],
        "scale": processes.scales[0],
        "the_second_group_sees_the_shared_latent_late": figure,
    }


def mdlag(seed=0):
    rng, times = np.random.default_rng(seed), 8
    pattern, scales = np.array([[1, 1], [1, 1], [1, 0]]), np.array([3, 1.5])
    delays = np.array([[0, 0], [0.7, -0.8], [1.2, 0]])
    x, data = simulate(rng, pattern, scales, delays, 120, times)

    groups = start(data, 4)
    processes = Processes(times, [2] * 4, 3)
    for sweep in range(1, 81):
        G, h = zip(*(named("gfa-latents", "G, h_n", **group.q) for group in groups), strict=True)
        if sweep % KERNEL_EVERY == 0:
            processes.learn(G, by_trial(h, processes))
        means, covariances = processes.posterior(G, by_trial(h, processes))
        for group, m, W in zip(groups, means, covariances, strict=True):
            group.update(m, W)
        kept = prune(groups, means)
        processes.keep(kept)

    order, _ = matches(x[0], means[0][:, kept])
    found = np.array([group.shares() for group in groups])[:, order]
    # A delay means something only for a group that sees the latent, beside the reference.
    pairs = np.argwhere(pattern[1:]) + np.array([1, 0])
    planted, fitted = delays[*pairs.T], processes.delays[:, order][*pairs.T]
    figure, left, right = panels(2)
    shares(left, found, f"mDLAG: {len(kept)} latents kept of 4")
    names = [f"group {group + 1}\nlatent {latent + 1}" for group, latent in pairs]
    compare(right, names, planted, {"mDLAG": fitted}, ylabel="delay behind group 1")
    return {
        "kept": len(kept),
        "wrong": ((found > ON) != pattern).sum(),
        "delay": np.abs(fitted - planted).max(),
        "scale": np.abs(processes.scales[order] / scales - 1).max(),
        "shares_of_variance_and_delays_in_three_groups": figure,
    }
