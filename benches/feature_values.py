"""Coverage and width of `evaluate_features`, for added columns whose worth is known.

python benches/feature_values.py DIRECTORY

Independent columns are added to a teacher's problem, and their effect to its log-odds or its mean.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ceilings import HEADLINE_ROW_COUNT, print_means
from known_answers import add_arguments
from populations import HELD_OUT, TUNING, create_study
from teachers import TeacherProblem, compute_expected_auc

CATEGORY_EFFECTS = np.random.default_rng(0).normal(0, 0.6, 200)
NOISE_DRAW_COUNT = 3
USELESS_LIMIT = 0.008


def draw_number(slope, rng, n):
    z = rng.normal(size=n)
    return {"added": z}, slope * z


def draw_category(rng, n):
    codes = rng.integers(len(CATEGORY_EFFECTS), size=n)
    return {"added": pd.Categorical(codes)}, CATEGORY_EFFECTS[codes]


def draw_interaction(rng, n):
    first, second = rng.normal(size=(2, n))
    return {"added": first, "added too": second}, 0.8 * np.sin(2 * first) * second


KINDS = {
    "noise": partial(draw_number, 0),
    "a weak number": partial(draw_number, 0.4),
    "a strong number": partial(draw_number, 1),
    "200 categories": draw_category,
    "an interaction": draw_interaction,
}


def run_case(arguments, case):
    """Return None for a table of more than two classes."""
    table, kind, seed = case
    problem = TeacherProblem.load(arguments.directory, table, "boosted", arguments.cache)
    rng, optimal = np.random.default_rng([seed, *f"{table} {kind}".encode()]), problem.optimal
    draw, n = partial(KINDS[kind], rng), len(optimal)
    columns, effects = draw(n)
    if optimal.ndim == 1:
        effects = effects * problem.residuals.std() / 2
        y = optimal + effects + rng.permutation(problem.residuals)
        metric, truth = "r2", effects.var() / y.var()
    elif optimal.shape[1] == 2:
        log_odds = logit(optimal[:, 1])
        y = (rng.random(n) < expit(log_odds + effects)).astype(int)
        quantiles = np.quantile(draw(100_000)[1], (np.arange(200) + 0.5) / 200)
        with_columns = compute_expected_auc(expit(np.tile(log_odds, 8) + draw(8 * n)[1]))
        without = compute_expected_auc(expit(np.add.outer(quantiles, log_odds)).mean(axis=0))
        metric, truth = "roc_auc", round(with_columns - without, 6)
    else:
        return None
    rows = rng.choice(n, HEADLINE_ROW_COUNT, replace=False)
    frame = problem.frame.assign(**columns).iloc[rows].reset_index(drop=True)
    study = create_study(frame, y[rows], arguments.preset, n_jobs=1)
    result = study.evaluate_features(list(columns), metric)
    low, high = result.interval
    return {
        "columns": kind,
        "tables": "held out" if table in HELD_OUT else "tuning",
        "truth": truth,
        "error": abs(result.estimate - truth),
        "width": high - low,
        "coverage": low <= truth <= high,
        "detection rate": low > 0,
        "dismissal rate": high < USELESS_LIMIT,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_arguments(parser)
    cases = [
        (table, kind, seed)
        for table, kind in product(TUNING + HELD_OUT, KINDS)
        for seed in range(NOISE_DRAW_COUNT if kind == "noise" else 1)
    ]
    with ProcessPoolExecutor() as pool:
        records = pool.map(partial(run_case, parser.parse_args()), cases)
        scores = pd.DataFrame(filter(None, records))
    for keys in ["columns"], ["tables"], ["tables", "columns"]:
        print_means(scores, keys, list(scores)[2:])


if __name__ == "__main__":
    main()
