"""The result types. Each module holds one result's fields, sentences, table and plot.

`base` defines what all results share. `bayes_error`, `ceiling`, `headroom`, `assessment`,
`features`, `feature_value`, `suspects`, `overlap`, `learning_curve` and `forecast` are the results
of a `Study`. `divergence`,
`two_sample`, `drift`, `changes` and `batches` compare samples. `doubts` and `columns` describe the
assumptions and the encoding behind any of them. `plotting` and `notebook` are rendering helpers,
and `parameters` holds the thresholds that decide what a summary states.
"""
