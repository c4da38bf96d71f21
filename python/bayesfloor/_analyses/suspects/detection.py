"""The result of `suspect_labels`: each row's score, its suggested label, and the count."""

from dataclasses import replace

import numpy as np

from bayesfloor._analyses.doubts import list_doubts
from bayesfloor._analyses.suspects.classification import score_labels
from bayesfloor._analyses.suspects.parameters import PARAMETERS
from bayesfloor._analyses.suspects.probabilities import estimate_label_probabilities
from bayesfloor._analyses.suspects.regression import score_values
from bayesfloor._dataset.target import RegressionTarget
from bayesfloor._learners.options import LearnerOptions
from bayesfloor._model.cache import ModelCache
from bayesfloor._model.ensemble import predict_all_rows
from bayesfloor._results.base import Interval
from bayesfloor._results.suspects import SuspectsResult
from bayesfloor._runtime.arrays import Array


def compute_suspects(cache: ModelCache) -> SuspectsResult:
    """Score the labels under the conservative assumption about dependence."""
    analysis = cache.analyse_sensitivity()
    data = analysis.conservative
    target, distinct_rows = data.target, data.distinct_rows
    if isinstance(target, RegressionTarget):

        def cross_predict(values: Array) -> Array:
            derived = replace(data, target=replace(target, values=values))
            return predict_all_rows(derived, LearnerOptions(), cache.context)

        given, alternatives = target.values.copy(), cache.predict_out_of_fold(data)
        scores, wrong_count = score_values(alternatives, given, distinct_rows, cross_predict)
    else:
        probabilities = estimate_label_probabilities(data, cache)
        classes, codes = target.class_array, target.codes.astype(np.intp)
        given, alternatives = classes[codes], classes[probabilities.top_other_class]
        scores, wrong_count = score_labels(probabilities, codes, distinct_rows, len(classes))
    is_suspect = scores > PARAMETERS.score_threshold
    suspects = np.flatnonzero(is_suspect)
    low, estimate, high = (round(count * len(scores) / len(distinct_rows)) for count in wrong_count)
    return SuspectsResult(
        suspects=suspects[np.argsort(-scores[suspects], kind="stable")],
        estimated_wrong=estimate,
        interval=Interval(low, high),
        scores=scores,
        suggested=np.where(is_suspect, alternatives, given),
        given=given,
        doubts=list_doubts(analysis),
        columns=data.table.columns,
    )
