"""The rank condition, for several ways in which a context can move a Laplace prior."""

from pathlib import Path

import numpy as np

import derive

CLAIMS = derive.load(Path(__file__).with_name("ivdfm.toml"))


def ranks(factors=5, contexts=6, regimes=3, locations=12):
    rng = np.random.default_rng(0)
    natural = CLAIMS["laplace-scale-exponential-family"].function(r"\lambda")
    log_ratio = CLAIMS["laplace-location-exponential-family"].function(r"\ell(\eta, \mu)")

    def scales(*size):
        return rng.uniform(0.5, 2, size)

    def parameters(scales):
        return np.array([[natural(b=b) for b in row] for row in scales])

    def rank(rows):
        return int(np.linalg.matrix_rank(rows[1:] - rows[0], tol=1e-9))

    weights, grid = rng.dirichlet(np.ones(regimes), contexts), np.arange(locations)
    return {
        "r_free": rank(parameters(scales(contexts, factors))),
        "r_common": rank(parameters(scales(contexts, 1) * scales(factors))),
        "r_regimes": rank(weights @ parameters(scales(regimes, factors))),
        "r_locations": rank(np.array([[log_ratio(eta=eta, mu=mu) for eta in grid] for mu in grid])),
    }
