"""Prices a European call by Monte Carlo, beside the Black-Scholes formula."""

import math
from statistics import NormalDist

import numpy as np

import pycompute as pc

SPOT, STRIKE, RATE, VOLATILITY, YEARS = 100.0, 105.0, 0.05, 0.2, 1.0


def monte_carlo(paths=4_000_000, seed=1):
    """The price, and its standard error."""
    drift, spread = (RATE - VOLATILITY**2 / 2) * YEARS, VOLATILITY * math.sqrt(YEARS)

    def moments(z):
        payoff = max(SPOT * math.exp(drift + spread * z) - STRIKE, 0)
        return payoff, payoff * payoff

    shocks = pc.random.default_rng(seed).normal(size=paths, dtype=np.float32)
    total, squares = pc.transform_reduce(shocks, moments, lambda a, b: (a[0] + b[0], a[1] + b[1])).item()
    mean, discount = total / paths, math.exp(-RATE * YEARS)
    return discount * mean, discount * math.sqrt((squares / paths - mean**2) / paths)


def black_scholes():
    spread = VOLATILITY * math.sqrt(YEARS)
    upper = (math.log(SPOT / STRIKE) + RATE * YEARS) / spread + spread / 2
    below = NormalDist().cdf
    return SPOT * below(upper) - STRIKE * math.exp(-RATE * YEARS) * below(upper - spread)


if __name__ == "__main__":
    price, error = monte_carlo()
    print(f"Monte Carlo {price:.3f} +- {error:.3f}, Black-Scholes {black_scholes():.3f}")
