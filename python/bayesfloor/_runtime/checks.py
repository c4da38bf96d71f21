"""Validation of arguments other than data."""

import reprlib
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike, NDArray


def check_choice(name: str, value: object, allowed: Collection[str]) -> str:
    """Return `value` if it is one of `allowed`."""
    if isinstance(value, str) and value in allowed:
        return value
    options = ", ".join(map(repr, allowed))
    raise ValueError(f"{name} must be one of {options}, got {reprlib.repr(value)}.")


def is_auto(value: object) -> bool:
    """Return whether an option that may also be an array was left at "auto"."""
    return isinstance(value, str) and value == "auto"


def check_integer(name: str, value: object, *, minimum: int = 1) -> int:
    """Return `value` as an int if it is at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, got {reprlib.repr(value)}.")
    if int(value) < minimum:
        raise ValueError(f"{name} must be at least {minimum}, got {value}.")
    return int(value)


def check_fraction(name: str, value: object, *, inclusive: bool = False) -> float:
    """Return `value` as a float if it is in (0, 1), or in [0, 1] if `inclusive`."""
    if type(value) is not float and (isinstance(value, bool) or not isinstance(value, Real)):
        is_result = hasattr(value, "estimate")
        actual = (
            f"a {type(value).__name__}; pass its .estimate" if is_result else reprlib.repr(value)
        )
        raise TypeError(f"{name} must be a number between 0 and 1, got {actual}.")
    number = float(value)
    if 0 < number < 1 or (inclusive and number in (0, 1)):
        return number
    advice = f"; write {number:g}% as {number / 100:g}" if 1 < number < 100 else ""
    rule = "between 0 and 1" if inclusive else "strictly between 0 and 1"
    raise ValueError(f"{name} must lie {rule}, got {number:g}{advice}.")


def check_numbers(name: str, values: ArrayLike) -> NDArray[np.float64]:
    """Return a number or a flat sequence of numbers as a new vector."""
    message = f"{name} must be a number or a flat sequence of numbers, got {reprlib.repr(values)}."
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(message) from None
    if array.dtype.kind not in "iuf":
        raise TypeError(message)
    if array.ndim > 1:
        raise ValueError(message)
    return np.array(array, dtype=np.float64, ndmin=1)


def check_ranks(name: str, values: ArrayLike, row_count: int) -> NDArray[np.uintp]:
    """Return neighbour ranks, each of which must exist among `row_count` rows."""
    array = check_numbers(name, values)
    if not len(array):
        raise ValueError(f"{name} is empty; pass at least one rank, such as [1].")
    if (fractional := array != np.floor(array)).any():
        raise ValueError(f"{name} must be whole numbers, got {array[fractional][0]:g}.")
    if array.min() < 1:
        raise ValueError(
            f"{name} must be at least 1, the rank of the nearest neighbour, got {array.min():.0f}."
        )
    if array.max() >= row_count:
        raise ValueError(
            f"{name} must be below the number of rows, {row_count:,}, got rank {array.max():.0f}; "
            f"a row has only {row_count - 1:,} neighbours."
        )
    return array.astype(np.uintp)


def reject_unused_options(method: str, **options: object) -> None:
    """Raise if any of `options` was given, because `method` would ignore it."""
    for name, value in options.items():
        if value is not None:
            raise ValueError(
                f"{name} has no effect with method={method!r}; leave it out or change the method."
            )


def resolve_seed(rng: object) -> int:
    """Return the seed for `rng`. A generator is advanced by one draw."""
    if rng is None:
        return 0
    if isinstance(rng, Integral):
        return check_integer("rng", rng, minimum=0) % 2**63
    if isinstance(rng, np.random.RandomState):  # `default_rng` would draw a different seed
        return int(rng.randint(2**63, dtype=np.int64))
    try:
        return int(np.random.default_rng(rng).integers(2**63))  # type: ignore[arg-type]
    except TypeError, ValueError:
        raise TypeError(
            f"rng must be a whole number or a numpy.random.Generator, got {reprlib.repr(rng)}."
        ) from None
