"""``dagmata weigh``."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated

import typer

from dagmata.cli import graph_input, options
from dagmata.cli.number_text import weight_text
from dagmata.cli.output import Report, say, say_json
from dagmata.cli.run_text import edge_lines
from dagmata.dags.graph import Graph
from dagmata.exact import exact_text
from dagmata.formats.dga import load_automaton
from dagmata.runs.dp.circuit import MAX_PRODUCTS
from dagmata.runs.explain import describe_node
from dagmata.runs.weigh import Weighing, weigh_all
from dagmata.verdicts import Membership


def command(
    automaton_file: options.AutomatonFile,
    graphs: graph_input.GraphsFile,
    exact: Annotated[
        bool, typer.Option("--exact", help="Also count the runs and give the weight as a fraction.")
    ] = False,
    best: Annotated[
        int, typer.Option(min=0, max=10**9, metavar="K", help="List the K heaviest runs.")
    ] = 0,
    marginals: Annotated[
        bool, typer.Option("--marginals", help="Give the posteriors of states and transitions.")
    ] = False,
    roots: options.RootMode = None,
    pin: graph_input.PinTexts = None,
    timeout: options.Timeout = None,
    max_products: Annotated[
        int,
        typer.Option(
            min=0, max=2**29, metavar="N", help="Refuse a graph that needs more products."
        ),
    ] = MAX_PRODUCTS,
    jobs: options.Jobs = 1,
    as_json: options.AsJson = False,
    format: graph_input.Format = None,
    label: graph_input.Label = None,
    properties: graph_input.Properties = True,
    ids: graph_input.Ids = None,
) -> None:
    """Weigh each graph: the sum, over its runs, of the product of their weights."""
    automaton = load_automaton(automaton_file)
    pins = graph_input.parse_pins(pin)
    items = graph_input.selected_graphs(graphs, format, label, properties, ids, pins)
    answer_all = partial(
        weigh_all,
        automaton,
        exact=exact,
        best=best,
        marginals=marginals,
        roots=roots,
        pins=pins,
        timeout=timeout,
        max_products=max_products,
        jobs=jobs,
    )
    report = Report(as_json)
    for graph, result in graph_input.answered(items, answer_all, report):
        report.unknown_items += result.verdict == Membership.UNKNOWN
        if as_json:
            say_json(_record(result, exact))
        else:
            _print_text(graph, result)
    report.finish()


def _record(result: Weighing, exact: bool) -> dict[str, object]:
    record: dict[str, object] = {
        "id": result.id,
        "verdict": result.verdict,
        "log_weight": result.log_weight,
    }
    if exact:
        record["runs"] = None if result.runs is None else exact_text(result.runs)
        record["weight"] = result.weight
    if result.best is not None:
        record["best"] = [found._asdict() for found in result.best]
    if result.marginals is not None:
        record["marginals"] = result.marginals._asdict()
    if result.reason is not None:
        record["reason"] = result.reason
    return record


def _print_text(graph: Graph, result: Weighing) -> None:
    if result.log_weight is None:
        say(f"{result.id}: unknown", f"  {result.reason}")
    elif result.verdict == Membership.REJECTED:
        say(f"{result.id}: weight 0 (rejected)")
    elif result.runs is not None and result.weight is not None:
        runs = "1 run" if result.runs == 1 else f"{exact_text(result.runs)} runs"
        say(f"{result.id}: weight {exact_text(result.weight)} from {runs}")
    else:
        say(f"{result.id}: weight {weight_text(result.log_weight)} (log {result.log_weight:.6f})")
    for rank, found in enumerate(result.best or (), 1):
        say(f" run {rank}, weight {weight_text(found.log_weight)}", *edge_lines(graph, found.run))
    if result.marginals is not None:
        say(" states", *edge_lines(graph, map(_chances, result.marginals.edges)), " transitions")
        for node, chances in enumerate(result.marginals.nodes):
            say(f"  {describe_node(graph, node)}  {_chances(chances)}")


def _chances(chances: Mapping[str, float]) -> str:
    ranked = sorted(chances.items(), key=lambda item: -item[1])
    return ", ".join(f"{name} {chance:.4g}" for name, chance in ranked)
