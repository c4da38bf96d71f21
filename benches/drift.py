"""`Reference` beside Evidently's default drift check and a LightGBM classifier test.

python benches/drift.py faults DIRECTORY [--tools bayesfloor LightGBM Evidently] [--draws 10]
python benches/drift.py speed DIRECTORY [--tools ...]
python benches/drift.py growth
python benches/drift.py coverage [--draws 20]
python benches/drift.py series [--draws 100]

DIRECTORY holds the tables of drift_faults.py. Evidently 0.7 needs pandas 2.
"""

import argparse
import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import signal, stats

import bayesfloor as bf
import harness
from drift_faults import FAULTS, FILES, NULL_BATCHES, read_table
from drift_problems import PROBLEMS
from harness import measure_seconds, print_header

REFERENCE_ROWS, BATCH_ROWS = 4000, 500
LEVEL = 0.05
NULL_DRAWS_PER_DRAW = 4

print_row = partial(harness.print_row, float_format=".2f")


class Detection(NamedTuple):
    score: float
    """Higher for stronger evidence of drift."""
    is_rejected: bool
    """The tool's own decision: at `LEVEL`, if it takes one."""
    first_column: str | None


def make_bayesfloor_check(reference, n_jobs, with_divergence=False):
    fitted = bf.Reference(reference, n_jobs=n_jobs)

    def check_batch(batch):
        result = fitted.compare(batch)
        if with_divergence:
            assert result.divergence >= 0
        return Detection(-result.pvalue, result.pvalue <= LEVEL, next(iter(result.differing), None))

    return check_batch


def make_lightgbm_check(reference, n_jobs):
    """Fit default LightGBM to tell the samples apart, and test its ranking of held-out rows."""
    from lightgbm import LGBMClassifier

    def check_batch(batch):
        pooled = pd.concat([reference, batch], ignore_index=True)
        pooled = pooled.astype(dict.fromkeys(pooled.select_dtypes(exclude="number"), "category"))
        is_new, fold = np.arange(len(pooled)) >= len(reference), np.arange(len(pooled)) % 2 == 0
        scores, gains = np.empty(len(pooled)), 0
        for train in fold, ~fold:
            model = LGBMClassifier(n_jobs=n_jobs, verbose=-1, importance_type="gain")
            scores[~train] = model.fit(pooled[train], is_new[train]).predict_proba(pooled[~train])[
                :, 1
            ]
            gains += model.feature_importances_
        pvalue = stats.mannwhitneyu(scores[is_new], scores[~is_new], alternative="greater").pvalue
        return Detection(-pvalue, pvalue <= LEVEL, pooled.columns[np.argmax(gains)])

    return check_batch


def make_evidently_check(reference, n_jobs):
    """Run the default preset. Reject if any column drifts, not only if half of them do."""
    os.environ["DO_NOT_TRACK"] = "1"
    from evidently import Report
    from evidently.presets import DataDriftPreset

    def check_batch(batch):
        report = Report([DataDriftPreset()]).run(current_data=batch, reference_data=reference)
        # With over 1,000 reference rows, each value is a distance.
        relative_distances = {
            metric["config"]["column"]: metric["value"] / metric["config"]["threshold"]
            for metric in report.dict()["metrics"]
            if "column" in metric["config"]
        }
        top_column = max(relative_distances, key=relative_distances.get)
        return Detection(
            relative_distances[top_column], relative_distances[top_column] >= 1, top_column
        )

    return check_batch


TOOLS = {
    "bayesfloor": make_bayesfloor_check,
    "LightGBM": make_lightgbm_check,
    "Evidently": make_evidently_check,
}


def run_trials(tool, table, draw_count, seed):
    """Yield each case's name, the column that was changed, and the tool's `Detection`."""
    for draw in range(draw_count):
        rng = np.random.default_rng([seed, draw])
        shuffled = table.sample(frac=1, random_state=rng)
        reference, remainder = shuffled[:REFERENCE_ROWS], shuffled[REFERENCE_ROWS:]
        check_batch = tool(reference, 1)
        for _ in range(NULL_DRAWS_PER_DRAW):
            yield "no fault", None, check_batch(remainder.sample(BATCH_ROWS, random_state=rng))
        for name, make_batch in NULL_BATCHES.items():
            yield (
                name,
                None,
                check_batch(
                    make_batch(reference, remainder.sample(BATCH_ROWS, random_state=rng), rng)
                ),
            )
        for name, fault in FAULTS.items():
            batch = remainder.sample(BATCH_ROWS, random_state=rng)
            yield name, fault(batch, rng), check_batch(batch)


