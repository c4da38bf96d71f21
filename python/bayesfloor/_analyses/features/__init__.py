"""Forward feature selection, for `select_features` and `BayesFeatureSelector`.

`selection` is the entry point, and builds the result. `forward` runs the search: it adds a column
that passes the `score_test`, or else one that `screen` shortlists and that raises the neighbour
graph's score in `scoring`. The test and the screen work in the cosine `basis`. `parameters` holds
the constants that affect the selection.

A column is one of the caller's. It is encoded as one or more features of the dataset.
"""
