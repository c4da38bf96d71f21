"""`hp_divergence`: the ensemble's accuracy, its interval, and what it must not depend on."""

import pickle

import numpy as np
import pytest

import bayesfloor as bf

GAUSSIAN_DIVERGENCE = 0.5504  # unit Gaussians whose means are 2 apart


def generate_shifted(n, d, seed, shift=2.0, m=None):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, d)), rng.normal(size=(m or n, d)) + shift / np.sqrt(d)


def compute_mse(results, truth):
    return np.mean([(result.estimate - truth) ** 2 for result in results])


def compute_coverage(results, truth):
    return np.mean([result.interval.low <= truth <= result.interval.high for result in results])


def get_statistics(result):
    return [result.unclipped, result.standard_error, *result.interval]


@pytest.mark.parametrize(
    ("d", "shift", "truth", "min_ratio"),
    [(4, 0, 0, 4), (2, 2, GAUSSIAN_DIVERGENCE, 1.2), (16, 2, GAUSSIAN_DIVERGENCE, 10)],
)
def test_default_has_lower_error_than_knn_and_a_calibrated_interval(d, shift, truth, min_ratio):
    samples = [generate_shifted(500, d, seed, shift) for seed in range(100)]
    results = [bf.hp_divergence(*sample, space="scaled") for sample in samples]
    single_rank = [bf.hp_divergence(*sample, method="knn") for sample in samples]
    error = compute_mse(results, truth)
    assert compute_mse(single_rank, truth) > min_ratio * error
    assert compute_coverage(results, truth) >= 0.9
    assert np.mean([r.interval.high - r.interval.low for r in results]) < 1.5 * 3.92 * error**0.5


def test_scale_difference_is_estimated_in_ten_dimensions():
    x, y = generate_shifted(2000, 10, 0, shift=0)
    assert bf.hp_divergence(x, 1.5 * y).estimate == pytest.approx(0.475, abs=0.04)


def test_learned_space_is_robust_to_skew_and_noise_columns():
    x, y = generate_shifted(1500, 2, 0)
    noise = generate_shifted(1500, 40, 1, shift=0)
    wide = [np.exp(np.hstack(parts)) for parts in zip((x, y), noise, strict=True)]
    result = bf.hp_divergence(*wide, space="auto")
    assert result.space == "learned"
    # The divergence that the true class probabilities give on these rows.
    probabilities = [1 / (1 + np.exp(2 - np.sqrt(2) * sample.sum(axis=1))) for sample in (x, y)]
    oracle = 1 - 2 * np.mean(probabilities[0] ** 2 + (1 - probabilities[1]) ** 2)
    assert result.estimate == pytest.approx(oracle, abs=0.02)


@pytest.mark.parametrize("method", ["knn", "wnn", "mst"])
@pytest.mark.parametrize("sizes", [(300, 300), (60, 540)])
def test_classical_intervals_cover_identical_samples(method, sizes):
    samples = (generate_shifted(sizes[0], 3, seed, shift=0, m=sizes[1]) for seed in range(100))
    assert (
        compute_coverage([bf.hp_divergence(*sample, method=method) for sample in samples], 0) >= 0.9
    )


@pytest.mark.parametrize("method", ["wnn", "knn", "mst"])
def test_classical_estimate_is_the_weighted_sum_of_its_base_estimates(method):
    result = bf.hp_divergence(*generate_shifted(200, 8, 0), method=method)
    assert result.weights.sum() == pytest.approx(1)
    assert result.weights @ result.base_estimates == pytest.approx(result.unclipped)
    assert result.interval.low <= result.estimate <= result.interval.high
    assert pickle.loads(pickle.dumps(result)) == result


@pytest.mark.parametrize("decimals", [0, 9])
@pytest.mark.parametrize(
    "options", [{}, {"space": "auto"}, {"priors": "balanced"}, {"max_queries": 50}], ids=str
)
def test_estimate_is_invariant_to_order_units_and_thread_count(options, decimals):
    x, y = (sample.round(decimals) for sample in generate_shifted(300, 3, 0, m=120))
    expected = get_statistics(bf.hp_divergence(x, y, **options))
    units = np.array([1e-3, 7.0, 1e4])
    for pair in [(y, x), (x[::-1], y[::-1]), (x[:, ::-1], y[:, ::-1]), (x * units, y * units)]:
        assert get_statistics(bf.hp_divergence(*pair, **options)) == pytest.approx(
            expected, abs=1e-7
        )
    assert get_statistics(bf.hp_divergence(x, y, n_jobs=1, **options)) == expected


