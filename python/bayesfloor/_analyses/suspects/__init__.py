"""Detection of wrong labels, for `suspect_labels`.

`detection` is the entry point, and builds the result. For classes, `classification` scores each
label from its out-of-fold `probabilities`, and `overlap` separates label noise from class overlap.
For a numeric target, `regression` scores each value against the residual scale from `noise`.
`counts` estimates the number of wrong labels, and `parameters` holds the constants.
"""
