"""Runs of an automaton on one graph: recognition, explanations and weights."""
