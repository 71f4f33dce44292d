"""What the commands on trees and grammars share."""

from pathlib import Path
from typing import Annotated

import typer

from dagmata.formats.kinds import TreeFormat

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
FunctionTags = Annotated[
    bool, typer.Option("--function-tags", help="Keep whole labels such as NP-SBJ, less indices.")
]
