"""The permutation test of whether two samples come from one distribution.

sensitivity
    The entry point: tests the rows as declared, and again under any detected dependence.
procedure
    The stages of one test. A new component is added here, to `evidence` and to `parameters`.
units, permutations
    The exchangeable units, and the random permutations of their sample labels.
columns, relations, edges
    The component statistics: marginal, conditional, and of the neighbour graph.
evidence, combination
    The names of the components, and their combination into one p-value.
result
    The conversion to a `TwoSampleResult`.

Parameters
----------
    The tuning constants.
"""
