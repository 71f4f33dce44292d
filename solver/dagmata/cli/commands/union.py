"""``dagmata union``."""

from pathlib import Path

from dagmata.cli import options
from dagmata.dags.combine import union
from dagmata.formats.dga import load_automaton, save_automaton


def command(
    first: options.AutomatonFile,
    second: options.OtherAutomatonFile,
    output: options.AutomatonOutput = Path("-"),
) -> None:
    """Write an automaton for the connected graphs that either accepts. Weights add."""
    save_automaton(union(load_automaton(first), load_automaton(second)), output)
