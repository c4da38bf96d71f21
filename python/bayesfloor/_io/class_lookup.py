"""The class that the text of a command-line option refers to."""

from collections.abc import Hashable, Sequence

from bayesfloor._formatting.values import format_list
from bayesfloor._io.parsed_file import normalise_name


def resolve_class(classes: Sequence[Hashable], text: str, option: str) -> Hashable:
    """Return the one class that `text` names: exactly, or else ignoring case and spacing."""
    matches = [label for label in classes if str(label) == text] or [
        label for label in classes if normalise_name(str(label)) == normalise_name(text)
    ]
    if len(matches) != 1:
        raise ValueError(f"{option} {text!r} is not one of the classes {format_list(classes)}.")
    return matches[0]
