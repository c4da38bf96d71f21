import io
import sys

import numpy as np
import pandas as pd
import pytest

import bayesfloor as bf

matplotlib = pytest.importorskip("matplotlib")
matplotlib.use("agg")
Figure = pytest.importorskip("matplotlib.figure").Figure

# Read as mathtext, each of these would fail to draw.
COLUMNS, CLASSES = [r"$\cost{$", "$a_{$"], [r"$\low$", r"$\high$"]


@pytest.fixture(scope="module")
def results():
    codes = np.arange(120) % 2
    values = np.random.default_rng(0).normal(size=(120, 2)) + 2 * codes[:, None]
    X, labels = pd.DataFrame(values, columns=COLUMNS), np.array(CLASSES)[codes]
    x, y = X[codes == 0], X[codes == 1]
    return {
        **{m: bf.hp_divergence(x, y, method=m) for m in ("ensemble", "wnn", "knn", "mst")},
        "assessment": bf.Study(X, labels).assess(target=0.9),
        "series": bf.DriftSeries(
            reference := bf.Reference(x), [reference.compare(y)], reference_name=CLASSES[0]
        ),
        "error": bf.bayes_error(X, labels),
        "test": bf.two_sample_test(x, y),
        "overlap": bf.class_overlap(X, labels),
        "features": bf.select_features(X, labels, min_features=2),
        "no features": bf.select_features(X, np.arange(120) < 60),
        **{m: bf.ceiling(X, labels, metric=m) for m in ("roc_auc", "f1", "log_loss")},
        "headroom": bf.headroom(X, labels, labels[::-1], by=labels),
        "suspects": bf.suspect_labels(X, labels),
        "curve": bf.learning_curve(X[:40], labels[:40]),
    }


def plot_on_new_axes(result):
    ax = Figure().subplots()
    assert result.plot(ax) is ax
    ax.figure.savefig(io.BytesIO(), format="svg")
    return ax


def test_every_result_draws_on_the_axes_given(results):
    assert all(plot_on_new_axes(result).get_title() for result in results.values())


def test_names_stay_text(results):
    def get_texts(labels):
        return {label.get_text().removeprefix("+ ") for label in labels}

    assert get_texts(plot_on_new_axes(results["test"]).get_yticklabels()) == set(COLUMNS)
    assert get_texts(plot_on_new_axes(results["features"]).get_xticklabels()) == {"none", *COLUMNS}
    assert get_texts(plot_on_new_axes(results["headroom"]).get_yticklabels()) == {
        "all rows",
        *CLASSES,
    }
    assert get_texts(plot_on_new_axes(results["overlap"]).get_xticklabels()) == set(CLASSES)


def test_the_divergence_is_drawn_beside_its_base_estimates(results):
    result = results["ensemble"]
    curve, estimate_line = plot_on_new_axes(result).lines
    np.testing.assert_array_equal(curve.get_xydata().T, [result.ranks, result.base_estimates])
    assert set(estimate_line.get_ydata()) == {result.estimate}


def test_a_figure_is_made_if_no_axes_are_given(results):
    from matplotlib import pyplot

    ax = results["error"].plot()
    assert ax.figure is pyplot.gcf()
    with pytest.raises(TypeError, match="ax must be matplotlib Axes, got Figure"):
        results["error"].plot(ax.figure)
    pyplot.close(ax.figure)


def test_a_missing_matplotlib_names_the_extra(results, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"bayesfloor\[plot\]"):
        results["error"].plot()
