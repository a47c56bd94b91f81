"""SFA's slowest direction in small VAR(1) processes, from their exact moments."""

from pathlib import Path

import numpy as np
from scipy.linalg import eigh, solve_discrete_lyapunov

import derive

CLAIMS = derive.load(Path(__file__).with_name("vsfa.toml"))


def slowest(C_dot, C):
    direction = eigh(C_dot, C)[1][:, 0]
    return direction / np.linalg.norm(direction)


def closure():
    """How far the slowest direction of the note's irreversible example is from being closed."""
    A = CLAIMS["var1-figures"].function("A")()
    step_moment = CLAIMS["var1-step-moment"].function(r"\dot C")
    figures = {}
    for suffix, noise in (("", [1, 1, 1]), ("_uneven", [1, 0.1, 0.1])):
        C = solve_discrete_lyapunov(A, np.diag(noise))
        w = slowest(step_moment(A=A, C=C), C)
        figures[f"defect{suffix}"] = np.linalg.norm(w @ A - (w @ A @ w) * w)
        figures[f"cosine{suffix}"] = np.abs(w @ np.linalg.eig(A.T).eigenvectors).max()
    return figures


def drift():
    """The angle between the slowest direction and the true unmixing, under observation noise."""
    mixing, decays = np.array([[1, 0.6], [0, 0.8]]), np.diag([0.9, 0.5])
    truth = np.linalg.inv(mixing)[0]
    covariance, step_moment = map(CLAIMS["noisy-pencil"].function, ("C", r"\dot C"))
    angles = {}
    for name, variance in (("low", 0.01), ("medium", 0.1), ("high", 0.5)):
        model = {"M": mixing, "sigma": np.sqrt(variance)}
        w = slowest(step_moment(Lambda=decays, **model), covariance(**model))
        angles[f"theta_{name}"] = np.degrees(np.arccos(abs(w @ truth) / np.linalg.norm(truth)))
    return angles
