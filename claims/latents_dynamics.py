"""The experiment for the linear dynamical system."""

import numpy as np
from latents_figures import COLOURS, panels
from latents_kalman import fit_lds
from latents_scores import degrees_between, planted_loadings

SHRINK, TURN = 0.9, 0.5


def lds(seed=0):
    rng = np.random.default_rng(seed)
    cos, sin = SHRINK * np.cos(TURN), SHRINK * np.sin(TURN)
    planted, (loadings,) = (
        np.array([[cos, -sin], [sin, cos]]),
        planted_loadings(rng, [[1, 1]], 6, 1.5),
    )
    x = rng.normal(size=(10, 150, 2))
    for t in range(1, len(x)):
        x[t] += x[t - 1] @ planted.T
    y = rng.normal(x @ loadings.T)

    A, C = fit_lds(y, np.zeros((2, 2)), rng.normal(size=(6, 2)), np.eye(2), 40)

    figure, axes = panels()
    circle = np.exp(1j * np.linspace(0, 2 * np.pi, 200))
    true, found = np.linalg.eigvals(planted), np.linalg.eigvals(A)
    axes.plot(circle.real, circle.imag, ":", color="0.65", label="edge of stability")
    axes.plot(true.real, true.imag, "o", color="0.8", markersize=13, label="planted")
    axes.plot(0, 0, "x", color=COLOURS[1], label="start of EM")
    axes.plot(found.real, found.imag, "o", color=COLOURS[0], label="end of EM")
    axes.set(aspect="equal", xlabel="real part", ylabel="imaginary part")
    axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return {
        "shrink": np.abs(found).max(),
        "turn": np.angle(found).max(),
        "angle": degrees_between(loadings, C),
        "eigenvalues_of_the_dynamics": figure,
    }
