"""The choice, for each column, of an encoder or of a reason to leave it out."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bayesfloor._dataset.columns import Column, ColumnKind, LeftOutReason, Name
from bayesfloor._dataset.parameters import PARAMETERS as DATASET_PARAMETERS
from bayesfloor._dataset.table import EncodedTable
from bayesfloor._encoding import identifiers, text_detection
from bayesfloor._encoding.assembly import FittedColumn, assemble
from bayesfloor._encoding.column_encoders import (
    CategoryEncoder,
    FeatureBlock,
    NumberEncoder,
    VectorEncoder,
)
from bayesfloor._encoding.column_values import SparseMatrix
from bayesfloor._encoding.dates import decode_dates, infer_date_code
from bayesfloor._encoding.errors import InvalidValueError
from bayesfloor._encoding.factor import Factor, as_factor
from bayesfloor._encoding.monitoring import IdentifierMonitor, MonitoredChange
from bayesfloor._encoding.numbers import NumericColumn
from bayesfloor._encoding.roles import read_times
from bayesfloor._encoding.unify import unify_types
from bayesfloor._encoding.vectors import parse_vectors
from bayesfloor._formatting.values import format_list, format_repr
from bayesfloor._runtime.arrays import Array

EMPTY_SPAN = slice(0, 0)
_SEQUENCE_REASONS = (
    LeftOutReason.ORDERED,
    LeftOutReason.TIME,
    LeftOutReason.IDENTIFIER,
    LeftOutReason.COUNTER,
)


@dataclass(frozen=True, slots=True)
class ColumnFitOptions:
    """The context in which columns are fitted.

    Attributes
    ----------
    sample_sizes : sequence of int
        The number of rows in each sample.
    strata : ndarray or None
        Each row's stratum, used only to distinguish an identifier from a measurement.
    kept, left_out
        The columns whose role is already decided.
    is_classical : bool
        Whether numbers are used as given.
    has_inferred_types : bool
        Whether the values come from a `TableEncoder`, so that its categories must stay categories.
    has_labels : bool
        Whether the target is a label, rather than the sample that a row belongs to.
    dropped : set
        The columns of which nothing may be retained, even if they also give the time.
    sentence_encoder : SentenceEncoder or None
    """

    sample_sizes: Sequence[int]
    strata: Array | None = None
    kept: Set[Name] = frozenset()
    left_out: Mapping[Name, LeftOutReason] = field(default_factory=dict)
    is_classical: bool = False
    has_inferred_types: bool = False
    has_labels: bool = False
    dropped: Set[Name] = frozenset()
    sentence_encoder: Any = None


def encode_columns(
    columns: Mapping[Name, Sequence[Any]], options: ColumnFitOptions
) -> EncodedTable:
    """Encode columns, each of which comes in one part for each sample."""
    return assemble(fit_columns(columns, options), sum(options.sample_sizes))


def fit_columns(
    columns: Mapping[Name, Sequence[Any]], options: ColumnFitOptions
) -> list[FittedColumn]:
    """Choose and fit an encoder for each column, or a reason to leave it out."""
    fitted_columns = []
    for name, parts in columns.items():
        try:
            fitted = _fit_column(name, parts, options)
            if name not in options.left_out and (
                change := find_monitored_change(fitted.column, parts)
            ):
                fitted = _fit_changed(name, change, parts, options)
            fitted_columns.append(fitted)
        except InvalidValueError as error:
            if len(sample_sizes := options.sample_sizes) > 1:
                in_x = error.row < sample_sizes[0]
                error.sample, error.row = (
                    ("x", error.row) if in_x else ("y", error.row - sample_sizes[0])
                )
            raise
    if has_only_counters([each.column for each in fitted_columns]):
        return fit_columns(columns, replace(options, kept=columns.keys()))
    if not options.is_classical:
        check_any_used([each.column for each in fitted_columns], options)
    return fitted_columns


def find_monitored_change(column: Column, parts: Sequence[Any]) -> MonitoredChange | None:
    """Return what changed in a column that two samples would leave out, if anything did."""
    monitor = IdentifierMonitor.fit(column, parts[0]) if len(parts) == 2 else None
    return monitor.compare(parts[1]) if monitor else None


def _fit_changed(
    name: Name, change: MonitoredChange, parts: Sequence[Any], options: ColumnFitOptions
) -> FittedColumn:
    options = replace(options, kept={name}, has_inferred_types=True)
    if change.kind is not ColumnKind.FORMAT:
        return _fit_column(name, parts, options)
    fitted = _fit_column(name, change.take_parts(slice(None)), options)
    return replace(fitted, column=replace(fitted.column, kind=ColumnKind.FORMAT))


def has_only_counters(columns: Sequence[Column]) -> bool:
    """Return whether only counters or ordered columns vary, which then must be the features."""
    reasons = {column.left_out for column in columns if column.used or column.is_auto_excluded}
    return bool(reasons) and reasons <= {LeftOutReason.COUNTER, LeftOutReason.ORDERED}


def check_any_used(columns: Sequence[Column], options: ColumnFitOptions) -> None:
    """Raise ValueError, with the reason for each column, if none of `columns` is a feature."""
    if any(column.used for column in columns):
        return
    names: dict[str, list[Name]] = {}
    for column in columns:
        names.setdefault(column.treatment, []).append(column.name)
    causes = "; ".join(f"{format_list(group, 5)} {cause}" for cause, group in names.items())
    restorable = [column.name for column in columns if column.is_auto_excluded]
    fix = (
        f"pass keep=[{format_repr(restorable[0])}] to use that column"
        if restorable
        else "pass one that varies"
    )
    subject = (
        "X has" if options.has_labels else "x has" if options.strata is None else "x and y have"
    )
    raise ValueError(f"{subject} no usable feature column ({causes}); {fix}.")


def _fit_column(name: Name, parts: Sequence[Any], options: ColumnFitOptions) -> FittedColumn:
    if name in options.left_out:
        kind = ColumnKind.CATEGORY if isinstance(parts[0], Factor) else ColumnKind.NUMBER
        fitted = FittedColumn(Column(name, EMPTY_SPAN, kind, options.left_out[name]))
        if options.left_out[name] is not LeftOutReason.TIME or name in options.dropped:
            return fitted
        return _attach_dates(fitted, read_times(parts), options)
    if isinstance(parts[0], SparseMatrix):
        from bayesfloor._encoding.sparse import SparseEncoder

        return _make_projected_column(name, ColumnKind.SPARSE, *SparseEncoder.fit(parts))
    subject = f"column {format_repr(name)}"
    values = unify_types(parts, subject)
    if isinstance(values, NumericColumn):
        return _attach_dates(_fit_numbers(name, values, options), values, options)
    if isinstance(values, Factor):
        has_many_levels = len(
            values.levels
        ) > DATASET_PARAMETERS.max_indicators or _is_nearly_unique(values, options)
        vectors = (
            parse_vectors(values, subject) if has_many_levels and not values.categorical else None
        )
        if vectors is None:
            return _fit_factor(name, values, options)
        values = vectors
    encoder = VectorEncoder(values[0].copy())
    if not options.is_classical and (values[-1] == values[0]).all() and (values == values[0]).all():
        return FittedColumn(Column(name, EMPTY_SPAN, ColumnKind.VECTOR, LeftOutReason.CONSTANT))
    return FittedColumn(
        Column(name, EMPTY_SPAN, ColumnKind.VECTOR), encoder, values, encoder.transform(values)
    )


def _attach_dates(
    fitted: FittedColumn, numbers: NumericColumn, options: ColumnFitOptions
) -> FittedColumn:
    """Retain a date column for its calendar parts. They repeat, so they identify no row."""
    column = fitted.column
    if not (column.used or (options.has_labels and column.left_out in _SEQUENCE_REASONS)):
        return fitted
    if numbers.unit == "date":
        dates = numbers.values + numbers.origin
    elif (
        options.has_labels
        and numbers.unit == "number"
        and not numbers.origin
        and (code := infer_date_code(numbers.values))
    ):
        dates = decode_dates(numbers.values, code)
    else:
        return fitted
    return replace(fitted, column=replace(column, calendar=True), dates=dates)


def _fit_numbers(name: Name, numbers: NumericColumn, options: ColumnFitOptions) -> FittedColumn:
    values = numbers.values
    is_missing = np.isnan(values) if values.dtype.kind == "f" else np.zeros(0, bool)
    missing_count = int(np.count_nonzero(is_missing))
    if missing_count == len(values):
        return _fit_factor(name, as_factor(values), options)
    kind = ColumnKind.NUMBER if numbers.unit == "number" else ColumnKind.TIME
    column, non_missing = Column(name, EMPTY_SPAN, kind, missing=missing_count), values
    if missing_count:
        non_missing = values[~is_missing]
        strata = None if options.strata is None else options.strata[~is_missing]
        options = replace(options, sample_sizes=[len(non_missing)], strata=strata)
    encoder = NumberEncoder.fit(numbers, non_missing, always_varies=options.is_classical)
    if encoder.varies and (
        detection := detect_identifier_unless_kept(name, non_missing, options, column.kind)
    ):
        keys = None
        if detection.reason is LeftOutReason.IDENTIFIER and not identifiers.is_saved_index(name):
            distinct, codes = np.unique(values, return_inverse=True, equal_nan=False)
            keys = codes if len(distinct) < len(codes) else None
        restorable = values.astype(np.float64) if detection.may_be_measurement else None
        return FittedColumn(
            replace(column, left_out=detection.reason), numbers=restorable, keys=keys
        )
    if not encoder.varies and not missing_count:
        column = replace(column, left_out=LeftOutReason.CONSTANT)
    return FittedColumn(
        column, encoder, values, encoder.transform(values, is_complete=not missing_count)
    )


def detect_identifier_unless_kept(
    name: Name, values: Array, options: ColumnFitOptions, kind: ColumnKind = ColumnKind.NUMBER
) -> identifiers.Detection | None:
    """Test a numeric column for being an identifier, unless `options` say to use it."""
    if options.is_classical or name in options.kept:
        return None
    return identifiers.detect_identifier(
        name,
        values,
        is_time=kind is ColumnKind.TIME,
        sample_sizes=options.sample_sizes,
        strata=options.strata,
    )


def _fit_factor(name: Name, factor: Factor, options: ColumnFitOptions) -> FittedColumn:
    level_count, is_kept = len(factor.levels), name in options.kept
    is_unique, texts = _is_nearly_unique(factor, options), None
    has_high_cardinality = is_unique or text_detection.has_high_cardinality(factor)
    if has_high_cardinality and not options.is_classical and text_detection.is_text(factor):
        # As categories, all the values that occur once would be encoded identically.
        if factor.categorical:
            needs_ngrams = is_unique and not options.has_inferred_types
        else:
            needs_ngrams = is_unique or 2 * int(np.count_nonzero(factor.count_levels() == 1)) > len(
                factor
            )
        is_natural_language = not factor.categorical and text_detection.is_natural_language(factor)
        if is_natural_language or (is_kept and needs_ngrams):
            from bayesfloor._encoding.ngrams import TextEncoder

            sentence_encoder = options.sentence_encoder if is_natural_language else None
            fitted = TextEncoder.fit(
                factor, lowercase=is_natural_language, sentence_encoder=sentence_encoder
            )
            return _make_projected_column(name, ColumnKind.TEXT, *fitted)
        if needs_ngrams:
            texts = np.array(text_detection.as_strings(factor.levels), object)[factor.codes]
    missing_count = (
        int(factor.count_levels()[factor.levels.index(None)]) if None in factor.levels else 0
    )
    column = Column(name, EMPTY_SPAN, ColumnKind.CATEGORY, None, missing_count, level_count)
    if level_count == len(factor) > 1 or (is_unique and not is_kept and not options.is_classical):
        keys = (
            factor.sort_levels().codes
            if level_count < len(factor) - max(missing_count - 1, 0)
            else None
        )
        if keys is not None and missing_count:  # rows without a key are not one group
            keys[factor.codes == factor.levels.index(None)] = level_count + np.arange(missing_count)
        return FittedColumn(
            replace(column, left_out=LeftOutReason.IDENTIFIER), texts=texts, keys=keys
        )
    factor = replace(factor.sort_levels(), categorical=True)
    encoder = CategoryEncoder.fit(factor)
    if level_count == 1:
        column = replace(
            column, left_out=LeftOutReason.EMPTY if missing_count else LeftOutReason.CONSTANT
        )
    return FittedColumn(column, encoder, factor, encoder.transform(factor), texts=texts)


def _is_nearly_unique(factor: Factor, options: ColumnFitOptions) -> bool:
    return len(factor.levels) > 1 and identifiers.is_nearly_unique(
        factor.codes, options.sample_sizes
    )


def _make_projected_column(
    name: Name, kind: ColumnKind, encoder: Any, values: Any, features: FeatureBlock
) -> FittedColumn:
    if features.numeric is None:
        return FittedColumn(Column(name, EMPTY_SPAN, kind, LeftOutReason.CONSTANT))
    column = Column(name, EMPTY_SPAN, kind, levels=features.sparse.shape[1])
    return FittedColumn(column, encoder, values, features)
