"""Detection of columns that identify rows instead of describing them.

In a table sorted by label, such a column predicts the label perfectly but does not generalise. The
evidence is its name, values that independent draws would not give, and monotonicity in the rows.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesfloor._dataset.columns import LeftOutReason, Name
from bayesfloor._encoding.parameters import PARAMETERS
from bayesfloor._runtime.arrays import Array

# What pandas, polars, pyarrow and R call an index that they saved.
_SAVED_INDEX = re.compile(r"|Unnamed: 0(\.\d+)*|__index_level_\d+__|level_0|rownames|\.\.\.1")
_ROW_NUMBER = re.compile(r"(?i)index|idx|#|row[ _.]?(n[or]|num|number|index|id)?")
_IDENTIFIER = re.compile(
    r"(?i:(^|[^a-z])(id|uid|uuid|guid|key|no|nr|serial|identifier)\.?$|^id[^a-z][^([]*$)|[a-z]I[dD]$"
    r"|(?i:^(subject|patient|participant|speaker|user|customer|session)[ _.]?(id|#|number)?$)"
)
_TIME_NAME = re.compile(
    r"(?i)(^|[^a-z])(year|month|week|day|hour|minute|second|date|time|timestamp)s?($|[^a-z])"
)
_SORT_KEY_NAME = re.compile(r"(?i)(^|[^a-z])(age|rank)s?($|[^a-z])")
# A UUID, a hash or an ObjectId in hexadecimal, or a ULID, after any prefix such as "order_".
_OPAQUE_TOKEN = re.compile(
    r"(?i:[a-z]+[-_:])?(?:\{?(?=.*\d)(?i:[\da-f][\da-f-]{15,})\}?|0[\dA-HJKMNP-TV-Z]{25})"
)


class Detection(NamedTuple):
    """The reason to leave a column out, and whether it may nevertheless be a measurement."""

    reason: LeftOutReason
    may_be_measurement: bool = True


def is_saved_index(name: Name) -> bool:
    """Return whether a name is one that a library gives to the index it saves."""
    return isinstance(name, str) and bool(_SAVED_INDEX.fullmatch(name.strip()))


def is_identifier_name(name: Name) -> bool:
    """Return whether a name is like ``id``, ``customer_id`` or ``PassengerId``."""
    return isinstance(name, str) and bool(_IDENTIFIER.search(name.strip()))


def is_time_name(name: Name) -> bool:
    """Return whether a name is like ``day`` or ``start_time``."""
    return isinstance(name, str) and bool(_TIME_NAME.search(name))


def is_unix_time(value: float) -> bool:
    """Return whether a number may be a recent time in seconds since 1970."""
    return PARAMETERS.unix_time_range[0] < value < PARAMETERS.unix_time_range[1]


def is_opaque_token(text: str) -> bool:
    """Return whether `text` is a generated token, which holds at most its time of creation."""
    return bool(_OPAQUE_TOKEN.fullmatch(text))


def is_serial_number(sample: Array, row_count: int) -> bool:
    """Return whether integers follow the rows' order or count them, from a `sample` in order."""
    distinct = np.unique(sample)
    # Half the rows may have been filtered out.
    is_dense = 2 * len(distinct) >= len(sample) and distinct[-1] - distinct[0] < 2 * row_count
    return bool(is_dense or count_monotonic_steps(sample))


def may_be_identifier(first: float, last: float) -> bool:
    """Return whether an unnamed column with these end values needs `detect_identifier`."""
    return (first.is_integer() and last.is_integer()) or is_unix_time(first)


def detect_identifier(
    name: Name, values: Array, *, is_time: bool, sample_sizes: Sequence[int], strata: Array | None
) -> Detection | None:
    """Test a column of numbers or times, given the sample sizes and optionally the rows' strata."""
    has_time_name = is_time_name(name) or bool(_SORT_KEY_NAME.search(str(name)))
    is_integral = (
        not is_time
        and _is_integral(values[: PARAMETERS.min_counter_length])
        and _is_integral(values)
    )
    if is_saved_index(name) and (is_integral or is_time):
        return Detection(LeftOutReason.IDENTIFIER, may_be_measurement=False)
    if is_integral:
        is_counter = not has_time_name and _is_row_counter(values, sample_sizes)
        has_row_number_name = isinstance(name, str) and bool(_ROW_NUMBER.fullmatch(name.strip()))
        has_identifier_name = has_row_number_name or is_identifier_name(name)
        min_fraction = (
            PARAMETERS.min_row_number_distinct_fraction
            if has_row_number_name
            else PARAMETERS.min_named_distinct_fraction
        )
        if has_identifier_name and (
            is_counter or _has_identifier_values(values, strata, min_fraction)
        ):
            return Detection(LeftOutReason.IDENTIFIER, may_be_measurement=not is_counter)
        if is_counter:
            return Detection(LeftOutReason.COUNTER)
    is_timestamp = is_time or is_unix_time(float(values[0]))
    step_count = (
        count_monotonic_steps(values) if is_integral or is_timestamp or has_time_name else 0
    )
    if not step_count or (strata is not None and not _separates_classes(values, strata)):
        return None
    # Require two of three criteria: it separates the classes, rarely repeats, and has no tails.
    evidence_count = (strata is not None) + (2 * step_count >= len(values)) + _is_uniform(values)
    return Detection(LeftOutReason.ORDERED) if is_timestamp or evidence_count >= 2 else None


