"""Measure the accuracy and the speed of the analyses.

python benches/analyses.py features [--tables DIRECTORY]
python benches/analyses.py flags --tables DIRECTORY
python benches/analyses.py labels | counts | regression | curves | speed
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bayesfloor as bf
from harness import measure_seconds, print_row


def draw_gaussians(rng, n, d, informative_count=2, distance=1.5, class_count=2):
    """Return classes whose consecutive means are `distance` apart in the informative columns."""
    labels = rng.integers(class_count, size=n)
    X = rng.normal(size=(n, d))
    X[:, :informative_count] += labels[:, None] * distance / np.sqrt(informative_count)
    return X, labels


def draw_rare_class(rng, n, d, informative_count, distance):
    labels = rng.random(n) < 0.02
    return rng.normal(size=(n, d)) + np.outer(
        labels, np.arange(d) < informative_count
    ) * distance / informative_count**0.5, labels


def draw_xor(rng, n, noise_count):
    """Return an XOR of unit Gaussians at (+-1.3, +-1.3), whose Bayes error is 0.175."""
    corners = rng.integers(2, size=(n, 2))
    X = rng.normal(size=(n, 2 + noise_count))
    X[:, :2] += 2.6 * corners - 1.3
    return X, corners[:, 0] ^ corners[:, 1]


def draw_chessboard(rng, n, noise_count):
    X = rng.random((n, 2 + noise_count))
    return X, (4 * X[:, :2]).astype(int).sum(axis=1) % 2


def make_subsampler(load):
    X, labels = load(return_X_y=True)

    def draw(rng, n):
        rows = rng.permutation(len(X))[:n]
        return X[rows], labels[rows]

    return draw


def benchmark_feature_selection(make_rngs, directory):
    problems = [
        ("XOR + 20 noise", 2, lambda rng: draw_xor(rng, 300, 20)),
        ("XOR + 20 noise", 2, lambda rng: draw_xor(rng, 2000, 20)),
        ("XOR + 1,000 noise", 2, lambda rng: draw_xor(rng, 2000, 1000)),
        ("4 x 4 chessboard + 20 noise", 2, lambda rng: draw_chessboard(rng, 2000, 20)),
        ("5 shifted + 45 noise", 5, lambda rng: draw_gaussians(rng, 4000, 50, 5, 2.0)),
        ("5 shifted by 1 + 1,995 noise", 5, lambda rng: draw_gaussians(rng, 200, 2000, 5, 5**0.5)),
        (
            "3 shifted by 1 + 17 noise, 2% class",
            3,
            lambda rng: draw_rare_class(rng, 4000, 20, 3, 3**0.5),
        ),
        ("200 noise", 0, lambda rng: draw_gaussians(rng, 300, 200, distance=0)),
        ("20 noise", 0, lambda rng: draw_gaussians(rng, 2000, 20, distance=0)),
    ]
    print("| columns | rows | true features found | no false positive | final estimate |")
    print("|---" * 5 + "|")
    for name, informative_count, draw in problems:
        true_positive_counts, has_no_false_positive, final_estimates = [], [], []
        for rng in make_rngs():
            X, labels = draw(rng)
            result = bf.select_features(X, labels)
            true_positive_counts.append(len(set(result.features) & set(range(informative_count))))
            has_no_false_positive.append(set(result.features) <= set(range(informative_count)))
            final_estimates.append([result.baseline, *result.estimate][-1])
        print_row(
            name,
            f"{len(X):,}",
            f"{np.mean(true_positive_counts):.2f} of {informative_count}",
            f"{np.mean(has_no_false_positive):.0%}",
            f"{np.mean(final_estimates):.3f}",
        )

    noise_tables = (draw_gaussians(rng, 300, 200, distance=0) for rng in make_rngs())
    upper_bounds = [bf.select_features(*data, min_features=5).upper[4] for data in noise_tables]
    print(
        f"\nupper bound after five forced steps on 300 x 200 of noise: {np.mean(upper_bounds):.3f}"
    )
    if directory:
        values = np.loadtxt(directory / "sensor_readings_4.data", str, delimiter=",")
        X, labels = values[:, :4].astype(float), values[:, 4]
        selection_counts = Counter(
            bf.select_features(X, labels, groups=None, rng=rng).features for rng in make_rngs()
        )
        print(f"robot, where front is 0 and left is 1: {dict(selection_counts)}")


def benchmark_label_flags(make_rngs, directory):
    """Compare the rows flagged on spambase with 5% of its labels flipped."""
    from cleanlab.filter import find_label_issues

    values = np.loadtxt(directory / "spambase.data", delimiter=",")
    X, truth, scores = values[:, :-1], values[:, -1].astype(int), defaultdict(list)
    models = {
        "logistic": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        "LightGBM": LGBMClassifier(n_jobs=1, verbose=-1),
    }
    estimated_counts, rare_class_rates = [], []
    for rng in make_rngs():
        flipped, folds = (
            rng.permutation(len(X)) < 0.05 * len(X),
            StratifiedKFold(5, shuffle=True, random_state=0),
        )
        noisy = truth ^ flipped
        result = bf.suspect_labels(X, noisy)
        masks = {"bayesfloor": result.scores > 0.5}
        for name, model in models.items():
            probabilities = cross_val_predict(model, X, noisy, cv=folds, method="predict_proba")
            masks[f"cleanlab, {name}"] = find_label_issues(noisy, probabilities, n_jobs=1)
        for name, is_flagged in masks.items():
            scores[name].append((flipped[is_flagged].mean(), is_flagged[flipped].mean()))
        estimated_counts.append(result.estimated_wrong)
        overlapping, labels = draw_rare_class(rng, 4000, 4, 4, rng.uniform(0.5, 3))
        rare_class_rates.append(
            np.mean(bf.suspect_labels(overlapping, labels).scores[labels] > 0.5)
        )
    print("| method | precision | recall |\n|---|---|---|")
    for name, figures in scores.items():
        print("| {} | {:.1%} | {:.1%} |".format(name, *np.mean(figures, axis=0)))
    print(
        f"\nestimated wrong: {min(estimated_counts)} to {max(estimated_counts)},",
        f"of {flipped.sum()} flipped",
    )
    print(f"maximum flagged fraction of a clean, overlapping 2% class: {max(rare_class_rates):.0%}")


def benchmark_label_ranking(make_rngs, _):
    from cleanlab.rank import get_label_quality_scores

    def make_cleanlab_scorer(model):
        def score(X, noisy):
            folds = StratifiedKFold(5, shuffle=True, random_state=0)
            probabilities = cross_val_predict(model, X, noisy, cv=folds, method="predict_proba")
            return -get_label_quality_scores(noisy, probabilities)

        return score

    rankers = {
        "bayesfloor": lambda X, noisy: bf.suspect_labels(X, noisy, groups=None).scores,
        "cleanlab, logistic": make_cleanlab_scorer(
            make_pipeline(StandardScaler(), LogisticRegression())
        ),
        "cleanlab, forest": make_cleanlab_scorer(RandomForestClassifier(random_state=0)),
    }
    print("| table | ranking | ROC AUC | minimum | average precision |\n|---|---|---|---|---|")
    for load in (load_digits, load_breast_cancer, load_wine):
        X, truth = load(return_X_y=True)
        class_count = truth.max() + 1
        for name, rank in rankers.items():
            aucs, precisions = [], []
            for rng in make_rngs():
                flipped = rng.permutation(len(X)) < 0.05 * len(X)
                scores = rank(
                    X, (truth + flipped * rng.integers(1, class_count, len(X))) % class_count
                )
                aucs.append(roc_auc_score(flipped, scores))
                precisions.append(average_precision_score(flipped, scores))
            figures = f"{np.mean(aucs):.4f} | {min(aucs):.4f} | {np.mean(precisions):.3f}"
            print(f"| {load.__name__.removeprefix('load_')} | {name} | {figures} |")


def benchmark_wrong_label_count(make_rngs, _):
    """Measure `estimated_wrong` and its interval, with and without flipped labels."""

    def draw_logistic(rng, slope, intercept=0):
        X = rng.normal(size=(3000, 5))
        return X, (slope * X[:, 0] + intercept + rng.logistic(size=3000) > 0).astype(int)

    def draw_softmax(rng):
        X = rng.normal(size=(3000, 5))
        return X, (X[:, :4] + rng.gumbel(size=(3000, 4))).argmax(axis=1)

    problems = [
        ("logistic, slope 0.5", 0, lambda rng: draw_logistic(rng, 0.5)),
        ("logistic, slope 1.5", 0, lambda rng: draw_logistic(rng, 1.5)),
        ("logistic, slope 1.5, a 10% class", 0, lambda rng: draw_logistic(rng, 1.5, -3)),
        ("softmax, 4 classes", 0, draw_softmax),
        ("Gaussians 6 sd apart", 0.02, lambda rng: draw_gaussians(rng, 3000, 5, distance=6)),
        ("Gaussians 6 sd apart", 0.3, lambda rng: draw_gaussians(rng, 3000, 5, distance=6)),
        (
            "5 Gaussians 6 sd apart",
            0.1,
            lambda rng: draw_gaussians(rng, 3000, 5, 2, 6, class_count=5),
        ),
        ("Gaussians 3 sd apart", 0.1, lambda rng: draw_gaussians(rng, 3000, 5, distance=3)),
        ("logistic, slope 2", 0.1, lambda rng: draw_logistic(rng, 2)),
    ]
    print("| labels | flipped | estimate | interval | coverage | includes 0 |")
    print("|---" * 6 + "|")
    for name, fraction, draw in problems:
        figures = []
        for rng in make_rngs():
            X, truth = draw(rng)
            class_count, flipped_count = truth.max() + 1, round(fraction * len(X))
            label_offsets = (rng.permutation(len(X)) < flipped_count) * rng.integers(
                1, class_count, len(X)
            )
            result = bf.suspect_labels(X, (truth + label_offsets) % class_count)
            low, high = result.interval
            figures.append(
                (result.estimated_wrong, low, high, low <= flipped_count <= high, low == 0)
            )
        row_format = "| {} | {} | {:,.0f} | {:,.0f} to {:,.0f} | {:.0%} | {:.0%} |"
        print(row_format.format(name, flipped_count, *np.mean(figures, axis=0)))


def benchmark_wrong_values(make_rngs, _):
    """Count the suspects in a clean numeric target, and with 2% of it shifted by 2 to 5 sd."""
    targets = {
        "Gaussian noise": lambda rng, x, z, noise: x + 0.3 * noise,
        "a floor, max(x + noise, 0)": lambda rng, x, z, noise: np.maximum(x + 0.3 * noise, 0),
        "a floor and a cap": lambda rng, x, z, noise: np.clip(x + 0.3 * noise, -0.5, 0.5),
        "30% zeros at random": lambda rng, x, z, noise: (rng.random(3000) > 0.3) * (10 + x + noise),
        "Poisson counts": lambda rng, x, z, noise: rng.poisson(np.exp(x - 1)).astype(float),
        "rounded": lambda rng, x, z, noise: np.round(2 * x + 0.1 * noise),
        "noise set by another column": lambda rng, x, z, noise: x + 0.2 * np.exp(z) * noise,
        "log-normal noise": lambda rng, x, z, noise: np.exp(x + 0.7 * noise),
    }
    print("| target | clean: suspects | clean: maximum | precision | recall | average precision |")
    print("|---" * 6 + "|")
    for name, draw in targets.items():
        clean_counts, figures = [], []
        for rng in make_rngs():
            X = rng.normal(size=(3000, 4))
            y = draw(rng, X[:, 0], X[:, 1], rng.normal(size=3000))
            clean_counts.append(len(bf.suspect_labels(X, y, target="numeric").suspects))
            is_wrong = rng.permutation(3000) < 60
            y[is_wrong] += rng.choice([-1, 1], 60) * rng.uniform(2, 5, 60) * y.std()
            result = bf.suspect_labels(X, y, target="numeric")
            average_precision = average_precision_score(is_wrong, result.scores)
            figures.append(
                (is_wrong[result.suspects].sum(), len(result.suspects), average_precision)
            )
        true_positives, flagged, average_precision = np.mean(figures, axis=0)
        precision = f"{true_positives / flagged:.0%}" if flagged else ""
        clean = f"{np.mean(clean_counts):,.1f} | {max(clean_counts):,}"
        print_row(name, clean, precision, f"{true_positives / 60:.0%}", f"{average_precision:.2f}")


def benchmark_learning_curve(make_rngs, _):
    problems = [
        ("2-d Gaussians", 5000, lambda rng, n: draw_gaussians(rng, n, 2)),
        ("2-d Gaussians", 500, lambda rng, n: draw_gaussians(rng, n, 2)),
        ("noise, d = 10", 1000, lambda rng, n: draw_gaussians(rng, n, 10, distance=0)),
        ("digits", 300, make_subsampler(load_digits)),
        ("Gaussians, d = 300", 500, lambda rng, n: draw_gaussians(rng, n, 300, 300, 3.0)),
    ]
    print("| data | rows | levelled off | still falling | cannot tell |\n|---|---|---|---|---|")
    for name, n, draw in problems:
        verdict_counts = Counter(bf.learning_curve(*draw(rng, n)).verdict for rng in make_rngs())
        counts = " | ".join(
            str(verdict_counts[v]) for v in ("levelled off", "still falling", "cannot tell")
        )
        print(f"| {name} | {n:,} | {counts} |")


def benchmark_speed(make_rngs, _):
    rng, sizes = next(make_rngs()), (1000, 10_000, 100_000)
    cases = [
        (bf.class_overlap, 8, 10),
        (bf.class_overlap, 8, 100),
        (bf.select_features, 20, 2),
        (bf.select_features, 500, 2),
        (bf.suspect_labels, 8, 2),
        (bf.learning_curve, 8, 2),
    ]
    bf.suspect_labels(*draw_gaussians(rng, 100, 2))  # loads scikit-learn
    print("| function | columns | classes |", *(f"{n:,} rows |" for n in sizes))
    print("|---" * (3 + len(sizes)) + "|")
    for function, d, class_count in cases:
        times = (
            measure_seconds(
                function, *draw_gaussians(rng, n, d, class_count=class_count), repeats=1
            )
            for n in sizes
        )
        print(f"| `{function.__name__}` | {d} | {class_count} |", *(f"{t:.2g} s |" for t in times))


def main():
    benchmarks = {
        "features": benchmark_feature_selection,
        "flags": benchmark_label_flags,
        "labels": benchmark_label_ranking,
        "counts": benchmark_wrong_label_count,
        "regression": benchmark_wrong_values,
        "curves": benchmark_learning_curve,
        "speed": benchmark_speed,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--tables", type=Path, help="a directory with the UCI robot and spambase tables"
    )
    options = parser.parse_args()

    def make_rngs():
        return (np.random.default_rng([options.seed, draw]) for draw in range(options.draws))

    benchmarks[options.benchmark](make_rngs, options.tables)


if __name__ == "__main__":
    main()
