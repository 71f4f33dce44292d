"""Questions about a whole, possibly infinite, language. The theory is in ``docs/internals/theorems.md``."""

from dagmata.proofs.whole.feasibility import WholeProof, prove_whole

__all__ = ["WholeProof", "prove_whole"]