def is_nearly_unique(codes: Array, sample_sizes: Sequence[int]) -> bool:
    """Return whether almost no category is repeated within a sample."""
    distinct = sum(
        np.count_nonzero(np.bincount(part)) for part in _split_samples(codes, sample_sizes)
    )
    return bool(distinct >= PARAMETERS.min_distinct_fraction * len(codes))


def repeats_like_measurement(distinct: Array, counts: Array) -> bool:
    """Return whether sorted `distinct` numbers repeat, and as often as independent draws would."""
    has_ties = counts.sum() - len(distinct) >= PARAMETERS.min_monitored_values
    return bool(has_ties) and len(distinct) > 1 and _has_random_ties(distinct, counts)


def _is_row_counter(values: Array, sample_sizes: Sequence[int]) -> bool:
    """Return whether a column counts the rows, across all samples or separately in each."""
    return _is_counter(values) or (
        len(sample_sizes) > 1 and all(map(_is_counter, _split_samples(values, sample_sizes)))
    )


def _is_counter(values: Array) -> bool:
    """Test for consecutive, distinct integers. Measurements that dense would also repeat."""
    row_count = len(values)
    if (
        row_count < PARAMETERS.min_counter_length
        or float(values.max()) - float(values.min()) + 1
        < PARAMETERS.min_distinct_fraction * row_count
    ):
        return False
    differences = _compute_differences(np.sort(values))
    # Half the rows may have been filtered out, but a short column must be one unbroken run.
    min_run_length = min(row_count - 1, max(row_count // 2, 2 * PARAMETERS.min_counter_length))
    return bool(
        np.count_nonzero(differences) + 1 >= PARAMETERS.min_distinct_fraction * row_count
        and (differences == 1).sum() >= min_run_length
    )


def _has_identifier_values(
    values: Array, strata: Array | None, min_distinct_fraction: float
) -> bool:
    """Return whether integers in a column that is named like an identifier behave as one."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < min(len(values), PARAMETERS.min_counter_length):
        return False
    if len(distinct) >= PARAMETERS.min_distinct_fraction * len(values):
        return True
    if strata is not None and _separates_classes(values, strata):
        return True
    return len(distinct) >= min_distinct_fraction * len(values) and not _has_random_ties(
        distinct, counts
    )


def _has_random_ties(distinct: Array, counts: Array) -> bool:
    """Test whether equal pairs are as frequent as pairs one step apart, within Poisson noise."""
    differences = _compute_differences(distinct)
    tied_pairs = counts @ (counts - 1.0)
    adjacent_pairs = (counts[1:] * counts[:-1].astype(float))[
        differences == differences.min()
    ].sum()
    return bool(
        abs(tied_pairs - adjacent_pairs)
        <= PARAMETERS.tie_z_score * np.sqrt(2 * tied_pairs + adjacent_pairs)
    )


def count_monotonic_steps(values: Array) -> int:
    """Return the number of changes between rows if the column is nearly monotonic, else 0."""
    increases = int(np.count_nonzero(values[1:] > values[:-1]))
    decreases = int(np.count_nonzero(values[1:] < values[:-1]))
    return (
        increases + decreases
        if min(increases, decreases)
        <= PARAMETERS.max_reversal_fraction * (increases + decreases) - 2
        else 0
    )


def _separates_classes(values: Array, strata: Array) -> bool:
    """Return whether sorting by `values` arranges the strata in a few contiguous blocks."""
    # Ties are broken by a fixed shuffle, so that a table sorted by class gives no evidence.
    shuffled = np.random.default_rng(0).permutation(len(values))
    sorted_strata = strata[shuffled[np.argsort(values[shuffled], kind="stable")]]
    counts = np.bincount(strata)
    expected_changes = len(strata) - counts @ (counts / len(strata))
    changes = np.count_nonzero(sorted_strata[1:] != sorted_strata[:-1])
    return bool(
        changes < np.count_nonzero(counts) + PARAMETERS.max_class_change_fraction * expected_changes
    )


def _is_uniform(values: Array) -> bool:
    """Return whether the values are uniformly spread, as sequentially assigned numbers are."""
    sorted_values = np.sort(values).astype(np.float64) / 2
    line = np.linspace(sorted_values[0], sorted_values[-1], len(values))
    return bool(
        np.abs(sorted_values - line).max()
        < PARAMETERS.max_uniform_deviation * (sorted_values[-1] - sorted_values[0])
    )


def _compute_differences(sorted_values: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.diff(sorted_values.astype(np.float64))


def _is_integral(values: Array) -> bool:
    return values.dtype.kind != "f" or not (np.floor(values) < values).any()


def _split_samples(values: Array, sample_sizes: Sequence[int]) -> list[Array]:
    return np.split(values, np.cumsum(sample_sizes[:-1], dtype=np.intp))
