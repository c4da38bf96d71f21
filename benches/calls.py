"""Measure how the time of default calls grows with the row count, on tables not used for tuning.

python benches/calls.py            # small and large tables
python benches/calls.py --huge     # 100,000 against 1,000,000 rows of 128 columns
"""

import argparse

import numpy as np
import pandas as pd

import bayesfloor as bf
from accuracy_tables import measure_call
from harness import print_header, print_row

CALLS = {
    "bayes_error": bf.bayes_error,
    "hp_divergence": lambda X, y: bf.hp_divergence(X[y == 0], X[y == 1]),
    "class_overlap": lambda X, y: bf.class_overlap(X, y + 2 * (np.arange(len(y)) % 2)),
}


def make_numeric_sampler(column_count):
    def draw(rng, y):
        return (
            rng.standard_normal((len(y), column_count), np.float32) + y[:, None] / column_count**0.5
        )

    return draw


def draw_mixed(rng, y):
    categoricals = {f"kind {k}": pd.Categorical(rng.integers(k + y)) for k in (3, 5, 12, 40)}
    return pd.DataFrame(make_numeric_sampler(4)(rng, y)).add_prefix("x").assign(**categoricals)


def draw_high_cardinality(rng, y):
    return pd.DataFrame({"product": pd.Categorical(rng.integers(2500 + 500 * y))})


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--huge", action="store_true")
    is_huge, rng = parser.parse_args().huge, np.random.default_rng(0)
    tables = {
        "4 numbers": (make_numeric_sampler(4), 200),
        "40 numbers": (make_numeric_sampler(40), 30_000),
        "4 numbers, 4 categories": (draw_mixed, 10_000),
        "3,000 categories": (draw_high_cardinality, 10_000),
    }
    print_header("table", "rows", *[f"{name}: s, at 10x the rows" for name in CALLS])
    for name, (draw, row_count) in (
        {"128 numbers": (make_numeric_sampler(128), 100_000)} if is_huge else tables
    ).items():
        labels = [rng.integers(2, size=size) for size in (row_count, 10 * row_count)]
        samples = [(draw(rng, y), y) for y in labels]
        times = [[measure_call(call, *sample) for sample in samples] for call in CALLS.values()]
        print_row(
            name,
            f"{row_count:,}",
            *[
                f"{small_seconds:.3g}, {large_seconds / small_seconds:.1f}x"
                for small_seconds, large_seconds in times
            ],
        )
    y = np.arange(10_000) % 1000
    X = 2 * rng.normal(size=(1000, 8))[y] + rng.normal(size=(len(y), 8))
    print(
        f"class_overlap, 1,000 classes, 10,000 rows: {measure_call(bf.class_overlap, X, y):.2g} s"
    )


if __name__ == "__main__":
    main()
