"""The entry points: reader selection by extension, and error reporting for all readers."""

from collections.abc import Callable
from pathlib import Path

from bayesfloor._io.column_types import infer_column_types
from bayesfloor._io.contents import get_content_suffix
from bayesfloor._io.parsed_file import ParsedFile, ReadOptions
from bayesfloor._io.text import read_text

type _Reader = Callable[[Path, ReadOptions], ParsedFile]

_UNSUPPORTED_SUFFIXES = {
    *(".json", ".pkl", ".pickle", ".h5", ".hdf5", ".sqlite", ".db", ".duckdb", ".orc", ".avro"),
    *(".xlsb", ".mat", ".rds", ".rda", ".rdata", ".sas7bdat", ".xpt", ".por", ".tar", ".tgz"),
}


def read_table(path: Path, options: ReadOptions) -> ParsedFile:
    """Read a file in the format that its extension indicates, or as text if that is unknown."""
    infer_column_types([parsed_file := read_untyped(path, options)])
    return parsed_file


def read_untyped(path: Path, options: ReadOptions) -> ParsedFile:
    """Read a file without inferring the types of its text columns; see `infer_column_types`."""
    try:
        parsed_file = _select_reader(path)(path, options)
        parsed_file.apply_options(path)
    except MemoryError:
        raise
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror or error}.") from error
    except UnicodeDecodeError as error:
        context = error.object[max(error.start - 20, 0) : error.end + 20]
        raise ValueError(
            f"{path}: {context!r} is not valid {error.encoding}; pass the file's --encoding, or "
            "save it as UTF-8."
        ) from error
    except ValueError as error:
        raise ValueError(f"{path}: {error!s:.500}") from error
    except Exception as error:  # each library has exceptions of its own for a damaged file
        raise ValueError(f"{path} cannot be read: {error!s:.500}.") from error
    return parsed_file


def _select_reader(path: Path) -> _Reader:
    suffix = ".parquet" if path.is_dir() else get_content_suffix(path)
    if suffix in _UNSUPPORTED_SUFFIXES:
        raise ValueError(f"{suffix} files are not supported; save the table as CSV or Parquet.")
    if (reader := _import_binary_reader(suffix)) is None:
        return read_text
    # In names such as table.parquet.gz, the last extension is by convention Parquet's own codec.
    is_parquet = suffix in (".parquet", ".pq") and path.suffix.lower() != ".zip"
    if suffix != path.suffix.lower() and not is_parquet:
        raise ValueError(f"a compressed {suffix} file is not supported; unpack it.")
    return reader


def _import_binary_reader(suffix: str) -> _Reader | None:
    """Import a reader on first use, so that a CSV file does not load other formats' libraries."""
    match suffix:
        case ".xlsx" | ".xlsm" | ".xls" | ".ods":
            from bayesfloor._io.sheets import read_workbook

            return read_workbook
        case ".parquet" | ".pq":
            from bayesfloor._io.arrow import read_parquet

            return read_parquet
        case ".feather" | ".arrow":
            from bayesfloor._io.arrow import read_feather

            return read_feather
        case ".npy" | ".npz":
            from bayesfloor._io.arrays import read_numpy

            return read_numpy
        case ".sav" | ".zsav" | ".dta":
            from bayesfloor._io.readstat import read_spss_or_stata

            return read_spss_or_stata
    return None
