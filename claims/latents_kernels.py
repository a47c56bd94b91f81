"""Gaussian-process latents that each group sees with a delay: GPFA, DLAG and mDLAG share them.

A trial is stacked by group, then time, then latent. The groups' data enter as `(G, h)`: for each
group, the precision that one time adds, and the pulls with the axes trial, time and latent.
"""

import numpy as np
from latents_equations import named, right_side
from scipy.linalg import block_diag
from scipy.optimize import minimize


class Processes:
    def __init__(self, times, scales, groups):
        self.times, self.scales = times, np.array(scales, dtype=float)
        self.delays = np.zeros((groups, len(scales)))  # the first group is the reference

    def keep(self, latents):
        self.scales, self.delays = self.scales[latents], self.delays[:, latents]

    def lags(self, latent):
        seen = (np.arange(self.times) - self.delays[:, latent, None]).ravel()
        return np.subtract.outer(seen, seen)

    def _at_lags(self, claim, latent, **values):
        lags = self.lags(latent)
        return right_side(claim, u=lags.ravel(), tau=self.scales[latent], **values).reshape(
            lags.shape
        )

    def kernel(self):
        k = len(self.scales)
        K = np.zeros((self.delays.size * self.times,) * 2)
        for latent, tau in enumerate(self.scales):
            lags = self.lags(latent)
            values = named("gp-time-scale", r"\kappa(u_j)", u=lags.ravel(), tau=tau)
            K[latent::k, latent::k] = values.reshape(lags.shape)
        return K

    def _stacked(self, G, h):
        blocks = [precision for precision in G for _ in range(self.times)]
        return {
            "K": self.kernel(),
            "G": block_diag(*blocks),
            "h": np.hstack(h).reshape(len(h[0]), -1),
        }

    def posterior(self, G, h):
        """For each group, the means and covariances of its latents, one row a trial and time."""
        (groups, k), trials = self.delays.shape, len(h[0])
        m, U = named("gp-posterior", "m_n, U", **self._stacked(G, h))
        means = m.reshape(trials, groups, self.times, k)
        covariances = np.einsum("gtigtj->gtij", U.reshape((groups, self.times, k) * 2))
        return means.swapaxes(0, 1).reshape(groups, -1, k), np.tile(covariances, (1, trials, 1, 1))

    def evidence(self, G, h):
        """The mean log evidence of a trial, and its gradients in the log scales and the delays."""
        (groups, k), data = self.delays.shape, self._stacked(G, h)
        by_kernel = right_side("gp-evidence-gradient", **data) / len(h[0])
        by_scales, by_delays = np.zeros(k), np.zeros((groups, k))
        for latent, tau in enumerate(self.scales):
            block = by_kernel[latent::k, latent::k]
            by_scales[latent] = tau * np.sum(block * self._at_lags("gp-time-scale", latent))
            # A delay enters the rows and the columns of its group alike.
            rows = block * self._at_lags("dlag-delay", latent, theta=0)
            by_delays[:, latent] = 2 * rows.reshape(groups, -1).sum(axis=1)
        return named("gp-posterior", "e_n", **data).mean(), by_scales, by_delays

    def learn(self, G, h, steps=3):
        """A few steps up the evidence."""
        k = len(self.scales)

        def adopt(point):
            self.scales, self.delays[1:] = np.exp(point[:k]), point[k:].reshape(-1, k)

        def loss(point):
            adopt(point)
            value, by_scales, by_delays = self.evidence(G, h)
            return -value, -np.append(by_scales, by_delays[1:])

        start = np.append(np.log(self.scales), self.delays[1:])
        adopt(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": steps}).x)
