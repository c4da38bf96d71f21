"""Which classes are hard to tell apart."""

from bayesfloor._analyses.doubts import list_doubts
from bayesfloor._dataset.subsets import drop_duplicates
from bayesfloor._model.cache import ModelCache
from bayesfloor._model.pairwise import compare_pairs_by_graph, compare_pairs_of_model
from bayesfloor._model.validation import require_classes
from bayesfloor._results.overlap import OverlapResult, rank_class_pairs

MAX_CLASSES = 1000
# With more classes, a search for each pair takes longer than one fit of the learners.
MAX_CLASSES_BY_GRAPH = 40


def compute_class_overlap(cache: ModelCache) -> OverlapResult:
    """Compare every pair of classes under the conservative assumption."""
    classes = require_classes(cache.data.target, "class_overlap").classes
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"labels has {len(classes):,} classes, and class_overlap compares at most "
            f"{MAX_CLASSES:,}; pass the rows of the classes that matter most."
        )
    space = cache.fastest_space if len(classes) <= MAX_CLASSES_BY_GRAPH else None
    analysis = cache.analyse_sensitivity(space)
    distinct = drop_duplicates(analysis.conservative)
    if len(classes) == 2 or analysis.options.needs_learners(distinct.row_count):
        figures = compare_pairs_of_model(cache.fit_models(analysis)[0])
    else:
        figures = compare_pairs_by_graph(distinct, analysis.options)
    first, second = rank_class_pairs(figures.divergence, figures.standard_error)
    return OverlapResult(
        classes,
        (classes[first[0]], classes[second[0]]),
        *figures,
        list_doubts(analysis),
        distinct.table.columns,
    )
