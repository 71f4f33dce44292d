"""What can be done with any tree grammar: weights, derivations, EM, split and merge."""
