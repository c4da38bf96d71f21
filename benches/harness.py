"""Timing and Markdown table output, shared by the benchmarks."""

import math
import time


def print_row(*cells, float_format=".3g"):
    texts = (format(cell, float_format) if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def print_header(*titles):
    print_row(*titles)
    print_row(*["---"] * len(titles))


def measure_seconds(
    function, *arguments, repeats=3, time_budget=math.inf, timer=time.perf_counter, **options
):
    """Return the minimum duration of `repeats` calls, or of fewer once `time_budget` is spent."""
    durations = []
    while len(durations) < repeats and sum(durations) < time_budget:
        start = timer()
        function(*arguments, **options)
        durations.append(timer() - start)
    return min(durations)
