"""Numbers, names and lists as text of bounded length. Every other formatter builds on these."""

from collections.abc import Sequence

import numpy as np

MAX_REPR_LENGTH = 60
MAX_LABEL_LENGTH = 24
MAX_FIELD_ITEMS = 6
# The smallest p-value that is shown as a number.
MIN_PVALUE = 0.001
# From this magnitude, a float's integer part has more digits than are significant.
MAX_FIXED_POINT = 1e15


def truncate_text(text: str, max_length: int, tail_length: int = 0, ellipsis: str = "…") -> str:
    """Shorten `text` to `max_length` characters, keeping its last `tail_length` characters."""
    if len(text) <= max_length:
        return text
    head_length = max_length - tail_length - len(ellipsis)
    return text[:head_length] + ellipsis + text[len(text) - tail_length :]


def format_value(value: object, digits: int = 4, *, grouped: bool = True) -> str:
    """Format a scalar. A float gets `digits` significant digits, but all of its integer part.

    With `grouped`, a float has thousands separators.
    """
    match value:
        case np.datetime64():
            return str(np.datetime_as_string(value, "auto")).replace("T", " ")
        case float() | np.floating():
            number, separator = float(value), "," if grouped else ""
            is_large = 10 ** (digits - 1) <= abs(number) < MAX_FIXED_POINT
            return format(number, f"{separator}.0f" if is_large else f"{separator}.{digits}g")
        case _:
            return str(value)


def format_percent(fraction: float) -> str:
    """Format a fraction as a percentage, with an extra digit if it is near 0 or 1."""
    is_extreme = 1e-12 < min(fraction, 1 - fraction) < 0.001
    return f"{fraction:z.{2 if is_extreme else 1}%}"


def format_exact_percent(fraction: float) -> str:
    """Format a fraction that the caller chose, such as 0.95, without trailing zeros."""
    return f"{100 * fraction:g}%"


def format_pvalue(pvalue: float) -> str:
    """Format a p-value to two significant digits, or as an upper bound if it is very small."""
    return f"below {MIN_PVALUE}" if pvalue < MIN_PVALUE else format_value(float(pvalue), 2)


def format_count(count: int, noun: str) -> str:
    """Format a count and a noun whose plural ends in s."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_repr(value: object) -> str:
    """Return `repr(value)`, with the middle of a long one omitted."""
    return truncate_text(repr(value), MAX_REPR_LENGTH, 10, "...")


def format_list(values: Sequence[object], max_items: int = 12) -> str:
    """Return the reprs of the first `max_items` values, and the count of the others."""
    remainder = f" and {len(values) - max_items:,} more" if len(values) > max_items else ""
    return ", ".join(map(format_repr, values[:max_items])) + remainder


def format_label(value: object) -> str:
    """Format a plot label on one line. It keeps both ends, where similar names often differ."""
    text = "".join(char if char.isprintable() else " " for char in format_value(value))
    return truncate_text(text, MAX_LABEL_LENGTH, MAX_LABEL_LENGTH // 2)


def format_field(value: object) -> str:
    """Format a field of a result's repr, with rounded floats and abbreviated sequences."""
    match value:
        case float() | np.floating():
            return format_value(value, grouped=False)
        case np.generic():
            return repr(value.item())
        case np.ndarray() if value.ndim != 1:
            return f"<array of shape {value.shape}>"
        case np.ndarray() | list() | tuple():
            items = [format_field(item) for item in value[:MAX_FIELD_ITEMS]]
            if len(value) > MAX_FIELD_ITEMS:
                items.append(f"... {len(value):,} in all")
            return f"[{', '.join(items)}]"
        case _:
            return repr(value)
