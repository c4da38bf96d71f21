"""Random effects of categories and their crosses, as further columns for the trees.

A tree splits on a few categories at a time, so it is slow to learn thousands of small effects, such
as one for each postcode, or for each day at each airport. Here a small booster fits the rest first.
A score test then selects the factors and crosses that explain its residuals, and each level's
effect is shrunk by the estimated variance of all of them. All of that reads only the training rows.

References
----------
Robinson (1991), "That BLUP is a good thing: the estimation of random effects", Statistical
Science 6.
Prokhorenkova, Gusev, Vorobev, Dorogush and Gulin (2018), "CatBoost: unbiased boosting with
categorical features", NeurIPS.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from bayesfloor._learners.binning import TreeFeatures, fit_bin_edges
from bayesfloor._learners.learner import Model
from bayesfloor._learners.models.boosting import SETTINGS, fit_boosting
from bayesfloor._learners.parameters import PARAMETERS
from bayesfloor._learners.presets import BASELINE_BOOSTER, Booster
from bayesfloor._learners.response import ClassResponse, Response
from bayesfloor._runtime import _core
from bayesfloor._runtime.arrays import Array

MAX_CANDIDATES = 600
MAX_PAIRED_FACTORS = 32
MAX_RETESTED = 40
MAX_TESTED_OUTPUTS = 3
MAX_TERMS = 12

type _Cross = tuple[int, ...]


class _Term(NamedTuple):
    """A cross, the sorted keys of its cells, each training row's cell, and its ridge penalty."""

    cross: _Cross
    keys: Array
    cells: Array
    penalty: float


def fit_crossed_boosting(
    booster: Booster, train: TreeFeatures, response: Response, levels: Sequence[int]
) -> Iterator[Model]:
    """Yield boosters that also read the effects. The first score set is the additive model's."""
    assert train.factors is not None
    baseline = _fit_baseline(train, response)
    residuals, weights = _compute_derivatives(response, *baseline(train))
    terms = _select_terms(np.ascontiguousarray(train.factors.T), response, residuals, weights)
    tables = _fit_effects(terms, residuals, weights)
    # A training row's own target must not enter its columns, or the trees would trust them unduly.
    effects = np.zeros((len(terms), *residuals.shape), np.float32)
    folds = np.arange(train.shape[0]) % PARAMETERS.effect_fold_count
    for fold in range(PARAMETERS.effect_fold_count if terms else 0):
        is_training, rows = folds != fold, slice(fold, None, PARAMETERS.effect_fold_count)
        fold_tables = _fit_effects(terms, residuals * is_training, weights * is_training)
        for index, (term, table) in enumerate(zip(terms, fold_tables, strict=True)):
            effects[index, :, rows] = table[:, term.cells[rows]]
    edges = fit_bin_edges(_arrange_columns(effects))
    lookups = [(term.cross, term.keys, table) for term, table in zip(terms, tables, strict=True)]
    for model in fit_boosting(booster, _append_effects(train, effects, edges), response, levels):
        yield partial(_predict_scores, model, baseline, lookups, edges, len(residuals))


def _predict_scores(
    model: Model,
    baseline: Model,
    lookups: list[tuple[_Cross, Array, Array]],
    edges: Array,
    output_count: int,
    test: TreeFeatures,
) -> list[Array]:
    assert test.factors is not None
    effects = np.zeros((len(lookups), output_count, test.shape[0]), np.float32)
    for index, (cross, known_keys, table) in enumerate(lookups):
        keys = _compute_keys(test.factors.T, cross)
        cells = np.searchsorted(known_keys, keys).clip(max=len(known_keys) - 1)
        effects[index] = table[:, cells] * (known_keys[cells] == keys)
    [additive] = baseline(test)
    additive[-output_count:] += effects.sum(axis=0)
    return [additive, *model(_append_effects(test, effects, edges))]


def _fit_baseline(train: TreeFeatures, response: Response) -> Model:
    """Fit a small booster without the columns of many categories, whose effects it would absorb."""
    has_many_levels = train.bins.max(axis=0) > PARAMETERS.max_exact_factor_levels
    mask = np.where(train.is_categorical & has_many_levels, 0, 255).astype(np.uint8)
    [model] = fit_boosting(BASELINE_BOOSTER, _mask_columns(train, mask), response, [0])
    return partial(_predict_masked, model, mask)


def _mask_columns(features: TreeFeatures, mask: Array) -> TreeFeatures:
    return TreeFeatures(features.bins & mask, features.is_categorical)


def _predict_masked(model: Model, mask: Array, test: TreeFeatures) -> list[Array]:
    return model(_mask_columns(test, mask))


