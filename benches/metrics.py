"""Measure `ceiling` and `headroom` on problems with a known answer and on real tables.

python benches/metrics.py classes | regression | headroom | speed [--draws N] [--rows N]
python benches/metrics.py tables --tables DIRECTORY
"""

import argparse
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.spatial import KDTree
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bayesfloor as bf
from harness import measure_seconds, print_row
from metric_problems import (
    CLASSIFICATION,
    REGRESSION,
    TRUTH_ROW_COUNT,
    compute_expected_scores,
    get_metric_options,
)

PREVALENCES = 0.48, 0.1, 0.01


def is_covered(result, truth):
    return result.interval.low - 1e-6 <= truth <= result.interval.high + 1e-6


def benchmark_classification(arguments):
    """Print the coverage of each metric, and the AUC's error beside the oracle's."""
    covered, errors = defaultdict(list), defaultdict(list)
    for prevalence in PREVALENCES:
        for name, draw in CLASSIFICATION.items():
            truths = compute_expected_scores(
                draw(np.random.default_rng(0), TRUTH_ROW_COUNT, prevalence)[2]
            )
            for rng in arguments.make_rngs(name, prevalence):
                X, y, probabilities = draw(rng, arguments.rows, prevalence)
                study = bf.Study(X, y, n_jobs=arguments.jobs)
                for metric, truth in truths.items():
                    result = study.ceiling(metric, **get_metric_options(metric))
                    covered[metric, prevalence].append(is_covered(result, truth))
                    if not is_covered(result, truth):
                        print(
                            f"missed {truth:.4f}: {name}, {prevalence}, {metric}, {result.interval}"
                        )
                    if metric == "roc_auc":
                        oracle_error = metrics.roc_auc_score(y, probabilities) - truth
                        errors[prevalence].append(
                            (result.estimate - truth, oracle_error, np.ptp([*result.interval]))
                        )
    print_row("coverage", *(f"{prevalence:.0%} positive" for prevalence in PREVALENCES))
    for metric in truths:
        print_row(
            metric, *(f"{np.mean(covered[metric, prevalence]):.0%}" for prevalence in PREVALENCES)
        )
    titles = "AUC: mean absolute error", "the same of the true probabilities' AUC", "AUC: width"
    for index, title in enumerate(titles):
        print_row(
            title,
            *(
                f"{np.abs(errors[prevalence]).mean(axis=0)[index]:.4f}"
                for prevalence in PREVALENCES
            ),
        )


def run_delta_test(X, y):
    """Return the nearest-neighbour estimate of the best R²."""
    scaled = StandardScaler().fit_transform(X)
    nearest = KDTree(scaled).query(scaled, 2)[1][:, 1]
    return 1 - np.mean(np.square(y - y[nearest])) / 2 / y.var()


def benchmark_regression(arguments):
    print_row(
        "problem",
        "best R²",
        "coverage",
        "width",
        "root mean squared error",
        "Delta test's",
        "MSE ratio",
    )
    for name, draw in REGRESSION.items():
        _, y, means = draw(np.random.default_rng(0), 5 * TRUTH_ROW_COUNT)
        truth, records = metrics.r2_score(y, means), []
        for rng in arguments.make_rngs(name):
            X, y, _ = draw(rng, arguments.rows)
            result = bf.ceiling(X, y, metric="r2", n_jobs=arguments.jobs)
            errors = np.square([result.estimate - truth, run_delta_test(X, y) - truth])
            records.append((is_covered(result, truth), np.ptp([*result.interval]), *errors))
        coverage, width, ceiling_mse, delta_mse = np.mean(records, axis=0)
        figures = (f"{figure:.3f}" for figure in (width, ceiling_mse**0.5, delta_mse**0.5))
        print_row(
            name, f"{truth:.3f}", f"{coverage:.0%}", *figures, f"{delta_mse / ceiling_mse:.1f}"
        )


