"""The parsers that argparse applies to the values of options."""

import codecs
import inspect
import math
import pkgutil
import re
import sys
from argparse import ArgumentTypeError


def parse_number(text: str) -> float:
    """Parse a finite number, such as 0.95 or 95%."""
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ArgumentTypeError(f"{text!r} is not a number such as 0.95 or 95%")
    return value


def parse_fraction(text: str) -> float:
    """Parse a number above 0 and at most 1."""
    if not 0 < (value := parse_number(text)) <= 1:
        raise ArgumentTypeError(f"{text!r} is not a fraction such as 0.95 or 95%")
    return value


def parse_cost(text: str) -> tuple[str, float]:
    """Parse a class and the cost of misclassifying it."""
    name, equals_sign, cost = text.rpartition("=")
    if not equals_sign:
        raise ArgumentTypeError(f"{text!r} is not a class and its cost, such as fraud=10")
    return name, parse_number(cost)


def parse_count(text: str) -> int:
    """Parse a non-negative integer."""
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a non-negative integer")
    return int(text)


def parse_separator(text: str) -> str:
    """Parse a field separator."""
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(separator) != 1 or not separator.isascii():
        raise ArgumentTypeError(f"{text!r} is not one ASCII character, tab or space")
    return separator


def parse_decimal_separator(text: str) -> str:
    """Parse a decimal separator."""
    if (separator := {"point": ".", "comma": ","}.get(text, text)) not in (".", ","):
        raise ArgumentTypeError(f"{text!r} is neither point nor comma")
    return separator


def parse_encoding(text: str) -> str:
    """Parse the name of a text encoding."""
    try:
        return codecs.lookup(text).name
    except LookupError:
        raise ArgumentTypeError(f"{text!r} is not a known encoding") from None


def parse_row_count(text: str) -> int:
    """Parse a positive integer, with optional commas between its thousands."""
    if not re.fullmatch(r"[1-9]\d*|[1-9]\d{0,2}(,\d{3})+", text):
        raise ArgumentTypeError(f"{text!r} is not a number of rows, such as 50000")
    return int(text.replace(",", ""))


def parse_learner(text: str) -> tuple[str, object]:
    """Import an estimator, or a class or function that makes one. Return it with its name."""
    sys.path.append("")  # last, so that no file in the current directory shadows a package
    try:
        if inspect.ismodule(value := pkgutil.resolve_name(text)):
            raise TypeError("it is a module, but MODULE:NAME must name an estimator in one")
        is_factory = isinstance(value, type) or (callable(value) and not hasattr(value, "fit"))
        return text.replace(":", ".").rpartition(".")[2], value() if is_factory else value
    except Exception as error:  # the caller's module may raise anything
        raise ArgumentTypeError(f"{text!r} could not be loaded: {error}") from error