def _compute_derivatives(response: Response, scores: Array) -> tuple[Array, Array]:
    """Return residuals and weights of shape (outputs, rows). Two classes give one output."""
    predictions = response.predict_centred(scores)
    residuals, weights = response.centred - predictions, np.ones_like(predictions)
    if isinstance(response, ClassResponse):
        probabilities = predictions + response.class_priors[:, None]
        weights = np.maximum(probabilities * (1 - probabilities), 1e-6)
    outputs = slice(int(response.output_count == 2), None)
    return residuals[outputs].astype(np.float32), weights[outputs].astype(np.float32)


def _select_terms(
    factors: Array, response: Response, residuals: Array, weights: Array
) -> list[_Term]:
    """Add the most significant cross, subtract its effects, and repeat with its extensions."""
    tested = np.argsort(-weights.sum(axis=1), kind="stable")[:MAX_TESTED_OUTPUTS]
    residuals, weights = residuals[tested], weights[tested]
    singles: list[_Cross] = [(index,) for index in range(len(factors))]
    paired = list(range(len(factors)))
    if len(paired) > MAX_PAIRED_FACTORS:
        centred = response.centred[-len(tested) :].astype(np.float32)
        relevance, _ = _test_crosses(factors, singles, centred, weights)
        paired = sorted(np.argsort(-relevance, kind="stable")[:MAX_PAIRED_FACTORS].tolist())
    candidates = [*singles, *combinations(paired, 2)]
    if comb(len(paired), 3) <= MAX_CANDIDATES:
        candidates += combinations(paired, 3)

    terms: list[_Term] = []
    while candidates and len(terms) < MAX_TERMS:
        z_scores, variances = _test_crosses(factors, candidates, residuals, weights)
        best, *others = np.argsort(-z_scores, kind="stable")[:MAX_RETESTED].tolist()
        if z_scores[best] < PARAMETERS.cross_z_score:
            break
        cross, dispersion = candidates[best], np.square(residuals).sum() / weights.sum()
        keys, cells = np.unique(_compute_keys(factors, cross), return_inverse=True)
        terms.append(_Term(cross, keys, cells, float(dispersion / variances[best])))
        [table] = _fit_effects(terms[-1:], residuals, weights)
        residuals = residuals - weights * table.take(cells, axis=1)
        remaining = {candidates[index] for index in others}
        if len(cross) < PARAMETERS.max_cross_order:
            remaining |= {tuple(sorted({*cross, index})) for index in paired}
        candidates = sorted(remaining - {term.cross for term in terms})
    return terms


def _test_crosses(
    factors: Array, crosses: list[_Cross], residuals: Array, weights: Array
) -> tuple[Array, Array]:
    """Return each cross's z-score, and the variance of its effects, pooled over the outputs."""
    outputs = zip(residuals, weights, strict=True)
    statistics = [_core.test_crosses(factors, crosses, r, w, SETTINGS) for r, w in outputs]
    score, variance, information = np.sum(statistics, axis=0)
    return score / np.sqrt(variance + 1e-30), score / (information + 1e-30)


def _fit_effects(terms: list[_Term], residuals: Array, weights: Array) -> list[Array]:
    """Return each term's effects, of shape (outputs, cells), on what the earlier terms leave."""
    tables = []
    for term in terms:
        sums, totals = (
            np.array([np.bincount(term.cells, output, len(term.keys)) for output in values])
            for values in (residuals, weights)
        )
        tables.append((sums / (totals + term.penalty)).astype(np.float32))
        residuals = residuals - weights * tables[-1].take(term.cells, axis=1)
    return tables


def _compute_keys(factors: Array, cross: _Cross) -> Array:
    """Return a 64-bit hash of each row's codes."""
    keys = np.zeros(factors.shape[1], np.uint64)
    for index in cross:
        keys = keys * np.uint64(0x9E3779B97F4A7C15) + factors[index]
    return keys


def _arrange_columns(effects: Array) -> Array:
    """Return a column for each output's total effect, and with one output for each term's."""
    term_count, output_count, row_count = effects.shape
    columns = effects.sum(axis=0) if term_count else np.empty((0, row_count), np.float32)
    if output_count == 1 and term_count > 1:
        columns = np.vstack([columns, effects[:, 0]])
    return np.asarray(columns.T)


def _append_effects(features: TreeFeatures, effects: Array, edges: Array) -> TreeFeatures:
    if not len(edges):
        return features
    return features.concatenate(TreeFeatures.from_numbers(_arrange_columns(effects), edges))
