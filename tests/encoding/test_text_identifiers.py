"""Text whose values are all different: vectors, tags, codes that describe rows, and identifiers."""

import hashlib
import json
import uuid

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bayesfloor as bf
from bayesfloor._dataset.columns import ColumnKind, LeftOutReason
from bayesfloor._encoding.pipeline import encode_labelled
from bayesfloor._encoding.table_edits import restore_columns
from bayesfloor._encoding.table_encoder import TableEncoder

ROW_COUNT = 600
RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=ROW_COUNT)
SORTED = np.arange(ROW_COUNT) // (ROW_COUNT // 2)
LABELS = RNG.permutation(SORTED)
VECTORS = RNG.normal(size=(ROW_COUNT, 12)) + LABELS[:, None]


def draw_word(length, alphabet="abcdefghijklmnopqrstuvwxyz"):
    return "".join(RNG.choice(list(alphabet), length))


def draw_items(vocabulary, label, count):
    return RNG.choice(vocabulary[25 * label :][:35], count, replace=False).tolist()


def make_frame(values):
    return pd.DataFrame({"c": values, "noise": NOISE})


def get_treatment(values):
    column = encode_labelled(make_frame(values), LABELS).table.columns[0]
    return column.left_out or column.kind


WORDS = [draw_word(5) for _ in range(60)]
TAGS = [draw_items(WORDS, label, RNG.integers(2, 6)) for label in LABELS]
URLS = [f"https://{draw_items(WORDS, label, 1)[0]}.example/{draw_word(8)}" for label in LABELS]


@pytest.mark.parametrize(
    "serialise",
    [
        lambda vector: json.dumps(vector.tolist()),
        str,
        lambda vector: repr(vector.astype(np.float32)),
        lambda vector: str(list(vector)),
        lambda vector: " ".join(map(str, vector)),
        lambda vector: ",".join(f"{value:.8e}" for value in vector),
    ],
    ids=["json", "numpy", "repr", "list of scalars", "spaces", "commas"],
)
def test_vectors_are_parsed_from_text(serialise):
    frame = make_frame([*map(serialise, VECTORS)])
    assert_allclose(encode_labelled(frame, LABELS).table.values[:, :12], VECTORS, atol=1e-6)
    encoder, reference = TableEncoder.fit(frame)
    batch = encoder.transform(frame[:20].assign(c=["oops", *frame["c"][1:20]]))
    assert_array_equal(batch.table.values[1:], reference.table.values[1:20])
    assert_array_equal(batch.novel["c"], np.arange(20) == 0)


def test_integer_vectors_are_parsed_from_text():
    pixels = RNG.integers(256, size=(ROW_COUNT, 9))
    frame = make_frame([" ".join(map(str, row)) for row in pixels])
    assert_array_equal(encode_labelled(frame, LABELS).table.values[:, :9], pixels)


@pytest.mark.parametrize(
    ("cell", "actual"),
    [
        (None, "no vector"),
        ("[0.5]", "a vector of length 1"),
        ("[0.5 ... 1.5]", "a vector truncated"),
    ],
)
def test_an_invalid_vector_in_text_is_named(cell, actual):
    texts = [*map(str, VECTORS)]
    texts[7] = cell
    with pytest.raises(ValueError, match=f"column 'c' has {actual}.* in row 7"):
        encode_labelled(make_frame(texts), LABELS)


@pytest.mark.parametrize("serialise", ["|".join, ",".join, ";".join, str])
def test_tags_are_read(serialise):
    result = bf.ceiling(make_frame([*map(serialise, TAGS)]), LABELS, metric="accuracy")
    assert result.verdict(0.85) == "reachable"


def test_tags_of_a_fixed_count_or_of_numbers_are_read():
    assert (
        get_treatment(["|".join(draw_items(WORDS, label, 3)) for label in LABELS])
        == ColumnKind.TEXT
    )
    assert get_treatment([str([*map(WORDS.index, tags)]) for tags in TAGS]) == ColumnKind.TEXT


@pytest.mark.parametrize(
    "first_letter", [0x1780, 0x0E94, 0x1000, 0x0F49], ids=["Khmer", "Lao", "Burmese", "Tibetan"]
)
def test_scripts_without_spaces_are_read(first_letter):
    vocabulary = [draw_word(3, map(chr, range(first_letter, first_letter + 20))) for _ in range(60)]
    sentences = ["".join(draw_items(vocabulary, label, 8)) for label in LABELS]
    assert bf.ceiling(make_frame(sentences), LABELS, metric="accuracy").verdict(0.85) == "reachable"


