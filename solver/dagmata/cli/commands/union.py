"""``dagmata union``."""

from collections.abc import Callable
from pathlib import Path

from dagmata import Automaton, load_automaton, save_automaton, union
from dagmata.cli import options
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget

_SECONDS_TO_WRITE_A_TRANSITION = 6e-6


def command(
    first: options.AutomatonFile,
    second: options.OtherAutomatonFile,
    output: options.AutomatonOutput = Path("-"),
    timeout: options.Timeout = DEFAULT_TIMEOUT,
) -> None:
    """Write an automaton for the connected graphs that either accepts. Weights add."""
    save_combination(union, first, second, output, timeout)


def save_combination(
    combine: Callable[..., Automaton],
    first: Path,
    second: Path,
    output: Path,
    timeout: float | None,
) -> None:
    """Combine two files into a third, if there is time to write it whole."""
    budget = Budget(timeout)
    combined = combine(load_automaton(first), load_automaton(second), timeout=budget)
    items = sum(1 + t.degree / 50 + len(t.repeats) / 2 for t in combined.transitions)
    budget.require(items * _SECONDS_TO_WRITE_A_TRANSITION, "writing the result")
    save_automaton(combined, output)
