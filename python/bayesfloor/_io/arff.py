"""ARFF, tokenised as Weka does it.

SciPy's reader rejects string attributes, liac-arff rejects tabs and dates, and neither reads
instance weights.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pandas as pd

from bayesfloor._io.parsed_file import ParsedFile, ReadOptions

# A quoted value, a comment, a brace or a bare value. Commas and whitespace only separate tokens.
_TOKEN = re.compile(r"""'(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*"|%.*|[{}]|[^\s,{}%]+""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC_TYPES = ("numeric", "real", "integer")


def read_arff(text: str, options: ReadOptions) -> ParsedFile:
    """Read dense, unweighted rows, with the types that the header declares."""
    lines = _tokenise_lines(text)
    attributes = {}
    for line_number, (keyword, *tokens) in lines:
        if keyword.lower() == "@data":
            break
        if keyword.lower() == "@attribute":
            if len(tokens) < 2 or tokens[1].lower() not in (*_NUMERIC_TYPES, "string", "date", "{"):
                raise ValueError(
                    f"the attribute in row {line_number} is not numeric, nominal, string or date; "
                    "save the table as CSV."
                )
            attributes[_unquote(tokens[0])] = tokens[1:]
    rows = dict(lines)
    for line_number, tokens in rows.items():
        if "{" in tokens:
            feature = "is sparse" if tokens[0] == "{" else "has an instance weight"
            raise ValueError(
                f"row {line_number} {feature}, which is not supported; save the table as CSV."
            )
        if len(tokens) != len(attributes):
            raise ValueError(
                f"row {line_number} has {len(tokens)} values for {len(attributes)} attributes; "
                "put values that hold spaces or commas in quotes."
            )
    values = [[None if token == "?" else _unquote(token) for token in row] for row in rows.values()]
    frame = pd.DataFrame(values, list(rows), list(attributes), dtype="str")
    columns = {name: _convert_column(frame[name], tokens) for name, tokens in attributes.items()}
    return ParsedFile(pd.DataFrame(columns), options=options)


def _tokenise_lines(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the tokens of each line that has any besides a comment."""
    for line_number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if tokens := [token for token in _TOKEN.findall(line) if token[0] != "%"]:
            yield line_number, tokens


def _unquote(token: str) -> str:
    if token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _convert_column(column: pd.Series[Any], type_tokens: list[str]) -> pd.Series[Any]:
    """Apply an attribute's type. Strings, dates and invalid numbers are typed later, as text."""
    if type_tokens[0] == "{":
        undeclared = column[column.notna() & ~column.isin([*map(_unquote, type_tokens[1:-1])])]
        if len(undeclared):
            raise ValueError(
                f"attribute {column.name!r} has {undeclared.iloc[0]!r} in row "
                f"{undeclared.index[0]}, which it does not declare; correct it, or declare it."
            )
        return column.astype("category")
    if type_tokens[0].lower() in _NUMERIC_TYPES:
        with suppress(ValueError):
            return pd.to_numeric(column, dtype_backend="numpy_nullable")
    return column
