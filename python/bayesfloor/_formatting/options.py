"""An option and its value, in the syntax of Python or of the command line."""

import shlex
from typing import Literal

type Style = Literal["python", "shell"]
STYLES = ("python", "shell")


def format_option(option: str, value: object, style: Style) -> str:
    """Format a keyword argument, or its flag. A `value` of ``...`` is for the reader to supply."""
    if style == "python":
        return f"{option}=" if value is ... else f"{option}={value!r}"
    match option, value:
        case "groups", None:
            return "--independent"
        case "priors", "balanced":
            return "--balanced"
        case "pos_label", _:
            return format_option("positive", value, style)
        case _, list(items):
            return " ".join(format_option(option, item, style) for item in items)
    return f"--{option} {'COLUMN' if value is ... else shlex.quote(str(value))}"
