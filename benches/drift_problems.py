"""Mixed tables whose divergence is known, and is confined to one column or to a few rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import integrate, stats

PLANS = np.array(["basic", "plus", "family", "trial"])
PLAN_FREQUENCIES, OTHER_PLAN_FREQUENCIES = (
    np.array([0.4, 0.3, 0.2, 0.1]),
    np.array([0.2, 0.2, 0.2, 0.4]),
)


def draw_customers(rng, n):
    """Draw independent columns, so that a change in one has the divergence of that column."""
    table = {f"x{j}": rng.normal(size=n) for j in range(4)}
    table |= {"amount": rng.lognormal(3, 1, n), "visits": rng.poisson(3, n).astype(float)}
    table |= {f"c{j}": rng.choice(list("abcde")[: 2 + j], n) for j in range(4)}
    return pd.DataFrame(table | {"plan": rng.choice(PLANS, n, p=PLAN_FREQUENCIES)})


class Problem(NamedTuple):
    modify: Callable
    divergence: float
    sentinel_fraction: float = 0.0
    """The fraction of column x0 that is -999, in both samples."""

    def draw(self, rng, n, m):
        x, y = draw_customers(rng, n), draw_customers(rng, m)
        self.modify(y, rng)
        for sample in x, y:
            sample.loc[rng.random(len(sample)) < self.sentinel_fraction, "x0"] = -999
        return x, y


def compute_harmonic_mean(f, g):
    return 2 * f * g / (f + g)


def integrate_divergence(f, g):
    return 1 - integrate.quad(lambda x: compute_harmonic_mean(f(x), g(x)), -10, 14, limit=200)[0]


def make_shift_problem(distance, sentinel_fraction=0.0):
    def modify(y, rng):
        y["x0"] += distance

    divergence = integrate_divergence(stats.norm.pdf, stats.norm(distance).pdf)
    return Problem(modify, (1 - sentinel_fraction) * divergence, sentinel_fraction)


def make_replacement_problem(column, value, fraction):
    def modify(y, rng):
        y.loc[rng.random(len(y)) < fraction, column] = value

    return Problem(modify, fraction / (2 - fraction))


def make_unit_problem(fraction):
    def modify(y, rng):
        y.loc[rng.random(len(y)) < fraction, "amount"] *= 100

    def compute_mixture_density(x):
        return (1 - fraction) * stats.norm.pdf(x) + fraction * stats.norm.pdf(x - np.log(100))

    return Problem(modify, integrate_divergence(stats.norm.pdf, compute_mixture_density))


def redraw_plans(y, rng):
    y["plan"] = rng.choice(PLANS, len(y), p=OTHER_PLAN_FREQUENCIES)


PROBLEMS = {
    "none": make_shift_problem(0),
    "a new category in 10%": make_replacement_problem("plan", "new", 0.1),
    "missing values in 20%": make_replacement_problem("visits", np.nan, 0.2),
    "x 100 in 5%": make_unit_problem(0.05),
    "other category frequencies": Problem(
        redraw_plans, 1 - compute_harmonic_mean(PLAN_FREQUENCIES, OTHER_PLAN_FREQUENCIES).sum()
    ),
    "one column moved by 1 sd": make_shift_problem(1),
    "by 3 sd, with -999 in 20% of both": make_shift_problem(3, sentinel_fraction=0.2),
}
