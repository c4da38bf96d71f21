"""Vectors that were serialised as text, as a CSV file stores an embedding."""

import re

import numpy as np

from bayesfloor._encoding.column_values import read_column_values
from bayesfloor._encoding.errors import InvalidValueError
from bayesfloor._encoding.factor import Factor
from bayesfloor._encoding.parameters import PARAMETERS
from bayesfloor._encoding.parsing import NUMERIC_MISSING_TOKENS
from bayesfloor._runtime.arrays import Array

# What Python adds to the numbers: array([1., 2.], dtype=float32), tensor([1.]), [np.float32(1.0)].
_ANNOTATION = re.compile(r"^(?:array|tensor)(?=\()|np\.\w+(?=\()|,\s*(?:dtype|device)=[\w.:']+")
_DELIMITERS = str.maketrans(dict.fromkeys("[](){},;|", " "))
_ELLIPSIS = "..."
# Only codes, such as telephone numbers, are padded with zeros.
_ZERO_PADDED = re.compile(r"(?<![\d.])(?<![eE][-+])0\d")


def parse_vectors(factor: Factor, subject: str) -> Array | None:
    """Return the matrix that a column of text denotes, or None if it does not hold vectors.

    A missing or shorter vector raises `InvalidValueError`, as in a column of lists. If all the
    numbers are integers, such a column is treated as tag lists instead.
    """
    sample = factor.levels[:: len(factor.levels) // PARAMETERS.vector_sample_size + 1]
    texts = [
        text
        for text in sample
        if isinstance(text, str) and text.lower() not in NUMERIC_MISSING_TOKENS
    ]
    if 2 * len(texts) <= len(sample) or not _are_vectors(texts):
        return None
    vectors = np.fromiter(map(parse_vector, factor.levels), object, len(factor.levels))
    for code, text in enumerate(factor.levels):
        if vectors[code] is None and isinstance(text, str) and _ELLIPSIS in text:
            rule = "a vector needs all of its numbers"
            fix = "export the column again with .tolist(), or remove it"
            raise InvalidValueError(
                subject, "a vector truncated by '...'", factor.find_first_row(code), rule, fix
            )
    try:
        return np.asarray(read_column_values(vectors[factor.codes], subject))
    except InvalidValueError:
        if any(_has_fraction(vector) for vector in vectors if vector is not None):
            raise
        return None


def parse_vector(text: object) -> Array | None:
    """Return the numbers in `text`, in JSON, NumPy or plain format; None if it has others."""
    if not isinstance(text, str) or "_" in text:  # Python alone reads 1_2 as twelve
        return None
    if "(" in text:
        text = _ANNOTATION.sub("", text)
    try:
        return np.array([*map(float, text.translate(_DELIMITERS).split())])
    except ValueError:
        return None


def _are_vectors(texts: list[str]) -> bool:
    """Return whether most of `texts` are lists of measurements, rather than tags or codes."""
    parsed = (parse_vector(text.replace(_ELLIPSIS, "")) for text in texts)
    vectors = [vector for vector in parsed if vector is not None and len(vector)]
    if 2 * len(vectors) <= len(texts):
        return False
    lengths = set(map(len, vectors))
    is_bracketed = any(text.rstrip().endswith(("]", ")", "}")) for text in texts)
    if lengths == {1} and not is_bracketed:
        return False
    if any(map(_has_fraction, vectors)):
        return True
    if len(lengths) > 1 or any(map(_ZERO_PADDED.search, texts)):
        return False
    # Digit groups in a fixed layout are a code, such as "4111 1111 1111 1111".
    is_code = len(set(map(len, texts))) == 1 and max(vector.max() for vector in vectors) > 9
    return is_bracketed or not is_code


def _has_fraction(vector: Array) -> bool:
    return bool((np.floor(vector) < vector).any())
