"""``dagmata export``."""

from pathlib import Path
from typing import Annotated

import typer

from dagmata import Grammar, InputError, grammar_to_automaton, save_automaton, save_grammar
from dagmata.cli.guard import Reads
from dagmata.cli.options import GrammarOrAutomatonOutput
from dagmata.cli.tree_options import Member
from dagmata.formats.kinds import Kind, output_content
from dagmata.formats.rules import load_rules, names_rules
from dagmata.rules.automaton import rule_automaton


def command(
    model: Annotated[
        Path,
        typer.Argument(metavar="G.rtg|MODEL|RULES", help="A tree grammar, a model, or rules."),
        Reads(Kind.GRAMMAR, Kind.MODEL, Kind.RULES),
    ],
    output: GrammarOrAutomatonOutput = Path("-"),
    cycle: Annotated[
        int | None, typer.Option(min=0, help="Project onto the states of this earlier cycle.")
    ] = None,
    member: Member = 0,
    rule: Annotated[
        str | None, typer.Option("--rule", "--select", metavar="RULE", help="The rule to export.")
    ] = None,
    labels: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="The only labels and roles of its graphs, with spaces."),
    ] = None,
) -> None:
    """Write a model's grammar as .rtg or, if the output ends in .dga, as a DAG automaton.

    Given rules for `check`, write the DAG automaton of one of them.
    """
    if names_rules(model):
        if member or cycle is not None:
            raise InputError("--cycle and --member need a model, not rules", str(model))
        rules = load_rules(model, select=rule or "*")
        automaton = rule_automaton(rules, labels=None if labels is None else labels.split())
        save_automaton(automaton, output)
        return
    if rule is not None or labels is not None:
        raise InputError("--rule and --labels need rules: amr, ud or a .toml file", str(model))
    from dagmata.formats.model import load_grammar_or_model

    source = load_grammar_or_model(model)
    if isinstance(source, Grammar) and (member or cycle is not None):
        raise InputError("--cycle and --member need a model, not a grammar", str(model))
    grammar = source if isinstance(source, Grammar) else source.to_grammar(member, cycle=cycle)
    if output_content(output, Kind.GRAMMAR, Kind.AUTOMATON).kind is Kind.AUTOMATON:
        save_automaton(grammar_to_automaton(grammar), output)
    else:
        save_grammar(grammar, output)
