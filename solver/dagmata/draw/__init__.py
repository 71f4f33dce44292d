"""Pictures of graphs, runs, proofs and trees, and plots of counts and training."""
