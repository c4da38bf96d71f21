"""The encoding pipeline, and its entry points for a labelled table and for two samples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bayesfloor._dataset.columns import LeftOutReason, Name
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.dependence import DependenceStructure
from bayesfloor._dataset.limits import check_shape
from bayesfloor._dataset.target import ClassificationTarget, Target
from bayesfloor._encoding.assembly import FittedColumn, assemble
from bayesfloor._encoding.column_fitting import ColumnFitOptions, fit_columns
from bayesfloor._encoding.column_values import check_readable
from bayesfloor._encoding.dates import has_coded_dates, read_local_times, read_time_zones
from bayesfloor._encoding.duplicate_columns import find_label_columns
from bayesfloor._encoding.errors import InvalidValueError
from bayesfloor._encoding.factor import Factor, find_missing_rows
from bayesfloor._encoding.inputs import align_inputs, collect_columns, read_inputs
from bayesfloor._encoding.labels import TargetKind, read_target
from bayesfloor._encoding.matrices import encode_matrices
from bayesfloor._encoding.raw_table import RawTable
from bayesfloor._encoding.roles import Names, RawInput, Roles, find_name, is_name, read_roles
from bayesfloor._encoding.row_axis import RowAxis, get_index
from bayesfloor._encoding.sources import Source, get_shape


class EncoderOptions(NamedTuple):
    """The caller's options, as `Study` documents them.

    If `is_classical`, numbers are used as given: no numeric column is left out, and a missing value
    in an array is an error.
    """

    keep: Names = ()
    drop: Names = ()
    groups: Any = None
    time: Any = None
    target: TargetKind = None
    is_classical: bool = False
    sentence_encoder: Any = None


class Encoding(NamedTuple):
    """The encoded dataset, with the intermediate results of `encode_inputs`."""

    data: Dataset
    inputs: list[RawInput]
    roles: Roles
    class_order: tuple[Any, ...]
    """The categories of an ordered categorical label."""
    columns: Mapping[Name, Sequence[Any]]
    """Each column's values in each sample. Empty after the fast path, like `fitted_columns`."""
    fitted_columns: Sequence[FittedColumn]


def encode_inputs(
    arguments: Mapping[str, Any], options: EncoderOptions, *, needs_encoders: bool = False
) -> Encoding:
    """Encode the caller's data. This function lists every step of the pipeline.

    Parameters
    ----------
    arguments : mapping
        The data by argument name: "X" and "labels"; the samples "x" and "y", which become the two
        classes; or "x" alone.
    options : EncoderOptions
    needs_encoders : bool
        Whether to fit an encoder to each column even if the data is a plain numeric matrix.
    """
    # 1. Read the containers, and match the columns of two samples.
    samples = {name: data for name, data in arguments.items() if name != "labels"}
    inputs = align_inputs(read_inputs(samples, always_dense=options.is_classical))
    sources = [sample.source for sample in inputs]
    sample_sizes = [get_shape(source)[0] for source in sources]

    # 2. Resolve keep, drop, groups and time.
    if has_labels := "labels" in arguments:
        inputs = [_adopt_label_index(inputs[0], arguments["labels"])]
    roles = read_roles(inputs, options.keep, options.drop, options.groups, options.time)

    # 3. Read the target, and exclude its column from the features.
    if has_labels:
        sources[0], target, class_order = _split_target(
            inputs[0], arguments["labels"], roles, options
        )
    else:
        target, class_order = ClassificationTarget.for_samples(*sample_sizes), ()
    strata = target.strata if len(arguments) > 1 else None
    fit_options = ColumnFitOptions(
        sample_sizes,
        strata,
        roles.kept,
        roles.left_out,
        options.is_classical,
        has_labels=has_labels,
        dropped=roles.dropped,
        sentence_encoder=options.sentence_encoder,
    )

    # 4. Encode the features: finite matrices as a whole, and anything else column by column.
    matrices = [source for source in sources if isinstance(source, np.ndarray)]
    table = encode_matrices(matrices, fit_options) if matrices and not needs_encoders else None
    if table is not None and has_labels and has_coded_dates(matrices[0]):
        table = None
    columns, fitted_columns = {}, []
    if table is None:
        columns = collect_columns(sources, roles.left_out, roles.dropped)
        if options.is_classical and matrices:
            _check_complete(columns, roles)
        fitted_columns = fit_columns(columns, fit_options)
        table = assemble(fitted_columns, sum(sample_sizes))

    data = Dataset(table, target, DependenceStructure(roles.groups, roles.time))
    return Encoding(data, inputs, roles, class_order, columns, fitted_columns)