DESCRIPTIVE = {
    "urls": (URLS, LABELS),
    "urls with repeats": ([url if row % 5 else "none" for row, url in enumerate(URLS)], LABELS),
    "categorical urls": (pd.Categorical(URLS), LABELS),
    "paths": (
        [f"data/{('cat', 'dog')[label]}/{row}.mp4" for row, label in enumerate(SORTED)],
        SORTED,
    ),
    "codes": ([f"{'AB'[label]}-{RNG.integers(10**6):06}" for label in LABELS], LABELS),
    "names": ([f"{draw_word(5)}{'ao'[label]} {draw_word(6)}" for label in LABELS], LABELS),
    "smiles": (
        [draw_word(12, "CNO") + ("c1ccccc1", "C1CCCCC1")[label] for label in LABELS],
        LABELS,
    ),
}


@pytest.mark.parametrize("name", DESCRIPTIVE)
def test_text_that_holds_the_signal_rules_no_score_out(name):
    values, labels = DESCRIPTIVE[name]
    result = bf.ceiling(make_frame(values), labels, metric="accuracy")
    assert result.estimate < 0.6
    assert result.verdict(0.8) == "cannot tell"
    assert [(doubt.cause, doubt.column) for doubt in result.doubts] == [("left_out", "c")]
    assert "keep='c'" in result.summary()
    assert "drop='c'" in result.summary()
    assert bf.ceiling(make_frame(values), labels, metric="accuracy", keep="c").reached > 0.75
    dropped = bf.ceiling(make_frame(values), labels, metric="accuracy", drop="c")
    assert dropped.verdict(0.8) == "out of reach"


def test_text_that_holds_a_numeric_signal_rules_no_score_out():
    result = bf.ceiling(make_frame(URLS), 5 * LABELS + NOISE[::-1], metric="r2")
    assert result.verdict(0.5) == "cannot tell"


IDENTIFIERS = {
    "uuid": [str(uuid.UUID(bytes=RNG.bytes(16))) for _ in range(ROW_COUNT)],
    "time-ordered uuid": [
        str(uuid.UUID(int=2**124 + row * 2**100 + row**3)) for row in range(ROW_COUNT)
    ],
    "hash": [hashlib.sha256(bytes(row)).hexdigest() for row in range(ROW_COUNT)],
    "counter": [f"user{row:04}" for row in range(ROW_COUNT)],
    "counter with gaps": [f"user{number}" for number in np.cumsum(RNG.integers(1, 40, ROW_COUNT))],
    "emails": [f"user{row}@host7.example" for row in range(ROW_COUNT)],
    "customer": [f"{RNG.integers(9999):04}-{draw_word(5).upper()}" for _ in range(ROW_COUNT)],
    "telephone": [f"555 {100 + row} {RNG.integers(1000, 9999)}" for row in range(ROW_COUNT)],
    "composite key": [f"subject{row // 10}|visit{row % 10}" for row in range(ROW_COUNT)],
}


@pytest.mark.parametrize("name", IDENTIFIERS)
def test_identifier_neither_leaks_nor_weakens_the_verdict(name):
    result = bf.ceiling(make_frame(IDENTIFIERS[name]), SORTED, metric="accuracy")
    assert result.columns[0].left_out is LeftOutReason.IDENTIFIER
    assert (result.verdict(0.7), result.doubts) == ("out of reach", ())


def test_shuffled_counter_assigned_by_label_keeps_the_verdict():
    frame = make_frame(IDENTIFIERS["counter"]).assign(y=SORTED).sample(frac=1, random_state=0)
    assert bf.ceiling(frame, "y", metric="accuracy").verdict(0.7) == "out of reach"


def test_restored_text_equals_kept_text():
    frame = make_frame(URLS).assign(tags=[*map("|".join, TAGS)], n=np.arange(ROW_COUNT))
    actual = restore_columns(encode_labelled(frame, LABELS), ["n", "c"]).table
    expected = encode_labelled(frame, LABELS, keep=["n", "c"]).table
    for ours, theirs in zip(actual.columns, expected.columns, strict=True):
        assert ours.treatment == theirs.treatment
        assert_allclose(actual.values[:, ours.span], expected.values[:, theirs.span], atol=1e-6)
    assert actual.sparse.shape == expected.sparse.shape
    spans = {column.name: column.span for column in actual.columns}
    assert actual.reduced == slice(spans["tags"].start, spans["c"].stop)
    assert_array_equal(np.flatnonzero(actual.prescaled), np.r_[actual.reduced])
