"""What the commands on trees and grammars share."""

import math
import sys
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import typer

from dagmata.cli.output import note, say
from dagmata.errors import InputError
from dagmata.formats.files import OnError
from dagmata.formats.trees import TreeFormat

GrammarFile = Annotated[
    Path, typer.Argument(metavar="G.rtg|MODEL", help="A tree grammar, or a trained model.")
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model made by `train`.")]
TreesFile = Annotated[
    Path, typer.Argument(metavar="TREES", help="Trees in Penn or Tiburon notation; - for stdin.")
]
TreeNotation = Annotated[
    TreeFormat | None, typer.Option("--format", help="The trees' notation, if not the file's own.")
]
Member = Annotated[int, typer.Option("--member", min=0, help="Which of a model's grammars.")]
Binarized = Annotated[
    bool,
    typer.Option("--binarize", help="Binarise the trees as `train` does, for an exported grammar."),
]


def skipping(skip_bad: bool) -> OnError:
    """Return what a command that builds a grammar does about a tree that it cannot use."""

    def on_error(error: InputError) -> None:
        if not skip_bad:
            cause = f"{error.cause} (--skip-bad goes on without this tree)"
            raise InputError(cause, error.source, error.line)
        note(f"skipped: {error}")

    return on_error


def say_data(text: str) -> None:
    """Print a line for a program to read: only a terminal gets its odd characters spelled out."""
    (say if sys.stdout.isatty() else print)(text)


def weight_text(log_weight: float) -> str:
    """Write a weight to six digits, however small.

    >>> weight_text(math.log(0.25)), weight_text(-2000.0), weight_text(-math.inf)
    ('0.25', '2.57654e-869', '0')
    """
    if abs(log_weight) < 700 or math.isinf(log_weight):
        return f"{math.exp(log_weight):.6g}"
    exponent, fraction = divmod(Decimal(log_weight) / Decimal(10).ln(), 1)
    digits, carry = f"{10 ** float(fraction):.5e}".split("e")
    return f"{digits}e{int(exponent) + int(carry)}"
