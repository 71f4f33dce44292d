"""The choices in training on a treebank."""

from dataclasses import dataclass, replace
from typing import Any

from dagmata.learning.settings import CycleSettings, setting


@dataclass(frozen=True, kw_only=True)
class Settings(CycleSettings):
    """How to train. The defaults suit a real treebank; `bare` gives the paper's algorithm."""

    binarize: bool = setting(True, "Normalise, binarise and learn a lexicon, as parsing needs.")
    function_tags: bool = setting(False, "Keep whole labels such as NP-SBJ, less indices.")
    rare: float = setting(5, "Pool words up to this count, by their spelling.")

    @staticmethod
    def bare(**changes: Any) -> "Settings":
        """Return settings that take the trees as they are, and neither smooth nor prune."""
        return replace(Settings(binarize=False, rare=0, smooth_iterations=0, prune=0), **changes)
