"""The total weight of a whole language, between rigorous bounds."""
