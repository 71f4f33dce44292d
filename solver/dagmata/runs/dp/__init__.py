"""One dynamic program over a tree decomposition, generic in the semiring.

`tables` turns each node into sparse tables, `planning` orders their joins and prices them, `joins`
carries them out and records every product in a circuit, and `circuit` evaluates that.
"""
