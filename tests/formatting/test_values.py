"""Values as text of bounded length."""

import numpy as np
import pytest

from bayesfloor._formatting import values


@pytest.mark.parametrize(
    ("format_text", "value", "expected"),
    [
        (values.format_value, 0.123456, "0.1235"),
        (values.format_value, 1234567.8, "1,234,568"),
        (values.format_value, 2e20, "2e+20"),
        (values.format_value, np.datetime64("2020-01-02T03:04"), "2020-01-02 03:04"),
        (values.format_percent, 0.25, "25.0%"),
        (values.format_percent, 0.9996, "99.96%"),
        (values.format_percent, -1e-15, "0.0%"),
        (values.format_pvalue, 0.01234, "0.012"),
        (values.format_pvalue, 1e-9, "below 0.001"),
        (values.format_label, "a\nb", "a b"),
        (values.format_field, list(range(9)), "[0, 1, 2, 3, 4, 5, ... 9 in all]"),
    ],
)
def test_value_is_formatted(format_text, value, expected):
    assert format_text(value) == expected


def test_count_agrees_with_its_noun():
    assert [values.format_count(count, "row") for count in (1, 1000)] == ["1 row", "1,000 rows"]


def test_long_text_keeps_both_ends():
    assert values.truncate_text("abcdefghij", 6, 2) == "abc…ij"
    assert len(values.format_repr("x" * 1000)) == values.MAX_REPR_LENGTH


def test_long_list_counts_the_omitted_items():
    assert values.format_list("abcd", 2) == "'a', 'b' and 2 more"
