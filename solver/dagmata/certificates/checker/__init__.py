"""The certificate checker: integer arithmetic, with no solver and no search.

It trusts nothing in a certificate, and nothing in `dagmata.proofs`. It does trust the automaton's
lowering to plain rules, `dagmata.dags.lowering`, and the theorems of docs/internals/theorems.md.
"""