@pytest.mark.parametrize("n", [2, 4, 12, 120, 1500])
def test_overlapping_samples_have_divergence_zero(n):
    x, other = generate_shifted(n, 4, n, shift=0)
    for y in (x, x + 1e-3 * other):
        assert bf.hp_divergence(x, y).estimate == 0
    assert bf.hp_divergence(x, np.vstack([x[: n // 2], other[n // 2 :]])).interval.low == 0


@pytest.mark.parametrize("n", [3, 10, 100])
def test_separated_samples_have_divergence_one(n):
    assert bf.hp_divergence(*generate_shifted(n, 2, 0, shift=30)).estimate == pytest.approx(
        1, abs=0.01
    )


@pytest.mark.parametrize("row_count", [1, 8, 500])
def test_interval_is_wide_for_a_sample_of_one_row(row_count):
    low, high = bf.hp_divergence(*generate_shifted(1, 3, 0, shift=0, m=row_count)).interval
    assert low == 0
    assert high > 0.5


def test_divergence_refers_to_the_given_priors():
    samples = [generate_shifted(60, 4, seed, m=3000) for seed in range(40)]
    results = [bf.hp_divergence(*sample, priors="balanced") for sample in samples]
    assert np.mean([result.estimate for result in results]) == pytest.approx(
        GAUSSIAN_DIVERGENCE, abs=0.04
    )
    assert compute_coverage(results, GAUSSIAN_DIVERGENCE) >= 0.9
    imbalanced = bf.hp_divergence(*generate_shifted(4000, 4, 0), priors=[0.1, 0.9])
    assert imbalanced.estimate == pytest.approx(0.412, abs=0.04)
    assert imbalanced.priors == (0.1, 0.9)


def test_interval_is_calibrated_with_sampled_queries():
    results = [
        bf.hp_divergence(*generate_shifted(2000, 4, seed), max_queries=400) for seed in range(80)
    ]
    standard_deviation = np.std([result.estimate for result in results])
    assert np.mean([r.standard_error for r in results]) == pytest.approx(
        standard_deviation, rel=0.3
    )
    assert compute_coverage(results, GAUSSIAN_DIVERGENCE) >= 0.9
    x, y = generate_shifted(500, 4, 0)
    assert bf.hp_divergence(x, y, max_queries=1000) == bf.hp_divergence(x, y)
    assert tuple(bf.hp_divergence(x, y, max_queries=1).interval) == pytest.approx((0, 1), abs=0.01)


def test_a_higher_level_gives_a_wider_interval():
    sample = generate_shifted(200, 2, 0)
    narrow, wide = (bf.hp_divergence(*sample, confidence_level=c).interval for c in (0.5, 0.999))
    assert wide.low < narrow.low < narrow.high < wide.high


def test_default_exceeds_knn_on_the_wall_following_robot_data(shared_table):
    values = np.loadtxt(shared_table("sensor_readings_24.data"), delimiter=",", dtype=str)
    x, y = (
        values[values[:, -1] == f"{t}-Right-Turn", :-1].astype(float) for t in ("Slight", "Sharp")
    )
    assert bf.hp_divergence(x, y).estimate > bf.hp_divergence(x, y, method="knn").estimate
    assert bf.hp_divergence(x, y, space="auto").estimate > 0.99


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"method": "forest"}, ValueError, "method must be one of 'ensemble'"),
        ({"space": "pca"}, ValueError, "space must be one of 'auto'"),
        ({"k": 3}, ValueError, "k has no effect with method='ensemble'"),
        ({"confidence_level": 95}, ValueError, "write 95% as 0.95"),
        ({"method": "knn", "max_queries": 5}, ValueError, "max_queries has no effect"),
        ({"priors": "equal"}, ValueError, "priors must be one of 'balanced'"),
        ({"priors": 0.3}, ValueError, "one probability for each of the classes"),
        ({"priors": [1, 0]}, ValueError, "must be positive and sum to 1"),
        ({"priors": [np.nan, 0.5]}, ValueError, "must be positive and sum to 1"),
        ({"priors": {"x": 0.5, "z": 0.5}}, ValueError, "must name each of the classes"),
        ({"priors": ["a", "b"]}, TypeError, "priors must be a number"),
    ],
)
def test_invalid_options_raise(options, error, message):
    with pytest.raises(error, match=message):
        bf.hp_divergence(*generate_shifted(20, 2, 0), **options)


@pytest.mark.parametrize("skew", [1, 2, 4])
def test_skewed_columns_keep_the_divergence_and_its_interval(skew):
    draws = np.random.default_rng(0).normal(size=(20, 2, 1500, 5))
    draws[:, 1, :, 0] += 2
    results = [bf.hp_divergence(*np.exp(skew * draw)) for draw in draws]
    assert np.mean([r.estimate for r in results]) == pytest.approx(0.55, abs=0.015)
    assert sum(r.interval.low < 0.55 < r.interval.high for r in results) >= 18


def test_heavy_tails_with_ties_are_invariant_to_order_sign_and_thread_count():
    rng = np.random.default_rng(0)
    x, y = np.round(rng.standard_cauchy((2, 20_000, 3)), 1)
    y[:, 0] += 1
    expected = pytest.approx(bf.hp_divergence(x, y, n_jobs=1).unclipped, abs=1e-9)
    assert bf.hp_divergence(-y[::-1, ::-1], -x[:, ::-1], n_jobs=3).unclipped == expected


def test_target_option_is_rejected():
    with pytest.raises(TypeError, match="'target' is not an option"):
        bf.hp_divergence(*generate_shifted(50, 2, 0), target="numeric")
