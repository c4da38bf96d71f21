"""Compare estimates and intervals with known answers.

python benches/accuracy.py divergence --families standard --rows 1000 8000
python benches/accuracy.py rate
python benches/accuracy.py bayes --families held-out --rows 4000
"""

import argparse

import numpy as np

import bayesfloor as bf
from accuracy_problems import HELD_OUT, STANDARD, VARIED
from accuracy_sharp import SHARP, SHARP_HELD_OUT
from harness import print_header, print_row

FAMILIES = {
    "standard": STANDARD,
    "varied": VARIED,
    "held-out": HELD_OUT,
    "sharp": SHARP,
    "sharp-held-out": SHARP_HELD_OUT,
}
ESTIMATORS = {
    "1-NN": {"method": "knn"},
    "mst": {"method": "mst"},
    "wnn": {"method": "wnn"},
    "default": {},
    "auto": {"space": "auto"},
}
CRITICAL_VALUE = 1.96
# The "ruled out" column counts "out of reach" verdicts at this margin above the best accuracy.
OUT_OF_REACH_MARGIN = 0.08


def compute_geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def format_coverage(results, truth):
    return f"{np.mean([r.interval.low <= truth <= r.interval.high for r in results]):.0%}"


def estimate_divergences(problem, row_count, draw_count, estimator):
    samples = (problem.sample(row_count, seed) for seed in range(draw_count))
    return [bf.hp_divergence(x[y == 0], x[y == 1], **ESTIMATORS[estimator]) for x, y in samples]


def compute_mse(results, truth):
    return float(np.mean([(r.estimate - truth) ** 2 for r in results]))


def benchmark_divergence(problems, options):
    """Print the MSE of 1-NN over each estimator's, the coverage, and the width over 3.92 RMSE."""
    names = options.estimators
    print_header(
        "problem", "rows", "1-NN RMSE", *[f"{name}: gain, coverage, width" for name in names]
    )
    gains = {name: [] for name in names}
    for row_count in options.rows:
        for problem in (p for p in problems if len(p.distributions) == 2):
            truth, cells = problem.divergence, []
            baseline_mse = compute_mse(
                estimate_divergences(problem, row_count, options.draws, "1-NN"), truth
            )
            for name in names:
                results = estimate_divergences(problem, row_count, options.draws, name)
                mse = max(compute_mse(results, truth), 1e-12)
                width = np.mean([r.interval.high - r.interval.low for r in results])
                gains[name].append(baseline_mse / mse)
                relative_width = width / (2 * CRITICAL_VALUE * mse**0.5)
                coverage = format_coverage(results, truth)
                cells.append(f"{baseline_mse / mse:.3g}, {coverage}, {relative_width:.2f}")
            print_row(problem.name, row_count, baseline_mse**0.5, *cells)
    print_row("geometric mean", "", "", *[compute_geometric_mean(gains[name]) for name in names])
    print_row("minimum", "", "", *[min(gains[name]) for name in names])


def benchmark_convergence_rate(problems, options):
    """Print the slope of log MSE on log n, in at most 8 dimensions. O(1/n) is -1."""
    names = ["1-NN", *options.estimators]
    print_header("problem", *names)
    slopes = []
    for problem in problems:
        if len(problem.distributions) == 2 and problem.sample(100, 0)[0].shape[1] <= 8:
            errors = [
                [
                    compute_mse(
                        estimate_divergences(problem, n, options.draws, name), problem.divergence
                    )
                    for name in names
                ]
                for n in options.rows
            ]
            slopes.append(np.polyfit(np.log(options.rows), np.log(errors), 1)[0])
            print_row(problem.name, *slopes[-1])
    print_row("mean", *np.mean(slopes, axis=0))


def benchmark_bayes_error(problems, options):
    """Print the estimate's error, and the coverage and width of the interval."""
    print_header(
        "problem", "rows", "truth", "bias", "MAE", "upper", "coverage", "width", "ruled out"
    )
    for row_count in options.rows:
        errors, coverages, widths = [], [], []
        for problem in problems:
            truth, seeds = problem.bayes_error, range(options.draws)
            samples = (problem.sample(row_count, seed) for seed in seeds)
            results = [
                bf.bayes_error(*sample, space=options.space, n_jobs=options.jobs)
                for sample in samples
            ]
            deviations = np.array([r.estimate - truth for r in results])
            errors.append(np.abs(deviations).mean())
            coverages.append(np.mean([r.interval.low <= truth <= r.interval.high for r in results]))
            widths.append(np.mean([r.interval.high - r.interval.low for r in results]))
            upper = np.mean([r.upper for r in results])
            ruled_out = np.mean([r.interval.low > truth - OUT_OF_REACH_MARGIN for r in results])
            figures = (
                f"{truth:.3f}",
                f"{deviations.mean():+.4f}",
                f"{errors[-1]:.4f}",
                f"{upper:.3f}",
            )
            ruled_out = f"{ruled_out:.0%}" if truth > OUT_OF_REACH_MARGIN else ""
            print_row(
                problem.name,
                row_count,
                *figures,
                f"{coverages[-1]:.0%}",
                f"{widths[-1]:.3f}",
                ruled_out,
            )
        means = f"{np.mean(errors):.4f}", "", f"{np.mean(coverages):.0%}", f"{np.mean(widths):.3f}"
        print_row("mean", row_count, "", "", *means, "")


def main():
    benchmarks = {
        "divergence": benchmark_divergence,
        "rate": benchmark_convergence_rate,
        "bayes": benchmark_bayes_error,
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=["standard"])
    parser.add_argument("--only", default="", help="run the problems whose names contain this")
    parser.add_argument("--rows", nargs="+", type=int, default=[1000, 8000])
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--estimators", nargs="+", choices=ESTIMATORS, default=["default"])
    parser.add_argument("--space", default="auto", help="for the bayes benchmark")
    parser.add_argument("--jobs", type=int, help="threads for the bayes benchmark")
    options = parser.parse_args()
    problems = [p for family in options.families for p in FAMILIES[family]]
    benchmarks[options.benchmark]([p for p in problems if options.only in p.name], options)


if __name__ == "__main__":
    main()
