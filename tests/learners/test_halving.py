"""Successive halving, on stub learners whose accuracy at each budget level is prescribed."""

from types import SimpleNamespace

import numpy as np
import pytest

from bayesfloor._learners.halving import SuccessiveHalving, compute_validation_size
from bayesfloor._learners.learner import Learner
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.presets import PRESETS
from bayesfloor._learners.response import ClassResponse, NumericResponse
from bayesfloor._runtime.threads import WorkerPool

# The target is the sum of these columns, so each explains a tenth of its variance.
X = np.random.default_rng(0).standard_normal((4000, 10), np.float32) / np.float32(10**0.5)
RESPONSE = NumericResponse(X.sum(axis=1))
TRAIN, TEST = np.split(np.arange(4000), [1000])
VIEWS, PRESET = SimpleNamespace(scaled=X), PRESETS["fast"]


class StubLearner:
    """Predicts the sum of ``column_counts[level]`` columns, and records the levels fitted."""

    def __init__(self, column_counts, first_column=0, **options):
        self.column_counts, self.fitted_levels = column_counts, []
        budgets = [len(TRAIN)] * len(column_counts)
        self.first_column, self.learner = (
            first_column,
            Learner("stub", self.fit, "scaled", budgets, **options),
        )

    def fit(self, train, response, levels):
        for level in levels:
            self.fitted_levels.append(level)
            count = self.column_counts[level]
            yield lambda test, count=count: [
                test[:, self.first_column :][:, :count].sum(axis=1)[None]
            ]


@pytest.fixture
def halving():
    with WorkerPool(1) as pool:
        yield SuccessiveHalving(RESPONSE, TRAIN, TEST, PRESET, pool)


def select_levels(halving, *stubs):
    """Return each stub's selected level, or None if it is dropped."""
    trials = halving.select([stub.learner for stub in stubs], VIEWS)
    levels = {trial.learner.fit: trial.best_level for trial in trials}
    return [levels.get(stub.fit) for stub in stubs]


def test_the_budget_grows_until_the_loss_stops_decreasing(halving):
    stub = StubLearner([2, 4, 6, 6, 9])
    assert select_levels(halving, stub) == [2]
    assert stub.fitted_levels == [0, 1, 2, 3]


def test_a_learner_far_behind_the_best_is_not_advanced(halving):
    strong, weak = StubLearner([8]), StubLearner([1, 9])
    assert select_levels(halving, strong, weak) == [0, None]
    assert weak.fitted_levels == [0]


def test_a_converging_learner_runs_one_level_past_its_last_gain_however_far_behind(halving):
    strong, weak = StubLearner([9]), StubLearner([1, 2, 3, 3, 9], relative_cost=0.01, cost_growth=2)
    assert select_levels(halving, strong, weak) == [0, 3]
    assert weak.fitted_levels == [0, 1, 2, 3]


def test_complementary_learners_are_both_selected(halving):
    assert select_levels(halving, StubLearner([4]), StubLearner([4], first_column=4)) == [0, 0]


def test_the_later_of_two_equivalent_learners_is_dropped(halving):
    assert select_levels(halving, StubLearner([5]), StubLearner([5])) == [0, None]


def test_a_redundant_simple_model_is_kept_on_a_small_table(halving):
    simple = StubLearner([5], relative_cost=PARAMETERS.simple_cost)
    assert select_levels(halving, StubLearner([8]), simple) == [0, 0]


@pytest.mark.parametrize(("min_budget_level", "expected_level"), [(0, 0), (3.5, 3)])
def test_the_minimum_level_applies_while_there_is_no_signal(
    halving, min_budget_level, expected_level
):
    stub = StubLearner([0, 0, 0, 8], min_budget_level=min_budget_level)
    assert select_levels(halving, stub) == [expected_level]


def test_test_rows_beyond_the_validation_rows_are_scored_by_the_best_model(halving):
    assert len(TEST) > compute_validation_size(RESPONSE, PRESET)
    [trial] = halving.select([StubLearner([3, 6, 2]).learner], VIEWS)
    assert halving.score_test_rows(trial)[0, 0] == pytest.approx(X[TEST, :6].sum(axis=1))


def test_the_validation_size_grows_with_imbalance_and_shrinks_with_the_class_count():
    rows = np.arange(1000)
    balanced = compute_validation_size(ClassResponse(rows % 2, 2), PRESET)
    assert balanced == PRESET.validation_rows
    assert compute_validation_size(ClassResponse((rows < 20).astype(int), 2), PRESET) > 5 * balanced
    assert compute_validation_size(ClassResponse(rows % 100, 100), PRESET) < balanced / 2
