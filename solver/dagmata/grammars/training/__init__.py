"""Learning a model from a treebank."""
