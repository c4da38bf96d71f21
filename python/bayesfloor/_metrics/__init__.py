"""The metrics in which a ceiling can be stated. `registry` says how to add one.

- `registry`: the table of metrics, and their construction from a name and options.
- `base`: the interface, and the confidence limits that all metrics share.
- `decisions`: metrics of the predicted class (accuracy, balanced accuracy, cost, macro F1).
- `probabilities`: proper scoring rules (log loss, Brier score).
- `rankings`: metrics of the order of the scores (ROC AUC, average precision).
- `thresholds`: metrics at a cross-fitted threshold (F1, recall at a given precision).
- `regression`: RMSE and R².
- `posterior`: simulated Bayes-optimal probabilities, which convert a Brier score to any metric.
- `paired`: confidence limits for the difference between two losses on the same rows.
- `costs`: parsing of the `costs` option.
- `parameters`: the constants that affect an estimate.
"""
