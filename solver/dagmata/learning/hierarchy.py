"""A split grammar, which remembers how each of its states came about."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dagmata.core.names import fresh_names
from dagmata.learning.arrays import Floats, Ints, sums
from dagmata.learning.split_merge import distributor_of, merge_table
from dagmata.learning.table import RuleTable

UNSPLIT = "-"

_UNSPLIT_SHARE = 1e-6


def backed_off(log_weights: Floats, unsplit: Floats) -> Floats:
    """Mix in a little of the unsplit grammar, so that a pruned rule rules out no example."""
    mixed: Floats = np.logaddexp(
        log_weights + np.log1p(-_UNSPLIT_SHARE), unsplit + np.log(_UNSPLIT_SHARE)
    )
    return mixed


@dataclass(frozen=True, eq=False)
class SplitGrammar:
    """A table, with each state's expected count in the training data and its path.

    A path has a character for each cycle: ``0`` or ``1`` for a half of a split, else ``-``.
    """

    table: RuleTable
    paths: tuple[str, ...]
    counts: Floats

    @property
    def cycle(self) -> int:
        """How many cycles made the grammar."""
        return len(self.paths[0])

    @property
    def branches(self) -> list[str]:
        """Each state's path through the splits that were kept."""
        return [path.replace(UNSPLIT, "") for path in self.paths]

    @cached_property
    def names(self) -> list[str]:
        """Each state's name, such as ``NP_01``."""
        symbols = self.table.backbone.symbols
        pairs = zip(self.table.symbol_of_state.tolist(), self.branches, strict=True)
        return fresh_names((symbols[s] + (branch and f"_{branch}") for s, branch in pairs), ())

    def projection(self, keys: list[str]) -> Ints:
        """Return the projection that joins neighbouring states with equal symbols and keys."""
        differs = np.diff(self.table.symbol_of_state) != 0
        differs |= np.array(keys[1:], str) != np.array(keys[:-1], str)
        return np.append(0, np.cumsum(differs))

    def merged(self, paths: list[str]) -> "SplitGrammar":
        """Give the states new paths, and merge those that then agree, by their counts."""
        projection = self.projection(paths)
        table = merge_table(self.table, projection, distributor_of(projection, self.counts))
        firsts = np.flatnonzero(np.diff(projection, prepend=-1))
        return SplitGrammar(table, tuple(paths[i] for i in firsts), sums(projection, self.counts))

    def coarsened(self, cycle: int) -> "SplitGrammar":
        """Project the grammar onto the states that it had after an earlier cycle."""
        return self if cycle >= self.cycle else self.merged([p[:cycle] for p in self.paths])
