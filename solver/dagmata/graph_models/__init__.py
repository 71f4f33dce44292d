"""Probability distributions over graphs: a spanning tree is drawn, and then its pointers."""
