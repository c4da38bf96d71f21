"""The scorecard of the ceiling: its error, coverage and width, and the forecasts from it.

python benches/ceilings.py teachers | synthetic | graph | forecasts | stability DIRECTORY
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from bayesfloor._model.forecast import ROW_RATIOS, forecast_losses
from bayesfloor._model.metric_bounds import bound_metric
from harness import print_header, print_row
from known_answers import FORECAST_ROW_COUNTS, add_arguments, load_fits
from populations import HELD_OUT, MAX_ROWS, count_classes, create_study, load_population

LEVEL = 0.95
HEADLINE_ROW_COUNT = 4000
FIGURES = ["bias", "error", "width", "coverage"]
# A score that lies this far above the estimate counts as beating it.
BEATING_MARGIN = 0.005


def describe_fit(fit, metric):
    family, problem, teacher, row_count, _ = fit.draw
    tables = "held out" if fit.is_held_out else "tuning"
    keys = "family", "problem", "teacher", "rows", "tables", "metric"
    return dict(zip(keys, (family, problem, teacher, row_count, tables, metric.name), strict=True))


def compare_losses(true_loss, low, estimate, high):
    """Every metric here is 1 less its loss."""
    figures = true_loss - estimate, abs(true_loss - estimate), high - low, low <= true_loss <= high
    return dict(zip(FIGURES, figures, strict=True))


def score_ceilings(fits):
    return pd.DataFrame(
        describe_fit(fit, metric)
        | compare_losses(1 - fit.ceilings[metric.name], bounds.low, bounds.estimate, bounds.high)
        for fit in fits
        for metric in fit.metrics
        if metric.name in fit.ceilings
        for bounds in [bound_metric(metric, fit, LEVEL)]
    )


def extrapolate_power_law(sizes, losses, row_count):
    """Fit a + b n ** -c by least squares, with a and b non-negative."""
    solutions = {
        exponent: nnls(np.column_stack([sizes**0, sizes**-exponent]), losses)
        for exponent in np.linspace(0.1, 1, 10)
    }
    exponent = min(solutions, key=lambda each: solutions[each][1])
    return solutions[exponent][0] @ [1, row_count**-exponent]


def score_forecasts(fits):
    """Compare each forecast for 5 to 25 times the rows with the score of that many."""
    records = []
    for fit in (each for each in fits if each.draw.row_count in FORECAST_ROW_COUNTS):
        larger = [
            (other, ratio)
            for other in fits
            if other.draw.problem == fit.draw.problem
            and 4.5 < (ratio := other.risk.row_count / fit.risk.row_count) < 26
        ]
        for metric in fit.metrics:
            bounds = bound_metric(metric, fit, LEVEL)
            forecast = forecast_losses(metric, fit, bounds, LEVEL)
            for other, ratio in larger:
                loss = metric.evaluate(other.out_of_fold, 0).loss
                losses = (np.interp(np.log(ratio), np.log(ROW_RATIOS), each) for each in forecast)
                power_law = extrapolate_power_law(*fit.curves[metric.name], other.risk.row_count)
                peers = {"power law": power_law, "no gain": bounds.reached.loss}
                records.append(
                    describe_fit(fit, metric)
                    | compare_losses(loss, *losses)
                    | {name: abs(peer - loss) for name, peer in peers.items()}
                )
    return pd.DataFrame(records)


def print_means(scores, keys, figures=FIGURES):
    print_header(*keys, *figures)
    for values, means in scores.groupby(keys)[figures].mean().iterrows():
        cells = (
            f"{x:.0%}" if name.endswith(("coverage", "rate")) else x for name, x in means.items()
        )
        print_row(*np.atleast_1d(np.array(values, object)), *cells, float_format=".4f")
    print()


def benchmark_teachers(arguments):
    scores = score_ceilings(load_fits(arguments, "teacher"))
    headline = scores[scores["rows"] == HEADLINE_ROW_COUNT]
    print_means(headline, ["tables", "metric"])
    print_means(headline, ["metric"])
    print_means(headline, ["teacher"])
    print_means(scores, ["rows", "tables"])
    print_means(scores, ["problem"])


def benchmark_synthetic(arguments):
    scores = score_ceilings(load_fits(arguments, "smooth", "sharp", "numeric"))
    print_means(scores, ["family", "rows"])
    print_means(scores, ["family", "tables"])
    coverage = scores.groupby("problem")["coverage"].transform("mean")
    print_means(scores[coverage < 0.7], ["problem"])


def benchmark_graph(arguments):
    """Score the same fits with the graph's divergence replaced by that of the learners' loss."""
    fits = load_fits(arguments, "teacher", "smooth", "sharp", "numeric")
    alone = [
        replace(each, risk=replace(each.risk, candidates=each.risk.candidates[1:])) for each in fits
    ]
    scores = [
        score_ceilings(fits).assign(graph="with"),
        score_ceilings(alone).assign(graph="without"),
    ]
    print_means(pd.concat(scores), ["family", "graph"])


def benchmark_forecasts(arguments):
    fits = load_fits(arguments, "real")
    scores, figures = score_forecasts(fits), [*FIGURES, "power law", "no gain"]
    print_means(scores, ["rows", "tables"], figures)
    print_means(scores, ["rows"], figures)
    whole = {fit.draw.problem: fit for fit in fits if fit.draw.row_count == MAX_ROWS}
    records = [
        describe_fit(fit, metric)
        | {
            "beating rate": loss < bounds.estimate - BEATING_MARGIN,
            "passing rate": loss < bounds.low,
        }
        for fit in fits
        if fit.draw.row_count == HEADLINE_ROW_COUNT
        for metric in fit.metrics
        for bounds in [bound_metric(metric, fit, LEVEL)]
        for loss in [metric.evaluate(whole[fit.draw.problem].out_of_fold, 0).loss]
    ]
    for keys in ["tables"], ["metric"]:
        print_means(pd.DataFrame(records), keys, ["beating rate", "passing rate"])


def benchmark_stability(arguments):
    """Print how far the scores move over ten seeds, in standard errors of the score reached."""
    print_header("table", "far end: deviation", "far end: range", "reached: range")
    figures = []
    for name in HELD_OUT:
        frame, y = load_population(arguments.directory, name, HEADLINE_ROW_COUNT)
        metric = "roc_auc" if count_classes(y) else "r2"
        studies = [create_study(frame, y, arguments.preset, rng=seed) for seed in range(10)]
        results = [study.ceiling(metric) for study in studies]
        scores = np.array([(result.interval.high, result.reached) for result in results])
        scores /= studies[0].learning_curve(metric).standard_errors[-1]
        figures.append([scores[:, 0].std(ddof=1), *np.ptp(scores, axis=0)])
        print_row(name, *figures[-1], float_format=".1f")
    print_row("mean", *np.mean(figures, axis=0), float_format=".1f")


def main():
    prefix = "benchmark_"
    jobs = {
        name.removeprefix(prefix): job for name, job in globals().items() if name.startswith(prefix)
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("job", choices=jobs)
    add_arguments(parser)
    arguments = parser.parse_args()
    jobs[arguments.job](arguments)


if __name__ == "__main__":
    main()
