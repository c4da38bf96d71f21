"""Which calls fit the learners, and how often."""

import numpy as np
import pytest

import bayesfloor as bf
from bayesfloor._model.ensemble import CrossFittedEnsemble

LABELS = np.arange(300) % 2
X = np.random.default_rng(0).normal(size=(300, 3)) + LABELS[:, None]


@pytest.fixture
def fits(monkeypatch):
    """Record the row count of each cross-fit."""
    row_counts, fit = [], CrossFittedEnsemble.fit

    def record_fit(data, *arguments, **options):
        row_counts.append(data.row_count)
        return fit(data, *arguments, **options)

    monkeypatch.setattr(CrossFittedEnsemble, "fit", record_fit)
    return row_counts


def test_repr_and_the_graph_analyses_fit_no_learners(fits):
    study = bf.Study(X, LABELS)
    assert repr(study) == "<Study of 300 rows, 3 columns and 2 classes>"
    assert study.select_features().features
    assert study.class_overlap().closest == (0, 1)
    assert fits == []


def test_a_fixed_space_shares_its_ensemble_between_analyses(fits):
    study = bf.Study(np.r_[X, X[:50]], np.r_[LABELS, LABELS[:50]], space="raw")
    study.suspect_labels()
    study.ceiling("roc_auc")
    study.headroom(study.predictions)
    assert fits == [300]


def test_each_assumption_is_fitted_once(fits):
    rng, subjects = np.random.default_rng(0), np.arange(360) // 12
    features = rng.normal(size=(30, 5))[subjects] + rng.normal(size=(360, 5)) / 10
    study = bf.Study(features, subjects % 2)
    assert [doubt.cause for doubt in study.bayes_error().doubts] == ["order"]
    fit_count = len(fits)
    study.ceiling("roc_auc")
    study.learning_curve()
    assert len(fits) == fit_count >= 2
