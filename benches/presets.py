"""Each preset's out-of-fold squared error and time on real tables, beside boosting libraries.

python benches/presets.py accuracy DIRECTORY --rows 4000 --presets fast standard thorough
python benches/presets.py time DIRECTORY --rows 4000

DIRECTORY holds the tables in populations.py. The peers take up to an hour on whole tables, so
--cache keeps their errors in a file. Means are geometric.
"""

import argparse
import json
from functools import partial
from pathlib import Path

import numpy as np

from harness import measure_seconds, print_header, print_row
from populations import (
    HELD_OUT,
    MAX_ROWS,
    TUNING,
    compute_squared_error,
    create_study,
    cross_validate,
    load_population,
    run_bagged_lightgbm,
    run_default_catboost,
    run_default_lightgbm,
)

PEERS = {"bagged LightGBM": run_bagged_lightgbm, "CatBoost": run_default_catboost}


def measure_errors(name, frame, y, arguments):
    """Return each preset's error over each peer's."""
    cache = json.loads(arguments.cache.read_text()) if arguments.cache.exists() else {}
    keys = [f"{peer}, {name}, {arguments.rows}" for peer in PEERS]
    for key, run in zip(keys, PEERS.values(), strict=True):
        if key not in cache:
            cache[key] = compute_squared_error(cross_validate(run, frame, y), y)
            arguments.cache.write_text(json.dumps(cache))
    predictions = (create_study(frame, y, preset).predictions for preset in arguments.presets)
    errors = [compute_squared_error(each, y) for each in predictions]
    return [error / cache[key] for error in errors for key in keys]


def measure_times(name, frame, y, arguments):
    """Return the seconds of a whole ceiling with each preset, and the ratio to its peer's."""
    measure, figures = partial(measure_seconds, time_budget=3), []
    for preset in arguments.presets:
        seconds = measure(lambda preset=preset: create_study(frame, y, preset).assess())
        peer = run_default_lightgbm if preset == "fast" else run_bagged_lightgbm
        figures += [seconds, seconds / measure(cross_validate, peer, frame, y)]
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["accuracy", "time"])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--rows", type=int, default=MAX_ROWS)
    parser.add_argument("--presets", nargs="+", default=["fast", "standard"])
    parser.add_argument("--only", nargs="+", default=TUNING + HELD_OUT, metavar="TABLE")
    parser.add_argument("--cache", type=Path, default=Path("target/peer_errors.json"))
    arguments = parser.parse_args()
    is_accuracy = arguments.job == "accuracy"
    measure, units = (measure_errors, PEERS) if is_accuracy else (measure_times, ["s", "ratio"])
    print_header("table", *(f"{each}, {unit}" for each in arguments.presets for unit in units))
    results = {}
    for name in arguments.only:
        frame, y = load_population(arguments.directory, name, arguments.rows)
        results[name] = measure(name, frame, y, arguments)
        print_row(name, *results[name], float_format=".3f")
    for title, names in ("tuning", TUNING), ("held out", HELD_OUT), ("all", results):
        if logs := [np.log(results[name]) for name in names if name in results]:
            print_row(f"mean, {title}", *np.exp(np.mean(logs, axis=0)), float_format=".3f")
    print_row("worst", *np.max(list(results.values()), axis=0), float_format=".3f")


if __name__ == "__main__":
    main()
