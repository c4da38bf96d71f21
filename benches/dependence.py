"""Measure the results on dependent rows, and the overhead of detecting dependence.

python benches/dependence.py hidden | given | false-positives | independent | cost [--draws N]
python benches/dependence.py tables --tables DIRECTORY
"""

import argparse
import time
from functools import partial

import numpy as np
from scipy.stats import norm

import bayesfloor as bf
import dependence_problems as problems

bayes_error = partial(bf.bayes_error, n_jobs=1)


def make_rngs(arguments):
    return [np.random.default_rng(seed) for seed in range(arguments.draws)]


def is_covered(result, truth):
    # The sample's classes are not exactly balanced, so its baseline can be below `truth`.
    return result.interval.low <= truth and min(truth, result.baseline) <= result.interval.high


def draw_with_identifier(rng):
    X, labels, subject = problems.draw_subjects(rng)
    order = rng.permutation(len(X))
    return np.c_[rng.permutation(40)[subject], X][order], labels[order]


def benchmark_undeclared(arguments):
    """Run with default options on tables whose labels are unpredictable for new groups or times."""
    cases = {
        "40 subjects x 15 rows": lambda rng: problems.draw_subjects(rng)[:2],
        "the same, shuffled, with an unnamed identifier": draw_with_identifier,
        "a time series": problems.draw_labelled_series,
        "duplicates with jitter of 0.001": problems.draw_jittered_duplicates,
        "a float32 round trip": problems.draw_float32_duplicates,
        "SMOTE from 50 rows to 1,000": problems.draw_smote,
    }
    print(
        "| input | `groups=None` | default | coverage | 65% is reachable |\n|---|---|---|---|---|"
    )
    for name, draw in cases.items():
        records = []
        for rng in make_rngs(arguments):
            table = draw(rng)
            result = bayes_error(*table)
            independent_estimate = result.doubts[0].error if result.doubts else result.estimate
            reachable = result.verdict(0.65) == "reachable"
            records.append(
                (independent_estimate, result.estimate, is_covered(result, 0.5), reachable)
            )
        independent_estimate, estimate, coverage, reachable_rate = np.mean(records, axis=0)
        print(
            f"| {name} | {independent_estimate:.3f} | {estimate:.3f} |",
            f"{coverage:.0%} | {reachable_rate:.0%} |",
            flush=True,
        )


def benchmark_declared(arguments):
    """Print the coverage with `groups` or `time`, for a Bayes error of 0.159."""

    def estimate_grouped(group_count, rows, label_by_row, rng):
        X, labels, subject = problems.draw_subjects(
            rng, group_count, rows, 4, 0.5, 2.0, label_by_row
        )
        return bayes_error(X, labels, groups=subject)

    def estimate_series(rng):
        X, labels = problems.draw_labelled_series(rng, shift=2.0)
        return bayes_error(X, labels, time=np.arange(len(X)))

    cases = {
        f"{group_count:,} groups of {rows}, labels by {level}": partial(
            estimate_grouped, group_count, rows, level == "row"
        )
        for group_count, rows in [(20, 30), (200, 5), (2000, 2)]
        for level in ("subject", "row")
    }
    print("| problem | estimate | interval | coverage |\n|---|---|---|---|")
    for name, run in (cases | {"a time series": estimate_series}).items():
        results = [run(rng) for rng in make_rngs(arguments)]
        rows = [
            (result.estimate, *result.interval, is_covered(result, norm.cdf(-1)))
            for result in results
        ]
        estimate, low, high, coverage = np.mean(rows, axis=0)
        print(f"| {name} | {estimate:.3f} | {low:.3f} to {high:.3f} | {coverage:.0%} |", flush=True)


