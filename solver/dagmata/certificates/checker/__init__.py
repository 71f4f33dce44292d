"""The certificate checker: integer arithmetic, with no solver and no search.

It trusts nothing in a certificate, and nothing in `dagmata.proofs`. The theorems that it relies on
are proved in ``docs/internals/theorems.md``.
"""
