"""From a dataset to bounds on its Bayes risk. docs/method.md has the statistics.

Start with `fitting`, which lists every stage of a fit. `ensemble` and `trend` are the learners'
stages, and `risk_estimates` is what a fit measures. `excess_risk` models what the learners have
missed, and `risk_bounds` turns both into bounds, which `metric_bounds` expresses in any metric and
`pairwise` for each pair of classes. `forecast` gives the loss with more rows. `sensitivity`
repeats the fit under other assumptions about the rows, and `cache` keeps a study's fits.
"""
