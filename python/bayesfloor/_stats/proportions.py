"""The G-test of two proportions. Importing this module loads SciPy, which is slow."""

from typing import Any

from scipy.special import xlogy


def compute_g_statistic(count_x: Any, total_x: int, count_y: Any, total_y: int) -> Any:
    """Return the likelihood-ratio statistic of ``count_x / total_x == count_y / total_y``."""

    def compute_log_likelihood(count: Any, total: int) -> Any:
        return xlogy(count, count / total) + xlogy(total - count, 1 - count / total)

    separate = compute_log_likelihood(count_x, total_x) + compute_log_likelihood(count_y, total_y)
    return 2 * (separate - compute_log_likelihood(count_x + count_y, total_x + total_y))
