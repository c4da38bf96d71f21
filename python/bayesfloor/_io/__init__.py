"""Readers of table files, which return data frames indexed by spreadsheet row number.

formats
    The entry points, which select a reader by extension.
text (with delimited and arff), sheets, arrow, arrays, readstat
    The readers. `contents` decompresses their input and limits its size.
layout
    Locates the table within delimited text or a sheet.
column_types
    Parses locale-specific numbers and dates, consistently across files.
inputs
    Loads the files of a command, and matches their columns.
class_lookup, csv_writer, extras
    Resolve a class that an option names, write results, and name a missing optional package.
parsed_file
    `ReadOptions`, `ParsedFile`, and the lookup of the columns that options name.

`parameters` holds the thresholds of layout and type inference.
"""
