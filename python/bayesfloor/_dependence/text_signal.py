"""Whether the characters of text that looks like an identifier are associated with the target.

A URL or a product code may describe its row. A serial number only records the order in which rows
were created, which in a table sorted by label predicts the label and means nothing.
"""

import math
import re

import numpy as np

from bayesfloor._dataset.target import Target
from bayesfloor._dependence.parameters import PARAMETERS
from bayesfloor._encoding.identifiers import is_opaque_token, is_serial_number
from bayesfloor._encoding.text_detection import hash_text
from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.ranks import interleave_strata

# A longer text is represented by its two ends.
MAX_TEXT_LENGTH = 200
# More classes are merged into this many. An n-gram specific to one class remains specific.
MAX_CLASS_COUNT = 8
_DIGIT_RUN = re.compile(r"([0-9]{1,18})")
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def has_signal(target: Target, texts: Array) -> bool:
    """Run a permutation test of the target's strata against the character n-grams of `texts`."""
    rows = _sample_rows(target, texts)
    half = MAX_TEXT_LENGTH // 2
    sample = [text[:half] + text[half:][-half:] for text in texts[rows].tolist()]
    if all(map(is_opaque_token, filter(None, sample))):
        return False
    sample = _remove_serial_numbers(sample, len(texts))
    if len(set(sample)) < 2:
        return False
    # The permutations must not depend on the order of the rows.
    order = np.argsort(list(map(hash_text, texts[rows].tolist())), kind="stable")
    classes = np.unique(target.strata[rows[order]] % MAX_CLASS_COUNT, return_inverse=True)[1]
    observed, *permuted = _compute_statistics([sample[index] for index in order], classes)
    threshold = np.mean(permuted, axis=0) + PARAMETERS.critical_z * np.std(permuted, axis=0)
    return bool((observed > threshold * (1 + 1e-6)).any())


def _sample_rows(target: Target, texts: Array) -> Array:
    """Return sorted rows with distinct texts, with the strata as balanced as possible."""
    keys = np.fromiter(map(hash_text, texts.tolist()), np.uint32, len(texts))
    rows = np.unique(keys, return_index=True)[1]
    order = interleave_strata(target.strata[rows], np.ones(len(target.stratum_sizes)))
    sample_size = max(PARAMETERS.min_text_sample_size, 16 * math.isqrt(len(texts)))
    return np.sort(rows[order[:sample_size]])


def _remove_serial_numbers(texts: list[str], row_count: int) -> list[str]:
    """Delete each text's k-th last run of digits, for each k at which it is a serial number."""
    tokens = [_DIGIT_RUN.split(text) for text in texts]
    for index in range(2, max(map(len, tokens)), 2):
        matching = [parts for parts in tokens if len(parts) > index]
        if 2 * len(matching) < len(tokens):
            break
        if is_serial_number(np.array([int(parts[-index]) for parts in matching]), row_count):
            for parts in matching:
                parts[-index] = ""
    return ["".join(parts) for parts in tokens]


def _compute_statistics(texts: list[str], classes: Array) -> Array:
    """Return the sum and the maximum of the n-grams' G statistics, one row per permutation.

    The first row is for the observed `classes`.

    References
    ----------
    Dunning, "Accurate methods for the statistics of surprise and coincidence", Computational
    Linguistics 19(1), 1993.
    """
    from scipy.sparse import csr_array
    from scipy.special import xlogy

    hashes, rows = _hash_ngrams(texts)
    ngrams = np.unique(hashes, return_inverse=True)[1]
    incidence = csr_array((np.ones(len(rows), bool), (ngrams, rows)))
    counts = np.diff(incidence.indptr)
    incidence, counts = incidence[counts > 1].astype(np.float32), counts[counts > 1]
    indicators = np.eye(classes.max() + 1, dtype=np.float32)[classes]
    expected = np.outer(counts, indicators.mean(axis=0))
    rng, statistics = np.random.default_rng(0), []
    for _ in range(1 + PARAMETERS.text_permutation_count):
        observed = incidence @ indicators
        scores = xlogy(observed, observed / expected).sum(axis=1)
        statistics.append((scores.sum(), scores.max(initial=0)))
        indicators = indicators[rng.permutation(len(texts))]
    return np.array(statistics)


def _hash_ngrams(texts: list[str]) -> tuple[Array, Array]:
    """Return the hash and the row of every n-gram, those at a text's start and end included."""
    encoded = "".join(f"\2{text}\3" for text in texts).encode("utf-32-le", "replace")
    characters = np.frombuffer(encoded, "<u4").astype(np.uint64)
    row_of_character = np.repeat(np.arange(len(texts)), [len(text) + 2 for text in texts])
    rolling, hashes, rows = characters, [characters], [row_of_character]
    for shift in range(1, PARAMETERS.max_ngram_length):
        rolling = rolling[:-1] * _HASH_MULTIPLIER + characters[shift:]
        within_text = row_of_character[:-shift] == row_of_character[shift:]
        hashes.append(rolling[within_text])
        rows.append(row_of_character[shift:][within_text])
    return np.concatenate(hashes), np.concatenate(rows)
