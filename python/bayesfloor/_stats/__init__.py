"""Statistical building blocks that operate on plain arrays.

- `intervals`: normal critical values, and Wilson (score) confidence limits.
- `variance`: the cluster-robust variance and the design effect.
- `predictions`: out-of-fold predictions, and weighted means of their losses.
- `proportions`: the G-test of two proportions.
- `ranks`: dense ranks, midranks and ranks within strata.
- `basis`: a cosine basis of each column's ranks.
- `hashing`: a mixing function for 64-bit keys.
"""
