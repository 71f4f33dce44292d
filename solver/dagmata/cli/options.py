"""Arguments and options that mean the same in every command."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from dagmata.cli.guard import Reads, Writes
from dagmata.core import parallel
from dagmata.core.errors import InputError
from dagmata.dags.automaton import Roots
from dagmata.formats.kinds import Kind

_LONGEST_WAIT = 2_000_000


def time_limit(seconds: float | None) -> float | None:
    """Return the limit, or None for ``inf`` and others too long for the system's timers."""
    return None if seconds is None or seconds > _LONGEST_WAIT else seconds


AutomatonFile = Annotated[
    Path, typer.Argument(metavar="A.dga", help="The automaton."), Reads(Kind.AUTOMATON)
]
OtherAutomatonFile = Annotated[
    Path, typer.Argument(metavar="B.dga", help="The other automaton."), Reads(Kind.AUTOMATON)
]
_OUTPUT = typer.Option("--output", "-o", help="The file to write; - for stdout.")
AutomatonOutput = Annotated[Path, _OUTPUT, Writes(Kind.AUTOMATON)]
GraphsOutput = Annotated[Path, _OUTPUT, Writes(Kind.GRAPHS)]
GrammarOutput = Annotated[Path, _OUTPUT, Writes(Kind.GRAMMAR)]
GrammarOrAutomatonOutput = Annotated[Path, _OUTPUT, Writes(Kind.GRAMMAR, Kind.AUTOMATON)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines, one object per item.")]
RootMode = Annotated[
    Roots | None,
    typer.Option("--roots", help="The language: one root, or any number. Overrides the file."),
]
Timeout = Annotated[
    float | None,
    typer.Option(
        "--timeout",
        min=0,
        metavar="SECONDS",
        callback=time_limit,
        help="Answer 'unknown' after this long; inf for never.",
    ),
]
Jobs = Annotated[int, typer.Option("--jobs", "-j", help="Cores to use; -1 for all.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="The same seed gives the same result.")]
SkipBad = Annotated[
    bool, typer.Option("--skip-bad", help="Report malformed items and go on without them.")
]


@dataclass(frozen=True)
class Workers:
    """Who does the work. A command with a parameter of this type has both options."""

    jobs: Jobs = 1
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Use the workers of this dask scheduler."),
    ] = None

    def __post_init__(self) -> None:
        parallel.worker_count(self.chosen)
        if self.scheduler is not None and self.jobs != 1:
            raise InputError("give --jobs or --scheduler, not both")

    @property
    def chosen(self) -> parallel.Jobs:
        """The same, as ``jobs`` is in the library."""
        return self.jobs if self.scheduler is None else parallel.Cluster(self.scheduler)
