"""Arguments and options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

import typer

from dagmata.dags.automaton import Roots

AutomatonFile = Annotated[Path, typer.Argument(metavar="A.dga", help="The automaton.")]
OtherAutomatonFile = Annotated[Path, typer.Argument(metavar="B.dga", help="The other automaton.")]
Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write; - for stdout.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines, one object per item.")]
RootMode = Annotated[
    Roots | None,
    typer.Option("--roots", help="The language: one root, or any number. Overrides the file."),
]
Timeout = Annotated[
    float | None,
    typer.Option("--timeout", min=0, metavar="SECONDS", help="Answer 'unknown' after this long."),
]
Jobs = Annotated[int, typer.Option("--jobs", "-j", help="Cores to use; -1 for all.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="The same seed gives the same result.")]
SkipBad = Annotated[
    bool, typer.Option("--skip-bad", help="Report malformed items and go on without them.")
]