def benchmark_headroom(arguments):
    """Print the coverage for the true probabilities, and for those given half of the columns."""
    draw, covered = CLASSIFICATION["Gaussians, d = 4"], defaultdict(list)

    def predict_from_half(X, prevalence):
        return expit(X[:, :2].sum(axis=1) - 1 + np.log(prevalence / (1 - prevalence)))

    for prevalence in PREVALENCES:
        X, _, probabilities = draw(np.random.default_rng(0), TRUTH_ROW_COUNT, prevalence)
        optimal_scores, half_scores = (
            compute_expected_scores(probabilities),
            compute_expected_scores(probabilities, predict_from_half(X, prevalence)),
        )
        for rng in arguments.make_rngs(prevalence):
            X, y, probabilities = draw(rng, arguments.rows, prevalence)
            study = bf.Study(X, y, n_jobs=arguments.jobs)
            for metric in optimal_scores:
                gap = abs(optimal_scores[metric] - half_scores[metric])
                for model, predictions, truth in (
                    ("true", probabilities, 0),
                    ("half", predict_from_half(X, prevalence), gap),
                ):
                    result = study.headroom(predictions, metric, **get_metric_options(metric))
                    covered[metric, model].append(is_covered(result, truth) and not result.fitted)
                    if not covered[metric, model][-1]:
                        print(
                            f"missed {truth:.4f}: {model}, {prevalence}, {metric},", result.interval
                        )
    print_row("metric", "true probabilities: covers 0", "half the columns: covers the gap")
    for metric in optimal_scores:
        print_row(metric, *(f"{np.mean(covered[metric, model]):.0%}" for model in ("true", "half")))


TABLES = {
    "spambase.data": (57, None),
    "HTRU_2.csv": (8, None),
    "magic04.data": ("label", 0),
    "adult.data": (14, None),
    "Telco-Customer-Churn.csv": ("Churn", 0),
    "concrete.csv": ("strength", 0),
    "housing.csv": ("median_house_value", 0),
}


def benchmark_tables(arguments):
    print_row("table", "metric", "reached", "interval", "LightGBM", "linear")
    for name, (label, header) in TABLES.items():
        table = pd.read_csv(arguments.tables / name, header=header, na_values=" ")
        table = table.drop(columns="customerID", errors="ignore").drop_duplicates()
        table = table.sample(frac=1, random_state=0)
        y = table.pop(label).to_numpy()
        X = pd.get_dummies(table).astype(float).fillna(table.median(numeric_only=True)).to_numpy()
        if is_numeric := len(set(y)) > 2:
            models, scorers = (LGBMRegressor, LinearRegression), {"r2": metrics.r2_score}
        else:
            y, models = y == max(y), (LGBMClassifier, LogisticRegression)
            scorers = {
                "roc_auc": metrics.roc_auc_score,
                "average_precision": metrics.average_precision_score,
                "log_loss": metrics.log_loss,
            }
        method, folds = "predict" if is_numeric else "predict_proba", KFold(5)
        peers = (
            models[0](n_jobs=arguments.jobs, verbose=-1),
            make_pipeline(StandardScaler(), models[1]()),
        )
        predicted = [cross_val_predict(peer, X, y, cv=folds, method=method) for peer in peers]
        study = bf.Study(table, y, groups=None, n_jobs=arguments.jobs)
        for metric, scorer in scorers.items():
            result = study.ceiling(metric)
            peer_scores = (f"{scorer(y, p if is_numeric else p[:, 1]):.3f}" for p in predicted)
            print_row(
                name,
                metric,
                f"{result.reached:.3f}",
                "{:.3f} to {:.3f}".format(*result.interval),
                *peer_scores,
            )


def benchmark_speed(arguments):
    """Print each metric's CPU time on a fitted study, as a fraction of that of `bayes_error`."""
    X, y, probabilities = CLASSIFICATION["Gaussians, d = 20"](
        np.random.default_rng(0), arguments.rows, 0.3
    )

    measure_cpu_seconds = partial(measure_seconds, repeats=1, timer=time.process_time)

    bf.ceiling(X[:500], y[:500], metric="f1")
    study = bf.Study(X, y, n_jobs=arguments.jobs)
    fit_seconds = measure_cpu_seconds(study.bayes_error)
    print_row("bayes_error", f"{fit_seconds:.3f} s")
    for metric in compute_expected_scores(probabilities):
        seconds = measure_cpu_seconds(study.ceiling, metric, **get_metric_options(metric))
        print_row(metric, f"{seconds / fit_seconds:.1%}")


if __name__ == "__main__":
    benchmarks = {
        "classes": benchmark_classification,
        "regression": benchmark_regression,
        "headroom": benchmark_headroom,
        "tables": benchmark_tables,
        "speed": benchmark_speed,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--rows", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--tables", type=Path)
    arguments = parser.parse_args()
    arguments.make_rngs = lambda *key: np.random.default_rng(
        [arguments.seed, *repr(key).encode()]
    ).spawn(arguments.draws)
    benchmarks[arguments.benchmark](arguments)
