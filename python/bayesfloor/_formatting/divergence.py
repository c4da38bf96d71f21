"""The phrases that describe a divergence."""

from collections.abc import Iterable

DIVERGENCE_SCALE = "on a scale from 0 (identical distributions) to 1 (no overlap)"


def format_divergence(divergence: float, interval: Iterable[float] | None = None) -> str:
    """Format a divergence, followed by its confidence `interval` if there is one."""
    if interval is None:
        return f"{divergence:.3f}"
    low, high = map(format_divergence, interval)
    return f"{format_divergence(divergence)} ({low} to {high})"
