"""The choices in training on a treebank."""

import math
from dataclasses import dataclass, replace
from typing import Any

from dagmata.learning.settings import CycleSettings, require_between


@dataclass(frozen=True, kw_only=True)
class Settings(CycleSettings):
    """How to train. The defaults suit a real treebank; `bare` gives the paper's algorithm."""

    binarize: bool = True
    """Whether to normalise and binarise the trees and learn a lexicon, as parsing needs."""
    function_tags: bool = False
    """Whether binarising keeps what follows a ``-`` in a phrase's label."""
    rare: float = 5
    """Words seen at most this often are trained as their signatures."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("rare", self.rare, 0, math.inf)

    @staticmethod
    def bare(**changes: Any) -> "Settings":
        """Return settings that take the trees as they are, and neither smooth nor prune."""
        return replace(Settings(binarize=False, rare=0, smooth_iterations=0, prune=0), **changes)
