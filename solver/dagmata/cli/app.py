"""The ``dagmata`` command: its list of subcommands, and errors as messages and statuses."""

import gc
import sys
from importlib import import_module
from typing import Annotated

import typer

from dagmata.cli.output import Status, note, say
from dagmata.errors import DagmataError, TooCostlyError

COMMANDS = {
    "Graphs": ("stats", "convert", "induce", "recognize", "weigh", "encode"),
    "Languages": ("enumerate", "count", "normalize", "sample", "union", "intersect", "trim"),
    "Proofs": ("prove", "mass", "verify"),
    "Tree grammars": ("em", "score", "derive", "train", "inspect", "export", "parse", "evaluate"),
    "Pictures and examples": ("draw", "plot", "examples"),
}
"""Each command is the function ``command`` of the module of that name in `dagmata.cli.commands`."""


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"dagmata {version('dagmata')}")
        raise typer.Exit


def _top_level(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    """DAG automata and regular tree grammars: recognise, weigh, prove, train and parse.

    Exit status: 0 answered, 1 a claim does not hold, 2 bad input or usage, 3 something is unknown.
    """


def build_app(only: str | None = None) -> typer.Typer:
    """Assemble the command line; given a command's name, load that command alone."""
    app = typer.Typer(
        callback=_top_level,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    panels = {name: panel for panel, names in COMMANDS.items() for name in names}
    for name in [only] if only in panels else panels:
        module = import_module(f"dagmata.cli.commands.{name}")
        app.command(name, rich_help_panel=panels[name])(module.command)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run the command line and exit with its status."""
    if arguments is None:
        arguments = sys.argv[1:]
        # Loading makes many objects and no cycles; collecting less often saves a fifth of it.
        gc.set_threshold(50_000)
    try:
        build_app(arguments[0] if arguments else None)(arguments, prog_name="dagmata")
    except TooCostlyError as error:
        note(f"unknown: {error}")
        sys.exit(Status.UNKNOWN)
    except DagmataError as error:
        note(f"error: {error}")
        sys.exit(Status.BAD_INPUT)
