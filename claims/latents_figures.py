"""The figures of the experiments, in one style: what was planted is grey, and fits are coloured."""

import numpy as np
from matplotlib.figure import Figure

PLANTED = {"color": "0.65", "linewidth": 3}
COLOURS = ("#0969da", "#cf5c00", "#1a7f37")


def panels(count=1):
    figure = Figure(figsize=(7.5 if count > 1 else 5.5, 3), layout="constrained")
    axes = figure.subplots(1, count, squeeze=False)[0]
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure, *axes


def compare(axes, places, planted, fits, **labels):
    """Planted values as bars, and each fit as dots."""
    axes.bar(places, planted, color="0.8", label="planted")
    for (label, values), colour, marker in zip(fits.items(), COLOURS, "oxs", strict=False):
        axes.plot(places, values, marker, color=colour, label=label, clip_on=False)
    axes.set(xticks=places, **labels)
    axes.legend(frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))


def shares(axes, table, title):
    """The share of each group's shared variance that each latent carries."""
    groups, latents = table.shape
    edges = np.arange(latents + 1) + 0.5, np.arange(groups + 1) + 0.5
    axes.pcolormesh(*edges, table, cmap="Blues", vmin=0, vmax=1.7, edgecolor="white")
    for (group, latent), share in np.ndenumerate(table):
        axes.text(latent + 1, group + 1, f"{share:.0%}", ha="center", va="center")
    axes.set(xticks=range(1, latents + 1), yticks=range(1, groups + 1), title=title)
    axes.set(xlabel="latent", ylabel="group", ylim=(groups + 0.5, 0.5))


def trajectories(axes, planted, fitted, labels, title):
    """Columns of one trial over time."""
    axes.plot(planted[:, 0], label="planted", **PLANTED)
    axes.plot(planted[:, 1:], **PLANTED)
    for column, label, colour in zip(fitted.T, labels, COLOURS, strict=False):
        axes.plot(column, color=colour, label=label)
    axes.set(xlabel="time step", ylabel="latent", title=title)
    axes.locator_params(axis="x", integer=True)
    axes.legend(frameon=False)
