"""Class priors that differ from the sample's class frequencies.

A neighbour graph reflects the class frequencies of its rows, so it is built on a subsample with the
requested priors. Several such subsamples, which cycle through the rows of the over-represented
classes, recover most of the rows that a single one would discard.
"""

import math
import reprlib
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from bayesfloor._dataset.canonical import shuffle_rows
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.parameters import PARAMETERS
from bayesfloor._dataset.subsets import take_rows
from bayesfloor._dataset.target import RegressionTarget
from bayesfloor._runtime import checks
from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.ranks import rank_within_groups

type Priors = Literal["balanced"] | Mapping[Hashable, float] | ArrayLike | None


def apply_priors(data: Dataset, priors: Priors) -> Dataset:
    """Return `data` with the class priors that its results are to refer to."""
    if priors is None:
        return data
    if isinstance(target := data.target, RegressionTarget):
        raise ValueError("priors are for classes, but the target is numeric; leave them out.")
    return replace(data, target=replace(target, given_priors=_read_priors(priors, target.classes)))


def _read_priors(priors: Any, classes: tuple[Hashable, ...]) -> Array:
    """Return one prior for each class."""
    if isinstance(priors, str):
        checks.check_choice("priors", priors, ["balanced"])
        return np.full(len(classes), 1 / len(classes))
    if hasattr(priors, "keys"):
        by_class = dict(priors)
        if by_class.keys() != set(classes):
            raise ValueError(
                f"priors must name each of the classes {reprlib.repr(classes)} and no other, "
                f"got {reprlib.repr(tuple(by_class))}."
            )
        priors = [by_class[name] for name in classes]
    class_priors = checks.check_numbers("priors", priors)
    if len(class_priors) != len(classes):
        raise ValueError(
            f"priors must hold one probability for each of the classes {reprlib.repr(classes)}, "
            f"got {len(class_priors)}; pass {len(classes)} values or 'balanced'."
        )
    if not (class_priors.min() >= 1e-12 and abs(class_priors.sum() - 1) < 1e-6):
        raise ValueError(
            f"priors must be positive and sum to 1, got {reprlib.repr(class_priors.tolist())}; "
            "divide them by their sum, and drop the rows of a class whose prior is zero."
        )
    return np.asarray(class_priors / class_priors.sum())


def draw_prior_subsamples(
    data: Dataset, class_priors: Array, seed: int, max_count: int = PARAMETERS.max_prior_subsamples
) -> tuple[list[Dataset], float]:
    """Return subsamples with the given priors, and the effective number of uses of each row."""
    counts = data.target.stratum_sizes
    sizes = np.clip(np.round(class_priors * np.min(counts / class_priors)), 1, counts).astype(int)
    surplus_ratios = counts / sizes
    if surplus_ratios.max() == 1:
        return [data], 1.0
    count = min(max_count, math.ceil(surplus_ratios.max()))
    rows = shuffle_rows(data, seed)
    codes = data.target.strata[rows]
    ranks, quotas, available = rank_within_groups(codes), sizes[codes], counts[codes]
    subsample_rows = [rows[(ranks - index * quotas) % available < quotas] for index in range(count)]
    # The smaller a class's prior, the more of the estimate's variance it contributes.
    reuse_factor = np.average(np.maximum(count / surplus_ratios, 1), weights=1 - class_priors)
    return [take_rows(data, indices) for indices in subsample_rows], float(reuse_factor)
