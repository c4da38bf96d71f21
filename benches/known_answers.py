"""Fits of problems whose ceiling is known, cached for calibrate.py and ceilings.py.

The cache holds each fit's measurements, so it stays valid when the model of the excess risk
changes. Delete it after changing a learner.
"""

import pickle
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import accuracy_problems
from accuracy_sharp import SHARP, SHARP_HELD_OUT, SHARP_NUMERIC
from bayesfloor._metrics.decisions import Accuracy
from bayesfloor._metrics.rankings import RocAuc
from bayesfloor._metrics.regression import R2
from bayesfloor._model.excess_risk import estimate_excess_risk
from bayesfloor._model.parameters import EXCESS_RISK
from bayesfloor._model.risk_estimates import RiskEstimates
from bayesfloor._stats.predictions import OutOfFoldPredictions
from populations import HELD_OUT, MAX_ROWS, TUNING, create_study, load_population
from teachers import TEACHERS, TeacherProblem

SMOOTH = accuracy_problems.STANDARD + accuracy_problems.VARIED + accuracy_problems.HELD_OUT
SYNTHETIC = {
    "smooth": {problem.name: problem for problem in SMOOTH},
    "sharp": {problem.name: problem for problem in SHARP + SHARP_HELD_OUT},
    "numeric": {problem.name: problem for problem in SHARP_NUMERIC},
}
HELD_OUT_NAMES = {*HELD_OUT, *(each.name for each in SHARP_HELD_OUT + accuracy_problems.HELD_OUT)}
# The number of draws at each number of rows. "real" has the tables' own labels.
DRAW_COUNTS = {
    "teacher": {500: 2, 1500: 2, 4000: 3, 12_000: 1, 32_000: 1},
    "smooth": {500: 2, 4000: 2},
    "sharp": {2000: 3, 6000: 2, 20_000: 1},
    "numeric": {500: 2, 2000: 2, 8000: 2},
    "real": {1000: 3, 4000: 3, 5000: 1, 12_000: 1, 25_000: 1, MAX_ROWS: 1},
}
FORECAST_ROW_COUNTS = 1000, 4000


class Draw(NamedTuple):
    family: str
    problem: str
    teacher: str
    row_count: int
    seed: int


@dataclass(frozen=True)
class Fit:
    """What the bounds read of a `FittedModel`, and the true values."""

    draw: Draw
    risk: RiskEstimates
    out_of_fold: OutOfFoldPredictions
    ceilings: dict
    excess_risk: float
    curves: dict

    @property
    def is_held_out(self):
        return self.draw.problem in HELD_OUT_NAMES

    @property
    def metrics(self):
        if not (class_count := self.risk.class_count):
            return [R2()]
        return [Accuracy(), RocAuc(1 if class_count == 2 else None)]

    @property
    def inputs(self):
        """The arguments of `estimate_excess_risk`."""
        trend, row_count = self.risk.trend, self.risk.validation_loss.effective_sample_size
        return min(trend.loss, self.risk.null_loss), trend.prediction_change, row_count

    def apply(self, coefficients=EXCESS_RISK):
        excess_risk = estimate_excess_risk(*self.inputs, coefficients)
        return replace(self, risk=replace(self.risk, excess_risk=excess_risk))


def add_arguments(parser):
    parser.add_argument("directory", type=Path, help="holds the tables in populations.py")
    parser.add_argument("--cache", type=Path, default=Path("target/known_answers"))
    parser.add_argument("--preset", default="standard")


def load_fits(arguments, *families):
    """Return the fits of these families, running on every core those that are not cached."""
    draws = [
        Draw(family, problem, teacher, row_count, seed)
        for family in families
        for problem in SYNTHETIC.get(family, TUNING + HELD_OUT)
        for teacher in (TEACHERS if family == "teacher" else [""])
        for row_count, count in DRAW_COUNTS[family].items()
        for seed in range(count)
    ]
    with ProcessPoolExecutor() as pool:
        fits = pool.map(partial(load_fit, arguments), draws, chunksize=9)
        return [fit.apply() for fit in fits if fit is not None]


def load_fit(arguments, draw):
    path = arguments.cache / arguments.preset / f"{', '.join(map(str, draw))}.pickle"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(run_fit(arguments, draw)))
    return pickle.loads(path.read_bytes())


def run_fit(arguments, draw):
    """Return None if the table has too few rows."""
    if (sample := draw_sample(arguments, draw)) is None:
        return None
    frame, y, optimal, ceilings = sample
    study = create_study(frame, y, arguments.preset, n_jobs=1)
    _, [model, *_] = study._cache.fit_models_with_learners()
    out_of_fold, excess_risk = model.out_of_fold, np.nan
    if optimal is not None:
        optimal = optimal[out_of_fold.rows]
        optimal = optimal[:, list(study.classes)] if study.classes else optimal
        distances = np.square(out_of_fold.predictions - optimal).reshape(len(optimal), -1)
        excess_risk = float(out_of_fold.weights @ distances.sum(axis=1))
    elif "brier" in ceilings:
        excess_risk = model.risk.trend.loss - ceilings.pop("brier")
    fit = Fit(draw, model.risk, out_of_fold, ceilings, excess_risk, {})
    if draw.family == "real" and draw.row_count in FORECAST_ROW_COUNTS:
        for metric in fit.metrics:
            curve = study.learning_curve(metric.name)
            fit.curves[metric.name] = curve.sizes, curve.errors
    return fit


def draw_sample(arguments, draw):
    """Return rows, their labels, any optimal predictions for them, and the known ceilings."""
    family, name, teacher, row_count, seed = draw
    if family == "real":
        frame, y = load_population(arguments.directory, name)
        if len(y) <= row_count < MAX_ROWS:
            return None
        rows = np.random.default_rng([seed, row_count]).permutation(len(y))[:row_count]
        return frame.iloc[rows].reset_index(drop=True), y[rows], None, {}
    if family == "teacher":
        problem = TeacherProblem.load(arguments.directory, name, teacher, arguments.cache)
        if len(problem.frame) < row_count:
            return None
        return *problem.sample(row_count, seed), problem.compute_ceilings()
    problem = SYNTHETIC[family][name]
    x, y = problem.sample(row_count, seed)
    if family == "numeric":
        return x, y, problem.compute_mean(x), {"r2": problem.r2}
    ceilings = {"accuracy": 1 - problem.bayes_error}
    if hasattr(problem, "compute_probabilities"):
        return x, y.astype(int), problem.compute_probabilities(x), ceilings
    null_loss = 1 - problem.priors @ problem.priors
    return x, y, None, ceilings | {"brier": null_loss * (1 - problem.divergence)}