def benchmark_faults(options):
    """Print the power at a threshold that 5% of each table's fault-free batches exceed."""
    for tool in options.tools:
        frames = []
        for name in options.tables:
            table = read_table(options.directory, name)
            runs = run_trials(TOOLS[tool], table, options.draws or 10, options.seed)
            runs = pd.DataFrame({"case": c, "column": j, **a._asdict()} for c, j, a in runs)
            threshold = runs.score[runs.case == "no fault"].quantile(1 - LEVEL)
            frames.append(
                runs.assign(
                    power=runs.score > threshold, is_named_first=runs.first_column == runs.column
                )
            )
        runs = pd.concat(frames)
        print_header(tool, "draws", "rejection rate", "power", "right column first")
        for case, case_runs in [
            *runs.groupby("case", sort=False),
            ("mean", runs[runs.column.notna()]),
        ]:
            is_faulty = case_runs.column.notna().all()
            power = (
                (case_runs.power.mean(), case_runs.is_named_first.mean()) if is_faulty else ("", "")
            )
            print_row(case, str(len(case_runs)), case_runs.is_rejected.mean(), *power)
        print()


def benchmark_speed(options):
    """Time a decision with its columns, as the peers give, and then with the divergence too."""
    tools = {name: TOOLS[name] for name in options.tools}
    if "bayesfloor" in tools:
        tools["bayesfloor, with the divergence"] = partial(
            make_bayesfloor_check, with_divergence=True
        )
    print_header("reference", "batch", *tools)
    rng = np.random.default_rng(options.seed)
    tables = {name: read_table(options.directory, name) for name in options.tables}
    tables["Gaussian"] = pd.DataFrame(rng.normal(size=(301_000, 6))).rename(columns=str)
    for name, table in tables.items():
        table = table.sample(frac=1, random_state=rng)
        reference, batch = table[1000:], table[:1000].copy()
        FAULTS["x 100 in 3%"](batch, rng)
        checks = (tool(reference, os.cpu_count()) for tool in tools.values())
        times = (f"{1000 * measure_seconds(check_batch, batch):,.0f} ms" for check_batch in checks)
        print_row(f"{name}, {len(reference):,} x {table.shape[1]}", f"{len(batch):,}", *times)


