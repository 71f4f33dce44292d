"""The choices in state splitting and in parsing."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from dagmata.core.choices import Choice
from dagmata.core.errors import InputError

MAX_LENGTH = 300
"""The most words in a sentence to parse, unless the user allows more."""
THRESHOLD = 1e-4
"""The posterior below which the parser drops an edge."""
BATCH = 128
"""How many sentences are parsed together."""


class Decoder(Choice):
    """What the best tree is best at: the product of its rules' posteriors, or one derivation."""

    MAX_RULE = "max-rule"
    VITERBI = "viterbi"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to train. The defaults suit a real treebank; `bare` gives the paper's algorithm."""

    seed: int = 0
    grammars: int = 1
    """How many grammars to train, from different seeds, for parsing as a product."""
    binarize: bool = True
    """Whether to normalise and binarise the trees and learn a lexicon, as parsing needs."""
    function_tags: bool = False
    """Whether binarising keeps what follows a ``-`` in a phrase's label."""
    rare: float = 5
    """Words seen at most this often are trained as their signatures."""
    split_fraction: float = 1.0
    """The part of the states that is split, the most frequent first."""
    noise: float = 0.01
    """How far a split's shares stray from equal ones."""
    split_iterations: int = 50
    merge_fraction: float = 0.49
    """The part of the new pairs that is merged again, the cheapest first, unless `mu` is given."""
    mu: tuple[float, ...] = ()
    """Merge a pair if the likelihood keeps this ratio. Held-out trees choose among several."""
    exact: bool = True
    """Whether merge losses are exact, or approximated."""
    merge_iterations: int = 20
    smooth_rules: float = 0.01
    smooth_words: float = 0.1
    smooth_iterations: int = 10
    prune: float = 1e-8
    """A rule is dropped when its expected count falls below this."""

    def __post_init__(self) -> None:
        mu = self.mu if isinstance(self.mu, Iterable) else (self.mu,)
        object.__setattr__(self, "mu", tuple(map(float, mu)))
        for name, value in vars(self).items():
            if hasattr(value, "item"):
                # A model's header is JSON, which has no NumPy numbers.
                object.__setattr__(self, name, value.item())
        for name, (least, most) in _RANGES.items():
            for value in self.mu if name == "mu" else [getattr(self, name)]:
                if not least <= value <= most or value == math.inf:
                    raise InputError(f"{name} must be from {least} to {most}, not {value}")

    @property
    def updates_per_cycle(self) -> int:
        """How many EM updates a cycle takes, for all grammars and values of mu."""
        after_merge = (self.merge_iterations + self.smooth_iterations) * max(len(self.mu), 1)
        return self.grammars * (self.split_iterations + after_merge)

    @staticmethod
    def bare(**changes: Any) -> "Settings":
        """Return settings that take the trees as they are, and neither smooth nor prune."""
        return replace(Settings(binarize=False, rare=0, smooth_iterations=0, prune=0), **changes)


_RANGES = {
    **dict.fromkeys(("seed", "rare"), (0, math.inf)),
    **dict.fromkeys(("split_iterations", "merge_iterations", "smooth_iterations"), (0, math.inf)),
    **dict.fromkeys(("split_fraction", "noise", "merge_fraction", "mu"), (0, 1)),
    **dict.fromkeys(("smooth_rules", "smooth_words"), (0, 0.5)),
    "grammars": (1, 1000),
    "prune": (0, 1e-4),
}
