"""``dagmata inspect``."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from typing import Annotated

import typer

import dagmata
from dagmata.cli import graph_models
from dagmata.cli.options import AsJson
from dagmata.cli.output import say, say_json
from dagmata.cli.tree_options import Member, ModelFile


def command(
    model_file: ModelFile,
    symbols: Annotated[
        list[str] | None, typer.Argument(help="The symbols to show, such as NP; by default all.")
    ] = None,
    top: Annotated[
        int, typer.Option("--best", "-k", "--top", min=0, help="Words and rules to show for each.")
    ] = 3,
    reports: Annotated[
        bool, typer.Option("--reports", "--cycles", help="Show the report on each cycle instead.")
    ] = False,
    member: Member = 0,
    as_json: AsJson = False,
) -> None:
    """Show each symbol's split hierarchy, and the likeliest words and rules of its substates."""
    model = dagmata.load_model(model_file)
    if reports:
        several = any(report.grammar for report in model.reports)
        for report in model.reports:
            say_json(asdict(report)) if as_json else say(report.summary(several))
        return
    if not isinstance(model, dagmata.Model):
        if member:
            raise dagmata.InputError("--member is for models of trees")
        graph_models.inspect(model, symbols or (), top, as_json)
        return
    described = dagmata.substates(model, symbols or (), top=top, index=member)
    if as_json:
        for state in described:
            rules = [(str(tree), weight) for tree, weight in state.rules]
            say_json({**vars(state), "rules": rules})
        return
    for symbol, group in groupby(described, lambda state: state.symbol):
        for line in _hierarchy(symbol, list(group)):
            say(line)


def _hierarchy(symbol: str, states: "list[dagmata.Substate]") -> Iterator[str]:
    shown: set[str] = set()
    for state in states:
        for depth in range(len(state.branch)):
            if (fork := state.branch[:depth]) not in shown:
                shown.add(fork)
                yield "  " * depth + symbol + (fork and f"_{fork}")
        learned = ", ".join(f"{what} {weight:.2f}" for what, weight in (*state.words, *state.rules))
        yield f"{'  ' * len(state.branch)}{state.name} [{state.count:.0f}] {learned}".rstrip()
