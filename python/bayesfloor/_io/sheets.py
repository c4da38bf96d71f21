"""Excel and OpenDocument workbooks."""

import re
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from bayesfloor._encoding.factor import stringify_number
from bayesfloor._formatting.values import format_list
from bayesfloor._io.contents import check_size
from bayesfloor._io.layout import TableLayout
from bayesfloor._io.parameters import PARAMETERS
from bayesfloor._io.parsed_file import ParsedFile, ReadOptions


def read_workbook(path: Path, options: ReadOptions) -> ParsedFile:
    """Read the sheet that `options` names, or else the first visible one with a table."""
    check_size(path)
    if is_ods := path.suffix.lower() == ".ods":
        _check_no_merged_rows(path)
    with CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        if options.sheet is not None and options.sheet not in names:
            raise ValueError(f"--sheet {options.sheet!r} is not among {format_list(names)}.")
        visible_names = [
            s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible
        ]
        sheets = []
        for name in [options.sheet] if options.sheet else visible_names:
            sheets.append(sheet := book.get_sheet_by_name(name, load_merged_cells=not is_ods))
            if min(sheet.height, sheet.width) > 2:  # neither empty nor a cover note
                break
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        rows = sheet.to_python(skip_empty_area=False)
    if not is_ods:
        _fill_merged_cells(rows, sheet)
    rows = rows[options.skip or 0 :]
    # A cell that is alone in its column, below the first rows, is not part of the table.
    columns = [c for c in zip(*rows, strict=True) if c.count("") < len(c) - (not any(c[:10]))]
    # Like a CSV file, a sheet may have titles, empty rows and numbers stored as text.
    first_rows = zip(*(column[: PARAMETERS.layout_sample_rows] for column in columns), strict=True)
    layout = TableLayout.infer(
        [[str(stringify_number(cell)).strip() for cell in row] for row in first_rows], "", options
    )
    series = [_convert_column(column[layout.start - (options.skip or 0) :]) for column in columns]
    parsed_file = layout.extract_table(
        pd.DataFrame(dict(zip(layout.names, series, strict=False))), options
    )
    if len(names) > 1 and options.sheet is None:
        parsed_file.notes.append(
            f"Read sheet {sheet.name!r} of {format_list(names)} (--sheet overrides)."
        )
    return parsed_file


def _convert_column(cells: tuple[Any, ...]) -> pd.Series[Any]:
    if any(cell and isinstance(cell, str) for cell in cells):
        cells = tuple(str(stringify_number(cell)) for cell in cells)
    return pd.Series([None if cell == "" else cell for cell in cells], dtype=object).infer_objects()


def _fill_merged_cells(rows: list[list[Any]], sheet: CalamineSheet) -> None:
    """Copy the value of each merged range, which only its first cell stores, to its other cells."""
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if top < len(rows) and left < len(rows[top]):
            is_title = len(rows[top]) - rows[top].count("") == 1  # not repeated across columns
            stop = left + 1 if is_title else min(right + 1, len(rows[top]))
            for row in rows[top : bottom + 1]:
                row[left:stop] = [rows[top][left]] * (stop - left)


def _check_no_merged_rows(path: Path) -> None:
    """Refuse an OpenDocument file with merged rows, whose ranges calamine does not report."""
    with zipfile.ZipFile(path) as archive:
        if re.search(rb'number-rows-spanned="(?!1")', archive.read("content.xml")):
            raise ValueError("merged cells are not supported in .ods; save the workbook as .xlsx.")
