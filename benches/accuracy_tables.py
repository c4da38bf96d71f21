"""`bayes_error` on real tables, beside cross-validated classifiers.

python benches/accuracy_tables.py bounds DIRECTORY   # the directory of the tables in FILES
python benches/accuracy_tables.py noise DIRECTORY
python benches/accuracy_tables.py time DIRECTORY
"""

import argparse
import os
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn import datasets
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import bayesfloor as bf
from harness import measure_seconds, print_header, print_row

# The file name, the index of the label column, and options for `pandas.read_csv`.
FILES = {
    "robot, 24 sensors": ("sensor_readings_24.data", -1, {}),
    "robot, 4 sensors": ("sensor_readings_4.data", -1, {}),
    "spambase": ("spambase.data", -1, {}),
    "adult": ("adult.data", -1, {}),
    "HTRU2": ("HTRU_2.csv", -1, {}),
    "white wine quality": ("winequality-white.csv", -1, {"sep": ";", "header": 0}),
    "letter": ("letter-recognition.data", 0, {}),
    "MAGIC": ("magic04.data", -1, {"header": 0}),
    "Telco": ("Telco-Customer-Churn.csv", -1, {"header": 0, "index_col": 0, "na_values": " "}),
    "EEG": ("EEG_Eye_State.arff", -1, {"comment": "@"}),
    "vowel": ("vowel-context.data", -1, {"usecols": range(3, 14)}),
    "banknote": ("data_banknote_authentication.txt", -1, {}),
    "haberman": ("haberman.data", -1, {}),
    "balance scale": ("balance-scale.data", 0, {}),
    "penguins": ("penguins.csv", 0, {"header": 0}),
}
BUNDLED = ("iris", "wine", "breast_cancer", "digits")
# The duplicate rows of these tables would leak between cross-validation folds.
WITH_DUPLICATES = ("robot, 4 sensors", "spambase", "white wine quality", "letter", "banknote")
MAX_ROWS_FOR_SLOW_MODELS = 6000

measure_call = partial(measure_seconds, time_budget=3)


def load_tables(directory):
    """Yield each table shuffled, as a frame and class codes."""

    def shuffle_and_split(frame, label_index):
        frame = frame.sample(frac=1, random_state=1).reset_index(drop=True).rename(columns=str)
        codes = pd.factorize(frame.pop(frame.columns[label_index]), sort=True)[0]
        text = frame.select_dtypes(exclude="number")
        return frame.astype(dict.fromkeys(text, "category")), codes

    for name, (file, label_index, read_options) in FILES.items():
        frame = pd.read_csv(directory / file, **{"header": None} | read_options)
        yield (
            name,
            *shuffle_and_split(
                frame.drop_duplicates() if name in WITH_DUPLICATES else frame, label_index
            ),
        )
    for name in BUNDLED:
        yield name, *shuffle_and_split(getattr(datasets, f"load_{name}")(as_frame=True).frame, -1)


def compute_best_cv_error(frame, y):
    X = pd.get_dummies(frame).astype(float).fillna(0).to_numpy()
    scaled_models = [LogisticRegression(max_iter=500)]
    if len(y) <= MAX_ROWS_FOR_SLOW_MODELS:
        scaled_models += [
            SVC(C=3),
            SVC(C=30),
            MLPClassifier(learning_rate_init=0.01, random_state=0),
        ]
    classifiers = [make_pipeline(StandardScaler(), model) for model in scaled_models]
    classifiers += [ExtraTreesClassifier(random_state=0), LGBMClassifier(verbose=-1, n_jobs=1)]
    return min(
        1 - cross_val_score(classifier, X, y, n_jobs=-1).mean() for classifier in classifiers
    )


def benchmark_bounds(tables):
    """Print the bounds, and the lowest cross-validated error of several standard classifiers."""
    print_header("table", "interval.low", "lower", "estimate", "upper", "best classifier")
    for name, X, y in tables:
        result = bf.bayes_error(X, y)
        errors = (
            result.interval.low,
            result.lower,
            result.estimate,
            result.upper,
            compute_best_cv_error(X, y),
        )
        print_row(name, *[f"{error:.3f}" for error in errors])


def benchmark_label_noise(tables):
    """Print the estimate minus e + r (1 - 1/m - e), with a fraction r of the labels redrawn."""
    noise_rates = (0.1, 0.2, 0.4, 0.6, 0.8, 0.9, 1.0)
    print_header("table", "e", *[f"r = {rate}" for rate in noise_rates])
    for name, X, y in tables:
        class_count = y.max() + 1
        clean_error, deviations = bf.bayes_error(X, y).estimate, np.zeros((3, len(noise_rates)))
        for seed, i in np.ndindex(deviations.shape):
            rng, r = np.random.default_rng([seed, i]), noise_rates[i]
            redrawn = np.where(rng.random(len(y)) < r, rng.integers(class_count, size=len(y)), y)
            deviations[seed, i] = (
                bf.bayes_error(X, redrawn).estimate
                - clean_error
                - r * (1 - 1 / class_count - clean_error)
            )
        print_row(
            name,
            f"{clean_error:.3f}",
            *[f"{deviation:+.3f}" for deviation in deviations.mean(axis=0)],
        )


def run_five_analyses(X, y):
    study = bf.Study(X, y)
    analyses = study.bayes_error, study.suspect_labels, study.class_overlap, study.learning_curve
    return [analysis() for analysis in analyses], study.predictions


def benchmark_time(tables):
    """Time a default call beside one 5-fold cross-validation of default LightGBM."""
    print_header("table", "bayes_error, s", "LightGBM, s", "speed-up", "five analyses over one")
    for name, X, y in tables:
        call_seconds, study_seconds = (
            measure_call(bf.bayes_error, X, y),
            measure_call(run_five_analyses, X, y),
        )
        lightgbm_seconds = measure_call(
            cross_val_score, LGBMClassifier(verbose=-1, n_jobs=os.cpu_count()), X, y
        )
        print_row(
            name,
            call_seconds,
            lightgbm_seconds,
            lightgbm_seconds / call_seconds,
            study_seconds / call_seconds,
        )


def main():
    benchmarks = {
        "bounds": benchmark_bounds,
        "noise": benchmark_label_noise,
        "time": benchmark_time,
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], help="prefixes of table names")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    tables = load_tables(options.directory)
    benchmarks[options.benchmark](
        table for table in tables if table[0].startswith(tuple(options.only))
    )


if __name__ == "__main__":
    main()
