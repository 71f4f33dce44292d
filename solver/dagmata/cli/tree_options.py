"""What the commands on trees and grammars share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from dagmata.cli.guard import Reads
from dagmata.formats.kinds import Kind, TreeFormat
from dagmata.trees.conventions import Conventions, Scheme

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

TREEBANK = ("scheme", "lemmas", "separators")
"""The options that say how to read a treebank, and mean nothing for graphs."""


def _option(flag: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, metavar=metavar, help=help, rich_help_panel="Reading treebanks")


@dataclass(frozen=True)
class TreebankWords:
    """What in a treebank is no word. A command with a parameter of this type has these options."""

    scheme: Annotated[
        Scheme | None, _option("--treebank", "Its family. By default the trees tell.")
    ] = None
    lemmas: Annotated[
        bool | None,
        _option("--lemmas/--no-lemmas", "Whether leaves are word-lemma. By default they tell."),
    ] = None

    @property
    def conventions(self) -> Conventions:
        """The same, as the functions on trees take it."""
        return Conventions(**vars(self))


@dataclass(frozen=True)
class TreebankLabels(TreebankWords):
    """The same options, for a command that cuts labels too."""

    separators: Annotated[
        str | None,
        _option("--separators", "The marks that start a function tag: by default -=.", "MARKS"),
    ] = None
