"""``dagmata export``."""

from pathlib import Path
from typing import Annotated

import typer

from dagmata import Grammar, InputError, grammar_to_automaton, save_automaton, save_grammar
from dagmata.cli.options import GrammarOrAutomatonOutput
from dagmata.cli.tree_options import GrammarFile, Member
from dagmata.formats.kinds import Kind, output_content


def command(
    model: GrammarFile,
    output: GrammarOrAutomatonOutput = Path("-"),
    cycle: Annotated[
        int | None, typer.Option(min=0, help="Project onto the states of this earlier cycle.")
    ] = None,
    member: Member = 0,
) -> None:
    """Write a model's grammar as .rtg or, if the output ends in .dga, as a DAG automaton."""
    from dagmata.formats.model import load_grammar_or_model

    source = load_grammar_or_model(model)
    if isinstance(source, Grammar) and (member or cycle is not None):
        raise InputError("--cycle and --member need a model, not a grammar", str(model))
    grammar = source if isinstance(source, Grammar) else source.to_grammar(member, cycle=cycle)
    if output_content(output, Kind.GRAMMAR, Kind.AUTOMATON).kind is Kind.AUTOMATON:
        save_automaton(grammar_to_automaton(grammar), output)
    else:
        save_grammar(grammar, output)
