"""``dagmata union``."""

from pathlib import Path

from dagmata.cli import options
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget
from dagmata.dags.combine import union
from dagmata.formats.dga import load_automaton, save_automaton


def command(
    first: options.AutomatonFile,
    second: options.OtherAutomatonFile,
    output: options.AutomatonOutput = Path("-"),
    timeout: options.Timeout = DEFAULT_TIMEOUT,
) -> None:
    """Write an automaton for the connected graphs that either accepts. Weights add."""
    # Writing the result takes about half as long as making it.
    budget = Budget(timeout).share(2 / 3)
    combined = union(load_automaton(first), load_automaton(second), timeout=budget)
    save_automaton(combined, output)
