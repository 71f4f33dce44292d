"""Questions about a whole, possibly infinite, language. The theory is in ``docs/theorems.md``."""

from dagmata.proofs.whole.feasibility import DEFAULT_TIMEOUT, WholeProof, prove_whole

__all__ = ["DEFAULT_TIMEOUT", "WholeProof", "prove_whole"]
