"""The level and power of two_sample_test, beside the Friedman-Rafsky and kernel MMD tests.

python benches/two_sample.py level [--draws 2000]
python benches/two_sample.py power [--draws 200]
"""

import argparse

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform

import bayesfloor as bf

PERMUTATION_COUNT = 499


def make_normal_sampler(d):
    return lambda rng, n: rng.normal(size=(n, d))


def make_integer_sampler(level_count, d):
    return lambda rng, n: rng.integers(level_count, size=(n, d))


def draw_one_hot(rng, n):
    return np.eye(30)[np.minimum(rng.geometric(0.2, n), 30) - 1]


def draw_zero_inflated(rng, n):
    return rng.lognormal(size=(n, 5)) * (rng.random((n, 5)) < 0.15)


def draw_with_duplicates(rng, n):
    return rng.normal(size=(n, 4))[rng.integers(n, size=n)]


NULLS = [
    ("Gaussian, d = 4", make_normal_sampler(4), 100, 100),
    ("Gaussian, d = 4", make_normal_sampler(4), 10, 10),
    ("Gaussian, d = 4", make_normal_sampler(4), 20, 1000),
    ("Gaussian, d = 4", make_normal_sampler(4), 3, 150),
    ("Gaussian, d = 100", make_normal_sampler(100), 30, 30),
    ("three values, d = 2", make_integer_sampler(3, 2), 100, 100),
    ("three values, d = 2", make_integer_sampler(3, 2), 10, 10),
    ("three values, d = 2", make_integer_sampler(3, 2), 20, 1000),
    ("one-hot, 30 categories", draw_one_hot, 20, 1000),
    ("85% zeros, d = 5", draw_zero_inflated, 20, 1000),
    ("each sample with its own duplicates", draw_with_duplicates, 100, 100),
    ("Gaussian, d = 1", make_normal_sampler(1), 1001, 1001),
    ("Gaussian, d = 20", make_normal_sampler(20), 1001, 1001),
    ("binary, d = 12", make_integer_sampler(2, 12), 1001, 1500),
    ("85% zeros, d = 5", draw_zero_inflated, 1001, 5000),
]


def make_shifted_pair(d, distance, shifted_count=None):
    offset = (np.arange(d) < (shifted_count or d)) * distance / np.sqrt(shifted_count or d)
    return make_normal_sampler(d), lambda rng, n: rng.normal(size=(n, d)) + offset


def make_scaled_pair(d, factor):
    return make_normal_sampler(d), lambda rng, n: factor * rng.normal(size=(n, d))


def make_correlated_pair(d, rho):
    def draw(rng, n):
        return np.sqrt(1 - rho) * rng.normal(size=(n, d)) + np.sqrt(rho) * rng.normal(size=(n, 1))

    return make_normal_sampler(d), draw


def make_heavy_tailed_pair(d, degrees_of_freedom):
    return (
        make_normal_sampler(d),
        lambda rng, n: (
            rng.standard_t(degrees_of_freedom, (n, d)) * np.sqrt(1 - 2 / degrees_of_freedom)
        ),
    )


def make_blob_pair(rho):
    """Sample a 4 x 4 grid of small Gaussians, with correlation `rho` in the second sample."""
    draw_centres = make_integer_sampler(4, 2)
    return [
        lambda rng, n, f=f: 10 * draw_centres(rng, n) + f(rng, n)
        for f in make_correlated_pair(2, rho)
    ]


def make_contaminated_pair(fraction):
    def draw(rng, n):
        return np.where(
            rng.random((n, 1)) < fraction,
            0.5 + 0.05 * make_normal_sampler(4)(rng, n),
            make_normal_sampler(4)(rng, n),
        )

    return make_normal_sampler(4), draw


def make_sinusoidal_pair(frequency):
    def draw(rng, n):
        points = rng.random((4 * n, 2))
        is_accepted = 2 * rng.random(4 * n) < 1 + np.sin(2 * np.pi * frequency * points.sum(axis=1))
        return points[is_accepted][:n]

    return lambda rng, n: rng.random((n, 2)), draw


