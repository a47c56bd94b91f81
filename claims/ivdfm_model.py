"""Simulated panels at the post's sizes, from the audit's own equation of motion."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

import derive

CLAIMS = derive.load(Path(__file__).with_name("ivdfm.toml"))
STEPS, SERIES, FACTORS, SEEDS = 200, 20, 5, 10
BURN_IN, NOISE = 100, 0.1


class Panel(NamedTuple):
    observed: np.ndarray
    factors: np.ndarray
    loadings: np.ndarray


def laplace(rng, size):
    return rng.laplace(scale=np.sqrt(0.5), size=size)


def gaussian(rng, size):
    return rng.normal(size=size)


def modulated(rng, size):
    """Gaussian, with factor i three times as wide in the i-th stretch of time."""
    shocks = gaussian(rng, size)
    for factor, stretch in enumerate(np.split(shocks[BURN_IN:], FACTORS)):
        stretch[:, factor] *= 3
    return shocks


def chain(coupling):
    return 0.7 * np.eye(FACTORS) + coupling * np.eye(FACTORS, k=-1)


def panels(transition, shocks):
    """One panel for each seed. They run side by side, as the blocks of one large system."""
    rngs = [np.random.default_rng(seed) for seed in range(SEEDS)]
    step = CLAIMS["gl-ambiguity"].function(r"A f + B \eta")
    A, B = np.kron(np.eye(SEEDS), transition), np.eye(SEEDS * FACTORS)
    path = [np.zeros(SEEDS * FACTORS)]
    for eta in np.hstack([shocks(rng, (BURN_IN + STEPS, FACTORS)) for rng in rngs]):
        path.append(step(A=A, B=B, f=path[-1], eta=eta))
    for rng, factors in zip(rngs, np.hsplit(np.array(path[-STEPS:]), SEEDS), strict=True):
        loadings = rng.normal(size=(SERIES, FACTORS))
        noise = rng.normal(scale=NOISE, size=(STEPS, SERIES))
        yield Panel(factors @ loadings.T + noise, factors, loadings)
