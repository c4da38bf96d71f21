"""SPSS and Stata files."""

from pathlib import Path

import pandas as pd
import pyreadstat

from bayesfloor._io.contents import check_size
from bayesfloor._io.parsed_file import ParsedFile, ReadOptions


def read_spss_or_stata(path: Path, options: ReadOptions) -> ParsedFile:
    """Read a file. A variable whose values all have value labels becomes categories."""
    check_size(path)
    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    _, metadata = read(path, metadataonly=True, encoding=options.encoding)
    check_size((metadata.number_rows or 0) * sum(metadata.variable_storage_width.values()))
    columns, metadata = read(path, encoding=options.encoding)
    frame = pd.DataFrame(columns).infer_objects()
    for name, value_labels in metadata.variable_value_labels.items():
        if frame[name].dropna().isin(value_labels).all():
            frame[name] = frame[name].map(value_labels).astype("category")
    return ParsedFile.from_columns(frame, options)
