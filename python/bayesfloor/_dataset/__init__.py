"""The data types that every estimator reads, and operations on their rows.

dataset
    `Dataset`: an `EncodedTable` (`table`, described by `columns`), a `Target` (`target`) and a
    `DependenceStructure` (`dependence`).
subsets
    Subsets of a dataset's rows or features.
canonical
    A row and column order that is invariant to the order of the input.
splits
    Cross-validation folds, clusters and time blocks.
priors
    Class priors that differ from the sample's class frequencies.
limits, parameters
    Size limits on the input, and the constants that affect results.
"""
