"""What the commands on trees and grammars share."""

from pathlib import Path
from typing import Annotated

import typer

from dagmata.cli.guard import Reads
from dagmata.formats.kinds import Kind, TreeFormat

GrammarFile = Annotated[
    Path,
    typer.Argument(metavar="G.rtg|MODEL", help="A tree grammar, or a trained model."),
    Reads(Kind.GRAMMAR, Kind.MODEL),
]
ModelFile = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model made by `train`."), Reads(Kind.MODEL)
]
TreesFile = Annotated[
    Path,
    typer.Argument(metavar="TREES", help="Trees in Penn or Tiburon notation; - for stdin."),
    Reads(Kind.TREES),
]
TreeNotation = Annotated[
    TreeFormat | None, typer.Option("--format", help="The trees' notation, if not the file's own.")
]
Member = Annotated[int, typer.Option("--member", min=0, help="Which of a model's grammars.")]
Binarized = Annotated[
    bool,
    typer.Option("--binarize", help="Binarise the trees as `train` does, for an exported grammar."),
]
FunctionTags = Annotated[
    bool, typer.Option("--function-tags", help="Keep whole labels such as NP-SBJ, less indices.")
]
