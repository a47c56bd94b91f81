"""Factor recovery, as the mean correlation under the best matching (MCC), beside chance."""

import numpy as np
from ivdfm_estimator import contexts, cumulants, dynamics, estimate, match
from ivdfm_model import FACTORS, STEPS, chain, gaussian, laplace, modulated, panels
from matplotlib.figure import Figure

DISTINCT = np.diag([0.9, 0.6, 0.3, -0.2, -0.6])
SETTINGS = {  # the label, the transition matrix, the shocks, and what fixes the rotation
    "laplace": ("Laplace", chain(0), laplace, cumulants),
    "chain": ("Laplace,\nchain", chain(0.4), laplace, cumulants),
    "gaussian": ("Gaussian", chain(0), gaussian, cumulants),
    "modulated": ("Gaussian,\nchanging variances", chain(0), modulated, contexts),
    "distinct": ("Gaussian,\ndistinct AR", DISTINCT, gaussian, dynamics),
}


def recovery():
    scores = {
        name: [
            _mcc(panel.factors, estimate(panel.observed, FACTORS, evidence).factors)
            for panel in panels(transition, shocks)
        ]
        for name, (_, transition, shocks, evidence) in SETTINGS.items()
    }
    chance = _rotated_at_random(signal=1)["mcc"]
    return {
        **{f"mcc_{name}": np.mean(each) for name, each in scores.items()},
        "mcc_chance": chance,
        "factor_recovery_beside_chance": _figure(scores, chance),
    }


def baseline():
    """What an estimate scores that has the post's R² and no identified axes."""
    return _rotated_at_random(signal=0.82)


def _rotated_at_random(signal, draws=1000):
    rng, scores, explained = np.random.default_rng(0), [], []
    for _ in range(draws):
        truth, noise = rng.normal(size=(2, STEPS, FACTORS))
        rotation = np.linalg.qr(rng.normal(size=(FACTORS, FACTORS))).Q
        found = (np.sqrt(signal) * truth + np.sqrt(1 - signal) * noise) @ rotation
        scores.append(_mcc(truth, found))
        explained.append(1 - np.linalg.lstsq(found, truth)[1].sum() / (truth**2).sum())
    return {"explained": np.mean(explained), "mcc": np.mean(scores)}


def _mcc(truth, found):
    return np.abs(match(truth, found)[1]).mean()


def _figure(scores, chance):
    figure = Figure(figsize=(7.2, 3.8), layout="constrained")
    axes = figure.subplots()
    for place, each in enumerate(scores.values()):
        (dots,) = axes.plot(place + np.linspace(-0.15, 0.15, len(each)), each, "o", color="C0")
    dots.set_label("one seed")
    axes.axhline(chance, color="grey", linestyle="--", label="a random rotation")
    axes.set_xticks(range(len(scores)), [SETTINGS[name][0] for name in scores])
    axes.set(ylim=(0.5, 1.02), ylabel="MCC", title="Three ways to fix the axes, and one that fails")
    axes.legend(loc="lower left", frameon=False)
    return figure
