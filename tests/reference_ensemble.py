"""The default estimator for independent rows, in plain NumPy, as docs/method.md defines it."""

import numpy as np

import reference

BALL_RANKS = 2, 6, 20, 64


def build_balls(X):
    """Return a mask of the rows in each ball of each row, and the widest ball's squared radius."""
    n = len(X)
    inside, radii = np.zeros((4, n, n), bool), np.zeros(n)
    for row, (order, ties, distances) in enumerate(reference.iterate_neighbours(X)):
        for ball, rank in enumerate(BALL_RANKS):
            within = ties <= ties[min(rank, n // 2) - 1]
            inside[ball, row, order[within]] = True
        radii[row] = distances[within].max()
    return inside, radii


def fit_regression(y, inside, radii, *, nonlinear):
    """Return one target's loss, and the two terms of its pair variance."""
    n, sizes = len(y), inside.sum(axis=2)
    means = inside @ y / sizes
    variances = inside @ y**2 / sizes - means**2
    s, size = means[3], np.maximum(sizes[3], 4)
    cross_moment = (s * sizes[3] - 1) * (size - s * sizes[3] - 1) / (size - 3)
    polynomials = np.array([s * (1 - s), s * (1 - s) * (1 - 2 * s)])
    polynomial_gradients = np.array(
        [(1 - 2 * s) / (size - 2), (size - 2 - 6 * cross_moment) / size**2]
    ) * (size - 1)
    predictors = np.vstack([means, nonlinear * polynomials])
    gradients, ball = (
        np.vstack([np.ones((4, n)), nonlinear * polynomial_gradients]),
        [0, 1, 2, 3, 3, 3],
    )
    unbiased = variances * sizes / np.maximum(sizes - 1, 1)
    V = np.triu((gradients * unbiased[ball]) @ (gradients / sizes[ball]).T / n)
    V += np.triu(V, 1).T

    covariates = np.c_[np.ones(n), radii > 0, np.log(np.where(radii > 0, radii, 1)) / 64]
    axes, singular_values, _ = np.linalg.svd(covariates, full_matrices=False)
    axes = axes[:, singular_values > 1e-9 * singular_values[0]]
    y, predictors = (values - values @ axes @ axes.T for values in (y, predictors))
    M, b = predictors @ predictors.T / n - V, predictors @ y / n

    local_variance = variances[3].mean()
    inflation = max(local_variance / max(min(64, n) * V[3, 3], 1e-300), 1)
    penalty = (
        2.1
        * (64 / max(4 * local_variance * n, 1)) ** (1 / 3)
        * inflation
        * V
        * (1 + 0.001 * np.eye(6))
    )
    eigenvalues, eigenvectors = np.linalg.eigh(penalty)
    whitening = eigenvectors / np.sqrt(np.abs(eigenvalues) + 1e-9)
    mu, eigenvectors = np.linalg.eigh(whitening.T @ M @ whitening)
    mu, basis = np.maximum(mu, 0), whitening @ eigenvectors
    gradient, v = basis.T @ (b - M[3]), np.maximum(np.diag(basis.T @ V @ basis), 0)
    step = gradient / (mu + 1)
    w = np.eye(6)[3] + basis @ step

    loss = y @ y / n - 2 * b[3] + M[3, 3] - step @ (2 * gradient - mu * step)
    clipped, degrees_of_freedom = max(loss, 0), axes.shape[1] + np.sum((mu + 2 * v) / (mu + 1))
    fitting = clipped**2 * np.sum(((mu + v) / (mu + 1)) ** 2)
    return np.array([loss + clipped * degrees_of_freedom / n, clipped * max(w @ V @ w, 0), fitting])


def apply_rank_checks(loss, variance, rates, null_edges):
    """Apply the pairing and the extrapolation check to losses relative to the null loss."""
    mean_rate = rates[:20].mean()
    if rates[0] - mean_rate > 2.5 * np.sqrt(mean_rate / null_edges):
        return mean_rate, mean_rate / null_edges / 4 + ((rates[0] - mean_rate) / 20) ** 2
    intercepts = [
        np.polyfit(np.sqrt(np.arange(1, k + 1)), rates[:k], 1)[1] if k <= len(rates) else rates[0]
        for k in (3, 6, 12)
    ]
    margin = (0.5 + 3.5 * np.clip(loss, 0, 1) ** 6) * np.sqrt(max(loss, 0) / null_edges)
    corrected = min(loss, min(max(intercepts), rates[0]) + margin)
    return corrected, variance + (loss - corrected) ** 2


def estimate_dispersion(indicators, ball, null_loss):
    """Estimate the variance of a row's influence from its binned class fraction in one ball."""
    n, loss, variance = len(ball), 0.0, 0.0
    for y in indicators:
        steps = (2 * (ball @ y) - ball.sum(axis=1)) * 10 / ball.sum(axis=1)
        bins = np.trunc(steps + np.copysign(0.5, steps)).astype(int) + 10
        errors = (y - (np.bincount(bins, y) / np.maximum(np.bincount(bins), 1))[bins]) ** 2
        loss += errors.mean() / null_loss
        variance += sum(errors[y == side].var() * np.sum(y == side) for side in (0, 1))
    ambiguous_rows = 2 * n * null_loss * loss * (1 - loss)
    return max((8 * variance + 2.75 * 12) / (ambiguous_rows + 12), 1)


def estimate_classification(X, codes):
    """Return the divergence with its row and pair variances, and each ball's two losses."""
    n, indicators = len(X), np.eye(codes.max() + 1)[codes].T
    null_loss, (inside, radii) = indicators.var(axis=1).sum(), build_balls(X)
    loss, noise, fitting = sum(fit_regression(y, inside, radii, nonlinear=True) for y in indicators)
    rates = reference.count_cross_edges(X, codes, np.arange(1, min(64, n // 2) + 1)) / n / null_loss
    loss, variance = loss / null_loss, 2 * (3.5 * noise + 5 * fitting / n) / n / null_loss**2
    if n * null_loss <= 5:
        loss, variance = rates[0], rates[0] / (n * null_loss)
    else:
        loss, variance = apply_rank_checks(loss, variance, rates, n * null_loss)

    fractions = inside @ indicators.T / inside.sum(axis=2, keepdims=True)
    is_max = fractions == fractions.max(axis=2, keepdims=True)
    briers = np.sum((fractions - indicators.T) ** 2, axis=2).mean(axis=1)
    errors = 1 - (is_max[:, np.arange(n), codes] / is_max.sum(axis=2)).mean(axis=1)
    row_variance = estimate_dispersion(indicators, inside[2], null_loss) / (2 * null_loss * n)
    return (1 - loss * (n - 1) / n, row_variance, variance), np.c_[briers, errors]


def estimate_regression(X, target):
    """Return the highest achievable R², its pair variance, and the best ball's relative error."""
    n, y, (inside, radii) = len(X), (target - target.mean()) / (2 * target.std()), build_balls(X)
    loss, noise, fitting = fit_regression(y, inside, radii, nonlinear=False)
    losses, ranks = np.subtract.outer(y, y) ** 2 / 2, np.arange(1, min(64, n // 2) + 1)
    rates = 4 * reference.sum_edge_losses(X, losses, ranks) / n
    squares = (y - inside @ y / inside.sum(axis=2)) ** 2
    null_edges = n / max(np.mean(squares[2] ** 2) / np.mean(squares[2]) ** 2 - 1, 1)
    loss, variance = apply_rank_checks(
        4 * loss, 16 * (3.5 * noise + 5 * fitting / n) / n, rates, null_edges
    )
    return 1 - loss * (n - 1) / n, variance, 4 * squares.mean(axis=1).min()