ALTERNATIVES = [
    ("means 0.5 apart, d = 2", make_shifted_pair(2, 0.5), 100, 100),
    ("means 0.6 apart, d = 10", make_shifted_pair(10, 0.6), 100, 100),
    ("means 0.9 apart, d = 100", make_shifted_pair(100, 0.9), 100, 100),
    ("one column of 50 moved by 0.6", make_shifted_pair(50, 0.6, 1), 100, 100),
    ("means 1.6 apart, d = 4", make_shifted_pair(4, 1.6), 10, 10),
    ("means 0.8 apart, d = 4", make_shifted_pair(4, 0.8), 20, 1000),
    ("spread x 1.3, d = 2", make_scaled_pair(2, 1.3), 100, 100),
    ("spread x 1.15, d = 10", make_scaled_pair(10, 1.15), 100, 100),
    ("spread x 1.04, d = 100", make_scaled_pair(100, 1.04), 100, 100),
    ("correlation 0.6, d = 2", make_correlated_pair(2, 0.6), 200, 200),
    ("correlation 0.3, d = 10", make_correlated_pair(10, 0.3), 200, 200),
    ("Student t(4) of equal variance, d = 5", make_heavy_tailed_pair(5, 4), 100, 100),
    ("16 blobs, each tilted", make_blob_pair(0.7), 300, 300),
    ("12% of rows in a tight cluster, d = 4", make_contaminated_pair(0.12), 200, 200),
    ("6 ripples on a square", make_sinusoidal_pair(6), 200, 200),
]


def compute_permutation_pvalue(similarity, n, rng):
    """Test whether pairs within a sample are more similar. The first `n` rows are sample x."""
    signs = np.where(np.arange(len(similarity)) < n, 1 / n, -1 / (len(similarity) - n))
    permutations = np.vstack([signs, rng.permuted(np.tile(signs, (PERMUTATION_COUNT, 1)), axis=1)])
    statistics = np.sum(permutations @ similarity * permutations, axis=1)
    return np.mean(statistics >= statistics[0] - 1e-12)


def run_friedman_rafsky_test(x, y, rng):
    sources, targets = minimum_spanning_tree(squareform(pdist(np.vstack([x, y])))).nonzero()
    is_from_x = np.arange(len(x) + len(y)) < len(x)
    permutations = np.vstack(
        [is_from_x, rng.permuted(np.tile(is_from_x, (PERMUTATION_COUNT, 1)), axis=1)]
    )
    cross_counts = np.sum(permutations[:, sources] != permutations[:, targets], axis=1)
    # Break ties at random, so that the size of the test equals its nominal level.
    return np.mean(cross_counts < cross_counts[0]) + rng.random() * np.mean(
        cross_counts == cross_counts[0]
    )


def run_mmd_test(x, y, rng):
    """Test with a Gaussian kernel whose bandwidth is the median distance."""
    squared = pdist(np.vstack([x, y]), "sqeuclidean")
    return compute_permutation_pvalue(
        squareform(np.exp(-squared / np.median(squared))), len(x), rng
    )


def run_bayesfloor_test(x, y, rng):
    return bf.two_sample_test(x, y, n_jobs=1).pvalue


def simulate_pvalues(tests, draw_x, draw_y, n, m, draw_count, seed):
    rng = np.random.default_rng(seed)
    pairs = ((draw_x(rng, n), draw_y(rng, m)) for _ in range(draw_count))
    return np.array([[test(x, y, rng) for test in tests] for x, y in pairs])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=["level", "power"])
    parser.add_argument("--draws", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", type=int, nargs="+", help="zero-based indices of the cases")
    options = parser.parse_args()
    cases = NULLS if options.benchmark == "level" else ALTERNATIVES
    cases = [cases[index] for index in options.only or range(len(cases))]
    if options.benchmark == "level":
        print("| data | rows | false positives at 5% | at 1% |\n|---|---|---|---|")
        for name, draw, n, m in cases:
            p = simulate_pvalues(
                [run_bayesfloor_test], draw, draw, n, m, options.draws or 2000, options.seed
            )
            print(
                f"| {name} | {n:,} + {m:,} | {np.mean(p <= 0.05):.1%} | {np.mean(p <= 0.01):.1%} |"
            )
    else:
        print("| difference | rows | bayesfloor | Friedman-Rafsky | MMD |\n|---|---|---|---|---|")
        for name, samplers, n, m in cases:
            tests = [run_bayesfloor_test, run_friedman_rafsky_test, run_mmd_test]
            p = simulate_pvalues(tests, *samplers, n, m, options.draws or 200, options.seed)
            powers = " | ".join(f"{power:.2f}" for power in np.mean(p <= 0.05, axis=0))
            print(f"| {name} | {n:,} + {m:,} | {powers} |")


if __name__ == "__main__":
    main()
