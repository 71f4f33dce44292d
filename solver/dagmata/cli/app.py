"""The ``dagmata`` command: its list of subcommands, and errors as messages and statuses."""

import errno
import gc
import io
import os
import signal
import sys
import threading
import traceback
import warnings
from _thread import interrupt_main
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from dagmata.cli.memory import shortage, supervise
from dagmata.cli.output import Status, note, say
from dagmata.cli.parameters import for_typer
from dagmata.core.errors import DagmataError, TooCostlyError
from dagmata.core.text import one_line

COMMANDS = {
    "Graphs": ("check", "stats", "convert", "induce", "recognize", "weigh", "encode"),
    "Languages": ("enumerate", "count", "normalize", "sample", "union", "intersect", "trim"),
    "Proofs": ("prove", "mass", "verify"),
    "Models of trees or graphs": ("train", "score", "inspect", "slips"),
    "Tree grammars": ("em", "derive", "export", "parse", "evaluate"),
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


class _Commands(TyperGroup):
    """Usage errors quote the arguments, and a file's name may hold any character."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args:
            return super().parse_args(ctx, args)
        with _message_on_one_line():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with _message_on_one_line():
            return super().invoke(ctx)


@contextmanager
def _message_on_one_line() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(message := vars(error).get("message"), str):
            vars(error)["message"] = one_line(message)
        raise


def build_app(only: str | None = None) -> typer.Typer:
    """Assemble the command line; given a command's name, load that command alone."""
    app = typer.Typer(
        cls=_Commands,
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
        app.command(name, rich_help_panel=panels[name])(for_typer(module.command))
    return app


def run(arguments: list[str]) -> NoReturn:
    """Run one command, and exit with its status."""
    try:
        build_app(arguments[0] if arguments else None)(arguments, prog_name="dagmata")
    except TooCostlyError as error:
        note(f"unknown: {error}")
        sys.exit(Status.UNKNOWN)
    except DagmataError as error:
        note(f"error: {error}")
        sys.exit(Status.BAD_INPUT)
    sys.exit(Status.ANSWERED)


def _interrupt(*_: object) -> NoReturn:
    # joblib's threads can trip over workers that Ctrl-C has ended, which is no news to the user.
    threading.excepthook = lambda failure: None
    # numba's compiler can swallow the exception in a callback, and then it must come again.
    sys.unraisablehook = _interrupt_again
    raise KeyboardInterrupt


def _interrupt_again(failure: "sys.UnraisableHookArgs") -> None:
    if failure.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, interrupt_main).start()


def main() -> None:
    """Be the ``dagmata`` process."""
    # Loading makes many objects and no cycles; collecting less often saves a fifth of it.
    gc.set_threshold(50_000, 100)
    # OpenBLAS starts a thread for each core as it loads, which reserves memory and spins. Our
    # matrices are too small to gain from that, and only `--jobs` should take more cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
    if "plot" not in sys.argv[1:2]:
        # igraph imports matplotlib wherever it can, which takes longer than most commands.
        sys.modules["matplotlib"] = None  # type: ignore[assignment]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        try:
            supervise()
            run(sys.argv[1:])
        finally:
            # A last collection of everything, on the way out, would only delay the exit.
            gc.freeze()
            sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        # The frames hold what filled the memory.
        traceback.clear_frames(error.__traceback__)
        if isinstance(error, OSError) and error.errno not in (None, errno.ENOMEM):
            # Python would try to flush the lost output again on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not isinstance(error, BrokenPipeError):
                note(f"error: {error}")
            sys.exit(Status.BAD_INPUT)
        if (message := shortage(error)) is None:
            raise
        note(f"unknown: {message}")
        sys.exit(Status.UNKNOWN)
