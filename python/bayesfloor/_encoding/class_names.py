"""Matching the row or column labels of an argument to the classes."""

import re
from collections.abc import Callable, Hashable, Sequence

from bayesfloor._encoding.factor import stringify_number
from bayesfloor._formatting.values import format_list


def match_class_names(
    names: Sequence[Hashable],
    classes: Sequence[Hashable],
    subject: str,
    *,
    is_default: bool = False,
) -> list[int] | None:
    """Return the index in `names` of each class, or None if the names only count positions.

    A name matches a class if it is that class with a prefix and a suffix that all the names share,
    such as "p_low" for "low". Letter case and punctuation are ignored if no exact match exists.
    `is_default` says that a library, not the caller, numbered the columns.

    Raises
    ------
    ValueError
        If the names neither match the classes nor count positions, or do both in different orders.
    """
    if len(names) != len(classes):
        raise ValueError(
            f"{subject} has {len(names)} columns, but needs one for each of the classes "
            f"{format_list(classes)}."
        )
    positions = list(range(len(names)))
    if is_default or list(names) == [f"column_{index}" for index in positions]:  # as in polars
        return None
    counters = positions, range(1, len(names) + 1)
    counts_positions = any(_match_template(names, each, _to_text) == positions for each in counters)
    matches = (_match_template(names, classes, each) for each in (_to_text, _to_folded_text))
    indices = next(filter(None, matches), None)
    if counts_positions and indices not in (None, positions):
        raise ValueError(
            f"{subject} is labelled {format_list(names)}, which may be positions or the classes "
            f"{format_list(classes)}; pass an array, with its columns in the order of the classes."
        )
    if counts_positions or indices:
        return indices
    raise ValueError(
        f"{subject} is labelled {format_list(names)}, which does not match the classes "
        f"{format_list(classes)}; use labels such as {f'p_{classes[0]}'!r} that contain the "
        "classes."
    )


def _match_template(
    names: Sequence[Hashable], classes: Sequence[Hashable], normalise: Callable[[Hashable], str]
) -> list[int] | None:
    index_of = {normalise(name): index for index, name in enumerate(names)}
    first_name, labels = normalise(names[0]), [normalise(label) for label in classes]
    templates = {
        (first_name[:start], first_name[start + len(label) :])
        for label in labels
        for start in range(len(first_name) + 1)
        if first_name.startswith(label, start)
    }
    for prefix, suffix in sorted(templates):
        indices = [index_of.get(prefix + label + suffix, -1) for label in labels]
        if sorted(indices) == list(range(len(names))):
            return indices
    return None


def _to_text(value: Hashable) -> str:
    return str(stringify_number(value))


def _to_folded_text(value: Hashable) -> str:
    return re.sub(r"[\W_]+", "", _to_text(value)).casefold()
