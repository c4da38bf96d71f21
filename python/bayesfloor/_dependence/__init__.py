"""Detecting dependent rows. Each detector yields candidate `DependenceStructure`s.

resolver
    Adopts the candidates that change an answer.
detection
    The order in which the detectors run. A new detector is listed here.
identifier, order
    The detectors that read the columns and the row order: subjects, and serial dependence.
interpolated, near_duplicates
    The detectors that read the `neighbourhood` of sampled rows: oversampling, and jittered copies.
duplicates
    The identical rows that coincidence does not explain, which always count once.
left_out, text_signal
    Whether a column that was left out as an identifier is associated with the target.
signs
    The sign test that the detectors share.

Parameters
----------
    The tuning constants.
"""
