"""Loading the files of a command, and reporting errors by the files' own row numbers."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.limits import MAX_CLASSES
from bayesfloor._encoding.errors import InvalidValueError
from bayesfloor._encoding.identifiers import is_saved_index
from bayesfloor._encoding.numeric_target import is_numeric_target
from bayesfloor._encoding.parsing import UnparsedTextError
from bayesfloor._formatting.values import format_list
from bayesfloor._io.column_types import infer_column_types
from bayesfloor._io.formats import read_table, read_untyped
from bayesfloor._io.parsed_file import ParsedFile, ReadOptions, find_column, normalise_name

_MAX_LISTED_CLASS_SETS = 10


def load_labelled(path: Path, options: ReadOptions) -> ParsedFile:
    """Read a labelled file, dropping the rows that have no label."""
    parsed_file = read_table(path, options)
    _check_dropped([parsed_file])
    unlabelled = parsed_file.frame[parsed_file.label].isna()
    if (
        unlabelled.any()
        and len(remaining := parsed_file.frame[parsed_file.label].dropna().drop_duplicates()) < 2
    ):
        state = (
            f"has only one class, {format_list(remaining.tolist())},"
            if len(remaining)
            else "is empty"
        )
        raise ValueError(
            f"the label column, {parsed_file.label!r}, {state} once the "
            f"{unlabelled.sum():,} rows whose label reads as missing are dropped; if a word such "
            f"as NA is a class, pass --categorical {shlex.quote(str(parsed_file.label))}, or else "
            "choose another column."
        )
    reason = "no label"
    if tokens := parsed_file.missing_label_tokens:
        reason += (
            f": {format_list(tokens)} read as missing; for a class, pass --categorical "
            f"{shlex.quote(str(parsed_file.label))}"
        )
    parsed_file.drop_rows(unlabelled, reason)
    labels = parsed_file.frame[parsed_file.label]
    if labels.dtype.kind == "f" and (labels % 1 == 0).all() and labels.abs().max() < 2**63:
        parsed_file.frame[parsed_file.label] = labels.astype("int64")  # floats only because of NaN
    if labels.dtype != object:
        parsed_file.notes += _describe_suspicious_classes(parsed_file.frame[parsed_file.label])
    return parsed_file


def _describe_suspicious_classes(labels: pd.Series[Any]) -> Iterator[str]:
    """Yield notes on the classes that may be typos, or rows that are not data."""
    counts = labels.value_counts(sort=False).loc[lambda counts: counts > 0]
    if len(counts) > MAX_CLASSES or _is_numeric(counts.sort_index()):
        return
    variants = defaultdict(list)
    for label in counts.index:
        variants[re.sub(r"\.0*$", "", normalise_name(label))].append(label)
    similar = sorted(format_list(sorted(names)) for names in variants.values() if len(names) > 1)
    if similar:
        more = (
            f" (and {len(similar) - _MAX_LISTED_CLASS_SETS:,} more sets)"
            if len(similar) > _MAX_LISTED_CLASS_SETS
            else ""
        )
        listed = " and ".join(similar[:_MAX_LISTED_CLASS_SETS])
        yield f"Classes {listed}{more} look alike, but were kept apart."
    if len(singletons := labels[labels.isin(counts.index[counts == 1])]):
        classes, rows = (
            format_list(singletons.tolist(), 5),
            format_list(singletons.index.tolist(), 5),
        )
        yield f"Classes with a single row: {classes} (in row {rows})."


def _is_numeric(counts: pd.Series[int]) -> bool:
    values = counts.index
    return values.dtype.kind in "iuf" and is_numeric_target(
        values.to_numpy(float), counts.to_numpy(int)
    )


def load_samples(paths: Sequence[Path], options: ReadOptions) -> list[ParsedFile]:
    """Read a reference and its batches, and give their columns the same names."""
    samples = [read_untyped(path, options) for path in paths]
    _check_dropped(samples)
    _add_zero_columns([parsed_file for parsed_file in samples if parsed_file.omits_zero_columns])
    _match_names(samples, paths)
    infer_column_types(samples)
    for parsed_file, path in zip(samples, paths, strict=True):
        parsed_file.notes = [f"{path.name}: {note}" for note in parsed_file.notes]
    return samples


def _check_dropped(samples: Sequence[ParsedFile]) -> None:
    """Raise ValueError if a --drop selects a column in none of the files."""
    for requested in samples[0].options.drop:
        for parsed_file in samples[1:]:
            with suppress(ValueError):
                find_column(parsed_file.names, requested, "--drop")
                break
        else:
            find_column(samples[0].names, requested, "--drop")


def _add_zero_columns(samples: Sequence[ParsedFile]) -> None:
    """Give each sparse sample the columns that only the others have, filled with zeros."""
    names = dict.fromkeys(name for parsed_file in samples for name in parsed_file.frame)
    for parsed_file in samples:
        frame = parsed_file.frame
        zeros = pd.arrays.SparseArray(np.zeros(len(frame)), fill_value=0.0)
        columns = {name: frame[name].array if name in frame else zeros for name in names}
        parsed_file.frame = pd.DataFrame(columns, frame.index)


def _match_names(samples: Sequence[ParsedFile], paths: Sequence[Path]) -> None:
    files = list(zip(samples, paths, strict=True))
    template, template_path = next((f for f in files if isinstance(f[0].names[0], str)), files[0])
    names = template.frame.columns.tolist()
    for parsed_file, path in files:
        own_names = parsed_file.frame.columns.tolist()
        if isinstance(own_names[0], str):
            by_normalised_name = {
                normalise_name(name): name for name in names if name not in own_names
            }
            _rename_columns(
                parsed_file,
                [
                    n if n in names else by_normalised_name.pop(normalise_name(n), n)
                    for n in own_names
                ],
            )
        elif len(own_names) == len(names):
            _rename_columns(parsed_file, names)
        else:
            raise ValueError(
                f"without a header, columns are matched by position, but {template_path} has "
                f"{len(names)} and {path} has {len(own_names)}; add headers."
            )
    for parsed_file, path in files:
        unmatched = [
            name for name in parsed_file.frame if any(name not in each.frame for each in samples)
        ]
        if indexes := [name for name in unmatched if is_saved_index(name)]:
            parsed_file.frame = parsed_file.frame.drop(columns=indexes)
            parsed_file.notes.append(f"Left out (a saved index): {format_list(indexes)}.")
        if unmatched := [name for name in unmatched if name not in indexes]:
            subject = f"only {path} has" if len(files) == 2 else f"{path}, unlike another file, has"
            raise ValueError(
                f"columns are matched by name, but {subject} {format_list(unmatched)}; "
                "rename them, or leave them out with --drop."
            )


def _rename_columns(parsed_file: ParsedFile, names: list[Name]) -> None:
    new_names = dict(zip(parsed_file.frame.columns, names, strict=True))
    parsed_file.frame.columns = names
    for name_list in parsed_file.names, parsed_file.keep, parsed_file.categorical_columns:
        name_list[:] = [new_names.get(name, name) for name in name_list]


@contextmanager
def report_file_rows(files: Mapping[str | None, tuple[Path, ParsedFile]]) -> Iterator[None]:
    """Re-raise an `InvalidValueError` in a sample with its file's path and row number."""
    try:
        yield
    except InvalidValueError as error:
        path, parsed_file = files[error.sample]
        fix = error.fix
        if isinstance(error, UnparsedTextError):
            fix = "correct it, or pass --missing WORD, --categorical COLUMN or --drop COLUMN"
        location = f"row {parsed_file.frame.index[error.row]}"
        raise ValueError(f"{path}: {error.format_message(location, fix)}") from error
