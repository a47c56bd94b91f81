"""The variational factors of one group's parameters, which GFA and mDLAG share."""

import numpy as np
from latents_em import for_each, ppca_closed_form
from latents_equations import named, right_side

VAGUE = 1e-12  # a shape, a rate or a precision that says next to nothing
UNUSED = 1e-7  # a latent is dropped when the mean square of its posterior means is below this


class Group:
    """`y` has one sample a row. The entries of `q` are named as in the claims."""

    def __init__(
        self, y, loadings, noise_prior=(VAGUE, VAGUE), ard_prior=(VAGUE, VAGUE), beta=VAGUE
    ):
        series, k = loadings.shape
        self.noise_prior = dict(zip("ab", noise_prior, strict=True))
        self.ard_prior = dict(zip("ab", ard_prior, strict=True))
        self.beta = beta
        self.shape, self.rates = 1.0, np.ones(k)  # of the ARD precisions
        self.q = {
            "y": y,
            "c_bar": loadings,
            "S": np.zeros((series, k, k)),
            "d_bar": y.mean(axis=0),
            "v": np.zeros(series),
            "a_hat": 1.0,
            "b_hat": y.var(axis=0),
        }

    def update(self, x_bar, W):
        q, latents = self.q, {"x_bar": x_bar, "W": W}
        q["d_bar"], q["v"] = named("gfa-offset", "m_i, u_i", beta=self.beta, **q, **latents)
        Lambda = np.diag(self.shape / self.rates)
        q["c_bar"], q["S"] = named("gfa-loadings", "m_i, U_i", Lambda=Lambda, **q, **latents)
        self.shape, self.rates = named("gfa-ard", "s, r_j", **self.ard_prior, **q)
        q["a_hat"], q["b_hat"] = named("gfa-noise", "s, r_i", **self.noise_prior, **q, **latents)

    def keep(self, latents):
        self.q["c_bar"] = self.q["c_bar"][:, latents]
        self.q["S"] = self.q["S"][:, latents][:, :, latents]
        self.rates = self.rates[latents]

    def shares(self):
        """Of the group's shared variance, for each latent."""
        return self.rates / self.rates.sum()

    def bound(self, x_bar, W):
        """This group's terms of the lower bound."""
        q = self.q
        terms = [
            right_side("gfa-bound-data", x_bar=x_bar, W=W, **q),
            right_side("gfa-bound-offset", beta=self.beta, **q),
            right_side("gfa-bound-loadings", s=self.shape, r=self.rates, **q),
            right_side("gfa-bound-gamma", **self.noise_prior, **q),
            right_side("gfa-bound-gamma", a_hat=self.shape, b_hat=self.rates, **self.ard_prior),
        ]
        return sum(term.sum() for term in terms)

    def excess(self):
        """What the wrong sign adds to those terms."""
        return right_side("gfa-bound-excess", **self.noise_prior, **self.q).sum()


def start(data, k):
    """Groups of equal size, with the loadings of pPCA on all their series."""
    loadings, _ = ppca_closed_form(np.hstack(data), k)
    return list(map(Group, data, np.split(loadings, len(data))))


def static_latents(groups):
    """GFA's posterior means and covariances of the latents."""
    stacked = {
        name: np.concatenate([group.q[name] for group in groups], axis=int(name == "y"))
        for name in ("y", "c_bar", "S", "d_bar", "b_hat")
    }
    m, U = named("gfa-latents", "m_n, U", a_hat=groups[0].q["a_hat"], **stacked)
    return m, for_each(U, m)


def lower_bound(groups, x_bar, W):
    latents = right_side("gfa-bound-latents", x_bar=x_bar, W=W).sum()
    return latents + sum(group.bound(x_bar, W) for group in groups)


def prune(groups, means):
    """Drop the unused latents, which are the last axis of `means`; return those that are kept."""
    kept = np.flatnonzero((means**2).reshape(-1, means.shape[-1]).mean(axis=0) > UNUSED)
    for group in groups:
        group.keep(kept)
    return kept
