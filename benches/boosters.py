"""The core's booster beside the libraries that could replace it, all with the same settings.

python benches/boosters.py DIRECTORY [NAME ...]   # the directory of the tables in populations.py

Each fits 200 trees of 16 leaves on one thread, on four fifths of the rows, and predicts the rest.
"fork" is whether a child process can fit after its parent has fitted on two threads.
"""

import argparse
import multiprocessing
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from harness import measure_seconds, print_header, print_row
from populations import load_population

TABLES = [("housing", 200), ("housing", 4000), ("housing", 20_000), ("employment", 100_000)]
ROUNDS, LEAVES, RATE, PENALTY, LEAF_ROWS = 200, 16, 0.1, 5.0, 10
XGBOOST_OPTIONS = {
    "eta": RATE,
    "max_leaves": LEAVES,
    "max_depth": 0,
    "grow_policy": "lossguide",
    "lambda": PENALTY,
    "min_child_weight": LEAF_ROWS,
    "tree_method": "hist",
}


def run_core(train, y, test, thread_count):
    from bayesfloor._learners.models.boosting import fit_boosting_on_numbers
    from bayesfloor._learners.presets import Booster
    from bayesfloor._learners.response import NumericResponse

    booster = Booster(
        name="",
        leaf_count=LEAVES,
        leaf_count_exponent=0,
        learning_rate=RATE,
        min_leaf_rows=LEAF_ROWS,
        penalty_rows=PENALTY,
        base_rounds=ROUNDS,
    )
    [model] = fit_boosting_on_numbers(booster, train, NumericResponse(y), [0])
    return model(test)[-1][0]


def run_lightgbm(train, y, test, thread_count):
    import lightgbm

    options = {"learning_rate": RATE, "num_leaves": LEAVES, "lambda_l2": PENALTY, "verbosity": -1}
    options |= {"min_data_in_leaf": LEAF_ROWS, "num_threads": thread_count}
    booster = lightgbm.train(options, lightgbm.Dataset(train, y), ROUNDS)
    return booster.predict(test, num_threads=thread_count)


def run_xgboost_interface(library, train, y, test, thread_count):
    options = XGBOOST_OPTIONS | {"nthread": thread_count}
    return library.train(options, library.DMatrix(train, y), ROUNDS).predict(library.DMatrix(test))


def run_xgboost(*arguments):
    import xgboost

    return run_xgboost_interface(xgboost, *arguments)


def run_hessboost(*arguments):
    import hessboost

    return run_xgboost_interface(hessboost, *arguments)


def run_sklearn(train, y, test, thread_count):
    from sklearn.ensemble import HistGradientBoostingRegressor
    from threadpoolctl import threadpool_limits

    booster = HistGradientBoostingRegressor(
        learning_rate=RATE,
        max_iter=ROUNDS,
        max_leaf_nodes=LEAVES,
        min_samples_leaf=LEAF_ROWS,
        l2_regularization=PENALTY,
        early_stopping=False,
    )
    with threadpool_limits(thread_count):
        return booster.fit(train, y).predict(test)


def run_forust(train, y, test, thread_count):
    from forust import GradientBooster

    booster = GradientBooster(
        objective_type="SquaredLoss",
        iterations=ROUNDS,
        learning_rate=RATE,
        max_leaves=LEAVES,
        max_depth=LEAVES,
        grow_policy="LossGuide",
        l2=PENALTY,
        min_leaf_weight=LEAF_ROWS,
        parallel=thread_count > 1,
    )
    booster.fit(train, y)
    return booster.predict(test, parallel=thread_count > 1)


BOOSTERS = {
    "bayesfloor": run_core,
    "lightgbm": run_lightgbm,
    "xgboost": run_xgboost,
    "sklearn.ensemble": run_sklearn,
    "hessboost": run_hessboost,
    "forust": run_forust,
}


def split_table(directory, name, row_count):
    frame, y = load_population(directory, name, row_count)
    codes = {column: frame[column].cat.codes for column in frame.select_dtypes("category")}
    X, y = frame.assign(**codes).to_numpy(float), (y - y.mean()) / y.std()
    cut = len(y) // 5
    return (X[cut:], y[cut:], X[:cut]), y[:cut]


def can_fit_after_fork(run, arguments):
    run(*arguments, 2)
    child = multiprocessing.get_context("fork").Process(target=run, args=(*arguments, 2))
    child.start()
    child.join(20)
    child.kill()
    return child.exitcode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("names", nargs="*", choices=BOOSTERS, metavar="NAME")
    options = parser.parse_args()
    tables = [split_table(options.directory, *table) for table in TABLES]
    titles = [f"{name}, {row_count:,}: ms; MSE" for name, row_count in TABLES]
    print_header("booster", *titles, "import, s", "fork")
    for name in options.names or BOOSTERS:
        run, cells = BOOSTERS[name], []
        for arguments, expected in tables:
            error = np.square(run(*arguments, 1) - expected).mean()
            seconds = measure_seconds(run, *arguments, 1, timer=time.process_time)
            cells.append(f"{1e3 * seconds:,.0f}; {error:.3f}")
        import_seconds = measure_seconds(subprocess.run, [sys.executable, "-c", f"import {name}"])
        is_fork_safe = can_fit_after_fork(run, tables[1][0])
        print_row(name, *cells, f"{import_seconds:.2f}", "works" if is_fork_safe else "hangs")


if __name__ == "__main__":
    main()
