import numpy as np
import pytest

from bayesfloor._dataset.splits import assign_time_blocks, find_clusters, make_folds
from bayesfloor._encoding.pipeline import encode_labelled


def make_dataset(labels, values=None, **by_row):
    if values is None:
        values = np.random.default_rng(0).normal(size=(len(labels), 2))
    return encode_labelled(values, labels).replace_dependence(**by_row)


def generate_autoregressive(rng, rows, rho):
    values = rng.normal(size=(rows, 3))
    for row in range(1, rows):
        values[row] += rho * values[row - 1]
    return values


def generate_datasets():
    rng = np.random.default_rng(1)
    row = rng.permutation(1200).astype(np.uint32)
    labels = rng.random(1200) < 0.3
    yield make_dataset(labels)
    yield make_dataset(row // 30 % 2, groups=row // 30)
    yield make_dataset(labels, time_blocks=row // 10)
    yield make_dataset(labels, groups=row // 30, time_blocks=row // 10)
    yield make_dataset(labels, groups=row % 40, time_blocks=row // 40)


@pytest.mark.parametrize(
    "data", [*generate_datasets()], ids=["rows", "groups", "time", "visits", "panel"]
)
def test_folds_partition_rows_and_separate_dependent_ones(data):
    folds = make_folds(data, 5)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(1200))
    for train, test in folds:
        assert len(train) > 400
        assert not set(train) & set(test)
        if data.dependence.groups is not None:
            assert not set(data.dependence.groups[train]) & set(data.dependence.groups[test])
        if data.dependence.time_blocks is not None:
            assert (
                np.abs(
                    data.dependence.time_blocks[train, None].astype(int)
                    - data.dependence.time_blocks[test]
                ).min()
                > 1
            )


def test_grouped_folds_and_prefixes_are_stratified():
    groups = np.random.default_rng(2).permutation(600).astype(np.uint32) // 10
    data = make_dataset(groups < 20, groups=groups)
    for train, test in make_folds(data, 5):
        assert np.bincount(data.target.codes[test]).tolist() == [80, 40]
        assert np.bincount(data.target.codes[train[:240]]).tolist() == [160, 80]
        assert len(set(groups[train[:240]])) == 24


def test_folds_are_invariant_to_group_numbering():
    rng = np.random.default_rng(3)
    groups = rng.integers(30, size=300).astype(np.uint32)
    data = make_dataset(rng.integers(3, size=300), groups=groups)
    renamed = data.replace_dependence(groups=rng.permutation(30).astype(np.uint32)[groups])
    for one, other in zip(make_folds(data, 5), make_folds(renamed, 5), strict=True):
        assert np.array_equal(one.train, other.train)


def test_few_groups_make_few_folds_and_one_is_rejected():
    labels = np.arange(60) % 2
    assert (
        len(make_folds(make_dataset(labels, groups=np.arange(60, dtype=np.uint32) // 20), 5)) == 3
    )
    with pytest.raises(ValueError, match=r"Too few independent rows .*groups: 1"):
        make_folds(make_dataset(labels, groups=np.zeros(60, np.uint32)), 5)


@pytest.mark.parametrize(("rho", "shortest", "longest"), [(0, 1, 2), (0.9, 18, 45), (1, 200, 200)])
def test_time_block_length_follows_the_autocorrelation(rho, shortest, longest):
    rng = np.random.default_rng(4)
    order = rng.permutation(4000)
    values = generate_autoregressive(rng, 4000, rho)[order]
    data = assign_time_blocks(make_dataset(order % 2, values, time=np.exp(order / 500)))
    assert shortest <= np.bincount(data.dependence.time_blocks).max() <= longest
    assert np.all(np.diff(data.dependence.time_blocks[np.argsort(order)].astype(int)) >= 0)


def test_three_dates_can_be_held_out_in_turn():
    time = np.repeat([2020.0, 2021.0, 2022.0], 100)
    data = assign_time_blocks(make_dataset(np.arange(300) % 2, time=time))
    assert [len(train) for train, _ in make_folds(data, 5)] == [200] * 3
    assert np.array_equal(find_clusters(data), time - 2020)


def test_a_class_that_comes_last_in_time_is_still_trained_on():
    row = np.random.default_rng(5).permutation(2000).astype(np.uint32)
    data = make_dataset(row >= 1920, time_blocks=row // 4)
    for train, _ in make_folds(data, 2):
        assert np.bincount(data.target.codes[train], minlength=2)[1] >= 30
