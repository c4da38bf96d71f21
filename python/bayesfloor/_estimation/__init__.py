"""Estimators of the Henze-Penrose divergence from a neighbour graph.

- `graph`: the entry point, which selects a method and applies the class priors.
- `summary`: the searches of the default estimator, and their design effect.
- `ensemble`: the default estimate and its variances, from that summary.
- `classical`: the published estimators "knn", "wnn" and "mst". `weights` has the weights of "wnn".
- `design`: corrections for rows that are dependent within groups or time blocks.
- `divergence`: the result of every estimator, with its confidence interval.
- `hp_bounds`: the bounds on the Bayes error that a divergence implies.
- `parameters`: the constants that affect an estimate.
"""
