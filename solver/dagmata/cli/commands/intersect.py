"""``dagmata intersect``."""

from pathlib import Path

from dagmata import intersect
from dagmata.cli import options
from dagmata.cli.commands.union import save_combination
from dagmata.core.limits import DEFAULT_TIMEOUT


def command(
    first: options.AutomatonFile,
    second: options.OtherAutomatonFile,
    output: options.AutomatonOutput = Path("-"),
    timeout: options.Timeout = DEFAULT_TIMEOUT,
) -> None:
    """Write an automaton for the graphs that both accept. Weights multiply."""
    save_combination(intersect, first, second, output, timeout)
