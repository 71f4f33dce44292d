"""What a proof about a whole language consists of, and the checker of such proofs."""
