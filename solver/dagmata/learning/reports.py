"""What the split-merge cycles have made so far, and a report on each."""

from collections.abc import Mapping
from dataclasses import dataclass

from dagmata.core.errors import InputError
from dagmata.learning.hierarchy import SplitGrammar


@dataclass(frozen=True)
class CycleReport:
    """One grammar after one cycle; cycle 0 is the grammar that training starts from."""

    cycle: int
    grammar: int
    split_states: int
    states: int
    rules: int
    log_likelihood: float
    held_out_log_likelihood: float | None
    mu: float | None
    iterations: Mapping[str, list[float]]
    """The log-likelihood before each update, after the ``split``, ``merge`` and ``smooth``."""

    def summary(self, name_grammar: bool = False) -> str:
        """Return the report in one line."""
        parts = [f"{self.states:,} states", f"{self.rules:,} rules"]
        if self.cycle:
            parts[0] += f" ({self.split_states:,} before merging)"
        parts.append(f"log-likelihood {self.log_likelihood:,.2f}")
        if self.held_out_log_likelihood is not None:
            parts.append(f"held-out {self.held_out_log_likelihood:,.2f}")
        if self.mu is not None:
            parts.append(f"mu {self.mu:g}")
        return f"cycle {self.cycle}{f', grammar {self.grammar}' * name_grammar}: {', '.join(parts)}"


@dataclass(frozen=True, eq=False, repr=False)
class Training:
    """The grammars, one for each seed, and all reports. A client's model extends this.

    ``grammars`` are those of the last cycle or, given held-out data, of the best one. ``latest``
    are always those of the last, for resuming.
    """

    grammars: tuple[SplitGrammar, ...]
    latest: tuple[SplitGrammar, ...]
    reports: tuple[CycleReport, ...]

    def __repr__(self) -> str:
        states = ", ".join(str(grammar.table.state_count) for grammar in self.grammars)
        return f"<{type(self).__name__} of cycle {self.cycle} with {states} states>"

    @property
    def cycle(self) -> int:
        """The cycle that ``grammars`` are from."""
        return self.grammars[0].cycle

    @property
    def cycles_done(self) -> int:
        """How many cycles have been trained."""
        return self.latest[0].cycle

    def member(self, index: int = 0) -> SplitGrammar:
        """Return one of the grammars."""
        if not 0 <= index < len(self.grammars):
            raise InputError(f"the model has grammars 0 to {len(self.grammars) - 1}, not {index}")
        return self.grammars[index]
