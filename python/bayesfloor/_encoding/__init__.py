"""Encoding of the caller's data as a `Dataset`. A matrix of finite floats is not copied.

Start with `pipeline.encode_inputs`, which lists the steps. `table_encoder.TableEncoder` runs it on
a reference and retains the column encoders, to transform later batches and pool them.

Reading
    `sources`, `frames`, `column_values` and `factor` read containers; `inputs` aligns samples;
    `row_axis`, `raw_table` and `class_names` match other arguments to the rows and classes.
Roles and target
    `roles` resolves keep, drop, groups and time; `labels` and `numeric_target` read the target;
    `duplicate_columns` finds the columns that duplicate those arguments.
Type inference
    `unify`, `parsing`, `numbers`, `dates`, `precision`, `vectors`, `text_detection` and
    `identifiers`.
Encoding
    `column_fitting` selects one of the `column_encoders` (or `ngrams`, `sparse`) for each
    column, `matrices` is the fast path, and `assembly` concatenates the features.
After fitting
    `monitoring` compares left-out columns between samples; `table_edits` changes a column's role.

`parameters` holds the thresholds, and `errors` the exception for an invalid value.
"""