def encode_labelled(X: Any, labels: Any, **options: Any) -> Dataset:
    """Encode `X` and `labels`, which may name a column of `X`. See `EncoderOptions`."""
    return encode_inputs({"X": X, "labels": labels}, EncoderOptions(**options)).data


def read_labelled_table(X: Any, labels: Any, **options: Any) -> tuple[Dataset, RawTable]:
    """Return the result of `encode_labelled`, and the columns of `X` before encoding."""
    encoding = encode_inputs({"X": X, "labels": labels}, EncoderOptions(**options))
    [sample], roles = encoding.inputs, encoding.roles
    dates = encoding.data.table.dates
    time_zones = read_time_zones(X, dates)
    dates.update(read_local_times(X, time_zones))
    return encoding.data, RawTable(
        sample.source, sample.row_axis, roles.dropped, encoding.class_order, roles.kept, time_zones
    )


def encode_two_samples(x: Any, y: Any, **options: Any) -> Dataset:
    """Encode two samples jointly: the rows of `x` as class 0, then those of `y` as class 1."""
    return encode_inputs({"x": x, "y": y}, EncoderOptions(**options)).data


def _adopt_label_index(sample: RawInput, labels: Any) -> RawInput:
    """Let the index of `labels` identify the rows, if the sample has no index."""
    if (index := get_index(labels)) is None or get_index(sample.data) is not None:
        return sample
    return replace(sample, label_row_axis=RowAxis(sample.row_axis.row_count, "labels", index))


def _split_target(
    sample: RawInput, labels: Any, roles: Roles, options: EncoderOptions
) -> tuple[Source, Target, tuple[Any, ...]]:
    """Return the features, the target and its declared class order.

    A column that `labels` names is removed. Columns that duplicate it are left out in `roles`.
    """
    source, is_classical = sample.source, options.is_classical
    if isinstance(source, dict) and is_name(labels):
        label = find_name(list(source), labels, "labels", "X")
        if label in roles.kept or label in filter(is_name, (options.groups, options.time)):
            raise ValueError(f"column {label!r} is the label, so no other option can name it.")
        source = dict(source)
        values = check_readable(source.pop(label))
        check_shape("X", len(values), len(source))
        target = read_target(values, options.target, is_classical=is_classical)
    else:
        row_axis = RowAxis(get_shape(source)[0], sample.argument, get_index(sample.data))
        label, values = row_axis.read_column(labels, "labels")
        target = read_target(values, options.target, is_classical=is_classical)
        if isinstance(source, dict):
            duplicates = find_label_columns(source, label, target)
            names = (name for name in duplicates if name == label or not is_classical)
            roles.leave_out(names, LeftOutReason.LABEL)
    return source, target, values.declared_order if isinstance(values, Factor) else ()


def _check_complete(columns: Mapping[Name, Sequence[Any]], roles: Roles) -> None:
    for name, [values] in columns.items():
        if name not in roles.left_out and len(missing_rows := find_missing_rows(values)):
            raise InvalidValueError(
                f"column {name} of X",
                "a missing value (NaN)",
                int(missing_rows[0]),
                "the values of an array are used without imputation",
                "impute it or drop the row",
            )
