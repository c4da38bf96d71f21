"""Detection of natural-language text and tag lists, as opposed to categories and identifiers."""

import heapq
import re
import zlib
from collections import Counter
from itertools import chain

from bayesfloor._dataset.parameters import PARAMETERS as DATASET_PARAMETERS
from bayesfloor._encoding.factor import Factor
from bayesfloor._encoding.parameters import PARAMETERS

# Scripts that put no spaces between words, so that each character counts as one.
_UNSPACED_SCRIPTS = (
    "\u0e00-\u109f"  # Thai, Lao, Tibetan, Myanmar
    "\u1780-\u17ff"  # Khmer
    "\u1950-\u1aaf"  # Tai Le, New Tai Lue, Buginese, Tai Tham
    "\u1b00-\u1b7f\u1bc0-\u1bff"  # Balinese, Batak
    "\u3040-\u312f\uff66-\uff9f"  # kana, Bopomofo, half-width katakana
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Han
    "\ua000-\ua48f"  # Yi
    "\ua980-\ua9ff\uaa60-\uaadf"  # Javanese, extended Myanmar, Tai Viet
)
_WORD = re.compile(rf"[{_UNSPACED_SCRIPTS}]|(?<!\S)\W*[^\W\d_]\S*")
_DIGITS = re.compile(r"\d+")
_TAG_SEPARATOR = re.compile(r"[|,;]")


def has_high_cardinality(factor: Factor) -> bool:
    """Return whether the values are too many, and too rare, to be learnt one by one."""
    return len(factor.levels) > max(
        DATASET_PARAMETERS.max_indicators, len(factor) / PARAMETERS.max_rows_per_text
    )


def is_text(factor: Factor) -> bool:
    """Return whether most of the distinct values are strings."""
    return 2 * sum(isinstance(level, str) for level in factor.levels) > len(factor.levels)


def is_natural_language(factor: Factor) -> bool:
    """Return whether a column of text holds sentences or lists of tags."""
    texts = [level for level in factor.levels if isinstance(level, str)]
    joined = "".join(texts)
    if joined.isascii() and 2 * sum(map(joined.count, " \n\t|,;")) < len(texts):
        return False
    sample = heapq.nsmallest(PARAMETERS.text_sample_size, texts, key=hash_text)
    return _are_sentences(sample) or _are_tag_lists(sample)


def as_strings(values: list[object]) -> list[str]:
    """Return each value as text, a missing one as the empty string."""
    return ["" if value is None else str(value) for value in values]


def hash_text(text: str) -> int:
    """Return a hash that is the same in every process."""
    return zlib.crc32(text.encode(errors="replace"))


def _are_sentences(texts: list[str]) -> bool:
    words = sum(len(_WORD.findall(text[: PARAMETERS.text_sample_length])) for text in texts)
    # "Patient number 17" is an identifier, however many words stand before the number.
    templates = {_DIGITS.sub("", text) for text in texts}
    return words > PARAMETERS.min_mean_words * len(texts) and 2 * len(templates) > len(texts)


def _are_tag_lists(texts: list[str]) -> bool:
    """Return whether `texts` list items of one shared vocabulary, unlike a composite key's fields.

    A key has a fixed number of fields, and each has values of its own or is a number.
    """
    lists = [
        [
            tag.strip(" []{}()'\"")
            for tag in _TAG_SEPARATOR.split(text[: PARAMETERS.text_sample_length])
        ]
        for text in texts
    ]
    lists = [tags for tags in lists if len(tags) > 1]
    counts = Counter(chain.from_iterable(lists))
    repeated_count = sum(count for count in counts.values() if count > 1)
    if 2 * len(lists) <= len(texts) or 2 * repeated_count <= counts.total():
        return False
    leading = {tags[0] for tags in lists if not tags[0].isdecimal()}
    shared_count = sum(tags[1] in leading for tags in lists)
    return len(set(map(len, lists))) > 1 or 2 * shared_count > len(lists)
