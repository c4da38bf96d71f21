"""The two experiments of Noshad and Hero (ICASSP 2018): mean squared error against sample size."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import bayesfloor as bf

METHODS = {
    "1-NN": {"method": "knn"},
    "MST": {"method": "mst"},
    "WNN, t = 1..5": {"method": "wnn", "t": [1, 2, 3, 4, 5], "exponents": [1, 2, 3, 4]},
    "WNN, dense t": {"method": "wnn"},
    "ensemble": {},
}


def draw_identical_gaussians(rng, size):
    return rng.normal(size=(2, size, 4))


def make_robot_sampler(path):
    values = np.loadtxt(path, dtype=str, delimiter=",")
    turns = ("Slight-Right-Turn", "Sharp-Right-Turn")
    classes = [values[values[:, -1] == turn, :-1].astype(float) for turn in turns]
    return lambda rng, size: [rng.choice(rows, size, replace=False) for rows in classes]


def run_experiment(ax, title, draw, truth, sizes, trial_count):
    """Print and plot each method's error, unclipped, since the true values are 0 and 1."""
    rng, errors = np.random.default_rng(0), np.zeros((len(METHODS), len(sizes)))
    for j, size in enumerate(sizes):
        for x, y in (draw(rng, size) for _ in range(trial_count)):
            results = [
                bf.hp_divergence(x, y, space="raw", **options) for options in METHODS.values()
            ]
            errors[:, j] += [(result.unclipped - truth) ** 2 / trial_count for result in results]

    print(f"\n{title}\n\n| MSE at N = | {' | '.join(map(str, sizes))} | slope |")
    print(f"|{'---|' * (len(sizes) + 2)}")
    for name, row in zip(METHODS, errors, strict=True):
        slope = np.polyfit(np.log(sizes), np.log(row), 1)[0]
        print(f"| {name} | {' | '.join(f'{error:.1e}' for error in row)} | {slope:.2f} |")
        ax.loglog(sizes, row, "o-", label=name)
    ax.set(title=title, xlabel="N, rows in each sample", ylabel="mean squared error")
    ax.set_xticks(sizes, map(str, sizes))
    ax.set_xticks([], minor=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "robot", type=Path, help="sensor_readings_4.data or sensor_readings_24.data"
    )
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--plot", type=Path, default=Path("poster.png"))
    arguments = parser.parse_args()

    figure = Figure(figsize=(10, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    title, sizes = "Identical Gaussians, d = 4 (D = 0)", [100, 300, 1000, 3000]
    run_experiment(left, title, draw_identical_gaussians, 0, sizes, arguments.trials)
    title, sizes = f"Robot, {arguments.robot.stem} (D = 1)", [100, 200, 400, 800]
    run_experiment(right, title, make_robot_sampler(arguments.robot), 1, sizes, arguments.trials)
    figure.legend(*left.get_legend_handles_labels(), loc="outside right center")
    figure.savefig(arguments.plot, dpi=90)


if __name__ == "__main__":
    main()
