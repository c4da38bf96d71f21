"""Wrong class labels.

An improbable label need not be wrong: classes overlap, and every label of a rare class is
improbable. But overlap vanishes among the most confidently predicted rows of a class, its anchor
points, and label noise does not. So the anchor points estimate the rate at which each class is
given each other label. A label is suspect to the extent that this rate explains its probability.

The anchor points' rate includes any overlap that remains among them, so it is an upper bound on the
number of wrong labels. The estimate and the lower bound come from `overlap`.

References
----------
Liu and Tao (2016), "Classification with noisy labels by importance reweighting", IEEE Transactions
on Pattern Analysis and Machine Intelligence 38.
Garg, Wu, Smola, Balakrishnan and Lipton (2021), "Mixture proportion estimation and PU learning: a
modern approach", NeurIPS, for best bin estimation.
"""

import numpy as np

from bayesfloor._analyses.suspects.counts import LikelihoodProfile, WrongCount, estimate_count
from bayesfloor._analyses.suspects.overlap import profile_noise_count
from bayesfloor._analyses.suspects.parameters import PARAMETERS
from bayesfloor._analyses.suspects.probabilities import LabelProbabilities
from bayesfloor._runtime.arrays import Array
from bayesfloor._stats.intervals import compute_wilson_limit
from bayesfloor._stats.ranks import rank_within_groups


def score_labels(
    probabilities: LabelProbabilities, codes: Array, distinct_rows: Array, class_count: int
) -> tuple[Array, WrongCount]:
    """Return each row's score, and the number of `distinct_rows` with a wrong label."""
    given_probability, other_class, other_probability = probabilities
    class_sizes = np.bincount(codes[distinct_rows], minlength=class_count)

    # The distinct rows, by decreasing confidence.
    max_probability = np.maximum(other_probability, given_probability)
    order = distinct_rows[np.argsort(-max_probability[distinct_rows], kind="stable")]
    predicted = np.where(other_probability > given_probability, other_class, codes)[order]
    given, confidences = codes[order], max_probability[order]
    disagrees, predicted_sizes = predicted != given, class_sizes[predicted]
    is_confident = rank_within_groups(predicted) < PARAMETERS.confident_fraction * predicted_sizes

    pools = _pool_small_classes(predicted, class_sizes)
    is_anchor, max_count = np.empty(len(order), bool), 0.0
    for rows in pools:
        threshold, max_rate = _find_anchor_threshold(
            confidences[rows], disagrees[rows], is_confident[rows].sum()
        )
        is_anchor[rows] = confidences[rows] >= threshold
        max_count += max_rate * len(rows)
    noise_rates, transition_rates = _estimate_noise_rates(
        predicted[is_anchor], given[is_anchor], other_class, codes, class_count
    )

    # Label noise explains little where even a class's most confident rows often disagree.
    purity = _compute_purity(predicted[is_confident], given[is_confident], class_sizes)[codes]
    separability = np.minimum(
        (purity - transition_rates) / (2 * PARAMETERS.separable_purity - 1),
        purity / PARAMETERS.separable_purity,
    )
    discount = np.clip(separability, PARAMETERS.min_separability, 1) ** 2
    explained = discount * transition_rates / (1 - noise_rates) * (1 - given_probability)
    support = np.minimum(explained / PARAMETERS.review_threshold, other_probability)
    odds = support / (given_probability + 1e-12)

    weights, profiles = disagrees * np.clip(separability[order], 0, 1) ** 2, []
    for rows in pools:
        if weights[rows].any():
            counts, log_likelihoods = profile_noise_count(confidences[rows], disagrees[rows])
            mean_weight = weights[rows].sum() / disagrees[rows].sum()
            profiles.append(LikelihoodProfile(mean_weight * counts, log_likelihoods))
    low, estimate, _ = estimate_count(profiles)
    return odds / (1 + odds), WrongCount(low, estimate, max(max_count, estimate))


def _pool_small_classes(predicted: Array, class_sizes: Array) -> list[Array]:
    """Return the indices predicted to be of each large class, then those of all small classes."""
    is_small = class_sizes[predicted] < PARAMETERS.min_unpooled_rows
    pools = np.where(is_small, len(class_sizes), predicted)
    order = np.argsort(pools, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(pools[order])) + 1)


def _find_anchor_threshold(
    confidences: Array, disagrees: Array, min_anchor_count: int
) -> tuple[float, float]:
    """Return the confidence that minimises the Wilson limit on disagreement, and that limit.

    `confidences` is decreasing. The limit is over the rows at or above the threshold, with ties.
    """
    anchor_counts = np.searchsorted(-confidences, -confidences, "right")
    rates = disagrees.cumsum()[anchor_counts - 1] / anchor_counts
    limits = compute_wilson_limit(rates, PARAMETERS.anchor_critical_value, 1 / anchor_counts)
    limits = np.where(anchor_counts < min_anchor_count, np.inf, limits)
    return float(confidences[limits.argmin()]), min(float(limits.min()), 1.0)


def _estimate_noise_rates(
    anchor_classes: Array, anchor_labels: Array, classes: Array, labels: Array, class_count: int
) -> tuple[Array, Array]:
    """Return the rate at which ``classes[i]`` gets any other label, and gets ``labels[i]``."""
    is_flipped = anchor_classes != anchor_labels
    anchor_counts = np.bincount(anchor_classes, minlength=class_count)
    flip_counts = np.bincount(anchor_classes[is_flipped], minlength=class_count)
    pooled_rate = (flip_counts.sum() + 0.5) / (anchor_counts.sum() + 1)
    prior_rows = PARAMETERS.prior_rows
    noise_rates = ((flip_counts + prior_rows * pooled_rate) / (anchor_counts + prior_rows))[classes]
    # The distribution of a class's flips over the other labels, with Laplace smoothing.
    flips = np.sort((anchor_classes * class_count + anchor_labels)[is_flipped])
    queries = classes * class_count + labels
    match_counts = np.searchsorted(flips, queries, "right") - np.searchsorted(flips, queries)
    return noise_rates, noise_rates * (match_counts + 1) / (flip_counts[classes] + class_count - 1)


def _compute_purity(predicted: Array, given: Array, class_sizes: Array) -> Array:
    """Return the fraction of each class's most confident rows that have its label.

    If a class is predicted too seldom to have that many rows, the shortfall counts as disagreement.
    """
    # A class of one or two rows cannot be learned, so a pseudo-count keeps its purity high.
    pseudo_count = 1 / np.maximum(class_sizes, 1)
    agreements = np.bincount(predicted, predicted == given, len(class_sizes))
    row_counts = np.bincount(predicted, minlength=len(class_sizes))
    row_counts = np.maximum(row_counts, PARAMETERS.confident_fraction * class_sizes)
    return np.asarray((agreements + pseudo_count) / (row_counts + pseudo_count))
