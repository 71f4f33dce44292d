"""``dagmata intersect``."""

from pathlib import Path

from dagmata.cli import options
from dagmata.dags.combine import intersect
from dagmata.formats.dga import load_automaton, save_automaton


def command(
    first: options.AutomatonFile,
    second: options.OtherAutomatonFile,
    output: options.AutomatonOutput = Path("-"),
) -> None:
    """Write an automaton for the graphs that both accept. Weights multiply."""
    save_automaton(intersect(load_automaton(first), load_automaton(second)), output)
