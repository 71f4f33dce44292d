"""Algorithms on regular tree grammars: EM, state splitting, derivations and parsing."""