def benchmark_growth(options):
    rng = np.random.default_rng(options.seed)
    print_header(
        "reference x 6", "Reference()", "compare", "with the divergence", "two_sample_test"
    )
    batch = rng.normal(size=(1000, 6))
    for row_count in 30_000, 300_000:
        compare = bf.Reference(x := rng.normal(size=(row_count, 6))).compare
        times = (
            measure_seconds(bf.Reference, x, repeats=1),
            measure_seconds(compare, batch, repeats=5),
            measure_seconds(lambda compare=compare: compare(batch).divergence, repeats=5),
            measure_seconds(bf.two_sample_test, x, batch),
        )
        print_row(f"{row_count:,}", *(f"{1000 * seconds:,.0f} ms" for seconds in times))

    def draw_mixed(n):
        levels = {f"c{j}": pd.Categorical(rng.integers(8, size=n)) for j in range(4)}
        return pd.DataFrame(rng.normal(size=(n, 4))).rename(columns=str).assign(**levels)

    def draw_high_cardinality(n):
        return pd.DataFrame({"c": pd.Categorical(rng.integers(3000, size=n))})

    shapes = [
        ("40 columns", lambda n: rng.normal(size=(n, 40)), 30_000),
        ("4 numbers, 4 categories", draw_mixed, 10_000),
        ("3,000 categories", draw_high_cardinality, 10_000),
        ("128 columns", lambda n: rng.standard_normal((n, 128), np.float32), 100_000),
    ]
    print()
    print_header("two_sample_test", "rows", "seconds", "with 10x the rows", "ratio")
    for name, draw, row_count in shapes:
        samples = ((draw(n // 2), draw(n // 2)) for n in (row_count, 10 * row_count))
        small_seconds, large_seconds = (
            measure_seconds(bf.two_sample_test, *pair, repeats=1) for pair in samples
        )
        print_row(
            name, f"{row_count:,}", small_seconds, large_seconds, large_seconds / small_seconds
        )


def benchmark_coverage(options):
    """Print the coverage of a known divergence, with the two samples weighted equally."""
    print_header("difference", "rows", "true", "Reference", "coverage", "hp_divergence", "coverage")
    rng = np.random.default_rng(options.seed)
    for name, problem in PROBLEMS.items():
        for n, m in (2000, 2000), (5000, 500), (5000, 50):
            reference_results, direct_results = [], []
            for _ in range(options.draws or 20):
                x, y = problem.draw(rng, n, m)
                result = bf.Reference(x, n_jobs=1).compare(y)
                reference_results.append((result.divergence, *result.interval))
                result = bf.hp_divergence(x, y, priors="balanced", n_jobs=1)
                direct_results.append((result.estimate, *result.interval))
            truth, cells = problem.divergence, []
            for estimate, low, high in (
                np.transpose(reference_results),
                np.transpose(direct_results),
            ):
                cells += [f"{estimate.mean():.3f}", np.mean((low <= truth) & (truth <= high))]
            print_row(name, f"{n:,} + {m:,}", f"{truth:.3f}", *cells)


def benchmark_dependence(options):
    """Print the rejection rate at 1% on dependent rows, stationary and with  y shifted."""
    rng = np.random.default_rng(options.seed)

    def draw_series_halves(n, m, d, rho, **test_options):
        noise = rng.normal(size=(n + m + 100, d)) * np.sqrt(1 - rho**2)
        rows = signal.lfilter([1], [1, -rho], noise, axis=0)[100:]
        return rows[:n], rows[n:], test_options

    def draw_subjects(x_sizes, y_sizes, shared_count=0):
        """Draw subjects of these sizes, `shared_count` of them in both samples."""
        x_groups = np.repeat(np.arange(len(x_sizes)), x_sizes)
        y_groups = np.repeat(np.arange(len(y_sizes)), y_sizes) + len(x_sizes) - shared_count
        effects = rng.normal(size=(y_groups.max() + 1, 3))
        x, y = (0.8 * effects[g] + 0.6 * rng.normal(size=(len(g), 3)) for g in (x_groups, y_groups))
        return x, y, {"groups": (x_groups, y_groups)}

    cases = {
        "AR(1), 0.9, 100 + 100 x 2": lambda: draw_series_halves(100, 100, 2, 0.9),
        "AR(1), 0.9, 300 + 300 x 1": lambda: draw_series_halves(300, 300, 1, 0.9),
        "AR(1), 0.9, 1,000 + 1,000 x 3": lambda: draw_series_halves(1000, 1000, 3, 0.9),
        "the same, with time=": lambda: draw_series_halves(
            1000, 1000, 3, 0.9, time=np.arange(2000)
        ),
        "AR(1), 0.9, 4,000 + 400 x 3": lambda: draw_series_halves(4000, 400, 3, 0.9),
        "AR(1), 0.5, 1,000 + 1,000 x 3": lambda: draw_series_halves(1000, 1000, 3, 0.5),
        "10 + 10 groups of 30": lambda: draw_subjects([30] * 10, [30] * 10),
        "1,000 + 1,000 groups of 2": lambda: draw_subjects([2] * 1000, [2] * 1000),
        "200 groups of 5 + 10 of 100": lambda: draw_subjects([5] * 200, [100] * 10),
        "40 + 40 groups of 15, 20 in both": lambda: draw_subjects([15] * 40, [15] * 40, 20),
    }
    print_header("rows", "stationary", "shifted by 1 sd")
    for name, draw in cases.items():
        pvalues = [
            [bf.two_sample_test(x, y + shift, **test_options, n_jobs=1).pvalue for shift in (0, 1)]
            for x, y, test_options in (draw() for _ in range(options.draws or 100))
        ]
        print_row(name, *np.mean(np.array(pvalues) <= 0.01, axis=0).tolist())


def main():
    benchmarks = {
        "faults": benchmark_faults,
        "speed": benchmark_speed,
        "growth": benchmark_growth,
        "coverage": benchmark_coverage,
        "series": benchmark_dependence,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("directory", type=Path, nargs="?")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--tables", nargs="+", choices=FILES, default=list(FILES))
    parser.add_argument("--draws", type=int)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    benchmarks[options.benchmark](options)


if __name__ == "__main__":
    main()
