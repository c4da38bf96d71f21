"""Reference implementations in plain NumPy, from the full distance matrix."""

import numpy as np
from scipy.sparse.csgraph import connected_components

EPSILON = np.finfo(float).eps


def compute_squared_distances(X, queries=None):
    X = np.asarray(X, dtype=np.float64).reshape(len(X), -1)
    return np.array([((X - row) ** 2).sum(axis=1) for row in (X if queries is None else queries)])


def compute_tie_tolerance(squared, point):
    """Return the largest rounding difference between equal squared distances from `point`."""
    input_error = 16 * EPSILON * np.linalg.norm(np.float64(point)) * np.sqrt(squared)
    return np.maximum(
        (16 + np.size(point)) * EPSILON * squared, np.minimum(input_error, 1e-9 * squared)
    )


def label_ties(ascending, point):
    """Return one label for each run of squared distances that are equal up to rounding."""
    steps = np.diff(ascending, prepend=ascending[:1])
    return np.cumsum(steps > compute_tie_tolerance(ascending, point))


def build_exclusion_mask(n, groups=None, time_blocks=None):
    """Return a mask of the pairs of rows that may not be neighbours."""
    mask = np.eye(n, dtype=bool)
    if groups is not None:
        mask |= np.equal.outer(groups, groups)
    if time_blocks is not None:
        mask |= np.abs(np.subtract.outer(time_blocks, time_blocks, dtype=np.int64)) <= 1
    return mask


def iterate_neighbours(X, **dependence):
    """Yield each row's neighbours in order, with their tie labels and squared distances."""
    mask = build_exclusion_mask(len(X), **dependence)
    for point, distances, is_excluded in zip(X, compute_squared_distances(X), mask, strict=True):
        order = np.argsort(distances)
        order = order[~is_excluded[order]]
        yield order, label_ties(distances[order], point), distances[order]


def sum_edge_losses(X, losses, ranks, **dependence):
    """Sum a matrix of losses over the edges of each rank."""
    totals = np.zeros(len(ranks))
    for loss, (order, ties, _) in zip(losses, iterate_neighbours(X, **dependence), strict=True):
        tie_means = np.bincount(ties, loss[order]) / np.bincount(ties)
        totals += tie_means[ties[np.subtract(ranks, 1)]]
    return totals


def count_cross_edges(X, labels, ranks, **dependence):
    return sum_edge_losses(X, np.not_equal.outer(labels, labels), ranks, **dependence)


def find_nearest(X, queries, k, exclusion_mask=None):
    """Return the `k` nearest eligible rows to each query, with ties ordered by row index."""
    squared = compute_squared_distances(X, queries)
    rows, distances = np.full((len(squared), k), -1), np.full((len(squared), k), np.inf)
    for i, query_squared in enumerate(squared):
        order = np.argsort(query_squared)
        order = order if exclusion_mask is None else order[~exclusion_mask[i, order]]
        order = order[np.lexsort((order, label_ties(query_squared[order], queries[i])))][:k]
        rows[i, : len(order)], distances[i, : len(order)] = order, np.sqrt(query_squared[order])
    return rows, distances


def label_components(edges):
    return connected_components(edges, directed=False)[1]


def count_spanning_tree_cross_edges(X, labels):
    labels, distances = np.asarray(labels), compute_squared_distances(X)
    is_cross, largest_row = labels[:, None] != labels, X[np.linalg.norm(X, axis=1).argmax()]

    # Boruvka's algorithm, starting from duplicate rows, with every edge that ties for the shortest.
    is_selected = distances == 0
    while (components := label_components(is_selected)).max() > 0:
        outgoing = np.where(components[:, None] != components, distances, np.inf)
        shortest = np.array([outgoing[components == c].min() for c in range(components.max() + 1)])
        limits = shortest + compute_tie_tolerance(shortest, largest_row)
        is_selected |= outgoing <= limits[components, None]
    a, b = np.nonzero(np.triu(is_selected | is_selected.T, 1))
    order = np.argsort(distances[a, b])
    a, b = a[order], b[order]

    # Tied edges that merge m components count as m - 1 edges, at their mean cross-edge rate.
    total, is_added = 0.0, np.zeros_like(is_selected)
    ties = label_ties(distances[a, b], largest_row)
    for i, j in ((a[ties == tie], b[ties == tie]) for tie in np.unique(ties)):
        before = label_components(is_added)
        is_added[i, j] = True
        after = label_components(is_added)
        for component in np.unique(after[i]):
            merges = (after[i] == component) & (before[i] != before[j])
            endpoints = np.sort([before[i[merges]], before[j[merges]]], axis=0)
            pairs = np.unique(endpoints, axis=1, return_inverse=True)[1].ravel()
            rates = np.bincount(pairs, is_cross[i[merges], j[merges]]) / np.bincount(pairs)
            total += (len(np.unique(endpoints)) - 1) * rates.mean()
    return total
