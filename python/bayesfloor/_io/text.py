"""Text files: decoded to UTF-8, then parsed as JSON Lines, ARFF, LIBSVM or delimited text."""

import json
import re
from io import BytesIO
from mmap import mmap
from pathlib import Path
from typing import Any

import chardet
import numpy as np
import pandas as pd

from bayesfloor._encoding.numbers import MAX_EXACT_INTEGER
from bayesfloor._io.arff import read_arff
from bayesfloor._io.contents import get_content_suffix, read_contents
from bayesfloor._io.delimited import read_delimited
from bayesfloor._io.parameters import PARAMETERS
from bayesfloor._io.parsed_file import ParsedFile, ReadOptions

_UTF8_ENCODINGS = ["ascii", "utf-8", "utf-8-sig"]
_UNICODE_ENCODINGS = [*_UTF8_ENCODINGS, "utf-16", "utf-16-le", "utf-16-be"]
# A table has too little text for chardet to distinguish single-byte code pages.
_SINGLE_BYTE_ENCODINGS = ["cp1252", "iso8859-1"]
_MULTIBYTE_ENCODINGS = ["gb18030", "big5hkscs", "cp932", "cp949"]
_BLOCK_BYTES = 2**16
# Non-ASCII bytes, with the adjacent letters and any trail bytes of a multibyte encoding.
_NON_ASCII_WORD = re.compile(rb"[A-Za-z]{0,3}(?:[\x80-\xff][0-9@-~]{0,3})+")
# Units such as °C and µg are also valid characters of the multibyte encodings.
_UNIT = re.compile(rb"[A-Za-z]*[\xb0\xb5][A-Za-z]+\d*")

_JSON_LINES = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"')
_LIBSVM = re.compile(rb"(#.*\n|[-+.\d]+\s*\n)*[-+.\de]+( +qid:\d+)?( +\d+:[-+.\deE]+)+\s*[#\n]")
_ARFF = re.compile(rb"(\xef\xbb\xbf)?(\s|%.*\n)*@relation\s", re.IGNORECASE)


def read_text(path: Path, options: ReadOptions) -> ParsedFile:
    """Read a text file in the format that its extension or its first bytes indicate."""
    data = read_contents(path)
    encoding = options.encoding or _detect_encoding(data)
    if encoding not in _UTF8_ENCODINGS:
        data = str(data, encoding).encode()
    is_json = get_content_suffix(path) in (".jsonl", ".ndjson")
    if is_json or (_JSON_LINES.match(data) and not options.separator):
        parsed_file = _read_json_lines(str(data, "utf-8-sig"), options)
    elif _ARFF.match(data):
        parsed_file = read_arff(str(data, "utf-8-sig"), options)
    elif _LIBSVM.match(data) and not options.separator:
        parsed_file = _read_libsvm(data, options)
    else:
        parsed_file = read_delimited(
            data, options, None if isinstance(data, bytes) else path.absolute()
        )
    if not options.encoding and encoding not in _UNICODE_ENCODINGS:
        parsed_file.notes.append(f"Decoded the text as {encoding} (--encoding overrides).")
    return parsed_file


def _detect_encoding(data: bytes | mmap) -> str:
    """Return the encoding of `data`, detected from its first block that is not ASCII."""
    offsets = range(0, len(data), _BLOCK_BYTES)
    start = next((i for i in offsets if not data[i : i + _BLOCK_BYTES].isascii()), 0)
    end = data.find(b"\n", start + chardet.DEFAULT_MAX_BYTES)
    sample = data[start : end if end >= 0 else len(data)]
    # chardet rules out multibyte encodings if they are a small part of the text, as in most tables.
    words = [] if b"\0" in sample else list(dict.fromkeys(_NON_ASCII_WORD.findall(sample)))
    if words and all(map(_UNIT.fullmatch, words)):
        return _SINGLE_BYTE_ENCODINGS[0]
    best, *others = chardet.detect_all(
        b"".join(word + b" " for word in words) or sample,
        ignore_threshold=True,
        include_encodings=_UNICODE_ENCODINGS + _SINGLE_BYTE_ENCODINGS + _MULTIBYTE_ENCODINGS,
        compat_names=False,
    )
    if (encoding := best["encoding"]) is None:
        raise ValueError("this is not text; give the file its usual extension, or pass --encoding.")
    if encoding in _MULTIBYTE_ENCODINGS and others and words:
        is_short = (
            sum(len(word) for word in words if len(word) > 2) < PARAMETERS.min_multibyte_bytes
        )
        is_close = best["confidence"] < PARAMETERS.min_confidence_ratio * others[0]["confidence"]
        if is_short or is_close:
            names = [candidate["encoding"] or "" for candidate in (best, *others)]
            readings = ", ".join(f"{words[0].decode(n, 'replace')!r} in {n}" for n in names)
            raise ValueError(
                f"the text encoding is ambiguous: one word reads {readings}; "
                "pass the right one as --encoding."
            )
    return encoding


def _read_json_lines(text: str, options: ReadOptions) -> ParsedFile:
    """Parse with `json`: pandas rounds large integers, and pyarrow rejects NaN and mixed types."""
    records = []
    for line_number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            records.append(json.loads(line))
        except json.JSONDecodeError as error:
            raise ValueError(
                f"line {line_number} is not valid JSON ({error.msg}); write one object a line."
            ) from error
        if not isinstance(records[-1], dict):
            raise ValueError(f"line {line_number} is not a JSON object; write one object a line.")
    columns = pd.DataFrame(records, dtype=object).items()
    return ParsedFile.from_columns(
        {name: _infer_dtype(column) for name, column in columns}, options
    )


def _infer_dtype(column: pd.Series[Any]) -> pd.Series[Any]:
    """Convert an object column to its natural dtype, unless float64 would round its integers."""
    inferred = column.infer_objects()
    is_lossy = inferred.dtype.kind == "f" and inferred.abs().max() >= MAX_EXACT_INTEGER
    return column if is_lossy else inferred


def _read_libsvm(data: bytes | mmap, options: ReadOptions) -> ParsedFile:
    from sklearn.datasets import load_svmlight_file

    matrix, labels = load_svmlight_file(BytesIO(data), zero_based=True)
    used = np.unique(matrix.indices)
    columns = map(pd.arrays.SparseArray.from_spmatrix, (c.T for c in matrix.T.tocsr()[used]))
    names = [f"feature {j}" for j in used]
    parsed_file = ParsedFile.from_columns(
        {"label": labels} | dict(zip(names, columns, strict=True)), options
    )
    parsed_file.omits_zero_columns = True
    return parsed_file
