"""The choices in a split-merge cycle. The command line reads them without loading NumPy."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from dagmata.core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class CycleSettings:
    """How to split, fit, merge and smooth."""

    seed: int = 0
    grammars: int = 1
    """How many grammars to train, from different seeds."""
    split_fraction: float = 1.0
    """The part of the states that is split, the most frequent first."""
    noise: float = 0.01
    """How far a split's shares stray from equal ones."""
    split_iterations: int = 50
    merge_fraction: float = 0.49
    """The part of the new pairs that is merged again, the cheapest first, unless `mu` is given."""
    mu: tuple[float, ...] = ()
    """Merge a pair if the likelihood keeps this ratio. Held-out data chooses among several."""
    exact: bool = True
    """Whether merge losses are exact, or approximated."""
    merge_iterations: int = 20
    smooth_rules: float = 0.01
    smooth_words: float = 0.1
    """In place of `smooth_rules`, for symbols whose rules have no tails."""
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
        for name, bounds in _RANGES.items():
            for value in self.mu if name == "mu" else [getattr(self, name)]:
                require_between(name, value, *bounds)

    @property
    def updates_per_cycle(self) -> int:
        """How many EM updates a cycle takes, for all grammars and values of mu."""
        after_merge = (self.merge_iterations + self.smooth_iterations) * max(len(self.mu), 1)
        return self.grammars * (self.split_iterations + after_merge)


def require_between(name: str, value: float, least: float, most: float) -> None:
    """Refuse a setting that is out of range, or not finite."""
    if not least <= value <= most or value == math.inf:
        raise InputError(f"{name} must be from {least} to {most}, not {value}")


_RANGES = {
    "seed": (0, math.inf),
    **dict.fromkeys(("split_iterations", "merge_iterations", "smooth_iterations"), (0, math.inf)),
    **dict.fromkeys(("split_fraction", "noise", "merge_fraction", "mu"), (0, 1)),
    **dict.fromkeys(("smooth_rules", "smooth_words"), (0, 0.5)),
    "grammars": (1, 1000),
    "prune": (0, 1e-4),
}
