"""Out-of-fold predictions from a stacked ensemble of learners.

`crossfit` is the entry point, and runs these steps:

1. `features` and `response` convert the dataset to the arrays that the learners read. `binning`
   and `calendar` make those of the trees.
2. `registry` lists the learners that apply to them. **A new learner is added there.**
3. `halving` selects learners and their budgets on the first fold, by successive halving.
4. `jobs` fits the selected learners on the other folds, on threads or on a cluster.
5. `stacking` combines their scores into calibrated predictions.

`refit` fits the result to all the rows. `learner` defines the interface, `models` implements it,
and `relevance` ranks columns for some models. `options` holds the caller's choices, and `presets`
and `parameters` the constants that affect an estimate.

Most of these modules load SciPy, so import them inside the function that uses them.
"""
