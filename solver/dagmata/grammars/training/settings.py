"""The choices in training on a treebank."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from dagmata.learning.settings import CycleSettings, setting, with_default


@dataclass(frozen=True, kw_only=True)
class Settings(CycleSettings):
    """How to train. The defaults suit a real treebank; `bare` gives the paper's algorithm."""

    noise: float = with_default("noise", 0.2)
    split_iterations: int = with_default("split_iterations", 20)
    exact: bool = with_default("exact", False)
    merge_iterations: int = with_default("merge_iterations", 8)
    smooth_iterations: int = with_default("smooth_iterations", 6)
    prune: float = with_default("prune", 1e-5)
    binarize: bool = setting(True, "Normalise, binarise and learn a lexicon, as parsing needs.")
    function_tags: bool = setting(False, "Keep whole labels such as NP-SBJ, less indices.")
    rare: float = setting(20, "Pool words up to this count, by their spelling.")
    backoff: float = setting(3, "How many observations a phrase's coarser rules are worth.")

    @staticmethod
    def bare(**changes: Any) -> "Settings":
        """Return settings that take the trees as they are, and neither smooth nor prune."""
        plain = asdict(CycleSettings(smooth_iterations=0, prune=0))
        return replace(Settings(**plain, binarize=False, rare=0, backoff=0), **changes)
