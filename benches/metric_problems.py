"""Problems whose best possible predictions are known, so that any metric's ceiling is too."""

import numpy as np
from scipy.special import expit
from sklearn import metrics

PRECISION, MISS_COST = 0.5, 10
TRUTH_ROW_COUNT = 200_000


def make_gaussian_sampler(distance, d):
    """Draw unit Gaussians whose means are `distance` apart."""

    def draw(rng, n, prevalence):
        y = rng.random(n) < prevalence
        X = rng.normal(size=(n, d)) + np.outer(y, np.full(d, distance / d**0.5))
        log_ratio = X.sum(axis=1) * distance / d**0.5 - distance**2 / 2
        return X, y, expit(log_ratio + np.log(prevalence / (1 - prevalence)))

    return draw


def draw_unequal_variances(rng, n, prevalence):
    """Draw Gaussians whose positive class has twice the standard deviation in 3 of 8 columns."""
    y = rng.random(n) < prevalence
    X = rng.normal(size=(n, 8))
    X[y, :3] *= 2
    log_ratio = 3 / 8 * np.square(X[:, :3]).sum(axis=1) - 3 * np.log(2)
    return X, y, expit(log_ratio + np.log(prevalence / (1 - prevalence)))


def draw_noisy_ball(rng, n, prevalence):
    """Apply a sharp rule in two columns of five, which holds for 80% of the positives."""
    X = rng.uniform(-1, 1, (n, 5))
    is_inside = np.square(X[:, :2]).sum(axis=1) < prevalence * 4 / np.pi
    probabilities = np.where(is_inside, 0.8, 0.2 * prevalence / (1 - prevalence))
    return X, rng.random(n) < probabilities, probabilities


def draw_noise(rng, n, prevalence):
    return rng.normal(size=(n, 5)), rng.random(n) < prevalence, np.full(n, prevalence)


CLASSIFICATION = {
    "Gaussians, d = 4": make_gaussian_sampler(2, 4),
    "Gaussians, d = 20": make_gaussian_sampler(2.5, 20),
    "spread, d = 8": draw_unequal_variances,
    "noisy ball, d = 5": draw_noisy_ball,
    "noise, d = 5": draw_noise,
}


def compute_expected_scores(probabilities, predictions=None):
    """Return the expected scores of `predictions` (by default, of the true `probabilities`)."""
    # Break ties, since the optimal rule may flag only some of the tied rows.
    predictions = (probabilities if predictions is None else predictions) * np.linspace(
        1 - 1e-9, 1, len(probabilities)
    )
    y, p = np.repeat([0, 1], len(probabilities)), np.tile(predictions, 2)
    weighting = {"sample_weight": np.r_[1 - probabilities, probabilities]}
    precision, recall, _ = metrics.precision_recall_curve(y, p, **weighting)
    flagged = predictions > 1 / (1 + MISS_COST)
    return {
        "accuracy": metrics.accuracy_score(y, p > 0.5, **weighting),
        "balanced_accuracy": metrics.balanced_accuracy_score(
            y, p > probabilities.mean(), **weighting
        ),
        "roc_auc": metrics.roc_auc_score(y, p, **weighting),
        "average_precision": metrics.average_precision_score(y, p, **weighting),
        "f1": np.max(2 * precision * recall / np.maximum(precision + recall, 1e-12)),
        "recall": recall[precision >= PRECISION - 1e-9].max(),
        "log_loss": metrics.log_loss(y, p, **weighting),
        "brier": metrics.brier_score_loss(y, p, **weighting),
        "cost": np.mean(np.where(flagged, 1 - probabilities, MISS_COST * probabilities)),
    }


def get_metric_options(metric):
    return {"recall": {"precision": PRECISION}, "cost": {"costs": {True: MISS_COST}}}.get(
        metric, {}
    )


def make_regression_sampler(d, compute_mean, draw_noise):
    def draw(rng, n):
        X = rng.uniform(size=(n, d))
        return X, compute_mean(X) + draw_noise(rng, X), compute_mean(X)

    return draw


def evaluate_friedman(X):
    x = X.T
    return 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


def make_gaussian_noise(sd):
    return lambda rng, X: rng.normal(0, sd, len(X))


REGRESSION = {
    "smooth, d = 2": make_regression_sampler(
        2, lambda X: np.sin(4 * X[:, 0]) + X[:, 1], make_gaussian_noise(0.5)
    ),
    "Friedman, d = 10": make_regression_sampler(10, evaluate_friedman, make_gaussian_noise(2)),
    "linear, d = 30": make_regression_sampler(30, lambda X: X.sum(axis=1), make_gaussian_noise(1)),
    "steps, d = 6": make_regression_sampler(
        6, lambda X: (X[:, :2] * 4 // 1).sum(axis=1) % 2, make_gaussian_noise(0.4)
    ),
    "heteroscedastic, d = 8": make_regression_sampler(
        8, lambda X: 3 * X[:, 0] * X[:, 1] + X[:, 2], lambda rng, X: rng.normal(0, X[:, 3] ** 2)
    ),
    "heavy tails, d = 15": make_regression_sampler(
        15, evaluate_friedman, lambda rng, X: 2 * rng.standard_t(4, len(X))
    ),
}
