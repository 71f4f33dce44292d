"""One dynamic program over a tree decomposition, generic in the semiring.

`tables` turns each node into sparse tables, `circuit` folds the trees among them away and has
`planning` order the `joins` of the rest, and `sweeps` evaluates the steps that this records.
`direct` sums a small graph's weight without a circuit.
"""
