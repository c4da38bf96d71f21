"""Classification problems whose densities, and hence whose answers, are known."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy import special, stats

TRUTH_ROW_COUNT = 2_000_000  # gives a Monte Carlo error of about 1e-4


class Product:
    """Independent columns, each following one scalar distribution."""

    def __init__(self, *columns):
        self.columns = columns

    def rvs(self, size, random_state):
        return np.column_stack([c.rvs(size, random_state=random_state) for c in self.columns])

    def logpdf(self, x):
        return sum(
            c.logpmf(v) if hasattr(c.dist, "pmf") else c.logpdf(v)
            for c, v in zip(self.columns, x.T, strict=True)
        )


class Mixture:
    """An equal mixture of distributions."""

    def __init__(self, components):
        self.components = list(components)

    def rvs(self, size, random_state):
        sizes = random_state.multinomial(
            size, np.full(len(self.components), 1 / len(self.components))
        )
        draws = zip(self.components, sizes, strict=True)
        return np.vstack(
            [component.rvs(n, random_state=random_state) for component, n in draws if n]
        )

    def logpdf(self, x):
        return special.logsumexp(
            [p.logpdf(x) for p in self.components], axis=0, b=1 / len(self.components)
        )


@dataclass
class Problem:
    """One distribution for each class, and a `transform` that preserves the Bayes error.

    `name` is part of the random seed, so changing it changes the published figures.
    """

    name: str
    distributions: list
    class_priors: tuple | None = None
    transform: Callable = lambda x, rng: x
    truth_row_count: int = TRUTH_ROW_COUNT

    @property
    def priors(self):
        return np.array(
            self.class_priors or [1 / len(self.distributions)] * len(self.distributions)
        )

    def sample_latent(self, n, rng):
        sizes = np.round(self.priors * n).astype(int)
        draws = zip(self.distributions, sizes, strict=True)
        x = np.vstack([c.rvs(size, random_state=rng).reshape(size, -1) for c, size in draws])
        return x, np.repeat(np.arange(len(sizes)), sizes)

    def sample(self, n, seed):
        rng = np.random.default_rng([seed, n, *self.name.encode()])
        x, labels = self.sample_latent(n, rng)
        x = self.transform(x, rng).astype(float)
        # Unshuffled, a mixture's components would be detected as groups.
        rows = rng.permutation(len(x))
        return x[rows], labels[rows]

    def compute_posterior(self, x):
        log_densities = np.column_stack([c.logpdf(x) for c in self.distributions])
        return special.softmax(log_densities + np.log(self.priors), axis=1)

    @cached_property
    def _truth(self):
        rng = np.random.default_rng(0)
        eta = np.vstack(
            [
                self.compute_posterior(self.sample_latent(self.truth_row_count // 20, rng)[0])
                for _ in range(20)
            ]
        )
        return 1 - eta.max(axis=1).mean(), 1 - (eta**2).sum(axis=1).mean()

    @property
    def bayes_error(self):
        return self._truth[0]

    @property
    def divergence(self):
        return 1 - self._truth[1] / (1 - (self.priors**2).sum())


def make_normal(mean, cov=1.0):
    return stats.multivariate_normal(np.asarray(mean, float), cov)


def make_diagonal_vector(d, length):
    return np.full(d, length / np.sqrt(d))


def make_shifted_normals(d, distance, cov=1.0):
    return [make_normal(np.zeros(d), cov), make_normal(make_diagonal_vector(d, distance), cov)]


def make_gaussian_mixture(centres, sd=1.0):
    return Mixture(make_normal(centre, sd**2) for centre in centres)


def make_noise_appender(column_count):
    return lambda x, rng: np.hstack([x, rng.normal(size=(len(x), column_count))])


def draw_fixed_normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def make_noisy_rotation(column_count):
    def transform(x, rng):
        x = make_noise_appender(column_count)(x, rng)
        return x @ np.linalg.qr(draw_fixed_normal(x.shape[1], x.shape[1]))[0]

    return transform


def make_sine_embedding(d):
    return lambda x, rng: np.sin(0.5 * x @ draw_fixed_normal(x.shape[1], d) + np.arange(d))


def make_spiral(phase):
    angle = np.linspace(1, 9, 24)
    return make_gaussian_mixture(
        np.c_[angle * np.cos(angle + phase), angle * np.sin(angle + phase)], 0.9
    )


def make_checkerboard(parity):
    return make_gaussian_mixture(
        [c for c in product(range(4), repeat=2) if sum(c) % 2 == parity], 0.3
    )


def make_ar1_covariance(d, rho):
    return rho ** np.abs(np.subtract.outer(np.arange(d), np.arange(d)))


XOR = [
    make_gaussian_mixture([(1.3, 1.3), (-1.3, -1.3)]),
    make_gaussian_mixture([(1.3, -1.3), (-1.3, 1.3)]),
]

STANDARD = [
    Problem("identical, d=4", make_shifted_normals(4, 0)),
    Problem("shift, d=2", make_shifted_normals(2, 1.5)),
    Problem("shift, d=4", make_shifted_normals(4, 2)),
    Problem("shift, d=8", make_shifted_normals(8, 2)),
    Problem("shift, d=16", make_shifted_normals(16, 2)),
    Problem("shift, d=32", make_shifted_normals(32, 2.5)),
    Problem("spread, d=4", [make_normal(np.zeros(4)), make_normal(np.zeros(4), 4)]),
    Problem("spread, d=10", [make_normal(np.zeros(10)), make_normal(np.zeros(10), 2.25)]),
    Problem("shift 1:9, d=4", make_shifted_normals(4, 2), (0.1, 0.9)),
    Problem("xor, d=6", XOR, transform=make_noise_appender(4)),
    Problem("beta, d=5", [Product(*[stats.uniform()] * 5), Product(*[stats.beta(2, 1.3)] * 5)]),
    Problem(
        "student, d=6",
        [stats.multivariate_t(make_diagonal_vector(6, distance), df=4) for distance in (0, 2)],
    ),
]

# Used to calibrate the method's constants, like STANDARD.
VARIED = [
    Problem("correlated, d=8", make_shifted_normals(8, 4, make_ar1_covariance(8, 0.8))),
    Problem("skewed, d=5", make_shifted_normals(5, 2), transform=lambda x, rng: np.exp(x)),
    Problem("manifold, 3 in 20", make_shifted_normals(3, 2), transform=make_sine_embedding(20)),
    Problem("counts, d=4", [Product(*[stats.poisson(rate)] * 4) for rate in (1, 2)]),
    Problem("checkerboard, d=2", [make_checkerboard(0), make_checkerboard(1)]),
    Problem("20 noise columns", make_shifted_normals(2, 2), transform=make_noise_appender(20)),
    Problem("heavy tails, d=4", [Product(*[stats.t(1.5, location)] * 4) for location in (0, 1.2)]),
    Problem("cauchy, d=3", [Product(*[stats.cauchy(location)] * 3) for location in (0, 1.5)]),
    Problem("far apart, d=3", make_shifted_normals(3, 4.5)),
    Problem("blobs, d=5", [make_gaussian_mixture(c) for c in 1.4 * draw_fixed_normal(2, 6, 5)]),
    Problem("5 classes, d=6", [make_normal(c) for c in draw_fixed_normal(5, 6)]),
]

# Not used for calibration.
HELD_OUT = [
    Problem(
        "mixed units, d=6",
        make_shifted_normals(6, 1.5),
        transform=lambda x, rng: x * np.logspace(-3, 4, 6),
    ),
    Problem(
        "two correlations, d=6",
        [make_normal(np.zeros(6), make_ar1_covariance(6, r)) for r in (0, 0.7)],
    ),
    Problem("gamma, d=3", [Product(*[stats.gamma(a)] * 3) for a in (1, 2)], (0.7, 0.3)),
    Problem("spirals, d=2", [make_spiral(0), make_spiral(np.pi)]),
    Problem("rotated xor, d=8", XOR, transform=make_noisy_rotation(6)),
    Problem("binary, d=10", [Product(*[stats.bernoulli(p)] * 10) for p in (0.35, 0.6)]),
    Problem("laplace, d=4", [Product(*[stats.laplace(location)] * 4) for location in (0, 1)]),
    Problem("weak shift, d=5", make_shifted_normals(5, 0.5)),
    Problem("shift 1:49, d=3", make_shifted_normals(3, 3), (0.02, 0.98)),
    Problem(
        "embedding, 8 in 128", make_shifted_normals(8, 2.5), transform=make_sine_embedding(128)
    ),
    Problem("3 spreads, d=4", [make_normal(np.zeros(4), v) for v in (1, 3, 9)], (0.5, 0.3, 0.2)),
    Problem("10 classes, d=12", [make_normal(c) for c in 0.9 * draw_fixed_normal(10, 12)]),
]