def benchmark_false_positives(arguments):
    """Count false positives of the two-sample test at the 1% level."""
    test = partial(bf.two_sample_test, n_jobs=1)

    def run_on_halves(rng, **options):
        return test(*np.split(problems.draw_ar1_series(rng, 2000), 2), **options)

    def run_on_groups(count, rows, label_by_row, rng):
        X, sample, subject = problems.draw_subjects(
            rng, count, rows, 4, 0.5, label_by_row=label_by_row
        )
        table = np.c_[subject, X]
        return test(table[sample == 0], table[sample == 1], groups=0)

    cases = {
        "halves of an AR(1) series, `groups=None`": partial(run_on_halves, groups=None),
        "the same, by default": run_on_halves,
        "the same, with `time`": partial(run_on_halves, time=np.arange(2000)),
    } | {
        f"{count:,} groups, assigned by {level}": partial(
            run_on_groups, count, rows, level == "row"
        )
        for count, rows in [(20, 30), (2000, 2)]
        for level in ("subject", "row")
    }
    print("| samples | false positives |\n|---|---|")
    for name, run in cases.items():
        count = sum(run(rng).pvalue <= 0.01 for rng in make_rngs(arguments))
        print(f"| {name} | {count} of {arguments.draws} |", flush=True)


def benchmark_independent(arguments):
    """Count how often independent rows, in any order, get the result of ``groups=None``."""
    print("| rows | shuffled | sorted by the label | sorted by a column |\n|---|---|---|---|")
    for kind in problems.KINDS:
        unchanged_counts = np.zeros(3, int)
        for rng in make_rngs(arguments):
            X, labels = problems.draw_independent(rng, kind)
            for index, key in enumerate([np.arange(len(X)), labels, rng.choice(X.T)]):
                order = np.argsort(key, kind="stable")
                result = bayes_error(X[order], labels[order], space=arguments.space)
                unchanged_counts[index] += all(doubt.cause == "left_out" for doubt in result.doubts)
        print(
            f"| {kind} |",
            *(f"{count} of {arguments.draws} |" for count in unchanged_counts),
            flush=True,
        )


def benchmark_tables(arguments):
    """Run with default options on public tables, in file order."""
    print(
        "| table | `groups=None` | estimate | upper | interval | cause |\n|---|---|---|---|---|---|"
    )
    for name in arguments.only or problems.TABLES:
        result = bayes_error(*problems.load_table(arguments.tables, name))
        independent_estimate = result.doubts[0].error if result.doubts else result.estimate
        low, high = result.interval
        print(
            f"| {name} | {independent_estimate:.3f} | {result.estimate:.3f} | {result.upper:.3f} |",
            f"{low:.3f} to {high:.3f} | {', '.join(doubt.cause for doubt in result.doubts)} |",
            flush=True,
        )


def benchmark_overhead(arguments):
    """Print the CPU time that detection adds on independent rows, as the minimum over draws."""
    print("| call | rows x columns | `groups=None` | added |\n|---|---|---|---|")
    for function, sizes in [
        (bf.bayes_error, [(1000, 10), (5000, 20), (50_000, 20)]),
        (bf.hp_divergence, [(2000, 4), (20_000, 4), (200_000, 4)]),
    ]:
        for row_count, column_count in sizes:
            X, labels = problems.draw_noise(np.random.default_rng(0), row_count, column_count)
            X[:, 0] += labels
            data = (X, labels) if function is bf.bayes_error else (X[labels == 0], X[labels == 1])
            min_seconds = {None: np.inf, "auto": np.inf}
            for groups in [*min_seconds] * arguments.draws:
                start = time.process_time()
                function(*data, groups=groups, n_jobs=1)
                min_seconds[groups] = min(min_seconds[groups], time.process_time() - start)
            print(
                f"| `{function.__name__}` | {row_count:,} x {column_count} |",
                f"{min_seconds[None] * 1e3:,.1f} ms |",
                f"{min_seconds['auto'] / min_seconds[None] - 1:.0%} |",
                flush=True,
            )


if __name__ == "__main__":
    benchmarks = {
        "hidden": benchmark_undeclared,
        "given": benchmark_declared,
        "false-positives": benchmark_false_positives,
        "independent": benchmark_independent,
        "tables": benchmark_tables,
        "cost": benchmark_overhead,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--space", default="auto")
    parser.add_argument("--tables", help="a directory of public data sets")
    parser.add_argument("--only", nargs="+", choices=problems.TABLES)
    arguments = parser.parse_args()
    benchmarks[arguments.benchmark](arguments)
