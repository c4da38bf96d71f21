"""What is predicted: the class of each row, or a number."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.hashing import mix_hashes
from bayesfloor._stats.ranks import compute_dense_ranks


@dataclass(frozen=True, slots=True, eq=False)
class ClassificationTarget:
    """Row i is of class ``classes[codes[i]]``. No class is empty.

    Attributes
    ----------
    codes : ndarray of shape (n,)
    classes : tuple
    counts : ndarray of shape (classes,)
        The number of rows in each class.
    given_priors : ndarray of shape (classes,), or None
        The class priors that the results refer to, if they are not those of the sample.
    """

    codes: NDArray[np.uint32]
    classes: tuple[Hashable, ...]
    counts: NDArray[np.int64]
    given_priors: Array | None = None

    @classmethod
    def for_samples(cls, *row_counts: int) -> Self:
        """Return the target of one or two stacked samples, whose classes are "x" and "y"."""
        codes = np.repeat(np.arange(len(row_counts), dtype=np.uint32), row_counts)
        return cls(codes, ("x", "y")[: len(row_counts)], np.array(row_counts, np.int64))

    @property
    def values(self) -> Array:
        """The value to predict for each row: its class code."""
        return self.codes

    @property
    def strata(self) -> NDArray[np.uint32]:
        """Each row's stratum in a stratified split: its class code."""
        return self.codes

    @property
    def stratum_sizes(self) -> NDArray[np.int64]:
        """The number of rows in each stratum."""
        return self.counts

    @property
    def output_count(self) -> int:
        """The length of one row's prediction."""
        return len(self.classes)

    @property
    def class_array(self) -> Array:
        """`classes` with a NumPy dtype, or as objects if a dtype would alter them."""
        classes = self.classes
        if len(set(map(type, classes))) == 1 and isinstance(classes[0], int | float | np.generic):
            typed = np.array(classes)
            if (typed.dtype.kind == "f") == isinstance(classes[0], float):
                return typed
        return np.fromiter(classes, object, len(classes))

    @property
    def class_frequencies(self) -> tuple[float, ...]:
        """The fraction of the rows in each class."""
        return tuple((self.counts / len(self.codes)).tolist())

    @property
    def class_priors(self) -> Array:
        """The given priors, or else the class frequencies."""
        return self.counts / len(self.codes) if self.given_priors is None else self.given_priors

    @property
    def null_loss(self) -> float:
        """The Brier score of predicting the class priors for every row."""
        return compute_null_loss(self.class_priors)

    @property
    def null_error(self) -> float:
        """The error rate of predicting the most probable class for every row."""
        return 1 - float(self.class_priors.max())

    def compute_pair_losses(self, rows: Array, other_rows: Array) -> Array:
        """Return the 0-1 loss of predicting each of `rows` by the class of the other row."""
        return np.asarray(self.codes[rows] != self.codes[other_rows], float)

    def hash_within_strata(self) -> Array:
        """Return a hash of what distinguishes the rows of one stratum: nothing, so zeros."""
        return np.zeros(len(self.codes), np.uint64)

    def take(self, rows: Array) -> Self:
        """Return these rows. Classes with no row left are removed, and the others renumbered."""
        codes, counts, present = _take_strata(self.codes, rows, len(self.classes))
        priors = self.given_priors
        if priors is not None and len(present) < len(priors):
            priors = priors[present] / priors[present].sum()
        return type(self)(codes, tuple(self.classes[code] for code in present), counts, priors)

    def reorder_strata(self, order: Array) -> Self:
        """Return the same target with class ``order[i]`` renumbered as i."""
        codes = np.argsort(order).astype(np.uint32)[self.codes]
        priors = None if self.given_priors is None else self.given_priors[order]
        classes = tuple(self.classes[code] for code in order)
        return type(self)(codes, classes, self.counts[order], priors)


@dataclass(frozen=True, slots=True, eq=False)
class RegressionTarget:
    """A number for each row.

    Attributes
    ----------
    values : ndarray of shape (n,)
    strata : ndarray of shape (n,)
        Each row's quantile bin, which stratifies splits and samples. No bin is empty.
    stratum_sizes : ndarray
        The number of rows in each bin.
    """

    values: NDArray[np.float64]
    strata: NDArray[np.uint32]
    stratum_sizes: NDArray[np.int64]

    classes: ClassVar[tuple[Hashable, ...]] = ()
    class_frequencies: ClassVar[tuple[float, ...]] = ()
    given_priors: ClassVar[None] = None
    output_count: ClassVar[int] = 1

    @property
    def null_loss(self) -> float:
        """The mean squared error of predicting the mean for every row."""
        return float(self.values.var())

    def compute_pair_losses(self, rows: Array, other_rows: Array) -> Array:
        """Return the squared differences, in units of the largest absolute value."""
        scale = np.abs(self.values).max()
        return np.asarray(np.square(self.values[rows] / scale - self.values[other_rows] / scale))

    def hash_within_strata(self) -> Array:
        """Return a hash of what distinguishes the rows of one stratum: their values' ranks."""
        return mix_hashes(compute_dense_ranks(self.values[:, None])[0].astype(np.uint64))

    def take(self, rows: Array) -> Self:
        """Return these rows. Bins with no row left are removed, and the others renumbered."""
        strata, sizes, _ = _take_strata(self.strata, rows, len(self.stratum_sizes))
        return type(self)(self.values[rows], strata, sizes)

    def reorder_strata(self, order: Array) -> Self:
        """Return the same target with bin ``order[i]`` renumbered as i."""
        strata = np.argsort(order).astype(np.uint32)[self.strata]
        return replace(self, strata=strata, stratum_sizes=self.stratum_sizes[order])


type Target = ClassificationTarget | RegressionTarget


def compute_null_loss(class_priors: Array) -> float:
    """Return 1 - sum(p^2): the Brier score of the priors, and their fraction of cross edges."""
    return float(np.dot(class_priors, 1 - class_priors))


def _take_strata(strata: Array, rows: Array, stratum_count: int) -> tuple[Array, Array, Array]:
    """Return the rows' renumbered strata, the new sizes, and the old number of each stratum."""
    taken = strata[rows]
    sizes = np.bincount(taken, minlength=stratum_count)
    present = np.flatnonzero(sizes)
    return (np.cumsum(sizes > 0) - 1).astype(np.uint32)[taken], sizes[present], present
