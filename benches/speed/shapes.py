"""The data distributions of the speed benchmark."""

import numpy as np


def draw_gaussian(rng, n, d):
    return rng.normal(size=(n, d))


def draw_clustered(rng, n, d):
    """Draw 30 Gaussian clusters of unequal variance."""
    cluster = rng.integers(0, 30, n)
    centres, scales = 5 * rng.normal(size=(30, d)), np.exp(rng.normal(-0.7, 0.7, (30, 1)))
    return centres[cluster] + scales[cluster] * rng.normal(size=(n, d))


def draw_heavy_tailed(rng, n, d):
    return rng.standard_t(2, size=(n, d))


def draw_low_rank(rng, n, d):
    """Draw from a subspace of dimension min(3, `d` / 2), plus 1% noise."""
    rank = min(3, (d + 1) // 2)
    return rng.normal(size=(n, rank)) @ rng.normal(size=(rank, d)) + 0.01 * draw_gaussian(rng, n, d)


def draw_gridded(rng, n, d):
    """Draw integers on a grid of about `n` points, so that most distances tie."""
    return rng.integers(0, max(2, round(n ** (1 / d))), (n, d)).astype(float)


def draw_tight_clusters(rng, n, d):
    """Draw clusters of about 100 rows, whose width is 1e-6 of their separation."""
    return draw_gaussian(rng, n // 100, d)[rng.integers(0, n // 100, n)] + 1e-6 * draw_gaussian(
        rng, n, d
    )


def draw_two_clusters(rng, n, d):
    return draw_gaussian(rng, 2, d)[rng.integers(0, 2, n)] + 1e-4 * draw_gaussian(rng, n, d)


def draw_sentinels(rng, n, d):
    """Draw Gaussian values, and replace 1% of them by 1e30."""
    return np.where(rng.random((n, d)) < 0.01, 1e30, draw_gaussian(rng, n, d))


KINDS = {
    sampler.__name__.removeprefix("draw_").replace("_", "-"): sampler
    for sampler in (
        draw_gaussian,
        draw_clustered,
        draw_heavy_tailed,
        draw_low_rank,
        draw_gridded,
        draw_tight_clusters,
        draw_two_clusters,
        draw_sentinels,
    )
}

TABLES = {
    "sensor_readings_4.data": {},
    "data_banknote_authentication.txt": {},
    "HTRU_2.csv": {},
    "winequality-white.csv": {"delimiter": ";", "skiprows": 1},
    "sensor_readings_24.data": {},
    "spambase.data": {},
}


def generate_dataset(kind, n, d, dtype="float64"):
    rng = np.random.default_rng([n, d])
    return KINDS[kind](rng, n, d).astype(dtype), rng.integers(0, 2, n).astype(np.uint8)


def load_table(path, dtype="float64"):
    """Read a public table whose last column is the label, and standardise it."""
    values = np.loadtxt(path, dtype=str, **{"delimiter": ",", **TABLES[path.name]})
    X = values[:, :-1].astype(float)
    labels = np.unique(values[:, -1], return_inverse=True)[1].astype(np.uint8)
    return ((X - X.mean(axis=0)) / X.std(axis=0)).astype(dtype), labels
