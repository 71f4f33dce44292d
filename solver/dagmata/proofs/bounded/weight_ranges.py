"""Floors, ceilings, pins and ties, as a *box*: one range for each group of equal weights."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar

from dagmata.core.intervals import ANYTHING, ZERO, Interval
from dagmata.language.polynomial import Expression, Polynomial
from dagmata.proofs.bounded.constraints import Tie, WeightLimit

_Weight = TypeVar("_Weight")


@dataclass(frozen=True)
class WeightRanges:
    """Each weight's *leader*, the first of those tied to it, and each leader's range.

    ``own`` holds the automaton's weights, made positive, which solutions stay near if they can.
    """

    leaders: list[int]
    ranges: dict[int, Interval]
    own: list[Fraction]

    @staticmethod
    def of(weights: Iterable[Fraction], limits: Sequence[WeightLimit | Tie]) -> "WeightRanges":
        """Gather the limits and ties, given the automaton's own weights."""
        own = [weight or Fraction(1) for weight in weights]
        leaders = list(range(len(own)))
        for tie in limits:
            if isinstance(tie, Tie):
                tied = {leaders[number] for number in tie.weights}
                first = min(tied)
                leaders = [first if leader in tied else leader for leader in leaders]
        ranges = dict.fromkeys(leaders, ANYTHING)
        for limit in limits:
            if isinstance(limit, WeightLimit):
                low = ZERO if limit.relation == "<=" else limit.value
                high = None if limit.relation == ">=" else limit.value
                for number in limit.weights:
                    ranges[leaders[number]] &= Interval(low, high)
        return WeightRanges(leaders, ranges, own)

    @property
    def is_empty(self) -> bool:
        """Whether some weight has no value left."""
        return any(span.width < 0 for span in self.ranges.values())

    @property
    def free(self) -> list[int]:
        """The leaders that have more than one value."""
        return [leader for leader, span in self.ranges.items() if not span.is_exact]

    @property
    def floors(self) -> list[Fraction]:
        """The least value of each weight."""
        return [self.ranges[leader].low for leader in self.leaders]

    @property
    def ceilings(self) -> list[Fraction] | None:
        """The greatest value of each weight, if all have one."""
        highs = [high for leader in self.leaders if (high := self.ranges[leader].high) is not None]
        return highs if len(highs) == len(self.leaders) else None

    @property
    def values(self) -> list[Expression]:
        """Each weight as its leader's variable, or as a number if it has only one value."""
        return self.spread({leader: Polynomial.variable(leader) for leader in self.free})

    def spread(self, chosen: Mapping[int, _Weight]) -> list[_Weight | Fraction]:
        """Return each weight's value: the one chosen for its leader, else a default in range."""
        return [
            chosen[leader] if leader in chosen else clip(self.own[leader], self.ranges[leader])
            for leader in self.leaders
        ]

    def name(self, leader: int, names: Sequence[str]) -> str:
        """Return the name of a leader, with those tied to it."""
        if len(self.ranges) == len(self.leaders):
            return names[leader]
        tied = [name for name, first in zip(names, self.leaders, strict=True) if first == leader]
        return f"({' = '.join(tied)})" if len(tied) > 1 else tied[0]


def clip(value: Fraction, span: Interval) -> Fraction:
    """Return the nearest value in the interval."""
    return max(span.low, value if span.high is None else min(span.high, value))
