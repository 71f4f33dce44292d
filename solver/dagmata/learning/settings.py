"""The choices in a split-merge cycle. The command line reads them without loading NumPy."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import TypeVar

from dagmata.core.errors import InputError

Value = TypeVar("Value")


def setting(default: Value, help: str, least: float = 0, most: float = math.inf) -> Value:
    """Declare a field with its range, and the words that explain it on the command line."""
    return field(default=default, metadata={"help": help, "range": (least, most)})


def with_default(name: str, default: Value) -> Value:
    """Declare a field of `CycleSettings` again, in a subclass that has another default."""
    return field(default=default, metadata=CycleSettings.__dataclass_fields__[name].metadata)


@dataclass(frozen=True, kw_only=True)
class CycleSettings:
    """How to split, fit, merge and smooth."""

    seed: int = setting(0, "The same seed gives the same model.")
    grammars: int = setting(1, "How many, from different seeds, for a product.", 1, 1000)
    split_fraction: float = setting(1.0, "Split only this most frequent part of the states.", 0, 1)
    noise: float = setting(0.01, "How far a split's shares stray from equal ones.", 0, 1)
    split_iterations: int = setting(50, "EM after a split.")
    merge_fraction: float = setting(0.49, "Merge this cheapest part of the new pairs.", 0, 1)
    mu: tuple[float, ...] = setting(
        (), "Instead, merge if the likelihood keeps this ratio. Repeat to try several.", 0, 1
    )
    exact: bool = setting(True, "Whether merge losses are exact, or approximated.")
    merge_iterations: int = setting(20, "EM after a merge.")
    smooth_rules: float = setting(0.01, "Smoothing of phrases.", 0, 0.5)
    smooth_words: float = setting(0.1, "Smoothing of tags, whose rules have no tails.", 0, 0.5)
    smooth_iterations: int = setting(10, "EM with smoothing, last.")
    prune: float = setting(1e-8, "Drop rules below this expected count.", 0, 1e-4)

    def __post_init__(self) -> None:
        mu = self.mu if isinstance(self.mu, Iterable) else (self.mu,)
        object.__setattr__(self, "mu", tuple(map(float, mu)))
        for each in fields(self):
            value, (least, most) = getattr(self, each.name), each.metadata["range"]
            if hasattr(value, "item"):
                # A model's header is JSON, which has no NumPy numbers.
                object.__setattr__(self, each.name, value.item())
            for number in value if isinstance(value, tuple) else [value]:
                if not least <= number <= most or number == math.inf:
                    raise InputError(f"{each.name} must be from {least} to {most}, not {number}")

    @property
    def updates_per_cycle(self) -> int:
        """How many EM updates a cycle takes, for all grammars and values of mu."""
        after_merge = (self.merge_iterations + self.smooth_iterations) * max(len(self.mu), 1)
        return self.grammars * (self.split_iterations + after_merge)
