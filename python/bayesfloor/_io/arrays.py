"""NumPy's .npy and .npz files."""

from pathlib import Path

import numpy as np

from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.limits import check_shape
from bayesfloor._io.contents import check_size
from bayesfloor._io.parsed_file import ParsedFile, ReadOptions
from bayesfloor._runtime.arrays import Array


def read_numpy(path: Path, options: ReadOptions) -> ParsedFile:
    """Read one array, or the arrays of an archive as adjacent columns."""
    if path.suffix.lower() == ".npy":
        return ParsedFile.from_columns(_split_array(np.lib.format.open_memmap(path, "r")), options)
    check_size(path)
    with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as archive:
        arrays = {key: np.atleast_1d(array) for key, array in archive.items()}
    row_count = len(max(arrays.values(), key=np.size, default=()))
    columns, notes = dict[Name, Array](), []
    for key, array in arrays.items():
        if len(array) != row_count:
            notes.append(f"Left out array {key!r}, which does not have {row_count:,} rows.")
        elif array.size == row_count and not array.dtype.names:
            columns[key] = array.ravel()
        else:
            columns |= {f"{key}[{name}]": column for name, column in _split_array(array).items()}
    return ParsedFile.from_columns(columns, options, notes)


def _split_array(array: Array) -> dict[Name, Array]:
    check_shape("the array", len(array), array[:1].size)
    fields: dict[Name, Array] = {name: array[name] for name in array.dtype.names or ()}
    return fields or dict(enumerate(array.reshape(len(array), -1).T))
