"""Text for messages, summaries, plots and reports.

`values` formats numbers, names and lists, `metrics` a metric's name and scores, `options` an option
in Python or shell syntax, and `divergence` the phrases that describe a divergence.
"""
