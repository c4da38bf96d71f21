"""The level, the power and the invariances of `two_sample_test`."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, sparse

import bayesfloor as bf
from bayesfloor._analyses.two_sample import edges
from bayesfloor._analyses.two_sample.permutations import Permutations
from bayesfloor._encoding.pipeline import encode_two_samples


def compute_rejection_rate(draw, draw_count, level=0.01, **options):
    """Return the fraction of the pairs of samples from `draw` that the test rejects."""
    rng = np.random.default_rng(0)
    results = (bf.two_sample_test(*draw(rng), **options, n_jobs=1) for _ in range(draw_count))
    return np.mean([result.pvalue <= level for result in results])


@pytest.mark.parametrize("sizes", [(30, 30), (200, 40), (3000, 1000)])
def test_block_permutation_z_scores_match_row_permutation_moments(sizes):
    rng = np.random.default_rng(0)
    data = encode_two_samples(*(rng.uniform(size=(n, 40)) for n in sizes))
    z_scores = Permutations.draw(data, rng).compute_z_scores(data.table.values.astype(np.float32))
    assert (z_scores.mean(), z_scores.std()) == pytest.approx((0, 1), abs=0.03)
    x, y = np.split(data.table.values, sizes[:1])
    standard_error = data.table.values.std(axis=0, ddof=1) * np.sqrt(1 / len(x) + 1 / len(y))
    np.testing.assert_allclose(
        z_scores[0], (y.mean(axis=0) - x.mean(axis=0)) / standard_error, rtol=0.03
    )


NULL_CASES = {
    "twenty rows": (lambda rng, n: rng.normal(size=(n, 4)), 10, 10),
    "ties at 50:1": (lambda rng, n: rng.integers(3, size=(n, 2)), 4, 200),
    "rare categories": (lambda rng, n: np.eye(12)[rng.geometric(0.4, n) % 12], 10, 60),
    "duplicates": (lambda rng, n: rng.normal(size=(n, 3))[rng.integers(n, size=n)], 25, 25),
    "in blocks": (lambda rng, n: rng.normal(size=(n, 2)), 500, 130),
}


@pytest.mark.parametrize("name", NULL_CASES)
def test_type_one_error_matches_the_level(name):
    draw, n, m = NULL_CASES[name]
    rng = np.random.default_rng(0)
    pairs = ((draw(rng, n), draw(rng, m)) for _ in range(150))
    pvalues = np.array([bf.two_sample_test(x, y, n_jobs=1).pvalue for x, y in pairs])
    # Three standard errors of 150 draws, on either side.
    assert 0 < np.mean(pvalues <= 0.05) < 0.104
    assert 0.3 < np.mean(pvalues <= 0.5) < 0.623


CHANGES = {
    "location": lambda y: y + 0.25,
    "spread": lambda y: 1.25 * y,
    "one column": lambda y: y + 0.6 * (np.arange(20) == 3),
    "correlation": lambda y: 0.8 * y + 0.6 * np.random.default_rng(1).normal(size=(len(y), 1)),
}


@pytest.mark.parametrize("row_count", [300, 1500])
@pytest.mark.parametrize("change", CHANGES)
def test_detects_each_type_of_change(change, row_count):
    x, y = np.random.default_rng(0).normal(size=(2, row_count, 20))
    assert bf.two_sample_test(x, CHANGES[change](y)).pvalue < 1e-4


def test_detects_fine_structure():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 400, 2))
    y = np.sqrt(0.1) * y + np.sqrt(0.9) * rng.normal(size=(400, 1))
    result = bf.two_sample_test(*([x, y] + 10 * rng.integers(5, size=(2, 400, 2))))
    assert result.pvalue < 0.001
    assert result.evidence == "near neighbours"


def test_stuck_reading_is_detected_as_drift():
    x, y = np.random.default_rng(0).normal(size=(2, 500, 4))
    y[:50] = y[0]
    assert bf.two_sample_test(x, y).pvalue < 1e-4


def test_changed_column_has_the_highest_score():
    rng = np.random.default_rng(0)
    x, y = (
        pd.DataFrame({"size": rng.normal(size=300), "unit": 1, "kind": rng.choice(kinds, 300)})
        for kinds in (list("abc"), list("aaabc"))
    )
    result = bf.two_sample_test(x, y[["kind", "unit", "size"]])
    scores = dict(
        zip([column.name for column in result.columns], result.column_scores, strict=True)
    )
    assert scores["kind"] > 4 > scores["size"] > scores["unit"] == 0


@pytest.mark.parametrize("sizes", [(40, 40), (30, 90), (1500, 1200)])
@pytest.mark.parametrize("decimals", [0, 9])
def test_result_is_invariant_to_row_column_and_sample_order(sizes, decimals):
    rng = np.random.default_rng(0)
    x, y = (rng.normal(size=(n, 3)).round(decimals) for n in sizes)
    result = bf.two_sample_test(x, y, n_jobs=1)
    other = bf.two_sample_test(rng.permutation(y)[:, ::-1], rng.permutation(x)[:, ::-1], n_jobs=2)
    assert other.pvalue == result.pvalue
    assert other.statistic == pytest.approx(result.statistic, abs=1e-4)  # single precision


@pytest.mark.parametrize("row_count", [2, 20, 3000])
def test_identical_samples_are_not_rejected(row_count):
    x = np.random.default_rng(0).normal(size=(row_count, 3))
    assert bf.two_sample_test(x, x).pvalue > 0.9


def test_pvalue_is_bounded_below_for_small_samples():
    assert bf.two_sample_test([0.1, 0.2, 0.4], [9.1, 9.2, 9.4]).pvalue == pytest.approx(
        0.1, abs=0.02
    )
    assert bf.two_sample_test([1e9], np.random.default_rng(0).normal(size=49)).pvalue >= 0.0199


def test_statistic_is_finite_for_disjoint_samples():
    x = np.random.default_rng(0).normal(size=(5000, 2))
    result = bf.two_sample_test(x, x + 100)
    assert 0 < result.pvalue < 1e-100
    assert np.isfinite(result.statistic)


def test_differing_is_sorted_by_score():
    x, y = np.random.default_rng(0).normal(size=(2, 400, 6))
    assert bf.two_sample_test(x, y + np.array([0, 0.5, 0, 0, 1, 0])).differing == (4, 1)


@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize("decimals", [1, 9])
def test_resample_of_the_other_sample_is_not_rejected(replace, decimals):
    def draw(rng):
        x = rng.normal(size=(1000, 4)).round(decimals)
        return x, rng.choice(x, 1000 if replace else 300, replace=replace)

    assert compute_rejection_rate(draw, 10, level=0.05) <= 0.1


def test_detects_small_changes_among_300_categories():
    rng = np.random.default_rng(0)
    x, y = (
        pd.DataFrame(rng.normal(size=(3000, 8))).assign(
            shop=pd.Categorical(rng.choice(300, 3000, p=weights / weights.sum()))
        )
        for weights in (np.ones(300), 1 + np.arange(300) % 2)
    )
    result = bf.two_sample_test(x, y)
    assert result.pvalue < 0.001
    assert result.differing[0] == "shop"


def test_reports_a_column_with_a_few_outliers():
    x, y = np.random.default_rng(0).lognormal(0, 0.5, size=(2, 1000, 10))
    y[:30, 4] *= 100
    result = bf.two_sample_test(x, y)
    assert result.pvalue < 0.001
    assert result.differing == (4,)


def test_reports_columns_whose_relation_changed():
    x, y = np.random.default_rng(0).normal(size=(2, 500, 12))
    for sample in x, y:
        sample[:, 7] = sample[:, 2] + 0.2 * sample[:, 7]
    y[:60, 7] = y[:60, 7][::-1].copy()
    result = bf.two_sample_test(x, y)
    assert (result.evidence, set(result.differing)) == ("relations", {2, 7})


def test_detects_changed_word_frequencies():
    rng = np.random.default_rng(0)

    def draw_reviews(words):
        return pd.DataFrame(
            {"review": [" ".join(rng.choice(words.split(), 12)) for _ in range(80)]}
        )

    good = "great lovely fast works perfectly would buy again very happy"
    bad = "awful broken slow refund never arrived poor quality so sad"
    assert bf.two_sample_test(draw_reviews(good), draw_reviews(good)).pvalue > 0.01
    result = bf.two_sample_test(draw_reviews(good), draw_reviews(bad))
    assert (result.pvalue < 1e-6, result.differing) == (True, ("review",))


def test_detects_one_feature_of_a_wide_sparse_matrix():
    rng = np.random.default_rng(0)
    x, y = (
        sparse.random_array((400, 50_000), density=0.001, random_state=rng).tolil()
        for _ in range(2)
    )
    assert bf.two_sample_test(x.tocsr(), y.tocsr()).pvalue > 0.01
    y[:40, 123] = 0.1
    assert bf.two_sample_test(x.tocsr(), y.tocsr()).pvalue < 0.001


def test_partitioned_search_keeps_level_and_power(monkeypatch):
    monkeypatch.setattr(edges, "MAX_PARTITION_SIZE", 100)
    assert compute_rejection_rate(lambda rng: rng.normal(size=(2, 300, 2)), 40, level=0.05) <= 0.15
    x, y = np.random.default_rng(0).uniform(size=(2, 1000, 2))
    result = bf.two_sample_test(
        x, y[np.sin(12 * np.pi * y[:, 0]) * np.sin(12 * np.pi * y[:, 1]) > 0]
    )
    assert result.pvalue < 1e-4


def draw_series(rng, shift=0.0, row_count=1000):
    noise = rng.normal(size=(2 * row_count + 100, 2)) * np.sqrt(1 - 0.9**2)
    x, y = np.split(signal.lfilter([1], [1, -0.9], noise, axis=0)[100:], 2)
    return x, y + shift


@pytest.mark.parametrize("options", [{}, {"time": np.arange(2000)}])
def test_time_series_is_rejected_only_if_shifted(options):
    assert compute_rejection_rate(draw_series, 20, **options) <= 0.05
    assert compute_rejection_rate(lambda rng: draw_series(rng, 1.5), 5, **options) == 1


def test_time_series_raises_a_doubt_unless_declared_independent():
    x, y = draw_series(np.random.default_rng(0))
    assert [doubt.cause for doubt in bf.two_sample_test(x, y).doubts] == ["order"]
    declared = bf.two_sample_test(x, y, groups=None)
    assert (declared.pvalue < 0.001, declared.doubts) == (True, ())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (np.arange(300) // 15, 20 + np.arange(300) // 15),
        (np.arange(300) // 15, 10 + np.arange(300) // 15),
        (np.arange(300) // 15, np.arange(100) // 5),
        (np.arange(400) // 2, 200 + np.arange(400) // 50),
    ],
    ids=["disjoint", "some in both", "all in both", "unequal sizes"],
)
def test_groups_are_permuted_together(first, second):
    def draw(rng, shift=0):
        effects = rng.normal(size=(second.max() + 1, 2))
        x, y = (effects[g] + 0.5 * rng.normal(size=(len(g), 2)) for g in (first, second))
        return x, y + shift

    assert compute_rejection_rate(draw, 40, level=0.05, groups=(first, second)) <= 0.15
    assert compute_rejection_rate(lambda rng: draw(rng, 2), 3, groups=(first, second)) == 1


def test_sorted_rows_are_treated_as_independent():
    x, y = np.random.default_rng(0).normal(size=(2, 400, 3))
    x, y = x[np.argsort(x[:, 0])], y[np.argsort(y[:, 0])] + [0, 0.4, 0]
    assert bf.two_sample_test(x, y) == bf.two_sample_test(x, y, groups=None)


def test_drifting_feature_is_not_used_as_groups():
    rng = np.random.default_rng(0)
    effects = 3 * rng.normal(size=(30, 3))
    x, y = (
        pd.DataFrame(effects[shop] + rng.normal(size=(600, 3))).assign(shop=pd.Categorical(shop))
        for shop in (rng.integers(30, size=600), rng.integers(20, size=600))
    )
    result = bf.two_sample_test(x, y)
    assert (result.pvalue < 0.001, result.differing[0], result.doubts) == (True, "shop", ())


def test_pvalue_is_one_with_two_groups():
    x, y = np.random.default_rng(0).normal(size=(2, 100, 2))
    result = bf.two_sample_test(x, y + 5, groups=np.repeat(["a", "b"], 100))
    assert result.pvalue == result.least_pvalue == 1
    assert "too few independent" in result.summary()
