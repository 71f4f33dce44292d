"""Questions about a whole, possibly infinite, language; see ``docs/internals/theorems.md``."""

from dagmata.proofs.whole.feasibility import WholeProof, prove_whole

__all__ = ["WholeProof", "prove_whole"]
