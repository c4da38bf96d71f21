"""Problems whose labels follow a deterministic rule that takes many rows to learn."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from accuracy_problems import Problem, draw_fixed_normal, make_gaussian_mixture


@dataclass
class RuleProblem:
    """Labels from `compute_labels(x)`, with a fraction `noise_rate` flipped to another class.

    `name` is part of the random seed, so changing it changes the published figures.
    """

    name: str
    draw_features: Callable
    compute_labels: Callable
    class_count: int = 2
    noise_rate: float = 0.0

    def sample(self, n, seed):
        rng = np.random.default_rng([seed, n, *self.name.encode()])
        x = self.draw_features(rng, n)
        label_offsets = (rng.random(n) < self.noise_rate) * rng.integers(1, self.class_count, n)
        return x.astype(float), (self.compute_labels(x) + label_offsets) % self.class_count

    @property
    def bayes_error(self):
        return self.noise_rate

    def compute_probabilities(self, x):
        is_label = np.eye(self.class_count, dtype=bool)[self.compute_labels(x).astype(int)]
        return np.where(is_label, 1 - self.noise_rate, self.noise_rate / (self.class_count - 1))


@dataclass
class NumericProblem:
    """A target of `compute_mean(x)` plus Gaussian noise, such that the best R² is `r2`."""

    name: str
    draw_features: Callable
    compute_mean: Callable
    r2: float

    def sample(self, n, seed):
        variance = self.compute_mean(self.draw_features(np.random.default_rng(0), 100_000)).var()
        rng = np.random.default_rng([seed, n, *self.name.encode()])
        x = self.draw_features(rng, n)
        return x, rng.normal(self.compute_mean(x), np.sqrt(variance * (1 / self.r2 - 1)))


def make_uniform_sampler(d):
    return lambda rng, n: rng.random((n, d))


def make_gaussian_sampler(d):
    return lambda rng, n: rng.normal(size=(n, d))


def make_integer_sampler(d, level_count):
    return lambda rng, n: rng.integers(level_count, size=(n, d))


def evaluate_friedman(x):
    a, b, c, d, e = x[:, :5].T
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def draw_poker_hands(rng, n):
    cards = rng.random((n, 52)).argsort(axis=1)[:, :5]
    return np.hstack([cards % 13, cards // 13])


def has_pair(x):
    return (np.diff(np.sort(x[:, :5]), axis=1) == 0).any(axis=1)


def evaluate_network(x, unit_count, activation):
    d = x.shape[1]
    return activation(2 * x @ draw_fixed_normal(d, unit_count) / np.sqrt(d)) @ draw_fixed_normal(
        unit_count
    )


def find_nearest_centre(x, centre_count):
    centres = draw_fixed_normal(centre_count, x.shape[1])
    return (2 * x @ centres.T - (centres**2).sum(axis=1)).argmax(axis=1)


def evaluate_decision_tree(x, depth):
    node, columns = np.ones(len(x), int), np.random.default_rng(0).integers(x.shape[1], size=256)
    for _ in range(depth):
        node = 2 * node + (x[np.arange(len(x)), columns[node]] > 0.3 * draw_fixed_normal(256)[node])
    return draw_fixed_normal(512)[node] > 0


def add_noisy_variants(problems):
    return [*problems, *(replace(r, name=f"{r.name}, 10% noise", noise_rate=0.1) for r in problems)]


def make_mixture_problem(class_count, component_count, d, sd):
    centres = draw_fixed_normal(class_count, component_count, d)
    mixtures = [make_gaussian_mixture(class_centres, sd) for class_centres in centres]
    return Problem(
        f"{class_count} classes of {component_count} clumps", mixtures, truth_row_count=100_000
    )


SHARP = [
    *add_noisy_variants(
        [
            RuleProblem(
                "Friedman, halved", make_uniform_sampler(10), lambda x: evaluate_friedman(x) > 14.4
            ),
            RuleProblem(
                "Friedman, five bins",
                make_uniform_sampler(10),
                lambda x: np.digitize(evaluate_friedman(x), [10.1, 13.1, 15.7, 18.7]),
                class_count=5,
            ),
            RuleProblem(
                "sphere, d=20", make_gaussian_sampler(20), lambda x: (x**2).sum(axis=1) > 19.34
            ),
            RuleProblem(
                "chessboard in 22",
                make_uniform_sampler(22),
                lambda x: (6 * x[:, :2]).astype(int).sum(1) % 2,
            ),
            RuleProblem(
                "tanh network, d=30",
                make_gaussian_sampler(30),
                lambda x: evaluate_network(x, 20, np.tanh) > 0,
            ),
            RuleProblem(
                "sine network, d=12",
                make_gaussian_sampler(12),
                lambda x: evaluate_network(x, 6, np.sin) > 0,
            ),
            RuleProblem("poker pairs", draw_poker_hands, has_pair),
            RuleProblem(
                "parity, 5 of 20", make_integer_sampler(20, 2), lambda x: x[:, :5].sum(axis=1) % 2
            ),
            RuleProblem(
                "hyperplane, d=300",
                make_gaussian_sampler(300),
                lambda x: x @ draw_fixed_normal(300) > 0,
            ),
            RuleProblem(
                "fast sine in 12",
                make_uniform_sampler(12),
                lambda x: np.sin(40 * x[:, 0]) > 2 * x[:, 1] - 1,
            ),
        ]
    ),
    make_mixture_problem(26, 30, 10, 0.36),
]

SHARP_NUMERIC = [
    NumericProblem(f"{name}, R² {r2}", draw_features, compute_mean, r2)
    for name, draw_features, compute_mean in [
        ("Friedman", make_uniform_sampler(10), evaluate_friedman),
        ("linear, d=30", make_gaussian_sampler(30), lambda x: x.sum(axis=1)),
        ("chessboard in 6", make_uniform_sampler(6), lambda x: (4 * x[:, :2] // 1).sum(1) % 2),
        (
            "tanh network, d=30",
            make_gaussian_sampler(30),
            lambda x: evaluate_network(x, 20, np.tanh),
        ),
        ("sine network, d=12", make_gaussian_sampler(12), lambda x: evaluate_network(x, 6, np.sin)),
        ("ripples in 8", make_gaussian_sampler(8), lambda x: np.cos(4 * np.hypot(*x.T[:2]))),
    ]
    for r2 in (0.6, 0.95)
]

# Not used for calibration.
SHARP_HELD_OUT = [
    *add_noisy_variants(
        [
            RuleProblem(
                "rings in 8",
                make_gaussian_sampler(8),
                lambda x: (3 * np.hypot(*x.T[:2])).astype(int) % 2,
            ),
            RuleProblem(
                "stripes in 10",
                make_uniform_sampler(10),
                lambda x: np.sin(18 * x[:, 0] + 12 * x[:, 1]) > 0,
            ),
            RuleProblem(
                "3 signs in 15", make_gaussian_sampler(15), lambda x: x[:, :3].prod(axis=1) > 0
            ),
            RuleProblem(
                "Voronoi, d=6",
                make_gaussian_sampler(6),
                lambda x: find_nearest_centre(x, 60) % 3,
                class_count=3,
            ),
            RuleProblem(
                "tree of depth 7", make_gaussian_sampler(15), lambda x: evaluate_decision_tree(x, 7)
            ),
            RuleProblem(
                "ridges, d=16",
                make_gaussian_sampler(16),
                lambda x: evaluate_network(x, 10, np.abs) > 0,
            ),
            RuleProblem(
                "largest of 8 in 40",
                make_gaussian_sampler(40),
                lambda x: x[:, :8].argmax(1),
                class_count=8,
            ),
            RuleProblem(
                "sum modulo 3",
                make_integer_sampler(10, 6),
                lambda x: x[:, :3].sum(axis=1) % 3,
                class_count=3,
            ),
            RuleProblem(
                "determinant",
                make_gaussian_sampler(9),
                lambda x: np.linalg.det(x.reshape(-1, 3, 3)) > 0,
            ),
        ]
    ),
    make_mixture_problem(2, 200, 6, 0.2),
]
