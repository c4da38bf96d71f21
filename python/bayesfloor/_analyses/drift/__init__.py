"""How a batch differs from a reference sample: the computation behind `Reference`.

comparison
    `FittedReference`, which prepares a reference and lists the stages of a comparison.
summaries
    The distribution of one column in one sample.
changes, histograms
    The description and the histogram of each column that the two-sample test reports.
outliers
    The outlier score of each row of the batch.
duplicates
    The number of rows of the batch that duplicate a reference row.

Parameters
----------
    The tuning constants.

The row statistics are calibrated on the reference's own rows, each treated as if it were in a
batch. So the coincidental ties and close neighbours of discrete or dense data raise no alarm.
"""
